/* Mapped files, and shares of a file's rows. */
#include <math.h>
#include <stdlib.h>

#include "samples.h"

enum {
    ROWS = 7,
    COLUMNS = 2
};

static const int16_t counting[ROWS * COLUMNS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13};

static void assert_shares_count(const sample *file) {
    const char *path = sample_path(file, 0);
    for (size_t shares = 1; shares <= ROWS; shares++) {
        size_t next = 0;
        for (size_t share = 0; share < shares; share++) {
            nn_dataset *data;
            double values[ROWS * COLUMNS];
            assert_ok(nn_dataset_map(path, share, shares, &data));
            size_t rows = nn_dataset_rows(data);
            assert_in_range(rows, ROWS / shares, ROWS / shares + 1);
            assert_ok(nn_dataset_get_inputs(data, 0, rows, values, COUNT(values)));
            for (size_t i = 0; i < rows * COLUMNS; i++) {
                assert_close(values[i], (double)next++, 0);
            }
            nn_dataset_destroy(data);
        }
        assert_int_equal(next, ROWS * COLUMNS);
    }
}

static void the_shares_of_any_kind_of_file_make_up_its_rows(void **state) {
    (void)state;
    float floats[ROWS * COLUMNS];
    int16_t by_column[ROWS * COLUMNS];
    sample idx = sample_of("\0\0\x0b\2\0\0\0\7\0\0\0\2", 12);
    for (size_t i = 0; i < COUNT(floats); i++) {
        floats[i] = counting[i];
        by_column[i % COLUMNS * ROWS + i / COLUMNS] = counting[i];
        sample_append(&idx, (unsigned char[]){0, (unsigned char)i}, 2);
    }
    sample files[] = {
        idx,
        sample_npy("<i2", "(7, 2)", counting, sizeof counting),
        sample_npy("<f4", "(7, 2)", floats, sizeof floats),
        sample_npy_header(1, "{'descr': '<i2', 'fortran_order': True, 'shape': (7, 2)}"),
    };
    sample_append(&files[3], by_column, sizeof by_column);
    for (size_t i = 0; i < COUNT(files); i++) {
        sample gzipped = sample_gzipped(&files[i]);
        assert_shares_count(&files[i]);
        assert_shares_count(&gzipped);
    }
}

static void every_share_refuses_a_file_of_the_wrong_length(void **state) {
    (void)state;
    sample whole = sample_npy("<i2", "(7, 2)", counting, sizeof counting);
    for (size_t size = 0; size <= whole.size + 1; size++) {
        sample files[2] = {whole};
        files[0].size = size;
        files[1] = sample_gzipped(&files[0]);
        for (size_t i = 0; size != whole.size && i < 4; i++) {
            nn_dataset *data;
            assert_fails(nn_dataset_map(sample_path(&files[i / 2], 0), i % 2, 2, &data),
                         NN_ERROR_FORMAT, size > whole.size ? "extra bytes" : "");
            assert_null(data);
        }
    }
}

static void bad_values_and_shares_are_named(void **state) {
    (void)state;
    nn_dataset *data;
    sample file = sample_npy("<f4", "(3, 2)", (float[]){0, 1, 2, 3, 4, NAN}, 6 * sizeof(float));
    const char *path = sample_path(&file, 0);
    assert_fails(nn_dataset_map(path, 1, 2, &data), NN_ERROR_DATA, "row 2, column 1 is NaN");
    assert_fails(nn_dataset_map(path, 0, 4, &data), NN_ERROR_DATA, "too few rows");
    assert_fails(nn_dataset_map(path, 0, 0, &data), NN_ERROR_ARGUMENT, "no share 0 of 0");
    assert_fails(nn_dataset_map(NULL, 0, 1, &data), NN_ERROR_ARGUMENT, "NULL");
}

static void all_the_labels_decide_what_a_share_of_them_means(void **state) {
    (void)state;
    sample inputs = sample_npy("<i2", "(7, 2)", counting, sizeof counting);
    sample labels = sample_npy("<f4", "(7,)", (float[]){0.5f, 1, 2, 3, 0, 1, 1}, 7 * sizeof(float));
    nn_dataset *data;
    double targets[3];
    assert_ok(nn_dataset_map(sample_path(&inputs, 0), 1, 2, &data));
    const char *path = sample_path(&labels, 1);
    assert_ok(nn_dataset_read_labels(data, path, NN_GOAL_AUTO, 1, 2));
    assert_ok(nn_dataset_get_targets(data, 0, 3, targets, 3));
    assert_memory_equal(targets, ((double[]){0, 1, 1}), sizeof targets);
    assert_fails(nn_dataset_read_labels(data, path, NN_GOAL_AUTO, 0, 2), NN_ERROR_SHAPE, "7 rows");

    int32_t classes[6];
    assert_ok(nn_dataset_read_labels(data, sample_path(&inputs, 1), NN_GOAL_POSITIONS, 1, 2));
    assert_ok(nn_dataset_get_labels(data, 0, 3, classes, 6));
    assert_memory_equal(classes, ((int32_t[]){8, 9, 10, 11, 12, 13}), sizeof classes);
    nn_dataset_destroy(data);
}

static void running_out_of_memory_is_an_error(void **state) {
    (void)state;
    sample files[2] = {sample_npy("<i2", "(7, 2)", counting, sizeof counting)};
    files[1] = sample_gzipped(&files[0]);
    for (size_t i = 0; i < COUNT(files); i++) {
        const char *path = sample_path(&files[i], 0);
        nn_status status = NN_ERROR_MEMORY;
        for (long allowed = 0; status; allowed++) {
            nn_dataset *data;
            assert_int_equal(status, NN_ERROR_MEMORY);
            allocations_before_failure = allowed;
            status = nn_dataset_map(path, 1, 2, &data);
            allocations_before_failure = -1;
            nn_dataset_destroy(data);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shares_of_any_kind_of_file_make_up_its_rows),
        cmocka_unit_test(every_share_refuses_a_file_of_the_wrong_length),
        cmocka_unit_test(bad_values_and_shares_are_named),
        cmocka_unit_test(all_the_labels_decide_what_a_share_of_them_means),
        cmocka_unit_test(running_out_of_memory_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, remove_samples);
}
