/* Parameters: the tensors that callers see, and their layout in the one block of a model's weights.
 * Gradients and optimizer state are blocks with the same layout. */
#ifndef ORI_GRAPH_PARAMETER_H
#define ORI_GRAPH_PARAMETER_H

#include "kernel/gemm/gemm.h"

constexpr int ORI_MAX_WEIGHTS = 1 << 30;
constexpr size_t ORI_PARAMETER_RANK = 4;
constexpr size_t ORI_PATH_BYTES = 96;

/* Index i of `count` is stored at i / group * major + i % group * minor, below `extent`. */
typedef struct ori_axis {
    size_t count, group, major, minor, extent;
} ori_axis;

static inline ori_axis ori_make_axis(size_t count) {
    return (ori_axis){count, count, 0, 1, count};
}

/* Gates, heads or groups, each of which starts on a whole vector. */
static inline ori_axis ori_make_grouped_axis(size_t groups, size_t size) {
    return (ori_axis){groups * size, size, ori_padded(size), 1, groups * ori_padded(size)};
}

/* Callers see channels x taps, as PyTorch has it. It is stored as taps x channels, as a patch is.
 */
static inline ori_axis ori_make_patch_axis(size_t channels, size_t taps) {
    return (ori_axis){taps * channels, taps, 1, channels, taps * channels};
}

/* Rows are padded to whole vectors with zeros. A vector is the same in the first two formats. */
typedef enum ori_weight_format {
    ORI_PANELS,        /* the weights of an ori_linear */
    ORI_INPUT_MAJOR,   /* a row of the outputs for each input */
    ORI_OUTPUT_MAJOR,  /* a row of the inputs for each output */
    ORI_GROUPED_PANELS /* those of one ori_linear for each group of the outputs, in turn */
} ori_weight_format;

typedef enum ori_parameter_role {
    ORI_TRAINABLE,
    ORI_SPARSE, /* trainable and output-major; a step changes only the rows that have a gradient */
    ORI_BUFFER, /* a running statistic */
    ORI_COUNTER /* the same, and a whole number */
} ori_parameter_role;

/* How an operator declares a parameter. Callers see `shape`, as PyTorch has it: the outputs, then
 * the axes of the inputs. A rank of 0 stands for [outputs, inputs], or [outputs] with no inputs. */
typedef struct ori_parameter_layout {
    ori_axis outputs, inputs;
    ori_weight_format format;
    ori_parameter_role role;
    size_t rank, shape[ORI_PARAMETER_RANK];
    bool is_transposed; /* callers see the inputs first, then the axes of the outputs */
} ori_parameter_layout;

typedef struct ori_parameter {
    char name[ORI_PATH_BYTES + 32];
    ori_parameter_layout layout;
    size_t index;        /* in the graph's table */
    size_t offset, size; /* in the block, in floats */
    size_t group;     /* one for each layer that has parameters; Adam counts its steps by group */
    size_t use_count; /* the nodes that read it: more than one if it is tied */

    /* The only parts of a graph that change once it is built. */
    bool is_frozen;
    double rate_multiplier;
} ori_parameter;

static inline size_t ori_parameter_count(const ori_parameter *parameter) {
    return parameter->layout.outputs.count * parameter->layout.inputs.count;
}

static inline bool ori_is_trainable(const ori_parameter *parameter) {
    return parameter->layout.role <= ORI_SPARSE;
}

static inline bool ori_requires_gradient(const ori_parameter *parameter) {
    return ori_is_trainable(parameter) && !parameter->is_frozen;
}

/* The floats that a layout takes in the block, or some number past ORI_MAX_WEIGHTS. */
size_t ori_get_layout_size(const ori_parameter_layout *layout);

/* A parameter that is not in panels, as the matrix that starts at `data`. */
ori_matrix ori_get_parameter_matrix(const ori_parameter *parameter, const float *data);

/* Copy `count` values, from index `first` of the callers' layout, out of and into a block. */
void ori_parameter_read(const ori_parameter *parameter, const float *block, size_t first,
                        size_t count, float *values);
void ori_parameter_write(const ori_parameter *parameter, float *block, size_t first, size_t count,
                         const float *values);

/* Copies all of it out of a block of doubles. */
void ori_parameter_read_doubles(const ori_parameter *parameter, const double *block,
                                double *values);

/* Each sets every value: to a constant, or uniformly from -bound to bound. */
void ori_parameter_fill(const ori_parameter *parameter, float *block, float value);
void ori_parameter_draw(const ori_parameter *parameter, float *block, double bound,
                        uint64_t *stream);

/* Refuses a value that is NaN or larger than `limit`; otherwise gives the largest magnitude. */
nn_status ori_check_magnitudes(const char *name, const float *values, size_t count, double limit,
                               double *largest);

#endif
