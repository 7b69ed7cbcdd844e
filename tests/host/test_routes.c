/* Products large enough for BLAS, on each route. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "data/fixtures.h"
#include "openblas.h"

static constexpr size_t SIZE = 520;
static constexpr size_t THREAD_COUNT = 40; /* more than may be inside BLAS at once */

static sample rows;
static nn_model *model;

static void assert_route_is_not(const char *route) {
    assert_string_not_equal(nn_build_info("route"), route);
}

static float *compute_gradient(const char *context_spec) {
    loop handles = loop_create(model, context_spec, "sgd");
    float *gradient = calloc(SIZE * SIZE, sizeof *gradient);
    assert_ok(nn_forward(handles.context, rows.inputs, SIZE, SIZE, SIZE));
    assert_ok(nn_loss_labels(handles.loss, handles.context, rows.labels, SIZE, nullptr));
    assert_ok(nn_backward(handles.context));
    assert_ok(nn_context_get_gradient(handles.context, "0.weight", gradient, SIZE * SIZE));
    loop_destroy(&handles);
    return gradient;
}

static void the_routes_agree_and_each_has_the_same_bits_on_any_threads(void **) {
    float *gradients[2];
    for (int blas_threads = 2; blas_threads >= 1; blas_threads--) {
        openblas_set_num_threads(blas_threads);
        if (openblas_get_num_threads() > 1) {
            assert_route_is_not("mixed");
        }
        float *expected = compute_gradient("train(max_batch=520, threads=1)");
        float *actual = compute_gradient("train(max_batch=520, threads=2)");
        assert_memory_equal(actual, expected, SIZE * SIZE * sizeof *actual);
        gradients[blas_threads - 1] = expected;
        free(actual);
    }
    for (size_t i = 0; i < SIZE * SIZE; i++) {
        assert_close(gradients[0][i], gradients[1][i], 1e-6);
    }
    free(gradients[0]);
    free(gradients[1]);
}

static void *predict_rows(void *outputs) {
    nn_context *context = nullptr;
    bool failed = nn_context_create(model, "predict(max_batch=520, threads=1)", &context) ||
                  nn_context_predict(context, rows.inputs, SIZE, SIZE, SIZE, outputs, SIZE * 3);
    nn_context_destroy(context);
    return failed ? nullptr : outputs;
}

static void assert_threads_agree(size_t thread_count) {
    static float outputs[THREAD_COUNT + 1][SIZE * 3];
    pthread_t threads[THREAD_COUNT];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    assert_non_null(predict_rows(outputs[THREAD_COUNT]));
    for (size_t i = 0; i < thread_count; i++) {
        assert_int_equal(pthread_create(&threads[i], &attributes, predict_rows, outputs[i]), 0);
    }
    for (size_t i = 0; i < thread_count; i++) {
        void *result = nullptr;
        pthread_join(threads[i], &result);
        assert_non_null(result);
        assert_memory_equal(outputs[i], outputs[THREAD_COUNT], sizeof *outputs);
    }
    pthread_attr_destroy(&attributes);
}

static void many_threads_share_blas(void **) {
    openblas_set_num_threads(1);
    assert_threads_agree(THREAD_COUNT);
}

/* The limit is far above any use, so that the sanitizers' shadow memory fits. */
static void an_address_space_limit_avoids_the_buffers_of_blas(void **) {
    openblas_set_num_threads(1);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_AS, &limit), 0);
    limit.rlim_cur = limit.rlim_max - 1;
    assert_int_equal(setrlimit(RLIMIT_AS, &limit), 0);
    assert_route_is_not("mixed");
    assert_threads_agree(2);
}

int main(void) {
    if (!openblas_set_num_threads) {
        return 77; /* skipped */
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_routes_agree_and_each_has_the_same_bits_on_any_threads),
        cmocka_unit_test(many_threads_share_blas),
        cmocka_unit_test(an_address_space_limit_avoids_the_buffers_of_blas),
    };
    rows = sample_of_classes(1, SIZE, SIZE, 3);
    model = fresh_model("input(520) dense(520) tanh dense(520) tanh dense(3) softmax");
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    nn_model_destroy(model);
    sample_free(&rows);
    return failures;
}
