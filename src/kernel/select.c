/* Choosing the instruction set, and reporting what runs. */
#include <pthread.h>
#include <stdlib.h>

#include "kernel/gemm/blas.h"
#include "kernel/kernels.h"

extern const ori_kernels ori_kernels_baseline, ori_kernels_avx2, ori_kernels_avx512;

size_t ori_list_kernels(const ori_kernels *tables[3]) {
    size_t count = 0;
    tables[count++] = &ori_kernels_baseline;
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        tables[count++] = &ori_kernels_avx2;
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
            tables[count++] = &ori_kernels_avx512;
        }
    }
#endif
    return count;
}

static const ori_kernels *in_use;

static void choose_kernels(void) {
    const ori_kernels *tables[3];
    size_t count = ori_list_kernels(tables);
    const char *cap = getenv("ORIGANN_KERNELS");
    for (size_t i = 0; i < count; i++) {
        in_use = tables[i];
        if (cap && strcmp(cap, in_use->name) == 0) {
            break;
        }
    }
}

const ori_kernels *ori_get_kernels(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_kernels);
    return in_use;
}

const char *nn_version(void) {
    return ORI_VERSION;
}

const char *nn_build_info(const char *key) {
    const ori_blas *blas = ori_get_blas();
    const ori_kernels *tables[3];
    bool held_back = blas->before_avx2 && ori_list_kernels(tables) > 1;
    const char *const answers[][2] = {
        {"kernels", ori_get_kernels()->name},
        {"blas", blas->name},
        {"blas_kernels", blas->core},
        {"route", ori_choose_routing()->name},
        {"advice", held_back
                       ? "OpenBLAS runs its kernels for old CPUs, at a fraction of this CPU's "
                         "speed: update it, or set OPENBLAS_CORETYPE=Haswell"
                       : ""},
    };
    for (size_t i = 0; key && i < ORI_COUNT(answers); i++) {
        if (strcmp(key, answers[i][0]) == 0) {
            return answers[i][1];
        }
    }
    return NULL;
}
