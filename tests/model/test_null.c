/* NULL for each pointer of each call on models, contexts, losses and optimizers. */
#include "rig.h"

#define assert_refused(call) assert_fails(call, NN_ERROR_ARGUMENT, "NULL")

#define LAYERS "input(2) dense(2) softmax"

static float floats[4] = {0.5F, 0.5F, 0.5F, 0.5F};
static double doubles[2] = {1, 1};

static void calls_that_make_a_handle_refuse_null_and_clear_the_handle(void **state) {
    (void)state;
    test_rig rig = rig_create(LAYERS, "cross_entropy", "sgd");
    test_rig made = rig;
    assert_refused(nn_model_create(NULL, 1, &made.model));
    assert_refused(nn_context_create(NULL, "train", &made.context));
    assert_refused(nn_optimizer_create(NULL, "sgd", &made.optimizer));
    assert_refused(nn_loss_create(NULL, &made.loss));
    assert_true(!made.model && !made.context && !made.optimizer && !made.loss);
    made = rig;
    assert_refused(nn_model_clone(NULL, &made.model));
    assert_null(made.model);
    made = rig;
    assert_refused(nn_model_take(NULL, 1, NULL, 1, &made.model));
    assert_null(made.model);
    made = rig;
    assert_refused(nn_model_create_for(NULL, NULL, 1, &made.model));
    assert_null(made.model);

    assert_refused(nn_model_create(LAYERS, 1, NULL));
    assert_refused(nn_model_clone(rig.model, NULL));
    assert_refused(nn_model_take(rig.model, 1, NULL, 1, NULL));
    assert_refused(nn_context_create(rig.model, "train", NULL));
    assert_refused(nn_optimizer_create(rig.model, "sgd", NULL));
    assert_refused(nn_loss_create("mse", NULL));
    rig_destroy(&rig);
}

static void questions_about_null_or_past_the_end_get_zero(void **state) {
    (void)state;
    assert_null(nn_model_spec(NULL));
    assert_null(nn_model_get_default_loss(NULL));
    assert_int_equal(nn_model_task(NULL), NN_TASK_NONE);
    assert_int_equal(nn_model_inputs(NULL), 0);
    assert_int_equal(nn_model_outputs(NULL), 0);
    assert_int_equal(nn_model_classes(NULL), 0);
    assert_int_equal(nn_model_layers(NULL), 0);
    assert_int_equal(nn_model_parameters(NULL), 0);
    test_rig rig = rig_create(LAYERS, "cross_entropy", "sgd");
    const nn_model *models[] = {NULL, rig.model, rig.model};
    const size_t indices[] = {0, 2, SIZE_MAX - 1};
    for (size_t i = 0; i < COUNT(indices); i++) {
        assert_null(nn_model_class_name(models[i], indices[i]));
        assert_null(nn_model_layer_spec(models[i], indices[i]));
        assert_null(nn_model_parameter_name(models[i], indices[i]));
        assert_int_equal(nn_model_layer_outputs(models[i], indices[i]), 0);
        assert_int_equal(nn_model_layer_rank(models[i], indices[i]), 0);
        assert_int_equal(nn_model_layer_size(models[i], indices[i], 0), 0);
        assert_int_equal(nn_model_layer_size(models[i], 0, indices[i]), 0);
        assert_int_equal(nn_model_layer_weights(models[i], indices[i]), 0);
        assert_false(nn_model_is_frozen(models[i], indices[i]));
    }
    rig_destroy(&rig);
}

static void model_calls_refuse_null(void **state) {
    (void)state;
    test_rig rig = rig_create(LAYERS, "cross_entropy", "sgd");
    nn_model *model = rig.model;
    assert_refused(nn_model_set_class_names(NULL, (const char *[]){"a", "b"}, 2));
    assert_refused(nn_model_set_class_names(model, NULL, 2));
    assert_refused(nn_model_set_class_names(model, (const char *[]){"a", NULL}, 2));
    assert_refused(nn_model_set_frozen(NULL, 0, 1));
    assert_int_equal(nn_model_parameter_values(NULL, "0.bias"), 0);
    assert_int_equal(nn_model_parameter_values(model, "absent"), 0);
    assert_int_equal(nn_model_parameter_rank(model, NULL), 0);
    assert_int_equal(nn_model_parameter_size(NULL, "0.bias", 0), 0);
    assert_refused(nn_model_get_parameter(NULL, "0.bias", floats, 2));
    assert_refused(nn_model_get_parameter(model, NULL, floats, 2));
    assert_refused(nn_model_get_parameter(model, "0.bias", NULL, 2));
    assert_refused(nn_model_set_parameter(NULL, "0.bias", floats, 2));
    assert_refused(nn_model_set_parameter(model, NULL, floats, 2));
    assert_refused(nn_model_set_parameter(model, "0.bias", NULL, 2));
    assert_refused(nn_model_get_scaling(NULL, NN_SIDE_INPUTS, doubles, doubles, 2));
    assert_refused(nn_model_get_scaling(model, NN_SIDE_INPUTS, NULL, doubles, 2));
    assert_refused(nn_model_get_scaling(model, NN_SIDE_INPUTS, doubles, NULL, 2));
    assert_refused(nn_model_set_scaling(NULL, NN_SIDE_INPUTS, doubles, doubles, 2));
    assert_refused(nn_model_set_scaling(model, NN_SIDE_INPUTS, NULL, doubles, 2));
    assert_refused(nn_model_set_scaling(model, NN_SIDE_INPUTS, doubles, NULL, 2));
    rig_destroy(&rig);
}

static void context_calls_refuse_null(void **state) {
    (void)state;
    test_rig rig = rig_create(LAYERS, "cross_entropy", "sgd");
    nn_context *context = rig.context;
    rig_backward_on(&rig, floats, floats, 1);
    assert_refused(nn_forward(NULL, floats, 1, 2, 2));
    assert_refused(nn_forward(context, NULL, 1, 2, 2));
    assert_refused(nn_context_get_output(NULL, floats, 2));
    assert_refused(nn_context_get_output(context, NULL, 2));
    assert_refused(nn_context_get_layer_output(NULL, 0, floats, 2));
    assert_refused(nn_context_get_layer_output(context, 0, NULL, 2));
    assert_refused(nn_context_set_row_weights(NULL, floats, 1));
    assert_refused(nn_context_set_row_weights(context, NULL, 1));
    assert_refused(nn_context_set_output_gradient(NULL, floats, 1, 2, 2));
    assert_refused(nn_context_set_output_gradient(context, NULL, 1, 2, 2));
    assert_refused(nn_context_set_logit_gradient(NULL, floats, 1, 2, 2));
    assert_refused(nn_context_set_logit_gradient(context, NULL, 1, 2, 2));
    assert_refused(nn_backward(NULL));
    assert_refused(nn_context_get_input_gradient(NULL, floats, 2));
    assert_refused(nn_context_get_input_gradient(context, NULL, 2));
    assert_refused(nn_context_get_gradient(NULL, "0.bias", floats, 2));
    assert_refused(nn_context_get_gradient(context, NULL, floats, 2));
    assert_refused(nn_context_get_gradient(context, "0.bias", NULL, 2));
    assert_refused(nn_context_set_gradient(NULL, "0.bias", floats, 2));
    assert_refused(nn_context_set_gradient(context, NULL, floats, 2));
    assert_refused(nn_context_set_gradient(context, "0.bias", NULL, 2));
    assert_refused(nn_context_clear_gradients(NULL));
    assert_refused(nn_context_set_lengths(NULL, (size_t[]){1}, 1));
    assert_refused(nn_context_set_lengths(context, NULL, 1));
    assert_refused(nn_context_reset_streams(NULL, 0, 1));
    rig_destroy(&rig);
}

static void loss_and_optimizer_calls_refuse_null(void **state) {
    (void)state;
    test_rig rig = rig_create(LAYERS, "cross_entropy", "sgd");
    const int32_t label = 0;
    rig_backward_on(&rig, floats, floats, 1);
    assert_refused(nn_loss_set_class_weights(NULL, floats, 2));
    assert_refused(nn_loss_set_class_weights(rig.loss, NULL, 2));
    assert_refused(nn_loss_labels(NULL, rig.context, &label, 1, NULL));
    assert_refused(nn_loss_labels(rig.loss, NULL, &label, 1, NULL));
    assert_refused(nn_loss_labels(rig.loss, rig.context, NULL, 1, NULL));
    assert_refused(nn_loss_targets(NULL, rig.context, floats, 1, 2, 2, NULL));
    assert_refused(nn_loss_targets(rig.loss, NULL, floats, 1, 2, 2, NULL));
    assert_refused(nn_loss_targets(rig.loss, rig.context, NULL, 1, 2, 2, NULL));
    assert_refused(nn_step(NULL, rig.context));
    assert_refused(nn_step(rig.optimizer, NULL));
    assert_refused(nn_optimizer_set(NULL, "lr", 1));
    assert_refused(nn_optimizer_set(rig.optimizer, NULL, 1));
    assert_refused(nn_optimizer_get(NULL, "lr", doubles));
    assert_refused(nn_optimizer_get(rig.optimizer, NULL, doubles));
    assert_refused(nn_optimizer_get(rig.optimizer, "lr", NULL));
    rig_destroy(&rig);
}

static void prediction_and_import_refuse_null(void **state) {
    (void)state;
    test_rig rig = rig_create(LAYERS, "cross_entropy", "sgd");
    nn_dataset *data = NULL;
    nn_model *model = NULL;
    size_t index = 0;
    assert_ok(nn_dataset_create(floats, NN_F32, 1, 2, 2, &data));
    assert_refused(nn_model_create_for(data, NULL, 1, NULL));
    assert_refused(nn_predict(NULL, floats, 1, 2, 2, floats + 2, 2));
    assert_refused(nn_predict(rig.model, NULL, 1, 2, 2, floats, 2));
    assert_refused(nn_predict(rig.model, floats, 1, 2, 2, NULL, 2));
    assert_refused(nn_context_predict(NULL, floats, 1, 2, 2, floats + 2, 2));
    assert_refused(nn_context_predict(rig.context, NULL, 1, 2, 2, floats, 2));
    assert_refused(nn_context_predict(rig.context, floats, 1, 2, 2, NULL, 2));
    assert_refused(nn_context_predict_dataset(NULL, data, doubles, 2));
    assert_refused(nn_context_predict_dataset(rig.context, NULL, doubles, 2));
    assert_refused(nn_context_predict_dataset(rig.context, data, NULL, 2));
    assert_refused(nn_model_decide(NULL, floats, 2, &index));
    assert_refused(nn_model_decide(rig.model, NULL, 2, &index));
    assert_refused(nn_model_decide(rig.model, floats, 2, NULL));
    assert_refused(nn_model_import("absent", NULL, &model));
    assert_refused(nn_model_import(NULL, LAYERS, &model));
    assert_refused(nn_model_import("absent", LAYERS, NULL));
    assert_refused(nn_model_import_memory(floats, sizeof floats, NULL, &model));
    assert_refused(nn_model_import_memory(NULL, sizeof floats, LAYERS, &model));
    assert_refused(nn_model_import_memory(floats, sizeof floats, LAYERS, NULL));
    nn_dataset_destroy(data);
    rig_destroy(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_that_make_a_handle_refuse_null_and_clear_the_handle),
        cmocka_unit_test(questions_about_null_or_past_the_end_get_zero),
        cmocka_unit_test(model_calls_refuse_null),
        cmocka_unit_test(context_calls_refuse_null),
        cmocka_unit_test(loss_and_optimizer_calls_refuse_null),
        cmocka_unit_test(prediction_and_import_refuse_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
