/* Finds numbers such as -999 that stand for a missing value. docs/tables.md states the rule. */
#include <math.h>
#include <string.h>

#include "encoder/fit.h"

static constexpr size_t MAX_CODES_PER_SIDE = ORI_MAX_MISSING_CODES / 2;
static constexpr size_t MIN_OTHER_VALUES = 10; /* distinct, beside a code of no conventional form */
static constexpr size_t TRACKED_EXTREMES = MAX_CODES_PER_SIDE + MIN_OTHER_VALUES;

static constexpr int CACHE_BITS = 8;
static constexpr size_t CACHE_SIZE = 1 << CACHE_BITS;

/* The most extreme distinct values on one side, multiplied by `sign` so that they rise. */
typedef struct extremes {
    double sign;
    size_t count;
    double values[TRACKED_EXTREMES];
    size_t row_counts[TRACKED_EXTREMES];
    size_t code_count; /* so many of the first are codes */
} extremes;

static void insert_extreme(extremes *side, double value, size_t row_count) {
    size_t index = 0;
    while (index < side->count && side->values[index] < value) {
        index++;
    }
    if (index == side->count || side->values[index] != value) {
        side->count += side->count < TRACKED_EXTREMES;
        for (size_t i = side->count - 1; i > index; i--) {
            side->values[i] = side->values[i - 1];
            side->row_counts[i] = side->row_counts[i - 1];
        }
        side->values[index] = value;
        side->row_counts[index] = 0;
    }
    side->row_counts[index] += row_count;
}

/* The largest value that `side` would take. */
static double get_bound(const extremes *side) {
    return side->count < TRACKED_EXTREMES ? INFINITY : side->values[TRACKED_EXTREMES - 1];
}

static void track_value(extremes sides[2], double value, size_t row_count) {
    for (extremes *side = sides; row_count && side < sides + 2; side++) {
        if (side->sign * value <= get_bound(side)) {
            insert_extreme(side, side->sign * value, row_count);
        }
    }
}

/* Rows are counted in a small cache first, which a column of few values never leaves. */
static void find_extremes(const ori_fit *fit, extremes sides[2]) {
    const ori_fields *fields = &fit->fields;
    struct {
        double value;
        size_t row_count;
    } cache[CACHE_SIZE] = {};
    double low_bound = INFINITY;
    double high_bound = -INFINITY;
    for (size_t row = 0; row < fields->rows; row++) {
        double value = fields->values[row];
        if ((value > low_bound && value < high_bound) || fields->kinds[row] != ORI_NUMBER ||
            !ori_fit_keeps_row(fit, row)) {
            continue;
        }
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        typeof(*cache) *entry =
            &cache[(bits ^ bits >> 40) * 0x9E3779B97F4A7C15U >> (64 - CACHE_BITS)];
        if (entry->value != value) {
            track_value(sides, entry->value, entry->row_count);
            *entry = (typeof(*cache)){.value = value};
            low_bound = get_bound(&sides[0]);
            high_bound = -get_bound(&sides[1]);
        }
        entry->row_count++;
    }
    for (size_t i = 0; i < CACHE_SIZE; i++) {
        track_value(sides, cache[i].value, cache[i].row_count);
    }
}

static double get_extreme(const extremes *side, size_t index) {
    return side->sign * side->values[index];
}

static bool ends_in_nine(double value) {
    char text[ORI_NUMBER_BYTES];
    ori_number_write(value, text);
    return text[strlen(text) - 1] == '9';
}

/* -9, 99, -99.99, 9998, -8888, the limit of an integer type, or a huge fill value. */
static bool has_conventional_form(double value) {
    static const double type_limits[] = {255,        32767,      32768,     65535,
                                         2147483647, 2147483648, 4294967295};
    double size = fabs(value);
    for (size_t i = 0; i < ORI_COUNT(type_limits); i++) {
        if (size == type_limits[i]) {
            return true;
        }
    }
    char text[ORI_NUMBER_BYTES];
    ori_number_write(size, text);
    size_t length = strlen(text);
    bool nines = strspn(text, "9.") + (length > 1 && strchr("78", text[length - 1])) == length;
    bool repeated = length > 2 && (strspn(text, "8") == length || strspn(text, "7") == length);
    return size >= 1e20 || ((nines || repeated) && (value <= -9 || value >= 97));
}

static bool contains_number(const ori_string_pool *pool, double value) {
    char text[ORI_NUMBER_BYTES];
    ori_number_write(value, text);
    return ori_string_pool_find(pool, text) != ORI_NO_STRING;
}

typedef enum code_evidence {
    NO_CODE,
    BORDERLINE_CODE,
    CERTAIN_CODE
} code_evidence;

/* Judges the extreme at `index` against the values that lie further in. */
static code_evidence evaluate_extreme(const extremes *side, const extremes *opposite,
                                      size_t index) {
    bool has_many_values = side->count == TRACKED_EXTREMES;
    size_t other_count = side->count - index - 1 - (has_many_values ? 0 : opposite->code_count);
    double value = get_extreme(side, index);
    double nearest = get_extreme(side, index + 1);
    /* A few outliers or codes on the opposite side do not widen the range. */
    double farthest =
        get_extreme(opposite, has_many_values ? MAX_CODES_PER_SIDE : opposite->code_count);
    double gap = fabs(value - nearest);
    double range = fabs(farthest - nearest);
    bool has_other_sign = value < 0 && nearest >= 0;
    /* A list of prices such as 4.99, 9.99 and 99.99 has no code. */
    bool is_conventional = has_conventional_form(value) &&
                           !(value > 0 && ends_in_nine(nearest) && ends_in_nine(farthest));
    bool dwarfs_others = gap >= fmax(fabs(nearest), fabs(farthest));
    if (other_count < 2) {
        return NO_CODE;
    }
    if (is_conventional && (has_other_sign || (gap > 2 * range && dwarfs_others))) {
        return CERTAIN_CODE;
    }
    if (other_count >= MIN_OTHER_VALUES && side->row_counts[index] >= 3 && dwarfs_others &&
        gap > (value < 0 ? 2 : 10) * range) {
        return CERTAIN_CODE;
    }
    /* Few quantities have a floor below 0, so a negative value needs a smaller gap. That must
     * exceed the span of the next values, which a sparse tail does not. Standardizing a column of
     * many zeros gives such a floor, but not a whole number. */
    bool is_isolated =
        has_many_values && gap > fabs(get_extreme(side, TRACKED_EXTREMES - 1) - nearest);
    if (value < 0 && side->sign > 0 && is_isolated && side->row_counts[index] >= 3 &&
        ((has_other_sign && ori_is_whole(value) && gap > range / 10) ||
         (is_conventional && gap > range / 4))) {
        return CERTAIN_CODE;
    }
    return has_other_sign || gap > range / 2 ? BORDERLINE_CODE : NO_CODE;
}

static nn_status add_number(ori_string_pool *pool, double value, const char *path) {
    char text[ORI_NUMBER_BYTES];
    ori_number_write(value, text);
    return ori_string_pool_add(pool, text, strlen(text)) == ORI_NO_STRING
               ? ORI_OUT_OF_MEMORY_IN(path)
               : NN_OK;
}

/* Codes come in runs such as 998 and 999, where the gap lies beside the innermost one. */
static nn_status count_codes(const ori_fit *fit, extremes *side, const extremes *opposite) {
    ori_fit_hints *hints = fit->hints;
    for (size_t i = 0; i < MAX_CODES_PER_SIDE && i + 2 + opposite->code_count < side->count; i++) {
        double value = get_extreme(side, i);
        bool follows_code =
            i == side->code_count || has_conventional_form(get_extreme(side, i - 1));
        if (value == 0 || side->row_counts[i] < 2 || !follows_code ||
            contains_number(&fit->encoder->not_missing, value)) {
            break;
        }
        code_evidence evidence = evaluate_extreme(side, opposite, i);
        if (evidence == CERTAIN_CODE ||
            (evidence == BORDERLINE_CODE && contains_number(&hints->detected_codes, value))) {
            side->code_count = i + 1;
        } else if (evidence == BORDERLINE_CODE) {
            ORI_TRY(add_number(&hints->borderline_codes, value, fit->table->path));
        }
    }
    return NN_OK;
}

nn_status ori_find_missing_codes(const ori_fit *fit, ori_missing_codes *found) {
    extremes sides[] = {{.sign = 1}, {.sign = -1}};
    find_extremes(fit, sides);
    *found = (ori_missing_codes){};
    for (size_t i = 0; i < ORI_COUNT(sides); i++) {
        extremes *side = &sides[i];
        ORI_TRY(count_codes(fit, side, &sides[1 - i]));
        for (size_t j = 0; j < side->code_count; j++) {
            ORI_TRY(
                add_number(&fit->hints->detected_codes, get_extreme(side, j), fit->table->path));
            ori_number_write(get_extreme(side, j), found->codes[found->count].text);
            found->codes[found->count++].row_count = side->row_counts[j];
        }
    }
    found->low = get_extreme(&sides[0], sides[0].code_count);
    found->high = get_extreme(&sides[1], sides[1].code_count);
    return NN_OK;
}
