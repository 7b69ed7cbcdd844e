/* What finite differences cannot show: activations far from zero, and dropout's choices. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "reference.h"
#include "rig.h"

static test_rig rig_of_one_layer(const char *layer, size_t width) {
    char spec[64];
    (void)snprintf(spec, sizeof spec, "input(%zu) %s", width, layer);
    return rig_create(spec, "mse", "sgd");
}

static void check_far_from_zero(const char *layer, double low, double low_slope,
                                double high_slope) {
    static const float sizes[] = {40, 90, 1e4F, 1e15F, 1e30F};
    test_rig rig = rig_of_one_layer(layer, 2);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        float values[2];
        rig_forward(&rig, (float[]){-sizes[i], sizes[i]}, 1);
        assert_ok(nn_context_get_output(rig.context, values, 2));
        assert_close(values[0], low - low_slope * sizes[i], 1e-6);
        assert_close(values[1], high_slope == 0 ? 1 : sizes[i], 1e-6);
        assert_ok(nn_context_set_output_gradient(rig.context, (float[]){1, 1}, 1, 2, 2));
        assert_ok(nn_backward(rig.context));
        assert_ok(nn_context_get_input_gradient(rig.context, values, 2));
        assert_close(values[0], low_slope, 1e-6);
        assert_close(values[1], high_slope, 1e-6);
    }
    rig_destroy(&rig);
}

static void activations_reach_their_asymptotes(void **state) {
    (void)state;
    check_far_from_zero("relu", 0, 0, 1);
    check_far_from_zero("leaky_relu(0.25)", 0, 0.25, 1);
    check_far_from_zero("elu(2)", -2, 0, 1);
    check_far_from_zero("gelu", 0, 0, 1);
    check_far_from_zero("gelu(tanh)", 0, 0, 1);
    check_far_from_zero("silu", 0, 0, 1);
    check_far_from_zero("softplus", 0, 0, 1);
    check_far_from_zero("tanh", -1, 0, 0);
    check_far_from_zero("sigmoid", 0, 0, 0);
    check_far_from_zero("softmax", 0, 0, 0);
}

static void relu_passes_no_gradient_at_zero(void **state) {
    (void)state;
    test_rig rig = rig_of_one_layer("relu", 1);
    float gradient = 1;
    rig_backward_on(&rig, (float[]){0}, (float[]){1}, 1);
    assert_ok(nn_context_get_input_gradient(rig.context, &gradient, 1));
    assert_true(gradient == 0);
    rig_destroy(&rig);
}

enum {
    WIDTH = 130,
    ROWS = 200,
    UNITS = WIDTH * ROWS
};

static float *ones(void) {
    float *values = zeroed(UNITS, sizeof *values);
    for (size_t i = 0; i < UNITS; i++) {
        values[i] = 1;
    }
    return values;
}

static float *mask(const test_rig *rig, size_t layer) {
    float *inputs = ones();
    rig_forward(rig, inputs, ROWS);
    free(inputs);
    return rig_layer_output(rig, layer, ROWS);
}

/* The share of places in which both masks drop or both keep. */
static double agreement(const float *first, const float *second, size_t count) {
    size_t same = 0;
    for (size_t i = 0; i < count; i++) {
        same += (first[i] == 0) == (second[i] == 0);
    }
    return (double)same / (double)count;
}

static void dropout_drops_its_share_and_keeps_the_mean(void **state) {
    (void)state;
    static const char *const specs[] = {"dropout(rate=0)", "dropout(rate=0.1)", "dropout(rate=0.5)",
                                        "dropout(rate=0.9)"};
    for (size_t i = 0; i < COUNT(specs); i++) {
        double rate = reference_option(specs[i], "rate");
        test_rig rig = rig_of_one_layer(specs[i], WIDTH);
        float *values = mask(&rig, 0);
        double dropped = 0;
        for (size_t unit = 0; unit < UNITS; unit++) {
            dropped += values[unit] == 0;
            assert_close(values[unit], values[unit] == 0 ? 0 : 1 / (1 - rate), 1e-5);
        }
        assert_close(dropped / UNITS, rate, 4 * sqrt(rate * (1 - rate) / UNITS));
        free(values);
        rig_destroy(&rig);
    }
}

static void masks_are_independent_across_units_rows_and_batches(void **state) {
    (void)state;
    static const size_t shifts[] = {1, 2, 16, 64, WIDTH, (size_t)64 * WIDTH};
    test_rig rig = rig_of_one_layer("dropout", WIDTH);
    float *first = mask(&rig, 0);
    float *second = mask(&rig, 0);
    assert_close(agreement(first, second, UNITS), 0.5, 0.02);
    for (size_t i = 0; i < COUNT(shifts); i++) {
        assert_close(agreement(first, first + shifts[i], UNITS - shifts[i]), 0.5, 0.02);
    }
    free(first);
    free(second);
    rig_destroy(&rig);
}

static void two_dropout_layers_have_independent_masks(void **state) {
    (void)state;
    test_rig rig = rig_of_one_layer("dropout dropout", WIDTH);
    float *both = mask(&rig, 1);
    float *all = ones();
    assert_close(agreement(both, all, UNITS), 0.25, 0.02);
    free(both);
    free(all);
    rig_destroy(&rig);
}

static void the_contexts_seed_chooses_the_masks(void **state) {
    (void)state;
    static const char *const contexts[] = {"train(seed=5)", "train(seed=5)", "train(seed=6)"};
    float *masks[COUNT(contexts)];
    test_rig rig = rig_of_one_layer("dropout", WIDTH);
    for (size_t i = 0; i < COUNT(contexts); i++) {
        nn_context_destroy(rig.context);
        assert_ok(nn_context_create(rig.model, contexts[i], &rig.context));
        masks[i] = mask(&rig, 0);
    }
    assert_close(agreement(masks[0], masks[1], UNITS), 1, 0);
    assert_close(agreement(masks[0], masks[2], UNITS), 0.5, 0.02);
    for (size_t i = 0; i < COUNT(contexts); i++) {
        free(masks[i]);
    }
    rig_destroy(&rig);
}

static void prediction_drops_nothing(void **state) {
    (void)state;
    test_rig rig = rig_of_one_layer("dropout", WIDTH);
    float *inputs = ones();
    float *outputs = zeroed(UNITS, sizeof *outputs);
    assert_ok(nn_predict(rig.model, inputs, ROWS, WIDTH, WIDTH, outputs, UNITS));
    assert_all_close(outputs, inputs, UNITS, 0);
    assert_ok(nn_context_predict(rig.context, inputs, ROWS, WIDTH, WIDTH, outputs, UNITS));
    assert_all_close(outputs, inputs, UNITS, 0);
    free(outputs);

    nn_context_destroy(rig.context);
    assert_ok(nn_context_create(rig.model, "predict", &rig.context));
    outputs = mask(&rig, 0);
    assert_all_close(outputs, inputs, UNITS, 0);
    free(inputs);
    free(outputs);
    rig_destroy(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(activations_reach_their_asymptotes),
        cmocka_unit_test(relu_passes_no_gradient_at_zero),
        cmocka_unit_test(dropout_drops_its_share_and_keeps_the_mean),
        cmocka_unit_test(masks_are_independent_across_units_rows_and_batches),
        cmocka_unit_test(two_dropout_layers_have_independent_masks),
        cmocka_unit_test(the_contexts_seed_chooses_the_masks),
        cmocka_unit_test(prediction_drops_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
