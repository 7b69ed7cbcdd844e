/* Loading a model, and computing its predictions and metrics. */
#ifndef ORIGANN_CLI_INFERENCE_H
#define ORIGANN_CLI_INFERENCE_H

#include <origann/nn.h>
#include <origann/table.h>

#include "arguments.h"

enum {
    UNKNOWN_CLASS = -1
};

typedef struct metric {
    const char *name;
    const char *title; /* HTML */
    bool is_fraction;
} metric;

/* The last one has no name. */
extern const metric ori_metrics[];

/* The number of output positions, such as the steps of a sequence: 1 for most models. */
size_t ori_count_output_positions(const nn_model *model);

/* `*encoder` stays nullptr unless the model was trained on a table. The caller destroys both, after
 * a failure too. */
nn_status ori_load_model(const char *path, nn_model **model, nn_encoder **encoder);

/* Gives the model the value of --threshold, if there is one. */
nn_status ori_apply_threshold(nn_model *model, const cli_arguments *arguments);

/* For predicting up to `rows` rows at a time. */
nn_status ori_create_context(const nn_model *model, size_t rows, const cli_arguments *arguments,
                             nn_context **context);

/* The caller frees `*predictions`, which is rows x outputs, after a failure too. */
nn_status ori_predict_rows(nn_context *context, size_t outputs, const nn_dataset *data,
                           double **predictions);

/* The class that each row of probabilities stands for. Each position counts as a row. */
nn_status ori_decide_rows(const nn_model *model, const double *predictions, size_t rows,
                          int32_t *predicted_labels);

/* With --loss and --threads. */
nn_status ori_compute_metrics(const nn_model *model, const nn_dataset *data,
                              const cli_arguments *arguments, nn_metrics **metrics);

/* The model's class for each of the data's, or UNKNOWN_CLASS. The caller frees `*classes`, after a
 * failure too. */
nn_status ori_match_classes(const nn_model *model, const nn_dataset *data, int32_t **classes);

/* Each row's label as one of the model's classes, or UNKNOWN_CLASS. */
nn_status ori_get_model_labels(const nn_model *model, const nn_dataset *data, int32_t *labels);

#endif
