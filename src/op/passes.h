/* Simple passes over a tensor that several operators share. Each divides its work among the
 * backend's threads, with the same result for any number of them. */
#ifndef ORI_OP_PASSES_H
#define ORI_OP_PASSES_H

#include "op/operators.h"

/* Consecutive lines of one example. */
typedef struct ori_line_block {
    size_t example;
    size_t first_position; /* in the example */
    size_t first_line;     /* in the tensor */
    ori_matrix lines;
} ori_line_block;

typedef void ori_line_task(const ori_call *call, const ori_line_block *block, ori_backend *backend);

/* Runs `task` on blocks that cover one of the call's tensors, which must not be packed. They stay
 * in the first cache, and depend on the shapes and lengths alone. */
void ori_run_line_blocks(const ori_call *call, const ori_tensor *tensor, ori_line_task *task);

/* Zeroes a matrix with its padding. */
void ori_zero_matrix(ori_backend *backend, const ori_matrix *matrix);

/* Makes y from what the call wrote at ori_get_preactivation: adds parameter 1 as the bias, if the
 * node has it, and applies the epilogue. The first does so for one block of y. */
void ori_apply_block_epilogue(const ori_call *call, const ori_line_block *block,
                              ori_backend *backend);
void ori_apply_epilogue(const ori_call *call);

/* Adds the sum of dy's lines to the gradient of parameter 1, if that is needed. */
void ori_accumulate_bias_gradient(const ori_call *call);

/* The floats that the sums of ori_sum_moments take. */
static inline size_t ori_get_moments_size(size_t columns) {
    return 4 * ORI_AMPLE_TASKS * ori_padded(columns);
}

/* The kernel column_moments, from sums of zero. Returns `buffer`, which starts with the result. */
double *ori_sum_moments(ori_backend *backend, const ori_matrix *x, const float *center,
                        const float *other, void *buffer);

#endif
