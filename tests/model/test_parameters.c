/* Parameters and gradients by name, accumulation, and frozen layers. */
#include <stdlib.h>

#include "rig.h"

#define LAYERS "input(67) dense(70) relu dense(9, bias=false) tanh dense(3)"

/* Where the layers' parameters start in a rig's flat arrays. */
enum {
    SECOND_DENSE = 68 * 70,
    THIRD_DENSE = SECOND_DENSE + 70 * 9,
    WEIGHTS = THIRD_DENSE + 10 * 3
};

static void parameters_have_the_names_and_shapes_of_pytorch(void **state) {
    (void)state;
    static const struct {
        const char *name;
        size_t rank, shape[2];
    } expected[] = {
        {"0.weight", 2, {70, 67}}, {"0.bias", 1, {70}}, {"2.weight", 2, {9, 70}},
        {"4.weight", 2, {3, 9}},   {"4.bias", 1, {3}},
    };
    test_rig rig = rig_create(LAYERS, "mse", "sgd");
    assert_int_equal(nn_model_parameters(rig.model), COUNT(expected));
    for (size_t i = 0; i < COUNT(expected); i++) {
        const char *name = expected[i].name;
        assert_string_equal(nn_model_parameter_name(rig.model, i), name);
        assert_int_equal(nn_model_parameter_rank(rig.model, name), expected[i].rank);
        size_t values = 1;
        for (size_t axis = 0; axis < expected[i].rank; axis++) {
            assert_int_equal(nn_model_parameter_size(rig.model, name, axis),
                             expected[i].shape[axis]);
            values *= expected[i].shape[axis];
        }
        assert_int_equal(nn_model_parameter_size(rig.model, name, expected[i].rank), 0);
        assert_int_equal(nn_model_parameter_values(rig.model, name), values);
    }
    assert_int_equal(nn_model_layer_weights(rig.model, 0), SECOND_DENSE);
    assert_int_equal(nn_model_layer_weights(rig.model, 1), 0);
    rig_destroy(&rig);
}

static void parameters_come_back_bit_for_bit(void **state) {
    (void)state;
    test_rig rig = rig_create(LAYERS, "mse", "sgd");
    uint64_t seed = 1;
    float *written = random_floats(&seed, WEIGHTS);
    rig_set_weights(&rig, written);
    float *read = rig_weights(&rig);
    assert_memory_equal(read, written, WEIGHTS * sizeof *read);
    free(read);
    free(written);
    rig_destroy(&rig);
}

static bool all_zero(const float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (values[i] != 0) {
            return false;
        }
    }
    return true;
}

static bool holds_gradients(const test_rig *rig) {
    float *gradients = rig_gradients(rig);
    bool holds = !all_zero(gradients, rig->weights);
    free(gradients);
    return holds;
}

static void steps_and_clearing_drop_the_gradients(void **state) {
    (void)state;
    test_rig rig = rig_create(LAYERS, "mse", "sgd");
    assert_false(holds_gradients(&rig));
    rig_backward(&rig, 1, 5);
    assert_true(holds_gradients(&rig));
    assert_ok(nn_context_clear_gradients(rig.context));
    assert_false(holds_gradients(&rig));
    rig_backward(&rig, 1, 5);
    assert_ok(nn_context_clear_gradients(rig.context));
    assert_false(holds_gradients(&rig));
    rig_train(&rig, 1, 5);
    assert_false(holds_gradients(&rig));
    rig_destroy(&rig);
}

static void backward_adds_to_the_gradients_held(void **state) {
    (void)state;
    static const size_t sizes[] = {5, 1, 130, 1, 2};
    test_rig together = rig_create(LAYERS, "mse", "sgd");
    test_rig apart = rig_create(LAYERS, "mse", "sgd");
    float *sum = zeroed(WEIGHTS, sizeof *sum);
    for (size_t batch = 0; batch < COUNT(sizes); batch++) {
        rig_backward(&together, batch, sizes[batch]);
        rig_backward(&apart, batch, sizes[batch]);
        float *gradients = rig_gradients(&apart);
        for (size_t i = 0; i < WEIGHTS; i++) {
            sum[i] += gradients[i];
        }
        free(gradients);
        assert_ok(nn_context_clear_gradients(apart.context));
    }
    float *gradients = rig_gradients(&together);
    assert_all_close(gradients, sum, WEIGHTS, 1e-6);
    free(gradients);
    free(sum);
    rig_destroy(&together);
    rig_destroy(&apart);
}

static void a_second_backward_on_one_batch_adds_its_own_gradient(void **state) {
    (void)state;
    const float inputs[] = {1, 2, -3, 0.5F};
    test_rig twice = rig_create("input(2) dense(5) gelu dense(1) tanh", "mse", "sgd");
    test_rig once = rig_create(nn_model_spec(twice.model), "mse", "sgd");
    rig_forward(&twice, inputs, 2);
    assert_ok(nn_context_set_output_gradient(twice.context, (float[]){1, 2}, 2, 1, 1));
    assert_ok(nn_backward(twice.context));
    assert_ok(nn_context_set_output_gradient(twice.context, (float[]){3, -1}, 2, 1, 1));
    assert_ok(nn_backward(twice.context));
    rig_forward(&once, inputs, 2);
    assert_ok(nn_context_set_output_gradient(once.context, (float[]){4, 1}, 2, 1, 1));
    assert_ok(nn_backward(once.context));
    float *actual = rig_gradients(&twice);
    float *expected = rig_gradients(&once);
    assert_all_close(actual, expected, once.weights, 1e-5);
    free(actual);
    free(expected);
    rig_destroy(&twice);
    rig_destroy(&once);
}

static void a_set_gradient_replaces_one_parameters_and_backward_adds_to_it(void **state) {
    (void)state;
    test_rig rig = rig_create("input(2) dense(1, init=zeros)", "mse", "sgd(lr=1)");
    /* Each backward pass gives the weights (-2, -4) and the bias -2. */
    rig_backward_on(&rig, (float[]){1, 2}, (float[]){1}, 1);
    assert_ok(nn_context_set_gradient(rig.context, "0.weight", (float[]){10, 20}, 2));
    rig_backward_on(&rig, (float[]){1, 2}, (float[]){1}, 1);
    assert_ok(nn_step(rig.optimizer, rig.context));
    /* What the earlier step used must not come back with a gradient for another parameter. */
    assert_ok(nn_context_set_gradient(rig.context, "0.bias", (float[]){1}, 1));
    assert_ok(nn_step(rig.optimizer, rig.context));
    float *weights = rig_weights(&rig);
    assert_all_close(weights, ((float[]){-8, -16, 3}), 3, 0);
    free(weights);
    rig_destroy(&rig);
}

static void the_callers_arrays_may_change_once_a_call_returns(void **state) {
    (void)state;
    for (size_t rows = 1; rows <= 2; rows++) {
        test_rig rig = rig_create("input(1) dense(1, init=zeros)", "mse", "sgd(lr=1)");
        float inputs[] = {3, 3};
        float targets[] = {1, 1};
        rig_forward(&rig, inputs, rows);
        inputs[0] = 100;
        assert_ok(nn_loss_targets(rig.loss, rig.context, targets, rows, 1, 1, NULL));
        targets[0] = 100;
        assert_ok(nn_backward(rig.context));
        assert_ok(nn_step(rig.optimizer, rig.context));
        float *weights = rig_weights(&rig);
        assert_all_close(weights, ((float[]){6, 2}), 2, 0);
        free(weights);
        rig_destroy(&rig);
    }
}

static void check_frozen(size_t layer, size_t start, size_t end) {
    test_rig frozen = rig_create(LAYERS, "mse", "adamw(weight_decay=0.5)");
    test_rig free_rig = rig_create(LAYERS, "mse", "adamw(weight_decay=0.5)");
    assert_ok(nn_model_set_frozen(frozen.model, layer, 1));
    assert_true(nn_model_is_frozen(frozen.model, layer));
    float *before = rig_weights(&frozen);
    rig_train(&free_rig, 1, 7);
    rig_train(&frozen, 1, 7);
    float *moved = rig_weights(&free_rig);
    float *after = rig_weights(&frozen);
    for (size_t i = 0; i < WEIGHTS; i++) {
        assert_close(after[i], i >= start && i < end ? before[i] : moved[i], 0);
    }

    rig_backward(&frozen, 2, 7);
    float *gradients = rig_gradients(&frozen);
    assert_true(all_zero(gradients + start, end - start));
    assert_ok(nn_step(frozen.optimizer, frozen.context));

    assert_ok(nn_model_set_frozen(frozen.model, layer, 0));
    assert_false(nn_model_is_frozen(frozen.model, layer));
    rig_train(&frozen, 3, 7);
    float *thawed = rig_weights(&frozen);
    assert_true(thawed[start] != before[start] && thawed[end - 1] != before[end - 1]);
    free(before);
    free(moved);
    free(after);
    free(gradients);
    free(thawed);
    rig_destroy(&frozen);
    rig_destroy(&free_rig);
}

static void a_frozen_layer_stays_while_the_others_move_as_before(void **state) {
    (void)state;
    check_frozen(0, 0, SECOND_DENSE);
    check_frozen(2, SECOND_DENSE, THIRD_DENSE);
    check_frozen(4, THIRD_DENSE, WEIGHTS);
}

static void a_layer_frozen_after_backward_stays_too(void **state) {
    (void)state;
    test_rig rig = rig_create(LAYERS, "mse", "sgd(lr=0.1)");
    float *before = rig_weights(&rig);
    rig_backward(&rig, 1, 7);
    assert_ok(nn_model_set_frozen(rig.model, 0, 1));
    assert_ok(nn_step(rig.optimizer, rig.context));
    float *after = rig_weights(&rig);
    assert_all_close(after, before, SECOND_DENSE, 0);
    assert_true(after[WEIGHTS - 1] != before[WEIGHTS - 1]);
    assert_false(holds_gradients(&rig));
    free(before);
    free(after);
    rig_destroy(&rig);
}

static void the_input_gradient_passes_through_frozen_layers(void **state) {
    (void)state;
    float gradients[2][3 * 67];
    for (int frozen = 0; frozen < 2; frozen++) {
        test_rig rig = rig_create(LAYERS, "mse", "sgd");
        for (size_t layer = 0; layer < nn_model_layers(rig.model); layer++) {
            assert_ok(nn_model_set_frozen(rig.model, layer, frozen));
        }
        rig_backward(&rig, 1, 3);
        assert_ok(
            nn_context_get_input_gradient(rig.context, gradients[frozen], COUNT(gradients[0])));
        rig_destroy(&rig);
    }
    assert_false(all_zero(gradients[0], COUNT(gradients[0])));
    assert_all_close(gradients[1], gradients[0], COUNT(gradients[0]), 0);
}

static void two_chained_models_have_the_gradients_of_one(void **state) {
    (void)state;
    test_rig whole = rig_create("input(2) dense(3) silu dense(1)", "mse", "sgd");
    test_rig front = rig_create("input(2) dense(3) silu", "mse", "sgd");
    test_rig back = rig_create("input(3) dense(1)", "mse", "sgd");
    float *weights = rig_weights(&whole);
    rig_set_weights(&front, weights);
    rig_set_weights(&back, weights + front.weights);
    const float inputs[] = {1, -2, 0.5F, 0.25F};
    const float targets[] = {3, -1};
    rig_backward_on(&whole, inputs, targets, 2);

    float between[6];
    rig_forward(&front, inputs, 2);
    assert_ok(nn_context_get_output(front.context, between, 6));
    rig_backward_on(&back, between, targets, 2);
    assert_ok(nn_context_get_input_gradient(back.context, between, 6));
    assert_ok(nn_context_set_output_gradient(front.context, between, 2, 3, 3));
    assert_ok(nn_backward(front.context));

    float *actual = rig_gradients(&front);
    float *expected = rig_gradients(&whole);
    assert_all_close(actual, expected, front.weights, 1e-6);
    free(actual);
    free(expected);
    free(weights);
    rig_destroy(&whole);
    rig_destroy(&front);
    rig_destroy(&back);
}

static void two_losses_on_a_batch_move_the_running_statistics_once(void **state) {
    (void)state;
    test_rig rig = rig_create("input(1) batch_norm dense(1)", "mse", "sgd");
    const float values[] = {1, 3};
    float mean = 0;
    rig_backward_on(&rig, values, values, 2);
    assert_ok(nn_loss_targets(rig.loss, rig.context, values, 2, 1, 1, NULL));
    assert_ok(nn_backward(rig.context));
    assert_ok(nn_step(rig.optimizer, rig.context));
    assert_ok(nn_model_get_parameter(rig.model, "0.running_mean", &mean, 1));
    assert_close(mean, 0.1 * 2, 1e-6);
    rig_destroy(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parameters_have_the_names_and_shapes_of_pytorch),
        cmocka_unit_test(parameters_come_back_bit_for_bit),
        cmocka_unit_test(steps_and_clearing_drop_the_gradients),
        cmocka_unit_test(backward_adds_to_the_gradients_held),
        cmocka_unit_test(a_second_backward_on_one_batch_adds_its_own_gradient),
        cmocka_unit_test(a_set_gradient_replaces_one_parameters_and_backward_adds_to_it),
        cmocka_unit_test(the_callers_arrays_may_change_once_a_call_returns),
        cmocka_unit_test(a_frozen_layer_stays_while_the_others_move_as_before),
        cmocka_unit_test(a_layer_frozen_after_backward_stays_too),
        cmocka_unit_test(the_input_gradient_passes_through_frozen_layers),
        cmocka_unit_test(two_chained_models_have_the_gradients_of_one),
        cmocka_unit_test(two_losses_on_a_batch_move_the_running_statistics_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
