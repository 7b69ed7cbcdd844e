/* Resume is exact. With the argument "resume", this program finishes the checkpoint in its working
 * folder, as the new process. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "data/fixtures.h"

#define MODEL "input(6) dense(20) relu dropout(0.25) dense(3) softmax"
#define SCHEDULED                                                                                  \
    "epochs=10, batch=8, validation=0, progress_every=1, "                                         \
    "optimizer=adamw(lr=0.01, schedule=cosine(warmup=7))"
#define CHECKPOINT "checkpoint"

enum {
    ROWS = 60,
    COLUMNS = 6,
    STEPS_PER_EPOCH = 8
};

static sample rows;

static nn_trainer *loaded_trainer(const nn_dataset *validation, const char *options) {
    nn_trainer *trainer = NULL;
    assert_ok(nn_trainer_load(CHECKPOINT, rows.data, validation, options, &trainer));
    return trainer;
}

static nn_trainer *finished(nn_trainer *trainer) {
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    return trainer;
}

static void save_and_destroy(nn_trainer *trainer) {
    assert_ok(nn_trainer_save(trainer, CHECKPOINT));
    nn_trainer_destroy(trainer);
}

static void checkpoint_at(size_t step, const nn_dataset *validation, const char *options) {
    nn_trainer *trainer = fresh_trainer(MODEL, rows.data, validation, options);
    assert_ok(nn_trainer_run(trainer, cancel_at_step, &step));
    assert_close(figure(trainer, "step"), (double)step, 0);
    save_and_destroy(trainer);
}

/* Destroys `resumed`. */
static void assert_same_run(nn_trainer *resumed, const nn_trainer *whole) {
    const char *keys[] = {"epoch",           "step",       "rate",     "loss",
                          "validation_loss", "best_epoch", "best_loss"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        double value = 0;
        double expected = 0;
        assert_int_equal(nn_trainer_get(resumed, keys[i], &value),
                         nn_trainer_get(whole, keys[i], &expected));
        assert_close(value, expected, 0);
    }
    assert_int_equal(nn_trainer_stop_reason(resumed), nn_trainer_stop_reason(whole));
    nn_model *model = model_of(resumed);
    nn_model *expected = model_of(whole);
    assert_same_model(model, expected);
    nn_model_destroy(model);
    nn_model_destroy(expected);
    nn_trainer_destroy(resumed);
}

static void become_a_new_process(void *unused) {
    (void)unused;
    /* Meson names the emulator of a cross build in MESON_EXE_WRAPPER. */
    execl("/bin/sh", "sh", "-c", "exec $MESON_EXE_WRAPPER \"$0\" resume",
          realpath("/proc/self/exe", NULL), (char *)NULL);
    fail_msg("cannot run this program again");
}

static void five_epochs_a_new_process_and_five_more_equal_ten(void **state) {
    (void)state;
    checkpoint_at((size_t)5 * STEPS_PER_EPOCH, NULL, SCHEDULED);
    assert_int_equal(run_in_child(become_a_new_process, NULL), 0);
    blob resumed = file_bytes(CHECKPOINT);
    save_and_destroy(finished(fresh_trainer(MODEL, rows.data, NULL, SCHEDULED)));
    assert_true(same_bytes(resumed, file_bytes(CHECKPOINT)));
}

/* Steps 3 apart fall at the start, in the middle and at the end of epochs of 4, 5 or 8 steps. */
static void assert_resumes_from_any_step(const nn_trainer *whole, const nn_dataset *validation,
                                         const char *options) {
    for (size_t step = 1; step <= (size_t)figure(whole, "step"); step += 3) {
        checkpoint_at(step, validation, options);
        assert_same_run(finished(loaded_trainer(validation, NULL)), whole);
    }
}

static void a_run_cancelled_in_mid_epoch_resumes_exactly(void **state) {
    (void)state;
    const char *optimizers[] = {"adamw(schedule=cosine(warmup_share=0.2))", "adagrad",
                                "adam(clip_norm=0.1)", "rmsprop(momentum=0.5)",
                                "sgd(momentum=0.9, nesterov=true, schedule=step(every=5))"};
    for (size_t i = 0; i < COUNT(optimizers); i++) {
        char options[256];
        snprintf(options, sizeof options,
                 "epochs=2, batch=8, validation=0, progress_every=1, optimizer=%s", optimizers[i]);
        nn_trainer *whole = finished(fresh_trainer(MODEL, rows.data, NULL, options));
        assert_resumes_from_any_step(whole, NULL, options);
        nn_trainer_destroy(whole);
    }
}

static void a_run_that_accumulates_resumes_exactly(void **state) {
    (void)state;
    const char *options = "epochs=4, batch=5, accumulate=3, validation=0, progress_every=1";
    nn_trainer *whole = finished(fresh_trainer(MODEL, rows.data, NULL, options));
    assert_resumes_from_any_step(whole, NULL, options);
    nn_trainer_destroy(whole);
}

#define OVERFITS "batch=12, progress_every=1, optimizer=adam(lr=0.1, schedule=constant)"

static void best_weights_and_patience_survive_a_checkpoint(void **state) {
    (void)state;
    sample others = sample_of_classes(2, 30, COLUMNS, 3);
    const nn_dataset *validations[] = {others.data, NULL};
    const char *options[] = {OVERFITS ", epochs=99, patience=3",
                             OVERFITS ", epochs=99, patience=3, validation=0.25"};
    for (size_t i = 0; i < COUNT(options); i++) {
        nn_trainer *whole = finished(fresh_trainer(MODEL, rows.data, validations[i], options[i]));
        assert_int_equal(nn_trainer_stop_reason(whole), NN_STOP_EARLY);
        assert_resumes_from_any_step(whole, validations[i], options[i]);
        nn_trainer_destroy(whole);
    }
    sample_free(&others);
}

static void a_cancelled_trainer_goes_on_exactly_without_a_file(void **state) {
    (void)state;
    const char *options = OVERFITS ", epochs=12, patience=0, validation=0.25";
    nn_trainer *whole = finished(fresh_trainer(MODEL, rows.data, NULL, options));
    nn_trainer *trainer = fresh_trainer(MODEL, rows.data, NULL, options);
    for (size_t step = 1; step < (size_t)figure(whole, "step"); step += 3) {
        assert_ok(nn_trainer_run(trainer, cancel_at_step, &step));
        assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_CANCELLED);
    }
    assert_same_run(finished(trainer), whole);
    nn_trainer_destroy(whole);
}

static int save_at_step(nn_trainer *trainer, nn_event event, void *step) {
    (void)event;
    if (figure(trainer, "step") == (double)*(size_t *)step) {
        assert_ok(nn_trainer_set(trainer, "lr", 0.003));
        assert_ok(nn_trainer_save(trainer, CHECKPOINT));
    }
    return 0;
}

static void a_checkpoint_from_the_callback_resumes_with_the_rate_set_there(void **state) {
    (void)state;
    for (size_t step = 19; step <= 20; step++) {
        nn_trainer *whole = fresh_trainer(MODEL, rows.data, NULL,
                                          OVERFITS ", epochs=8, patience=0, validation=0.25");
        assert_ok(nn_trainer_run(whole, save_at_step, &step));
        assert_same_run(finished(loaded_trainer(NULL, NULL)), whole);
        nn_trainer_destroy(whole);
    }
}

static void a_finished_run_goes_on_when_epochs_are_raised(void **state) {
    (void)state;
    const char *options[][2] = {
        {OVERFITS ", epochs=10, validation=0", OVERFITS ", epochs=20, validation=0"},
        {OVERFITS ", epochs=10, validation=0.25, patience=0",
         OVERFITS ", epochs=20, validation=0.25, patience=0"},
    };
    for (size_t i = 0; i < COUNT(options); i++) {
        nn_trainer *half = finished(fresh_trainer(MODEL, rows.data, NULL, options[i][0]));
        nn_trainer *whole = finished(fresh_trainer(MODEL, rows.data, NULL, options[i][1]));
        assert_ok(nn_trainer_save(half, CHECKPOINT));
        assert_same_run(finished(loaded_trainer(NULL, NULL)), half);
        assert_same_run(finished(loaded_trainer(NULL, "epochs=20, threads=2")), whole);
        nn_trainer_destroy(whole);
        nn_trainer_destroy(half);
    }
}

static void options_come_back_exactly(void **state) {
    (void)state;
    nn_trainer *trainer = fresh_trainer(
        MODEL, rows.data, NULL,
        "optimizer=adam(lr=1e-7, beta1=0.8123456789012345, schedule=constant), seed=123456789, "
        "loss=cross_entropy(label_smoothing=0.1), validation=0.3333333333333333");
    assert_ok(nn_trainer_save(trainer, CHECKPOINT));
    nn_trainer *loaded = loaded_trainer(NULL, nn_trainer_options(trainer));
    assert_string_equal(nn_trainer_options(loaded), nn_trainer_options(trainer));
    assert_close(figure(loaded, "rate"), 1e-7, 0);
    assert_non_null(strstr(nn_trainer_options(loaded), "0.8123456789012345"));
    nn_trainer_destroy(loaded);
    nn_trainer_destroy(trainer);
}

static void assert_load_refused(const nn_dataset *data, const nn_dataset *validation,
                                const char *options, const char *words) {
    nn_trainer *trainer = NULL;
    assert_int_not_equal(nn_trainer_load(CHECKPOINT, data, validation, options, &trainer), NN_OK);
    assert_null(trainer);
    if (!strstr(nn_last_error(), words)) {
        fail_msg("expected \"%s\" in: %s", words, nn_last_error());
    }
}

static void other_options_are_refused_by_name(void **state) {
    (void)state;
    checkpoint_at(3, NULL, SCHEDULED);
    assert_load_refused(rows.data, NULL, "batch=9", "batch");
    assert_load_refused(rows.data, NULL, "optimizer=sgd", "optimizer");
    assert_load_refused(rows.data, NULL, "seed=5", "seed");
    nn_trainer_destroy(loaded_trainer(NULL, SCHEDULED));
}

static void other_data_is_refused(void **state) {
    (void)state;
    sample same = sample_of_classes(1, ROWS, COLUMNS, 3);
    checkpoint_at(3, same.data, OVERFITS);
    nn_trainer_destroy(loaded_trainer(rows.data, NULL));
    assert_load_refused(rows.data, NULL, NULL, "");

    float weights[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        weights[row] = row == 17 ? 2 : 1;
    }
    nn_dataset *others[5];
    others[0] = labelled_data(same.inputs, ROWS - 1, COLUMNS, same.labels);
    same.inputs[37 * COLUMNS + 5] += 0.001F;
    others[1] = labelled_data(same.inputs, ROWS, COLUMNS, rows.labels);
    same.labels[41] = (same.labels[41] + 1) % 3;
    others[2] = labelled_data(rows.inputs, ROWS, COLUMNS, same.labels);
    others[3] = labelled_data(rows.inputs, ROWS, COLUMNS, rows.labels);
    assert_ok(nn_dataset_set_row_weights(others[3], weights, ROWS));
    others[4] = labelled_data(rows.inputs, ROWS, COLUMNS, rows.labels);
    assert_ok(nn_dataset_set_class_weights(others[4], weights + 16, 3));
    for (size_t i = 0; i < COUNT(others); i++) {
        assert_load_refused(others[i], rows.data, NULL, "data");
        if (i < 4) { /* class weights count in training alone */
            assert_load_refused(rows.data, others[i], NULL, "data");
        }
        nn_dataset_destroy(others[i]);
    }
    sample_free(&same);
}

static void a_checkpoint_loads_as_a_model_but_not_the_reverse(void **state) {
    (void)state;
    nn_trainer *trainer = finished(
        fresh_trainer(MODEL, rows.data, NULL, OVERFITS ", epochs=99, patience=3, validation=0.25"));
    nn_model *expected = model_of(trainer);
    save_and_destroy(trainer);
    nn_model *model = NULL;
    assert_ok(nn_model_load(CHECKPOINT, &model));
    assert_same_model(model, expected);
    assert_ok(nn_model_save(model, CHECKPOINT));
    assert_load_refused(rows.data, NULL, NULL, "checkpoint");
    nn_model_destroy(model);
    nn_model_destroy(expected);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(five_epochs_a_new_process_and_five_more_equal_ten),
        cmocka_unit_test(a_run_cancelled_in_mid_epoch_resumes_exactly),
        cmocka_unit_test(a_run_that_accumulates_resumes_exactly),
        cmocka_unit_test(best_weights_and_patience_survive_a_checkpoint),
        cmocka_unit_test(a_cancelled_trainer_goes_on_exactly_without_a_file),
        cmocka_unit_test(a_checkpoint_from_the_callback_resumes_with_the_rate_set_there),
        cmocka_unit_test(a_finished_run_goes_on_when_epochs_are_raised),
        cmocka_unit_test(options_come_back_exactly),
        cmocka_unit_test(other_options_are_refused_by_name),
        cmocka_unit_test(other_data_is_refused),
        cmocka_unit_test(a_checkpoint_loads_as_a_model_but_not_the_reverse),
    };
    rows = sample_of_classes(1, ROWS, COLUMNS, 3);
    int failures = 0;
    if (argc == 2 && strcmp(argv[1], "resume") == 0) {
        save_and_destroy(finished(loaded_trainer(NULL, NULL)));
    } else {
        failures = cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
    }
    sample_free(&rows);
    return failures;
}
