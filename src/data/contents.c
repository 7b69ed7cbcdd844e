/* Reading a data set, and copying some of its rows. */
#include <string.h>

#include "data/rows.h"

size_t nn_dataset_rows(const nn_dataset *data) {
    return data ? data->inputs.rows : 0;
}

size_t nn_dataset_columns(const nn_dataset *data) {
    return data ? data->inputs.columns : 0;
}

size_t nn_dataset_classes(const nn_dataset *data) {
    return data ? data->classes.count : 0;
}

const char *nn_dataset_class_name(const nn_dataset *data, size_t index) {
    return data ? ori_name_at(&data->classes, index) : nullptr;
}

size_t nn_dataset_positions(const nn_dataset *data) {
    return data && data->labels ? data->positions : 0;
}

size_t nn_dataset_targets(const nn_dataset *data) {
    return data ? data->targets.columns : 0;
}

size_t nn_dataset_rank(const nn_dataset *data) {
    return data ? data->rank : 0;
}

size_t nn_dataset_size(const nn_dataset *data, size_t axis) {
    return axis < nn_dataset_rank(data) ? data->sizes[axis] : 0;
}

static nn_status check_rows(const nn_dataset *data, size_t first, size_t rows) {
    return first < data->inputs.rows && rows <= data->inputs.rows - first
               ? NN_OK
               : ORI_FAIL(NN_ERROR_ARGUMENT, "%zu rows from row %zu go past the data set's %zu",
                          rows, first, data->inputs.rows);
}

nn_status nn_dataset_get_inputs(const nn_dataset *data, size_t first, size_t rows, double *inputs,
                                size_t capacity) {
    ORI_REQUIRE(data);
    ORI_TRY(check_rows(data, first, rows));
    ORI_TRY(ori_check_capacity(inputs, capacity, rows, data->inputs.columns));
    ori_staging_buffer staging_buffer = {};
    ori_source source;
    nn_status status =
        rows ? ori_fetch(data, nullptr, first, rows, &staging_buffer, &source) : NN_OK;
    status = status ? status : ori_copy_rows(&inputs, &source, rows);
    ori_free(staging_buffer.numbers);
    return status;
}

nn_status nn_dataset_get_targets(const nn_dataset *data, size_t first, size_t rows, double *targets,
                                 size_t capacity) {
    ORI_REQUIRE(data);
    if (!data->targets.data) {
        return ORI_FAIL(NN_ERROR_STATE, "the data set has no targets");
    }
    ORI_TRY(check_rows(data, first, rows));
    ORI_TRY(ori_check_capacity(targets, capacity, rows, data->targets.columns));
    return ori_copy_rows(&targets, &(ori_source){&data->targets, nullptr, first}, rows);
}

nn_status nn_dataset_get_labels(const nn_dataset *data, size_t first, size_t rows, int32_t *labels,
                                size_t capacity) {
    ORI_REQUIRE(data);
    if (!data->labels) {
        return ORI_FAIL(NN_ERROR_STATE, "the data set has no labels");
    }
    ORI_TRY(check_rows(data, first, rows));
    ORI_TRY(ori_check_capacity(labels, capacity, rows, data->positions));
    memcpy(labels, data->labels + first * data->positions, rows * data->positions * sizeof *labels);
    return NN_OK;
}

/* Copies listed rows out of any array. A failed allocation is remembered. */
typedef struct row_gather {
    const size_t *rows;
    size_t count;
    nn_status status;
} row_gather;

static void *gather_rows(row_gather *list, const void *from, size_t bytes, size_t stride) {
    char *copy = from ? ori_allocate(list->count, bytes) : nullptr;
    list->status = from && !copy ? NN_ERROR_MEMORY : list->status;
    for (size_t i = 0; copy && i < list->count; i++) {
        memcpy(copy + i * bytes, (const char *)from + list->rows[i] * stride, bytes);
    }
    return copy;
}

static ori_array gather_array(row_gather *list, const ori_array *from) {
    size_t size = ori_type_size(from->type);
    return (ori_array){gather_rows(list, from->data, from->columns * size, from->stride * size),
                       from->type, from->data ? list->count : 0, from->columns, from->columns};
}

static nn_status gather_inputs(const nn_dataset *source, row_gather *list, ori_array *inputs) {
    if (!source->fill) {
        *inputs = gather_array(list, &source->inputs);
        return list->status;
    }
    *inputs = source->inputs;
    inputs->rows = list->count;
    void *values = ori_allocate(list->count, inputs->columns * ori_type_size(inputs->type));
    inputs->data = values;
    return values ? ori_fill(source, list->rows, list->count, values) : NN_ERROR_MEMORY;
}

static nn_status copy_rows(const nn_dataset *source, row_gather *list, nn_dataset *data) {
    list->status = gather_inputs(source, list, &data->inputs);
    data->numeric = source->numeric;
    data->release = ori_free;
    data->user = (void *)data->inputs.data;
    data->targets = gather_array(list, &source->targets);
    data->positions = source->positions;
    data->labels = gather_rows(list, source->labels, data->positions * sizeof(int32_t),
                               data->positions * sizeof(int32_t));
    data->lengths = gather_rows(list, source->lengths, sizeof(uint32_t), sizeof(uint32_t));
    data->row_weights = gather_rows(list, source->row_weights, sizeof(float), sizeof(float));
    ORI_TRY(list->status);
    ORI_TRY(data->row_weights ? ori_check_weights(data->row_weights, list->count, "row") : NN_OK);
    ORI_TRY(source->labels ? ori_names_copy(&source->classes, &data->classes) : NN_OK);
    if (source->class_weights) {
        ORI_TRY(nn_dataset_set_class_weights(data, source->class_weights, source->classes.count));
    }
    ORI_TRY(nn_dataset_set_shape(data, source->sizes, source->rank));
    return nn_dataset_set_encoding(data, source->encoding);
}

nn_status nn_dataset_select(const nn_dataset *source, const size_t *rows, size_t count,
                            nn_dataset **data) {
    ORI_REQUIRE_RESULT(data);
    ORI_REQUIRE(source);
    ORI_REQUIRE(rows);
    if (count == 0 || count > UINT32_MAX) {
        return ORI_FAIL(NN_ERROR_SHAPE, "a data set has 1 to %u rows, not %zu", UINT32_MAX, count);
    }
    for (size_t i = 0; i < count; i++) {
        ORI_TRY(check_rows(source, rows[i], 1));
    }
    ORI_TRY(ORI_NEW(*data, 1));
    nn_status status = copy_rows(source, &(row_gather){rows, count}, *data);
    if (status) {
        nn_dataset_destroy(*data);
        *data = nullptr;
    }
    return status;
}
