/* What a model says of itself, its copies, and the lives of handles. */
#include <stdlib.h>

#include "rig.h"

#define LAYERS "input(2) dense(70) gelu dense(5) tanh dense(2)"

static const double centers[] = {10, -20};
static const double spreads[] = {4, 0.5};
static const float rows[] = {9, -20.5F, 14, -19, 10, -20};

static void the_last_layer_says_what_a_model_predicts(void **state) {
    (void)state;
    static const struct {
        const char *layers;
        nn_task task;
        size_t outputs, classes;
    } cases[] = {
        {"input(4) dense(3) softmax", NN_TASK_CLASS, 3, 3},
        {"input(4) dense(3) sigmoid", NN_TASK_YES_NO, 3, 3},
        {"input(4) dense(1) sigmoid", NN_TASK_YES_NO, 1, 2},
        {"input(4) dense(3) tanh", NN_TASK_NUMBERS, 3, 0},
        {"input(4) sigmoid dense(2)", NN_TASK_NUMBERS, 2, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        nn_model *model = NULL;
        assert_ok(nn_model_create(cases[i].layers, 1, &model));
        assert_int_equal(nn_model_task(model), cases[i].task);
        assert_int_equal(nn_model_inputs(model), 4);
        assert_int_equal(nn_model_layers(model), 2);
        assert_int_equal(nn_model_outputs(model), cases[i].outputs);
        assert_int_equal(nn_model_classes(model), cases[i].classes);
        assert_null(nn_model_class_name(model, cases[i].classes));
        nn_model_destroy(model);
    }
}

static test_rig scaled_rig(void) {
    test_rig rig = rig_create(LAYERS, "mse", "sgd");
    assert_ok(nn_model_set_scaling(rig.model, NN_SIDE_INPUTS, centers, spreads, 2));
    assert_ok(nn_model_set_scaling(rig.model, NN_SIDE_OUTPUTS, centers, spreads, 2));
    assert_ok(nn_model_set_frozen(rig.model, 0, 1));
    return rig;
}

static void check_scaling(const nn_model *model, nn_side side, bool scaled) {
    double read_centers[5];
    double read_spreads[5];
    assert_ok(nn_model_get_scaling(model, side, read_centers, read_spreads, 5));
    for (size_t i = 0; i < 2; i++) {
        assert_close(read_centers[i], scaled ? centers[i] : 0, 0);
        assert_close(read_spreads[i], scaled ? spreads[i] : 1, 0);
    }
}

static void a_clone_is_the_same_model_and_then_goes_its_own_way(void **state) {
    (void)state;
    test_rig source = scaled_rig();
    nn_model *model = NULL;
    assert_ok(nn_model_clone(source.model, &model));
    test_rig clone = rig_around(model, "mse", "sgd");
    assert_string_equal(nn_model_spec(model), nn_model_spec(source.model));
    assert_true(same_weights(&source, &clone));
    assert_true(nn_model_is_frozen(model, 0));
    check_scaling(model, NN_SIDE_INPUTS, true);
    check_scaling(model, NN_SIDE_OUTPUTS, true);

    rig_train(&clone, 1, 4);
    assert_false(same_weights(&source, &clone));
    rig_train(&source, 1, 4);
    assert_true(same_weights(&source, &clone));
    rig_destroy(&source);
    rig_train(&clone, 2, 4);
    rig_destroy(&clone);
}

static void class_names_are_copied_in_and_cloned(void **state) {
    (void)state;
    nn_model *source = NULL;
    nn_model *clone = NULL;
    assert_ok(nn_model_create("input(2) dense(1) sigmoid", 1, &source));
    assert_string_equal(nn_model_class_name(source, 1), "1");
    char yes[] = "s\xc3\xad";
    assert_ok(nn_model_set_class_names(source, (const char *[]){"no", yes}, 2));
    yes[0] = 'x';
    assert_ok(nn_model_clone(source, &clone));
    nn_model_destroy(source);
    assert_string_equal(nn_model_class_name(clone, 0), "no");
    assert_string_equal(nn_model_class_name(clone, 1), "s\xc3\xad");
    nn_model_destroy(clone);
}

static void taken_layers_give_what_they_gave_in_the_source(void **state) {
    (void)state;
    test_rig source = scaled_rig();
    rig_forward(&source, rows, 3);
    for (size_t layers = 1; layers < nn_model_layers(source.model); layers++) {
        nn_model *taken = NULL;
        assert_ok(nn_model_take(source.model, layers, NULL, 9, &taken));
        assert_int_equal(nn_model_layers(taken), layers);
        assert_false(nn_model_is_frozen(taken, 0));
        float outputs[3 * 70];
        assert_ok(nn_predict(taken, rows, 3, 2, 2, outputs, COUNT(outputs)));
        float *expected = rig_layer_output(&source, layers - 1, 3);
        assert_all_close(outputs, expected, 3 * nn_model_outputs(taken), 1e-6);
        free(expected);
        nn_model_destroy(taken);
    }
    rig_destroy(&source);
}

static void a_new_head_is_fresh_and_follows_its_seed(void **state) {
    (void)state;
    test_rig source = scaled_rig();
    float *source_weights = rig_weights(&source);
    test_rig rigs[3];
    for (size_t i = 0; i < COUNT(rigs); i++) {
        nn_model *model = NULL;
        assert_ok(nn_model_take(source.model, 2, "dense(5) tanh dense(2)", 7 + i / 2, &model));
        rigs[i] = rig_around(model, "mse", "sgd");
    }
    assert_true(same_weights(&rigs[0], &rigs[1]));
    assert_false(same_weights(&rigs[0], &rigs[2]));
    assert_false(same_weights(&rigs[0], &source));
    assert_string_equal(nn_model_spec(rigs[0].model), nn_model_spec(source.model));
    check_scaling(rigs[0].model, NN_SIDE_INPUTS, true);
    check_scaling(rigs[0].model, NN_SIDE_OUTPUTS, false);
    for (size_t i = 0; i < COUNT(rigs); i++) {
        float *weights = rig_weights(&rigs[i]);
        assert_all_close(weights, source_weights, nn_model_layer_weights(source.model, 0), 0);
        free(weights);
        rig_destroy(&rigs[i]);
    }
    free(source_weights);
    rig_destroy(&source);
}

static void destroy_one(test_rig *rig, unsigned handle) {
    if (handle == 0) {
        nn_model_destroy(rig->model);
        rig->model = NULL;
    } else if (handle == 1) {
        nn_context_destroy(rig->context);
        rig->context = NULL;
    } else if (handle == 2) {
        nn_optimizer_destroy(rig->optimizer);
        rig->optimizer = NULL;
    } else {
        nn_loss_destroy(rig->loss);
        rig->loss = NULL;
    }
}

/* `order` is four digits in base 4. A handle that comes up twice is NULL the second time. */
static void handles_work_on_whatever_was_destroyed_before_them(void **state) {
    (void)state;
    for (unsigned order = 0; order < 256; order++) {
        test_rig rig = rig_create(LAYERS, "mse", "adam");
        double loss = rig_backward(&rig, 1, 3);
        for (unsigned turn = 0; turn < 4; turn++) {
            destroy_one(&rig, (order >> (2 * turn)) & 3);
            if (rig.context && rig.loss) {
                assert_close(rig_backward(&rig, 1, 3), loss, 0);
            }
        }
        if (rig.context && rig.optimizer) {
            assert_ok(nn_step(rig.optimizer, rig.context));
        }
        rig_destroy(&rig);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_layer_says_what_a_model_predicts),
        cmocka_unit_test(a_clone_is_the_same_model_and_then_goes_its_own_way),
        cmocka_unit_test(class_names_are_copied_in_and_cloned),
        cmocka_unit_test(taken_layers_give_what_they_gave_in_the_source),
        cmocka_unit_test(a_new_head_is_fresh_and_follows_its_seed),
        cmocka_unit_test(handles_work_on_whatever_was_destroyed_before_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
