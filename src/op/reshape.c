/* Flatten and reshape: the same values in another shape. Steps that are padding become zeros.
 *
 * PyTorch holds images with their channels first, and flattens them in that order. So does this
 * operator, so that the weights of whatever follows are PyTorch's as they stand. */
#include "op/operators.h"

enum {
    AUTO,
    POSITIONS,
    CHANNELS
};

static const char *const orders[] = {"auto", "positions", "channels", nullptr};

/* Flatten has the second alone. */
static const ori_option options[] = {
    {"size", ORI_SIZES, "auto", "the new shape, such as 7x7x16", 1, ORI_MAX_WIDTH},
    {"order", ORI_CHOICE, "auto",
     "whether values go position by position or channel by channel; auto is channels where "
     "flatten follows an image, a convolution or pooling, as in PyTorch",
     .choices = orders},
};

static size_t get_order_option(const ori_node *node) {
    return node->op->kind.option_count - 1;
}

static bool is_channel_order(const ori_node *node) {
    return node->options.values[get_order_option(node)] == CHANNELS;
}

static nn_status infer_shapes(ori_builder *, ori_node *node) {
    const ori_shape *input = ori_get_input_shape(node);
    ori_shape *shape = &node->output.shape;
    bool flattens = node->op == &ori_op_flatten;
    size_t values = ori_count_values(input);
    *shape = ori_make_flat_shape(values);
    if (!flattens && !ori_spec_has(&node->options, 0)) {
        return ORI_FAIL(NN_ERROR_SPEC, "a shape is required, as in reshape(7x7x16)");
    }
    if (!flattens) {
        ori_shape_set_from_option(shape, &node->options, 0);
    }
    if (ori_count_values(shape) != values) {
        return ORI_FAIL(NN_ERROR_SHAPE, "the shape %s has %zu values, which do not make %s",
                        ori_format_shape(input).text, values, ori_format_shape(shape).text);
    }
    double *order = &node->options.values[get_order_option(node)];
    if (*order == AUTO) {
        *order = flattens && input->is_channels_first ? CHANNELS : POSITIONS;
    }
    shape->is_channels_first = shape->rank == 3 || is_channel_order(node);
    node->output.sequence = nullptr;
    return NN_OK;
}

static size_t get_transpose_size(const ori_shape *shape) {
    return ori_padded(shape->positions) * ori_padded(shape->channels);
}

static ori_requirements get_requirements(const ori_node *node) {
    const ori_shape *input = ori_get_input_shape(node);
    return (ori_requirements){
        .scratch = (node->inputs[0]->sequence ? ori_get_padding_scratch(input) : 0) +
                   ori_padded(ori_count_values(input)) + ORI_PAD +
                   (is_channel_order(node) ? ori_max(get_transpose_size(input),
                                                     get_transpose_size(&node->output.shape))
                                           : 0)};
}

/* Copies between an example and the list of its values, which is at the start of the scratch. */
static void move_values(const ori_node *node, const ori_backend *backend, ori_matrix example,
                        bool to_list) {
    bool transposes = is_channel_order(node) && example.rows > 1 && example.columns > 1;
    ori_matrix list =
        transposes ? (ori_matrix){backend->scratch, example.columns, example.rows, example.rows}
                   : (ori_matrix){backend->scratch, example.rows, example.columns, example.columns};
    ori_matrix from = to_list ? example : list;
    ori_matrix to = to_list ? list : example;
    if (transposes) {
        ori_matrix transposed = {list.data + ori_padded(list.rows * list.columns) + ORI_PAD,
                                 to.rows, to.columns, ori_padded(to.columns)};
        backend->kernels->transpose(&from, transposed.data, transposed.stride);
        from = transposed;
    }
    ori_copy_exactly(&from, &to);
}

static bool is_contiguous(const ori_matrix *example) {
    return example->rows == 1 || example->stride == example->columns;
}

static void rearrange(const ori_node *node, const ori_backend *backend, const ori_matrix *from,
                      const ori_matrix *to) {
    if (!is_channel_order(node) && is_contiguous(from)) {
        ori_copy_exactly(&(ori_matrix){from->data, to->rows, to->columns, to->columns}, to);
    } else if (!is_channel_order(node) && is_contiguous(to)) {
        ori_copy_exactly(from, &(ori_matrix){to->data, from->rows, from->columns, from->columns});
    } else {
        move_values(node, backend, *from, true);
        move_values(node, backend, *to, false);
    }
}

static void forward(const ori_call *call) {
    ori_backend *backend = call->backend;
    float *scratch = backend->scratch;
    for (size_t i = 0; i < call->rows; i++, backend->scratch = scratch) {
        ori_matrix x = ori_pad_example(backend, call->x, i);
        ori_matrix y = ori_get_example(&call->y, i);
        rearrange(call->node, backend, &x, &y);
    }
    ori_finalize(backend, &call->y.matrix);
}

static void backward(const ori_call *call) {
    if (call->dx->offsets) {
        ori_zero_rows(&call->dx->matrix, 0);
    }
    ori_backend *backend = call->backend;
    float *scratch = backend->scratch;
    for (size_t i = 0; i < call->rows; i++, backend->scratch = scratch) {
        ori_matrix dy = ori_get_example(&call->dy, i);
        ori_matrix padded = ori_pad_example(backend, call->dx, i);
        rearrange(call->node, backend, &dy, &padded);
        ori_matrix dx = ori_get_example(call->dx, i);
        if (dx.data != padded.data) {
            ori_copy_exactly(&padded, &dx);
        }
    }
    ori_finalize(backend, &call->dx->matrix);
}

#define RESHAPING                                                                                  \
    .traits = ORI_TAKES_PACKED | ORI_MAKES_PACKED | ORI_IGNORES_INPUT,                             \
    .infer_shapes = infer_shapes, .get_requirements = get_requirements, .forward = forward,        \
    .backward = backward

const ori_operator ori_op_flatten = {{"flatten", "Makes a plain row of any shape.", options + 1, 1},
                                     RESHAPING};

const ori_operator ori_op_reshape = {
    {"reshape", "Gives the same values another shape.", ORI_TABLE(options)}, RESHAPING};
