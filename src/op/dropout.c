/* Dropout. The mask is a hash of the pass's key and each element's offset in the batch, so it is
 * drawn again instead of stored.
 *
 *     y  = x  * mask / (1 - rate)
 *     dx = dy * mask / (1 - rate) */
#include "op/operators.h"

static const ori_option options[] = {
    {"rate", ORI_REAL, "0.5", "the fraction of values set to zero", 0, 0.999},
};

static void apply_mask(const ori_call *call, const ori_tensor *from, const ori_tensor *to) {
    float rate = (float)call->node->options.values[0];
    ori_track(call->backend, call->backend->kernels->drop(&from->matrix, to->matrix.data, rate,
                                                          call->rng_key, call->first_offset));
}

static void forward(const ori_call *call) {
    apply_mask(call, call->x, &call->y);
}

static void backward(const ori_call *call) {
    apply_mask(call, &call->dy, call->dx);
}

const ori_operator ori_op_dropout = {
    {"dropout", "In training, zeroes values at random and scales up the rest.", ORI_TABLE(options)},
    .traits =
        ORI_LINEWISE | ORI_ELEMENTWISE | ORI_KEEPS_LAYOUT | ORI_STOCHASTIC | ORI_IGNORES_INPUT,
    .forward = forward,
    .backward = backward,
};
