/* Calls in the wrong order, or with sizes, names and labels that do not fit. */
#include <sys/resource.h>

#include "rig.h"

#define LAYERS "input(2) dense(4) relu dense(3) softmax"

static const float inputs[] = {1, 2, 3, 4, 5, 6};
static const float targets[] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
static const int32_t labels[] = {0, 1, 2};
static float out[16];
static test_rig rig;

static int make_rig(void **state) {
    (void)state;
    rig = rig_create(LAYERS, "cross_entropy", "sgd");
    return 0;
}

static int destroy_rig(void **state) {
    (void)state;
    rig_destroy(&rig);
    return 0;
}

#define with_rig(test) cmocka_unit_test_setup_teardown(test, make_rig, destroy_rig)

static void check_no_batch(void) {
    nn_context *context = rig.context;
    const nn_status order = NN_ERROR_STATE;
    assert_fails(nn_context_get_output(context, out, 16), order, "nn_forward");
    assert_fails(nn_context_get_layer_output(context, 0, out, 16), order, "nn_forward");
    assert_fails(nn_context_set_row_weights(context, inputs, 3), order, "nn_forward");
    assert_fails(nn_context_set_output_gradient(context, targets, 3, 3, 3), order, "nn_forward");
    assert_fails(nn_context_set_logit_gradient(context, targets, 3, 3, 3), order, "nn_forward");
    assert_fails(nn_loss_labels(rig.loss, context, labels, 3, NULL), order, "nn_forward");
    assert_fails(nn_loss_targets(rig.loss, context, targets, 3, 3, 3, NULL), order, "nn_forward");
    assert_fails(nn_backward(context), order, "nn_forward");
    assert_fails(nn_context_get_input_gradient(context, out, 16), order, "");
}

static void nothing_works_before_forward(void **state) {
    (void)state;
    check_no_batch();
    assert_fails(nn_step(rig.optimizer, rig.context), NN_ERROR_STATE, "nn_backward");
}

static void predicting_ends_the_batch(void **state) {
    (void)state;
    rig_backward_on(&rig, inputs, targets, 3);
    assert_ok(nn_context_predict(rig.context, inputs, 3, 2, 2, out, 16));
    check_no_batch();
}

static void each_call_needs_the_one_before_it(void **state) {
    (void)state;
    for (int round = 0; round < 2; round++) {
        rig_forward(&rig, inputs, 3);
        assert_fails(nn_backward(rig.context), NN_ERROR_STATE, "loss");
        assert_ok(nn_loss_labels(rig.loss, rig.context, labels, 3, NULL));
        assert_fails(nn_step(rig.optimizer, rig.context), NN_ERROR_STATE, "nn_backward");
        assert_fails(nn_context_get_input_gradient(rig.context, out, 16), NN_ERROR_STATE,
                     "nn_backward");
        assert_ok(nn_backward(rig.context));
        assert_ok(nn_step(rig.optimizer, rig.context));
        assert_fails(nn_step(rig.optimizer, rig.context), NN_ERROR_STATE, "nn_backward");
        assert_fails(nn_backward(rig.context), NN_ERROR_STATE, "");
        assert_fails(nn_context_get_input_gradient(rig.context, out, 16), NN_ERROR_STATE, "");
    }
}

static void a_loss_does_not_outlive_its_batch(void **state) {
    (void)state;
    rig_forward(&rig, inputs, 3);
    assert_ok(nn_loss_labels(rig.loss, rig.context, labels, 3, NULL));
    rig_forward(&rig, inputs, 3);
    assert_fails(nn_backward(rig.context), NN_ERROR_STATE, "loss");
}

static void backward_is_refused_after_the_model_changed(void **state) {
    (void)state;
    test_rig other = rig;
    assert_ok(nn_context_create(rig.model, "train", &other.context));
    for (int change = 0; change < 3; change++) {
        rig_forward(&rig, inputs, 3);
        assert_ok(nn_loss_labels(rig.loss, rig.context, labels, 3, NULL));
        if (change == 0) {
            assert_ok(nn_model_set_parameter(rig.model, "2.bias", inputs, 3));
        } else if (change == 1) {
            rig_backward_on(&other, inputs, targets, 3);
            assert_ok(nn_step(rig.optimizer, other.context));
        } else {
            assert_ok(nn_model_set_scaling(rig.model, NN_SIDE_INPUTS, (double[]){0, 0},
                                           (double[]){2, 2}, 2));
        }
        assert_fails(nn_backward(rig.context), NN_ERROR_STATE, "changed");
        assert_fails(nn_context_get_layer_output(rig.context, 0, out, 16), NN_ERROR_STATE,
                     "changed");
    }
    nn_context_destroy(other.context);
}

static void a_context_for_prediction_gives_a_loss_but_no_gradients(void **state) {
    (void)state;
    double expected = rig_backward_on(&rig, inputs, targets, 3);
    double value = 0;
    nn_context_destroy(rig.context);
    assert_ok(nn_context_create(rig.model, NULL, &rig.context));
    rig_forward(&rig, inputs, 3);
    assert_ok(nn_loss_labels(rig.loss, rig.context, labels, 3, &value));
    assert_close(value, expected, 1e-6);
    const nn_status order = NN_ERROR_STATE;
    assert_fails(nn_backward(rig.context), order, "train");
    assert_fails(nn_context_set_output_gradient(rig.context, targets, 3, 3, 3), order, "train");
    assert_fails(nn_context_set_gradient(rig.context, "2.bias", inputs, 3), order, "train");
    assert_fails(nn_context_get_input_gradient(rig.context, out, 16), order, "");
    assert_fails(nn_step(rig.optimizer, rig.context), order, "");
}

static void an_optimizer_refuses_another_models_context(void **state) {
    (void)state;
    test_rig other = rig_create(LAYERS, "cross_entropy", "sgd");
    rig_backward_on(&other, inputs, targets, 3);
    assert_fails(nn_step(rig.optimizer, other.context), NN_ERROR_ARGUMENT, "model");
    assert_true(same_weights(&rig, &other));
    rig_destroy(&other);
}

static void batches_of_the_wrong_size_are_refused_and_leave_the_current_one(void **state) {
    (void)state;
    nn_context *context = rig.context;
    const nn_status shape = NN_ERROR_SHAPE;
    rig_forward(&rig, inputs, 3);
    assert_fails(nn_forward(context, inputs, RIG_MAX_BATCH + 1, 2, 2), shape, "max_batch");
    assert_fails(nn_forward(context, inputs, 0, 2, 2), shape, "rows");
    assert_fails(nn_forward(context, inputs, 2, 3, 3), shape, "3 columns");
    assert_fails(nn_forward(context, inputs, 2, 2, 1), shape, "stride");
    assert_fails(nn_predict(rig.model, inputs, 2, 3, 3, out, 16), shape, "3 columns");
    assert_fails(nn_predict(rig.model, inputs, 2, 2, 1, out, 16), shape, "stride");
    assert_fails(nn_context_predict(context, inputs, 2, 3, 3, out, 16), shape, "3 columns");
    assert_fails(nn_loss_labels(rig.loss, context, labels, 2, NULL), shape, "rows");
    assert_fails(nn_loss_targets(rig.loss, context, targets, 2, 3, 3, NULL), shape, "rows");
    assert_fails(nn_loss_targets(rig.loss, context, targets, 3, 2, 2, NULL), shape, "2 columns");
    assert_fails(nn_context_set_row_weights(context, inputs, 2), shape, "rows");
    assert_fails(nn_context_set_output_gradient(context, targets, 2, 3, 3), shape, "rows");
    assert_fails(nn_context_set_logit_gradient(context, targets, 3, 2, 2), shape, "2 columns");
    assert_ok(nn_loss_labels(rig.loss, context, labels, 3, NULL));
    assert_ok(nn_backward(context));
}

static void sizes_that_would_wrap_are_refused(void **state) {
    (void)state;
    assert_int_not_equal(nn_predict(rig.model, inputs, SIZE_MAX / 3 + 1, 2, 2, out, 16), NN_OK);
    assert_int_not_equal(nn_forward(rig.context, inputs, 3, 2, SIZE_MAX / 2 + 1), NN_OK);
}

static void short_buffers_are_refused_and_left_alone(void **state) {
    (void)state;
    nn_context *context = rig.context;
    const nn_status short_buffer = NN_ERROR_ARGUMENT;
    float room[12] = {0};
    double doubles[2];
    rig_backward_on(&rig, inputs, targets, 3);
    assert_fails(nn_context_get_output(context, room, 8), short_buffer, "3 x 3");
    assert_fails(nn_context_get_layer_output(context, 1, room, 11), short_buffer, "3 x 4");
    assert_fails(nn_context_get_input_gradient(context, room, 5), short_buffer, "3 x 2");
    assert_fails(nn_context_get_gradient(context, "0.weight", room, 7), short_buffer,
                 "capacity of 7");
    assert_fails(nn_model_get_parameter(rig.model, "0.weight", room, 7), short_buffer,
                 "capacity of 7");
    assert_fails(nn_predict(rig.model, inputs, 3, 2, 2, room, 8), short_buffer, "3 x 3");
    assert_fails(nn_context_predict(context, inputs, 3, 2, 2, room, 8), short_buffer, "3 x 3");

    assert_fails(nn_model_get_scaling(rig.model, NN_SIDE_INPUTS, doubles, doubles, 1), short_buffer,
                 "capacity of 1");
    assert_all_close(room, (float[12]){0}, 12, 0);
}

static void arrays_of_the_wrong_length_are_refused(void **state) {
    (void)state;
    const double ones[] = {1, 1, 1};
    const nn_status shape = NN_ERROR_SHAPE;
    size_t index = 0;
    assert_fails(nn_model_set_parameter(rig.model, "0.bias", inputs, 5), shape, "0.bias");
    assert_fails(nn_context_set_gradient(rig.context, "0.bias", inputs, 3), shape, "0.bias");
    assert_fails(nn_model_set_scaling(rig.model, NN_SIDE_INPUTS, ones, ones, 3), shape, "3");
    assert_fails(nn_model_set_class_names(rig.model, (const char *[]){"a", "b"}, 2), shape, "3");
    assert_fails(nn_model_decide(rig.model, inputs, 2, &index), shape, "3");
    assert_ok(nn_loss_set_class_weights(rig.loss, inputs, 2));
    rig_forward(&rig, inputs, 3);
    assert_fails(nn_loss_labels(rig.loss, rig.context, labels, 3, NULL), shape, "class");
}

static void unknown_names_and_indices_are_refused(void **state) {
    (void)state;
    const nn_status unknown = NN_ERROR_ARGUMENT;
    double doubles[3];
    nn_model *model = NULL;
    rig_forward(&rig, inputs, 3);
    assert_fails(nn_model_get_parameter(rig.model, "1.weight", out, 16), unknown, "1.weight");
    assert_fails(nn_model_set_parameter(rig.model, "0.bia", inputs, 4), unknown, "0.bia");
    assert_fails(nn_context_get_gradient(rig.context, "bias", out, 16), unknown, "bias");
    assert_fails(nn_context_set_gradient(rig.context, "9.bias", inputs, 3), unknown, "9.bias");
    assert_fails(nn_context_get_layer_output(rig.context, 4, out, 16), unknown, "4");
    assert_fails(nn_model_set_frozen(rig.model, 4, 1), unknown, "4");
    assert_fails(nn_model_take(rig.model, 5, NULL, 1, &model), unknown, "5");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): an invalid nn_side */
    assert_fails(nn_model_get_scaling(rig.model, (nn_side)3, doubles, doubles, 3), unknown, "side");
}

static void a_label_out_of_range_is_refused_with_its_row(void **state) {
    (void)state;
    rig_forward(&rig, inputs, 3);
    assert_fails(nn_loss_labels(rig.loss, rig.context, (int32_t[]){0, 1, 3}, 3, NULL),
                 NN_ERROR_DATA, "row 2");
    assert_fails(nn_loss_labels(rig.loss, rig.context, (int32_t[]){0, -1, 2}, 3, NULL),
                 NN_ERROR_DATA, "row 1");
    assert_fails(nn_backward(rig.context), NN_ERROR_STATE, "loss");
}

static void cross_entropy_refuses_targets_that_are_no_probabilities(void **state) {
    (void)state;
    rig_forward(&rig, inputs, 2);
    assert_fails(
        nn_loss_targets(rig.loss, rig.context, (float[]){1, 0, 0, 2, -1, 0}, 2, 3, 3, NULL),
        NN_ERROR_DATA, "row 1");
    assert_fails(nn_loss_targets(rig.loss, rig.context, (float[]){1, 0, 0, 1, 1, 0}, 2, 3, 3, NULL),
                 NN_ERROR_DATA, "row 1 sums to 2");
}

static void negative_weights_are_refused(void **state) {
    (void)state;
    const float weights[] = {1, -1, 1};
    rig_forward(&rig, inputs, 3);
    assert_fails(nn_context_set_row_weights(rig.context, weights, 3), NN_ERROR_DATA, "row 1");
    assert_fails(nn_loss_set_class_weights(rig.loss, weights, 3), NN_ERROR_DATA, "class 1");
}

static void calls_for_one_task_refuse_a_model_of_another(void **state) {
    (void)state;
    const double ones[] = {1, 1, 1};
    size_t index = 0;
    assert_int_not_equal(nn_model_set_scaling(rig.model, NN_SIDE_OUTPUTS, ones, ones, 3), NN_OK);
    test_rig numbers = rig_create("input(2) dense(3)", "cross_entropy", "sgd");
    rig_forward(&numbers, inputs, 3);
    assert_fails(nn_loss_targets(rig.loss, numbers.context, targets, 3, 3, 3, NULL),
                 NN_ERROR_ARGUMENT, "softmax");
    assert_fails(nn_context_set_logit_gradient(numbers.context, targets, 3, 3, 3),
                 NN_ERROR_ARGUMENT, "softmax");
    assert_fails(nn_model_decide(numbers.model, targets, 3, &index), NN_ERROR_UNDEFINED, "");
    rig_destroy(&numbers);
}

static long peak_memory(void) {
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss;
}

static void a_huge_model_is_refused_before_it_takes_memory(void **state) {
    (void)state;
    static const char *const specs[] = {
        "input(65536) dense(65536)",
        "input(16777216) dense(16777216)",
        "input(30000) dense(30000) dense(30000)",
    };
    long before = peak_memory();
    nn_model *model = NULL;
    for (size_t i = 0; i < COUNT(specs); i++) {
        assert_fails(nn_model_create(specs[i], 1, &model), NN_ERROR_LIMIT, "weights");
    }
    assert_fails(nn_model_take(rig.model, 2, "dense(65536) dense(65536)", 1, &model),
                 NN_ERROR_LIMIT, "weights");
    assert_true(peak_memory() <= 2 * before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        with_rig(nothing_works_before_forward),
        with_rig(predicting_ends_the_batch),
        with_rig(each_call_needs_the_one_before_it),
        with_rig(a_loss_does_not_outlive_its_batch),
        with_rig(backward_is_refused_after_the_model_changed),
        with_rig(a_context_for_prediction_gives_a_loss_but_no_gradients),
        with_rig(an_optimizer_refuses_another_models_context),
        with_rig(batches_of_the_wrong_size_are_refused_and_leave_the_current_one),
        with_rig(sizes_that_would_wrap_are_refused),
        with_rig(short_buffers_are_refused_and_left_alone),
        with_rig(arrays_of_the_wrong_length_are_refused),
        with_rig(unknown_names_and_indices_are_refused),
        with_rig(a_label_out_of_range_is_refused_with_its_row),
        with_rig(cross_entropy_refuses_targets_that_are_no_probabilities),
        with_rig(negative_weights_are_refused),
        with_rig(calls_for_one_task_refuse_a_model_of_another),
        with_rig(a_huge_model_is_refused_before_it_takes_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
