/* What `origann train` puts together before it runs. */
#ifndef ORIGANN_CLI_TRAINING_H
#define ORIGANN_CLI_TRAINING_H

#include "curves.h"
#include "data_source.h"
#include "inference.h"

typedef struct training {
    data_source source;
    data_source validation;
    nn_encoder *encoder; /* nullptr unless the data is a table */
    nn_model *model;
    nn_model *untrained; /* a copy for a holdout run, or nullptr */
    nn_trainer *trainer;
    nn_diagnostics *diagnostics; /* about the training data */
    size_t *validation_indices;  /* for the final evaluation, over all shards */
    size_t validation_count;
    bool other_targets; /* than those of --from, in a table */
    size_t kept_layers; /* of --from, if they got a new head */
} training;

/* Reads the training data, and makes or loads the model. */
nn_status ori_start_training(const cli_arguments *arguments, training *job);

/* Logs the data, the model and the training options. */
nn_status ori_describe_training(const cli_arguments *arguments, const training *job);

/* Sets `job->held_out`. Every rank calls it. */
nn_status ori_list_validation_indices(const nn_trainer *trainer, training *job);

/* Logs a table model's metrics on held-out rows, and writes --report. */
nn_status ori_evaluate_trained_model(const cli_arguments *arguments, training *job,
                                     const curves *history);

#endif
