/* Infers what a column holds. */
#include "encoder/fit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "encoder/names.h"
#include "table/date.h"

enum {
    FEW_VALUES = 12, /* distinct ones are counted this far */
    MAX_UNIT_BYTES = 10,
    MIN_CODES = 3,
    MAX_ROWS_PER_CODE = 10,
    MAX_ROWS_PER_PADDED = 20,
    MIN_CODE_DIGITS = 3,
    HUGE_SAMPLE = 4096, /* different values */
    MAX_VALUES_PER_MERGED = 10
};

nn_status ori_fit_read_column(ori_fit *fit, const ori_column *column, size_t source) {
    const nn_table *table = fit->table;
    ORI_TRY(ori_fields_read_all(&fit->fields, fit->encoder, column, table, source));
    memset(fit->kinds, 0, sizeof fit->kinds);
    size_t rows = 0;
    size_t numbers = 0; /* counted apart, since a counter in memory would hold up the loop */
    for (size_t row = 0; row < table->rows; row++) {
        if (!ori_fit_keeps_row(fit, row)) {
            continue;
        }
        rows++;
        if (fit->fields.kinds[row] == ORI_NUMBER) {
            numbers++;
        } else {
            fit->kinds[fit->fields.kinds[row]]++;
        }
    }
    fit->rows = rows;
    fit->kinds[ORI_NUMBER] = numbers;
    return NN_OK;
}

/* Times of day such as 02:30:00 may stand among durations, but do not make a column of them. */
static bool has_only_durations(const ori_fit *fit) {
    const ori_fields *fields = &fit->fields;
    if (fields->blocks->segments[fields->column].double_type == ORI_DURATIONS) {
        return true;
    }
    for (size_t row = 0; fit->kinds[ORI_WORD] && row < fields->rows; row++) {
        char number[ORI_NUMBER_BYTES];
        double seconds = 0;
        if (ori_fit_keeps_row(fit, row) && fields->kinds[row] != ORI_MISSING &&
            !ori_duration_read(ori_fields_get_text(fields, row, number), &seconds)) {
            return false;
        }
    }
    return fit->kinds[ORI_WORD] > 0;
}

nn_status ori_fit_read_new_column(ori_fit *fit, ori_column *column, size_t source) {
    ORI_TRY(ori_fit_read_column(fit, column, source));
    bool has_classes = column->role == ORI_ROLE_TARGET && fit->encoder->task == ORI_CLASSIFY;
    column->is_duration = column->role != ORI_ROLE_DATE && !has_classes && has_only_durations(fit);
    return column->is_duration ? ori_fit_read_column(fit, column, source) : NN_OK;
}

static bool belongs(ori_kind kind, ori_role role) {
    return role == ORI_ROLE_DATE ? ori_kind_is_date(kind) : ori_kind_is_number(kind);
}

/* Counts up to FEW_VALUES distinct texts among the fields that belong to the role, or among those
 * that do not, and finds the first. */
static nn_status count_distinct(const ori_fit *fit, ori_role role, bool belonging, size_t *count,
                                size_t *first) {
    const ori_fields *fields = &fit->fields;
    ori_string_pool seen = {};
    nn_status status = NN_OK;
    for (size_t row = 0; !status && row < fields->rows && seen.count < FEW_VALUES; row++) {
        if (ori_fit_keeps_row(fit, row) && fields->kinds[row] != ORI_MISSING &&
            belongs(fields->kinds[row], role) == belonging) {
            char number[ORI_NUMBER_BYTES];
            const char *text = ori_table_text(fields->table, row, fields->column, number);
            *first = seen.count ? *first : row;
            if (ori_string_pool_add(&seen, text, strlen(text)) == ORI_NO_STRING) {
                status = ORI_OUT_OF_MEMORY_IN(fields->table->path);
            }
        }
    }
    *count = seen.count;
    ori_string_pool_clear(&seen);
    return status;
}

nn_status ori_infer_column_type(const ori_fit *fit, const char *advice, ori_role *role) {
    const size_t *kinds = fit->kinds;
    size_t numbers = kinds[ORI_NUMBER] + kinds[ORI_CODE] + kinds[ORI_AMBIGUOUS_NUMBER];
    size_t dates = kinds[ORI_DATE] + kinds[ORI_AMBIGUOUS_DATE];
    size_t present = fit->rows - kinds[ORI_MISSING];
    size_t fitting = dates > numbers ? dates : numbers;
    size_t words = present - fitting;
    ori_role likely = dates > numbers ? ORI_ROLE_DATE : ORI_ROLE_NUMBER;
    *role = words == 0 ? likely : ORI_ROLE_CATEGORY;
    if (words == 0 || fitting == 0) {
        return NN_OK;
    }
    size_t distinct_words = 0;
    size_t distinct_fitting = 0;
    size_t stray = 0;
    ORI_TRY(count_distinct(fit, likely, true, &distinct_fitting, &stray));
    ORI_TRY(count_distinct(fit, likely, false, &distinct_words, &stray));
    /* Codes such as ticket numbers have many different words among their whole numbers. */
    bool codes = distinct_words >= MIN_CODES && words * MAX_ROWS_PER_CODE >= present &&
                 ((likely == ORI_ROLE_NUMBER && ori_fields_are_whole(&fit->fields, fit->kept)) ||
                  words > fitting) &&
                 (distinct_words == FEW_VALUES || words > fitting || 2 * distinct_words > words);
    bool mostly_words = words > fitting && distinct_fitting < FEW_VALUES;
    return codes || mostly_words ? NN_OK
                                 : TYPE_MISMATCH_FAILURE(&fit->fields, stray, likely, advice);
}

/* What follows the number that starts a field, or NULL. File names and addresses have none. */
static const char *unit_of(const char *text) {
    size_t sign = *text == '-' || *text == '+';
    const char *unit = text + sign + strspn(text + sign, "0123456789.,");
    if (!ori_is_digit(text[sign]) || !ori_is_digit(unit[-1])) {
        return nullptr;
    }
    size_t length = ori_trim(&unit);
    return length > 0 && length <= MAX_UNIT_BYTES && !strchr("@_-", *unit) ? unit : nullptr;
}

nn_status ori_reject_units(const ori_fit *fit, const char *advice) {
    const ori_fields *fields = &fit->fields;
    char shared[MAX_UNIT_BYTES + 1] = "";
    for (size_t row = 0; row < fields->rows; row++) {
        if (!ori_fit_keeps_row(fit, row) || fields->kinds[row] != ORI_WORD) {
            continue;
        }
        char number[ORI_NUMBER_BYTES];
        const char *unit = unit_of(ori_table_text(fields->table, row, fields->column, number));
        if (!unit || (*shared && strncmp(shared, unit, MAX_UNIT_BYTES) != 0)) {
            return NN_OK;
        }
        snprintf(shared, sizeof shared, "%s", unit);
    }
    size_t distinct = 0;
    size_t first = 0;
    ORI_TRY(*shared ? count_distinct(fit, ORI_ROLE_NUMBER, false, &distinct, &first) : NN_OK);
    char cause[200];
    snprintf(cause, sizeof cause,
             "has a unit, as others in its column do: remove it to have numbers, or %s", advice);
    return distinct < FEW_VALUES ? NN_OK
                                 : FIELD_FAILURE(fields->table, first, fields->column, cause);
}

/* A single 07 among other numbers is a slip. Codes have many zeros, or else all one width. */
bool ori_has_padded_codes(const ori_fit *fit) {
    const ori_fields *fields = &fit->fields;
    size_t codes = fit->kinds[ORI_CODE];
    if (codes == 0 || fit->kinds[ORI_WORD]) {
        return false;
    }
    if (codes * MAX_ROWS_PER_PADDED >= fit->rows - fit->kinds[ORI_MISSING]) {
        return true;
    }
    size_t width = 0;
    size_t wide = 0;
    for (size_t row = 0; !width && row < fields->rows; row++) {
        char number[ORI_NUMBER_BYTES];
        if (fields->kinds[row] == ORI_CODE) {
            width = strlen(ori_table_text(fields->table, row, fields->column, number));
        }
    }
    double minimum = pow(10, (double)width - 1);
    for (size_t row = 0; row < fields->rows; row++) {
        wide += ori_fit_keeps_row(fit, row) && fields->kinds[row] == ORI_NUMBER &&
                fields->values[row] >= minimum && fields->values[row] < 10 * minimum;
    }
    return width >= MIN_CODE_DIGITS && wide == fit->kinds[ORI_NUMBER];
}

/* Whole numbers that differ only in digits that a double lacks are codes. Among measurements, such
 * as times in nanoseconds, few lie so close. */
static nn_status find_merging_codes(ori_fit *fit, bool *codes) {
    ori_fields *fields = &fit->fields;
    bool huge = false;
    for (size_t row = 0; row < fields->rows; row++) {
        huge |= ori_is_huge(fields->values[row]) && ori_fit_keeps_row(fit, row);
    }
    *codes = false;
    if (!huge || fit->kinds[ORI_AMBIGUOUS_NUMBER] || !ori_fields_are_whole(fields, fit->kept)) {
        return NN_OK;
    }
    ori_string_pool exact = {};
    ori_string_pool rounded = {};
    nn_status status = ori_fields_collect_spellings(fields, fit->kept, HUGE_SAMPLE, &exact);
    /* Keys are numbered in the order of the rows. */
    for (size_t row = 0, key = 0; !status && key < exact.count && row < fields->rows; row++) {
        if (fields->keys[row] == key) {
            char number[ORI_NUMBER_BYTES];
            ori_number_write(fields->values[row], number);
            key++;
            if (ori_string_pool_add(&rounded, number, strlen(number)) == ORI_NO_STRING) {
                status = ORI_OUT_OF_MEMORY_IN(fields->table->path);
            }
        }
    }
    *codes = (exact.count - rounded.count) * MAX_VALUES_PER_MERGED >= exact.count;
    ori_string_pool_clear(&exact);
    ori_string_pool_clear(&rounded);
    return status;
}

nn_status ori_infer_input_role(ori_fit *fit, int *role) {
    const ori_fields *fields = &fit->fields;
    *role = ORI_ROLE_NUMBER;
    if (ori_fields_are_yes_no(&fit->fields, fit->kept)) {
        return NN_OK;
    }
    if (!fit->kinds[ORI_DATE] && !fields->style.durations &&
        (ori_is_named_as_identifier(fields->table, fields->column) || ori_has_padded_codes(fit)) &&
        ori_fields_are_whole(fields, fit->kept)) {
        *role = ORI_ROLE_CATEGORY;
        return NN_OK;
    }
    bool dates = fit->kinds[ORI_DATE] + fit->kinds[ORI_AMBIGUOUS_DATE] > fit->kinds[ORI_NUMBER];
    ori_role inferred = ORI_ROLE_AUTO;
    ORI_TRY(ori_infer_column_type(
        fit,
        dates ? ", unlike others in its column: correct it, or set its role to "
                "date (words are then missing), category or ignore"
              : ", unlike others in its column: correct it, or set its role to "
                "number (words are then missing), category or ignore",
        &inferred));
    bool codes = false;
    ORI_TRY(inferred == ORI_ROLE_NUMBER ? find_merging_codes(fit, &codes) : NN_OK);
    *role = codes ? ORI_ROLE_CATEGORY : (int)inferred;
    return inferred == ORI_ROLE_CATEGORY
               ? ori_reject_units(fit, "set its role to category or ignore")
               : NN_OK;
}

void ori_record_style(const ori_fit *fit, ori_column *column) {
    const ori_fields *fields = &fit->fields;
    /* Reading 1.234 with a decimal point, and a date that settles itself, need no note. */
    const ori_style usual = {.with_point = ORI_POINT, .with_comma = ORI_COMMA};
    for (size_t i = 0; i < fields->block_count; i++) {
        const ori_block *block = &fields->blocks[i];
        const ori_segment *segment = &block->segments[fields->column];
        if (segment->decimal_separator == '.' && fields->style.with_point == ORI_COMMA) {
            column->decimal_separator = ORI_COMMA;
        }
        if (segment->decimal_separator == ',' && fields->style.with_comma) {
            column->decimal_separator = (int)fields->style.with_comma;
        }
        for (uint32_t word = 0; word < segment->words.count; word++) {
            const char *text = ori_string_pool_get(&segment->words, word);
            double value = 0;
            unsigned evidence = 0;
            ori_kind kind = ori_value_read(text, &usual, &value, &evidence);
            if (kind == ORI_AMBIGUOUS_DATE || evidence & ORI_ORDER_EVIDENCE) {
                column->order = (int)fields->style.order;
            }
            if (kind == ORI_NUMBER &&
                (strchr(text, ',') || fields->style.with_point == ORI_COMMA)) {
                column->decimal_separator = (int)fields->style.with_comma;
            }
        }
    }
}
