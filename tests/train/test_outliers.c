/* An outlier in the target spoils no default fit, and targets that only look like outliers are
 * fitted. */
#include <string.h>

#include "data/fixtures.h"

#define SPEC "input(3) dense(32) relu dense(1)"

enum {
    ROWS = 1000
};

/* Trains on the sample as it now stands, and scores on fresh rows. */
static double fresh_r2(const char *spec, const sample *rows, const char *options, int outliers) {
    nn_dataset *data = numeric_data(rows->inputs, ROWS, 3, rows->targets, 1);
    nn_trainer *trainer = fresh_trainer(spec, data, NULL, options);
    double found = -1;
    assert_ok(nn_trainer_get(trainer, "wild_targets", &found));
    assert_close(found, outliers, 0);
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    nn_model *model = model_of(trainer);
    sample clean = sample_of_numbers(2, ROWS, 3);
    nn_dataset *test = numeric_data(clean.inputs, ROWS, 3, clean.targets, 1);
    double r2 = score(model, test, "r2");
    nn_dataset_destroy(test);
    sample_free(&clean);
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(data);
    return r2;
}

static void an_outlier_target_spoils_no_fit(void **state) {
    (void)state;
    const float outliers[] = {1e3F, -1e9F, 1e12F};
    for (size_t i = 0; i < COUNT(outliers); i++) {
        sample rows = sample_of_numbers(1, ROWS, 3);
        rows.targets[17 + i] = outliers[i];
        assert_true(fresh_r2(SPEC, &rows, "epochs=40, validation=0.5", 1) > 0.95);
        assert_true(fresh_r2(SPEC, &rows, "epochs=50, optimizer=lbfgs", 1) > 0.95);
        assert_true(fresh_r2(SPEC, &rows, "epochs=40, validation=0, clamp_wild=false", 0) < 0.5);
        assert_true(fresh_r2("input(3) dense(1)", &rows, NULL, 0) < 0.5);
        assert_true(fresh_r2("input(3) dense(1)", &rows, "clamp_wild=true", 1) > 0);
        sample_free(&rows);
    }
}

static void a_rare_case_and_a_long_tail_are_not_outlier(void **state) {
    (void)state;
    sample rows = sample_of_numbers(1, ROWS, 3);
    rows.targets[5] = 1000;
    rows.targets[6] = 1001;
    fresh_r2(SPEC, &rows, "epochs=1", 0);
    for (size_t i = 0; i < ROWS; i++) {
        rows.targets[i] = 1.0F / (float)(i + 1);
    }
    fresh_r2(SPEC, &rows, "epochs=1", 0);
    memset(rows.targets + 1, 0, (ROWS - 1) * sizeof(float));
    fresh_r2(SPEC, &rows, "epochs=1", 0);
    sample_free(&rows);
}

static void a_far_row_of_weight_two_is_two_rows(void **state) {
    (void)state;
    sample rows = sample_of_numbers(1, ROWS, 3);
    static float weights[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        weights[i] = i == 5 ? 2 : 1;
    }
    rows.targets[5] = 1000;
    nn_dataset *data = numeric_data(rows.inputs, ROWS, 3, rows.targets, 1);
    assert_ok(nn_dataset_set_row_weights(data, weights, ROWS));
    nn_trainer *trainer = fresh_trainer(SPEC, data, NULL, NULL);
    double found = -1;
    assert_ok(nn_trainer_get(trainer, "wild_targets", &found));
    assert_close(found, 0, 0);
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(data);
    sample_free(&rows);
}

static size_t count_diagnostics(const nn_trainer *trainer, const char *code) {
    nn_diagnostics *list;
    assert_ok(nn_diagnostics_create(&list));
    assert_ok(nn_trainer_get_diagnostics(trainer, list));
    size_t count = 0;
    for (size_t i = 0; i < nn_diagnostics_count(list); i++) {
        count += strcmp(nn_diagnostics_code(list, i), code) == 0;
    }
    nn_diagnostics_destroy(list);
    return count;
}

static void outliers_in_the_inputs_spoil_no_fit(void **) {
    const float outliers[] = {1e3F, -1e6F, 3e38F};
    for (size_t i = 0; i < COUNT(outliers); i++) {
        sample rows = sample_of_numbers(1, ROWS, 3);
        for (size_t k = 0; k <= 2 * i; k++) {
            rows.inputs[3 * (17 + 50 * k) + k % 2] = outliers[i] / (float)(k + 1);
        }
        assert_true(fresh_r2(SPEC, &rows, "epochs=40", 0) > 0.98);
        assert_true(fresh_r2(SPEC, &rows, "epochs=40, validation=0, clamp_wild=false", 0) < 0.9);
        sample_free(&rows);
    }
}

static void input_bounds_are_reported_saved_and_applied_in_prediction(void **) {
    sample rows = sample_of_numbers(1, ROWS, 3);
    rows.inputs[3 * 17 + 1] = 1e6F;
    nn_dataset *data = numeric_data(rows.inputs, ROWS, 3, rows.targets, 1);
    nn_trainer *trainer = fresh_trainer(SPEC, data, nullptr, "epochs=40, validation=0");
    assert_int_equal(count_diagnostics(trainer, "outlier_input"), 1);
    assert_ok(nn_trainer_run(trainer, nullptr, nullptr));
    nn_model *model = model_of(trainer);
    nn_model *loaded = reloaded_model(model);
    double lows[3];
    double highs[3];
    assert_ok(nn_model_get_input_bounds(loaded, lows, highs, 3));
    assert_true(lows[1] < -1e300 && highs[0] > 1e300);
    assert_close(highs[1], 2, 0.05);
    assert_true(score(loaded, data, "r2") > 0.98);
    nn_model_destroy(loaded);
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(data);
    sample_free(&rows);
}

static void long_tails_and_rare_flags_in_the_inputs_are_no_outliers(void **) {
    sample rows = sample_of_numbers(1, ROWS, 3);
    for (size_t i = 0; i < ROWS; i++) {
        rows.inputs[3 * i] = 1e6F / (float)((i + 1) * (i + 1));
        rows.inputs[3 * i + 1] = i % 200 == 3 ? 1e6F : 0;
    }
    nn_dataset *data = numeric_data(rows.inputs, ROWS, 3, rows.targets, 1);
    nn_trainer *trainer = fresh_trainer(SPEC, data, nullptr, "validation=0");
    assert_int_equal(count_diagnostics(trainer, "outlier_input"), 0);
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(data);
    sample_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_outlier_target_spoils_no_fit),
        cmocka_unit_test(a_rare_case_and_a_long_tail_are_not_outlier),
        cmocka_unit_test(outliers_in_the_inputs_spoil_no_fit),
        cmocka_unit_test(input_bounds_are_reported_saved_and_applied_in_prediction),
        cmocka_unit_test(long_tails_and_rare_flags_in_the_inputs_are_no_outliers),
        cmocka_unit_test(a_far_row_of_weight_two_is_two_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
