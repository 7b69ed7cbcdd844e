#include "graph/tensor.h"

#include <float.h>

size_t ori_find_example(const ori_tensor *tensor, size_t rows, size_t line) {
    size_t low = 0;
    for (size_t high = rows; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(ori_get_first_line(tensor, middle) <= line ? &low : &high) = middle;
    }
    return low;
}

ori_matrix ori_copy_padded_example(ori_backend *backend, const ori_tensor *tensor, size_t example) {
    ori_matrix values = ori_get_example(tensor, example);
    size_t positions = tensor->layout->positions;
    size_t floats = positions * values.stride + ORI_PAD;
    float *copy = memset(ori_take_scratch(backend, floats), 0, floats * sizeof(float));
    ori_copy_exactly(&values, &(ori_matrix){copy, values.rows, values.columns, values.stride});
    return (ori_matrix){copy, positions, values.columns, values.stride};
}

/* The vector kernels take the types of data sets alone. */
static void gather_matrix(ori_backend *backend, const ori_source *source, const ori_matrix *to) {
    if (!ori_is_integer_type(source->array->type)) {
        ori_track(backend, backend->kernels->gather(source, to));
        return;
    }
    for (size_t row = 0; row < to->rows; row++) {
        for (size_t column = 0; column < to->columns; column++) {
            double value = ori_array_at(source->array, ori_source_row(source, row), column);
            size_t at = row * source->step + column;
            ori_row(to, row)[column] =
                (float)(source->centers ? (value - source->centers[at]) * source->gains[at]
                                        : value);
        }
    }
    ori_finalize(backend, to);
}

typedef struct gather_job {
    ori_source source;
    ori_tensor tensor;
    bool is_per_channel;
} gather_job;

/* With one line for each example, a region may have some of the columns. */
static void gather_lines(const void *argument, const ori_region *region, ori_backend *backend) {
    const gather_job *job = argument;
    ori_source source = job->source;
    ori_array columns = ori_array_columns(source.array, region->column, region->columns);
    source.array = &columns;
    source.first += region->row;
    if (source.centers) {
        source.centers += region->column;
        source.gains += region->column;
    }
    ori_matrix to = ori_get_region(&job->tensor.matrix, region);
    gather_matrix(backend, &source, &to);
}

static void gather_examples(const void *argument, const ori_region *region, ori_backend *backend) {
    const gather_job *job = argument;
    const ori_source *source = &job->source;
    const ori_tensor_layout *layout = job->tensor.layout;
    if (!source->order && !source->centers && !job->tensor.offsets &&
        source->array->stride == layout->lines * layout->columns) { /* the lines are contiguous */
        ori_matrix to = ori_rows(&job->tensor.matrix, region->row * layout->lines,
                                 region->rows * layout->lines);
        ori_array lines = {ori_array_row(source->array, ori_source_row(source, region->row)),
                           source->array->type, to.rows, to.columns, to.columns};
        gather_matrix(backend, &(ori_source){&lines}, &to);
        return;
    }
    for (size_t i = region->row; i < region->row + region->rows; i++) {
        ori_matrix to = ori_get_example(&job->tensor, i);
        if (job->tensor.layout->is_packed) {
            memset(to.data, 0, job->tensor.matrix.stride * sizeof(float));
            to = (ori_matrix){to.data, 1, to.rows * to.columns, job->tensor.matrix.stride};
        }
        ori_array example = {ori_array_row(source->array, ori_source_row(source, i)),
                             source->array->type, to.rows, to.columns, to.columns};
        gather_matrix(backend,
                      &(ori_source){&example, nullptr, 0, source->centers, source->gains,
                                    job->is_per_channel ? 0 : to.columns},
                      &to);
    }
}

void ori_gather(ori_backend *backend, const ori_source *source, bool is_per_channel, size_t rows,
                const ori_tensor *tensor) {
    const ori_tensor_layout *layout = tensor->layout;
    if (layout->lines > 1 || (tensor->offsets && layout->is_packed)) {
        ori_run_row_blocks(backend, rows, layout->lines * layout->columns, gather_examples,
                           &(gather_job){*source, *tensor, is_per_channel});
    } else if (backend->pool) {
        ori_run_blocks(backend, rows, layout->columns, gather_lines,
                       &(gather_job){*source, *tensor});
    } else {
        gather_matrix(backend, source, &tensor->matrix);
    }
}

nn_status ori_check_source(const ori_source *source, size_t scaling_period, size_t rows,
                           const char *name) {
    for (size_t i = 0; i < rows; i++) {
        ORI_TRY(ori_source_check_finite(source, i, name));
        for (size_t column = 0; column < source->array->columns; column++) {
            double value = ori_array_at(source->array, ori_source_row(source, i), column);
            size_t at = column % scaling_period;
            double scaled =
                source->centers ? (value - source->centers[at]) * source->gains[at] : value;
            if (!isfinite((float)scaled)) {
                return ORI_FAIL(NN_ERROR_DATA,
                                "%s: row %zu, column %zu is %g, which is too large for float32%s",
                                name, ori_source_number(source, i), column, value,
                                source->centers ? " once scaled" : "");
            }
        }
    }
    return NN_OK;
}

nn_status ori_gather_checked(ori_backend *backend, const ori_source *source, size_t rows,
                             const ori_tensor *tensor, const char *name) {
    backend->absmax = 0;
    ori_gather(backend, source, true, rows, tensor);
    if (ori_absmax_is_finite(backend->absmax)) {
        return NN_OK;
    }
    ORI_TRY(ori_check_source(source, tensor->layout->channels, rows, name));
    return ORI_FAIL(NN_ERROR_DATA, "%s changed while they were read", name);
}

typedef struct copy_job {
    const ori_matrix *from;
    float *to;
} copy_job;

static void copy_lines(const void *argument, const ori_region *region, ori_backend *) {
    const copy_job *job = argument;
    ori_matrix from = ori_rows(job->from, region->row, region->rows);
    float *to = job->to + region->row * from.columns;
    for (size_t row = 0; from.columns == 1 && row < from.rows; row++) {
        to[row] = *ori_row(&from, row);
    }
    if (from.columns > 1) {
        ori_copy_exactly(&from, &(ori_matrix){to, from.rows, from.columns, from.columns});
    }
}

/* Writes the lines from element `at` of the destination. Its scaling repeats every `period` lines.
 */
static nn_status convert_lines(const ori_matrix *from, ori_dtype dtype, size_t period,
                               const ori_destination *destination, size_t at) {
    double limit = destination->type == NN_F32 ? FLT_MAX : DBL_MAX;
    for (size_t row = 0; row < from->rows; row++) {
        const float *values = ori_row(from, row);
        size_t start = period > 1 ? row % period * from->columns : 0;
        for (size_t i = 0; i < from->columns; i++, at++) {
            double value = dtype == ORI_INT32 ? (double)((const int32_t *)values)[i] : values[i];
            if (destination->factors) {
                value = value * destination->factors[start + i] +
                        (destination->centers ? destination->centers[start + i] : 0);
            }
            if (!(fabs(value) <= limit)) {
                return ORI_FAIL(NN_ERROR_DIVERGED, "a result of %g is too large for its type",
                                value);
            }
            if (destination->type == NN_F32) {
                ((float *)destination->data)[at] = (float)value;
            } else {
                ((double *)destination->data)[at] = value;
            }
        }
    }
    return NN_OK;
}

static nn_status scatter_lines(ori_backend *backend, const ori_matrix *from, ori_dtype dtype,
                               size_t period, const ori_destination *destination, size_t at) {
    if (destination->factors || destination->type != NN_F32 || dtype != ORI_FLOAT32) {
        return convert_lines(from, dtype, destination->is_per_channel ? 1 : period, destination,
                             at);
    }
    copy_job job = {from, (float *)destination->data + at};
    if (backend->pool) {
        ori_run_row_blocks(backend, from->rows, from->columns, copy_lines, &job);
    } else {
        copy_lines(&job, &(ori_region){0, from->rows}, backend);
    }
    return NN_OK;
}

nn_status ori_scatter(ori_backend *backend, const ori_tensor *tensor, size_t rows,
                      const ori_destination *destination) {
    const ori_tensor_layout *layout = tensor->layout;
    if (!tensor->offsets) {
        return scatter_lines(backend, &tensor->matrix, layout->dtype, layout->lines, destination,
                             0);
    }
    size_t size = ori_type_size(destination->type);
    size_t example_values = destination->positions * layout->channels;
    for (size_t i = 0; i < rows; i++) {
        ori_matrix example = ori_get_example(tensor, i);
        size_t written = example.rows * example.columns;
        ORI_TRY(scatter_lines(backend, &example, layout->dtype, example.rows, destination,
                              i * example_values));
        memset((char *)destination->data + (i * example_values + written) * size, 0,
               (example_values - written) * size);
    }
    return NN_OK;
}
