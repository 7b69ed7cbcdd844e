/* A file of each format, and each way to read one, for the promises that hold for every reader. */
#ifndef TESTS_READINGS_H
#define TESTS_READINGS_H

#include "data/fixtures.h"

typedef struct reading {
    const char *path;

    /* Adds all that it read to a checksum, and frees all that it made, on failure too. */
    nn_status (*read)(const char *path, uint32_t *checksum);
} reading;

enum {
    READINGS = 26
};

extern const reading readings[READINGS];

/* A cmocka set-up that enters a scratch folder and writes the files there. */
int write_files_to_read(void **state);

#endif
