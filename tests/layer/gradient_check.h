/* Compares the library with the reference on random weights and a random batch: the outputs, the
 * loss, and the gradients of every parameter and of the inputs against finite differences. */
#ifndef TESTS_GRADIENT_CHECK_H
#define TESTS_GRADIENT_CHECK_H

#include <stddef.h>
#include <stdint.h>

/* Where the gradient comes from. */
typedef enum gradient_source {
    FROM_OUTPUT_GRADIENT,
    FROM_LOGIT_GRADIENT,
    FROM_TARGETS,
    FROM_LABELS
} gradient_source;

typedef struct gradient_case {
    const char *layers;
    size_t rows;
    gradient_source source;
    const char *loss; /* for targets and labels */
    bool scaled;      /* scales the inputs, and the outputs of a model of numbers */
    bool row_weights;
    bool class_weights;
} gradient_case;

/* Advances `*seed`. A failure names the case and the seed that replays it. */
void check_gradients(gradient_case test, uint64_t *seed);

#endif
