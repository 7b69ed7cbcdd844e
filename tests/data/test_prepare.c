#include <math.h>

#include "allocations.h"
#include "fixtures.h"

enum {
    ROWS = 10
};

static const float steps[ROWS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};

static nn_dataset *numbered_rows(void) {
    return numeric_data(steps, ROWS, 1, steps, 1);
}

/* A bit for each row of the part, whose rows must rise and keep their targets. */
static unsigned rows_in(nn_dataset *part) {
    double inputs[ROWS];
    double targets[ROWS];
    size_t rows = nn_dataset_rows(part);
    assert_ok(nn_dataset_get_inputs(part, 0, rows, inputs, ROWS));
    assert_ok(nn_dataset_get_targets(part, 0, rows, targets, ROWS));
    assert_memory_equal(inputs, targets, rows * sizeof *inputs);
    unsigned bits = 0;
    for (size_t i = 0; i < rows; i++) {
        assert_true(bits < 1U << (int)inputs[i]);
        bits |= 1U << (int)inputs[i];
    }
    nn_dataset_destroy(part);
    return bits;
}

static unsigned held_out(const nn_dataset *data, nn_split how, uint64_t seed) {
    nn_dataset *rest;
    nn_dataset *held;
    assert_ok(nn_dataset_split(data, 0.27, how, seed, &rest, &held));
    assert_int_equal(nn_dataset_rows(held), 3);
    unsigned bits = rows_in(held);
    assert_int_equal(bits ^ rows_in(rest), (1U << ROWS) - 1);
    return bits;
}

static void a_split_in_order_holds_out_the_last_rows(void **unused) {
    (void)unused;
    nn_dataset *data = numbered_rows();
    assert_int_equal(held_out(data, NN_SPLIT_IN_ORDER, 0), 7U << 7);
    nn_dataset_destroy(data);
}

static void a_random_split_follows_its_seed_and_favours_no_row(void **unused) {
    (void)unused;
    nn_dataset *data = numbered_rows();
    assert_int_equal(held_out(data, NN_SPLIT_RANDOM, 4), held_out(data, NN_SPLIT_RANDOM, 4));
    double counts[ROWS] = {0};
    for (uint64_t seed = 0; seed < 4000; seed++) {
        unsigned bits = held_out(data, NN_SPLIT_RANDOM, seed);
        for (int row = 0; row < ROWS; row++) {
            counts[row] += bits >> row & 1;
        }
    }
    for (int row = 0; row < ROWS; row++) {
        assert_close(counts[row] / 4000, 0.3, 0.03);
    }
    nn_dataset_destroy(data);
}

static void a_split_that_cannot_be_made_is_refused(void **unused) {
    (void)unused;
    nn_dataset *data = numbered_rows();
    nn_dataset *rest = data;
    nn_dataset *held = data;
    assert_fails(nn_dataset_split(NULL, 0.5, 0, 0, &rest, &held), NN_ERROR_ARGUMENT, "source");
    assert_true(!rest && !held);
    assert_fails(nn_dataset_split(data, 0.5, 0, 0, NULL, &held), NN_ERROR_ARGUMENT, "rest");
    assert_fails(nn_dataset_split(data, 0.5, 0, 0, &rest, NULL), NN_ERROR_ARGUMENT, "held_out");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): an invalid nn_split */
    assert_fails(nn_dataset_split(data, 0.5, 2, 0, &rest, &held), NN_ERROR_ARGUMENT, "nn_split");
    assert_fails(nn_dataset_split(data, NAN, 0, 0, &rest, &held), NN_ERROR_ARGUMENT, "share");
    assert_fails(nn_dataset_split(data, 1, 0, 0, &rest, &held), NN_ERROR_ARGUMENT, "share");
    assert_fails(nn_dataset_split(data, 0.01, 0, 0, &rest, &held), NN_ERROR_DATA, "0 of 10");
    assert_fails(nn_dataset_split(data, 0.99, 0, 0, &rest, &held), NN_ERROR_DATA, "10 of 10");
    nn_dataset_destroy(data);
}

static void windows_pair_past_steps_with_those_that_follow(void **unused) {
    (void)unused;
    const uint8_t series[4][3] = {{0, 1, 99}, {10, 11, 99}, {20, 21, 99}, {30, 31, 99}};
    nn_dataset *data;
    double values[8];
    assert_ok(nn_dataset_from_series(series, NN_U8, 4, 2, 3, 2, 1, &data));
    assert_int_equal(nn_dataset_rows(data), 2);
    assert_true(nn_dataset_rank(data) == 2 && nn_dataset_size(data, 0) == 2);
    assert_ok(nn_dataset_get_inputs(data, 0, 2, values, 8));
    assert_memory_equal(values, ((double[]){0, 1, 10, 11, 10, 11, 20, 21}), sizeof values);
    assert_ok(nn_dataset_get_targets(data, 0, 2, values, 4));
    assert_memory_equal(values, ((double[]){20, 21, 30, 31}), 4 * sizeof *values);
    nn_dataset_destroy(data);

    assert_ok(nn_dataset_from_series(series, NN_U8, 4, 2, 3, 4, 0, &data));
    assert_true(nn_dataset_rows(data) == 1 && nn_dataset_targets(data) == 0);
    nn_dataset_destroy(data);
}

static void a_recurrent_model_learns_from_windows(void **unused) {
    (void)unused;
    double wave[200];
    for (size_t i = 0; i < COUNT(wave); i++) {
        wave[i] = 1000 + sin(0.4 * (double)i);
    }
    nn_dataset *data;
    nn_model *model;
    assert_ok(nn_dataset_from_series(wave, NN_F64, COUNT(wave), 1, 1, 6, 2, &data));
    assert_ok(nn_model_create_for(data, "gru(8) dense", 0, &model));
    assert_ok(nn_fit(model, data, "epochs=60, optimizer=adam(lr=0.02)"));
    assert_true(score(model, data, "r2") > 0.95);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
}

static void windows_that_cannot_be_made_are_refused(void **unused) {
    (void)unused;
    nn_dataset *data;
    const float gap[] = {1, 2, NAN};
    assert_fails(nn_dataset_from_series(NULL, NN_F32, 3, 1, 1, 1, 1, &data), NN_ERROR_ARGUMENT,
                 "series");
    assert_fails(nn_dataset_from_series(steps, NN_F32, 3, 1, 1, 1, 1, NULL), NN_ERROR_ARGUMENT,
                 "data");
    assert_fails(nn_dataset_from_series(gap, NN_F32, 3, 1, 1, 1, 1, &data), NN_ERROR_DATA, "row 2");
    const size_t sizes[][2] = {{0, 1}, {4, 0}, {2, 2}, {2, SIZE_MAX}};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        assert_fails(
            nn_dataset_from_series(steps, NN_F32, 3, 1, 1, sizes[i][0], sizes[i][1], &data),
            NN_ERROR_SHAPE, "has no window");
    }
    assert_fails(nn_dataset_from_series(steps, NN_F32, 1 << 26, 1, 1, 1 << 25, 1, &data),
                 NN_ERROR_LIMIT, "16777216");
    assert_null(data);
}

static void running_out_of_memory_leaves_nothing(void **unused) {
    (void)unused;
    nn_dataset *data = numbered_rows();
    size_t live = allocations()->live;
    for (int splits = 0; splits < 2; splits++) {
        nn_status status = NN_ERROR_MEMORY;
        for (size_t nth = 1; status; nth++) {
            nn_dataset *first = NULL;
            nn_dataset *second = NULL;
            allocations()->failing = allocations()->calls + nth;
            status = splits ? nn_dataset_split(data, 0.5, NN_SPLIT_RANDOM, 0, &first, &second)
                            : nn_dataset_from_series(steps, NN_F32, ROWS, 1, 1, 3, 2, &first);
            allocations()->failing = 0;
            assert_true(status ? status == NN_ERROR_MEMORY && !first && !second : nth > 3);
            nn_dataset_destroy(first);
            nn_dataset_destroy(second);
            assert_int_equal(allocations()->live, live);
        }
    }
    nn_dataset_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_in_order_holds_out_the_last_rows),
        cmocka_unit_test(a_random_split_follows_its_seed_and_favours_no_row),
        cmocka_unit_test(a_split_that_cannot_be_made_is_refused),
        cmocka_unit_test(windows_pair_past_steps_with_those_that_follow),
        cmocka_unit_test(a_recurrent_model_learns_from_windows),
        cmocka_unit_test(windows_that_cannot_be_made_are_refused),
        cmocka_unit_test(running_out_of_memory_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
