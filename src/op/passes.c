#include "op/passes.h"

static constexpr size_t TASK_VALUES = 1 << 13;
static constexpr size_t MIN_BLOCK_LINES = 8;

typedef struct lines_job {
    const ori_call *call;
    const ori_tensor *tensor;
    ori_line_task *task;
    size_t block_lines;
} lines_job;

static void run_line_block(const void *argument, size_t index, ori_backend *backend) {
    const lines_job *job = argument;
    const ori_tensor *tensor = job->tensor;
    size_t line = index * job->block_lines;
    size_t end = ori_min(line + job->block_lines, tensor->matrix.rows);
    for (size_t example = ori_find_example(tensor, job->call->rows, line); line < end; example++) {
        size_t position = line - ori_get_first_line(tensor, example);
        size_t count = ori_min(end - line, ori_get_length(tensor, example) - position);
        job->task(
            job->call,
            &(ori_line_block){example, position, line, ori_rows(&tensor->matrix, line, count)},
            backend);
        line += count;
    }
}

void ori_run_line_blocks(const ori_call *call, const ori_tensor *tensor, ori_line_task *task) {
    const ori_matrix *matrix = &tensor->matrix;
    lines_job job = {call, tensor, task, ori_max(MIN_BLOCK_LINES, TASK_VALUES / matrix->stride)};
    ori_run_tasks(call->backend, matrix->rows * matrix->stride * ORI_ELEMENT_WORK,
                  ori_divide_round_up(matrix->rows, job.block_lines), run_line_block, &job);
}

static void zero_region(const void *matrix, const ori_region *region, ori_backend *) {
    ori_matrix rows = ori_rows(matrix, region->row, region->rows);
    ori_zero_rows(&rows, 0);
}

void ori_zero_matrix(ori_backend *backend, const ori_matrix *matrix) {
    ori_run_row_blocks(backend, matrix->rows, matrix->columns, zero_region, matrix);
}

void ori_apply_block_epilogue(const ori_call *call, const ori_line_block *block,
                              ori_backend *backend) {
    ori_epilogue epilogue = ori_offset_epilogue(&call->epilogue, &block->lines, block->first_line);
    ori_matrix z = ori_get_preactivation(&block->lines, &epilogue);
    ori_track(backend, backend->kernels->activate(epilogue.activation, &z,
                                                  ori_get_parameter(call, 1), block->lines.data));
}

void ori_apply_epilogue(const ori_call *call) {
    ori_run_line_blocks(call, &call->y, ori_apply_block_epilogue);
}

static void accumulate_bias_panel(const void *argument, size_t panel, ori_backend *backend) {
    const ori_call *call = argument;
    const float one = 1;
    alignas(ORI_CACHE_LINE) float sums[ORI_PANEL];
    ori_matrix dy = ori_block(&call->dy.matrix, 0, SIZE_MAX, panel * ORI_PANEL, ORI_PANEL);
    backend->kernels->row_times_matrix(&one, 0, &dy, sums);
    backend->kernels->update(&(ori_update){ORI_ADD, ori_get_gradient(call, 1)},
                             &(ori_gradient_run){panel * ORI_PANEL, sums, ori_padded(dy.columns)});
}

void ori_accumulate_bias_gradient(const ori_call *call) {
    const ori_matrix *dy = &call->dy.matrix;
    if (ori_get_gradient(call, 1)) {
        ori_run_tasks(call->backend, dy->rows * dy->columns * ORI_ELEMENT_WORK,
                      ori_divide_round_up(dy->columns, ORI_PANEL), accumulate_bias_panel, call);
    }
}

typedef struct moments_job {
    ori_matrix x;
    const float *center, *other;
    size_t task_count;
    double *sums;
} moments_job;

static void sum_lines(const void *argument, size_t task, ori_backend *backend) {
    const moments_job *job = argument;
    size_t count = 2 * ori_padded(job->x.columns);
    double *sums = memset(job->sums + task * count, 0, count * sizeof(double));
    size_t first = job->x.rows * task / job->task_count;
    ori_matrix x = ori_rows(&job->x, first, job->x.rows * (task + 1) / job->task_count - first);
    backend->kernels->column_moments(&x, job->center,
                                     job->other ? job->other + first * x.stride : nullptr, sums);
}

/* The tasks, not the threads, fix the order of the sums. */
double *ori_sum_moments(ori_backend *backend, const ori_matrix *x, const float *center,
                        const float *other, void *buffer) {
    size_t width = ori_padded(x->columns);
    size_t values = x->rows * width;
    moments_job job = {
        *x, center, other,
        ori_max(1, ori_min(ORI_AMPLE_TASKS, ori_divide_round_up(values, TASK_VALUES))), buffer};
    ori_run_tasks(backend, values * ORI_ELEMENT_WORK, job.task_count, sum_lines, &job);
    for (size_t task = 1; task < job.task_count; task++) {
        backend->kernels->add_scaled(job.sums, 1, job.sums + task * 2 * width, 2 * width);
    }
    return job.sums;
}
