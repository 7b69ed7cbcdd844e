/* Adagrad.
 *
 *     v += g^2
 *     w -= lr g / (sqrt(v) + eps) */
#include "optim/optim.h"

enum {
    EPS = 1
};

static const ori_option options[] = {
    ORI_RATE_OPTION("0.01"),
    ORI_EPS_OPTION("1e-10"),
    ORI_CLOSING_OPTIONS("0", ORI_COUPLED_DECAY),
};

static void prepare(const double *values, ori_powers *, ori_update *update) {
    update->rule = ORI_RMS;
    update->keep2 = 1;
    update->gain2 = 1;
    update->eps = (float)values[EPS];
}

const ori_optimizer_kind ori_adagrad = {
    {"adagrad", "Steps by the gradient over the root of its summed squares.", ORI_TABLE(options)},
    .uses_v = true,
    .prepare = prepare,
};
