#include "model/loss.h"

#include "util/fpmode.h"

/* It lets probabilities be rounded to a few digits. */
static constexpr float SUM_TOLERANCE = 1e-2F;

nn_status ori_check_loss(const ori_port *output, const nn_loss *loss, bool is_labelled) {
    if (output->task == NN_TASK_NUMBERS && (is_labelled || loss->kind->on_logits)) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "%s need%s a model that ends in softmax or sigmoid",
                        is_labelled ? "class labels" : loss->kind->kind.name,
                        is_labelled ? "" : "s");
    }
    if (loss->class_weights && loss->classes != ori_count_classes(output)) {
        return ORI_FAIL(NN_ERROR_SHAPE, "there are %zu class weights for the model's %zu classes",
                        loss->classes, ori_count_classes(output));
    }
    return NN_OK;
}

nn_status ori_check_targets(const nn_model *model, const nn_loss *loss, bool is_labelled,
                            size_t columns) {
    ORI_TRY(ori_check_loss(ori_get_graph(model)->outputs, loss, is_labelled));
    if (is_labelled && columns != ori_output_positions(model)) {
        return ORI_FAIL(
            NN_ERROR_SHAPE,
            "there are %zu labels for each row, but the model gives the shape %s, which "
            "needs %zu; flatten or a global pooling makes one position of many",
            columns, ori_format_shape(&ori_get_output(model)->shape).text,
            ori_output_positions(model));
    }
    return is_labelled ? NN_OK
                       : ori_check_columns(NN_SIDE_OUTPUTS, columns, model->outputs, "targets");
}

/* One loss in the making. `values` has a line of targets for each line of the output. */
typedef struct loss_job {
    nn_context *context;
    const nn_loss *loss;
    const ori_targets *targets;
    const ori_port *port;
    const ori_scaling *scaling;
    ori_tensor values;
    const size_t *items;
} loss_job;

static void list_items(const loss_job *job) {
    const ori_targets *targets = job->targets;
    size_t *item = job->context->loss.items;
    for (size_t i = 0; i < ori_get_rows(job->context); i++) {
        size_t first = ori_row_at(targets->order, targets->first + i) * targets->positions;
        for (size_t position = 0, length = ori_get_length(&job->values, i); position < length;
             position++) {
            *item++ = first + position;
        }
    }
}

static nn_status expand_labels(const loss_job *job) {
    const ori_matrix *values = &job->values.matrix;
    size_t classes = ori_count_classes(job->port);
    bool is_binary = values->columns < classes;
    ori_zero_rows(values, 0);
    for (size_t line = 0; line < values->rows; line++) {
        if (!ori_is_item_counted(job->targets, job->items[line])) {
            continue;
        }
        int32_t label = ori_get_item_class(job->targets, job->items[line]);
        if (label < 0 || (size_t)label >= classes) {
            return ORI_FAIL(NN_ERROR_DATA,
                            "row %zu has the label %d, but the model has %zu classes",
                            ori_get_item_row(job->targets, job->items[line]), label, classes);
        }
        ori_row(values, line)[is_binary ? 0 : label] = is_binary ? (float)label : 1;
    }
    return NN_OK;
}

static nn_status check_probabilities(const loss_job *job) {
    const ori_matrix *matrix = &job->values.matrix;
    for (size_t line = 0; line < matrix->rows; line++) {
        float *values = ori_row(matrix, line);
        int is_outside = 0;
        for (size_t column = 0; column < matrix->columns; column++) {
            is_outside |= (values[column] < 0) | (values[column] > 1);
        }
        if (is_outside) {
            return ORI_FAIL(NN_ERROR_DATA,
                            "targets: row %zu has a value outside 0 to 1, so it is no probability",
                            ori_get_item_row(job->targets, job->items[line]));
        }
        if (job->port->task != NN_TASK_CLASS) {
            continue;
        }
        float sum = 0;
        for (size_t column = 0; column < matrix->columns; column++) {
            sum += values[column];
        }
        if (fabsf(sum - 1) > SUM_TOLERANCE) {
            return ORI_FAIL(NN_ERROR_DATA,
                            "targets: row %zu sums to %g; for a softmax it must sum to 1",
                            ori_get_item_row(job->targets, job->items[line]), sum);
        }
        for (size_t column = 0; column < matrix->columns; column++) {
            values[column] /= sum;
        }
    }
    return NN_OK;
}

static nn_status fill_targets(const loss_job *job) {
    const ori_targets *targets = job->targets;
    if (targets->labels) {
        return expand_labels(job);
    }
    ori_source source = {targets->values, targets->order, targets->first, job->scaling->centers,
                         job->scaling->gains};
    ORI_TRY(ori_gather_checked(&job->context->executor.backend, &source, ori_get_rows(job->context),
                               &job->values, "targets"));
    return job->loss->kind->on_logits || job->loss->class_weights ? check_probabilities(job)
                                                                  : NN_OK;
}

/* The mean class weight under a line's probabilities. A line with no yes at all counts once. */
static double compute_class_weight(const nn_loss *loss, const float *targets, size_t columns) {
    const float *weights = loss->class_weights;
    if (columns < loss->classes) {
        return (1 - (double)targets[0]) * weights[0] + (double)targets[0] * weights[1];
    }
    double weight = 0;
    double sum = 0;
    for (size_t i = 0; i < columns; i++) {
        weight += (double)targets[i] * weights[i];
        sum += targets[i];
    }
    return sum > 0 ? weight / sum : 1;
}

static double compute_line_weight(const loss_job *job, size_t line) {
    const ori_targets *targets = job->targets;
    const ori_matrix *values = &job->values.matrix;
    if (!ori_is_item_counted(targets, job->items[line])) {
        return 0;
    }
    double weight =
        targets->weights ? targets->weights[ori_get_item_row(targets, job->items[line])] : 1;
    return job->loss->class_weights
               ? weight * compute_class_weight(job->loss, ori_row(values, line), values->columns)
               : weight;
}

/* Sets each line's weight in the mean, and resolves the divisor. Returns the batch's weight. */
static double set_line_scales(const loss_job *job, double *divisor) {
    const ori_matrix *values = &job->values.matrix;
    bool is_weighted =
        job->targets->weights || job->loss->class_weights || job->targets->positions > 1;
    double total = is_weighted ? 0 : (double)values->rows;
    for (size_t line = 0; is_weighted && line < values->rows; line++) {
        total += compute_line_weight(job, line);
    }
    *divisor = *divisor < 0 ? -*divisor * total : *divisor;
    double outputs = job->loss->kind->on_logits ? 1 : (double)values->columns;
    double unit = *divisor > 0 ? 1 / (*divisor * outputs) : 0;
    for (size_t line = 0; line < values->rows; line++) {
        job->context->loss.line_scales[line] =
            (float)(is_weighted ? unit * compute_line_weight(job, line) : unit);
    }
    return total;
}

nn_status ori_compute_loss(nn_context *context, const nn_loss *loss, const ori_targets *targets,
                           double divisor, ori_score *score) {
    static const ori_scaling unscaled = {};
    ori_executor *executor = &context->executor;
    const ori_port *port = &ori_get_graph(context->model)->outputs[targets->output];
    ori_tensor outputs = ori_executor_get_value(executor, port->value);
    loss_job job = {context,
                    loss,
                    targets,
                    port,
                    targets->output ? &unscaled : &context->model->output_scaling,
                    outputs,
                    context->loss.items};
    job.values.matrix.data = context->loss.targets;
    list_items(&job);
    ORI_TRY(fill_targets(&job));
    double weight = set_line_scales(&job, &divisor);

    const ori_value *compared = loss->kind->on_logits ? port->logits : port->value;
    ori_loss_batch batch = {outputs.matrix,
                            ori_executor_get_value(executor, compared).matrix.data,
                            context->loss.targets,
                            executor->batch.is_training
                                ? ori_executor_get_gradient(executor, compared).matrix.data
                                : context->loss.gradient,
                            context->loss.line_scales,
                            context->loss.column_sums};
    ori_context_unseed(context, targets->output);
    ori_absmax absmax =
        loss->kind->compute(&loss->spec, executor->backend.kernels, port->task, &batch);

    double scaled = 0;
    double reported = 0;
    const double *scales = job.scaling->spreads;
    for (size_t i = 0; i < outputs.matrix.columns; i++) {
        double unit = scales ? scales[i] * (loss->kind->degree == 2 ? scales[i] : 1) : 1;
        scaled += batch.column_sums[i];
        reported += batch.column_sums[i] * unit;
    }
    if (!isfinite(scaled) || !ori_absmax_is_finite(absmax)) {
        return ORI_FAIL(NN_ERROR_DIVERGED, "the loss overflowed: " ORI_DIVERGED_ADVICE);
    }
    ori_score_add(score, &(ori_score){scaled * divisor, reported * divisor, weight});
    ori_context_seed(context, targets->output, compared, absmax);
    return NN_OK;
}

nn_status ori_context_check_takes_loss(const nn_context *context) {
    return context->executor.mode == ORI_STREAM
               ? ORI_FAIL(NN_ERROR_STATE, "a stream only predicts; a loss needs another context")
               : NN_OK;
}

nn_status ori_compute_mean_loss(nn_context *context, const nn_loss *loss, ori_targets targets,
                                double loss_weight, double *value) {
    targets.weights = context->has_row_weights ? context->loss.row_weights : nullptr;
    ori_score score = {};
    ORI_TRY(ori_compute_loss(context, loss, &targets, -1 / loss_weight, &score));
    if (value) {
        *value = score.weight > 0 ? score.reported / score.weight : 0;
    }
    return NN_OK;
}

static nn_status compute_first_loss(const nn_loss *loss, nn_context *context, ori_targets targets,
                                    size_t rows, double *value) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(loss);
    ORI_TRY(ori_context_check_rows(context, rows, targets.labels ? "labels" : "targets"));
    ORI_TRY(ori_context_check_takes_loss(context));
    targets.positions = ori_output_positions(context->model);
    ORI_TRY(ori_check_targets(context->model, loss, targets.labels,
                              targets.values ? targets.values->columns : targets.positions));
    return ori_compute_mean_loss(context, loss, targets, 1, value);
}

nn_status nn_loss_labels(const nn_loss *loss, nn_context *context, const int32_t *labels,
                         size_t rows, double *value) {
    ORI_REQUIRE(labels);
    return compute_first_loss(loss, context, (ori_targets){.labels = labels}, rows, value);
}

nn_status nn_loss_targets(const nn_loss *loss, nn_context *context, const float *targets,
                          size_t rows, size_t columns, size_t stride, double *value) {
    ori_array array = {targets, NN_F32, rows, columns, stride};
    ORI_TRY(ori_array_check(&array, "targets"));
    return compute_first_loss(loss, context, (ori_targets){.values = &array}, rows, value);
}

nn_status nn_context_set_row_weights(nn_context *context, const float *weights, size_t rows) {
    ORI_TRY(ori_context_check_rows(context, rows, "weights"));
    ORI_TRY(ori_check_weights(weights, rows, "row"));
    memcpy(context->loss.row_weights, weights, rows * sizeof *weights);
    context->has_row_weights = true;
    return NN_OK;
}
