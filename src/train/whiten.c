#include "train/whiten.h"

#include "optim/search.h"
#include "util/random.h"

enum {
    MAX_INPUTS = 2048, /* past this, factoring the matrix costs more than it saves */
    SAMPLE_ROWS_PER_INPUT = 16,
    MIN_SAMPLE_ROWS = 4096,
    BLOCK_ROWS = 256
};

#define ROUNDING_RIDGE 1e-5 /* keeps a matrix that was summed in float positive definite */

void ori_whitening_clear(ori_whitening *whitening) {
    ori_free(whitening->means);
    ori_free(whitening->factor);
}

typedef struct covariance_job {
    ori_backend *backend;
    const nn_dataset *data;
    const ori_scaling *standard;
    float *block, *sums;
    double unit, count; /* the largest weight of a row, and the rows so far in that unit */
} covariance_job;

/* Sums t' t over the weighted rows, by the product that forms a dense layer's gradient. */
static nn_status add_rows(void *argument, const ori_source *source, size_t rows) {
    covariance_job *job = argument;
    size_t size = source->array->columns;
    ori_matrix t = {job->block, 0, size, ori_stride_for(size)};
    uint32_t order[BLOCK_ROWS + ORI_LOOKAHEAD] = {};
    float roots[BLOCK_ROWS] = {};
    ori_source scaled = {source->array, order, 0, job->standard->centers, job->standard->gains};
    for (size_t next = 0; next < rows;) {
        for (t.rows = 0; t.rows < BLOCK_ROWS && next < rows; next++) {
            order[t.rows] = (uint32_t)ori_source_row(source, next);
            double weight = ori_row_weight(job->data, ori_source_number(source, next)) / job->unit;
            roots[t.rows] = (float)sqrt(weight);
            job->count += weight;
            t.rows += weight > 0;
        }
        if (t.rows) {
            job->backend->kernels->gather(&scaled, &t);
            for (size_t i = 0; job->data->row_weights && i < t.rows; i++) {
                for (size_t column = 0; column < size; column++) {
                    ori_row(&t, i)[column] *= roots[i];
                }
            }
            ori_linear_accumulate(job->backend, &t, &t, job->sums, nullptr);
        }
    }
    return NN_OK;
}

static nn_status find_largest_weight(const nn_dataset *data, double *largest) {
    *largest = data->row_weights ? 0 : 1;
    for (size_t row = 0; data->row_weights && row < data->inputs.rows; row++) {
        *largest = data->row_weights[row] > *largest ? data->row_weights[row] : *largest;
    }
    return ori_all_reduce_extrema(data->communicator, largest, 1, true);
}

static nn_status sample_covariance(ori_backend *backend, const ori_selection *rows,
                                   const ori_scaling *standard, double *matrix) {
    size_t size = rows->data->inputs.columns;
    covariance_job job = {backend, rows->data, standard};
    ORI_TRY(find_largest_weight(rows->data, &job.unit));
    ORI_TRY(
        ORI_NEW(job.block, BLOCK_ROWS * ori_stride_for(size) + ori_get_panels_size(size, size)));
    job.sums = job.block + BLOCK_ROWS * ori_stride_for(size);
    ori_selection sample;
    nn_status status =
        ori_selection_sample(rows, ori_max(MIN_SAMPLE_ROWS, SAMPLE_ROWS_PER_INPUT * size), &sample);
    status = status ? status : ori_visit_rows(&sample, add_rows, &job);
    status = status ? status
                    : ori_all_reduce(rows->data->communicator, job.sums, NN_F32,
                                     ori_get_panels_size(size, size));
    status = status ? status : ori_all_reduce(rows->data->communicator, &job.count, NN_F64, 1);
    for (size_t i = 0; job.count > 0 && i < size; i++) {
        for (size_t k = i; k < size; k++) {
            matrix[i * size + k] = job.sums[ori_get_panel_offset(size, size, i, k)] / job.count;
        }
    }
    ori_free(sample.order);
    ori_free(job.block);
    return status;
}

/* Cholesky's method, on the upper triangle. No pivot falls below what was added to it. */
static void factorize(double *matrix, double *diagonal, size_t size) {
    for (size_t i = 0; i < size; i++) {
        double *row = matrix + i * size;
        for (size_t k = 0; k < i; k++) {
            ori_add_scaled(row + i, -row[k], matrix + k * size + i, size - i);
        }
        diagonal[i] = sqrt(fmax(0, row[i]) + diagonal[i]);
        for (size_t k = i + 1; k < size; k++) {
            row[k] /= diagonal[i];
            matrix[k * size + i] = row[k];
        }
    }
}

static nn_status fit_whitening(const nn_model *model, ori_backend *backend,
                               const ori_selection *rows, double ridge, ori_scaling *standard,
                               ori_whitening *result) {
    size_t size = model->inputs;
    bool dense = size <= MAX_INPUTS && size < ori_selected_by_all(rows);
    ORI_TRY(ORI_NEW(result->means, 3 * size));
    result->sizes = result->means + size;
    result->diagonal = result->sizes + size;

    /* Behind hidden layers the curvature is unknown, and low-variance directions are not amplified.
     */
    double min_eigenvalue = ori_get_graph(model)->group_count == 1 ? ROUNDING_RIDGE : 0.1;
    const ori_scaling *model_scaling = &model->input_scaling;
    for (size_t i = 0; i < size; i++) {
        double gain = model_scaling->centers ? model_scaling->gains[i] : 1;
        double center = model_scaling->centers ? model_scaling->centers[i] : 0;
        if (!result->map.has_bias) { /* nothing can absorb a mean */
            ori_scaling_put(standard, i, center,
                            hypot(standard->centers[i] - center, standard->spreads[i]));
        }
        result->means[i] = (standard->centers[i] - center) * gain;
        result->sizes[i] = standard->spreads[i] * gain;
        bool varies = result->sizes[i] > 1e-100;
        result->sizes[i] = varies ? result->sizes[i] : 1;
        double added = ridge / result->sizes[i] / result->sizes[i] + (varies ? min_eigenvalue : 1);
        result->diagonal[i] = dense ? added : sqrt(1 + added);
    }
    if (dense) {
        ORI_TRY(ORI_NEW(result->factor, size * size));
        ORI_TRY(sample_covariance(backend, rows, standard, result->factor));
        factorize(result->factor, result->diagonal, size);
    }
    for (size_t i = 0; i < 3 * size; i++) {
        uint64_t bits;
        memcpy(&bits, &result->means[i], sizeof bits);
        result->signature = ori_random_branch(result->signature, bits);
    }
    return NN_OK;
}

nn_status ori_whitening_fit(const nn_model *model, ori_backend *backend, const ori_selection *rows,
                            double ridge, ori_whitening *whitening) {
    const ori_node *dense = ori_find_first_dense(model);
    if (!dense) {
        return NN_OK;
    }
    whitening->map =
        (ori_whitened_map){model->inputs, dense->output.shape.channels, dense->parameter_count > 1};
    ori_scaling standard = {};
    ORI_TRY(ori_scaling_fit(backend->pool, rows, nullptr, &(ori_positions){1}, true, &standard,
                            nullptr));
    nn_status status = fit_whitening(model, backend, rows, ridge, &standard, whitening);
    ori_scaling_clear(&standard);
    return status;
}

/* Each output's row of weights becomes inverse(L) or, with `transposed`, inverse(L') times it. */
static void solve_triangular(const ori_whitening *whitening, bool transposed, double *weights) {
    size_t size = whitening->map.inputs;
    for (size_t step = 0; step < size; step++) {
        size_t i = transposed ? size - 1 - step : step;
        size_t from = transposed ? 0 : i + 1;
        for (size_t output = 0; output < whitening->map.outputs; output++) {
            double *row = weights + output * size;
            row[i] /= whitening->diagonal[i];
            if (whitening->factor) {
                ori_add_scaled(row + from, -row[i], whitening->factor + i * size + from,
                               size - 1 - step);
            }
        }
    }
}

void ori_whitening_to_weights(const ori_whitening *whitening, double *values) {
    const ori_whitened_map *map = &whitening->map;
    if (!map->inputs) {
        return;
    }
    solve_triangular(whitening, true, values);
    for (size_t output = 0; output < map->outputs; output++) {
        double *row = values + output * map->inputs;
        for (size_t i = 0; i < map->inputs; i++) {
            row[i] /= whitening->sizes[i];
        }
        if (map->has_bias) {
            values[map->outputs * map->inputs + output] -=
                ori_inner_product(row, whitening->means, map->inputs);
        }
    }
}

void ori_whitening_to_gradient(const ori_whitening *whitening, double *values) {
    const ori_whitened_map *map = &whitening->map;
    if (!map->inputs) {
        return;
    }
    for (size_t output = 0; output < map->outputs; output++) {
        double *row = values + output * map->inputs;
        double bias = map->has_bias ? values[map->outputs * map->inputs + output] : 0;
        for (size_t i = 0; i < map->inputs; i++) {
            row[i] = (row[i] - bias * whitening->means[i]) / whitening->sizes[i];
        }
    }
    solve_triangular(whitening, false, values);
}
