#include "encoder/targets.h"

#include <float.h>
#include <stdlib.h>

#include "encoder/keys.h"
#include "encoder/totals.h"

static constexpr size_t MAX_LISTED_ROWS = 8;

void ori_targets_clear(ori_targets *targets) {
    free(targets->kept);
    free(targets->numbers);
    free(targets->names);
    free(targets->weights);
    ori_string_pool_clear(&targets->unseen_labels);
}

static size_t find_weight_column(const nn_encoder *encoder) {
    for (size_t i = 0; i < encoder->column_count; i++) {
        if (encoder->columns[i].role == ORI_ROLE_WEIGHT) {
            return i;
        }
    }
    return ORI_NO_COLUMN;
}

nn_status ori_find_weight_source(const nn_encoder *encoder, const nn_table *table,
                                 size_t *sources) {
    for (size_t i = 0; i < encoder->column_count; i++) {
        sources[i] = ORI_NO_COLUMN;
    }
    size_t index = find_weight_column(encoder);
    if (index == ORI_NO_COLUMN) {
        return NN_OK;
    }
    const char *name = encoder->columns[index].name;
    ORI_TRY(ori_table_match(table, name, &sources[index]));
    return sources[index] == ORI_NO_COLUMN ? NN_OK : nn_table_find(table, name, &sources[index]);
}

/* Reads no rows if the table has no weights. */
static nn_status read_weight_fields(const nn_encoder *encoder, const nn_table *table,
                                    const size_t *sources, ori_fields *fields) {
    size_t index = find_weight_column(encoder);
    return index == ORI_NO_COLUMN || sources[index] == ORI_NO_COLUMN
               ? NN_OK
               : ori_fields_read_all(fields, encoder, &encoder->columns[index], table,
                                     sources[index]);
}

static void skip_row(ori_targets *targets, size_t row, size_t *skipped_count) {
    *skipped_count += targets->kept[row];
    targets->rows -= targets->kept[row];
    targets->kept[row] = false;
}

static bool has_targets(const nn_encoder *encoder, const nn_table *table, const size_t *sources,
                        size_t row) {
    for (size_t i = 0; i < encoder->target_count; i++) {
        char number[ORI_NUMBER_BYTES];
        if (!*ori_table_text(table, row, sources[encoder->targets[i]], number)) {
            return false;
        }
    }
    return true;
}

static nn_status skip_totals(const nn_encoder *encoder, const nn_table *table,
                             const size_t *sources, ori_totals totals, const bool *is_total,
                             ori_targets *targets) {
    char list[200] = "";
    size_t count = 0;
    size_t line = 0;
    for (size_t row = 0, length = 0; row < table->rows; row++) {
        if (!is_total[row] || !targets->kept[row]) {
            continue;
        }
        skip_row(targets, row, &targets->skipped.totals);
        if (has_targets(encoder, table, sources, row) && ++count <= MAX_LISTED_ROWS) {
            line = nn_table_line(table, row);
            length += ori_format(list + length, sizeof list - length, "%s%zu", length ? ", " : "",
                                 line ? line : row);
        }
    }
    if (totals != ORI_REJECT_TOTALS || count == 0) {
        return NN_OK;
    }
    return ORI_FAIL_IN(
        NN_ERROR_DATA, table->path,
        "%s%s %s%s hold%s totals of other rows: delete such rows, or set totals to skip or keep",
        line ? "line" : "row", count > 1 ? "s" : "", list,
        count > MAX_LISTED_ROWS ? " and more" : "", count > 1 ? "" : "s");
}

nn_status ori_targets_keep_all_rows(const nn_table *table, ori_targets *targets) {
    targets->kept = malloc(table->rows * sizeof *targets->kept);
    if (!targets->kept) {
        return ORI_OUT_OF_MEMORY_IN(table->path);
    }
    targets->rows = table->rows;
    for (size_t row = 0; row < table->rows; row++) {
        targets->kept[row] = true;
    }
    return NN_OK;
}

nn_status ori_targets_select_rows(const nn_encoder *encoder, const nn_table *table,
                                  const size_t *sources, ori_totals totals, ori_targets *targets) {
    ORI_TRY(ori_targets_keep_all_rows(table, targets));
    ori_fields weights = {};
    nn_status status = read_weight_fields(encoder, table, sources, &weights);
    for (size_t row = 0; !status && weights.rows && row < table->rows; row++) {
        if (weights.kinds[row] == ORI_NUMBER && weights.values[row] == 0) {
            skip_row(targets, row, &targets->skipped.zero_weight);
        }
    }
    ori_fields_clear(&weights);
    if (status || totals == ORI_KEEP_TOTALS) {
        return status;
    }
    bool *is_total = nullptr;
    ORI_TRY(ORI_NEW(is_total, table->rows));
    status = ori_find_total_rows(encoder, table, sources, is_total);
    status = status ? status : skip_totals(encoder, table, sources, totals, is_total, targets);
    ori_free(is_total);
    return status;
}

/* Fills one of `count` columns of numbers, for all the table's rows. */
static nn_status read_numbers(const ori_fields *fields, size_t index, size_t count, bool yes_no,
                              ori_targets *targets) {
    bool booleans = yes_no || ori_fields_are_yes_no(fields, targets->kept);
    for (size_t row = 0; row < fields->rows; row++) {
        ori_kind kind = fields->kinds[row];
        double value = fields->values[row];
        if (kind == ORI_MISSING || !targets->kept[row]) {
            skip_row(targets, row, &targets->skipped.missing_target);
        } else if (!ori_kind_fits(kind, ORI_ROLE_NUMBER, booleans)) {
            return TYPE_MISMATCH_FAILURE(fields, row, ORI_ROLE_NUMBER,
                                         ", which this target must be");
        } else if (yes_no && value != 0 && value != 1) {
            return FIELD_FAILURE(
                fields->table, row, fields->column,
                "is not 0 or 1, which each of several targets to classify must be");
        }
        targets->numbers[row * count + index] = value;
    }
    return NN_OK;
}

/* A class that training did not see keeps its own spelling. */
static nn_status read_names(ori_fields *fields, const ori_column *column, ori_targets *targets) {
    ORI_TRY(ori_fields_match(fields, column));
    uint32_t known = column->keys.count;
    for (size_t row = 0; row < fields->rows; row++) {
        if (fields->keys[row] == ORI_NO_STRING) {
            char number[ORI_NUMBER_BYTES];
            const char *text = ori_table_text(fields->table, row, fields->column, number);
            size_t length = ori_trim(&text);
            uint32_t index = ori_string_pool_add(&targets->unseen_labels, text, length);
            if (index == ORI_NO_STRING) {
                return ORI_OUT_OF_MEMORY_IN(fields->table->path);
            }
            fields->keys[row] = known + index;
        }
    }
    for (size_t row = 0, count = 0; row < fields->rows; row++) {
        uint32_t key = fields->keys[row];
        if (key == ORI_MISSING_KEY || !targets->kept[row]) {
            skip_row(targets, row, &targets->skipped.missing_target);
        } else {
            targets->names[count++] =
                key < known ? ori_string_pool_get(&column->spellings, key)
                            : ori_string_pool_get(&targets->unseen_labels, key - known);
        }
    }
    return NN_OK;
}

static nn_status read_weights(const ori_fields *fields, ori_targets *targets) {
    targets->weights = calloc(fields->rows, sizeof *targets->weights);
    if (!targets->weights) {
        return ORI_OUT_OF_MEMORY_IN(fields->table->path);
    }
    for (size_t row = 0, count = 0; row < fields->rows; row++) {
        double value = fields->values[row];
        if (!targets->kept[row]) {
            continue;
        }
        if (!ori_kind_fits(fields->kinds[row], ORI_ROLE_NUMBER, false)) {
            return TYPE_MISMATCH_FAILURE(fields, row, ORI_ROLE_NUMBER, ", which a weight must be");
        }
        if (value < 0 || value > FLT_MAX) {
            return FIELD_FAILURE(fields->table, row, fields->column,
                                 "is not from 0 to 3e38, which a weight must be");
        }
        targets->weights[count++] = (float)value;
    }
    return NN_OK;
}

static nn_status read_columns(const nn_encoder *encoder, const nn_table *table,
                              const size_t *sources, ori_fields *fields, ori_targets *targets) {
    size_t count = encoder->target_count;
    bool yes_no = count > 1 && encoder->task == ORI_CLASSIFY;
    for (size_t i = 0; i < count; i++) {
        const ori_column *column = &encoder->columns[encoder->targets[i]];
        ORI_TRY(ori_fields_read_all(fields, encoder, column, table, sources[encoder->targets[i]]));
        ORI_TRY(targets->names ? read_names(fields, column, targets)
                               : read_numbers(fields, i, count, yes_no, targets));
    }
    for (size_t row = 0, kept_count = 0; targets->numbers && row < table->rows; row++) {
        for (size_t i = 0; targets->kept[row] && i < count; i++) {
            targets->numbers[kept_count * count + i] = targets->numbers[row * count + i];
        }
        kept_count += targets->kept[row];
    }
    return NN_OK;
}

nn_status ori_targets_read_weights(const nn_encoder *encoder, const nn_table *table,
                                   const size_t *sources, ori_targets *targets) {
    ori_fields fields = {};
    nn_status status = read_weight_fields(encoder, table, sources, &fields);
    if (!status && fields.rows) {
        status = read_weights(&fields, targets);
    }
    ori_fields_clear(&fields);
    return status;
}

nn_status ori_targets_read(const nn_encoder *encoder, const nn_table *table, const size_t *sources,
                           ori_targets *targets) {
    size_t count = encoder->target_count;
    if (count && encoder->columns[encoder->targets[0]].keys.count) {
        targets->names = calloc(table->rows, sizeof *targets->names);
    } else if (count) {
        targets->numbers = calloc(table->rows, count * sizeof *targets->numbers);
    }
    if (count && !targets->names && !targets->numbers) {
        return ORI_OUT_OF_MEMORY_IN(table->path);
    }
    ori_fields fields = {};
    nn_status status = read_columns(encoder, table, sources, &fields, targets);
    ori_fields_clear(&fields);
    return status;
}

nn_status ori_targets_attach(const ori_targets *targets, const nn_encoder *encoder,
                             nn_dataset *data) {
    size_t count = encoder->target_count;
    if (targets->names) {
        ORI_TRY(nn_dataset_set_label_names(data, targets->names, targets->rows));
    } else if (count == 1 && encoder->task == ORI_CLASSIFY) {
        ORI_TRY(nn_dataset_set_label_numbers(data, targets->numbers, targets->rows));
    } else if (count) {
        ORI_TRY(
            nn_dataset_set_targets(data, targets->numbers, NN_F64, targets->rows, count, count));
    }
    return targets->weights ? nn_dataset_set_row_weights(data, targets->weights, targets->rows)
                            : NN_OK;
}
