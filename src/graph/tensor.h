/* A view of some examples of a value.
 *
 * Each position of each example is one row of a matrix, called a line, with the channels along it.
 * So a GEMM or a kernel treats a pixel or a step as it would a row of a table. Sequences lie end to
 * end, without their padding steps. Only where padding the lines to whole vectors would be
 * wasteful, from an image's few channels to its first convolution, is an example packed into a
 * single line. */
#ifndef ORI_GRAPH_TENSOR_H
#define ORI_GRAPH_TENSOR_H

#include "graph/shape.h"
#include "kernel/backend.h"

typedef enum ori_dtype {
    ORI_FLOAT32,
    ORI_INT32
} ori_dtype;

/* The same for every batch. A row of ids that is a sequence counts as packed, with one channel. */
typedef struct ori_tensor_layout {
    ori_dtype dtype;
    size_t positions, channels; /* of an example at its full length; in a stream, of one step */
    bool is_packed;
    size_t lines, columns, stride; /* of the matrix, for one such example */
} ori_tensor_layout;

typedef struct ori_tensor {
    ori_matrix matrix; /* of all the examples; its data is NULL if the tensor is not available */
    const ori_tensor_layout *layout;

    /* Example i has the positions from offsets[i] up to offsets[i + 1] of the batch. NULL if every
     * example has its full length. */
    const size_t *offsets;
} ori_tensor;

/* The positions of an example that are not padding. */
static inline size_t ori_get_length(const ori_tensor *tensor, size_t example) {
    return tensor->offsets ? tensor->offsets[example + 1] - tensor->offsets[example]
                           : tensor->layout->positions;
}

/* The lines before an example. */
static inline size_t ori_get_first_line(const ori_tensor *tensor, size_t example) {
    return tensor->offsets && !tensor->layout->is_packed
               ? tensor->offsets[example] - tensor->offsets[0]
               : example * tensor->layout->lines;
}

/* One example, with a row for each position. If it is packed, those rows have no padding. */
static inline ori_matrix ori_get_example(const ori_tensor *tensor, size_t example) {
    const ori_tensor_layout *layout = tensor->layout;
    return (ori_matrix){ori_row(&tensor->matrix, ori_get_first_line(tensor, example)),
                        ori_get_length(tensor, example), layout->channels,
                        layout->is_packed ? layout->channels : tensor->matrix.stride};
}

/* The examples from `first` up to `end`. */
static inline ori_tensor ori_slice_tensor(const ori_tensor *tensor, size_t first, size_t end) {
    size_t line = ori_get_first_line(tensor, first);
    return (ori_tensor){ori_rows(&tensor->matrix, line, ori_get_first_line(tensor, end) - line),
                        tensor->layout, tensor->offsets ? tensor->offsets + first : nullptr};
}

/* The example that holds a line, among the first `rows`. */
size_t ori_find_example(const ori_tensor *tensor, size_t rows, size_t line);

/* One example at its full length, with zeros for its padding steps. The first takes
 * ori_get_padding_scratch floats for a copy, and the second only if there are such steps. */
ori_matrix ori_copy_padded_example(ori_backend *backend, const ori_tensor *tensor, size_t example);

static inline ori_matrix ori_pad_example(ori_backend *backend, const ori_tensor *tensor,
                                         size_t example) {
    return ori_get_length(tensor, example) < tensor->layout->positions
               ? ori_copy_padded_example(backend, tensor, example)
               : ori_get_example(tensor, example);
}

static inline size_t ori_get_padding_scratch(const ori_shape *shape) {
    return shape->positions * ori_stride_for(shape->channels) + ORI_PAD;
}

/* The floats that one example takes at most. */
static inline size_t ori_get_example_size(const ori_tensor_layout *layout) {
    return layout->lines * layout->stride;
}

/* ---- Moving the caller's rows in and out ---- */

/* Fills `rows` examples of a tensor with scaled rows of a source, which may end after an example's
 * length. The scaling has an entry for each column of a row or, if `is_per_channel`, each channel.
 * A value that is not finite shows in the backend's absmax. */
void ori_gather(ori_backend *backend, const ori_source *source, bool is_per_channel, size_t rows,
                const ori_tensor *tensor);

/* After that, names the first value that is not finite, or too large once it is scaled. */
nn_status ori_check_source(const ori_source *source, size_t scaling_period, size_t rows,
                           const char *name);

/* Both, with a scaling for each channel. */
nn_status ori_gather_checked(ori_backend *backend, const ori_source *source, size_t rows,
                             const ori_tensor *tensor, const char *name);

/* How values are written for the caller: center + value * factor, where those are not NULL. */
typedef struct ori_destination {
    void *data;
    nn_type type;     /* NN_F32 or NN_F64 */
    size_t positions; /* for each example; those past its length get zeros */
    const double *centers, *factors;
    bool is_per_channel; /* as for ori_gather */
} ori_destination;

nn_status ori_scatter(ori_backend *backend, const ori_tensor *tensor, size_t rows,
                      const ori_destination *destination);

#endif
