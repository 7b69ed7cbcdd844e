/* Layer normalisation and RMS normalisation, over the last axis.
 *
 *     u  = (x - mean(x)) / s,  where s = sqrt(variance(x) + eps)
 *     y  = u * weight + bias
 *     dx = (g - mean(g) - u * mean(g * u)) / s,  where g = dy * weight
 *
 * The RMS norm has no bias, and takes mean(x) and mean(g) as 0. */
#include "op/operators.h"

enum {
    WEIGHT,
    BIAS
};

static const ori_option options[] = {
    {"eps", ORI_REAL, "1e-5", "added to the variance", 1e-20, 1},
};

/* PyTorch's default is the machine epsilon of float32. */
static const ori_option rms_options[] = {
    {"eps", ORI_REAL, "1.1920929e-7", "added to the mean square", 1e-20, 1},
};

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    ori_parameter_layout vector = {ori_make_axis(node->output.shape.channels)};
    ori_add_parameter(builder, node, "weight", vector);
    if (node->op == &ori_op_layer_norm) {
        ori_add_parameter(builder, node, "bias", vector);
    }
    return NN_OK;
}

static void initialize(const ori_node *node, ori_initializer *initializer) {
    ori_parameter_fill(node->parameters[WEIGHT], initializer->weights, 1);
}

static ori_norm get_norm(const ori_call *call) {
    return (ori_norm){ori_get_parameter(call, WEIGHT), ori_get_parameter(call, BIAS),
                      (float)call->node->options.values[0], ori_get_gradient(call, WEIGHT),
                      ori_get_gradient(call, BIAS)};
}

static void forward(const ori_call *call) {
    ori_norm norm = get_norm(call);
    ori_track(call->backend,
              call->backend->kernels->normalize(&call->x->matrix, &norm, call->y.matrix.data));
}

static void backward(const ori_call *call) {
    ori_norm norm = get_norm(call);
    ori_track(call->backend, call->backend->kernels->normalize_backward(&call->x->matrix, &norm,
                                                                        call->dy.matrix.data,
                                                                        call->dx->matrix.data));
}

#define NORM                                                                                       \
    .traits = ORI_LINEWISE, .infer_shapes = infer_shapes, .initialize = initialize,                \
    .forward = forward, .backward = backward

const ori_operator ori_op_layer_norm = {
    {"layer_norm",
     "Gives each row, or each position, a mean of 0 and a variance of 1, then a learnt scale and "
     "shift.",
     ORI_TABLE(options)},
    NORM};

const ori_operator ori_op_rms_norm = {
    {"rms_norm", "Gives each row, or each position, a root mean square of 1, then a learnt scale.",
     ORI_TABLE(rms_options)},
    NORM};
