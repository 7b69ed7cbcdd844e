/* What holds for training holds for every kind of layer, with every optimizer that can train it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kinds.h"
#include "spec/catalog.h"

enum {
    ROWS = 10
};

#define EACH_OPTIMIZER(i) for (size_t i = 0; (i) < optimizers_for(spec); (i)++)

static void assert_listed(const char *family, const char *const *specs, size_t count) {
    json_t *entries = catalog_entries(family);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *kind = catalog_field(json_array_get(entries, i), "kind");
        bool found = strcmp(kind, "output") == 0; /* it only names the last value */
        for (size_t k = 0; k < count; k++) {
            found |= spec_has_kind(specs[k], kind);
        }
        if (!found) {
            fail_msg("the %s \"%s\" is missing from the list that starts with %s", family, kind,
                     specs[0]);
        }
    }
    json_decref(entries);
}

static void every_kind_in_the_catalog_has_a_case(void **state) {
    (void)state;
    assert_listed("layer", layer_kinds, LAYER_KINDS);
    assert_listed("optimizer", optimizer_kinds, OPTIMIZER_KINDS);
    assert_listed("schedule", optimizer_kinds, STEPPING_OPTIMIZERS);
    assert_listed("loss", loss_kinds, LOSS_KINDS);
}

KIND_TEST(a_run_resumes_bit_for_bit, ROWS) {
    EACH_OPTIMIZER(i) {
        const char *options = fit_options(i, 3, "epochs=4, validation=0.2");
        nn_model *expected = fitted_model(spec, made->rows.data, options);
        nn_model *model = resumed_model(spec, made->rows.data, options, 2);
        assert_same_model(model, expected);
        nn_model_destroy(model);
        nn_model_destroy(expected);
    }
}

/* The later rows are all of one class. */
KIND_TEST(a_loaded_or_cloned_model_trains_on_as_its_source, ROWS) {
    zoo_sample later = zoo_sample_for(spec, 4);
    memset(later.rows.labels, 0, 4 * later.positions * sizeof(int32_t));
    nn_dataset *data = zoo_data(&later);
    EACH_OPTIMIZER(i) {
        const char *options = fit_options(i, 4, "epochs=2, validation=0");
        nn_model *model = fitted_model(spec, made->rows.data, options);
        nn_model *copies[] = {reloaded_model(model), cloned_model(model)};
        assert_ok(nn_fit(model, data, options));
        for (size_t k = 0; k < COUNT(copies); k++) {
            assert_true(weight_distance(copies[k], model) > 0);
            assert_ok(nn_fit(copies[k], data, options));
            assert_same_model(copies[k], model);
            nn_model_destroy(copies[k]);
        }
        nn_model_destroy(model);
    }
    nn_dataset_destroy(data);
    zoo_free(&later);
}

static void move_label(zoo_sample *made, size_t row, int32_t by) {
    int32_t *label = &made->rows.labels[row * made->positions];
    *label = (*label + by) % ZOO_CLASSES;
}

KIND_TEST(the_label_of_each_row_moves_the_weights_at_any_batch, ROWS) {
    for (size_t batch = 4; batch <= 64; batch *= 16) {
        bool solves = batch > ROWS && optimizers_for(spec) == OPTIMIZER_KINDS;
        size_t optimizer = solves ? OPTIMIZER_KINDS - 1 : 0;
        const char *options = fit_options(optimizer, batch, "epochs=1, validation=0");
        nn_model *usual = fitted_model(spec, made->rows.data, options);
        for (size_t row = 0; row < ROWS; row++) {
            move_label(made, row, 1);
            nn_dataset *data = zoo_data(made);
            move_label(made, row, ZOO_CLASSES - 1);
            nn_model *model = fitted_model(spec, data, options);
            assert_true(weight_distance(model, usual) > 0);
            nn_model_destroy(model);
            nn_dataset_destroy(data);
        }
        nn_model_destroy(usual);
    }
}

/* The statistics of a batch are those of its rows, whatever their weights. */
static nn_model *without_batch_statistics(const char *spec) {
    nn_model *model = fresh_model(spec);
    assert_ok(nn_model_set_frozen(model, 0, spec_has_kind(spec, "batch_norm")));
    return model;
}

KIND_TEST(the_loss_of_an_epoch_is_that_of_all_its_rows, ROWS) {
    nn_model *model = without_batch_statistics(spec);
    nn_trainer *trainer = NULL;
    assert_ok(nn_trainer_create(model, made->rows.data, NULL,
                                "optimizer=sgd(0), batch=4, epochs=1, validation=0", &trainer));
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    if (!is_noisy(spec)) {
        assert_close(figure(trainer, "loss"), score(model, made->rows.data, "loss"), 1e-6);
    }
    nn_trainer_destroy(trainer);
    nn_model_destroy(model);
}

KIND_TEST(a_weight_of_two_is_a_repeated_row, ROWS) {
    nn_dataset *repeated = NULL;
    assert_ok(nn_dataset_select(made->rows.data, (size_t[]){0, 1, 2, 3, 3, 4, 5, 6, 7, 8, 9},
                                ROWS + 1, &repeated));
    assert_ok(
        nn_dataset_set_row_weights(made->rows.data, (float[]){1, 1, 1, 2, 1, 1, 1, 1, 1, 1}, ROWS));
    for (size_t i = 0; !is_noisy(spec) && i < OPTIMIZER_KINDS; i++) {
        const char *options = fit_options(i, 0, "epochs=3, validation=0");
        nn_model *models[] = {without_batch_statistics(spec), without_batch_statistics(spec)};
        assert_ok(nn_fit(models[0], repeated, options));
        assert_ok(nn_fit(models[1], made->rows.data, options));
        assert_close(prediction_distance(models[0], models[1], repeated), 0, 1e-4);
        nn_model_destroy(models[0]);
        nn_model_destroy(models[1]);
    }
    nn_dataset_destroy(repeated);
}

KIND_TEST(a_refused_batch_or_rate_leaves_no_trace, ROWS) {
    for (size_t i = 0; i < STEPPING_OPTIMIZERS; i++) {
        zoo_detail = optimizer_kinds[i];
        zoo_assert_refusals_leave_no_trace(spec, made, optimizer_kinds[i]);
    }
}

KIND_TEST(a_run_that_meets_nan_or_a_ruinous_rate_leaves_the_model_as_it_was, ROWS) {
    made->rows.inputs[7 * made->rows.columns] = NAN;
    nn_dataset *spoilt = zoo_data(made);
    EACH_OPTIMIZER(i) {
        assert_fit_refused(spec, spoilt, fit_options(i, 4, "validation=0"), NN_ERROR_DATA, "row 7");
        assert_fit_refused(spec, spoilt, fit_options(i, 4, "validation=0, scale=none"),
                           NN_ERROR_DATA, "row 7");
        if (i <= STEPPING_OPTIMIZERS) { /* the other solvers have no rate */
            char options[64];
            snprintf(options, sizeof options, "optimizer=%.*s(1e30)",
                     (int)strcspn(optimizer_kinds[i], "("), optimizer_kinds[i]);
            assert_fit_refused(spec, made->rows.data, options, NN_ERROR_DIVERGED, "");
        }
    }
    for (size_t i = optimizers_for(spec); i < OPTIMIZER_KINDS; i++) {
        assert_fit_refused(spec, made->rows.data, fit_options(i, 0, "epochs=1"), NN_ERROR_SPEC,
                           "a deterministic objective");
    }
    nn_dataset_destroy(spoilt);
}

/* Three rows are separable. Unscaled and huge, an error that says why is a fair end too. */
KIND_TEST(every_run_ends_with_a_reason_and_a_model_that_loads, 3) {
    for (int huge = 0; huge < 2; huge++) {
        for (size_t i = 0; huge && !strstr(spec, "embedding") && i < 3 * made->rows.columns; i++) {
            made->rows.inputs[i] *= 1e18F;
        }
        nn_dataset *data = zoo_data(made);
        EACH_OPTIMIZER(i) {
            char options[128];
            snprintf(options, sizeof options, "optimizer=%.*s%s, epochs=30, scale=none",
                     (int)strcspn(optimizer_kinds[i], "("), optimizer_kinds[i],
                     i < STEPPING_OPTIMIZERS ? "" : "(l2=0, tolerance=0)");
            zoo_detail = optimizer_kinds[i];
            nn_trainer *trainer = fresh_trainer(spec, data, NULL, options);
            nn_status status = nn_trainer_run(trainer, NULL, NULL);
            assert_true(status == NN_OK || (huge && status == NN_ERROR_DIVERGED));
            assert_int_not_equal(nn_trainer_stop_reason(trainer), NN_STOP_NONE);
            nn_model *model = model_of(trainer);
            nn_model_destroy(reloaded_model(model));
            nn_model_destroy(model);
            nn_trainer_destroy(trainer);
        }
        nn_dataset_destroy(data);
    }
}

KIND_TEST(misuse_is_an_error, ROWS) {
    nn_model *model = fresh_model(spec);
    loop own = loop_create(model, "train(max_batch=9)", "sgd");
    const float *inputs = made->rows.inputs;
    size_t columns = made->rows.columns;
    float outputs[ROWS * 4 * ZOO_CLASSES];
    assert_fails(nn_backward(own.context), NN_ERROR_STATE, "nn_forward");
    assert_fails(nn_forward(own.context, inputs, ROWS, columns, columns), NN_ERROR_SHAPE,
                 "max_batch");
    assert_fails(nn_forward(own.context, inputs, 1, columns - 1, columns), NN_ERROR_SHAPE, "");
    assert_fails(nn_predict(model, inputs, ROWS, columns, columns, outputs,
                            ROWS * nn_model_outputs(model) - 1),
                 NN_ERROR_ARGUMENT, "");
    assert_ok(zoo_backward(&own, made, 0, 9));
    for (size_t i = 0; i < nn_model_parameters(model); i++) {
        const char *name = nn_model_parameter_name(model, i);
        size_t count = nn_model_parameter_values(model, name);
        assert_fails(nn_context_get_gradient(own.context, name, outputs, count - 1),
                     NN_ERROR_ARGUMENT, "");
        assert_ok(nn_forward(own.context, inputs, 9, columns, columns));
        assert_ok(nn_loss_labels(own.loss, own.context, made->rows.labels, 9, NULL));
        assert_ok(nn_model_get_parameter(model, name, outputs, COUNT(outputs)));
        assert_ok(nn_model_set_parameter(model, name, outputs, count));
        assert_fails(nn_backward(own.context), NN_ERROR_STATE, "changed");
    }
    made->rows.labels[5 * made->positions] = ZOO_CLASSES;
    assert_fails(zoo_backward(&own, made, 0, 9), NN_ERROR_DATA, "row 5");
    loop_destroy(&own);
    nn_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_in_the_catalog_has_a_case),
        model_test(a_run_resumes_bit_for_bit),
        model_test(a_loaded_or_cloned_model_trains_on_as_its_source),
        model_test(the_label_of_each_row_moves_the_weights_at_any_batch),
        model_test(the_loss_of_an_epoch_is_that_of_all_its_rows),
        model_test(a_weight_of_two_is_a_repeated_row),
        model_test(a_refused_batch_or_rate_leaves_no_trace),
        model_test(a_run_that_meets_nan_or_a_ruinous_rate_leaves_the_model_as_it_was),
        model_test(every_run_ends_with_a_reason_and_a_model_that_loads),
        model_test(misuse_is_an_error),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
