/* Runs a trainer to its end or to a signal, with progress and checkpoints, and saves the model. */
#ifndef ORIGANN_CLI_RUN_H
#define ORIGANN_CLI_RUN_H

#include "training.h"

nn_status ori_run_training(const cli_arguments *arguments, const training *job, curves *history);

/* Whether a signal has come since that run began. */
bool ori_was_interrupted(void);

#endif
