/* Same seed, same bits. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "data/eight_cores.h"
#include "data/fixtures.h"

static const int THREADS[] = {2, 3, 8};

static void assert_threads_do_not_matter(const char *spec, size_t row_count, const char *options) {
    sample rows = sample_of_classes(1, row_count, WIDE_INPUTS, WIDE_CLASSES);
    nn_model *expected = fitted_model(spec, rows.data, options);
    for (size_t i = 0; i < COUNT(THREADS); i++) {
        char threaded[256];
        snprintf(threaded, sizeof threaded, "%s, threads=%d", options, THREADS[i]);
        size_t before = threads_started();
        nn_model *model = fitted_model(spec, rows.data, threaded);
        assert_true(threads_started() - before >= (THREADS[i] == 2 ? 1U : 2U));
        assert_same_model(model, expected);
        nn_model_destroy(model);
    }
    nn_model_destroy(expected);
    sample_free(&rows);
}

static void any_thread_count_trains_the_same_model(void **state) {
    (void)state;
    assert_threads_do_not_matter(WIDE_MODEL, 200, "epochs=2, batch=70, validation=0.2");
    assert_threads_do_not_matter(WIDE_MODEL, 300,
                                 "epochs=1, batch=0, validation=0, optimizer=rmsprop");
}

static void any_thread_count_clips_and_accumulates_alike(void **state) {
    (void)state;
    assert_threads_do_not_matter(WIDE_MODEL, 150,
                                 "epochs=1, batch=33, accumulate=2, validation=0, "
                                 "optimizer=sgd(momentum=0.9, clip_norm=0.1)");
}

static void any_thread_count_trains_alike_on_single_rows(void **state) {
    (void)state;
    assert_threads_do_not_matter(VERY_WIDE_MODEL, 12, "epochs=1, batch=1, validation=0");
}

static void any_thread_count_predicts_and_evaluates_alike(void **state) {
    (void)state;
    enum {
        ROWS = 257,
        OUTPUTS = ROWS * WIDE_CLASSES
    };
    sample rows = sample_of_classes(2, ROWS, WIDE_INPUTS, WIDE_CLASSES);
    nn_model *model = fresh_model(WIDE_MODEL);
    double *expected = data_predictions(model, rows.data);
    double expected_loss = score(model, rows.data, "loss");
    for (size_t i = 0; i < COUNT(THREADS); i++) {
        char spec[64];
        snprintf(spec, sizeof spec, "predict(threads=%d)", THREADS[i]);
        nn_context *context = NULL;
        double outputs[OUTPUTS];
        assert_ok(nn_context_create(model, spec, &context));
        assert_ok(nn_context_predict_dataset(context, rows.data, outputs, OUTPUTS));
        assert_memory_equal(outputs, expected, sizeof outputs);
        nn_context_destroy(context);

        snprintf(spec, sizeof spec, "threads=%d", THREADS[i]);
        nn_metrics *metrics = NULL;
        double loss = 0;
        assert_ok(nn_evaluate(model, rows.data, spec, &metrics));
        assert_ok(nn_metrics_get(metrics, "loss", &loss));
        assert_close(loss, expected_loss, 0);
        nn_metrics_destroy(metrics);
    }
    free(expected);
    nn_model_destroy(model);
    sample_free(&rows);
}

typedef struct job {
    nn_model *model;
    const nn_dataset *data;
    pthread_barrier_t *each_step;
    nn_status status;
} job;

#define SIDE_BY_SIDE "epochs=2, batch=32, validation=0.2, threads=2, progress_every=1"

static int wait_for_the_other(nn_trainer *trainer, nn_event event, void *barrier) {
    (void)trainer;
    (void)event;
    pthread_barrier_wait(barrier);
    return 0;
}

static void *train_in_lockstep(void *argument) {
    job *work = argument;
    nn_trainer *trainer = NULL;
    work->status = nn_trainer_create(work->model, work->data, NULL, SIDE_BY_SIDE, &trainer);
    if (work->status == NN_OK) {
        work->status = nn_trainer_run(trainer, wait_for_the_other, work->each_step);
    }
    nn_trainer_destroy(trainer);
    return NULL;
}

static void another_model_training_at_once_changes_nothing(void **state) {
    (void)state;
    sample rows = sample_of_classes(3, 120, WIDE_INPUTS, WIDE_CLASSES);
    const char *specs[] = {WIDE_MODEL, "input(256) dropout dense(300) gelu dense(4) softmax"};
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    job jobs[] = {{fresh_model(specs[0]), rows.data, &barrier},
                  {fresh_model(specs[1]), rows.data, &barrier}};
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, train_in_lockstep, &jobs[1]), 0);
    train_in_lockstep(&jobs[0]);
    pthread_join(other, NULL);
    for (size_t i = 0; i < COUNT(jobs); i++) {
        assert_ok(jobs[i].status);
        nn_model *alone = fitted_model(specs[i], rows.data, SIDE_BY_SIDE);
        assert_same_model(jobs[i].model, alone);
        nn_model_destroy(alone);
        nn_model_destroy(jobs[i].model);
    }
    pthread_barrier_destroy(&barrier);
    sample_free(&rows);
}

static void assert_loop_equals_fit(const char *spec, size_t batch, const char *optimizer) {
    sample rows = sample_of_classes(4, 3 * batch + batch / 2, WIDE_INPUTS, 2);
    char text[256];
    snprintf(text, sizeof text,
             "epochs=2, batch=%zu, optimizer=%s, shuffle=false, scale=none, validation=0", batch,
             optimizer);
    nn_model *fitted = fitted_model(spec, rows.data, text);

    nn_model *model = fresh_model(spec);
    snprintf(text, sizeof text, "train(max_batch=%zu, threads=2)", batch);
    loop handles = loop_create(model, text, optimizer);
    for (int epoch = 0; epoch < 2; epoch++) {
        for (size_t first = 0; first < rows.rows; first += batch) {
            size_t left = rows.rows - first;
            assert_ok(loop_step(&handles, &rows, first, left < batch ? left : batch));
        }
    }
    assert_same_weights(model, fitted);
    loop_destroy(&handles);
    nn_model_destroy(model);
    nn_model_destroy(fitted);
    sample_free(&rows);
}

static void a_loop_of_the_four_calls_equals_fit(void **state) {
    (void)state;
    const char *spec = "input(256) dense(19) tanh dense(1) sigmoid";
    assert_loop_equals_fit(spec, 10, "sgd(lr=0.1, momentum=0.9, clip_norm=0.5)");
    assert_loop_equals_fit(spec, 1, "adamw(schedule=cosine(steps=6, warmup=2))");
}

static void a_loop_of_the_four_calls_equals_fit_with_dropout(void **state) {
    (void)state;
    assert_loop_equals_fit("input(256) dense(300) relu dropout(0.3) dense(2) softmax", 24, "adam");
}

static void another_seed_gives_another_model(void **state) {
    (void)state;
    sample rows = sample_of_classes(5, 40, 4, 2);
    const char *cases[][3] = {
        {"input(4) dense(2) softmax", "epochs=1, batch=4, validation=0",
         "epochs=1, batch=4, validation=0, seed=1"},
        {"input(4) dropout dense(2) softmax", "epochs=1, validation=0, shuffle=false",
         "epochs=1, validation=0, shuffle=false, seed=1"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        nn_model *first = fitted_model(cases[i][0], rows.data, cases[i][1]);
        nn_model *second = fitted_model(cases[i][0], rows.data, cases[i][2]);
        assert_true(weight_distance(first, second) > 0);
        nn_model_destroy(first);
        nn_model_destroy(second);
    }
    sample_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_thread_count_trains_the_same_model),
        cmocka_unit_test(any_thread_count_clips_and_accumulates_alike),
        cmocka_unit_test(any_thread_count_trains_alike_on_single_rows),
        cmocka_unit_test(any_thread_count_predicts_and_evaluates_alike),
        cmocka_unit_test(another_model_training_at_once_changes_nothing),
        cmocka_unit_test(a_loop_of_the_four_calls_equals_fit),
        cmocka_unit_test(a_loop_of_the_four_calls_equals_fit_with_dropout),
        cmocka_unit_test(another_seed_gives_another_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
