/* Each thread has a lane, which holds its share of the job's tasks. It takes them from the front,
 * and then takes what is left at the back of the other lanes. So a worker that is asleep,
 * descheduled or lost in a fork costs the caller a short spin, unless it has started a task. */
#include "util/pool.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "util/fpmode.h"
#include "util/memory.h"
#include "util/thread.h"
#include "util/thread_tuner.h"

enum {
    SPINS_PER_CHECK = 256,

    /* Another thread's task has its data in that thread's cache, and taking it slows both of them
     * in the next job too. So a thread helps only with a long job, or one that is long overdue. */
    SPINS_BEFORE_HELPING = 512,
    TASKS_TO_HELP = 16,

    IDLE_NANOSECONDS = 200000 /* how long a worker spins before it sleeps */
};

#define HIGH_ONE ((uint64_t)1 << 32)

typedef struct lane {
    /* The next task in the low half and the end in the high half. Whoever takes a task may read
     * `task` and `job`: they stay until every task is done. */
    alignas(ORI_CACHE_LINE) _Atomic uint64_t range;
    ori_pool_task *task;
    const void *job;
    size_t thread_count, count;
    atomic_bool asleep;

    /* What the lane's worker has finished of the present job: its number of tasks in the high half
     * and their absmax in the low half. Passing a line between cores can take 150 ns, so all that a
     * job needs is in this one. */
    _Atomic uint64_t done;

    alignas(ORI_CACHE_LINE) ori_pool *pool;
    bool started;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
} lane;

struct ori_pool {
    size_t threads;
    lane *lanes;
    pid_t process;
    atomic_bool closing;

    alignas(ORI_CACHE_LINE) ori_thread_tuner tuner; /* the caller's alone */
};

static void relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

static bool has_tasks(uint64_t range) {
    return (uint32_t)range < range >> 32;
}

static uint64_t combine(uint64_t a, uint64_t b) {
    return ((a >> 32) + (b >> 32)) << 32 | ori_absmax_merge((ori_absmax)a, (ori_absmax)b);
}

/* Runs tasks from one end of a lane until it is empty, and adds them to `done`. */
static uint64_t drain(lane *from, bool front, size_t thread_index, uint64_t done) {
    uint64_t range = atomic_load(&from->range);
    while (has_tasks(range)) {
        uint64_t rest = front ? range + 1 : range - HIGH_ONE;
        if (atomic_compare_exchange_weak(&from->range, &range, rest)) {
            ori_worker worker = {thread_index};
            from->task(from->job, front ? (uint32_t)range : rest >> 32, &worker);
            done = combine(done, HIGH_ONE | worker.absmax);
            range = rest;
        }
    }
    return done;
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Returns when there may be tasks, or the pool is closing. */
static void await_tasks(lane *own) {
    int64_t deadline = 0;
    while (!atomic_load(&own->pool->closing)) {
        for (int spin = 0; spin < SPINS_PER_CHECK; spin++) {
            if (has_tasks(atomic_load_explicit(&own->range, memory_order_relaxed))) {
                return;
            }
            relax();
        }
        int64_t now = nanoseconds();
        if (!deadline) {
            deadline = now + IDLE_NANOSECONDS;
        } else if (now > deadline) {
            break;
        }
    }
    pthread_mutex_lock(&own->mutex);
    atomic_store(&own->asleep, true);
    while (atomic_load(&own->asleep) && !has_tasks(atomic_load(&own->range)) &&
           !atomic_load(&own->pool->closing)) {
        pthread_cond_wait(&own->wake, &own->mutex);
    }
    atomic_store(&own->asleep, false);
    pthread_mutex_unlock(&own->mutex);
}

static void wake(lane *sleeper) {
    pthread_mutex_lock(&sleeper->mutex);
    atomic_store(&sleeper->asleep, false);
    pthread_mutex_unlock(&sleeper->mutex);
    pthread_cond_signal(&sleeper->wake);
}

static void *work(void *argument) {
    lane *own = argument;
    ori_pool *pool = own->pool;
    size_t lane_index = (size_t)(own - pool->lanes);
    ori_fpmode_set(ORI_FPMODE);
    while (!atomic_load(&pool->closing)) {
        await_tasks(own);
        /* The caller cannot end the job before this report, so it is all of one job. */
        uint64_t done = drain(own, true, lane_index, 0);
        bool worth_helping = done && own->count >= TASKS_TO_HELP * own->thread_count;
        for (size_t other = 1; worth_helping && other < own->thread_count; other++) {
            done = drain(&pool->lanes[(lane_index + other) % own->thread_count], false, lane_index,
                         done);
        }
        if (done) {
            atomic_store_explicit(&own->done, done, memory_order_release);
        }
    }
    return NULL;
}

/* A worker that cannot be started costs only speed: the others take its tasks. */
static void start_workers(ori_pool *pool) {
    pool->process = getpid();
    for (size_t i = 1; i < pool->threads; i++) {
        lane *own = &pool->lanes[i];
        own->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        own->wake = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
        atomic_store(&own->asleep, false);
        own->started = ori_start_thread(&own->thread, work, own);
    }
}

/* A forked child has none of the workers, and their locks may be held. */
static void restart_after_fork(ori_pool *pool) {
    if (pool->process != getpid()) {
        start_workers(pool);
    }
}

nn_status ori_pool_create(size_t threads, ori_pool **pool) {
    ori_pool *result;
    ORI_TRY(ORI_NEW(result, 1));
    nn_status status = ORI_NEW(result->lanes, threads);
    if (status) {
        ori_pool_destroy(result);
        return status;
    }
    result->threads = result->tuner.max_threads = result->tuner.threads = threads;
    for (size_t i = 0; i < threads; i++) {
        result->lanes[i].pool = result;
    }
    start_workers(result);
    *pool = result;
    return NN_OK;
}

void ori_pool_destroy(ori_pool *pool) {
    if (!pool) {
        return;
    }
    atomic_store(&pool->closing, true);
    for (size_t i = 1; i < pool->threads && pool->process == getpid(); i++) {
        lane *own = &pool->lanes[i];
        if (own->started) {
            wake(own);
            pthread_join(own->thread, NULL);
        }
        pthread_cond_destroy(&own->wake);
        pthread_mutex_destroy(&own->mutex);
    }
    ori_free(pool->lanes);
    ori_free(pool);
}

size_t ori_pool_size(const ori_pool *pool) {
    return pool ? pool->threads : 1;
}

void ori_pool_start_pass(ori_pool *pool, size_t kind) {
    if (!pool || pool->threads == 1) {
        return;
    }
    if (pool->tuner.skip) {
        pool->tuner.skip--;
    } else {
        ori_thread_tuner_start_pass(&pool->tuner, kind, nanoseconds());
    }
}

size_t ori_pool_threads(const ori_pool *pool, size_t work_to_do) {
    return pool ? ori_min(pool->tuner.threads, ori_useful_threads(work_to_do)) : 1;
}

static uint64_t workers_done(ori_pool *pool, size_t threads) {
    uint64_t done = 0;
    for (size_t i = 1; i < threads; i++) {
        done = combine(done, atomic_load_explicit(&pool->lanes[i].done, memory_order_acquire));
    }
    return done;
}

static ori_absmax run_in_parallel(ori_pool *pool, size_t threads, size_t count, ori_pool_task *task,
                                  const void *job) {
    unsigned spin_limit = count >= TASKS_TO_HELP * threads ? 1 : SPINS_BEFORE_HELPING;
    for (size_t i = threads; i-- > 0;) {
        lane *to = &pool->lanes[i];
        to->task = task;
        to->job = job;
        to->thread_count = threads;
        to->count = count;
        atomic_store_explicit(&to->done, 0, memory_order_relaxed);
        uint64_t first = ori_divide_round_up(count * i, threads);
        atomic_store(&to->range,
                     (uint64_t)ori_divide_round_up(count * (i + 1), threads) << 32 | first);
        if (atomic_load(&to->asleep)) {
            restart_after_fork(pool);
            wake(to);
            spin_limit = 1;
        }
    }

    uint64_t own = drain(pool->lanes, true, 0, 0);
    for (unsigned spin = 1;; spin++) {
        uint64_t done = combine(own, workers_done(pool, threads));
        if (done >> 32 == count) {
            if (done == own) {
                restart_after_fork(pool);
            }
            return (ori_absmax)done;
        }
        for (size_t i = 1; spin == spin_limit && i < threads; i++) {
            own = drain(&pool->lanes[i], false, 0, own);
        }
        relax();
        if (spin % (8 * SPINS_PER_CHECK) == 0) {
            sched_yield();
        }
    }
}

ori_absmax ori_pool_run(ori_pool *pool, size_t threads, size_t count, ori_pool_task *task,
                        const void *job) {
    if (threads > 1 && count > 1) {
        return run_in_parallel(pool, ori_min(threads, count), count, task, job);
    }
    ori_worker caller = {};
    for (size_t index = 0; index < count; index++) {
        task(job, index, &caller);
    }
    return caller.absmax;
}
