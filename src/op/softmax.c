/* Softmax over the last axis.
 *
 *     y  = exp(x) / sum(exp(x))
 *     dx = y * (dy - sum(y * dy)) */
#include "op/operators.h"

static void forward(const ori_call *call) {
    call->backend->kernels->softmax(&call->x->matrix, call->y.matrix.data);
    ori_track(call->backend, ori_absmax_from_float(1));
}

static void backward(const ori_call *call) {
    ori_track(call->backend, call->backend->kernels->softmax_backward(
                                 &call->dy.matrix, call->y.matrix.data, call->dx->matrix.data));
}

const ori_operator ori_op_softmax = {
    {"softmax", "exp(x) / sum(exp(x)). As the last layer, it gives the probability of each class."},
    .traits = ORI_LINEWISE | ORI_IGNORES_INPUT | ORI_NEEDS_OUTPUT,
    .range = ORI_RANGE_BOUNDED,
    .task = NN_TASK_CLASS,
    .forward = forward,
    .backward = backward,
};
