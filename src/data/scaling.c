#include "data/scaling.h"

#include <math.h>

#include "kernel/kernels.h"

enum {
    SLICE_COLUMNS = 1024, /* whose running sums stay in cache */
    SLICE_STEP = 64,      /* bytes in the widest vector */
    SUMS = 6,
    SAMPLE_POSITIONS = 1 << 20 /* of images or sequences; more would change little */
};

void ori_scaling_clear(ori_scaling *scaling) {
    ori_free(scaling->centers);
    *scaling = (ori_scaling){};
}

nn_status ori_scaling_set(const double *centers, const double *spreads, size_t count,
                          ori_scaling *scaling) {
    ori_scaling result = {};
    if (centers) {
        for (size_t i = 0; i < count; i++) {
            if (!isfinite(centers[i]) || !isfinite(spreads[i]) || spreads[i] < 0) {
                return ORI_FAIL(NN_ERROR_DATA,
                                "column %zu has the center %g and the spread %g; both must be "
                                "finite, and the spread not negative",
                                i, centers[i], spreads[i]);
            }
        }
        size_t padded = ori_padded(count);
        ORI_TRY(ORI_NEW(result.centers, 3 * padded));
        result.spreads = result.centers + padded;
        result.gains = result.spreads + padded;
        for (size_t i = 0; i < count; i++) {
            ori_scaling_put(&result, i, centers[i], spreads[i]);
        }
    }
    ori_scaling_clear(scaling);
    *scaling = result;
    return NN_OK;
}

/* The sums of the second pass lie side by side, with the total weight after them. */
typedef struct scaling_job {
    ori_pool *pool;
    const nn_dataset *data;
    const ori_array *targets;
    const ori_positions *positions;
    size_t channels;
    size_t width; /* of a slice of the channels */
    ori_column_sums sums;
    double *weight;

    const ori_source *source;
    size_t rows;
} scaling_job;

/* A group that is short of rows repeats its first, with no weight. */
static void measure_group(ori_row_group *group, size_t rows, const ori_column_sums *sums) {
    const ori_kernels *kernels = ori_get_kernels();
    for (size_t i = rows; i < ORI_GROUP_ROWS; i++) {
        group->rows[i] = group->rows[0];
        group->weights[i] = 0;
    }
    (sums->gain ? kernels->add_moments : kernels->widen_ranges)(group, sums);
}

/* Adds some rows to the ranges of one slice or, once there are gains, to its moments. */
static void measure_slice(const void *argument, size_t index, ori_worker *) {
    const scaling_job *job = argument;
    const ori_sequences *sequences = &job->positions->sequences;
    const ori_column_sums *all = &job->sums;
    size_t first = index * job->width;
    ori_column_sums sums = {all->low + first,
                            all->high + first,
                            all->gain ? all->origin + first : nullptr,
                            all->gain ? all->gain + first : nullptr,
                            all->sum + first,
                            all->squares + first,
                            all->weight_low + first,
                            all->weight_high + first};
    const ori_array *array = job->targets ? job->targets : job->source->array;
    size_t width = ori_min(job->width, job->channels - first);
    ori_row_group group = {array->type, width};
    size_t grouped = 0;
    double total = 0;
    for (size_t i = 0; i < job->rows; i++) {
        size_t number = ori_source_number(job->source, i);
        size_t row = job->targets ? number : ori_source_row(job->source, i);
        double weight = ori_row_weight(job->data, number);
        size_t count = weight > 0 ? job->positions->count : 0;
        if (count > 1 && ori_has_padding(sequences)) {
            const ori_positions *positions = job->positions;
            size_t steps =
                ori_min(sequences->steps, ori_sequence_length(sequences, job->source, i));
            count = positions->get_output_length
                        ? positions->get_output_length(positions->model, steps)
                        : steps;
        }
        for (size_t position = 0; position < count; position++) {
            ori_array line = ori_array_columns(array, position * job->channels + first, width);
            group.rows[grouped] = ori_array_row(&line, row);
            group.weights[grouped++] = weight;
            if (grouped == ORI_GROUP_ROWS) {
                measure_group(&group, grouped, &sums);
                grouped = 0;
            }
        }
        total += weight * (double)count;
    }
    if (grouped) {
        measure_group(&group, grouped, &sums);
    }
    if (index == 0 && sums.gain) {
        *job->weight += total;
    }
}

static nn_status measure_rows(void *argument, const ori_source *source, size_t rows) {
    scaling_job *job = argument;
    job->source = source;
    job->rows = rows;
    ori_pool_run(job->pool, ori_pool_threads(job->pool, rows * job->channels),
                 ori_divide_round_up(job->channels, job->width), measure_slice, job);
    return NN_OK;
}

/* Targets need the inputs only where those say what is padding. */
static nn_status run_pass(scaling_job *job, const ori_selection *rows) {
    bool needs_inputs =
        !job->targets || (job->positions->count > 1 && ori_has_padding(&job->positions->sequences));
    return needs_inputs ? ori_visit_rows(rows, measure_rows, job)
                        : measure_rows(job, &(ori_source){job->targets, rows->order}, rows->rows);
}

static nn_status find_ranges(scaling_job *job, const ori_selection *rows, bool *varies) {
    for (size_t i = 0; i < job->channels; i++) {
        job->sums.low[i] = INFINITY;
        job->sums.high[i] = -INFINITY;
    }
    ORI_TRY(run_pass(job, rows));
    ORI_TRY(ori_all_reduce_extrema(job->data->communicator, job->sums.low, job->channels, false));
    ORI_TRY(ori_all_reduce_extrema(job->data->communicator, job->sums.high, job->channels, true));
    *varies = true;
    for (size_t i = 0; i < job->channels; i++) {
        *varies &= job->sums.low[i] < job->sums.high[i];
    }
    return NN_OK;
}

static nn_status check_rows_finite(void *, const ori_source *source, size_t rows) {
    for (size_t i = 0; i < rows; i++) {
        ORI_TRY(ori_source_check_finite(source, i, "inputs"));
    }
    return NN_OK;
}

/* The second pass sums values mapped onto -1 to 1, where no square overflows or cancels. */
static nn_status compute_moments(scaling_job *job, const ori_selection *all,
                                 const ori_selection *sample, double *origin, double *gain) {
    ori_column_sums *sums = &job->sums;
    bool varies = false;
    ORI_TRY(sample->order ? find_ranges(job, sample, &varies) : NN_OK);
    const ori_selection *rows =
        varies ? sample : all; /* no sample shows that a channel is constant */
    ORI_TRY(varies ? NN_OK : find_ranges(job, all, &varies));
    for (size_t i = 0; i < job->channels; i++) {
        double half = sums->high[i] / 2 - sums->low[i] / 2;
        origin[i] = sums->low[i] + half;
        gain[i] = half >= DBL_MIN ? 1 / half : 0;
    }
    sums->origin = origin;
    sums->gain = gain;
    ORI_TRY(run_pass(job, rows));
    ORI_TRY(ori_all_reduce(job->data->communicator, sums->sum, NN_F64,
                           (size_t)(job->weight + 1 - sums->sum)));
    for (size_t i = 0; i < job->channels; i++) {
        if (!isfinite(sums->sum[i])) {
            ORI_TRY(ori_visit_rows(rows, check_rows_finite, nullptr));
            return ORI_FAIL(NN_ERROR_DATA, "inputs: column %zu is not finite on another rank", i);
        }
    }
    return NN_OK;
}

/* The center is the mean. The spread is the standard deviation, raised for a column that mostly
 * rests at one end of its range, like a rare flag or a pixel at an image's edge: the deviations
 * are averaged over the other rows alone, so that rare values do not become huge. */
static void finalize_column(const ori_column_sums *sums, size_t i, double total, bool shift,
                            double *center, double *spread) {
    double half = sums->gain[i] > 0 ? 1 / sums->gain[i] : 0;
    double mean = sums->sum[i] / total;
    double variance = fmax(0, sums->squares[i] / total - mean * mean);
    double varying_fraction = 1 - fmax(sums->weight_low[i], sums->weight_high[i]) / total;
    *center = sums->origin[i] + mean * half;
    *spread = half * (varying_fraction > 1e-12 ? sqrt(variance / varying_fraction) : 1);
    if (!shift) {
        *spread = hypot(*center, *spread);
        *center = 0;
    }
}

nn_status ori_scaling_fit(ori_pool *pool, const ori_selection *rows, const ori_array *targets,
                          const ori_positions *positions, bool shift, ori_scaling *scaling,
                          double *extremes) {
    size_t columns = targets ? targets->columns : rows->data->inputs.columns;
    size_t count = columns / positions->count;
    size_t entries = positions->repeats ? columns : count;
    size_t threads = ori_pool_threads(pool, rows->rows * count);
    size_t width =
        ori_divide_round_up(count, ori_max(threads, ori_divide_round_up(count, SLICE_COLUMNS)));
    size_t stride = ori_stride_for(count);
    double *workspace;
    ORI_TRY(ORI_NEW(workspace, SUMS * stride + 1 + 2 * entries));
    scaling_job job = {pool,
                       rows->data,
                       targets,
                       positions,
                       count,
                       ori_divide_round_up(width, SLICE_STEP) * SLICE_STEP,
                       {workspace, workspace + stride, nullptr, nullptr, workspace + 2 * stride,
                        workspace + 3 * stride, workspace + 4 * stride, workspace + 5 * stride},
                       workspace + SUMS * stride};
    double *centers = job.weight + 1; /* the origins and gains, until each is finalized */
    double *spreads = centers + entries;
    ori_selection sample = {};
    bool samples =
        positions->count > 1 && ori_selected_by_all(rows) * positions->count > SAMPLE_POSITIONS;
    nn_status status =
        samples ? ori_selection_sample(
                      rows, ori_divide_round_up(SAMPLE_POSITIONS, positions->count), &sample)
                : NN_OK;
    status = status ? status : compute_moments(&job, rows, &sample, centers, spreads);
    for (size_t i = 0; !status && i < entries; i++) {
        if (i < count) {
            finalize_column(&job.sums, i, *job.weight, shift, &centers[i], &spreads[i]);
        } else {
            centers[i] = centers[i - count];
            spreads[i] = spreads[i - count];
        }
    }
    status = status ? status : ori_scaling_set(centers, spreads, entries, scaling);
    if (extremes) {
        memcpy(extremes, job.sums.low, count * sizeof *extremes);
        memcpy(extremes + count, job.sums.high, count * sizeof *extremes);
    }
    ori_free(sample.order);
    ori_free(workspace);
    return status;
}
