/* Fresh weights. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"

static const double HE = 2.0 / 300;
static const double GLOROT = 2.0 / (300 + 100);
static const double LECUN = 1.0 / 300;

static double mean_square(const float *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (double)values[i] * values[i];
    }
    return sum / (double)count;
}

/* Checks the first layer of "input(300) `layers`", which has 100 units. */
static void check_variance(const char *layers, double variance) {
    const size_t count = (size_t)300 * 100;
    char spec[128];
    (void)snprintf(spec, sizeof spec, "input(300) %s", layers);
    test_rig rig = rig_create(spec, "mse", "sgd");
    float *weights = rig_weights(&rig);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += weights[i];
    }
    double measured = mean_square(weights, count);
    if (fabs(measured - variance) > 0.04 * variance) {
        fail_msg("\"%s\" has variance %g, not %g", spec, measured, variance);
    }
    assert_true(fabs(sum) <= 4 * sqrt(variance * (double)count));
    assert_true(mean_square(weights + count, 100) == 0);
    free(weights);
    rig_destroy(&rig);
}

static void rectifiers_get_the_variance_of_he(void **state) {
    (void)state;
    check_variance("dense(100) relu dense(2)", HE);
    check_variance("dense(100) leaky_relu dense(2)", HE);
    check_variance("dense(100) elu dense(2)", HE);
    check_variance("dense(100) gelu dense(2)", HE);
    check_variance("dense(100) silu dense(2)", HE);
    check_variance("dense(100) softplus dense(2)", HE);
}

static void saturating_and_linear_layers_get_the_variance_of_glorot(void **state) {
    (void)state;
    check_variance("dense(100) tanh dense(2)", GLOROT);
    check_variance("dense(100) sigmoid dense(2)", GLOROT);
    check_variance("dense(100) softmax", GLOROT);
    check_variance("dense(100)", GLOROT);
}

static void the_activation_is_seen_through_dropout_but_not_through_dense(void **state) {
    (void)state;
    check_variance("dense(100) dropout relu dense(2)", HE);
    check_variance("dense(100) dense(50) relu", GLOROT);
}

static void a_named_scheme_overrides_the_activation(void **state) {
    (void)state;
    check_variance("dense(100, init=he) tanh", HE);
    check_variance("dense(100, init=glorot) relu", GLOROT);
    check_variance("dense(100, init=lecun) relu", LECUN);
    check_variance("dense(100, init=zeros) relu", 0);
}

static void the_signal_survives_ten_relu_layers(void **state) {
    (void)state;
#define TWO_LAYERS " dense(256) relu dense(256) relu"
    test_rig rig = rig_create("input(256)" TWO_LAYERS TWO_LAYERS TWO_LAYERS TWO_LAYERS TWO_LAYERS,
                              "mse", "sgd");
    const size_t rows = 32;
    uint64_t seed = 1;
    float *inputs = random_floats(&seed, rows * 256);
    rig_forward(&rig, inputs, rows);
    float *outputs = rig_layer_output(&rig, 19, rows);
    /* Half or twice the variance would give a gain of 1/1024 or 1024. */
    double gain = mean_square(outputs, rows * 256) / mean_square(inputs, rows * 256);
    assert_true(gain > 0.2 && gain < 5);
    free(inputs);
    free(outputs);
    rig_destroy(&rig);
}

static void the_seed_fixes_the_weights(void **state) {
    (void)state;
    static const uint64_t seeds[] = {7, 7, 8, 7 + ((uint64_t)1 << 32)};
    test_rig rigs[COUNT(seeds)];
    for (size_t i = 0; i < COUNT(seeds); i++) {
        nn_model *model = NULL;
        assert_ok(nn_model_create("input(9) dense(70) relu dense(3)", seeds[i], &model));
        rigs[i] = rig_around(model, "mse", "sgd");
        assert_true(same_weights(&rigs[0], &rigs[i]) == (seeds[0] == seeds[i]));
    }
    for (size_t i = 0; i < COUNT(seeds); i++) {
        rig_destroy(&rigs[i]);
    }
}

static void layers_of_one_shape_get_different_weights(void **state) {
    (void)state;
    test_rig rig = rig_create("input(8) dense(8, bias=false) dense(8, bias=false)", "mse", "sgd");
    float *weights = rig_weights(&rig);
    for (size_t i = 0; i < rig.weights; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            assert_true(weights[i] != weights[earlier]);
        }
    }
    free(weights);
    rig_destroy(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rectifiers_get_the_variance_of_he),
        cmocka_unit_test(saturating_and_linear_layers_get_the_variance_of_glorot),
        cmocka_unit_test(the_activation_is_seen_through_dropout_but_not_through_dense),
        cmocka_unit_test(a_named_scheme_overrides_the_activation),
        cmocka_unit_test(the_signal_survives_ten_relu_layers),
        cmocka_unit_test(the_seed_fixes_the_weights),
        cmocka_unit_test(layers_of_one_shape_get_different_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
