#include "data/dataset.h"

#include <string.h>

#include "util/fpmode.h"

static nn_status check_inputs(const ori_array *inputs) {
    ORI_TRY(ori_array_check(inputs, "inputs"));
    if (inputs->rows > UINT32_MAX) {
        return ORI_FAIL(NN_ERROR_LIMIT, "%zu rows are past the limit of %u", inputs->rows,
                        UINT32_MAX);
    }
    return NN_OK;
}

static nn_status copy_array(const ori_array *array, ori_array *copy) {
    size_t row_bytes = array->columns * ori_type_size(array->type);
    char *values = ori_allocate(array->rows, row_bytes);
    if (!values) {
        return NN_ERROR_MEMORY;
    }
    for (size_t row = 0; row < array->rows; row++) {
        memcpy(values + row * row_bytes, ori_array_row(array, row), row_bytes);
    }
    *copy = (ori_array){values, array->type, array->rows, array->columns, array->columns};
    return NN_OK;
}

nn_status nn_dataset_wrap(const void *inputs, nn_type type, size_t rows, size_t columns,
                          size_t stride, void (*release)(void *user), void *user,
                          nn_dataset **data) {
    ORI_REQUIRE_RESULT(data);
    ori_array array = {inputs, type, rows, columns, stride};
    ORI_TRY(check_inputs(&array));
    ORI_TRY(ORI_NEW(*data, 1));
    (*data)->inputs = array;
    (*data)->release = release;
    (*data)->user = user;
    (*data)->rank = 1;
    (*data)->sizes[0] = columns;
    return NN_OK;
}

nn_status nn_dataset_from_callback(nn_fill fill, nn_type type, size_t rows, size_t columns,
                                   void (*release)(void *user), void *user, nn_dataset **data) {
    ORI_REQUIRE_RESULT(data);
    ORI_REQUIRE(fill);
    ORI_TRY(nn_dataset_wrap("", type, rows, columns, columns, release, user, data));
    (*data)->inputs.data = nullptr;
    (*data)->fill = fill;
    return NN_OK;
}

nn_status nn_dataset_create(const void *inputs, nn_type type, size_t rows, size_t columns,
                            size_t stride, nn_dataset **data) {
    ORI_REQUIRE_RESULT(data);
    ori_array array = {inputs, type, rows, columns, stride};
    ori_array copy;
    ORI_TRY(check_inputs(&array));
    ORI_TRY(copy_array(&array, &copy));
    void *values = (void *)copy.data;
    nn_status status =
        nn_dataset_wrap(values, type, rows, columns, columns, ori_free, values, data);
    if (status) {
        ori_free(values);
    }
    return status;
}

static void replace_targets(nn_dataset *data, int32_t *labels, size_t positions, ori_names classes,
                            ori_array targets) {
    ori_free(data->labels);
    ori_names_clear(&data->classes);
    ori_free((void *)data->targets.data);
    ori_free(data->class_weights);
    data->labels = labels;
    data->positions = positions;
    data->classes = classes;
    data->targets = targets;
    data->class_weights = nullptr;
}

void nn_dataset_destroy(nn_dataset *data) {
    if (data && ori_release(&data->references)) {
        if (data->release) {
            data->release(data->user);
        }
        replace_targets(data, nullptr, 0, (ori_names){}, (ori_array){});
        ori_free(data->row_weights);
        ori_free(data->communicator);
        ori_free(data->lengths);
        ori_free(data->encoding);
        ori_free(data);
    }
}

nn_status ori_dataset_check_changeable(const nn_dataset *data) {
    ORI_REQUIRE(data);
    return atomic_load(&data->trainers)
               ? ORI_FAIL(NN_ERROR_STATE, "the data set cannot change while a trainer uses it")
               : NN_OK;
}

static nn_status check_per_row(const nn_dataset *data, const void *values, size_t rows,
                               const char *name) {
    ORI_TRY(ori_dataset_check_changeable(data));
    if (!values) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "%s is NULL", name);
    }
    if (rows != data->inputs.rows) {
        return ORI_FAIL(NN_ERROR_SHAPE, "there are %zu rows of %s for %zu rows of inputs", rows,
                        name, data->inputs.rows);
    }
    return NN_OK;
}

static nn_status check_targets_changeable(const nn_dataset *data, const void *values, size_t rows,
                                          const char *name) {
    ORI_TRY(check_per_row(data, values, rows, name));
    return data->communicator
               ? ORI_FAIL(NN_ERROR_STATE,
                          "the %s cannot change once the data set has joined a team", name)
               : NN_OK;
}

static nn_status copy_indexes(const int32_t *labels, size_t rows, size_t positions,
                              int32_t *indexes, ori_names *names) {
    int32_t largest = 0;
    for (size_t i = 0; i < rows * positions; i++) {
        if (labels[i] < -(positions > 1) || labels[i] >= ORI_MAX_CLASSES) {
            return ORI_FAIL(labels[i] < 0 ? NN_ERROR_DATA : NN_ERROR_LIMIT,
                            "row %zu has the label %d; a class index is from 0 to %d",
                            i / positions, labels[i], ORI_MAX_CLASSES - 1);
        }
        indexes[i] = labels[i];
        largest = labels[i] > largest ? labels[i] : largest;
    }
    return ori_names_numbered((size_t)largest + 1, names);
}

typedef enum label_form {
    INDEXES,
    NUMBERS,
    TEXTS
} label_form;

static nn_status set_labels(nn_dataset *data, label_form form, const void *labels, size_t rows,
                            size_t positions) {
    ORI_COMPUTE_SCOPE;
    ORI_TRY(check_targets_changeable(data, labels, rows, "labels"));
    int32_t *indexes;
    ori_names names = {};
    ORI_TRY(ori_array_check(&(ori_array){labels, NN_F32, rows, positions, positions}, "labels"));
    ORI_TRY(ORI_NEW(indexes, rows * positions));
    nn_status status = form == INDEXES   ? copy_indexes(labels, rows, positions, indexes, &names)
                       : form == NUMBERS ? ori_names_of_numbers(labels, rows, indexes, &names)
                                         : ori_names_of_texts(labels, rows, indexes, &names);
    if (status) {
        ori_free(indexes);
        return status;
    }
    replace_targets(data, indexes, positions, names, (ori_array){});
    data->numeric = form == NUMBERS;
    return NN_OK;
}

nn_status nn_dataset_set_labels(nn_dataset *data, const int32_t *labels, size_t rows) {
    return set_labels(data, INDEXES, labels, rows, 1);
}

nn_status nn_dataset_set_label_numbers(nn_dataset *data, const double *labels, size_t rows) {
    return set_labels(data, NUMBERS, labels, rows, 1);
}

nn_status nn_dataset_set_label_names(nn_dataset *data, const char *const *labels, size_t rows) {
    return set_labels(data, TEXTS, labels, rows, 1);
}

nn_status nn_dataset_set_position_labels(nn_dataset *data, const int32_t *labels, size_t rows,
                                         size_t positions) {
    return set_labels(data, INDEXES, labels, rows, positions);
}

nn_status nn_dataset_set_targets(nn_dataset *data, const void *targets, nn_type type, size_t rows,
                                 size_t columns, size_t stride) {
    ORI_COMPUTE_SCOPE;
    ori_array array = {targets, type, rows, columns, stride};
    ORI_TRY(check_targets_changeable(data, targets, rows, "targets"));
    ORI_TRY(ori_array_check(&array, "targets"));
    for (size_t row = 0; type != NN_U8 && row < rows; row++) {
        ORI_TRY(ori_array_check_finite(&array, row, "targets"));
    }
    ori_array copy;
    ORI_TRY(copy_array(&array, &copy));
    replace_targets(data, nullptr, 0, (ori_names){}, copy);
    return NN_OK;
}

nn_status nn_dataset_set_row_weights(nn_dataset *data, const float *weights, size_t rows) {
    ORI_TRY(check_per_row(data, weights, rows, "weights"));
    return ori_copy_weights(weights, rows, "row", &data->row_weights);
}

nn_status nn_dataset_set_class_weights(nn_dataset *data, const float *weights, size_t classes) {
    ORI_TRY(ori_dataset_check_changeable(data));
    if (!data->labels) {
        return ORI_FAIL(NN_ERROR_STATE, "class weights need labels; set those first");
    }
    if (classes != data->classes.count) {
        return ORI_FAIL(NN_ERROR_SHAPE, "there are %zu class weights for %zu classes", classes,
                        data->classes.count);
    }
    return ori_copy_weights(weights, classes, "class", &data->class_weights);
}

nn_status ori_copy_lengths(const size_t *lengths, size_t rows, size_t steps, uint32_t *copy) {
    for (size_t row = 0; row < rows; row++) {
        if (lengths[row] < 1 || lengths[row] > steps) {
            return ORI_FAIL(NN_ERROR_DATA, "row %zu has the length %zu; it must be from 1 to %zu",
                            row, lengths[row], steps);
        }
    }
    for (size_t row = 0; row < rows; row++) {
        copy[row] = (uint32_t)lengths[row];
    }
    return NN_OK;
}

nn_status nn_dataset_set_lengths(nn_dataset *data, const size_t *lengths, size_t rows) {
    ORI_TRY(check_per_row(data, lengths, rows, "lengths"));
    uint32_t *copy;
    ORI_TRY(ORI_NEW(copy, rows));
    nn_status status =
        ori_copy_lengths(lengths, rows, ori_min(data->inputs.columns, UINT32_MAX), copy);
    ori_free(status ? copy : data->lengths);
    data->lengths = status ? data->lengths : copy;
    return status;
}

nn_status nn_dataset_set_block(nn_dataset *data, size_t rows) {
    ORI_TRY(ori_dataset_check_changeable(data));
    data->block = rows;
    return NN_OK;
}

nn_status nn_dataset_set_shape(nn_dataset *data, const size_t *sizes, size_t rank) {
    ORI_TRY(ori_dataset_check_changeable(data));
    ORI_REQUIRE(sizes);
    if (rank < 1 || rank > ORI_MAX_RANK) {
        return ORI_FAIL(NN_ERROR_SHAPE, "a row has 1 to %d axes, not %zu", ORI_MAX_RANK, rank);
    }
    double product = 1;
    for (size_t axis = 0; axis < rank; axis++) {
        product *= (double)sizes[axis];
    }
    if (product != (double)data->inputs.columns) {
        return ORI_FAIL(NN_ERROR_SHAPE, "the shape holds %.0f values, but a row has %zu", product,
                        data->inputs.columns);
    }
    data->rank = rank;
    memcpy(data->sizes, sizes, rank * sizeof *sizes);
    return NN_OK;
}

nn_status nn_dataset_set_encoding(nn_dataset *data, const char *encoding) {
    ORI_TRY(ori_dataset_check_changeable(data));
    return ori_encoding_set(encoding, &data->encoding);
}
