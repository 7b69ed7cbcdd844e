#include "network_check.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "catalog.h"
#include "network.h"
#include "reference.h"
#include "rig.h"

/* A nudge must not cross a kink, nor may rounding to float32, so a batch that near is redrawn. */
static const double NUDGE = 2e-8;
static const double KINK_MARGIN = 2e-6;
static const double TOLERANCE = 3e-5;

typedef struct check {
    network_case test;
    uint64_t first_seed, *seed;
    test_rig rig;
    network net;
    tensor inputs;
    double *weights;
    float *batch;    /* the inputs */
    float *supplied; /* the gradient for the outputs */
} check;

static void compare(const check *run, const char *what, double actual, double expected,
                    double tolerance) {
    if (!(fabs(actual - expected) <= tolerance)) {
        const network_case *test = &run->test;
        fail_msg("%s is %.9g, not within %.2g of %.9g, for \"%s\": rows %zu, padded %d, "
                 "freezes %d, seed %" PRIu64,
                 what, actual, tolerance, expected, test->spec, test->rows, test->padded,
                 test->freezes, run->first_seed);
    }
}

static void compare_tensor(const check *run, const char *what, const float *actual,
                           const tensor *expected) {
    FOR_LINES(expected, row, position) {
        const double *line = line_of(expected, row, position);
        for (size_t i = 0; i < expected->channels; i++) {
            compare(run, what, actual[line - expected->values + (ptrdiff_t)i], line[i],
                    TOLERANCE * fmax(1, fabs(line[i])));
        }
    }
}

static float draw(const check *run, double low, double high) {
    return (float)random_between(run->seed, low, high);
}

static void draw_weights(check *run) {
    const nn_model *model = run->rig.model;
    float *weights = zeroed(run->rig.weights, sizeof *weights);
    for (size_t index = 0, at = 0; index < nn_model_parameters(model); index++) {
        const char *name = nn_model_parameter_name(model, index);
        size_t size = nn_model_parameter_values(model, name);
        size_t lines = nn_model_parameter_size(model, name, 0);
        double bound = 1.5 * sqrt((double)lines / (double)(size + lines));
        double center = strstr(name, "running_var") ? 1.5 : 0;
        for (size_t end = at + size; at < end; at++) {
            run->weights[at] = weights[at] = draw(run, center - bound, center + bound);
        }
    }
    rig_set_weights(&run->rig, weights);
    free(weights);
}

/* A model with an embedding gets ids in every column: those below its first `count`. */
static void draw_batch(check *run) {
    const nn_model *model = run->rig.model;
    const char *embedding = strstr(nn_model_spec(model), " embedding(");
    embedding = embedding ? embedding : strstr(nn_model_spec(model), "(embedding(");
    double ids = embedding ? reference_option(embedding, "count") : 0;
    tensor *x = &run->inputs;
    for (size_t i = 0; i < x->rows * run->rig.inputs; i++) {
        x->values[i] = run->batch[i] =
            ids > 0 ? floorf(draw(run, 0, ids - 0.01)) : draw(run, -2, 2);
    }
    for (size_t row = 0; row < x->rows; row++) {
        x->lengths[row] =
            random_size(run->seed, run->test.padded ? 1 : positions_of(x), positions_of(x));
    }
}

static void shape_inputs(check *run) {
    const nn_model *model = run->rig.model;
    size_t rank = nn_model_layer_rank(model, NN_INPUT_LAYER);
    size_t sizes[3] = {1, 1, 1};
    for (size_t axis = 0; axis < rank; axis++) {
        sizes[3 - rank + axis] = nn_model_layer_size(model, NN_INPUT_LAYER, axis);
    }
    run->inputs = spec_is_kind(nn_model_layer_spec(model, 0), "embedding")
                      ? (tensor){run->test.rows, 2, 1, sizes[2], 1}
                      : (tensor){run->test.rows, rank, sizes[0], sizes[1], sizes[2]};
    run->test.padded &= run->inputs.rank == 2;
    run->inputs.values = zeroed(run->test.rows * run->rig.inputs, sizeof(double));
}

static void set_lengths(const check *run, nn_context *context) {
    if (run->test.padded) {
        assert_ok(nn_context_set_lengths(context, run->inputs.lengths, run->test.rows));
    }
}

/* Reading a layer's output makes a context keep them all, so a twin with the same noise does it. */
static void forward(check *run, const test_rig *twin) {
    set_lengths(run, run->rig.context);
    rig_forward(&run->rig, run->batch, run->test.rows);
    set_lengths(run, twin->context);
    rig_forward(twin, run->batch, run->test.rows);
    for (size_t layer = 0; layer < nn_model_layers(twin->model); layer++) {
        free(run->net.observed[layer]);
        run->net.observed[layer] = rig_layer_output(twin, layer, run->test.rows);
    }
}

static void compare_layers(const check *run) {
    const nn_model *model = run->rig.model;
    for (size_t layer = 0; layer < nn_model_layers(model); layer++) {
        const tensor *y = &run->net.outputs[layer];
        const size_t sizes[] = {y->height, y->width, y->channels};
        assert_int_equal(nn_model_layer_rank(model, layer), y->rank);
        for (size_t axis = 0; axis < y->rank; axis++) {
            assert_int_equal(nn_model_layer_size(model, layer, axis), sizes[3 - y->rank + axis]);
        }
        compare_tensor(run, nn_model_layer_spec(model, layer), run->net.observed[layer], y);
    }
}

static double objective(check *run) {
    const tensor *y = network_run(&run->net, &run->inputs);
    double sum = 0;
    for (size_t i = 0; i < run->test.rows * run->rig.outputs; i++) {
        sum += run->supplied[i] * y->values[i];
    }
    return sum;
}

static double norm(const float *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (double)values[i] * values[i];
    }
    return sqrt(sum);
}

/* Nudges all entries at once, each by a random amount, and takes a central difference. A gradient
 * that cancels to nothing keeps the rounding of its terms, for which `floor` stands. */
static void compare_gradient(check *run, const char *name, double *values, const float *gradient,
                             size_t count, double floor) {
    double *saved = memcpy(zeroed(count, sizeof *saved), values, count * sizeof *saved);
    double claimed = 0;
    for (size_t i = 0; i < count; i++) {
        double direction = draw(run, 0.5, 1.5) * (draw(run, -1, 1) < 0 ? -1.0 : 1.0);
        claimed += direction * gradient[i];
        values[i] += NUDGE * direction;
    }
    double above = objective(run);
    for (size_t i = 0; i < count; i++) {
        values[i] = 2 * saved[i] - values[i];
    }
    compare(run, name, claimed, (above - objective(run)) / (2 * NUDGE),
            TOLERANCE * (norm(gradient, count) + floor));
    memcpy(values, saved, count * sizeof *saved);
    free(saved);
}

static void compare_gradients(check *run) {
    const nn_model *model = run->rig.model;
    size_t count = run->test.rows * run->rig.inputs;
    float *for_inputs = zeroed(count, sizeof *for_inputs);
    assert_ok(nn_context_get_input_gradient(run->rig.context, for_inputs, count));
    float *gradients = rig_gradients(&run->rig);
    double floor = 0.1 * (norm(gradients, run->rig.weights) +
                          norm(run->supplied, run->test.rows * run->rig.outputs));
    for (size_t i = 0, at = 0; i < nn_model_parameters(model); i++) {
        const char *name = nn_model_parameter_name(model, i);
        size_t size = nn_model_parameter_values(model, name);
        if (nn_model_is_frozen(model, strtoul(name, NULL, 10)) || strstr(name, "running_") ||
            strstr(name, "num_batches")) {
            compare(run, name, norm(gradients + at, size), 0, 0);
        } else {
            compare_gradient(run, name, run->weights + at, gradients + at, size, floor);
        }
        at += size;
    }
    compare_gradient(run, "the input gradient", run->inputs.values, for_inputs, count, floor);
    free(gradients);
    free(for_inputs);
}

static void backward(check *run, const tensor *y) {
    size_t width = run->rig.outputs;
    assert_ok(nn_context_get_output(run->rig.context, run->supplied, y->rows * width));
    compare_tensor(run, "an output", run->supplied, y);
    memset(run->supplied, 0, y->rows * width * sizeof(float));
    FOR_LINES(y, row, position) {
        for (size_t i = 0; i < y->channels; i++) {
            run->supplied[row * width + position * y->channels + i] = draw(run, -1, 1);
        }
    }
    assert_ok(
        nn_context_set_output_gradient(run->rig.context, run->supplied, y->rows, width, width));
    assert_ok(nn_backward(run->rig.context));
}

static void compare_predictions(check *run) {
    size_t rows = run->test.rows;
    size_t width = run->rig.inputs;
    size_t count = rows * run->rig.outputs;
    run->net.training = false;
    const tensor *y = network_run(&run->net, &run->inputs);
    set_lengths(run, run->rig.context);
    assert_ok(
        nn_context_predict(run->rig.context, run->batch, rows, width, width, run->supplied, count));
    compare_tensor(run, "a prediction", run->supplied, y);
    if (!run->test.padded) {
        assert_ok(nn_predict(run->rig.model, run->batch, rows, width, width, run->supplied, count));
        compare_tensor(run, "a prediction with no context", run->supplied, y);
    }
}

static test_rig rig_for(nn_model *model, size_t rows) {
    test_rig rig = {model, .inputs = nn_model_inputs(model), .outputs = nn_model_outputs(model)};
    char spec[32];
    (void)snprintf(spec, sizeof spec, "train(max_batch=%zu)", rows);
    assert_ok(nn_context_create(model, spec, &rig.context));
    for (size_t i = 0; i < nn_model_parameters(model); i++) {
        rig.weights += nn_model_parameter_values(model, nn_model_parameter_name(model, i));
    }
    return rig;
}

void check_network(network_case test, uint64_t *seed) {
    check run = {test, *seed};
    run.seed = seed;
    nn_model *model = NULL;
    assert_ok(nn_model_create(test.spec, *seed, &model));
    assert_true(nn_model_layers(model) <= NETWORK_LAYERS && test.rows <= NETWORK_ROWS);
    run.rig = rig_for(model, test.rows);
    test_rig twin = rig_for(model, test.rows + 3);
    run.weights = zeroed(run.rig.weights, sizeof *run.weights);
    run.batch = zeroed(test.rows * run.rig.inputs, sizeof *run.batch);
    run.supplied = zeroed(test.rows * run.rig.outputs, sizeof *run.supplied);
    run.net = (network){model, run.weights, true};
    shape_inputs(&run);
    for (size_t layer = 0; test.freezes && layer < nn_model_layers(model); layer++) {
        assert_ok(nn_model_set_frozen(model, layer, (int)random_size(seed, 0, 1)));
    }

    /* The first round leaves its values and gradients in every buffer. */
    for (int attempt = 0, rounds = 0; rounds < 2; attempt++) {
        assert_true(attempt < 100);
        draw_weights(&run);
        draw_batch(&run);
        forward(&run, &twin);
        const tensor *y = network_run(&run.net, &run.inputs);
        compare_layers(&run);
        assert_ok(nn_context_clear_gradients(run.rig.context));
        backward(&run, y);
        rounds += rounds == 0 || run.net.kink > KINK_MARGIN;
    }
    compare_gradients(&run);
    compare_predictions(&run);

    for (size_t layer = 0; layer < NETWORK_LAYERS; layer++) {
        free(run.net.observed[layer]);
    }
    network_release(&run.net);
    free(run.inputs.values);
    free(run.weights);
    free(run.batch);
    free(run.supplied);
    nn_context_destroy(twin.context);
    rig_destroy(&run.rig);
}
