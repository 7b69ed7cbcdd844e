/* The gradients of a linear map's parameters, formed and used a tile at a time. */
#include "kernel/gemm/partition.h"

typedef struct gradient_job {
    ori_matrix x, dy;
    ori_update weight_update, bias_update; /* the latter's `w` is NULL with no bias */
    bool adds_in_place;                    /* the GEMM itself adds to the weights' sums */
    const ori_route *route;
    ori_partition partition;
    size_t split;
} gradient_job;

/* Only a row that is shorter than the padding is read past its end. */
static void update_column(const gradient_job *job, size_t first, size_t end,
                          const ori_kernels *kernels) {
    alignas(ORI_CACHE_LINE) float sums[ORI_MAX_TILE];
    for (size_t input = first, count; input < end; input += count) {
        count = ori_min(ORI_MAX_TILE, end - input);
        count -= count > ORI_PAD ? count % ORI_PAD : 0;
        size_t overlap = count < ORI_PAD && input ? ORI_PAD - count : 0;
        ori_matrix x = ori_block(&job->x, 0, job->x.rows, input - overlap, overlap + count);
        kernels->row_times_matrix(job->dy.data, job->dy.stride, &x, sums);
        for (size_t i = 0; count < ORI_PAD && i < ORI_PAD; i++) {
            sums[i] = i < count ? sums[overlap + i] : 0;
        }
        kernels->update(&job->weight_update, &(ori_gradient_run){input, sums, ori_padded(count)});
    }
}

static void update_block(const void *argument, size_t task, ori_backend *backend) {
    const gradient_job *job = argument;
    const ori_kernels *kernels = backend->kernels;
    const ori_update *update = &job->weight_update;
    size_t inputs = job->x.columns;
    if (job->partition.threads == 1) { /* start where the forward pass ended, which is in cache */
        task = job->partition.tasks - 1 - task;
    }
    ori_task_bounds bounds =
        ori_get_task_bounds(&job->partition, task, job->split ? job->split : inputs);
    size_t first = bounds.half * job->split + bounds.first;
    size_t end = ori_min(inputs, bounds.half * job->split + bounds.end);
    size_t width = ori_get_panel_width(job->dy.columns, bounds.column);
    size_t panel = bounds.column * inputs;
    ori_matrix dy = ori_block(&job->dy, 0, job->dy.rows, bounds.column, ORI_PANEL);

    if (first == 0 && job->bias_update.w) {
        const float one = 1;
        alignas(ORI_CACHE_LINE) float sums[ORI_PANEL];
        kernels->row_times_matrix(&one, 0, &dy, sums);
        kernels->update(&job->bias_update,
                        &(ori_gradient_run){bounds.column, sums, ori_padded(width)});
    }
    if (width == 1) {
        update_column(job, first, end, kernels);
    } else if (dy.rows == 1) {
        kernels->update(update, &(ori_gradient_run){panel + first * width, dy.data, width,
                                                    job->x.data + first, end - first});
    } else {
        for (size_t input = first; input < end; input += job->partition.tile_rows) {
            size_t offset = panel + input * width;
            ori_matrix tile = {job->adds_in_place ? update->w + offset : backend->scratch,
                               ori_min(job->partition.tile_rows, end - input), width, width};
            ori_matrix x = ori_block(&job->x, 0, dy.rows, input, tile.rows);
            ori_multiply_tiles(backend, job->route, &x, true, &dy, &tile, job->adds_in_place);
            if (!job->adds_in_place) {
                kernels->update(update, &(ori_gradient_run){offset, tile.data, tile.rows * width});
            }
        }
    }
}

static void run_gradient(ori_backend *backend, const ori_linear *linear, gradient_job *job) {
    size_t work = ori_estimate_work(linear, job->x.rows + ORI_ELEMENT_WORK);
    job->route = ori_get_route(backend->routing, linear->inputs, linear->outputs, job->x.rows);
    size_t limit = job->route->tile_rows;
    job->split = ori_find_split(backend, linear, job->x.rows);
    size_t rows = job->split ? job->split : linear->inputs;
    job->partition =
        ori_make_partition(ori_pool_threads(backend->pool, work), job->split, rows, linear->outputs,
                           job->split ? ori_choose_block_size(rows, limit) : limit);
    ori_run_tasks(backend, work, job->partition.tasks, update_block, job);
}

void ori_linear_update(ori_backend *backend, const ori_linear *linear, const ori_matrix *x,
                       const ori_matrix *dy, const ori_update *weight_update,
                       const ori_update *bias_update) {
    run_gradient(
        backend, linear,
        &(gradient_job){*x, *dy, *weight_update, bias_update ? *bias_update : (ori_update){}});
}

void ori_linear_accumulate(ori_backend *backend, const ori_matrix *x, const ori_matrix *dy,
                           float *weight_gradient, float *bias_gradient) {
    run_gradient(
        backend, &(ori_linear){x->columns, dy->columns},
        &(gradient_job){*x, *dy, {ORI_ADD, weight_gradient}, {ORI_ADD, bias_gradient}, true});
}
