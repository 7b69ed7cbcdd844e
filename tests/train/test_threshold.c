/* The probability from which a sigmoid output is a yes. */
#include <math.h>
#include <stdlib.h>

#include "data/fixtures.h"

/* Its output is the sigmoid of its input. */
static nn_model *plain_sigmoid(void) {
    nn_model *model = fresh_model("input(1) dense(1) sigmoid");
    assert_ok(nn_model_set_parameter(model, "0.weight", (float[]){1}, 1));
    return model;
}

static size_t decision(const nn_model *model, const float *outputs) {
    size_t index = SIZE_MAX;
    assert_ok(nn_model_decide(model, outputs, nn_model_outputs(model), &index));
    return index;
}

static void a_yes_starts_at_the_threshold(void **state) {
    (void)state;
    nn_model *model = plain_sigmoid();
    assert_close(nn_model_threshold(model), 0.5, 0);
    const double thresholds[] = {0.5, 0.1, 0.7, 1};
    for (size_t i = 0; i < COUNT(thresholds); i++) {
        float edge = (float)thresholds[i];
        assert_ok(nn_model_set_threshold(model, thresholds[i]));
        assert_int_equal(decision(model, &edge), 1);
        assert_int_equal(decision(model, (float[]){nextafterf(edge, 0)}), 0);
    }
    assert_ok(nn_model_set_threshold(model, 0));
    assert_int_equal(decision(model, (float[]){0}), 1);
    nn_model_destroy(model);
}

static void one_vs_all_takes_the_largest_output_whatever_the_threshold(void **state) {
    (void)state;
    nn_model *model = fresh_model("input(1) dense(3) sigmoid");
    assert_ok(nn_model_set_threshold(model, 0.9));
    assert_int_equal(decision(model, (float[]){0.1F, 0.3F, 0.2F}), 1);
    assert_int_equal(decision(model, (float[]){0.91F, 0.3F, 0.95F}), 2);
    nn_model_destroy(model);
}

static void a_softmax_of_two_classes_takes_a_threshold(void **) {
    nn_model *model = fresh_model("input(1) dense(2) softmax");
    assert_int_equal(decision(model, (float[]){0.5F, 0.5F}), 0);
    assert_ok(nn_model_set_threshold(model, 0.25));
    nn_model *loaded = reloaded_model(model);
    assert_int_equal(decision(loaded, (float[]){0.75F, 0.25F}), 1);
    assert_int_equal(decision(loaded, (float[]){0.76F, 0.24F}), 0);
    nn_model_destroy(loaded);
    nn_model_destroy(model);
}

static void metrics_follow_the_threshold(void **state) {
    (void)state;
    const float inputs[] = {-2, 0.5F, 1, 3}; /* 0.12, 0.62, 0.73 and 0.95 */
    nn_dataset *sets[] = {labelled_data(inputs, 4, 1, (int32_t[]){0, 0, 1, 1}),
                          numeric_data(inputs, 4, 1, (float[]){0, 0, 1, 1}, 1)};
    const struct {
        double threshold, accuracy, precision, recall;
    } cases[] = {{0.5, 0.75, 2.0 / 3, 1}, {0.7, 1, 1, 1}, {0.9, 0.75, 1, 0.5}, {0.1, 0.5, 0.5, 1}};
    nn_model *model = plain_sigmoid();
    for (size_t k = 0; k < COUNT(sets); k++) {
        double loss = score(model, sets[k], "loss");
        for (size_t i = 0; i < COUNT(cases); i++) {
            assert_ok(nn_model_set_threshold(model, cases[i].threshold));
            assert_close(score(model, sets[k], "accuracy"), cases[i].accuracy, 1e-12);
            assert_close(score(model, sets[k], "precision"), cases[i].precision, 1e-12);
            assert_close(score(model, sets[k], "recall"), cases[i].recall, 1e-12);
            assert_close(score(model, sets[k], "loss"), loss, 0);
        }
        nn_dataset_destroy(sets[k]);
    }
    nn_model_destroy(model);
}

static void the_threshold_outlasts_training_cloning_saving_and_loading(void **state) {
    (void)state;
    const double threshold = 1.0 / 3;
    sample rows = sample_of_classes(1, 20, 2, 2);
    nn_model *models[3] = {fresh_model("input(2) dense(1) sigmoid")};
    assert_ok(nn_model_set_threshold(models[0], threshold));
    assert_ok(nn_fit(models[0], rows.data, NULL));
    models[1] = cloned_model(models[0]);
    blob saved = model_bytes(models[1]);
    assert_ok(nn_model_load_memory(saved.bytes, saved.size, &models[2]));
    for (size_t i = 0; i < COUNT(models); i++) {
        assert_close(nn_model_threshold(models[i]), threshold, 0);
        assert_int_equal(decision(models[i], (float[]){0.4F}), 1);
        nn_model_destroy(models[i]);
    }
    free(saved.bytes);
    sample_free(&rows);
}

static void a_threshold_needs_a_probability_and_a_sigmoid(void **state) {
    (void)state;
    const double bad[] = {-0.01, 1.01, NAN, INFINITY};
    nn_model *model = plain_sigmoid();
    for (size_t i = 0; i < COUNT(bad); i++) {
        assert_fails(nn_model_set_threshold(model, bad[i]), NN_ERROR_ARGUMENT, "from 0 to 1");
    }
    assert_close(nn_model_threshold(model), 0.5, 0);
    nn_model_destroy(model);
    model = fresh_model("input(1) dense(3) softmax");
    assert_fails(nn_model_set_threshold(model, 0.5), NN_ERROR_ARGUMENT, "sigmoid");
    nn_model_destroy(model);
    assert_fails(nn_model_set_threshold(NULL, 0.5), NN_ERROR_ARGUMENT, "NULL");
    assert_close(nn_model_threshold(NULL), 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_yes_starts_at_the_threshold),
        cmocka_unit_test(one_vs_all_takes_the_largest_output_whatever_the_threshold),
        cmocka_unit_test(a_softmax_of_two_classes_takes_a_threshold),
        cmocka_unit_test(metrics_follow_the_threshold),
        cmocka_unit_test(the_threshold_outlasts_training_cloning_saving_and_loading),
        cmocka_unit_test(a_threshold_needs_a_probability_and_a_sigmoid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
