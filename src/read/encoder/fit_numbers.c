/* Learns a column of numbers or dates. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "encoder/fit.h"
#include "encoder/names.h"
#include "table/date.h"

enum {
    SAMPLE_SIZE = 16384, /* quartiles of a longer column come from so many of its values */
    MIN_COUNTED_ROWS = 10
};

static const double normal_quartile_range = 1.349;
static const double periods[ORI_CYCLICAL_FEATURES / 2] = {365.2425 * ORI_DAY_SECONDS,
                                                          7.0 * ORI_DAY_SECONDS, ORI_DAY_SECONDS};

double ori_get_cyclical_feature(double seconds, int feature) {
    double turns = seconds / periods[feature / 2];
    double angle = 2 * M_PI * (turns - floor(turns));
    return feature % 2 ? cos(angle) : sin(angle);
}

typedef struct weighted_value {
    double value, weight;
} weighted_value;

/* A sorted sample of a column. */
typedef struct sample {
    weighted_value *items;
    size_t count;
} sample;

/* The values of a column that fit its role. `weights` is NULL if all are 1. */
typedef struct value_list {
    double *values, *weights;
    size_t count;
    double low, high;
    sample sorted;
} value_list;

static int compare_values(const void *first, const void *second) {
    double a = ((const weighted_value *)first)->value;
    double b = ((const weighted_value *)second)->value;
    return (a > b) - (a < b);
}

/* Samples the first `count` values: one from a scattered index in each stretch. */
static void take_sample(value_list *list, size_t count) {
    sample *sorted = &list->sorted;
    sorted->count = ori_min(count, SAMPLE_SIZE);
    for (size_t i = 0; i < sorted->count; i++) {
        size_t start = i * count / sorted->count;
        size_t stretch = (i + 1) * count / sorted->count - start;
        size_t index = start + (i * 0x9E3779B97F4A7C15U >> 32) % stretch;
        sorted->items[i] =
            (weighted_value){list->values[index], list->weights ? list->weights[index] : 1};
    }
    qsort(sorted->items, sorted->count, sizeof *sorted->items, compare_values);
}

static double sum_weights(const sample *sorted) {
    double sum = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        sum += sorted->items[i].weight;
    }
    return sum;
}

/* The value at index `rank`, if each stood as often as its weight says. */
static double get_ranked_value(const sample *sorted, double rank) {
    size_t i = 0;
    for (; i + 1 < sorted->count && rank >= sorted->items[i].weight; i++) {
        rank -= sorted->items[i].weight;
    }
    return sorted->items[i].value;
}

static double get_quantile(const sample *sorted, double fraction) {
    double rank = fraction * fmax(sum_weights(sorted) - 1, 0);
    double part = rank - floor(rank);
    double below = get_ranked_value(sorted, floor(rank));
    double above = get_ranked_value(sorted, floor(rank) + 1);
    return part > 0 && below != above ? (1 - part) * below + part * above : below;
}

/* For a column that mostly holds its center: the typical distance of the other values. It
 * overwrites the sample. */
static double measure_exceptions(sample *sorted, const ori_column *column) {
    size_t count = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        weighted_value item = sorted->items[i];
        if (item.value != column->center) {
            sorted->items[count++] =
                (weighted_value){fabs(item.value - column->center), item.weight};
        }
    }
    sorted->count = count;
    qsort(sorted->items, count, sizeof *sorted->items, compare_values);
    return fmin(count ? get_quantile(sorted, 0.5) : column->high - column->low, DBL_MAX);
}

static bool has_two_values(const value_list *list, const ori_column *column) {
    bool two_valued = column->role == ORI_ROLE_NUMBER && column->low < column->high;
    for (size_t i = 0; two_valued && i < list->count; i++) {
        two_valued = list->values[i] == column->low || list->values[i] == column->high;
    }
    return two_valued;
}

static void fit_scale(value_list *list, bool raw, ori_column *column) {
    double low = column->low = list->low;
    double high = column->high = list->high;
    bool two_valued = has_two_values(list, column);
    sample *sorted = &list->sorted;
    take_sample(list, list->count);
    column->two_valued = two_valued && (!raw || (low == 0 && high == 1));
    column->center = column->fill = two_valued
                                        ? get_ranked_value(sorted, floor(sum_weights(sorted) / 2))
                                        : get_quantile(sorted, 0.5);
    column->spread =
        (get_quantile(sorted, 0.75) - get_quantile(sorted, 0.25)) / normal_quartile_range;
    if (raw) {
        column->center = 0;
        column->spread = low < high;
    } else if (two_valued) {
        column->center = low;
        column->spread = high - low;
    } else if (column->spread == 0) {
        column->spread = measure_exceptions(sorted, column);
    }
    column->spread = fmin(column->spread, DBL_MAX);
}

/* The shortest step between the first dates. */
static double find_finest_step(value_list *list) {
    take_sample(list, ori_min(list->count, SAMPLE_SIZE));
    const weighted_value *items = list->sorted.items;
    double finest = INFINITY;
    for (size_t i = 1; i < list->sorted.count; i++) {
        double step = items[i].value - items[i - 1].value;
        finest = step > 0 ? fmin(finest, step) : finest;
    }
    return isinf(finest) ? 0 : finest;
}

/* A cyclical feature is an input if the dates cover most of its period, are finer than that, and
 * make it vary. */
static void fit_cyclical_features(value_list *list, ori_column *column) {
    double step = find_finest_step(list);
    double earliest = list->sorted.items[0].value;
    for (int feature = 0; feature < ORI_CYCLICAL_FEATURES; feature++) {
        double first = ori_get_cyclical_feature(earliest, feature);
        double most_of_period = 0.75 * periods[feature / 2];
        bool suits = step < most_of_period && list->high - list->low > most_of_period;
        bool varies = false;
        for (size_t i = 0; suits && !varies && i < list->count; i++) {
            varies = fabs(ori_get_cyclical_feature(list->values[i], feature) - first) > 0.1;
        }
        column->waves |= (size_t)varies << feature;
    }
}

/* Whether a column with the name of an index holds different whole numbers that could number the
 * table's rows. */
static nn_status detect_row_numbers(const ori_fit *fit, const value_list *list, bool *found) {
    const nn_table *table = fit->table;
    *found = list->count >= MIN_COUNTED_ROWS && 2 * list->count > fit->rows &&
             list->high - list->low <= (double)table->rows &&
             ori_is_named_as_index(table, fit->fields.column) &&
             (list->low == 0 || list->low == 1 ||
              !ori_is_digit(*table->headings[fit->fields.column].name));
    if (!*found) {
        return NN_OK;
    }
    bool *seen = nullptr;
    ORI_TRY(ORI_NEW(seen, table->rows + 1));
    for (size_t i = 0; *found && i < list->count; i++) {
        size_t index = (size_t)(list->values[i] - list->low);
        *found = ori_is_whole(list->values[i]) && !seen[index];
        seen[index] = true;
    }
    ori_free(seen);
    return NN_OK;
}

/* Overwrites the values of the fields. clear_values must follow, after a failure too. */
static nn_status gather_values(ori_fit *fit, const ori_column *column, value_list *list) {
    ori_fields *fields = &fit->fields;
    *list = (value_list){.values = fields->values};
    ORI_TRY(ORI_NEW(list->sorted.items, ori_min(fields->rows, SAMPLE_SIZE)));
    ORI_TRY(fit->weights ? ORI_NEW(list->weights, fields->rows) : NN_OK);
    bool booleans = ori_fields_are_yes_no(fields, fit->kept);
    size_t count = 0;
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t row = 0; row < fields->rows; row++) {
        ori_kind kind = fields->kinds[row];
        if (!ori_fit_keeps_row(fit, row)) {
            continue;
        }
        if (ori_kind_fits(kind, column->role, booleans)) {
            double value = fields->values[row] + 0.0; /* -0 becomes 0 */
            low = value < low ? value : low;
            high = value > high ? value : high;
            if (list->weights) {
                list->weights[count] = fit->weights[row];
            }
            list->values[count++] = value;
        } else if (ori_kind_is_ambiguous(kind)) {
            return TYPE_MISMATCH_FAILURE(fields, row, column->role, "");
        }
    }
    list->count = count;
    list->low = low;
    list->high = high;
    return NN_OK;
}

static void clear_values(value_list *list) {
    ori_free(list->weights);
    ori_free(list->sorted.items);
}

/* Makes the column read its codes for missing values as missing, from now on. */
static nn_status apply_missing_codes(ori_fit *fit, ori_column *column) {
    ori_missing_codes found;
    ORI_TRY(ori_find_missing_codes(fit, &found));
    for (size_t i = 0; i < found.count; i++) {
        const char *code = found.codes[i].text;
        if (ori_string_pool_add(&column->missing, code, strlen(code)) == ORI_NO_STRING) {
            return ORI_OUT_OF_MEMORY_IN(fit->table->path);
        }
        ORI_TRY(ori_encoder_add_diagnostic(fit->encoder, "missing_code", column,
                                           found.codes[i].row_count,
                                           "%s is read as missing, since the other values lie from "
                                           "%g to %g; if it is a real value, set not_missing to %s",
                                           code, found.low, found.high, code));
    }
    return found.count ? ori_fit_read_column(fit, column, fit->fields.column) : NN_OK;
}

static void summarise(const ori_fit *fit, size_t count, ori_column *column) {
    static const char *const cycles[ORI_CYCLICAL_FEATURES / 2] = {"year", "week", "day"};
    if (column->spread == 0) {
        ori_summarise(column, "one value");
    } else if (column->role == ORI_ROLE_DATE) {
        ori_summarise(column, "date");
    } else if (column->is_duration) {
        ori_summarise(column, "duration");
    } else {
        ori_summarise(column, "%s", column->two_valued ? "two values" : "number");
    }
    const char *lead = ", with a cyclical encoding of the ";
    for (int cycle = 0; cycle < ORI_CYCLICAL_FEATURES / 2; cycle++) {
        if (column->waves >> (2 * cycle) & 3) {
            ori_summarise(column, "%s%s", lead, cycles[cycle]);
            lead = "/";
        }
    }
    size_t missing = fit->kinds[ORI_MISSING];
    if (missing) {
        ori_summarise(column, ", %zu missing", missing);
    }
    if (count + missing < fit->rows) {
        ori_summarise(column, ", %zu unreadable and taken as missing", fit->rows - count - missing);
    }
}

static nn_status fit_values(ori_fit *fit, value_list *list, ori_column *column, bool is_explicit) {
    const nn_encoder *encoder = fit->encoder;
    if (list->count == 0) {
        return ORI_FAIL_IN(NN_ERROR_DATA, fit->table->path,
                           "column \"%.100s\" holds no %s: set its role to category or ignore",
                           column->name, ori_role_names[column->role]);
    }
    bool numbers_rows = false;
    if (!is_explicit && !fit->hints->keep_row_numbers && column->role == ORI_ROLE_NUMBER) {
        ORI_TRY(detect_row_numbers(fit, list, &numbers_rows));
    }
    if (numbers_rows) {
        return ori_leave_out(fit, column, "it numbers the rows",
                             "; to use it, set its role to number");
    }
    if (column->role == ORI_ROLE_DATE) {
        fit_cyclical_features(list, column);
    }
    fit_scale(list, encoder->raw, column);
    column->flagged = list->count < fit->rows;
    column->words_are_missing = is_explicit;
    if (column->spread == 0 && encoder->incremental) {
        column->reserved = 1;
        column->pending = ORI_PENDING_SCALE;
        column->spread = encoder->raw;
    } else if (column->spread == 0 && !column->flagged) {
        return ori_leave_out(fit, column, "constant", "");
    }
    ori_record_style(fit, column);
    summarise(fit, list->count, column);
    size_t unreadable_count = fit->rows - list->count - fit->kinds[ORI_MISSING];
    return unreadable_count
               ? ori_encoder_add_diagnostic(
                     fit->encoder, "unreadable_value", column, unreadable_count,
                     "values that are not a %s are read as missing", ori_role_names[column->role])
               : NN_OK;
}

nn_status ori_fit_numbers(ori_fit *fit, ori_column *column, bool is_explicit) {
    if (column->role == ORI_ROLE_NUMBER && !column->is_duration) {
        ORI_TRY(apply_missing_codes(fit, column));
    }
    value_list list;
    nn_status status = gather_values(fit, column, &list);
    status = status ? status : fit_values(fit, &list, column, is_explicit);
    clear_values(&list);
    return status;
}

/* The center stays, so that the earlier rows keep their input of 0. */
static void extend_scale(const ori_fit *fit, value_list *list, ori_column *column) {
    column->low = fmin(column->low, list->low);
    column->high = fmax(column->high, list->high);
    column->two_valued = has_two_values(list, column);
    column->pending = ORI_PENDING_NOTHING;
    if (!fit->encoder->raw) {
        take_sample(list, list->count);
        column->spread = measure_exceptions(&list->sorted, column);
    }
    ori_record_style(fit, column);
    *column->summary = '\0';
    summarise(fit, list->count, column);
}

nn_status ori_update_scale(ori_fit *fit, ori_column *column) {
    value_list list;
    nn_status status = gather_values(fit, column, &list);
    if (!status && (list.low < column->low || list.high > column->high)) {
        extend_scale(fit, &list, column);
    }
    clear_values(&list);
    return status;
}
