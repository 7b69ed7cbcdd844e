/* Scale does not matter, and scaling is learnt from the training rows alone. */
#include <stdlib.h>
#include <string.h>

#include "fixtures.h"

#define MODEL "input(3) dense(8) tanh dense(1)"
#define OPTIONS "epochs=30, batch=16, validation=0.25, optimizer=adam(lr=0.02)"

enum {
    ROWS = 64,
    COLUMNS = 3,
    VALUES = ROWS * COLUMNS
};

/* A value in these units is offset + factor * the well-scaled value. */
typedef struct units {
    double factor;
    double offset;
} units;

static const units PLAIN = {1, 0};

static nn_dataset *in_units(const sample *rows, nn_type type, const units columns[COLUMNS],
                            units target) {
    double doubles[ROWS][COLUMNS + 1];
    float floats[ROWS][COLUMNS + 1];
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t column = 0; column <= COLUMNS; column++) {
            units unit = column < COLUMNS ? columns[column] : target;
            float value =
                column < COLUMNS ? rows->inputs[row * COLUMNS + column] : rows->targets[row];
            doubles[row][column] = unit.offset + unit.factor * value;
            floats[row][column] = type == NN_F32 ? (float)doubles[row][column] : 0;
        }
    }
    const void *inputs = type == NN_F32 ? (void *)floats : (void *)doubles;
    const void *targets = type == NN_F32 ? (void *)&floats[0][COLUMNS] : &doubles[0][COLUMNS];
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_create(inputs, type, ROWS, COLUMNS, COLUMNS + 1, &data));
    assert_ok(nn_dataset_set_targets(data, targets, type, ROWS, 1, COLUMNS + 1));
    return data;
}

static void assert_fit_is_the_well_scaled_one(nn_type type, const units columns[COLUMNS],
                                              units target) {
    sample rows = sample_of_numbers(1, ROWS, COLUMNS);
    nn_model *plain = fitted_model(MODEL, rows.data, OPTIONS);
    assert_true(score(plain, rows.data, "r2") > 0.98);
    double *expected = data_predictions(plain, rows.data);

    nn_dataset *data = in_units(&rows, type, columns, target);
    nn_model *model = fitted_model(MODEL, data, OPTIONS);
    double *outputs = data_predictions(model, data);
    for (size_t row = 0; row < ROWS; row++) {
        assert_close((outputs[row] - target.offset) / target.factor, expected[row], 1e-3);
    }
    assert_close(score(model, data, "r2"), score(plain, rows.data, "r2"), 1e-3);
    free(outputs);
    free(expected);
    nn_model_destroy(model);
    nn_model_destroy(plain);
    nn_dataset_destroy(data);
    sample_free(&rows);
}

static void assert_units_do_not_matter(nn_type type, const units awkward[COLUMNS]) {
    for (size_t i = 0; i < COLUMNS; i++) {
        assert_fit_is_the_well_scaled_one(type, (units[]){awkward[i], awkward[i], awkward[i]},
                                          PLAIN);
        assert_fit_is_the_well_scaled_one(type, (units[]){PLAIN, PLAIN, PLAIN}, awkward[i]);
        assert_fit_is_the_well_scaled_one(type, awkward, awkward[i]);
    }
}

static void huge_tiny_and_far_floats_fit_like_plain_ones(void **state) {
    (void)state;
    assert_units_do_not_matter(NN_F32, (units[]){{1e37, 0}, {1e-35, 0}, {1, 1e5}});
}

static void huge_tiny_and_far_doubles_fit_like_plain_ones(void **state) {
    (void)state;
    assert_units_do_not_matter(NN_F64, (units[]){{1e100, 0}, {1e-100, 0}, {1, 1e13}});
}

static void doubles_whose_squares_are_out_of_range_fit_like_plain_ones(void **state) {
    (void)state;
    assert_fit_is_the_well_scaled_one(NN_F64, (units[]){{1e300, 0}, {1e-300, 0}, {1e190, 1e200}},
                                      PLAIN);
}

static void a_constant_feature_is_ignored(void **state) {
    (void)state;
    sample rows = sample_of_numbers(2, ROWS, COLUMNS);
    const double constants[] = {0, 0.1, -3e30};
    double with_zero = 0;
    for (size_t i = 0; i < COUNT(constants) * 2; i++) {
        nn_type type = i & 1 ? NN_F32 : NN_F64;
        nn_dataset *data =
            in_units(&rows, type, (units[]){PLAIN, PLAIN, {0, constants[i / 2]}}, PLAIN);
        nn_model *model = fitted_model(MODEL, data, OPTIONS);
        double r2 = score(model, data, "r2");
        with_zero = i == 0 ? r2 : with_zero;
        assert_true(r2 > 0.9);
        assert_close(r2, with_zero, 0);
        assert_close(score(model, rows.data, "r2"), r2, 0);
        nn_model_destroy(model);
        nn_dataset_destroy(data);
    }
    sample_free(&rows);
}

static void a_constant_target_is_predicted(void **state) {
    (void)state;
    sample rows = sample_of_numbers(3, ROWS, COLUMNS);
    const double constants[] = {0.1, -7e20, 3e-20};
    for (size_t i = 0; i < COUNT(constants); i++) {
        nn_dataset *data =
            in_units(&rows, NN_F64, (units[]){PLAIN, PLAIN, PLAIN}, (units){0, constants[i]});
        nn_model *model = fitted_model(MODEL, data, OPTIONS);
        assert_close(score(model, data, "rmse") / constants[i], 0, 1e-2);
        nn_model_destroy(model);
        nn_dataset_destroy(data);
    }
    sample_free(&rows);
}

/* The inputs come first, then the output. */
typedef struct scaling {
    double centers[COLUMNS + 1];
    double spreads[COLUMNS + 1];
} scaling;

static scaling scaling_of(const nn_model *model) {
    scaling found;
    assert_ok(nn_model_get_scaling(model, NN_SIDE_INPUTS, found.centers, found.spreads, COLUMNS));
    assert_ok(nn_model_get_scaling(model, NN_SIDE_OUTPUTS, found.centers + COLUMNS,
                                   found.spreads + COLUMNS, 1));
    return found;
}

static scaling learnt_scaling(const nn_dataset *data, const nn_dataset *validation,
                              const char *options) {
    nn_trainer *trainer = fresh_trainer(MODEL, data, validation, options);
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    nn_model *model = model_of(trainer);
    scaling found = scaling_of(model);
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    return found;
}

static size_t columns_that_differ(scaling first, scaling second) {
    size_t count = 0;
    for (size_t i = 0; i <= COLUMNS; i++) {
        count += first.centers[i] != second.centers[i] || first.spreads[i] != second.spreads[i];
    }
    return count;
}

static void a_validation_set_has_no_say_in_the_scaling(void **state) {
    (void)state;
    sample rows = sample_of_numbers(4, ROWS, COLUMNS);
    const units far = {50, 1000};
    nn_dataset *validation = in_units(&rows, NN_F32, (units[]){far, far, far}, far);
    assert_int_equal(columns_that_differ(learnt_scaling(rows.data, validation, "epochs=1"),
                                         learnt_scaling(rows.data, NULL, "epochs=1, validation=0")),
                     0);
    nn_dataset_destroy(validation);
    sample_free(&rows);
}

static void held_out_rows_have_no_say_in_the_scaling(void **state) {
    (void)state;
    sample rows = sample_of_numbers(5, ROWS, COLUMNS);
    const char *options = "epochs=1, validation=0.25";
    scaling before = learnt_scaling(rows.data, NULL, options);
    size_t without_say = 0;
    for (size_t row = 0; row < ROWS; row++) {
        float inputs[VALUES];
        float targets[ROWS];
        memcpy(inputs, rows.inputs, sizeof inputs);
        memcpy(targets, rows.targets, sizeof targets);
        inputs[row * COLUMNS] = targets[row] = 100;
        nn_dataset *data = numeric_data(inputs, ROWS, COLUMNS, targets, 1);
        without_say += columns_that_differ(learnt_scaling(data, NULL, options), before) == 0;
        nn_dataset_destroy(data);
    }
    assert_int_equal(without_say, ROWS / 4);
    sample_free(&rows);
}

static void scaling_that_is_off_given_or_learnt_stays(void **state) {
    (void)state;
    sample rows = sample_of_numbers(6, ROWS, COLUMNS);
    const scaling none = {{0, 0, 0, 0}, {1, 1, 1, 1}};
    assert_int_equal(
        columns_that_differ(learnt_scaling(rows.data, NULL, "epochs=1, scale=none"), none), 0);

    const scaling given = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    nn_model *model = fresh_model(MODEL);
    assert_ok(nn_model_set_scaling(model, NN_SIDE_INPUTS, given.centers, given.spreads, COLUMNS));
    assert_ok(nn_model_set_scaling(model, NN_SIDE_OUTPUTS, given.centers + COLUMNS,
                                   given.spreads + COLUMNS, 1));
    assert_ok(nn_fit(model, rows.data, "epochs=1"));
    assert_int_equal(columns_that_differ(scaling_of(model), given), 0);
    nn_model_destroy(model);

    sample others = sample_of_numbers(7, ROWS, COLUMNS);
    model = fitted_model(MODEL, rows.data, "epochs=1");
    scaling learnt = scaling_of(model);
    assert_int_equal(columns_that_differ(learnt, none), COLUMNS + 1);
    assert_ok(nn_fit(model, others.data, "epochs=1"));
    assert_int_equal(columns_that_differ(scaling_of(model), learnt), 0);
    nn_model_destroy(model);
    sample_free(&others);
    sample_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(huge_tiny_and_far_floats_fit_like_plain_ones),
        cmocka_unit_test(huge_tiny_and_far_doubles_fit_like_plain_ones),
        cmocka_unit_test(doubles_whose_squares_are_out_of_range_fit_like_plain_ones),
        cmocka_unit_test(a_constant_feature_is_ignored),
        cmocka_unit_test(a_constant_target_is_predicted),
        cmocka_unit_test(a_validation_set_has_no_say_in_the_scaling),
        cmocka_unit_test(held_out_rows_have_no_say_in_the_scaling),
        cmocka_unit_test(scaling_that_is_off_given_or_learnt_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
