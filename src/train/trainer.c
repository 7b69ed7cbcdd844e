/* Creating a trainer. train/run.c runs it. */
#include "train/trainer.h"

#include <stdlib.h>

#include "host/callback.h"
#include "train/defaults.h"
#include "train/method.h"
#include "train/outliers.h"

static void retain_dataset(const nn_dataset *data) {
    if (data) {
        ori_retain(&data->references);
        ori_retain(&data->trainers);
    }
}

static void release_dataset(const nn_dataset *data) {
    if (data) {
        ori_release(&((nn_dataset *)data)->trainers);
        nn_dataset_destroy((nn_dataset *)data);
    }
}

void nn_trainer_destroy(nn_trainer *trainer) {
    if (!trainer || !ori_release(&trainer->references)) {
        return;
    }
    if (trainer->method_state) {
        trainer->method->destroy_state(trainer->method_state);
    }
    nn_optimizer_destroy(trainer->optimizer);
    ori_context_free(trainer->context);
    ori_free(trainer->loss.class_weights);
    ori_trainer_clear_row_order(trainer);
    ori_bound_data_clear(&trainer->training);
    ori_bound_data_clear(&trainer->validation);
    ori_trainer_clear_preprocessing(trainer);
    ori_free(trainer->saved_weights);
    ori_free((void *)trainer->clipped_targets.data);
    ori_spec_clear(&trainer->options);
    free(trainer->options_text);
    release_dataset(trainer->validation_data);
    release_dataset(trainer->data);
    nn_model_destroy(trainer->model);
    ori_free(trainer);
}

static nn_status bind_data(nn_trainer *trainer) {
    const nn_model *model = trainer->model;
    ORI_TRY(ori_trainer_choose_classes(trainer));
    const ori_names *classes = trainer->other_preprocessing.classes.count
                                   ? &trainer->other_preprocessing.classes
                                   : &model->classes;
    ORI_TRY(ori_bound_data_bind(model, classes, &trainer->loss, trainer->data, &trainer->training));

    const nn_dataset *validation = trainer->validation_data;
    ori_choose_validation(model, ori_total_rows(trainer->data), validation, &trainer->options);
    if (trainer->options.values[ORI_FIT_VALIDATION] > 0) {
        if (validation) {
            return ORI_FAIL(NN_ERROR_SPEC,
                            "give a validation set or a validation fraction, not both");
        }
        validation = trainer->data;
    }
    if (validation) {
        ORI_TRY(
            ori_prefix_error("validation", ori_bound_data_bind(model, classes, &trainer->loss,
                                                               validation, &trainer->validation)));
    }
    return ori_trainer_split_rows(trainer);
}

static nn_status create_optimizer_and_context(nn_trainer *trainer) {
    nn_model *model = trainer->model;
    size_t rows = trainer->training_rows;
    ORI_TRY(ori_choose_hyperparameters(model, rows, &trainer->options));
    ori_choose_penalty(model, (double)rows * trainer->mean_weight, &trainer->options);
    size_t steps = ori_divide_round_up(rows, ori_count_step_rows(&trainer->options, rows));
    ORI_TRY(ori_optimizer_create(model, trainer->options.nested[ORI_FIT_OPTIMIZER],
                                 (double)steps * trainer->options.values[ORI_FIT_EPOCHS],
                                 &trainer->optimizer));
    trainer->method =
        trainer->optimizer->kind->method ? &ori_full_batch_method : &ori_mini_batch_method;
    ORI_TRY(ori_context_create(model, trainer->method->choose_context_options(trainer),
                               &trainer->context));
    trainer->context->executor.extras->communicator = trainer->data->communicator;
    ORI_TRY(ORI_NEW(trainer->saved_weights, ori_get_weights_size(model)));
    ori_trainer_save_weights(trainer);
    return ori_trainer_format_options(trainer);
}

static nn_status check_trainable(const nn_model *model) {
    if (ori_get_graph(model)->output_count > 1) {
        return ORI_FAIL(NN_ERROR_ARGUMENT,
                        "the model has %zu outputs, but a data set has targets for one; train it "
                        "in a loop, with nn_loss_compute for each",
                        ori_get_graph(model)->output_count);
    }
    for (size_t i = 0; i < nn_model_parameters(model); i++) {
        if (ori_requires_gradient(ori_model_parameter(model, i))) {
            return NN_OK;
        }
    }
    return ORI_FAIL(NN_ERROR_STATE, "the model has no layer to train: all are frozen or fixed");
}

static nn_status clip_target_outliers(nn_trainer *trainer) {
    const nn_model *model = trainer->model;
    if (ori_should_clip_outliers(model, &trainer->options) && model->task == NN_TASK_NUMBERS &&
        ori_output_positions(model) == 1) {
        ORI_TRY(ori_clip_target_outliers(trainer->data, &trainer->clipped_targets,
                                         &trainer->outlier_target_count));
    }
    if (trainer->outlier_target_count) {
        trainer->training.target_rows = &trainer->clipped_targets;
        if (!trainer->validation_data) {
            trainer->validation.target_rows = &trainer->clipped_targets;
        }
    }
    return NN_OK;
}

static nn_status initialize_trainer(nn_trainer *trainer) {
    ORI_TRY(trainer->data->communicator ? ori_trainer_check_ranks(trainer) : NN_OK);
    ORI_TRY(check_trainable(trainer->model));
    ORI_TRY(ori_choose_loss(trainer->model, &trainer->options, ORI_FIT_LOSS));
    trainer->loss = ori_loss_from(trainer->options.nested[ORI_FIT_LOSS]);
    ORI_TRY(ori_choose_solver(trainer->model, &trainer->options));
    ORI_TRY(bind_data(trainer));
    ORI_TRY(ori_trainer_compute_weights(trainer));
    ORI_TRY(clip_target_outliers(trainer));
    ORI_TRY(create_optimizer_and_context(trainer));
    ORI_TRY(trainer->data->communicator ? ori_trainer_compute_fingerprint(trainer) : NN_OK);

    /* The rest changes the model. */
    nn_model *model = trainer->model;
    bool is_fresh = !model->steps && !model->inputs_settled && !model->outputs_settled;
    ORI_TRY(ori_trainer_fit_preprocessing(trainer));
    nn_status status =
        trainer->method->create_state ? trainer->method->create_state(trainer, is_fresh) : NN_OK;
    if (status) {
        memcpy(model->program.weights, trainer->saved_weights,
               ori_get_weights_size(model) * sizeof(float));
        ori_trainer_swap_preprocessing(trainer);
    }
    return status;
}

nn_status ori_trainer_create(nn_model *model, const nn_dataset *data, const nn_dataset *validation,
                             ori_spec *options, nn_trainer **trainer) {
    ORI_CALLING_SCOPE;
    nn_trainer *result;
    nn_status status = ORI_NEW(result, 1);
    if (status) {
        ori_spec_clear(options);
        return status;
    }
    ori_retain(&model->references);
    retain_dataset(data);
    retain_dataset(validation);
    result->model = model;
    result->data = data;
    result->validation_data = validation;
    result->options = *options;
    result->state.first_step = model->steps;
    status = initialize_trainer(result);
    if (status) {
        nn_trainer_destroy(result);
        return status;
    }
    result->version = model->program.version;
    *trainer = result;
    return NN_OK;
}

nn_status nn_trainer_create(nn_model *model, const nn_dataset *data, const nn_dataset *validation,
                            const char *options, nn_trainer **trainer) {
    ORI_REQUIRE_RESULT(trainer);
    ORI_REQUIRE(model);
    ORI_REQUIRE(data);
    ori_spec parsed;
    ORI_TRY(ori_spec_parse_list(options, &ori_fit_options, &parsed));
    return ori_trainer_create(model, data, validation, &parsed, trainer);
}

nn_stop nn_trainer_stop_reason(const nn_trainer *trainer) {
    return trainer ? trainer->stop : NN_STOP_NONE;
}

const char *nn_trainer_options(const nn_trainer *trainer) {
    return trainer ? trainer->options_text : nullptr;
}

nn_status nn_trainer_share_model(const nn_trainer *trainer, nn_model **model) {
    ORI_REQUIRE_RESULT(model);
    ORI_REQUIRE(trainer);
    ori_retain(&trainer->model->references);
    *model = trainer->model;
    return NN_OK;
}

nn_status nn_trainer_set(nn_trainer *trainer, const char *key, double value) {
    ORI_REQUIRE(trainer);
    return (trainer->method->set_option ? trainer->method->set_option
                                        : ori_trainer_set_option)(trainer, key, value);
}
