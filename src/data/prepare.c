/* Holding rows out, and windows over a series. */
#include <string.h>

#include <origann/prepare.h>
#include <origann/random.h>

#include "data/dataset.h"
#include "util/fpmode.h"
#include "util/random.h"

/* Lists the rows that stay, then those held out. A row is held out by selection sampling, which
 * makes every subset equally likely and keeps the order of the rows. */
static void list_parts(size_t rows, size_t held_out_count, nn_split how, uint64_t seed,
                       size_t *order) {
    uint64_t rng_state = ori_random_branch(seed, ORI_FOR_SPLIT);
    size_t next[2] = {0, rows - held_out_count};
    for (size_t row = 0; row < rows; row++) {
        bool is_held_out = how == NN_SPLIT_IN_ORDER
                               ? row >= rows - held_out_count
                               : nn_random_below(&rng_state, rows - row) < rows - next[1];
        order[next[is_held_out]++] = row;
    }
}

nn_status nn_dataset_split(const nn_dataset *source, double share, nn_split how, uint64_t seed,
                           nn_dataset **rest, nn_dataset **held_out) {
    ORI_COMPUTE_SCOPE;
    if (held_out) {
        *held_out = nullptr;
    }
    ORI_REQUIRE_RESULT(rest);
    ORI_REQUIRE(held_out);
    ORI_REQUIRE(source);
    if (how != NN_SPLIT_RANDOM && how != NN_SPLIT_IN_ORDER) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "%d is no nn_split", (int)how);
    }
    if (!(share > 0 && share < 1)) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "the share to hold out must be above 0 and below 1");
    }
    size_t rows = source->inputs.rows;
    size_t held_out_count = (size_t)round(share * (double)rows);
    if (held_out_count == 0 || held_out_count == rows) {
        return ORI_FAIL(NN_ERROR_DATA, "that share holds out %zu of %zu rows; each part needs one",
                        held_out_count, rows);
    }
    size_t *order;
    ORI_TRY(ORI_NEW(order, rows));
    list_parts(rows, held_out_count, how, seed, order);
    nn_status status = nn_dataset_select(source, order, rows - held_out_count, rest);
    status =
        status ? status
               : nn_dataset_select(source, order + rows - held_out_count, held_out_count, held_out);
    ori_free(order);
    if (status) {
        nn_dataset_destroy(*rest);
        *rest = nullptr;
    }
    return status;
}

enum {
    MAX_WINDOW_VALUES = 1 << 24 /* what a model's row holds */
};

static nn_status check_windows(const ori_array *series, size_t past, size_t ahead) {
    ORI_TRY(ori_array_check(series, "series"));
    if (past == 0 || past > series->rows || ahead > series->rows - past) {
        return ORI_FAIL(NN_ERROR_SHAPE,
                        "a series of %zu steps has no window of %zu past steps and %zu ahead",
                        series->rows, past, ahead);
    }
    if (ori_max(past, ahead) > MAX_WINDOW_VALUES / series->columns) {
        return ORI_FAIL(NN_ERROR_LIMIT, "%zu steps of %zu channels are past the limit of %d values",
                        ori_max(past, ahead), series->columns, MAX_WINDOW_VALUES);
    }
    for (size_t step = 0; series->type != NN_U8 && step < series->rows; step++) {
        ORI_TRY(ori_array_check_finite(series, step, "series"));
    }
    return NN_OK;
}

/* Row i of `windows` gets the `length` steps from step first + i. */
static nn_status copy_windows(const ori_array *series, size_t first, size_t length, size_t rows,
                              ori_array *windows) {
    size_t step_bytes = series->columns * ori_type_size(series->type);
    char *values = ori_allocate(rows, length * step_bytes);
    if (!values) {
        return NN_ERROR_MEMORY;
    }
    size_t columns = length * series->columns;
    *windows = (ori_array){values, series->type, rows, columns, columns};
    for (size_t row = 0; row < rows; row++) {
        for (size_t step = 0; step < length; step++, values += step_bytes) {
            memcpy(values, ori_array_row(series, first + row + step), step_bytes);
        }
    }
    return NN_OK;
}

nn_status nn_dataset_from_series(const void *series, nn_type type, size_t steps, size_t channels,
                                 size_t stride, size_t past, size_t ahead, nn_dataset **data) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE_RESULT(data);
    ori_array whole = {series, type, steps, channels, stride};
    ori_array inputs;
    ORI_TRY(check_windows(&whole, past, ahead));
    size_t rows = steps - past - ahead + 1;
    ORI_TRY(copy_windows(&whole, 0, past, rows, &inputs));
    void *values = (void *)inputs.data;
    nn_status status =
        nn_dataset_wrap(values, type, rows, inputs.columns, inputs.stride, ori_free, values, data);
    if (status) {
        ori_free(values);
        return status;
    }
    status = nn_dataset_set_shape(*data, (size_t[]){past, channels}, 2);
    if (!status && ahead) {
        status = copy_windows(&whole, past, ahead, rows, &(*data)->targets);
    }
    if (status) {
        nn_dataset_destroy(*data);
        *data = nullptr;
    }
    return status;
}
