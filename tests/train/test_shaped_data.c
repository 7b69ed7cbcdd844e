/* Data sets with a shape, lengths, ids or a label for each position: what they hold, and how they
 * are scaled and measured. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "zoo.h"

#define TAGGER "input(5) embedding(4, count=11) gru(4, output=all) dense(3) softmax"

static void a_data_set_gives_back_its_rows_shape_and_encoding(void **state) {
    (void)state;
    const uint8_t inputs[] = {1, 2, 3, 4, 9, 5, 6, 7, 8, 9, 10, 11, 12, 13, 9};
    nn_dataset *data = NULL;
    double values[8];
    int32_t labels[2];
    assert_ok(nn_dataset_create(inputs, NN_U8, 3, 4, 5, &data));
    assert_true(nn_dataset_rank(data) == 1 && nn_dataset_size(data, 0) == 4);
    assert_int_equal(nn_dataset_positions(data), 0);
    assert_int_not_equal(nn_dataset_get_labels(data, 0, 1, labels, 2), NN_OK);
    assert_int_not_equal(nn_dataset_get_targets(data, 0, 1, values, 8), NN_OK);
    assert_ok(nn_dataset_get_inputs(data, 1, 2, values, 8));
    assert_memory_equal(values, ((double[]){5, 6, 7, 8, 10, 11, 12, 13}), sizeof values);
    assert_int_not_equal(nn_dataset_get_inputs(data, 2, 2, values, 8), NN_OK);
    assert_int_not_equal(nn_dataset_get_inputs(data, SIZE_MAX, 2, values, 8), NN_OK);
    assert_fails(nn_dataset_get_inputs(data, 1, 2, values, 7), NN_ERROR_ARGUMENT, "");

    assert_fails(nn_dataset_set_shape(data, (size_t[]){3, 2}, 2), NN_ERROR_SHAPE, "4");
    assert_int_not_equal(nn_dataset_set_shape(data, (size_t[]){1, 1, 1, 1, 1, 2, 2}, 7), NN_OK);
    assert_int_not_equal(nn_dataset_set_shape(data, (size_t[]){SIZE_MAX / 2 + 3, 2}, 2), NN_OK);
    assert_ok(nn_dataset_set_shape(data, (size_t[]){2, 1, 2}, 3));
    assert_ok(nn_dataset_set_encoding(data, "pixels\nof four"));
    assert_ok(nn_dataset_set_label_names(data, (const char *[]){"b", "c", "a"}, 3));

    nn_dataset *part = NULL;
    assert_int_not_equal(nn_dataset_select(data, (size_t[]){3}, 1, &part), NN_OK);
    assert_null(part);
    assert_ok(nn_dataset_select(data, (size_t[]){2, 0}, 2, &part));
    assert_ok(nn_dataset_set_targets(data, (double[]){0.1, 0.2, 0.3}, NN_F64, 3, 1, 1));
    assert_int_equal(nn_dataset_targets(data), 1);
    assert_ok(nn_dataset_get_targets(data, 1, 2, values, 2));
    assert_true(values[0] == 0.2 && values[1] == 0.3);
    nn_dataset_destroy(data);

    assert_ok(nn_dataset_get_inputs(part, 0, 2, values, 8));
    assert_memory_equal(values, ((double[]){10, 11, 12, 13, 1, 2, 3, 4}), sizeof values);
    assert_ok(nn_dataset_get_labels(part, 0, 2, labels, 2));
    assert_string_equal(nn_dataset_class_name(part, (size_t)labels[0]), "a");
    assert_string_equal(nn_dataset_class_name(part, (size_t)labels[1]), "b");
    assert_true(nn_dataset_rank(part) == 3 && nn_dataset_size(part, 1) == 1);
    assert_int_equal(nn_dataset_size(part, 3), 0);
    assert_int_equal(nn_dataset_positions(part), 1);
    nn_model *model = NULL;
    assert_ok(nn_model_create_for(part, "flatten dense softmax", 1, &model));
    assert_ok(nn_fit(model, part, "epochs=1, validation=0"));
    assert_string_equal(nn_model_encoding(model), "pixels\nof four");
    nn_model_destroy(model);
    nn_dataset_destroy(part);
}

static void the_calls_on_shaped_data_refuse_null(void **state) {
    (void)state;
    zoo_sample made = zoo_sample_for(TAGGER, 1);
    nn_dataset *data = made.rows.data;
    nn_dataset *part = NULL;
    const size_t zero = 0;
    const nn_status statuses[] = {
        nn_dataset_set_lengths(NULL, made.lengths, 1),
        nn_dataset_set_lengths(data, NULL, 1),
        nn_dataset_set_shape(NULL, &zero, 1),
        nn_dataset_set_shape(data, NULL, 1),
        nn_dataset_set_position_labels(NULL, made.rows.labels, 1, 5),
        nn_dataset_set_position_labels(data, NULL, 1, 5),
        nn_dataset_set_encoding(NULL, "text"),
        nn_dataset_select(NULL, &zero, 1, &part),
        nn_dataset_select(data, NULL, 1, &part),
        nn_dataset_select(data, &zero, 1, NULL),
        nn_dataset_get_inputs(NULL, 0, 1, (double[5]){0}, 5),
        nn_dataset_get_inputs(data, 0, 1, NULL, 5),
        nn_dataset_get_targets(NULL, 0, 1, (double[5]){0}, 5),
        nn_dataset_get_labels(NULL, 0, 1, made.rows.labels, 5),
        nn_dataset_get_labels(data, 0, 1, NULL, 5),
        nn_trainer_get_held_out(NULL, NULL, 0, &(size_t){0}),
    };
    for (size_t i = 0; i < COUNT(statuses); i++) {
        assert_int_equal(statuses[i], NN_ERROR_ARGUMENT);
    }
    assert_int_equal(nn_dataset_rank(NULL) + nn_dataset_size(NULL, 0) + nn_dataset_targets(NULL),
                     0);
    assert_int_equal(nn_dataset_positions(NULL), 0);
    zoo_free(&made);
}

static void a_model_takes_its_shape_and_its_number_of_ids_from_the_data(void **state) {
    (void)state;
    zoo_sample made =
        zoo_sample_for("input(12) columns embedding(2, count=11) flatten dense(3)", 30);
    assert_ok(nn_dataset_set_shape(made.rows.data, (size_t[]){4, 3}, 2));
    const char *cases[][2] = {{"conv2d(2) flatten dense softmax", "input(size=4x3x1)"},
                              {"lstm(2) dense softmax", "input(size=4x3)"},
                              {"dense softmax", "input(size=12)"},
                              {"embedding(2) flatten dense softmax", "count=11"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        nn_model *model = NULL;
        assert_ok(nn_model_create_for(made.rows.data, cases[i][0], 1, &model));
        assert_non_null(strstr(nn_model_spec(model), cases[i][1]));
        assert_int_equal(nn_model_outputs(model), ZOO_CLASSES);
        nn_model_destroy(model);
    }
    zoo_free(&made);
}

static void a_model_keeps_the_encoding_of_its_data_and_refuses_another(void **state) {
    (void)state;
    sample rows = sample_of_classes(1, 20, 4, 3);
    assert_ok(nn_dataset_set_encoding(rows.data, "four\nfirst"));
    nn_model *model = fitted_model("input(4) dense(3) softmax", rows.data, "epochs=1");
    assert_string_equal(nn_model_encoding(model), "four\nfirst");
    assert_ok(nn_dataset_set_encoding(rows.data, "other\nfirst"));
    assert_fails(nn_fit(model, rows.data, "epochs=1"), NN_ERROR_DATA, "");
    nn_metrics *metrics = NULL;
    assert_fails(nn_evaluate(model, rows.data, NULL, &metrics), NN_ERROR_DATA, "");
    nn_model_destroy(model);
    sample_free(&rows);
}

static void the_held_out_rows_give_the_validation_loss(void **state) {
    (void)state;
    zoo_sample made = zoo_sample_for(TAGGER, 40);
    nn_trainer *trainer = fresh_trainer(TAGGER, made.rows.data, NULL, "epochs=1, validation=0.25");
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    size_t rows[10];
    size_t count = 0;
    assert_ok(nn_trainer_get_held_out(trainer, NULL, 0, &count));
    assert_int_equal(count, COUNT(rows));
    assert_fails(nn_trainer_get_held_out(trainer, rows, count - 1, &count), NN_ERROR_ARGUMENT, "");
    assert_ok(nn_trainer_get_held_out(trainer, rows, COUNT(rows), &count));
    for (size_t i = 1; i < count; i++) {
        assert_true(rows[i - 1] < rows[i]);
    }
    nn_dataset *part = NULL;
    assert_ok(nn_dataset_select(made.rows.data, rows, count, &part));
    nn_model *model = model_of(trainer);
    assert_close(score(model, part, "loss"), figure(trainer, "validation_loss"), 1e-6);
    assert_close(score(model, part, "accuracy"), figure(trainer, "validation_accuracy"), 1e-9);
    nn_model_destroy(model);
    nn_dataset_destroy(part);
    nn_trainer_destroy(trainer);
    zoo_free(&made);
}

static void metrics_count_each_position_with_a_label_that_is_no_padding(void **state) {
    (void)state;
    zoo_sample made = zoo_sample_for(TAGGER, 30);
    for (size_t i = 0; i < 30 * made.positions; i += 7) {
        made.rows.labels[i] = -1;
    }
    nn_dataset *data = zoo_data(&made);
    nn_model *model = fitted_model(TAGGER, data, "epochs=3");
    double *outputs = data_predictions(model, data);
    double expected[ZOO_CLASSES][ZOO_CLASSES] = {{0}};
    double lines = 0;
    double loss = 0;
    for (size_t i = 0; i < 30 * made.positions; i++) {
        const double *p = outputs + i * ZOO_CLASSES;
        int32_t label = made.rows.labels[i];
        if (label >= 0 && i % made.positions < made.lengths[i / made.positions]) {
            expected[label][p[0] >= fmax(p[1], p[2]) ? 0 : 1 + (p[2] > p[1])]++;
            loss -= log(p[label]);
            lines++;
        }
    }
    nn_metrics *metrics = NULL;
    double counts[ZOO_CLASSES * ZOO_CLASSES];
    assert_ok(nn_evaluate(model, data, NULL, &metrics));
    assert_ok(nn_metrics_get_confusion(metrics, counts, COUNT(counts)));
    assert_memory_equal(counts, expected, sizeof counts);
    assert_close(score(model, data, "loss"), loss / lines, 1e-6);
    assert_close(score(model, data, "accuracy"), (counts[0] + counts[4] + counts[8]) / lines, 1e-9);
    nn_metrics_destroy(metrics);
    free(outputs);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
    zoo_free(&made);
}

/* Two channels, far apart in size. The targets are the inputs, and the padding holds 1e9. */
static nn_dataset *make_series(float inputs[20][4][2], size_t lengths[20]) {
    uint64_t seed = 1;
    for (size_t row = 0; row < 20; row++) {
        lengths[row] = 1 + row % 4;
        for (size_t step = 0; step < 4; step++) {
            bool real = step < lengths[row];
            inputs[row][step][0] = real ? (float)random_between(&seed, 900, 1100) : 1e9F;
            inputs[row][step][1] = real ? (float)random_between(&seed, -0.01, 0.01) : 1e9F;
        }
    }
    nn_dataset *data = numeric_data(**inputs, 20, 8, **inputs, 8);
    assert_ok(nn_dataset_set_lengths(data, lengths, 20));
    return data;
}

static void each_channel_has_one_scaling_which_padding_does_not_move(void **state) {
    (void)state;
    float inputs[20][4][2];
    size_t lengths[20];
    nn_dataset *data = make_series(inputs, lengths);
    nn_model *model = fitted_model("input(4x2) gru(6, output=all) dense(2)", data,
                                   "epochs=150, validation=0, optimizer=adam(0.03)");
    double centers[8];
    double spreads[8];
    for (nn_side side = NN_SIDE_INPUTS; side <= NN_SIDE_OUTPUTS; side++) {
        assert_ok(nn_model_get_scaling(model, side, centers, spreads, 8));
        assert_true(fabs(centers[0] - 1000) < 30 && fabs(centers[1]) < 0.003);
        assert_true(spreads[0] > 20 && spreads[0] < 200 && spreads[1] > 0.002 && spreads[1] < 0.02);
        for (size_t i = 2; side == NN_SIDE_INPUTS && i < 8; i++) {
            assert_true(centers[i] == centers[i % 2] && spreads[i] == spreads[i % 2]);
        }
    }
    double *outputs = data_predictions(model, data);
    double error = 0;
    for (size_t i = 0; i < (size_t)20 * 8; i++) {
        error +=
            i % 8 / 2 < lengths[i / 8] ? fabs(outputs[i] - inputs[i / 8][i % 8 / 2][i % 2]) : 0;
    }
    assert_close(score(model, data, "mae"), error / 100, 1e-4);
    assert_true(score(model, data, "r2") > 0.95);
    free(outputs);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
}

static void ids_are_never_scaled(void **state) {
    (void)state;
    const char *spec =
        "input(3) parallel(columns(1, from=1) embedding(2, count=11) flatten, identity) dense(3) "
        "softmax";
    zoo_sample made = zoo_sample_for(spec, 30);
    nn_model *model = fitted_model(spec, made.rows.data, "epochs=1");
    double centers[3];
    double spreads[3];
    assert_ok(nn_model_get_scaling(model, NN_SIDE_INPUTS, centers, spreads, 3));
    assert_true(centers[1] == 0 && spreads[1] == 1 && spreads[0] > 2 && spreads[2] > 2);
    spreads[1] = 2;
    assert_int_not_equal(nn_model_set_scaling(model, NN_SIDE_INPUTS, centers, spreads, 3), NN_OK);
    nn_model_destroy(model);
    zoo_free(&made);
}

static void assert_training_is_refused(const zoo_sample *made, const char *words) {
    nn_dataset *data = zoo_data(made);
    nn_model *model = fresh_model(TAGGER);
    nn_model *before = cloned_model(model);
    assert_fails(nn_fit(model, data, "epochs=1, batch=4"), NN_ERROR_DATA, words);
    assert_same_model(model, before);
    nn_model_destroy(model);
    nn_model_destroy(before);
    nn_dataset_destroy(data);
}

static void training_names_the_row_of_a_wrong_id_or_length(void **state) {
    (void)state;
    zoo_sample made = zoo_sample_for(TAGGER, 30);
    made.rows.inputs[17 * made.rows.columns] = ZOO_IDS;
    assert_training_is_refused(&made, "row 17");
    made.rows.inputs[17 * made.rows.columns] = 0;
    made.lengths[21] = 0;
    assert_fails(nn_dataset_set_lengths(made.rows.data, made.lengths, 30), NN_ERROR_DATA, "row 21");
    made.lengths[21] = 6;
    assert_fails(nn_dataset_set_lengths(made.rows.data, made.lengths, 30), NN_ERROR_DATA, "row 21");
    zoo_free(&made);
}

static void targets_past_a_shortened_sequence_do_not_move_the_scaling(void **state) {
    (void)state;
    const float inputs[] = {1, 2, 3, 4, 0, 0, 5, 6, 0, 0, 0, 0};
    const float targets[] = {10, 20, -1e6F, 30, -1e6F, -1e6F};
    nn_dataset *data = NULL;
    nn_model *model = NULL;
    double center = 0;
    double spread = 0;
    assert_ok(nn_dataset_create(inputs, NN_F32, 2, 6, 6, &data));
    assert_ok(nn_dataset_set_targets(data, targets, NN_F32, 2, 3, 3));
    assert_ok(nn_model_create("input(6x1, padding=0) avg_pool dense(1)", 1, &model));
    assert_ok(nn_fit(model, data, "epochs=1"));
    assert_ok(nn_model_get_scaling(model, NN_SIDE_OUTPUTS, &center, &spread, 1));
    assert_close(center, 20, 1e-9);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
}

static void axes_in_another_order_are_refused(void **state) {
    (void)state;
    static const float zeros[2][105];
    nn_dataset *data = NULL;
    nn_model *model = NULL;
    assert_ok(nn_dataset_create(zeros, NN_F32, 2, 105, 105, &data));
    assert_ok(nn_dataset_set_labels(data, (int32_t[]){0, 1}, 2));
    assert_ok(nn_dataset_set_shape(data, (size_t[]){3, 5, 7}, 3));
    assert_fails(nn_model_create_for(data, "conv2d(2) flatten dense softmax", 0, &model),
                 NN_ERROR_SHAPE, "channels first");
    assert_ok(nn_model_create("input(5x7x3) conv2d(2) flatten dense(2) softmax", 0, &model));
    assert_fails(nn_fit(model, data, NULL), NN_ERROR_SHAPE, "3x5x7, but the model takes 5x7x3");
    assert_ok(nn_dataset_set_shape(data, (size_t[]){35, 3}, 2));
    assert_ok(nn_fit(model, data, "epochs=1"));
    nn_model_destroy(model);
    nn_dataset_destroy(data);
}

/* The target is the second channel's last value, which is constant in the first run. */
static void a_channel_that_was_constant_is_learnt_by_a_later_run(void **state) {
    (void)state;
    const char *specs[] = {"input(4x2) gru(8) dense(1)", "input(4x2) conv1d(8) flatten dense(1)"};
    for (size_t k = 0; k < COUNT(specs); k++) {
        uint64_t seed = 1;
        nn_model *model = NULL;
        assert_ok(nn_model_create(specs[k], 0, &model));
        for (int run = 0; run < 2; run++) {
            float *inputs = random_floats(&seed, 1600);
            for (size_t i = 1; !run && i < 1600; i += 2) {
                inputs[i] = 0;
            }
            nn_dataset *data = NULL;
            nn_metrics *metrics = NULL;
            double r2 = 0;
            assert_ok(nn_dataset_create(inputs, NN_F32, 200, 8, 8, &data));
            assert_ok(nn_dataset_set_targets(data, inputs + 6 + run, NN_F32, 200, 1, 8));
            assert_ok(nn_fit(model, data, "epochs=60, validation=0, optimizer=adam(lr=0.02)"));
            assert_ok(nn_evaluate(model, data, NULL, &metrics));
            assert_ok(nn_metrics_get(metrics, "r2", &r2));
            assert_true(r2 > 0.9);
            nn_metrics_destroy(metrics);
            nn_dataset_destroy(data);
            free(inputs);
        }
        nn_model_destroy(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_data_set_gives_back_its_rows_shape_and_encoding),
        cmocka_unit_test(the_calls_on_shaped_data_refuse_null),
        cmocka_unit_test(a_model_takes_its_shape_and_its_number_of_ids_from_the_data),
        cmocka_unit_test(a_model_keeps_the_encoding_of_its_data_and_refuses_another),
        cmocka_unit_test(the_held_out_rows_give_the_validation_loss),
        cmocka_unit_test(metrics_count_each_position_with_a_label_that_is_no_padding),
        cmocka_unit_test(each_channel_has_one_scaling_which_padding_does_not_move),
        cmocka_unit_test(ids_are_never_scaled),
        cmocka_unit_test(axes_in_another_order_are_refused),
        cmocka_unit_test(a_channel_that_was_constant_is_learnt_by_a_later_run),
        cmocka_unit_test(training_names_the_row_of_a_wrong_id_or_length),
        cmocka_unit_test(targets_past_a_shortened_sequence_do_not_move_the_scaling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
