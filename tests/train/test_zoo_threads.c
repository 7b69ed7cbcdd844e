/* Same seed, same bits, with the layers for images, sequences and ids. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "data/eight_cores.h"
#include "kinds.h"

static void assert_threads_do_not_matter_on(const char *spec, size_t rows, const char *options) {
    zoo_sample made = zoo_sample_for(spec, rows);
    nn_model *expected = fitted_model(spec, made.rows.data, options);
    for (int threads = 2; threads < 8; threads += 3) {
        char threaded[256];
        snprintf(threaded, sizeof threaded, "%s, threads=%d", options, threads);
        size_t before = threads_started();
        nn_model *model = fitted_model(spec, made.rows.data, threaded);
        assert_true(threads_started() > before);
        assert_same_model(model, expected);
        nn_model_destroy(model);
    }
    nn_model_destroy(expected);
    zoo_free(&made);
}

static void assert_threads_do_not_matter(const char *spec, const char *options) {
    assert_threads_do_not_matter_on(spec, 150, options);
}

/* These models are tiny, so they get a wide layer and a large batch, which are given workers. */
static void any_thread_count_trains_each_kind_alike(void **) {
    for (size_t i = 0; i < LAYER_KINDS; i++) {
        char spec[512];
        snprintf(spec, sizeof spec, "%s dense(500) dense(3) softmax", as_regressor(layer_kinds[i]));
        assert_threads_do_not_matter_on(spec, 1024, "epochs=1, batch=1024, validation=0");
    }
}

static void any_thread_count_trains_the_same_model(void **state) {
    (void)state;
    for (size_t i = 0; i < ZOO_MODELS; i++) {
        assert_threads_do_not_matter(zoo_models[i], "epochs=2, batch=67, validation=0.1");
        assert_threads_do_not_matter(zoo_models[i],
                                     "epochs=1, batch=64, accumulate=2, validation=0, "
                                     "optimizer=sgd(momentum=0.9, clip_norm=0.1)");
        assert_threads_do_not_matter(
            zoo_models[i], fit_options(i % STEPPING_OPTIMIZERS, 75, "epochs=1, validation=0"));
    }
}

/* The trainer divides by the mean number of labelled positions in a batch, and the loss by this
 * batch's own. So rows with several labels are given one length. */
static void the_four_calls_give_the_bits_of_the_trainer(void **state) {
    (void)state;
    for (size_t i = 0; i < ZOO_MODELS; i++) {
        zoo_sample made = zoo_sample_for(zoo_models[i], 100);
        if (made.positions > 1) {
            for (size_t row = 0; row < made.rows.rows; row++) {
                made.lengths[row] = 7;
            }
            assert_ok(nn_dataset_set_lengths(made.rows.data, made.lengths, made.rows.rows));
        }
        nn_model *fitted = fitted_model(
            zoo_models[i], made.rows.data,
            "epochs=2, batch=64, optimizer=adamw, shuffle=false, scale=none, validation=0");
        nn_model *model = fresh_model(zoo_models[i]);
        loop own = loop_create(model, "train(max_batch=64, threads=3)", "adamw");
        for (int epoch = 0; epoch < 2; epoch++) {
            assert_ok(zoo_step(&own, &made, 0, 64));
            assert_ok(zoo_step(&own, &made, 64, 36));
        }
        assert_same_model(model, fitted);
        loop_destroy(&own);
        nn_model_destroy(model);
        nn_model_destroy(fitted);
        zoo_free(&made);
    }
}

enum {
    ROWS = 70,
    MOST_OUTPUTS = ROWS * 30
};

typedef struct job {
    nn_context *context;
    const nn_dataset *data;
    nn_status status;
    double outputs[MOST_OUTPUTS];
} job;

static void *predict(void *argument) {
    job *work = argument;
    work->status =
        nn_context_predict_dataset(work->context, work->data, work->outputs, MOST_OUTPUTS);
    return NULL;
}

static void threads_that_share_a_model_predict_alike(void **state) {
    (void)state;
    const char *specs[] = {"predict", "predict(threads=2)", "train(threads=5)"};
    static job jobs[COUNT(specs)];
    for (size_t i = 0; i < ZOO_MODELS; i++) {
        zoo_sample made = zoo_sample_for(zoo_models[i], ROWS);
        nn_model *model = fresh_model(zoo_models[i]);
        double *expected = data_predictions(model, made.rows.data);
        pthread_t threads[COUNT(specs)];
        for (size_t k = 0; k < COUNT(specs); k++) {
            jobs[k].data = made.rows.data;
            assert_ok(nn_context_create(model, specs[k], &jobs[k].context));
            assert_int_equal(pthread_create(&threads[k], NULL, predict, &jobs[k]), 0);
        }
        for (size_t k = 0; k < COUNT(specs); k++) {
            pthread_join(threads[k], NULL);
            assert_ok(jobs[k].status);
            assert_memory_equal(jobs[k].outputs, expected,
                                ROWS * nn_model_outputs(model) * sizeof(double));
            nn_context_destroy(jobs[k].context);
        }
        free(expected);
        nn_model_destroy(model);
        zoo_free(&made);
    }
}

static void a_solver_finds_the_same_weights_with_any_thread_count(void **state) {
    (void)state;
    const char *spec = "input(9) embedding(20, count=11) residual(layer_norm attention(2)) "
                       "lstm(17, output=all) dense(3) softmax";
    assert_threads_do_not_matter(spec, "optimizer=lbfgs, epochs=3, validation=0");
    for (size_t i = 0; i < ZOO_MODELS; i++) {
        if (optimizers_for(zoo_models[i]) == OPTIMIZER_KINDS) {
            assert_threads_do_not_matter(zoo_models[i], "optimizer=cg, epochs=2, validation=0");
        }
    }
}

typedef struct neighbour {
    nn_model *model;
    const nn_dataset *data;
    nn_status status;
} neighbour;

static const char AT_ONCE[] = "epochs=1, batch=64, validation=0, threads=2";

static void *train(void *argument) {
    neighbour *other = argument;
    other->status = nn_fit(other->model, other->data, AT_ONCE);
    return NULL;
}

MODEL_TEST(another_model_training_at_once_changes_nothing, zoo_models, 128) {
    nn_model *expected = fitted_model(spec, made->rows.data, AT_ONCE);
    neighbour other = {fresh_model(spec), made->rows.data};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, train, &other), 0);
    nn_model *model = fitted_model(spec, made->rows.data, AT_ONCE);
    pthread_join(thread, NULL);
    assert_ok(other.status);
    assert_same_model(model, expected);
    assert_same_model(other.model, expected);
    nn_model_destroy(other.model);
    nn_model_destroy(model);
    nn_model_destroy(expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_thread_count_trains_each_kind_alike),
        cmocka_unit_test(any_thread_count_trains_the_same_model),
        cmocka_unit_test(the_four_calls_give_the_bits_of_the_trainer),
        cmocka_unit_test(threads_that_share_a_model_predict_alike),
        cmocka_unit_test(a_solver_finds_the_same_weights_with_any_thread_count),
        model_test(another_model_training_at_once_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
