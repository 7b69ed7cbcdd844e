/* Gives a branch the lengths of another, so that the two can be merged.
 *
 *     y[t] = x[t] below x's length, and 0 from there on; likewise dx from dy */
#include "op/operators.h"

static void resize(const ori_call *call, const ori_tensor *from, const ori_tensor *to) {
    for (size_t i = 0; i < call->rows; i++) {
        ori_matrix source = ori_get_example(from, i);
        ori_matrix target = ori_get_example(to, i);
        ori_matrix common = ori_rows(&target, 0, ori_min(source.rows, target.rows));
        ori_copy(call->backend, &source, &common, false);
        ori_zero_rows(&target, common.rows);
    }
}

static void forward(const ori_call *call) {
    resize(call, call->x, &call->y);
}

static void backward(const ori_call *call) {
    resize(call, &call->dy, call->dx);
}

const ori_operator ori_op_resize_sequence = {
    {"resize_sequence"},
    .traits = ORI_IGNORES_INPUT,
    .forward = forward,
    .backward = backward,
};
