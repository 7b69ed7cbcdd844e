/* The GEMM microkernel, in every instruction set, against double precision. */
#include "harness.h"

static float get_element(const ori_matrix *a, bool transposes, size_t row, size_t k) {
    return transposes ? ori_row(a, k)[row] : ori_row(a, row)[k];
}

static void a_tile_is_the_product_for_every_shape(void **) {
    for (size_t round = 0; round < (size_t)8 * ROUNDS; round++) {
        bool transposes = round & 1;
        bool accumulates = round & 2;
        ori_matrix c = make(round / 4 % 70 + 1, random_size(&seed, 1, 64), 1);
        size_t depth = random_size(&seed, 1, 40);
        ori_matrix a = transposes ? make(depth, c.rows, 1) : make(c.rows, depth, 1);
        ori_matrix b = make(depth, c.columns, 1);
        ori_matrix before = make_like(&c, 0);
        kernels->copy(&c, &before, false);
        kernels->multiply_tile(&a, transposes, b.data, b.stride, &c, accumulates);
        EACH_PLACE(c) {
            double expected = accumulates ? before.data[at] : 0;
            for (size_t k = 0; k < depth; k++) {
                expected += (double)get_element(&a, transposes, at / c.stride, k) *
                            ori_row(&b, k)[at % c.stride];
            }
            assert_close(c.data[at], expected, 1e-5);
        }
        RELEASE(a, b, c, before);
    }
}

static void a_row_has_the_same_bits_wherever_it_lies_in_a_tile(void **) {
    ori_matrix a = make(23, 50, 1);
    ori_matrix b = make(a.columns, 40, 1);
    ori_matrix c = make(a.rows, b.columns, 0);
    ori_matrix alone = make(1, b.columns, 0);
    kernels->multiply_tile(&a, false, b.data, b.stride, &c, false);
    for (size_t row = 0; row < a.rows; row++) {
        ori_matrix a_row = ori_rows(&a, row, 1);
        kernels->multiply_tile(&a_row, false, b.data, b.stride, &alone, false);
        assert_memory_equal(alone.data, ori_row(&c, row), b.columns * sizeof(float));
    }
    RELEASE(a, b, c, alone);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tile_is_the_product_for_every_shape),
        cmocka_unit_test(a_row_has_the_same_bits_wherever_it_lies_in_a_tile),
    };
    return run_on_every_isa(tests, COUNT(tests));
}
