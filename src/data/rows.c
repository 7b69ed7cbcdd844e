#include "data/rows.h"

#include "host/callback.h"

enum {
    CHUNK_BYTES = 1 << 21,
    SAMPLE_VALUES = 1 << 20,
    MIN_SAMPLE_ROWS = 8
};

ori_selection ori_select_all(const nn_dataset *data) {
    size_t before = data->communicator ? data->communicator->first : 0;
    return (ori_selection){data, nullptr, data->inputs.rows, before,
                           ori_total_rows(data) - before - data->inputs.rows};
}

nn_status ori_selection_sample(const ori_selection *rows, size_t count, ori_selection *sample) {
    size_t total = ori_selected_by_all(rows);
    count = ori_min(count, total);
    *sample = (ori_selection){rows->data};
    ORI_TRY(ORI_NEW(sample->order, ori_min(count, rows->rows) + ORI_LOOKAHEAD));
    for (size_t i = 0; i < count; i++) {
        size_t index = i * total / count - rows->before;
        if (i * total / count < rows->before) {
            sample->before++;
        } else if (index >= rows->rows) {
            sample->after++;
        } else {
            sample->order[sample->rows++] = (uint32_t)ori_selected(rows, index);
        }
    }
    return NN_OK;
}

static size_t get_row_bytes(const nn_dataset *data) {
    return data->inputs.columns * ori_type_size(data->inputs.type);
}

nn_status ori_fill(const nn_dataset *data, const size_t *rows, size_t count, void *inputs) {
    ORI_HOST_SCOPE;
    int failure = data->fill(rows, count, inputs, data->user);
    return failure ? ORI_FAIL(NN_ERROR_IO,
                              "the data set's callback failed with the code %d, on %zu rows "
                              "that start with row %zu",
                              failure, count, rows[0])
                   : NN_OK;
}

nn_status ori_fetch(const nn_dataset *data, const uint32_t *order, size_t first, size_t rows,
                    ori_staging_buffer *staging_buffer, ori_source *source) {
    *source = (ori_source){&data->inputs, order, first};
    if (!data->fill) {
        return NN_OK;
    }
    size_t bytes = rows * (sizeof(size_t) + get_row_bytes(data));
    if (!staging_buffer->numbers || bytes > staging_buffer->bytes) {
        ori_free(staging_buffer->numbers);
        *staging_buffer = (ori_staging_buffer){.numbers = ori_allocate(bytes, 1)};
        if (!staging_buffer->numbers) {
            return NN_ERROR_MEMORY;
        }
        staging_buffer->bytes = bytes;
    }
    for (size_t i = 0; i < rows; i++) {
        staging_buffer->numbers[i] = ori_row_at(order, first + i);
    }
    staging_buffer->array = data->inputs;
    staging_buffer->array.data = staging_buffer->numbers + rows;
    staging_buffer->array.rows = rows;
    *source = (ori_source){&staging_buffer->array, .numbers = staging_buffer->numbers};
    return ori_fill(data, staging_buffer->numbers, rows, staging_buffer->numbers + rows);
}

nn_status ori_visit_rows(const ori_selection *rows, ori_row_visitor *visit, void *job) {
    size_t chunk_rows =
        rows->data->fill
            ? ori_divide_round_up(CHUNK_BYTES, get_row_bytes(rows->data) + sizeof(size_t))
            : rows->rows;
    ori_staging_buffer staging_buffer = {};
    nn_status status = NN_OK;
    for (size_t first = 0; !status && first < rows->rows; first += chunk_rows) {
        ori_source source;
        size_t count = ori_min(chunk_rows, rows->rows - first);
        status = ori_fetch(rows->data, rows->order, first, count, &staging_buffer, &source);
        status = status ? status : visit(job, &source, count);
    }
    ori_free(staging_buffer.numbers);
    return status;
}

nn_status ori_copy_rows(void *cursor, const ori_source *source, size_t rows) {
    double **next = cursor;
    for (size_t i = 0; i < rows; i++) {
        for (size_t column = 0; column < source->array->columns; column++) {
            *(*next)++ = ori_array_at(source->array, ori_source_row(source, i), column);
        }
    }
    return NN_OK;
}

nn_status ori_sample_inputs(const nn_dataset *data, size_t count, ori_array *sample) {
    size_t columns = data->inputs.columns;
    ori_selection all = ori_select_all(data);
    ori_selection sampled_rows;
    ORI_TRY(ori_selection_sample(
        &all, ori_min(count, ori_max(MIN_SAMPLE_ROWS, SAMPLE_VALUES / columns)), &sampled_rows));
    size_t rows = ori_selected_by_all(&sampled_rows);
    double *values;
    nn_status status = ORI_NEW(values, rows * columns);
    status = status ? status
                    : ori_visit_rows(&sampled_rows, ori_copy_rows,
                                     &(double *){values + sampled_rows.before * columns});
    status = status ? status : ori_all_reduce(data->communicator, values, NN_F64, rows * columns);
    ori_free(sampled_rows.order);
    if (status) {
        ori_free(values);
    }
    *sample = (ori_array){status ? nullptr : values, NN_F64, rows, columns, columns};
    return status;
}

typedef struct maximum_job {
    size_t first, end;
    double largest;
} maximum_job;

static nn_status find_largest(void *argument, const ori_source *source, size_t rows) {
    maximum_job *job = argument;
    for (size_t i = 0; i < rows; i++) {
        for (size_t column = job->first; column < job->end; column++) {
            double value = ori_array_at(source->array, ori_source_row(source, i), column);
            job->largest = value > job->largest ? value : job->largest;
        }
    }
    return NN_OK;
}

nn_status ori_largest_input(const nn_dataset *data, size_t first, size_t count, double *value) {
    maximum_job job = {first, first + count};
    ori_selection all = ori_select_all(data);
    ORI_TRY(ori_visit_rows(&all, find_largest, &job));
    *value = job.largest;
    return ori_all_reduce_extrema(data->communicator, value, 1, true);
}

size_t ori_sequence_length(const ori_sequences *sequences, const ori_source *source, size_t index) {
    if (sequences->lengths) {
        return sequences->lengths[ori_source_number(source, index)];
    }
    const ori_array *inputs = source->array;
    size_t row = ori_source_row(source, index);
    size_t end = inputs->columns;
    while (end > 1 && (float)ori_array_at(inputs, row, end - 1) == (float)sequences->padding) {
        end--;
    }
    return ori_divide_round_up(end, inputs->columns / sequences->steps);
}
