/* The routes of a product's tiles: to BLAS, on the calling thread, or to the microkernel. BLAS's
 * thread count belongs to the host, and is never set. */
#ifndef ORI_KERNEL_GEMM_BLAS_H
#define ORI_KERNEL_GEMM_BLAS_H

#include "kernel/kernels.h"

enum {
#ifdef ORI_UNTILED /* the benchmark's baseline: one call for each whole product */
    ORI_PANEL = 2048,
    ORI_MAX_TILE = 2048,
#else
    ORI_PANEL = 64,
    ORI_MAX_TILE = 256, /* bounds tile_rows and tile_depth */
#endif
};

/* A tile has at most tile_rows x ORI_PANEL results, from sums of tile_depth terms. */
typedef struct ori_route {
    bool uses_blas;
    size_t tile_rows, tile_depth;
} ori_route;

typedef struct ori_routing {
    const char *name; /* for nn_build_info */
    ori_route small, large;
} ori_routing;

typedef struct ori_blas {
    const char *name, *core;
    bool before_avx2;
} ori_blas;

const ori_blas *ori_get_blas(void);

/* The routing that is safe with BLAS's present thread count and the process's present limits. */
const ori_routing *ori_choose_routing(void);

/* The route of a whole product, by its shape alone. */
static inline const ori_route *ori_get_route(const ori_routing *routing, size_t rows,
                                             size_t columns, size_t depth) {
    constexpr size_t MIN_LARGE_SIZE = 512;
    return ori_min(rows, ori_min(columns, depth)) >= MIN_LARGE_SIZE ? &routing->large
                                                                    : &routing->small;
}

/* As the kernels' multiply_tile, for a route that uses BLAS. */
void ori_blas_multiply(const ori_matrix *a, bool transposes_a, const float *b, size_t b_stride,
                       const ori_matrix *c, bool accumulate);

#endif
