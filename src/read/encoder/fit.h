/* The steps of fitting an encoder to a table. */
#ifndef ORIGANN_READ_FIT_H
#define ORIGANN_READ_FIT_H

#include "encoder/keys.h"
#include "encoder/targets.h"

/* What one attempt at fitting passes on to the next. */
typedef struct ori_fit_hints {
    bool is_retargeting;              /* so that an error cannot ask for a setting */
    bool keep_row_numbers;            /* there is nothing else to learn from */
    ori_string_pool detected_codes;   /* for missing values, in any column */
    ori_string_pool borderline_codes; /* left as values, unless another column has them as codes */
} ori_fit_hints;

typedef struct ori_fit {
    nn_encoder *encoder;
    const nn_table *table;
    ori_fit_hints *hints;
    ori_targets targets;
    const bool *kept; /* the rows to learn from, or NULL for all */
    double *weights;  /* for each of the table's rows, as a number of repeats, or NULL for 1 */
    size_t max_slots;
    size_t rare_key_capacity; /* bytes of the encoding that are left for rare categories */

    /* The current column: its fields in all rows, and counts of the kept rows. */
    ori_fields fields;
    size_t rows;
    size_t kinds[ORI_KINDS];
} ori_fit;

static inline bool ori_fit_keeps_row(const ori_fit *fit, size_t row) {
    return !fit->kept || fit->kept[row];
}

static inline double ori_fit_get_weight(const ori_fit *fit, size_t row) {
    return fit->weights ? fit->weights[row] : 1;
}

/* ---- fit.c ---- */

/* ori_fit_clear must follow. */
ori_fit ori_fit_start(nn_encoder *encoder, const nn_table *table, ori_fit_hints *hints);
void ori_fit_clear(ori_fit *fit);
void ori_fit_hints_clear(ori_fit_hints *hints);

/* Chooses the rows to learn from and, if `with_targets`, fits the targets. `sources` has the
 * table's column for each of the encoder's, or ORI_NO_COLUMN. */
nn_status ori_fit_rows(ori_fit *fit, const size_t *sources, bool with_targets);

/* Fits a column that is neither a target nor the weight. Its role may be ORI_ROLE_AUTO. */
nn_status ori_fit_input(ori_fit *fit, ori_column *column, size_t source);

/* Appends to the column's summary. */
void ori_summarise(ori_column *column, const char *format, ...) ORI_PRINTF(2);

/* Gives the column the role `ignore`, and reports `reason` followed by `advice`, unless that is
 * NULL. */
nn_status ori_leave_out(ori_fit *fit, ori_column *column, const char *reason, const char *advice);

/* ---- inference.c ---- */

/* Reads a column of the table as `column` says so far, and counts its kinds of field. */
nn_status ori_fit_read_column(ori_fit *fit, const ori_column *column, size_t source);

/* The same, but it first finds out whether the column holds durations. */
nn_status ori_fit_read_new_column(ori_fit *fit, ori_column *column, size_t source);

/* Tells whether the column holds numbers, dates or categories. A column of numbers or dates with a
 * few words in it is an error, whose message ends in `advice`. */
nn_status ori_infer_column_type(const ori_fit *fit, const char *advice, ori_role *role);

/* The same for an input, whose numbers may also be codes. */
nn_status ori_infer_input_role(ori_fit *fit, int *role);

/* Whether the column holds whole numbers that are padded with zeros. */
bool ori_has_padded_codes(const ori_fit *fit);

/* Fails if the column holds many different numbers with one unit, such as "12.5 kg": as categories
 * they would lose their size. The message ends in `advice`. */
nn_status ori_reject_units(const ori_fit *fit, const char *advice);

/* Keeps the decimal separator and date order that a single record could not show. */
void ori_record_style(const ori_fit *fit, ori_column *column);

/* ---- missing_codes.c ---- */

constexpr size_t ORI_MAX_MISSING_CODES = 6;

typedef struct ori_missing_codes {
    size_t count;
    struct {
        char text[ORI_NUMBER_BYTES];
        size_t row_count;
    } codes[ORI_MAX_MISSING_CODES];
    double low, high; /* of the other values */
} ori_missing_codes;

/* Finds repeated numbers in the current column that lie far outside all others. */
nn_status ori_find_missing_codes(const ori_fit *fit, ori_missing_codes *found);

/* ---- spellings.c ---- */

typedef struct ori_key_set {
    ori_string_pool keys;
    bool exceeds_maximum; /* in which case the keys are incomplete */

    /* For ori_report_spellings: one pair of spellings of each kind, and the rows affected. */
    struct {
        char text[200];
        size_t row_count;
    } merged, distinct;
} ori_key_set;

/* Finds the keys of the current column's kept rows, and sets each row's key to its index among
 * them. It adds to the column's exact groups. `set` starts as zeros, and must always be cleared. */
nn_status ori_collect_keys(ori_fit *fit, ori_column *column, size_t maximum, ori_key_set *set);
nn_status ori_report_spellings(ori_fit *fit, const ori_column *column, const ori_key_set *set);
void ori_key_set_clear(ori_key_set *set);

/* ---- fit_numbers.c, fit_categories.c and fit_targets.c ---- */

/* Each fits the current column. `is_explicit` says that the user gave the role. */
nn_status ori_fit_numbers(ori_fit *fit, ori_column *column, bool is_explicit);
nn_status ori_fit_categories(ori_fit *fit, ori_column *column, bool is_explicit);

/* Each extends a fitted column with the current one, for nn_encoder_update. */
nn_status ori_update_scale(ori_fit *fit, ori_column *column);
nn_status ori_update_categories(ori_fit *fit, ori_column *column);

/* Fits all the targets, and the task. `sources` is as for ori_fit_rows. */
nn_status ori_fit_targets(ori_fit *fit, const size_t *sources);

#endif
