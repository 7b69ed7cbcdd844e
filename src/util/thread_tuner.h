/* Finds the fastest number of threads while a job runs.
 *
 * Whether a second thread helps a pass of some microseconds depends on what it costs to move data
 * between cores, which varies fivefold between machines and, in a virtual one, from second to
 * second. So now and then a few passes are timed with half or twice the threads. The results are
 * the same either way. */
#ifndef ORI_UTIL_THREAD_TUNER_H
#define ORI_UTIL_THREAD_TUNER_H

#include <stddef.h>
#include <stdint.h>

typedef enum ori_thread_tuner_phase {
    ORI_TUNER_WARM_UP, /* lets workers wake and caches fill */
    ORI_TUNER_MEASURE, /* times the passes */
    ORI_TUNER_STEADY_STATE
} ori_thread_tuner_phase;

/* Times are in nanoseconds. Set `max_threads` and `threads`, and zero the rest. */
typedef struct ori_thread_tuner {
    size_t max_threads, threads;
    size_t skip; /* passes until ori_thread_tuner_start_pass need be called again */

    ori_thread_tuner_phase phase;
    size_t baseline_threads; /* the count that a trial competes with, or 0 outside a trial */
    double baseline_time;    /* of a pass with that count */
    bool upward;             /* the direction of the next trial */
    bool has_measured;       /* some passes have been timed */

    /* Passes of one kind are timed. Those of a lesser kind, such as an epoch's short last batch,
     * are passed over unless they keep coming. */
    size_t kind, skipped_passes;
    int64_t last, total, longest;
    size_t passes;
} ori_thread_tuner;

/* Marks the start of a pass, and may change `threads` and `skip`. */
void ori_thread_tuner_start_pass(ori_thread_tuner *tuner, size_t kind, int64_t now);

#endif
