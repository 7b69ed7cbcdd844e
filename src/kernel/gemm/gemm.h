/* Matrix products: a plain GEMM, and the three of a linear map y = x W + b with their epilogues.
 * Each is partitioned into tiles by its shape alone, and the tiles fix the order of every sum. */
#ifndef ORI_KERNEL_GEMM_GEMM_H
#define ORI_KERNEL_GEMM_GEMM_H

#include "kernel/backend.h"

/* The floats of scratch that the backward products need. */
constexpr size_t ORI_GEMM_SCRATCH = (size_t)ORI_MAX_TILE * ORI_PANEL;

/* The size of the blocks, at most `limit`, that divide `total` most evenly. */
static inline size_t ori_choose_block_size(size_t total, size_t limit) {
    return total <= limit ? total : ori_divide_round_up(total, ori_divide_round_up(total, limit));
}

/* The same, rounded up to an even size: a last odd row runs at half speed. */
static inline size_t ori_choose_even_block_size(size_t total, size_t limit) {
    return (ori_choose_block_size(total, limit) + 1) / 2 * 2;
}

/* On the calling thread: c = a b, or a' b, added to c if `accumulate`. b is padded as c is. */
void ori_gemm(const ori_backend *backend, const ori_matrix *a, bool transposes_a,
              const ori_matrix *b, const ori_matrix *c, bool accumulate);

/* W is [inputs, outputs], cut into panels of ORI_PANEL columns. Each panel is packed, and the last
 * is padded with zeros. So a panel streams through the cache, and belongs to one core. With a
 * single output, W is one packed column. */
typedef struct ori_linear {
    size_t inputs, outputs;
    const float *weights;
    const float *bias;       /* or NULL */
    const float *transposed; /* from ori_transpose_weights; or NULL, to transpose tile by tile */

    /* Room for a second y, which lets the forward product split its inputs; or NULL. */
    float *split_buffer;
} ori_linear;

static inline size_t ori_get_panel_width(size_t outputs, size_t column) {
    return outputs == 1 ? 1 : ori_min(ORI_PANEL, ori_padded(outputs) - column);
}

/* The floats that W takes, and that its transpose takes. */
static inline size_t ori_get_panels_size(size_t inputs, size_t outputs) {
    return outputs == 1 ? ori_padded(inputs) : inputs * ori_padded(outputs);
}

static inline size_t ori_get_transposed_size(size_t inputs, size_t outputs) {
    return outputs == 1 ? 0 : ori_padded(inputs) * ori_padded(outputs);
}

/* Where W[input, output] lies among the panels. */
static inline size_t ori_get_panel_offset(size_t inputs, size_t outputs, size_t input,
                                          size_t output) {
    size_t column = output / ORI_PANEL * ORI_PANEL;
    return column * inputs + input * ori_get_panel_width(outputs, column) + output - column;
}

/* A map with far more inputs than outputs gains from a split buffer. Each half of x and of W then
 * stays with its own threads, and only the much smaller result passes between cores. */
static inline bool ori_is_worth_splitting(size_t inputs, size_t outputs) {
    return outputs > 1 && inputs >= 4 * ori_max(outputs, ORI_PANEL);
}

/* An activation that is applied to each tile of a result while it is in cache. `saved` has the
 * layout of the result. Forward, it gets the activation's input, unless it is NULL. Backward, the
 * result is multiplied by the derivative there. */
typedef struct ori_epilogue {
    ori_activation activation;
    float *saved;
} ori_epilogue;

/* Where a forward pass writes its result before the epilogue: in `y` itself, unless it is saved. */
static inline ori_matrix ori_get_preactivation(const ori_matrix *y, const ori_epilogue *epilogue) {
    return (ori_matrix){epilogue->saved ? epilogue->saved : y->data, y->rows, y->columns,
                        y->stride};
}

/* The epilogue for the rows of a result from `first` on. */
static inline ori_epilogue ori_offset_epilogue(const ori_epilogue *epilogue,
                                               const ori_matrix *result, size_t first) {
    return (ori_epilogue){epilogue->activation,
                          epilogue->saved ? epilogue->saved + first * result->stride : nullptr};
}

/* y = f(x W + b). One row or one output never enters BLAS. A NULL `epilogue` is the identity. */
void ori_linear_forward(ori_backend *backend, const ori_linear *linear, const ori_matrix *x,
                        const ori_matrix *y, const ori_epilogue *epilogue);

/* y = x W alone, with no absmax, for several outputs. */
void ori_linear_multiply(ori_backend *backend, const ori_linear *linear, const ori_matrix *x,
                         const ori_matrix *y);

/* dx = (dy W') * f'(saved) */
void ori_linear_backward(ori_backend *backend, const ori_linear *linear, const ori_matrix *dy,
                         const ori_matrix *dx, const ori_epilogue *epilogue);

/* Forms dW = x' dy and db = the sum of dy's rows, and hands each tile to its update while it is in
 * cache. The arrays of each update start at that parameter. `bias_update` may be NULL. */
void ori_linear_update(ori_backend *backend, const ori_linear *linear, const ori_matrix *x,
                       const ori_matrix *dy, const ori_update *weight_update,
                       const ori_update *bias_update);

/* Adds the same two gradients to sums. `bias_gradient` may be NULL. */
void ori_linear_accumulate(ori_backend *backend, const ori_matrix *x, const ori_matrix *dy,
                           float *weight_gradient, float *bias_gradient);

/* Writes W', which is laid out as the weights of ori_reverse_linear. */
void ori_transpose_weights(ori_backend *backend, const ori_linear *linear, float *transposed);

static inline ori_linear ori_reverse_linear(const ori_linear *linear) {
    return (ori_linear){ori_padded(linear->outputs), ori_padded(linear->inputs),
                        linear->transposed};
}

#endif
