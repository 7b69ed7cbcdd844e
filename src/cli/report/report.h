/* --report: one HTML page on how a model does, with no script and nothing to fetch. */
#ifndef ORIGANN_CLI_REPORT_H
#define ORIGANN_CLI_REPORT_H

#include "curves.h"
#include "data_source.h"

typedef enum row_kind {
    EVALUATION_ROWS,
    VALIDATION_ROWS,
    HELD_OUT_ROWS,    /* those of the source that the trainer held out */
    HOLDOUT_RUN_ROWS, /* the same, for the holdout run's model */
    TRAINING_ROWS
} row_kind;

typedef struct evaluation_input {
    const char *model_path;
    const nn_model *model;
    const nn_encoder *encoder; /* nullptr unless the rows come from a table */
    const data_source *source;
    row_kind kind;
    const curves *history; /* nullptr in eval */
    const size_t *validation_indices;
    size_t validation_count;
} evaluation_input;

/* Fails unless --report, if given, names a page that can be written and is none of `others`. */
nn_status ori_check_report(const cli_arguments *arguments, const char *const *others, size_t count);

/* Fails if --report is given, and the page has no way to show this model. */
nn_status ori_check_reportable(const nn_model *model, const cli_arguments *arguments);

/* Writes the page that --report names. An older one is replaced only by a whole new one. */
nn_status ori_write_report(const evaluation_input *input, const cli_arguments *arguments);

#endif
