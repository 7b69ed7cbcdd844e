/* Losses on values whose answer is known. Models of a lone softmax or sigmoid take logits as their
 * input, so that the input gradient is the logits' gradient. */
#include <math.h>
#include <stdlib.h>

#include "rig.h"

static double backward_on_labels(const test_rig *rig, const float *inputs, const int32_t *labels,
                                 const float *row_weights, size_t rows) {
    double value = 0;
    rig_forward(rig, inputs, rows);
    if (row_weights) {
        assert_ok(nn_context_set_row_weights(rig->context, row_weights, rows));
    }
    assert_ok(nn_loss_labels(rig->loss, rig->context, labels, rows, &value));
    assert_ok(nn_backward(rig->context));
    return value;
}

static void check_one_row(const char *layers, const char *loss, const float *logits, int32_t label,
                          double expected, const float *expected_gradient) {
    test_rig rig = rig_create(layers, loss, "sgd");
    float gradient[4];
    assert_close(backward_on_labels(&rig, logits, &label, NULL, 1), expected, 1e-6);
    assert_ok(nn_context_get_input_gradient(rig.context, gradient, COUNT(gradient)));
    assert_all_close(gradient, expected_gradient, rig.inputs, 1e-6);
    rig_destroy(&rig);
}

static void a_confident_mistake_costs_its_logit_and_keeps_its_gradient(void **state) {
    (void)state;
    const char *loss = "cross_entropy";
    check_one_row("input(2) softmax", loss, (float[]){0, 200}, 0, 200, (float[]){-1, 1});
    check_one_row("input(2) softmax", loss, (float[]){-1e6F, 1e6F}, 0, 2e6, (float[]){-1, 1});
    check_one_row("input(1) sigmoid", loss, (float[]){200}, 0, 200, (float[]){1});
    check_one_row("input(1) sigmoid", loss, (float[]){-200}, 1, 200, (float[]){-1});
    check_one_row("input(2) sigmoid", loss, (float[]){-200, 300}, 0, 500, (float[]){-1, 1});
}

static void a_confident_right_answer_costs_nothing(void **state) {
    (void)state;
    const char *loss = "cross_entropy";
    check_one_row("input(2) softmax", loss, (float[]){0, 200}, 1, 0, (float[]){0, 0});
    check_one_row("input(2) sigmoid", loss, (float[]){-200, 200}, 1, 0, (float[]){0, 0});
}

static void the_extremes_hold_after_a_dense_layer(void **state) {
    (void)state;
    static const char *const specs[] = {"input(1) dense(2) softmax", "input(1) dense(2) sigmoid"};
    for (size_t i = 0; i < COUNT(specs); i++) {
        test_rig rig = rig_create(specs[i], "cross_entropy", "sgd");
        rig_set_weights(&rig, (float[]){-100, 100, 0, 0});
        assert_close(backward_on_labels(&rig, (float[]){1, 1}, (int32_t[]){0, 0}, NULL, 2), 200,
                     1e-6);
        float *gradients = rig_gradients(&rig);
        assert_all_close(gradients, ((float[]){-1, 1, -1, 1}), 4, 1e-6);
        free(gradients);
        rig_destroy(&rig);
    }
}

static void softmax_ignores_a_large_offset(void **state) {
    (void)state;
    const float expected[] = {0.090031F, 0.244728F, 0.665241F};
    test_rig rig = rig_create("input(3) softmax", "cross_entropy", "sgd");
    for (int sign = -1; sign <= 1; sign += 2) {
        float offset = 1000.0F * (float)sign;
        const float logits[] = {offset, offset + 1, offset + 2};
        float outputs[3];
        assert_ok(nn_predict(rig.model, logits, 1, 3, 3, outputs, 3));
        assert_all_close(outputs, expected, 3, 1e-6);
        assert_close(backward_on_labels(&rig, logits, (int32_t[]){2}, NULL, 1), 0.40760596, 1e-6);
    }
    rig_destroy(&rig);
}

static void smoothing_moves_targets_towards_uniform(void **state) {
    (void)state;
    const char *loss = "cross_entropy(label_smoothing=0.2)";
    check_one_row("input(4) softmax", loss, (float[]){0, 0, 0, 0}, 1, log(4),
                  (float[]){0.2F, -0.6F, 0.2F, 0.2F});
    check_one_row("input(2) softmax", loss, (float[]){0, 200}, 1, 20, (float[]){-0.1F, 0.1F});
    check_one_row("input(1) sigmoid", loss, (float[]){200}, 1, 20, (float[]){0.1F});
}

static void losses_on_numbers_average_over_rows_and_outputs(void **state) {
    (void)state;
    static const struct {
        const char *loss;
        double value;
        float gradient[4];
    } cases[] = {
        {"mse", 25.25 / 4, {0, 0.25F, -1.5F, 2}},
        {"mae", 7.5 / 4, {0, 0.25F, -0.25F, 0.25F}},
        {"huber", 6.125 / 4, {0, 0.125F, -0.25F, 0.25F}},
        {"huber(2)", 10.125 / 4, {0, 0.125F, -0.5F, 0.5F}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_rig rig = rig_create("input(2) dropout(0)", cases[i].loss, "sgd");
        float gradient[4];
        assert_close(rig_backward_on(&rig, (float[]){1, 1.5F, -2, 5}, (float[]){1, 1, 1, 1}, 2),
                     cases[i].value, 1e-6);
        assert_ok(nn_context_get_input_gradient(rig.context, gradient, 4));
        assert_all_close(gradient, cases[i].gradient, 4, 1e-6);
        rig_destroy(&rig);
    }
}

static const float three_rows[] = {0.5F, -1, 2, 0.25F, -0.75F, 1};
static const int32_t three_labels[] = {0, 2, 1};

static test_rig classifier(void) {
    return rig_create("input(2) dense(5) tanh dense(3) softmax", "cross_entropy", "sgd");
}

/* Destroys both rigs. */
static void check_same_gradients(test_rig *first, test_rig *second) {
    float *actual = rig_gradients(first);
    float *expected = rig_gradients(second);
    assert_all_close(actual, expected, first->weights, 1e-6);
    free(actual);
    free(expected);
    rig_destroy(first);
    rig_destroy(second);
}

static void weight_two_is_a_repeated_row_and_zero_a_missing_one(void **state) {
    (void)state;
    test_rig weighted = classifier();
    test_rig repeated = classifier();
    assert_close(backward_on_labels(&weighted, three_rows, three_labels, (float[]){2, 1, 0}, 3),
                 backward_on_labels(&repeated, (float[]){0.5F, -1, 0.5F, -1, 2, 0.25F},
                                    (int32_t[]){0, 0, 2}, NULL, 3),
                 1e-6);
    check_same_gradients(&weighted, &repeated);
}

static void a_class_weight_is_a_weight_on_its_rows(void **state) {
    (void)state;
    test_rig by_class = classifier();
    test_rig by_row = classifier();
    assert_ok(nn_loss_set_class_weights(by_class.loss, (float[]){1, 5, 0.5F}, 3));
    assert_close(backward_on_labels(&by_class, three_rows, three_labels, NULL, 3),
                 backward_on_labels(&by_row, three_rows, three_labels, (float[]){1, 0.5F, 5}, 3),
                 1e-6);
    check_same_gradients(&by_class, &by_row);
}

static void only_the_ratios_of_weights_matter(void **state) {
    (void)state;
    test_rig tiny = classifier();
    test_rig huge = classifier();
    assert_close(
        backward_on_labels(&tiny, three_rows, three_labels, (float[]){1e-30F, 2e-30F, 3e-30F}, 3),
        backward_on_labels(&huge, three_rows, three_labels, (float[]){1e38F, 2e38F, 3e38F}, 3),
        1e-6);
    check_same_gradients(&tiny, &huge);
}

static void the_next_forward_pass_resets_row_weights(void **state) {
    (void)state;
    test_rig used = classifier();
    test_rig fresh = classifier();
    backward_on_labels(&used, three_rows, three_labels, (float[]){9, 1, 0}, 3);
    assert_ok(nn_context_clear_gradients(used.context));
    assert_close(backward_on_labels(&used, three_rows, three_labels, NULL, 3),
                 backward_on_labels(&fresh, three_rows, three_labels, NULL, 3), 0);
    check_same_gradients(&used, &fresh);
}

static void one_hot_targets_equal_labels(void **state) {
    (void)state;
    test_rig by_target = classifier();
    test_rig by_label = classifier();
    assert_close(rig_backward_on(&by_target, three_rows, (float[]){1, 0, 0, 0, 0, 1, 0, 1, 0}, 3),
                 backward_on_labels(&by_label, three_rows, three_labels, NULL, 3), 1e-6);
    check_same_gradients(&by_target, &by_label);
}

static void a_second_loss_replaces_the_first(void **state) {
    (void)state;
    test_rig twice = classifier();
    test_rig once = classifier();
    rig_forward(&twice, three_rows, 3);
    assert_ok(nn_loss_labels(twice.loss, twice.context, (int32_t[]){1, 1, 1}, 3, NULL));
    assert_ok(nn_loss_labels(twice.loss, twice.context, three_labels, 3, NULL));
    assert_ok(nn_backward(twice.context));
    backward_on_labels(&once, three_rows, three_labels, NULL, 3);
    check_same_gradients(&twice, &once);
}

static void a_second_loss_after_backward_adds_its_gradient(void **state) {
    (void)state;
    const int32_t other_labels[] = {1, 1, 1};
    test_rig one_pass = classifier();
    test_rig two_passes = classifier();
    backward_on_labels(&one_pass, three_rows, three_labels, NULL, 3);
    assert_ok(nn_loss_labels(one_pass.loss, one_pass.context, other_labels, 3, NULL));
    assert_ok(nn_backward(one_pass.context));
    backward_on_labels(&two_passes, three_rows, three_labels, NULL, 3);
    backward_on_labels(&two_passes, three_rows, other_labels, NULL, 3);
    check_same_gradients(&one_pass, &two_passes);
}

static void sigmoid_outputs_train_as_separate_problems(void **state) {
    (void)state;
    test_rig joint = rig_create("input(2) dense(3, init=zeros) sigmoid", "cross_entropy", "sgd(1)");
    double joint_loss = 0;
    for (int step = 0; step < 10; step++) {
        joint_loss = backward_on_labels(&joint, three_rows, three_labels, NULL, 3);
        assert_ok(nn_step(joint.optimizer, joint.context));
    }
    float *joint_weights = rig_weights(&joint);

    double sum = 0;
    for (size_t output = 0; output < 3; output++) {
        test_rig rig =
            rig_create("input(2) dense(1, init=zeros) sigmoid", "cross_entropy", "sgd(1)");
        int32_t answers[3];
        for (size_t row = 0; row < 3; row++) {
            answers[row] = three_labels[row] == (int32_t)output;
        }
        double loss = 0;
        for (int step = 0; step < 10; step++) {
            loss = backward_on_labels(&rig, three_rows, answers, NULL, 3);
            assert_ok(nn_step(rig.optimizer, rig.context));
        }
        sum += loss;
        float *weights = rig_weights(&rig);
        assert_all_close(weights, joint_weights + 2 * output, 2, 1e-5);
        assert_close(weights[2], joint_weights[6 + output], 1e-5);
        free(weights);
        rig_destroy(&rig);
    }
    assert_close(joint_loss, sum, 1e-5);
    assert_true(joint_loss < log(2));
    free(joint_weights);
    rig_destroy(&joint);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_confident_mistake_costs_its_logit_and_keeps_its_gradient),
        cmocka_unit_test(a_confident_right_answer_costs_nothing),
        cmocka_unit_test(the_extremes_hold_after_a_dense_layer),
        cmocka_unit_test(softmax_ignores_a_large_offset),
        cmocka_unit_test(smoothing_moves_targets_towards_uniform),
        cmocka_unit_test(losses_on_numbers_average_over_rows_and_outputs),
        cmocka_unit_test(weight_two_is_a_repeated_row_and_zero_a_missing_one),
        cmocka_unit_test(a_class_weight_is_a_weight_on_its_rows),
        cmocka_unit_test(only_the_ratios_of_weights_matter),
        cmocka_unit_test(the_next_forward_pass_resets_row_weights),
        cmocka_unit_test(one_hot_targets_equal_labels),
        cmocka_unit_test(a_second_loss_replaces_the_first),
        cmocka_unit_test(a_second_loss_after_backward_adds_its_gradient),
        cmocka_unit_test(sigmoid_outputs_train_as_separate_problems),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
