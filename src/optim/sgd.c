/* Gradient descent.
 *
 *     plain      w -= lr g
 *     momentum   m = momentum m + g;  w -= lr m
 *     Nesterov   m = momentum m + g;  w -= lr (g + momentum m) */
#include "optim/optim.h"

enum {
    MOMENTUM = 1,
    NESTEROV
};

static const ori_option options[] = {
    ORI_RATE_OPTION("0.01"),
    {"momentum", ORI_REAL, "0", "decay rate of the velocity", ORI_BELOW_ONE},
    {"nesterov", ORI_CHOICE, "false", "Nesterov's form of momentum", .choices = ori_false_true},
    ORI_CLOSING_OPTIONS("0", ORI_COUPLED_DECAY),
};

static void prepare(const double *values, ori_powers *, ori_update *update) {
    if (values[MOMENTUM] == 0) {
        update->rule = ORI_PLAIN;
        update->shrink = 1 - update->rate * update->l2;
        update->rate *= update->scale;
        return;
    }
    bool nesterov = values[NESTEROV] != 0;
    update->rule = ORI_MOMENTUM;
    update->keep1 = (float)values[MOMENTUM];
    update->gain1 = nesterov ? 1 : 0;
    update->gain2 = nesterov ? update->keep1 : 1;
}

const ori_optimizer_kind ori_sgd = {
    {"sgd", "Gradient descent: plain, with momentum, or with Nesterov's.", ORI_TABLE(options)},
    .uses_m = true,
    .shrinks = true,
    .prepare = prepare,
};
