/* Scale does not matter, whichever kind of layer meets the inputs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kinds.h"

enum {
    ROWS = 16,
    MAX_VALUES = ROWS * 64
};

/* A value in these units is offset + factor * the well-scaled value. */
typedef struct units {
    double factor, offset;
} units;

typedef struct setting {
    nn_type type;
    units first_channel, other_channels, targets;
} setting;

/* Values are multiples of 1/64 first, so that shifting them is exact. */
static void store(nn_type type, void *values, size_t at, units unit, float plain) {
    double value = unit.offset + unit.factor * (roundf(plain * 64) / 64);
    if (type == NN_F32) {
        ((float *)values)[at] = (float)value;
    } else {
        ((double *)values)[at] = value;
    }
}

/* The targets are the first inputs of each row. Ids keep their units. */
static nn_dataset *data_in(const setting *given, const nn_model *model, const zoo_sample *made) {
    union {
        float floats[MAX_VALUES];
        double doubles[MAX_VALUES];
    } inputs, targets;
    size_t columns = made->rows.columns;
    size_t outputs = nn_model_outputs(model);
    size_t channels =
        nn_model_layer_size(model, NN_INPUT_LAYER, nn_model_layer_rank(model, NN_INPUT_LAYER) - 1);
    bool ids = strstr(nn_model_spec(model), "embedding");
    assert_true(ROWS * columns <= MAX_VALUES && ROWS * outputs <= MAX_VALUES);
    for (size_t i = 0; i < ROWS * columns; i++) {
        units unit = i % channels ? given->other_channels : given->first_channel;
        store(given->type, &inputs, i, ids ? (units){1, 0} : unit, made->rows.inputs[i]);
    }
    for (size_t i = 0; i < ROWS * outputs; i++) {
        store(given->type, &targets, i, given->targets,
              made->rows.inputs[i / outputs * columns + i % outputs % columns]);
    }
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_create(&inputs, given->type, ROWS, columns, columns, &data));
    assert_ok(nn_dataset_set_targets(data, &targets, given->type, ROWS, outputs, outputs));
    assert_ok(made->lengths ? nn_dataset_set_lengths(data, made->lengths, ROWS) : NN_OK);
    return data;
}

/* What the fitted model predicts at each row's first position, in well-scaled units. */
static void fit_in(const setting *given, const char *spec, const zoo_sample *made,
                   const char *options, double found[ROWS]) {
    nn_model *model = fresh_model(as_regressor(spec));
    nn_dataset *data = data_in(given, model, made);
    assert_ok(nn_fit(model, data, options));
    double *outputs = data_predictions(model, data);
    for (size_t row = 0; row < ROWS; row++) {
        found[row] = (outputs[row * nn_model_outputs(model)] - given->targets.offset) /
                     given->targets.factor;
    }
    free(outputs);
    nn_dataset_destroy(data);
    nn_model_destroy(model);
}

/* Each setting gives the fit of the first. */
static void assert_same_fits(const char *spec, const zoo_sample *made, const setting *settings,
                             size_t count) {
    for (size_t i = 0; i < optimizers_for(spec); i++) {
        const char *options = fit_options(i, 8, "epochs=3, validation=0");
        double expected[ROWS];
        fit_in(settings, spec, made, options, expected);
        for (size_t k = 1; k < count; k++) {
            double found[ROWS];
            fit_in(&settings[k], spec, made, options, found);
            for (size_t row = 0; row < ROWS; row++) {
                assert_close(found[row], expected[row], 1e-3);
            }
        }
    }
}

KIND_TEST(huge_tiny_and_far_values_fit_like_plain_ones, ROWS) {
    static const setting settings[] = {
        {NN_F32, {1, 0}, {1, 0}, {1, 0}},
        {NN_F32, {1e36, 0}, {1e-35, 0}, {1, 1e5}},
        {NN_F32, {1, 1e5}, {1e36, 0}, {1e-35, 0}},
        {NN_F64, {1e-100, 0}, {1, -1e9}, {1e100, 0}},
    };
    assert_same_fits(spec, made, settings, COUNT(settings));
}

KIND_TEST(the_value_of_a_constant_channel_does_not_matter, ROWS) {
    static const setting settings[] = {
        {NN_F32, {0, 0}, {1, 0}, {1, 0}},
        {NN_F32, {0, -3e30}, {1, 0}, {1, 0}},
        {NN_F64, {0, 0.1}, {1, 0}, {1, 0}},
    };
    assert_same_fits(spec, made, settings, COUNT(settings));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(huge_tiny_and_far_values_fit_like_plain_ones),
        model_test(the_value_of_a_constant_channel_does_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
