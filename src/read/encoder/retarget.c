/* Other targets for an encoder that has learnt, so that a model's first layers can be kept. */
#include <stdlib.h>
#include <string.h>

#include "encoder/fit.h"

static bool reserve_columns(nn_encoder *encoder, size_t more) {
    nn_encoder old = *encoder;
    if (!ori_encoder_allocate(encoder, old.column_count + more)) {
        free(encoder->columns);
        free(encoder->targets);
        *encoder = old;
        return false;
    }
    memcpy(encoder->columns, old.columns, old.column_count * sizeof *old.columns);
    encoder->column_count = old.column_count;
    encoder->target_count = 0;
    for (size_t i = 0; i < old.target_count; i++) {
        ori_column_reset(&encoder->columns[old.targets[i]]);
        ori_summarise(&encoder->columns[old.targets[i]],
                      "left out: the target of an earlier model");
    }
    free(old.columns);
    free(old.targets);
    return true;
}

static nn_status add_target(nn_encoder *encoder, const nn_table *table, size_t source) {
    size_t index = 0;
    for (; index < encoder->column_count; index++) {
        size_t match = 0;
        ORI_TRY(ori_table_match(table, encoder->columns[index].name, &match));
        if (match == source) {
            break;
        }
    }
    ori_column *column = &encoder->columns[index];
    if (index == encoder->column_count) {
        encoder->column_count++;
        column->name = ori_copy_text(table->headings[source].name);
        if (!column->name) {
            return ORI_OUT_OF_MEMORY_IN(table->path);
        }
    }
    if (column->role != ORI_ROLE_IGNORE) {
        return ORI_FAIL_IN(NN_ERROR_SPEC, table->path,
                           "column \"%.100s\" cannot become a target: it already has the role %s",
                           column->name, ori_role_names[column->role]);
    }
    ori_column_reset(column);
    column->role = ORI_ROLE_TARGET;
    encoder->targets[encoder->target_count++] = index;
    return NN_OK;
}

static nn_status fit_new_targets(ori_fit *fit, const char *const *names, size_t count,
                                 size_t *sources) {
    nn_encoder *encoder = fit->encoder;
    const nn_table *table = fit->table;
    if (!reserve_columns(encoder, count)) {
        return ORI_OUT_OF_MEMORY_IN(table->path);
    }
    ORI_TRY(ori_find_weight_source(encoder, table, sources));
    for (size_t i = 0; i < count; i++) {
        size_t source = 0;
        ORI_TRY(nn_table_find(table, names[i], &source));
        ORI_TRY(add_target(encoder, table, source));
        sources[encoder->targets[i]] = source;
    }
    if (encoder->column_count > ORI_MAX_COLUMNS) {
        return ORI_FAIL_IN(NN_ERROR_LIMIT, table->path, "has too many columns for more targets");
    }
    ORI_TRY(ori_fit_rows(fit, sources, true));
    ori_encoder_arrange(encoder);
    return ori_encoder_write(encoder, table->path);
}

nn_status nn_encoder_retarget(const nn_encoder *source, const nn_table *table,
                              const char *const *targets, size_t count, const char *task,
                              nn_encoder **encoder) {
    ORI_REQUIRE_RESULT(encoder);
    ORI_REQUIRE(source);
    ORI_REQUIRE(table);
    ORI_REQUIRE(targets);
    if (!source->text) {
        return ORI_FAIL_IN(NN_ERROR_STATE, __func__, "the encoder has not learnt yet");
    }
    if (count == 0 || count > table->columns) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, __func__, "%zu targets are not from 1 to %zu", count,
                           table->columns);
    }
    int chosen = ORI_ANY_TASK;
    ORI_TRY(task ? ori_choose("task", task, ori_task_names, &chosen) : NN_OK);
    nn_encoder *result = nullptr;
    ORI_TRY(ori_encoder_copy(source, &result));
    result->task = chosen;
    /* Without a setting, totals are skipped, as they are when `source` encodes this table. */
    result->totals = result->totals ? result->totals : ORI_SKIP_TOTALS;

    ori_fit_hints hints = {.is_retargeting = true};
    ori_fit fit = ori_fit_start(result, table, &hints);
    size_t *sources = nullptr;
    nn_status status = ORI_NEW(sources, result->column_count + count);
    status = status ? status : fit_new_targets(&fit, targets, count, sources);
    ori_free(sources);
    ori_fit_clear(&fit);
    ori_fit_hints_clear(&hints);
    if (status) {
        nn_encoder_destroy(result);
        return status;
    }
    *encoder = result;
    return NN_OK;
}
