/* The losses of a training run, in constant memory, and their chart. */
#ifndef ORIGANN_CLI_CURVES_H
#define ORIGANN_CLI_CURVES_H

#include <stdio.h>

#include <origann/trainer.h>

enum {
    MAX_POINTS = 512
};

/* Zero-initialize it. */
typedef struct curves {
    struct point {
        double epoch;
        double losses[2]; /* in training and in validation; NaN if there is none */
    } points[MAX_POINTS];
    size_t count;
    unsigned halvings; /* of the points, each time that they filled the array */
    double best_epoch;
    bool solver;
} curves;

/* Notes the epoch that has just ended. */
void ori_curves_add(curves *history, const nn_trainer *trainer);

void ori_report_curves(FILE *page, const curves *history);

#endif
