/* How training sets up a model's scaling and classes. */
#include <stdlib.h>

#include "data/fixtures.h"

#define SPEC "input(3) dense(16) tanh dense(1)"
#define OPTIONS "epochs=60, validation=0"

enum {
    ROWS = 400
};

static void check_late_input(const char *spec) {
    sample rows = sample_of_numbers(1, ROWS, 3);
    static float flat[ROWS][3];
    static float wide[ROWS][3];
    for (size_t i = 0; i < ROWS; i++) {
        flat[i][1] = wide[i][1] = rows.inputs[3 * i + 1];
        wide[i][0] = 1e6F * rows.inputs[3 * i];
    }
    nn_dataset *first = numeric_data(flat[0], ROWS, 3, rows.targets, 1);
    nn_dataset *second = numeric_data(wide[0], ROWS, 3, rows.targets, 1);
    nn_model *model = fitted_model(spec, first, OPTIONS);
    assert_close(score(model, second, "rmse"), score(model, first, "rmse"), 0);

    nn_model *before = cloned_model(model);
    assert_fails(nn_fit(model, second, "optimizer=adam(lr=1e30)"), NN_ERROR_DIVERGED, "rate");
    assert_same_model(model, before);
    assert_ok(nn_fit(model, second, OPTIONS));
    assert_true(score(model, second, "r2") > 0.98);
    nn_model *taken = NULL;
    assert_ok(nn_model_take(before, nn_model_layers(before) - 1, "dense(1)", 1, &taken));
    assert_ok(nn_fit(taken, second, OPTIONS));
    assert_true(score(taken, second, "r2") > 0.98);
    nn_model_destroy(taken);
    nn_model_destroy(before);
    nn_model_destroy(model);
    nn_dataset_destroy(first);
    nn_dataset_destroy(second);
    sample_free(&rows);
}

static void an_input_that_was_constant_is_ignored_until_a_later_fit_learns_it(void **state) {
    (void)state;
    check_late_input(SPEC);
    check_late_input("input(3) waves(2) dense(16) tanh dense(1)");
    check_late_input("input(3) residual(dense(3)) dense(16) tanh dense(1)");
    check_late_input("input(3) parallel(dense(8), dense(8)) tanh dense(1)");
}

static void an_input_that_the_caller_silenced_stays_silent(void **state) {
    (void)state;
    sample rows = sample_of_numbers(4, ROWS, 3);
    nn_dataset *data = numeric_data(rows.inputs, ROWS, 3, rows.targets, 1);
    const char *specs[] = {SPEC, "input(3) waves(2) dense(16) tanh dense(1)"};
    for (size_t i = 0; i < COUNT(specs); i++) {
        double centers[3] = {0};
        double spreads[3] = {1, 0, 1};
        nn_model *model = fresh_model(specs[i]);
        assert_ok(nn_model_set_scaling(model, NN_SIDE_INPUTS, centers, spreads, 3));
        assert_ok(nn_fit(model, data, "epochs=1"));
        assert_ok(nn_fit(model, data, "epochs=1"));
        assert_ok(nn_model_get_scaling(model, NN_SIDE_INPUTS, centers, spreads, 3));
        assert_true(spreads[0] == 1 && spreads[1] == 0);
        nn_model_destroy(model);
    }
    nn_dataset_destroy(data);
    sample_free(&rows);
}

static void a_constant_target_is_exact_and_spoils_no_other(void **state) {
    (void)state;
    sample rows = sample_of_numbers(2, ROWS, 3);
    static float targets[ROWS][2];
    for (size_t i = 0; i < ROWS; i++) {
        targets[i][0] = rows.targets[i];
    }
    nn_dataset *training = numeric_data(rows.inputs, ROWS, 3, targets[0], 2);
    targets[7][1] = 1;
    nn_dataset *validation = numeric_data(rows.inputs, ROWS, 3, targets[0], 2);
    nn_trainer *trainer =
        fresh_trainer("input(3) dense(16) tanh dense(2)", training, validation, "epochs=60");
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    nn_model *model = model_of(trainer);
    double *predicted = data_predictions(model, training);
    for (size_t i = 0; i < ROWS; i++) {
        assert_close(predicted[2 * i + 1], 0, 0);
    }
    assert_true(score(model, training, "rmse") < 0.1);
    free(predicted);
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(training);
    nn_dataset_destroy(validation);
    sample_free(&rows);
}

static void setting_the_last_bias_leaves_the_inputs_to_be_scaled(void **state) {
    (void)state;
    sample rows = sample_of_numbers(3, ROWS, 3);
    for (size_t i = 0; i < (size_t)3 * ROWS; i++) {
        rows.inputs[i] = 1000 + 100 * rows.inputs[i];
    }
    nn_dataset *data = numeric_data(rows.inputs, ROWS, 3, rows.targets, 1);
    nn_model *model = fresh_model(SPEC);
    assert_ok(nn_model_set_parameter(model, "2.bias", &(float){0.5F}, 1));
    assert_ok(nn_fit(model, data, OPTIONS));
    assert_true(score(model, data, "r2") > 0.98);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
    sample_free(&rows);
}

static void indexes_are_refused_where_they_could_be_class_numbers(void **state) {
    (void)state;
    nn_dataset *data = labelled_data((const float[]){0, 1}, 2, 1, (const int32_t[]){1, 2});
    nn_model *model = fresh_model("input(1) dense(3) softmax");
    nn_metrics *metrics;
    assert_ok(nn_model_set_class_names(model, (const char *const[]){"1", "2", "3"}, 3));
    assert_fails(nn_evaluate(model, data, NULL, &metrics), NN_ERROR_DATA, "class indexes");
    assert_ok(nn_model_set_class_names(model, (const char *const[]){"1", "2", "many"}, 3));
    assert_close(score(model, data, "rows"), 2, 0);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
}

static void roc_auc_ranks_probabilities_that_round_to_one(void **state) {
    (void)state;
    const int32_t labels[] = {0, 0, 1, 1};
    const float logits[] = {0, 18, 0, 19, 0, 20, 0, 21};
    nn_dataset *pairs = labelled_data(logits, 4, 2, labels);
    nn_dataset *singles = labelled_data((const float[]){18, 19, 20, 21}, 4, 1, labels);
    nn_model *softmax = fresh_model("input(2) softmax");
    nn_model *sigmoid = fresh_model("input(1) sigmoid");
    assert_close(score(softmax, pairs, "roc_auc"), 1, 0);
    assert_close(score(sigmoid, singles, "roc_auc"), 1, 0);
    nn_model_destroy(softmax);
    nn_model_destroy(sigmoid);
    nn_dataset_destroy(pairs);
    nn_dataset_destroy(singles);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_input_that_was_constant_is_ignored_until_a_later_fit_learns_it),
        cmocka_unit_test(an_input_that_the_caller_silenced_stays_silent),
        cmocka_unit_test(a_constant_target_is_exact_and_spoils_no_other),
        cmocka_unit_test(setting_the_last_bias_leaves_the_inputs_to_be_scaled),
        cmocka_unit_test(indexes_are_refused_where_they_could_be_class_numbers),
        cmocka_unit_test(roc_auc_ranks_probabilities_that_round_to_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
