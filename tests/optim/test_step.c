/* A weight gradient may be formed by the step itself or earlier. The update must be the same. */
#include <math.h>
#include <stdlib.h>

#include "rig.h"

static const char *const optimizers[] = {
    "sgd",
    "sgd(momentum=0.9, nesterov=true, weight_decay=0.1)",
    "adam(weight_decay=0.1)",
    "adamw",
    "adamw(clip_norm=0.1)",
    "rmsprop(lr=0.001, momentum=0.5)",
    "adagrad",
};

static const char *const models[] = {
    "input(3) dense(2)",
    "input(131) dense(70) relu dropout(0.2) dense(17, bias=false) tanh dense(5)",
};

/* Trains twins, one of which has `interfere` called between backward and the step. */
static void check_same_update(size_t rows, void (*interfere)(const test_rig *rig)) {
    for (size_t model = 0; model < COUNT(models); model++) {
        for (size_t i = 0; i < COUNT(optimizers); i++) {
            test_rig plain = rig_create(models[model], "mse", optimizers[i]);
            test_rig watched = rig_create(models[model], "mse", optimizers[i]);
            for (uint64_t step = 0; step < 3; step++) {
                rig_train(&plain, step, rows);
                rig_backward(&watched, step, rows);
                interfere(&watched);
                assert_ok(nn_step(watched.optimizer, watched.context));
            }
            if (!same_weights(&plain, &watched)) {
                fail_msg("%s on \"%s\" differs at %zu rows", optimizers[i], models[model], rows);
            }
            rig_destroy(&plain);
            rig_destroy(&watched);
        }
    }
}

static void read_all(const test_rig *rig) {
    free(rig_gradients(rig));
}

static void write_one_back(const test_rig *rig) {
    size_t size = nn_model_parameter_values(rig->model, "0.weight");
    float *gradient = zeroed(size, sizeof *gradient);
    assert_ok(nn_context_get_gradient(rig->context, "0.weight", gradient, size));
    assert_ok(nn_context_set_gradient(rig->context, "0.weight", gradient, size));
    free(gradient);
}

static void read_input_gradient(const test_rig *rig) {
    size_t room = RIG_MAX_BATCH * rig->inputs;
    float *gradient = zeroed(room, sizeof *gradient);
    assert_ok(nn_context_get_input_gradient(rig->context, gradient, room));
    free(gradient);
}

static void predict_other_rows(const test_rig *rig) {
    uint64_t seed = 9;
    float *inputs = random_floats(&seed, 3 * rig->inputs);
    float outputs[15];
    assert_ok(nn_context_predict(rig->context, inputs, 3, rig->inputs, rig->inputs, outputs,
                                 COUNT(outputs)));
    free(inputs);
}

static void reading_the_gradient_of_one_row_leaves_the_same_bits(void **state) {
    (void)state;
    check_same_update(1, read_all);
}

static void reading_the_gradient_of_a_batch_leaves_the_same_bits(void **state) {
    (void)state;
    static const size_t sizes[] = {2, 7, 64, 65, 301};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        check_same_update(sizes[i], read_all);
    }
}

static void writing_a_gradient_back_leaves_the_same_bits(void **state) {
    (void)state;
    check_same_update(1, write_one_back);
    check_same_update(67, write_one_back);
}

static void reading_the_input_gradient_leaves_the_same_bits(void **state) {
    (void)state;
    check_same_update(1, read_input_gradient);
    check_same_update(67, read_input_gradient);
}

static void predicting_before_the_step_leaves_the_same_bits(void **state) {
    (void)state;
    check_same_update(1, predict_other_rows);
    check_same_update(67, predict_other_rows);
}

static void clipping_scales_all_parameters_by_one_norm(void **state) {
    (void)state;
    static const struct {
        const char *optimizer;
        float scale, weights[3];
    } cases[] = {
        {"sgd(lr=1, clip_norm=14)", 1, {-3, -4, -12}},
        {"sgd(lr=1, clip_norm=6.5)", 1, {-1.5F, -2, -6}},

        {"sgd(lr=1, clip_norm=6.5)", 1e13F, {-1.5F, -2, -6}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_rig rig = rig_create("input(2) dense(1, init=zeros)", "mse", cases[i].optimizer);
        const float gradients[] = {3 * cases[i].scale, 4 * cases[i].scale, 12 * cases[i].scale};
        assert_ok(nn_context_set_gradient(rig.context, "0.weight", gradients, 2));
        assert_ok(nn_context_set_gradient(rig.context, "0.bias", gradients + 2, 1));
        assert_ok(nn_step(rig.optimizer, rig.context));
        float *weights = rig_weights(&rig);
        assert_all_close(weights, cases[i].weights, 3, 1e-6);
        free(weights);
        rig_destroy(&rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_the_gradient_of_one_row_leaves_the_same_bits),
        cmocka_unit_test(reading_the_gradient_of_a_batch_leaves_the_same_bits),
        cmocka_unit_test(writing_a_gradient_back_leaves_the_same_bits),
        cmocka_unit_test(reading_the_input_gradient_leaves_the_same_bits),
        cmocka_unit_test(predicting_before_the_step_leaves_the_same_bits),
        cmocka_unit_test(clipping_scales_all_parameters_by_one_norm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
