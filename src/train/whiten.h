/* A change of variables under which a first dense layer sees centred, uncorrelated inputs of one
 * size. It leaves the optimum where it is, and takes a solver there in far fewer steps.
 *
 * With t the standardised inputs, the cost's curvature in their weights is about
 * cov(t) + penalty = L L'. A solver's variables z stand for the weights inverse(L') z on t. Wide
 * data keeps the diagonal of that matrix alone. */
#ifndef ORI_TRAIN_WHITEN_H
#define ORI_TRAIN_WHITEN_H

#include "data/dataset.h"
#include "model/model.h"

typedef struct ori_whitened_map {
    size_t inputs, outputs;
    bool has_bias;
} ori_whitened_map;

typedef struct ori_whitening {
    ori_whitened_map map;  /* has no inputs for no change */
    double *means, *sizes; /* the layer's inputs are mean + size * t */
    double *diagonal;      /* of L */
    double *factor;        /* L below the diagonal and L' above, or NULL */
    uint64_t signature;    /* of all these */
} ori_whitening;

/* `ridge` is the penalty over the loss's curvature. */
nn_status ori_whitening_fit(const nn_model *model, ori_backend *backend, const ori_selection *rows,
                            double ridge, ori_whitening *whitening);
void ori_whitening_clear(ori_whitening *whitening);

/* Both work in place on the layer's [outputs, inputs] weights, which its biases follow. */
void ori_whitening_to_weights(const ori_whitening *whitening, double *values);
void ori_whitening_to_gradient(const ori_whitening *whitening, double *values);

#endif
