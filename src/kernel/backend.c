#include "kernel/backend.h"

void ori_copy_exactly(const ori_matrix *from, const ori_matrix *to) {
    bool is_packed = from->stride == to->columns && to->stride == to->columns;
    size_t bytes = (is_packed ? to->rows : 1) * to->columns * sizeof(float);
    size_t row = 0;
    if (to->columns < ORI_PAD && to->stride == to->columns && from->stride >= ORI_PAD) {
        /* Whole vectors, as long as later rows overwrite what spills. */
        for (; (to->rows - row) * to->columns >= ORI_PAD; row++) {
            memcpy(ori_row(to, row), ori_row(from, row), ORI_PAD * sizeof(float));
        }
    }
    for (; row < (is_packed ? 1 : to->rows); row++) {
        memcpy(ori_row(to, row), ori_row(from, row), bytes);
    }
}

/* It holds copies, since a worker that read the caller's backend would share a cache line that the
 * caller writes. */
typedef struct task_list {
    ori_backend backend;
    ori_task *task;
    const void *job;
} task_list;

static void run_task(const void *argument, size_t index, ori_worker *worker) {
    const task_list *list = argument;
    ori_backend local = list->backend;
    if (worker->index) {
        local.scratch += worker->index * local.scratch_stride;
    }
    list->task(list->job, index, &local);
    worker->absmax = ori_absmax_merge(worker->absmax, local.absmax);
}

void ori_run_tasks(ori_backend *backend, size_t work, size_t count, ori_task *task,
                   const void *job) {
    task_list list = {{backend->kernels, backend->routing, nullptr, true, backend->scratch,
                       backend->scratch_stride},
                      task,
                      job};
    if (backend->pool) {
        size_t threads = ori_pool_threads(backend->pool, work);
        ori_track(backend, ori_pool_run(backend->pool, threads, count, run_task, &list));
        return;
    }
    for (size_t index = 0; index < count; index++) {
        task(job, index, &list.backend);
        list.backend.scratch = backend->scratch;
    }
    ori_track(backend, list.backend.absmax);
}

void ori_run_nested_tasks(ori_backend *backend, size_t work, size_t count, ori_task *task,
                          const void *job) {
    if (count >= ORI_AMPLE_TASKS) {
        ori_run_tasks(backend, work, count, task, job);
        return;
    }
    float *scratch = backend->scratch;
    for (size_t index = 0; index < count; index++) {
        task(job, index, backend);
        backend->scratch = scratch;
    }
}

typedef struct region_list {
    ori_region_task *task;
    const void *job;
    size_t rows, columns, split, row_blocks;
} region_list;

static void run_region(const void *argument, size_t index, ori_backend *backend) {
    const region_list *list = argument;
    size_t block = index % list->row_blocks;
    size_t row = list->rows * block / list->row_blocks;
    size_t row_end = list->rows * (block + 1) / list->row_blocks;
    size_t column = index / list->row_blocks * list->split;
    size_t column_end = list->split && !column ? list->split : list->columns;
    list->task(list->job, &(ori_region){row, row_end - row, column, column_end - column}, backend);
}

static void run_regions(ori_backend *backend, region_list list) {
    size_t work = list.rows * list.columns * ORI_ELEMENT_WORK;
    size_t threads = ori_pool_threads(backend->pool, work);
    if (threads == 1) {
        list.task(list.job, &(ori_region){0, list.rows, 0, list.columns}, backend);
        return;
    }
    size_t halves = list.split && threads % 2 == 0 ? 2 : 1;
    list.split = halves == 2 ? list.split : 0;
    list.row_blocks = ori_min(threads / halves, list.rows);
    ori_run_tasks(backend, work, halves * list.row_blocks, run_region, &list);
}

void ori_run_row_blocks(ori_backend *backend, size_t rows, size_t columns, ori_region_task *task,
                        const void *job) {
    run_regions(backend, (region_list){task, job, rows, columns});
}

void ori_run_blocks(ori_backend *backend, size_t rows, size_t columns, ori_region_task *task,
                    const void *job) {
    run_regions(backend, (region_list){task, job, rows, columns, ori_find_second_half(columns)});
}

typedef struct update_job {
    const float *gradients;
    ori_update update;
} update_job;

static void update_region(const void *argument, const ori_region *region, ori_backend *backend) {
    const update_job *job = argument;
    size_t offset = region->row * ORI_PAD;
    backend->kernels->update(
        &job->update, &(ori_gradient_run){offset, job->gradients + offset, region->rows * ORI_PAD});
}

void ori_apply_update(ori_backend *backend, const float *gradients, size_t count,
                      const ori_update *update) {
    ori_run_row_blocks(backend, count / ORI_PAD, ORI_PAD, update_region,
                       &(update_job){gradients, *update});
}
