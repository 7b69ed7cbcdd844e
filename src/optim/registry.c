#include "optim/optim.h"

static const ori_kind *const kinds[] = {&ori_sgd.kind,     &ori_adam.kind,    &ori_adamw.kind,
                                        &ori_rmsprop.kind, &ori_adagrad.kind, &ori_gd.kind,
                                        &ori_cg.kind,      &ori_bfgs.kind,    &ori_lbfgs.kind};

const ori_family ori_optimizers = {"optimizer", ORI_TABLE(kinds)};
