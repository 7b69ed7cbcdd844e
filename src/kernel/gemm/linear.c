/* The forward and backward products of a linear map. gradient.c has the third. */
#include "kernel/gemm/partition.h"

typedef struct linear_job {
    ori_linear linear;
    ori_matrix operand, result; /* forward, the result is the activation's input */
    ori_epilogue epilogue;
    float *activated; /* forward: the activation's output, or NULL for no epilogue at all */
    const ori_route *route;
    ori_partition partition;
    size_t split; /* forward: where the second half of the inputs starts, or 0 */
} linear_job;

static void finish_forward(const linear_job *job, const ori_matrix *tile, size_t column,
                           ori_backend *backend) {
    if (job->activated) {
        const float *bias = job->linear.bias ? job->linear.bias + column : nullptr;
        float *activated = job->activated + (tile->data - job->result.data);
        ori_track(backend,
                  backend->kernels->activate(job->epilogue.activation, tile, bias, activated));
    }
}

static void finish_backward(const linear_job *job, const ori_matrix *tile, ori_backend *backend) {
    const float *saved =
        job->epilogue.saved ? job->epilogue.saved + (tile->data - job->result.data) : tile->data;
    ori_track(backend, backend->kernels->activation_backward(job->epilogue.activation, tile, saved,
                                                             tile->data));
}

static ori_matrix get_panel(const ori_linear *linear, size_t column) {
    size_t width = ori_get_panel_width(linear->outputs, column);
    return (ori_matrix){(float *)linear->weights + column * linear->inputs, linear->inputs, width,
                        width};
}

static inline void multiply_row(const ori_kernels *kernels, const ori_linear *linear,
                                const float *x, size_t column, float *y) {
    ori_matrix panel = get_panel(linear, column);
    kernels->row_times_matrix(x, 1, &panel, y + column);
}

static void forward_row(const void *argument, size_t task, ori_backend *backend) {
    const linear_job *job = argument;
    size_t column = task * ORI_PANEL;
    multiply_row(backend->kernels, &job->linear, job->operand.data, column, job->result.data);
    ori_matrix tile = ori_block(&job->result, 0, 1, column, ORI_PANEL);
    finish_forward(job, &tile, column, backend);
}

static void backward_row(const void *argument, size_t task, ori_backend *backend) {
    const linear_job *job = argument;
    size_t input = task * ORI_PANEL;
    ori_matrix dx = ori_block(&job->result, 0, 1, input, ORI_PANEL);
    memset(dx.data, 0, ori_padded(dx.columns) * sizeof(float));
    for (size_t column = 0; column < job->linear.outputs; column += ORI_PANEL) {
        ori_matrix panel = get_panel(&job->linear, column);
        backend->kernels->panel_times_row(ori_row(&panel, input), job->operand.data + column,
                                          dx.columns, panel.stride, dx.data);
    }
    finish_backward(job, &dx, backend);
}

static void forward_column(const void *argument, const ori_region *region, ori_backend *backend) {
    const linear_job *job = argument;
    ori_matrix x = ori_rows(&job->operand, region->row, region->rows);
    ori_matrix y = ori_rows(&job->result, region->row, region->rows);
    backend->kernels->matrix_times_column(&x, job->linear.weights, &y);
    finish_forward(job, &y, 0, backend);
}

static void backward_column(const void *argument, const ori_region *region, ori_backend *backend) {
    const linear_job *job = argument;
    ori_matrix dy = ori_rows(&job->operand, region->row, region->rows);
    ori_matrix dx = ori_rows(&job->result, region->row, region->rows);
    backend->kernels->column_times_row(&dy, job->linear.weights, &dx);
    finish_backward(job, &dx, backend);
}

/* Writes rows `k` to `k + depth` of the panel of W' at `column`. */
static void transpose_block(const ori_kernels *kernels, const ori_linear *linear, size_t column,
                            size_t k, size_t depth, float *block) {
    size_t width = ori_min(ORI_PANEL, ori_padded(linear->inputs) - column);
    for (size_t done = 0; done < depth; done += ORI_PANEL) {
        ori_matrix panel = get_panel(linear, k + done);
        ori_matrix square = ori_block(&panel, column, ORI_PANEL, 0, ORI_PANEL);
        kernels->transpose(&square, block + done * width, width);
    }
}

static void transpose_panel(const void *argument, size_t task, ori_backend *backend) {
    const ori_linear *linear = argument;
    size_t column = task * ORI_PANEL;
    transpose_block(backend->kernels, linear, column, 0, linear->outputs,
                    (float *)linear->transposed + column * ori_padded(linear->outputs));
}

void ori_transpose_weights(ori_backend *backend, const ori_linear *linear, float *transposed) {
    ori_linear job = *linear;
    job.transposed = transposed;
    size_t size = ori_get_transposed_size(linear->inputs, linear->outputs);
    ori_run_tasks(backend, size * ORI_ELEMENT_WORK / 4,
                  size ? ori_divide_round_up(linear->inputs, ORI_PANEL) : 0, transpose_panel, &job);
}

/* Rows `k` to `k + depth` of the panel at `column`: of W itself, or of a copy of W', since BLAS is
 * slow on a small second operand that it must transpose. */
static const float *get_weight_block(const ori_linear *linear, bool is_backward, size_t column,
                                     size_t width, size_t k, size_t depth, ori_backend *backend) {
    if (!is_backward) {
        ori_matrix panel = get_panel(linear, column);
        return ori_row(&panel, k);
    }
    if (linear->transposed) {
        return linear->transposed + column * ori_padded(linear->outputs) + k * width;
    }
    transpose_block(backend->kernels, linear, column, k, depth, backend->scratch);
    return backend->scratch;
}

static inline void multiply_block(const linear_job *job, bool is_backward, size_t task,
                                  ori_backend *backend) {
    const ori_route *route = job->route;
    size_t tile_rows = job->partition.tile_rows;
    ori_task_bounds bounds = ori_get_task_bounds(&job->partition, task, job->result.rows);
    size_t width = ori_min(ORI_PANEL, ori_padded(job->result.columns) - bounds.column);
    size_t start = bounds.half ? job->split : 0;
    size_t end = job->split && !bounds.half ? job->split : job->operand.columns;
    size_t block_depth =
        is_backward ? route->tile_depth : ori_choose_block_size(end - start, route->tile_depth);
    ori_matrix result = job->result;
    result.data = bounds.half ? job->linear.split_buffer : result.data;

    for (size_t k = start; k < end; k += block_depth) {
        size_t depth = ori_min(block_depth, end - k);
        const float *weights =
            get_weight_block(&job->linear, is_backward, bounds.column, width, k, depth, backend);
        for (size_t row = bounds.first; row < bounds.end; row += tile_rows) {
            ori_matrix a = ori_block(&job->operand, row, tile_rows, k, depth);
            ori_matrix tile = ori_block(&result, row, tile_rows, bounds.column, ORI_PANEL);
            ori_multiply_tile(backend, route, &a, false, weights, width, &tile, k > start);
            if (k + depth == end && is_backward) {
                finish_backward(job, &tile, backend);
            } else if (k + depth == end && !job->split) {
                finish_forward(job, &tile, bounds.column, backend);
            }
        }
    }
}

static void forward_block(const void *job, size_t task, ori_backend *backend) {
    multiply_block(job, false, task, backend);
}

static void backward_block(const void *job, size_t task, ori_backend *backend) {
    multiply_block(job, true, task, backend);
}

static void add_halves(const void *argument, const ori_region *region, ori_backend *backend) {
    const linear_job *job = argument;
    ori_matrix sum = ori_get_region(&job->result, region);
    ori_matrix half = sum;
    half.data = job->linear.split_buffer + (sum.data - job->result.data);
    backend->kernels->copy(&half, &sum, true);
    finish_forward(job, &sum, region->column, backend);
}

/* An even number of tiles, unless they would be very short, leaves two threads equal work. */
static size_t choose_tile_rows(const ori_backend *backend, const linear_job *job) {
    size_t rows = job->result.rows;
    size_t limit = job->route->tile_rows;
    if (backend->is_in_task) {
        return ori_choose_even_block_size(rows, limit);
    }
    bool is_balanced = job->split || rows < limit * 3 / 4 ||
                       ori_padded(job->result.columns) % ((size_t)2 * ORI_PANEL) == 0;
    return is_balanced ? ori_choose_block_size(rows, limit)
                       : ori_divide_round_up(rows, 2 * ori_divide_round_up(rows, 2 * limit));
}

static void run_product(ori_backend *backend, linear_job *job, ori_task *task) {
    const ori_matrix *result = &job->result;
    size_t work = ori_estimate_work(&job->linear, result->rows);
    job->route =
        ori_get_route(backend->routing, result->rows, result->columns, job->operand.columns);
    job->partition =
        ori_make_partition(ori_pool_threads(backend->pool, work), job->split, result->rows,
                           result->columns, choose_tile_rows(backend, job));
    ori_run_tasks(backend, work, job->partition.tasks, task, job);
    if (job->split) {
        ori_run_blocks(backend, result->rows, result->columns, add_halves, job);
    }
}

/* Real-time prediction, where making a partition would show. */
static inline void multiply_single_row(const ori_kernels *kernels, const ori_linear *linear,
                                       const ori_matrix *x, const ori_matrix *y) {
    if (linear->outputs == 1) {
        kernels->matrix_times_column(x, linear->weights, y);
        return;
    }
    for (size_t column = 0; column < linear->outputs; column += ORI_PANEL) {
        multiply_row(kernels, linear, x->data, column, y->data);
    }
}

static void run_forward(ori_backend *backend, linear_job *job) {
    const ori_matrix *x = &job->operand;
    if (job->linear.outputs == 1) {
        ori_run_row_blocks(backend, x->rows, x->columns, forward_column, job);
        return;
    }
    job->split = job->linear.split_buffer ? ori_find_split(backend, &job->linear, x->rows) : 0;
    run_product(backend, job, x->rows == 1 ? forward_row : forward_block);
}

void ori_linear_forward(ori_backend *backend, const ori_linear *linear, const ori_matrix *x,
                        const ori_matrix *y, const ori_epilogue *epilogue) {
    static const ori_epilogue identity = {};
    epilogue = epilogue ? epilogue : &identity;
    if (x->rows == 1 && !backend->pool) {
        ori_matrix z = {epilogue->saved ? epilogue->saved : y->data, 1, y->columns, y->stride};
        multiply_single_row(backend->kernels, linear, x, &z);
        ori_track(backend,
                  backend->kernels->activate(epilogue->activation, &z, linear->bias, y->data));
    } else {
        run_forward(backend, &(linear_job){*linear, *x, ori_get_preactivation(y, epilogue),
                                           *epilogue, y->data});
    }
}

void ori_linear_multiply(ori_backend *backend, const ori_linear *linear, const ori_matrix *x,
                         const ori_matrix *y) {
    if (x->rows == 1 && !backend->pool) {
        multiply_single_row(backend->kernels, linear, x, y);
    } else {
        run_forward(backend, &(linear_job){*linear, *x, *y});
    }
}

void ori_linear_backward(ori_backend *backend, const ori_linear *linear, const ori_matrix *dy,
                         const ori_matrix *dx, const ori_epilogue *epilogue) {
    linear_job job = {*linear, *dy, *dx, epilogue ? *epilogue : (ori_epilogue){}};
    if (linear->outputs == 1) {
        ori_run_row_blocks(backend, dx->rows, dx->columns, backward_column, &job);
    } else {
        run_product(backend, &job, dy->rows == 1 ? backward_row : backward_block);
    }
}
