#include "run.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include <origann/nn.h>

#include "files.h"
#include "model_output.h"
#include "progress.h"
#include "ranks.h"

/* A kill loses a tenth of the time trained or a minute at most, as long as saving then takes no
 * more than a twentieth of the time. docs/command.md states these for users. */
static const double max_unsaved_time_fraction = 0.1;
static const double max_unsaved_seconds = 60;
static const double max_saving_time_fraction = 0.05;

/* Atomic, since a signal may land on a worker thread. */
static atomic_int interrupted;

typedef struct run_monitor {
    progress display;
    const training *job;
    curves *history;
    const char *checkpoint;
    double checkpoint_due;
    bool checkpoint_failed;
    nn_status data_status; /* a failure once a mapped file has changed */
} run_monitor;

static void handle_stop_signal(int) {
    atomic_store(&interrupted, 1);
}

bool ori_was_interrupted(void) {
    return atomic_load(&interrupted);
}

/* A second Ctrl-C finds the default action, and ends the process at once. mpirun stops reading
 * before it sends SIGTERM, so a rank must abandon a blocked write to its log. */
static void install_signal_handlers(void) {
    struct sigaction action = {.sa_handler = handle_stop_signal,
                               .sa_flags = ori_get_ranks().count > 1 ? 0 : SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGTERM, &action, nullptr);
    sigaction(SIGUSR1, &action, nullptr); /* mpirun passes it on, and then waits */
    struct sigaction hangup;
    if (sigaction(SIGHUP, nullptr, &hangup) == 0 &&
        hangup.sa_handler != SIG_IGN) { /* as by nohup */
        sigaction(SIGHUP, &action, nullptr);
    }
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, nullptr);
}

static void save_checkpoint(run_monitor *monitor, nn_trainer *trainer) {
    double before = ori_get_monotonic_seconds();
    nn_status status = nn_trainer_save(trainer, monitor->checkpoint);
    double after = ori_get_monotonic_seconds();
    double unsaved_seconds =
        fmin(max_unsaved_time_fraction * (after - monitor->display.started), max_unsaved_seconds);
    monitor->checkpoint_due =
        after + fmax(unsaved_seconds, (after - before) / max_saving_time_fraction);
    if (status && !monitor->checkpoint_failed) {
        ori_progress_clear(&monitor->display);
        ori_log_error("no checkpoint was saved: %s", nn_last_error());
    }
    monitor->checkpoint_failed = status != NN_OK;
}

static nn_status check_data(run_monitor *monitor) {
    if (!monitor->data_status) {
        nn_status status = ori_check_unchanged(&monitor->job->source);
        monitor->data_status =
            ori_log_failure(status ? status : ori_check_unchanged(&monitor->job->validation));
    }
    return monitor->data_status;
}

/* A failed checkpoint is reported and training goes on: the model may still be saved. */
static int handle_training_event(nn_trainer *trainer, nn_event event, void *user) {
    run_monitor *monitor = user;
    if (check_data(monitor)) {
        return 1;
    }
    if (event == NN_EVENT_EPOCH) {
        ori_curves_add(monitor->history, trainer);
    }
    if (monitor->checkpoint && ori_get_monotonic_seconds() >= monitor->checkpoint_due) {
        save_checkpoint(monitor, trainer);
    }
    ori_progress_show(&monitor->display, trainer, event);
    return ori_was_interrupted();
}

/* What was learnt from a file that changed replaces neither the model nor the checkpoint. */
static void save_after_data_change(const nn_model *model, const char *path) {
    char saved_path[PATH_MAX];
    if (!ori_log_failure(ori_save_trained_model(model, MODEL_DATA_CHANGED, path, saved_path))) {
        ori_log_info("saved the model so far to %s; its last steps may have read the change",
                     saved_path);
    }
}

/* Succeeds only if a finished model is at `path`, and the last checkpoint was saved. */
static nn_status save_results(run_monitor *monitor, const char *path) {
    nn_trainer *trainer = monitor->job->trainer;
    bool is_finished = nn_trainer_stop_reason(trainer) != NN_STOP_CANCELLED;
    char saved_path[PATH_MAX];
    nn_status status = ori_log_failure(ori_save_trained_model(
        monitor->job->model, is_finished ? MODEL_FINISHED : MODEL_INTERRUPTED, path, saved_path));
    if (monitor->checkpoint) {
        save_checkpoint(monitor, trainer);
    }
    ori_progress_finish(&monitor->display, trainer);
    bool is_at_path = !status && strcmp(saved_path, path) == 0;
    if (!status && !is_finished) {
        ori_log_info("interrupted at step %.0f of %.0f; saved the model so far to %s",
                     ori_get_statistic(trainer, "step"), ori_get_statistic(trainer, "steps"),
                     saved_path);
        if (!is_at_path && ori_has_content(path)) {
            ori_log_info("%s is unchanged", path);
        }
    } else if (!status && !is_at_path) {
        ori_log_info("saved the finished model to %s instead", saved_path);
    } else if (!status && !monitor->display.quiet) {
        ori_log_info("saved %s", path);
    }
    if ((status || !is_finished) && monitor->checkpoint && !monitor->checkpoint_failed) {
        ori_log_info("saved the checkpoint %s; add --resume to continue", monitor->checkpoint);
    }
    return is_finished && is_at_path && !monitor->checkpoint_failed
               ? NN_OK
               : ori_fail_silently(NN_ERROR_IO);
}

nn_status ori_run_training(const cli_arguments *arguments, const training *job, curves *history) {
    nn_trainer *trainer = job->trainer;
    run_monitor monitor = {
        .display = ori_progress_start(trainer, arguments->option[OPTION_QUIET] != nullptr),
        .job = job,
        .history = history,
        .checkpoint = ori_get_ranks().rank == 0 ? arguments->option[OPTION_CHECKPOINT] : nullptr,
        .checkpoint_due = -INFINITY,
    };
    install_signal_handlers();
    nn_status status = nn_trainer_run(trainer, handle_training_event, &monitor);
    ori_progress_clear(&monitor.display);
    ORI_TRY(status);
    status = ori_ranks_reduce_status(check_data(&monitor));
    const char *path = arguments->option[OPTION_OUTPUT];
    bool is_first_rank = ori_get_ranks().rank == 0;
    if (status && is_first_rank) {
        save_after_data_change(job->model, path);
    }
    if (status) {
        return ori_fail_silently(status);
    }
    return is_first_rank ? save_results(&monitor, path) : NN_OK;
}
