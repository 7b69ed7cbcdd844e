/* One core's peak rate of multiply-adds, at the vector width of the kernels in use.
 * It is the best of many passes, each short enough to escape other work on the machine. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"

/* Independent sums: enough to hide the latency, and few enough to stay in registers. */
#if defined(__aarch64__)
#define CHAINS 24
#else
#define CHAINS 12
#endif

enum {
    REPEATS = 125000,
    PASSES = 1000
};

/* Volatile, so that the compiler can neither fold the sums nor drop them. */
static volatile float half = 0.5F;
static volatile float sink;

/* A pass returns the number of operations that it did. */
#define DEFINE_PASS(name, lanes, target)                                                           \
    target static double name(void) {                                                              \
        typedef float vector __attribute__((vector_size((lanes) * sizeof(float))));                \
        const vector factor = (vector){0} + half;                                                  \
        vector sums[CHAINS];                                                                       \
        _Pragma("GCC unroll 24") for (int i = 0; i < CHAINS; i++) {                                \
            sums[i] = factor * half * (float)i;                                                    \
        }                                                                                          \
        for (int repeat = 0; repeat < REPEATS; repeat++) {                                         \
            _Pragma("GCC unroll 24") for (int i = 0; i < CHAINS; i++) {                            \
                sums[i] = sums[i] * factor + factor;                                               \
            }                                                                                      \
        }                                                                                          \
        _Pragma("GCC unroll 24") for (int i = 1; i < CHAINS; i++) {                                \
            sums[0] += sums[i];                                                                    \
        }                                                                                          \
        for (int lane = 0; lane < (lanes); lane++) {                                               \
            sink += sums[0][lane];                                                                 \
        }                                                                                          \
        return 2.0 * CHAINS * REPEATS * (lanes);                                                   \
    }

DEFINE_PASS(baseline_pass, 4, )
#if defined(__x86_64__)
DEFINE_PASS(avx2_pass, 8, __attribute__((target("avx2,fma"))))
DEFINE_PASS(avx512_pass, 16, __attribute__((target("avx512f"))))
#endif

void run_peak(char **words) {
    (void)words;
    double (*pass)(void) = baseline_pass;
#if defined(__x86_64__)
    if (strcmp(nn_build_info("kernels"), "avx2") == 0) {
        pass = avx2_pass;
    } else if (strcmp(nn_build_info("kernels"), "avx512") == 0) {
        pass = avx512_pass;
    }
#endif
    double best = 0;
    for (int i = 0; i < PASSES; i++) {
        double start = seconds_now();
        double operations = pass();
        best = fmax(best, operations / (seconds_now() - start));
    }
    printf("%.1f GFLOP/s\n", best / 1e9);
}
