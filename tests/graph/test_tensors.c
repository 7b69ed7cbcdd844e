/* Named tensors: their types, shapes and lengths, and the errors for those that do not fit. */
#include <stdlib.h>
#include <string.h>

#include "batch.h"

static void inputs_and_outputs_go_by_name(void **) {
    nn_model *model =
        fresh_model("input(2, name=a) residual(input(2, name=b)) as(sum) "
                    "output(total) from(a) multiply(identity, from(b)) output(product)");
    assert_int_equal(nn_model_tensor_count(model, NN_SIDE_INPUTS), 2);
    assert_int_equal(nn_model_tensor_count(model, NN_SIDE_OUTPUTS), 2);
    assert_string_equal(nn_model_tensor_name(model, NN_SIDE_INPUTS, 1), "b");
    assert_string_equal(nn_model_tensor_name(model, NN_SIDE_OUTPUTS, 1), "product");
    assert_null(nn_model_tensor_name(model, NN_SIDE_OUTPUTS, 2));
    nn_context *context = create_context(model, "predict(max_batch=4)");
    const size_t shape[] = {2, 2};
    assert_ok(
        nn_context_set_input(context, "a", (int64_t[]){1, -2, 3, 4}, NN_I64, shape, 2, nullptr));
    assert_fails(nn_context_run(context), NN_ERROR_STATE, "the input 'b' is not set");
    assert_ok(
        nn_context_set_input(context, "b", (double[]){5, 6, 7, 0.5}, NN_F64, shape, 2, nullptr));
    assert_ok(nn_context_run(context));
    float values[4];
    assert_ok(nn_context_get_tensor(context, "product", values, NN_F32, 4));
    assert_all_close(values, (float[]){5, -12, 21, 2}, 4, 0);
    double wide[4];
    assert_ok(nn_context_get_tensor(context, "sum", wide, NN_F64, 4));
    assert_memory_equal(wide, ((double[]){6, 4, 10, 4.5}), sizeof wide);

    /* The calls of context.h address input 0 and output 0, and "b" stays set. */
    assert_ok(nn_forward(context, (float[]){0, 0, 1, 1}, 2, 2, 2));
    assert_ok(nn_context_get_output(context, values, 4));
    assert_all_close(values, (float[]){5, 6, 8, 1.5F}, 4, 0);

    assert_fails(nn_context_get_tensor(context, "total", values, NN_F32, 3), NN_ERROR_ARGUMENT,
                 "capacity");
    assert_fails(nn_context_get_tensor(context, "total", values, NN_I32, 4), NN_ERROR_ARGUMENT,
                 "NN_F32");
    assert_fails(nn_context_get_tensor(context, "totl", values, NN_F32, 4), NN_ERROR_ARGUMENT,
                 "totl");
    assert_fails(nn_context_set_input(context, "c", values, NN_F32, shape, 2, nullptr),
                 NN_ERROR_ARGUMENT, "'c'");
    assert_fails(nn_context_set_input(context, "b", values, NN_F32, (size_t[]){1, 3}, 2, nullptr),
                 NN_ERROR_SHAPE, "'b' have the shape 3, but the model takes 2");
    assert_fails(nn_context_set_input(context, "b", values, NN_F32,
                                      (size_t[]){1, ((size_t)1 << 32) + 2}, 2, nullptr),
                 NN_ERROR_SHAPE, "'b'");
    assert_fails(nn_context_set_input(context, "b", values, NN_F32, (size_t[]){5, 2}, 2, nullptr),
                 NN_ERROR_SHAPE, "max_batch");
    assert_fails(nn_context_set_input(context, "b", values, NN_F32, shape, 2, shape),
                 NN_ERROR_ARGUMENT, "no sequence");
    assert_ok(nn_context_set_input(context, "b", values, NN_F32, (size_t[]){1, 2}, 2, nullptr));
    assert_fails(nn_context_run(context), NN_ERROR_SHAPE, "'b' has 1 rows, but 'a' has 2");
    assert_ok(nn_context_set_input(context, "b", (float[]){0, 0, __builtin_nanf(""), 0}, NN_F32,
                                   shape, 2, nullptr));
    assert_fails(nn_context_run(context), NN_ERROR_DATA, "b: row 1, column 0");
    nn_context_destroy(context);
    nn_model_destroy(model);
}

static void ids_may_have_any_type(void **) {
    nn_model *model = fresh_model("input(3) embedding(4, count=7) gru(2)");
    nn_context *context = create_context(model, "predict(max_batch=2)");
    const size_t shape[] = {2, 3};
    float expected[4];
    assert_ok(nn_predict(model, (float[]){1, 6, 0, 2, 2, 5}, 2, 3, 3, expected, 4));
    const struct {
        nn_type type;
        const void *ids;
    } cases[] = {{NN_U8, (uint8_t[]){1, 6, 0, 2, 2, 5}},
                 {NN_I32, (int32_t[]){1, 6, 0, 2, 2, 5}},
                 {NN_I64, (int64_t[]){1, 6, 0, 2, 2, 5}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        float actual[4];
        assert_ok(
            nn_context_set_input(context, nullptr, cases[i].ids, cases[i].type, shape, 2, nullptr));
        assert_ok(nn_context_run(context));
        assert_ok(nn_context_get_tensor(context, nullptr, actual, NN_F32, 4));
        assert_all_close(actual, expected, 4, 1e-6);
    }
    const int64_t invalid_ids[] = {-1, 7, (int64_t)1 << 32};
    for (size_t i = 0; i < COUNT(invalid_ids); i++) {
        assert_ok(nn_context_set_input(context, nullptr, (int64_t[]){0, 0, 0, 0, invalid_ids[i], 0},
                                       NN_I64, shape, 2, nullptr));
        assert_fails(nn_context_run(context), NN_ERROR_DATA, "row 1, column 1");
    }
    nn_context_destroy(context);
    nn_model_destroy(model);
}

static void check_rows_alone(nn_model *model) {
    constexpr size_t ROWS = 4;
    nn_context *context = create_context(model, "predict(max_batch=4)");
    nn_context *single = create_context(model, "predict(max_batch=1)");
    batch data = generate_batch(model, ROWS, true);
    run_forward(context, &data);
    for (size_t row = 0; row < ROWS; row++) {
        batch alone = data;
        for (tensor *input = alone.inputs; input < alone.inputs + alone.input_count; input++) {
            input->values += row * (input->count / ROWS);
            input->shape[0] = 1;
            input->shape[1] = input->is_sequence ? input->lengths[row] : input->shape[1];
            input->lengths[0] = 0;
        }
        run_forward(single, &alone);
        for (size_t i = 0; i < data.output_count; i++) {
            size_t total;
            size_t count;
            float *padded = get_tensor(context, data.gradients[i].name, &total);
            float *actual = get_tensor(single, data.gradients[i].name, &count);
            const float *expected = padded + row * (total / ROWS);
            assert_all_close(actual, expected, count, 1e-5);
            for (size_t k = count; k < total / ROWS; k++) {
                assert_close(expected[k], 0, 0);
            }
            free(actual);
            free(padded);
        }
    }
    free_batch(&data);
    nn_context_destroy(single);
    nn_context_destroy(context);
}

static void a_shorter_sequence_equals_the_padded_one(void **) {
    check_each_graph(check_rows_alone);
}

static void a_shorter_sequence_has_the_same_loss_and_gradients(void **) {
    nn_model *model =
        fresh_model("input(8x2) conv1d(4, padding=same) attention(2) dense(3) softmax");
    nn_loss *loss;
    assert_ok(nn_loss_create("cross_entropy", &loss));
    float *inputs = random_floats(&(uint64_t){}, 16);
    const int64_t labels[8] = {2, 0, 1};
    double values[2];
    float *gradients[2];
    float input_gradients[2][16] = {};
    size_t count;
    for (size_t i = 0; i < 2; i++) {
        size_t steps = i ? 3 : 8;
        nn_context *context = create_context(model, "train(max_batch=2)");
        assert_ok(nn_context_set_input(context, nullptr, inputs, NN_F32, (size_t[]){1, steps, 2}, 3,
                                       i ? nullptr : &(size_t){3}));
        assert_ok(nn_context_run(context));
        assert_ok(nn_loss_compute(loss, context, nullptr, labels, NN_I64, steps, 1, &values[i]));
        assert_ok(nn_backward(context));
        assert_ok(nn_context_get_tensor_gradient(context, nullptr, input_gradients[i], 2 * steps));
        gradients[i] = get_all_gradients(context, model, &count);
        assert_fails(
            nn_context_set_input(context, nullptr, inputs, NN_F32, (size_t[]){1, 9, 2}, 3, nullptr),
            NN_ERROR_SHAPE, "9x2, but the model takes 8x2 or fewer steps");
        nn_context_destroy(context);
    }
    assert_close(values[1], values[0], 0);
    assert_all_close(gradients[1], gradients[0], count, 0);
    assert_all_close(input_gradients[1], input_gradients[0], 16, 0);
    free(gradients[0]);
    free(gradients[1]);
    free(inputs);
    nn_loss_destroy(loss);
    nn_model_destroy(model);
}

static void a_named_value_survives_fusion_and_memory_reuse(void **) {
    static const char *const modes[] = {"predict(max_batch=3)", "train(max_batch=3)"};
    nn_model *model = fresh_model("input(2x3x2x2x3x4) dense(5) as(linear) relu dense(9) tanh "
                                  "dense(9) tanh dense(2)");
    nn_model *first_layer;
    assert_ok(nn_model_take(model, 1, nullptr, 0, &first_layer));
    batch data = generate_batch(model, 3, false);
    float expected[3 * 72 * 5];
    assert_ok(nn_predict(first_layer, data.inputs->values, 3, 288, 288, expected, COUNT(expected)));
    for (size_t i = 0; i < COUNT(modes); i++) {
        nn_context *context = create_context(model, modes[i]);
        run_forward(context, &data);
        size_t count;
        float *before = get_tensor(context, nullptr, &count);
        size_t shape[NN_MAX_TENSOR_RANK];
        assert_ok(nn_context_get_tensor_shape(context, "linear", shape, COUNT(shape), nullptr));
        assert_memory_equal(shape, ((size_t[]){3, 2, 3, 2, 2, 3, 5}), sizeof shape);
        float *actual = get_tensor(context, "linear", &count);
        assert_all_close(actual, expected, COUNT(expected), 1e-6);
        float *after = get_tensor(context, nullptr, &count);
        assert_all_close(after, before, count, 0);
        free(after);
        free(actual);
        free(before);
        nn_context_destroy(context);
    }
    free_batch(&data);
    nn_model_destroy(first_layer);
    nn_model_destroy(model);
}

static void check_stream(nn_model *model) {
    batch data = generate_batch(model, 1, false);
    nn_context *whole = create_context(model, "predict");
    nn_context *stream = create_context(model, "stream");
    run_forward(whole, &data);
    for (size_t step = 0; step < data.inputs->shape[1]; step++) {
        size_t columns = data.inputs->count / data.inputs->shape[1];
        assert_ok(nn_context_set_input(stream, nullptr, data.inputs->values + step * columns,
                                       NN_F32, (size_t[]){1, columns}, 2, nullptr));
        assert_ok(nn_context_run(stream));
        for (size_t i = 0; i < data.output_count; i++) {
            size_t count;
            float *expected = get_tensor(whole, data.gradients[i].name, &count);
            float *actual = get_tensor(stream, data.gradients[i].name, &count);
            assert_all_close(actual, expected + step * count, count, 1e-5);
            free(actual);
            free(expected);
        }
    }
    nn_context_destroy(stream);
    nn_context_destroy(whole);
    free_batch(&data);
}

static void a_stream_gives_every_output_step_by_step(void **) {
    static const char *const specs[] = {
        "input(5x3) gru(3, output=all) as(state) reuse(0) output(deep) "
        "from(state) dense(2) output(shallow)",
        "input(5) embedding(2, count=7) as(x) lstm(4, output=all) parallel(identity, from(x))",
        nullptr};
    check_each_model(specs, check_stream);
}

int main() {
    const struct CMUnitTest tests[] = {
        graph_test(inputs_and_outputs_go_by_name),
        graph_test(ids_may_have_any_type),
        graph_test(a_shorter_sequence_equals_the_padded_one),
        graph_test(a_shorter_sequence_has_the_same_loss_and_gradients),
        graph_test(a_named_value_survives_fusion_and_memory_reuse),
        graph_test(a_stream_gives_every_output_step_by_step),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
