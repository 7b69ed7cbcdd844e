/* The kernels for windows and norms, in every instruction set, against double precision. */
#include "harness.h"

static const float BAD[] = {INFINITY, -INFINITY, NAN};

static ori_window make_window(bool pools, int round) {
    ori_window window = {.channels = round % 4 ? random_size(&seed, 1, 35) : 1};
    for (size_t axis = 0; axis < 2; axis++) {
        bool usual = round % 4 < 2 && round % 8 < 4; /* these have loops of their own */
        size_t size = window.size[axis] = usual ? 3U - pools : random_size(&seed, 1, 4);
        window.stride[axis] = usual ? 1U + pools : random_size(&seed, 1, 3);
        window.dilation[axis] = usual || pools ? 1 : random_size(&seed, 1, 3);
        window.before[axis] = usual ? 0 : random_size(&seed, 0, size / 2);
        size_t span = (size - 1) * window.dilation[axis] + 1;
        window.in[axis] = span + random_size(&seed, 0, 3) * (1 + usual);
        window.padded[axis] = window.in[axis] + 2 * window.before[axis];
        window.out[axis] = (window.padded[axis] - span) / window.stride[axis] + 1;
    }
    return window;
}

/* The line, or the column, of the padded input that a tap covers at one of the output's positions.
 */
static size_t get_padded_coordinate(const ori_window *window, size_t axis, size_t index,
                                    size_t tap) {
    return (axis ? index % window->out[1] : index / window->out[1]) * window->stride[axis] +
           (axis ? tap % window->size[1] : tap / window->size[1]) * window->dilation[axis];
}

static void patches_are_copied_from_their_places_and_added_back(void **state) {
    (void)state;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        ori_window window = make_window(false, round);
        size_t channels = window.channels;
        size_t positions = window.out[0] * window.out[1];
        size_t first = random_size(&seed, 0, positions - 1);
        ori_matrix padded_input =
            make(1, window.padded[0] * window.padded[1] * channels + ORI_PAD, 1);
        ori_matrix patches = make(random_size(&seed, 1, positions - first),
                                  window.size[0] * window.size[1] * channels, 1);

        /* A patch may spill less than a vector into the room after the last. */
        ori_matrix room = make(1, patches.rows * patches.stride + ORI_PAD, 1);
        ori_matrix copied = {room.data, patches.rows, patches.columns, patches.stride};
        ori_matrix folded = make_like(&padded_input, 0);
        double *sums = test_calloc(padded_input.columns, sizeof *sums);
        kernels->unfold(&window, padded_input.data, first, &copied);
        kernels->fold(&window, folded.data, first, &patches);
        EACH_PLACE(patches) {
            size_t index = first + at / patches.stride;
            size_t tap = at % patches.stride / channels;
            size_t pixel = get_padded_coordinate(&window, 0, index, tap) * window.padded[1] +
                           get_padded_coordinate(&window, 1, index, tap);
            size_t source = pixel * channels + at % patches.stride % channels;
            assert_true(copied.data[at] == padded_input.data[source]);
            sums[source] += patches.data[at];
        }
        EACH_PLACE(folded) {
            assert_close(folded.data[at], sums[at], 1e-6);
        }
        test_free(sums);
        RELEASE(padded_input, patches, room, folded);
    }
}

/* Returns one output, and adds its gradient to `dx`. */
static double pool_at(const ori_window *window, bool largest, const ori_matrix *x, size_t at,
                      double dy, double *dx) {
    size_t taps = window->size[0] * window->size[1];
    size_t best = SIZE_MAX;
    double mean = 0;
    for (size_t tap = 0; tap < taps; tap++) {
        size_t down = get_padded_coordinate(window, 0, at / x->stride, tap) - window->before[0];
        size_t across = get_padded_coordinate(window, 1, at / x->stride, tap) - window->before[1];
        if (down < window->in[0] && across < window->in[1]) {
            size_t source = (down * window->in[1] + across) * x->stride + at % x->stride;
            best = best == SIZE_MAX || x->data[source] > x->data[best] ? source : best;
            mean += x->data[source] / (double)taps;
            dx[source] += largest ? 0 : dy / (double)taps;
        }
    }
    dx[best] += largest ? dy : 0;
    return largest ? x->data[best] : mean;
}

static void pooling_matches_naive_loops_and_a_tie_goes_to_the_first(void **state) {
    (void)state;
    for (int round = 0; round < 2 * ROUNDS; round++) {
        bool largest = round < ROUNDS;
        ori_window window = make_window(true, round);
        ori_matrix x = make(window.in[0] * window.in[1], window.channels, 3);
        ori_matrix y = make(window.out[0] * window.out[1], window.channels, 1);
        ori_matrix dy = make_like(&y, 1);
        ori_matrix dx = make_like(&x, 1);
        EACH_PLACE(x) {
            x.data[at] = round % 3 ? x.data[at] : floorf(x.data[at]);
        }
        ori_matrix chosen = make_like(&y, 1);
        float *argmax = largest ? chosen.data : NULL;
        double absmax = ori_absmax_to_float(kernels->pool(&window, largest, &x, y.data, argmax));
        double back = ori_absmax_to_float(kernels->pool_backward(&window, argmax, dy.data, &dx));
        double *sums = test_calloc(x.rows * x.stride, sizeof *sums);
        EACH_PLACE(y) {
            assert_close(y.data[at], pool_at(&window, largest, &x, at, dy.data[at], sums), 1e-6);
            assert_true(fabsf(y.data[at]) <= absmax);
        }
        EACH_PLACE(dx) {
            assert_close(dx.data[at], sums[at], 1e-6);
            assert_true(fabsf(dx.data[at]) <= back);
        }
        dy.data[dy.columns - 1] = BAD[round % 3];
        assert_false(ori_absmax_is_finite(kernels->pool_backward(&window, argmax, dy.data, &dx)));
        for (size_t i = 0; i < x.rows * x.stride; i++) { /* it clears whole strides */
            dx.data[i] = i % x.stride < ori_padded(x.columns) ? 0 : GUARD;
        }
        test_free(sums);
        RELEASE(x, y, dy, dx, chosen);
    }
}

static void check_normalised_row(const ori_matrix *x, size_t row, const float *gain,
                                 const float *const results[3], double *sums) {
    size_t width = ori_padded(x->columns);
    const float *in = ori_row(x, row);
    const float *y = results[0] + row * x->stride;
    const float *dy = results[1] + row * x->stride;
    const float *dx = results[2] + row * x->stride;
    double count = (double)x->columns;
    double mean = 0;
    double variance = 0;
    double total = 0;
    double slope = 0;
    for (size_t i = 0; i < x->columns; i++) {
        mean += in[i] / count;
    }
    for (size_t i = 0; i < x->columns; i++) {
        variance += (in[i] - mean) * (in[i] - mean) / count;
        total += (double)dy[i] * gain[i] / count;
        slope += (double)dy[i] * gain[i] * (in[i] - mean) / count;
    }
    double scale = 1 / sqrt(variance + 0.25);
    for (size_t i = 0; i < width; i++) {
        double unit = (in[i] - mean) * scale;
        double delta = ((double)dy[i] * gain[i] - total - unit * slope * scale) * scale;
        assert_close(y[i], unit * gain[i] + gain[width + i], 2e-6);
        assert_close(dx[i], i < x->columns ? delta : 0, 2e-6);
        sums[i] += dy[i] * unit;
        sums[width + i] += dy[i];
    }
}

static void rows_are_normalised_by_their_formula(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_matrix x = round % 4 ? make_any(3) : make(9, 32, 3);
        size_t width = ori_padded(x.columns);
        ori_matrix gain = make(1, width + x.columns, 1);
        ori_matrix sums = make(1, 2 * width, 0);
        ori_matrix y = make_like(&x, 1);
        ori_matrix dy = make_like(&x, 1);
        ori_matrix dx = make_like(&x, 1);
        memset(gain.data + x.columns, 0, (width - x.columns) * sizeof(float));
        ori_norm norm = {gain.data, gain.data + width, 0.25F};
        ori_norm learning = {norm.weight, norm.bias, norm.eps, sums.data, sums.data + width};
        kernels->normalize(&x, &norm, y.data);
        kernels->normalize_backward(&x, &learning, dy.data, NULL);
        kernels->normalize_backward(&x, &norm, dy.data, dx.data);
        double expected[160] = {0};
        for (size_t row = 0; row < x.rows; row++) {
            check_normalised_row(&x, row, gain.data, (const float *[]){y.data, dy.data, dx.data},
                                 expected);
        }
        EACH_PLACE(sums) {
            assert_close(sums.data[at], expected[at], 1e-5);
        }
        ori_row(&x, x.rows - 1)[x.columns - 1] = BAD[round % 3];
        assert_false(ori_absmax_is_finite(kernels->normalize(&x, &norm, y.data)));
        RELEASE(x, gain, sums, y, dy, dx);
    }
}

static void columns_are_measured_and_mapped_by_their_formulas(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_matrix x = make(random_size(&seed, 1, 200), random_size(&seed, 1, 70), 1);
        ori_matrix other = make_like(&x, 1);
        ori_matrix y = make_like(&x, 1);
        ori_matrix terms = make(4, x.columns, 1);
        ori_column_map map = {terms.data, ori_row(&terms, 1), ori_row(&terms, 2),
                              round % 2 ? other.data : NULL, ori_row(&terms, 3)};
        size_t width = ori_padded(x.columns);
        double sums[162] = {0};
        double expected[162] = {0};
        kernels->column_moments(&x, map.center, map.other, sums + 1);
        double absmax = ori_absmax_to_float(kernels->map_columns(&x, &map, y.data));
        EACH_PLACE(x) {
            size_t i = at % x.stride;
            double offset = (double)x.data[at] - map.center[i];
            double term = map.other ? other.data[at] : offset;
            expected[1 + i] += term;
            expected[1 + width + i] += term * offset;
            assert_close(y.data[at],
                         offset * map.gain[i] + map.shift[i] +
                             (map.other ? term * map.other_gain[i] : 0),
                         1e-6);
            assert_true(fabsf(y.data[at]) <= absmax);
        }
        for (size_t i = 0; i < COUNT(sums); i++) {
            assert_close(sums[i], expected[i], 1e-5);
        }
        ori_row(&x, x.rows - 1)[x.columns - 1] = BAD[round % 3];
        assert_false(ori_absmax_is_finite(kernels->map_columns(&x, &map, y.data)));
        RELEASE(x, other, y, terms);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patches_are_copied_from_their_places_and_added_back),
        cmocka_unit_test(pooling_matches_naive_loops_and_a_tie_goes_to_the_first),
        cmocka_unit_test(rows_are_normalised_by_their_formula),
        cmocka_unit_test(columns_are_measured_and_mapped_by_their_formulas),
    };
    return run_on_every_isa(tests, COUNT(tests));
}
