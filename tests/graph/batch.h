/* Random tensors for every input and output of a model, through the public calls alone. */
#ifndef TESTS_GRAPH_BATCH_H
#define TESTS_GRAPH_BATCH_H

#include <jansson.h>

#include "specs.h"

constexpr size_t MAX_TENSORS = 4;
constexpr size_t MAX_ROWS = 64;
constexpr size_t ID_COUNT = 7; /* every embedding has at least this many */

typedef struct tensor {
    char name[64];
    size_t rank, shape[NN_MAX_TENSOR_RANK], count;
    float *values;
    bool holds_ids, is_sequence;
    size_t lengths[MAX_ROWS]; /* the first is 0 if there are none */
} tensor;

typedef struct batch {
    size_t input_count, output_count;
    tensor inputs[MAX_TENSORS];
    tensor gradients[MAX_TENSORS]; /* the objective is the sum of gradient x output */
} batch;

/* The result of nn_model_describe, for the caller to release. */
json_t *describe_model(const nn_model *model);

batch generate_batch(const nn_model *model, size_t rows, bool is_ragged);
void free_batch(batch *data);

nn_context *create_context(const nn_model *model, const char *spec);
void run_forward(nn_context *context, const batch *data);
void run_backward(nn_context *context, const batch *data); /* with the forward pass */
double compute_objective(nn_context *context, const batch *data);

/* Each returns values for the caller to free. */
float *get_tensor(nn_context *context, const char *name, size_t *count);
float *get_all_gradients(nn_context *context, const nn_model *model, size_t *count);

void assert_all_close(const float *actual, const float *expected, size_t count, double tolerance);

#endif
