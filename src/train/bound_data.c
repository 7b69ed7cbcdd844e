#include "train/bound_data.h"

#include "host/callback.h"

static nn_status check_labels(const ori_bound_data *bound_data, const ori_names *classes) {
    const nn_dataset *data = bound_data->rows.data;
    for (size_t item = 0; item < data->inputs.rows * data->positions; item++) {
        int32_t label = data->labels[item];
        if (bound_data->classes && bound_data->classes[label] < 0) {
            return ORI_FAIL(NN_ERROR_DATA,
                            "row %zu has the label '%s', which is none of the model's %zu classes "
                            "(such as '%s'); the data has %zu",
                            item, data->classes.names[label], classes->count, classes->names[0],
                            data->classes.count);
        }
        if (!bound_data->classes && label >= (int32_t)classes->count) {
            return ORI_FAIL(NN_ERROR_DATA,
                            "row %zu has the label %d, but the model has %zu classes",
                            item / data->positions, label, classes->count);
        }
    }
    return NN_OK;
}

/* Where the model's classes are numbers other than their own indexes, a label could mean either. */
static nn_status check_indices_unambiguous(const ori_names *classes) {
    size_t mismatch = classes->count;
    for (size_t i = classes->count; classes->given && i-- > 0;) {
        const char *end;
        mismatch = ori_read_number(classes->names[i], &end) == (double)i ? mismatch : i;
        if (*end) {
            return NN_OK;
        }
    }
    return mismatch == classes->count
               ? NN_OK
               : ORI_FAIL(NN_ERROR_DATA,
                          "the labels are class indexes, but the model's class %zu is the number "
                          "%s; give them by nn_dataset_set_label_numbers",
                          mismatch, classes->names[mismatch]);
}

nn_status ori_bound_data_bind(const nn_model *model, const ori_names *classes, const nn_loss *loss,
                              const nn_dataset *data, ori_bound_data *bound_data) {
    size_t positions = ori_output_positions(model);
    *bound_data = (ori_bound_data){{data, nullptr, data->inputs.rows},
                                   nullptr,
                                   {data->targets.data, data->targets.type,
                                    data->inputs.rows * positions, model->width, model->width},
                                   positions,
                                   &data->targets};
    ORI_TRY(ori_check_has_targets(data));
    ORI_TRY(ori_encoding_check_same(model->encoding, data->encoding));
    ORI_TRY(ori_model_check_inputs(model, data));
    ORI_TRY(ori_check_targets(model, loss, data->labels,
                              data->labels ? data->positions : data->targets.columns));
    if (data->classes.given) {
        ORI_TRY(ORI_NEW(bound_data->classes, data->classes.count));
        ORI_TRY(ori_names_match(&data->classes, classes, bound_data->classes));
    } else if (data->labels) {
        ORI_TRY(check_indices_unambiguous(classes));
    }
    return data->labels ? check_labels(bound_data, classes) : NN_OK;
}

void ori_bound_data_clear(ori_bound_data *bound_data) {
    ori_free(bound_data->classes);
    *bound_data = (ori_bound_data){};
}

static ori_targets get_targets(const ori_bound_data *bound_data, size_t first) {
    const nn_dataset *data = bound_data->rows.data;
    return (ori_targets){data->labels,         bound_data->classes,    bound_data->target_rows,
                         data->row_weights,    bound_data->rows.order, first,
                         bound_data->positions};
}

nn_status ori_bound_data_run(const ori_bound_data *bound_data, size_t first, size_t rows,
                             nn_context *context, const nn_loss *loss, double divisor,
                             ori_pass_use use, ori_score *score) {
    ori_targets targets = get_targets(bound_data, first);
    ORI_TRY(ori_forward_data(context, bound_data->rows.data, targets.order, first, rows, use));
    return ori_compute_loss(context, loss, &targets, divisor, score);
}

static nn_status check_cancelled(const ori_bound_data *bound_data, size_t row) {
    ORI_HOST_SCOPE;
    return bound_data->should_cancel(bound_data->cancel_user)
               ? ORI_FAIL(NN_ERROR_STATE, "the evaluation was cancelled at row %zu", row)
               : NN_OK;
}

nn_status ori_bound_data_score(const ori_bound_data *bound_data, nn_context *context,
                               const nn_loss *loss, ori_item_visitor *visit, void *user,
                               ori_score *score) {
    *score = (ori_score){};
    for (size_t first = 0; first < bound_data->rows.rows; first += context->executor.max_batch) {
        size_t rows = ori_min(context->executor.max_batch, bound_data->rows.rows - first);
        ORI_TRY(bound_data->should_cancel ? check_cancelled(bound_data, first) : NN_OK);
        ORI_TRY(
            ori_bound_data_run(bound_data, first, rows, context, loss, -1, ORI_TO_PREDICT, score));
        const ori_port *port = ori_get_graph(context->model)->outputs;
        ori_matrix outputs = ori_executor_get_value(&context->executor, port->value).matrix;
        ori_matrix logits = port->logits
                                ? ori_executor_get_value(&context->executor, port->logits).matrix
                                : outputs;
        ori_targets targets = get_targets(bound_data, first);
        for (size_t line = 0; visit && line < outputs.rows; line++) {
            size_t item = context->loss.items[line];
            if (ori_is_item_counted(&targets, item)) {
                visit(user, bound_data, item,
                      ori_row_weight(bound_data->rows.data, ori_get_item_row(&targets, item)),
                      ori_row(&outputs, line), ori_row(&logits, line));
            }
        }
    }
    return NN_OK;
}

size_t ori_get_target_class(const nn_model *model, const ori_bound_data *bound_data, size_t item) {
    ori_targets targets = get_targets(bound_data, 0);
    if (targets.labels) {
        return (size_t)ori_get_item_class(&targets, item);
    }
    if (model->width < model->classes.count) {
        return ori_array_at(&bound_data->targets, item, 0) >= 0.5;
    }
    size_t best = 0;
    for (size_t i = 1; i < model->width; i++) {
        best = ori_array_at(&bound_data->targets, item, i) >
                       ori_array_at(&bound_data->targets, item, best)
                   ? i
                   : best;
    }
    return best;
}

double ori_compute_item_accuracy(const nn_model *model, const ori_bound_data *bound_data,
                                 size_t item, const float *outputs) {
    const nn_dataset *data = bound_data->rows.data;
    if (!ori_is_multilabel(model, data)) {
        return ori_decide(model, outputs) == ori_get_target_class(model, bound_data, item);
    }
    size_t correct_count = 0;
    for (size_t i = 0; i < model->width; i++) {
        correct_count += (outputs[i] >= (float)model->threshold) ==
                         (ori_array_at(&bound_data->targets, item, i) >= 0.5);
    }
    return (double)correct_count / (double)model->width;
}
