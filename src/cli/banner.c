/* What `origann train` logs before it runs. */
#include "diagnostics.h"
#include "progress.h"
#include "ranks.h"
#include "summary.h"
#include "training.h"

enum {
    MAX_COLUMNS = 60
};

#define LINE(label, format, ...) ori_log_info("%-11s" format, label, __VA_ARGS__)

static void describe_data(const training *job) {
    size_t rows = job->source.total_row_count;
    size_t inputs = nn_dataset_columns(job->source.data);
    size_t columns = nn_encoder_columns(job->encoder);
    short_text text = {};
    ori_append_text(&text, "%s row%s of ", ori_format_count(rows).text,
                    ori_get_plural_suffix(rows));
    if (job->encoder) {
        ori_append_text(&text, "%s columns, made into ", ori_format_count(columns).text);
    }
    ori_append_text(&text, "%s input%s", ori_format_count(inputs).text,
                    ori_get_plural_suffix(inputs));
    LINE("data", "%s", text.text);
    ori_print_columns(job->encoder, MAX_COLUMNS, stderr);
}

static void describe_task(const cli_arguments *arguments, const training *job) {
    const char *const *option = arguments->option;
    size_t classes = nn_dataset_classes(job->source.data);
    size_t outputs = nn_model_outputs(job->model);
    bool is_inferred = (option[OPTION_LABELS] || job->encoder) && !option[OPTION_TASK] &&
                       !option[OPTION_RESUME] && !option[OPTION_MODEL];
    if (classes && ori_count_output_positions(job->model) > 1) {
        LINE("task", "classify each of %zu positions, into %s classes",
             ori_count_output_positions(job->model), ori_format_count(classes).text);
    } else if (classes) {
        LINE("task", "classify, into %s classes%s", ori_format_count(classes).text,
             is_inferred ? " (for numbers: --task regress)" : "");
    } else if (nn_model_task(job->model) != NN_TASK_NUMBERS) {
        LINE("task", "classify, with %zu probabilit%s for each row", outputs,
             outputs == 1 ? "y" : "ies");
    } else {
        LINE("task", "regress, %zu number%s for each row%s", outputs,
             ori_get_plural_suffix(outputs),
             is_inferred ? " (for classes: --task classify)"
             : option[OPTION_MODEL] && !option[OPTION_TASK]
                 ? " (for classes: end --model in softmax)"
                 : "");
    }
}

static void describe_model(const cli_arguments *arguments, const training *job,
                           const json_t *description) {
    LINE("model", "%s; %s weights", ori_get_json_string(description, "brief_spec"),
         ori_format_count(ori_count_model_weights(job->model)).text);
    const char *from = arguments->option[OPTION_RESUME] ? nullptr : arguments->option[OPTION_FROM];
    if (from && job->kept_layers) {
        LINE("from", "%s: its first %zu layer%s, under a new head for the other %s", from,
             job->kept_layers, ori_get_plural_suffix(job->kept_layers),
             nn_dataset_classes(job->source.data) ? "classes" : "targets");
    } else if (from) {
        LINE("from", "%s: all its layers", from);
    }
    size_t frozen = ori_get_integer_option(arguments, OPTION_FREEZE);
    if (frozen) {
        LINE("frozen", "the first %zu layer%s, for this run", frozen,
             ori_get_plural_suffix(frozen));
    }
}

static void describe_run(const training *job, const json_t *options) {
    size_t epochs = (size_t)ori_get_statistic(job->trainer, "epochs");
    size_t rows = (size_t)ori_get_statistic(job->trainer, "validation_rows");
    bool solver = ori_is_solver(job->trainer);
    const char *unit = solver ? "iteration" : "epoch";
    json_int_t batch_size = json_integer_value(json_object_get(options, "batch"));
    short_text batch = {};
    ori_append_text(&batch, "%" JSON_INTEGER_FORMAT, batch_size);
    LINE("training", "%s%s %s%s, batch size %s, loss %s", rows || solver ? "up to " : "",
         ori_format_count(epochs).text, unit, ori_get_plural_suffix(epochs),
         batch_size ? batch.text : "all", ori_get_json_string(options, "loss"));
    LINE("optimizer", "%s", ori_get_json_string(options, "optimizer"));
    short_text validation = {};
    json_int_t patience = json_integer_value(json_object_get(options, "patience"));
    ori_append_text(&validation, "%s row%s %s%s", ori_format_count(rows).text,
                    ori_get_plural_suffix(rows), job->validation.data ? "of " : "held out",
                    job->validation.data ? job->validation.path : "");
    if (patience) {
        ori_append_text(&validation,
                        "; stops after %" JSON_INTEGER_FORMAT " %ss with no improvement", patience,
                        unit);
    }
    LINE("validation", "%s",
         rows             ? validation.text
         : job->untrained ? "none; a second run will hold out a fifth of the rows, for a score"
                          : "none");
}

nn_status ori_describe_training(const cli_arguments *arguments, const training *job) {
    describe_data(job);
    if (ori_get_ranks().count > 1) {
        size_t threads = ori_get_integer_option(arguments, OPTION_THREADS);
        LINE("ranks", "%zu, of which the first has %s rows and %zu thread%s", ori_get_ranks().count,
             ori_format_count(nn_dataset_rows(job->source.data)).text, threads,
             ori_get_plural_suffix(threads));
    }
    describe_task(arguments, job);
    json_t *document = nullptr;
    ORI_TRY(ori_load_model_description(job->model, &document));
    describe_model(arguments, job, document);
    json_decref(document);
    ORI_TRY(ori_load_trainer_options(job->trainer, &document));
    describe_run(job, document);
    json_decref(document);
    if (arguments->option[OPTION_RESUME]) {
        LINE("resuming", "at step %.0f of %.0f", ori_get_statistic(job->trainer, "step"),
             ori_get_statistic(job->trainer, "steps"));
    }
    const char *advice = nn_build_info("advice");
    if (advice && *advice) {
        LINE("advice", "%s", advice);
    }
    ORI_TRY(nn_trainer_get_diagnostics(job->trainer, job->diagnostics));
    ori_log_diagnostics(job->diagnostics, nullptr);
    fputc('\n', stderr);
    return NN_OK;
}
