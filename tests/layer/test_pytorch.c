/* Each kind of layer, and whole networks, against PyTorch to 1e-5 of each tensor's largest value.
 * fixtures/make_layers.py has the cases. */
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "catalog.h"
#include "fixture.h"
#include "rig.h"

enum {
    ROWS = 6,
    MOST_VALUES = 2048
};

static const double TOLERANCE = 1e-5;

typedef struct stored {
    const char *name;
    char *bytes;
    const char *data;
    json_t *header;
    char spec[512];
    const char *optimizer;
} stored;

typedef struct values {
    size_t count;
    float at[MOST_VALUES];
} values;

static void open_case(const char *name, stored *file) {
    char path[128];
    (void)snprintf(path, sizeof path, "layers/%s.results", name);
    *file = (stored){name, fixture_read(path, NULL)};
    uint64_t length = 0;
    memcpy(&length, file->bytes, sizeof length);
    file->header = json_loadb(file->bytes + sizeof length, length, 0, NULL);
    file->data = file->bytes + sizeof length + length;
    (void)snprintf(file->spec, sizeof file->spec, "%s",
                   catalog_field(json_object_get(file->header, "__metadata__"), "case"));
    char *rest = file->spec;
    fixture_line(&rest);
    file->optimizer = rest;
}

static void close_case(const stored *file) {
    json_decref(file->header);
    free(file->bytes);
}

/* A tensor that is absent has no values. */
static values tensor_of(const stored *file, const char *group, const char *name) {
    char key[160];
    (void)snprintf(key, sizeof key, "%s.%s", group, name);
    const json_t *ends = json_object_get(json_object_get(file->header, key), "data_offsets");
    size_t start = (size_t)json_integer_value(json_array_get(ends, 0));
    values found = {((size_t)json_integer_value(json_array_get(ends, 1)) - start) / sizeof(float)};
    assert_true(found.count <= MOST_VALUES);
    memcpy(found.at, file->data + start, found.count * sizeof(float));
    return found;
}

static void compare(const stored *file, const char *what, const float *actual,
                    const values *expected) {
    double largest = 0;
    for (size_t i = 0; i < expected->count; i++) {
        double magnitude = fabsf(expected->at[i]);
        largest = magnitude > largest ? magnitude : largest;
    }
    for (size_t i = 0; i < expected->count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the fixture has the model's shapes */
        if (!(fabs((double)actual[i] - expected->at[i]) <= TOLERANCE * largest)) {
            fail_msg("%s: %s[%zu] is %.9g, and %.9g in PyTorch", file->name, what, i, actual[i],
                     expected->at[i]);
        }
    }
}

/* Leaves out the steps that are padding. */
static void compare_outputs(const stored *file, const test_rig *rig, const char *name,
                            float *actual) {
    values expected = tensor_of(file, "batch", name);
    values lengths = tensor_of(file, "batch", "lengths");
    assert_int_equal(expected.count, ROWS * rig->outputs);
    size_t last = nn_model_layers(rig->model) - 1;
    size_t channels = nn_model_layer_size(rig->model, last, 1);
    for (size_t i = 0; lengths.count && channels && i < expected.count; i++) {
        if (i % rig->outputs / channels >= (size_t)lengths.at[i / rig->outputs]) {
            actual[i] = expected.at[i] = 0;
        }
    }
    compare(file, name, actual, &expected);
}

static void set_lengths(const stored *file, const test_rig *rig, size_t first, size_t rows) {
    values given = tensor_of(file, "batch", "lengths");
    size_t lengths[ROWS];
    for (size_t i = 0; i < given.count; i++) {
        lengths[i] = (size_t)given.at[i];
    }
    assert_ok(given.count ? nn_context_set_lengths(rig->context, lengths + first, rows) : NN_OK);
}

static float backward(const stored *file, const test_rig *rig, size_t first, size_t rows) {
    values inputs = tensor_of(file, "batch", "inputs");
    values truth = tensor_of(file, "batch", "truth");
    size_t start = first * truth.count / ROWS;
    set_lengths(file, rig, first, rows);
    if (nn_model_task(rig->model) == NN_TASK_NUMBERS) {
        return (float)rig_backward_on(rig, inputs.at + first * rig->inputs, truth.at + start, rows);
    }
    int32_t labels[MOST_VALUES];
    for (size_t i = 0; i < truth.count; i++) {
        labels[i] = (int32_t)truth.at[i];
    }
    double loss = 0;
    rig_forward(rig, inputs.at + first * rig->inputs, rows);
    assert_ok(nn_loss_labels(rig->loss, rig->context, labels + start, rows, &loss));
    assert_ok(nn_backward(rig->context));
    return (float)loss;
}

static void compare_parameters(const stored *file, const test_rig *rig, bool gradients) {
    float *all = gradients ? rig_gradients(rig) : rig_weights(rig);
    for (size_t i = 0, at = 0; i < nn_model_parameters(rig->model); i++) {
        const char *name = nn_model_parameter_name(rig->model, i);
        values expected = tensor_of(file, gradients ? "gradient" : "trained", name);
        size_t size = nn_model_parameter_values(rig->model, name);
        bool tracked = strstr(name, "running_") || strstr(name, "num_batches");
        assert_int_equal(expected.count, gradients && tracked ? 0 : size);
        compare(file, name, all + at, &expected);
        at += size;
    }
    free(all);
}

static void check_first_batch(const stored *file, const test_rig *rig) {
    float actual[MOST_VALUES];
    values expected = tensor_of(file, "batch", "loss");
    compare(file, "the loss", &(float){backward(file, rig, 0, ROWS)}, &expected);
    assert_ok(nn_context_get_output(rig->context, actual, MOST_VALUES));
    compare_outputs(file, rig, "outputs", actual);
    compare_parameters(file, rig, true);
    assert_ok(nn_context_get_input_gradient(rig->context, actual, MOST_VALUES));
    expected = tensor_of(file, "batch", "input_gradient");
    assert_int_equal(expected.count, ROWS * rig->inputs);
    compare(file, "the input gradient", actual, &expected);
}

/* The second step accumulates two batches. */
static void check_training(const stored *file, const test_rig *rig) {
    assert_ok(nn_step(rig->optimizer, rig->context));
    backward(file, rig, 0, 3);
    backward(file, rig, 1, 4);
    assert_ok(nn_step(rig->optimizer, rig->context));
    backward(file, rig, 3, 3);
    assert_ok(nn_step(rig->optimizer, rig->context));
    compare_parameters(file, rig, false);

    float actual[MOST_VALUES];
    values inputs = tensor_of(file, "batch", "inputs");
    set_lengths(file, rig, 0, ROWS);
    assert_ok(nn_context_predict(rig->context, inputs.at, ROWS, rig->inputs, rig->inputs, actual,
                                 MOST_VALUES));
    compare_outputs(file, rig, "predictions", actual);
}

static void check_case(void **state) {
    stored file;
    open_case(*state, &file);
    char path[128];
    (void)snprintf(path, sizeof path, "layers/%s.safetensors", file.name);
    nn_model *model = NULL;
    assert_ok(nn_model_import(fixture_path(path), file.spec, &model));
    test_rig rig = rig_around(
        model, nn_model_task(model) == NN_TASK_CLASS ? "cross_entropy" : "mse", file.optimizer);
    check_first_batch(&file, &rig);
    check_training(&file, &rig);
    rig_destroy(&rig);
    close_case(&file);
}

/* There is a test for each file of results. */
int main() {
    glob_t files;
    if (glob(fixture_path("layers/*.results"), 0, nullptr, &files) != 0) {
        return 1;
    }
    int failure_count = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char *name = strrchr(files.gl_pathv[i], '/') + 1;
        *strrchr(name, '.') = '\0';
        const struct CMUnitTest tests[] = {{name, check_case, .initial_state = name}};
        failure_count += cmocka_run_group_tests(tests, nullptr, nullptr);
    }
    globfree(&files);
    return failure_count;
}
