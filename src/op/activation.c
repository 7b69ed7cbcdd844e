/* The elementwise activations, whose formulas are in kernel/isa/activation.c.
 *
 *     y  = f(x)
 *     dx = dy * f'(x)
 *
 * Next to an operator that fuses, that one does this work and these passes are not called. */
#include "op/operators.h"

static void forward(const ori_call *call) {
    ori_activation f = call->node->op->get_activation(call->node);
    ori_track(call->backend,
              call->backend->kernels->activate(f, &call->x->matrix, nullptr, call->y.matrix.data));
}

static void backward(const ori_call *call) {
    ori_activation f = call->node->op->get_activation(call->node);
    const float *saved = (ori_needs_input(f.function) ? call->x : &call->y)->matrix.data;
    ori_track(call->backend, call->backend->kernels->activation_backward(f, &call->dy.matrix, saved,
                                                                         call->dx->matrix.data));
}

/* The derivative is computed from the input or from the output, as ori_needs_input says. */
enum {
    FROM_INPUT = 0,
    FROM_OUTPUT = ORI_IGNORES_INPUT | ORI_NEEDS_OUTPUT
};

/* `function` may read `option`, the value of the first option, which is also its parameter. */
#define ACTIVATION(name, function, value_range, derivative, output_task, ...)                      \
    static ori_activation get_##name(const ori_node *node) {                                       \
        double option = node->options.values[0];                                                   \
        return (ori_activation){function, (float)option};                                          \
    }                                                                                              \
    const ori_operator ori_op_##name = {{#name, __VA_ARGS__},                                      \
                                        .traits = ORI_LINEWISE | ORI_ELEMENTWISE |                 \
                                                  ORI_KEEPS_LAYOUT | (derivative),                 \
                                        .range = ORI_RANGE_##value_range,                          \
                                        .task = NN_TASK_##output_task,                             \
                                        .forward = forward,                                        \
                                        .backward = backward,                                      \
                                        .get_activation = get_##name}

static const char *const forms[] = {"none", "tanh", nullptr};
static const ori_option slope[] = {{"slope", ORI_REAL, "0.01", "the slope below zero", 0, 1}};
static const ori_option alpha[] = {{"alpha", ORI_REAL, "1", "the depth below zero", 0, 100}};
static const ori_option form[] = {
    {"approximate", ORI_CHOICE, "none", "tanh gives PyTorch's tanh form", .choices = forms}};

ACTIVATION(relu, ORI_RELU, RECTIFIED, FROM_OUTPUT, NONE, "max(x, 0).");
ACTIVATION(relu6, ORI_RELU6, RECTIFIED, FROM_OUTPUT, NONE, "min(max(x, 0), 6).");
ACTIVATION(leaky_relu, ORI_LEAKY_RELU, RECTIFIED, FROM_OUTPUT, NONE, "max(x, slope x).",
           ORI_TABLE(slope));
ACTIVATION(elu, ORI_ELU, RECTIFIED, FROM_OUTPUT, NONE,
           "x above zero, and alpha (exp(x) - 1) below.", ORI_TABLE(alpha));
ACTIVATION(gelu, option > 0 ? ORI_GELU_TANH : ORI_GELU, RECTIFIED, FROM_INPUT, NONE,
           "x times the standard normal distribution function at x.", ORI_TABLE(form));
ACTIVATION(silu, ORI_SILU, RECTIFIED, FROM_INPUT, NONE, "x sigmoid(x).");
ACTIVATION(hardswish, ORI_HARDSWISH, RECTIFIED, FROM_INPUT, NONE, "x relu6(x + 3) / 6.");
ACTIVATION(softplus, ORI_SOFTPLUS, RECTIFIED, FROM_OUTPUT, NONE, "log(1 + exp(x)).");
ACTIVATION(tanh, ORI_TANH, BOUNDED, FROM_OUTPUT, NONE, "The hyperbolic tangent.");
ACTIVATION(sigmoid, ORI_SIGMOID, BOUNDED, FROM_OUTPUT, YES_NO,
           "1 / (1 + exp(-x)). As the last layer, each output is a yes/no probability.");
