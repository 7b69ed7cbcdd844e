/* Winograd's transforms, in every instruction set, against the convolution that they stand for. */
#include "harness.h"

enum {
    PLANES = 16
};

static void transform(ori_transform kind, const ori_matrix *square, const ori_matrix *planes) {
    float *cells[PLANES];
    for (size_t i = 0; i < square->rows; i++) {
        cells[i] = ori_row(square, i);
    }
    kernels->transform(kind, cells, planes->data, planes->stride, planes->columns);
}

static ori_matrix planes_of(ori_transform kind, const ori_matrix *square) {
    ori_matrix planes = make(PLANES, square->columns, 1);
    transform(kind, square, &planes);
    return planes;
}

/* Takes the product of two squares' planes back to a third square. */
static void combine(const ori_matrix *one, const ori_matrix *other, ori_transform kind,
                    const ori_matrix *square) {
    ori_matrix product = make_like(one, 0);
    EACH_PLACE(product) {
        product.data[at] = one->data[at] * other->data[at];
    }
    transform(kind, square, &product);
    RELEASE(product);
}

static void a_tile_and_its_gradients_match_the_convolution(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        size_t count = random_size(&seed, 1, 70);
        ori_matrix x = make(16, count, 1);
        ori_matrix taps = make(9, count, 1);
        ori_matrix dy = make(4, count, 1);
        ori_matrix planes[] = {planes_of(ORI_FROM_INPUTS, &x), planes_of(ORI_FROM_TAPS, &taps),
                               planes_of(ORI_FROM_OUTPUTS, &dy)};
        ori_matrix y = make_like(&dy, 1);
        ori_matrix dtaps = make_like(&taps, 1);
        ori_matrix dx = make_like(&x, 0);
        kernels->copy(&x, &dx, false); /* the gradient is added to what is there */
        combine(&planes[0], &planes[1], ORI_TO_OUTPUTS, &y);
        combine(&planes[0], &planes[2], ORI_TO_TAPS, &dtaps);
        combine(&planes[1], &planes[2], ORI_ONTO_INPUTS, &dx);

        for (size_t i = 0; i < ori_padded(count); i++) {
            double outputs[4] = {0};
            double tap_sums[9] = {0};
            double input_sums[16] = {0};
            for (size_t pair = 0; pair < COUNT(outputs) * COUNT(tap_sums); pair++) {
                size_t index = pair / 9;
                size_t tap = pair % 9;
                size_t pixel = (index / 2 + tap / 3) * 4 + index % 2 + tap % 3;
                outputs[index] += (double)ori_row(&x, pixel)[i] * ori_row(&taps, tap)[i];
                tap_sums[tap] += (double)ori_row(&x, pixel)[i] * ori_row(&dy, index)[i];
                input_sums[pixel] += (double)ori_row(&taps, tap)[i] * ori_row(&dy, index)[i];
            }
            for (size_t cell = 0; cell < 16; cell++) {
                assert_close(ori_row(&y, cell % 4)[i], outputs[cell % 4], 1e-5);
                assert_close(ori_row(&dtaps, cell % 9)[i], tap_sums[cell % 9], 1e-5);
                assert_close(ori_row(&dx, cell)[i], ori_row(&x, cell)[i] + input_sums[cell], 1e-5);
            }
        }
        RELEASE(x, taps, dy, planes[0], planes[1], planes[2], y, dtaps, dx);
    }
}

static void an_infinity_or_nan_shows_in_its_own_channel_alone(void **state) {
    (void)state;
    static const struct {
        size_t cells;
        ori_transform kind;
        bool inward;
    } cases[] = {{16, ORI_FROM_INPUTS, true}, {16, ORI_ONTO_INPUTS, false},
                 {4, ORI_FROM_OUTPUTS, true}, {4, ORI_TO_OUTPUTS, false},
                 {9, ORI_FROM_TAPS, true},    {9, ORI_TO_TAPS, false}};
    const float bad[] = {INFINITY, -INFINITY, NAN};
    for (size_t round = 0; round < COUNT(cases) * PLANES; round++) {
        size_t count = random_size(&seed, 1, 70);
        size_t channel = random_size(&seed, 0, count - 1);
        ori_matrix square = make(cases[round / PLANES].cells, count, 1);
        ori_matrix planes = make(PLANES, count, 1);
        ori_matrix from = cases[round / PLANES].inward ? square : planes;
        ori_matrix to = cases[round / PLANES].inward ? planes : square;
        ori_row(&from, round % from.rows)[channel] = bad[round % COUNT(bad)];
        transform(cases[round / PLANES].kind, &square, &planes);
        bool shown = false;
        EACH_PLACE(to) {
            assert_true(isfinite(to.data[at]) || at % to.stride == channel);
            shown |= !isfinite(to.data[at]);
        }
        assert_true(shown);
        RELEASE(square, planes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tile_and_its_gradients_match_the_convolution),
        cmocka_unit_test(an_infinity_or_nan_shows_in_its_own_channel_alone),
    };
    return run_on_every_isa(tests, COUNT(tests));
}
