/* The vector kernels: everything around the matrix products. They are written once, in
 * kernel/isa/, and compiled for each instruction set. */
#ifndef ORI_KERNEL_KERNELS_H
#define ORI_KERNEL_KERNELS_H

#include "util/absmax.h"
#include "util/memory.h"

enum {
    ORI_PAD = 16,      /* floats in the widest vector */
    ORI_LOOKAHEAD = 64 /* an order of rows has this many more entries, of any rows, to prefetch */
};

/* Updates saturate here, and gradients past their limit are refused. Below both, no product in an
 * update rule can overflow into NaN. */
#define ORI_WEIGHT_LIMIT 1e12
#define ORI_GRADIENT_LIMIT 1e15

static inline size_t ori_padded(size_t count) {
    return (count + ORI_PAD - 1) / ORI_PAD * ORI_PAD;
}

/* Rows a multiple of 1 KiB apart would crowd into a few of the cache's sets. */
static inline size_t ori_stride_for(size_t columns) {
    size_t padded = ori_padded(columns);
    return padded % 256 ? padded : padded + ORI_PAD;
}

/* A matrix of our own. Kernels read and write each row up to ori_padded(columns). The padding is
 * always finite, and in a gradient it is zero. */
typedef struct ori_matrix {
    float *data;
    size_t rows, columns, stride;
} ori_matrix;

static inline float *ori_row(const ori_matrix *matrix, size_t row) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): callers pass matrices with data */
    return matrix->data + row * matrix->stride;
}

static inline ori_matrix ori_rows(const ori_matrix *matrix, size_t first, size_t rows) {
    return (ori_matrix){ori_row(matrix, first), rows, matrix->columns, matrix->stride};
}

/* At most `rows` x `columns` of a matrix. For a kernel, `column` is a multiple of ORI_PAD. */
static inline ori_matrix ori_block(const ori_matrix *matrix, size_t row, size_t rows, size_t column,
                                   size_t columns) {
    return (ori_matrix){ori_row(matrix, row) + column, ori_min(rows, matrix->rows - row),
                        ori_min(columns, matrix->columns - column), matrix->stride};
}

/* Some rows of a caller's array, and how to scale them: (value - center) * gain, in double. */
typedef struct ori_source {
    const ori_array *array;
    const uint32_t *order;         /* NULL for the array's own */
    size_t first;                  /* the index in that order to start from */
    const double *centers, *gains; /* padded with zeros; NULL for no scaling */
    size_t step;                   /* by which those two advance with each row */
    const size_t *numbers; /* of the rows in their data set, if the array holds only these */
} ori_source;

static inline size_t ori_source_row(const ori_source *source, size_t index) {
    return ori_row_at(source->order, source->first + index);
}

static inline size_t ori_source_number(const ori_source *source, size_t index) {
    return source->numbers ? source->numbers[index] : ori_source_row(source, index);
}

static inline nn_status ori_source_check_finite(const ori_source *source, size_t index,
                                                const char *name) {
    return ori_row_check_finite(source->array, ori_source_row(source, index),
                                ori_source_number(source, index), name);
}

typedef enum ori_function {
    ORI_IDENTITY,
    ORI_RELU,
    ORI_LEAKY_RELU,
    ORI_ELU,
    ORI_GELU,
    ORI_GELU_TANH,
    ORI_SILU,
    ORI_SOFTPLUS,
    ORI_TANH,
    ORI_SIGMOID,
    ORI_RELU6,
    ORI_HARDSWISH
} ori_function;

typedef struct ori_activation {
    ori_function function;
    float parameter;
} ori_activation;

/* Whether the derivative is computed from the function's input rather than from its output. */
static inline bool ori_needs_input(ori_function function) {
    return function == ORI_GELU || function == ORI_GELU_TANH || function == ORI_SILU ||
           function == ORI_HARDSWISH;
}

typedef enum ori_combination {
    ORI_SUM,
    ORI_PRODUCT
} ori_combination;

typedef enum ori_distance {
    ORI_SQUARED,
    ORI_ABSOLUTE,
    ORI_HUBER,
    ORI_LOGISTIC /* of logits and probabilities */
} ori_distance;

/* A batch and its targets. All four matrices have one shape and stride. */
typedef struct ori_loss_batch {
    ori_matrix outputs;
    const float *logits;
    float *targets;
    float *gradient;         /* gets row_scale * d(loss) / d(output or logit) */
    const float *row_scales; /* each row's weight in the mean */
    double *column_sums;     /* gets the sum over rows of row_scale * loss, padded */
} ori_loss_batch;

/* A run of gradients that lie side by side in the block of parameters: `count` values or, with
 * `factors`, `repeats` such runs, each the values times one factor (an outer product). */
typedef struct ori_gradient_run {
    size_t offset;
    const float *values;
    size_t count;
    const float *factors;
    size_t repeats;
} ori_gradient_run;

/* With g = scale * gradient + l2 * w, the rules are:
 *   STORE     w = gradient
 *   ADD       w += gradient
 *   PLAIN     w = shrink * w - rate * gradient
 *   MOMENTUM  m = keep1 * m + g;  w -= rate * (gain1 * g + gain2 * m)
 * and, after v = keep2 * v + gain2 * g * g and with d = sqrt(v) + eps:
 *   RMS           w -= rate * g / d
 *   RMS_MOMENTUM  m = keep1 * m + g / d;  w -= rate * m
 *   ADAM          m = keep1 * m + gain1 * g;  w = shrink * w - rate * m / d */
typedef enum ori_rule {
    ORI_STORE,
    ORI_ADD,
    ORI_PLAIN,
    ORI_MOMENTUM,
    ORI_RMS,
    ORI_RMS_MOMENTUM,
    ORI_ADAM
} ori_rule;

/* Where gradients go: into a block of sums, or straight into an optimizer's step. */
typedef struct ori_update {
    ori_rule rule;
    float *w, *m, *v; /* blocks laid out alike */
    float rate, scale, l2, shrink, keep1, gain1, keep2, gain2, eps;
} ori_update;

/* Running figures for each column. */
typedef struct ori_column_sums {
    double *low, *high;
    const double *origin, *gain;      /* the second pass sums (value - origin) * gain */
    double *sum, *squares;            /* of those, times the rows' weights */
    double *weight_low, *weight_high; /* of the rows at the column's low and high */
} ori_column_sums;

/* Rows that are measured together, so that the running figures are fetched once for them all. */
enum {
    ORI_GROUP_ROWS = 8
};

typedef struct ori_row_group {
    nn_type type;
    size_t columns;
    const void *rows[ORI_GROUP_ROWS];
    double weights[ORI_GROUP_ROWS];
} ori_row_group;

/* A window that slides over the height and the width of an image. A sequence has a height of 1. */
typedef struct ori_window {
    size_t in[2], out[2], size[2], stride[2], dilation[2];
    size_t before[2], padded[2]; /* the padding before the image, and its extent with all padding */
    size_t channels;
} ori_window;

/* One example of a depthwise convolution, or a run of its channels. The weights and their gradient
 * have a row for each tap. dx and dy are laid out as x and y. */
typedef struct ori_depthwise {
    ori_window window;
    ori_matrix x, weights;
    const float *dy;
    float *dx, *weight_gradient; /* backward adds to each, unless it is NULL */
} ori_depthwise;

/* An image of `in` pixels, enlarged by whole factors. A sequence has a height of 1. */
typedef struct ori_upsampling {
    size_t in[2], factor[2];
    bool is_bilinear;
} ori_upsampling;

/* y = (x - center) * gain + shift, plus other * other_gain unless `other` is NULL. */
typedef struct ori_column_map {
    const float *center, *gain, *shift;
    const float *other, *other_gain; /* `other` has the stride of x */
} ori_column_map;

/* The arrays are padded. With no bias, the mean is taken as 0, which gives the RMS norm. */
typedef struct ori_norm {
    const float *weight, *bias;
    float eps;
    float *weight_gradient, *bias_gradient;
} ori_norm;

/* One time step of some recurrent cells. Each gate takes `width` floats of a row, padding too. */
typedef struct ori_cells {
    size_t rows, width;
    size_t stride; /* of the four arrays below that hold gates */

    const float *from_x, *from_h, *x_bias, *h_bias; /* forward: the gates' two products */
    float *to_x, *to_h;                             /* backward: their gradients */

    const float *before; /* the hidden values of the step before, `width` to a row */
    float *hidden;       /* forward: this step's; backward: their gradient */
    const float *memory_before;
    float *memory;  /* what backward needs, ORI_CELL_MEMORY * `width` to a row */
    float *carried; /* backward: the gradient that passes to the step before outside the gates */
} ori_cells;

enum {
    ORI_CELL_MEMORY = 5 /* an LSTM's cell value comes first */
};

/* Winograd's transforms (op/winograd.c), and their transposes, between a square and 16 planes.
 */
typedef enum ori_transform {
    ORI_FROM_INPUTS,  /* 4 x 4 */
    ORI_ONTO_INPUTS,  /* which it adds to */
    ORI_FROM_OUTPUTS, /* 2 x 2 */
    ORI_TO_OUTPUTS,
    ORI_FROM_TAPS, /* 3 x 3 */
    ORI_TO_TAPS
} ori_transform;

typedef struct ori_kernels {
    const char *name;

    /* Fills `to` with scaled rows of the source. */
    ori_absmax (*gather)(const ori_source *source, const ori_matrix *to);

    /* z += bias, unless it is NULL; y = f(z). y may be z, and has its stride. */
    ori_absmax (*activate)(ori_activation f, const ori_matrix *z, const float *bias, float *y);

    /* dz = dy * f', from the saved input or output. All have one stride, and dz may be dy. */
    ori_absmax (*activation_backward)(ori_activation f, const ori_matrix *dy, const float *saved,
                                      float *dz);

    /* y = x above zero, and x times its column's slope below. Backward adds to `slope_gradient`,
     * which may be NULL, as may dx. The slopes are padded, and the matrices have one stride. */
    ori_absmax (*prelu)(const ori_matrix *x, const float *slopes, float *y);
    ori_absmax (*prelu_backward)(const ori_matrix *x, const float *slopes, const float *dy,
                                 float *dx, float *slope_gradient);

    /* Each row of p = softmax(z); and dz = p * (dp - sum(p * dp)). */
    void (*softmax)(const ori_matrix *z, float *p);
    ori_absmax (*softmax_backward)(const ori_matrix *dp, const float *p, float *dz);

    /* to = from / (1 - rate), or 0 with probability `rate`. The mask follows from the key and each
     * element's index in a matrix, of which `from` starts at `offset`. */
    ori_absmax (*drop)(const ori_matrix *from, float *to, float rate, uint64_t key, size_t offset);

    ori_absmax (*distance)(ori_distance kind, float delta, const ori_loss_batch *batch);

    /* Cross-entropy of a softmax. The whole loss goes into the first column's sum. */
    ori_absmax (*softmax_entropy)(const ori_loss_batch *batch);

    void (*update)(const ori_update *update, const ori_gradient_run *run);

    /* c = a * b, or a' * b, added to c if `accumulate`. b is padded as c is. */
    void (*multiply_tile)(const ori_matrix *a, bool transposes_a, const float *b, size_t b_stride,
                          const ori_matrix *c, bool accumulate);

    /* y = x * matrix, for one row x whose values lie `step` apart. */
    void (*row_times_matrix)(const float *x, size_t step, const ori_matrix *matrix, float *y);

    /* to = matrix * column, where `column` is packed, and padded with zeros. Only a row that is
     * shorter than the padding is read past its end. */
    void (*matrix_times_column)(const ori_matrix *matrix, const float *column,
                                const ori_matrix *to);

    /* to = column * row */
    void (*column_times_row)(const ori_matrix *column, const float *row, const ori_matrix *to);

    /* x[i] += dot(panel row i, y), for `count` rows. */
    void (*panel_times_row)(const float *panel, const float *y, size_t count, size_t width,
                            float *x);

    /* to[c][r] = from[r][c], with zeros for r up to the padding. */
    void (*transpose)(const ori_matrix *from, float *to, size_t stride);

    /* to = from, or to += from. The absmax is the result's. */
    ori_absmax (*copy)(const ori_matrix *from, const ori_matrix *to, bool add);

    /* result = a + b, or a * b. All three have one stride. */
    ori_absmax (*combine)(ori_combination kind, const ori_matrix *a, const float *b, float *result);

    /* Zeroes the padding, and returns the absmax of the rest. */
    ori_absmax (*zero_padding)(const ori_matrix *matrix);

    /* Each row of `patches` is what the window covers at one position, from position `first`.
     * `padded_input` is the packed image with its padding, and ORI_PAD floats more. Folding adds
     * patches to it. */
    void (*unfold)(const ori_window *window, const float *padded_input, size_t first,
                   const ori_matrix *patches);
    void (*fold)(const ori_window *window, float *padded_input, size_t first,
                 const ori_matrix *patches);

    /* `y` gets the example's outputs from position `first` on, with no bias. */
    void (*depthwise)(const ori_depthwise *convolution, size_t first, const ori_matrix *y);
    void (*depthwise_backward)(const ori_depthwise *convolution);

    /* From one whole example, each makes the lines of the result from position `first` on. */
    ori_absmax (*upsample)(const ori_upsampling *upsampling, const float *x, size_t first,
                           const ori_matrix *y);
    ori_absmax (*upsample_backward)(const ori_upsampling *upsampling, const float *dy, size_t first,
                                    const ori_matrix *dx);

    /* `square` lists its cells row by row. Each cell and each plane has `count` floats, padded. */
    void (*transform)(ori_transform kind, float *const *square, float *planes, size_t plane_stride,
                      size_t count);

    /* The largest or the mean value under the window. x and y have a row for each position, and
     * one stride. `argmax`, laid out as y, gets the first index in the window that has the
     * maximum; it may be NULL. Backward, the gradient goes there, and NULL stands for the mean. */
    ori_absmax (*pool)(const ori_window *window, bool largest, const ori_matrix *x, float *y,
                       float *argmax);
    ori_absmax (*pool_backward)(const ori_window *window, const float *argmax, const float *dy,
                                const ori_matrix *dx);

    /* Each row of y = (x - mean) / sqrt(variance + eps) * weight + bias. Backward adds to the two
     * gradients of `norm`, unless they are NULL; dx may be NULL too. */
    ori_absmax (*normalize)(const ori_matrix *x, const ori_norm *norm, float *y);
    ori_absmax (*normalize_backward)(const ori_matrix *x, const ori_norm *norm, const float *dy,
                                     float *dx);

    /* With d = x - center, and a = `other` or else d: adds each column's sum of a to `sums`, and
     * that of a * d after them, at ori_padded(columns). */
    void (*column_moments)(const ori_matrix *x, const float *center, const float *other,
                           double *sums);
    ori_absmax (*map_columns)(const ori_matrix *x, const ori_column_map *map, float *y);

    ori_absmax (*lstm)(const ori_cells *step);
    void (*lstm_backward)(const ori_cells *step);
    ori_absmax (*gru)(const ori_cells *step);
    void (*gru_backward)(const ori_cells *step);

    /* Each column of `scores` becomes the softmax of scale times itself, over the rows up to
     * `horizon` plus the column's number. Backward turns dp into the scores' gradient. */
    void (*attend)(const ori_matrix *scores, float scale, size_t horizon);
    void (*attend_backward)(const ori_matrix *p, float scale, float *dp);

    /* The dot product of each row of x with each later one. */
    void (*pair_dots)(const ori_matrix *x, float *y);
    ori_absmax (*pair_dots_backward)(const ori_matrix *x, const float *dy, float *dx);

    void (*add_scaled)(double *to, double factor, const double *from, size_t count);
    double (*sum_squares)(const float *values, size_t count);

    /* The two passes that measure columns. A NaN or infinity leaves `sum` NaN. */
    void (*widen_ranges)(const ori_row_group *group, const ori_column_sums *sums);
    void (*add_moments)(const ori_row_group *group, const ori_column_sums *sums);
} ori_kernels;

/* The kernels that this CPU can run, slowest first. Returns their number. */
size_t ori_list_kernels(const ori_kernels *tables[3]);

/* The fastest of them, or the one that ORIGANN_KERNELS names. */
const ori_kernels *ori_get_kernels(void);

#endif
