/* Group normalisation. Each mean is over one group of the channels of one example, and all its
 * positions that are not padding.
 *
 *     u  = (x - mean(x)) / s,  where s = sqrt(variance(x) + eps)
 *     y  = u * weight + bias
 *     dx = (g - mean(g) - u * mean(g * u)) / s,  where g = dy * weight */
#include "op/passes.h"

enum {
    GROUPS,
    EPS
};

static const ori_option options[] = {
    [GROUPS] = {"groups", ORI_INTEGER, "auto", "must divide the channels", 1, ORI_MAX_WIDTH},
    [EPS] = {"eps", ORI_REAL, "1e-5", "added to the variance", 1e-20, 1},
};

enum {
    WEIGHT,
    BIAS
};

/* Padded vectors in the scratch, with a value for each channel. The first two are also each
 * example's saved state. */
enum {
    MEAN,
    INVERSE_SCALE,
    GAIN,
    SHIFT,
    DY_GAIN,
    VECTOR_COUNT
};

static size_t get_width(const ori_node *node) {
    return ori_padded(node->output.shape.channels);
}

static size_t get_group_size(const ori_node *node) {
    return node->output.shape.channels / ori_spec_size(&node->options, GROUPS);
}

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    if (!ori_spec_has(&node->options, GROUPS)) {
        return ORI_FAIL(NN_ERROR_SPEC, "groups is required, as in group_norm(8)");
    }
    const ori_shape *shape = &node->output.shape;
    size_t groups = ori_spec_size(&node->options, GROUPS);
    if (shape->channels % groups) {
        return ORI_FAIL(NN_ERROR_SHAPE,
                        "the channels (%zu) of the shape %s must be divisible by groups (%zu)",
                        shape->channels, ori_format_shape(shape).text, groups);
    }
    ori_parameter_layout vector = {ori_make_axis(shape->channels)};
    ori_add_parameter(builder, node, "weight", vector);
    ori_add_parameter(builder, node, "bias", vector);
    return NN_OK;
}

static ori_requirements get_requirements(const ori_node *node) {
    size_t width = get_width(node);
    return (ori_requirements){.scratch = VECTOR_COUNT * width + ori_get_moments_size(width),
                              .saved_state = GAIN * width};
}

static void initialize(const ori_node *node, ori_initializer *initializer) {
    ori_parameter_fill(node->parameters[WEIGHT], initializer->weights, 1);
}

static float *take_vectors(const ori_call *call) {
    size_t floats = VECTOR_COUNT * get_width(call->node);
    return memset(ori_take_scratch(call->backend, floats), 0, floats * sizeof(float));
}

typedef struct map_job {
    ori_matrix x;
    ori_column_map map;
    float *result;
} map_job;

static void map_region(const void *argument, const ori_region *region, ori_backend *backend) {
    const map_job *job = argument;
    size_t offset = region->row * job->x.stride;
    ori_matrix x = ori_rows(&job->x, region->row, region->rows);
    ori_column_map map = job->map;
    map.other = map.other ? map.other + offset : nullptr;
    ori_track(backend, backend->kernels->map_columns(&x, &map, job->result + offset));
}

/* Each channel's sums are taken around its first value, so that a large mean cancels nothing in
 * float. A variance that overflowed gives NaN. */
static void compute_statistics(const ori_call *call, const ori_matrix *x, float *vectors) {
    size_t width = get_width(call->node);
    size_t size = get_group_size(call->node);
    double lines = (double)x->rows;
    const double *sums =
        ori_sum_moments(call->backend, x, x->data, nullptr, call->backend->scratch);
    for (size_t first = 0; first < x->columns; first += size) {
        double mean = 0;
        for (size_t i = first; i < first + size; i++) {
            mean += sums[i] + lines * x->data[i];
        }
        mean /= lines * (double)size;
        double variance = 0;
        for (size_t i = first; i < first + size; i++) {
            double offset = x->data[i] - mean;
            variance += sums[width + i] + offset * (2 * sums[i] + lines * offset);
        }
        variance = fabs(variance) / (lines * (double)size);
        double inverse_scale = 1 / sqrt(variance + call->node->options.values[EPS]) + 0 * variance;
        for (size_t i = first; i < first + size; i++) {
            vectors[MEAN * width + i] = (float)mean;
            vectors[INVERSE_SCALE * width + i] = (float)inverse_scale;
        }
    }
}

static void forward(const ori_call *call) {
    size_t width = get_width(call->node);
    const float *weight = ori_get_parameter(call, WEIGHT);
    float *vectors = take_vectors(call);
    for (size_t example = 0; example < call->rows; example++) {
        ori_matrix x = ori_get_example(call->x, example);
        compute_statistics(call, &x, vectors);
        if (call->state) {
            memcpy(call->state + example * GAIN * width, vectors, GAIN * width * sizeof(float));
        }
        for (size_t i = 0; i < width; i++) {
            vectors[GAIN * width + i] = weight[i] * vectors[INVERSE_SCALE * width + i];
        }
        map_job job = {
            x,
            {vectors + MEAN * width, vectors + GAIN * width, ori_get_parameter(call, BIAS)},
            ori_get_example(&call->y, example).data};
        ori_run_row_blocks(call->backend, x.rows, x.columns, map_region, &job);
    }
}

/* `sums` has each channel's sum of dy, and then that of dy * (x - mean). */
static void compute_dx_map(const ori_call *call, const ori_matrix *x, const double *sums,
                           const float *inverse_scales, float *vectors) {
    size_t width = get_width(call->node);
    size_t size = get_group_size(call->node);
    const float *weight = ori_get_parameter(call, WEIGHT);
    for (size_t first = 0; first < x->columns; first += size) {
        double inverse_scale = inverse_scales[first];
        double total = 0;
        double slope = 0;
        for (size_t i = first; i < first + size; i++) {
            total += weight[i] * sums[i];
            slope += weight[i] * sums[width + i] * inverse_scale * inverse_scale;
        }
        double factor = -inverse_scale / (double)(x->rows * size);
        for (size_t i = first; i < first + size; i++) {
            vectors[GAIN * width + i] = (float)(factor * slope);
            vectors[SHIFT * width + i] = (float)(factor * total);
            vectors[DY_GAIN * width + i] = weight[i] * inverse_scales[i];
        }
    }
}

static void backward(const ori_call *call) {
    size_t width = get_width(call->node);
    float *weight_gradient = ori_get_gradient(call, WEIGHT);
    float *bias_gradient = ori_get_gradient(call, BIAS);
    float *vectors = take_vectors(call);
    for (size_t example = 0; example < call->rows; example++) {
        ori_matrix x = ori_get_example(call->x, example);
        const float *dy = ori_get_example(&call->dy, example).data;
        const float *means = call->state + example * GAIN * width;
        const float *inverse_scales = means + width;
        const double *sums = ori_sum_moments(call->backend, &x, means, dy, call->backend->scratch);
        for (size_t i = 0; weight_gradient && i < x.columns; i++) {
            weight_gradient[i] += (float)(sums[width + i] * inverse_scales[i]);
            bias_gradient[i] += (float)sums[i];
        }
        if (call->dx->matrix.data) {
            compute_dx_map(call, &x, sums, inverse_scales, vectors);
            map_job job = {x,
                           {means, vectors + GAIN * width, vectors + SHIFT * width, dy,
                            vectors + DY_GAIN * width},
                           ori_get_example(call->dx, example).data};
            ori_run_row_blocks(call->backend, x.rows, x.columns, map_region, &job);
        }
    }
}

const ori_operator ori_op_group_norm = {
    {"group_norm",
     "Gives each group of channels of each example a mean of 0 and a variance of 1, then each "
     "channel a learnt scale and shift.",
     ORI_TABLE(options)},
    .traits = ORI_PARALLEL,
    .infer_shapes = infer_shapes,
    .get_requirements = get_requirements,
    .initialize = initialize,
    .forward = forward,
    .backward = backward,
};
