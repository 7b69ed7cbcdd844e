#include "train/outliers.h"

#include "data/rows.h"

enum {
    MIN_ROWS = 20,
    MAX_OUTPUTS = 32, /* more are a signal, in which rare spikes are usual */
    MIN_GAP = 3       /* between an outlier and the others, in ranges of the others */
};

#define MAX_WEIGHT_RATIO 1.5 /* times the others' mean weight; a heavier row stands for several */

/* The targets of one output that lie strictly between two bounds. */
typedef struct target_range {
    double low, high;
    double rows, weight;
} target_range;

static nn_status measure_range(const nn_dataset *data, size_t column, double above, double below,
                               target_range *found) {
    double extrema[2] = {-INFINITY, -INFINITY}; /* the lowest negated, and the highest */
    double sums[2] = {0, 0};
    for (size_t row = 0; row < data->targets.rows; row++) {
        double value = ori_array_at(&data->targets, row, column);
        double weight = ori_row_weight(data, row);
        if (value > above && value < below && weight > 0) {
            extrema[0] = -value > extrema[0] ? -value : extrema[0];
            extrema[1] = value > extrema[1] ? value : extrema[1];
            sums[0]++;
            sums[1] += weight;
        }
    }
    ORI_TRY(ori_all_reduce_extrema(data->communicator, extrema, 2, true));
    ORI_TRY(ori_all_reduce(data->communicator, sums, NN_F64, 2));
    *found = (target_range){-extrema[0], extrema[1], sums[0], sums[1]};
    return NN_OK;
}

/* Two distant rows are no isolated error, and may be a rare case that the inputs explain. */
static bool excludes_one_outlier(target_range all, target_range trimmed) {
    double gap = (all.high - trimmed.high) + (trimmed.low - all.low);
    return all.rows >= MIN_ROWS && trimmed.rows == all.rows - 1 && trimmed.low < trimmed.high &&
           gap > MIN_GAP * (trimmed.high - trimmed.low) &&
           all.weight - trimmed.weight <= MAX_WEIGHT_RATIO * trimmed.weight / trimmed.rows;
}

static nn_status clip_column(const ori_array *targets, size_t column, target_range to,
                             ori_array *clipped) {
    double *values = (double *)clipped->data;
    if (!values) {
        ORI_TRY(ORI_NEW(values, targets->rows * targets->columns));
        *clipped = (ori_array){values, NN_F64, targets->rows, targets->columns, targets->columns};
        ORI_TRY(ori_copy_rows(&(double *){values}, &(ori_source){targets}, targets->rows));
    }
    for (size_t at = column; at < targets->rows * targets->columns; at += targets->columns) {
        values[at] = values[at] < to.low ? to.low : values[at] > to.high ? to.high : values[at];
    }
    return NN_OK;
}

nn_status ori_clip_target_outliers(const nn_dataset *data, ori_array *clipped, size_t *count) {
    size_t columns = data->targets.columns <= MAX_OUTPUTS ? data->targets.columns : 0;
    for (size_t column = 0; column < columns; column++) {
        target_range all;
        target_range trimmed[2];
        ORI_TRY(measure_range(data, column, -INFINITY, INFINITY, &all));
        ORI_TRY(measure_range(data, column, all.low, INFINITY, &trimmed[0]));
        ORI_TRY(measure_range(data, column, -INFINITY, all.high, &trimmed[1]));
        for (size_t i = 0; i < ORI_COUNT(trimmed); i++) {
            if (excludes_one_outlier(all, trimmed[i])) {
                ORI_TRY(clip_column(&data->targets, column, trimmed[i], clipped));
                ++*count;
            }
        }
    }
    return NN_OK;
}
