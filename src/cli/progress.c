#include "progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "output.h"

enum {
    BAR_CELLS = 16,
    TEXT_BYTES = 160,
    DEFAULT_TERMINAL_COLUMNS = 80
};

static const double seconds_between_draws = 0.1;
static const double seconds_between_iteration_lines = 0.5;

double ori_get_monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double ori_get_statistic(const nn_trainer *trainer, const char *key) {
    double value = 0;
    return nn_trainer_get(trainer, key, &value) == NN_OK ? value : NAN;
}

bool ori_is_solver(const nn_trainer *trainer) {
    return !isnan(ori_get_statistic(trainer, "tolerance"));
}

progress ori_progress_start(const nn_trainer *trainer, bool quiet) {
    const char *kind = getenv("TERM");
    return (progress){
        .quiet = quiet,
        .terminal = !quiet && isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0),
        .solver = ori_is_solver(trainer),
        .started = ori_get_monotonic_seconds(),
        .drawn = -INFINITY,
        .first_step = ori_get_statistic(trainer, "step"),
    };
}

static int get_terminal_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                       : DEFAULT_TERMINAL_COLUMNS;
}

/* Adds "  label value" to `text`, if there is a value. */
static void append_statistic(char text[TEXT_BYTES], const char *label, double value,
                             const char *unit) {
    size_t used = strlen(text);
    if (!isnan(value)) {
        snprintf(text + used, TEXT_BYTES - used, "  %s %.4g%s", label, value, unit);
    }
}

static void append_validation(char statistics[TEXT_BYTES], const nn_trainer *trainer) {
    append_statistic(statistics, "validation loss", ori_get_statistic(trainer, "validation_loss"),
                     "");
    append_statistic(statistics, "accuracy",
                     100 * ori_get_statistic(trainer, "validation_accuracy"), "%");
}

static void draw_line(const char *line) {
    /* A line that wrapped could not be drawn over. */
    fprintf(stderr, "\r%.*s\033[K", get_terminal_columns() - 1, line);
    fflush(stderr);
}

static void show_iteration(const progress *display, const nn_trainer *trainer) {
    char line[TEXT_BYTES];
    snprintf(line, sizeof line, "iteration %.0f  cost %.6g", ori_get_statistic(trainer, "epoch"),
             ori_get_statistic(trainer, "cost"));
    append_validation(line, trainer);
    if (display->terminal) {
        draw_line(line);
    } else {
        ori_log_info("%s", line);
    }
}

static void print_epoch(const nn_trainer *trainer) {
    char statistics[TEXT_BYTES] = "";
    append_statistic(statistics, "loss", ori_get_statistic(trainer, "loss"), "");
    append_validation(statistics, trainer);
    ori_log_info("epoch %.0f/%.0f%s", ori_get_statistic(trainer, "epoch"),
                 ori_get_statistic(trainer, "epochs"), statistics);
}

/* The time left is that of every planned step, at this run's mean time per step. */
static void draw_bar(const progress *display, const nn_trainer *trainer, nn_event event) {
    double step = ori_get_statistic(trainer, "step");
    double steps = fmax(ori_get_statistic(trainer, "steps"), 1);
    double seconds_per_step =
        (display->drawn - display->started) / fmax(step - display->first_step, 1);
    double seconds_left = ceil(seconds_per_step * fmax(steps - step, 0));
    char cells[BAR_CELLS + 1] = "";
    for (int i = 0; i < BAR_CELLS; i++) {
        cells[i] = i + 1 <= BAR_CELLS * step / steps ? '#' : '-';
    }
    double epochs = ori_get_statistic(trainer, "epochs");
    double epoch = fmin(ori_get_statistic(trainer, "epoch") + (event == NN_EVENT_STEPS), epochs);
    char line[TEXT_BYTES];
    snprintf(line, sizeof line, "[%s] %.0f:%02.0f left  epoch %.0f/%.0f", cells,
             floor(seconds_left / 60), fmod(seconds_left, 60), epoch, epochs);
    append_statistic(line, "loss", ori_get_statistic(trainer, "loss"), "");
    double accuracy = ori_get_statistic(trainer, "validation_accuracy");
    if (isnan(accuracy)) {
        append_statistic(line, "validation", ori_get_statistic(trainer, "validation_loss"), "");
    } else {
        append_statistic(line, "accuracy", 100 * accuracy, "%");
    }
    draw_line(line);
}

static bool is_time_to_draw(progress *display) {
    double now = ori_get_monotonic_seconds();
    if (now - display->drawn <
        (display->terminal ? seconds_between_draws : seconds_between_iteration_lines)) {
        return false;
    }
    display->drawn = now;
    return true;
}

void ori_progress_show(progress *display, const nn_trainer *trainer, nn_event event) {
    if (display->quiet) {
        return;
    }
    if (!display->solver && !display->terminal) {
        if (event == NN_EVENT_EPOCH) {
            print_epoch(trainer);
        }
    } else if (is_time_to_draw(display)) {
        if (display->solver) {
            show_iteration(display, trainer);
        } else {
            draw_bar(display, trainer, event);
        }
    }
}

void ori_progress_clear(const progress *display) {
    if (display->terminal) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
}

static const char *describe_stop(nn_stop reason) {
    switch (reason) {
    case NN_STOP_CONVERGED:
        return "converged";
    case NN_STOP_STALLED:
        return "found no lower cost within float32's precision";
    case NN_STOP_EARLY:
        return "the validation loss stopped falling";
    case NN_STOP_CANCELLED:
        return "interrupted";
    default:
        return "reached the limit, which --epochs raises";
    }
}

static void print_best(const nn_trainer *trainer, const char *unit) {
    double best = ori_get_statistic(trainer, "best_epoch");
    if (!isnan(best)) {
        ori_log_info("kept the weights of %s %.0f, with validation loss %.4g", unit, best,
                     ori_get_statistic(trainer, "best_loss"));
    }
}

void ori_progress_finish(const progress *display, const nn_trainer *trainer) {
    if (display->quiet) {
        return;
    }
    double seconds = ori_get_monotonic_seconds() - display->started;
    nn_stop reason = nn_trainer_stop_reason(trainer);
    if (display->solver) {
        double iterations = ori_get_statistic(trainer, "epoch");
        print_best(trainer, "iteration");
        ori_log_info("%.0f iteration%s in %.1f s, final cost %.6g: %s", iterations,
                     iterations == 1 ? "" : "s", seconds, ori_get_statistic(trainer, "cost"),
                     describe_stop(reason));
        return;
    }
    if (display->terminal) {
        print_epoch(trainer);
    }
    bool early = reason == NN_STOP_EARLY;
    ori_log_info("trained for %.1f s%s%s", seconds, early ? ", until " : "",
                 early ? describe_stop(reason) : "");
    print_best(trainer, "epoch");
}
