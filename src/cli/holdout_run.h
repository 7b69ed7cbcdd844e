/* The holdout run (nn_trainer_create_holdout) that scores a model of a small table. */
#ifndef ORIGANN_CLI_HOLDOUT_RUN_H
#define ORIGANN_CLI_HOLDOUT_RUN_H

#include "curves.h"
#include "training.h"

/* Zero-initialize it. */
typedef struct holdout_run {
    nn_trainer *trainer;
    nn_model *model; /* the trainer's */
    curves history;
} holdout_run;

/* Sets `job->untrained` if a holdout run may be needed. Call it before creating the trainer. */
nn_status ori_plan_holdout_run(const cli_arguments *arguments, training *job);

/* The caller clears `run`, after a failure too. */
nn_status ori_train_holdout_run(const cli_arguments *arguments, const training *job,
                                holdout_run *run);
void ori_holdout_run_clear(holdout_run *run);

#endif
