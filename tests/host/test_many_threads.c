/* One model, many threads. An argument names the build of OpenBLAS that the environment is meant
 * to have chosen. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "openblas.h"
#include "train/zoo.h"

enum {
    THREADS = 300,
    BATCH = 48,
    COLUMNS = 70,
    HIDDEN = 90,
    CLASSES = 3,
    OUTPUTS = BATCH * CLASSES,
    ROUNDS = 3,
    SKIPPED = 77
};

static sample rows;
static nn_model *model;
static nn_loss *loss;
static pthread_barrier_t start;

typedef struct results {
    float by_context[OUTPUTS];
    float by_model[OUTPUTS];
    float one_row[CLASSES];
    float gradient[HIDDEN * COLUMNS];
} results;

typedef struct job {
    size_t first_row;
    bool failed;
    results found;
} job;

/* The gradient adds up over the rounds, so that a wrong product in any of them shows. */
static bool compute(size_t first_row, results *found) {
    const float *inputs = rows.inputs + first_row * COLUMNS;
    nn_context *context = NULL;
    bool failed = nn_context_create(model, "train(max_batch=48)", &context);
    for (int round = 0; round < ROUNDS && !failed; round++) {
        failed = nn_forward(context, inputs, BATCH, COLUMNS, COLUMNS) ||
                 nn_loss_labels(loss, context, rows.labels + first_row, BATCH, NULL) ||
                 nn_backward(context);
    }
    failed =
        failed ||
        nn_context_get_gradient(context, "0.weight", found->gradient, COUNT(found->gradient)) ||
        nn_context_predict(context, inputs, BATCH, COLUMNS, COLUMNS, found->by_context, OUTPUTS) ||
        nn_predict(model, inputs, BATCH, COLUMNS, COLUMNS, found->by_model, OUTPUTS) ||
        nn_predict(model, inputs, 1, COLUMNS, COLUMNS, found->one_row, CLASSES);
    nn_context_destroy(context);
    return failed;
}

static void *compute_with_the_others(void *argument) {
    job *work = argument;
    pthread_barrier_wait(&start);
    work->failed = compute(work->first_row, &work->found);
    return NULL;
}

static job jobs[THREADS];

static void run_every_job(void *(*body)(void *)) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++) {
        jobs[i].first_row = i;
        assert_int_equal(pthread_create(&threads[i], NULL, body, &jobs[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    pthread_barrier_destroy(&start);
    for (size_t i = 0; i < THREADS; i++) {
        assert_false(jobs[i].failed);
    }
}

static void assert_threads_match(void *(*body)(void *), bool (*serial)(size_t, results *)) {
    run_every_job(body);
    for (size_t i = 0; i < THREADS; i++) {
        results expected;
        assert_false(serial(i, &expected));
        assert_memory_equal(&jobs[i].found, &expected, sizeof expected);
    }
}

static void hundreds_of_threads_match_the_serial_result(void **state) {
    (void)state;
    assert_threads_match(compute_with_the_others, compute);
}

static nn_model *shared_models[ZOO_MODELS];
static zoo_sample samples[ZOO_MODELS];

/* The threads take the models in turn. The input's gradient has been through every layer twice. */
static bool compute_in_the_zoo(size_t number, results *found) {
    const zoo_sample *made = &samples[number % ZOO_MODELS];
    size_t columns = made->rows.columns;
    size_t first = number / ZOO_MODELS;
    const float *inputs = made->rows.inputs + first * columns;
    const nn_model *shared = shared_models[number % ZOO_MODELS];
    const char *name = nn_model_parameter_name(shared, nn_model_parameters(shared) - 1);
    nn_context *context = NULL;
    memset(found, 0, sizeof *found);
    bool failed =
        nn_context_create(shared, "train(max_batch=4)", &context) ||
        nn_forward(context, inputs, 4, columns, columns) ||
        nn_loss_labels(loss, context, made->rows.labels + first * made->positions, 4, NULL) ||
        nn_backward(context) || nn_context_get_gradient(context, name, found->one_row, CLASSES) ||
        nn_context_get_input_gradient(context, found->gradient, COUNT(found->gradient)) ||
        nn_predict(shared, inputs, 4, columns, columns, found->by_model, OUTPUTS);
    nn_context_destroy(context);
    return failed;
}

static void *visit_the_zoo_with_the_others(void *argument) {
    job *work = argument;
    pthread_barrier_wait(&start);
    work->failed = compute_in_the_zoo(work->first_row, &work->found);
    return NULL;
}

static void they_match_it_with_every_kind_of_layer(void **state) {
    (void)state;
    for (size_t i = 0; i < ZOO_MODELS; i++) {
        shared_models[i] = fresh_model(zoo_models[i]);
        samples[i] = zoo_sample_for(zoo_models[i], THREADS / ZOO_MODELS + 4);
    }
    assert_threads_match(visit_the_zoo_with_the_others, compute_in_the_zoo);
    for (size_t i = 0; i < ZOO_MODELS; i++) {
        nn_model_destroy(shared_models[i]);
        zoo_free(&samples[i]);
    }
}

static void *fail_with_the_others(void *argument) {
    job *work = argument;
    char name[32];
    float value = 0;
    snprintf(name, sizeof name, "thread%zu.weight", work->first_row);
    nn_model_get_parameter(model, name, &value, 1);
    pthread_barrier_wait(&start);
    work->failed = !strstr(nn_last_error(), name);
    return NULL;
}

static void each_thread_keeps_its_own_message(void **state) {
    (void)state;
    run_every_job(fail_with_the_others);
}

int main(int argc, char **argv) {
    const char *builds[] = {"serial", "pthread", "openmp"};
    if (argc == 2 &&
        (!openblas_get_parallel || strcmp(argv[1], builds[openblas_get_parallel()]) != 0)) {
        printf("the %s build of OpenBLAS is not the BLAS that was loaded\n", argv[1]);
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hundreds_of_threads_match_the_serial_result),
        cmocka_unit_test(they_match_it_with_every_kind_of_layer),
        cmocka_unit_test(each_thread_keeps_its_own_message),
    };
    rows = sample_of_classes(1, THREADS + BATCH, COLUMNS, CLASSES);
    model = fresh_model("input(70) dense(90) relu dropout dense(70) tanh dense(3) softmax");
    assert_ok(nn_loss_create("cross_entropy", &loss));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nn_loss_destroy(loss);
    nn_model_destroy(model);
    sample_free(&rows);
    return failures;
}
