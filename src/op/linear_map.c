#include "op/linear_map.h"

#include "util/random.h"

enum {
    AUTO,
    HE,
    GLOROT,
    LECUN,
    ZEROS
};

const char *const ori_init_names[] = {"auto", "he", "glorot", "lecun", "zeros", nullptr};

void ori_add_linear_map(ori_builder *builder, ori_node *node, const char *weight_name,
                        const char *bias_name, ori_parameter_layout layout) {
    ori_add_parameter(builder, node, weight_name, layout);
    if (bias_name) {
        ori_add_parameter(builder, node, bias_name, (ori_parameter_layout){layout.outputs});
    }
}

double ori_get_init_bound(const ori_node *node, const ori_initializer *initializer, double fan_in,
                          double fan_out) {
    size_t option;
    size_t rule = ori_kind_has_option(node->options.kind, "init", &option)
                      ? ori_spec_size(&node->options, option)
                      : AUTO;
    if (rule == AUTO) {
        rule = initializer->next_range == ORI_RANGE_RECTIFIED ? HE : GLOROT;
    }
    const double variances[] = {
        [HE] = 2 / fan_in, [GLOROT] = 2 / (fan_in + fan_out), [LECUN] = 1 / fan_in, [ZEROS] = 0};
    return sqrt(3 * variances[rule]);
}

void ori_initialize_linear_map(const ori_node *node, ori_initializer *initializer) {
    const ori_parameter *weight = node->parameters[0];
    size_t inputs = weight->layout.inputs.extent;
    size_t outputs = weight->layout.outputs.extent;
    double fan_out = (double)outputs * (double)inputs / (double)ori_get_input_shape(node)->channels;
    float bound = (float)ori_get_init_bound(node, initializer, (double)inputs, fan_out);
    float *weights = initializer->weights + weight->offset;
    for (size_t input = 0; bound > 0 && input < inputs; input++) {
        for (size_t output = 0; output < outputs; output++) {
            weights[ori_get_panel_offset(inputs, outputs, input, output)] =
                bound * ori_random_signed(&initializer->stream);
        }
    }
}

void ori_backward_linear_map(const ori_call *call, size_t index, const ori_matrix *x,
                             const ori_matrix *dy, const ori_matrix *dx,
                             const ori_epilogue *epilogue) {
    if (call->gradients) {
        ori_linear_accumulate(call->backend, x, dy, ori_get_gradient(call, index),
                              ori_get_gradient(call, index + 1));
    }
    if (dx && dx->data) {
        ori_linear linear = ori_get_linear(call, index);
        ori_linear_backward(call->backend, &linear, dy, dx, epilogue);
    }
}
