/* What a table gets when the user chooses nothing. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/fixtures.h"

typedef float rule(const float *x, uint64_t *seed);

static float stairs(const float *x, uint64_t *seed) {
    return fmodf(floorf(3 * x[0] + 3), 2) + x[1] / 2 + (float)random_between(seed, -0.3, 0.3);
}

static float noise(const float *x, uint64_t *seed) {
    (void)x;
    return (float)random_between(seed, -1, 1);
}

static float parity(const float *x, uint64_t *seed) {
    (void)seed;
    return x[0] * x[1] * x[2] > 0 ? 1.0F : 0.0F;
}

static nn_dataset *table_of(rule *target, uint64_t seed, size_t rows, size_t columns) {
    float *inputs = random_floats(&seed, rows * columns);
    float *targets = random_floats(&seed, rows);
    for (size_t i = 0; i < rows; i++) {
        targets[i] = target(inputs + i * columns, &seed);
    }
    nn_dataset *data = numeric_data(inputs, rows, columns, targets, 1);
    free(inputs);
    free(targets);
    return data;
}

static nn_model *model_for(const nn_dataset *data, const char *spec) {
    nn_model *model;
    assert_ok(nn_model_create_for(data, spec, 1, &model));
    return model;
}

static double r2_on_new_rows(rule *target, size_t rows, const char *spec) {
    nn_dataset *training = table_of(target, 1, rows, 6);
    nn_dataset *test = table_of(target, 2, 1000, 6);
    nn_model *model = model_for(training, spec);
    assert_ok(nn_fit(model, training, NULL));
    double r2 = score(model, test, "r2");
    nn_model_destroy(model);
    nn_dataset_destroy(training);
    nn_dataset_destroy(test);
    return r2;
}

static void steps_in_one_column_are_learnt_better_than_without_waves(void **state) {
    (void)state;
    double r2 = r2_on_new_rows(stairs, 600, NULL);
    assert_true(r2 > 0.75);
    assert_true(r2 > r2_on_new_rows(stairs, 600, "dense(64) gelu dense(64) gelu dense") + 0.05);
}

static void noise_is_not_learnt_by_heart(void **state) {
    (void)state;
    assert_true(r2_on_new_rows(noise, 600, NULL) > -0.15);
}

static void an_interaction_with_no_trend_survives_the_weight_decay(void **state) {
    (void)state;
    assert_true(r2_on_new_rows(parity, 600, NULL) > 0.55);
}

static bool default_layers_have(const nn_dataset *data, const char *words) {
    nn_model *model = model_for(data, NULL);
    bool found = strstr(nn_model_spec(model), words);
    nn_model_destroy(model);
    return found;
}

static void trailing_flags_get_no_waves(void **state) {
    (void)state;
    static const float inputs[] = {0.5F, 1, 2, 0, 1, -1, 0, 3, 1, 1};
    nn_dataset *data = numeric_data(inputs, 2, 5, inputs, 1);
    assert_true(default_layers_have(data, "columns=3,"));
    nn_dataset_destroy(data);
}

static void wide_rows_are_images_only_if_neighbours_agree_and_they_have_no_encoding(void **state) {
    (void)state;
    sample rows = sample_of_classes(3, 40, 300, 2);
    assert_true(default_layers_have(rows.data, "waves"));
    for (size_t i = 1; i < rows.rows * rows.columns; i++) {
        rows.inputs[i] += 0.9F * rows.inputs[i - 1];
    }
    nn_dataset *smooth = labelled_data(rows.inputs, rows.rows, rows.columns, rows.labels);
    assert_true(default_layers_have(smooth, "dropout"));
    assert_ok(nn_dataset_set_encoding(smooth, "columns"));
    assert_true(default_layers_have(smooth, "waves"));
    nn_dataset_destroy(smooth);
    sample_free(&rows);
}

static double figure_for(nn_model *model, const nn_dataset *data, const char *options,
                         const char *key) {
    nn_trainer *trainer;
    assert_ok(nn_trainer_create(model, data, NULL, options, &trainer));
    double value = figure(trainer, key);
    nn_trainer_destroy(trainer);
    return value;
}

static void the_strong_decay_is_for_a_fresh_model_with_waves_alone(void **state) {
    (void)state;
    nn_dataset *data = table_of(stairs, 4, 300, 3);
    nn_model *model = model_for(data, NULL);
    nn_model *own = model_for(data, "dense(8) tanh dense");
    assert_true(figure_for(model, data, NULL, "weight_decay") > 1);
    assert_close(figure_for(model, data, NULL, "validation_rows"), 0, 0);
    assert_close(figure_for(model, data, "patience=5", "validation_rows"), 30, 0);
    assert_close(figure_for(model, data, "optimizer=adam", "validation_rows"), 30, 0);
    assert_close(figure_for(own, data, NULL, "weight_decay"), 0.1, 1e-6);
    assert_ok(nn_fit(model, data, "epochs=1"));
    assert_close(figure_for(model, data, NULL, "weight_decay"), 0.1, 1e-6);
    nn_model_destroy(own);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
}

static void an_input_that_was_constant_before_waves_is_learnt_by_a_later_fit(void **state) {
    (void)state;
    sample rows = sample_of_numbers(5, 300, 3);
    for (size_t i = 0; i < rows.rows; i++) {
        rows.inputs[3 * i] = 7;
    }
    nn_dataset *flat = numeric_data(rows.inputs, rows.rows, 3, rows.targets, 1);
    nn_model *model = model_for(flat, NULL);
    assert_ok(nn_fit(model, flat, "epochs=10"));
    assert_close(score(model, rows.data, "rmse"), score(model, flat, "rmse"), 0);
    assert_ok(nn_fit(model, rows.data, "epochs=30"));
    assert_true(score(model, rows.data, "r2") > 0.98);
    nn_model_destroy(model);
    nn_dataset_destroy(flat);
    sample_free(&rows);
}

static void a_model_takes_the_shape_of_its_data_for_any_layer_that_needs_it(void **state) {
    (void)state;
    const char *specs[] = {"dense(8) positions attention global_avg_pool dense",
                           "max_pool flatten dense", "global_avg_pool dense"};
    const float values[12] = {0};
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_create(values, NN_F32, 1, 12, 12, &data));
    assert_ok(nn_dataset_set_targets(data, values, NN_F32, 1, 1, 1));
    assert_ok(nn_dataset_set_shape(data, (size_t[]){4, 3}, 2));
    for (size_t i = 0; i < COUNT(specs); i++) {
        nn_model *model = NULL;
        assert_ok(nn_model_create_for(data, specs[i], 1, &model));
        assert_int_equal(nn_model_layer_size(model, NN_INPUT_LAYER, 1), 3);
        nn_model_destroy(model);
    }
    nn_dataset_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_in_one_column_are_learnt_better_than_without_waves),
        cmocka_unit_test(noise_is_not_learnt_by_heart),
        cmocka_unit_test(an_interaction_with_no_trend_survives_the_weight_decay),
        cmocka_unit_test(trailing_flags_get_no_waves),
        cmocka_unit_test(wide_rows_are_images_only_if_neighbours_agree_and_they_have_no_encoding),
        cmocka_unit_test(the_strong_decay_is_for_a_fresh_model_with_waves_alone),
        cmocka_unit_test(an_input_that_was_constant_before_waves_is_learnt_by_a_later_fit),
        cmocka_unit_test(a_model_takes_the_shape_of_its_data_for_any_layer_that_needs_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
