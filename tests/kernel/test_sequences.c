/* The kernels for sequences, in every instruction set, against double precision. */
#include "harness.h"

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

/* One unit: four gates from x, four from h, and the cell's or the hidden value before. */
enum {
    FROM_H = 4,
    BEFORE = 8,
    TERMS = 9
};

/* Returns the hidden value. `passed` gets what goes on to the next step beside it. */
static double unit(bool lstm, const double *terms, double *passed) {
    const double *b = terms + FROM_H;
    double first = logistic(terms[0] + b[0]);
    double keep = logistic(terms[1] + b[1]);
    double fresh = tanh(terms[2] + (lstm ? 1 : first) * b[2]);
    *passed = keep * terms[BEFORE] + (lstm ? first : 1 - keep) * fresh;
    return lstm ? logistic(terms[3] + b[3]) * tanh(*passed) : *passed;
}

static double slope(bool lstm, double *terms, size_t which, double dh, double carried) {
    double saved = terms[which];
    double difference = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        double passed = 0;
        terms[which] = saved + sign * 1e-6;
        double hidden = unit(lstm, terms, &passed);
        difference += sign * (dh * hidden + carried * passed);
    }
    terms[which] = saved;
    return difference / 2e-6;
}

static void check_cells(bool lstm, double size) {
    size_t rows = random_size(&seed, 1, 9);
    size_t width = ORI_PAD * random_size(&seed, 1, 3);
    size_t gates = 3 + lstm;
    ori_matrix from[2] = {make(rows, gates * width, size), make(rows, gates * width, 1)};
    ori_matrix to[2] = {make_like(from, 1), make_like(from, 1)};
    ori_matrix biases = make(2, gates * width, 1);
    ori_matrix memories = make(2, rows * ORI_CELL_MEMORY * width, 1);
    ori_matrix values = make(5, rows * width, 1); /* before, hidden, dh, carried and its copy */
    ori_cells step = {rows,
                      width,
                      from->stride,
                      from[0].data,
                      from[1].data,
                      biases.data,
                      ori_row(&biases, 1),
                      to[0].data,
                      to[!lstm].data,
                      values.data,
                      ori_row(&values, 1),
                      memories.data,
                      ori_row(&memories, 1),
                      ori_row(&values, 3)};
    const float *carried = memcpy(ori_row(&values, 4), step.carried, rows * width * sizeof(float));
    const float *hidden = step.hidden;
    double absmax = ori_absmax_to_float((lstm ? kernels->lstm : kernels->gru)(&step));
    step.hidden = ori_row(&values, 2);
    (lstm ? kernels->lstm_backward : kernels->gru_backward)(&step);
    for (size_t at = 0; at < rows * width; at++) {
        size_t start = at / width * step.stride + at % width;
        size_t memory = at / width * ORI_CELL_MEMORY * width + at % width;
        double terms[TERMS] = {[BEFORE] = lstm ? step.memory_before[memory] : step.before[at]};
        for (size_t i = 0; i < 2 * gates; i++) {
            terms[i % 2 * FROM_H + i / 2] = (double)from[i % 2].data[start + i / 2 * width] +
                                            ori_row(&biases, i % 2)[i / 2 * width + at % width];
        }
        double passed = 0;
        assert_close(hidden[at], unit(lstm, terms, &passed), 2e-6);
        assert_close(lstm ? step.memory[memory] : hidden[at], passed, 2e-6);
        assert_true(fabsf(hidden[at]) <= absmax);
        for (size_t i = 0; i < 2 * gates; i++) {
            assert_close((i % 2 ? step.to_h : step.to_x)[start + i / 2 * width],
                         slope(lstm, terms, i % 2 * FROM_H + i / 2, step.hidden[at], carried[at]),
                         3e-6);
        }
        assert_close(step.carried[at], slope(lstm, terms, BEFORE, step.hidden[at], carried[at]),
                     3e-6);
    }
    from->data[random_size(&seed, 0, from->columns - 1)] = NAN;
    assert_false(ori_absmax_is_finite((lstm ? kernels->lstm : kernels->gru)(&step)));
    RELEASE(from[0], from[1], to[0], to[1], biases, memories, values);
}

static void cells_and_their_slopes_match_their_formulas(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        check_cells(round % 2, round < ROUNDS / 2 ? 2 : 200);
    }
}

static void attention_is_a_softmax_up_to_each_querys_horizon(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_matrix scores = make_any(round % 4 < 2 ? 8 : 4000);
        ori_matrix dp = make_like(&scores, 1);
        ori_matrix p = make_like(&scores, 0);
        ori_matrix ds = make_like(&scores, 0);
        size_t horizon = round % 2 ? scores.rows : random_size(&seed, 0, scores.rows - 1);
        kernels->copy(&scores, &p, false);
        kernels->copy(&dp, &ds, false);
        kernels->attend(&p, 0.25F, horizon);
        kernels->attend_backward(&p, 0.25F, ds.data);
        for (size_t query = 0; query < p.columns; query++) {
            size_t end = ori_min(p.rows, horizon + query + 1) * p.stride;
            double top = -INFINITY;
            double total = 0;
            double mean = 0;
            for (size_t at = query; at < end; at += p.stride) {
                top = fmax(top, scores.data[at]);
            }
            for (size_t at = query; at < end; at += p.stride) {
                total += exp((scores.data[at] - top) / 4);
                mean += exp((scores.data[at] - top) / 4) * dp.data[at];
            }
            for (size_t at = query; at < p.rows * p.stride; at += p.stride) {
                double weight = at < end ? exp((scores.data[at] - top) / 4) / total : 0;
                assert_close(p.data[at], weight, at < end ? 1e-6 : 0);
                assert_close(ds.data[at], weight * (dp.data[at] - mean / total) / 4, 1e-6);
            }
        }
        scores.data[0] = round % 3 ? NAN : INFINITY;
        kernels->attend(&scores, 0.25F, horizon);
        assert_true(isnan(scores.data[0]));
        RELEASE(scores, dp, p, ds);
    }
}

static void pairs_of_rows_match_naive_sums(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        ori_matrix x = make(random_size(&seed, 2, 12), random_size(&seed, 1, 70), 1);
        ori_matrix dx = make_like(&x, 1);
        ori_matrix y = make(1, x.rows * (x.rows - 1) / 2, 1);
        ori_matrix dy = make_like(&y, 1);
        kernels->pair_dots(&x, y.data);
        double absmax = ori_absmax_to_float(kernels->pair_dots_backward(&x, dy.data, dx.data));
        double sums[12][70] = {{0}};
        for (size_t i = 0, pair = 0; i < x.rows; i++) {
            for (size_t k = i + 1; k < x.rows; k++, pair++) {
                double sum = 0;
                for (size_t column = 0; column < x.columns; column++) {
                    sum += (double)ori_row(&x, i)[column] * ori_row(&x, k)[column];
                    sums[i][column] += (double)dy.data[pair] * ori_row(&x, k)[column];
                    sums[k][column] += (double)dy.data[pair] * ori_row(&x, i)[column];
                }
                assert_close(y.data[pair], sum, 2e-6);
            }
        }
        EACH_PLACE(dx) {
            assert_close(dx.data[at], sums[at / x.stride][at % x.stride], 2e-6);
            assert_true(fabsf(dx.data[at]) <= absmax);
        }
        dy.data[dy.columns - 1] = round % 2 ? NAN : INFINITY;
        assert_false(ori_absmax_is_finite(kernels->pair_dots_backward(&x, dy.data, dx.data)));
        RELEASE(x, dx, y, dy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_and_their_slopes_match_their_formulas),
        cmocka_unit_test(attention_is_a_softmax_up_to_each_querys_horizon),
        cmocka_unit_test(pairs_of_rows_match_naive_sums),
    };
    return run_on_every_isa(tests, COUNT(tests));
}
