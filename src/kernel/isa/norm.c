/* Normalising rows, and measuring and mapping columns. */
#include "kernel/isa/isa.h"

enum {
    FLOAT_SUM_ROWS = 64 /* rows summed in float before the sum moves to double */
};

/* `whole` says that the columns fill their padding, so that no lane needs a mask. */
INLINE floats real(bool whole, size_t at, size_t columns, floats value) {
    return whole ? value : only_if(lanes_within(at, columns), value);
}

/* Returns 1 / sqrt(variance + eps), or NaN if the variance overflows. */
INLINE floats measure_row(bool whole, bool centers, const float *x, size_t columns, float eps,
                          floats *mean) {
    float share = 1 / (float)columns;
    floats sum = {0};
    for (size_t at = 0; centers && at < columns; at += LANES) {
        sum += real(whole, at, columns, load(x + at));
    }
    *mean = lane_sum(sum) * share;
    floats squares = {0};
    for (size_t at = 0; at < columns; at += LANES) {
        floats offset = real(whole, at, columns, load(x + at) - *mean);
        squares += offset * offset;
    }
    float variance = lane_sum(squares)[0] * share;
    return splat(1 / sqrtf(variance + eps) + 0 * variance);
}

/* Rows are measured some at a time, since each is a long chain of dependent steps. */
enum {
    ROWS_AT_ONCE = 8
};

INLINE ori_absmax normalize(bool whole, bool centers, ori_matrix x, ori_norm norm, float *y) {
    lane_absmax maxima = {0};
    size_t width = ori_padded(x.columns);
    for (size_t first = 0; first < x.rows; first += ROWS_AT_ONCE) {
        size_t rows = ori_min(ROWS_AT_ONCE, x.rows - first);
        floats means[ROWS_AT_ONCE];
        floats scales[ROWS_AT_ONCE];
        for (size_t i = 0; i < rows; i++) {
            scales[i] =
                measure_row(whole, centers, ori_row(&x, first + i), x.columns, norm.eps, &means[i]);
        }
        for (size_t i = 0; i < rows; i++, y += x.stride) {
            for (size_t at = 0; at < width; at += LANES) {
                floats unit = (load(ori_row(&x, first + i) + at) - means[i]) * scales[i];
                floats shift = centers ? load(norm.bias + at) : splat(0);
                maxima = put(y + at, unit * load(norm.weight + at) + shift, maxima);
            }
        }
    }
    return reduce_absmax(maxima);
}

/* Calls `loop` with its two variants as constants. */
#define FOR_THE_NORM(loop, ...)                                                                    \
    (x->columns % ORI_PAD ? (norm->bias ? loop(false, true, *x, *norm, __VA_ARGS__)                \
                                        : loop(false, false, *x, *norm, __VA_ARGS__))              \
                          : (norm->bias ? loop(true, true, *x, *norm, __VA_ARGS__)                 \
                                        : loop(true, false, *x, *norm, __VA_ARGS__)))

ori_absmax ISA_SYMBOL(normalize)(const ori_matrix *x, const ori_norm *norm, float *y) {
    return FOR_THE_NORM(normalize, y);
}

INLINE ori_absmax normalize_backward(bool whole, bool centers, ori_matrix x, ori_norm norm,
                                     const float *dy, float *dx) {
    lane_absmax maxima = {0};
    size_t width = ori_padded(x.columns);
    float share = 1 / (float)x.columns;
    for (size_t first = 0; first < x.rows; first += ROWS_AT_ONCE) {
        size_t rows = ori_min(ROWS_AT_ONCE, x.rows - first);
        floats means[ROWS_AT_ONCE];
        floats scales[ROWS_AT_ONCE];
        floats totals[ROWS_AT_ONCE];
        floats slopes[ROWS_AT_ONCE];
        for (size_t i = 0; i < rows; i++) {
            scales[i] =
                measure_row(whole, centers, ori_row(&x, first + i), x.columns, norm.eps, &means[i]);
        }
        for (size_t i = 0, start = first * x.stride; i < rows; i++, start += x.stride) {
            floats total = {0};
            floats slope = {0};
            for (size_t at = 0; at < width; at += LANES) {
                floats unit = (load(x.data + start + at) - means[i]) * scales[i];
                floats grad = load(dy + start + at);
                total += grad * load(norm.weight + at);
                slope += grad * load(norm.weight + at) * unit;
                if (norm.weight_gradient) {
                    store(norm.weight_gradient + at, load(norm.weight_gradient + at) + grad * unit);
                }
                if (centers && norm.weight_gradient) {
                    store(norm.bias_gradient + at, load(norm.bias_gradient + at) + grad);
                }
            }
            totals[i] = centers ? lane_sum(total) * share : splat(0);
            slopes[i] = lane_sum(slope) * share;
        }
        for (size_t i = 0, start = first * x.stride; dx && i < rows; i++, start += x.stride) {
            for (size_t at = 0; at < width; at += LANES) {
                floats unit = (load(x.data + start + at) - means[i]) * scales[i];
                floats grad =
                    load(dy + start + at) * load(norm.weight + at) - totals[i] - unit * slopes[i];
                maxima = put(dx + start + at, real(whole, at, x.columns, grad * scales[i]), maxima);
            }
        }
    }
    return reduce_absmax(maxima);
}

ori_absmax ISA_SYMBOL(normalize_backward)(const ori_matrix *x, const ori_norm *norm,
                                          const float *dy, float *dx) {
    return FOR_THE_NORM(normalize_backward, dy, dx);
}

void ISA_SYMBOL(column_moments)(const ori_matrix *matrix, const float *center, const float *other,
                                double *sums) {
    ori_matrix x = *matrix;
    size_t width = ori_padded(x.columns);
    for (size_t first = 0; first < x.rows; first += FLOAT_SUM_ROWS) {
        size_t end = ori_min(x.rows, first + FLOAT_SUM_ROWS) * x.stride;
        for (size_t column = 0; column < width; column += LANES) {
            floats origin = load(center + column);
            floats sum = {0};
            floats products = {0};
            for (size_t at = first * x.stride + column; at < end; at += x.stride) {
                floats offset = load(x.data + at) - origin;
                floats term = other ? load(other + at) : offset;
                sum += term;
                products += term * offset;
            }
            *(unaligned_doubles *)(sums + column) += __builtin_convertvector(sum, doubles);
            *(unaligned_doubles *)(sums + width + column) +=
                __builtin_convertvector(products, doubles);
        }
    }
}

ori_absmax ISA_SYMBOL(map_columns)(const ori_matrix *matrix, const ori_column_map *columns,
                                   float *y) {
    ori_matrix x = *matrix;
    ori_column_map map = *columns;
    lane_absmax maxima = {0};
    size_t width = ori_padded(x.columns);
    for (size_t start = 0; start < x.rows * x.stride; start += x.stride) {
        for (size_t at = 0; at < width; at += LANES) {
            floats value =
                (load(x.data + start + at) - load(map.center + at)) * load(map.gain + at) +
                load(map.shift + at);
            if (map.other) {
                value += load(map.other + start + at) * load(map.other_gain + at);
            }
            maxima = put(y + start + at, value, maxima);
        }
    }
    return reduce_absmax(maxima);
}
