/* One case for each kind in nn_catalog. test_kinds.c fails for a kind that has none, so a test
 * that goes through these lists covers every kind. A new layer needs an entry in no other list. */
#ifndef TESTS_KINDS_H
#define TESTS_KINDS_H

#include "zoo.h"

enum {
    LAYER_KINDS = 44,
    STEPPING_OPTIMIZERS = 5,
    OPTIMIZER_KINDS = 9,
    LOSS_KINDS = 4
};

/* Tiny classifiers, each with its kind as near to the input as it can stand. */
extern const char *const layer_kinds[LAYER_KINDS];

/* Those that nn_step takes come first, and between them have every schedule. Then the solvers. */
extern const char *const optimizer_kinds[OPTIMIZER_KINDS];

/* Only the last is for classes. */
extern const char *const loss_kinds[LOSS_KINDS];

#define KIND_TEST(name, rows) MODEL_TEST(name, layer_kinds, rows)

/* Whether the model draws random numbers in training. */
bool is_noisy(const char *spec);

/* How many of optimizer_kinds can train the model. */
size_t optimizers_for(const char *spec);

/* Options for fitting with one of optimizer_kinds and a callback at each step, valid until the next
 * call. A solver takes all the rows, whatever `batch` is. */
const char *fit_options(size_t optimizer, size_t batch, const char *rest);

/* The model without its last softmax, valid until the next call. */
const char *as_regressor(const char *spec);

#endif
