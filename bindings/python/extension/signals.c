/* Lets Python's signal handlers run during a long call. */
#include "extension.h"

#include <time.h>

/* Taking the GIL from a busy thread costs 5 ms, so a call does so rarely. */
static constexpr double SECONDS_BETWEEN_CHECKS = 0.05;

static double get_monotonic_seconds() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double ori_schedule_signal_check() {
    return get_monotonic_seconds() + SECONDS_BETWEEN_CHECKS;
}

bool ori_is_signal_check_due(double deadline) {
    return get_monotonic_seconds() >= deadline;
}

/* A handler's exception cancels the call, and stays set until that has returned. */
static int run_signal_handlers(void *user) {
    double *deadline = user;
    if (!ori_is_signal_check_due(*deadline)) {
        return 0;
    }
    PyGILState_STATE state = PyGILState_Ensure();
    int has_exception = PyErr_CheckSignals();
    PyGILState_Release(state);
    *deadline = ori_schedule_signal_check();
    return has_exception;
}

nn_status ori_evaluate(const nn_model *model, const nn_dataset *data, const char *options,
                       nn_metrics **metrics) {
    double deadline = ori_schedule_signal_check();
    return nn_evaluate_cancellable(model, data, options, run_signal_handlers, &deadline, metrics);
}
