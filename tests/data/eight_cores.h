/* Linking eight_cores_dep shows the library eight cores on any machine, and counts its workers. */
#ifndef TESTS_EIGHT_CORES_H
#define TESTS_EIGHT_CORES_H

#include <stddef.h>

/* A model that is large enough to be given workers. */
#define WIDE_MODEL "input(256) dense(520) relu dropout(0.2) dense(260) tanh dense(4) softmax"

/* One so large that even a single row is worth sharing out. */
#define VERY_WIDE_MODEL "input(256) dense(4200) relu dropout(0.2) dense(4) softmax"

enum {
    WIDE_INPUTS = 256,
    WIDE_CLASSES = 4
};

/* The threads that the library and the test have started so far. */
size_t threads_started(void);

#endif
