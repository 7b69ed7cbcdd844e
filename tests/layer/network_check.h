/* Compares the library with network.h on random weights and a random batch: every layer's shape
 * and output, predictions, and the gradients of parameters and inputs against finite differences.
 */
#ifndef TESTS_NETWORK_CHECK_H
#define TESTS_NETWORK_CHECK_H

#include <stddef.h>
#include <stdint.h>

typedef struct network_case {
    const char *spec;
    size_t rows;
    bool padded;  /* gives the rows lengths, if the model takes a sequence */
    bool freezes; /* freezes a random half of the layers */
} network_case;

/* Advances `*seed`. A failure names the case and the seed that replays it. */
void check_network(network_case test, uint64_t *seed);

#endif
