/* Merging values that have the same positions and lengths.
 *
 *     add        y = a + b          da = dy        db = dy
 *     multiply   y = a * b          da = dy * b    db = dy * a
 *     concat     y = [a, b, ...], side by side on the last axis; each dx is its columns of dy */
#include "op/operators.h"

static nn_status infer_shapes(ori_builder *, ori_node *node) {
    bool concatenates = node->op == &ori_op_concat;
    const ori_shape *first = ori_get_input_shape(node);
    ori_shape *shape = &node->output.shape;
    size_t channels = first->channels;
    for (size_t i = 1; i < node->input_count; i++) {
        const ori_shape *other = &node->inputs[i]->shape;
        if (!ori_have_same_positions(first, other) ||
            (!concatenates && other->channels != channels)) {
            return ORI_FAIL(NN_ERROR_SHAPE, "cannot %s the shapes %s and %s",
                            concatenates ? "join" : node->op->kind.name,
                            ori_format_shape(first).text, ori_format_shape(other).text);
        }
        channels += concatenates ? other->channels : 0;
        bool is_channels_first = shape->is_channels_first;
        *shape = other->rank == shape->rank ? *other : ori_make_flat_shape(1);
        shape->is_channels_first |= is_channels_first;
        node->output.sequence = node->inputs[i]->sequence;
    }
    ori_shape_set_channels(shape, channels);
    return NN_OK;
}

static void add(const ori_call *call) {
    ori_matrix sum = ori_get_preactivation(&call->y.matrix, &call->epilogue);
    ori_track(call->backend, call->backend->kernels->combine(ORI_SUM, &call->x[0].matrix,
                                                             call->x[1].matrix.data, sum.data));
    if (call->epilogue.activation.function) {
        ori_track(call->backend, call->backend->kernels->activate(call->epilogue.activation, &sum,
                                                                  nullptr, call->y.matrix.data));
    }
}

static void multiply(const ori_call *call) {
    ori_track(call->backend,
              call->backend->kernels->combine(ORI_PRODUCT, &call->x[0].matrix,
                                              call->x[1].matrix.data, call->y.matrix.data));
}

static void multiply_backward(const ori_call *call) {
    for (size_t i = 0; i < 2; i++) {
        if (call->dx[i].matrix.data) {
            ori_track(call->backend, call->backend->kernels->combine(ORI_PRODUCT, &call->dy.matrix,
                                                                     call->x[1 - i].matrix.data,
                                                                     call->dx[i].matrix.data));
        }
    }
}

static void concatenate(const ori_call *call) {
    for (size_t i = 0, column = 0; i < call->node->input_count; i++) {
        const ori_matrix *x = &call->x[i].matrix;
        ori_matrix part = ori_block(&call->y.matrix, 0, x->rows, column, x->columns);
        ori_copy_exactly(x, &part);
        column += x->columns;
    }
    ori_finalize(call->backend, &call->y.matrix);
}

static void concatenate_backward(const ori_call *call) {
    for (size_t i = 0, column = 0; i < call->node->input_count; i++) {
        const ori_matrix *dx = &call->dx[i].matrix;
        if (dx->data) {
            ori_matrix part = ori_block(&call->dy.matrix, 0, dx->rows, column, dx->columns);
            ori_copy_exactly(&part, dx);
            ori_finalize(call->backend, dx);
        }
        column += call->node->inputs[i]->shape.channels;
    }
}

const ori_operator ori_op_add = {
    {"add"},
    .traits = ORI_LINEWISE | ORI_ELEMENTWISE | ORI_IGNORES_INPUT | ORI_PASSES_GRADIENT |
              ORI_FUSES_ACTIVATION,
    .infer_shapes = infer_shapes,
    .forward = add,
};

const ori_operator ori_op_multiply = {
    {"multiply"},
    .traits = ORI_LINEWISE | ORI_ELEMENTWISE,
    .infer_shapes = infer_shapes,
    .forward = multiply,
    .backward = multiply_backward,
};

const ori_operator ori_op_concat = {
    {"concat"},
    .traits = ORI_LINEWISE | ORI_IGNORES_INPUT,
    .infer_shapes = infer_shapes,
    .forward = concatenate,
    .backward = concatenate_backward,
};
