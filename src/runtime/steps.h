/* Running the steps of the current batch: what the forward and the backward pass have in common. */
#ifndef ORI_RUNTIME_STEPS_H
#define ORI_RUNTIME_STEPS_H

#include "runtime/executor.h"

#define ORI_ALWAYS_INLINE static inline __attribute__((always_inline))

/* The examples that a thread has in hand. */
typedef struct ori_slice {
    size_t first, rows;
    float *local_arena;
    size_t local_capacity;
    float *partial_gradients; /* its shard's, for the group */
} ori_slice;

/* The most rows in a micro-batch: short sequences go in larger ones. */
size_t ori_get_local_capacity(const ori_plan *plan, size_t max_batch);

/* The shards of a batch, and those of them that keep partial gradients for a group. The first never
 * falls as the rows or the work rise, and the second divides it. */
size_t ori_count_shards(size_t rows, size_t work, size_t micro_batch_size);
size_t ori_count_group_shards(const ori_group *group, size_t shard_count, size_t rows,
                              double length_fraction);

ORI_ALWAYS_INLINE float *ori_locate(const ori_executor *executor, const ori_slice *slice,
                                    const ori_buffer *buffer, size_t floats_before) {
    if (!buffer) {
        return nullptr;
    }
    return buffer->is_local ? slice->local_arena + buffer->offset * slice->local_capacity
                            : executor->arena + buffer->offset * executor->capacity + floats_before;
}

/* Sets a tensor to a slice of an operand, and returns the floats of the batch that lie before it.
 */
ORI_ALWAYS_INLINE size_t ori_bind(const ori_executor *executor, const ori_slice *slice,
                                  const ori_operand *operand, ori_tensor *tensor) {
    const ori_tensor_layout *layout = operand->layout;
    size_t first_line = slice->first * layout->lines;
    size_t lines = slice->rows * layout->lines;
    tensor->layout = layout;
    tensor->offsets = nullptr;
    if (operand->sequence && executor->batch.is_ragged) {
        tensor->offsets = ori_get_offsets(executor, operand->sequence) + slice->first;
        first_line = layout->is_packed ? first_line : tensor->offsets[0];
        lines = ori_get_first_line(tensor, slice->rows);
    }
    size_t before = first_line * layout->stride;
    tensor->matrix = (ori_matrix){ori_locate(executor, slice, operand->buffer, before), lines,
                                  layout->columns, layout->stride};
    if (operand->buffer && operand->buffer == executor->borrowed_buffer) {
        tensor->matrix = executor->borrowed;
    }
    return before;
}

/* Sets the parts of a call that are the same for every step. It is set field by field, since
 * clearing all of it would show in a one-row prediction. */
ORI_ALWAYS_INLINE void ori_start_call(const ori_executor *executor, const ori_slice *slice,
                                      ori_backend *backend, ori_call *call) {
    call->backend = backend;
    call->rows = slice->rows;
    call->first_row = slice->first;
    call->is_training = executor->batch.is_training;
    call->weights = executor->program->weights;
    call->feeds = executor->batch.feeds;
    call->length_offsets = executor->batch.length_offsets;
    call->gradients = call->batch_state = call->next_recurrent_state = nullptr;
    call->packed_weights = call->transposed_weights = call->recurrent_state = nullptr;
}

/* Binds the memory that outlasts a pass, for the few nodes that have any. */
void ori_bind_node_state(const ori_executor *executor, const ori_slice *slice, ori_call *call);

/* Binds what a step of either direction has. Its epilogue has the layout of y, or else of dx. */
ORI_ALWAYS_INLINE void ori_bind_step(const ori_executor *executor, const ori_slice *slice,
                                     const ori_step *step, ori_call *call) {
    const ori_node *node = call->node = step->node;
    size_t input_offset = 0;
    for (size_t i = node->input_count; i-- > 0;) {
        input_offset = ori_bind(executor, slice, &step->x[i], &call->x[i]);
    }
    call->first_offset = ori_bind(executor, slice, &step->y, &call->y);
    call->epilogue = (ori_epilogue){
        step->activation, ori_locate(executor, slice, step->saved,
                                     step->dy.buffer ? input_offset : call->first_offset)};
    call->workspace = ori_locate(executor, slice, step->workspace, 0);
    call->state = ori_locate(executor, slice, step->state,
                             step->state ? slice->first * step->state->size : 0);
    call->rng_key = executor->batch.rng_key + node->rng_index * 0x9E3779B97F4A7C15U;
    call->recurrent_state = nullptr;
    const ori_requirements *requirements = &node->requirements;
    if (requirements->batch_state | requirements->recurrent_state | requirements->packed_weights) {
        ori_bind_node_state(executor, slice, call);
    }
}

/* Calls a linewise operator's function, on several threads if that pays. */
void ori_run_on_lines(const ori_call *call, bool is_backward);

/* Calls a step's forward or backward function, and gives back the scratch that it took. */
ORI_ALWAYS_INLINE void ori_run_call(const ori_call *call, bool is_backward) {
    ori_backend *backend = call->backend;
    const ori_operator *op = call->node->op;
    float *scratch = backend->scratch;
    if (backend->pool && (op->traits & ORI_LINEWISE) && !call->gradients) {
        ori_run_on_lines(call, is_backward);
    } else {
        (is_backward ? op->backward : op->forward)(call);
    }
    backend->scratch = scratch;
}

/* Runs the steps from `first` up to `end` on one slice, with the backend's absmax covering them
 * all. Returns the index of the first that overflowed, or else `end`. */
typedef size_t ori_slice_runner(const ori_executor *executor, const ori_slice *slice, size_t first,
                                size_t end, ori_backend *backend);

/* Runs a batch-parallel group that way, on `shard_count` shards. If `zeroes_gradients`, each starts
 * by zeroing its partial gradients. */
size_t ori_run_shards(ori_executor *executor, const ori_group *group, size_t shard_count,
                      bool zeroes_gradients, ori_slice_runner *run);

static inline ori_slice ori_get_whole_batch(const ori_executor *executor) {
    return (ori_slice){0, executor->batch.rows};
}

#endif
