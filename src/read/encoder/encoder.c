#include "encoder/encoder.h"

#include <stdlib.h>
#include <string.h>

const char *const ori_role_names[] = {"ignore", "target", "number", "category",
                                      "date",   "id",     "weight", nullptr};
const char *const ori_task_names[] = {"auto", "classify", "regress", nullptr};

nn_status nn_encoder_create(nn_encoder **encoder) {
    ORI_REQUIRE_RESULT(encoder);
    *encoder = calloc(1, sizeof **encoder);
    return *encoder ? NN_OK : ORI_OUT_OF_MEMORY_IN(__func__);
}

bool ori_encoder_allocate(nn_encoder *encoder, size_t columns) {
    encoder->columns = calloc(columns, sizeof *encoder->columns);
    encoder->targets = calloc(columns, sizeof *encoder->targets);
    encoder->column_count = encoder->columns ? columns : 0;
    return encoder->columns && encoder->targets;
}

void ori_column_reset(ori_column *column) {
    ori_string_pool_clear(&column->missing);
    ori_string_pool_clear(&column->keys);
    ori_string_pool_clear(&column->exact_groups);
    ori_string_pool_clear(&column->period_forms);
    ori_string_pool_clear(&column->spellings);
    *column = (ori_column){.name = column->name};
}

void ori_encoder_reset(nn_encoder *encoder) {
    for (size_t i = 0; i < encoder->column_count; i++) {
        ori_column_reset(&encoder->columns[i]);
        free(encoder->columns[i].name);
    }
    for (size_t i = 0; i < encoder->diagnostic_count; i++) {
        free((void *)encoder->diagnostics[i].text);
    }
    free(encoder->columns);
    free(encoder->targets);
    free(encoder->text);
    encoder->columns = nullptr;
    encoder->targets = nullptr;
    encoder->text = nullptr;
    encoder->column_count = encoder->target_count = encoder->diagnostic_count = 0;
    encoder->inputs = encoder->continuous = 0;
    encoder->skipped_rows = (ori_skipped_rows){};
}

void nn_encoder_destroy(nn_encoder *encoder) {
    if (encoder) {
        ori_encoder_reset(encoder);
        for (size_t i = 0; i < encoder->override_count; i++) {
            free(encoder->overrides[i].name);
        }
        free(encoder->overrides);
        ori_free(encoder->diagnostics);
        ori_string_pool_clear(&encoder->missing);
        ori_string_pool_clear(&encoder->not_missing);
        free(encoder);
    }
}

nn_status ori_encoder_copy(const nn_encoder *source, nn_encoder **encoder) {
    if (!source->text) {
        return ORI_FAIL_IN(NN_ERROR_STATE, "encoder", "has not learnt from a table yet");
    }
    ORI_TRY(nn_encoder_create(encoder));
    if (ori_encoder_read(source->text, *encoder)) {
        nn_encoder_destroy(*encoder);
        *encoder = nullptr;
        return ORI_OUT_OF_MEMORY_IN("encoder");
    }
    (*encoder)->match = source->match;
    (*encoder)->match_labels = source->match_labels;
    (*encoder)->totals = source->totals;
    return NN_OK;
}

nn_status ori_encoder_add_diagnostic(nn_encoder *encoder, const char *code,
                                     const ori_column *column, size_t row_count, const char *format,
                                     ...) {
    char text[ORI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    ori_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    ORI_TRY(ORI_RESERVE(encoder->diagnostics, &encoder->diagnostic_capacity,
                        encoder->diagnostic_count + 1));
    char *copy = ori_copy_text(text);
    if (!copy) {
        return ORI_OUT_OF_MEMORY_IN("encoder");
    }
    encoder->diagnostics[encoder->diagnostic_count++] =
        (ori_fit_diagnostic){code, column ? column->name : nullptr, copy, row_count};
    return NN_OK;
}

nn_status nn_encoder_get_diagnostics(const nn_encoder *encoder, nn_diagnostics *diagnostics) {
    ORI_REQUIRE(encoder);
    ORI_REQUIRE(diagnostics);
    for (size_t i = 0; i < encoder->diagnostic_count; i++) {
        const ori_fit_diagnostic *entry = &encoder->diagnostics[i];
        ORI_TRY(nn_diagnostics_add(diagnostics, entry->code, entry->column, entry->row_count,
                                   entry->text));
    }
    return ori_skipped_rows_report(&encoder->skipped_rows, diagnostics);
}

nn_status ori_skipped_rows_report(const ori_skipped_rows *skipped, nn_diagnostics *diagnostics) {
    const ori_fit_diagnostic entries[] = {
        {"missing_target", nullptr, "skipped rows with no target", skipped->missing_target},
        {"zero_weight", nullptr, "skipped rows with a weight of 0", skipped->zero_weight},
        {"total_row", nullptr, "skipped rows that hold totals of other rows", skipped->totals},
    };
    for (const ori_fit_diagnostic *entry = entries; entry < entries + ORI_COUNT(entries); entry++) {
        if (entry->row_count) {
            ORI_TRY(nn_diagnostics_add(diagnostics, entry->code, nullptr, entry->row_count,
                                       entry->text));
        }
    }
    return NN_OK;
}

size_t ori_column_count_values(const ori_column *column) {
    switch (column->role) {
    case ORI_ROLE_NUMBER:
    case ORI_ROLE_DATE:
        return (column->spread > 0) + (size_t)__builtin_popcountll(column->waves);
    case ORI_ROLE_CATEGORY:
        return column->slots + column->pooled;
    default:
        return column->role == ORI_ROLE_ID;
    }
}

enum {
    CONTINUOUS_ZONE,
    ID_ZONE,
    BINARY_ZONE
};

static int zone_of(const ori_column *column) {
    if (column->role == ORI_ROLE_ID) {
        return ID_ZONE;
    }
    if (column->reserved) {
        return column->reserved == 1 ? CONTINUOUS_ZONE : BINARY_ZONE;
    }
    return column->role == ORI_ROLE_CATEGORY || column->two_valued ? BINARY_ZONE : CONTINUOUS_ZONE;
}

void ori_encoder_arrange(nn_encoder *encoder) {
    encoder->inputs = 0;
    for (int zone = CONTINUOUS_ZONE; zone <= BINARY_ZONE; zone++) {
        for (size_t i = 0; i < encoder->column_count; i++) {
            ori_column *column = &encoder->columns[i];
            if (zone_of(column) == zone) {
                column->first = encoder->inputs;
                column->values =
                    column->reserved ? column->reserved : ori_column_count_values(column);
                encoder->inputs += column->values;
            }
            if (zone == BINARY_ZONE && column->flagged) {
                column->flag = encoder->inputs++;
            }
        }
        if (zone == CONTINUOUS_ZONE) {
            encoder->continuous = encoder->inputs;
        }
    }
}

const char *nn_encoder_encoding(const nn_encoder *encoder) {
    return encoder ? encoder->text : nullptr;
}

size_t nn_encoder_inputs(const nn_encoder *encoder) {
    return encoder ? encoder->inputs : 0;
}

size_t nn_encoder_continuous_inputs(const nn_encoder *encoder) {
    return encoder ? encoder->continuous : 0;
}

size_t nn_encoder_columns(const nn_encoder *encoder) {
    return encoder ? encoder->column_count : 0;
}

static const ori_column *column_at(const nn_encoder *encoder, size_t index) {
    return index < nn_encoder_columns(encoder) ? &encoder->columns[index] : nullptr;
}

const char *nn_encoder_column_name(const nn_encoder *encoder, size_t column) {
    const ori_column *found = column_at(encoder, column);
    return found ? found->name : nullptr;
}

const char *nn_encoder_column_role(const nn_encoder *encoder, size_t column) {
    const ori_column *found = column_at(encoder, column);
    return found ? ori_role_names[found->role] : nullptr;
}

const char *nn_encoder_column_summary(const nn_encoder *encoder, size_t column) {
    const ori_column *found = column_at(encoder, column);
    return found ? found->summary : nullptr;
}

size_t nn_encoder_column_inputs(const nn_encoder *encoder, size_t column) {
    const ori_column *found = column_at(encoder, column);
    return found ? found->values + found->flagged : 0;
}

size_t nn_encoder_column_input(const nn_encoder *encoder, size_t column, size_t index) {
    if (index >= nn_encoder_column_inputs(encoder, column)) {
        return 0;
    }
    const ori_column *found = &encoder->columns[column];
    return index < found->values ? found->first + index : found->flag;
}

size_t nn_encoder_column_categories(const nn_encoder *encoder, size_t column) {
    const ori_column *found = column_at(encoder, column);
    return found && ori_column_is_keyed(found) ? found->keys.count : 0;
}

size_t nn_encoder_targets(const nn_encoder *encoder) {
    return encoder ? encoder->target_count : 0;
}

const char *nn_encoder_target_name(const nn_encoder *encoder, size_t index) {
    return index < nn_encoder_targets(encoder) ? encoder->columns[encoder->targets[index]].name
                                               : nullptr;
}

const char *nn_encoder_task(const nn_encoder *encoder) {
    return nn_encoder_targets(encoder) ? ori_task_names[encoder->task] : nullptr;
}
