#include <math.h>

#include "support/support.h"

enum {
    DRAWS = 40000
};

static void a_copied_state_repeats_its_numbers_and_another_seed_does_not(void **unused) {
    (void)unused;
    uint64_t states[3] = {7, 7, 8};
    double sum = 0;
    for (int i = 0; i < DRAWS; i++) {
        double value = nn_random_uniform(&states[0]);
        assert_true(value >= 0 && value < 1);
        assert_true(value == nn_random_uniform(&states[1]));
        assert_true(value != nn_random_uniform(&states[2]));
        sum += value;
    }
    assert_close(sum / DRAWS, 0.5, 0.01);
}

/* A plain remainder would put half of the draws in the first third. */
static void a_huge_range_is_drawn_evenly(void **unused) {
    (void)unused;
    uint64_t state = 0;
    size_t quarter = SIZE_MAX / 4 + 1;
    double thirds[4] = {0};
    for (int i = 0; i < DRAWS; i++) {
        thirds[nn_random_below(&state, 3 * quarter) / quarter]++;
    }
    for (int i = 0; i < 4; i++) {
        assert_close(thirds[i] / DRAWS, i < 3 ? 1.0 / 3 : 0, 0.01);
    }
}

static void every_order_is_as_likely(void **unused) {
    (void)unused;
    uint64_t state = 0;
    double counts[3][3] = {{0}};
    for (int i = 0; i < DRAWS; i++) {
        size_t order[3];
        assert_ok(nn_random_order(&state, order, 3));
        assert_int_equal(1U << order[0] | 1U << order[1] | 1U << order[2], 7);
        counts[order[0]][order[1]]++;
    }
    for (int i = 0; i < 9; i++) {
        assert_close(counts[i / 3][i % 3] / DRAWS, i / 3 == i % 3 ? 0 : 1.0 / 6, 0.01);
    }
}

static void the_temperature_sharpens_or_flattens_the_chances(void **unused) {
    (void)unused;
    const float weights[] = {0, 1e37F, 4e37F, 0};
    /* A temperature, and the share of the likeliest. */
    const double cases[][2] = {{1, 0.8}, {0.5, 16.0 / 17}, {2, 2.0 / 3},
                               {0, 1},   {1e-300, 1},      {1e300, 0.5}};
    uint64_t state = 0;
    for (size_t i = 0; i < COUNT(cases); i++) {
        double counts[4] = {0};
        for (int draw = 0; draw < DRAWS; draw++) {
            size_t index = 0;
            assert_ok(nn_random_draw(&state, weights, 4, cases[i][0], &index));
            counts[index]++;
        }
        assert_close(counts[0] + counts[3], 0, 0);
        assert_close(counts[2] / DRAWS, cases[i][1], 0.01);
    }
}

static void misuse_is_refused_and_leaves_the_state_alone(void **unused) {
    (void)unused;
    uint64_t state = 5;
    size_t index = 0;
    const float good[] = {1, 1};
    assert_fails(nn_random_draw(NULL, good, 2, 1, &index), NN_ERROR_ARGUMENT, "state");
    assert_fails(nn_random_draw(&state, NULL, 2, 1, &index), NN_ERROR_ARGUMENT, "probabilities");
    assert_fails(nn_random_draw(&state, good, 2, 1, NULL), NN_ERROR_ARGUMENT, "index");
    assert_fails(nn_random_draw(&state, good, 2, -1, &index), NN_ERROR_ARGUMENT, "temperature");
    assert_fails(nn_random_draw(&state, good, 2, NAN, &index), NN_ERROR_ARGUMENT, "temperature");
    assert_fails(nn_random_draw(&state, good, 0, 1, &index), NN_ERROR_DATA, "above zero");
    assert_fails(nn_random_draw(&state, (float[]){0, 0}, 2, 1, &index), NN_ERROR_DATA, "zero");
    assert_fails(nn_random_draw(&state, (float[]){1, -1}, 2, 1, &index), NN_ERROR_DATA, "ity 1");
    assert_fails(nn_random_draw(&state, (float[]){NAN, 1}, 2, 1, &index), NN_ERROR_DATA, "ity 0");
    assert_fails(nn_random_order(NULL, &index, 1), NN_ERROR_ARGUMENT, "state");
    assert_fails(nn_random_order(&state, NULL, 1), NN_ERROR_ARGUMENT, "order");
    assert_int_equal(nn_random_below(&state, 0) + nn_random_below(NULL, 9), 0);
    assert_close(nn_random_uniform(NULL), 0, 0);
    assert_int_equal(state, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copied_state_repeats_its_numbers_and_another_seed_does_not),
        cmocka_unit_test(a_huge_range_is_drawn_evenly),
        cmocka_unit_test(every_order_is_as_likely),
        cmocka_unit_test(the_temperature_sharpens_or_flattens_the_chances),
        cmocka_unit_test(misuse_is_refused_and_leaves_the_state_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
