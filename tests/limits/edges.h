/* A case for each row of docs/limits.md. It is given the row's number, so it tries what the page
 * says. */
#ifndef TESTS_LIMITS_EDGES_H
#define TESTS_LIMITS_EDGES_H

#include "caps.h"
#include "support/support.h"

typedef struct edge {
    const char *what; /* the row's first cell */
    void (*attempt)(size_t limit);
} edge;

/* Each ends in an empty entry. */
extern const edge model_edges[];
extern const edge data_edges[];
extern const edge file_edges[];
extern const edge text_edges[];

/* Set by --full: also try the sides of an edge that take long. */
extern bool thorough;

enum {
    LITTLE = 2 /* megabytes */
};

/* Under the caps, the call fails with `status` and its message names the row's limit. */
#define assert_refused(megabytes, call, status)                                                    \
    check_refusal(WITHIN(megabytes, call), status, __FILE__, __LINE__)
#define assert_past(megabytes, call) assert_refused(megabytes, call, NN_ERROR_LIMIT)
#define assert_inside(megabytes, call) assert_ok(WITHIN(megabytes, call))

void check_refusal(nn_status actual, nn_status expected, const char *file, int line);

/* These give memory that lasts until the case ends. */
void *zeros(size_t count, size_t size);
__attribute__((format(printf, 1, 2))) char *text_of(const char *format, ...);
char *repeated(const char *piece, size_t count);

/* Different texts of `length` digits. */
const char **numerals(size_t count, int length);

/* Writes the case's one file, which zeros then bring to `whole` bytes, and returns its path. */
const char *file_of(const void *bytes, size_t size, size_t whole);

#endif
