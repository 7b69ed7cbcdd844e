/* Shows a training run on standard error: a bar on a terminal, and plain lines elsewhere. */
#ifndef ORIGANN_CLI_PROGRESS_H
#define ORIGANN_CLI_PROGRESS_H

#include <origann/trainer.h>

typedef struct progress {
    bool quiet;
    bool terminal;
    bool solver;    /* its iterations can be many, and their number is not known in advance */
    double started; /* seconds, from ori_get_monotonic_seconds */
    double drawn;
    double first_step; /* not 0 in a resumed run */
} progress;

/* Seconds on a clock that never goes back. */
double ori_get_monotonic_seconds(void);

/* The trainer's statistic, or NaN if there is none. */
double ori_get_statistic(const nn_trainer *trainer, const char *key);

bool ori_is_solver(const nn_trainer *trainer);

progress ori_progress_start(const nn_trainer *trainer, bool quiet);
void ori_progress_show(progress *display, const nn_trainer *trainer, nn_event event);

/* Takes the bar off the screen, to make way for a message. */
void ori_progress_clear(const progress *display);

/* Logs how the run ended, and which weights the model has. */
void ori_progress_finish(const progress *display, const nn_trainer *trainer);

#endif
