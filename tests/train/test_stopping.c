/* How a run ends: after its epochs, early, by a cancel, or by a failure that leaves no NaN. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "data/fixtures.h"

#define CLASSIFIER "input(6) dense(32) relu dense(3) softmax"
#define REGRESSOR "input(6) dense(8) relu dense(1)"
#define OVERFITS "batch=8, optimizer=adam(lr=0.05, schedule=constant)"

static const char *const OPTIMIZERS[] = {"sgd", "adam", "adamw", "rmsprop", "adagrad"};

/* What a callback saw. If `ruinous_epoch` is reached, it sets a rate of 1e30. */
typedef struct watch {
    size_t ruinous_epoch;
    size_t epochs;
    size_t best_epoch;
    double best_loss;
    double best_accuracy;
    nn_model *best_model;
} watch;

static int keep_the_best(nn_trainer *trainer, nn_event event, void *user) {
    watch *seen = user;
    if (event != NN_EVENT_EPOCH) {
        return 0;
    }
    assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_NONE);
    assert_close(figure(trainer, "epoch"), (double)++seen->epochs, 0);
    double loss = figure(trainer, "validation_loss");
    if (!seen->best_model || loss < seen->best_loss) {
        nn_model *model = model_of(trainer);
        nn_model_destroy(seen->best_model);
        seen->best_model = cloned_model(model);
        seen->best_epoch = seen->epochs;
        seen->best_loss = loss;
        seen->best_accuracy = figure(trainer, "validation_accuracy");
        nn_model_destroy(model);
    }
    if (seen->epochs == seen->ruinous_epoch) {
        assert_ok(nn_trainer_set(trainer, "lr", 1e30));
    }
    return 0;
}

/* Trains against a validation set, and checks that the best epoch's model is what is left. */
static watch run_to_the_best(const char *options, size_t ruinous_epoch, nn_stop stop) {
    sample rows = sample_of_classes(1, 40, 6, 3);
    sample others = sample_of_classes(2, 50, 6, 3);
    nn_trainer *trainer = fresh_trainer(CLASSIFIER, rows.data, others.data, options);
    watch seen = {.ruinous_epoch = ruinous_epoch};
    assert_int_equal(nn_trainer_run(trainer, keep_the_best, &seen),
                     stop == NN_STOP_FAILED ? NN_ERROR_DIVERGED : NN_OK);
    assert_int_equal(nn_trainer_stop_reason(trainer), stop);
    assert_close(figure(trainer, "rows"), 40, 0);
    assert_close(figure(trainer, "validation_rows"), 50, 0);
    assert_close(figure(trainer, "best_epoch"), (double)seen.best_epoch, 0);
    assert_close(figure(trainer, "best_loss"), seen.best_loss, 0);
    assert_true(seen.best_epoch < seen.epochs);

    nn_model *model = model_of(trainer);
    assert_same_weights(model, seen.best_model);
    assert_close(score(model, others.data, "loss"), seen.best_loss, 1e-6);
    assert_close(score(model, others.data, "accuracy"), seen.best_accuracy, 1e-12);
    nn_model_destroy(model);
    nn_model_destroy(seen.best_model);
    nn_trainer_destroy(trainer);
    sample_free(&others);
    sample_free(&rows);
    return seen;
}

static void early_stopping_restores_the_best_weights(void **state) {
    (void)state;
    watch seen = run_to_the_best(OVERFITS ", epochs=500, patience=4", 0, NN_STOP_EARLY);
    assert_int_equal(seen.epochs, seen.best_epoch + 4);
}

static void without_patience_every_epoch_runs_and_the_best_is_kept(void **state) {
    (void)state;
    watch seen = run_to_the_best(OVERFITS ", epochs=40, patience=0", 0, NN_STOP_EPOCHS);
    assert_int_equal(seen.epochs, 40);
}

static void a_failure_leaves_the_best_validated_weights(void **state) {
    (void)state;
    watch seen = run_to_the_best(OVERFITS ", epochs=40, patience=0", 30, NN_STOP_FAILED);
    assert_int_equal(seen.epochs, 30);
}

static void a_split_holds_out_its_share_of_the_rows(void **state) {
    (void)state;
    sample rows = sample_of_numbers(3, 100, 6);
    nn_trainer *trainer =
        fresh_trainer(REGRESSOR, rows.data, NULL, "epochs=2, batch=10, validation=0.2");
    double value = 0;
    assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_NONE);
    assert_fails(nn_trainer_get(trainer, "validation_loss", &value), NN_ERROR_UNDEFINED, "");
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    assert_close(figure(trainer, "rows"), 80, 0);
    assert_close(figure(trainer, "validation_rows"), 20, 0);
    assert_close(figure(trainer, "step"), 16, 0);
    assert_true(figure(trainer, "validation_loss") > 0);
    assert_fails(nn_trainer_get(trainer, "validation_accuracy", &value), NN_ERROR_UNDEFINED, "");
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

static int count_events(nn_trainer *trainer, nn_event event, void *counts) {
    (void)trainer;
    ((size_t *)counts)[event == NN_EVENT_EPOCH]++;
    return 0;
}

static void without_validation_exactly_the_epochs_run(void **state) {
    (void)state;
    sample rows = sample_of_classes(4, 40, 6, 3);
    nn_trainer *trainer =
        fresh_trainer(CLASSIFIER, rows.data, NULL,
                      "epochs=6, batch=8, validation=0, progress_every=7, patience=1");
    size_t counts[2] = {0};
    assert_close(figure(trainer, "steps"), 30, 0);
    assert_ok(nn_trainer_run(trainer, count_events, counts));
    assert_int_equal(counts[0], 30 / 7);
    assert_int_equal(counts[1], 6);
    assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_EPOCHS);
    double value = 0;
    assert_fails(nn_trainer_get(trainer, "validation_loss", &value), NN_ERROR_UNDEFINED, "");
    assert_fails(nn_trainer_get(trainer, "best_epoch", &value), NN_ERROR_UNDEFINED, "");
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

static void the_callback_cancels_at_once_and_keeps_the_work(void **state) {
    (void)state;
    sample rows = sample_of_classes(5, 40, 6, 3);
    nn_trainer *trainer = fresh_trainer(CLASSIFIER, rows.data, NULL,
                                        OVERFITS ", epochs=9, validation=0, progress_every=1");
    size_t step = 10;
    assert_ok(nn_trainer_run(trainer, cancel_at_step, &step));
    assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_CANCELLED);
    assert_close(figure(trainer, "step"), 10, 0);
    nn_model *model = model_of(trainer);
    nn_model *expected = fitted_model(CLASSIFIER, rows.data, OVERFITS ", epochs=2, validation=0");
    assert_same_weights(model, expected);
    nn_model_destroy(expected);
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

/* Runs every optimizer with no limit on the epochs but the default. */
static void assert_every_optimizer_ends(const char *spec, const nn_dataset *data, const char *rate,
                                        const char *others) {
    for (size_t i = 0; i < COUNT(OPTIMIZERS); i++) {
        char options[128];
        snprintf(options, sizeof options, "optimizer=%s(lr=%s), %s", OPTIMIZERS[i], rate, others);
        nn_trainer *trainer = fresh_trainer(spec, data, NULL, options);
        nn_status status = nn_trainer_run(trainer, NULL, NULL);
        nn_stop stop = nn_trainer_stop_reason(trainer);
        assert_true(status == NN_OK ? stop == NN_STOP_EPOCHS || stop == NN_STOP_EARLY
                                    : stop == NN_STOP_FAILED && *nn_last_error());
        nn_model *model = model_of(trainer);
        assert_finite_weights(model);
        nn_model_destroy(model);
        nn_trainer_destroy(trainer);
    }
}

static void training_ends_on_separable_flat_and_extreme_data(void **state) {
    (void)state;
    const float inputs[] = {-4, -3, -2, -1, 1, 2, 3, 4};
    const float extremes[] = {FLT_MAX, -FLT_MAX, FLT_MIN, 1e-44F, 0, 1e30F, -1e20F, 1};
    const float zeros[8] = {0};
    nn_dataset *separable = labelled_data(inputs, 8, 1, (int32_t[]){0, 0, 0, 0, 1, 1, 1, 1});
    assert_every_optimizer_ends("input(1) dense(1) sigmoid", separable, "10", "validation=0");
    assert_every_optimizer_ends("input(1) dense(2) softmax", separable, "1", "validation=0.25");
    nn_dataset_destroy(separable);
    const float *columns[] = {zeros, extremes};
    for (size_t i = 0; i < 4; i++) {
        nn_dataset *data = numeric_data(columns[i / 2], 8, 1, columns[i % 2], 1);
        const char *spec = "input(1) dense(4) relu dense(1)";
        assert_every_optimizer_ends(spec, data, "0.1", "validation=0.25");
        assert_every_optimizer_ends(spec, data, "0.1", "validation=0, scale=none");
        nn_dataset_destroy(data);
    }
}

static void a_loss_that_never_moves_stops_early(void **state) {
    (void)state;
    sample rows = sample_of_classes(6, 40, 6, 3);
    nn_trainer *trainer =
        fresh_trainer("input(6) dense(3, bias=false) softmax", rows.data, rows.data,
                      "epochs=100000, patience=3, optimizer=sgd(lr=1e-30)");
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_EARLY);
    assert_close(figure(trainer, "epoch"), 4, 0);
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

/* Destroys the model, after checking that it is as good as a fresh one. */
static void assert_untouched(nn_model *model, const nn_dataset *good_data) {
    nn_model *fresh = fresh_model(REGRESSOR);
    assert_same_model(model, fresh);
    assert_ok(nn_fit(model, good_data, "epochs=2"));
    assert_ok(nn_fit(fresh, good_data, "epochs=2"));
    assert_same_model(model, fresh);
    nn_model_destroy(fresh);
    nn_model_destroy(model);
}

static void a_ruinous_rate_is_named_and_leaves_the_model_as_it_was(void **state) {
    (void)state;
    sample rows = sample_of_numbers(7, 40, 6);
    for (size_t i = 0; i <= COUNT(OPTIMIZERS); i++) {
        /* The last case takes several good steps before it blows up. */
        char options[128] = "validation=0, batch=4, epochs=50, optimizer=sgd(lr=30)";
        if (i < COUNT(OPTIMIZERS)) {
            snprintf(options, sizeof options, "optimizer=%s(lr=1e30)", OPTIMIZERS[i]);
        }
        nn_model *model = fresh_model(REGRESSOR);
        assert_fails(nn_fit(model, rows.data, options), NN_ERROR_DIVERGED, "rate");
        assert_untouched(model, rows.data);
    }
    sample_free(&rows);
}

static void a_failed_trainer_is_spent(void **state) {
    (void)state;
    sample rows = sample_of_numbers(7, 40, 6);
    nn_trainer *trainer = fresh_trainer(REGRESSOR, rows.data, NULL, "optimizer=sgd(lr=1e30)");
    assert_fails(nn_trainer_run(trainer, NULL, NULL), NN_ERROR_DIVERGED, "");
    assert_fails(nn_trainer_run(trainer, NULL, NULL), NN_ERROR_STATE, "");
    assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_FAILED);
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

static void a_bad_input_is_named_by_its_row_and_leaves_the_model_as_it_was(void **state) {
    (void)state;
    const char *options[] = {"batch=4, validation=0", "batch=4, validation=0, scale=none",
                             "validation=0.9"};
    sample rows = sample_of_numbers(8, 40, 6);
    for (size_t i = 0; i < COUNT(options) * 2; i++) {
        rows.inputs[33 * 6 + 2] = i & 1 ? NAN : -INFINITY;
        nn_model *model = fresh_model(REGRESSOR);
        nn_dataset *data = NULL;
        nn_status status = nn_dataset_wrap(rows.inputs, NN_F32, 40, 6, 6, NULL, NULL, &data);
        if (status == NN_OK) {
            assert_ok(nn_dataset_set_targets(data, rows.targets, NN_F32, 40, 1, 1));
            status = nn_fit(model, data, options[i / 2]);
        }
        assert_fails(status, NN_ERROR_DATA, "row 33");
        assert_untouched(model, rows.data);
        nn_dataset_destroy(data);
    }
    sample_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(early_stopping_restores_the_best_weights),
        cmocka_unit_test(without_patience_every_epoch_runs_and_the_best_is_kept),
        cmocka_unit_test(a_failure_leaves_the_best_validated_weights),
        cmocka_unit_test(a_split_holds_out_its_share_of_the_rows),
        cmocka_unit_test(without_validation_exactly_the_epochs_run),
        cmocka_unit_test(the_callback_cancels_at_once_and_keeps_the_work),
        cmocka_unit_test(training_ends_on_separable_flat_and_extreme_data),
        cmocka_unit_test(a_loss_that_never_moves_stops_early),
        cmocka_unit_test(a_ruinous_rate_is_named_and_leaves_the_model_as_it_was),
        cmocka_unit_test(a_failed_trainer_is_spent),
        cmocka_unit_test(a_bad_input_is_named_by_its_row_and_leaves_the_model_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
