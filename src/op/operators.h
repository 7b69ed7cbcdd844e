/* The registry of operators. */
#ifndef ORI_OP_OPERATORS_H
#define ORI_OP_OPERATORS_H

#include "graph/operator.h"

/* Those that a spec can name as a layer, in the order of the reference. */
// clang-format off
#define ORI_EACH_LAYER_OPERATOR(f) \
    f(dense) \
    f(dropout) \
    f(relu) \
    f(leaky_relu) \
    f(elu) \
    f(gelu) \
    f(silu) \
    f(softplus) \
    f(tanh) \
    f(sigmoid) \
    f(relu6) \
    f(hardswish) \
    f(prelu) \
    f(softmax) \
    f(conv1d) \
    f(conv2d) \
    f(conv_transpose2d) \
    f(upsample) \
    f(max_pool) \
    f(avg_pool) \
    f(global_max_pool) \
    f(global_avg_pool) \
    f(flatten) \
    f(reshape) \
    f(columns) \
    f(identity) \
    f(batch_norm) \
    f(layer_norm) \
    f(rms_norm) \
    f(group_norm) \
    f(embedding) \
    f(positions) \
    f(dot) \
    f(lstm) \
    f(gru) \
    f(attention) \
    f(shift) \
    f(flip) \
    f(waves)

/* Those that only other layers lower to. */
#define ORI_EACH_INTERNAL_OPERATOR(f) \
    f(input) \
    f(cast) \
    f(add) \
    f(multiply) \
    f(concat) \
    f(resize_sequence) \
    f(grouped_conv) \
    f(depthwise_conv) \
    f(winograd)
// clang-format on

#define ORI_DECLARE_OPERATOR(name) extern const ori_operator ori_op_##name;
ORI_EACH_LAYER_OPERATOR(ORI_DECLARE_OPERATOR)
ORI_EACH_INTERNAL_OPERATOR(ORI_DECLARE_OPERATOR)

/* The options of ori_op_input. */
enum {
    ORI_INPUT_SIZE,
    ORI_INPUT_PADDING,
    ORI_INPUT_NAME
};

#endif
