/* Recurrent cells and attention. op/recurrent.c and op/attention.c have the formulas. */
#include "kernel/isa/functions.h"
#include "kernel/isa/isa.h"

/* Where a vector of one cell's row lies among the gates, in the memory, and in the hidden values.
 */
typedef struct cell_offsets {
    size_t column, gates, memory, hidden;
} cell_offsets;

#define FOR_CELLS(at, step)                                                                        \
    for (size_t row = 0; row < (step).rows; row++)                                                 \
        for (cell_offsets at = {0, row * (step).stride, row * ORI_CELL_MEMORY * (step).width,      \
                                row * (step).width};                                               \
             (at).column < (step).width; (at).column += LANES, (at).gates += LANES,                \
                          (at).memory += LANES, (at).hidden += LANES)

INLINE floats from_x(const ori_cells *step, cell_offsets at, size_t gate) {
    return load(step->from_x + at.gates + gate * step->width) +
           load(step->x_bias + at.column + gate * step->width);
}

INLINE floats from_h(const ori_cells *step, cell_offsets at, size_t gate) {
    return load(step->from_h + at.gates + gate * step->width) +
           load(step->h_bias + at.column + gate * step->width);
}

INLINE floats remember(const ori_cells *step, cell_offsets at, size_t item, floats value) {
    store(step->memory + at.memory + item * step->width, value);
    return value;
}

INLINE floats recall(const ori_cells *step, cell_offsets at, size_t item) {
    return load(step->memory + at.memory + item * step->width);
}

ori_absmax ISA_SYMBOL(lstm)(const ori_cells *cells) {
    ori_cells step = *cells;
    lane_absmax maxima = {0};
    FOR_CELLS(at, step) {
        floats gates[4];
        UNROLLED
        for (size_t i = 0; i < 4; i++) {
            floats sum = from_x(&step, at, i) + from_h(&step, at, i);
            gates[i] = remember(&step, at, 1 + i, i == 2 ? hyperbolic_tangent(sum) : logistic(sum));
        }
        remember(&step, at, 0,
                 gates[1] * load(step.memory_before + at.memory) + gates[0] * gates[2]);
    }
    FOR_CELLS(at, step) { /* a loop of its own, to shorten the chain of dependent steps */
        floats hidden = recall(&step, at, 4) * hyperbolic_tangent(recall(&step, at, 0));
        maxima = put(step.hidden + at.hidden, hidden, maxima);
    }
    return reduce_absmax(maxima);
}

void ISA_SYMBOL(lstm_backward)(const ori_cells *cells) {
    ori_cells step = *cells;
    FOR_CELLS(at, step) {
        floats squashed = hyperbolic_tangent(recall(&step, at, 0));
        floats input = recall(&step, at, 1);
        floats forget = recall(&step, at, 2);
        floats update = recall(&step, at, 3);
        floats output = recall(&step, at, 4);
        floats dh = load(step.hidden + at.hidden);
        floats dc = load(step.carried + at.hidden) + dh * output * (1 - squashed * squashed);
        float *to = step.to_x + at.gates;
        store(to, dc * update * input * (1 - input));
        store(to + step.width, dc * load(step.memory_before + at.memory) * forget * (1 - forget));
        store(to + 2 * step.width, dc * input * (1 - update * update));
        store(to + 3 * step.width, dh * squashed * output * (1 - output));
        store(step.carried + at.hidden, dc * forget);
    }
}

ori_absmax ISA_SYMBOL(gru)(const ori_cells *cells) {
    ori_cells step = *cells;
    lane_absmax maxima = {0};
    FOR_CELLS(at, step) {
        remember(&step, at, 0, logistic(from_x(&step, at, 0) + from_h(&step, at, 0)));
        remember(&step, at, 1, logistic(from_x(&step, at, 1) + from_h(&step, at, 1)));
    }
    FOR_CELLS(at, step) {
        floats gated = recall(&step, at, 0) * remember(&step, at, 3, from_h(&step, at, 2));
        floats fresh = remember(&step, at, 2, hyperbolic_tangent(from_x(&step, at, 2) + gated));
        floats hidden = fresh + recall(&step, at, 1) * (load(step.before + at.hidden) - fresh);
        maxima = put(step.hidden + at.hidden, hidden, maxima);
    }
    return reduce_absmax(maxima);
}

void ISA_SYMBOL(gru_backward)(const ori_cells *cells) {
    ori_cells step = *cells;
    FOR_CELLS(at, step) {
        floats reset = recall(&step, at, 0);
        floats keep = recall(&step, at, 1);
        floats fresh = recall(&step, at, 2);
        floats dh = load(step.hidden + at.hidden) + load(step.carried + at.hidden);
        floats dn = dh * (1 - keep) * (1 - fresh * fresh);
        floats gates[3] = {dn * recall(&step, at, 3) * reset * (1 - reset),
                           dh * (load(step.before + at.hidden) - fresh) * keep * (1 - keep), dn};
        UNROLLED
        for (size_t i = 0; i < 3; i++) {
            store(step.to_x + at.gates + i * step.width, gates[i]);
            store(step.to_h + at.gates + i * step.width, i == 2 ? dn * reset : gates[i]);
        }
        store(step.carried + at.hidden, dh * keep);
    }
}

/* Each lane is one query, so no sum runs across lanes. */
void ISA_SYMBOL(attend)(const ori_matrix *scores, float scale, size_t horizon) {
    size_t stride = scores->stride;
    for (size_t column = 0; column < ori_padded(scores->columns); column += LANES) {
        float *values = scores->data + column;
        size_t open = ori_min(scores->rows, horizon + column + 1); /* rows that every lane sees */
        size_t end = ori_min(scores->rows, horizon + column + LANES);
        for (size_t row = open; row < end; row++) {
            integers hidden = lanes_within(horizon + column, row);
            store(values + row * stride,
                  choose(hidden, splat(-INFINITY), load(values + row * stride)));
        }
        floats tops[2] = {load(values), load(values)};
        for (size_t row = 1; row < end; row++) {
            floats top = at_least(tops[0], load(values + row * stride));
            tops[0] = tops[1];
            tops[1] = top;
        }
        floats top = at_least(tops[0], tops[1]);
        floats sum = {0};
        for (size_t row = 0; row < end; row++) {
            floats e = exponential((load(values + row * stride) - top) * scale);
            store(values + row * stride, e);
            sum += e;
        }
        floats share = 1 / sum;
        for (size_t row = 0; row < end; row++) {
            store(values + row * stride, load(values + row * stride) * share);
        }
        for (size_t row = end; row < scores->rows; row++) {
            store(values + row * stride, splat(0));
        }
    }
}

void ISA_SYMBOL(attend_backward)(const ori_matrix *weights, float scale, float *dp) {
    ori_matrix p = *weights;
    for (size_t column = 0; column < ori_padded(p.columns); column += LANES) {
        floats means[2] = {{0}};
        for (size_t at = column; at < p.rows * p.stride; at += p.stride) {
            floats mean = means[0] + load(p.data + at) * load(dp + at);
            means[0] = means[1];
            means[1] = mean;
        }
        floats mean = means[0] + means[1];
        for (size_t at = column; at < p.rows * p.stride; at += p.stride) {
            store(dp + at, scale * load(p.data + at) * (load(dp + at) - mean));
        }
    }
}
