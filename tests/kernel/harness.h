/* Guarded matrices of random values, and running tests on every instruction set that this CPU has.
 */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <math.h>
#include <stdlib.h>

#include "kernel/kernels.h"
#include "support/support.h"

#define GUARD 777.0F

enum {
    MARGIN = 33,
    ROUNDS = 40
};

static const ori_kernels *kernels;
static uint64_t seed;

/* Random values within `size`, zero padding, and guards before, between and after the rows. */
static inline ori_matrix make(size_t rows, size_t columns, double size) {
    size_t stride = ori_padded(columns) + 3;
    float *block = calloc(rows * stride + 2 * (size_t)MARGIN, sizeof *block);
    for (size_t i = 0; i < rows * stride + 2 * (size_t)MARGIN; i++) {
        block[i] = GUARD;
    }
    ori_matrix matrix = {block + MARGIN, rows, columns, stride};
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < ori_padded(columns); i++) {
            /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the stride covers it */
            ori_row(&matrix, row)[i] = i < columns ? (float)random_between(&seed, -size, size) : 0;
        }
    }
    return matrix;
}

static inline ori_matrix make_any(double size) {
    size_t rows = random_size(&seed, 1, 70);
    return make(rows, random_size(&seed, 1, 70), size);
}

static inline ori_matrix make_like(const ori_matrix *other, double size) {
    return make(other->rows, other->columns, size);
}

static inline void check_guards_and_free(ori_matrix matrix) {
    size_t end = matrix.rows * matrix.stride;
    for (size_t i = 0; i < MARGIN; i++) {
        assert_true((matrix.data - MARGIN)[i] == GUARD && matrix.data[end + i] == GUARD);
    }
    for (size_t i = 0; i < end; i++) {
        assert_true(i % matrix.stride < ori_padded(matrix.columns) || matrix.data[i] == GUARD);
    }
    free(matrix.data - MARGIN);
}

#define RELEASE(...)                                                                               \
    do {                                                                                           \
        const ori_matrix all[] = {__VA_ARGS__};                                                    \
        for (size_t each = 0; each < COUNT(all); each++) {                                         \
            check_guards_and_free(all[each]);                                                      \
        }                                                                                          \
    } while (0)

/* Runs `at` over the offsets of a matrix's values. */
#define EACH_PLACE(matrix)                                                                         \
    for (size_t at = 0; at < (matrix).rows * (matrix).stride; at = next_place(&(matrix), at))

static inline size_t next_place(const ori_matrix *matrix, size_t at) {
    return (at + 1) % matrix->stride == matrix->columns ? at + 1 + matrix->stride - matrix->columns
                                                        : at + 1;
}

static inline int run_on_every_isa(const struct CMUnitTest *tests, size_t count) {
    const ori_kernels *tables[3];
    int failures = 0;
    for (size_t i = ori_list_kernels(tables); i-- > 0;) {
        kernels = tables[i];
        failures += _cmocka_run_group_tests(kernels->name, tests, count, NULL, NULL);
    }
    return failures;
}

#endif
