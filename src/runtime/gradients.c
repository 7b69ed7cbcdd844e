/* The parameters' gradients between a backward pass and the optimizer's step.
 *
 * A deferred gradient is most often formed by the step itself, which updates the weights from each
 * tile while it is in cache. It is stored only if it is read, clipped, tied or accumulated, and has
 * the same bits either way. */
#include "runtime/steps.h"

/* The rows of a sparse parameter that are fetched before their turn. */
static constexpr size_t PREFETCH_ROWS = 12;

static ori_gradient_state *get_state(const ori_executor *executor, const ori_parameter *parameter) {
    return &executor->extras->gradients.parameters[parameter->index];
}

bool ori_has_gradient(const ori_executor *executor, const ori_parameter *parameter) {
    const ori_gradient_state *state = get_state(executor, parameter);
    return state->is_deferred || state->is_pending || state->is_stored;
}

/* The same update, on blocks that start at a parameter. */
static ori_update offset_update(const ori_update *update, const ori_parameter *parameter) {
    ori_update result = *update;
    result.w += parameter->offset;
    result.m = result.m ? result.m + parameter->offset : nullptr;
    result.v = result.v ? result.v + parameter->offset : nullptr;
    return result;
}

/* The update that adds to a parameter's stored gradient, which it then has. */
static ori_update start_storing(const ori_executor *executor, const ori_parameter *parameter) {
    ori_gradient_state *state = get_state(executor, parameter);
    ori_rule rule = state->is_stored || state->row_set ? ORI_ADD : ORI_STORE;
    state->is_stored = true;
    return (ori_update){rule, executor->extras->gradients.stored + parameter->offset};
}

/* Forms a step's deferred gradients for the updates of the groups or, with NULL, stores them. */
static void form_gradients(ori_executor *executor, size_t index, const ori_update *updates) {
    const ori_node *node = executor->plan->steps[index].node;
    ori_gradient_sink sinks[ORI_MAX_NODE_PARAMETERS];
    for (size_t i = 0; i < node->parameter_count; i++) {
        const ori_parameter *parameter = node->parameters[i];
        sinks[i].update = updates ? offset_update(&updates[parameter->group], parameter)
                                  : start_storing(executor, parameter);
        sinks[i].row_set = get_state(executor, parameter)->row_set;
        get_state(executor, parameter)->is_deferred = false;
    }
    const ori_step *step = &executor->plan->steps[index];
    ori_slice batch = ori_get_whole_batch(executor);
    ori_call call;
    ori_start_call(executor, &batch, &executor->backend, &call);
    call.node = node;
    ori_bind(executor, &batch, step->x, call.x);
    ori_bind(executor, &batch, &step->dy, &call.dy);
    node->op->form_gradients(&call, sinks);
    executor->extras->gradients.steps[index].is_deferred = false;
}

static void store_pending(ori_executor *executor, const ori_parameter *parameter) {
    if (get_state(executor, parameter)->is_pending) {
        ori_update update = start_storing(executor, parameter);
        ori_apply_update(&executor->backend,
                         executor->extras->gradients.pending + parameter->offset, parameter->size,
                         &update);
        get_state(executor, parameter)->is_pending = false;
    }
}

float *ori_store_gradients(ori_executor *executor) {
    ori_gradients *gradients = &executor->extras->gradients;
    if (gradients->has_unstored) {
        const ori_plan *plan = executor->plan;
        for (size_t index = plan->forward_step_count; index < plan->step_count; index++) {
            if (gradients->steps[index].is_deferred) {
                form_gradients(executor, index, nullptr);
            }
        }
        for (size_t i = 0; i < plan->graph->parameter_count; i++) {
            store_pending(executor, plan->graph->parameters[i]);
        }
        gradients->has_unstored = false;
    }
    return gradients->stored;
}

/* A stored gradient is one run of the block or, for a sparse parameter, the rows in its set. */
typedef struct run_list {
    size_t count, length, offset;
    const uint32_t *rows;
} run_list;

static run_list list_runs(const ori_executor *executor, const ori_parameter *parameter) {
    const uint32_t *set = get_state(executor, parameter)->row_set;
    return set ? (run_list){set[0], ori_padded(parameter->layout.inputs.extent), parameter->offset,
                            set + 1}
               : (run_list){1, parameter->size, parameter->offset};
}

static size_t get_run_start(const run_list *runs, size_t index) {
    return runs->offset + ori_row_at(runs->rows, index) * runs->length;
}

typedef struct sparse_job {
    const float *stored;
    run_list runs;
    const ori_update *update;
} sparse_job;

static void update_rows(const void *argument, const ori_region *region, ori_backend *backend) {
    const sparse_job *job = argument;
    const ori_update *update = job->update;
    for (size_t i = region->row; i < region->row + region->rows; i++) {
        size_t start = get_run_start(&job->runs, i);
        size_t later = get_run_start(&job->runs, ori_min(i + PREFETCH_ROWS, job->runs.count - 1));
        for (size_t at = later; at < later + ori_min(job->runs.length, (size_t)8 * ORI_PAD);
             at += ORI_PAD) {
            __builtin_prefetch(job->stored + at);
            __builtin_prefetch(update->w + at);
            __builtin_prefetch((update->m ? update->m : update->w) + at);
            __builtin_prefetch((update->v ? update->v : update->w) + at);
        }
        backend->kernels->update(update,
                                 &(ori_gradient_run){start, job->stored + start, job->runs.length});
    }
}

static void apply_gradient(ori_executor *executor, const ori_parameter *parameter,
                           const ori_update *update) {
    const ori_gradients *gradients = &executor->extras->gradients;
    const ori_gradient_state *state = get_state(executor, parameter);
    if (state->row_set) {
        sparse_job job = {gradients->stored, list_runs(executor, parameter), update};
        ori_run_row_blocks(&executor->backend, job.runs.count, job.runs.length, update_rows, &job);
        return;
    }
    if (state->is_stored) {
        store_pending(executor, parameter);
    }
    ori_update own = offset_update(update, parameter);
    ori_apply_update(&executor->backend,
                     (state->is_stored ? gradients->stored : gradients->pending) +
                         parameter->offset,
                     parameter->size, &own);
}

static float *get_batch_state(const ori_executor *executor, size_t node_index) {
    return executor->extras->gradients.batch_state +
           executor->program->offsets[node_index].batch_state;
}

void ori_apply_gradients(ori_executor *executor, const ori_update *updates) {
    const ori_program *program = executor->program;
    const ori_graph *graph = &program->graph;
    const ori_gradients *gradients = &executor->extras->gradients;
    for (size_t i = 0; program->has_statistics && i < graph->node_count; i++) {
        const ori_node *node = graph->nodes[i];
        if (node->op->statistics && ori_node_requires_gradient(node) &&
            ori_has_gradient(executor, node->parameters[0])) {
            node->op->statistics->commit(node, get_batch_state(executor, i), program->weights);
        }
    }
    const ori_plan *plan = executor->plan;
    for (size_t index = gradients->has_unstored ? plan->forward_step_count : SIZE_MAX;
         plan && index < plan->step_count; index++) {
        const ori_node *node = plan->steps[index].node;
        if (gradients->steps[index].is_deferred && ori_node_requires_gradient(node)) {
            const ori_gradient_state *state = get_state(executor, node->parameters[0]);
            bool is_whole =
                node->parameters[0]->use_count == 1 && !state->is_stored && !state->row_set;
            form_gradients(executor, index, is_whole ? updates : nullptr);
        }
    }
    for (size_t i = graph->parameter_count; i-- > 0;) {
        const ori_parameter *parameter = graph->parameters[i];
        if (ori_requires_gradient(parameter) && ori_has_gradient(executor, parameter)) {
            apply_gradient(executor, parameter, &updates[parameter->group]);
        }
    }
}

static void clear_rows(const ori_executor *executor, const ori_parameter *parameter) {
    float *stored = executor->extras->gradients.stored;
    uint32_t *set = get_state(executor, parameter)->row_set;
    uint32_t *flags = set + 1 + parameter->layout.outputs.count;
    run_list runs = list_runs(executor, parameter);
    for (size_t i = 0; i < runs.count; i++) {
        memset(stored + get_run_start(&runs, i), 0, runs.length * sizeof(float));
        flags[set[1 + i]] = 0;
        size_t later = ori_min(i + PREFETCH_ROWS, runs.count - 1);
        __builtin_prefetch(stored + get_run_start(&runs, later));
        __builtin_prefetch(flags + set[1 + later]);
    }
    set[0] = 0;
}

void ori_clear_gradients(ori_executor *executor) {
    const ori_graph *graph = &executor->program->graph;
    ori_gradients *gradients = &executor->extras->gradients;
    for (size_t i = 0; i < graph->parameter_count; i++) {
        ori_gradient_state *state = &gradients->parameters[i];
        *state = (ori_gradient_state){.row_set = state->row_set};
        if (state->row_set) {
            clear_rows(executor, graph->parameters[i]);
        }
    }
    for (size_t i = 0; gradients->has_unstored && i < executor->plan->step_count; i++) {
        gradients->steps[i].is_deferred = false;
    }
    for (size_t i = 0; executor->program->has_statistics && i < graph->node_count; i++) {
        if (graph->nodes[i]->op->statistics) {
            graph->nodes[i]->op->statistics->discard(graph->nodes[i], get_batch_state(executor, i));
        }
    }
    gradients->has_unstored = false;
    gradients->bound = 0;
}

void ori_ensure_gradient(ori_executor *executor, const ori_parameter *parameter) {
    float *stored = ori_store_gradients(executor);
    ori_gradient_state *state = get_state(executor, parameter);
    if (!state->is_stored && !state->row_set) {
        memset(stored + parameter->offset, 0, parameter->size * sizeof(float));
    }
    state->is_stored = true;
}

void ori_find_gradient_rows(ori_executor *executor, const ori_parameter *parameter) {
    uint32_t *set = get_state(executor, parameter)->row_set;
    const float *stored = executor->extras->gradients.stored + parameter->offset;
    for (size_t i = 0; set && i < parameter->size; i++) {
        if (stored[i] != 0) {
            ori_row_set_add(set, parameter->layout.outputs.count,
                            i / ori_padded(parameter->layout.inputs.extent));
        }
    }
}

double ori_compute_gradient_norm(ori_executor *executor) {
    const ori_graph *graph = &executor->program->graph;
    const float *stored = ori_store_gradients(executor);
    double squares = 0;
    for (size_t i = 0; i < graph->parameter_count; i++) {
        const ori_parameter *parameter = graph->parameters[i];
        run_list runs = list_runs(executor, parameter);
        bool counts = ori_requires_gradient(parameter) && ori_has_gradient(executor, parameter);
        for (size_t k = 0; counts && k < runs.count; k++) {
            squares += executor->backend.kernels->sum_squares(stored + get_run_start(&runs, k),
                                                              runs.length);
        }
    }
    return sqrt(squares);
}

/* One all-reduce spans all the gradients, so whatever lies between them is zeroed. */
nn_status ori_all_reduce_gradients(ori_executor *executor) {
    const ori_graph *graph = &executor->program->graph;
    float *stored = ori_store_gradients(executor);
    size_t start = graph->weights_size;
    size_t end = 0;
    for (size_t i = 0; i < graph->parameter_count; i++) {
        const ori_parameter *parameter = graph->parameters[i];
        if (ori_requires_gradient(parameter)) {
            ori_ensure_gradient(executor, parameter);
            start = ori_min(start, parameter->offset);
            end = parameter->offset + parameter->size;
        } else if (start < end) {
            memset(stored + parameter->offset, 0, parameter->size * sizeof(float));
        }
    }
    ORI_TRY(ori_all_reduce(executor->extras->communicator, stored + start, NN_F32,
                           end > start ? end - start : 0));
    for (size_t i = 0; i < graph->parameter_count; i++) {
        ori_find_gradient_rows(executor, graph->parameters[i]);
    }
    return NN_OK;
}
