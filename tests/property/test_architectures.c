/* Whole random models, through training, saving and prediction. */
#include "draw.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/eight_cores.h"
#include "data/fixtures.h"

#define ROUNDING 2e-3 /* wide, since a norm over few values magnifies it */

static size_t trained, tried;

static void assert_saves_as(const nn_model *model, blob expected) {
    blob file = model_bytes(model);
    assert_true(file.size == expected.size && memcmp(file.bytes, expected.bytes, file.size) == 0);
    free(file.bytes);
}

static nn_status fit(const example *drawn, nn_model *model, text options, int threads) {
    nn_dataset *data = dataset_of(drawn);
    add_text(&options, ", threads=%d", threads);
    nn_status status = nn_fit(model, data, options.of);
    nn_dataset_destroy(data);
    return status;
}

/* Destroys the model. */
static void check_resume(const example *drawn, nn_model *model, text options, blob expected) {
    nn_dataset *data = dataset_of(drawn);
    nn_trainer *trainer;
    assert_ok(nn_trainer_create(model, data, NULL, options.of, &trainer));
    nn_model_destroy(model);
    assert_ok(nn_trainer_run(trainer, cancel_at_step, &(size_t){1}));
    model = finish_from_checkpoint(trainer, data);
    assert_saves_as(model, expected);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
}

/* Predicts `batch` rows at a time. NULL if the model overflows. */
static float *predict(const example *drawn, const nn_model *model, size_t batch, int threads) {
    text spec = {""};
    nn_context *context;
    add_text(&spec, "predict(max_batch=%zu, threads=%d)", batch, threads);
    assert_ok(nn_context_create(model, spec.of, &context));
    float *outputs = calloc(drawn->rows * drawn->outputs, sizeof *outputs);
    for (size_t row = 0; outputs && row < drawn->rows; row += batch) {
        assert_ok(drawn->steps ? nn_context_set_lengths(context, drawn->lengths + row, batch)
                               : NN_OK);
        nn_status status = nn_context_predict(
            context, drawn->inputs + row * drawn->columns, batch, drawn->columns, drawn->columns,
            outputs + row * drawn->outputs, batch * drawn->outputs);
        if (status) {
            assert_fails(status, NN_ERROR_DIVERGED, "");
            free(outputs);
            outputs = NULL;
        }
    }
    nn_context_destroy(context);
    return outputs;
}

static void assert_near(const float *outputs, const float *expected, size_t count,
                        double tolerance) {
    double scale = 1;
    for (size_t i = 0; i < count; i++) {
        double magnitude = fabsf(expected[i]);
        scale = magnitude > scale ? magnitude : scale;
    }
    for (size_t i = 0; i < count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): both arrays have `count` values */
        assert_close(outputs[i] / scale, expected[i] / scale, tolerance);
    }
}

static void assert_agree(const example *drawn, const float *expected, float *outputs,
                         double tolerance) {
    assert_non_null(outputs);
    for (size_t start = 0; start < drawn->rows * drawn->outputs; start += drawn->outputs) {
        assert_near(outputs + start, expected + start, meant_outputs(drawn), tolerance);
    }
    free(outputs);
}

/* The first row, a step at a time, ends with what the whole of it gives at its last real step. */
static void check_stream(const example *drawn, const float *expected) {
    nn_context *context;
    if (!succeeds(nn_context_create(drawn->model, "stream(max_batch=1)", &context))) {
        return;
    }
    size_t last = nn_model_layers(drawn->model) - 1;
    size_t steps = nn_model_layer_size(drawn->model, NN_INPUT_LAYER, 0);
    size_t length = drawn->steps ? drawn->lengths[0] : steps;
    size_t columns = drawn->columns / steps;
    float *outputs = calloc(drawn->outputs, sizeof *outputs);
    for (size_t step = 0; step < length; step++) {
        assert_ok(nn_context_predict(context, drawn->inputs + step * columns, 1, columns, columns,
                                     outputs, drawn->outputs));
    }
    if (!strstr(drawn->spec.of, "reshape") && nn_model_layer_rank(drawn->model, last) > 1) {
        expected += (length - 1) * (drawn->outputs / steps);
    }
    assert_near(outputs, expected, drawn->outputs / drawn->positions, ROUNDING);
    free(outputs);
    nn_context_destroy(context);
}

static void check_architecture(example *drawn) {
    text options = draw_fit_options(drawn);
    for (size_t i = 0; i < nn_model_layers(drawn->model); i++) {
        assert_ok(nn_model_set_frozen(drawn->model, i, one_in(drawn, 8)));
    }
    nn_model *twin;
    assert_ok(nn_model_clone(drawn->model, &twin));
    nn_model *untrained = cloned_model(twin);
    nn_status status = fit(drawn, drawn->model, options, 1);
    trained += succeeds(status);
    tried++;
    blob file = model_bytes(drawn->model);
    float *expected = predict(drawn, drawn->model, drawn->rows, 1);
    if (status == NN_ERROR_SPEC || status == NN_ERROR_STATE) {
        assert_saves_as(twin, file);
    }
    if (status == NN_OK) {
        check_resume(drawn, untrained, options, file);
    } else {
        nn_model_destroy(untrained);
    }

    redraw_padding(drawn);
    assert_int_equal(fit(drawn, twin, options, 3), status);
    assert_saves_as(twin, file);

    nn_model *loaded;
    assert_ok(nn_model_load_memory(file.bytes, file.size, &loaded));
    assert_saves_as(loaded, file);
    if (expected) {
        assert_agree(drawn, expected, predict(drawn, loaded, drawn->rows, 3), 0);
        assert_agree(drawn, expected, predict(drawn, loaded, 1, 1), ROUNDING);
        check_stream(drawn, expected);
    }
    free(expected);
    free(file.bytes);
    nn_model_destroy(loaded);
    nn_model_destroy(twin);
}

static void threads_padding_batching_saving_and_resuming_change_no_result(void **state) {
    (void)state;
    for_cases(400, check_architecture);
    print_message("%zu of %zu models trained; %zu workers\n", trained, tried, threads_started());
    assert_true(tried < 100 || (3 * trained > 2 * tried && threads_started() > 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(threads_padding_batching_saving_and_resuming_change_no_result,
                                  name_failed_case),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
