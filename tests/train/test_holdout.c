/* Holdout runs, and a trainer's evaluation of its validation rows. */
#include <string.h>

#include "data/fixtures.h"

#define SPEC "input(4) dense(64) relu dense(3) softmax"

static double get_statistic(const nn_trainer *trainer, const char *key) {
    double value = -1;
    assert_ok(nn_trainer_get(trainer, key, &value));
    return value;
}

static double evaluate_trainer(const nn_trainer *trainer, const char *name) {
    nn_metrics *metrics;
    double value = -1;
    assert_ok(nn_trainer_evaluate(trainer, nullptr, &metrics));
    assert_ok(nn_metrics_get(metrics, name, &value));
    nn_metrics_destroy(metrics);
    return value;
}

/* The labels are noise, so the validation loss rises as the model overfits. */
static void a_holdout_run_scores_the_last_epoch_of_a_copy(void **) {
    sample rows = sample_of_classes(1, 100, 4, 3);
    for (size_t i = 0; i < rows.rows; i++) {
        rows.labels[i] = (int32_t)(i % 3);
    }
    assert_ok(nn_dataset_set_labels(rows.data, rows.labels, rows.rows));
    nn_model *model = fresh_model(SPEC);
    nn_model *original = cloned_model(model);
    nn_trainer *holdout;
    assert_ok(nn_trainer_create_holdout(
        model, rows.data, "epochs=60, optimizer=adam(lr=0.03), patience=2, validation=0",
        &holdout));
    assert_ok(nn_trainer_run(holdout, nullptr, nullptr));
    assert_same_model(model, original);
    assert_close(get_statistic(holdout, "epoch"), 60, 0);
    assert_close(evaluate_trainer(holdout, "rows"), 20, 0);
    double last_loss = get_statistic(holdout, "validation_loss");
    assert_close(evaluate_trainer(holdout, "loss"), last_loss, 1e-5);
    assert_fails(nn_trainer_get(holdout, "best_epoch", &(double){0}), NN_ERROR_UNDEFINED,
                 "holdout");
    assert_fails(nn_trainer_save(holdout, "checkpoint"), NN_ERROR_STATE, "holdout");

    nn_trainer *ordinary = fresh_trainer(
        SPEC, rows.data, nullptr, "epochs=60, optimizer=adam(lr=0.03), patience=0, validation=0.2");
    assert_ok(nn_trainer_run(ordinary, nullptr, nullptr));
    assert_close(get_statistic(ordinary, "validation_loss"), last_loss, 0);
    assert_true(evaluate_trainer(ordinary, "loss") < 0.9 * last_loss);
    nn_trainer_destroy(ordinary);
    nn_trainer_destroy(holdout);
    nn_model_destroy(original);
    nn_model_destroy(model);
    sample_free(&rows);
}

static void a_trainer_evaluates_its_validation_set_and_fails_without_one(void **) {
    sample rows = sample_of_classes(1, 100, 4, 3);
    sample validation = sample_of_classes(2, 37, 4, 3);
    nn_trainer *trainer = fresh_trainer(SPEC, rows.data, validation.data, "epochs=1");
    assert_close(evaluate_trainer(trainer, "rows"), 37, 0);
    nn_trainer_destroy(trainer);
    trainer = fresh_trainer(SPEC, rows.data, nullptr, "validation=0");
    nn_metrics *metrics;
    assert_fails(nn_trainer_evaluate(trainer, nullptr, &metrics), NN_ERROR_UNDEFINED,
                 "no validation rows");
    nn_trainer_destroy(trainer);
    sample_free(&validation);
    sample_free(&rows);
}

static void only_small_data_sets_need_a_holdout_run(void **) {
    static const size_t row_counts[] = {19, 20, 9999, 10000};
    for (size_t i = 0; i < COUNT(row_counts); i++) {
        sample rows = sample_of_numbers(1, row_counts[i], 2);
        assert_int_equal(nn_dataset_needs_holdout(rows.data), i == 1 || i == 2);
        sample_free(&rows);
    }
}

static void options_are_described_without_nested_defaults(void **) {
    sample rows = sample_of_classes(1, 100, 4, 3);
    nn_trainer *trainer =
        fresh_trainer(SPEC, rows.data, nullptr, "batch=7, optimizer=adam(lr=0.5, eps=0.00000001)");
    char text[1024];
    assert_ok(nn_trainer_describe_options(trainer, text, sizeof text, nullptr));
    assert_non_null(strstr(text, "\"batch\":7,\"optimizer\":\"adam(lr=0.5, schedule=constant)\""));
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_holdout_run_scores_the_last_epoch_of_a_copy),
        cmocka_unit_test(a_trainer_evaluates_its_validation_set_and_fails_without_one),
        cmocka_unit_test(only_small_data_sets_need_a_holdout_run),
        cmocka_unit_test(options_are_described_without_nested_defaults),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
