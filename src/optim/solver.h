/* The full-batch solvers, on any function of a vector of doubles. */
#ifndef ORI_OPTIM_SOLVER_H
#define ORI_OPTIM_SOLVER_H

#include <math.h>

#include <origann/trainer.h>

#include "optim/search.h"

typedef enum ori_method {
    ORI_BY_BATCHES, /* no solver */
    ORI_GD,
    ORI_CG,
    ORI_BFGS,
    ORI_LBFGS
} ori_method;

/* Zeroing it restarts the solver from the point x. */
typedef struct ori_solver_state {
    size_t iteration_count;
    double cost, first_cost, lowest_cost;
    size_t stall_count;      /* iterations since the lowest cost */
    double decrease;         /* that the last step's slope predicted; it sizes the next step */
    size_t update_count;     /* of the history; for gd, steps that ended above the first cost */
    size_t small_step_count; /* consecutive steps whose decrease was below the tolerance */
    nn_stop stop;            /* converged, stalled or none */
} ori_solver_state;

typedef struct ori_solver {
    ori_method method;
    ori_objective objective;
    size_t memory; /* the number of pairs that lbfgs keeps */
    ori_solver_state state;
    double *vectors; /* x, its gradient, the direction, and the method's history */
    double *workspace;

    /* The form that a checkpoint stores: a header for `state`, followed by `vectors` themselves. */
    double *serialized;
    size_t serialized_size;
} ori_solver;

/* The point x starts at zero. */
nn_status ori_solver_init(ori_method method, ori_objective objective, size_t memory,
                          ori_solver *solver);
void ori_solver_clear(ori_solver *solver);

/* Takes one step, and sets the state's `stop` if it is the last. The objective was last evaluated
 * at the new x. `rate` is for gd. */
nn_status ori_solver_iterate(ori_solver *solver, double rate, double tolerance);

/* At the end of a run: gradient descent did not leave the cost above its first value. */
nn_status ori_solver_check_decrease(const ori_solver *solver);

/* Writes `state` to the header of `serialized`. */
void ori_solver_serialize(ori_solver *solver);

/* Sets `state` from that header. Returns false if a value of `serialized` is out of range. */
bool ori_solver_deserialize(ori_solver *solver);

/* Checkpoints store counts as doubles. */
constexpr double ORI_MAX_STORED_COUNT = 0x1p53;

static inline bool ori_is_count(double value, double max_value) {
    return value >= 0 && value <= max_value && value == floor(value);
}

#endif
