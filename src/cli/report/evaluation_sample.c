#include "evaluation_sample.h"

#include <math.h>
#include <stdlib.h>

#include "page.h"
#include "util/random.h"

enum {
    MAX_ROWS = 100000,
    MAX_VALUES = 10000000 /* of inputs, and of outputs */
};

size_t ori_random_index(uint64_t counter, size_t bound) {
    return (size_t)(ori_random_branch(0, counter) % bound);
}

static int compare_scores(const void *first, const void *second) {
    const scored_index *one = first;
    const scored_index *other = second;
    if (one->score != other->score) {
        return one->score < other->score ? 1 : -1;
    }
    return (one->index > other->index) - (one->index < other->index);
}

void ori_sort_by_score(scored_index *items, size_t count) {
    qsort(items, count, sizeof *items, compare_scores);
}

/* Stratified by row index, so that neither a sorted nor a periodic file biases the sample. */
static nn_status choose_rows(const evaluation_input *input, evaluation_sample *sample) {
    bool is_subset = input->kind == HELD_OUT_ROWS || input->kind == HOLDOUT_RUN_ROWS;
    size_t row_width = sample->outputs > nn_model_inputs(sample->model)
                           ? sample->outputs
                           : nn_model_inputs(sample->model);
    sample->available_row_count =
        is_subset ? input->validation_count : nn_dataset_rows(input->source->data);
    sample->rows = ori_min(sample->available_row_count,
                           ori_min(MAX_ROWS, ori_divide_round_up(MAX_VALUES, row_width)));
    ORI_TRY(ORI_NEW(sample->source_indices, sample->rows));
    for (size_t i = 0; i < sample->rows; i++) {
        size_t first = i * sample->available_row_count / sample->rows;
        size_t row = first + ori_random_index(
                                 i, (i + 1) * sample->available_row_count / sample->rows - first);
        sample->source_indices[i] = is_subset ? input->validation_indices[row] : row;
    }
    return NN_OK;
}

static nn_status find_classes(evaluation_sample *sample) {
    ORI_TRY(ORI_NEW(sample->actual, sample->rows));
    ORI_TRY(ORI_NEW(sample->predicted_labels, sample->rows));
    nn_status status = ori_get_model_labels(sample->model, sample->data, sample->actual);
    return status ? status
                  : ori_decide_rows(sample->model, sample->predictions, sample->rows,
                                    sample->predicted_labels);
}

static nn_status find_targets(evaluation_sample *sample) {
    size_t values = sample->rows * sample->outputs;
    ORI_TRY(ORI_NEW(sample->targets, values));
    ORI_TRY(ORI_NEW(sample->target_scales, sample->outputs));
    nn_status status =
        nn_dataset_get_targets(sample->data, 0, sample->rows, sample->targets, values);
    for (size_t output = 0; output < sample->outputs; output++) {
        double mean = 0;
        double norm = 0;
        for (size_t row = 0; row < sample->rows; row++) {
            mean += (sample->targets[row * sample->outputs + output] - mean) / (double)(row + 1);
        }
        for (size_t row = 0; row < sample->rows; row++) {
            norm = hypot(norm, sample->targets[row * sample->outputs + output] - mean);
        }
        sample->target_scales[output] = norm > 0 ? norm / sqrt((double)sample->rows) : 1;
    }
    return status;
}

nn_status ori_evaluation_sample_create(const evaluation_input *input,
                                       const cli_arguments *arguments, evaluation_sample *sample) {
    *sample = (evaluation_sample){input, input->model, .outputs = nn_model_outputs(input->model)};
    ORI_TRY(choose_rows(input, sample));
    ORI_TRY(nn_dataset_select(input->source->data, sample->source_indices, sample->rows,
                              &sample->data));
    ORI_TRY(ori_compute_metrics(sample->model, sample->data, arguments, &sample->metrics));
    ORI_TRY(ori_create_context(sample->model, sample->rows, arguments, &sample->context));
    ORI_TRY(ori_predict_rows(sample->context, sample->outputs, sample->data, &sample->predictions));
    return nn_dataset_classes(sample->data) ? find_classes(sample) : find_targets(sample);
}

void ori_evaluation_sample_clear(evaluation_sample *sample) {
    ori_free(sample->source_indices);
    nn_dataset_destroy(sample->data);
    nn_context_destroy(sample->context);
    nn_metrics_destroy(sample->metrics);
    ori_free(sample->predictions);
    ori_free(sample->actual);
    ori_free(sample->predicted_labels);
    ori_free(sample->targets);
    ori_free(sample->target_scales);
}

double ori_get_class_probability(const evaluation_sample *sample, const double *predictions,
                                 size_t row, int32_t label) {
    if (sample->outputs == 1) {
        return label ? predictions[row] : 1 - predictions[row];
    }
    return predictions[row * sample->outputs + (size_t)label];
}

double ori_get_metric_at(const evaluation_sample *sample, const char *name, size_t index) {
    double value = 0;
    return nn_metrics_get_at(sample->metrics, name, index, &value) == NN_OK ? value : NAN;
}

void ori_page_output(FILE *page, const evaluation_sample *sample, size_t output) {
    const char *name = nn_encoder_target_name(sample->input->encoder, output);
    if (name) {
        ori_page_name(page, name);
    } else {
        fprintf(page, "output %zu", output);
    }
}
