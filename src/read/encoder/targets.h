/* The targets and weights of a table's rows. */
#ifndef ORIGANN_READ_TARGETS_H
#define ORIGANN_READ_TARGETS_H

#include "encoder/fields.h"

/* It starts as zeros, and must be cleared after a failure too. */
typedef struct ori_targets {
    bool *kept; /* for each of the table's rows */
    size_t rows;
    ori_skipped_rows skipped;

    /* For the rows that are kept. */
    double *numbers;    /* [rows, targets], unless the classes have names */
    const char **names; /* these belong to the encoder or to `unseen_labels` */
    ori_string_pool unseen_labels;
    float *weights;
} ori_targets;

nn_status ori_targets_keep_all_rows(const nn_table *table, ori_targets *targets);

/* Keeps the rows that have a weight other than 0 and, as `totals` says, are no totals. Here and
 * below, `sources` has the table's column for each of the encoder's, or ORI_NO_COLUMN. */
nn_status ori_targets_select_rows(const nn_encoder *encoder, const nn_table *table,
                                  const size_t *sources, ori_totals totals, ori_targets *targets);

/* Sets every source to ORI_NO_COLUMN, except that of the weight if the table has it. */
nn_status ori_find_weight_source(const nn_encoder *encoder, const nn_table *table, size_t *sources);

/* Each may follow ori_targets_select_rows, in this order. The first also drops the rows that lack a
 * target. */
nn_status ori_targets_read(const nn_encoder *encoder, const nn_table *table, const size_t *sources,
                           ori_targets *targets);
nn_status ori_targets_read_weights(const nn_encoder *encoder, const nn_table *table,
                                   const size_t *sources, ori_targets *targets);

nn_status ori_targets_attach(const ori_targets *targets, const nn_encoder *encoder,
                             nn_dataset *data);

void ori_targets_clear(ori_targets *targets);

#endif
