/* Every instruction set of kernels that this CPU runs, against double precision: on odd sizes, at
 * unaligned addresses, with guard values around each matrix, and on infinities and NaN. */
#include "harness.h"

static double function_at(ori_function function, double parameter, double z) {
    switch (function) {
    case ORI_RELU:
        return fmax(z, 0);
    case ORI_LEAKY_RELU:
        return z > 0 ? z : parameter * z;
    case ORI_ELU:
        return z > 0 ? z : parameter * expm1(z);
    case ORI_GELU:
        return z * erfc(-z / M_SQRT2) / 2;
    case ORI_GELU_TANH:
        return z * (1 + tanh(sqrt(2 / M_PI) * (z + 0.044715 * z * z * z))) / 2;
    case ORI_SILU:
        return z / (1 + exp(-z));
    case ORI_SOFTPLUS:
        return fmax(z, 0) + log1p(exp(-fabs(z)));
    case ORI_TANH:
        return tanh(z);
    case ORI_SIGMOID:
        return 1 / (1 + exp(-z));
    default:
        return z;
    }
}

static void activations_and_slopes_match_their_formulas(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_activation f = {(ori_function)(round % (ORI_SIGMOID + 1)), 0.3F};
        ori_matrix z = make_any(round < ROUNDS / 2 ? 4 : 120);
        ori_matrix bias = make(1, z.columns, 1);
        ori_matrix y = make_like(&z, 1);
        ori_matrix dy = make_like(&z, 1);
        ori_matrix dz = make_like(&z, 1);
        double first = (double)z.data[0] + bias.data[0];
        double absmax = ori_absmax_to_float(kernels->activate(f, &z, bias.data, y.data));
        double slope_peak = ori_absmax_to_float(kernels->activation_backward(
            f, &dy, ori_needs_input(f.function) ? z.data : y.data, dz.data));
        assert_close(z.data[0], first, 1e-6);
        EACH_PLACE(z) {
            double x = z.data[at];
            double step = fmin(1e-5, fabs(x) / 2);
            double slope = (function_at(f.function, f.parameter, x + step) -
                            function_at(f.function, f.parameter, x - step)) /
                           (2 * step);
            assert_close(y.data[at], function_at(f.function, f.parameter, x), 1e-6);
            assert_close(dz.data[at], dy.data[at] * slope, 5e-6);
            assert_true(fabsf(y.data[at]) <= absmax && fabsf(dz.data[at]) <= slope_peak);
        }
        RELEASE(z, bias, y, dy, dz);
    }
}

static void no_activation_hides_an_infinity_or_nan(void **state) {
    (void)state;
    const float bad[] = {INFINITY, -INFINITY, NAN};
    for (size_t round = 0; round < COUNT(bad) * (ORI_SIGMOID + 1); round++) {
        ori_matrix z = make_any(1);
        ori_row(&z, z.rows - 1)[z.columns - 1] = bad[round % COUNT(bad)];
        ori_activation f = {(ori_function)(round / COUNT(bad)), 0.3F};
        assert_false(ori_absmax_is_finite(kernels->activate(f, &z, NULL, z.data)));
        check_guards_and_free(z);
    }
}

static void softmax_and_its_entropy_match_their_formulas(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_matrix z = make_any(round % 2 ? 3 : 300);
        ori_matrix p = make_like(&z, 1);
        ori_matrix targets = make_like(&z, 0);
        ori_matrix dp = make_like(&z, 1);
        ori_matrix dz = make_like(&z, 1);
        ori_matrix slope = make_like(&z, 1);
        ori_matrix shares = make(1, z.rows, 1);
        double sums[80];
        for (size_t row = 0; row < z.rows; row++) {
            ori_row(&targets, row)[ori_min(row, z.columns - 1)] = 1;
            shares.data[row] = fabsf(shares.data[row]);
        }
        kernels->softmax(&z, p.data);
        kernels->softmax_backward(&dp, p.data, dz.data);
        kernels->softmax_entropy(
            &(ori_loss_batch){p, z.data, targets.data, slope.data, shares.data, sums});
        double loss = 0;
        for (size_t row = 0; row < z.rows; row++) {
            size_t start = row * z.stride;
            double total = 0;
            double mean = 0;
            for (size_t at = start; at < start + z.columns; at++) {
                total += exp((double)z.data[at]);
                mean += (double)p.data[at] * dp.data[at];
            }
            for (size_t at = start; at < start + z.columns; at++) {
                double expected = exp((double)z.data[at]) / total;
                assert_close(p.data[at], expected, 1e-6);
                assert_close(dz.data[at], expected * (dp.data[at] - mean), 1e-6);
                assert_close(slope.data[at], shares.data[row] * (expected - targets.data[at]),
                             1e-6);
            }
            loss += shares.data[row] * (log(total) - z.data[start + ori_min(row, z.columns - 1)]);
        }
        assert_close(sums[0], loss, 1e-5);
        RELEASE(z, p, targets, dp, dz, slope, shares);
    }
}

static void distances_match_their_formulas(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_distance kind = (ori_distance)(round % (ORI_LOGISTIC + 1));
        ori_matrix y = make_any(1);
        ori_matrix z = make_like(&y, 100);
        ori_matrix targets = make_like(&y, 1);
        ori_matrix slope = make_like(&y, 1);
        ori_matrix shares = make(1, y.rows, 0.01);
        double sums[80];
        double expected[80] = {0};
        ori_loss_batch batch = {y, z.data, targets.data, slope.data, shares.data, sums};
        assert_true(ori_absmax_is_finite(kernels->distance(kind, 0.5F, &batch)));
        EACH_PLACE(y) {
            double e = (double)y.data[at] - targets.data[at];
            const double losses[] = {
                e * e, fabs(e), fabs(e) < 0.5 ? e * e / 2 : fabs(e) / 2 - 0.125,
                function_at(ORI_SOFTPLUS, 0, z.data[at]) - (double)z.data[at] * targets.data[at]};
            const double slopes[] = {2 * e, copysign(1, e), fmax(-0.5, fmin(0.5, e)), e};
            expected[at % y.stride] += shares.data[at / y.stride] * losses[kind];
            assert_close(slope.data[at] / shares.data[at / y.stride], slopes[kind], 1e-6);
        }
        for (size_t i = 0; i < y.columns; i++) {
            assert_close(sums[i], expected[i], 1e-5);
        }
        y.data[0] = NAN;
        assert_true(!ori_absmax_is_finite(kernels->distance(kind, 0.5F, &batch)) || isnan(sums[0]));
        RELEASE(y, z, targets, slope, shares);
    }
}

static double updated(const ori_update *u, double gradient, double w, double m, double v) {
    double g = u->scale * gradient + u->l2 * w;
    double d = sqrt(u->keep2 * v + u->gain2 * g * g) + u->eps;
    const double results[] = {
        [ORI_STORE] = gradient,
        [ORI_ADD] = w + gradient,
        [ORI_PLAIN] = u->shrink * w - u->rate * gradient,
        [ORI_MOMENTUM] = w - u->rate * (u->gain1 * g + u->gain2 * (u->keep1 * m + g)),
        [ORI_RMS] = w - u->rate * g / d,
        [ORI_RMS_MOMENTUM] = w - u->rate * (u->keep1 * m + g / d),
        [ORI_ADAM] = u->shrink * w - u->rate * (u->keep1 * m + u->gain1 * g) / d,
    };
    return results[u->rule];
}

static void update_rules_match_their_formulas(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        size_t width = ORI_PAD * random_size(&seed, 1, 4);
        size_t repeats = round % 2 ? random_size(&seed, 1, 9) : 1;
        ori_matrix w = make(1, width * repeats, 1);
        ori_matrix m = make_like(&w, 1);
        ori_matrix v = make_like(&w, 1);
        ori_matrix values = make(1, width, 1);
        ori_matrix factors = make(1, repeats, 1);
        ori_update update = {(ori_rule)(round % (ORI_ADAM + 1)), w.data, m.data, v.data};
        float *const settings[] = {&update.rate,   &update.scale, &update.l2,
                                   &update.shrink, &update.keep1, &update.gain1,
                                   &update.keep2,  &update.gain2, &update.eps};
        for (size_t i = 0; i < COUNT(settings); i++) {
            *settings[i] = (float)random_between(&seed, 0.1, 1);
        }
        double expected[64 * 9];
        for (size_t i = 0; i < w.columns; i++) {
            double g = values.data[i % width] * (round % 2 ? factors.data[i / width] : 1.0);
            v.data[i] = i % 5 ? fabsf(v.data[i]) : 0;
            expected[i] = updated(&update, g, w.data[i], m.data[i], v.data[i]);
        }
        kernels->update(&update, &(ori_gradient_run){0, values.data, width,
                                                     round % 2 ? factors.data : NULL, repeats});
        for (size_t i = 0; i < w.columns; i++) {
            assert_close(w.data[i], expected[i], 2e-6);
        }
        RELEASE(w, m, v, values, factors);
    }
}

static void row_products_match_naive_sums(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        size_t width = ORI_PAD * random_size(&seed, 1, 4);
        size_t count = random_size(&seed, 1, 70);
        ori_matrix panel = make(1, count * width, 1);
        ori_matrix x = make(1, count, 1);
        ori_matrix dx = make(1, count, 0);
        ori_matrix y = make(1, width, 1);
        kernels->row_times_matrix(x.data, 1, &(ori_matrix){panel.data, count, width, width},
                                  y.data);
        kernels->panel_times_row(panel.data, y.data, count, width, dx.data);
        double forward[64] = {0};
        double backward[80] = {0};
        double squares = 0;
        for (size_t i = 0; i < count * width; i++) {
            forward[i % width] += (double)x.data[i / width] * panel.data[i];
            backward[i / width] += (double)y.data[i % width] * panel.data[i];
            squares += (double)panel.data[i] * panel.data[i];
        }
        for (size_t i = 0; i < width; i++) {
            assert_close(y.data[i], forward[i], 1e-5);
        }
        for (size_t i = 0; i < ori_padded(count); i++) {
            assert_close(dx.data[i], backward[i], 2e-5);
        }
        assert_close(kernels->sum_squares(panel.data, count * width), squares, 1e-5);
        RELEASE(panel, x, dx, y);
    }
}

static void column_products_match_naive_sums(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_matrix x = make_any(1);
        ori_matrix w = make(1, x.columns, 1);
        ori_matrix z = make(x.rows, 1, 1);
        ori_matrix dx = make_like(&x, 1);
        kernels->matrix_times_column(&x, w.data, &z);
        kernels->column_times_row(&z, w.data, &dx);
        double dots[80] = {0};
        EACH_PLACE(x) {
            dots[at / x.stride] += (double)x.data[at] * w.data[at % x.stride];
            assert_true(dx.data[at] == *ori_row(&z, at / x.stride) * w.data[at % x.stride]);
        }
        for (size_t i = 0; i < x.rows * ORI_PAD; i++) {
            assert_close(ori_row(&z, i / ORI_PAD)[i % ORI_PAD], i % ORI_PAD ? 0 : dots[i / ORI_PAD],
                         1e-5);
        }
        kernels->copy(&x, &dx, true);
        EACH_PLACE(x) {
            assert_close(dx.data[at],
                         *ori_row(&z, at / x.stride) * w.data[at % x.stride] + x.data[at], 1e-6);
        }
        RELEASE(x, w, z, dx);
    }
}

static void sealing_zeroes_the_padding_and_finds_the_peak_of_the_rest(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_matrix x = make_any(1);
        x.data[x.columns - 1] = (float[]){0, -2, INFINITY, NAN}[round % 4];
        ori_absmax expected = 0;
        EACH_PLACE(x) {
            expected = ori_absmax_merge(expected, ori_absmax_from_float(x.data[at]));
        }
        float *last = ori_row(&x, x.rows - 1);
        for (size_t i = x.columns; i < ori_padded(x.columns); i++) {
            last[i] = i % 2 ? NAN : 9;
        }
        assert_int_equal(kernels->zero_padding(&x), expected);
        assert_int_equal(kernels->zero_padding(&x), expected);
        for (size_t i = x.columns; i < ori_padded(x.columns); i++) {
            assert_true(last[i] == 0);
        }
        RELEASE(x);
    }
}

static void transposes_sums_and_masks_keep_their_places(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_matrix from = make_any(1);
        ori_matrix to = make(ori_padded(from.columns), from.rows, 1);
        ori_matrix sums = make(1, from.columns, 1);
        ori_matrix dropped = make_like(&from, 1);
        ori_matrix again = make_like(&from, 1);
        kernels->transpose(&from, to.data, to.stride);
        kernels->row_times_matrix(&(float){1}, 0, &from, sums.data);
        kernels->drop(&from, dropped.data, 0.25F, seed, 0);
        ori_matrix last = ori_rows(&from, from.rows - 1, 1);
        kernels->drop(&last, again.data, 0.25F, seed, (from.rows - 1) * from.stride);
        assert_memory_equal(again.data, ori_row(&dropped, from.rows - 1), 4 * from.columns);

        double expected[80] = {0};
        double zeros = 0;
        EACH_PLACE(from) {
            assert_true(ori_row(&to, at % from.stride)[at / from.stride] == from.data[at]);
            expected[at % from.stride] += from.data[at];
            zeros += dropped.data[at] == 0;
            assert_close(dropped.data[at], dropped.data[at] == 0 ? 0 : from.data[at] / 0.75, 1e-6);
        }
        double count = (double)(from.rows * from.columns);
        assert_true(fabs(zeros - count / 4) <= 4 * sqrt(count * 3 / 16));
        for (size_t i = 0; i < from.columns; i++) {
            assert_close(sums.data[i], expected[i], 1e-5);
        }
        RELEASE(from, to, sums, dropped, again);
    }
}

/* The array ends with its last value, so that a sanitizer sees any read past it. */
static ori_array make_array(nn_type type, size_t rows, size_t columns) {
    size_t count = (rows - 1) * (columns + 1) + columns;
    void *data = malloc(count * ori_type_size(type));
    for (size_t i = 0; i < count; i++) {
        double value = random_between(&seed, 0, 256);
        if (type == NN_U8) {
            ((uint8_t *)data)[i] = (uint8_t)value;
        } else if (type == NN_F32) {
            ((float *)data)[i] = (float)value;
        } else {
            ((double *)data)[i] = value;
        }
    }
    return (ori_array){data, type, rows, columns, columns + 1};
}

static void gathers_scale_and_reorder_any_type(void **state) {
    (void)state;
    for (int round = 0; round < 3 * ROUNDS; round++) {
        ori_matrix to = make_any(1);
        ori_array array = make_array((nn_type)(NN_U8 + round % 3), to.rows, to.columns);
        uint32_t order[80 + ORI_LOOKAHEAD] = {0};
        double centers[80];
        double gains[80];
        for (size_t i = 0; i < 80; i++) {
            order[i] = (uint32_t)(to.rows - 1 - ori_min(i, to.rows - 1));
            centers[i] = round % 2 ? random_between(&seed, 0, 256) : 0;
            gains[i] = round % 2 ? random_between(&seed, 0, 1) : 1;
        }
        ori_source source = {&array, order, 0, round % 2 ? centers : NULL, gains};
        float absmax = ori_absmax_to_float(kernels->gather(&source, &to));
        float largest = 0;
        EACH_PLACE(to) {
            size_t column = at % to.stride;
            double value = ori_array_at(&array, order[at / to.stride], column);
            assert_true(to.data[at] == (float)((value - centers[column]) * gains[column]));
            largest = fmaxf(largest, fabsf(to.data[at]));
        }
        assert_true(absmax == largest);
        if (array.type == NN_F32) {
            ((float *)ori_array_row(&array, to.rows - 1))[to.columns - 1] =
                round % 4 ? NAN : INFINITY;
            assert_false(ori_absmax_is_finite(kernels->gather(&source, &to)));
        }
        free((void *)array.data);
        check_guards_and_free(to);
    }
}

static void column_sums_match_naive_ones(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_array array = make_array((nn_type)(NN_U8 + round % 3), 2, random_size(&seed, 1, 70));
        double figures[8][70] = {{0}};
        for (size_t i = 0; i < array.columns; i++) {
            figures[0][i] = INFINITY;
            figures[2][i] = 100;
            figures[3][i] = 0.5;
        }
        ori_column_sums sums = {figures[0], figures[1], figures[2], figures[3],
                                figures[4], figures[5], figures[6], figures[7]};
        ori_row_group group = {array.type, array.columns};
        size_t counted = (size_t)round % ORI_GROUP_ROWS;
        for (size_t i = 0; i < ORI_GROUP_ROWS; i++) {
            group.rows[i] = ori_array_row(&array, i == counted);
        }
        group.weights[counted] = 3;
        kernels->widen_ranges(&group, &sums);
        kernels->add_moments(&group, &sums);
        double scaled[71] = {0};
        kernels->add_scaled(scaled, 2, sums.low, array.columns);
        assert_true(scaled[array.columns] == 0);
        for (size_t i = 0; i < array.columns; i++) {
            double other = ori_array_at(&array, 0, i);
            double value = ori_array_at(&array, 1, i);
            assert_true(sums.low[i] == fmin(other, value) && sums.high[i] == fmax(other, value));
            assert_true(scaled[i] == 2 * sums.low[i]);
            assert_close(sums.sum[i], 1.5 * (value - 100), 1e-12);
            assert_close(sums.squares[i], 0.75 * (value - 100) * (value - 100), 1e-12);
            assert_close(sums.weight_low[i], value <= other ? 3 : 0, 0);
            assert_close(sums.weight_high[i], value >= other ? 3 : 0, 0);
        }
        free((void *)array.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(activations_and_slopes_match_their_formulas),
        cmocka_unit_test(no_activation_hides_an_infinity_or_nan),
        cmocka_unit_test(softmax_and_its_entropy_match_their_formulas),
        cmocka_unit_test(distances_match_their_formulas),
        cmocka_unit_test(update_rules_match_their_formulas),
        cmocka_unit_test(row_products_match_naive_sums),
        cmocka_unit_test(column_products_match_naive_sums),
        cmocka_unit_test(sealing_zeroes_the_padding_and_finds_the_peak_of_the_rest),
        cmocka_unit_test(transposes_sums_and_masks_keep_their_places),
        cmocka_unit_test(gathers_scale_and_reorder_any_type),
        cmocka_unit_test(column_sums_match_naive_ones),
    };
    return run_on_every_isa(tests, COUNT(tests));
}
