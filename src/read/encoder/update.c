/* Lets an incremental encoder learn what its first table could not show. */
#include <stdlib.h>

#include "encoder/fit.h"

/* Fits a column that has had no values yet, within the inputs that it has reserved. */
static nn_status fit_first_values(ori_fit *fit, ori_column *column, size_t source) {
    ori_column fitted = {.name = column->name,
                         .role =
                             column->pending == ORI_PENDING_ROLE ? ORI_ROLE_AUTO : column->role};
    nn_status status = ori_fit_input(fit, &fitted, source);
    if (!status && ori_column_is_input(&fitted)) {
        fitted.reserved = column->reserved;
        fitted.flagged = column->flagged;
        ori_column previous = *column;
        *column = fitted;
        fitted = previous;
    }
    ori_column_reset(&fitted);
    return status;
}

static nn_status update_column(ori_fit *fit, ori_column *column) {
    size_t source = 0;
    ORI_TRY(nn_table_find(fit->table, column->name, &source));
    ORI_TRY(ori_fit_read_column(fit, column, source));
    if (fit->kinds[ORI_MISSING] == fit->rows) {
        return NN_OK;
    }
    switch (column->pending) {
    case ORI_PENDING_SCALE:
        return ori_update_scale(fit, column);
    case ORI_PENDING_VALUES:
    case ORI_PENDING_ROLE:
        return fit_first_values(fit, column, source);
    default:
        return ori_update_categories(fit, column);
    }
}

static nn_status update_columns(ori_fit *fit, size_t *sources) {
    nn_encoder *encoder = fit->encoder;
    ORI_TRY(ori_find_weight_source(encoder, fit->table, sources));
    ORI_TRY(ori_fit_rows(fit, sources, false));
    fit->max_slots = ORI_RESERVED_INPUTS - 1;
    for (size_t i = 0; fit->targets.rows > 0 && i < encoder->column_count; i++) {
        ori_column *column = &encoder->columns[i];
        if (column->pending || (column->role == ORI_ROLE_CATEGORY && column->reserved)) {
            ORI_TRY(update_column(fit, column));
        }
    }
    ori_encoder_arrange(encoder);
    return ori_encoder_write(encoder, fit->table->path);
}

nn_status nn_encoder_update(const nn_encoder *source, const nn_table *table, nn_encoder **encoder) {
    ORI_REQUIRE_RESULT(encoder);
    ORI_REQUIRE(source);
    ORI_REQUIRE(table);
    nn_encoder *result = nullptr;
    ORI_TRY(ori_encoder_copy(source, &result));
    ori_fit_hints hints = {.keep_row_numbers = true};
    ori_fit fit = ori_fit_start(result, table, &hints);
    size_t *sources = nullptr;
    nn_status status = ORI_NEW(sources, result->column_count);
    status = status ? status : update_columns(&fit, sources);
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
