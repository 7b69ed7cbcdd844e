#include "gradient_check.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reference.h"
#include "rig.h"

enum {
    MAX_LAYERS = 16,
    MAX_WIDTH = 512,
    /* A tensor is nudged entry by entry while entries x weights x rows stays below this. */
    ENTRYWISE_BUDGET = 20000
};

/* A nudge must not cross a kink, nor may rounding to float32, so rows that near are redrawn. */
static const double NUDGE = 1e-7;
static const double KINK_MARGIN = 2e-5;
static const double TOLERANCE = 3e-5;

typedef struct scaling {
    double centers[MAX_WIDTH], spreads[MAX_WIDTH];
} scaling;

typedef struct check {
    gradient_case test;
    uint64_t first_seed, *seed;
    test_rig rig;
    size_t layer_count;
    const reference_layer *layers[MAX_LAYERS];
    reference_setting settings[MAX_LAYERS];
    float *observed[MAX_LAYERS]; /* [rows, the layer's outputs] */
    const reference_loss *loss;
    reference_setting loss_setting;
    scaling input_scaling, output_scaling;
    double *weights; /* [rig.weights] */
    double *inputs;  /* [rows, inputs] */
    float *targets;  /* [rows, outputs]: targets, one-hot labels or the supplied gradient */
    int32_t labels[RIG_MAX_BATCH];
    float row_weights[RIG_MAX_BATCH], class_weights[MAX_WIDTH];
} check;

/* One row's way through the reference. */
typedef struct row_result {
    double values[MAX_LAYERS + 1][MAX_WIDTH]; /* the scaled input, then each layer's output */
    double objective;                         /* what the gradients are of */
    double reported;                          /* the loss in the caller's units */
    bool near_kink;
} row_result;

static void compare(const check *run, const char *what, double actual, double expected,
                    double tolerance) {
    if (!isfinite(actual) || !(fabs(actual - expected) <= tolerance)) {
        const gradient_case *test = &run->test;
        fail_msg("%s is %.9g, not within %.2g of %.9g, for \"%s\": rows %zu, source %d, loss %s, "
                 "scaled %d, row weights %d, class weights %d, seed %" PRIu64,
                 what, actual, tolerance, expected, test->layers, test->rows, (int)test->source,
                 test->loss ? test->loss : "none", test->scaled, test->row_weights,
                 test->class_weights, run->first_seed);
    }
}

static void compare_value(const check *run, const char *what, double actual, double expected) {
    compare(run, what, actual, expected, TOLERANCE * fmax(1, fabs(expected)));
}

/* An exact zero comes from an earlier relu or dropout, and no nudge moves it. */
static bool is_near_kink(double distance) {
    return distance != 0 && fabs(distance) < KINK_MARGIN;
}

static double unscaled_output(const check *run, const row_result *result, size_t column) {
    return run->output_scaling.centers[column] +
           run->output_scaling.spreads[column] * result->values[run->layer_count][column];
}

static void score_row(const check *run, size_t row, row_result *result) {
    const double *y = result->values[run->layer_count];
    const double *logits = result->values[run->layer_count - 1];
    double outputs[MAX_WIDTH];
    double targets[MAX_WIDTH];
    double scaled_targets[MAX_WIDTH];
    result->objective = 0;
    for (size_t i = 0; i < run->rig.outputs; i++) {
        outputs[i] = unscaled_output(run, result, i);
        targets[i] = run->targets[row * run->rig.outputs + i];
        scaled_targets[i] =
            (targets[i] - run->output_scaling.centers[i]) / run->output_scaling.spreads[i];
        result->objective +=
            targets[i] * (run->test.source == FROM_LOGIT_GRADIENT ? logits[i] : outputs[i]);
        result->near_kink |=
            run->loss && run->loss->kinked && is_near_kink(y[i] - scaled_targets[i]);
    }
    result->reported = result->objective;
    if (run->loss) {
        result->objective = run->loss->row(&run->loss_setting, y, scaled_targets);
        reference_setting unscaled = run->loss_setting;
        unscaled.spreads = run->output_scaling.spreads;
        result->reported = run->loss->row(&unscaled, outputs, targets);
    }
}

static void run_row(const check *run, size_t row, row_result *result) {
    result->near_kink = false;
    for (size_t i = 0; i < run->rig.inputs; i++) {
        double centered = run->inputs[row * run->rig.inputs + i] - run->input_scaling.centers[i];
        double spread = run->input_scaling.spreads[i];
        result->values[0][i] = spread == 0 ? 0 : centered / spread;
    }
    for (size_t index = 0; index < run->layer_count; index++) {
        const reference_layer *layer = run->layers[index];
        reference_setting setting = run->settings[index];
        setting.observed = run->observed[index] + row * setting.outputs;
        const double *x = result->values[index];
        double *y = result->values[index + 1];
        for (size_t i = 0; i < setting.inputs; i++) {
            result->near_kink |= layer->kinked && is_near_kink(x[i]);
            if (layer->each) {
                y[i] = layer->each(x[i], setting.option);
            }
        }
        if (layer->row) {
            layer->row(&setting, x, y);
        }
    }
    score_row(run, row, result);
}

static double row_weight(const check *run, size_t row) {
    double weight = run->test.row_weights ? run->row_weights[row] : 1;
    if (!run->test.class_weights) {
        return weight;
    }
    const float *shares = run->targets + row * run->rig.outputs;
    if (run->rig.outputs == 1) {
        return weight *
               ((1 - shares[0]) * run->class_weights[0] + shares[0] * run->class_weights[1]);
    }
    double mean = 0;
    for (size_t i = 0; i < run->rig.outputs; i++) {
        mean += (double)shares[i] * run->class_weights[i];
    }
    return weight * mean;
}

static row_result scratch;

/* A loss is a weighted mean over rows, while a supplied gradient is that of a sum. */
static double objective(const check *run, bool reported) {
    double sum = 0;
    double total_weight = 0;
    for (size_t row = 0; row < run->test.rows; row++) {
        run_row(run, row, &scratch);
        double weight = row_weight(run, row);
        sum += weight * (reported ? scratch.reported : scratch.objective);
        total_weight += weight;
    }
    return run->loss ? sum / total_weight : sum;
}

static double draw(const check *run, double low, double high) {
    return (float)random_between(run->seed, low, high);
}

static void draw_scaling(check *run, nn_side side, scaling *units, size_t count, bool scaled) {
    for (size_t i = 0; i < count; i++) {
        units->centers[i] = scaled ? draw(run, -5, 5) : 0;
        units->spreads[i] = scaled ? draw(run, 0.5, 4) : 1;
    }
    if (scaled) {
        if (side == NN_SIDE_INPUTS && count > 2) {
            units->spreads[1] = 0;
        }
        assert_ok(
            nn_model_set_scaling(run->rig.model, side, units->centers, units->spreads, count));
    }
}

static void draw_layers(check *run) {
    const nn_model *model = run->rig.model;
    float *weights = zeroed(run->rig.weights, sizeof *weights);
    size_t offset = 0;
    size_t width = run->rig.inputs;
    for (size_t index = 0; index < run->layer_count; index++) {
        const char *spec = nn_model_layer_spec(model, index);
        run->layers[index] = find_reference_layer(spec);
        assert_non_null(run->layers[index]);
        reference_setting *setting = &run->settings[index];
        *setting = (reference_setting){
            .spec = spec,
            .option = reference_option(spec, run->layers[index]->option),
            .inputs = width,
            .outputs = nn_model_layer_outputs(model, index),
            .weights = run->weights + offset,
            .weight_count = nn_model_layer_weights(model, index),
        };
        assert_true(setting->inputs <= MAX_WIDTH && setting->outputs <= MAX_WIDTH);
        double bound = 2 / sqrt((double)width + 1);
        for (size_t i = 0; i < setting->weight_count; i++, offset++) {
            run->weights[offset] = draw(run, -bound, bound);
            weights[offset] = (float)run->weights[offset];
        }
        width = setting->outputs;
    }
    assert_int_equal(offset, run->rig.weights);
    rig_set_weights(&run->rig, weights);
    free(weights);
}

static void draw_target(check *run, size_t row) {
    size_t outputs = run->rig.outputs;
    nn_task task = nn_model_task(run->rig.model);
    float *target = run->targets + row * outputs;
    if (run->test.source == FROM_LABELS) {
        size_t label = random_size(run->seed, 0, nn_model_classes(run->rig.model) - 1);
        run->labels[row] = (int32_t)label;
        for (size_t i = 0; i < outputs; i++) {
            target[i] = (float)(outputs == 1 ? label : label == i);
        }
        return;
    }
    bool probabilities = run->loss && task != NN_TASK_NUMBERS;
    double sum = 0;
    for (size_t i = 0; i < outputs; i++) {
        double value = probabilities ? draw(run, 0, 1) : draw(run, -2, 2);
        target[i] =
            (float)(run->output_scaling.centers[i] + run->output_scaling.spreads[i] * value);
        sum += value;
    }
    for (size_t i = 0; probabilities && task == NN_TASK_CLASS && i < outputs; i++) {
        target[i] = (float)(target[i] / sum);
    }
}

static void draw_row(check *run, size_t row) {
    for (size_t i = 0; i < run->rig.inputs; i++) {
        double reach = 2 * fmax(0.5, run->input_scaling.spreads[i]);
        double center = run->input_scaling.centers[i];
        run->inputs[row * run->rig.inputs + i] = draw(run, center - reach, center + reach);
    }
    draw_target(run, row);
    run->row_weights[row] = row % 5 == 3 ? 0 : (float)draw(run, 0.1, 3);
}

static void forward(check *run) {
    size_t count = run->test.rows * run->rig.inputs;
    float *inputs = zeroed(count, sizeof *inputs);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = (float)run->inputs[i];
    }
    rig_forward(&run->rig, inputs, run->test.rows);
    free(inputs);
    for (size_t index = 0; index < run->layer_count; index++) {
        free(run->observed[index]);
        run->observed[index] = rig_layer_output(&run->rig, index, run->test.rows);
    }
}

/* Compares every layer's output and the model's. Returns whether a row had to be redrawn. */
static bool compare_outputs(check *run) {
    size_t count = run->test.rows * run->rig.outputs;
    float *outputs = zeroed(count, sizeof *outputs);
    assert_ok(nn_context_get_output(run->rig.context, outputs, count));
    bool redrawn = false;
    for (size_t row = 0; row < run->test.rows; row++) {
        run_row(run, row, &scratch);
        for (size_t index = 0; index < run->layer_count; index++) {
            size_t width = run->settings[index].outputs;
            for (size_t i = 0; i < width; i++) {
                compare_value(run, run->settings[index].spec, run->observed[index][row * width + i],
                              scratch.values[index + 1][i]);
            }
        }
        for (size_t i = 0; i < run->rig.outputs; i++) {
            compare_value(run, "an output", outputs[row * run->rig.outputs + i],
                          unscaled_output(run, &scratch, i));
        }
        if (scratch.near_kink) {
            draw_row(run, row);
            redrawn = true;
        }
    }
    free(outputs);
    return redrawn;
}

static void backward(check *run) {
    nn_context *context = run->rig.context;
    size_t rows = run->test.rows;
    size_t width = run->rig.outputs;
    double value = 0;
    if (run->test.row_weights) {
        assert_ok(nn_context_set_row_weights(context, run->row_weights, rows));
    }
    if (run->test.class_weights) {
        size_t classes = nn_model_classes(run->rig.model);
        for (size_t i = 0; i < classes; i++) {
            run->class_weights[i] = (float)draw(run, 0.2, 5);
        }
        assert_ok(nn_loss_set_class_weights(run->rig.loss, run->class_weights, classes));
    }
    switch (run->test.source) {
    case FROM_OUTPUT_GRADIENT:
        assert_ok(nn_context_set_output_gradient(context, run->targets, rows, width, width));
        break;
    case FROM_LOGIT_GRADIENT:
        assert_ok(nn_context_set_logit_gradient(context, run->targets, rows, width, width));
        break;
    case FROM_TARGETS:
        assert_ok(
            nn_loss_targets(run->rig.loss, context, run->targets, rows, width, width, &value));
        break;
    case FROM_LABELS:
        assert_ok(nn_loss_labels(run->rig.loss, context, run->labels, rows, &value));
        break;
    }
    assert_ok(nn_backward(context));
    if (run->loss) {
        compare_value(run, "the loss", value, objective(run, true));
    }
}

/* The objective's slope along `direction`, by a central difference. */
static double slope(const check *run, double *values, const double *direction, size_t count) {
    double *saved = zeroed(count, sizeof *saved);
    memcpy(saved, values, count * sizeof *saved);
    double difference = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        for (size_t i = 0; i < count; i++) {
            values[i] = saved[i] + sign * NUDGE * direction[i];
        }
        difference += sign * objective(run, false);
    }
    memcpy(values, saved, count * sizeof *saved);
    free(saved);
    return difference / (2 * NUDGE);
}

static double norm(const float *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (double)values[i] * values[i];
    }
    return sqrt(sum);
}

/* A large tensor is nudged in all entries at once, each with a random sign. One wrong entry among
 * n then shows as an error of about norm / sqrt(n), far above the tolerance at these sizes. */
static void compare_gradient(const check *run, const char *name, double *values,
                             const float *gradient, size_t count) {
    double tolerance = TOLERANCE * (norm(gradient, count) + 0.02);
    double *direction = zeroed(count, sizeof *direction);
    double expected = 0;
    for (size_t i = 0; i < count; i++) {
        direction[i] = draw(run, -1, 1) < 0 ? -1 : 1;
        expected += direction[i] * gradient[i];
    }
    compare(run, name, expected, slope(run, values, direction, count), 3 * tolerance);
    free(direction);

    if (count * (run->rig.weights + run->rig.inputs) * run->test.rows < ENTRYWISE_BUDGET) {
        for (size_t i = 0; i < count; i++) {
            compare(run, name, gradient[i], slope(run, values + i, &(double){1}, 1), tolerance);
        }
    }
}

static void compare_gradients(const check *run) {
    float *gradients = rig_gradients(&run->rig);
    for (size_t i = 0, offset = 0; i < nn_model_parameters(run->rig.model); i++) {
        const char *name = nn_model_parameter_name(run->rig.model, i);
        size_t size = nn_model_parameter_values(run->rig.model, name);
        compare_gradient(run, name, run->weights + offset, gradients + offset, size);
        offset += size;
    }
    free(gradients);

    size_t count = run->test.rows * run->rig.inputs;
    gradients = zeroed(count, sizeof *gradients);
    assert_ok(nn_context_get_input_gradient(run->rig.context, gradients, count));
    compare_gradient(run, "the input gradient", run->inputs, gradients, count);
    free(gradients);
}

void check_gradients(gradient_case test, uint64_t *seed) {
    check run = {.test = test, .first_seed = *seed};
    run.seed = seed;
    run.rig = rig_create(test.layers, test.loss ? test.loss : "mse", "sgd");
    run.layer_count = nn_model_layers(run.rig.model);
    assert_true(run.layer_count <= MAX_LAYERS);
    run.weights = zeroed(run.rig.weights, sizeof *run.weights);
    run.inputs = zeroed(test.rows * run.rig.inputs, sizeof *run.inputs);
    run.targets = zeroed(test.rows * run.rig.outputs, sizeof *run.targets);

    nn_task task = nn_model_task(run.rig.model);
    if (test.loss) {
        run.loss = find_reference_loss(test.loss);
        run.loss_setting = (reference_setting){
            .option = reference_option(test.loss, run.loss->option),
            .inputs = run.rig.outputs,
            .yes_no = task == NN_TASK_YES_NO,
        };
    }
    draw_layers(&run);
    draw_scaling(&run, NN_SIDE_INPUTS, &run.input_scaling, run.rig.inputs, test.scaled);
    draw_scaling(&run, NN_SIDE_OUTPUTS, &run.output_scaling, run.rig.outputs,
                 test.scaled && task == NN_TASK_NUMBERS);
    for (size_t row = 0; row < test.rows; row++) {
        draw_row(&run, row);
    }
    int attempts = 0;
    do {
        assert_true(attempts++ < 50);
        forward(&run);
    } while (compare_outputs(&run));
    backward(&run);
    compare_gradients(&run);

    for (size_t index = 0; index < run.layer_count; index++) {
        free(run.observed[index]);
    }
    free(run.weights);
    free(run.inputs);
    free(run.targets);
    rig_destroy(&run.rig);
}
