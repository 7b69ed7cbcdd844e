/* How a product is partitioned into tiles, and its tiles into tasks.
 *
 * The result is cut into column panels ORI_PANEL wide, and those into row blocks of whole tiles. A
 * task is one row block of one panel, in one half of the inputs if those are split. Only the row
 * blocks depend on the number of threads. */
#ifndef ORI_KERNEL_GEMM_PARTITION_H
#define ORI_KERNEL_GEMM_PARTITION_H

#include "kernel/gemm/gemm.h"

/* The rows that share one block of W before the next is fetched. */
constexpr size_t ORI_BLOCK_ROWS = 256;

typedef struct ori_partition {
    size_t threads, tasks;
    size_t tile_rows, tiles, panels, row_blocks;
    bool is_row_major; /* a thread gets some row blocks of every panel, not some whole panels */
} ori_partition;

/* A task's half, its rows from `first` up to `end`, and its first column. */
typedef struct ori_task_bounds {
    size_t half, first, end, column;
} ori_task_bounds;

static inline void ori_multiply_tile(const ori_backend *backend, const ori_route *route,
                                     const ori_matrix *a, bool transposes_a, const float *b,
                                     size_t b_stride, const ori_matrix *c, bool accumulate) {
    (route->uses_blas ? ori_blas_multiply : backend->kernels->multiply_tile)(
        a, transposes_a, b, b_stride, c, accumulate);
}

/* ori_gemm, for a part of a product whose route has been chosen. */
void ori_multiply_tiles(const ori_backend *backend, const ori_route *route, const ori_matrix *a,
                        bool transposes_a, const ori_matrix *b, const ori_matrix *c,
                        bool accumulate);

/* The multiply-adds that one product takes as long as. Few rows are bound by memory instead. */
static inline size_t ori_estimate_work(const ori_linear *linear, size_t rows) {
    return ori_max(rows, 4) * ori_get_panels_size(linear->inputs, linear->outputs);
}

/* Where the second half of the inputs starts, or 0 if they are not split. */
static inline size_t ori_find_split(const ori_backend *backend, const ori_linear *linear,
                                    size_t rows) {
    bool splits =
        !backend->is_in_task && rows > 1 && ori_is_worth_splitting(linear->inputs, linear->outputs);
    return splits ? ori_find_second_half(linear->inputs) : 0;
}

/* Whole panels keep their part of W in one core's cache, so they are preferred if the threads get
 * about equal numbers of them. */
static inline ori_partition ori_make_partition(size_t threads, bool is_split, size_t rows,
                                               size_t columns, size_t tile_rows) {
    ori_partition result = {threads,
                            0,
                            tile_rows,
                            ori_divide_round_up(rows, tile_rows),
                            ori_divide_round_up(columns, ORI_PANEL),
                            ori_divide_round_up(rows, ORI_BLOCK_ROWS)};
    size_t per_half = is_split && threads % 2 == 0 ? threads / 2 : threads;
    if (per_half > 1 && 4 * ori_divide_round_up(result.panels, per_half) * ORI_PANEL * per_half >
                            5 * ori_padded(columns)) {
        result.is_row_major = result.tiles >= per_half;
        result.row_blocks = ori_divide_round_up(result.row_blocks, per_half) * per_half;
    }
    result.row_blocks = ori_min(result.row_blocks, result.tiles);
    result.tasks = (is_split ? 2 : 1) * result.panels * result.row_blocks;
    return result;
}

static inline ori_task_bounds ori_get_task_bounds(const ori_partition *partition, size_t task,
                                                  size_t rows) {
    size_t blocks = partition->row_blocks;
    size_t half = task >= partition->panels * blocks;
    task -= half * partition->panels * blocks;
    if (blocks == 1) {
        return (ori_task_bounds){half, 0, rows, task * ORI_PANEL};
    }
    size_t block = partition->is_row_major ? task / partition->panels : task % blocks;
    size_t panel = partition->is_row_major ? task % partition->panels : task / blocks;
    size_t first_tile = block * partition->tiles / blocks;
    size_t end_tile = (block + 1) * partition->tiles / blocks;
    return (ori_task_bounds){half, first_tile * partition->tile_rows,
                             ori_min(rows, end_tile * partition->tile_rows), panel * ORI_PANEL};
}

#endif
