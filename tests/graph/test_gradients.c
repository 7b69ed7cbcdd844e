/* The gradients of graphs: against finite differences, summed over heads, and through optimizers.
 */
#include <stdlib.h>
#include <string.h>

#include "batch.h"
#include "train/kinds.h"

static constexpr size_t ROWS = 5;
static constexpr size_t SAMPLES = 6; /* of each tensor's elements */
static constexpr float EPSILON = 0x1p-8F;

/* By fourth-order central differences. `values` is an input of `data` if `parameter` is NULL. */
static void check_derivatives(nn_model *model, nn_context *context, const batch *data,
                              const char *parameter, float *values, const float *gradient,
                              size_t count) {
    uint64_t seed = count;
    for (size_t sample_index = 0; sample_index < SAMPLES; sample_index++) {
        size_t i = random_size(&seed, 0, count - 1);
        const float points[] = {values[i] + EPSILON, values[i] - EPSILON, values[i] + 2 * EPSILON,
                                values[i] - 2 * EPSILON, values[i]};
        double objectives[COUNT(points)];
        for (size_t k = 0; k < COUNT(points); k++) {
            values[i] = points[k];
            assert_ok(parameter ? nn_model_set_parameter(model, parameter, values, count) : NN_OK);
            objectives[k] = compute_objective(context, data);
        }
        double difference = 8 * (objectives[0] - objectives[1]) - (objectives[2] - objectives[3]);
        assert_close(gradient[i], difference / (12 * EPSILON), 1e-2);
    }
}

static void check_finite_differences(nn_model *model) {
    nn_context *context = create_context(model, "train(max_batch=8)");
    for (int is_ragged = 0; is_ragged < 2; is_ragged++) {
        batch data = generate_batch(model, ROWS, is_ragged);
        for (const tensor *input = data.inputs; input < data.inputs + data.input_count; input++) {
            float *gradient = random_floats(&(uint64_t){}, input->count);
            run_backward(context, &data);
            assert_ok(nn_context_get_tensor_gradient(context, input->name, gradient, input->count));
            if (!input->holds_ids) {
                check_derivatives(model, context, &data, nullptr, input->values, gradient,
                                  input->count);
            }
            free(gradient);
        }
        assert_ok(nn_context_clear_gradients(context));
        run_backward(context, &data);
        size_t total;
        float *gradients = get_all_gradients(context, model, &total);
        float *weights = all_weights(model, &total);
        for (size_t i = 0, offset = 0; i < nn_model_parameters(model); i++) {
            const char *name = nn_model_parameter_name(model, i);
            size_t count = nn_model_parameter_values(model, name);
            check_derivatives(model, context, &data, name, weights + offset, gradients + offset,
                              count);
            offset += count;
        }
        free(weights);
        free(gradients);
        free_batch(&data);
    }
    nn_context_destroy(context);
}

static void gradients_match_finite_differences(void **) {
    check_each_graph(check_finite_differences);
}

static void check_sum_of_heads(nn_model *model) {
    nn_context *context = create_context(model, "train(max_batch=8)");
    batch data = generate_batch(model, ROWS, true);
    size_t count;
    run_backward(context, &data);
    float *expected = get_all_gradients(context, model, &count);
    assert_ok(nn_context_clear_gradients(context));
    for (size_t i = 0; i < data.output_count; i++) {
        batch head = data;
        head.gradients[0] = data.gradients[i];
        head.output_count = 1;
        run_backward(context, &head);
    }
    float *actual = get_all_gradients(context, model, &count);
    assert_all_close(actual, expected, count, 1e-4); /* the sums are in another order */
    free(actual);
    free(expected);
    free_batch(&data);
    nn_context_destroy(context);
}

static void gradients_of_all_outputs_are_the_sum_of_each(void **) {
    check_each_graph(check_sum_of_heads);
}

/* Reading a gradient stores it, so that the step cannot be fused into the backward pass. */
static nn_model *train_clone(const nn_model *source, const batch *data, const char *optimizer,
                             bool reads_gradients) {
    nn_model *model = cloned_model(source);
    loop handles = loop_create(model, "train(max_batch=8)", optimizer);
    for (int step = 0; step < 3; step++) {
        run_backward(handles.context, data);
        free(reads_gradients ? get_all_gradients(handles.context, model, &(size_t){}) : nullptr);
        assert_ok(nn_step(handles.optimizer, handles.context));
    }
    loop_destroy(&handles);
    return model;
}

static void check_optimizers(nn_model *model) {
    batch data = generate_batch(model, ROWS, true);
    for (tensor *output = data.gradients; output < data.gradients + data.output_count; output++) {
        for (size_t i = 0; i < output->count; i++) {
            output->values[i] /= (float)output->count; /* a mean, on which sgd does not diverge */
        }
    }
    for (size_t i = 0; i < STEPPING_OPTIMIZERS; i++) {
        nn_model *fused = train_clone(model, &data, optimizer_kinds[i], false);
        nn_model *stored = train_clone(model, &data, optimizer_kinds[i], true);
        assert_same_weights(fused, stored);
        assert_true(weight_distance(fused, model) > 0);
        nn_model_destroy(fused);
        nn_model_destroy(stored);
    }
    free_batch(&data);
}

static void every_optimizer_steps_by_the_stored_gradient(void **) {
    check_each_graph(check_optimizers);
}

static void a_tied_parameter_takes_one_step(void **) {
    nn_model *model = fresh_model("input(6) dense(6) tanh reuse(0)");
    assert_int_equal(nn_model_parameters(model), 2);
    batch data = generate_batch(model, ROWS, false);
    loop handles = loop_create(model, "train(max_batch=8)", "sgd(0.125, momentum=0)");
    size_t count;
    float *expected = all_weights(model, &count);
    run_backward(handles.context, &data);
    float *gradients = get_all_gradients(handles.context, model, &count);
    for (size_t i = 0; i < count; i++) {
        expected[i] -= 0.125F * gradients[i];
    }
    assert_ok(nn_step(handles.optimizer, handles.context));
    float *actual = all_weights(model, &count);
    assert_all_close(actual, expected, count, 1e-6);
    free(actual);
    free(gradients);
    free(expected);
    loop_destroy(&handles);
    free_batch(&data);
    nn_model_destroy(model);
}

static void check_frozen_layers(nn_model *model) {
    nn_context *context = create_context(model, "train(max_batch=8)");
    batch data = generate_batch(model, ROWS, true);
    size_t count;
    run_backward(context, &data);
    float *expected = get_all_gradients(context, model, &count);
    for (size_t layer = 0, frozen_count = 0; layer < nn_model_layers(model); layer++) {
        if (strstr(nn_model_layer_spec(model, layer), "batch_norm")) {
            break; /* frozen, it uses its running statistics */
        }
        assert_ok(nn_model_set_frozen(model, layer, true));
        frozen_count += nn_model_layer_weights(model, layer);
        memset(expected, 0, frozen_count * sizeof *expected);
        assert_ok(nn_context_clear_gradients(context));
        run_backward(context, &data);
        float *actual = get_all_gradients(context, model, &count);
        assert_all_close(actual, expected, count, 1e-5);
        free(actual);
    }
    free(expected);
    free_batch(&data);
    nn_context_destroy(context);
}

static void freezing_a_layer_leaves_the_other_gradients(void **) {
    check_each_graph(check_frozen_layers);
}

int main() {
    const struct CMUnitTest tests[] = {
        graph_test(gradients_match_finite_differences),
        graph_test(gradients_of_all_outputs_are_the_sum_of_each),
        graph_test(every_optimizer_steps_by_the_stored_gradient),
        graph_test(a_tied_parameter_takes_one_step),
        graph_test(freezing_a_layer_leaves_the_other_gradients),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
