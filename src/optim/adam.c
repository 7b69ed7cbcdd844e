/* Adam and AdamW, at step t.
 *
 *     m = beta1 m + (1 - beta1) g
 *     v = beta2 v + (1 - beta2) g^2
 *     w -= lr (m / (1 - beta1^t)) / (sqrt(v / (1 - beta2^t)) + eps)
 *
 * AdamW first multiplies w by 1 - lr weight_decay, and leaves the decay out of g. */
#include "optim/optim.h"

enum {
    BETA1 = 1,
    BETA2,
    EPS
};

#define ADAM_OPTIONS                                                                               \
    ORI_RATE_OPTION("0.001"),                                                                      \
        {"beta1", ORI_REAL, "0.9", "decay rate of the first-moment estimate", ORI_BELOW_ONE},      \
        {"beta2", ORI_REAL, "0.999", "decay rate of the second-moment estimate", ORI_BELOW_ONE},   \
        ORI_EPS_OPTION("1e-8")

static const ori_option adam_options[] = {ADAM_OPTIONS,
                                          ORI_CLOSING_OPTIONS("0", ORI_COUPLED_DECAY)};

static const ori_option adamw_options[] = {
    ADAM_OPTIONS,
    ORI_CLOSING_OPTIONS("0.01", "a step takes lr times this of each weight and bias")};

static void prepare_adam(const double *values, ori_powers *powers, ori_update *update) {
    powers->first *= values[BETA1];
    powers->second *= values[BETA2];
    double root = sqrt(1 - powers->second); /* multiplies the fraction above and below */
    update->rule = ORI_ADAM;
    update->keep1 = (float)values[BETA1];
    update->gain1 = (float)(1 - values[BETA1]);
    update->keep2 = (float)values[BETA2];
    update->gain2 = (float)(1 - values[BETA2]);
    update->rate = (float)(update->rate * root / (1 - powers->first));
    update->eps = (float)(values[EPS] * root);
}

static void prepare_adamw(const double *values, ori_powers *powers, ori_update *update) {
    update->shrink = 1 - update->rate * update->l2;
    update->l2 = 0;
    prepare_adam(values, powers, update);
}

const ori_optimizer_kind ori_adam = {
    {"adam", "Steps by the mean gradient over its root mean square.", ORI_TABLE(adam_options)},
    .uses_m = true,
    .uses_v = true,
    .prepare = prepare_adam,
};

const ori_optimizer_kind ori_adamw = {
    {"adamw", "Adam, with weight decay decoupled from the gradient.", ORI_TABLE(adamw_options)},
    .uses_m = true,
    .uses_v = true,
    .shrinks = true,
    .prepare = prepare_adamw,
};
