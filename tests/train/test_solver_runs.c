/* How a solver's run is chosen, refused, stopped and resumed. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solving.h"

#define LINEAR "input(4) dense(3) softmax"
#define HIDDEN "input(4) dense(5) tanh dense(3) softmax"

static void assert_chosen(const char *spec, const nn_dataset *data, const char *options,
                          const char *words) {
    nn_trainer *trainer = fresh_trainer(spec, data, NULL, options);
    if (!strstr(nn_trainer_options(trainer), words)) {
        fail_msg("%s got %s, not %s", spec, nn_trainer_options(trainer), words);
    }
    nn_trainer_destroy(trainer);
}

static void a_model_with_no_hidden_layer_gets_lbfgs(void **state) {
    (void)state;
    sample classes = sample_of_classes(1, 256, 4, 3);
    sample numbers = sample_of_numbers(1, 256, 4);
    assert_chosen(LINEAR, classes.data, NULL, "lbfgs(l2=0.00390625,");
    assert_chosen("input(4) dense(3) sigmoid", classes.data, NULL, "lbfgs(l2=0.00390625,");
    assert_chosen("input(4) dense(1)", numbers.data, NULL, "lbfgs(l2=0,");
    assert_chosen(LINEAR, classes.data, "batch=8", "adamw(");
    assert_chosen(LINEAR, classes.data, "optimizer=sgd", "sgd(");
    assert_chosen(HIDDEN, classes.data, NULL, "adamw(");
    assert_chosen("input(4) dropout dense(3) softmax", classes.data, NULL, "adamw(");

    solution line = solve("input(4) dense(1)", numbers.data, NULL);
    assert_settled(line);
    assert_close(score(line.model, numbers.data, "rmse"), 0, 1e-5);
    nn_model_destroy(line.model);
    sample_free(&classes);
    sample_free(&numbers);
}

static void solvers_refuse_dropout_and_batches(void **state) {
    (void)state;
    sample rows = sample_of_classes(2, 20, 4, 3);
    for (size_t i = 0; i < ALL_SOLVERS; i++) {
        assert_fit_refused("input(4) dropout dense(3) softmax", rows.data,
                           with_solver(SOLVERS[i], ""), NN_ERROR_SPEC, "dropout");
        assert_fit_refused(LINEAR, rows.data, with_solver(SOLVERS[i], ", batch=4"), NN_ERROR_SPEC,
                           "batch");
    }
    sample_free(&rows);
}

static void bfgs_refuses_a_large_model_and_names_lbfgs(void **state) {
    (void)state;
    const char *spec = "input(5000) dense(1) sigmoid";
    sample rows = sample_of_classes(3, 8, 5000, 2);
    assert_fit_refused(spec, rows.data, "optimizer=bfgs", NN_ERROR_LIMIT, "lbfgs");
    nn_model_destroy(fitted_model(spec, rows.data, "optimizer=lbfgs, epochs=2"));
    sample_free(&rows);
}

static void too_large_a_rate_says_it_diverged_and_leaves_the_model_as_it_was(void **state) {
    (void)state;
    const char *cases[] = {"optimizer=gd(lr=2)", "optimizer=gd(lr=2), epochs=2",
                           "optimizer=gd(lr=1e9)"};
    sample rows = sample_of_numbers(4, 50, 4);
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_fit_refused("input(4) dense(1)", rows.data, cases[i], NN_ERROR_DIVERGED, "diverged");
    }
    sample_free(&rows);
}

static void nn_step_refuses_a_solver(void **state) {
    (void)state;
    sample rows = sample_of_classes(5, 8, 4, 3);
    nn_model *model = fresh_model(LINEAR);
    for (size_t i = 0; i < ALL_SOLVERS; i++) {
        blob before = model_bytes(model);
        loop own = loop_create(model, "train", SOLVERS[i]);
        assert_fails(loop_step(&own, &rows, 0, 8), NN_ERROR_STATE, "trainer");
        assert_true(same_bytes(before, model_bytes(model)));
        loop_destroy(&own);
    }
    nn_model_destroy(model);
    sample_free(&rows);
}

static void separable_classes_have_a_finite_optimum_by_default(void **state) {
    (void)state;
    nn_dataset *data = labelled_data((float[]){-1, -1, 1, 1}, 4, 1, (int32_t[]){0, 0, 1, 1});
    for (size_t i = 0; i < ALL_SOLVERS; i++) {
        solution found =
            solve("input(1) dense(1) sigmoid", data, with_solver(SOLVERS[i], ", scale=none"));
        assert_settled(found);
        float weight = 0;
        assert_ok(nn_model_get_parameter(found.model, "0.weight", &weight, 1));
        /* There the slopes of the penalty and of the loss cancel. */
        assert_close(weight / 4, 1 / (1 + exp((double)weight)), 1e-3);
        nn_model_destroy(found.model);
    }
    nn_dataset_destroy(data);
}

/* Gradient descent may use every iteration that it is given. */
static void assert_each_solver_stops(const char *spec, const nn_dataset *data, const char *rest) {
    for (size_t i = 0; i < ALL_SOLVERS; i++) {
        solution found = solve(spec, data, with_solver(SOLVERS[i], rest));
        if (found.stop == NN_STOP_EPOCHS && i < SEARCHING_SOLVERS) {
            fail_msg("%s never stopped, at cost %g", with_solver(SOLVERS[i], rest), found.cost);
        }
        assert_true(found.stop == NN_STOP_EPOCHS || found.stop >= NN_STOP_CONVERGED);
        assert_true(isfinite(found.cost));
        assert_finite_weights(found.model);
        nn_model_destroy(found.model);
    }
}

static void solvers_stop_on_separable_classes_with_no_penalty(void **state) {
    (void)state;
    sample rows = sample_of_classes(6, 30, 4, 2);
    assert_each_solver_stops("input(4) dense(1) sigmoid", rows.data, "(l2=0)");
    assert_each_solver_stops("input(4) dense(2) softmax", rows.data, "(l2=0)");
    assert_each_solver_stops("input(4) dense(1) sigmoid", rows.data, "(l2=0, tolerance=0)");
    sample_free(&rows);
}

static void solvers_stop_with_a_tolerance_of_zero(void **state) {
    (void)state;
    sample classes = overlapping_classes(7, 60, 4, 3);
    sample numbers = sample_of_numbers(7, 60, 4);
    assert_each_solver_stops(LINEAR, classes.data, "(tolerance=0)");
    assert_each_solver_stops("input(4) dense(1)", numbers.data, "(tolerance=0)");
    sample_free(&classes);
    sample_free(&numbers);
}

static void solvers_stop_on_extreme_values(void **state) {
    (void)state;
    const float sizes[] = {0, 1e-38F, 1e-20F, 1e10F, 1e20F, 3e38F};
    sample rows = overlapping_classes(8, 40, 4, 3);
    for (size_t k = 0; k < COUNT(sizes); k++) {
        float inputs[40 * 4];
        for (size_t at = 0; at < COUNT(inputs); at++) {
            inputs[at] = rows.inputs[at] * sizes[k];
        }
        nn_dataset *data = labelled_data(inputs, 40, 4, rows.labels);
        assert_each_solver_stops(LINEAR, data, "");

        /* Unscaled, an error that says why is a fair end too. */
        for (size_t i = 0; i < ALL_SOLVERS; i++) {
            nn_trainer *trainer =
                fresh_trainer(LINEAR, data, NULL, with_solver(SOLVERS[i], ", scale=none"));
            nn_status status = nn_trainer_run(trainer, NULL, NULL);
            assert_true(status == NN_OK || (sizes[k] > 1 && status == NN_ERROR_DIVERGED));
            assert_int_not_equal(nn_trainer_stop_reason(trainer), NN_STOP_NONE);
            nn_model *model = model_of(trainer);
            assert_finite_weights(model);
            nn_model_destroy(model);
            nn_trainer_destroy(trainer);
        }
        nn_dataset_destroy(data);
    }
    sample_free(&rows);
}

typedef struct history {
    double epochs;
    double cost;
} history;

static int expect_a_lower_cost(nn_trainer *trainer, nn_event event, void *user) {
    history *seen = user;
    if (event == NN_EVENT_EPOCH) {
        assert_close(figure(trainer, "epoch"), ++seen->epochs, 0);
        assert_true(figure(trainer, "passes") > seen->epochs);
        assert_true(figure(trainer, "cost") < seen->cost);
        seen->cost = figure(trainer, "cost");
    }
    return 0;
}

static void each_iteration_is_an_epoch_that_lowers_the_cost(void **state) {
    (void)state;
    sample rows = overlapping_classes(9, 60, 4, 3);
    for (size_t i = 0; i < ALL_SOLVERS; i++) {
        history seen = {0, INFINITY};
        nn_trainer *trainer =
            fresh_trainer(HIDDEN, rows.data, NULL, with_solver(SOLVERS[i], ", epochs=6"));
        assert_ok(nn_trainer_run(trainer, expect_a_lower_cost, &seen));
        assert_close(seen.epochs, 6, 0);
        assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_EPOCHS);
        nn_trainer_destroy(trainer);
    }
    sample_free(&rows);
}

/* Runs to the end, destroys the trainer and gives its last checkpoint. */
static blob final_checkpoint(nn_trainer *trainer, nn_stop *stop) {
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    assert_ok(nn_trainer_save(trainer, "final"));
    *stop = nn_trainer_stop_reason(trainer);
    nn_trainer_destroy(trainer);
    return file_bytes("final");
}

static void assert_resumes(const char *spec, const nn_dataset *data, const char *options) {
    for (size_t step = 1; step < 30; step *= 3) {
        nn_trainer *trainer = fresh_trainer(spec, data, NULL, options);
        assert_ok(nn_trainer_run(trainer, cancel_at_step, &step));
        assert_ok(nn_trainer_save(trainer, "checkpoint"));
        nn_trainer_destroy(trainer);
        assert_ok(nn_trainer_load("checkpoint", data, NULL, NULL, &trainer));
        nn_stop stops[2];
        blob resumed = final_checkpoint(trainer, &stops[0]);
        blob whole = final_checkpoint(fresh_trainer(spec, data, NULL, options), &stops[1]);
        if (!same_bytes(resumed, whole) || stops[0] != stops[1]) {
            fail_msg("%s with %s ends otherwise from iteration %zu", spec, options, step);
        }
    }
}

static void each_solver_resumes_bit_for_bit(void **state) {
    (void)state;
    sample rows = overlapping_classes(10, 60, 4, 3);
    for (size_t i = 0; i < ALL_SOLVERS; i++) {
        assert_resumes(LINEAR, rows.data, with_solver(SOLVERS[i], ", epochs=40"));
        assert_resumes(HIDDEN, rows.data, with_solver(SOLVERS[i], ", epochs=40"));
    }
    assert_resumes(HIDDEN, rows.data, "optimizer=lbfgs(memory=2), epochs=40, validation=0.25");
    sample_free(&rows);
}

/* Unscaled float32 rows are read where they lie, and doubles are copied. */
static void rows_read_in_place_give_the_bits_of_a_copy(void **state) {
    (void)state;
    const size_t widths[] = {5, 16, 17, 37, 300};
    const size_t rows = 41;
    for (size_t i = 0; i < 2 * COUNT(widths); i++) {
        size_t columns = widths[i / 2];
        size_t count = rows * (columns + 1) - 1;
        sample made = sample_of_numbers(1, rows, columns);
        float *narrow = malloc(count * sizeof *narrow);
        double *wide = malloc(count * sizeof *wide);
        for (size_t at = 0; narrow && wide && at < count; at++) {
            size_t row = at / (columns + 1);
            wide[at] = narrow[at] = at % (columns + 1) < columns ? made.inputs[at - row] : NAN;
        }
        nn_model *models[2];
        for (size_t k = 0; k < 2; k++) {
            nn_dataset *data = NULL;
            assert_ok(nn_dataset_wrap(k ? (void *)wide : narrow, k ? NN_F64 : NN_F32, rows, columns,
                                      columns + 1, NULL, NULL, &data));
            assert_ok(nn_dataset_set_targets(data, made.targets, NN_F32, rows, 1, 1));
            assert_ok(
                nn_model_create_for(data, i % 2 ? "dense(3) tanh dense" : "dense", 1, &models[k]));
            assert_ok(nn_fit(models[k], data, "optimizer=lbfgs, scale=none, epochs=4"));
            nn_dataset_destroy(data);
        }
        assert_same_model(models[0], models[1]);
        nn_model_destroy(models[0]);
        nn_model_destroy(models[1]);
        free(narrow);
        free(wide);
        sample_free(&made);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_with_no_hidden_layer_gets_lbfgs),
        cmocka_unit_test(solvers_refuse_dropout_and_batches),
        cmocka_unit_test(bfgs_refuses_a_large_model_and_names_lbfgs),
        cmocka_unit_test(too_large_a_rate_says_it_diverged_and_leaves_the_model_as_it_was),
        cmocka_unit_test(nn_step_refuses_a_solver),
        cmocka_unit_test(separable_classes_have_a_finite_optimum_by_default),
        cmocka_unit_test(solvers_stop_on_separable_classes_with_no_penalty),
        cmocka_unit_test(solvers_stop_with_a_tolerance_of_zero),
        cmocka_unit_test(solvers_stop_on_extreme_values),
        cmocka_unit_test(each_iteration_is_an_epoch_that_lowers_the_cost),
        cmocka_unit_test(each_solver_resumes_bit_for_bit),
        cmocka_unit_test(rows_read_in_place_give_the_bits_of_a_copy),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
