/* Running a model over a data set, and collecting what the metrics need. */
#include "host/callback.h"
#include "train/bound_data.h"
#include "train/defaults.h"
#include "train/metrics.h"

typedef struct metric_collector {
    const nn_model *model;
    nn_metrics *metrics;
    float *row_scores; /* one row's, if the ROC AUC takes a second pass */
    ori_auc_accumulator auc;
} metric_collector;

static void collect_errors(const metric_collector *collector, const ori_bound_data *bound_data,
                           size_t item, double weight, const float *outputs) {
    const ori_scaling *scaling = &collector->model->output_scaling;
    for (size_t i = 0; i < collector->model->width; i++) {
        ori_errors *errors = &collector->metrics->errors[i];
        double target = ori_array_at(&bound_data->targets, item, i);
        target = scaling->centers ? (target - scaling->centers[i]) * scaling->gains[i] : target;
        double error = outputs[i] - target;
        errors->unit = scaling->centers ? scaling->spreads[i] : 1;
        errors->absolute += weight * fabs(error);
        errors->squared += weight * error * error;
        double offset = target - errors->mean;
        errors->mean += offset * (weight / collector->metrics->weight);
        errors->variation += weight * offset * (target - errors->mean);
    }
}

static void collect_classes(const metric_collector *collector, const ori_bound_data *bound_data,
                            size_t item, double weight, const float *outputs) {
    nn_metrics *metrics = collector->metrics;
    metrics->weights[item] = (float)weight;

    if (metrics->actual) {
        size_t actual = ori_get_target_class(collector->model, bound_data, item);
        size_t predicted = ori_decide(collector->model, outputs);
        metrics->actual[item] = (int32_t)actual;
        metrics->predicted[item] = (int32_t)predicted;
        metrics->counts[actual].actual += weight;
        metrics->counts[predicted].predicted += weight;
        metrics->counts[actual].true_positives += actual == predicted ? weight : 0;
        metrics->correct_weight += actual == predicted ? weight : 0;
        return;
    }
    metrics->correct_weight +=
        weight * ori_compute_item_accuracy(collector->model, bound_data, item, outputs);
    for (size_t i = 0; i < metrics->outputs; i++) {
        bool actual = ori_array_at(&bound_data->targets, item, i) >= 0.5;
        bool predicted = outputs[i] >= (float)collector->model->threshold;
        metrics->binary_targets[item * metrics->outputs + i] = actual;
        metrics->counts[i].actual += actual ? weight : 0;
        metrics->counts[i].predicted += predicted ? weight : 0;
        metrics->counts[i].true_positives += actual && predicted ? weight : 0;
    }
}

/* Scores order rows as their probabilities do, even where those have rounded to 1. */
static void collect_scores(const metric_collector *collector, size_t item, const float *outputs,
                           const float *logits, float *scores) {
    const nn_model *model = collector->model;
    bool softmax = model->task == NN_TASK_CLASS;
    memcpy(scores, softmax ? outputs : logits, model->width * sizeof(float));
    size_t top = softmax ? (size_t)collector->metrics->predicted[item] : 0;
    if (softmax && outputs[top] > 0.5F) {
        float rest = 0;
        for (size_t i = 0; i < model->width; i++) {
            rest += i == top ? 0 : outputs[i];
        }
        scores[top] = 0.25F / rest;
    }
}

static void collect_item(void *user, const ori_bound_data *bound_data, size_t item, double weight,
                         const float *outputs, const float *logits) {
    const metric_collector *collector = user;
    collector->metrics->weight += weight;
    if (collector->metrics->classes) {
        collect_classes(collector, bound_data, item, weight, outputs);
        if (collector->row_scores) {
            collect_scores(collector, item, outputs, logits, collector->row_scores);
            collector->metrics->scores[item] =
                collector->row_scores[collector->metrics->actual[item]];
        } else if (collector->metrics->scores) {
            collect_scores(collector, item, outputs, logits,
                           collector->metrics->scores + item * collector->model->width);
        }
    } else if (collector->metrics->errors && weight > 0) {
        collect_errors(collector, bound_data, item, weight, outputs);
    }
}

static void collect_auc(void *user, const ori_bound_data *, size_t item, double,
                        const float *outputs, const float *logits) {
    const metric_collector *collector = user;
    collect_scores(collector, item, outputs, logits, collector->row_scores);
    ori_auc_add_row(collector->metrics, &collector->auc, item, collector->row_scores);
}

static nn_status run_auc_pass(const ori_bound_data *bound_data, nn_context *context,
                              const nn_loss *loss, metric_collector *collector) {
    collector->auc.output_count = collector->metrics->outputs;
    nn_status status = ori_auc_start(collector->metrics, &collector->auc);
    status = status ? status
                    : ori_bound_data_score(bound_data, context, loss, collect_auc, collector,
                                           &(ori_score){});
    return ori_auc_finish(&collector->auc, status, collector->metrics->aucs);
}

/* A second forward pass replaces the stored scores where those would outweigh the inputs. */
static bool needs_auc_pass(const nn_model *model, const nn_dataset *data, size_t score_count) {
    constexpr size_t max_small_score_count = 1 << 22;
    return model->width > 2 && !ori_is_multilabel(model, data) &&
           score_count > ori_min(ORI_MAX_SCORES,
                                 ori_max(max_small_score_count, data->inputs.rows * model->inputs));
}

static nn_status allocate_metrics(const nn_dataset *data, metric_collector *collector) {
    const nn_model *model = collector->model;
    nn_metrics *metrics = collector->metrics;
    metrics->rows = data->inputs.rows;
    size_t items = metrics->items = metrics->rows * ori_output_positions(model);
    metrics->outputs = model->width;
    metrics->classes = model->classes.count;
    if (!metrics->classes) {
        return model->task == NN_TASK_NUMBERS ? ORI_NEW(metrics->errors, model->width) : NN_OK;
    }
    ORI_TRY(ORI_NEW(metrics->counts, metrics->classes));
    ORI_TRY(ORI_NEW(metrics->weights, items));
    if (needs_auc_pass(model, data, items * model->width)) {
        ORI_TRY(ORI_NEW(metrics->aucs, model->width));
        ORI_TRY(ORI_NEW(collector->row_scores, model->width));
        ORI_TRY(ORI_NEW(metrics->scores, items));
    } else if (items * model->width <= ORI_MAX_SCORES) {
        ORI_TRY(ORI_NEW(metrics->scores, items * model->width));
    }
    if (ori_is_multilabel(model, data)) {
        return ORI_NEW(metrics->binary_targets, items * model->width);
    }
    ORI_TRY(ORI_NEW(metrics->actual, items));
    return ORI_NEW(metrics->predicted, items);
}

static nn_status compute_metrics(const nn_model *model, const nn_dataset *data, ori_spec *options,
                                 nn_cancel_check should_cancel, void *user, nn_metrics *metrics) {
    ORI_TRY(ori_choose_loss(model, options, ORI_EVALUATE_LOSS));
    nn_loss loss = ori_loss_from(options->nested[ORI_EVALUATE_LOSS]);
    ori_context_options context_options = {ori_choose_batch_size(model, data->inputs.rows),
                                           ori_spec_size(options, ORI_EVALUATE_THREADS)};
    ori_bound_data bound_data;
    nn_context *context = nullptr;
    ori_score score;
    metric_collector collector = {model, metrics};
    nn_status status = ori_bound_data_bind(model, &model->classes, &loss, data, &bound_data);
    bound_data.should_cancel = should_cancel;
    bound_data.cancel_user = user;
    status = status ? status : allocate_metrics(data, &collector);
    status = status ? status : ori_context_create(model, context_options, &context);
    status = status ? status
                    : ori_bound_data_score(&bound_data, context, &loss, collect_item, &collector,
                                           &score);
    status =
        status || score.weight > 0 ? status : ORI_FAIL(NN_ERROR_DATA, "no position has a label");
    status =
        status || !metrics->aucs ? status : run_auc_pass(&bound_data, context, &loss, &collector);
    ori_free(collector.row_scores);
    metrics->loss = status ? 0 : score.reported / score.weight;
    ori_context_free(context);
    ori_bound_data_clear(&bound_data);
    return status;
}

nn_status nn_evaluate(const nn_model *model, const nn_dataset *data, const char *options,
                      nn_metrics **metrics) {
    return nn_evaluate_cancellable(model, data, options, nullptr, nullptr, metrics);
}

nn_status nn_evaluate_cancellable(const nn_model *model, const nn_dataset *data,
                                  const char *options, nn_cancel_check should_cancel, void *user,
                                  nn_metrics **metrics) {
    ORI_CALLING_SCOPE;
    ORI_REQUIRE_RESULT(metrics);
    ORI_REQUIRE(model);
    ORI_REQUIRE(data);
    ori_spec parsed;
    ORI_TRY(ori_spec_parse_list(options, &ori_evaluate_options, &parsed));
    nn_status status = ORI_NEW(*metrics, 1);
    status = status ? status : compute_metrics(model, data, &parsed, should_cancel, user, *metrics);
    ori_spec_clear(&parsed);
    if (status) {
        nn_metrics_destroy(*metrics);
        *metrics = nullptr;
    }
    return status;
}

void nn_metrics_destroy(nn_metrics *metrics) {
    if (metrics) {
        ori_free(metrics->errors);
        ori_free(metrics->counts);
        ori_free(metrics->weights);
        ori_free(metrics->scores);
        ori_free(metrics->aucs);
        ori_free(metrics->actual);
        ori_free(metrics->predicted);
        ori_free(metrics->binary_targets);
        ori_free(metrics);
    }
}
