/* origann train: from the arguments to a saved model. */
#include <stdlib.h>

#include "files.h"
#include "holdout_run.h"
#include "progress.h"
#include "ranks.h"
#include "report.h"
#include "run.h"
#include "training.h"

static nn_status check_options(const cli_arguments *arguments) {
    const char *const *option = arguments->option;
    if (option[OPTION_RESUME] && !option[OPTION_CHECKPOINT]) {
        return ORI_FAIL(ORI_USAGE_ERROR,
                        "--resume needs --checkpoint FILE, the file to go on from");
    }
    if (!option[OPTION_VALIDATION_DATA] && option[OPTION_VALIDATION_LABELS]) {
        return ORI_FAIL(ORI_USAGE_ERROR, "--validation-data and --validation-labels go together");
    }
    if (option[OPTION_VALIDATION_DATA] && option[OPTION_VALIDATION]) {
        return ORI_FAIL(ORI_USAGE_ERROR, "give --validation or --validation-data, not both");
    }
    const char *conflicting = ori_find_first_option(arguments, WITH(MODEL) | WITH(CLIP));
    if (option[OPTION_FROM] && conflicting) {
        return ORI_FAIL(ORI_USAGE_ERROR,
                        "the model of --from determines --%s: leave one of them out", conflicting);
    }
    if (option[OPTION_FREEZE] && !option[OPTION_FROM] && !option[OPTION_RESUME]) {
        return ORI_FAIL(ORI_USAGE_ERROR,
                        "--freeze needs --from MODEL, whose layers have been trained");
    }
    ORI_TRY(ori_check_labels(arguments->operand[0], option[OPTION_LABELS], "--labels"));
    if (option[OPTION_VALIDATION_DATA]) {
        ORI_TRY(ori_check_labels(option[OPTION_VALIDATION_DATA], option[OPTION_VALIDATION_LABELS],
                                 "--validation-labels"));
    }
    return NN_OK;
}

static nn_status check_shardable(const cli_arguments *arguments) {
    const char *const *option = arguments->option;
    const char *const files[] = {arguments->operand[0], option[OPTION_LABELS],
                                 option[OPTION_VALIDATION_DATA], option[OPTION_VALIDATION_LABELS]};
    for (size_t i = 0; ori_get_ranks().count > 1 && i < ORI_COUNT(files); i++) {
        ORI_TRY(files[i] ? ori_check_input(files[i]) : NN_OK);
        if (files[i] && (!ori_is_regular_file(files[i]) || nn_path_is_table(files[i]))) {
            return ORI_FAIL(ORI_USAGE_ERROR,
                            "%s is not a .npy or IDX file, and ranks cannot share a table, a "
                            "directory or a pipe: train on it with origann",
                            files[i]);
        }
    }
    return NN_OK;
}

/* Each file to write differs from the inputs, and from those after it in the list. */
static nn_status check_outputs(const cli_arguments *arguments) {
    const char *const *option = arguments->option;
    const char *checkpoint = option[OPTION_CHECKPOINT];
    const char *const files[] = {
        option[OPTION_OUTPUT],
        checkpoint,
        arguments->operand[0],
        option[OPTION_LABELS],
        option[OPTION_VALIDATION_DATA],
        option[OPTION_VALIDATION_LABELS],
        option[OPTION_FROM],
    };
    ORI_TRY(ori_check_report(arguments, files, ORI_COUNT(files)));
    ORI_TRY(ori_check_output(option[OPTION_OUTPUT], files + 1, ORI_COUNT(files) - 1));
    if (!checkpoint) {
        return NN_OK;
    }
    ORI_TRY(ori_check_output(checkpoint, files + 2, ORI_COUNT(files) - 2));

    if (!option[OPTION_RESUME] && ori_has_content(checkpoint)) {
        return ORI_FAIL(ORI_USAGE_ERROR,
                        "%s exists: add --resume to go on from it, or remove it to start anew",
                        checkpoint);
    }
    return NN_OK;
}

static nn_status load_trainer(const char *checkpoint, const char *options, training *job) {
    nn_model_destroy(job->model);
    job->model = nullptr;
    nn_status status =
        nn_trainer_load(checkpoint, job->source.data, job->validation.data, options, &job->trainer);
    return status ? status : nn_trainer_share_model(job->trainer, &job->model);
}

static nn_status create_trainer(const cli_arguments *arguments, training *job) {
    char *options = nullptr;
    ORI_TRY(ori_format_library_options(arguments, WITH_TRAINER, &options));
    nn_status status = arguments->option[OPTION_RESUME]
                           ? load_trainer(arguments->option[OPTION_CHECKPOINT], options, job)
                           : nn_trainer_create(job->model, job->source.data, job->validation.data,
                                               options, &job->trainer);
    free(options);
    return status;
}

static nn_status train_model(const cli_arguments *arguments, training *job) {
    bool first_rank = ori_get_ranks().rank == 0;
    ORI_TRY(check_shardable(arguments));
    ORI_TRY(check_options(arguments));
    ORI_TRY(ori_ranks_reduce_status(first_rank ? check_outputs(arguments) : NN_OK));
    ORI_TRY(ori_start_training(arguments, job));
    ORI_TRY(ori_check_reportable(job->model, arguments));
    if (job->validation.path) {
        ORI_TRY(ori_read_for_model(job->model, job->encoder, arguments,
                                   arguments->option[OPTION_VALIDATION_LABELS], &job->validation));
    }
    ORI_TRY(ori_plan_holdout_run(arguments, job));
    ORI_TRY(create_trainer(arguments, job));
    ORI_TRY(ori_apply_threshold(job->model, arguments));
    if (!arguments->option[OPTION_QUIET]) {
        ORI_TRY(ori_describe_training(arguments, job));
    }
    bool is_evaluated = arguments->option[OPTION_REPORT] || job->encoder;
    ORI_TRY(is_evaluated ? ori_list_validation_indices(job->trainer, job) : NN_OK);
    curves history = {};
    ORI_TRY(ori_run_training(arguments, job, &history));
    return is_evaluated && first_rank ? ori_evaluate_trained_model(arguments, job, &history)
                                      : NN_OK;
}

/* Sets `has_other_rows` if a checkpoint has refused the rows of a table. */
static nn_status run_job(const cli_arguments *arguments, bool keeps_all_rows,
                         bool *has_other_rows) {
    training job = {{arguments->operand[0], true, keeps_all_rows},
                    {arguments->option[OPTION_VALIDATION_DATA], true, keeps_all_rows}};
    ORI_TRY(nn_diagnostics_create(&job.diagnostics));
    nn_status status = train_model(arguments, &job);
    *has_other_rows = status == NN_ERROR_DATA && arguments->option[OPTION_RESUME] && job.encoder &&
                      job.source.data && !job.trainer;
    nn_diagnostics_destroy(job.diagnostics);
    ori_free(job.validation_indices);
    nn_trainer_destroy(job.trainer);
    nn_model_destroy(job.model);
    nn_model_destroy(job.untrained);
    nn_encoder_destroy(job.encoder);
    ori_data_source_clear(&job.validation);
    ori_data_source_clear(&job.source);
    return status;
}

/* A checkpoint of 1.0 was trained on a table's totals and its rows of weight 0 too. */
static nn_status run_train(const cli_arguments *arguments) {
    bool has_other_rows = false;
    nn_status status = run_job(arguments, false, &has_other_rows);
    struct stat file;
    return has_other_rows && stat(arguments->operand[0], &file) == 0 && S_ISREG(file.st_mode)
               ? run_job(arguments, true, &has_other_rows)
               : status;
}

const cli_command ori_train_command = {
    .name = "train",
    .operands = {"DATA"},
    .required = WITH(OUTPUT),
    .optional = WITH(LABELS) | WITH(REPORT) | WITH(QUIET) | WITH_RANGE(TARGET, RESUME),
    .summary = "Trains a model on a table, an array or images.",
    .details = "DATA is a CSV or TSV table with --target, an IDX or .npy array with --labels, or\n"
               "a directory with a subdirectory of PNGs per class. Omitted options are chosen to\n"
               "suit the data. 'origann reference' lists the specs. Ctrl-C stops and saves the\n"
               "model so far, as MODEL.interrupted if MODEL exists; a second one exits at once.\n"
               "An uncompressed array may be larger than memory. Under mpirun, origann-mpi\n"
               "divides an array's rows among the ranks.\n",
    .examples = "  origann train houses.csv --target price -o houses.safetensors\n"
                "  origann train houses.csv --target price -o houses.safetensors \\\n"
                "      --ignore id,agent --category zip --report houses.html\n"
                "  origann train images.idx.gz --labels labels.idx.gz -o model.safetensors\n"
                "  origann train pictures/ -o model.safetensors --model 'dense sigmoid'\n"
                "  origann train more/ -o new.safetensors --from old.safetensors --freeze 2\n"
                "  origann train x.npy --labels y.npy -o model.safetensors \\\n"
                "      --model 'dense(64) relu dense softmax' --optimizer 'adam(lr=0.01)'\n"
                "  origann train x.npy --labels y.npy -o model.safetensors \\\n"
                "      --checkpoint run.safetensors --resume\n",
    .run = run_train,
};
