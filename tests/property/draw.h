/* Random models, with rows that suit them. A case's number fixes all of it. */
#ifndef TESTS_PROPERTY_DRAW_H
#define TESTS_PROPERTY_DRAW_H

#include "support/support.h"

enum {
    TEXT_BYTES = 4096,
    MOST_ROWS = 70
};

typedef struct text {
    char of[TEXT_BYTES];
} text;

void add_text(text *to, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef struct example {
    uint64_t seed;
    text spec;
    nn_model *model;
    size_t rows, columns, outputs, positions;
    size_t steps; /* 0 unless the rows have lengths */
    size_t lengths[MOST_ROWS];
    float weights[MOST_ROWS]; /* the first is 0 unless the rows have weights */
    float *inputs, *targets;
    int32_t *labels; /* NULL for a model of numbers */
} example;

/* Runs `check` on `usual` cases, or on those that the environment asks for. */
void for_cases(size_t usual, void (*check)(example *drawn));
/* The same with nothing drawn but the seed. */
void for_seeds(size_t usual, void (*check)(example *drawn));
/* A teardown that says which case failed. */
int name_failed_case(void **state);

bool one_in(example *drawn, size_t count);
#define PICK(drawn, array) (array)[random_size(&(drawn)->seed, 0, COUNT(array) - 1)]

/* Only the first position of a padded row is sure to mean something. */
static inline size_t meant_outputs(const example *drawn) {
    return drawn->steps ? drawn->outputs / drawn->positions : drawn->outputs;
}

/* Writes other values to the inputs that are padding. */
void redraw_padding(example *drawn);
nn_dataset *dataset_of(const example *drawn);
/* Options for a short run, with none for threads. */
text draw_fit_options(example *drawn);
/* A failure names its cause. Yields whether the call succeeded. */
bool succeeds(nn_status status);

#endif
