/* A model never holds NaN or infinity. After each refusal, training goes on exactly as in a twin
 * that never saw the bad value, which shows that weights and optimizer state were left alone. */
#include <math.h>
#include <stdlib.h>

#include "catalog.h"
#include "rig.h"

#define LAYERS "input(3) dense(70) relu dense(2)"

static const float bad_values[] = {NAN, INFINITY, -INFINITY};
static const float good[] = {1, -1, 0.5F, 2, 0, -2};

/* Calls `upset` on a rig in mid-training, with each optimizer that nn_step takes. */
static void check_recovery(void (*upset)(const test_rig *rig)) {
    json_t *optimizers = catalog_entries("optimizer");
    for (size_t i = 0; i < json_array_size(optimizers); i++) {
        const char *kind = catalog_field(json_array_get(optimizers, i), "kind");
        if (kind_is_solver(kind)) {
            continue;
        }
        test_rig rigs[2];
        for (size_t twin = 0; twin < 2; twin++) {
            rigs[twin] = rig_create(LAYERS, "mse", kind);
            rig_train(&rigs[twin], 1, 5);
            if (twin == 0) {
                upset(&rigs[twin]);
            }
            rig_train(&rigs[twin], 2, 5);
        }
        assert_true(same_weights(&rigs[0], &rigs[1]));
        rig_destroy(&rigs[0]);
        rig_destroy(&rigs[1]);
    }
    json_decref(optimizers);
}

static void give_bad_inputs(const test_rig *rig) {
    for (size_t i = 0; i < COUNT(bad_values); i++) {
        const float inputs[] = {1, 2, 3, 4, 5, bad_values[i]};
        float outputs[4];
        rig_forward(rig, good, 2);
        assert_fails(nn_forward(rig->context, inputs, 2, 3, 3), NN_ERROR_DATA, "row 1, column 2");
        assert_fails(nn_context_get_output(rig->context, outputs, 4), NN_ERROR_STATE, "");
        assert_fails(nn_forward(rig->context, inputs + 3, 1, 3, 3), NN_ERROR_DATA, "column 2");
        assert_fails(nn_predict(rig->model, inputs, 2, 3, 3, outputs, 4), NN_ERROR_DATA,
                     "row 1, column 2");
        assert_fails(nn_predict(rig->model, inputs + 3, 1, 3, 3, outputs, 4), NN_ERROR_DATA,
                     "column 2");
        assert_fails(nn_context_predict(rig->context, inputs, 2, 3, 3, outputs, 4), NN_ERROR_DATA,
                     "row 1, column 2");
    }
}

static void a_bad_input_is_refused_with_its_place(void **state) {
    (void)state;
    check_recovery(give_bad_inputs);
}

static void give_bad_targets(const test_rig *rig) {
    nn_context *context = rig->context;
    for (size_t i = 0; i < COUNT(bad_values); i++) {
        const float values[] = {1, 2, bad_values[i], 4};
        rig_forward(rig, good, 2);
        assert_fails(nn_loss_targets(rig->loss, context, values, 2, 2, 2, NULL), NN_ERROR_DATA,
                     "row 1, column 0");
        assert_fails(nn_context_set_output_gradient(context, values, 2, 2, 2), NN_ERROR_DATA,
                     "row 1, column 0");
        assert_fails(nn_context_set_row_weights(context, values + 1, 2), NN_ERROR_DATA, "row 1");
        assert_fails(nn_loss_set_class_weights(rig->loss, values + 1, 2), NN_ERROR_DATA, "class 1");
        assert_fails(nn_backward(context), NN_ERROR_STATE, "");
    }
}

static void a_bad_target_gradient_or_row_weight_is_refused_with_its_place(void **state) {
    (void)state;
    check_recovery(give_bad_targets);
}

static void give_bad_parameters(const test_rig *rig) {
    for (size_t i = 0; i < COUNT(bad_values); i++) {
        const float values[] = {1, bad_values[i]};
        const double bad[] = {5, 5, bad_values[i]};
        const double fine[] = {5, 5, 5};
        assert_fails(nn_model_set_parameter(rig->model, "2.bias", values, 2), NN_ERROR_DATA,
                     "2.bias");
        assert_fails(nn_context_set_gradient(rig->context, "2.bias", values, 2), NN_ERROR_DATA,
                     "2.bias");
        assert_fails(nn_model_set_scaling(rig->model, NN_SIDE_INPUTS, bad, fine, 3), NN_ERROR_DATA,
                     "2");
        assert_fails(nn_model_set_scaling(rig->model, NN_SIDE_INPUTS, fine, bad, 3), NN_ERROR_DATA,
                     "2");
    }
}

static void a_bad_parameter_or_scaling_is_refused(void **state) {
    (void)state;
    check_recovery(give_bad_parameters);
}

static void use_a_huge_rate(const test_rig *rig) {
    double rate = 0;
    assert_ok(nn_optimizer_get(rig->optimizer, "lr", &rate));
    assert_ok(nn_optimizer_set(rig->optimizer, "lr", 1e30));
    for (size_t rows = 1; rows < 10; rows += 8) {
        rig_backward(rig, 3, rows);
        assert_fails(nn_step(rig->optimizer, rig->context), NN_ERROR_DIVERGED, "rate");
        assert_ok(nn_context_clear_gradients(rig->context));
    }
    assert_ok(nn_optimizer_set(rig->optimizer, "lr", rate));
}

static void a_rate_of_1e30_is_refused_before_anything_moves(void **state) {
    (void)state;
    check_recovery(use_a_huge_rate);
}

static void a_refused_step_can_be_taken_at_a_lower_rate(void **state) {
    (void)state;
    test_rig retried = rig_create(LAYERS, "mse", "adam(lr=1e30)");
    test_rig direct = rig_create(LAYERS, "mse", "adam(lr=0.01)");
    rig_backward(&retried, 1, 5);
    assert_fails(nn_step(retried.optimizer, retried.context), NN_ERROR_DIVERGED, "rate");
    assert_ok(nn_optimizer_set(retried.optimizer, "lr", 0.01));
    assert_ok(nn_step(retried.optimizer, retried.context));
    rig_train(&direct, 1, 5);
    assert_true(same_weights(&retried, &direct));
    rig_destroy(&retried);
    rig_destroy(&direct);
}

/* One round of the four calls, up to the first that fails. */
static nn_status try_step(const test_rig *rig, const float *inputs, const float *targets) {
    double value = 0;
    nn_status status = nn_forward(rig->context, inputs, 2, 3, 3);
    if (status == NN_OK) {
        status = nn_loss_targets(rig->loss, rig->context, targets, 2, 2, 2, &value);
        assert_true(status != NN_OK || isfinite(value));
    }
    if (status == NN_OK) {
        status = nn_backward(rig->context);
    }
    return status == NN_OK ? nn_step(rig->optimizer, rig->context) : status;
}

static void overflow_float32(const test_rig *rig) {
    const float huge[] = {1e30F, -1e30F, 1e30F, 3e30F, 1e30F, 1e30F};
    const float largest[] = {3e38F, -3e38F, 3e38F, 3e38F, 3e38F, 3e38F};
    assert_int_equal(try_step(rig, huge, good), NN_ERROR_DIVERGED);
    assert_ok(nn_context_clear_gradients(rig->context));
    assert_int_equal(try_step(rig, good, largest), NN_ERROR_DIVERGED);
    assert_ok(nn_context_clear_gradients(rig->context));
}

static void finite_values_whose_gradient_overflows_are_refused(void **state) {
    (void)state;
    check_recovery(overflow_float32);
}

static void an_overflow_in_forward_is_reported(void **state) {
    (void)state;
    test_rig rig = rig_create("input(1) dense(1)", "mse", "sgd");
    const float inputs[] = {1e30F, 1};
    float outputs[2];
    rig_set_weights(&rig, (float[]){1e10F, 0});
    for (size_t rows = 1; rows <= 2; rows++) {
        assert_fails(nn_forward(rig.context, inputs, rows, 1, 1), NN_ERROR_DIVERGED, "");
        assert_fails(nn_context_get_output(rig.context, outputs, 2), NN_ERROR_STATE, "");
        assert_fails(nn_predict(rig.model, inputs, rows, 1, 1, outputs, 2), NN_ERROR_DIVERGED, "");
    }
    rig_destroy(&rig);
}

static void check_usable(const test_rig *rig) {
    float *weights = rig_weights(rig);
    for (size_t i = 0; i < rig->weights; i++) {
        assert_true(fabsf(weights[i]) <= 1e12F);
    }
    free(weights);
    char bytes[4096];
    size_t size = 0;
    nn_model *loaded = NULL;
    assert_ok(nn_model_save_memory(rig->model, bytes, sizeof bytes, &size));
    assert_ok(nn_model_load_memory(bytes, size, &loaded));
    nn_model_destroy(loaded);
}

static void a_step_is_refused_past_its_limits_and_weights_stay_within_1e12(void **state) {
    (void)state;
    static const struct {
        const char *optimizer;
        float first, later; /* the gradient in the first step, and in all others */
        nn_status status;
    } cases[] = {
        {"sgd(lr=1e9)", 9, 9, NN_OK},
        {"sgd(lr=1e9)", 11, 11, NN_ERROR_DIVERGED},
        {"sgd(lr=1e9, momentum=0.9)", 9, 9, NN_OK},
        {"rmsprop(lr=9e9)", 1, 1, NN_OK},
        {"rmsprop(lr=1.1e10)", 1, 1, NN_ERROR_DIVERGED},
        {"adam(lr=1e9, beta2=0, eps=1e-20)", 1e14F, 0, NN_OK},
        {"adamw(lr=0.5, weight_decay=1.9)", 1, 1, NN_OK},
        {"adamw(lr=0.5, weight_decay=2.1)", 1, 1, NN_ERROR_DIVERGED},
        {"adagrad(lr=9e9)", 1e14F, 1e14F, NN_OK},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_rig rig =
            rig_create("input(1) dense(1, bias=false, init=zeros)", "mse", cases[i].optimizer);
        for (int step = 0; step < 300; step++) {
            const float *gradient = step == 0 ? &cases[i].first : &cases[i].later;
            assert_ok(nn_context_set_gradient(rig.context, "0.weight", gradient, 1));
            assert_fails(nn_step(rig.optimizer, rig.context), cases[i].status, "");
        }
        float weight = 0;
        assert_ok(nn_model_get_parameter(rig.model, "0.weight", &weight, 1));
        assert_true((weight == 0) == (cases[i].status != NN_OK));
        check_usable(&rig);
        rig_destroy(&rig);
    }
}

static void a_run_that_blows_up_stops_with_a_model_that_saves_and_loads(void **state) {
    (void)state;
    static const char *const optimizers[] = {
        "sgd(lr=5)",
        "sgd(lr=5, momentum=0.99, nesterov=true)",
        "sgd(lr=1, weight_decay=3, clip_norm=1)",
        "adamw(lr=1, weight_decay=5)",
    };
    for (size_t i = 0; i < COUNT(optimizers); i++) {
        test_rig rig = rig_create("input(3) dense(4) dense(2)", "mse", optimizers[i]);
        nn_status status = NN_OK;
        for (int step = 0; step < 1000 && status == NN_OK; step++) {
            status = try_step(&rig, good, good);
        }
        assert_int_equal(status, NN_ERROR_DIVERGED);
        check_usable(&rig);
        rig_destroy(&rig);
    }
}

static void zero_gradients_move_nothing(void **state) {
    (void)state;
    static const char *const optimizers[] = {"sgd(clip_norm=1)", "adam", "rmsprop", "adagrad",
                                             "adam(eps=1e-20)"};
    for (size_t i = 0; i < COUNT(optimizers); i++) {
        test_rig rig = rig_create("input(3) dense(2, init=zeros)", "mse", optimizers[i]);
        assert_ok(try_step(&rig, good, (float[4]){0}));
        float *weights = rig_weights(&rig);
        assert_all_close(weights, (float[8]){0}, 8, 0);
        free(weights);
        rig_destroy(&rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_input_is_refused_with_its_place),
        cmocka_unit_test(a_bad_target_gradient_or_row_weight_is_refused_with_its_place),
        cmocka_unit_test(a_bad_parameter_or_scaling_is_refused),
        cmocka_unit_test(a_rate_of_1e30_is_refused_before_anything_moves),
        cmocka_unit_test(a_refused_step_can_be_taken_at_a_lower_rate),
        cmocka_unit_test(finite_values_whose_gradient_overflows_are_refused),
        cmocka_unit_test(an_overflow_in_forward_is_reported),
        cmocka_unit_test(a_step_is_refused_past_its_limits_and_weights_stay_within_1e12),
        cmocka_unit_test(a_run_that_blows_up_stops_with_a_model_that_saves_and_loads),
        cmocka_unit_test(zero_gradients_move_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
