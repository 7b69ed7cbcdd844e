/* An optimizer's kind turns its options into the coefficients of one of the kernels' rules. */
#ifndef ORI_OPTIM_OPTIM_H
#define ORI_OPTIM_OPTIM_H

#include "kernel/kernels.h"
#include "optim/schedule.h"
#include "optim/solver.h"

/* Every table but a solver's starts with the rate, and ends with the last three of these. */
#define ORI_RATE_OPTION(rate) {"lr", ORI_REAL, rate, "the learning rate", 0, 1e35}
#define ORI_CLOSING_OPTIONS(decay, decay_help)                                                     \
    {"weight_decay", ORI_REAL, decay, decay_help, 0, 1000},                                        \
        {"clip_norm", ORI_REAL, "0", "scales down a gradient with a larger norm; 0 is off",        \
         0,           1e35},                                                                       \
    {                                                                                              \
        "schedule", ORI_NESTED, "constant", "how the rate changes with the steps",                 \
            .family = &ori_schedules                                                               \
    }
#define ORI_COUPLED_DECAY "adds this times each weight and bias to its gradient"
#define ORI_EPS_OPTION(eps) {"eps", ORI_REAL, eps, "added to the denominator", 1e-20, 1}
#define ORI_BELOW_ONE 0, 0.9999999

enum {
    ORI_OPTION_RATE = 0
};

static inline size_t ori_option_schedule(const ori_spec *optimizer) {
    return optimizer->kind->option_count - 1;
}

static inline double ori_clip_norm(const ori_spec *optimizer) {
    return optimizer->values[optimizer->kind->option_count - 2];
}

static inline double ori_weight_decay(const ori_spec *optimizer) {
    return optimizer->values[optimizer->kind->option_count - 3];
}

/* Each layer's own running products of Adam's betas, since a frozen layer misses steps. */
typedef struct ori_powers {
    double first, second;
} ori_powers;

typedef struct ori_optimizer_kind {
    ori_kind kind;
    bool uses_m, uses_v; /* with v, a step's size does not grow with the gradient */
    bool shrinks;        /* decay takes lr * weight_decay of each weight */

    /* `update` comes with `rate`, `scale`, `l2` (the weight decay) and a `shrink` of 1. */
    void (*prepare)(const double *options, ori_powers *powers, ori_update *update);

    ori_method method; /* of a full-batch solver, which has none of the above */
} ori_optimizer_kind;

extern const ori_optimizer_kind ori_sgd, ori_adam, ori_adamw, ori_rmsprop, ori_adagrad, ori_gd,
    ori_cg, ori_bfgs, ori_lbfgs;
extern const ori_family ori_optimizers;

static inline ori_method ori_method_of(const ori_spec *optimizer) {
    return ((const ori_optimizer_kind *)optimizer->kind)->method;
}

#endif
