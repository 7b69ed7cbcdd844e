#include <math.h>
#include <stdlib.h>

#include "allocations.h"
#include "support/support.h"

static nn_dataset *data_of(const double *values, size_t rows, size_t columns) {
    nn_dataset *data;
    assert_ok(nn_dataset_create(values, NN_F64, rows, columns, columns, &data));
    return data;
}

static void far_groups_are_found_at_any_scale(void **unused) {
    (void)unused;
    const double units[] = {1, 1e-300, 1e300};
    for (size_t i = 0; i < COUNT(units); i++) {
        double values[] = {0, 2, 100, 102, -50, -48};
        for (size_t row = 0; row < 6; row++) {
            values[row] *= units[i];
        }
        nn_dataset *data = data_of(values, 6, 1);
        double centers[3];
        int32_t labels[6];
        assert_ok(nn_kmeans_fit(data, 3, 10, 0, centers, 3, NULL));
        assert_ok(nn_kmeans_assign(data, centers, 3, 1, labels, 6));
        for (size_t row = 0; row < 6; row++) {
            assert_close((centers[labels[row]] - values[row]) / units[i], row % 2 ? -1 : 1, 1e-9);
        }
        nn_dataset_destroy(data);
    }
}

enum {
    ROWS = 300,
    COLUMNS = 11,
    GROUPS = 7,
    VALUES = GROUPS * COLUMNS
};

static double squared_distance(const float *row, const double *center) {
    double sum = 0;
    for (size_t column = 0; column < COLUMNS; column++) {
        sum += pow(row[column] - center[column], 2);
    }
    return sum;
}

/* Noise has no true groups, so it takes many rounds, in which the bounds must skip no change. */
static void each_center_is_the_weighted_mean_of_the_rows_nearest_to_it(void **unused) {
    (void)unused;
    uint64_t seed = 1;
    float *values = random_floats(&seed, (size_t)ROWS * COLUMNS);
    float weights[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        weights[row] = (float)(row % 3);
    }
    nn_dataset *data;
    assert_ok(nn_dataset_create(values, NN_F32, ROWS, COLUMNS, COLUMNS, &data));
    assert_ok(nn_dataset_set_row_weights(data, weights, ROWS));
    double centers[GROUPS][COLUMNS];
    double again[GROUPS][COLUMNS];
    double cost;
    double cost_of_one_start;
    int32_t labels[ROWS];
    assert_ok(nn_kmeans_fit(data, GROUPS, 1, 3, again[0], VALUES, &cost_of_one_start));
    assert_ok(nn_kmeans_fit(data, GROUPS, 20, 3, centers[0], VALUES, &cost));
    assert_ok(nn_kmeans_fit(data, GROUPS, 20, 3, again[0], VALUES, NULL));
    assert_true(cost < cost_of_one_start);
    assert_memory_equal(centers, again, sizeof centers);
    assert_ok(nn_kmeans_assign(data, centers[0], GROUPS, COLUMNS, labels, ROWS));

    double pulls[GROUPS][COLUMNS] = {{0}};
    double total = 0;
    for (size_t row = 0; row < ROWS; row++) {
        const float *inputs = values + row * COLUMNS;
        double own = squared_distance(inputs, centers[labels[row]]);
        total += weights[row] * own;
        for (size_t group = 0; group < GROUPS; group++) {
            assert_true(own <= squared_distance(inputs, centers[group]));
        }
        for (size_t column = 0; column < COLUMNS; column++) {
            pulls[labels[row]][column] +=
                weights[row] * (inputs[column] - centers[labels[row]][column]);
        }
    }
    for (size_t i = 0; i < VALUES; i++) {
        assert_close(pulls[i / COLUMNS][i % COLUMNS], 0, 1e-9);
    }
    assert_close(cost, total / ROWS, 1e-9); /* the mean weight is 1 */
    nn_dataset_destroy(data);
    free(values);
}

static void misuse_is_refused(void **unused) {
    (void)unused;
    nn_dataset *data = data_of((double[]){1, 1, 2}, 3, 1);
    nn_dataset *gap = data_of((double[]){1, NAN}, 2, 1);
    double centers[4] = {0};
    int32_t labels[3];
    assert_fails(nn_kmeans_fit(NULL, 2, 1, 0, centers, 4, NULL), NN_ERROR_ARGUMENT, "data");
    assert_fails(nn_kmeans_fit(data, 2, 1, 0, NULL, 4, NULL), NN_ERROR_ARGUMENT, "");
    assert_fails(nn_kmeans_fit(data, 2, 1, 0, centers, 1, NULL), NN_ERROR_ARGUMENT, "");
    assert_fails(nn_kmeans_fit(data, 2, 0, 0, centers, 4, NULL), NN_ERROR_ARGUMENT, "one start");
    assert_fails(nn_kmeans_fit(data, 0, 1, 0, centers, 4, NULL), NN_ERROR_ARGUMENT, "groups");
    assert_fails(nn_kmeans_fit(data, 65537, 1, 0, centers, 4, NULL), NN_ERROR_LIMIT, "65536");
    assert_fails(nn_kmeans_fit(data, 4, 1, 0, centers, 4, NULL), NN_ERROR_DATA, "there are 3");
    assert_fails(nn_kmeans_fit(data, 3, 1, 0, centers, 4, NULL), NN_ERROR_DATA, "different rows");
    assert_fails(nn_kmeans_fit(gap, 1, 1, 0, centers, 4, NULL), NN_ERROR_DATA, "row 1");
    assert_fails(nn_kmeans_assign(NULL, centers, 2, 1, labels, 3), NN_ERROR_ARGUMENT, "data");
    assert_fails(nn_kmeans_assign(data, NULL, 2, 1, labels, 3), NN_ERROR_ARGUMENT, "centers");
    assert_fails(nn_kmeans_assign(data, centers, 2, 1, NULL, 3), NN_ERROR_ARGUMENT, "");
    assert_fails(nn_kmeans_assign(data, centers, 2, 1, labels, 2), NN_ERROR_ARGUMENT, "");
    assert_fails(nn_kmeans_assign(data, centers, 2, 2, labels, 3), NN_ERROR_SHAPE, "2 columns");
    assert_fails(nn_kmeans_assign(gap, centers, 2, 1, labels, 3), NN_ERROR_DATA, "row 1");
    centers[1] = INFINITY;
    assert_fails(nn_kmeans_assign(data, centers, 2, 1, labels, 3), NN_ERROR_DATA, "centers");
    nn_dataset_destroy(gap);
    nn_dataset_destroy(data);
}

static void running_out_of_memory_leaves_nothing(void **unused) {
    (void)unused;
    nn_dataset *data = data_of((double[]){1, 2, 9}, 3, 1);
    size_t live = allocations()->live;
    nn_status status = NN_ERROR_MEMORY;
    for (size_t nth = 1; status; nth++) {
        double centers[2];
        int32_t labels[3];
        allocations()->failing = allocations()->calls + nth;
        status = nn_kmeans_fit(data, 2, 2, 0, centers, 2, NULL);
        status = status ? status : nn_kmeans_assign(data, centers, 2, 1, labels, 3);
        allocations()->failing = 0;
        assert_true(status ? status == NN_ERROR_MEMORY : nth > 3);
        assert_int_equal(allocations()->live, live);
    }
    nn_dataset_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(far_groups_are_found_at_any_scale),
        cmocka_unit_test(each_center_is_the_weighted_mean_of_the_rows_nearest_to_it),
        cmocka_unit_test(misuse_is_refused),
        cmocka_unit_test(running_out_of_memory_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
