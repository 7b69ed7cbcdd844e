#include "batch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *describe_model(const nn_model *model) {
    static char text[1 << 17];
    assert_ok(nn_model_describe(model, text, sizeof text, nullptr));
    json_t *description = json_loads(text, JSON_REJECT_DUPLICATES, nullptr);
    assert_non_null(description);
    return description;
}

static tensor generate_tensor(json_t *port, size_t rows, bool is_ragged, uint64_t *seed) {
    const char *name;
    const char *type;
    json_t *shape;
    int is_sequence;
    assert_int_equal(json_unpack(port, "{ss ss so sb}", "name", &name, "type", &type, "shape",
                                 &shape, "sequence", &is_sequence),
                     0);
    tensor result = {.rank = 1 + json_array_size(shape),
                     .shape = {rows},
                     .count = rows,
                     .holds_ids = strcmp(type, "int32") == 0,
                     .is_sequence = is_sequence};
    snprintf(result.name, sizeof result.name, "%s", name);
    for (size_t axis = 1; axis < result.rank; axis++) {
        result.shape[axis] = (size_t)json_integer_value(json_array_get(shape, axis - 1));
        result.count *= result.shape[axis];
    }
    result.values = random_floats(seed, result.count);
    for (size_t i = 0; result.holds_ids && i < result.count; i++) {
        result.values[i] = (float)random_size(seed, 0, ID_COUNT - 1);
    }
    for (size_t row = 0; is_ragged && is_sequence && row < rows; row++) {
        result.lengths[row] = random_size(seed, 1, result.shape[1]);
    }
    return result;
}

batch generate_batch(const nn_model *model, size_t rows, bool is_ragged) {
    uint64_t seed = rows;
    json_t *description = describe_model(model);
    batch result = {nn_model_tensor_count(model, NN_SIDE_INPUTS),
                    nn_model_tensor_count(model, NN_SIDE_OUTPUTS)};
    assert_true(rows <= MAX_ROWS);
    assert_true(result.input_count <= MAX_TENSORS && result.output_count <= MAX_TENSORS);
    for (size_t i = 0; i < result.input_count; i++) {
        json_t *port = json_array_get(json_object_get(description, "inputs"), i);
        result.inputs[i] = generate_tensor(port, rows, is_ragged, &seed);
    }
    for (size_t i = 0; i < result.output_count; i++) {
        json_t *port = json_array_get(json_object_get(description, "outputs"), i);
        result.gradients[i] = generate_tensor(port, rows, false, &seed);
    }
    json_decref(description);
    return result;
}

void free_batch(batch *data) {
    for (size_t i = 0; i < MAX_TENSORS; i++) {
        free(data->inputs[i].values);
        free(data->gradients[i].values);
    }
}

nn_context *create_context(const nn_model *model, const char *spec) {
    nn_context *context;
    assert_ok(nn_context_create(model, spec, &context));
    return context;
}

void run_forward(nn_context *context, const batch *data) {
    for (const tensor *input = data->inputs; input < data->inputs + data->input_count; input++) {
        assert_ok(nn_context_set_input(context, input->name, input->values, NN_F32, input->shape,
                                       input->rank, input->lengths[0] ? input->lengths : nullptr));
    }
    assert_ok(nn_context_run(context));
}

void run_backward(nn_context *context, const batch *data) {
    run_forward(context, data);
    for (size_t i = 0; i < data->output_count; i++) {
        const tensor *gradient = &data->gradients[i];
        assert_ok(nn_context_set_tensor_gradient(context, gradient->name, gradient->values,
                                                 gradient->count));
    }
    assert_ok(nn_backward(context));
}

double compute_objective(nn_context *context, const batch *data) {
    run_forward(context, data);
    double sum = 0;
    for (size_t i = 0; i < data->output_count; i++) {
        size_t count;
        float *values = get_tensor(context, data->gradients[i].name, &count);
        assert_int_equal(count, data->gradients[i].count);
        for (size_t k = 0; k < count; k++) {
            sum += (double)values[k] * data->gradients[i].values[k];
        }
        free(values);
    }
    return sum;
}

float *get_tensor(nn_context *context, const char *name, size_t *count) {
    size_t shape[NN_MAX_TENSOR_RANK];
    size_t rank;
    assert_ok(nn_context_get_tensor_shape(context, name, shape, COUNT(shape), &rank));
    *count = 1;
    for (size_t axis = 0; axis < rank; axis++) {
        *count *= shape[axis];
    }
    float *values = random_floats(&(uint64_t){}, *count);
    assert_ok(nn_context_get_tensor(context, name, values, NN_F32, *count));
    return values;
}

float *get_all_gradients(nn_context *context, const nn_model *model, size_t *count) {
    float *gradients = all_weights(model, count);
    for (size_t i = 0, offset = 0; i < nn_model_parameters(model); i++) {
        const char *name = nn_model_parameter_name(model, i);
        assert_ok(nn_context_get_gradient(context, name, gradients + offset, *count - offset));
        offset += nn_model_parameter_values(model, name);
    }
    return gradients;
}

void assert_all_close(const float *actual, const float *expected, size_t count, double tolerance) {
    for (size_t i = 0; i < count; i++) {
        assert_close(actual[i], expected[i], tolerance);
    }
}
