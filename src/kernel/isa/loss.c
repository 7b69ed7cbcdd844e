/* Losses and their gradients. */
#include "kernel/isa/functions.h"
#include "kernel/isa/isa.h"

enum {
    FLOAT_SUM_ROWS = 64 /* rows summed in float before the sum moves to double */
};

INLINE floats loss_of(ori_distance kind, float delta, const ori_loss_batch *batch, size_t at,
                      floats *slope) {
    floats target = load(batch->targets + at);
    floats error = load(batch->outputs.data + at) - target;
    switch (kind) {
    case ORI_SQUARED:
        *slope = 2 * error;
        return error * error;
    case ORI_ABSOLUTE:
        *slope = only_if(error != 0, with_sign_of(splat(1), error));
        return magnitude(error);
    case ORI_HUBER:
        *slope = clamp(error, -delta, delta);
        return *slope * (error - 0.5F * *slope);
    default: {
        floats z = load(batch->logits + at);
        *slope = error;
        return at_least(z, splat(0)) - z * target + log_one_plus(exponential(-magnitude(z)));
    }
    }
}

INLINE ori_absmax distance(ori_distance kind, float delta, ori_loss_batch batch) {
    lane_absmax maxima = {0};
    size_t rows = batch.outputs.rows;
    size_t width = ori_padded(batch.outputs.columns);
    memset(batch.column_sums, 0, width * sizeof(double));
    for (size_t first = 0; first < rows; first += FLOAT_SUM_ROWS) {
        for (size_t column = 0; column < width; column += LANES) {
            integers real = lanes_within(column, batch.outputs.columns);
            floats sum = {0};
            for (size_t row = first; row < ori_min(rows, first + FLOAT_SUM_ROWS); row++) {
                size_t at = row * batch.outputs.stride + column;
                floats slope;
                sum += batch.row_scales[row] * loss_of(kind, delta, &batch, at, &slope);
                slope = only_if(real, batch.row_scales[row] * slope);
                maxima = put(batch.gradient + at, slope, maxima);
            }
            *(unaligned_doubles *)(batch.column_sums + column) +=
                __builtin_convertvector(only_if(real, sum), doubles);
        }
    }
    return reduce_absmax(maxima);
}

ori_absmax ISA_SYMBOL(distance)(ori_distance kind, float delta, const ori_loss_batch *batch) {
    switch (kind) {
    case ORI_SQUARED:
        return distance(ORI_SQUARED, delta, *batch);
    case ORI_ABSOLUTE:
        return distance(ORI_ABSOLUTE, delta, *batch);
    case ORI_HUBER:
        return distance(ORI_HUBER, delta, *batch);
    default:
        return distance(ORI_LOGISTIC, delta, *batch);
    }
}

/* With the largest logit `top`, -log p = (top - z) - log(largest p). The largest probability is at
 * least 1 / columns, so this holds where p itself has underflowed. */
ori_absmax ISA_SYMBOL(softmax_entropy)(const ori_loss_batch *comparison) {
    ori_loss_batch batch = *comparison;
    lane_absmax maxima = {0};
    size_t columns = batch.outputs.columns;
    size_t width = ori_padded(columns);
    double total = 0;
    for (size_t row = 0; row < batch.outputs.rows; row++) {
        size_t start = row * batch.outputs.stride;
        const float *p = batch.outputs.data + start;
        const float *z = batch.logits + start;
        const float *targets = batch.targets + start;
        floats top = splat(-INFINITY);
        floats top_p = {0};
        for (size_t at = 0; at < columns; at += LANES) {
            top = at_least(choose(lanes_within(at, columns), load(z + at), top), top);
            top_p = at_least(load(p + at), top_p);
        }
        top = lane_max(top);
        floats gaps = {0};
        for (size_t at = 0; at < width; at += LANES) {
            gaps += load(targets + at) * (top - load(z + at));
            floats slope = batch.row_scales[row] * (load(p + at) - load(targets + at));
            maxima = put(batch.gradient + start + at, slope, maxima);
        }
        total += (double)batch.row_scales[row] * (lane_sum(gaps)[0] - logf(lane_max(top_p)[0]));
    }
    memset(batch.column_sums, 0, width * sizeof(double));
    batch.column_sums[0] = total;
    return reduce_absmax(maxima);
}
