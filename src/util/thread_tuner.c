#include "util/thread_tuner.h"

#include "util/memory.h"

enum {
    PHASE_NANOSECONDS = 300000,
    PHASE_PASSES = 4,
    MAX_SKIPPED_PASSES = 64,
    LONG_PASS_NANOSECONDS = 2000000,  /* long enough to gain from every thread */
    MEDIUM_PASS_NANOSECONDS = 200000, /* seldom gains from fewer */
    STEADY_STATE_PHASES = 64          /* a trial that loses then costs about 1% */
};

static void enter_phase(ori_thread_tuner *tuner, ori_thread_tuner_phase phase) {
    tuner->phase = phase;
    tuner->total = tuner->longest = 0;
    tuner->passes = 0;
}

static void enter_steady_state(ori_thread_tuner *tuner, size_t threads, double times_longer) {
    tuner->threads = threads;
    tuner->baseline_threads = 0;
    tuner->skip = (size_t)((double)(STEADY_STATE_PHASES * tuner->passes) * times_longer);
    enter_phase(tuner, ORI_TUNER_STEADY_STATE);
}

static void start_trial(ori_thread_tuner *tuner, double time) {
    tuner->upward = tuner->threads == 1 || (tuner->upward && tuner->threads < tuner->max_threads);
    tuner->baseline_threads = tuner->threads;
    tuner->baseline_time = time;
    tuner->threads =
        tuner->upward ? ori_min(2 * tuner->threads, tuner->max_threads) : (tuner->threads + 1) / 2;
    enter_phase(tuner, ORI_TUNER_WARM_UP);
}

/* A process's first moments mislead: pages are faulted in, and OpenBLAS's own workers spin on the
 * other cores. So medium passes have no trial at first. */
static void evaluate_phase(ori_thread_tuner *tuner, double time) {
    double no_trial_from = tuner->has_measured ? LONG_PASS_NANOSECONDS : MEDIUM_PASS_NANOSECONDS;
    tuner->has_measured = true;
    if (!tuner->baseline_threads && time > no_trial_from) {
        enter_steady_state(tuner, tuner->max_threads, 1);
    } else if (!tuner->baseline_threads) {
        start_trial(tuner, time);
    } else if (time < tuner->baseline_time) {
        enter_steady_state(tuner, tuner->threads,
                           0.25); /* soon checked again, in case it was noise */
    } else {
        double slower = time / (tuner->baseline_time + 1);
        tuner->upward = !tuner->upward;
        enter_steady_state(tuner, tuner->baseline_threads, slower < 2 ? slower * slower : 4);
    }
}

void ori_thread_tuner_start_pass(ori_thread_tuner *tuner, size_t kind, int64_t now) {
    if (kind < tuner->kind && ++tuner->skipped_passes < MAX_SKIPPED_PASSES) {
        return;
    }
    tuner->skipped_passes = 0;
    int64_t time = now - tuner->last;
    tuner->last = now;
    if (tuner->phase == ORI_TUNER_STEADY_STATE || kind != tuner->kind) {
        tuner->kind = kind;
        tuner->threads = tuner->baseline_threads ? tuner->baseline_threads : tuner->threads;
        tuner->baseline_threads = 0;
        enter_phase(tuner, ORI_TUNER_WARM_UP);
        return;
    }
    tuner->total += time;
    tuner->longest = time > tuner->longest ? time : tuner->longest;
    /* The longest pass is left out, as it may hold an interrupt or the caller's own work. */
    int64_t counted = tuner->total - tuner->longest;
    if (++tuner->passes < PHASE_PASSES || counted < PHASE_NANOSECONDS) {
        return;
    }
    if (tuner->phase == ORI_TUNER_WARM_UP) {
        enter_phase(tuner, ORI_TUNER_MEASURE);
    } else {
        evaluate_phase(tuner, (double)counted / (double)(tuner->passes - 1));
    }
}
