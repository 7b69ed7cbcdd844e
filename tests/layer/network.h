/* A whole model, run from its spec in double precision: plain loops over a batch, forward only.
 * Steps that are padding are never read, and come out as zeros. */
#ifndef TESTS_NETWORK_H
#define TESTS_NETWORK_H

#include "support/support.h"

enum {
    NETWORK_ROWS = 80,
    NETWORK_LAYERS = 24
};

/* A batch, with the channels last. A sequence has a height of 1, and a plain row a width of 1. */
typedef struct tensor {
    size_t rows, rank, height, width, channels;
    size_t lengths[NETWORK_ROWS]; /* the positions of each row that are not padding */
    double *values;
} tensor;

typedef struct network {
    const nn_model *model;
    const double *weights; /* every parameter, one after another */
    bool training;
    float *observed[NETWORK_LAYERS]; /* what the library gave, which shows its random choices */

    tensor outputs[NETWORK_LAYERS];
    double kink; /* the least distance, other than none, from a point where a slope jumps */

    /* For the layer that is running. */
    char spec[256];
    const double *next_weight;
    size_t layer;
    void *blocks;
} network;

/* Fills `outputs`, and returns the last. They last until the next run, or network_release. */
const tensor *network_run(network *net, const tensor *inputs);
void network_release(network *net);

/* What the layers are written with. */

static inline size_t positions_of(const tensor *x) {
    return x->height * x->width;
}

static inline double *line_of(const tensor *x, size_t row, size_t position) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): only an empty tensor has no values */
    return x->values + (row * positions_of(x) + position) * x->channels;
}

#define FOR_LINES(x, row, position)                                                                \
    for (size_t row = 0; (row) < (x)->rows; (row)++)                                               \
        for (size_t position = 0; (position) < (x)->lengths[row]; (position)++)

/* Zeros: in the shape of x with other channels, or in a new shape with no padding. */
tensor tensor_like(network *net, const tensor *x, size_t channels);
tensor tensor_shaped(network *net, size_t rows, size_t rank, const size_t *sizes);

double option_of(const network *net, const char *key);
bool option_is(const network *net, const char *text);
size_t sizes_of(const network *net, const char *key, size_t sizes[3]); /* returns how many */
const double *take_weights(network *net, size_t count);
void note_kink(network *net, double distance);

/* Each line of x times a weight of [outputs, channels], plus a bias unless that is NULL. */
tensor affine(network *net, const tensor *x, size_t outputs, const double *weight,
              const double *bias);

typedef tensor network_layer(network *net, const tensor *x);

network_layer convolve, convolve_transposed, upsample, normalise_groups, pool_windows,
    pool_globally, rearrange, move_pixels, normalise_batch, normalise_lines, look_up, add_positions,
    pair_up, recur, attend;

#endif
