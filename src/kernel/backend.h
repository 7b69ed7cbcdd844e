/* What a computation runs on: the kernels, BLAS, and the threads with their scratch memory. */
#ifndef ORI_KERNEL_BACKEND_H
#define ORI_KERNEL_BACKEND_H

#include "kernel/gemm/blas.h"
#include "util/pool.h"

/* The multiply-adds that take as long as one element of a simple pass. */
constexpr size_t ORI_ELEMENT_WORK = 16;

/* A loop of this many tasks can keep the cores of a large machine busy. */
constexpr size_t ORI_AMPLE_TASKS = 16;

typedef struct ori_backend {
    const ori_kernels *kernels;
    const ori_routing *routing;

    /* Outside a task, work is partitioned for threads whether or not there is a pool, so that the
     * pool changes no bit. Inside a task it is not, and the pool is NULL. */
    ori_pool *pool;
    bool is_in_task;

    /* The calling thread's scratch memory. Each other thread's lies a multiple of the stride on. */
    float *scratch;
    size_t scratch_stride;

    /* The largest magnitude written since it was reset, which finds NaN and bounds gradients. */
    ori_absmax absmax;
} ori_backend;

/* Records the absmax that a kernel returned. */
static inline void ori_track(ori_backend *backend, ori_absmax absmax) {
    backend->absmax = ori_absmax_merge(backend->absmax, absmax);
}

/* Takes memory from the scratch, so that nested calls and tasks use what lies after it. The caller
 * of an operator or a task gives it all back. */
static inline float *ori_take_scratch(ori_backend *backend, size_t floats) {
    float *taken = backend->scratch;
    backend->scratch += ori_padded(floats);
    return taken;
}

/* Completes a matrix whose exact columns were written: zeroes its padding and tracks its absmax. */
static inline void ori_finalize(ori_backend *backend, const ori_matrix *matrix) {
    ori_track(backend, backend->kernels->zero_padding(matrix));
}

/* to = from, or to += from, with the padding. */
static inline void ori_copy(ori_backend *backend, const ori_matrix *from, const ori_matrix *to,
                            bool accumulate) {
    ori_track(backend, backend->kernels->copy(from, to, accumulate));
}

/* Copies the rows and columns that `to` has, and leaves its padding alone. */
void ori_copy_exactly(const ori_matrix *from, const ori_matrix *to);

/* Zeroes the rows from `first` on, with whatever lies between them. */
static inline void ori_zero_rows(const ori_matrix *matrix, size_t first) {
    memset(ori_row(matrix, first), 0, (matrix->rows - first) * matrix->stride * sizeof(float));
}

/* `backend` is the running thread's own. No task may depend on which thread runs it. */
typedef void ori_task(const void *job, size_t index, ori_backend *backend);

/* Runs tasks 0 to count - 1, which take `work` multiply-adds in all, on as many threads as help. */
void ori_run_tasks(ori_backend *backend, size_t work, size_t count, ori_task *task,
                   const void *job);

/* The same for tasks that can partition their own work. If they are too few for the threads, they
 * run one after another on the caller's backend. */
void ori_run_nested_tasks(ori_backend *backend, size_t work, size_t count, ori_task *task,
                          const void *job);

/* One thread's part of a matrix. */
typedef struct ori_region {
    size_t row, rows, column, columns;
} ori_region;

static inline ori_matrix ori_get_region(const ori_matrix *matrix, const ori_region *region) {
    return (ori_matrix){ori_row(matrix, region->row) + region->column, region->rows,
                        region->columns, matrix->stride};
}

/* Where the second half of a wide matrix's columns starts, or 0 for a narrow one. */
static inline size_t ori_find_second_half(size_t columns) {
    return columns >= (size_t)2 * ORI_PANEL ? ori_padded(ori_divide_round_up(columns, 2)) : 0;
}

/* Both divide a simple pass over a matrix among the threads, so the regions depend on their number.
 * Row blocks have whole rows. Blocks of a wide matrix lie within a half of its columns, which
 * keeps them in the cache of the core whose half of a GEMM reads them. */
typedef void ori_region_task(const void *job, const ori_region *region, ori_backend *backend);
void ori_run_row_blocks(ori_backend *backend, size_t rows, size_t columns, ori_region_task *task,
                        const void *job);
void ori_run_blocks(ori_backend *backend, size_t rows, size_t columns, ori_region_task *task,
                    const void *job);

/* Hands `count` stored gradients, a multiple of ORI_PAD, to `update`. */
void ori_apply_update(ori_backend *backend, const float *gradients, size_t count,
                      const ori_update *update);

#endif
