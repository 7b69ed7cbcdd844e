/* What an evaluation keeps, from which train/metrics.c computes each metric on request. */
#ifndef ORI_TRAIN_METRICS_H
#define ORI_TRAIN_METRICS_H

#include <origann/metrics.h>

#include "util/memory.h"

enum {
    ORI_MAX_SCORES = 1 << 28 /* the most rows x outputs that are kept for roc_auc */
};

/* Weighted sums for one output of numbers, in units of `unit`. */
typedef struct ori_errors {
    double unit;
    double absolute, squared;
    double mean, variation; /* of the targets, by Welford's method */
} ori_errors;

/* Weighted counts for one class against the rest. */
typedef struct ori_counts {
    double true_positives, actual, predicted;
} ori_counts;

struct nn_metrics {
    size_t rows, outputs;
    size_t items; /* the positions of all rows, each of which counts as a row below */
    double loss, weight;

    ori_errors *errors; /* NULL unless the model predicts numbers */

    size_t classes;
    double correct_weight;
    ori_counts *counts;
    float *weights, *scores;     /* for each row; for each row and output */
    int32_t *actual, *predicted; /* each row's class, or NULL for several yes/no targets */
    bool *binary_targets;        /* for those targets, each row and output */

    /* nullptr, or each class's ROC AUC from a second pass over the data. `scores` then has only
     * each row's score for its own class. */
    double *aucs;
};

/* The second pass: start, add each row's scores for all outputs, and finish. */
typedef struct ori_auc_accumulator {
    size_t first_output, output_count;
    struct positive_score *positives;
    struct auc_sums *sums; /* for each of those outputs */
} ori_auc_accumulator;

nn_status ori_auc_start(const nn_metrics *metrics, ori_auc_accumulator *auc);
void ori_auc_add_row(const nn_metrics *metrics, const ori_auc_accumulator *auc, size_t item,
                     const float *scores);

/* Writes `output_count` values if `status` is NN_OK, and releases the accumulator. */
nn_status ori_auc_finish(ori_auc_accumulator *auc, nn_status status, double *values);

#endif
