/* Upsampling by whole factors. op/upsample.c has the formula. */
#include "kernel/isa/isa.h"

/* Where an output lies among the inputs, in units of 1 / (2 factor) of an input, so it is exact. */
INLINE size_t locate_output(const ori_upsampling *upsampling, size_t axis, size_t output) {
    size_t factor = upsampling->factor[axis];
    return ori_min(ori_max(2 * output + 1, factor) - factor,
                   2 * factor * (upsampling->in[axis] - 1));
}

/* An output lies `fraction` of the way from input `low` to input `high`. */
typedef struct neighbours {
    size_t low, high;
    float fraction;
} neighbours;

INLINE neighbours find_neighbours(const ori_upsampling *upsampling, size_t axis, size_t output) {
    size_t unit = 2 * upsampling->factor[axis];
    size_t location = upsampling->is_bilinear ? locate_output(upsampling, axis, output)
                                              : 2 * output / unit * unit;
    size_t remainder = location % unit;
    return (neighbours){location / unit, location / unit + (remainder > 0),
                        (float)remainder / (float)unit};
}

INLINE floats interpolate(floats low, floats high, float fraction) {
    return low * (1 - fraction) + high * fraction;
}

INLINE ori_absmax upsample(bool is_bilinear, ori_upsampling upsampling, const float *x,
                           size_t first, ori_matrix y) {
    upsampling.is_bilinear = is_bilinear;
    lane_absmax maxima = {};
    size_t channels = ori_padded(y.columns);
    size_t width = upsampling.in[1] * upsampling.factor[1];
    for (size_t row = first / width, column = first % width; y.rows; row++, column = 0) {
        neighbours down = find_neighbours(&upsampling, 0, row);
        const float *upper = x + down.low * upsampling.in[1] * y.stride;
        const float *lower = x + down.high * upsampling.in[1] * y.stride;
        for (; column < width && y.rows; column++, y.rows--, y.data += y.stride) {
            neighbours across = find_neighbours(&upsampling, 1, column);
            size_t left = across.low * y.stride;
            size_t right = across.high * y.stride;
            for (size_t at = 0; at < channels; at += LANES) {
                floats value = load(upper + left + at);
                if (is_bilinear) {
                    value =
                        interpolate(interpolate(value, load(upper + right + at), across.fraction),
                                    interpolate(load(lower + left + at), load(lower + right + at),
                                                across.fraction),
                                    down.fraction);
                }
                maxima = put(y.data + at, value, maxima);
            }
        }
    }
    return reduce_absmax(maxima);
}

ori_absmax ISA_SYMBOL(upsample)(const ori_upsampling *upsampling, const float *x, size_t first,
                                const ori_matrix *y) {
    return upsampling->is_bilinear ? upsample(true, *upsampling, x, first, *y)
                                   : upsample(false, *upsampling, x, first, *y);
}

/* The outputs along an axis that an input has a share in. */
typedef struct range {
    size_t first, end;
} range;

INLINE range find_outputs(const ori_upsampling *upsampling, size_t axis, size_t input) {
    size_t factor = upsampling->factor[axis];
    size_t reach = upsampling->is_bilinear ? factor / 2 : 0;
    return (range){ori_max(input * factor, reach) - reach,
                   ori_min((input + 1) * factor + reach, upsampling->in[axis] * factor)};
}

INLINE float get_weight(const ori_upsampling *upsampling, size_t axis, size_t input,
                        size_t output) {
    size_t unit = 2 * upsampling->factor[axis];
    size_t location = locate_output(upsampling, axis, output);
    size_t distance = ori_max(location, input * unit) - ori_min(location, input * unit);
    return upsampling->is_bilinear ? (float)(unit - distance) / (float)unit : 1;
}

ori_absmax ISA_SYMBOL(upsample_backward)(const ori_upsampling *upsampling, const float *dy,
                                         size_t first, const ori_matrix *dx) {
    lane_absmax maxima = {};
    size_t channels = ori_padded(dx->columns);
    size_t width = upsampling->in[1] * upsampling->factor[1];
    for (size_t line = 0; line < dx->rows; line++) {
        size_t row = (first + line) / upsampling->in[1];
        size_t column = (first + line) % upsampling->in[1];
        range rows = find_outputs(upsampling, 0, row);
        range columns = find_outputs(upsampling, 1, column);
        float *sums = memset(ori_row(dx, line), 0, channels * sizeof(float));
        for (size_t down = rows.first; down < rows.end; down++) {
            float row_weight = get_weight(upsampling, 0, row, down);
            for (size_t across = columns.first; across < columns.end; across++) {
                float weight = row_weight * get_weight(upsampling, 1, column, across);
                const float *grad = dy + (down * width + across) * dx->stride;
                for (size_t at = 0; at < channels; at += LANES) {
                    maxima = put(sums + at, load(sums + at) + load(grad + at) * weight, maxima);
                }
            }
        }
    }
    return reduce_absmax(maxima);
}
