/* Identical bits for any thread count, also where one example is divided among the threads. */
#include <stdio.h>
#include <stdlib.h>

#include "batch.h"

typedef struct result {
    nn_model *model;
    float *outputs, *input_gradient;
    size_t output_count;
} result;

static result train_and_predict(const nn_model *source, const batch *data, int threads) {
    const tensor *input = data->inputs;
    result run = {cloned_model(source), nullptr, random_floats(&(uint64_t){}, input->count)};
    char spec[64];
    snprintf(spec, sizeof spec, "train(max_batch=%zu, threads=%d)", input->shape[0], threads);
    loop handles = loop_create(run.model, spec, "adam");
    for (int step = 0; step < 2; step++) {
        run_backward(handles.context, data);
        assert_ok(step ? nn_context_get_tensor_gradient(handles.context, nullptr,
                                                        run.input_gradient, input->count)
                       : NN_OK);
        assert_ok(nn_step(handles.optimizer, handles.context));
    }
    loop_destroy(&handles);
    snprintf(spec, sizeof spec, "predict(max_batch=%zu, threads=%d)", input->shape[0], threads);
    nn_context *context = create_context(run.model, spec);
    run_forward(context, data);
    run.outputs = get_tensor(context, nullptr, &run.output_count);
    nn_context_destroy(context);
    return run;
}

static void free_result(result *run) {
    nn_model_destroy(run->model);
    free(run->outputs);
    free(run->input_gradient);
}

static void check_thread_counts(const nn_model *model, size_t rows) {
    static const int thread_counts[] = {2, 3, 8};
    batch data = generate_batch(model, rows, rows > 1);
    result expected = train_and_predict(model, &data, 1);
    for (size_t i = 0; i < COUNT(thread_counts); i++) {
        result actual = train_and_predict(model, &data, thread_counts[i]);
        assert_memory_equal(actual.input_gradient, expected.input_gradient,
                            data.inputs->count * sizeof(float));
        assert_same_model(actual.model, expected.model);
        assert_memory_equal(actual.outputs, expected.outputs, actual.output_count * sizeof(float));
        free_result(&actual);
    }
    free_result(&expected);
    free_batch(&data);
}

static void check_one_row(nn_model *model) {
    check_thread_counts(model, 1);
}

static void check_many_rows(nn_model *model) {
    check_thread_counts(model, MAX_ROWS - 3);
}

static void one_large_example_gives_the_same_bits(void **) {
    static const char *const specs[] = {
        "input(97x90x3) conv2d(24, padding=same) batch_norm relu max_pool "
        "residual(conv2d(24, padding=same) relu dropout(0.1)) conv2d(40, stride=2) "
        "global_avg_pool dense(5) softmax",
        "input(48x50x16) conv2d(32, groups=4) group_norm(4) prelu conv2d(32, groups=32) "
        "conv_transpose2d(24, kernel=3, stride=2) rms_norm upsample(2, mode=bilinear)",
        "input(301) embedding(64, count=7) residual(layer_norm attention(4)) "
        "residual(layer_norm dense(160) gelu dense(64)) conv1d(48, padding=causal) lstm(40)",
        "input(47x50x20) conv_transpose2d(20, kernel=5, stride=2) group_norm(4) prelu "
        "conv2d(40, stride=2, groups=20) conv2d(40, padding=same, groups=40) hardswish "
        "upsample(mode=bilinear) rms_norm conv2d(32, stride=2, groups=2) silu "
        "conv_transpose2d(3, kernel=2, stride=2)",
        nullptr};
    check_each_model(specs, check_one_row);
}

static void a_graph_gives_the_same_bits(void **) {
    static const char *const specs[] = {
        "input(200) dense(200) relu as(trunk) reuse(0) dropout(0.2) dense(30) softmax "
        "output(policy) from(trunk) parallel(identity, input(90, name=extra) dense(70)) dense(1) "
        "output(value)",
        nullptr};
    check_each_model(specs, check_many_rows);
    check_each_graph(check_many_rows);
}

int main() {
    const struct CMUnitTest tests[] = {
        graph_test(one_large_example_gives_the_same_bits),
        graph_test(a_graph_gives_the_same_bits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
