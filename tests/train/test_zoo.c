/* What holds for a dense network holds with the layers for images, sequences and ids. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"
#include "zoo.h"

enum {
    ROWS = 40
};

#define ZOO_TEST(name) MODEL_TEST(name, zoo_models, ROWS)

ZOO_TEST(training_lowers_the_loss) {
    nn_model *model = fresh_model(spec);
    double before = score(model, made->rows.data, "loss");
    assert_ok(
        nn_fit(model, made->rows.data, "epochs=25, batch=20, validation=0, optimizer=adam(0.01)"));
    assert_true(score(model, made->rows.data, "loss") < 0.9 * before);
    nn_model_destroy(model);
}

ZOO_TEST(a_loaded_or_cloned_model_predicts_and_trains_as_its_source) {
    nn_model *model = fitted_model(spec, made->rows.data, "epochs=2, batch=16");
    nn_model *copies[] = {reloaded_model(model), cloned_model(model)};
    for (size_t i = 0; i < COUNT(copies); i++) {
        assert_same_model(copies[i], model);
        assert_close(prediction_distance(copies[i], model, made->rows.data), 0, 0);
        assert_ok(nn_fit(copies[i], made->rows.data, "epochs=1, batch=16, validation=0"));
        assert_false(same_bytes(model_bytes(copies[i]), model_bytes(model)));
    }
    assert_ok(nn_fit(model, made->rows.data, "epochs=1, batch=16, validation=0"));
    for (size_t i = 0; i < COUNT(copies); i++) {
        assert_same_model(copies[i], model);
        nn_model_destroy(copies[i]);
    }
    nn_model_destroy(model);
}

ZOO_TEST(taken_layers_give_what_they_gave_in_their_source) {
    nn_model *model = fitted_model(spec, made->rows.data, "epochs=1, batch=16");
    size_t columns = made->rows.columns;
    nn_context *context = NULL;
    assert_ok(nn_context_create(model, NULL, &context));
    assert_ok(nn_forward(context, made->rows.inputs, ROWS, columns, columns));
    for (size_t layer = 0; layer < nn_model_layers(model); layer++) {
        nn_model *front = NULL;
        assert_ok(nn_model_take(model, layer + 1, NULL, 7, &front));
        size_t count = ROWS * nn_model_outputs(front);
        float *expected = zeroed(count, sizeof *expected);
        assert_ok(nn_context_get_layer_output(context, layer, expected, count));
        float *outputs = predictions(front, &made->rows);
        assert_all_close(outputs, expected, count, 1e-5);
        free(outputs);
        free(expected);
        nn_model_destroy(front);
    }
    nn_context_destroy(context);
    nn_model_destroy(model);
}

ZOO_TEST(frozen_layers_keep_their_weights_and_running_statistics) {
    test_rig rig = rig_around(fresh_model(spec), "mse", "sgd");
    size_t head = nn_model_layers(rig.model) - 2;
    for (size_t layer = 0; layer < head; layer++) {
        assert_ok(nn_model_set_frozen(rig.model, layer, 1));
    }
    float *before = rig_weights(&rig);
    assert_ok(nn_fit(rig.model, made->rows.data, "epochs=2, batch=16, validation=0"));
    float *after = rig_weights(&rig);
    size_t kept = rig.weights - nn_model_layer_weights(rig.model, head);
    assert_memory_equal(after, before, kept * sizeof(float));
    assert_true(after[kept] != before[kept]);
    free(before);
    free(after);
    rig_destroy(&rig);
}

ZOO_TEST(a_run_resumes_bit_for_bit_from_the_middle_of_an_epoch) {
    const char *options = "epochs=4, batch=6, accumulate=2, validation=0.1, progress_every=1, "
                          "optimizer=adamw(lr=0.01, schedule=cosine)";
    nn_model *expected = fitted_model(spec, made->rows.data, options);
    nn_model *model = resumed_model(spec, made->rows.data, options, 7);
    assert_same_model(model, expected);
    nn_model_destroy(model);
    nn_model_destroy(expected);
}

ZOO_TEST(a_refused_batch_leaves_no_trace) {
    zoo_assert_refusals_leave_no_trace(spec, made, "adam");
}

static void step_or_be_refused(const loop *own, const zoo_sample *made, const nn_model *model) {
    nn_status status = zoo_step(own, made, 0, ROWS);
    assert_true(status == NN_OK || status == NN_ERROR_DIVERGED || status == NN_ERROR_DATA);
    assert_ok(nn_context_clear_gradients(own->context));
    nn_model_destroy(reloaded_model(model));
}

ZOO_TEST(wild_rates_and_inputs_leave_the_model_finite) {
    const char *optimizers[] = {"sgd(1e4, momentum=0.9)", "adam(1e9)", "rmsprop(1e3)"};
    for (size_t i = 0; i < COUNT(optimizers); i++) {
        nn_model *model = fresh_model(spec);
        loop own = loop_create(model, "train(max_batch=40)", optimizers[i]);
        for (int step = 0; step < 4; step++) {
            step_or_be_refused(&own, made, model);
        }
        loop_destroy(&own);
        nn_model_destroy(model);
    }
}

/* A pass that overflows leaves infinities and NaN in the context's buffers. */
ZOO_TEST(a_context_works_as_new_after_an_overflow) {
    size_t columns = made->rows.columns;
    zoo_sample wild = zoo_sample_for(spec, ROWS);
    for (size_t i = 0; i < ROWS * columns; i++) {
        wild.rows.inputs[i] *= i % columns < 8 && strstr(spec, "embedding") ? 1 : 3e37F;
    }
    nn_model *models[] = {fresh_model(spec), fresh_model(spec)};
    size_t outputs = nn_model_outputs(models[0]);
    float *huge = zeroed(ROWS * outputs, sizeof *huge);
    for (size_t i = 0; i < ROWS * outputs; i++) {
        huge[i] = i % 2 ? 3e38F : -3e38F;
    }
    for (size_t i = 0; i < COUNT(models); i++) {
        loop own = loop_create(models[i], "train(max_batch=40)", "adam");
        if (i) {
            zoo_backward(&own, &wild, 0, ROWS);
            assert_ok(nn_forward(own.context, made->rows.inputs, ROWS, columns, columns));
            assert_ok(nn_context_set_logit_gradient(own.context, huge, ROWS, outputs, outputs));
            assert_int_equal(nn_backward(own.context), NN_ERROR_DIVERGED);
            assert_ok(nn_context_clear_gradients(own.context));
        }
        assert_ok(nn_optimizer_set(own.optimizer, "lr", 0));
        assert_ok(nn_context_set_gradient(
            own.context, nn_model_parameter_name(models[i], nn_model_parameters(models[i]) - 1),
            (float[ZOO_CLASSES]){0}, ZOO_CLASSES));
        assert_ok(nn_step(own.optimizer, own.context)); /* so that both draw the same masks */
        assert_ok(nn_optimizer_set(own.optimizer, "lr", 0.01));
        assert_ok(zoo_step(&own, made, 0, 17));
        assert_ok(zoo_step(&own, made, 0, ROWS));
        loop_destroy(&own);
    }
    assert_same_model(models[1], models[0]);
    nn_model_destroy(models[0]);
    nn_model_destroy(models[1]);
    free(huge);
    zoo_free(&wild);
}

ZOO_TEST(what_the_padding_holds_changes_nothing) {
    if (!made->lengths) {
        return;
    }
    nn_model *expected = fitted_model(spec, made->rows.data, "epochs=2, batch=16");
    size_t steps = nn_model_layer_size(expected, NN_INPUT_LAYER, 0);
    size_t columns = made->rows.columns;
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t i = made->lengths[row] * columns / steps; i < columns; i++) {
            made->rows.inputs[row * columns + i] = -1234.5F;
        }
        for (size_t i = made->lengths[row]; i < made->positions; i++) {
            made->rows.labels[row * made->positions + i] = 1;
        }
    }
    nn_dataset *data = zoo_data(made);
    nn_model *model = fitted_model(spec, data, "epochs=2, batch=16");
    assert_same_model(model, expected);
    assert_close(score(model, data, "loss"), score(model, made->rows.data, "loss"), 0);
    nn_dataset_destroy(data);
    nn_model_destroy(model);
    nn_model_destroy(expected);
}

static void solvers_lower_the_cost_through_these_layers(void **state) {
    (void)state;
    const char *specs[] = {
        "input(5x4x2) conv2d(3) tanh avg_pool flatten dense(3) softmax",
        "input(6x2) residual(layer_norm attention) gru(4) dense(3) softmax",
        "input(5) embedding(4, count=11) lstm(4, output=all) dense(3) softmax",
    };
    const char *solvers[] = {"cg", "bfgs", "lbfgs"};
    for (size_t i = 0; i < COUNT(specs) * COUNT(solvers); i++) {
        zoo_sample made = zoo_sample_for(specs[i % COUNT(specs)], ROWS);
        char options[64];
        snprintf(options, sizeof options, "optimizer=%s(l2=0), epochs=60, validation=0",
                 solvers[i / COUNT(specs)]);
        nn_model *model = fitted_model(specs[i % COUNT(specs)], made.rows.data, options);
        assert_in_range(100 * score(model, made.rows.data, "loss"), 0, 50);
        nn_model_destroy(model);
        zoo_free(&made);
    }
}

/* A solver sums parts of the rows, so a batch's statistics would depend on the parts. */
static void a_solver_refuses_batch_norm(void **state) {
    (void)state;
    const char *spec = "input(4) dense(5) batch_norm dense(3) softmax";
    zoo_sample made = zoo_sample_for(spec, ROWS);
    nn_model *model = fresh_model(spec);
    assert_int_not_equal(nn_fit(model, made.rows.data, "optimizer=lbfgs"), NN_OK);
    assert_non_null(strstr(nn_last_error(), "batch_norm"));
    nn_model_destroy(model);
    zoo_free(&made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(training_lowers_the_loss),
        model_test(a_loaded_or_cloned_model_predicts_and_trains_as_its_source),
        model_test(taken_layers_give_what_they_gave_in_their_source),
        model_test(frozen_layers_keep_their_weights_and_running_statistics),
        model_test(a_run_resumes_bit_for_bit_from_the_middle_of_an_epoch),
        model_test(a_refused_batch_leaves_no_trace),
        model_test(wild_rates_and_inputs_leave_the_model_finite),
        model_test(a_context_works_as_new_after_an_overflow),
        model_test(what_the_padding_holds_changes_nothing),
        cmocka_unit_test(solvers_lower_the_cost_through_these_layers),
        cmocka_unit_test(a_solver_refuses_batch_norm),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
