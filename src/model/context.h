/* A context: an executor, with what the public calls need around it. */
#ifndef ORI_MODEL_CONTEXT_H
#define ORI_MODEL_CONTEXT_H

#include <origann/context.h>

#include "model/model.h"
#include "runtime/executor.h"

constexpr int ORI_MAX_BATCH = 65536;

#define ORI_THREADS_OPTION                                                                         \
    {                                                                                              \
        "threads",                                                                                 \
        ORI_INTEGER,                                                                               \
        "1",                                                                                       \
        "the most threads to use, or 0 for every core; results are the same for any number",       \
        0,                                                                                         \
        4096}

typedef enum ori_stage {
    ORI_NO_BATCH,
    ORI_AFTER_FORWARD,
    ORI_AFTER_LOSS,
    ORI_AFTER_BACKWARD
} ori_stage;

/* The copy of a tensor that nn_context_set_input was given. */
typedef struct ori_staged_input {
    ori_array array; /* has no rows until it is set */
    char *bytes;
    size_t capacity;
    uint32_t *lengths; /* for a sequence */
    bool has_lengths;
} ori_staged_input;

/* The working memory of a loss, for the largest output. */
typedef struct ori_loss_buffers {
    float *targets;
    float *gradient; /* where it goes outside training */
    float *row_weights, *line_scales;
    size_t *items;   /* of each line: its row times the positions, plus its position */
    int32_t *labels; /* for those that need converting */
    double *column_sums;
} ori_loss_buffers;

struct nn_context {
    const nn_model *model;
    ori_executor executor;
    ori_pool *own_pool;
    size_t inputs, outputs; /* values in a row; in a stream, those of one step */

    ori_staging_buffer staging_buffer;
    ori_staged_input staged[ORI_MAX_PORTS];
    uint32_t *next_lengths; /* the caller's, for input 0 of the next forward pass */
    size_t next_rows;       /* or 0 */

    /* The current batch. */
    ori_stage stage;
    uint64_t version;
    size_t input_steps[ORI_MAX_PORTS]; /* of each sequence, as the caller gave it */
    bool has_row_weights;

    uint64_t seed;
    uint64_t steps, passes; /* the model's steps at the last training pass, and the passes since */
    ori_loss_buffers loss;
};

typedef struct ori_context_options {
    size_t max_batch, threads;
    ori_mode mode;
    uint64_t seed;
    size_t min_useful_threads; /* for a caller with more work for the pool than the passes have */
    const nn_context *pool_owner; /* whose threads to use in place of new ones, or NULL */
} ori_context_options;

extern const ori_family ori_contexts;

/* The context holds no reference to the model, and ori_context_free is its destructor. */
nn_status ori_context_create(const nn_model *model, ori_context_options settings,
                             nn_context **context);

/* The rows that are worth running at once, up to `rows`. */
size_t ori_choose_batch_size(const nn_model *model, size_t rows);

static inline size_t ori_get_rows(const nn_context *context) {
    return context->executor.batch.rows;
}

static inline ori_pool *ori_get_pool(const nn_context *context) {
    return context->executor.backend.pool;
}

nn_status ori_context_check_trains(const nn_context *context);

/* There is a current batch; with `is_current`, the model has not changed since its forward pass. */
nn_status ori_context_check_batch(const nn_context *context, bool is_current);

/* The caller's array has a row for each row of the current batch. */
nn_status ori_context_check_rows(const nn_context *context, size_t rows, const char *name);

typedef enum ori_pass_use {
    ORI_TO_TRAIN,   /* with dropout */
    ORI_TO_SOLVE,   /* likewise, but the rows stay where they are until the gradients are stored */
    ORI_TO_INSPECT, /* without, and any layer's output may be asked for later */
    ORI_TO_PREDICT  /* without, and the inputs are not needed again */
} ori_pass_use;

/* Some of the caller's rows for input 0. `lengths`, unless NULL, has an entry for each row's
 * number. */
typedef struct ori_input_rows {
    ori_source source;
    const uint32_t *lengths;
    size_t rows;
} ori_input_rows;

/* Input 0 of a model, with its preprocessing. */
static inline ori_feed ori_make_feed(const nn_model *model, ori_source source) {
    source.centers = model->input_scaling.centers;
    source.gains = model->input_scaling.gains;
    return (ori_feed){source, model->input_bounds.lows, model->input_bounds.highs};
}

/* The ids among the feeds are whole numbers within their embeddings. `executor` has their lengths.
 */
nn_status ori_check_ids(const ori_executor *executor, const ori_batch *batch);

/* The forward pass. Any other input is staged, and gives the same rows. */
nn_status ori_forward(nn_context *context, const ori_input_rows *input, ori_pass_use use);

/* The same for `rows` rows of a data set, from index `first` of `order`. */
nn_status ori_forward_data(nn_context *context, const nn_dataset *data, const uint32_t *order,
                           size_t first, size_t rows, ori_pass_use use);

/* Every input from `first` on is staged, with that many rows. */
nn_status ori_check_staged_inputs(const nn_context *context, size_t first, size_t rows);

/* Takes the lengths that the caller set for a pass over `rows` rows; NULL if there are none. */
nn_status ori_take_lengths(nn_context *context, size_t rows, const uint32_t **lengths);

/* Copies an output of the current batch to the caller, with its postprocessing, and with
 * `positions` for each row. */
nn_status ori_copy_output(const nn_model *model, const ori_executor *executor, ori_backend *backend,
                          size_t output, size_t positions, nn_type type, void *data);

/* Likewise for any value, as it is. */
nn_status ori_copy_value(nn_context *context, const ori_value *value, size_t positions,
                         nn_type type, void *data);

/* The positions of a value in each row of the 1.0 calls' arrays. */
static inline size_t ori_get_full_positions(const nn_context *context, const ori_value *value) {
    return context->executor.plan->layouts[value->index].positions;
}

/* Before the gradient of an output is overwritten, and after: as the gradient of `value`, which is
 * that output or its logits. */
void ori_context_unseed(nn_context *context, size_t output);
void ori_context_seed(nn_context *context, size_t output, const ori_value *value,
                      ori_absmax absmax);

/* Seeds an output, or its logits, with the caller's gradient. */
nn_status ori_set_output_gradient(nn_context *context, size_t output, bool is_for_logits,
                                  const ori_array *gradient);

nn_status ori_backward(nn_context *context);

/* Copies out an input's gradient, with `positions` for each row, if that fits in `capacity`. */
nn_status ori_get_input_gradient(nn_context *context, size_t input, size_t positions,
                                 float *gradient, size_t capacity);

#endif
