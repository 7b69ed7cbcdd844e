/* Solvers on unusual models, and on what changes between their runs. */
#include "data/fixtures.h"

enum {
    ROWS = 200
};

static void a_last_relu_is_not_started_dead(void **state) {
    (void)state;
    sample rows = sample_of_numbers(1, ROWS, 3);
    for (size_t i = 0; i < ROWS; i++) {
        rows.targets[i] += 3;
    }
    nn_dataset *data = numeric_data(rows.inputs, ROWS, 3, rows.targets, 1);
    nn_model *model = fitted_model("input(3) dense(1) relu", data, "optimizer=lbfgs");
    assert_true(score(model, data, "r2") > 0.9);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
    sample_free(&rows);
}

static void a_layer_with_no_bias_learns_a_column_far_from_zero(void **state) {
    (void)state;
    sample rows = sample_of_numbers(2, ROWS, 3);
    for (size_t i = 0; i < ROWS; i++) {
        rows.inputs[3 * i] += 1e5F;
    }
    nn_dataset *data = numeric_data(rows.inputs, ROWS, 3, rows.targets, 1);
    nn_model *model = fitted_model("input(3) dense(1, bias=false)", data, NULL);
    assert_true(score(model, data, "r2") > 0.9999);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
    sample_free(&rows);
}

static void a_small_rate_is_not_taken_for_convergence(void **state) {
    (void)state;
    sample rows = sample_of_numbers(3, ROWS, 3);
    nn_trainer *trainer =
        fresh_trainer("input(3) dense(1)", rows.data, NULL, "optimizer=gd(1e-9), epochs=20");
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_EPOCHS);
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

static void a_converged_run_goes_on_with_a_thawed_layer_or_a_lower_tolerance(void **state) {
    (void)state;
    sample rows = sample_of_classes(4, ROWS, 5, 3);
    nn_trainer *trainer = fresh_trainer("input(5) dense(3) tanh dense(3) softmax", rows.data, NULL,
                                        "optimizer=lbfgs(tolerance=1e-2)");
    nn_model *model = model_of(trainer);
    assert_ok(nn_model_set_frozen(model, 0, 1));
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_CONVERGED);
    double frozen = figure(trainer, "cost");

    assert_ok(nn_model_set_frozen(model, 0, 0));
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    double thawed = figure(trainer, "cost");
    assert_true(thawed < 0.9 * frozen);

    assert_ok(nn_trainer_set(trainer, "tolerance", 1e-7));
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    assert_true(figure(trainer, "cost") < thawed);
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_last_relu_is_not_started_dead),
        cmocka_unit_test(a_layer_with_no_bias_learns_a_column_far_from_zero),
        cmocka_unit_test(a_small_rate_is_not_taken_for_convergence),
        cmocka_unit_test(a_converged_run_goes_on_with_a_thawed_layer_or_a_lower_tolerance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
