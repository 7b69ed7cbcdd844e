/* Every way to run rows through a model gives the same outputs, at any stride. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reference.h"
#include "rig.h"

/* Copies packed rows to a stride of columns + 3 from element 1 on, with NaN between them. The
 * last row ends the allocation, so that a sanitizer sees any read past it. */
static float *spread_out(const float *packed, size_t rows, size_t columns) {
    size_t count = (rows - 1) * (columns + 3) + columns;
    float *values = zeroed(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        size_t column = i % (columns + 3);
        values[1 + i] = column < columns ? packed[i / (columns + 3) * columns + column] : NAN;
    }
    return values;
}

static void set_random_weights_and_scaling(const test_rig *rig, uint64_t *seed) {
    float *weights = random_floats(seed, rig->weights);
    for (size_t i = 0; i < rig->weights; i++) {
        weights[i] /= sqrtf((float)(rig->inputs + 30));
    }
    rig_set_weights(rig, weights);
    free(weights);
    double *units = zeroed(rig->inputs + rig->outputs, sizeof *units);
    for (size_t i = 0; i < rig->inputs + rig->outputs; i++) {
        units[i] = random_between(seed, 0.5, 2);
    }
    assert_ok(nn_model_set_scaling(rig->model, NN_SIDE_INPUTS, units + 1, units, rig->inputs));
    if (nn_model_task(rig->model) == NN_TASK_NUMBERS) {
        assert_ok(
            nn_model_set_scaling(rig->model, NN_SIDE_OUTPUTS, units, units + 1, rig->outputs));
    }
    free(units);
}

static void check_paths_agree(const char *layers, size_t rows) {
    test_rig rig = rig_create(layers, "mse", "sgd");
    uint64_t seed = rows;
    set_random_weights_and_scaling(&rig, &seed);
    size_t columns = rig.inputs;
    size_t count = rows * rig.outputs;
    float *packed = random_floats(&seed, rows * columns);
    float *strided = spread_out(packed, rows, columns);
    float *expected = zeroed(count, sizeof *expected);
    float *actual = zeroed(count + 1, sizeof *actual);
    actual[count] = 7;

    nn_context *context = NULL;
    assert_ok(nn_context_create(rig.model, "predict(max_batch=1000)", &context));
    assert_ok(nn_forward(context, packed, rows, columns, columns));
    assert_ok(nn_context_get_output(context, expected, count));
    nn_context_destroy(context);

    for (size_t row = 0; row < rows; row++) {
        assert_ok(nn_predict(rig.model, packed + row * columns, 1, columns, columns,
                             actual + row * rig.outputs, rig.outputs));
    }
    assert_all_close(actual, expected, count, 1e-5);

    memset(actual, 0, count * sizeof *actual);
    assert_ok(nn_predict(rig.model, strided + 1, rows, columns, columns + 3, actual, count + 1));
    assert_all_close(actual, expected, count, 1e-5);

    memset(actual, 0, count * sizeof *actual);
    assert_ok(nn_context_create(rig.model, "train(max_batch=4)", &context));
    assert_ok(nn_context_predict(context, strided + 1, rows, columns, columns + 3, actual, count));
    assert_all_close(actual, expected, count, 1e-5);
    assert_close(actual[count], 7, 0);

    nn_dataset *data = NULL;
    double *precise = zeroed(count, sizeof *precise);
    assert_ok(nn_dataset_create(strided + 1, NN_F32, rows, columns, columns + 3, &data));
    assert_ok(nn_context_predict_dataset(context, data, precise, count));
    for (size_t i = 0; i < count; i++) {
        assert_close(precise[i], expected[i], 1e-5);
    }
    nn_dataset_destroy(data);
    nn_context_destroy(context);
    free(precise);
    free(packed);
    free(strided);
    free(expected);
    free(actual);
    rig_destroy(&rig);
}

static void one_row_and_batches_agree_for_every_layer(void **state) {
    (void)state;
    for (const reference_layer *layer = reference_layers; layer->kind; layer++) {
        for (size_t i = 0; i < REFERENCE_EXAMPLES && layer->examples[i]; i++) {
            const char *example = layer->examples[i];
            char spec[128];
            (void)snprintf(spec, sizeof spec, "input(21) %s dense(70) %s dense(5) %s", example,
                           example, example);
            check_paths_agree(spec, 9);
        }
    }
}

static void one_row_and_batches_agree_at_every_size(void **state) {
    (void)state;
    check_paths_agree("input(1) dense(1)", 1);
    check_paths_agree("input(7) dense(19) relu dense(3) softmax", 777);
    check_paths_agree("input(300) dense(257) gelu dense(65) sigmoid", 5);
    check_paths_agree("input(5000) dense(3) tanh dense(4100) relu dense(2)", 2);
}

static void strided_batches_train_as_packed_ones(void **state) {
    (void)state;
    uint64_t seed = 1;
    const size_t rows = 5;
    float *inputs = random_floats(&seed, rows * 17);
    float *targets = random_floats(&seed, rows * 2);
    float *wide_inputs = spread_out(inputs, rows, 17);
    float *wide_targets = spread_out(targets, rows, 2);
    test_rig rigs[2];
    for (size_t wide = 0; wide < 2; wide++) {
        rigs[wide] = rig_create("input(17) dense(4) relu dense(2) sigmoid", "mse", "sgd(lr=1)");
        nn_context *context = rigs[wide].context;
        const float *values = wide ? wide_targets + 1 : targets;
        size_t stride = 2 + 3 * wide;
        assert_ok(nn_forward(context, wide ? wide_inputs + 1 : inputs, rows, 17, 17 + 3 * wide));
        assert_ok(nn_loss_targets(rigs[wide].loss, context, values, rows, 2, stride, NULL));
        assert_ok(nn_backward(context));
        assert_ok(nn_context_set_output_gradient(context, values, rows, 2, stride));
        assert_ok(nn_backward(context));
        assert_ok(nn_context_set_logit_gradient(context, values, rows, 2, stride));
        assert_ok(nn_backward(context));
        assert_ok(nn_step(rigs[wide].optimizer, context));
    }
    assert_true(same_weights(&rigs[0], &rigs[1]));
    rig_destroy(&rigs[0]);
    rig_destroy(&rigs[1]);
    free(inputs);
    free(targets);
    free(wide_inputs);
    free(wide_targets);
}

static void layer_outputs_are_unscaled_and_outlast_backward(void **state) {
    (void)state;
    test_rig rig = rig_create("input(1) dense(2) relu dense(1)", "mse", "sgd");
    rig_set_weights(&rig, (float[]){1, -1, 0, 0, 2, 3, 1});
    assert_ok(nn_model_set_scaling(rig.model, NN_SIDE_INPUTS, (double[]){10}, (double[]){2}, 1));
    assert_ok(nn_model_set_scaling(rig.model, NN_SIDE_OUTPUTS, (double[]){100}, (double[]){10}, 1));
    rig_backward_on(&rig, (float[]){14, 8}, (float[]){0, 0}, 2);
    static const float expected[][4] = {{2, -2, -1, 1}, {2, 0, 0, 1}, {5, 4}};
    for (size_t layer = 0; layer < COUNT(expected); layer++) {
        float *values = rig_layer_output(&rig, layer, 2);
        assert_all_close(values, expected[layer], 2 * nn_model_layer_outputs(rig.model, layer), 0);
        free(values);
    }
    float outputs[2];
    assert_ok(nn_context_get_output(rig.context, outputs, 2));
    assert_all_close(outputs, ((float[]){150, 140}), 2, 0);
    rig_destroy(&rig);
}

static size_t decide(const char *layers, const float *outputs) {
    nn_model *model = NULL;
    size_t index = SIZE_MAX;
    assert_ok(nn_model_create(layers, 1, &model));
    assert_ok(nn_model_decide(model, outputs, nn_model_outputs(model), &index));
    nn_model_destroy(model);
    return index;
}

static void the_most_probable_class_is_chosen(void **state) {
    (void)state;
    assert_int_equal(decide("input(3) softmax", (float[]){0.2F, 0.5F, 0.3F}), 1);
    assert_int_equal(decide("input(3) sigmoid", (float[]){0.1F, 0.2F, 0.3F}), 2);
    assert_int_equal(decide("input(1) sigmoid", (float[]){0.49F}), 0);
    assert_int_equal(decide("input(1) sigmoid", (float[]){0.5F}), 1);
}

static void a_layer_output_is_that_of_the_forward_pass_though_it_was_frozen_since(void **state) {
    (void)state;
    test_rig rig = rig_create("input(1) batch_norm dense(1)", "mse", "sgd");
    rig_forward(&rig, (float[]){10, 30}, 2);
    assert_ok(nn_model_set_frozen(rig.model, 0, 1));
    float *outputs = rig_layer_output(&rig, 0, 2);
    assert_all_close(outputs, ((float[]){-1, 1}), 2, 1e-5);
    free(outputs);
    rig_destroy(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_row_and_batches_agree_for_every_layer),
        cmocka_unit_test(one_row_and_batches_agree_at_every_size),
        cmocka_unit_test(strided_batches_train_as_packed_ones),
        cmocka_unit_test(layer_outputs_are_unscaled_and_outlast_backward),
        cmocka_unit_test(the_most_probable_class_is_chosen),
        cmocka_unit_test(a_layer_output_is_that_of_the_forward_pass_though_it_was_frozen_since),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
