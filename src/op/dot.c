/* The dot products of n vectors with each other. Steps that are padding count as zeros.
 *
 *     y     = x[0].x[1], x[0].x[2], ..., x[1].x[2], ...
 *     dx[i] = the sum over k of dy[i, k] x[k] */
#include "op/operators.h"

static nn_status infer_shapes(ori_builder *, ori_node *node) {
    const ori_shape *shape = ori_get_input_shape(node);
    if (shape->rank != 2 || shape->positions < 2) {
        return ORI_FAIL(
            NN_ERROR_SHAPE,
            "the input has the shape %s, but must be vectors x size with two vectors or "
            "more, such as 2x32; reshape gives that",
            ori_format_shape(shape).text);
    }
    node->output.shape = ori_make_flat_shape(shape->positions * (shape->positions - 1) / 2);
    return NN_OK;
}

static ori_requirements get_requirements(const ori_node *node) {
    const ori_shape *shape = ori_get_input_shape(node);
    return (ori_requirements){.scratch = 2 * ori_get_padding_scratch(shape),
                              .work =
                                  2 * node->output.shape.channels * ori_padded(shape->channels)};
}

static void forward(const ori_call *call) {
    ori_backend *backend = call->backend;
    float *scratch = backend->scratch;
    for (size_t i = 0; i < call->rows; i++, backend->scratch = scratch) {
        ori_matrix x = ori_pad_example(backend, call->x, i);
        backend->kernels->pair_dots(&x, ori_row(&call->y.matrix, i));
    }
    ori_finalize(backend, &call->y.matrix);
}

static void backward(const ori_call *call) {
    ori_backend *backend = call->backend;
    float *scratch = backend->scratch;
    for (size_t i = 0; i < call->rows; i++, backend->scratch = scratch) {
        ori_matrix x = ori_pad_example(backend, call->x, i);
        ori_matrix dx = ori_get_example(call->dx, i);
        ori_matrix padded = {dx.rows < x.rows ? backend->scratch : dx.data, x.rows, dx.columns,
                             dx.stride};
        ori_track(backend, backend->kernels->pair_dots_backward(&x, ori_row(&call->dy.matrix, i),
                                                                padded.data));
        if (dx.rows < x.rows) {
            ori_copy(backend, &padded, &dx, false);
        }
    }
}

const ori_operator ori_op_dot = {
    {"dot", "The dot product of each pair among n vectors: n (n - 1) / 2 values."},
    .infer_shapes = infer_shapes,
    .get_requirements = get_requirements,
    .forward = forward,
    .backward = backward,
};
