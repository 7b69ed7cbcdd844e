/* Worker threads. A job is a number of tasks whose results do not depend on who runs them. */
#ifndef ORI_UTIL_POOL_H
#define ORI_UTIL_POOL_H

#include "util/absmax.h"
#include "util/status.h"

typedef struct ori_pool ori_pool;

/* The thread that runs a task. */
typedef struct ori_worker {
    size_t index;      /* 0 for the caller */
    ori_absmax absmax; /* a task raises it to cover what it wrote */
} ori_worker;

typedef void ori_pool_task(const void *job, size_t index, ori_worker *worker);

/* How many threads a job of `work` multiply-adds can keep busy for longer than it takes to start
 * and join them. */
static inline size_t ori_useful_threads(size_t work) {
    size_t threads = work >> 17;
    return threads ? threads : 1;
}

/* `threads` counts the caller. */
nn_status ori_pool_create(size_t threads, ori_pool **pool);
void ori_pool_destroy(ori_pool *pool);

/* Its threads, with the caller: 1 for a NULL pool. */
size_t ori_pool_size(const ori_pool *pool);

/* Marks the start of a pass through a model. By timing passes of one `kind` that follow each other,
 * the pool learns how many of its threads to use (util/thread_tuner.h). */
void ori_pool_start_pass(ori_pool *pool, size_t kind);

/* How many threads would share `work`. A NULL pool is the caller alone. */
size_t ori_pool_threads(const ori_pool *pool, size_t work);

/* Runs tasks 0 to count - 1 on `threads` threads, and returns the largest of their absmax values.
 * Thread t starts on the t-th share of the tasks, so that jobs which order their tasks alike find
 * their data in the same core's cache. */
ori_absmax ori_pool_run(ori_pool *pool, size_t threads, size_t count, ori_pool_task *task,
                        const void *job);

#endif
