/* The training loop. */
#include "host/callback.h"
#include "train/method.h"

typedef struct accuracy_counts {
    const nn_model *model;
    double sums[2]; /* of the weights of correct predictions, and of all */
} accuracy_counts;

static void count_correct(void *user, const ori_bound_data *bound_data, size_t item, double weight,
                          const float *outputs, const float *) {
    accuracy_counts *counts = user;
    counts->sums[0] += weight * ori_compute_item_accuracy(counts->model, bound_data, item, outputs);
    counts->sums[1] += weight;
}

/* Gives the mean losses, and the accuracy if the model has classes. */
static nn_status run_validation(nn_trainer *trainer, ori_score *mean, double *accuracy) {
    accuracy_counts counts = {trainer->model};
    ORI_TRY(ori_prefix_error(
        "validation", ori_bound_data_score(&trainer->validation, trainer->context, &trainer->loss,
                                           trainer->model->classes.count ? count_correct : nullptr,
                                           &counts, mean)));
    ORI_TRY(
        ori_all_reduce(trainer->data->communicator, mean, NN_F64, sizeof *mean / sizeof(double)));
    ORI_TRY(ori_all_reduce(trainer->data->communicator, counts.sums, NN_F64, 2));
    if (mean->weight == 0) {
        return ORI_FAIL(NN_ERROR_DATA, "every validation row has a weight of 0");
    }
    mean->scaled /= mean->weight;
    mean->reported /= mean->weight;
    *accuracy = counts.sums[1] > 0 ? counts.sums[0] / counts.sums[1] : 0;
    return NN_OK;
}

static nn_status end_epoch(nn_trainer *trainer) {
    ori_trainer_state *state = &trainer->state;
    if (trainer->validation_rows) {
        ori_score mean;
        ORI_TRY(run_validation(trainer, &mean, &state->validation_accuracy));
        state->validation_loss = mean.reported;
        if (state->best_epoch == 0 || mean.scaled < state->best_scaled) {
            state->best_epoch = state->epoch + 1;
            state->best_scaled = mean.scaled;
            state->best_reported = mean.reported;
            ori_trainer_save_weights(trainer);
        }
    }
    state->epoch++;
    state->position = 0;
    return NN_OK;
}

static nn_stop get_stop_reason(const nn_trainer *trainer) {
    const ori_trainer_state *state = &trainer->state;
    nn_stop stop =
        trainer->method->get_stop_reason ? trainer->method->get_stop_reason(trainer) : NN_STOP_NONE;
    if (stop != NN_STOP_NONE) {
        return stop;
    }
    if (state->epoch >= ori_trainer_get_option(trainer, ORI_FIT_EPOCHS)) {
        return NN_STOP_EPOCHS;
    }
    size_t patience = ori_trainer_get_option(trainer, ORI_FIT_PATIENCE);
    if (state->best_epoch > 0 && patience > 0 && state->epoch - state->best_epoch >= patience) {
        return NN_STOP_EARLY;
    }
    return trainer->run.is_cancelled ? NN_STOP_CANCELLED : NN_STOP_NONE;
}

static void swap_weights(nn_trainer *trainer) {
    float *weights = trainer->model->program.weights;
    for (size_t i = 0; i < ori_get_weights_size(trainer->model); i++) {
        float other = trainer->saved_weights[i];
        trainer->saved_weights[i] = weights[i];
        weights[i] = other;
    }
    trainer->state.is_swapped = !trainer->state.is_swapped;
    ori_model_touch(trainer->model);
}

void ori_trainer_detect_changes(nn_trainer *trainer) {
    uint64_t version = trainer->model->program.version;
    bool weights_changed = !trainer->run.is_active && trainer->version != version;
    if (weights_changed) {
        ori_trainer_save_weights(trainer);
        trainer->version = version;
        trainer->state.best_epoch = 0;
        trainer->state.is_swapped = false;
        ori_trainer_clear_preprocessing(trainer);
    }
    if (trainer->method->invalidate_state) {
        trainer->method->invalidate_state(trainer, weights_changed);
    }
}

/* The weights of an unfinished epoch are candidates too. */
static nn_status restore_best_weights(nn_trainer *trainer) {
    const ori_trainer_state *state = &trainer->state;
    bool latest_is_best = state->best_epoch == 0 || state->best_epoch == state->epoch;
    if (state->best_epoch > 0 && state->position > 0) {
        ori_score mean;
        double accuracy;
        ORI_TRY(run_validation(trainer, &mean, &accuracy));
        latest_is_best = mean.scaled < state->best_scaled;
    }
    if (!latest_is_best) {
        swap_weights(trainer);
    }
    return NN_OK;
}

static nn_status run_epochs(nn_trainer *trainer) {
    const ori_training_method *method = trainer->method;
    if (trainer->state.is_swapped) {
        swap_weights(trainer);
    }
    while (get_stop_reason(trainer) == NN_STOP_NONE) {
        ORI_TRY(method->run_epoch(trainer));
        if (!trainer->run.is_cancelled) {
            ORI_TRY(end_epoch(trainer));
            ORI_TRY(ori_trainer_report_progress(trainer, NN_EVENT_EPOCH));
        }
    }
    ORI_TRY(method->check_result && !trainer->run.is_cancelled ? method->check_result(trainer)
                                                               : NN_OK);
    return trainer->is_holdout ? NN_OK : restore_best_weights(trainer);
}

static void roll_back(nn_trainer *trainer) {
    swap_weights(trainer);
    if (trainer->state.best_epoch == 0) {
        trainer->model->steps = trainer->state.first_step;
        ori_trainer_swap_preprocessing(trainer);
    }
    ori_set_message("epoch %zu: %s", trainer->state.epoch + 1, nn_last_error());
}

nn_status nn_trainer_run(nn_trainer *trainer, nn_progress progress, void *user) {
    ORI_REQUIRE(trainer);
    if (trainer->run.is_active || trainer->stop == NN_STOP_FAILED) {
        return ORI_FAIL(NN_ERROR_STATE, "the trainer %s",
                        trainer->run.is_active ? "is already running"
                                               : "failed, and cannot run again");
    }
    ORI_CALLING_SCOPE;
    ori_retain(&trainer->references); /* the callback may destroy it */
    ori_trainer_detect_changes(trainer);
    trainer->run = (ori_run){progress, user, .is_active = true};
    trainer->stop = NN_STOP_NONE;
    nn_status status = run_epochs(trainer);
    if (status) {
        roll_back(trainer);
    }
    trainer->stop = status ? NN_STOP_FAILED : get_stop_reason(trainer);
    trainer->version = trainer->model->program.version;
    trainer->run.is_active = false;
    nn_trainer_destroy(trainer);
    return status;
}

nn_status nn_fit(nn_model *model, const nn_dataset *data, const char *options) {
    nn_trainer *trainer;
    ORI_TRY(nn_trainer_create(model, data, nullptr, options, &trainer));
    nn_status status = nn_trainer_run(trainer, nullptr, nullptr);
    nn_trainer_destroy(trainer);
    return status;
}
