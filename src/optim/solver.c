/* Each method gives a direction d from the gradient g, and updates its history with the step s and
 * the change in the gradient y.
 *
 *     gd      d = -g, taken at a fixed rate
 *     cg      d = -g + max(0, g.y / |last g|^2) d              (Polak and Ribiere)
 *     bfgs    d = -H g;  H = (I - s y'/s.y) H (I - y s'/s.y) + s s'/s.y
 *     lbfgs   the same product, from the latest pairs s, y alone */
#include "optim/solver.h"

#include <math.h>
#include <string.h>

enum {
    MAX_BFGS_WEIGHTS = 5000, /* a matrix of 200 MB */
    CONVERGED_STEP_COUNT = 2,
    STALLED_STEP_COUNT = 10,
    DIVERGED_STEP_COUNT = 5
};

/* ori_solver_state as format 1 stores it. */
typedef struct stored_state {
    double iteration_count, cost, first_cost, lowest_cost, stall_count, decrease, update_count,
        small_step_count, stop;
} stored_state;

static constexpr size_t HEADER_SIZE = sizeof(stored_state) / sizeof(double);

nn_status ori_solver_init(ori_method method, ori_objective objective, size_t memory,
                          ori_solver *solver) {
    size_t size = objective.size;
    if (method == ORI_BFGS && size > MAX_BFGS_WEIGHTS) {
        return ORI_FAIL(NN_ERROR_LIMIT,
                        "bfgs keeps a matrix of weights by weights, and takes at most %d; use "
                        "lbfgs for these %zu",
                        MAX_BFGS_WEIGHTS, size);
    }
    size_t vectors = 3 + (method == ORI_BFGS ? size : method == ORI_LBFGS ? 2 * memory : 0);
    *solver =
        (ori_solver){method, objective, memory, .serialized_size = HEADER_SIZE + vectors * size};
    ORI_TRY(ORI_NEW(solver->serialized, solver->serialized_size));
    solver->vectors = solver->serialized + HEADER_SIZE;
    return ORI_NEW(solver->workspace, 5 * size + 2 * memory);
}

void ori_solver_clear(ori_solver *solver) {
    ori_free(solver->serialized);
    ori_free(solver->workspace);
}

void ori_solver_serialize(ori_solver *solver) {
    const ori_solver_state *state = &solver->state;
    stored_state stored = {(double)state->iteration_count,
                           state->cost,
                           state->first_cost,
                           state->lowest_cost,
                           (double)state->stall_count,
                           state->decrease,
                           (double)state->update_count,
                           (double)state->small_step_count,
                           state->stop};
    memcpy(solver->serialized, &stored, sizeof stored);
}

bool ori_solver_deserialize(ori_solver *solver) {
    stored_state stored;
    memcpy(&stored, solver->serialized, sizeof stored);
    bool is_valid = ori_is_count(stored.iteration_count, ORI_MAX_STORED_COUNT) &&
                    ori_is_count(stored.stall_count, ORI_MAX_STORED_COUNT) &&
                    ori_is_count(stored.small_step_count, ORI_MAX_STORED_COUNT) &&
                    ori_is_count(stored.update_count, 1e9) &&
                    (stored.stop == NN_STOP_NONE || stored.stop == NN_STOP_CONVERGED ||
                     stored.stop == NN_STOP_STALLED);
    for (size_t i = 0; is_valid && i < solver->serialized_size; i++) {
        is_valid = !isnan(solver->serialized[i]);
    }
    if (is_valid) {
        solver->state = (ori_solver_state){(size_t)stored.iteration_count,
                                           stored.cost,
                                           stored.first_cost,
                                           stored.lowest_cost,
                                           (size_t)stored.stall_count,
                                           stored.decrease,
                                           (size_t)stored.update_count,
                                           (size_t)stored.small_step_count,
                                           (nn_stop)stored.stop};
    }
    return is_valid;
}

/* Vector `index` of the method's history. */
static double *get_history_vector(const ori_solver *solver, size_t index) {
    return solver->vectors + (3 + index) * solver->objective.size;
}

static void scale_vector(double *values, double factor, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] *= factor;
    }
}

static void multiply_by_matrix(const ori_solver *solver, const double *vector, double *result) {
    for (size_t i = 0; i < solver->objective.size; i++) {
        result[i] =
            ori_inner_product(get_history_vector(solver, i), vector, solver->objective.size);
    }
}

static void update_matrix(const ori_solver *solver, const double *s, const double *y, double sy) {
    size_t size = solver->objective.size;
    if (solver->state.update_count == 0) {
        memset(get_history_vector(solver, 0), 0, size * size * sizeof(double));
        double diagonal = sy / ori_inner_product(y, y, size);
        for (size_t i = 0; i < size; i++) {
            get_history_vector(solver, i)[i] = diagonal;
        }
    }
    double *hy = solver->workspace + 4 * size;
    multiply_by_matrix(solver, y, hy);
    double coefficient = (1 + ori_inner_product(y, hy, size) / sy) / sy;
    for (size_t i = 0; i < size; i++) {
        ori_add_scaled(get_history_vector(solver, i), coefficient * s[i] - hy[i] / sy, s, size);
        ori_add_scaled(get_history_vector(solver, i), -s[i] / sy, hy, size);
    }
}

/* The s of the pair that is `age` steps old. Its y follows it. */
static double *get_pair(const ori_solver *solver, size_t age) {
    return get_history_vector(solver,
                              2 * ((solver->state.update_count - 1 - age) % solver->memory));
}

static void multiply_by_pairs(const ori_solver *solver, double *vector) {
    size_t size = solver->objective.size;
    size_t count = ori_min(solver->state.update_count, solver->memory);
    double *products = solver->workspace + 5 * size;
    double *alphas = products + solver->memory;
    for (size_t age = 0; age < count; age++) {
        const double *s = get_pair(solver, age);
        products[age] = ori_inner_product(s, s + size, size);
        alphas[age] = ori_inner_product(s, vector, size) / products[age];
        ori_add_scaled(vector, -alphas[age], s + size, size);
    }
    const double *newest_y = get_pair(solver, 0) + size;
    scale_vector(vector, products[0] / ori_inner_product(newest_y, newest_y, size), size);
    for (size_t age = count; age-- > 0;) {
        const double *s = get_pair(solver, age);
        ori_add_scaled(vector,
                       alphas[age] - ori_inner_product(s + size, vector, size) / products[age], s,
                       size);
    }
}

/* Updates the history with the step between two points, and sets the next direction. */
static void update_direction(ori_solver *solver, const ori_point *from, const ori_point *to,
                             double *direction) {
    ori_solver_state *state = &solver->state;
    size_t size = solver->objective.size;
    double *s = solver->workspace + 2 * size;
    double *y = s + size;
    for (size_t i = 0; i < size; i++) {
        s[i] = to->x[i] - from->x[i];
        y[i] = to->gradient[i] - from->gradient[i];
    }
    double sy = ori_inner_product(s, y, size);
    if (solver->method == ORI_CG) {
        double beta = ori_inner_product(to->gradient, y, size) /
                      ori_inner_product(from->gradient, from->gradient, size);
        scale_vector(direction, fmax(0, beta), size);
        ori_add_scaled(direction, -1, to->gradient, size);
        state->update_count++;
        return;
    }
    if (!(sy > 0)) { /* the curvature condition fails */
        state->update_count = 0;
        return;
    }
    if (solver->method == ORI_BFGS) {
        update_matrix(solver, s, y, sy);
        state->update_count++;
        multiply_by_matrix(solver, to->gradient, direction);
    } else {
        state->update_count++;
        memcpy(get_pair(solver, 0), s, 2 * size * sizeof *s);
        memcpy(direction, to->gradient, size * sizeof *direction);
        multiply_by_pairs(solver, direction);
    }
    scale_vector(direction, -1, size);
}

/* Searches along the method's direction and, failing that, down the gradient. */
static nn_status take_line_search_step(ori_solver *solver, const ori_point *from, double *direction,
                                       ori_point *to) {
    ori_solver_state *state = &solver->state;
    size_t size = solver->objective.size;
    while (true) {
        bool steepest = state->update_count == 0;
        for (size_t i = 0; steepest && i < size; i++) {
            direction[i] = -from->gradient[i];
        }
        double slope = ori_inner_product(from->gradient, direction, size);
        double step = 0;
        if (slope < 0) {
            step = steepest                   ? fmin(1e3, 1 / sqrt(-slope))
                   : solver->method == ORI_CG ? state->decrease / slope
                                              : 1;
            ORI_TRY(ori_search_line(&solver->objective, from, direction,
                                    solver->method == ORI_CG ? 0.1 : 0.9, &step, to));
        }
        if (step > 0) {
            state->decrease = step * slope;
            update_direction(solver, from, to, direction);
            return NN_OK;
        }
        if (steepest) {
            state->stop = slope < 0 ? NN_STOP_STALLED : NN_STOP_CONVERGED;
            return slope < 0 ? NN_OK
                             : ori_evaluate_step(&solver->objective, from, direction, 0, to);
        }
        state->update_count = 0;
    }
}

static bool exceeds_first_cost(const ori_solver *solver, double cost) {
    return cost > solver->state.first_cost * (1 + 100 * solver->objective.cost_error);
}

static nn_status fail_diverged(const ori_solver *solver, double cost) {
    return ORI_FAIL(NN_ERROR_DIVERGED,
                    "gradient descent diverged: the cost rose from %g to %g; lower the learning "
                    "rate, or use lbfgs, which needs none",
                    solver->state.first_cost, cost);
}

nn_status ori_solver_check_decrease(const ori_solver *solver) {
    double cost = solver->state.cost;
    return solver->method == ORI_GD && exceeds_first_cost(solver, cost)
               ? fail_diverged(solver, cost)
               : NN_OK;
}

static nn_status take_gradient_step(ori_solver *solver, const ori_point *from, double rate,
                                    ori_point *to) {
    ORI_TRY(ori_evaluate_step(&solver->objective, from, from->gradient, -rate, to));
    solver->state.update_count += exceeds_first_cost(solver, to->cost);
    return isfinite(to->cost) && solver->state.update_count < DIVERGED_STEP_COUNT
               ? NN_OK
               : fail_diverged(solver, to->cost);
}

nn_status ori_solver_iterate(ori_solver *solver, double rate, double tolerance) {
    ori_solver_state *state = &solver->state;
    const ori_objective *objective = &solver->objective;
    size_t size = objective->size;
    ori_point from = {solver->vectors, solver->vectors + size, state->cost};
    ori_point to = {solver->workspace, solver->workspace + size};
    if (state->iteration_count == 0) {
        ORI_TRY(objective->evaluate(objective->user, from.x, &from.cost, from.gradient));
        if (!isfinite(from.cost)) {
            return ORI_FAIL(NN_ERROR_DIVERGED,
                            "the cost overflows at the starting weights; scale the data");
        }
        *state = (ori_solver_state){.first_cost = from.cost, .lowest_cost = from.cost};
    }
    ORI_TRY(solver->method == ORI_GD
                ? take_gradient_step(solver, &from, rate, &to)
                : take_line_search_step(solver, &from, solver->vectors + 2 * size, &to));

    /* A decrease is measured by the slopes, which stay exact after the costs have rounded alike. A
     * cost that tends to zero is measured against its first value. */
    double decrease = 0;
    for (size_t i = 0; i < size; i++) {
        decrease += fabs((to.x[i] - from.x[i]) * from.gradient[i]);
    }
    if (solver->method == ORI_GD) { /* a small rate is no sign of an optimum */
        decrease = fmax(decrease, ori_inner_product(to.gradient, to.gradient, size));
    }
    double unit = fmax(fabs(to.cost), objective->cost_error * fabs(state->first_cost));
    state->small_step_count = decrease <= tolerance * unit ? state->small_step_count + 1 : 0;
    if (state->small_step_count >= CONVERGED_STEP_COUNT && state->stop == NN_STOP_NONE) {
        state->stop = NN_STOP_CONVERGED;
    }
    state->stall_count = to.cost < state->lowest_cost ? 0 : state->stall_count + 1;
    state->lowest_cost = fmin(to.cost, state->lowest_cost);
    if (state->stall_count >= STALLED_STEP_COUNT && solver->method != ORI_GD &&
        state->stop == NN_STOP_NONE) {
        state->stop = NN_STOP_STALLED;
    }
    memcpy(from.x, to.x, 2 * size * sizeof(double));
    state->cost = to.cost;
    state->iteration_count++;
    return NN_OK;
}
