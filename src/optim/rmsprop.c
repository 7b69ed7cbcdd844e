/* RMSprop.
 *
 *     v = alpha v + (1 - alpha) g^2
 *     m = momentum m + g / (sqrt(v) + eps)
 *     w -= lr m */
#include "optim/optim.h"

enum {
    ALPHA = 1,
    EPS,
    MOMENTUM
};

static const ori_option options[] = {
    ORI_RATE_OPTION("0.01"),
    {"alpha", ORI_REAL, "0.99", "decay rate of the second-moment estimate", ORI_BELOW_ONE},
    ORI_EPS_OPTION("1e-8"),
    {"momentum", ORI_REAL, "0", "decay rate of the velocity", ORI_BELOW_ONE},
    ORI_CLOSING_OPTIONS("0", ORI_COUPLED_DECAY),
};

static void prepare(const double *values, ori_powers *, ori_update *update) {
    update->rule = values[MOMENTUM] > 0 ? ORI_RMS_MOMENTUM : ORI_RMS;
    update->keep1 = (float)values[MOMENTUM];
    update->keep2 = (float)values[ALPHA];
    update->gain2 = (float)(1 - values[ALPHA]);
    update->eps = (float)values[EPS];
}

const ori_optimizer_kind ori_rmsprop = {
    {"rmsprop", "Steps by the gradient over its root mean square.", ORI_TABLE(options)},
    .uses_m = true,
    .uses_v = true,
    .prepare = prepare,
};
