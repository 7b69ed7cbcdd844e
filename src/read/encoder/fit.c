/* Gives each column of a table its role, and learns it. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "encoder/fit.h"

enum {
    MAX_SLOTS = 100,
    MIN_SLOTS = 10,
    SLOT_BUDGET = 1 << 29, /* rows x columns x slots, above which a column gets fewer */
    RARE_KEY_BYTES = 2000000
};

static nn_status assign_role(nn_encoder *encoder, const nn_table *table, size_t index, int role) {
    ori_column *column = &encoder->columns[index];
    if (column->role != ORI_ROLE_AUTO && column->role != role) {
        return ORI_FAIL_IN(NN_ERROR_SPEC, table->path,
                           "column \"%.100s\" was given two roles: %s and %s", column->name,
                           ori_role_names[column->role], ori_role_names[role]);
    }
    if (column->role == ORI_ROLE_AUTO && role == ORI_ROLE_TARGET) {
        encoder->targets[encoder->target_count++] = index;
    }
    column->role = role;
    return NN_OK;
}

static nn_status apply_override(nn_encoder *encoder, const nn_table *table,
                                const ori_role_override *override) {
    size_t index = 0;
    nn_status status = nn_table_find(table, override->name, &index);
    if (status != NN_ERROR_DATA || override->role != ORI_ROLE_IGNORE) {
        return status ? status : assign_role(encoder, table, index, override->role);
    }
    /* Columns that share a name can be ignored together. */
    ORI_TRY(ori_table_match(table, override->name, &index));
    for (; index != ORI_NO_COLUMN; index = table->headings[index].twin) {
        ORI_TRY(assign_role(encoder, table, index, override->role));
        status = NN_OK;
    }
    return status;
}

static nn_status assign_roles(nn_encoder *encoder, const nn_table *table) {
    for (size_t i = 0; i < table->columns; i++) {
        encoder->columns[i].role = ORI_ROLE_AUTO;
        encoder->columns[i].name = ori_copy_text(table->headings[i].name);
        if (!encoder->columns[i].name) {
            return ORI_OUT_OF_MEMORY_IN(table->path);
        }
    }
    for (size_t i = 0; i < encoder->override_count; i++) {
        ORI_TRY(apply_override(encoder, table, &encoder->overrides[i]));
    }
    size_t weights = 0;
    for (size_t i = 0; i < table->columns; i++) {
        weights += encoder->columns[i].role == ORI_ROLE_WEIGHT;
    }
    return weights > 1
               ? ORI_FAIL_IN(NN_ERROR_SPEC, table->path, "only one column can be the weight")
               : NN_OK;
}

ori_fit ori_fit_start(nn_encoder *encoder, const nn_table *table, ori_fit_hints *hints) {
    return (ori_fit){
        .encoder = encoder, .table = table, .hints = hints, .rare_key_capacity = RARE_KEY_BYTES};
}

void ori_fit_clear(ori_fit *fit) {
    ori_targets_clear(&fit->targets);
    ori_fields_clear(&fit->fields);
    ori_free(fit->weights);
}

void ori_fit_hints_clear(ori_fit_hints *hints) {
    ori_string_pool_clear(&hints->detected_codes);
    ori_string_pool_clear(&hints->borderline_codes);
}

void ori_summarise(ori_column *column, const char *format, ...) {
    size_t used = strlen(column->summary);
    va_list arguments;
    va_start(arguments, format);
    ori_vformat(column->summary + used, sizeof column->summary - used, format, arguments);
    va_end(arguments);
}

nn_status ori_leave_out(ori_fit *fit, ori_column *column, const char *reason, const char *advice) {
    ori_column_reset(column);
    ori_summarise(column, "left out: %s", reason);
    return advice ? ori_encoder_add_diagnostic(fit->encoder, "column_left_out", column, 0, "%s%s",
                                               column->summary, advice)
                  : NN_OK;
}

/* Weights count as repeats of a row. If all are multiples of the smallest, that is one repeat, and
 * otherwise their mean is, so that their scale never matters. */
static nn_status normalize_weights(ori_fit *fit) {
    const ori_targets *targets = &fit->targets;
    double smallest = INFINITY;
    double sum = 0;
    for (size_t i = 0; i < targets->rows; i++) {
        smallest = fmin(smallest, targets->weights[i]);
        sum += targets->weights[i];
    }
    bool are_multiples = smallest > 0;
    for (size_t i = 0; are_multiples && i < targets->rows; i++) {
        are_multiples = ori_is_whole(targets->weights[i] / smallest) &&
                        targets->weights[i] <= 0x1p24 * smallest;
    }
    double unit = are_multiples ? smallest : fmax(sum / (double)targets->rows, DBL_MIN);
    ORI_TRY(ORI_NEW(fit->weights, fit->table->rows));
    for (size_t row = 0, i = 0; row < fit->table->rows; row++) {
        fit->weights[row] = targets->kept[row] ? targets->weights[i++] / unit : 0;
    }
    return NN_OK;
}

nn_status ori_fit_rows(ori_fit *fit, const size_t *sources, bool with_targets) {
    nn_encoder *encoder = fit->encoder;
    const nn_table *table = fit->table;
    ori_targets *targets = &fit->targets;
    ori_totals totals = with_targets ? encoder->totals : ORI_KEEP_TOTALS;
    ORI_TRY(ori_targets_select_rows(encoder, table, sources, totals, targets));
    fit->kept = targets->kept;
    if (with_targets) {
        if (targets->rows == 0) {
            return ORI_FAIL_IN(NN_ERROR_DATA, table->path, "every row has a weight of 0");
        }
        ORI_TRY(ori_fit_targets(fit, sources));
        ORI_TRY(ori_targets_read(encoder, table, sources, targets));
        if (targets->rows == 0) {
            return ORI_FAIL_IN(NN_ERROR_DATA, table->path, "no row has all its targets");
        }
    }
    encoder->skipped_rows = targets->skipped;
    fit->kept = targets->rows < table->rows ? targets->kept : nullptr;
    ORI_TRY(ori_targets_read_weights(encoder, table, sources, targets));
    return targets->weights ? normalize_weights(fit) : NN_OK;
}

static void reserve_empty_column(ori_column *column) {
    bool is_untyped = column->role == ORI_ROLE_AUTO;
    column->pending = is_untyped ? ORI_PENDING_ROLE : ORI_PENDING_VALUES;
    column->role = is_untyped ? ORI_ROLE_NUMBER : column->role;
    column->reserved = ORI_RESERVED_INPUTS;
    column->flagged = true;
    column->words_are_missing = column->role != ORI_ROLE_CATEGORY;
    ori_summarise(column, "no values yet");
}

nn_status ori_fit_input(ori_fit *fit, ori_column *column, size_t source) {
    ORI_TRY(ori_fit_read_new_column(fit, column, source));
    if (fit->kinds[ORI_MISSING] == fit->rows) {
        if (!fit->encoder->incremental || column->role == ORI_ROLE_ID) {
            return ori_leave_out(fit, column, "no values", "");
        }
        reserve_empty_column(column);
        return NN_OK;
    }
    bool is_explicit = column->role != ORI_ROLE_AUTO;
    if (!is_explicit) {
        ORI_TRY(ori_infer_input_role(fit, &column->role));
    }
    return ori_column_is_keyed(column) ? ori_fit_categories(fit, column, is_explicit)
                                       : ori_fit_numbers(fit, column, is_explicit);
}

static nn_status fit_column(ori_fit *fit, size_t index) {
    ori_column *column = &fit->encoder->columns[index];
    switch (column->role) {
    case ORI_ROLE_TARGET:
        return NN_OK;
    case ORI_ROLE_IGNORE:
        return ori_leave_out(fit, column, "as asked", nullptr);
    case ORI_ROLE_WEIGHT:
        ORI_TRY(ori_fit_read_column(fit, column, index));
        ori_record_style(fit, column);
        ori_summarise(column, "the weight of each row");
        return NN_OK;
    default:
        ORI_TRY(ori_fit_input(fit, column, index));
        /* An input must be found again by its name. */
        return ori_column_is_input(column) ? nn_table_find(fit->table, column->name, &index)
                                           : NN_OK;
    }
}

static nn_status fit_columns(ori_fit *fit) {
    nn_encoder *encoder = fit->encoder;
    const nn_table *table = fit->table;
    if (!ori_encoder_allocate(encoder, table->columns)) {
        return ORI_OUT_OF_MEMORY_IN(table->path);
    }
    ORI_TRY(assign_roles(encoder, table));
    size_t *sources = nullptr;
    ORI_TRY(ORI_NEW(sources, table->columns));
    for (size_t i = 0; i < table->columns; i++) {
        sources[i] = i;
    }
    nn_status status = ori_fit_rows(fit, sources, true);
    ori_free(sources);
    ORI_TRY(status);
    size_t slots = SLOT_BUDGET / fit->targets.rows / table->columns;
    fit->max_slots = ori_min(ori_max(slots, MIN_SLOTS), MAX_SLOTS);
    for (size_t i = 0; i < table->columns; i++) {
        ORI_TRY(fit_column(fit, i));
    }
    ori_encoder_arrange(encoder);
    return NN_OK;
}

/* Whether a value that one column kept turned out to be a code in a later one. */
static bool has_confirmed_code(const ori_fit_hints *hints) {
    for (uint32_t i = 0; i < hints->borderline_codes.count; i++) {
        const char *code = ori_string_pool_get(&hints->borderline_codes, i);
        if (ori_string_pool_find(&hints->detected_codes, code) != ORI_NO_STRING) {
            return true;
        }
    }
    return false;
}

/* Leaves the encoder as it was, unless it finds inputs and has no reason to try again. */
static nn_status try_fitting(nn_encoder *encoder, const nn_table *table, ori_fit_hints *hints) {
    ori_fit fit = ori_fit_start(encoder, table, hints);
    int task = encoder->task;
    ori_string_pool_clear(&hints->borderline_codes);
    nn_status status = fit_columns(&fit);
    ori_fit_clear(&fit);
    if (!status && encoder->inputs > 0 && !has_confirmed_code(hints)) {
        status = ori_encoder_write(encoder, table->path);
    }
    if (!encoder->text) {
        ori_encoder_reset(encoder);
        encoder->task = task;
    }
    return status;
}

nn_status nn_encoder_learn(nn_encoder *encoder, const nn_table *table) {
    ORI_REQUIRE(encoder);
    ORI_REQUIRE(table);
    if (encoder->text) {
        return ORI_FAIL_IN(NN_ERROR_STATE, __func__, "the encoder has already learnt");
    }
    ori_fit_hints hints = {};
    nn_status status = NN_OK;
    for (bool retry = table->columns > 0; retry && !status && !encoder->text;) {
        status = try_fitting(encoder, table, &hints);
        if (!has_confirmed_code(&hints)) {
            /* In a table of 1, 2, 3... and a target alone, those are no row numbers. */
            retry = !hints.keep_row_numbers;
            hints.keep_row_numbers = true;
        }
    }
    ori_fit_hints_clear(&hints);
    return status || encoder->text
               ? status
               : ORI_FAIL_IN(NN_ERROR_DATA, table->path,
                             "has no column to learn from: each is a target, ignored, "
                             "empty, constant, or like an identifier; to use one of the "
                             "last kind, set its role to number or category");
}
