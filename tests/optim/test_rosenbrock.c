/* The solvers with a line search follow Rosenbrock's curved valley to its lowest point. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "optim/solver.h"
#include "support/support.h"

/* The sum of 100 (x[i+1] - x[i]^2)^2 + (1 - x[i])^2 over pairs. `user` points to the size. */
static nn_status rosenbrock(void *user, const double *x, double *cost, double *gradient) {
    *cost = 0;
    for (size_t i = 0; i < *(const size_t *)user; i += 2) {
        double across = x[i + 1] - x[i] * x[i];
        double along = 1 - x[i];
        *cost += 100 * across * across + along * along;
        gradient[i] = -400 * x[i] * across - 2 * along;
        gradient[i + 1] = 200 * across;
    }
    return NN_OK;
}

static void assert_solves(ori_method method, size_t memory) {
    static const double starts[][6] = {{-1.2, 1}, {10, -10}, {-1.2, 1, 0, 0, 3, -2}};
    size_t sizes[] = {2, 2, 6};
    for (size_t i = 0; i < COUNT(starts); i++) {
        ori_solver solver;
        ori_objective objective = {sizes[i], rosenbrock, &sizes[i], DBL_EPSILON};
        assert_ok(ori_solver_init(method, objective, memory, &solver));
        memcpy(solver.vectors, starts[i], sizes[i] * sizeof(double));
        while (solver.state.stop == NN_STOP_NONE) {
            assert_ok(ori_solver_iterate(&solver, 0, 1e-10));
            assert_true(solver.state.iteration_count < 500);
        }
        assert_close(solver.state.cost, 0, 1e-12);
        for (size_t at = 0; at < sizes[i]; at++) {
            assert_close(solver.vectors[at], 1, 1e-6);
        }
        ori_solver_clear(&solver);
    }
}

static void cg_solves_it(void **state) {
    (void)state;
    assert_solves(ORI_CG, 0);
}

static void bfgs_solves_it(void **state) {
    (void)state;
    assert_solves(ORI_BFGS, 0);
}

static void lbfgs_solves_it_with_a_long_or_a_short_memory(void **state) {
    (void)state;
    assert_solves(ORI_LBFGS, 20);
    assert_solves(ORI_LBFGS, 3);
}

static void the_line_search_meets_the_strong_wolfe_conditions_from_any_first_step(void **state) {
    (void)state;
    size_t size = 2;
    ori_objective objective = {size, rosenbrock, &size, DBL_EPSILON};
    ori_point from = {(double[]){-1.2, 1}, (double[2]){0}, 0};
    ori_point to = {(double[2]){0}, (double[2]){0}, 0};
    assert_ok(rosenbrock(&size, from.x, &from.cost, from.gradient));
    const double direction[] = {-from.gradient[0], -from.gradient[1]};
    double slope = ori_inner_product(from.gradient, direction, size);
    for (int power = -8; power <= 2; power++) {
        double flatness = power % 2 ? 0.1 : 0.9;
        double step = pow(10, power);
        assert_ok(ori_search_line(&objective, &from, direction, flatness, &step, &to));
        assert_true(step > 0 && to.cost <= from.cost + 1e-4 * step * slope);
        assert_true(fabs(ori_inner_product(to.gradient, direction, size)) <= flatness * -slope);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cg_solves_it),
        cmocka_unit_test(bfgs_solves_it),
        cmocka_unit_test(lbfgs_solves_it_with_a_long_or_a_short_memory),
        cmocka_unit_test(the_line_search_meets_the_strong_wolfe_conditions_from_any_first_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
