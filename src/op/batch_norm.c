/* Batch normalisation: each channel, over the batch's rows and the positions that are not padding.
 *
 *     u  = (x - mean) / s,  where s = sqrt(variance + eps)
 *     y  = u * weight + bias
 *     dx = (dy - mean(dy) - u * mean(dy * u)) * weight / s
 *
 * In prediction, when frozen, or on a single value, the running mean and variance stand in for the
 * batch's, and dx = dy * weight / s. */
#include "op/passes.h"

enum {
    MOMENTUM,
    EPS
};

static const ori_option options[] = {
    [MOMENTUM] = {"momentum", ORI_REAL, "0.1", "the weight of a batch in the running statistics", 0,
                  1},
    [EPS] = {"eps", ORI_REAL, "1e-5", "added to the variance", 1e-20, 1},
};

enum {
    WEIGHT,
    BIAS,
    RUNNING_MEAN,
    RUNNING_VARIANCE,
    BATCH_COUNT
};

/* The batch state starts with this, in ORI_PAD floats. The step makes each running statistic
 * (1 - staged_fraction) times itself, plus the staged one. */
typedef struct header {
    float staged_fraction, staged_batches;
    float is_staged;  /* 1 once the current batch is among them */
    float line_count; /* the values in each of the batch's means, or 0 for running statistics */
} header;

/* Then come these padded vectors. */
enum {
    STAGED_MEAN,
    STAGED_VARIANCE,
    MEAN,
    VARIANCE,
    DY_SUM,
    DY_PRODUCTS,
    LOCAL_DY_SUM, /* the same two, over this rank's rows alone */
    LOCAL_DY_PRODUCTS,
    PARTIAL_SUMS /* the buffer of ori_sum_moments */
};

static size_t get_width(const ori_node *node) {
    return ori_padded(node->output.shape.channels);
}

static float *get_vector(const ori_node *node, const float *batch_state, size_t index) {
    return (float *)batch_state + ORI_PAD + index * get_width(node);
}

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    ori_axis axis = ori_make_axis(node->output.shape.channels);
    ori_add_parameter(builder, node, "weight", (ori_parameter_layout){axis});
    ori_add_parameter(builder, node, "bias", (ori_parameter_layout){axis});
    ori_add_parameter(builder, node, "running_mean",
                      (ori_parameter_layout){axis, .role = ORI_BUFFER});
    ori_add_parameter(builder, node, "running_var",
                      (ori_parameter_layout){axis, .role = ORI_BUFFER});
    ori_add_parameter(builder, node, "num_batches_tracked",
                      (ori_parameter_layout){ori_make_axis(1), .role = ORI_COUNTER});
    return NN_OK;
}

static ori_requirements get_requirements(const ori_node *node) {
    return (ori_requirements){.scratch = 3 * get_width(node),
                              .batch_state = ORI_PAD + PARTIAL_SUMS * get_width(node) +
                                             ori_get_moments_size(get_width(node))};
}

static void initialize(const ori_node *node, ori_initializer *initializer) {
    ori_parameter_fill(node->parameters[WEIGHT], initializer->weights, 1);
    ori_parameter_fill(node->parameters[RUNNING_VARIANCE], initializer->weights, 1);
}

typedef struct statistics {
    const float *mean, *variance;
    float line_count;
} statistics;

static statistics get_statistics(const ori_call *call) {
    float line_count = call->is_training ? ((const header *)call->batch_state)->line_count : 0;
    if (line_count > 0) {
        return (statistics){get_vector(call->node, call->batch_state, MEAN),
                            get_vector(call->node, call->batch_state, VARIANCE), line_count};
    }
    ori_parameter *const *parameters = call->node->parameters;
    return (statistics){call->weights + parameters[RUNNING_MEAN]->offset,
                        call->weights + parameters[RUNNING_VARIANCE]->offset};
}

static double *sum_moments(const ori_call *call, const float *center, const float *dy) {
    return ori_sum_moments(call->backend, &call->x->matrix, center, dy,
                           get_vector(call->node, call->batch_state, PARTIAL_SUMS));
}

/* Sums are taken around the batch's first line, so that a large mean cancels nothing in float. The
 * ranks have no line in common, so they move theirs to zero, in double. A failed all-reduce is
 * noticed before the step. */
static void compute_moments(const ori_call *call) {
    const ori_matrix *x = &call->x->matrix;
    size_t width = get_width(call->node);
    double *sums = sum_moments(call, x->data, nullptr);
    double *line_count = sums + 2 * width;
    *line_count = (double)x->rows;
    for (size_t i = 0; call->communicator && x->rows && i < x->columns; i++) {
        double center = x->data[i];
        sums[width + i] += center * (2 * sums[i] + *line_count * center);
        sums[i] += *line_count * center;
    }
    (void)ori_all_reduce(call->communicator, sums, NN_F64, 2 * width + 1);
    header *state = (header *)call->batch_state;
    state->is_staged = 0;
    state->line_count = *line_count > 1 ? (float)*line_count : 0;
    float *means = get_vector(call->node, call->batch_state, MEAN);
    for (size_t i = 0; *line_count > 1 && i < x->columns; i++) {
        double offset = sums[i] / *line_count;
        double variance = sums[width + i] / *line_count - offset * offset;
        means[i] = (float)((call->communicator ? 0 : x->data[i]) + offset);
        means[width + i] = (float)(variance < 0 ? 0 : variance);
    }
}

static void store_sums(const ori_call *call, const double *sums, size_t index) {
    float *stored = get_vector(call->node, call->batch_state, index);
    for (size_t i = 0; i < 2 * get_width(call->node); i++) {
        stored[i] = (float)sums[i];
    }
}

static void compute_statistics(const ori_call *call, bool is_backward) {
    bool is_frozen = !ori_node_requires_gradient(call->node);
    statistics batch = get_statistics(call);
    if (!is_backward && is_frozen) {
        ((header *)call->batch_state)->line_count = 0;
    } else if (!is_backward) {
        compute_moments(call);
    } else if (batch.line_count > 0 || !is_frozen) {
        double *sums = sum_moments(call, batch.mean, call->dy.matrix.data);
        store_sums(call, sums, LOCAL_DY_SUM);
        (void)ori_all_reduce(call->communicator, sums, NN_F64, 2 * get_width(call->node));
        store_sums(call, sums, DY_SUM);
    }
}

/* 1 / s. A variance that overflowed gives NaN. */
static inline float compute_inverse_scale(float variance, float eps) {
    return 1 / sqrtf(fabsf(variance) + eps) + 0 * variance;
}

static void forward(const ori_call *call) {
    size_t width = get_width(call->node);
    float eps = (float)call->node->options.values[EPS];
    statistics batch = get_statistics(call);
    const float *weight = ori_get_parameter(call, WEIGHT);
    float *restrict gain = call->backend->scratch;
    for (size_t i = 0; i < width; i++) {
        gain[i] = weight[i] * compute_inverse_scale(batch.variance[i], eps);
    }
    ori_column_map map = {batch.mean, gain, ori_get_parameter(call, BIAS)};
    ori_track(call->backend,
              call->backend->kernels->map_columns(&call->x->matrix, &map, call->y.matrix.data));
}

static void backward(const ori_call *call) {
    size_t width = get_width(call->node);
    float eps = (float)call->node->options.values[EPS];
    statistics batch = get_statistics(call);
    if (call->gradients && call->first_row == 0) { /* the sums cover the whole batch already */
        const float *local = get_vector(call->node, call->batch_state, LOCAL_DY_SUM);
        for (size_t i = 0; i < width; i++) {
            ori_get_gradient(call, WEIGHT)[i] +=
                local[width + i] * compute_inverse_scale(batch.variance[i], eps);
            ori_get_gradient(call, BIAS)[i] += local[i];
        }
    }
    if (!call->dx->matrix.data) {
        return;
    }
    float inverse_count = batch.line_count > 0 ? 1 / batch.line_count : 0;
    const float *weight = ori_get_parameter(call, WEIGHT);
    const float *sums = get_vector(call->node, call->batch_state, DY_SUM);
    float *restrict terms = call->backend->scratch;
    for (size_t i = 0; i < width; i++) {
        float inverse_scale = compute_inverse_scale(batch.variance[i], eps);
        float gain = weight[i] * inverse_scale;
        terms[i] = -gain * inverse_count * sums[width + i] * inverse_scale * inverse_scale;
        terms[width + i] = -gain * inverse_count * sums[i];
        terms[2 * width + i] = gain;
    }
    ori_column_map map = {batch.mean, terms, terms + width, call->dy.matrix.data,
                          terms + 2 * width};
    ori_track(call->backend,
              call->backend->kernels->map_columns(&call->x->matrix, &map, call->dx->matrix.data));
}

static void stage(const ori_node *node, float *batch_state) {
    header *state = (header *)batch_state;
    if (state->line_count == 0 || state->is_staged > 0) {
        return;
    }
    size_t width = get_width(node);
    float momentum = (float)node->options.values[MOMENTUM];
    float unbiasing = state->line_count / (state->line_count - 1);
    const float *moments = get_vector(node, batch_state, MEAN);
    float *staged = get_vector(node, batch_state, STAGED_MEAN);
    for (size_t i = 0; i < 2 * width; i++) {
        staged[i] += momentum * (moments[i] * (i < width ? 1 : unbiasing) - staged[i]);
    }
    state->staged_fraction += momentum * (1 - state->staged_fraction);
    state->staged_batches++;
    state->is_staged = 1;
}

static void commit(const ori_node *node, const float *batch_state, float *weights) {
    const float limit = (float)ORI_WEIGHT_LIMIT;
    const header *state = (const header *)batch_state;
    for (size_t k = 0; k < 2; k++) {
        float *running = weights + node->parameters[RUNNING_MEAN + k]->offset;
        const float *staged = get_vector(node, batch_state, STAGED_MEAN + k);
        for (size_t i = 0; i < get_width(node); i++) {
            float value = running[i] * (1 - state->staged_fraction) + staged[i];
            running[i] = value > limit ? limit : value < -limit ? -limit : value;
        }
    }
    weights[node->parameters[BATCH_COUNT]->offset] += state->staged_batches;
}

static void discard(const ori_node *node, float *batch_state) {
    header *state = (header *)batch_state;
    *state = (header){.line_count = state->line_count};
    memset(get_vector(node, batch_state, STAGED_MEAN), 0, 2 * get_width(node) * sizeof(float));
}

const ori_operator ori_op_batch_norm = {
    {"batch_norm",
     "Gives each channel a mean of 0 and a variance of 1 over the batch, then a learnt scale and "
     "shift. Prediction, and a frozen layer, use the running statistics.",
     ORI_TABLE(options)},
    .traits = ORI_LINEWISE,
    .infer_shapes = infer_shapes,
    .get_requirements = get_requirements,
    .initialize = initialize,
    .forward = forward,
    .backward = backward,
    .statistics = &(const ori_batch_statistics){compute_statistics, stage, commit, discard},
};
