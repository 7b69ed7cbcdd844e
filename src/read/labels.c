#include "labels.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "failure.h"

/* The bounds of NN_GOAL_AUTO. docs/data.md states them for users. */
enum {
    FEW_CLASSES = 32,
    MAX_SCALE_POINTS = 10, /* of a rating, or the digits */
    MIN_COUNT_VALUES = 5,
    ROWS_FOR_EACH_OF_FEW = 2,
    NUMBERED_CLASSES = 1000,
    ROWS_FOR_EACH_NUMBERED = 5
};

static double value_at(const nn_array *array, size_t index) {
    const void *values = array->elements;
    switch (array->type) {
    case NN_U8:
        return array->elements[index];
    case NN_F32:
        return ((const float *)values)[index];
    default:
        return ((const double *)values)[index];
    }
}

/* The distinct values in rising order, and the rows of each. */
typedef struct histogram {
    struct {
        double value, rows;
    } bins[NUMBERED_CLASSES + 1];
    size_t count;
} histogram;

static void add_to_histogram(histogram *counts, double value) {
    size_t low = 0;
    for (size_t high = counts->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (counts->bins[middle].value < value) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == counts->count || counts->bins[low].value != value) {
        memmove(counts->bins + low + 1, counts->bins + low,
                (counts->count++ - low) * sizeof *counts->bins);
        counts->bins[low].value = value;
        counts->bins[low].rows = 0;
    }
    counts->bins[low].rows++;
}

/* Whether the first count is larger by more than sampling noise. */
static bool exceeds_noise(double larger, double smaller) {
    return larger - smaller > 3 * sqrt(larger + smaller);
}

/* Whether the counts fall on both sides of `mode`. An excess of zeros is allowed. */
static bool is_unimodal(const histogram *counts, size_t first, size_t mode) {
    double lowest = INFINITY;
    for (size_t i = mode; i < counts->count; i++) {
        lowest = fmin(lowest, counts->bins[i].rows);
        if (exceeds_noise(counts->bins[i].rows, lowest)) {
            return false;
        }
    }
    double highest = 0;
    for (size_t i = first; i < mode; i++) {
        highest = fmax(highest, counts->bins[i].rows);
        if (exceeds_noise(highest, counts->bins[i].rows)) {
            return false;
        }
    }
    return true;
}

/* Counts thin out towards their largest value, so that new data will exceed it. Class indices are
 * balanced or in no order, unless they were numbered by frequency. */
static bool looks_like_counts(const histogram *counts, double rows, ori_label_hint hint) {
    size_t count = counts->count;
    double low = counts->bins[0].value;
    double span = counts->bins[count - 1].value - low + 1;
    bool is_dense = span <= 1.25 * (double)count;
    if (hint != ORI_LABEL_FILE && count > MAX_SCALE_POINTS + 2 && is_dense && low != 0 &&
        low != 1) {
        return true;
    }
    if (hint != ORI_LABEL_FILE && count > MAX_SCALE_POINTS &&
        rows < ROWS_FOR_EACH_NUMBERED * (double)count) {
        return true;
    }
    size_t first = low == 0;
    size_t mode = first;
    size_t tail_start = count - ori_max(count / 4, 1);
    double tail_rows = 0;
    for (size_t i = first; i < count; i++) {
        mode = counts->bins[i].rows > counts->bins[mode].rows ? i : mode;
        tail_rows += i >= tail_start ? counts->bins[i].rows : 0;
    }
    double last_rows = counts->bins[count - 1].rows;
    bool has_thin_tail = 2.5 * tail_rows / (double)(count - tail_start) <= rows / (double)count &&
                         5 * last_rows <= fmax(counts->bins[mode].rows, counts->bins[0].rows);
    if (!has_thin_tail || span > 10 * (double)count || !is_unimodal(counts, first, mode)) {
        return false;
    }
    if (hint == ORI_LABEL_FILE) {
        bool has_gaps = span > (double)count;
        return count > MAX_SCALE_POINTS &&
               (has_gaps || exceeds_noise(counts->bins[mode].rows, counts->bins[0].rows));
    }
    return count > MAX_SCALE_POINTS ||
           (low == 0 && count >= MIN_COUNT_VALUES && 50 * last_rows <= rows);
}

static bool column_looks_like_classes(const nn_array *labels, ori_label_hint hint) {
    histogram counts = {};
    for (size_t row = 0; row < labels->rows; row++) {
        double value = value_at(labels, row);
        add_to_histogram(&counts, value);
        if (value != floor(value) || counts.count > NUMBERED_CLASSES) {
            return false;
        }
    }
    size_t count = counts.count;
    if (count <= 2) {
        return true;
    }
    if (hint == ORI_NAMED_AS_QUANTITY ||
        (hint != ORI_NAMED_AS_CLASS && looks_like_counts(&counts, (double)labels->rows, hint))) {
        return false;
    }
    if (count <= FEW_CLASSES) {
        return labels->rows >= ROWS_FOR_EACH_OF_FEW * count;
    }
    double low = counts.bins[0].value;
    bool numbered =
        (low == 0 || low == 1) && counts.bins[count - 1].value - low == (double)(count - 1);
    return numbered && labels->rows >= ROWS_FOR_EACH_NUMBERED * count;
}

/* The column of the row's only 1 among zeros, or -1. */
static int32_t hot_column(const nn_array *labels, size_t row) {
    int32_t hot = -1;
    for (size_t column = 0; column < labels->columns; column++) {
        double value = value_at(labels, row * labels->columns + column);
        if (value == 0) {
            continue;
        }
        if (value != 1 || hot >= 0 || column > INT32_MAX) {
            return -1;
        }
        hot = (int32_t)column;
    }
    return hot;
}

bool ori_numbers_look_like_classes(const double *numbers, size_t rows, ori_label_hint hint) {
    return column_looks_like_classes(
        &(nn_array){.rows = rows, .elements = (unsigned char *)numbers, .type = NN_F64}, hint);
}

static bool is_one_hot(const nn_array *labels) {
    for (size_t row = 0; row < labels->rows; row++) {
        if (hot_column(labels, row) < 0) {
            return false;
        }
    }
    return true;
}

static nn_status attach_one_hot(nn_dataset *data, const nn_array *labels, const char *path) {
    int32_t *indices = calloc(labels->rows, sizeof *indices);
    if (!indices) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    for (size_t row = 0; row < labels->rows; row++) {
        indices[row] = hot_column(labels, row);
    }
    nn_status status = nn_dataset_set_labels(data, indices, labels->rows);
    free(indices);
    return ori_prefix_path(status, path);
}

/* The short decimal that a float32 was made from: the class 0.1, not 0.10000000149011612. */
static double as_written(double value) {
    if (value == floor(value)) {
        return value;
    }
    char text[ORI_NUMBER_BYTES];
    ori_format(text, sizeof text, "%.*g", FLT_DIG, value);
    const char *end = nullptr;
    double written = ori_read_number(text, &end);
    return (float)written == (float)value ? written : value;
}

static nn_status attach_class_numbers(nn_dataset *data, const nn_array *labels, const char *path) {
    if (labels->rounded) {
        return ORI_FAIL_IN(NN_ERROR_DATA, path,
                           "has labels of 2^53 or more, which could be mixed up: "
                           "save them as text, with labels.astype(str)");
    }
    double *numbers = calloc(labels->rows, sizeof *numbers);
    if (!numbers) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    bool stored_as_float32 = labels->layout.element_bytes == sizeof(float);
    for (size_t row = 0; row < labels->rows; row++) {
        double value = value_at(labels, row);
        numbers[row] = stored_as_float32 ? as_written(value) : value;
    }
    nn_status status = nn_dataset_set_label_numbers(data, numbers, labels->rows);
    free(numbers);
    return ori_prefix_path(status, path);
}

static nn_status attach_class_names(nn_dataset *data, const nn_array *labels, nn_goal goal,
                                    const char *path) {
    if (goal == NN_GOAL_REGRESS) {
        return ORI_FAIL_IN(NN_ERROR_DATA, path, "holds text, and regression needs numbers");
    }
    if (labels->columns != 1) {
        return ORI_FAIL_IN(NN_ERROR_SHAPE, path,
                           "has %zu columns of text, and a row takes one class name",
                           labels->columns);
    }
    const char **names = calloc(labels->rows, sizeof *names);
    if (!names) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    for (size_t row = 0; row < labels->rows; row++) {
        names[row] = nn_array_text(labels, row, 0);
    }
    nn_status status = nn_dataset_set_label_names(data, names, labels->rows);
    free(names);
    return ori_prefix_path(status, path);
}

static nn_status check_probabilities(const nn_array *labels, const char *path) {
    for (size_t i = 0; i < labels->rows * labels->columns; i++) {
        double value = value_at(labels, i);
        if (!(value >= 0 && value <= 1)) {
            return ORI_FAIL_IN(NN_ERROR_DATA, path,
                               "row %zu, column %zu is %g, but classes in several columns are "
                               "one-hot rows or probabilities from 0 to 1",
                               i / labels->columns, i % labels->columns, value);
        }
    }
    return NN_OK;
}

static nn_status attach_positions(nn_dataset *data, const nn_array *labels, size_t first_row,
                                  const char *path) {
    size_t count = labels->rows * labels->columns;
    int32_t *indices = malloc(count * sizeof *indices);
    if (!indices) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    for (size_t i = 0; i < count; i++) {
        double value = labels->text_stride ? NAN : value_at(labels, i);
        if (!(value >= -1 && value <= INT32_MAX && value == floor(value))) {
            free(indices);
            return ORI_FAIL_IN(NN_ERROR_DATA, path,
                               "row %zu, column %zu is no class index; each position takes a "
                               "whole number from 0, or -1 for none",
                               first_row + i / labels->columns, i % labels->columns);
        }
        indices[i] = (int32_t)value;
    }
    nn_status status = nn_dataset_set_position_labels(data, indices, labels->rows, labels->columns);
    free(indices);
    return ori_prefix_path(status, path);
}

nn_status ori_labels_attach(nn_dataset *data, const nn_array *labels, ori_shard own, nn_goal goal,
                            const char *path) {
    nn_array part = *labels;
    part.rows = own.rows;
    part.elements += own.first * labels->columns *
                     (labels->text_stride ? labels->text_stride : ori_bytes_of_type(labels->type));
    if (goal == NN_GOAL_POSITIONS) {
        return attach_positions(data, &part, own.first, path);
    }
    if (labels->text_stride) {
        return attach_class_names(data, &part, goal, path);
    }
    if (goal != NN_GOAL_REGRESS && labels->columns > 1 && is_one_hot(labels)) {
        return attach_one_hot(data, &part, path);
    }
    if (goal != NN_GOAL_REGRESS && labels->columns == 1 &&
        (goal == NN_GOAL_CLASSIFY || column_looks_like_classes(labels, ORI_LABEL_FILE))) {
        return attach_class_numbers(data, &part, path);
    }
    ORI_TRY(goal == NN_GOAL_CLASSIFY ? check_probabilities(labels, path) : NN_OK);
    return ori_prefix_path(nn_dataset_set_targets(data, part.elements, part.type, part.rows,
                                                  part.columns, part.columns),
                           path);
}
