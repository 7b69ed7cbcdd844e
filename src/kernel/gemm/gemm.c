/* The plain GEMM, in tiles on the calling thread. */
#include "kernel/gemm/partition.h"

void ori_multiply_tiles(const ori_backend *backend, const ori_route *route, const ori_matrix *a,
                        bool transposes_a, const ori_matrix *b, const ori_matrix *c,
                        bool accumulate) {
    size_t depth = transposes_a ? a->rows : a->columns;
    size_t block_depth = ori_choose_block_size(depth, route->tile_depth);
    size_t tile_rows = ori_choose_even_block_size(c->rows, route->tile_rows);
    for (size_t column = 0; column < c->columns; column += ORI_PANEL) {
        for (size_t k = 0; k < depth; k += block_depth) {
            for (size_t row = 0; row < c->rows; row += tile_rows) {
                ori_matrix block = transposes_a ? ori_block(a, k, block_depth, row, tile_rows)
                                                : ori_block(a, row, tile_rows, k, block_depth);
                ori_matrix tile = ori_block(c, row, tile_rows, column, ORI_PANEL);
                ori_multiply_tile(backend, route, &block, transposes_a, ori_row(b, k) + column,
                                  b->stride, &tile, accumulate || k > 0);
            }
        }
    }
}

void ori_gemm(const ori_backend *backend, const ori_matrix *a, bool transposes_a,
              const ori_matrix *b, const ori_matrix *c, bool accumulate) {
    const ori_route *route =
        ori_get_route(backend->routing, c->rows, c->columns, transposes_a ? a->rows : a->columns);
    ori_multiply_tiles(backend, route, a, transposes_a, b, c, accumulate);
}
