/* The forward pass. */
#include "runtime/steps.h"

static float *find_capture(const ori_executor *executor, const ori_buffer *buffer) {
    return executor->extras->captures[buffer - executor->plan->buffers];
}

/* Runs a bound step, and fills the copies of its values that a caller has asked for. */
static void run_and_capture(const ori_executor *executor, const ori_step *step, ori_call *call) {
    float *preactivation =
        step->activation.function && !step->saved
            ? find_capture(executor, executor->plan->values[step->node->output.index])
            : nullptr;
    call->epilogue.saved =
        preactivation ? preactivation + call->first_offset : call->epilogue.saved;
    ori_run_call(call, false);
    ori_matrix copy = call->y.matrix;
    copy.data = find_capture(executor, step->y.buffer);
    if (copy.data) {
        copy.data += call->first_offset;
        call->backend->kernels->copy(&call->y.matrix, &copy, false);
    }
}

/* With no feeds the inputs are there already. */
ORI_ALWAYS_INLINE bool run_step(const ori_executor *executor, const ori_slice *slice,
                                const ori_step *step, ori_call *call) {
    if (!step->node->input_count && (!call->feeds || step->y.buffer == executor->borrowed_buffer)) {
        return true;
    }
    ori_bind_step(executor, slice, step, call);
    if (executor->extras && executor->extras->captures) {
        run_and_capture(executor, step, call);
    } else {
        ori_run_call(call, false);
    }
    return ori_absmax_is_finite(call->backend->absmax);
}

static size_t run_steps(const ori_executor *executor, const ori_slice *slice, size_t first,
                        size_t end, ori_backend *backend) {
    ori_call call;
    ori_start_call(executor, slice, backend, &call);
    while (first < end && run_step(executor, slice, &executor->plan->steps[first], &call)) {
        first++;
    }
    return first;
}

static void compute_statistics(ori_executor *executor, const ori_step *step) {
    ori_slice batch = ori_get_whole_batch(executor);
    ori_call call;
    ori_start_call(executor, &batch, &executor->backend, &call);
    ori_bind_step(executor, &batch, step, &call);
    step->node->op->statistics->compute(&call, false);
}

/* Returns the index of the step that overflowed, or else the group's end. A batch that runs again
 * keeps its statistics and its absmax values. */
static size_t run_group(ori_executor *executor, const ori_group *group) {
    const ori_plan *plan = executor->plan;
    const ori_step *first = &plan->steps[group->first_step];
    bool records = executor->batch.is_training && executor->batch.feeds;
    if (records && first->node->op->statistics) {
        compute_statistics(executor, first);
    }
    executor->backend.absmax = 0;
    ori_slice batch = ori_get_whole_batch(executor);
    size_t stop =
        first->is_intra_operator
            ? run_steps(executor, &batch, group->first_step, group->end_step, &executor->backend)
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): this mode has extras */
            : ori_run_shards(executor, group, executor->extras->shard_count, false, run_steps);
    for (const ori_step *step = first; records && step < plan->steps + group->end_step; step++) {
        executor->extras->gradients.absmax[step->y.buffer - plan->buffers] =
            executor->backend.absmax;
    }
    return stop;
}

static __attribute__((cold)) nn_status report_overflow(const ori_executor *executor,
                                                       const ori_node *node) {
    const ori_batch *batch = &executor->batch;
    for (size_t i = 0; batch->feeds && i < executor->program->graph.input_count; i++) {
        ori_source source = batch->feeds[i].source;
        if (node->input_count) { /* the scaled values were finite, or they were borrowed */
            source.centers = nullptr;
        }
        ORI_TRY(ori_check_source(&source, SIZE_MAX, batch->rows,
                                 ori_get_input_label(&executor->program->graph, i)));
    }
    return ORI_FAIL(
        NN_ERROR_DIVERGED,
        "layer %s (%s) overflowed: the inputs are too large for the weights, or training "
        "diverged",
        node->path, node->op->kind.name);
}

/* Binding would take a sixth of a small model's time for one row. Only the inputs move. */
static size_t run_bound_steps(ori_executor *executor) {
    const ori_plan *plan = executor->plan;
    ori_executor_extras *extras = executor->extras;
    ori_slice row = {0, 1};
    for (size_t i = 0; extras->bound_plan != plan && i < plan->forward_step_count; i++) {
        ori_start_call(executor, &row, &executor->backend, &extras->bound_calls[i]);
        ori_bind_step(executor, &row, &plan->steps[i], &extras->bound_calls[i]);
    }
    extras->bound_plan = plan;
    for (size_t i = executor->borrowed_buffer != nullptr; i < plan->forward_step_count; i++) {
        ori_call *call = &extras->bound_calls[i];
        const ori_step *step = &plan->steps[i];
        call->feeds = executor->batch.feeds;
        if (i == 0) {
            ori_bind(executor, &row, &step->y, &call->y);
        } else if (step->x->buffer == plan->values[0]) {
            ori_bind(executor, &row, step->x, call->x);
        }
        ori_run_call(call, false);
        if (!ori_absmax_is_finite(executor->backend.absmax)) {
            return i;
        }
    }
    return plan->forward_step_count;
}

static nn_status run_plan(ori_executor *executor) {
    const ori_plan *plan = executor->plan;
    if (plan->is_for_few_rows && !executor->batch.is_training) { /* no work between the steps */
        executor->backend.absmax = 0;
        ori_slice batch = ori_get_whole_batch(executor);
        bool is_bound = batch.rows == 1 && executor->mode != ORI_TRAIN && executor->extras &&
                        !executor->extras->captures && !executor->batch.is_ragged &&
                        !executor->batch.length_offsets;
        size_t stop =
            is_bound ? run_bound_steps(executor)
                     : run_steps(executor, &batch, 0, plan->forward_step_count, &executor->backend);
        return stop < plan->forward_step_count ? report_overflow(executor, plan->steps[stop].node)
                                               : NN_OK;
    }
    for (const ori_group *group = plan->groups; group < plan->groups + plan->forward_group_count;
         group++) {
        size_t stop = run_group(executor, group);
        if (stop < group->end_step) {
            return report_overflow(executor, plan->steps[stop].node);
        }
    }
    return NN_OK;
}

/* Derives the other sequences' offsets from the inputs', and returns the fraction of the inputs'
 * steps that are not padding. */
static double derive_offsets(const ori_executor *executor) {
    const ori_graph *graph = &executor->program->graph;
    size_t rows = executor->batch.rows;
    size_t steps = 0;
    size_t full_steps = 0;
    for (size_t k = 0; k < graph->sequence_count; k++) {
        const ori_sequence *sequence = graph->sequences[k];
        size_t *offsets = ori_get_offsets(executor, sequence);
        if (!sequence->parent) {
            steps += offsets[rows];
            full_steps += rows * graph->inputs[sequence->input].value->shape.sizes[0];
            continue;
        }
        const size_t *parent = ori_get_offsets(executor, sequence->parent);
        for (size_t i = 0; i < rows; i++) {
            offsets[i + 1] =
                offsets[i] + ori_apply_length_rule(&sequence->rule, parent[i + 1] - parent[i]);
        }
    }
    return (double)steps / (double)ori_max(1, full_steps);
}

/* The partition depends on the shapes and the lengths alone, and fixes the order of every sum. */
static void partition_batch(const ori_executor *executor) {
    const ori_plan *plan = executor->plan;
    ori_executor_extras *extras = executor->extras;
    size_t rows = executor->batch.rows;
    double fraction = extras->length_fraction =
        executor->batch.is_ragged ? derive_offsets(executor) : 1;
    if (plan->batch_parallel_work) {
        extras->micro_batch_size = ori_min((size_t)((double)plan->micro_batch_size / fraction),
                                           ori_get_local_capacity(plan, SIZE_MAX));
        extras->shard_count =
            ori_count_shards(rows, (size_t)((double)(rows * plan->batch_parallel_work) * fraction),
                             extras->micro_batch_size);
    }
}

static bool are_consecutive(const ori_source *source, size_t rows) {
    for (size_t i = 1; source->order && i < rows; i++) {
        if (ori_source_row(source, i) != ori_source_row(source, 0) + i) {
            return false;
        }
    }
    return true;
}

/* The first GEMM reads the caller's rows where they lie, if they need no conversion. A value that
 * is not finite then shows in its output. */
static void borrow_input(ori_executor *executor) {
    const ori_batch *batch = &executor->batch;
    const ori_source *source = &batch->feeds->source;
    const ori_array *array = source->array;
    executor->borrowed_buffer = nullptr;
    if (batch->may_borrow && executor->program->can_borrow_input && !source->centers &&
        !batch->feeds->lows && array->type == NN_F32 && array->stride <= ORI_MAX_WIDTH &&
        are_consecutive(source, batch->rows)) {
        executor->borrowed_buffer = executor->plan->values[0];
        executor->borrowed = (ori_matrix){(float *)ori_array_row(array, ori_source_row(source, 0)),
                                          batch->rows, array->columns, array->stride};
    }
}

/* Sets the state of some streams to what their latest step left, or else to zeros. */
static void set_streams(const ori_executor *executor, size_t first, size_t count, bool advances) {
    const ori_program *program = executor->program;
    size_t total = program->offsets[program->graph.node_count].recurrent_state;
    for (size_t i = 0; i < program->graph.node_count; i++) {
        size_t size = program->graph.nodes[i]->requirements.recurrent_state;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): this mode has extras */
        float *state = executor->extras->recurrent_state +
                       program->offsets[i].recurrent_state * executor->max_batch + first * size;
        if (size && advances) {
            memcpy(state, state + total * executor->max_batch, count * size * sizeof(float));
        } else if (size) {
            memset(state, 0, count * size * sizeof(float));
        }
    }
}

void ori_executor_reset_streams(ori_executor *executor, size_t first, size_t count) {
    set_streams(executor, first, count, false);
}

nn_status ori_executor_forward(ori_executor *executor, const ori_batch *batch) {
    const ori_program *program = executor->program;
    ori_mode mode =
        executor->mode == ORI_TRAIN && !batch->is_training ? ORI_PREDICT : executor->mode;
    if (executor->mode == ORI_TRAIN) {
        ori_store_gradients(executor);
        memset((void *)executor->extras->gradients.seeds, 0,
               program->graph.output_count * sizeof(ori_value *));
    }
    /* Field by field: a wide load of what the caller has just stored would stall. */
    executor->batch.feeds = batch->feeds;
    executor->batch.rows = batch->rows;
    executor->batch.is_training = batch->is_training;
    executor->batch.is_ragged = batch->is_ragged;
    executor->batch.may_borrow = batch->may_borrow;
    executor->batch.rng_key = batch->rng_key;
    executor->batch.length_offsets = batch->length_offsets;
    executor->plan = ori_choose_plan(program, mode, batch->rows);
    executor->capacity = executor->plan->is_for_few_rows
                             ? ori_min(executor->max_batch, program->few_rows[mode])
                             : executor->max_batch;
    borrow_input(executor);
    if (executor->extras) {
        ori_pool_start_pass(executor->backend.pool, 2 * batch->rows + batch->is_training);
        partition_batch(executor);
    }
    if (program->packed_weights) {
        ori_program_pack_weights(program, &executor->backend);
    }
    nn_status status = run_plan(executor);
    executor->batch.feeds = nullptr;
    if (!status && mode == ORI_STREAM) {
        set_streams(executor, 0, batch->rows, true);
    }
    return status;
}

ori_tensor ori_executor_get_value(const ori_executor *executor, const ori_value *value) {
    const ori_plan *plan = executor->plan;
    ori_slice batch = ori_get_whole_batch(executor);
    ori_operand operand = ori_make_operand(plan, value, plan->values[value->index]);
    ori_tensor tensor;
    ori_bind(executor, &batch, &operand, &tensor);
    return tensor;
}

nn_status ori_executor_inspect(ori_executor *executor, const ori_value *value, ori_tensor *tensor) {
    const ori_plan *plan = executor->plan;
    const ori_buffer *buffer = plan->values[value->index];
    ori_executor_extras *extras = executor->extras;
    if (buffer->is_kept) {
        *tensor = ori_executor_get_value(executor, value);
        return NN_OK;
    }
    ORI_TRY(extras->captures ? NN_OK : ORI_NEW(extras->captures, plan->graph->node_count));
    float **capture = &extras->captures[buffer - plan->buffers];
    if (!*capture) {
        ORI_TRY(ORI_NEW(*capture, executor->max_batch * buffer->size + ORI_PAD));
        ORI_TRY(run_plan(executor));
    }
    ori_slice batch = ori_get_whole_batch(executor);
    ori_operand operand = ori_make_operand(plan, value, nullptr);
    ori_bind(executor, &batch, &operand, tensor);
    tensor->matrix.data = *capture;
    return NN_OK;
}
