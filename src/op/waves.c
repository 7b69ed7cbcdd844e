/* A periodic embedding of numbers. A column gets a sine and a cosine at each of `count`
 * frequencies f, which rise by a constant factor from 1 to `highest`. Layers after it can thus
 * follow fine detail in one column. Faster waves are lower, so weight decay prefers slow ones.
 *
 *     a  = HEIGHT / f^FALL
 *     y  = every column of x, then the first column's a sin(f x), a cos(f x)..., then the second's
 *     dx = dy of the column itself + the sum of each wave's dy times its slope */
#include "op/operators.h"

#define HEIGHT 0.12
#define FALL 0.75
#define TURN 6.283185307179586

static constexpr size_t MAX_FREQUENCIES = 64;

enum {
    COUNT,
    COLUMNS,
    HIGHEST
};

static const ori_option options[] = {
    [COUNT] = {"count", ORI_INTEGER, "8", "frequencies for each column", 1, MAX_FREQUENCIES},
    [COLUMNS] = {"columns", ORI_INTEGER, "auto",
                 "how many of the first columns get waves; auto is all", 1, ORI_MAX_WIDTH},
    [HIGHEST] = {"highest", ORI_REAL, "16", "the last frequency; the first is 1", 1, 1000},
};

/* Wave k is height * sine(rate * x + phase), in whole turns. */
typedef struct waves {
    size_t count;
    float rate[2 * MAX_FREQUENCIES], phase[2 * MAX_FREQUENCIES], height[2 * MAX_FREQUENCIES];
} waves;

static void choose_waves(const ori_node *node, waves *all) {
    size_t frequencies = ori_spec_size(&node->options, COUNT);
    double rise = pow(node->options.values[HIGHEST], 1 / fmax(1, (double)frequencies - 1));
    double fall = pow(rise, -FALL);
    double rate = 1 / TURN;
    double height = HEIGHT;
    all->count = 2 * frequencies;
    for (size_t k = 0; k < all->count; k++) {
        all->rate[k] = (float)rate;
        all->height[k] = (float)height;
        all->phase[k] = k % 2 ? 0.25F : 0;
        rate *= k % 2 ? rise : 1;
        height *= k % 2 ? fall : 1;
    }
}

static nn_status infer_shapes(ori_builder *, ori_node *node) {
    ori_shape *shape = &node->output.shape;
    ori_spec_suggest(&node->options, COLUMNS, (double)shape->channels);
    size_t columns = ori_spec_size(&node->options, COLUMNS);
    if (columns > shape->channels) {
        return ORI_FAIL(NN_ERROR_SHAPE, "the input has the shape %s, but columns is %zu",
                        ori_format_shape(shape).text, columns);
    }
    ori_shape_set_channels(shape,
                           shape->channels + 2 * columns * ori_spec_size(&node->options, COUNT));
    choose_waves(node, node->attributes);
    return NN_OK;
}

/* sin(TURN * turns) to 1e-6, in a form that compilers vectorise, as they cannot sinf. Adding and
 * removing `rounder` gives the nearest whole number. A huge value needs that twice. */
static inline float compute_sine(float turns) {
    const float rounder = 0x1.8p23F;
    float part = turns - ((turns + rounder) - rounder);
    part -= (part + rounder) - rounder;
    float z = (float)TURN * copysignf(0.25F - fabsf(0.25F - fabsf(part)), part);
    float square = z * z;
    float sum = 1.0F / 362880 - square * (1.0F / 39916800.0F);
    sum = 1.0F / 120 + square * (square * sum - 1.0F / 5040);
    return z + z * square * (square * sum - 1.0F / 6);
}

static void forward(const ori_call *call) {
    const waves all = *(const waves *)call->node->attributes;
    size_t columns = ori_spec_size(&call->node->options, COLUMNS);
    for (size_t row = 0; row < call->x->matrix.rows; row++) {
        const float *x = ori_row(&call->x->matrix, row);
        float *y = ori_row(&call->y.matrix, row);
        memcpy(y, x, call->x->matrix.columns * sizeof(float));
        y += call->x->matrix.columns;
        for (size_t i = 0; i < columns; i++, y += all.count) {
            float value = x[i];
            for (size_t k = 0; k < all.count; k++) {
                y[k] = all.height[k] * compute_sine(all.rate[k] * value + all.phase[k]);
            }
        }
    }
    ori_finalize(call->backend, &call->y.matrix);
}

static void backward(const ori_call *call) {
    const waves all = *(const waves *)call->node->attributes;
    size_t columns = ori_spec_size(&call->node->options, COLUMNS);
    for (size_t row = 0; row < call->x->matrix.rows; row++) {
        const float *x = ori_row(&call->x->matrix, row);
        const float *dy = ori_row(&call->dy.matrix, row);
        float *dx = ori_row(&call->dx->matrix, row);
        memcpy(dx, dy, call->x->matrix.columns * sizeof(float));
        dy += call->x->matrix.columns;
        for (size_t i = 0; i < columns; i++, dy += all.count) {
            for (size_t k = 0; k < all.count; k++) {
                float cosine = compute_sine(all.rate[k] * x[i] + all.phase[k] + 0.25F);
                dx[i] += dy[k] * all.height[k] * (float)TURN * all.rate[k] * cosine;
            }
        }
    }
    ori_finalize(call->backend, &call->dx->matrix);
}

const ori_operator ori_op_waves = {
    {"waves",
     "Keeps the columns, and adds a sin(f x) and a cos(f x) of each, with a = 0.12 / f^0.75, for "
     "frequencies f in geometric steps. For scaled numbers.",
     ORI_TABLE(options)},
    .traits = ORI_LINEWISE,
    .attributes_size = sizeof(waves),
    .infer_shapes = infer_shapes,
    .forward = forward,
    .backward = backward,
};
