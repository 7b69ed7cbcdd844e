/* The choice of threads, on a simulated clock. */
#include "support/support.h"
#include "util/thread_tuner.h"

/* The mean time of many passes, where one on t threads takes costs[t]. */
static double mean_time(ori_thread_tuner *tuner, const int64_t *costs) {
    const size_t passes = 200000;
    int64_t start = tuner->last;
    int64_t now = start;
    for (size_t pass = 0; pass < passes; pass++) {
        if (tuner->skip) {
            tuner->skip--;
        } else {
            ori_thread_tuner_start_pass(tuner, 1, now);
        }
        now += costs[tuner->threads];
    }
    return (double)(now - start) / (double)passes;
}

static void the_fastest_count_is_found_and_found_again_when_it_changes(void **state) {
    (void)state;
    const int64_t gains[] = {0, 120000, 68000};
    const int64_t loses[] = {0, 5400, 7000};
    ori_thread_tuner tuner = {.max_threads = 2, .threads = 2};
    assert_true(mean_time(&tuner, gains) < 1.02 * 68000);
    assert_true(mean_time(&tuner, loses) < 1.04 * 5400);
    assert_true(mean_time(&tuner, gains) < 1.2 * 68000);
}

static void a_count_between_the_ends_is_found(void **state) {
    (void)state;
    const int64_t costs[] = {[1] = 100000, [2] = 60000, [4] = 45000, [8] = 70000, [16] = 130000};
    ori_thread_tuner tuner = {.max_threads = 16, .threads = 16};
    assert_true(mean_time(&tuner, costs) < 1.04 * 45000);
}

static void long_passes_keep_every_thread(void **state) {
    (void)state;
    const int64_t costs[] = {0, 22000000, 12000000};
    ori_thread_tuner tuner = {.max_threads = 2, .threads = 2};
    assert_close(mean_time(&tuner, costs), 12000000, 0);
}

static void a_busy_start_costs_middling_passes_no_thread(void **state) {
    (void)state;
    const int64_t busy[] = {0, 1000000, 1300000};
    ori_thread_tuner tuner = {.max_threads = 2, .threads = 2};
    for (int64_t now = 0; now < 100000000; now += busy[tuner.threads]) {
        if (tuner.skip) {
            tuner.skip--;
        } else {
            ori_thread_tuner_start_pass(&tuner, 1, now);
        }
        assert_int_equal(tuner.threads, 2);
    }
    assert_true(mean_time(&tuner, busy) < 1.04 * 1000000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_count_is_found_and_found_again_when_it_changes),
        cmocka_unit_test(a_count_between_the_ends_is_found),
        cmocka_unit_test(a_busy_start_costs_middling_passes_no_thread),
        cmocka_unit_test(long_passes_keep_every_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
