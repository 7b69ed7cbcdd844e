/* The parametric ReLU, whose slope below zero is learnt: one in all, or one for each channel.
 *
 *     y       = x above zero, and weight * x elsewhere
 *     dx      = dy above zero, and weight * dy elsewhere
 *     dweight = the sum of dy * min(x, 0) */
#include "op/operators.h"

enum {
    PER_CHANNEL,
    SLOPE
};

static const ori_option options[] = {
    [PER_CHANNEL] = {"per_channel", ORI_CHOICE, "false", "learn a slope for each channel",
                     .choices = ori_false_true},
    [SLOPE] = {"slope", ORI_REAL, "0.25", "the initial slope", -1, 1},
};

static bool is_per_channel(const ori_node *node) {
    return ori_spec_size(&node->options, PER_CHANNEL);
}

static size_t get_width(const ori_node *node) {
    return ori_padded(node->output.shape.channels);
}

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    size_t count = is_per_channel(node) ? node->output.shape.channels : 1;
    ori_add_parameter(builder, node, "weight", (ori_parameter_layout){ori_make_axis(count)});
    return NN_OK;
}

/* A single slope is spread over the channels in the scratch, and so is its gradient. */
static ori_requirements get_requirements(const ori_node *node) {
    return (ori_requirements){.scratch = is_per_channel(node) ? 0 : 2 * get_width(node)};
}

static void initialize(const ori_node *node, ori_initializer *initializer) {
    ori_parameter_fill(node->parameters[0], initializer->weights,
                       (float)node->options.values[SLOPE]);
}

static const float *get_slopes(const ori_call *call) {
    const float *weight = ori_get_parameter(call, 0);
    if (is_per_channel(call->node)) {
        return weight;
    }
    float *restrict slopes = call->backend->scratch;
    for (size_t i = 0; i < get_width(call->node); i++) {
        slopes[i] = i < call->node->output.shape.channels ? *weight : 0;
    }
    return slopes;
}

static void forward(const ori_call *call) {
    ori_track(call->backend, call->backend->kernels->prelu(&call->x->matrix, get_slopes(call),
                                                           call->y.matrix.data));
}

static void backward(const ori_call *call) {
    size_t width = get_width(call->node);
    float *gradient = ori_get_gradient(call, 0);
    bool sums_channels = gradient && !is_per_channel(call->node);
    float *sums =
        sums_channels ? memset(call->backend->scratch + width, 0, width * sizeof(float)) : gradient;
    ori_track(call->backend, call->backend->kernels->prelu_backward(
                                 &call->x->matrix, get_slopes(call), call->dy.matrix.data,
                                 call->dx->matrix.data, sums));
    for (size_t i = 0; sums_channels && i < width; i++) {
        *gradient += sums[i];
    }
}

const ori_operator ori_op_prelu = {
    {"prelu", "x above zero, and x times a learnt slope below.", ORI_TABLE(options)},
    .traits = ORI_LINEWISE,
    .range = ORI_RANGE_RECTIFIED,
    .infer_shapes = infer_shapes,
    .get_requirements = get_requirements,
    .initialize = initialize,
    .forward = forward,
    .backward = backward,
};
