#include "runtime/steps.h"

static constexpr size_t MAX_SHARDS = 32;
static constexpr size_t SHARD_WORK = 1 << 17; /* multiply-adds that make a shard worth having */
static constexpr size_t WORK_PER_GRADIENT =
    256; /* and for each partial gradient, beyond two shards */
static constexpr size_t MAX_PARTIAL_GRADIENTS = 1 << 22; /* of all shards, beyond two */
static constexpr size_t RAGGED_MICRO_BATCH_SIZE = 16;
static constexpr size_t MAX_RAGGED_FLOATS = 1 << 22;

size_t ori_get_local_capacity(const ori_plan *plan, size_t max_batch) {
    size_t ragged =
        plan->graph->sequence_count
            ? ori_min(RAGGED_MICRO_BATCH_SIZE, MAX_RAGGED_FLOATS / (plan->local_arena_size + 1))
            : 0;
    return ori_min(max_batch, ori_max(plan->micro_batch_size, ragged));
}

size_t ori_count_shards(size_t rows, size_t work, size_t micro_batch_size) {
    size_t count = rows > 1 && work >= 2 * SHARD_WORK ? 2 : 1;
    while (count > 1 && count < MAX_SHARDS && rows >= 2 * count * micro_batch_size &&
           work >= 2 * count * SHARD_WORK) {
        count *= 2;
    }
    return count;
}

size_t ori_count_group_shards(const ori_group *group, size_t shard_count, size_t rows,
                              double length_fraction) {
    double work = (double)(rows * group->work) * length_fraction;
    while (shard_count > 2 &&
           (shard_count * group->gradient_size > MAX_PARTIAL_GRADIENTS ||
            (double)(shard_count * group->gradient_size * WORK_PER_GRADIENT) > work)) {
        shard_count /= 2;
    }
    return shard_count;
}

void ori_bind_node_state(const ori_executor *executor, const ori_slice *slice, ori_call *call) {
    const ori_program *program = executor->program;
    const ori_node *node = call->node;
    const ori_node_offsets *offsets = &program->offsets[node->output.index];
    const ori_executor_extras *extras = executor->extras;
    if (node->requirements.packed_weights) {
        call->packed_weights = program->packed_weights + offsets->packed_weights;
    }
    if (node->requirements.batch_state && call->is_training) {
        call->batch_state = extras->gradients.batch_state + offsets->batch_state;
        call->communicator = extras->communicator;
    }
    if (node->requirements.recurrent_state && executor->mode == ORI_STREAM) {
        size_t total = program->offsets[program->graph.node_count].recurrent_state;
        bool is_on_stream = node->inputs[0]->sequence; /* any other starts anew at each step */
        float *state = extras->recurrent_state + offsets->recurrent_state * executor->max_batch +
                       slice->first * node->requirements.recurrent_state;
        call->recurrent_state = is_on_stream ? state : nullptr;
        call->next_recurrent_state = state + total * executor->max_batch;
    }
}

typedef struct lines_job {
    const ori_call *call;
    bool is_backward;
} lines_job;

static void narrow(ori_matrix *matrix, const ori_region *region, bool divides_columns) {
    matrix->data = matrix->data ? ori_row(matrix, region->row) + region->column : nullptr;
    matrix->rows = region->rows;
    matrix->columns = divides_columns ? region->columns : matrix->columns;
}

static void run_region(const void *argument, const ori_region *region, ori_backend *backend) {
    const lines_job *job = argument;
    const ori_node *node = job->call->node;
    bool divides_columns = ori_has_trait(node, ORI_ELEMENTWISE);
    ori_call call = *job->call;
    call.backend = backend;
    call.first_offset += region->row * call.y.matrix.stride + region->column;
    if (call.epilogue.saved) {
        call.epilogue.saved +=
            region->row * (job->is_backward ? call.x->matrix : call.y.matrix).stride +
            region->column;
    }
    narrow(&call.y.matrix, region, divides_columns);
    for (size_t i = 0; i < node->input_count; i++) {
        narrow(&call.x[i].matrix, region, divides_columns);
        if (job->is_backward) {
            narrow(&call.dx[i].matrix, region, divides_columns);
        }
    }
    if (job->is_backward) {
        narrow(&call.dy.matrix, region, divides_columns);
    }
    (job->is_backward ? node->op->backward : node->op->forward)(&call);
}

void ori_run_on_lines(const ori_call *call, bool is_backward) {
    const ori_matrix *y = &call->y.matrix;
    if (ori_pool_threads(call->backend->pool, y->rows * y->columns * ORI_ELEMENT_WORK) == 1) {
        (is_backward ? call->node->op->backward : call->node->op->forward)(call);
        return;
    }
    (ori_has_trait(call->node, ORI_ELEMENTWISE) ? ori_run_blocks : ori_run_row_blocks)(
        call->backend, y->rows, y->columns, run_region, &(lines_job){call, is_backward});
}

typedef struct shards_job {
    const ori_executor *executor;
    const ori_group *group;
    size_t shard_count;
    bool zeroes_gradients;
    ori_slice_runner *run;
    atomic_size_t *failed_step;
} shards_job;

/* Runs one of the batch's own shards, so that every group cuts the same micro-batches: an
 * operator's saved state may depend on them. */
static void run_micro_batches(const shards_job *job, size_t shard, ori_slice *slice,
                              ori_backend *backend) {
    const ori_executor_extras *extras = job->executor->extras;
    size_t first = job->executor->batch.rows * shard / extras->shard_count;
    size_t rows = job->executor->batch.rows * (shard + 1) / extras->shard_count - first;
    for (size_t i = 0, count = ori_divide_round_up(rows, extras->micro_batch_size); i < count;
         i++) {
        slice->first = first + rows * i / count;
        slice->rows = first + rows * (i + 1) / count - slice->first;
        ori_absmax before = backend->absmax;
        backend->absmax = 0;
        size_t stop =
            job->run(job->executor, slice, job->group->first_step, job->group->end_step, backend);
        ori_track(backend, before);
        size_t failed = atomic_load_explicit(job->failed_step, memory_order_relaxed);
        while (stop < failed && !atomic_compare_exchange_weak(job->failed_step, &failed, stop)) {
        }
    }
}

static void run_shard(const void *argument, size_t shard, ori_backend *backend) {
    const shards_job *job = argument;
    const ori_executor *executor = job->executor;
    const ori_executor_extras *extras = executor->extras;
    /* Each thread's local arena lies as far from the first as its scratch does. */
    ori_slice slice = {
        .local_arena = extras->local_arenas + (backend->scratch - executor->backend.scratch),
        .local_capacity = ori_get_local_capacity(executor->plan, executor->max_batch)};
    if (job->zeroes_gradients) {
        size_t size = job->group->gradient_size;
        slice.partial_gradients =
            memset(extras->gradients.partial_gradients + shard * size, 0, size * sizeof(float));
    }
    size_t merged = extras->shard_count / job->shard_count;
    for (size_t i = shard * merged; i < (shard + 1) * merged; i++) {
        run_micro_batches(job, i, &slice, backend);
    }
}

size_t ori_run_shards(ori_executor *executor, const ori_group *group, size_t shard_count,
                      bool zeroes_gradients, ori_slice_runner *run) {
    atomic_size_t failed_step = group->end_step;
    size_t work =
        (size_t)((double)(executor->batch.rows * group->work) * executor->extras->length_fraction);
    ori_run_tasks(&executor->backend, work, shard_count, run_shard,
                  &(shards_job){executor, group, shard_count, zeroes_gradients, run, &failed_step});
    return failed_step;
}
