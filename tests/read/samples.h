/* Small data files built in memory, and a watch on what the readers allocate. */
#ifndef TESTS_READ_SAMPLES_H
#define TESTS_READ_SAMPLES_H

#include <origann/read.h>

#include "support/support.h"

typedef struct sample {
    unsigned char bytes[16384];
    size_t size;
} sample;

sample sample_of(const void *bytes, size_t size);
void sample_append(sample *file, const void *bytes, size_t size);
sample sample_npy_header(int version, const char *header);
sample sample_npy(const char *type, const char *shape, const void *elements, size_t size);
sample sample_gzipped(const sample *plain);

/* Writes the sample to a temporary file. Each of the two slots has a path of its own. */
const char *sample_path(const sample *file, int slot);

/* A group teardown for cmocka. */
int remove_samples(void **state);

/* The largest request since it was last set to 0. */
extern thread_local size_t largest_allocation;

/* How many allocations succeed before one fails. If it is negative, none fails. */
extern long allocations_before_failure;

#endif
