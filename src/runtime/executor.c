/* Making an executor: all its memory is one block, whose untouched pages cost nothing. */
#include "runtime/steps.h"

/* Hands out the parts of one block. With no block it only measures. */
typedef struct arena {
    char *block;
    size_t used;
} arena;

/* The limits on widths, nodes and batches keep these sums far from wrapping. */
static void *arena_allocate(arena *memory, size_t count, size_t size) {
    void *part = memory->block ? memory->block + memory->used : nullptr;
    memory->used += ori_divide_round_up(count * size, ORI_CACHE_LINE) * ORI_CACHE_LINE;
    return part;
}

#define ALLOCATE(memory, pointer, count)                                                           \
    ((pointer) = arena_allocate(memory, count, sizeof *(pointer)))

/* The largest needs of the plans that an executor can run. */
typedef struct plan_sizes {
    size_t arena, local_arena, partial_gradients, transposed_weights, buffers;
} plan_sizes;

static void measure_plan(const ori_plan *plan, size_t rows, plan_sizes *sizes) {
    size_t shard_count =
        ori_count_shards(rows, rows * plan->batch_parallel_work, plan->micro_batch_size);
    sizes->arena = ori_max(sizes->arena, plan->arena_size * rows);
    sizes->local_arena =
        ori_max(sizes->local_arena, plan->local_arena_size * ori_get_local_capacity(plan, rows));
    sizes->buffers = ori_max(sizes->buffers, plan->buffer_count);
    for (const ori_group *group = plan->groups; group < plan->groups + plan->group_count; group++) {
        size_t copies = plan->steps[group->first_step].is_intra_operator
                            ? 1
                            : ori_count_group_shards(group, shard_count, rows, 1);
        sizes->partial_gradients = ori_max(sizes->partial_gradients, copies * group->gradient_size);
        sizes->transposed_weights = ori_max(sizes->transposed_weights, group->transposed_size);
    }
}

static void measure_mode(const ori_program *program, ori_mode mode, size_t max_batch,
                         plan_sizes *sizes) {
    measure_plan(&program->plans[mode][true], ori_min(max_batch, program->few_rows[mode]), sizes);
    if (max_batch > program->few_rows[mode]) {
        measure_plan(&program->plans[mode][false], max_batch, sizes);
    }
}

static void lay_out_gradients(const ori_program *program, const plan_sizes *sizes, arena *memory,
                              ori_gradients *gradients) {
    const ori_graph *graph = &program->graph;
    ALLOCATE(memory, gradients->parameters, graph->parameter_count);
    ALLOCATE(memory, gradients->steps, 2 * graph->node_count);
    ALLOCATE(memory, gradients->needs_gradient, graph->node_count);
    ALLOCATE(memory, gradients->has_gradient, sizes->buffers);
    ALLOCATE(memory, gradients->absmax, sizes->buffers);
    ALLOCATE(memory, gradients->batch_state, program->offsets[graph->node_count].batch_state);
    ALLOCATE(memory, gradients->partial_gradients, sizes->partial_gradients);
    ALLOCATE(memory, gradients->transposed_weights, sizes->transposed_weights);
    ALLOCATE(memory, gradients->pending, graph->weights_size);
    ALLOCATE(memory, gradients->stored, graph->weights_size);
    for (size_t i = 0; i < graph->parameter_count; i++) {
        const ori_parameter_layout *layout = &graph->parameters[i]->layout;
        uint32_t *row_set = nullptr;
        if (layout->role == ORI_SPARSE) {
            ALLOCATE(memory, row_set, ori_get_row_set_size(layout->outputs.count));
        }
        if (row_set) {
            gradients->parameters[i].row_set = row_set;
        }
    }
}

/* A packed example is read in whole vectors, so each arena has ORI_PAD floats to spare. */
static void lay_out(ori_executor *executor, arena *memory) {
    size_t thread_count = ori_pool_size(executor->backend.pool);
    const ori_program *program = executor->program;
    const ori_graph *graph = &program->graph;
    size_t rows = executor->max_batch;
    bool trains = executor->mode == ORI_TRAIN;
    plan_sizes sizes = {};
    measure_mode(program, executor->mode, rows, &sizes);
    if (trains) {
        measure_mode(program, ORI_PREDICT, rows, &sizes);
    }
    ori_executor_extras measured = {};
    ori_executor_extras *extras =
        ALLOCATE(memory, executor->extras, 1) ? executor->extras : &measured;
    ALLOCATE(memory, extras->offsets, graph->sequence_count * (rows + 1));
    ALLOCATE(memory, extras->bound_calls, trains ? 0 : graph->node_count);
    ALLOCATE(memory, extras->recurrent_state,
             executor->mode == ORI_STREAM
                 ? 2 * rows * program->offsets[graph->node_count].recurrent_state
                 : 0);
    if (trains) {
        lay_out_gradients(program, &sizes, memory, &extras->gradients);
    }
    ALLOCATE(memory, executor->arena, sizes.arena + ORI_PAD);
    size_t scratch_size = program->scratch_size + (trains ? ORI_GEMM_SCRATCH : 0) + ORI_PAD;
    executor->backend.scratch_stride = scratch_size + sizes.local_arena + ORI_PAD;
    ALLOCATE(memory, executor->backend.scratch, thread_count * executor->backend.scratch_stride);
    if (executor->backend.scratch) {
        extras->local_arenas = executor->backend.scratch + scratch_size;
    }
}

nn_status ori_executor_create(const ori_program *program, ori_mode mode, size_t max_batch,
                              ori_pool *pool, ori_executor *executor) {
    ORI_TRY(mode == ORI_STREAM ? ori_check_can_stream(&program->graph) : NN_OK);
    *executor =
        (ori_executor){program, mode, max_batch, {program->kernels, ori_choose_routing(), pool}};
    arena memory = {};
    lay_out(executor, &memory);
    ORI_TRY(ORI_NEW(memory.block, memory.used));
    lay_out(executor, &(arena){memory.block});
    return NN_OK;
}

void ori_executor_clear(ori_executor *executor) {
    ori_executor_extras *extras = executor->extras;
    if (!extras) {
        return;
    }
    for (size_t i = 0; extras->captures && i < executor->program->graph.node_count; i++) {
        ori_free(extras->captures[i]);
    }
    ori_free((void *)extras->captures);
    ori_free(extras); /* the start of the block */
}

bool ori_executor_create_in(const ori_program *program, float *memory, size_t floats,
                            ori_executor *executor) {
    size_t arena_size = program->plans[ORI_PREDICT][true].arena_size + ORI_PAD;
    if (program->graph.sequence_count || arena_size + program->scratch_size + ORI_PAD > floats) {
        return false;
    }
    executor->program = program;
    executor->mode = ORI_PREDICT;
    executor->max_batch = 1;
    executor->backend =
        (ori_backend){program->kernels, program->routing, .scratch = memory + arena_size};
    executor->arena = memory;
    executor->extras = nullptr;
    return true;
}
