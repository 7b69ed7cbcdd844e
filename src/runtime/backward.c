/* The backward pass. It computes and checks every gradient of a value that the parameters need. The
 * parameters' own gradients are summed as it goes, or deferred to runtime/gradients.c. */
#include "runtime/steps.h"

/* The floats of partial gradients that stay in the first cache while every shard's are added. */
static constexpr size_t REDUCTION_BLOCK = 1024;

static ori_gradients *get_gradients(const ori_executor *executor) {
    return &executor->extras->gradients;
}

static ori_tensor bind_gradient(const ori_executor *executor, const ori_value *value) {
    ori_slice batch = ori_get_whole_batch(executor);
    ori_operand operand =
        ori_make_operand(executor->plan, value, executor->plan->gradients[value->index]);
    ori_tensor tensor;
    ori_bind(executor, &batch, &operand, &tensor);
    return tensor;
}

static size_t get_buffer_index(const ori_executor *executor, const ori_value *value) {
    return (size_t)(executor->plan->gradients[value->index] - executor->plan->buffers);
}

ori_tensor ori_executor_get_gradient(ori_executor *executor, const ori_value *value) {
    ori_store_gradients(executor); /* deferred ones depend on what is about to be overwritten */
    return bind_gradient(executor, value);
}

void ori_executor_seed(ori_executor *executor, size_t output, const ori_value *value,
                       ori_absmax absmax) {
    get_gradients(executor)->seeds[output] = value;
    if (value) {
        get_gradients(executor)->absmax[get_buffer_index(executor, value)] = absmax;
    }
}

/* ---- Which steps this pass needs ---- */

static void find_needed_values(const ori_executor *executor, bool learns) {
    const ori_graph *graph = &executor->program->graph;
    ori_gradients *gradients = get_gradients(executor);
    for (size_t i = 0; i < graph->node_count; i++) {
        const ori_node *node = graph->nodes[i];
        bool is_needed = node->input_count ? learns && ori_node_requires_gradient(node)
                                           : gradients->computes_inputs;
        for (size_t k = 0; k < node->input_count; k++) {
            is_needed |= gradients->needs_gradient[node->inputs[k]->index];
        }
        gradients->needs_gradient[i] = is_needed && node->output.dtype == ORI_FLOAT32;
    }
}

/* Follows the gradients from the seeds. The first step to reach a buffer overwrites it. */
static void find_needed_steps(const ori_executor *executor, bool learns) {
    const ori_plan *plan = executor->plan;
    ori_gradients *gradients = get_gradients(executor);
    find_needed_values(executor, learns);
    memset(gradients->has_gradient, 0, plan->buffer_count * sizeof(bool));
    for (size_t i = 0; i < plan->graph->output_count; i++) {
        if (gradients->seeds[i]) {
            gradients->has_gradient[get_buffer_index(executor, gradients->seeds[i])] = true;
        }
    }
    for (size_t index = plan->forward_step_count; index < plan->step_count; index++) {
        const ori_step *step = &plan->steps[index];
        ori_step_state *state = &gradients->steps[index];
        bool is_reached = gradients->has_gradient[step->dy.buffer - plan->buffers];
        *state = (ori_step_state){.learns = is_reached && learns &&
                                            ori_node_requires_gradient(step->node),
                                  .is_deferred = state->is_deferred};
        for (size_t i = 0; is_reached && i < step->node->input_count; i++) {
            if (step->dx[i].buffer && gradients->needs_gradient[step->targets[i]->index]) {
                bool *has_gradient = &gradients->has_gradient[step->dx[i].buffer - plan->buffers];
                state->needs_dx |= 1U << i;
                state->accumulates_dx |= (unsigned)*has_gradient << i;
                *has_gradient = true;
            }
        }
    }
}

static bool sums_gradients(const ori_executor *executor, size_t index) {
    return get_gradients(executor)->steps[index].learns &&
           !executor->plan->steps[index].defers_gradients;
}

static bool is_needed(const ori_executor *executor, size_t index) {
    return get_gradients(executor)->steps[index].needs_dx || sums_gradients(executor, index);
}

/* ---- Running them ---- */

static void bind_step(const ori_executor *executor, const ori_slice *slice, size_t index,
                      ori_call *call) {
    const ori_step *step = &executor->plan->steps[index];
    const ori_gradients *gradients = get_gradients(executor);
    const ori_step_state *state = &gradients->steps[index];
    ori_bind_step(executor, slice, step, call);
    ori_bind(executor, slice, &step->dy, &call->dy);
    for (size_t i = 0; i < step->node->input_count; i++) {
        ori_operand dx = step->dx[i];
        dx.buffer = state->accumulates_dx >> i & 1 ? step->temporaries[i]
                    : state->needs_dx >> i & 1     ? dx.buffer
                                                   : nullptr;
        ori_bind(executor, slice, &dx, &call->dx[i]);
    }
    call->gradients = slice->partial_gradients && sums_gradients(executor, index)
                          ? slice->partial_gradients + step->gradient_offset
                          : nullptr;
    call->transposed_weights =
        step->defers_gradients ? nullptr : gradients->transposed_weights + step->transposed_offset;
}

static void run_step(const ori_executor *executor, const ori_slice *slice, size_t index,
                     ori_call *call) {
    const ori_step *step = &executor->plan->steps[index];
    const ori_step_state *state = &get_gradients(executor)->steps[index];
    bool passes_gradient = ori_has_trait(step->node, ORI_PASSES_GRADIENT);
    bind_step(executor, slice, index, call);
    if (!passes_gradient) {
        ori_run_call(call, true);
    }
    unsigned copied = passes_gradient ? state->needs_dx : state->accumulates_dx;
    for (size_t i = 0; copied >> i; i++) {
        if (copied >> i & 1) {
            ori_tensor sum;
            ori_bind(executor, slice, &step->dx[i], &sum);
            ori_copy(call->backend, &(passes_gradient ? &call->dy : &call->dx[i])->matrix,
                     &sum.matrix, state->accumulates_dx >> i & 1);
        }
    }
}

static size_t run_steps(const ori_executor *executor, const ori_slice *slice, size_t first,
                        size_t end, ori_backend *backend) {
    ori_call call;
    ori_start_call(executor, slice, backend, &call);
    for (size_t index = first; index < end; index++) {
        if (is_needed(executor, index)) {
            run_step(executor, slice, index, &call);
        }
        if (!ori_absmax_is_finite(backend->absmax)) {
            return index;
        }
    }
    return end;
}

/* Binds a step for the whole batch, but only the node and its state: its buffers may be local. */
static ori_call bind_node(ori_executor *executor, size_t index) {
    ori_slice batch = ori_get_whole_batch(executor);
    ori_call call = {executor->plan->steps[index].node};
    ori_start_call(executor, &batch, &executor->backend, &call);
    ori_bind_node_state(executor, &batch, &call);
    return call;
}

/* All shards read one transposed copy. A first parameter needs it only for dx. */
static void transpose_weights(ori_executor *executor, size_t index) {
    const ori_step *step = &executor->plan->steps[index];
    const ori_node *node = step->node;
    bool needs_dx = get_gradients(executor)->steps[index].needs_dx;
    float *transposed = get_gradients(executor)->transposed_weights + step->transposed_offset;
    ori_call call = bind_node(executor, index);
    if (node->op->packing && needs_dx) {
        node->op->packing->transpose(&call, transposed);
    }
    for (size_t i = !needs_dx; !node->op->packing && i < node->parameter_count; i++) {
        if (node->transposed_offsets[i + 1] > node->transposed_offsets[i]) {
            ori_linear linear = ori_get_linear(&call, i);
            ori_transpose_weights(call.backend, &linear, transposed + node->transposed_offsets[i]);
        }
    }
}

static void compute_statistics(ori_executor *executor, size_t index) {
    const ori_step *step = &executor->plan->steps[index];
    ori_slice batch = ori_get_whole_batch(executor);
    ori_call call = bind_node(executor, index);
    ori_bind(executor, &batch, step->x, call.x);
    ori_bind(executor, &batch, &step->dy, &call.dy);
    step->node->op->statistics->compute(&call, true);
}

typedef struct reduction {
    const float *partial_gradients; /* the first shard's */
    size_t stride, shard_count;
    float *sums;
    bool accumulates;
} reduction;

/* The shards are added in their order, whichever thread does it. */
static void reduce_region(const void *argument, const ori_region *region, ori_backend *backend) {
    const reduction *job = argument;
    size_t end = (region->row + region->rows) * ORI_PAD;
    for (size_t at = region->row * ORI_PAD; at < end; at += REDUCTION_BLOCK) {
        ori_matrix sums = {job->sums + at, 1, ori_min(REDUCTION_BLOCK, end - at)};
        ori_absmax absmax = 0;
        for (size_t shard = 0; shard < job->shard_count; shard++) {
            ori_matrix terms = {(float *)job->partial_gradients + shard * job->stride + at};
            absmax = backend->kernels->copy(&terms, &sums, job->accumulates || shard > 0);
        }
        ori_track(backend, absmax);
    }
}

static void reduce(ori_backend *backend, const reduction *job, size_t floats) {
    ori_run_row_blocks(backend, job->shard_count ? floats / ORI_PAD : 0, ORI_PAD, reduce_region,
                       job);
}

/* Adds up the shards' partial gradients of one step, as its parameters' pending gradients. */
static void collect_gradients(ori_executor *executor, const ori_group *group, size_t index,
                              size_t shard_count) {
    const ori_node *node = executor->plan->steps[index].node;
    ori_gradients *gradients = get_gradients(executor);
    float *first = gradients->partial_gradients + executor->plan->steps[index].gradient_offset;
    if (node->op->packing) {
        reduce(&executor->backend,
               &(reduction){first + group->gradient_size, group->gradient_size, shard_count - 1,
                            first, true},
               ori_get_gradient_size(node));
        ori_call call = bind_node(executor, index);
        call.gradients = first;
        node->op->packing->unpack_gradient(&call);
        shard_count = 1;
    }
    for (size_t i = 0; i < node->parameter_count && ori_is_trainable(node->parameters[i]); i++) {
        const ori_parameter *parameter = node->parameters[i];
        bool *is_summed = &gradients->parameters[parameter->index].is_summed;
        reduce(&executor->backend,
               &(reduction){first + node->gradient_offsets[i], group->gradient_size, shard_count,
                            gradients->pending + parameter->offset, *is_summed},
               parameter->size);
        *is_summed = true;
    }
}

/* Runs the needed steps of a group, and returns the index of one that overflowed, or else the
 * group's end. The backend's absmax is then that of their dx. */
static size_t run_needed_steps(ori_executor *executor, const ori_group *group, size_t shard_count,
                               bool sums_any) {
    const ori_step *first = &executor->plan->steps[group->first_step];
    if (first->node->op->statistics && is_needed(executor, group->first_step)) {
        compute_statistics(executor, group->first_step);
    }
    executor->backend.absmax = 0;
    if (!first->is_intra_operator) {
        return ori_run_shards(executor, group, shard_count, sums_any, run_steps);
    }
    ori_slice batch = ori_get_whole_batch(executor);
    if (sums_any) {
        batch.partial_gradients = memset(get_gradients(executor)->partial_gradients, 0,
                                         group->gradient_size * sizeof(float));
    }
    return run_steps(executor, &batch, group->first_step, group->end_step, &executor->backend);
}

/* Raises `absmax` to that of the gradients that it sums. */
static nn_status run_group(ori_executor *executor, const ori_group *group, ori_absmax *absmax) {
    const ori_plan *plan = executor->plan;
    ori_gradients *gradients = get_gradients(executor);
    bool needs_any = false;
    bool sums_any = false;
    for (size_t index = group->first_step; index < group->end_step; index++) {
        needs_any |= is_needed(executor, index);
        sums_any |= sums_gradients(executor, index);
        if (group->transposed_size && is_needed(executor, index) &&
            !plan->steps[index].defers_gradients) {
            transpose_weights(executor, index);
        }
    }
    if (!needs_any) {
        return NN_OK;
    }
    size_t shard_count =
        plan->steps[group->first_step].is_intra_operator
            ? 1
            : ori_count_group_shards(group, executor->extras->shard_count, executor->batch.rows,
                                     executor->extras->length_fraction);
    size_t stop = run_needed_steps(executor, group, shard_count, sums_any);
    if (stop < group->end_step) {
        const ori_node *node = plan->steps[stop].node;
        return ORI_FAIL(NN_ERROR_DIVERGED,
                        "the gradient overflowed in layer %s (%s): " ORI_DIVERGED_ADVICE,
                        node->path, node->op->kind.name);
    }
    ori_absmax of_dx = executor->backend.absmax;
    executor->backend.absmax = *absmax;
    for (size_t index = group->first_step; index < group->end_step; index++) {
        for (size_t i = 0; gradients->steps[index].needs_dx >> i; i++) {
            if (gradients->steps[index].needs_dx >> i & 1) {
                gradients->absmax[plan->steps[index].dx[i].buffer - plan->buffers] = of_dx;
            }
        }
        if (sums_gradients(executor, index)) {
            collect_gradients(executor, group, index, shard_count);
        }
    }
    *absmax = executor->backend.absmax;
    return NN_OK;
}

static nn_status run_plan(ori_executor *executor, bool learns, ori_absmax *absmax) {
    const ori_plan *plan = executor->plan;
    find_needed_steps(executor, learns);
    for (size_t i = plan->forward_group_count; i < plan->group_count; i++) {
        ORI_TRY(run_group(executor, &plan->groups[i], absmax));
    }
    return NN_OK;
}

/* A deferred gradient is a sum over lines of an input, or of 1, times dy. */
static double bound_deferred_gradient(const ori_executor *executor, const ori_step *step) {
    const ori_absmax *absmax = get_gradients(executor)->absmax;
    const ori_buffer *buffers = executor->plan->buffers;
    ori_absmax of_x =
        ori_has_trait(step->node, ORI_TAKES_IDS) ? 0 : absmax[step->x->buffer - buffers];
    return (double)ori_absmax_to_float(ori_absmax_merge(of_x, ori_absmax_from_float(1))) *
           ori_absmax_to_float(absmax[step->dy.buffer - buffers]) *
           (double)(executor->batch.rows * step->dy.layout->lines *
                    step->node->parameters[0]->use_count);
}

static void stage_statistics(const ori_executor *executor, const ori_node *node) {
    if (node->op->statistics) {
        node->op->statistics->stage(node,
                                    get_gradients(executor)->batch_state +
                                        executor->program->offsets[node->output.index].batch_state);
    }
}

/* Makes the pass's gradients count, now that it has succeeded. */
static void accept_gradients(const ori_executor *executor) {
    const ori_plan *plan = executor->plan;
    ori_gradients *gradients = get_gradients(executor);
    for (size_t index = plan->forward_step_count; index < plan->step_count; index++) {
        const ori_step *step = &plan->steps[index];
        if (!gradients->steps[index].learns) {
            continue;
        }
        gradients->steps[index].is_deferred = step->defers_gradients;
        for (size_t i = 0;
             i < step->node->parameter_count && ori_is_trainable(step->node->parameters[i]); i++) {
            ori_gradient_state *state = &gradients->parameters[step->node->parameters[i]->index];
            *(step->defers_gradients ? &state->is_deferred : &state->is_pending) = true;
        }
        stage_statistics(executor, step->node);
        gradients->has_unstored = true;
    }
}

nn_status ori_executor_backward(ori_executor *executor) {
    const ori_plan *plan = executor->plan;
    ori_gradients *gradients = get_gradients(executor);
    ori_store_gradients(executor);
    for (size_t i = 0; i < plan->graph->parameter_count; i++) {
        gradients->parameters[i].is_summed = false;
    }
    /* A caller who read the inputs' gradients after the pass before is likely to do so again. */
    gradients->computes_inputs = gradients->were_inputs_read;
    gradients->were_inputs_read = false;
    ori_absmax absmax = 0;
    ORI_TRY(run_plan(executor, true, &absmax));

    double bound = ori_absmax_is_finite(absmax) ? ori_absmax_to_float(absmax) : INFINITY;
    double deferred_bound = 0;
    for (size_t index = plan->forward_step_count; index < plan->step_count; index++) {
        if (gradients->steps[index].learns && plan->steps[index].defers_gradients) {
            deferred_bound =
                fmax(deferred_bound, bound_deferred_gradient(executor, &plan->steps[index]));
        }
    }
    bound = fmax(bound, deferred_bound) + gradients->bound;
    if (bound > ORI_GRADIENT_LIMIT) {
        return ORI_FAIL(NN_ERROR_DIVERGED,
                        "a gradient could reach %.2g, past the limit of %g: " ORI_DIVERGED_ADVICE,
                        bound, ORI_GRADIENT_LIMIT);
    }
    gradients->bound = bound;
    accept_gradients(executor);
    return NN_OK;
}

nn_status ori_executor_get_input_gradient(ori_executor *executor, const ori_value *input,
                                          ori_tensor *gradient) {
    ori_gradients *gradients = get_gradients(executor);
    if (!gradients->computes_inputs) {
        gradients->computes_inputs = true;
        nn_status status = run_plan(executor, false, &(ori_absmax){});
        gradients->computes_inputs = !status;
        ORI_TRY(status);
    }
    gradients->were_inputs_read = true;
    *gradient = bind_gradient(executor, input);
    if (!gradients->has_gradient[get_buffer_index(executor, input)]) {
        gradient->matrix.data = nullptr;
    }
    return NN_OK;
}

void ori_executor_skip_batch(ori_executor *executor) {
    ori_store_gradients(executor);
    const ori_plan *plan = executor->plan = &executor->program->plans[ORI_TRAIN][true];
    executor->batch = (ori_batch){.is_training = true};
    executor->borrowed_buffer = nullptr;
    for (size_t index = 0; index < plan->step_count; index++) {
        const ori_node *node = plan->steps[index].node;
        bool is_backward = index >= plan->forward_step_count;
        if (node->op->statistics) {
            ori_call call = bind_node(executor, index);
            call.x->matrix = (ori_matrix){executor->arena, 0, node->output.shape.channels};
            node->op->statistics->compute(&call, is_backward);
        }
        if (is_backward) {
            stage_statistics(executor, node);
        }
    }
}
