/* Turns tables and records into inputs. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <origann/model.h>
#include <origann/predict.h>

#include "encoder/keys.h"
#include "encoder/targets.h"

static const double clip_start = 3;    /* in spreads from the median */
static const double clip_headroom = 3; /* so that no input passes 6 */

/* One pass over a table. Each of the last four may be NULL. */
typedef struct pass {
    const nn_encoder *encoder;
    const nn_table *table;
    size_t *sources; /* the table's column for each of the encoder's */
    ori_fields fields;
    const bool *kept;
    float *inputs;        /* zeros, from the first row of the block at hand */
    size_t *out_of_range; /* for each of the encoder's columns */
    size_t *unseen;       /* likewise, in the same allocation */
} pass;

static nn_status bind_column(pass *work, size_t index, bool *taken) {
    const ori_column *column = &work->encoder->columns[index];
    size_t *source = &work->sources[index];
    if (column->role == ORI_ROLE_WEIGHT) {
        ORI_TRY(ori_table_match(work->table, column->name, source));
        if (*source == ORI_NO_COLUMN) {
            return NN_OK;
        }
    }
    ORI_TRY(nn_table_find(work->table, column->name, source));
    if (taken[*source]) {
        return ORI_FAIL_IN(NN_ERROR_DATA, work->table->path,
                           "has one column \"%.100s\", and the model has two of nearly that name",
                           work->table->headings[*source].name);
    }
    taken[*source] = true;
    return NN_OK;
}

/* `end_pass` must follow, after a failure too. */
static nn_status start_pass(pass *work, bool inputs, bool with_targets) {
    const nn_encoder *encoder = work->encoder;
    if (!encoder->text) {
        return ORI_FAIL_IN(NN_ERROR_STATE, "encoder", "has not learnt from a table yet");
    }
    work->sources = calloc(encoder->column_count, sizeof *work->sources);
    bool *taken = calloc(work->table->columns + 1, sizeof *taken);
    nn_status status = work->sources && taken ? NN_OK : ORI_OUT_OF_MEMORY_IN(work->table->path);
    for (size_t i = 0; !status && i < encoder->column_count; i++) {
        const ori_column *column = &encoder->columns[i];
        work->sources[i] = ORI_NO_COLUMN;
        if (column->role != ORI_ROLE_IGNORE &&
            (ori_column_is_input(column) ? inputs : with_targets)) {
            status = bind_column(work, i, taken);
        }
    }
    free(taken);
    return status;
}

static nn_status read_targets(pass *work, nn_encode what, ori_targets *targets) {
    const nn_encoder *encoder = work->encoder;
    ori_totals totals = encoder->totals == ORI_KEEP_TOTALS ? ORI_KEEP_TOTALS : ORI_SKIP_TOTALS;
    ORI_TRY(what == NN_ENCODE_ALL_TARGET_ROWS
                ? ori_targets_keep_all_rows(work->table, targets)
                : ori_targets_select_rows(encoder, work->table, work->sources, totals, targets));
    work->kept = targets->kept;
    ORI_TRY(ori_targets_read(encoder, work->table, work->sources, targets));
    return ori_targets_read_weights(encoder, work->table, work->sources, targets);
}

static nn_status check_encode_mode(nn_encode what) {
    return what == NN_ENCODE_INPUTS_ONLY || what == NN_ENCODE_WITH_TARGETS ||
                   what == NN_ENCODE_ALL_TARGET_ROWS
               ? NN_OK
               : ORI_FAIL_IN(NN_ERROR_ARGUMENT, "encoder", "%d is no nn_encode", (int)what);
}

static void end_pass(pass *work) {
    free(work->sources);
    ori_free(work->out_of_range);
    ori_fields_clear(&work->fields);
}

/* Beyond clip_start the curve leaves the diagonal with the same slope, and levels off. */
static float scale(double value, const ori_column *column, bool clip) {
    double scaled = (value - column->center) / column->spread;
    if (fabs(scaled) <= clip_start) {
        return (float)scaled;
    }
    double size = fmin(fabs(scaled), FLT_MAX);
    double excess = size - clip_start;
    size = clip ? clip_start + clip_headroom * excess / (clip_headroom + excess) : size;
    return (float)copysign(size, scaled);
}

static void put_number(const ori_column *column, double value, bool missing, bool clip,
                       float *row) {
    float *next = row + column->first;
    if (column->spread > 0) {
        *next++ = scale(missing ? column->fill : value, column, clip);
    }
    for (int feature = 0; !missing && column->waves >> feature; feature++) {
        if (column->waves >> feature & 1) {
            *next++ = (float)ori_get_cyclical_feature(value, feature);
        }
    }
    if (column->flagged) {
        row[column->flag] = missing;
    }
}

static nn_status encode_numbers(pass *work, size_t index) {
    const nn_encoder *encoder = work->encoder;
    const ori_column *column = &encoder->columns[index];
    const ori_fields *fields = &work->fields;
    bool booleans = (column->low == 0 || column->low == 1) &&
                    (column->high == 0 || column->high == 1) &&
                    (column->two_valued || column->low == column->high);
    bool clip = !encoder->raw && !encoder->unclipped;
    double margin = column->high / 2 - column->low / 2;
    float *inputs = work->inputs;
    for (size_t row = 0; row < fields->rows; row++) {
        if (work->kept && !work->kept[fields->first_row + row]) {
            continue;
        }
        ori_kind kind = fields->kinds[row];
        double value = fields->values[row];
        bool fits = ori_kind_fits(kind, column->role, booleans);
        if (!fits && kind != ORI_MISSING &&
            (!column->words_are_missing || ori_kind_is_ambiguous(kind))) {
            return TYPE_MISMATCH_FAILURE(fields, row, column->role,
                                         ", as this column was in training");
        }
        if (inputs) {
            put_number(column, value, !fits, clip, inputs);
            inputs += encoder->inputs;
        }
        if (work->out_of_range && fits && !column->pending) {
            work->out_of_range[index] +=
                value < column->low - margin || value > column->high + margin;
        }
    }
    return NN_OK;
}

static void put_key(const ori_column *column, uint32_t key, float *row) {
    if (column->role == ORI_ROLE_ID) {
        row[column->first] = key < column->keys.count ? (float)(key + 1) : 0;
    } else if (key == ORI_MISSING_KEY) {
        if (column->flagged) {
            row[column->flag] = 1;
        }
    } else if (key < column->slots || column->pooled) {
        row[column->first + (key < column->slots ? key : column->values - 1)] = 1;
    }
}

static nn_status encode_keys(pass *work, size_t index) {
    const ori_column *column = &work->encoder->columns[index];
    ori_fields *fields = &work->fields;
    ORI_TRY(ori_fields_match(fields, column));
    float *inputs = work->inputs;
    for (size_t row = 0; row < fields->rows; row++) {
        if (work->kept && !work->kept[fields->first_row + row]) {
            continue;
        }
        if (inputs) {
            put_key(column, fields->keys[row], inputs);
            inputs += work->encoder->inputs;
        }
        if (work->unseen) {
            work->unseen[index] += fields->keys[row] == ORI_NO_STRING && !column->partial;
        }
    }
    return NN_OK;
}

static nn_status encode_block(pass *work, size_t block) {
    const nn_encoder *encoder = work->encoder;
    for (size_t i = 0; i < encoder->column_count; i++) {
        const ori_column *column = &encoder->columns[i];
        if (ori_column_is_input(column)) {
            ORI_TRY(ori_fields_read(&work->fields, encoder, column, work->table, work->sources[i],
                                    block, 1));
            ORI_TRY(ori_column_is_keyed(column) ? encode_keys(work, i) : encode_numbers(work, i));
        }
    }
    const ori_block *done = &work->table->blocks[block];
    for (size_t row = done->first_row; work->inputs && row < done->first_row + done->rows; row++) {
        work->inputs += !work->kept || work->kept[row] ? encoder->inputs : 0;
    }
    return NN_OK;
}

/* `consumed` is the table again if its blocks are to be freed, and else NULL. */
static nn_status make_dataset(pass *work, size_t rows, nn_table *consumed, nn_dataset **data) {
    const nn_table *table = work->table;
    size_t width = work->encoder->inputs;
    if (rows == 0) {
        return ORI_FAIL_IN(NN_ERROR_DATA, table->path,
                           "no row has all its targets and a weight above 0");
    }
    float *inputs = work->inputs = calloc(rows, width * sizeof *inputs);
    if (!inputs) {
        return ORI_FAIL_IN(NN_ERROR_MEMORY, table->path, "out of memory for %zu rows of %zu inputs",
                           rows, width);
    }
    nn_status status = NN_OK;
    for (size_t i = 0; !status && i < table->block_count; i++) {
        status = encode_block(work, i);
        if (consumed) {
            ori_block_clear(&consumed->blocks[i], consumed->columns);
        }
    }
    if (!status) {
        status = ori_prefix_path(
            nn_dataset_wrap(inputs, NN_F32, rows, width, width, free, inputs, data), table->path);
    }
    if (status) {
        free(inputs);
        return status;
    }
    return nn_dataset_set_encoding(*data, work->encoder->text);
}

static nn_status encode_table(const nn_encoder *encoder, const nn_table *table, nn_encode what,
                              nn_table *consumed, nn_dataset **data) {
    ORI_REQUIRE_RESULT(data);
    ORI_REQUIRE(encoder);
    ORI_REQUIRE(table);
    ORI_TRY(check_encode_mode(what));
    pass work = {.encoder = encoder, .table = table};
    ori_targets targets = {};
    bool with_targets = what != NN_ENCODE_INPUTS_ONLY;
    nn_status status = start_pass(&work, true, with_targets);
    if (!status && with_targets) {
        status = read_targets(&work, what, &targets);
    }
    if (!status) {
        status = make_dataset(&work, with_targets ? targets.rows : table->rows, consumed, data);
    }
    if (!status && with_targets) {
        status = ori_prefix_path(ori_targets_attach(&targets, encoder, *data), table->path);
    }
    ori_targets_clear(&targets);
    end_pass(&work);
    if (status) {
        nn_dataset_destroy(*data);
        *data = nullptr;
    }
    return status;
}

nn_status nn_encoder_encode(const nn_encoder *encoder, const nn_table *table, nn_encode what,
                            nn_dataset **data) {
    return encode_table(encoder, table, what, nullptr, data);
}

nn_status nn_encoder_consume(const nn_encoder *encoder, nn_table *table, nn_encode what,
                             nn_dataset **data) {
    nn_status status = encode_table(encoder, table, what, table, data);
    nn_table_destroy(table);
    return status;
}

static nn_status check_capacity(size_t capacity, size_t needed, const char *call) {
    return capacity < needed
               ? ORI_FAIL_IN(NN_ERROR_ARGUMENT, call,
                             "the output has room for %zu values, and needs %zu", capacity, needed)
               : NN_OK;
}

nn_status nn_encoder_get_kept_rows(const nn_encoder *encoder, const nn_table *table, size_t *rows,
                                   size_t capacity, size_t *count) {
    ORI_REQUIRE(encoder);
    ORI_REQUIRE(table);
    count = count ? count : &(size_t){};
    pass work = {.encoder = encoder, .table = table};
    ori_targets targets = {};
    nn_status status = start_pass(&work, false, true);
    status = status ? status : read_targets(&work, NN_ENCODE_WITH_TARGETS, &targets);
    if (!status && rows) {
        status = check_capacity(capacity, targets.rows, __func__);
    }
    for (size_t row = 0; !status && rows && row < table->rows; row++) {
        if (targets.kept[row]) {
            *rows++ = row;
        }
    }
    *count = status ? *count : targets.rows;
    ori_targets_clear(&targets);
    end_pass(&work);
    return status;
}

/* Starts the pass, and sets its counts. */
static nn_status count_unusual(pass *work, nn_encode what, ori_targets *targets) {
    size_t count = work->encoder->column_count;
    ORI_TRY(start_pass(work, true, what != NN_ENCODE_INPUTS_ONLY));
    ORI_TRY(what != NN_ENCODE_INPUTS_ONLY ? read_targets(work, what, targets) : NN_OK);
    ORI_TRY(ORI_NEW(work->out_of_range, 2 * count));
    work->unseen = work->out_of_range + count;
    for (size_t i = 0; i < work->table->block_count; i++) {
        ORI_TRY(encode_block(work, i));
    }
    return NN_OK;
}

nn_status nn_encoder_count_unusual(const nn_encoder *encoder, const nn_table *table,
                                   size_t *far_out, size_t *unseen, size_t capacity) {
    ORI_REQUIRE(encoder);
    ORI_REQUIRE(table);
    ORI_REQUIRE(far_out);
    ORI_REQUIRE(unseen);
    ORI_TRY(check_capacity(capacity, encoder->column_count, __func__));
    pass work = {.encoder = encoder, .table = table};
    nn_status status = count_unusual(&work, NN_ENCODE_INPUTS_ONLY, nullptr);
    for (size_t i = 0; !status && i < encoder->column_count; i++) {
        far_out[i] += work.out_of_range[i];
        unseen[i] += work.unseen[i];
    }
    end_pass(&work);
    return status;
}

static nn_status report_unusual(const pass *work, nn_diagnostics *diagnostics) {
    for (size_t i = 0; i < work->encoder->column_count; i++) {
        const char *name = work->encoder->columns[i].name;
        if (work->out_of_range[i]) {
            ORI_TRY(nn_diagnostics_add(diagnostics, "out_of_range", name, work->out_of_range[i],
                                       "values far outside the training range"));
        }
        if (work->unseen[i]) {
            ORI_TRY(nn_diagnostics_add(diagnostics, "unseen_category", name, work->unseen[i],
                                       "categories that training did not see"));
        }
    }
    return NN_OK;
}

nn_status nn_encoder_get_table_diagnostics(const nn_encoder *encoder, const nn_table *table,
                                           nn_encode what, nn_diagnostics *diagnostics) {
    ORI_REQUIRE(encoder);
    ORI_REQUIRE(table);
    ORI_REQUIRE(diagnostics);
    ORI_TRY(check_encode_mode(what));
    pass work = {.encoder = encoder, .table = table};
    ori_targets targets = {};
    nn_status status = count_unusual(&work, what, &targets);
    status = status ? status : report_unusual(&work, diagnostics);
    status = status ? status : ori_skipped_rows_report(&targets.skipped, diagnostics);
    ori_targets_clear(&targets);
    end_pass(&work);
    return status;
}

nn_status nn_encoder_encode_record(const nn_encoder *encoder, const char *const *names,
                                   const char *const *values, size_t count, float *inputs,
                                   size_t capacity) {
    ORI_REQUIRE(encoder);
    ORI_REQUIRE(names);
    ORI_REQUIRE(values);
    ORI_REQUIRE(inputs);
    ORI_TRY(check_capacity(capacity, encoder->inputs, __func__));
    nn_table *table = nullptr;
    ORI_TRY(ori_table_create_rows("record", 1, &table));
    nn_status status = NN_OK;
    for (size_t i = 0; !status && i < count; i++) {
        status = nn_table_add_text(table, names[i], &values[i], 1);
    }
    /* One field is too little to tell the decimal separator of another. */
    table->evidence &= ~(unsigned)ORI_DECIMAL_EVIDENCE;
    pass work = {.encoder = encoder, .table = table, .inputs = inputs};
    status = status ? status : start_pass(&work, true, false);
    if (!status) {
        memset(inputs, 0, encoder->inputs * sizeof *inputs);
        status = encode_block(&work, 0);
    }
    end_pass(&work);
    nn_table_destroy(table);
    return status;
}

nn_status nn_predict_record(const nn_model *model, const nn_encoder *encoder,
                            const char *const *names, const char *const *values, size_t count,
                            float *outputs, size_t capacity) {
    ORI_REQUIRE(model);
    ORI_REQUIRE(encoder);
    const char *kept = nn_model_encoding(model);
    if (kept && encoder->text && strncmp(kept, encoder->text, strcspn(kept, "\n")) != 0) {
        return ORI_FAIL_IN(NN_ERROR_DATA, __func__, "the encoder is not the model's own");
    }
    size_t width = encoder->inputs;
    float *inputs = calloc(width + 1, sizeof *inputs);
    if (!inputs) {
        return ORI_OUT_OF_MEMORY_IN(__func__);
    }
    nn_status status = nn_encoder_encode_record(encoder, names, values, count, inputs, width);
    status = status ? status : nn_predict(model, inputs, 1, width, width, outputs, capacity);
    free(inputs);
    return status;
}
