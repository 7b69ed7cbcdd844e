/* The four handles of a training loop, and flat views of a model's weights and gradients. */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include "support/support.h"

enum {
    RIG_MAX_BATCH = 400
};

typedef struct test_rig {
    nn_model *model;
    nn_context *context; /* for training, with up to RIG_MAX_BATCH rows */
    nn_loss *loss;
    nn_optimizer *optimizer;
    size_t inputs, outputs;
    size_t weights; /* in all parameters together */
} test_rig;

/* Rigs made from the same specs are twins: they start with the same weights and dropout seed. */
test_rig rig_create(const char *layers, const char *loss, const char *optimizer);

/* The same around a model, which the rig then owns. */
test_rig rig_around(nn_model *model, const char *loss, const char *optimizer);
void rig_destroy(test_rig *rig);

/* Forward on packed rows. */
void rig_forward(const test_rig *rig, const float *inputs, size_t rows);

/* Forward, loss and backward on packed rows. Returns the loss. */
double rig_backward_on(const test_rig *rig, const float *inputs, const float *targets, size_t rows);

/* The same on a batch drawn from `seed`: inputs between -1 and 1, then targets between 0 and 1. */
double rig_backward(const test_rig *rig, uint64_t seed, size_t rows);

/* The same, and a step. */
void rig_train(const test_rig *rig, uint64_t seed, size_t rows);

/* All parameters, or their gradients, one after another in the model's order. The caller frees. */
float *rig_weights(const test_rig *rig);
float *rig_gradients(const test_rig *rig);
void rig_set_weights(const test_rig *rig, const float *weights);

/* What a layer gave for the current batch. The caller frees. */
float *rig_layer_output(const test_rig *rig, size_t layer, size_t rows);

/* Whether two rigs' weights agree bit for bit. */
bool same_weights(const test_rig *first, const test_rig *second);

/* calloc that never returns NULL. */
void *zeroed(size_t count, size_t size);

/* assert_close on each pair of values. */
#define assert_all_close(actual, expected, count, tolerance)                                       \
    check_all_close(actual, expected, count, tolerance, __FILE__, __LINE__)

void check_all_close(const float *actual, const float *expected, size_t count, double tolerance,
                     const char *file, int line);

#endif
