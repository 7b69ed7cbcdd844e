/* Linking allocations_dep watches what the library allocates, and can make an allocation fail.
 * It serves one allocating thread. */
#ifndef TESTS_ALLOCATIONS_H
#define TESTS_ALLOCATIONS_H

#include <stddef.h>

typedef struct allocation_log {
    size_t calls;   /* so far, failed ones too */
    size_t live;    /* blocks not yet freed */
    size_t largest; /* the most bytes asked for at once */
    size_t failing; /* the value of `calls` that fails, counting that call; 0 for none */
} allocation_log;

allocation_log *allocations(void);

#endif
