/* FANN's prediction of one row, with the weights of a dense ReLU model.
 *
 * FANN has no ReLU, but it has clamp(steepness * x, 0, 1). With a small steepness that is a scaled
 * ReLU, and the next layer's weights undo the scale. It has no softmax either: we add it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <floatfann.h>

#include "bench.h"

static const float steepness = 1.0F / 64;

static void softmax(float *values, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = expf(values[i]);
        sum += values[i];
    }
    for (size_t i = 0; i < count; i++) {
        values[i] /= sum;
    }
}

static void fann_pass(bench_job *job) {
    const bench_task *task = &job->task;
    for (size_t row = 0; row < task->rows; row++) {
        float *outputs = job->predictions + row * task->outputs;
        memcpy(outputs, fann_run(job->peer, task->inputs + row * task->columns),
               task->outputs * sizeof *outputs);
        if (task->labels != NULL) {
            softmax(outputs, task->outputs);
        }
    }
}

/* FANN keeps each unit's weights together, followed by its bias. */
static void copy_weights(const bench_task *task, size_t layers, fann_type *next) {
    for (size_t layer = 0; layer < layers; layer++) {
        size_t count = 0;
        size_t units = 0;
        float *weights = task_parameter(task, 2 * layer, &count);
        float *biases = task_parameter(task, 2 * layer + 1, &units);
        size_t inputs = count / units;
        for (size_t unit = 0; unit < units; unit++) {
            for (size_t i = 0; i < inputs; i++) {
                *next++ = weights[unit * inputs + i] / (layer == 0 ? 1 : steepness);
            }
            *next++ = biases[unit];
        }
        free(weights);
        free(biases);
    }
}

static void release_network(void *network) {
    fann_destroy(network);
}

void start_fann(bench_job *job, char **words) {
    prepare_predictions(job, words[0], 1);
    const bench_task *task = &job->task;
    size_t layers = nn_model_parameters(task->model) / 2;
    unsigned *widths = allocate(layers + 1, sizeof *widths);
    widths[0] = (unsigned)task->columns;
    for (size_t layer = 0; layer < layers; layer++) {
        size_t units = 0;
        free(task_parameter(task, 2 * layer + 1, &units));
        widths[layer + 1] = (unsigned)units;
    }
    struct fann *network = fann_create_standard_array((unsigned)layers + 1, widths);
    free(widths);
    if (network == NULL) {
        fail("FANN cannot make ", words[0]);
    }
    fann_set_activation_function_hidden(network, FANN_LINEAR_PIECE);
    fann_set_activation_steepness_hidden(network, steepness);
    fann_set_activation_function_output(network, FANN_LINEAR);
    fann_set_activation_steepness_output(network, 1);
    copy_weights(task, layers, network->weights);
    job->peer = network;
    job->release_peer = release_network;
    job->pass = fann_pass;
}
