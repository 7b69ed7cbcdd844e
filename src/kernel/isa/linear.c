/* Products of a single row, transposes and sums. */
#include "kernel/isa/isa.h"

enum {
    ACCUMULATORS = 8,  /* independent sums, which hide the latency of a multiply-add */
    CACHED_ROWS = 128, /* a longer strip does not stay in the first cache, and is prefetched */
    PREFETCH_VALUES = 512,
    WIDEST_STRIP = LANES == 16 ? 4 : 8,
    INTERLEAVED_ROWS = LANES == 16 ? 4 : 2,
    FLOAT_SUM_VALUES = 1024 /* values summed in float before the sum moves to double */
};

/* y = x * strip, for a strip `vectors` wide. */
INLINE void row_times_strip(const float *x, size_t step, ori_matrix strip, float *y, size_t vectors,
                            bool prefetch) {
    size_t ways = ACCUMULATORS / vectors;
    floats sums[ACCUMULATORS] = {{0}};
    const float *from = strip.data;
    size_t row = 0;
    for (; row + ways <= strip.rows; row += ways) {
        UNROLLED
        for (size_t way = 0; way < ways; way++, x += step, from += strip.stride) {
            UNROLLED
            for (size_t i = 0; i < vectors; i++) {
                sums[way * vectors + i] += *x * load(from + i * LANES);
                if (prefetch && i * LANES % ORI_PAD == 0) {
                    __builtin_prefetch(from + i * LANES + PREFETCH_VALUES);
                }
            }
        }
    }
    for (; row < strip.rows; row++, x += step, from += strip.stride) {
        UNROLLED
        for (size_t i = 0; i < vectors; i++) {
            sums[i] += *x * load(from + i * LANES);
        }
    }
    UNROLLED
    for (size_t i = ways * vectors - 1; i >= vectors; i--) {
        sums[(i / vectors - 1) / 2 * vectors + i % vectors] += sums[i];
    }
    UNROLLED
    for (size_t i = 0; i < vectors; i++) {
        store(y + i * LANES, sums[i]);
    }
}

void ISA_SYMBOL(row_times_matrix)(const float *x, size_t step, const ori_matrix *matrix, float *y) {
    ori_matrix strip = *matrix;
    for (size_t left = ori_padded(strip.columns) / LANES; left;) {
        size_t vectors = left >= WIDEST_STRIP ? WIDEST_STRIP : ori_min(left, 4);
        if (vectors == WIDEST_STRIP && strip.rows > CACHED_ROWS) {
            row_times_strip(x, step, strip, y, WIDEST_STRIP, true);
        } else if (vectors == WIDEST_STRIP) {
            row_times_strip(x, step, strip, y, WIDEST_STRIP, false);
        } else if (vectors >= 3) {
            row_times_strip(x, step, strip, y, LANES == 16 ? 3 : 4, false);
        } else if (vectors == 2) {
            row_times_strip(x, step, strip, y, 2, false);
        } else {
            row_times_strip(x, step, strip, y, 1, false);
        }
        left -= vectors;
        strip.data += vectors * LANES;
        y += vectors * LANES;
    }
}

/* Each row's sum has one order, however many `rows` go together. */
INLINE void rows_times_column(ori_matrix x, const float *column, ori_matrix z, size_t rows) {
    floats sums[INTERLEAVED_ROWS][4] = {{{0}}};
    size_t at = 0;
    for (; at + (size_t)4 * LANES <= x.columns; at += (size_t)4 * LANES) {
        UNROLLED
        for (size_t i = 0; i < 4 * rows; i++) {
            size_t index = at + i % 4 * LANES;
            sums[i / 4][i % 4] += load(ori_row(&x, i / 4) + index) * load(column + index);
        }
    }
    for (; at + LANES <= x.columns; at += LANES) {
        UNROLLED
        for (size_t row = 0; row < rows; row++) {
            sums[row][0] += load(ori_row(&x, row) + at) * load(column + at);
        }
    }
    UNROLLED
    for (size_t row = 0; row < rows; row++) {
        floats *sum = sums[row];
        if (at < x.columns) { /* the last vector overlaps the one before, if there is one */
            size_t last = at ? x.columns - LANES : 0;
            sum[1] += only_if(~lanes_within(last, at),
                              load(ori_row(&x, row) + last) * load(column + last));
        }
        floats dot = lane_sum(sum[0] + sum[1] + (sum[2] + sum[3]));
        for (size_t i = 0; i < ORI_PAD; i += LANES) {
            store(ori_row(&z, row) + i, only_if(lanes_within(i, 1), dot));
        }
    }
}

void ISA_SYMBOL(matrix_times_column)(const ori_matrix *matrix, const float *column,
                                     const ori_matrix *to) {
    size_t row = 0;
    for (; row + INTERLEAVED_ROWS <= matrix->rows; row += INTERLEAVED_ROWS) {
        rows_times_column(ori_rows(matrix, row, INTERLEAVED_ROWS), column,
                          ori_rows(to, row, INTERLEAVED_ROWS), INTERLEAVED_ROWS);
    }
    for (; row < matrix->rows; row++) {
        rows_times_column(ori_rows(matrix, row, 1), column, ori_rows(to, row, 1), 1);
    }
}

void ISA_SYMBOL(column_times_row)(const ori_matrix *column, const float *row,
                                  const ori_matrix *to) {
    ori_matrix dz = *column;
    ori_matrix dx = *to;
    size_t width = ori_padded(dx.columns);
    for (size_t i = 0; i < dx.rows; i++, dz.data += dz.stride, dx.data += dx.stride) {
        float factor = *dz.data;
        FOR_VECTORS(at, width, store(dx.data + at, factor * load(row + at)));
    }
}

#define LANE_UNZIP(i, odd) (2 * (i) + (odd))

/* Lane i of the result is the sum over the lanes of rows[i]. */
INLINE floats sum_each(floats rows[LANES]) {
    UNROLLED
    for (size_t i = 0; i < LANES - 1; i++) {
        floats a = rows[2 * i % LANES];
        floats b = rows[(2 * i + 1) % LANES];
        rows[i % LANES] = SHUFFLE(a, b, LANE_UNZIP, 0) + SHUFFLE(a, b, LANE_UNZIP, 1);
    }
    return rows[LANES - 2];
}

void ISA_SYMBOL(panel_times_row)(const float *panel, const float *y, size_t count, size_t width,
                                 float *x) {
    for (size_t first = 0; first < count; first += LANES, panel += LANES * width) {
        floats dots[LANES] = {{0}};
        for (size_t column = 0; column < width; column += LANES) {
            UNROLLED
            for (size_t i = 0; i < LANES; i++) {
                if (first + i < count) {
                    dots[i] += load(panel + i * width + column) * load(y + column);
                }
            }
        }
        store(x + first, load(x + first) + sum_each(dots));
    }
}

/* Within each group of four lanes: the low or high pairs of a and b, interleaved singly or whole.
 * And the even or odd groups of a, then those of b. Each is one cheap instruction. */
#define GROUP_ZIP(i, high) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * LANES + 2 * (high))
#define GROUP_JOIN(i, high) ((i) / 4 * 4 + (i) % 2 + (i) % 4 / 2 * LANES + 2 * (high))
#define GROUP_UNZIP(i, odd) (((i) / 4 * 8 + (i) % 4 + 4 * (odd)) % (2 * LANES))

/* Transposes each 4 x 4 block in place, and then moves the blocks. */
INLINE void transpose_square(const float *from, size_t from_stride, size_t rows, float *to,
                             size_t to_stride) {
    floats square[4][LANES / 4];
    UNROLLED
    for (size_t group = 0; group < LANES / 4; group++) {
        floats four[4];
        UNROLLED
        for (size_t i = 0; i < 4; i++) {
            four[i] = 4 * group + i < rows ? load(from + (4 * group + i) * from_stride) : splat(0);
        }
        floats low[2] = {SHUFFLE(four[0], four[1], GROUP_ZIP, 0),
                         SHUFFLE(four[2], four[3], GROUP_ZIP, 0)};
        floats high[2] = {SHUFFLE(four[0], four[1], GROUP_ZIP, 1),
                          SHUFFLE(four[2], four[3], GROUP_ZIP, 1)};
        square[0][group] = SHUFFLE(low[0], low[1], GROUP_JOIN, 0);
        square[1][group] = SHUFFLE(low[0], low[1], GROUP_JOIN, 1);
        square[2][group] = SHUFFLE(high[0], high[1], GROUP_JOIN, 0);
        square[3][group] = SHUFFLE(high[0], high[1], GROUP_JOIN, 1);
    }
    UNROLLED
    for (size_t i = 0; i < 4; i++) {
        UNROLLED
        for (size_t round = 1; round < LANES / 4; round *= 2) {
            floats moved[LANES / 4];
            UNROLLED
            for (size_t pair = 0; 2 * pair + 1 < LANES / 4; pair++) {
                floats a = square[i][2 * pair];
                floats b = square[i][2 * pair + 1];
                moved[pair] = SHUFFLE(a, b, GROUP_UNZIP, 0);
                moved[pair + LANES / 8] = SHUFFLE(a, b, GROUP_UNZIP, 1);
            }
            UNROLLED
            for (size_t group = 0; group < LANES / 4; group++) {
                square[i][group] = moved[group];
            }
        }
        UNROLLED
        for (size_t group = 0; group < LANES / 4; group++) {
            store(to + (4 * group + i) * to_stride, square[i][group]);
        }
    }
}

void ISA_SYMBOL(transpose)(const ori_matrix *matrix, float *to, size_t stride) {
    ori_matrix from = *matrix;
    for (size_t row = 0; row < ori_padded(from.rows); row += LANES) {
        size_t rows = row < from.rows ? from.rows - row : 0;
        const float *source = rows ? ori_row(&from, row) : from.data;
        for (size_t column = 0; column < from.columns; column += LANES) {
            float *target = to + column * stride + row;
            if (rows >= LANES) {
                transpose_square(source + column, from.stride, LANES, target, stride);
            } else {
                transpose_square(source + column, from.stride, rows, target, stride);
            }
        }
    }
}

INLINE ori_absmax copy(const float *from, size_t stride, ori_matrix to, bool add) {
    lane_absmax maxima = {0};
    size_t width = ori_padded(to.columns);
    for (size_t row = 0; row < to.rows; row++, to.data += to.stride, from += stride) {
        FOR_VECTORS(at, width,
                    maxima =
                        put(to.data + at,
                            add ? load(to.data + at) + load(from + at) : load(from + at), maxima));
    }
    return reduce_absmax(maxima);
}

ori_absmax ISA_SYMBOL(copy)(const ori_matrix *from, const ori_matrix *to, bool add) {
    return add ? copy(from->data, from->stride, *to, true)
               : copy(from->data, from->stride, *to, false);
}

INLINE ori_absmax combine(ori_combination kind, ori_matrix a, const float *b, float *result) {
    lane_absmax maxima = {0};
    size_t width = ori_padded(a.columns);
    for (size_t row = 0; row < a.rows;
         row++, a.data += a.stride, b += a.stride, result += a.stride) {
        FOR_VECTORS(at, width,
                    maxima = put(result + at,
                                 kind == ORI_SUM ? load(a.data + at) + load(b + at)
                                                 : load(a.data + at) * load(b + at),
                                 maxima));
    }
    return reduce_absmax(maxima);
}

ori_absmax ISA_SYMBOL(combine)(ori_combination kind, const ori_matrix *a, const float *b,
                               float *result) {
    return kind == ORI_SUM ? combine(ORI_SUM, *a, b, result) : combine(ORI_PRODUCT, *a, b, result);
}

ori_absmax ISA_SYMBOL(zero_padding)(const ori_matrix *matrix) {
    ori_matrix x = *matrix;
    lane_absmax maxima = {0};
    size_t whole = x.columns / LANES * LANES;
    for (size_t row = 0; row < x.rows; row++, x.data += x.stride) {
        FOR_VECTORS(at, whole, maxima = track(maxima, load(x.data + at)));
        for (size_t at = whole; at < ori_padded(x.columns); at += LANES) {
            maxima =
                put(x.data + at, only_if(lanes_within(at, x.columns), load(x.data + at)), maxima);
        }
    }
    return reduce_absmax(maxima);
}

void ISA_SYMBOL(pair_dots)(const ori_matrix *x, float *y) {
    for (size_t i = 0; i < x->rows; i++) {
        for (size_t k = i + 1; k < x->rows; k++) {
            floats sum = {0};
            for (size_t at = 0; at < x->columns; at += LANES) {
                sum += only_if(lanes_within(at, x->columns), load(ori_row(x, i) + at)) *
                       load(ori_row(x, k) + at);
            }
            *y++ = lane_sum(sum)[0];
        }
    }
}

ori_absmax ISA_SYMBOL(pair_dots_backward)(const ori_matrix *x, const float *dy, float *dx) {
    lane_absmax maxima = {0};
    for (size_t i = 0; i < x->rows; i++, dx += x->stride) {
        for (size_t at = 0; at < ori_padded(x->columns); at += LANES) {
            floats sums[2] = {{0}};
            size_t pair = i - 1; /* of rows k and i */
            for (size_t k = 0; k < i; pair += x->rows - k - 2, k++) {
                sums[0] += dy[pair] * load(ori_row(x, k) + at);
            }
            pair = i * (2 * x->rows - i - 1) / 2;
            for (size_t k = i + 1; k < x->rows; k++) {
                sums[1] += dy[pair++] * load(ori_row(x, k) + at);
            }
            maxima = put(dx + at, only_if(lanes_within(at, x->columns), sums[0] + sums[1]), maxima);
        }
    }
    return reduce_absmax(maxima);
}

void ISA_SYMBOL(add_scaled)(double *restrict to, double factor, const double *restrict from,
                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] += factor * from[i];
    }
}

double ISA_SYMBOL(sum_squares)(const float *values, size_t count) {
    double total = 0;
    for (size_t first = 0; first < count; first += FLOAT_SUM_VALUES) {
        floats sum = {0};
        for (size_t at = first; at < ori_min(count, first + FLOAT_SUM_VALUES); at += LANES) {
            sum += load(values + at) * load(values + at);
        }
        total += lane_sum(sum)[0];
    }
    return total;
}
