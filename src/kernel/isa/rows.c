/* Reading the caller's rows, in any type and never past their ends. */
#include "kernel/isa/isa.h"

enum {
    PREFETCH_BYTES = 4096 /* how far ahead of the copy shuffled rows are fetched */
};

INLINE floats convert(nn_type type, bool scaled, const char *from, const ori_source *source,
                      size_t column) {
    doubles wide;
    if (type == NN_F64) {
        wide = *(const unaligned_doubles *)from;
    } else {
        floats narrow =
            type == NN_U8 ? load_bytes((const uint8_t *)from) : load((const void *)from);
        if (!scaled) {
            return narrow;
        }
        wide = __builtin_convertvector(narrow, doubles);
    }
    if (scaled) {
        wide -= *(const unaligned_doubles *)(source->centers + column);
        wide *= *(const unaligned_doubles *)(source->gains + column);
    }
    return __builtin_convertvector(wide, floats);
}

INLINE double value_at(nn_type type, const void *row, size_t column) {
    return ori_array_at(&(ori_array){.data = row, .type = type}, 0, column);
}

INLINE float convert_one(nn_type type, bool scaled, const char *row, const ori_source *source,
                         size_t column) {
    double value = value_at(type, row, column);
    return (float)(scaled ? (value - source->centers[column]) * source->gains[column] : value);
}

INLINE ori_absmax gather(nn_type type, bool scaled, ori_source source, ori_matrix to) {
    const char *data = source.array->data;
    size_t size = ori_type_size(type);
    size_t stride = source.array->stride * size;
    size_t whole = to.columns / LANES * LANES;
    size_t ahead = ori_divide_round_up(PREFETCH_BYTES,
                                       ori_max(to.columns * size, PREFETCH_BYTES / ORI_LOOKAHEAD));

    /* Narrow rows that touch are read in whole vectors, as long as those stay within the rows. */
    bool touching = !whole && !source.order && source.array->stride == to.columns && to.rows > 1;
    size_t spilling = touching ? to.rows - ori_min(to.rows, LANES / to.columns) : 0;
    lane_absmax maxima = {0};
    ori_absmax absmax = 0;
    for (size_t row = 0; row < to.rows; row++) {
        const char *from = data + ori_source_row(&source, row) * stride;
        const char *later =
            source.order ? data + ori_source_row(&source, row + ahead) * stride : from;
        float *target = ori_row(&to, row);
        for (size_t column = 0; column < whole; column += LANES) {
            __builtin_prefetch(later + column * size);
            floats value = convert(type, scaled, from + column * size, &source, column);
            maxima = put(target + column, value, maxima);
        }
        __builtin_prefetch(later + (to.columns - 1) * size);
        for (size_t column = whole; column < ori_padded(to.columns); column += LANES) {
            store(target + column, splat(0));
        }
        if (whole && whole < to.columns) { /* the last vector overlaps the one before */
            size_t column = to.columns - LANES;
            floats value = convert(type, scaled, from + column * size, &source, column);
            maxima = put(target + column, value, maxima);
        }
        if (row < spilling) {
            floats value = convert(type, scaled, from, &source, 0);
            maxima = put(target, only_if(lanes_within(0, to.columns), value), maxima);
        }
        for (size_t column = 0; !whole && row >= spilling && column < to.columns; column++) {
            target[column] = convert_one(type, scaled, from, &source, column);
            absmax = ori_absmax_merge(absmax, ori_absmax_from_float(target[column]));
        }
        if (scaled) {
            source.centers += source.step;
            source.gains += source.step;
        }
    }
    return ori_absmax_merge(absmax, reduce_absmax(maxima));
}

/* Yields loop(type, ...), with the array's type as a constant. */
#define FOR_THE_TYPE(array, loop, ...)                                                             \
    ((array)->type == NN_U8    ? loop(NN_U8, __VA_ARGS__)                                          \
     : (array)->type == NN_F32 ? loop(NN_F32, __VA_ARGS__)                                         \
                               : loop(NN_F64, __VA_ARGS__))

ori_absmax ISA_SYMBOL(gather)(const ori_source *source, const ori_matrix *to) {
    return source->centers ? FOR_THE_TYPE(source->array, gather, true, *source, *to)
                           : FOR_THE_TYPE(source->array, gather, false, *source, *to);
}

INLINE void widen_ranges(nn_type type, ori_row_group group, ori_column_sums sums) {
    INDEPENDENT
    for (size_t i = 0; i < group.columns; i++) {
        double low = sums.low[i];
        double high = sums.high[i];
        UNROLLED
        for (size_t row = 0; row < ORI_GROUP_ROWS; row++) {
            double value = value_at(type, group.rows[row], i);
            low = low < value ? low : value;
            high = high > value ? high : value;
        }
        sums.low[i] = low;
        sums.high[i] = high;
    }
}

void ISA_SYMBOL(widen_ranges)(const ori_row_group *group, const ori_column_sums *sums) {
    FOR_THE_TYPE(group, widen_ranges, *group, *sums);
}

INLINE void add_moments(nn_type type, ori_row_group group, ori_column_sums sums) {
    INDEPENDENT
    for (size_t i = 0; i < group.columns; i++) {
        double sum = sums.sum[i];
        double squares = sums.squares[i];
        double weight_low = sums.weight_low[i];
        double weight_high = sums.weight_high[i];
        UNROLLED
        for (size_t row = 0; row < ORI_GROUP_ROWS; row++) {
            double value = value_at(type, group.rows[row], i);
            double weight = group.weights[row];
            double offset = (value - sums.origin[i]) * sums.gain[i];
            sum += weight * offset;
            squares += weight * offset * offset;
            weight_low += value == sums.low[i] ? weight : 0;
            weight_high += value == sums.high[i] ? weight : 0;
        }
        sums.sum[i] = sum;
        sums.squares[i] = squares;
        sums.weight_low[i] = weight_low;
        sums.weight_high[i] = weight_high;
    }
}

void ISA_SYMBOL(add_moments)(const ori_row_group *group, const ori_column_sums *sums) {
    FOR_THE_TYPE(group, add_moments, *group, *sums);
}
