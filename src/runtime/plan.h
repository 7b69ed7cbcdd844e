/* A plan: the steps that run a graph in one mode, and the memory that they use. The passes that
 * make it run once, when the model is made, in the order of their declarations at the end. */
#ifndef ORI_RUNTIME_PLAN_H
#define ORI_RUNTIME_PLAN_H

#include "graph/operator.h"

typedef enum ori_mode {
    ORI_PREDICT,
    ORI_TRAIN,
    ORI_STREAM,
    ORI_MODE_COUNT
} ori_mode;

/* Memory for each example of a batch. An arena for `capacity` examples has it at offset * capacity.
 */
typedef struct ori_buffer {
    size_t size, offset;         /* in floats */
    bool is_kept;                /* it shares its memory with no other buffer */
    bool is_local;               /* it holds one micro-batch, in the running thread's own arena */
    size_t first_step, end_step; /* of its uses; both 0 if there are none */
} ori_buffer;

/* A value or its gradient, as a step reads or writes it. */
typedef struct ori_operand {
    ori_buffer *buffer; /* NULL if the step does without the data */
    const ori_tensor_layout *layout;
    const ori_sequence *sequence;
} ori_operand;

/* One node's forward or backward function, with any activation that is fused into it. */
typedef struct ori_step {
    const ori_node *node;
    ori_operand x[ORI_MAX_INPUTS], y;
    ori_activation activation;
    ori_buffer *saved; /* the epilogue's */
    ori_buffer *state, *workspace;
    bool is_intra_operator;

    /* Backward. dx[i] is the gradient of targets[i]: of the input, or of a fused activation's
     * input. Where other steps add to that gradient too, the operator may write to a temporary
     * first. */
    ori_operand dx[ORI_MAX_INPUTS], dy;
    const ori_value *targets[ORI_MAX_INPUTS];
    ori_buffer *temporaries[ORI_MAX_INPUTS];
    bool defers_gradients;                     /* to the operator's form_gradients */
    size_t gradient_offset, transposed_offset; /* within its group's */
} ori_step;

/* One intra-operator step, which takes the whole batch and divides its own work among the threads.
 * Or some batch-parallel steps: a thread takes a micro-batch through them all while it is in cache,
 * and each shard of the batch sums partial gradients of its own. */
typedef struct ori_group {
    size_t first_step, end_step;
    size_t work; /* multiply-adds of the forward pass, for each example */
    size_t gradient_size, transposed_size;
} ori_group;

typedef struct ori_plan {
    const ori_graph *graph;
    ori_mode mode;
    bool is_for_few_rows; /* every step is intra-operator */

    /* By the index of the value. Values may share a buffer, and so may gradients. */
    ori_tensor_layout *layouts;
    ori_buffer **values, **gradients;

    ori_buffer *buffers;
    size_t buffer_count;
    ori_step *steps; /* the forward ones, then the backward ones */
    size_t forward_step_count, step_count;
    ori_group *groups;
    size_t forward_group_count, group_count;

    size_t arena_size, local_arena_size; /* floats for each example */
    size_t batch_parallel_work;          /* of the forward groups of that kind, for each example */
    size_t micro_batch_size;             /* for examples of their full length */
} ori_plan;

/* `plan` is zeroed at first, and cleared even after a failure. */
nn_status ori_plan_create(const ori_graph *graph, ori_mode mode, bool is_for_few_rows,
                          ori_plan *plan);
void ori_plan_clear(ori_plan *plan);

/* ---- For the passes ---- */

/* A new buffer, or NULL for a size of 0. */
ori_buffer *ori_plan_add_buffer(ori_plan *plan, size_t size);

static inline ori_operand ori_make_operand(const ori_plan *plan, const ori_value *value,
                                           ori_buffer *buffer) {
    return (ori_operand){buffer, &plan->layouts[value->index], value->sequence};
}

/* The floats of a step's partial gradients. */
static inline size_t ori_get_gradient_size(const ori_node *node) {
    return node->gradient_offsets[node->parameter_count] + node->requirements.packed_weights;
}

/* Gives the values their buffers and lists the forward steps, with activations fused into them. */
void ori_plan_forward(ori_plan *plan);
/* Reverse-mode autodiff: lists the backward steps, and keeps the values that they read. */
void ori_plan_backward(ori_plan *plan);
/* Makes each step intra-operator or batch-parallel, by its shapes, and groups the steps. */
void ori_plan_schedule(ori_plan *plan);
/* Gives the buffers their offsets, so that those that are live together do not overlap. */
nn_status ori_plan_memory(ori_plan *plan);

#endif
