/* Data sets: element types, strides, ownership, and the ways to say what to learn. */
#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "fixtures.h"

#define MODEL "input(3) dense(5) tanh dense(1)"
#define OPTIONS "epochs=3, batch=4, validation=0"

enum {
    ROWS = 6,
    COLUMNS = 3
};

static const float INPUTS[ROWS * COLUMNS] = {0,  255, 3, 17, 4, 90,  200, 1, 8,
                                             33, 128, 7, 5,  6, 250, 99,  0, 64};
static const float TARGETS[ROWS] = {1, 200, 30, 4, 0, 77};
static const int32_t LABELS[ROWS] = {0, 2, 1, 0, 2, 1};
static const float ONES[ROWS] = {1, 1, 1, 1, 1, 1};
static const nn_type TYPES[] = {NN_U8, NN_F32, NN_F64};

static void spread_out(void *array, nn_type type, size_t stride, const float *packed,
                       size_t columns) {
    for (size_t i = 0; i < ROWS * columns; i++) {
        size_t place = i / columns * stride + i % columns;
        if (type == NN_U8) {
            ((uint8_t *)array)[place] = (uint8_t)packed[i];
        } else if (type == NN_F32) {
            ((float *)array)[place] = packed[i];
        } else {
            ((double *)array)[place] = packed[i];
        }
    }
}

/* The gaps between rows hold NaN, and the array ends with its last value. */
static void *strided_copy(nn_type type, size_t stride, const float *packed, size_t columns) {
    const size_t element[] = {[NN_U8] = 1, [NN_F32] = sizeof(float), [NN_F64] = sizeof(double)};
    size_t size = ((ROWS - 1) * stride + columns) * element[type];
    void *array = test_malloc(size);
    memset(array, 0xff, size);
    spread_out(array, type, stride, packed, columns);
    return array;
}

static void assert_fits_as_packed_floats(const nn_dataset *data, const char *options) {
    nn_dataset *packed = numeric_data(INPUTS, ROWS, COLUMNS, TARGETS, 1);
    nn_model *expected = fitted_model(MODEL, packed, options);
    nn_model *model = fitted_model(MODEL, data, options);
    assert_close(weight_distance(model, expected), 0, 1e-5);
    assert_close(score(expected, data, "rmse"), score(expected, packed, "rmse"), 1e-5);
    nn_model_destroy(model);
    nn_model_destroy(expected);
    nn_dataset_destroy(packed);
}

static void every_type_and_stride_gives_the_same_fit(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(TYPES) * 4; i++) {
        nn_type type = TYPES[i / 4];
        size_t stride = i & 1 ? COLUMNS : 7;
        void *inputs = strided_copy(type, stride, INPUTS, COLUMNS);
        void *targets = strided_copy(type, stride, TARGETS, 1);
        nn_dataset *data = NULL;
        assert_ok(i & 2 ? nn_dataset_create(inputs, type, ROWS, COLUMNS, stride, &data)
                        : nn_dataset_wrap(inputs, type, ROWS, COLUMNS, stride, NULL, NULL, &data));
        assert_ok(nn_dataset_set_targets(data, targets, type, ROWS, 1, stride));
        assert_int_equal(nn_dataset_rows(data), ROWS);
        assert_int_equal(nn_dataset_columns(data), COLUMNS);
        assert_fits_as_packed_floats(data, OPTIONS);
        assert_fits_as_packed_floats(data, OPTIONS ", scale=none");
        nn_dataset_destroy(data);
        test_free(inputs);
        test_free(targets);
    }
}

static void a_created_data_set_keeps_its_own_copy(void **state) {
    (void)state;
    float inputs[ROWS * COLUMNS];
    float targets[ROWS];
    memcpy(inputs, INPUTS, sizeof inputs);
    memcpy(targets, TARGETS, sizeof targets);
    nn_dataset *data = numeric_data(inputs, ROWS, COLUMNS, targets, 1);
    memset(inputs, 0xff, sizeof inputs);
    memset(targets, 0xff, sizeof targets);
    assert_fits_as_packed_floats(data, OPTIONS);
    nn_dataset_destroy(data);
}

/* The last two rows lie past element 2^32, and the two before them past 2^31. */
static void rows_beyond_two_billion_elements_are_read(void **state) {
    (void)state;
    const size_t stride = ((size_t)1 << 30) + 5;
    const size_t size = ROWS * stride * sizeof(double);
    void *sparse = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (sparse == MAP_FAILED) {
        print_message("this system will not map %zu bytes of address space\n", size);
        skip();
    }
    for (size_t i = 0; i < COUNT(TYPES); i++) {
        spread_out(sparse, TYPES[i], stride, INPUTS, COLUMNS);
        nn_dataset *both[2] = {NULL};
        assert_ok(nn_dataset_wrap(sparse, TYPES[i], ROWS, COLUMNS, stride, NULL, NULL, &both[0]));
        assert_ok(nn_dataset_create(sparse, TYPES[i], ROWS, COLUMNS, stride, &both[1]));
        for (size_t j = 0; j < COUNT(both); j++) {
            assert_ok(nn_dataset_set_targets(both[j], TARGETS, NN_F32, ROWS, 1, 1));
            assert_fits_as_packed_floats(both[j], OPTIONS);
            nn_dataset_destroy(both[j]);
        }
    }

    nn_model *model = fresh_model("input(3) dense(1)");
    float expected[ROWS];
    float outputs[ROWS];
    spread_out(sparse, NN_F32, stride, INPUTS, COLUMNS);
    assert_ok(nn_predict(model, INPUTS, ROWS, COLUMNS, COLUMNS, expected, ROWS));
    assert_ok(nn_predict(model, sparse, ROWS, COLUMNS, stride, outputs, ROWS));
    assert_memory_equal(outputs, expected, sizeof expected);

    nn_context *context = NULL;
    nn_loss *loss = NULL;
    double value = 1;
    assert_ok(nn_context_create(model, "train", &context));
    assert_ok(nn_loss_create("mae", &loss));
    assert_ok(nn_forward(context, sparse, ROWS, COLUMNS, stride));
    spread_out(sparse, NN_F32, stride, expected, 1);
    assert_ok(nn_loss_targets(loss, context, sparse, ROWS, 1, stride, &value));
    assert_close(value, 0, 1e-4);
    nn_loss_destroy(loss);
    nn_context_destroy(context);
    nn_model_destroy(model);
    munmap(sparse, size);
}

static void sizes_that_would_wrap_are_refused(void **state) {
    (void)state;
    const size_t shapes[][3] = {{SIZE_MAX, 2, 2}, {SIZE_MAX / 8 + 2, 2, 2}, {3, 2, SIZE_MAX / 2}};
    for (size_t i = 0; i < COUNT(shapes); i++) {
        const size_t *shape = shapes[i];
        nn_dataset *data = NULL;
        assert_int_not_equal(nn_dataset_create(INPUTS, NN_F32, shape[0], shape[1], shape[2], &data),
                             NN_OK);
        assert_int_not_equal(
            nn_dataset_wrap(INPUTS, NN_F32, shape[0], shape[1], shape[2], NULL, NULL, &data),
            NN_OK);
        assert_null(data);
    }
}

static void count_release(void *owner) {
    ++*(int *)owner;
}

static void release_is_called_once_after_the_last_user(void **state) {
    (void)state;
    int releases = 0;
    nn_dataset *data = NULL;
    assert_ok(
        nn_dataset_wrap(INPUTS, NN_F32, ROWS, COLUMNS, COLUMNS, count_release, &releases, &data));
    assert_ok(nn_dataset_set_targets(data, TARGETS, NN_F32, ROWS, 1, 1));
    nn_trainer *first = fresh_trainer(MODEL, data, NULL, OPTIONS);
    nn_trainer *second = fresh_trainer(MODEL, data, data, "epochs=2");
    nn_dataset_destroy(data);
    nn_trainer_destroy(first);
    assert_ok(nn_trainer_run(second, NULL, NULL));
    assert_int_equal(releases, 0);
    nn_trainer_destroy(second);
    assert_int_equal(releases, 1);
}

static void release_is_not_called_when_wrapping_fails(void **state) {
    (void)state;
    int releases = 0;
    nn_dataset *data = NULL;
    assert_int_not_equal(nn_dataset_wrap(INPUTS, NN_F32, ROWS, COLUMNS, COLUMNS - 1, count_release,
                                         &releases, &data),
                         NN_OK);
    assert_null(data);
    assert_int_equal(releases, 0);
}

static void assert_every_setter_gives(nn_dataset *data, nn_status status) {
    const double numbers[ROWS] = {1, 2, 3, 1, 2, 3};
    const char *const names[ROWS] = {"a", "b", "c", "a", "b", "c"};
    assert_int_equal(nn_dataset_set_targets(data, TARGETS, NN_F32, ROWS, 1, 1), status);
    assert_int_equal(nn_dataset_set_label_numbers(data, numbers, ROWS), status);
    assert_int_equal(nn_dataset_set_label_names(data, names, ROWS), status);
    assert_int_equal(nn_dataset_set_labels(data, LABELS, ROWS), status);
    assert_int_equal(nn_dataset_set_row_weights(data, ONES, ROWS), status);
    assert_int_equal(nn_dataset_set_class_weights(data, ONES, 3), status);
}

static void setters_are_refused_while_a_trainer_uses_the_data(void **state) {
    (void)state;
    nn_dataset *data = labelled_data(INPUTS, ROWS, COLUMNS, LABELS);
    nn_dataset *validation = labelled_data(INPUTS, ROWS, COLUMNS, LABELS);
    nn_trainer *trainer = fresh_trainer("input(3) dense(3) softmax", data, validation, "epochs=1");
    assert_every_setter_gives(data, NN_ERROR_STATE);
    assert_every_setter_gives(validation, NN_ERROR_STATE);
    nn_trainer_destroy(trainer);
    assert_every_setter_gives(data, NN_OK);
    assert_every_setter_gives(validation, NN_OK);
    nn_dataset_destroy(validation);
    nn_dataset_destroy(data);
}

static void assert_three_classes(const nn_dataset *data, const char *first, const char *second,
                                 const char *third) {
    assert_int_equal(nn_dataset_classes(data), 3);
    assert_string_equal(nn_dataset_class_name(data, 0), first);
    assert_string_equal(nn_dataset_class_name(data, 1), second);
    assert_string_equal(nn_dataset_class_name(data, 2), third);
    assert_null(nn_dataset_class_name(data, 3));
}

static void classes_are_named_in_order_by_the_latest_labels(void **state) {
    (void)state;
    nn_dataset *data = labelled_data(INPUTS, ROWS, COLUMNS, LABELS);
    assert_three_classes(data, "0", "1", "2");
    assert_ok(nn_dataset_set_label_numbers(data, (double[]){10, -1, 2.5, 10, 2.5, -1}, ROWS));
    assert_three_classes(data, "-1", "2.5", "10");
    const char *const names[ROWS] = {"été", "ant", "Zebra", "ant", "été", "ant"};
    assert_ok(nn_dataset_set_label_names(data, names, ROWS));
    assert_three_classes(data, "Zebra", "ant", "été");
    assert_ok(nn_dataset_set_targets(data, TARGETS, NN_F32, ROWS, 1, 1));
    assert_int_equal(nn_dataset_classes(data), 0);
    nn_dataset_destroy(data);
}

static void bad_labels_and_weights_are_refused_and_change_nothing(void **state) {
    (void)state;
    nn_dataset *data = labelled_data(INPUTS, ROWS, COLUMNS, LABELS);
    assert_fails(nn_dataset_set_labels(data, (int32_t[]){0, 1, 0, 1, -1, 0}, ROWS), NN_ERROR_DATA,
                 "row 4");
    assert_fails(nn_dataset_set_label_numbers(data, (double[]){0, 1, NAN, 1, 1, 0}, ROWS),
                 NN_ERROR_DATA, "row 2");
    assert_fails(
        nn_dataset_set_label_names(data, (const char *[]){"a", "\xff", "a", "b", "a", "b"}, ROWS),
        NN_ERROR_DATA, "row 1");
    assert_fails(
        nn_dataset_set_targets(data, (float[]){0, 1, 2, INFINITY, 4, 5}, NN_F32, ROWS, 1, 1),
        NN_ERROR_DATA, "row 3");
    assert_fails(nn_dataset_set_row_weights(data, (float[]){1, 1, 1, 1, 1, -1}, ROWS),
                 NN_ERROR_DATA, "row 5");
    assert_fails(nn_dataset_set_class_weights(data, (float[]){1, NAN, 1}, 3), NN_ERROR_DATA, "");
    assert_fails(nn_dataset_set_labels(data, LABELS, ROWS - 1), NN_ERROR_SHAPE, "");
    assert_fails(nn_dataset_set_row_weights(data, ONES, ROWS - 1), NN_ERROR_SHAPE, "");
    assert_fails(nn_dataset_set_class_weights(data, ONES, 2), NN_ERROR_SHAPE, "");

    nn_dataset *untouched = labelled_data(INPUTS, ROWS, COLUMNS, LABELS);
    nn_model *expected = fitted_model("input(3) dense(3) softmax", untouched, OPTIONS);
    nn_model *model = fitted_model("input(3) dense(3) softmax", data, OPTIONS);
    assert_same_model(model, expected);
    nn_model_destroy(model);
    nn_model_destroy(expected);
    nn_dataset_destroy(untouched);
    nn_dataset_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_and_stride_gives_the_same_fit),
        cmocka_unit_test(a_created_data_set_keeps_its_own_copy),
        cmocka_unit_test(rows_beyond_two_billion_elements_are_read),
        cmocka_unit_test(sizes_that_would_wrap_are_refused),
        cmocka_unit_test(release_is_called_once_after_the_last_user),
        cmocka_unit_test(release_is_not_called_when_wrapping_fails),
        cmocka_unit_test(setters_are_refused_while_a_trainer_uses_the_data),
        cmocka_unit_test(classes_are_named_in_order_by_the_latest_labels),
        cmocka_unit_test(bad_labels_and_weights_are_refused_and_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
