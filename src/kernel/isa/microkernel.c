/* The GEMM microkernel: c = a b, on a block of c that stays in registers.
 *
 * Nothing is packed. Each element is one running sum over k, so its bits do not depend on where the
 * blocks or the tiles begin. */
#include "kernel/isa/isa.h"

/* With 16 vector registers, the sums take 12, a row of b 2, and an element of a 1. */
static constexpr size_t BLOCK_ROWS = 6;
#if LANES == 16 || defined(__aarch64__)
static constexpr size_t BLOCK_VECTORS = 4;
#else
static constexpr size_t BLOCK_VECTORS = 2;
#endif

typedef struct operands {
    const float *a, *b;
    float *c;
    size_t a_stride, b_stride, c_stride, depth;
    bool accumulates;
} operands;

INLINE void multiply_block(operands block, bool transposes_a, size_t rows, size_t vectors) {
    floats sums[BLOCK_ROWS][BLOCK_VECTORS] = {};
    if (block.accumulates) {
        UNROLLED
        for (size_t row = 0; row < rows; row++) {
            UNROLLED
            for (size_t i = 0; i < vectors; i++) {
                sums[row][i] = load(block.c + row * block.c_stride + i * LANES);
            }
        }
    }
    size_t row_step = transposes_a ? 1 : block.a_stride;
    const float *a = block.a;
    const float *b = block.b;
#pragma GCC unroll 2
    for (size_t k = block.depth; k > 0; k--) {
        floats b_row[BLOCK_VECTORS];
        UNROLLED
        for (size_t i = 0; i < vectors; i++) {
            b_row[i] = load(b + i * LANES);
        }
        UNROLLED
        for (size_t row = 0; row < rows; row++) {
            floats factor = splat(a[row * row_step]);
            UNROLLED
            for (size_t i = 0; i < vectors; i++) {
                sums[row][i] += factor * b_row[i];
            }
        }
        a += transposes_a ? block.a_stride : 1;
        b += block.b_stride;
    }
    UNROLLED
    for (size_t row = 0; row < rows; row++) {
        UNROLLED
        for (size_t i = 0; i < vectors; i++) {
            store(block.c + row * block.c_stride + i * LANES, sums[row][i]);
        }
    }
}

/* `width` is a multiple of ORI_PAD. Only AVX-512's blocks are wider than that. */
INLINE void multiply_rows(operands block, bool transposes_a, size_t rows, size_t width) {
    constexpr size_t BLOCK_COLUMNS = BLOCK_VECTORS * LANES;
    for (; width >= BLOCK_COLUMNS; width -= BLOCK_COLUMNS) {
        multiply_block(block, transposes_a, rows, BLOCK_VECTORS);
        block.b += BLOCK_COLUMNS;
        block.c += BLOCK_COLUMNS;
    }
    if (BLOCK_COLUMNS > ORI_PAD && width == (size_t)3 * LANES) {
        multiply_block(block, transposes_a, rows, ori_min(3, BLOCK_VECTORS));
    } else if (BLOCK_COLUMNS > ORI_PAD && width == (size_t)2 * LANES) {
        multiply_block(block, transposes_a, rows, 2);
    } else if (BLOCK_COLUMNS > ORI_PAD && width) {
        multiply_block(block, transposes_a, rows, 1);
    }
}

INLINE void multiply(operands block, bool transposes_a, size_t row_count, size_t width) {
    while (row_count) {
        /* Fewer than 4 rows have too few sums to hide the latency of a multiply-add. */
        size_t rows = row_count % BLOCK_ROWS == 0 || row_count >= 14 || row_count == 10 ? BLOCK_ROWS
                      : row_count >= 4 ? 4
                                       : ori_min(row_count, 2);
        if (rows == BLOCK_ROWS) {
            multiply_rows(block, transposes_a, BLOCK_ROWS, width);
        } else if (rows == 4) {
            multiply_rows(block, transposes_a, 4, width);
        } else if (rows == 2) {
            multiply_rows(block, transposes_a, 2, width);
        } else {
            multiply_rows(block, transposes_a, 1, width);
        }
        row_count -= rows;
        block.a += rows * (transposes_a ? 1 : block.a_stride);
        block.c += rows * block.c_stride;
    }
}

void ISA_SYMBOL(multiply_tile)(const ori_matrix *a, bool transposes_a, const float *b,
                               size_t b_stride, const ori_matrix *c, bool accumulate) {
    operands block = {
        a->data,   b, c->data, a->stride, b_stride, c->stride, transposes_a ? a->rows : a->columns,
        accumulate};
    if (transposes_a) {
        multiply(block, true, c->rows, ori_padded(c->columns));
    } else {
        multiply(block, false, c->rows, ori_padded(c->columns));
    }
}
