/* The solvers find the right optimum. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "solving.h"

#define SOFTMAX "input(4) dense(3) softmax"
#define TIGHT "(l2=0.05, tolerance=1e-11), epochs=20000"

static void all_four_solvers_reach_the_coefficients_of_scikit_learn(void **state) {
    (void)state;
    enum {
        ROWS = 48,
        COLUMNS = 3
    };
    const char *specs[] = {"input(3) dense(1) sigmoid", "input(3) dense(3) softmax",
                           "input(3) dense(1)"};
    char *text = fixture_read("coefficients.txt", NULL);
    char *cursor = text;
    double inputs[ROWS * COLUMNS];
    fixture_numbers(&cursor, inputs, COUNT(inputs));
    for (size_t problem = 0; problem < COUNT(specs); problem++) {
        size_t count = problem == 1 ? 3 * (COLUMNS + 1) : COLUMNS + 1;
        double targets[ROWS];
        double expected[3 * (COLUMNS + 1)];
        double cost = 0;
        fixture_numbers(&cursor, targets, ROWS);
        fixture_numbers(&cursor, expected, count);
        fixture_numbers(&cursor, &cost, 1);
        nn_dataset *data = NULL;
        assert_ok(nn_dataset_create(inputs, NN_F64, ROWS, COLUMNS, COLUMNS, &data));
        assert_ok(problem == 2 ? nn_dataset_set_targets(data, targets, NN_F64, ROWS, 1, 1)
                               : nn_dataset_set_label_numbers(data, targets, ROWS));
        for (size_t i = 0; i < ALL_SOLVERS; i++) {
            solution found =
                solve(specs[problem], data, with_solver(SOLVERS[i], TIGHT ", scale=none"));
            assert_settled(found);
            assert_close(found.cost, cost, 1e-6);
            float *weights = all_weights(found.model, &count);
            for (size_t at = 0; at < count; at++) {
                assert_close(weights[at], expected[at], 2e-4);
            }
            free(weights);
            nn_model_destroy(found.model);
        }
        nn_dataset_destroy(data);
    }
    free(text);
}

static void ten_outputs_trained_together_equal_ten_binary_fits(void **state) {
    (void)state;
    enum {
        ROWS = 300,
        SIZE = 10
    };
    const char *options = "optimizer=lbfgs(tolerance=1e-11)";
    sample rows = overlapping_classes(1, ROWS, SIZE, SIZE);
    solution together = solve("input(10) dense(10) sigmoid", rows.data, options);
    size_t count = 0;
    float *all = all_weights(together.model, &count);
    double total = 0;
    for (size_t digit = 0; digit < SIZE; digit++) {
        int32_t labels[ROWS];
        for (size_t row = 0; row < ROWS; row++) {
            labels[row] = (size_t)rows.labels[row] == digit;
        }
        assert_ok(nn_dataset_set_labels(rows.data, labels, ROWS));
        solution alone = solve("input(10) dense(1) sigmoid", rows.data, options);
        float *own = all_weights(alone.model, &count);
        for (size_t input = 0; input < SIZE; input++) {
            assert_close(all[digit * SIZE + input], own[input], 1e-3);
        }
        assert_close(all[(size_t)SIZE * SIZE + digit], own[SIZE], 1e-3);
        total += alone.cost;
        free(own);
        nn_model_destroy(alone.model);
    }
    assert_close(together.cost, total, 1e-6);
    free(all);
    nn_model_destroy(together.model);
    sample_free(&rows);
}

static void assert_same_optimum(const nn_dataset *data, const nn_dataset *other,
                                const char *options) {
    solution first = solve(SOFTMAX, data, options);
    solution second = solve(SOFTMAX, other, options);
    assert_close(first.cost, second.cost, 1e-6);
    assert_close(weight_distance(first.model, second.model), 0, 1e-3);
    nn_model_destroy(first.model);
    nn_model_destroy(second.model);
}

static void a_weight_of_two_is_a_repeated_row(void **state) {
    (void)state;
    enum {
        ROWS = 90
    };
    sample rows = overlapping_classes(2, ROWS, 4, 3);
    float weights[ROWS];
    float inputs[2 * ROWS][4];
    int32_t labels[2 * ROWS];
    size_t count = 0;
    for (size_t row = 0; row < ROWS; row++) {
        weights[row] = rows.labels[row] == 1 ? 2 : 1;
        for (int copy = 0; copy < (int)weights[row]; copy++, count++) {
            memcpy(inputs[count], rows.inputs + row * 4, sizeof inputs[0]);
            labels[count] = rows.labels[row];
        }
    }
    nn_dataset *repeated = labelled_data(inputs[0], count, 4, labels);
    nn_dataset *by_class = labelled_data(rows.inputs, ROWS, 4, rows.labels);
    assert_ok(nn_dataset_set_row_weights(rows.data, weights, ROWS));
    assert_ok(nn_dataset_set_class_weights(by_class, (float[]){1, 2, 1}, 3));
    for (size_t i = 0; i < ALL_SOLVERS; i++) {
        assert_same_optimum(rows.data, repeated, with_solver(SOLVERS[i], "(tolerance=1e-11)"));
        /* Class weights take no part in scaling. */
        assert_same_optimum(by_class, repeated,
                            with_solver(SOLVERS[i], "(tolerance=1e-11), scale=none"));
    }
    nn_dataset_destroy(by_class);
    nn_dataset_destroy(repeated);
    sample_free(&rows);
}

enum {
    MIXED_ROWS = 400,
    MIXED_COLUMNS = 6
};

/* Column c becomes shift + growth^c * (own + common * column 0), which a linear model can undo. */
static nn_dataset *distorted(const sample *rows, const double *how) {
    double growth = how[0];
    double shift = how[1];
    double common = how[2];
    float inputs[MIXED_ROWS * MIXED_COLUMNS];
    for (size_t at = 0; at < COUNT(inputs); at++) {
        size_t column = at % MIXED_COLUMNS;
        double mixed = rows->inputs[at] + common * rows->inputs[at - column];
        inputs[at] = (float)(shift + pow(growth, (double)column) * mixed);
    }
    return labelled_data(inputs, MIXED_ROWS, MIXED_COLUMNS, rows->labels);
}

static void badly_scaled_shifted_or_correlated_inputs_converge_as_fast(void **state) {
    (void)state;
    const char *spec = "input(6) dense(3) softmax";
    const char *settings[] = {"(l2=0)", "(l2=0), scale=none"};
    const double distortions[][3] = {
        {8, 0, 0}, {0.125, 0, 0}, {1, 100, 0}, {1, 0, 30}, {4, 20, 10}};
    sample rows = overlapping_classes(3, MIXED_ROWS, MIXED_COLUMNS, 3);
    for (size_t i = 0; i < SEARCHING_SOLVERS * COUNT(settings); i++) {
        const char *options = with_solver(SOLVERS[i / 2], settings[i % 2]);
        solution good = solve(spec, rows.data, options);
        for (size_t k = 0; k < COUNT(distortions); k++) {
            nn_dataset *data = distorted(&rows, distortions[k]);
            solution bad = solve(spec, data, options);
            assert_settled(bad);
            if (bad.iterations > 1.5 * good.iterations + 3 || fabs(bad.cost - good.cost) > 1e-5) {
                fail_msg("%s, distortion %zu: cost %.7f after %g iterations, not %.7f after %g",
                         options, k, bad.cost, bad.iterations, good.cost, good.iterations);
            }
            nn_model_destroy(bad.model);
            nn_dataset_destroy(data);
        }
        nn_model_destroy(good.model);
    }
    sample_free(&rows);
}

static void hidden_layers_learn_what_no_plane_separates(void **state) {
    (void)state;
    nn_dataset *data =
        labelled_data((float[]){0, 0, 0, 1, 1, 0, 1, 1}, 4, 2, (int32_t[]){0, 1, 1, 0});
    for (size_t i = 0; i < ALL_SOLVERS; i++) {
        solution found = solve("input(2) dense(8) tanh dense(1) sigmoid", data,
                               with_solver(SOLVERS[i], "(l2=1e-3)"));
        assert_close(score(found.model, data, "accuracy"), 1, 0);
        assert_true(found.cost < 0.1);
        nn_model_destroy(found.model);
    }
    nn_dataset_destroy(data);
}

static void a_frozen_layer_keeps_its_weights_while_the_other_learns(void **state) {
    (void)state;
    const size_t ends[] = {0, 25, 43};
    sample rows = overlapping_classes(4, 80, 4, 3);
    for (size_t i = 0; i < 2 * COUNT(SOLVERS); i++) {
        size_t frozen = i % 2;
        nn_model *model = fresh_model("input(4) dense(5) tanh dense(3) softmax");
        assert_ok(nn_model_set_frozen(model, 2 * frozen, 1));
        size_t count = 0;
        float *before = all_weights(model, &count);
        double loss = score(model, rows.data, "loss");
        assert_ok(nn_fit(model, rows.data, with_solver(SOLVERS[i / 2], ", epochs=40, scale=none")));
        float *after = all_weights(model, &count);
        assert_memory_equal(after + ends[frozen], before + ends[frozen],
                            (ends[frozen + 1] - ends[frozen]) * sizeof *after);
        assert_true(score(model, rows.data, "loss") < 0.95 * loss);
        free(before);
        free(after);
        nn_model_destroy(model);
    }
    sample_free(&rows);
}

static void gradient_descent_takes_plain_steps_from_zero_or_from_given_weights(void **state) {
    (void)state;
    const char *options = "optimizer=gd(lr=0.125, l2=1), epochs=1, scale=none";
    nn_dataset *data = numeric_data((float[]){1, 2}, 2, 1, (float[]){2, 4}, 1);
    const float expected[][2] = {{1.25F, 0.75F}, {1.5F, 0.375F}};
    for (size_t given = 0; given < 2; given++) {
        nn_model *model = fresh_model("input(1) dense(1)");
        if (given) {
            assert_ok(nn_model_set_parameter(model, "0.weight", (float[]){1}, 1));
        }
        assert_ok(nn_fit(model, data, options));
        size_t count = 0;
        float *weights = all_weights(model, &count);
        assert_close(weights[0], expected[given][0], 1e-6);
        assert_close(weights[1], expected[given][1], 1e-6);
        free(weights);
        nn_model_destroy(model);
    }
    nn_dataset_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_four_solvers_reach_the_coefficients_of_scikit_learn),
        cmocka_unit_test(ten_outputs_trained_together_equal_ten_binary_fits),
        cmocka_unit_test(a_weight_of_two_is_a_repeated_row),
        cmocka_unit_test(badly_scaled_shifted_or_correlated_inputs_converge_as_fast),
        cmocka_unit_test(hidden_layers_learn_what_no_plane_separates),
        cmocka_unit_test(a_frozen_layer_keeps_its_weights_while_the_other_learns),
        cmocka_unit_test(gradient_descent_takes_plain_steps_from_zero_or_from_given_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
