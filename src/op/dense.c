/* The fully connected layer. On an image or a sequence, each position is a row.
 *
 *     x   [rows, inputs]     W  [inputs, outputs]
 *     y   [rows, outputs]    b  [outputs]
 *
 *     y  = x W + b
 *     dx = dy W'
 *     dW = x' dy             db = the sum of dy's rows */
#include "op/linear_map.h"

enum {
    SIZE,
    BIAS,
    INIT
};

static const ori_option options[] = {
    [SIZE] = {"size", ORI_INTEGER, "auto", "outputs; the last dense can take it from the data", 1,
              ORI_MAX_WIDTH},
    [BIAS] = ORI_BIAS_OPTION,
    [INIT] = ORI_INIT_OPTION,
};

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    if (!ori_spec_has(&node->options, SIZE) && !builder->output_channels) {
        return ORI_FAIL(NN_ERROR_SPEC, "size is required, as in dense(64); only the last dense of "
                                       "a model made for a data set can omit it");
    }
    ori_spec_suggest(&node->options, SIZE, (double)builder->output_channels);
    ori_shape *shape = &node->output.shape;
    size_t inputs = shape->channels;
    size_t outputs = ori_spec_size(&node->options, SIZE);
    ori_shape_set_channels(shape, outputs);
    shape->is_channels_first = shape->rank == 3;
    ori_add_linear_map(builder, node, "weight",
                       ori_spec_size(&node->options, BIAS) ? "bias" : nullptr,
                       (ori_parameter_layout){ori_make_axis(outputs), ori_make_axis(inputs)});
    return NN_OK;
}

static ori_requirements get_requirements(const ori_node *node) {
    const ori_shape *shape = &node->output.shape;
    bool splits = ori_is_worth_splitting(ori_get_input_shape(node)->channels, shape->channels);
    return (ori_requirements){.workspace =
                                  splits ? shape->positions * ori_stride_for(shape->channels) : 0,
                              .work = shape->positions * node->parameters[0]->size,
                              .micro_batch_size = ori_choose_micro_batch_size(shape->positions)};
}

static void forward(const ori_call *call) {
    ori_linear linear = ori_get_linear(call, 0);
    linear.split_buffer = call->workspace;
    ori_linear_forward(call->backend, &linear, &call->x->matrix, &call->y.matrix, &call->epilogue);
}

static void backward(const ori_call *call) {
    ori_backward_linear_map(call, 0, &call->x->matrix, &call->dy.matrix, &call->dx->matrix,
                            &call->epilogue);
}

static void form_gradients(const ori_call *call, const ori_gradient_sink *sinks) {
    ori_linear linear = ori_get_linear(call, 0);
    ori_linear_update(call->backend, &linear, &call->x->matrix, &call->dy.matrix, &sinks[0].update,
                      linear.bias ? &sinks[1].update : nullptr);
}

const ori_operator ori_op_dense = {
    {"dense", "Fully connected: y = x W + b, over the last axis.", ORI_TABLE(options)},
    .traits = ORI_MASKS_PADDING | ORI_PARALLEL | ORI_STREAMS | ORI_FUSES_ACTIVATION |
              ORI_FUSES_DERIVATIVE | ORI_SIZABLE | ORI_WEIGHTED_SUM,
    .infer_shapes = infer_shapes,
    .get_requirements = get_requirements,
    .initialize = ori_initialize_linear_map,
    .forward = forward,
    .backward = backward,
    .form_gradients = form_gradients,
};
