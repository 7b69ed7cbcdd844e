/* Solvers share the rows among threads, and the count changes nothing. */
#include <math.h>
#include <stdio.h>

#include "data/eight_cores.h"
#include "solving.h"

#define LINEAR "input(100) dense(10) softmax"

enum {
    ROWS = 9001,
    COLUMNS = 100,
    CLASSES = 10
};

static const int THREADS[] = {1, 2, 3, 8};

static const char *on_threads(const char *solver, int threads) {
    char rest[64];
    (void)snprintf(rest, sizeof rest, ", epochs=3, threads=%d", threads);
    return with_solver(solver, rest);
}

static void assert_same_solution(const char *spec, const nn_dataset *data, const char *solver) {
    solution expected = solve(spec, data, on_threads(solver, 1));
    for (size_t i = 1; i < COUNT(THREADS); i++) {
        size_t before = threads_started();
        solution found = solve(spec, data, on_threads(solver, THREADS[i]));
        assert_true(threads_started() - before >= (size_t)THREADS[i] - 1);
        assert_close(found.cost, expected.cost, 0);
        assert_same_model(found.model, expected.model);
        nn_model_destroy(found.model);
    }
    nn_model_destroy(expected.model);
}

static void any_thread_count_finds_the_same_bits(void **state) {
    (void)state;
    sample rows = overlapping_classes(1, ROWS, COLUMNS, CLASSES);
    for (size_t i = 0; i < ALL_SOLVERS; i++) {
        assert_same_solution(LINEAR, rows.data, SOLVERS[i]);
    }
    assert_same_solution("input(100) dense(12) tanh dense(10) sigmoid", rows.data, "lbfgs");
    sample_free(&rows);
}

/* The first run fixes the scaling, so the second meets the NaN while it solves. */
static void the_first_nan_is_named_by_its_row_on_any_thread_count(void **state) {
    (void)state;
    sample rows = overlapping_classes(2, ROWS, COLUMNS, CLASSES);
    nn_model *models[] = {fresh_model(LINEAR), fitted_model(LINEAR, rows.data, "epochs=1")};
    rows.inputs[(size_t)5432 * COLUMNS + 7] = NAN;
    rows.inputs[(size_t)8765 * COLUMNS] = NAN;
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_wrap(rows.inputs, NN_F32, ROWS, COLUMNS, COLUMNS, NULL, NULL, &data));
    assert_ok(nn_dataset_set_labels(data, rows.labels, ROWS));
    for (size_t k = 0; k < COUNT(models); k++) {
        blob before = model_bytes(models[k]);
        for (size_t i = 0; i < 2 * COUNT(THREADS); i++) {
            const char *options = on_threads(i % 2 ? "gd" : "lbfgs", THREADS[i / 2]);
            assert_fails(nn_fit(models[k], data, options), NN_ERROR_DATA, "row 5432, column 7");
        }
        assert_true(same_bytes(before, model_bytes(models[k])));
        nn_model_destroy(models[k]);
    }
    nn_dataset_destroy(data);
    sample_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_thread_count_finds_the_same_bits),
        cmocka_unit_test(the_first_nan_is_named_by_its_row_on_any_thread_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
