/* Matching a model's head to a data set, replacing it, and inspecting a spec before it has sizes.
 */
#include "data/fixtures.h"

#define BODY "input(4) dense(8) relu "

static bool matches_head(const char *spec, const nn_dataset *data, nn_task task) {
    nn_model *model = fresh_model(spec);
    int matches = -1;
    assert_ok(nn_model_match_head(model, data, task, &matches));
    nn_model_destroy(model);
    return matches;
}

static void a_head_matches_data_that_it_has_every_output_for(void **) {
    sample classes = sample_of_classes(1, 60, 4, 3);
    sample numbers = sample_of_numbers(1, 60, 4);
    assert_true(matches_head(BODY "dense(3) softmax", classes.data, NN_TASK_NONE));
    assert_true(matches_head(BODY "dense(5) softmax", classes.data, NN_TASK_NONE));
    assert_false(matches_head(BODY "dense(2) softmax", classes.data, NN_TASK_NONE));
    assert_false(matches_head(BODY "dense(3)", classes.data, NN_TASK_NONE));
    assert_true(matches_head(BODY "dense(1)", numbers.data, NN_TASK_NONE));
    assert_true(matches_head(BODY "dense(1) sigmoid", numbers.data, NN_TASK_YES_NO));
    assert_false(matches_head(BODY "dense(1) sigmoid", numbers.data, NN_TASK_NUMBERS));
    assert_false(matches_head(BODY "dense(1)", numbers.data, NN_TASK_YES_NO));
    assert_false(matches_head(BODY "dense(2)", numbers.data, NN_TASK_NONE));
    sample_free(&classes);
    sample_free(&numbers);
}

static void assert_new_head(const char *source_spec, const nn_dataset *data, nn_task task,
                            const char *expected_spec) {
    nn_model *source = fresh_model(source_spec);
    nn_model *expected = fresh_model(expected_spec);
    nn_model *model;
    size_t kept_layers = 0;
    assert_ok(nn_model_replace_head(source, data, task, 99, &kept_layers, &model));
    assert_int_equal(kept_layers, 2);
    assert_string_equal(nn_model_spec(model), nn_model_spec(expected));
    float weights[2][32];
    assert_ok(nn_model_get_parameter(source, "0.weight", weights[0], 32));
    assert_ok(nn_model_get_parameter(model, "0.weight", weights[1], 32));
    assert_memory_equal(weights[0], weights[1], sizeof weights[0]);
    nn_model_destroy(model);
    nn_model_destroy(expected);
    nn_model_destroy(source);
}

static void a_new_head_is_sized_for_the_data_and_keeps_the_earlier_weights(void **) {
    sample three = sample_of_classes(1, 60, 4, 3);
    sample two = sample_of_classes(1, 60, 4, 2);
    sample numbers = sample_of_numbers(1, 60, 4);
    assert_new_head(BODY "dense(7)", three.data, NN_TASK_NONE, BODY "dense(3) softmax");
    assert_new_head(BODY "dense(7)", two.data, NN_TASK_YES_NO, BODY "dense(1) sigmoid");
    assert_new_head(BODY "dense(7) softmax", numbers.data, NN_TASK_NONE, BODY "dense(1)");
    assert_new_head(BODY "dense(7) sigmoid", numbers.data, NN_TASK_NONE, BODY "dense(1) sigmoid");
    assert_new_head(BODY "dense(7) sigmoid", numbers.data, NN_TASK_NUMBERS, BODY "dense(1)");
    sample_free(&three);
    sample_free(&two);
    sample_free(&numbers);
}

static void assert_head_refused(const char *spec, const nn_dataset *data, nn_task task,
                                nn_status expected, const char *message) {
    nn_model *source = fresh_model(spec);
    nn_model *model;
    assert_fails(nn_model_replace_head(source, data, task, 0, nullptr, &model), expected, message);
    assert_null(model);
    nn_model_destroy(source);
}

static void a_head_that_cannot_be_replaced_is_an_error(void **) {
    sample rows = sample_of_classes(1, 60, 4, 3);
    assert_head_refused("input(4) dense(2) softmax", rows.data, NN_TASK_NONE, NN_ERROR_DATA,
                        "no layer to keep");
    assert_head_refused(BODY "dense(2)", rows.data, NN_TASK_NUMBERS, NN_ERROR_ARGUMENT,
                        "class labels");
    assert_head_refused("input(5) dense(8) relu dense(2)", rows.data, NN_TASK_NONE, NN_ERROR_SHAPE,
                        "5");
    sample_free(&rows);
}

static void a_spec_is_inspected_without_its_sizes(void **) {
    static const struct {
        const char *spec;
        nn_task task;
        bool has_hidden_layer;
    } cases[] = {
        {"dense", NN_TASK_NUMBERS, false},
        {" input(3) dropout(0.1)\ndense sigmoid ", NN_TASK_YES_NO, false},
        {"dense softmax output(digit)", NN_TASK_CLASS, false},
        {"residual(dense(4) softmax) dense", NN_TASK_NUMBERS, true},
        {"dense(8) relu dense softmax", NN_TASK_CLASS, true},
    };
    nn_task task;
    int has_hidden_layer;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_ok(nn_spec_inspect(cases[i].spec, &task, &has_hidden_layer));
        assert_int_equal(task, cases[i].task);
        assert_int_equal(has_hidden_layer, cases[i].has_hidden_layer);
    }
    assert_fails(nn_spec_inspect("dense sofmax", &task, &has_hidden_layer), NN_ERROR_SPEC,
                 "softmax");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_head_matches_data_that_it_has_every_output_for),
        cmocka_unit_test(a_new_head_is_sized_for_the_data_and_keeps_the_earlier_weights),
        cmocka_unit_test(a_head_that_cannot_be_replaced_is_an_error),
        cmocka_unit_test(a_spec_is_inspected_without_its_sizes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
