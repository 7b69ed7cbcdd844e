/* The gradients as textbooks derive them. */
#include <math.h>
#include <stdlib.h>

#include "rig.h"

static void a_line_has_the_gradients_of_least_squares(void **state) {
    (void)state;
    enum {
        POINTS = 37
    };
    const float a = 0.7F;
    const float b = -0.2F;
    uint64_t seed = 1;
    float *x = random_floats(&seed, POINTS);
    float *y = random_floats(&seed, POINTS);
    double loss = 0;
    double slope_a = 0;
    double slope_b = 0;
    for (size_t i = 0; i < POINTS; i++) {
        double error = (double)a * x[i] + b - y[i];
        loss += error * error / POINTS;
        slope_a += 2.0 / POINTS * x[i] * error;
        slope_b += 2.0 / POINTS * error;
    }

    test_rig rig = rig_create("input(1) dense(1)", "mse", "sgd(lr=0.1)");
    rig_set_weights(&rig, (float[]){a, b});
    assert_close(rig_backward_on(&rig, x, y, POINTS), loss, 1e-6);
    float *gradients = rig_gradients(&rig);
    assert_close(gradients[0], slope_a, 1e-6);
    assert_close(gradients[1], slope_b, 1e-6);

    assert_ok(nn_step(rig.optimizer, rig.context));
    float *weights = rig_weights(&rig);
    assert_close(weights[0], a - 0.1 * slope_a, 1e-6);
    assert_close(weights[1], b - 0.1 * slope_b, 1e-6);
    free(weights);
    free(gradients);
    free(x);
    free(y);
    rig_destroy(&rig);
}

static void gradient_descent_finds_the_line(void **state) {
    (void)state;
    const float x[] = {-2, -1, 0, 1, 2};
    const float y[] = {-7, -4, -1, 2, 5};
    test_rig rig = rig_create("input(1) dense(1)", "mse", "sgd(lr=0.1)");
    for (int step = 0; step < 100; step++) {
        rig_backward_on(&rig, x, y, COUNT(x));
        assert_ok(nn_step(rig.optimizer, rig.context));
    }
    float *weights = rig_weights(&rig);
    assert_close(weights[0], 3, 1e-5);
    assert_close(weights[1], -1, 1e-5);
    free(weights);
    rig_destroy(&rig);
}

enum {
    DEPTH = 4,
    WIDEST = 9,
    ROWS = 11
};
static const size_t widths[DEPTH + 1] = {5, 9, 7, 6, 3};

/* Where layer l's weight from unit i to unit j lies. Its biases follow its weights. */
static size_t weight_at(size_t l, size_t j, size_t i) {
    size_t offset = 0;
    for (size_t earlier = 0; earlier < l; earlier++) {
        offset += (widths[earlier] + 1) * widths[earlier + 1];
    }
    return offset + j * widths[l] + i;
}

static size_t bias_at(size_t l, size_t j) {
    return weight_at(l, widths[l + 1], j);
}

/* a[l+1] = sigmoid(W[l] a[l] + b[l]), with a linear last layer. */
static void activate(const float *w, double a[DEPTH + 1][WIDEST]) {
    for (size_t l = 0; l < DEPTH; l++) {
        for (size_t j = 0; j < widths[l + 1]; j++) {
            double z = w[bias_at(l, j)];
            for (size_t i = 0; i < widths[l]; i++) {
                z += w[weight_at(l, j, i)] * a[l][i];
            }
            a[l + 1][j] = l + 1 == DEPTH ? z : 1 / (1 + exp(-z));
        }
    }
}

/* delta[l] = (W[l]' delta[l+1]) a[l] (1 - a[l]);  dW[l] = delta[l+1] a[l]';  db[l] = delta[l+1] */
static void add_row_gradient(const float *w, const float *x, const float *y, double *gradient) {
    double a[DEPTH + 1][WIDEST] = {{0}};
    double delta[DEPTH + 1][WIDEST] = {{0}};
    for (size_t i = 0; i < widths[0]; i++) {
        a[0][i] = x[i];
    }
    activate(w, a);
    for (size_t j = 0; j < widths[DEPTH]; j++) {
        delta[DEPTH][j] = 2 * (a[DEPTH][j] - y[j]) / (double)(ROWS * widths[DEPTH]);
    }
    for (size_t l = DEPTH; l-- > 0;) {
        for (size_t j = 0; j < widths[l + 1]; j++) {
            gradient[bias_at(l, j)] += delta[l + 1][j];
            for (size_t i = 0; i < widths[l]; i++) {
                gradient[weight_at(l, j, i)] += delta[l + 1][j] * a[l][i];
                delta[l][i] += w[weight_at(l, j, i)] * delta[l + 1][j] * a[l][i] * (1 - a[l][i]);
            }
        }
    }
}

static void three_hidden_layers_follow_the_delta_recursion(void **state) {
    (void)state;
    test_rig rig = rig_create(
        "input(5) dense(9) sigmoid dense(7) sigmoid dense(6) sigmoid dense(3)", "mse", "sgd");
    uint64_t seed = 2;
    float *weights = random_floats(&seed, rig.weights);
    float *x = random_floats(&seed, ROWS * rig.inputs);
    float *y = random_floats(&seed, ROWS * rig.outputs);
    double *expected = zeroed(rig.weights, sizeof *expected);
    for (size_t row = 0; row < ROWS; row++) {
        add_row_gradient(weights, x + row * rig.inputs, y + row * rig.outputs, expected);
    }

    rig_set_weights(&rig, weights);
    rig_backward_on(&rig, x, y, ROWS);
    float *gradients = rig_gradients(&rig);
    for (size_t i = 0; i < rig.weights; i++) {
        /* The first layer's gradients are near 0.001, so compare in those units. */
        assert_close(1000 * gradients[i], 1000 * expected[i], 1e-4);
    }
    free(gradients);
    free(expected);
    free(weights);
    free(x);
    free(y);
    rig_destroy(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_has_the_gradients_of_least_squares),
        cmocka_unit_test(gradient_descent_finds_the_line),
        cmocka_unit_test(three_hidden_layers_follow_the_delta_recursion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
