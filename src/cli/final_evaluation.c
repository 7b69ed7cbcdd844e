/* The metrics and the report that `origann train` gives for the model that it has saved. */
#include <string.h>

#include "evaluation_sample.h"
#include "holdout_run.h"
#include "ranks.h"

nn_status ori_list_validation_indices(const nn_trainer *trainer, training *job) {
    size_t *count = &job->validation_count;
    ORI_TRY(nn_trainer_get_held_out(trainer, nullptr, 0, count));
    ori_free(job->validation_indices);
    ORI_TRY(ORI_NEW(job->validation_indices, *count + 1));
    ORI_TRY(nn_trainer_get_held_out(trainer, job->validation_indices, *count, count));
    return ori_ranks_gather_rows(job->source.data, &job->validation_indices, count);
}

/* Of two classes, the minority class's metrics show what accuracy hides. */
static size_t find_minority_class(const evaluation_sample *sample) {
    size_t first = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        first += sample->actual[row] == 0;
    }
    return first == 0 || 2 * first >= sample->rows;
}

static void log_metrics(const evaluation_sample *sample) {
    bool two_classes = sample->actual && nn_model_classes(sample->model) == 2;
    size_t minority_class = two_classes ? find_minority_class(sample) : 0;
    short_text overall_metrics = {};
    short_text minority_metrics = {};
    for (const metric *entry = ori_metrics; entry->name; entry++) {
        bool is_separate = two_classes && strstr("precision recall f1", entry->name);
        short_text *list = is_separate ? &minority_metrics : &overall_metrics;
        double value = 0;
        nn_status status =
            is_separate ? nn_metrics_get_at(sample->metrics, entry->name, minority_class, &value)
                        : nn_metrics_get(sample->metrics, entry->name, &value);
        if (!status && strcmp(entry->name, "loss") != 0) {
            ori_append_text(list, "%s%s %.*g", *list->text ? ", " : "", entry->name,
                            entry->is_fraction ? 4 : 6, value);
        }
    }
    if (*minority_metrics.text) {
        ori_append_text(&overall_metrics, "; for the class %s, %s",
                        nn_model_class_name(sample->model, minority_class), minority_metrics.text);
    }
    ori_log_info("on %s row%s %s: %s", ori_format_count(sample->rows).text,
                 ori_get_plural_suffix(sample->rows),
                 sample->input->kind == HOLDOUT_RUN_ROWS ? "held out of a second run"
                                                         : "of validation",
                 overall_metrics.text);
}

static nn_status evaluate_and_report(const evaluation_input *input,
                                     const cli_arguments *arguments) {
    if (input->encoder && input->kind != TRAINING_ROWS && !arguments->option[OPTION_QUIET] &&
        ori_count_output_positions(input->model) == 1) {
        evaluation_sample sample;
        nn_status status = ori_evaluation_sample_create(input, arguments, &sample);
        if (!status) {
            log_metrics(&sample);
        }
        ori_evaluation_sample_clear(&sample);
        ORI_TRY(status);
    }
    return arguments->option[OPTION_REPORT] ? ori_write_report(input, arguments) : NN_OK;
}

static nn_status evaluate_holdout_run(evaluation_input input, const cli_arguments *arguments,
                                      training *job) {
    holdout_run run = {};
    nn_status status = ori_train_holdout_run(arguments, job, &run);
    status = status ? status : ori_list_validation_indices(run.trainer, job);
    if (!status && job->validation_count) {
        input.model = run.model;
        input.kind = HOLDOUT_RUN_ROWS;
        input.history = &run.history;
        input.validation_indices = job->validation_indices;
        input.validation_count = job->validation_count;
    }
    status = status ? status : evaluate_and_report(&input, arguments);
    ori_holdout_run_clear(&run);
    return status;
}

/* The first rank has held only its own shard so far. */
static nn_status evaluate_all_shards(evaluation_input input, const cli_arguments *arguments,
                                     const training *job) {
    bool is_separate = input.kind == VALIDATION_ROWS;
    data_source all_shards = {input.source->path};
    input.source = &all_shards;
    nn_goal goal = nn_dataset_classes(job->source.data) ? NN_GOAL_CLASSIFY : NN_GOAL_REGRESS;
    nn_status status =
        ori_read_arrays(job->model, nullptr,
                        arguments->option[is_separate ? OPTION_VALIDATION_LABELS : OPTION_LABELS],
                        is_separate ? ori_get_model_goal(job->model) : goal, &all_shards);
    status = status ? status : evaluate_and_report(&input, arguments);
    ori_data_source_clear(&all_shards);
    return status;
}

nn_status ori_evaluate_trained_model(const cli_arguments *arguments, training *job,
                                     const curves *history) {
    bool is_separate = job->validation.data != nullptr;
    evaluation_input input = {arguments->option[OPTION_OUTPUT],
                              job->model,
                              job->encoder,
                              is_separate ? &job->validation : &job->source,
                              is_separate             ? VALIDATION_ROWS
                              : job->validation_count ? HELD_OUT_ROWS
                                                      : TRAINING_ROWS,
                              history,
                              job->validation_indices,
                              job->validation_count};
    if (input.kind == TRAINING_ROWS && job->untrained) {
        return evaluate_holdout_run(input, arguments, job);
    }
    return ori_get_ranks().count > 1 ? evaluate_all_shards(input, arguments, job)
                                     : evaluate_and_report(&input, arguments);
}
