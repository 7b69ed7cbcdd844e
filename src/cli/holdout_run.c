#include "holdout_run.h"

#include <stdlib.h>

#include "run.h"

nn_status ori_plan_holdout_run(const cli_arguments *arguments, training *job) {
    const char *const *option = arguments->option;
    bool is_needed = job->encoder && nn_dataset_needs_holdout(job->source.data) &&
                     (option[OPTION_REPORT] || !option[OPTION_QUIET]) &&
                     !option[OPTION_VALIDATION] && !option[OPTION_VALIDATION_DATA] &&
                     !option[OPTION_RESUME];
    return is_needed ? nn_model_clone(job->model, &job->untrained) : NN_OK;
}

static int record_epoch(nn_trainer *trainer, nn_event event, void *history) {
    if (event == NN_EVENT_EPOCH) {
        ori_curves_add(history, trainer);
    }
    return ori_was_interrupted();
}

nn_status ori_train_holdout_run(const cli_arguments *arguments, const training *job,
                                holdout_run *run) {
    char *options = nullptr;
    ORI_TRY(ori_format_library_options(arguments, WITH_TRAINER, &options));
    nn_status status =
        nn_trainer_create_holdout(job->untrained, job->source.data, options, &run->trainer);
    free(options);
    ORI_TRY(status);
    ORI_TRY(nn_trainer_run(run->trainer, record_epoch, &run->history));
    if (nn_trainer_stop_reason(run->trainer) == NN_STOP_CANCELLED) {
        return ORI_FAIL(NN_ERROR_STATE,
                        "interrupted before the score; the saved model is complete");
    }
    ORI_TRY(nn_trainer_share_model(run->trainer, &run->model));
    return ori_apply_threshold(run->model, arguments);
}

void ori_holdout_run_clear(holdout_run *run) {
    nn_trainer_destroy(run->trainer);
    nn_model_destroy(run->model);
}
