/* What the tests of the full-batch solvers share. */
#ifndef TESTS_SOLVING_H
#define TESTS_SOLVING_H

#include "data/fixtures.h"

enum {
    SEARCHING_SOLVERS = 3,
    ALL_SOLVERS = 4
};

/* Those with a line search come first. */
extern const char *const SOLVERS[ALL_SOLVERS];

/* "optimizer=`solver``rest`", valid until the next call. */
const char *with_solver(const char *solver, const char *rest);

/* How a run ended. */
typedef struct solution {
    nn_model *model; /* for the caller to destroy */
    nn_stop stop;
    double cost;
    double iterations;
} solution;

solution solve(const char *spec, const nn_dataset *data, const char *options);

/* Trains `model` in place, and gives another handle to it. */
solution solve_from(nn_model *model, const nn_dataset *data, const char *options);

/* The solver stopped by itself, at a finite cost and finite weights. */
void assert_settled(solution found);

/* sample_of_classes with every fifth label moved on, so that no plane separates the classes. */
sample overlapping_classes(uint64_t seed, size_t rows, size_t columns, size_t classes);

#endif
