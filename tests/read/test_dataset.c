#include <math.h>
#include <stdio.h>
#include <string.h>

#include "samples.h"

enum {
    MOST_ROWS = 400
};

static sample column_of(const char *type, const void *values, size_t rows, size_t size) {
    char shape[32];
    snprintf(shape, sizeof shape, "(%zu,)", rows);
    return sample_npy(type, shape, values, rows * size);
}

static nn_status read_labelled(sample labels, size_t rows, nn_goal goal, nn_dataset **data) {
    static const int16_t zeros[MOST_ROWS];
    sample inputs = column_of("=i2", zeros, rows, sizeof zeros[0]);
    return nn_dataset_read(sample_path(&inputs, 0), sample_path(&labels, 1), goal, data);
}

/* `expected` has each class name, followed by a space. */
static void assert_classes(sample labels, size_t rows, nn_goal goal, const char *expected) {
    nn_dataset *data = NULL;
    assert_ok(read_labelled(labels, rows, goal, &data));
    char names[128] = "";
    for (size_t i = 0; i < nn_dataset_classes(data); i++) {
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s ", nn_dataset_class_name(data, i));
    }
    assert_string_equal(names, expected);
    nn_dataset_destroy(data);
}

static void assert_labels_refused(sample labels, size_t rows, nn_goal goal, nn_status status,
                                  const char *words) {
    nn_dataset *data = NULL;
    assert_fails(read_labelled(labels, rows, goal, &data), status, words);
    assert_null(data);
}

/* The number of classes that NN_GOAL_AUTO finds in first, first + step... repeated to fill. */
static size_t classes_found(size_t rows, size_t distinct, double first, double step) {
    double labels[MOST_ROWS];
    for (size_t row = 0; row < rows; row++) {
        labels[row] = first + step * (double)(row % distinct);
    }
    nn_dataset *data = NULL;
    assert_ok(read_labelled(column_of("=f8", labels, rows, 8), rows, NN_GOAL_AUTO, &data));
    size_t classes = nn_dataset_classes(data);
    nn_dataset_destroy(data);
    return classes;
}

static void few_repeated_whole_numbers_are_classes(void **state) {
    (void)state;
    assert_int_equal(classes_found(2, 2, -1, 2), 2);
    assert_int_equal(classes_found(64, 32, 100, 10), 32);
    assert_int_equal(classes_found(400, 80, 1, 1), 80);
    assert_int_equal(classes_found(400, 33, 100, 10), 0);
    assert_int_equal(classes_found(400, 60, 18, 1), 0);
    assert_int_equal(classes_found(400, 81, 0, 1), 0);
    assert_int_equal(classes_found(10, 10, 0, 1), 0);
    assert_int_equal(classes_found(100, 3, 0, 0.5), 0);
}

static void classes_keep_the_names_they_were_given(void **state) {
    (void)state;
    const int64_t wide[] = {20240101123, -1, -1, 20240101123};
    assert_classes(column_of("=i8", wide, 4, 8), 4, NN_GOAL_AUTO, "-1 20240101123 ");
    assert_classes(column_of("=i8", wide, 4, 8), 4, NN_GOAL_REGRESS, "");
    assert_classes(column_of("=f4", (float[]){2.5F, 0.1F}, 2, 4), 2, NN_GOAL_CLASSIFY, "0.1 2.5 ");
    assert_classes(column_of("|b1", "\1\0\1", 3, 1), 3, NN_GOAL_AUTO, "0 1 ");
    assert_classes(column_of("|S3", "ox\0catox\0", 3, 3), 3, NN_GOAL_AUTO, "cat ox ");
}

static void one_hot_rows_are_classes_and_other_matrices_are_targets(void **state) {
    (void)state;
    sample one_hot = sample_npy("|u1", "(2, 3)", "\0\0\1\1\0\0", 6);
    sample several = sample_npy("|u1", "(2, 3)", "\0\1\1\1\0\0", 6);
    assert_classes(one_hot, 2, NN_GOAL_AUTO, "0 1 2 ");
    assert_classes(one_hot, 2, NN_GOAL_REGRESS, "");
    assert_classes(several, 2, NN_GOAL_AUTO, "");
    assert_classes(several, 2, NN_GOAL_CLASSIFY, "");
}

static void unusable_labels_are_refused_with_the_reason(void **state) {
    (void)state;
    const int64_t close[] = {(1LL << 53) + 1, 1LL << 53};
    sample text = column_of("|S1", "ab", 2, 1);
    assert_labels_refused(text, 3, NN_GOAL_AUTO, NN_ERROR_SHAPE, "2 rows of labels for 3 rows");
    assert_labels_refused(text, 2, NN_GOAL_REGRESS, NN_ERROR_DATA, "holds text");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): an invalid nn_goal */
    assert_labels_refused(text, 2, (nn_goal)4, NN_ERROR_ARGUMENT, "nn_goal");
    assert_labels_refused(column_of("=i8", close, 2, 8), 2, NN_GOAL_AUTO, NN_ERROR_DATA, "2^53");
    assert_labels_refused(column_of("=f4", (float[]){1, NAN}, 2, 4), 2, NN_GOAL_AUTO, NN_ERROR_DATA,
                          "row 1");
    assert_labels_refused(sample_npy("|u1", "(1, 2)", "\0\7", 2), 1, NN_GOAL_CLASSIFY,
                          NN_ERROR_DATA, "column 1 is 7");
}

static void inputs_need_no_labels_but_must_be_numbers(void **state) {
    (void)state;
    sample numbers = sample_npy("|u1", "(2, 3)", "abcdef", 6);
    sample text = column_of("|S1", "ab", 2, 1);
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_read(sample_path(&numbers, 0), NULL, NN_GOAL_AUTO, &data));
    assert_int_equal(nn_dataset_rows(data), 2);
    assert_int_equal(nn_dataset_columns(data), 3);
    nn_dataset_destroy(data);
    assert_fails(nn_dataset_read(sample_path(&text, 0), NULL, NN_GOAL_AUTO, &data), NN_ERROR_DATA,
                 "must be numbers");
}

static void each_failed_allocation_is_an_error(void **state) {
    (void)state;
    sample one_hot = sample_npy_header(1, "{'descr':'|u1','fortran_order':True,'shape':(2,2)}");
    sample_append(&one_hot, "\0\1\1\0", 4);
    const sample labels[] = {one_hot, column_of("|S1", "ab", 2, 1), column_of("|i1", "ab", 2, 1)};
    for (size_t i = 0; i < COUNT(labels); i++) {
        nn_dataset *data = NULL;
        long allowed = 0;
        for (; !data; allowed++) {
            allocations_before_failure = allowed;
            nn_status status = read_labelled(labels[i], 2, NN_GOAL_AUTO, &data);
            allocations_before_failure = -1;
            assert_int_equal(status, data ? NN_OK : NN_ERROR_MEMORY);
        }
        assert_true(allowed > 8);
        assert_int_equal(nn_dataset_classes(data), 2);
        nn_dataset_destroy(data);
    }
}

static void the_axes_after_the_first_are_the_shape_of_a_row(void **state) {
    (void)state;
    static const uint8_t bytes[24];
    static const struct {
        const char *shape;
        size_t rank;
        size_t last;
    } cases[] = {
        {"(24,)", 1, 1}, {"(2, 3, 4)", 2, 4}, {"(1, 2, 4, 3)", 3, 3}, {"(1, 2, 2, 2, 3)", 1, 24}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        sample file = sample_npy("|u1", cases[i].shape, bytes, sizeof bytes);
        nn_dataset *data = NULL;
        assert_ok(nn_dataset_read(sample_path(&file, 0), NULL, NN_GOAL_AUTO, &data));
        assert_int_equal(nn_dataset_rank(data), cases[i].rank);
        assert_int_equal(nn_dataset_size(data, cases[i].rank - 1), cases[i].last);
        nn_dataset_destroy(data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_axes_after_the_first_are_the_shape_of_a_row),
        cmocka_unit_test(few_repeated_whole_numbers_are_classes),
        cmocka_unit_test(classes_keep_the_names_they_were_given),
        cmocka_unit_test(one_hot_rows_are_classes_and_other_matrices_are_targets),
        cmocka_unit_test(unusable_labels_are_refused_with_the_reason),
        cmocka_unit_test(inputs_need_no_labels_but_must_be_numbers),
        cmocka_unit_test(each_failed_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, remove_samples);
}
