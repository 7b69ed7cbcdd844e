/* A model's predictions on a bounded sample of rows, from which the report is computed. */
#ifndef ORIGANN_CLI_EVALUATION_SAMPLE_H
#define ORIGANN_CLI_EVALUATION_SAMPLE_H

#include "inference.h"
#include "report.h"

typedef struct evaluation_sample {
    const evaluation_input *input;
    const nn_model *model;
    size_t available_row_count; /* the rows that the sample was drawn from */
    size_t rows;
    size_t outputs;
    size_t *source_indices; /* each row's index in the data source */
    nn_dataset *data;
    nn_context *context;
    nn_metrics *metrics;
    double *predictions; /* rows x outputs */

    /* With labels: the model's class that each row has, and the predicted one. */
    int32_t *actual;
    int32_t *predicted_labels;

    /* Otherwise: rows x outputs, and each output's standard deviation, or 1 if that is 0. */
    double *targets;
    double *target_scales;
} evaluation_sample;

/* The caller clears the sample, after a failure too. */
nn_status ori_evaluation_sample_create(const evaluation_input *input,
                                       const cli_arguments *arguments, evaluation_sample *sample);
void ori_evaluation_sample_clear(evaluation_sample *sample);

/* The probability of a class in one row of `predictions`. */
double ori_get_class_probability(const evaluation_sample *sample, const double *predictions,
                                 size_t row, int32_t label);

/* A metric of one class or output, or NaN if it does not apply. */
double ori_get_metric_at(const evaluation_sample *sample, const char *name, size_t index);

/* Writes the name of a target's column, or else the output's number. */
void ori_page_output(FILE *page, const evaluation_sample *sample, size_t output);

/* A number below `bound` that depends on `counter` alone, and looks random. */
size_t ori_random_index(uint64_t counter, size_t bound);

/* For sorting indices, the highest score first. */
typedef struct scored_index {
    double score;
    size_t index;
} scored_index;

void ori_sort_by_score(scored_index *items, size_t count);

/* The sections. */
nn_status ori_report_classes(FILE *page, const evaluation_sample *sample);
void ori_report_regression(FILE *page, const evaluation_sample *sample);
nn_status ori_report_largest_errors(FILE *page, const evaluation_sample *sample);
nn_status ori_report_importance(FILE *page, const evaluation_sample *sample);

#endif
