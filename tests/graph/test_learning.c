/* Training graphs: a loss for each head, rate multipliers, and blending. */
#include <math.h>
#include <stdlib.h>

#include "batch.h"

static constexpr size_t ROWS = 64;

static const char two_heads[] = "input(4) dense(24) tanh as(trunk) dense(3) softmax output(policy) "
                                "from(trunk) dense(1) output(value)";

typedef struct two_head_task {
    sample classes, numbers; /* with the same inputs */
    nn_model *model;
    loop handles;
    nn_loss *mse;
    double losses[2];
} two_head_task;

static two_head_task create_task() {
    two_head_task task = {sample_of_classes(1, ROWS, 4, 3), sample_of_numbers(1, ROWS, 4),
                          fresh_model(two_heads)};
    assert_memory_equal(task.classes.inputs, task.numbers.inputs, ROWS * 4 * sizeof(float));
    task.handles = loop_create(task.model, "train(max_batch=64)", "adam(0.03)");
    assert_ok(nn_loss_create("mse", &task.mse));
    return task;
}

static void destroy_task(two_head_task *task) {
    nn_loss_destroy(task->mse);
    loop_destroy(&task->handles);
    nn_model_destroy(task->model);
    sample_free(&task->classes);
    sample_free(&task->numbers);
}

/* A weight of 0 leaves that loss out. */
static void add_gradients(two_head_task *task, double policy_weight, double value_weight) {
    nn_context *context = task->handles.context;
    assert_ok(nn_forward(context, task->classes.inputs, ROWS, 4, 4));
    if (policy_weight > 0) {
        assert_ok(nn_loss_compute(task->handles.loss, context, "policy", task->classes.labels,
                                  NN_I32, ROWS, policy_weight, &task->losses[0]));
    }
    if (value_weight > 0) {
        assert_ok(nn_loss_compute(task->mse, context, "value", task->numbers.targets, NN_F32, ROWS,
                                  value_weight, &task->losses[1]));
    }
    assert_ok(nn_backward(context));
}

static void two_heads_learn_with_a_loss_each(void **) {
    two_head_task task = create_task();
    for (int step = 0; step < 200; step++) {
        add_gradients(&task, 1, 0.5);
        assert_ok(nn_step(task.handles.optimizer, task.handles.context));
    }
    assert_close(task.losses[0], 0, 0.05);
    assert_close(task.losses[1], 0, 0.01);
    destroy_task(&task);
}

static void loss_weights_scale_the_gradients_and_not_the_values(void **) {
    static const double weights[][2] = {{1, 0}, {0, 1}, {2, 0.25}};
    two_head_task task = create_task();
    float *gradients[COUNT(weights)];
    double unweighted[2];
    size_t count;
    for (size_t i = 0; i < COUNT(weights); i++) {
        unweighted[0] = task.losses[0];
        unweighted[1] = task.losses[1];
        add_gradients(&task, weights[i][0], weights[i][1]);
        gradients[i] = get_all_gradients(task.handles.context, task.model, &count);
        assert_ok(nn_context_clear_gradients(task.handles.context));
    }
    assert_close(task.losses[0], unweighted[0], 0);
    assert_close(task.losses[1], unweighted[1], 0);
    for (size_t i = 0; i < count; i++) {
        assert_close(gradients[2][i], 2 * gradients[0][i] + 0.25 * gradients[1][i], 1e-6);
    }
    for (size_t i = 0; i < COUNT(weights); i++) {
        free(gradients[i]);
    }
    destroy_task(&task);
}

static void a_head_without_a_loss_keeps_its_weights(void **) {
    two_head_task task = create_task();
    float before[24];
    float after[24];
    add_gradients(&task, 1, 1);
    assert_ok(nn_step(task.handles.optimizer, task.handles.context));
    assert_ok(nn_model_get_parameter(task.model, "7.weight", before, COUNT(before)));
    add_gradients(&task, 1, 0);
    assert_ok(nn_step(task.handles.optimizer, task.handles.context));
    assert_ok(nn_model_get_parameter(task.model, "7.weight", after, COUNT(after)));
    assert_memory_equal(before, after, sizeof before);
    destroy_task(&task);
}

static void a_rate_multiplier_scales_the_step_of_its_layer(void **) {
    static const char *const optimizers[] = {"sgd(0.1)", "adam(0.01)", "rmsprop(0.01)",
                                             "adamw(0.01, weight_decay=0.5)", "adagrad(0.1)"};
    static const double multipliers[] = {0.25, 1, 0, 1, 3};
    sample rows = sample_of_classes(1, ROWS, 4, 3);
    for (size_t i = 0; i < COUNT(optimizers); i++) {
        nn_model *models[3] = {
            fresh_model("input(4) dense(8) tanh residual(dense(8)) tanh dense(3) softmax")};
        size_t count;
        float *weights[3] = {all_weights(models[0], &count)};
        models[1] = cloned_model(models[0]);
        for (size_t layer = 0; layer < COUNT(multipliers); layer++) {
            assert_ok(nn_model_set_rate_multiplier(models[0], layer, multipliers[layer]));
        }
        models[2] = reloaded_model(models[0]);
        for (size_t k = 1; k < 3; k++) {
            loop handles = loop_create(models[k], "train(max_batch=64)", optimizers[i]);
            assert_ok(loop_step(&handles, &rows, 0, ROWS));
            loop_destroy(&handles);
            weights[k] = all_weights(models[k], &count);
        }
        for (size_t layer = 0, k = 0; layer < COUNT(multipliers); layer++) {
            for (size_t end = k + nn_model_layer_weights(models[0], layer); k < end; k++) {
                assert_close(weights[2][k] - weights[0][k],
                             multipliers[layer] * (weights[1][k] - weights[0][k]), 1e-6);
            }
        }
        for (size_t k = 0; k < 3; k++) {
            free(weights[k]);
            nn_model_destroy(models[k]);
        }
    }
    sample_free(&rows);
}

static void fitting_applies_rate_multipliers(void **) {
    static const char spec[] = "input(4) dense(8) tanh dense(3) softmax";
    sample rows = sample_of_classes(1, 200, 4, 3);
    nn_model *expected = fitted_model(spec, rows.data, "epochs=3, optimizer=adam(0.02)");
    nn_model *model = fresh_model(spec);
    for (size_t layer = 0; layer < nn_model_layers(model); layer++) {
        assert_ok(nn_model_set_rate_multiplier(model, layer, 2));
    }
    assert_ok(nn_fit(model, rows.data, "epochs=3, optimizer=adam(0.01)"));
    assert_close(weight_distance(model, expected), 0, 1e-5);
    assert_close(nn_model_rate_multiplier(model, 2), 2, 0);
    assert_fails(nn_model_set_rate_multiplier(model, 0, -1), NN_ERROR_ARGUMENT, "multiplier is -1");
    assert_fails(nn_model_set_rate_multiplier(model, 0, NAN), NN_ERROR_ARGUMENT, "multiplier");
    assert_fails(nn_model_set_rate_multiplier(model, 4, 1), NN_ERROR_ARGUMENT, "no layer 4");
    nn_model_destroy(model);
    nn_model_destroy(expected);
    sample_free(&rows);
}

static void a_linear_model_with_a_multiplier_takes_no_solver(void **) {
    sample rows = sample_of_numbers(1, 50, 4);
    nn_model *model = fresh_model("input(4) dense(1)");
    nn_model *before = cloned_model(model);
    assert_ok(nn_model_set_rate_multiplier(model, 0, 0));
    assert_fails(nn_fit(model, rows.data, "optimizer=lbfgs"), NN_ERROR_SPEC, "rate multiplier");
    assert_ok(nn_fit(model, rows.data, "epochs=2"));
    assert_same_weights(model, before);
    nn_model_destroy(model);
    nn_model_destroy(before);
    sample_free(&rows);
}

static void freezing_a_reuse_freezes_its_parameters(void **) {
    sample rows = sample_of_numbers(1, 50, 4);
    nn_model *model = fresh_model("input(4) dense(4) tanh reuse(0) dense(1)");
    float weights[2][16];
    assert_ok(nn_model_get_parameter(model, "0.weight", weights[0], 16));
    assert_ok(nn_model_set_frozen(model, 2, 1));
    assert_true(nn_model_is_frozen(model, 0));
    assert_ok(nn_fit(model, rows.data, "epochs=2"));
    assert_ok(nn_model_get_parameter(model, "0.weight", weights[1], 16));
    assert_memory_equal(weights[0], weights[1], sizeof *weights);
    nn_model_destroy(model);
    sample_free(&rows);
}

static void check_blending(nn_model *model) {
    nn_model *source;
    assert_ok(nn_model_create(nn_model_spec(model), 99, &source));
    batch data = generate_batch(model, 3, true);
    nn_context *contexts[] = {create_context(model, "predict(max_batch=3)"),
                              create_context(source, "predict(max_batch=3)")};
    run_forward(contexts[0], &data); /* this packs the weights, which blending must invalidate */
    size_t count;
    float *before = all_weights(model, &count);
    float *target = all_weights(source, &count);
    assert_ok(nn_model_blend_parameters(model, source, 0));
    assert_ok(nn_model_blend_parameters(model, source, 0.25));
    float *after = all_weights(model, &count);
    for (size_t i = 0; i < count; i++) {
        assert_close(after[i], 0.75 * before[i] + 0.25 * target[i], 1e-6);
    }
    assert_ok(nn_model_blend_parameters(model, source, 1));
    assert_same_weights(model, source);
    assert_close(compute_objective(contexts[0], &data), compute_objective(contexts[1], &data), 0);
    free(after);
    free(target);
    free(before);
    nn_context_destroy(contexts[0]);
    nn_context_destroy(contexts[1]);
    free_batch(&data);
    nn_model_destroy(source);
}

static void blending_interpolates_every_parameter(void **) {
    check_each_graph(check_blending);
}

static void blending_refuses_another_shape_or_scaling(void **) {
    nn_model *model = fresh_model("input(1) dense(2)");
    nn_model *wider = fresh_model("input(1) dense(3)");
    nn_model *scaled = cloned_model(model);
    assert_ok(nn_model_set_scaling(scaled, NN_SIDE_INPUTS, &(double){1}, &(double){2}, 1));
    assert_fails(nn_model_blend_parameters(model, wider, 0.5), NN_ERROR_SHAPE, "0.weight");
    assert_fails(nn_model_blend_parameters(model, scaled, 0.5), NN_ERROR_STATE, "scaling");
    assert_fails(nn_model_blend_parameters(model, model, 1.5), NN_ERROR_ARGUMENT, "fraction");
    nn_model_destroy(scaled);
    nn_model_destroy(wider);
    nn_model_destroy(model);
}

/* Noisy images of one rectangle. Each pixel's label is 1 inside it. */
static nn_dataset *generate_rectangles(uint64_t seed) {
    constexpr size_t SIDE = 16;
    constexpr size_t PIXELS = SIDE * SIDE;
    static float images[ROWS * PIXELS];
    static int32_t labels[ROWS * PIXELS];
    for (size_t row = 0; row < ROWS; row++) {
        size_t top = random_size(&seed, 0, 7);
        size_t left = random_size(&seed, 0, 7);
        for (size_t i = row * PIXELS; i < (row + 1) * PIXELS; i++) {
            labels[i] = i / SIDE % SIDE - top < 9 && i % SIDE - left < 9;
            images[i] = (float)(labels[i] + random_between(&seed, -1, 1));
        }
    }
    nn_dataset *data;
    assert_ok(nn_dataset_create(images, NN_F32, ROWS, PIXELS, PIXELS, &data));
    assert_ok(nn_dataset_set_position_labels(data, labels, ROWS, PIXELS));
    return data;
}

/* A threshold on each pixel alone reaches an accuracy of 0.84. */
static void a_u_net_learns_a_segmentation(void **) {
    nn_dataset *training = generate_rectangles(1);
    nn_dataset *test = generate_rectangles(2);
    nn_model *model = fitted_model(
        "input(16x16x1) conv2d(8, padding=same) relu as(fine) "
        "max_pool conv2d(16, padding=same) relu as(coarse) "
        "max_pool conv2d(16, padding=same) group_norm(4) relu "
        "upsample(2, mode=bilinear) parallel(identity, from(coarse)) conv2d(16, padding=same) relu "
        "conv_transpose2d(8, kernel=2, stride=2) parallel(identity, from(fine)) "
        "conv2d(8, padding=same) relu conv2d(2, kernel=1) softmax",
        training, "epochs=15, batch=8, optimizer=adam(0.005)");
    assert_true(score(model, test, "accuracy") > 0.95);
    nn_model_destroy(model);
    nn_dataset_destroy(test);
    nn_dataset_destroy(training);
}

int main() {
    const struct CMUnitTest tests[] = {
        graph_test(two_heads_learn_with_a_loss_each),
        graph_test(loss_weights_scale_the_gradients_and_not_the_values),
        graph_test(a_head_without_a_loss_keeps_its_weights),
        graph_test(a_u_net_learns_a_segmentation),
        graph_test(a_rate_multiplier_scales_the_step_of_its_layer),
        graph_test(a_linear_model_with_a_multiplier_takes_no_solver),
        graph_test(freezing_a_reuse_freezes_its_parameters),
        graph_test(fitting_applies_rate_multipliers),
        graph_test(blending_interpolates_every_parameter),
        graph_test(blending_refuses_another_shape_or_scaling),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
