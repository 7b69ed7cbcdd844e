#include <time.h>

#include "support/support.h"
#include "util/pool.h"

enum {
    MAX_TASKS = 40
};

static size_t last_tasks[5];

/* Plain writes, so that ThreadSanitizer sees a task run twice or two threads with one index. */
static void count_run(const void *job, size_t index, ori_worker *worker) {
    int *runs = *(int *const *)job;
    runs[index]++;
    last_tasks[worker->index] = index;
    worker->absmax = ori_absmax_merge(worker->absmax, (ori_absmax)(index * 7 % MAX_TASKS));
}

static void every_task_runs_once_whether_workers_spin_or_sleep(void **state) {
    (void)state;
    uint64_t seed = 1;
    ori_pool *pool;
    assert_ok(ori_pool_create(COUNT(last_tasks), &pool));
    for (int round = 0; round < 3000; round++) {
        if (round % 300 == 0) {
            nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
        }
        int runs[MAX_TASKS] = {0};
        int *job = runs;
        size_t count = random_size(&seed, 0, MAX_TASKS);
        ori_absmax absmax = ori_pool_run(pool, random_size(&seed, 1, 5), count, count_run, &job);
        ori_absmax expected = 0;
        for (size_t i = 0; i < MAX_TASKS; i++) {
            assert_int_equal(runs[i], i < count);
            expected = ori_absmax_merge(expected, i < count ? (ori_absmax)(i * 7 % MAX_TASKS) : 0);
        }
        assert_int_equal(absmax, expected);
    }
    ori_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_task_runs_once_whether_workers_spin_or_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
