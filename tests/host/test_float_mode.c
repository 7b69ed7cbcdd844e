/* Training leaves no subnormal to slow it down, and the caller keeps its floating-point mode. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "data/eight_cores.h"
#include "rounding.h"
#include "store/safetensors.h"
#include "train/kinds.h"

/* After the first row every input is 0, so the first layer's units are dead and its moments decay
 * by 0.6 a step. Left alone they would end on the smallest subnormal, which rounds to itself. */
static void assert_no_subnormal_is_stored(const char *spec, const char *optimizer, size_t moments) {
    enum {
        ROWS = 240
    };
    sample rows = sample_of_classes(1, ROWS, WIDE_INPUTS, WIDE_CLASSES);
    memset(rows.inputs + WIDE_INPUTS, 0, sizeof(float) * (ROWS - 1) * WIDE_INPUTS);
    nn_dataset *data = labelled_data(rows.inputs, ROWS, WIDE_INPUTS, rows.labels);
    char options[160];
    snprintf(options, sizeof options,
             "epochs=1, batch=1, shuffle=false, scale=none, validation=0, threads=2, optimizer=%s",
             optimizer);
    nn_trainer *trainer = fresh_trainer(spec, data, NULL, options);
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    assert_ok(nn_trainer_save(trainer, "checkpoint"));

    blob file = file_bytes("checkpoint");
    json_t *header = file_header(file);
    size_t zeros = 0;
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(header, name, entry) {
        const char *type = json_string_value(json_object_get(entry, "dtype"));
        blob tensor = type && strcmp(type, "F32") == 0 ? tensor_bytes(file, entry) : (blob){0};
        for (size_t place = 0; place < tensor.size; place += sizeof(float)) {
            float value = 0;
            memcpy(&value, tensor.bytes + place, sizeof value);
            if (fpclassify(value) == FP_SUBNORMAL) {
                fail_msg("%s holds the subnormal %g", name, value);
            }
            zeros += value == 0;
        }
    }
    assert_true(zeros >= moments);
    json_decref(header);
    free(file.bytes);
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(data);
    sample_free(&rows);
}

static void a_long_run_with_dead_units_stores_no_subnormal(void **state) {
    (void)state;
    const char *const optimizers[] = {"adam(beta1=0.6, beta2=0.6)", "adamw(beta1=0.6, beta2=0.6)",
                                      "rmsprop(1e-4, alpha=0.6, momentum=0.6)",
                                      "sgd(momentum=0.6)"};
    const char *const specs[] = {
        "input(256) dense(8, bias=false) relu dense(4) softmax",
        "input(16x16) conv1d(8, bias=false) relu global_avg_pool dense(4) softmax",
        "input(2x128) lstm(4) dense(4) softmax",
    };
    assert_no_subnormal_is_stored("input(256) dense(1100, bias=false) relu dense(4) softmax",
                                  optimizers[0], (size_t)2 * WIDE_INPUTS * 1100);
    for (size_t i = 0; i < COUNT(optimizers) * COUNT(specs); i++) {
        assert_no_subnormal_is_stored(specs[i / COUNT(optimizers)],
                                      optimizers[i % COUNT(optimizers)], WIDE_INPUTS);
    }
}

static void the_four_calls_and_their_kin_keep_the_mode(void **state) {
    (void)state;
    sample rows = sample_of_classes(2, 8, 3, 3);
    nn_model *model = fresh_model("input(3) dense(5) gelu dense(3) softmax");
    loop own = loop_create(model, "train", "adam");
    float values[40];
    assert_true(is_callers_mode());
    assert_keeps_mode(nn_forward(own.context, rows.inputs, 8, 3, 3), NN_OK);
    assert_keeps_mode(nn_context_get_output(own.context, values, 40), NN_OK);
    assert_keeps_mode(nn_loss_targets(own.loss, own.context, values, 8, 3, 3, NULL), NN_OK);
    assert_keeps_mode(nn_context_set_output_gradient(own.context, values, 8, 3, 3), NN_OK);
    assert_keeps_mode(nn_context_get_layer_output(own.context, 0, values, 40), NN_OK);
    assert_keeps_mode(nn_loss_labels(own.loss, own.context, rows.labels, 8, NULL), NN_OK);
    assert_keeps_mode(nn_backward(own.context), NN_OK);
    assert_keeps_mode(nn_context_get_input_gradient(own.context, values, 40), NN_OK);
    assert_keeps_mode(nn_context_get_gradient(own.context, "0.weight", values, 40), NN_OK);
    assert_keeps_mode(nn_step(own.optimizer, own.context), NN_OK);
    assert_keeps_mode(nn_predict(model, rows.inputs, 1, 3, 3, values, 40), NN_OK);
    assert_keeps_mode(nn_predict(model, rows.inputs, 8, 3, 3, values, 40), NN_OK);
    assert_keeps_mode(nn_context_predict(own.context, rows.inputs, 8, 3, 3, values, 40), NN_OK);
    free(data_predictions(model, rows.data));
    assert_true(is_callers_mode());

    assert_keeps_mode(nn_optimizer_set(own.optimizer, "lr", 1e30), NN_OK);
    assert_keeps_mode(loop_step(&own, &rows, 0, 8), NN_ERROR_DIVERGED);
    rows.inputs[0] = NAN;
    assert_keeps_mode(nn_forward(own.context, rows.inputs, 8, 3, 3), NN_ERROR_DATA);
    assert_keeps_mode(nn_predict(model, rows.inputs, 1, 3, 3, values, 40), NN_ERROR_DATA);
    loop_destroy(&own);
    nn_model_destroy(model);
    sample_free(&rows);
}

static void count_in_callers_mode(void *calls) {
    assert_true(is_callers_mode());
    ++*(int *)calls;
}

static int check_at_each_call(nn_trainer *trainer, nn_event event, void *calls) {
    (void)trainer;
    (void)event;
    count_in_callers_mode(calls);
    return 0;
}

static int check_around_a_save(nn_trainer *trainer, nn_event event, void *calls) {
    count_in_callers_mode(calls);
    if (event == NN_EVENT_EPOCH) {
        assert_keeps_mode(nn_trainer_save(trainer, "checkpoint"), NN_OK);
    }
    return 0;
}

static void whole_runs_and_their_callbacks_keep_the_mode(void **state) {
    (void)state;
    sample rows = sample_of_classes(3, 20, WIDE_INPUTS, WIDE_CLASSES);
    int calls = 0;
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_wrap(rows.inputs, NN_F32, 20, WIDE_INPUTS, WIDE_INPUTS,
                              count_in_callers_mode, &calls, &data));
    assert_keeps_mode(nn_dataset_set_labels(data, rows.labels, 20), NN_OK);
    nn_trainer *trainer = fresh_trainer(
        WIDE_MODEL, data, NULL, "epochs=2, batch=5, validation=0.25, progress_every=1, threads=2");
    nn_dataset_destroy(data);
    assert_keeps_mode(nn_trainer_run(trainer, check_around_a_save, &calls), NN_OK);
    nn_trainer_destroy(trainer);
    assert_int_equal(calls, 6 + 2 + 1); /* steps, epochs and the release */

    nn_model *model = NULL;
    assert_keeps_mode(nn_trainer_load("checkpoint", rows.data, NULL, NULL, &trainer), NN_OK);
    assert_keeps_mode(nn_model_load("checkpoint", &model), NN_OK);
    assert_keeps_mode(nn_fit(model, rows.data, "optimizer=sgd(lr=1e30)"), NN_ERROR_DIVERGED);
    assert_true(score(model, rows.data, "loss") > 0 && is_callers_mode());
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

/* The weights start alike. A callback at each step sees the caller's mode. */
static void assert_mode_does_not_matter(const char *spec, const nn_dataset *data,
                                        const char *options) {
    nn_model *expected = fitted_model(spec, data, options);
    nn_model *model = fresh_model(spec);
    nn_trainer *trainer = NULL;
    int calls = 0;
    round_upwards(NULL);
    assert_keeps_mode(nn_trainer_create(model, data, NULL, options, &trainer), NN_OK);
    assert_keeps_mode(nn_trainer_run(trainer, check_at_each_call, &calls), NN_OK);
    assert_true(calls > 0 && score(model, data, "loss") > 0 && is_callers_mode());
    restore_the_default_mode(NULL);
    assert_same_model(model, expected);
    nn_trainer_destroy(trainer);
    nn_model_destroy(model);
    nn_model_destroy(expected);
}

KIND_TEST(every_layer_and_optimizer_keeps_the_mode_and_ignores_it, 8) {
    for (size_t i = 0; i < optimizers_for(spec); i++) {
        assert_mode_does_not_matter(spec, made->rows.data,
                                    fit_options(i, 4, "epochs=2, validation=0.25"));
    }
}

MODEL_TEST(workers_ignore_the_mode_of_the_thread_that_started_them, zoo_models, 64) {
    assert_mode_does_not_matter(spec, made->rows.data,
                                "epochs=2, batch=64, validation=0, threads=2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_run_with_dead_units_stores_no_subnormal),
        test_rounding_upwards(the_four_calls_and_their_kin_keep_the_mode),
        test_rounding_upwards(whole_runs_and_their_callbacks_keep_the_mode),
        model_test(every_layer_and_optimizer_keeps_the_mode_and_ignores_it),
        model_test(workers_ignore_the_mode_of_the_thread_that_started_them),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
