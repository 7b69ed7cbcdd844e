/* Multi-head self-attention. For each head, over the steps that are not padding:
 *
 *     Q, K, V = x W_in + b_in      [steps, size] each
 *     P  = softmax(Q K' / sqrt(size))
 *     O  = P V                     y = [O of every head] W_out + b_out
 *
 *     dV = P' dO                   dS = P * (dO V' - sum(P * dO V')) / sqrt(size)
 *     dQ = dS K                    dK = dS' Q
 *
 * P is formed for a block of queries at a time, and again in the backward pass, so memory grows
 * with the steps and not with their square. It is held as P', a column for each query, which makes
 * the products wide and the softmax free of sums across a vector. */
#include "op/linear_map.h"

enum {
    HEADS,
    CAUSAL
};

/* The parameters: each weight is followed by its bias. */
enum {
    IN_PROJECTION = 0,
    OUT_PROJECTION = 2
};

static constexpr size_t BLOCK_QUERIES = 64;

static const ori_option options[] = {
    [HEADS] = {"heads", ORI_INTEGER, "1", "it must divide the channels", 1, 4096},
    [CAUSAL] = {"causal", ORI_CHOICE, "false", "a step sees only itself and the steps before it",
                .choices = ori_false_true},
};

static size_t get_head_count(const ori_node *node) {
    return ori_spec_size(&node->options, HEADS);
}

static size_t get_head_size(const ori_node *node) {
    return node->output.shape.channels / get_head_count(node);
}

/* The columns of O, in which each head starts on a whole vector. */
static size_t get_width(const ori_node *node) {
    return get_head_count(node) * ori_padded(get_head_size(node));
}

/* One of the scratch's two halves: a transposed block of queries, and its scores. */
static size_t get_scores_size(const ori_node *node) {
    return (node->output.shape.positions + 2 * ori_padded(get_head_size(node))) * BLOCK_QUERIES;
}

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    ori_shape *shape = &node->output.shape;
    size_t heads = get_head_count(node);
    if (shape->channels % heads) {
        return ORI_FAIL(NN_ERROR_SHAPE,
                        "channels (%zu) must be divisible by heads (%zu): the input has the shape "
                        "%s, and %zux%zu would do",
                        shape->channels, heads, ori_format_shape(shape).text, shape->positions,
                        ori_divide_round_up(shape->channels, heads) * heads);
    }
    ori_axis channels = ori_make_axis(shape->channels);
    ori_add_linear_map(
        builder, node, "in_proj_weight", "in_proj_bias",
        (ori_parameter_layout){ori_make_grouped_axis(3 * heads, get_head_size(node)), channels});
    ori_add_linear_map(
        builder, node, "out_proj.weight", "out_proj.bias",
        (ori_parameter_layout){channels, ori_make_grouped_axis(heads, get_head_size(node))});
    shape->is_channels_first = false;
    return NN_OK;
}

static ori_requirements get_requirements(const ori_node *node) {
    size_t steps = node->output.shape.positions;
    size_t width = get_width(node);
    size_t projections = steps * (ori_stride_for(3 * width) + ori_stride_for(width));
    size_t weights = node->parameters[IN_PROJECTION]->size + node->parameters[OUT_PROJECTION]->size;
    return (ori_requirements){.scratch = 2 * get_scores_size(node),
                              .backward_workspace = projections,
                              .saved_state = projections,
                              .prediction_state = projections,
                              .work = steps * (weights + 3 * steps * width),
                              .micro_batch_size = ori_choose_micro_batch_size(steps)};
}

static void initialize(const ori_node *node, ori_initializer *initializer) {
    double channels = (double)node->output.shape.channels;
    ori_parameter_draw(node->parameters[IN_PROJECTION], initializer->weights, sqrt(1.5 / channels),
                       &initializer->stream);
    ori_parameter_draw(node->parameters[OUT_PROJECTION], initializer->weights, sqrt(1 / channels),
                       &initializer->stream);
}

/* Q, K and V side by side, and O; or their gradients. */
typedef struct projections {
    ori_matrix qkv, o;
} projections;

static projections get_projections(const ori_call *call, float *data) {
    size_t lines = call->x->matrix.rows;
    size_t width = get_width(call->node);
    return (projections){
        {data, lines, 3 * width, ori_stride_for(3 * width)},
        {data + lines * ori_stride_for(3 * width), lines, width, ori_stride_for(width)}};
}

/* One head of one example, and a block of its queries. */
typedef struct query_block {
    size_t line, column; /* of the example, and of the head */
    size_t first, queries, keys;
} query_block;

typedef struct head {
    ori_matrix q, k, v, o;
} head;

static head get_head(const ori_node *node, const projections *all, const query_block *block) {
    size_t size = get_head_size(node);
    size_t width = all->o.columns;
    return (head){
        ori_block(&all->qkv, block->line + block->first, block->queries, block->column, size),
        ori_block(&all->qkv, block->line, block->keys, width + block->column, size),
        ori_block(&all->qkv, block->line, block->keys, 2 * width + block->column, size),
        ori_block(&all->o, block->line + block->first, block->queries, block->column, size)};
}

static float get_scale(const ori_node *node) {
    return 1 / sqrtf((float)get_head_size(node));
}

/* Returns keys * queries', with a row for each key, in one of the scratch's halves. */
static ori_matrix compute_scores(const ori_node *node, const ori_backend *backend,
                                 const ori_matrix *keys, const ori_matrix *queries, size_t half) {
    float *buffer = backend->scratch + half * get_scores_size(node);
    size_t width = ori_padded(queries->rows);
    ori_matrix transposed = {buffer, queries->columns, queries->rows, width};
    ori_matrix scores = {buffer + BLOCK_QUERIES * 2 * ori_padded(queries->columns), keys->rows,
                         queries->rows, width};
    backend->kernels->transpose(queries, transposed.data, width);
    ori_gemm(backend, keys, false, &transposed, &scores, false);
    return scores;
}

static ori_matrix compute_probabilities(const ori_node *node, const ori_backend *backend,
                                        const head *values, const query_block *block) {
    ori_matrix p = compute_scores(node, backend, &values->k, &values->q, 0);
    backend->kernels->attend(&p, get_scale(node),
                             ori_spec_size(&node->options, CAUSAL) ? block->first : block->keys);
    return p;
}

/* result = weights' * values, with zeros in its padding. A transpose writes whole vectors of rows,
 * so a result with fewer passes through the scratch. */
static void apply_values(const ori_backend *backend, const ori_matrix *weights,
                         const ori_matrix *values, const ori_matrix *result) {
    size_t width = ori_padded(values->columns);
    ori_matrix transposed = {backend->scratch, values->columns, weights->columns, weights->stride};
    ori_gemm(backend, values, true, weights, &transposed, false);
    if (result->rows % ORI_PAD == 0) {
        backend->kernels->transpose(&transposed, result->data, result->stride);
        return;
    }
    ori_matrix staged = {backend->scratch + BLOCK_QUERIES * width, result->rows, result->columns,
                         width};
    backend->kernels->transpose(&transposed, staged.data, staged.stride);
    backend->kernels->copy(&staged, result, false);
}

typedef struct heads_job {
    const ori_call *call;
    projections values, gradients; /* the latter's data is NULL in the forward pass */
} heads_job;

static void attend(const heads_job *job, const query_block *block, const ori_backend *backend) {
    const ori_node *node = job->call->node;
    head values = get_head(node, &job->values, block);
    ori_matrix p = compute_probabilities(node, backend, &values, block);
    if (!job->gradients.o.data) {
        apply_values(backend, &p, &values.v, &values.o);
        return;
    }
    head d = get_head(node, &job->gradients, block);
    ori_matrix ds = compute_scores(node, backend, &values.v, &d.o, 1);
    backend->kernels->attend_backward(&p, get_scale(node), ds.data);
    ori_gemm(backend, &p, false, &d.o, &d.v, true);
    ori_gemm(backend, &ds, false, &values.q, &d.k, true);
    apply_values(backend, &ds, &values.k, &d.q);
}

static void run_head(const void *argument, size_t task, ori_backend *backend) {
    const heads_job *job = argument;
    const ori_node *node = job->call->node;
    size_t example = task / get_head_count(node);
    size_t length = ori_get_unmasked_length(job->call, example);
    query_block block = {ori_get_first_line(job->call->x, example),
                         task % get_head_count(node) * ori_padded(get_head_size(node))};
    for (; block.first < length; block.first += BLOCK_QUERIES) {
        block.queries = ori_min(BLOCK_QUERIES, length - block.first);
        block.keys = ori_spec_size(&node->options, CAUSAL) ? block.first + block.queries : length;
        attend(job, &block, backend);
    }
}

static void run_heads(const heads_job *job) {
    const ori_call *call = job->call;
    size_t lines = call->x->matrix.rows;
    ori_run_tasks(call->backend,
                  3 * lines * (lines / call->rows + ORI_ELEMENT_WORK) * get_width(call->node),
                  call->rows * get_head_count(call->node), run_head, job);
}

static void forward(const ori_call *call) {
    heads_job job = {call, get_projections(call, call->state)};
    ori_linear in = ori_get_linear(call, IN_PROJECTION);
    ori_linear out = ori_get_linear(call, OUT_PROJECTION);
    ori_linear_forward(call->backend, &in, &call->x->matrix, &job.values.qkv, nullptr);
    if (call->length_offsets) {
        ori_zero_rows(&job.values.o, 0);
    }
    run_heads(&job);
    ori_linear_forward(call->backend, &out, &job.values.o, &call->y.matrix, nullptr);
}

static void backward(const ori_call *call) {
    heads_job job = {call, get_projections(call, call->state),
                     get_projections(call, call->workspace)};
    ori_backward_linear_map(call, OUT_PROJECTION, &job.values.o, &call->dy.matrix, &job.gradients.o,
                            nullptr);
    ori_zero_rows(&job.gradients.qkv, 0);
    run_heads(&job);
    ori_backward_linear_map(call, IN_PROJECTION, &call->x->matrix, &job.gradients.qkv,
                            &call->dx->matrix, nullptr);
}

const ori_operator ori_op_attention = {
    {"attention", "Multi-head self-attention over the steps of a sequence.", ORI_TABLE(options)},
    .traits = ORI_MASKS_PADDING | ORI_PARALLEL | ORI_WEIGHTED_SUM,
    .input_rank = 2,
    .infer_shapes = infer_shapes,
    .get_requirements = get_requirements,
    .initialize = initialize,
    .forward = forward,
    .backward = backward,
};
