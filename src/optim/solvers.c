/* The solvers as kinds of optimizer. optim/solver.c has their methods. */
#include "optim/optim.h"

#define L2_OPTION                                                                                  \
    {"l2",                                                                                         \
     ORI_REAL,                                                                                     \
     "auto",                                                                                       \
     "adds l2/2 times the squared weights, biases free; auto is 1/rows for classes, and 0 "        \
     "for numbers",                                                                                \
     0,                                                                                            \
     1e12}
#define TOLERANCE_OPTION                                                                           \
    {"tolerance", ORI_REAL,                                                                        \
     "1e-7",      "stop when steps lower the cost by less than this fraction of it",               \
     0,           1}

static const ori_option gd_options[] = {ORI_RATE_OPTION("0.1"), L2_OPTION, TOLERANCE_OPTION};

static const ori_option search_options[] = {
    L2_OPTION,
    TOLERANCE_OPTION,
    {"memory", ORI_INTEGER, "20", "the history size, in steps", 1, 1000},
};

const ori_optimizer_kind ori_gd = {
    {"gd", "Full-batch gradient descent at a fixed rate. For a trainer.", ORI_TABLE(gd_options)},
    .method = ORI_GD};

const ori_optimizer_kind ori_cg = {
    {"cg", "Full-batch nonlinear conjugate gradient. For a trainer.", search_options, 2},
    .method = ORI_CG};

const ori_optimizer_kind ori_bfgs = {
    {"bfgs", "Full-batch BFGS, for up to 5,000 weights. For a trainer.", search_options, 2},
    .method = ORI_BFGS};

const ori_optimizer_kind ori_lbfgs = {
    {"lbfgs", "Full-batch limited-memory BFGS. For a trainer.", ORI_TABLE(search_options)},
    .method = ORI_LBFGS};
