/* The line search that cg, bfgs and lbfgs share. */
#ifndef ORI_OPTIM_SEARCH_H
#define ORI_OPTIM_SEARCH_H

#include "kernel/kernels.h"

/* A function to minimise. Where it overflows, it gives a cost of infinity. */
typedef struct ori_objective {
    size_t size;
    nn_status (*evaluate)(void *user, const double *x, double *cost, double *gradient);
    void *user;
    double cost_error; /* the relative error of a cost */
} ori_objective;

typedef struct ori_point {
    double *x, *gradient;
    double cost;
} ori_point;

double ori_inner_product(const double *a, const double *b, size_t count);

/* to += factor * from */
static inline void ori_add_scaled(double *to, double factor, const double *from, size_t count) {
    ori_get_kernels()->add_scaled(to, factor, from, count);
}

/* Evaluates the objective at from + step * direction, into `to`. */
nn_status ori_evaluate_step(const ori_objective *objective, const ori_point *from,
                            const double *direction, double step, ori_point *to);

/* Looks, from `*step`, for a step that meets the strong Wolfe conditions: the cost decreases
 * enough, and the slope is at most `curvature_ratio` of what it was. Failing that, it takes the
 * lowest cost seen. `to` is the last point evaluated. `*step` is 0 if no step lowers the cost. */
nn_status ori_search_line(const ori_objective *objective, const ori_point *from,
                          const double *direction, double curvature_ratio, double *step,
                          ori_point *to);

#endif
