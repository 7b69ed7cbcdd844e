/* An optimizer bound to a model. */
#ifndef ORI_MODEL_OPTIMIZER_H
#define ORI_MODEL_OPTIMIZER_H

#include <origann/optimizer.h>

#include "model/context.h"
#include "optim/optim.h"

struct nn_optimizer {
    nn_model *model;
    const ori_optimizer_kind *kind;
    ori_spec *spec;
    bool owns_spec;
    float *m, *v;        /* laid out as the model's parameters; NULL if the kind has none */
    ori_powers *powers;  /* for each group of parameters */
    ori_update *updates; /* likewise, during a step */
    double steps;        /* taken */
    double planned;      /* the length of a trainer's run, or 0 */
};

/* `spec` must outlive the optimizer, whose setter changes it. */
nn_status ori_optimizer_create(nn_model *model, ori_spec *spec, double planned,
                               nn_optimizer **optimizer);

/* The next step's learning rate, or NaN for a solver that has none. */
double ori_optimizer_rate(const nn_optimizer *optimizer);

nn_status ori_optimizer_step(nn_optimizer *optimizer, nn_context *context);

#endif
