/* What a fit learns from: the present weights, every row, row and class weights, class names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "data/fixtures.h"

#define CLASSIFIER "input(4) dense(8) tanh dense(3) softmax"
#define REGRESSOR "input(4) dense(8) tanh dense(1)"
#define PLAIN_DESCENT "validation=0, optimizer=sgd(lr=0.1, schedule=constant)"
#define FULL_BATCH "epochs=5, batch=0, " PLAIN_DESCENT
#define LEARNS "epochs=30, batch=16, validation=0, optimizer=adam(lr=0.03)"

/* Destroys both. */
static void assert_alike_to_rounding(nn_model *first, nn_model *second) {
    assert_close(weight_distance(first, second), 0, 1e-5);
    nn_model_destroy(first);
    nn_model_destroy(second);
}

static void the_defaults_learn_classes_and_numbers(void **state) {
    (void)state;
    sample problems[][2] = {{sample_of_classes(1, 400, 4, 3), sample_of_classes(2, 200, 4, 3)},
                            {sample_of_numbers(1, 400, 4), sample_of_numbers(2, 200, 4)}};
    for (size_t i = 0; i < COUNT(problems); i++) {
        nn_model *model = NULL;
        assert_ok(nn_model_create_for(problems[i][0].data, NULL, 1, &model));
        assert_ok(nn_fit(model, problems[i][0].data, NULL));
        assert_true(score(model, problems[i][1].data, i == 0 ? "accuracy" : "r2") > 0.9);
        nn_model_destroy(model);
        sample_free(&problems[i][0]);
        sample_free(&problems[i][1]);
    }
}

static void a_loaded_or_cloned_model_goes_on_from_its_weights(void **state) {
    (void)state;
    sample rows = sample_of_classes(1, 64, 4, 3);
    nn_model *half = fitted_model(CLASSIFIER, rows.data, FULL_BATCH);
    nn_model *copies[2] = {cloned_model(half)};
    blob saved = model_bytes(half);
    assert_ok(nn_model_load_memory(saved.bytes, saved.size, &copies[1]));
    for (size_t i = 0; i < COUNT(copies); i++) {
        assert_ok(nn_fit(copies[i], rows.data, FULL_BATCH));
        assert_true(weight_distance(copies[i], half) > 1e-2);
        assert_alike_to_rounding(
            copies[i], fitted_model(CLASSIFIER, rows.data, "epochs=10, batch=0, " PLAIN_DESCENT));
    }
    assert_true(same_bytes(saved, model_bytes(half)));
    nn_model_destroy(half);
    sample_free(&rows);
}

static void later_data_may_lack_classes(void **state) {
    (void)state;
    sample rows = sample_of_classes(1, 96, 4, 3);
    sample fewer = sample_of_classes(2, 8, 4, 1);
    nn_model *model = fitted_model(CLASSIFIER, rows.data, LEARNS);
    double before = score(model, fewer.data, "loss");
    assert_ok(nn_fit(model, fewer.data, "epochs=1, " PLAIN_DESCENT));
    assert_true(score(model, fewer.data, "loss") < before);
    assert_int_equal(nn_model_classes(model), 3);
    assert_true(score(model, rows.data, "accuracy") > 0.6);
    nn_model_destroy(model);
    sample_free(&fewer);
    sample_free(&rows);
}

static void a_frozen_layer_is_left_alone(void **state) {
    (void)state;
    sample rows = sample_of_classes(1, 32, 4, 3);
    nn_model *model = fresh_model(CLASSIFIER);
    size_t count = 0;
    float *before = all_weights(model, &count);
    assert_ok(nn_model_set_frozen(model, 0, 1));
    assert_ok(nn_fit(model, rows.data, "epochs=3, optimizer=adamw"));
    float *after = all_weights(model, &count);
    assert_memory_equal(after, before, nn_model_layer_weights(model, 0) * sizeof(float));
    assert_memory_not_equal(after, before, count * sizeof(float));
    free(before);
    free(after);
    nn_model_destroy(model);
    sample_free(&rows);
}

/* With one-hot rows and weights that start at 0, weight i moves only when row i is seen: by
 * lr * 2 / (the rows in its batch). So the moves add up to lr * 2 for each step. */
static void ten_rows_are_each_seen_once_at_any_batch(void **state) {
    (void)state;
    float inputs[10][10] = {{0}};
    float targets[10];
    for (size_t row = 0; row < 10; row++) {
        inputs[row][row] = targets[row] = 1;
    }
    nn_dataset *data = numeric_data(inputs[0], 10, 10, targets, 1);
    const int batches_and_steps[][2] = {{4, 3}, {64, 1}, {1, 10}, {0, 1}};
    for (size_t i = 0; i < COUNT(batches_and_steps); i++) {
        char options[128];
        snprintf(options, sizeof options, "epochs=1, scale=none, batch=%d, " PLAIN_DESCENT,
                 batches_and_steps[i][0]);
        nn_model *model = fitted_model("input(10) dense(1, bias=false, init=zeros)", data, options);
        float weights[10];
        assert_ok(nn_model_get_parameter(model, "0.weight", weights, 10));
        double sum = 0;
        for (size_t row = 0; row < 10; row++) {
            assert_true(weights[row] > 0);
            sum += weights[row];
        }
        assert_close(sum, 0.2 * batches_and_steps[i][1], 1e-6);
        nn_model_destroy(model);
    }
    nn_dataset_destroy(data);
}

static void the_loss_of_an_epoch_is_weighted_by_rows(void **state) {
    (void)state;
    const float targets[10] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    const float weights[10] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 6};
    const char *batches[] = {"batch=4", "batch=64", "batch=3, accumulate=2"};
    for (size_t i = 0; i < COUNT(batches) * 2; i++) {
        nn_dataset *data = numeric_data(targets, 10, 1, targets, 1);
        if (i & 1) {
            assert_ok(nn_dataset_set_row_weights(data, weights, 10));
        }
        char options[128];
        snprintf(options, sizeof options,
                 "%s, epochs=1, scale=none, validation=0, optimizer=sgd(lr=1e-12)", batches[i / 2]);
        nn_trainer *trainer = fresh_trainer("input(1) dense(1, init=zeros)", data, NULL, options);
        assert_ok(nn_trainer_run(trainer, NULL, NULL));
        assert_close(figure(trainer, "rows"), 10, 0);
        assert_close(figure(trainer, "loss"), i & 1 ? 885.0 / 15 : 385.0 / 10, 1e-6);
        nn_trainer_destroy(trainer);
        nn_dataset_destroy(data);
    }
}

/* Row 0 has weight 2 and the last row weight 0, against a copy whose last row repeats row 0. The
 * rows are too many for one pass through a context. */
static void weight_two_equals_a_repeated_row(void **state) {
    (void)state;
    const size_t row_counts[] = {10, 5000};
    for (size_t i = 0; i < COUNT(row_counts); i++) {
        size_t count = row_counts[i];
        sample rows = sample_of_numbers(3, count, 4);
        float *weights = test_malloc(count * sizeof *weights);
        for (size_t row = 0; row < count; row++) {
            weights[row] = row == 0 ? 2.0F : (float)(row < count - 1);
        }
        assert_ok(nn_dataset_set_row_weights(rows.data, weights, count));
        memcpy(rows.inputs + (count - 1) * 4, rows.inputs, 4 * sizeof(float));
        rows.targets[count - 1] = rows.targets[0];
        nn_dataset *repeated = numeric_data(rows.inputs, count, 4, rows.targets, 1);
        nn_model *weighted = fitted_model(REGRESSOR, rows.data, FULL_BATCH);
        nn_model *expected = fitted_model(REGRESSOR, repeated, FULL_BATCH);
        assert_close(score(weighted, rows.data, "rmse"), score(expected, repeated, "rmse"), 1e-5);
        assert_alike_to_rounding(weighted, expected);
        nn_dataset_destroy(repeated);
        test_free(weights);
        sample_free(&rows);
    }
}

static void a_batch_whose_rows_all_weigh_nothing_is_harmless(void **state) {
    (void)state;
    sample rows = sample_of_classes(4, 6, 4, 3);
    assert_ok(nn_dataset_set_row_weights(rows.data, (float[]){1, 1, 0, 0, 1, 1}, 6));
    nn_model *model =
        fitted_model(CLASSIFIER, rows.data, "epochs=3, batch=2, shuffle=false, validation=0");
    assert_finite_weights(model);
    nn_model_destroy(model);
    sample_free(&rows);
}

static void class_weights_equal_row_weights_until_labels_are_replaced(void **state) {
    (void)state;
    const char *options = FULL_BATCH ", scale=none";
    const float class_weights[] = {0.5F, 4, 1};
    sample rows = sample_of_classes(5, 30, 4, 3);
    nn_model *unweighted = fitted_model(CLASSIFIER, rows.data, options);
    assert_ok(nn_dataset_set_class_weights(rows.data, class_weights, 3));
    nn_model *by_class = fitted_model(CLASSIFIER, rows.data, options);
    assert_true(weight_distance(by_class, unweighted) > 1e-2);

    assert_ok(nn_dataset_set_labels(rows.data, rows.labels, 30));
    assert_alike_to_rounding(fitted_model(CLASSIFIER, rows.data, options), unweighted);

    float row_weights[30];
    for (size_t row = 0; row < 30; row++) {
        row_weights[row] = class_weights[rows.labels[row]];
    }
    assert_ok(nn_dataset_set_row_weights(rows.data, row_weights, 30));
    assert_alike_to_rounding(fitted_model(CLASSIFIER, rows.data, options), by_class);
    sample_free(&rows);
}

/* 45 rows end each epoch with a short group that holds a short batch. */
/* A selection keeps its source's classes. The last row's class is left behind. */
static void a_weighted_class_that_neither_the_rows_nor_the_model_have_is_ignored(void **state) {
    (void)state;
    float weights[100] = {1, 3};
    for (size_t i = 2; i < COUNT(weights); i++) {
        weights[i] = 0.7F;
    }
    nn_model *models[3];
    for (size_t i = 0; i < COUNT(models); i++) {
        nn_dataset *whole = labelled_data((float[]){1, 2, 3}, 3, 1, (int32_t[]){0, 1, i ? 99 : 1});
        nn_dataset *part = NULL;
        assert_ok(i == 2 ? nn_dataset_set_label_numbers(whole, (double[]){0, 1, 99}, 3) : NN_OK);
        assert_ok(nn_dataset_set_class_weights(whole, weights, nn_dataset_classes(whole)));
        assert_ok(nn_dataset_select(whole, (size_t[]){0, 1}, 2, &part));
        models[i] = fitted_model("input(1) dense(2) softmax", part, "epochs=2");
        assert_same_weights(models[i], models[0]);
        nn_dataset_destroy(part);
        nn_dataset_destroy(whole);
    }
    for (size_t i = 0; i < COUNT(models); i++) {
        nn_model_destroy(models[i]);
    }
}

static void accumulating_equals_a_larger_batch(void **state) {
    (void)state;
    sample rows = sample_of_classes(6, 45, 4, 3);
    float weights[45];
    for (size_t row = 0; row < 45; row++) {
        weights[row] = (float)(1 + row % 7);
    }
    for (int weighted = 0; weighted < 2; weighted++) {
        assert_alike_to_rounding(
            fitted_model(CLASSIFIER, rows.data, "epochs=3, batch=4, accumulate=3, " PLAIN_DESCENT),
            fitted_model(CLASSIFIER, rows.data, "epochs=3, batch=12, " PLAIN_DESCENT));
        assert_ok(nn_dataset_set_row_weights(rows.data, weights, 45));
    }
    sample_free(&rows);
}

static void name_labels(const sample *rows, const char *const *names) {
    const char **labels = test_malloc(rows->rows * sizeof *labels);
    for (size_t row = 0; row < rows->rows; row++) {
        labels[row] = names[rows->labels[row]];
    }
    assert_ok(nn_dataset_set_label_names(rows->data, labels, rows->rows));
    test_free(labels);
}

static void classes_are_matched_by_name(void **state) {
    (void)state;
    const char *const names[] = {"cat", "bee", "ant"};
    sample rows = sample_of_classes(7, 96, 4, 3);
    name_labels(&rows, names);
    nn_model *model = fitted_model(CLASSIFIER, rows.data, LEARNS);
    assert_string_equal(nn_model_class_name(model, 0), "ant");
    assert_string_equal(nn_model_class_name(model, 2), "cat");

    /* Without ants, the data's classes 0 and 1 are the model's 1 and 2. */
    sample later = sample_of_classes(8, 40, 4, 2);
    int32_t indices[40];
    for (size_t row = 0; row < 40; row++) {
        indices[row] = 2 - later.labels[row];
    }
    name_labels(&later, names);
    assert_ok(nn_dataset_set_class_weights(later.data, (float[]){3, 1}, 2));
    nn_dataset *by_index = labelled_data(later.inputs, 40, 4, indices);
    assert_ok(nn_dataset_set_class_weights(by_index, (float[]){9, 3, 1}, 3));
    nn_model *numbered = cloned_model(model);
    assert_ok(nn_model_set_class_names(numbered, (const char *[]){"0", "1", "2"}, 3));

    assert_close(score(model, later.data, "loss"), score(numbered, by_index, "loss"), 0);
    assert_ok(nn_fit(model, later.data, FULL_BATCH));
    assert_ok(nn_fit(numbered, by_index, FULL_BATCH));
    assert_string_equal(nn_model_class_name(model, 0), "ant");
    assert_alike_to_rounding(model, numbered);
    nn_dataset_destroy(by_index);
    sample_free(&later);
    sample_free(&rows);
}

static void a_class_that_the_model_lacks_is_refused_by_name(void **state) {
    (void)state;
    sample rows = sample_of_classes(9, 30, 4, 3);
    name_labels(&rows, (const char *[]){"ant", "bee", "cat"});
    nn_model *model = fitted_model(CLASSIFIER, rows.data, FULL_BATCH);
    blob before = model_bytes(model);
    name_labels(&rows, (const char *[]){"ant", "bee", "dog"});
    nn_metrics *metrics = NULL;
    assert_fails(nn_fit(model, rows.data, FULL_BATCH), NN_ERROR_DATA, "dog");
    assert_fails(nn_evaluate(model, rows.data, NULL, &metrics), NN_ERROR_DATA, "dog");
    assert_true(same_bytes(before, model_bytes(model)));
    nn_model_destroy(model);
    sample_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_learn_classes_and_numbers),
        cmocka_unit_test(a_loaded_or_cloned_model_goes_on_from_its_weights),
        cmocka_unit_test(later_data_may_lack_classes),
        cmocka_unit_test(a_frozen_layer_is_left_alone),
        cmocka_unit_test(ten_rows_are_each_seen_once_at_any_batch),
        cmocka_unit_test(the_loss_of_an_epoch_is_weighted_by_rows),
        cmocka_unit_test(weight_two_equals_a_repeated_row),
        cmocka_unit_test(a_batch_whose_rows_all_weigh_nothing_is_harmless),
        cmocka_unit_test(class_weights_equal_row_weights_until_labels_are_replaced),
        cmocka_unit_test(a_weighted_class_that_neither_the_rows_nor_the_model_have_is_ignored),
        cmocka_unit_test(accumulating_equals_a_larger_batch),
        cmocka_unit_test(classes_are_matched_by_name),
        cmocka_unit_test(a_class_that_the_model_lacks_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
