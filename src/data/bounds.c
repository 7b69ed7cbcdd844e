/* A channel's inliers start as the central 96% of a sample, and their range then grows to take in
 * every value within MIN_GAP times its width. What is left when it stops growing are outliers. So a
 * long tail, which has no such gap, is kept whole. */
#include "data/bounds.h"

static constexpr size_t MIN_ROWS = 20;
static constexpr size_t SAMPLE_VALUES = 1024;      /* of each channel */
static constexpr size_t MAX_SAMPLE_SIZE = 1 << 22; /* of all channels */
static constexpr size_t TAIL_DIVISOR = 50;
static constexpr size_t MAX_PASSES = 8;
static constexpr double MIN_GAP = 10;

nn_status ori_bounds_set(const double *lows, const double *highs, size_t count,
                         ori_bounds *bounds) {
    bool has_bound = false;
    for (size_t i = 0; lows && i < count; i++) {
        if (!(lows[i] <= highs[i]) || lows[i] == INFINITY || highs[i] == -INFINITY) {
            return ORI_FAIL(NN_ERROR_DATA,
                            "column %zu has the bounds %g and %g, which hold no value", i, lows[i],
                            highs[i]);
        }
        has_bound |= isfinite(lows[i]) || isfinite(highs[i]);
    }
    ori_bounds result = {};
    if (has_bound) {
        ORI_TRY(ORI_NEW(result.lows, 2 * count));
        result.highs = result.lows + count;
        memcpy(result.lows, lows, count * sizeof *lows);
        memcpy(result.highs, highs, count * sizeof *highs);
    }
    ori_free(bounds->lows);
    *bounds = result;
    return NN_OK;
}

/* The arrays are side by side, so that one all-reduce takes each pair or triple. */
typedef struct inlier_search {
    const nn_dataset *data;
    size_t channels, candidate_count;
    size_t *candidates;       /* the channels that may have outliers */
    double (*ranges)[2];      /* each candidate's inliers: the minimum negated, and the maximum */
    double (*next_ranges)[2]; /* what a pass finds */
    double (*sums)[4]; /* of the weights, of two moments on the range's scale, and of outliers */
    double *sample;
} inlier_search;

/* A row with no weight is as if it were absent. */
static nn_status append_sample(void *argument, const ori_source *source, size_t rows) {
    inlier_search *search = argument;
    for (size_t i = 0; i < rows; i++) {
        bool counts = ori_row_weight(search->data, ori_source_number(source, i)) > 0;
        for (size_t column = 0; column < source->array->columns; column++) {
            *search->sample++ =
                counts ? ori_array_at(source->array, ori_source_row(source, i), column) : NAN;
        }
    }
    return NN_OK;
}

/* The largest of sign * value, once a tail of the values is left out; NaN if they are too few. */
static double find_quantile(const double *values, size_t count, size_t stride, double sign) {
    double largest[2 * SAMPLE_VALUES / TAIL_DIVISOR + 2]; /* in falling order */
    size_t capacity = ori_min(ori_divide_round_up(count, TAIL_DIVISOR) + 1, ORI_COUNT(largest));
    size_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        double value = sign * values[i * stride];
        size_t index = ori_min(seen, capacity);
        seen += !isnan(value);
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): set below `seen` */
        for (; index > 0 && value > largest[index - 1]; index--) {
            largest[ori_min(index, capacity - 1)] = largest[index - 1];
        }
        if (index < capacity && !isnan(value)) {
            largest[index] = value;
        }
    }
    return seen < MIN_ROWS
               ? NAN
               : largest[ori_min(ori_divide_round_up(seen, TAIL_DIVISOR), capacity - 1)];
}

static nn_status find_candidates(const ori_selection *rows, const double *extremes,
                                 inlier_search *search) {
    size_t columns = rows->data->inputs.columns;
    size_t channels = search->channels;
    size_t row_count = ori_min(ori_divide_round_up(SAMPLE_VALUES, columns / channels),
                               ori_max(MIN_ROWS, MAX_SAMPLE_SIZE / columns));
    ori_selection sampled;
    ORI_TRY(ori_selection_sample(rows, ori_max(row_count, 1), &sampled));
    size_t size = ori_selected_by_all(&sampled) * columns;
    double *sample;
    nn_status status = ORI_NEW(sample, size);
    search->sample = status ? nullptr : sample + sampled.before * columns;
    status = status ? status : ori_visit_rows(&sampled, append_sample, search);
    status = status ? status : ori_all_reduce(rows->data->communicator, sample, NN_F64, size);
    for (size_t i = 0; !status && i < channels; i++) {
        double *range = search->ranges[search->candidate_count];
        range[0] = find_quantile(sample + i, size / channels, channels, -1);
        range[1] = find_quantile(sample + i, size / channels, channels, 1);
        double gap = MIN_GAP * (range[0] + range[1]);
        if (gap > 0 && (-extremes[i] > range[0] + gap || extremes[channels + i] > range[1] + gap)) {
            search->candidates[search->candidate_count++] = i;
        }
    }
    ori_free(sample);
    ori_free(sampled.order);
    return status;
}

static nn_status measure_inliers(void *argument, const ori_source *source, size_t rows) {
    const inlier_search *search = argument;
    for (size_t i = 0; i < rows; i++) {
        double weight = ori_row_weight(search->data, ori_source_number(source, i));
        for (size_t k = 0; weight > 0 && k < search->candidate_count; k++) {
            const double *range = search->ranges[k];
            double *next = search->next_ranges[k];
            double *sums = search->sums[k];
            for (size_t column = search->candidates[k]; column < source->array->columns;
                 column += search->channels) {
                double value = ori_array_at(source->array, ori_source_row(source, i), column);
                double position = (value + range[0]) / (range[0] + range[1]);
                if (position < -MIN_GAP || position > 1 + MIN_GAP) {
                    sums[3]++;
                    continue;
                }
                next[0] = fmax(next[0], -value);
                next[1] = fmax(next[1], value);
                sums[0] += weight;
                sums[1] += weight * position;
                sums[2] += weight * position * position;
            }
        }
    }
    return NN_OK;
}

/* Leaves `next_ranges` equal to `ranges` for each candidate whose range stopped growing. */
static nn_status grow_ranges(const ori_selection *rows, inlier_search *search) {
    size_t count = search->candidate_count;
    size_t bytes = count * sizeof *search->ranges;
    memcpy(search->next_ranges, search->ranges, bytes);
    for (size_t pass = 0; count && pass < MAX_PASSES; pass++) {
        memcpy(search->ranges, search->next_ranges, bytes);
        memset(search->sums, 0, count * sizeof *search->sums);
        ORI_TRY(ori_visit_rows(rows, measure_inliers, search));
        ORI_TRY(ori_all_reduce_extrema(rows->data->communicator, *search->next_ranges, 2 * count,
                                       true));
        if (memcmp((char *)search->ranges, (char *)search->next_ranges, bytes) == 0) {
            break;
        }
    }
    return ori_all_reduce(rows->data->communicator, search->sums, NN_F64, 4 * count);
}

/* A bound lies half the inliers' range beyond them, so that ordinary new values are not clipped. */
static size_t apply_ranges(const inlier_search *search, const double *extremes,
                           ori_scaling *scaling, double *lows, double *highs) {
    size_t columns = search->data->inputs.columns;
    size_t outlier_count = 0;
    for (size_t k = 0; k < search->candidate_count; k++) {
        const double *range = search->ranges[k];
        const double *sums = search->sums[k];
        size_t channel = search->candidates[k];
        if (sums[3] == 0 || range[0] != search->next_ranges[k][0] ||
            range[1] != search->next_ranges[k][1]) {
            continue;
        }
        double width = range[0] + range[1];
        double mean = sums[1] / sums[0];
        double deviation = sqrt(fmax(0, sums[2] / sums[0] - mean * mean));
        for (size_t column = channel; column < columns; column += search->channels) {
            ori_scaling_put(scaling, column, mean * width - range[0], deviation * width);
            lows[column] = extremes[channel] < -range[0] ? -range[0] - width / 2 : -INFINITY;
            highs[column] =
                extremes[search->channels + channel] > range[1] ? range[1] + width / 2 : INFINITY;
        }
        outlier_count += (size_t)sums[3];
    }
    return outlier_count;
}

nn_status ori_bounds_fit(const ori_selection *rows, size_t channels, const double *extremes,
                         ori_scaling *scaling, ori_bounds *bounds, size_t *outlier_count) {
    size_t columns = rows->data->inputs.columns;
    inlier_search search = {rows->data, channels};
    double *lows = nullptr;
    nn_status status = ORI_NEW(search.candidates, channels);
    status = status ? status : ORI_NEW(lows, 2 * columns + 8 * channels);
    if (!status) {
        double *highs = lows + columns;
        search.ranges = (double (*)[2])(highs + columns);
        search.next_ranges = search.ranges + channels;
        search.sums = (double (*)[4])(search.next_ranges + channels);
        status = find_candidates(rows, extremes, &search);
        status = status ? status : grow_ranges(rows, &search);
        for (size_t i = 0; i < columns; i++) {
            lows[i] = -INFINITY;
            highs[i] = INFINITY;
        }
        *outlier_count = status ? 0 : apply_ranges(&search, extremes, scaling, lows, highs);
        status = status ? status : ori_bounds_set(lows, highs, columns, bounds);
    }
    ori_free(lows);
    ori_free(search.candidates);
    return status;
}
