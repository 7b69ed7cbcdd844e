#include "kernel/gemm/blas.h"

#include <cblas.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/resource.h>

/* Each packed OpenBLAS call holds one of 128 buffers, of which its own workers may hold 64, and
 * releases before 0.3.25 write out of bounds when they run out. */
enum {
    MAX_LOCKS = 32
};

static struct {
    alignas(ORI_CACHE_LINE) pthread_mutex_t mutex;
} locks[MAX_LOCKS];

static ori_blas in_use = {.name = ORI_BLAS_NAME, .core = "unknown"};
static size_t lock_count; /* how many threads may be inside BLAS at once, or 0 for any number */
static bool has_direct_path;

// clang-format off
#define MICROKERNEL_ROUTE {false, 64, 256}
#define DIRECT_ROUTE {true, 64, 128}
#define BLOCK_ROUTE {true, ORI_MAX_TILE, ORI_MAX_TILE}
// clang-format on

static const ori_routing microkernel_routing = {"microkernel", MICROKERNEL_ROUTE,
                                                MICROKERNEL_ROUTE};
static const ori_routing direct_routing = {"blas", DIRECT_ROUTE, DIRECT_ROUTE};
#ifdef ORI_UNTILED
static const ori_routing mixed_routing = {"blas", BLOCK_ROUTE, BLOCK_ROUTE};
#else
static const ori_routing mixed_routing = {"mixed", MICROKERNEL_ROUTE, BLOCK_ROUTE};
#endif

#ifdef ORI_HAVE_OPENBLAS
#define RUNS_ON_OPENBLAS true
#else
/* A generic libblas may still turn out to be OpenBLAS when it is loaded. */
__attribute__((weak)) char *openblas_get_config(void);
__attribute__((weak)) char *openblas_get_corename(void);
__attribute__((weak)) int openblas_get_parallel(void);
__attribute__((weak)) int openblas_get_num_threads(void);
#define RUNS_ON_OPENBLAS                                                                           \
    (openblas_get_config && openblas_get_corename && openblas_get_parallel &&                      \
     openblas_get_num_threads)
#endif

static bool core_is_among(const char *const *names) {
    while (*names && strcasecmp(in_use.core, *names) != 0) {
        names++;
    }
    return *names;
}

static void probe_openblas(void) {
    static const char *const old[] = {"Prescott", "Core2", "Nehalem", "Sandybridge", NULL};
    static const char *const avx512[] = {"SkylakeX", "Cooperlake", "SapphireRapids", NULL};
    in_use.name = openblas_get_config();
    in_use.core = openblas_get_corename();
    in_use.before_avx2 = core_is_among(old);

    /* The serial build has no locks, and two callers could be given one buffer. */
    lock_count = openblas_get_parallel() == 0 ? 1 : MAX_LOCKS;

    /* From 0.3.18, AVX-512 has a path with no buffer, lock or thread up to a million
     * multiply-adds, as long as the second operand is not transposed. */
    static const char release[] = "OpenBLAS 0.3.";
    if (core_is_among(avx512) && strncmp(in_use.name, release, sizeof release - 1) == 0 &&
        strtol(in_use.name + sizeof release - 1, NULL, 10) >= 18) {
        has_direct_path = true;
        lock_count = 0;
    }
}

static void probe(void) {
    if (RUNS_ON_OPENBLAS) {
        probe_openblas();
    }
    for (size_t i = 0; i < MAX_LOCKS; i++) {
        locks[i].mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    }
}

const ori_blas *ori_get_blas(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe);
    return &in_use;
}

/* OpenBLAS retries for ever if it cannot map a packing buffer. */
static bool has_memory_limit(void) {
    struct rlimit address_space = {};
    struct rlimit data = {};
    (void)getrlimit(RLIMIT_AS, &address_space);
    (void)getrlimit(RLIMIT_DATA, &data);
    return address_space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

const ori_routing *ori_choose_routing(void) {
    (void)ori_get_blas();
#ifndef ORI_UNTILED
    if (has_direct_path) {
        return &direct_routing;
    }
    /* The OpenMP build has a count for each calling thread, so this one's says nothing of others.
     */
    if (RUNS_ON_OPENBLAS && (in_use.before_avx2 || openblas_get_parallel() == 2 ||
                             openblas_get_num_threads() > 1 || has_memory_limit())) {
        return &microkernel_routing;
    }
#endif
    return &mixed_routing;
}

/* A thread tries the same lock each time, so that its lock stays in that core's cache. */
static pthread_mutex_t *acquire_lock(void) {
    size_t preferred =
        ((uint64_t)(uintptr_t)pthread_self() * 0x9E3779B97F4A7C15U >> 40) % lock_count;
    for (size_t i = 0; i < lock_count; i++) {
        pthread_mutex_t *mutex = &locks[(preferred + i) % lock_count].mutex;
        if (pthread_mutex_trylock(mutex) == 0) {
            return mutex;
        }
    }
    pthread_mutex_lock(&locks[preferred].mutex);
    return &locks[preferred].mutex;
}

void ori_blas_multiply(const ori_matrix *a, bool transposes_a, const float *b, size_t b_stride,
                       const ori_matrix *c, bool accumulate) {
    pthread_mutex_t *lock = lock_count ? acquire_lock() : nullptr;
    int rows = (int)c->rows;
    int columns = (int)ori_padded(c->columns);
    int depth = (int)(transposes_a ? a->rows : a->columns);
    int a_form = transposes_a ? CblasTrans : CblasNoTrans;
#ifdef __x86_64__ /* AVX-512's direct path is for row-major calls alone */
    cblas_sgemm(CblasRowMajor, a_form, CblasNoTrans, rows, columns, depth, 1, a->data,
                (int)a->stride, b, (int)b_stride, accumulate ? 1 : 0, c->data, (int)c->stride);
#else
    /* The same product as c' = b' a'. With SME, the direct path that OpenBLAS 0.3.30 has for
     * row-major calls ignores the strides. */
    cblas_sgemm(CblasColMajor, CblasNoTrans, a_form, columns, rows, depth, 1, b, (int)b_stride,
                a->data, (int)a->stride, accumulate ? 1 : 0, c->data, (int)c->stride);
#endif
    if (lock) {
        pthread_mutex_unlock(lock);
    }
}
