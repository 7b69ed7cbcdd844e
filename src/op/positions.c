/* A trainable vector for each step of a sequence.
 *
 *     y[t] = x[t] + W[t]     dx = dy     dW[t] += dy[t] */
#include "op/operators.h"

static const ori_option options[] = {
    {"spread", ORI_REAL, "0.1", "the standard deviation of the initial vectors", 0, 100},
};

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    const ori_shape *shape = &node->output.shape;
    ori_add_parameter(builder, node, "weight",
                      (ori_parameter_layout){ori_make_axis(shape->positions),
                                             ori_make_axis(shape->channels), ORI_OUTPUT_MAJOR});
    return NN_OK;
}

static void initialize(const ori_node *node, ori_initializer *initializer) {
    ori_parameter_draw(node->parameters[0], initializer->weights, sqrt(3) * node->options.values[0],
                       &initializer->stream);
}

static void forward(const ori_call *call) {
    ori_matrix table =
        ori_get_parameter_matrix(call->node->parameters[0], ori_get_parameter(call, 0));
    ori_copy(call->backend, &call->x->matrix, &call->y.matrix, false);
    for (size_t i = 0; i < call->rows; i++) {
        ori_matrix y = ori_get_example(&call->y, i);
        ori_copy(call->backend, &table, &y, true);
    }
}

static void backward(const ori_call *call) {
    ori_matrix sums = ori_get_parameter_matrix(call->node->parameters[0], call->gradients);
    for (size_t i = 0; call->gradients && i < call->rows; i++) {
        ori_matrix dy = ori_get_example(&call->dy, i);
        sums.rows = dy.rows;
        call->backend->kernels->copy(&dy, &sums, true);
    }
    if (call->dx->matrix.data) {
        ori_copy(call->backend, &call->dy.matrix, &call->dx->matrix, false);
    }
}

const ori_operator ori_op_positions = {
    {"positions", "Adds a learnt vector to each step of a sequence.", ORI_TABLE(options)},
    .traits = ORI_MASKS_PADDING | ORI_IGNORES_INPUT,
    .input_rank = 2,
    .infer_shapes = infer_shapes,
    .initialize = initialize,
    .forward = forward,
    .backward = backward,
};
