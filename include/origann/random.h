/* Seeded random numbers, for sampling from a model and for exploring. They are not for secrets.
 *
 * The caller holds the generator: one uint64_t, which starts as any seed and which each call
 * advances. Copying it saves the generator. A state serves one thread at a time. None of these
 * calls allocates. */
#ifndef ORIGANN_RANDOM_H
#define ORIGANN_RANDOM_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* From 0 to just below 1. A NULL state gives 0. */
NN_API double nn_random_uniform(uint64_t *state);

/* From 0 to count - 1, each as likely. A NULL state or a count of 0 gives 0. */
NN_API size_t nn_random_below(uint64_t *state, size_t count);

/* Writes the numbers from 0 to count - 1 in a random order. */
NN_API nn_status nn_random_order(uint64_t *state, size_t *order, size_t count);

/* Draws an index, with chances in proportion to probabilities[index] ^ (1 / temperature). So a
 * temperature of 1 follows the probabilities, a lower one favours the likely, and 0 takes the first
 * of the likeliest. They need not sum to 1, and one that is 0 is never drawn. */
NN_API nn_status nn_random_draw(uint64_t *state, const float *probabilities, size_t count,
                                double temperature, size_t *index);

NN_END_DECLARATIONS

#endif
