#include "optim/search.h"

#include <math.h>

#define SUFFICIENT_DECREASE 1e-4 /* of the decrease that the first slope predicts */

enum {
    MAX_EVALUATIONS = 30
};

double ori_inner_product(const double *a, const double *b, size_t count) {
    double sums[4] = {0, 0, 0, 0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        for (size_t k = 0; k < 4; k++) {
            sums[k] += a[i + k] * b[i + k];
        }
    }
    for (; i < count; i++) {
        sums[0] += a[i] * b[i];
    }
    return sums[0] + sums[1] + (sums[2] + sums[3]);
}

nn_status ori_evaluate_step(const ori_objective *objective, const ori_point *from,
                            const double *direction, double step, ori_point *to) {
    for (size_t i = 0; i < objective->size; i++) {
        to->x[i] = from->x[i] + step * direction[i];
    }
    return objective->evaluate(objective->user, to->x, &to->cost, to->gradient);
}

typedef struct line_point {
    double step, cost, slope;
} line_point;

/* The minimum of the cubic through two points, or NaN. Where their costs differ by no more than
 * `cost_error`, the slopes alone decide. */
static double interpolate(line_point a, line_point b, double cost_error) {
    double width = b.step - a.step;
    if (fabs(a.cost - b.cost) <= 10 * cost_error) {
        return a.step - a.slope * width / (b.slope - a.slope);
    }
    double bend = a.slope + b.slope - 3 * (b.cost - a.cost) / width;
    double root = copysign(sqrt(bend * bend - a.slope * b.slope), width);
    return b.step - width * (b.slope + root - bend) / (b.slope - a.slope + 2 * root);
}

/* The next step between `low` and `high`, away from both. */
static double choose_inner_step(line_point low, line_point high, double cost_error) {
    double width = high.step - low.step;
    double fraction =
        isfinite(high.cost) ? (interpolate(low, high, cost_error) - low.step) / width : 0.01;
    return low.step + width * (isnan(fraction) ? 0.5 : fmin(0.9, fmax(0.01, fraction)));
}

static double extrapolate_step(line_point previous, line_point last, double cost_error) {
    double step = interpolate(previous, last, cost_error);
    return step > last.step ? fmin(10 * last.step, fmax(1.1 * last.step, step)) : 10 * last.step;
}

nn_status ori_search_line(const ori_objective *objective, const ori_point *from,
                          const double *direction, double curvature_ratio, double *step,
                          ori_point *to) {
    const line_point start = {0, from->cost,
                              ori_inner_product(from->gradient, direction, objective->size)};
    const double cost_error = objective->cost_error * fabs(start.cost);
    line_point low = start; /* the best so far */
    line_point high = {
        .step = -1}; /* the other end of an interval that brackets a minimum, once known */
    for (int count = 0; count < MAX_EVALUATIONS; count++) {
        ORI_TRY(ori_evaluate_step(objective, from, direction, *step, to));
        line_point current = {*step, to->cost,
                              ori_inner_product(to->gradient, direction, objective->size)};
        line_point previous = low;
        if (current.cost >
                start.cost + SUFFICIENT_DECREASE * current.step * start.slope + cost_error ||
            current.cost > low.cost + cost_error) {
            high = current;
        } else if (fabs(current.slope) <= -curvature_ratio * start.slope) {
            return NN_OK;
        } else {
            high = current.slope * (current.step - low.step) > 0 ? low : high;
            low = current;
        }
        *step = high.step < 0 ? extrapolate_step(previous, current, cost_error)
                              : choose_inner_step(low, high, cost_error);
        if (high.step >= 0 && fabs(high.step - low.step) <= 1e-4 * low.step) {
            break;
        }
    }
    *step = low.cost < start.cost - cost_error ? low.step : 0;
    return ori_evaluate_step(objective, from, direction, *step, to);
}
