/* The executor runs a program's plans on batches of up to `max_batch` rows, and holds their values
 * and gradients. It serves prediction, training, streams and the solvers. It allocates only when it
 * is made, and for ori_executor_inspect. */
#ifndef ORI_RUNTIME_EXECUTOR_H
#define ORI_RUNTIME_EXECUTOR_H

#include "runtime/program.h"

#define ORI_DIVERGED_ADVICE "training diverged; lower the learning rate, or scale the data"

/* What one backward pass does with a step. The masks have a bit for each input. */
typedef struct ori_step_state {
    unsigned needs_dx, accumulates_dx;
    bool learns;      /* its parameters need their gradients */
    bool is_deferred; /* those are still to be formed, from the kept x and dy */
} ori_step_state;

/* Where a parameter's gradient is. It is the sum of all three parts. */
typedef struct ori_gradient_state {
    bool is_deferred;  /* in a step that ori_step_state marks so */
    bool is_pending;   /* in `pending`, from the latest backward pass */
    bool is_stored;    /* in `stored` */
    bool is_summed;    /* during a backward pass: `pending` has been written */
    uint32_t *row_set; /* of a sparse parameter, whose other rows of `stored` are always zero */
} ori_gradient_state;

/* What only training needs. */
typedef struct ori_gradients {
    float *pending, *stored; /* laid out as the weights */
    ori_gradient_state *parameters;
    double bound;      /* no gradient of a parameter is larger */
    bool has_unstored; /* some are deferred or pending */

    const ori_value *seeds[ORI_MAX_PORTS]; /* each output, or its logits, if it has a gradient */
    bool computes_inputs;                  /* the backward pass goes down to the inputs */
    bool were_inputs_read;                 /* their gradients, since the latest backward pass */
    ori_step_state *steps;
    bool *needs_gradient, *has_gradient; /* by value, and by buffer */
    ori_absmax *absmax;                  /* by buffer */
    float *partial_gradients, *transposed_weights, *batch_state;
} ori_gradients;

/* What a forward pass is given. */
typedef struct ori_batch {
    const ori_feed *feeds; /* one for each input */
    size_t rows;
    bool is_training;
    bool is_ragged;  /* the caller has set ori_get_offsets for each input that is a sequence */
    bool may_borrow; /* input 0 stays in place for as long as the batch's values are needed */
    uint64_t rng_key;

    /* If padding steps are computed too: the steps that are not padding before each example. */
    const size_t *length_offsets;
} ori_batch;

typedef struct ori_executor {
    const ori_program *program;
    ori_mode mode;
    size_t max_batch;
    ori_backend backend;
    float *arena;

    /* The current batch. */
    const ori_plan *plan;
    ori_batch batch;
    size_t capacity; /* of the arena, in rows */
    const ori_buffer *borrowed_buffer;
    ori_matrix borrowed;

    struct ori_executor_extras *extras; /* NULL in an executor on the stack */
} ori_executor;

/* What an executor needs beyond one row of a graph with no sequence. */
typedef struct ori_executor_extras {
    ori_communicator *communicator; /* of the ranks that share each training batch, or NULL */
    float *local_arenas;            /* one for each thread, after its scratch */
    size_t *offsets;                /* max_batch + 1 for each sequence */
    float *recurrent_state;         /* every stream's, and then the next step's */
    float **captures; /* by buffer: copies of values that ori_executor_inspect wants */
    size_t shard_count, micro_batch_size; /* of the current batch */
    double length_fraction;               /* its steps that are not padding */
    ori_gradients gradients;

    /* The calls of a one-row prediction, which are bound once: to `bound_plan`, unless it is NULL.
     */
    ori_call *bound_calls;
    const ori_plan *bound_plan;
} ori_executor_extras;

/* `pool` may be NULL. It and the program must outlive the executor. */
nn_status ori_executor_create(const ori_program *program, ori_mode mode, size_t max_batch,
                              ori_pool *pool, ori_executor *executor);
void ori_executor_clear(ori_executor *executor);

/* Makes an executor that predicts one row in `memory`, which is aligned to a cache line and need
 * not be zeroed. False if the program needs more than `floats`, or has sequences. */
bool ori_executor_create_in(const ori_program *program, float *memory, size_t floats,
                            ori_executor *executor);

/* The positions before each example of the batch, and then their total. */
static inline size_t *ori_get_offsets(const ori_executor *executor, const ori_sequence *sequence) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a sequence implies extras */
    return executor->extras->offsets + sequence->index * (executor->max_batch + 1);
}

/* ---- Forward ---- */

/* Fails with NN_ERROR_DATA or NN_ERROR_DIVERGED. The feeds are needed during the call alone. */
nn_status ori_executor_forward(ori_executor *executor, const ori_batch *batch);

/* The current batch's values of an input, an output or its logits. */
ori_tensor ori_executor_get_value(const ori_executor *executor, const ori_value *value);

/* The same for any value. The first request for one that the plan does not keep allocates a copy
 * and runs the batch again; later passes fill that copy as they go. */
nn_status ori_executor_inspect(ori_executor *executor, const ori_value *value, ori_tensor *tensor);

/* Makes `count` streams from `first` start anew. */
void ori_executor_reset_streams(ori_executor *executor, size_t first, size_t count);

/* ---- Backward, after a training pass ---- */

/* The memory for the gradient of an output or of its logits. Once it is written, ori_executor_seed
 * makes it that output's part in the next backward pass. A NULL `value` takes that back. */
ori_tensor ori_executor_get_gradient(ori_executor *executor, const ori_value *value);
void ori_executor_seed(ori_executor *executor, size_t output, const ori_value *value,
                       ori_absmax absmax);

/* Adds the batch's gradients to the parameters'. After NN_ERROR_DIVERGED those are as they were. */
nn_status ori_executor_backward(ori_executor *executor);

/* After that: an input's gradient, whose data is NULL if it is all zero. */
nn_status ori_executor_get_input_gradient(ori_executor *executor, const ori_value *input,
                                          ori_tensor *gradient);

/* Takes part in the all-reduces of a training pass in which this rank has no rows. */
void ori_executor_skip_batch(ori_executor *executor);

/* ---- The parameters' gradients ---- */

bool ori_has_gradient(const ori_executor *executor, const ori_parameter *parameter);

/* Moves every deferred or pending gradient to the stored ones, and returns their block. */
float *ori_store_gradients(ori_executor *executor);

/* Gives a parameter a stored gradient, if only of zeros, for the caller to overwrite. After that,
 * ori_find_gradient_rows lists a sparse one's rows. */
void ori_ensure_gradient(ori_executor *executor, const ori_parameter *parameter);
void ori_find_gradient_rows(ori_executor *executor, const ori_parameter *parameter);

/* Hands each gradient to the update of its parameter's group, whose arrays are whole blocks, unless
 * the parameter is frozen. Commits the staged statistics too. */
void ori_apply_gradients(ori_executor *executor, const ori_update *updates);
void ori_clear_gradients(ori_executor *executor);

/* Both are of the parameters that are not frozen. The second sums over the communicator's ranks. */
double ori_compute_gradient_norm(ori_executor *executor);
nn_status ori_all_reduce_gradients(ori_executor *executor);

#endif
