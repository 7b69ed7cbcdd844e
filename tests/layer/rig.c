#include "rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

test_rig rig_around(nn_model *model, const char *loss, const char *optimizer) {
    test_rig rig = {
        .model = model, .inputs = nn_model_inputs(model), .outputs = nn_model_outputs(model)};
    char context[32];
    (void)snprintf(context, sizeof context, "train(max_batch=%d)", RIG_MAX_BATCH);
    assert_ok(nn_context_create(model, context, &rig.context));
    assert_ok(nn_loss_create(loss, &rig.loss));
    assert_ok(nn_optimizer_create(model, optimizer, &rig.optimizer));
    for (size_t i = 0; i < nn_model_parameters(model); i++) {
        rig.weights += nn_model_parameter_values(model, nn_model_parameter_name(model, i));
    }
    return rig;
}

test_rig rig_create(const char *layers, const char *loss, const char *optimizer) {
    nn_model *model = NULL;
    assert_ok(nn_model_create(layers, 1, &model));
    return rig_around(model, loss, optimizer);
}

void rig_destroy(test_rig *rig) {
    nn_optimizer_destroy(rig->optimizer);
    nn_loss_destroy(rig->loss);
    nn_context_destroy(rig->context);
    nn_model_destroy(rig->model);
    *rig = (test_rig){0};
}

void rig_forward(const test_rig *rig, const float *inputs, size_t rows) {
    assert_ok(nn_forward(rig->context, inputs, rows, rig->inputs, rig->inputs));
}

double rig_backward_on(const test_rig *rig, const float *inputs, const float *targets,
                       size_t rows) {
    double value = 0;
    rig_forward(rig, inputs, rows);
    assert_ok(nn_loss_targets(rig->loss, rig->context, targets, rows, rig->outputs, rig->outputs,
                              &value));
    assert_ok(nn_backward(rig->context));
    return value;
}

double rig_backward(const test_rig *rig, uint64_t seed, size_t rows) {
    float *inputs = random_floats(&seed, rows * rig->inputs);
    float *targets = zeroed(rows * rig->outputs, sizeof *targets);
    for (size_t i = 0; i < rows * rig->outputs; i++) {
        targets[i] = (float)random_between(&seed, 0, 1);
    }
    double value = rig_backward_on(rig, inputs, targets, rows);
    free(inputs);
    free(targets);
    return value;
}

void rig_train(const test_rig *rig, uint64_t seed, size_t rows) {
    rig_backward(rig, seed, rows);
    assert_ok(nn_step(rig->optimizer, rig->context));
}

static float *gather(const test_rig *rig, bool gradients) {
    float *values = zeroed(rig->weights, sizeof *values);
    for (size_t i = 0, offset = 0; i < nn_model_parameters(rig->model); i++) {
        const char *name = nn_model_parameter_name(rig->model, i);
        size_t size = nn_model_parameter_values(rig->model, name);
        assert_ok(gradients ? nn_context_get_gradient(rig->context, name, values + offset, size)
                            : nn_model_get_parameter(rig->model, name, values + offset, size));
        offset += size;
    }
    return values;
}

float *rig_weights(const test_rig *rig) {
    return gather(rig, false);
}

float *rig_gradients(const test_rig *rig) {
    return gather(rig, true);
}

void rig_set_weights(const test_rig *rig, const float *weights) {
    for (size_t i = 0; i < nn_model_parameters(rig->model); i++) {
        const char *name = nn_model_parameter_name(rig->model, i);
        size_t size = nn_model_parameter_values(rig->model, name);
        assert_ok(nn_model_set_parameter(rig->model, name, weights, size));
        weights += size;
    }
}

float *rig_layer_output(const test_rig *rig, size_t layer, size_t rows) {
    size_t count = rows * nn_model_layer_outputs(rig->model, layer);
    float *values = zeroed(count, sizeof *values);
    assert_ok(nn_context_get_layer_output(rig->context, layer, values, count));
    return values;
}

bool same_weights(const test_rig *first, const test_rig *second) {
    assert_int_equal(first->weights, second->weights);
    void *left = rig_weights(first);
    void *right = rig_weights(second);
    bool same = memcmp(left, right, first->weights * sizeof(float)) == 0;
    free(left);
    free(right);
    return same;
}

void check_all_close(const float *actual, const float *expected, size_t count, double tolerance,
                     const char *file, int line) {
    for (size_t i = 0; i < count; i++) {
        check_close(actual[i], expected[i], tolerance, file, line);
    }
}
