#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void check_status(nn_status actual, nn_status expected, const char *words, const char *file,
                  int line) {
    if (actual != expected || !strstr(nn_last_error(), words)) {
        fail_msg("%s:%d: expected status %d with \"%s\", got %d: %s", file, line, (int)expected,
                 words, (int)actual, actual ? nn_last_error() : "");
    }
}

void check_close(double actual, double expected, double tolerance, const char *file, int line) {
    if (!(fabs(actual - expected) <= tolerance * fmax(1, fabs(expected)))) {
        fail_msg("%s:%d: %.9g is not within %g of %.9g", file, line, actual, tolerance, expected);
    }
}

double random_between(uint64_t *seed, double low, double high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * ((double)(*seed >> 11) * 0x1p-53);
}

size_t random_size(uint64_t *seed, size_t low, size_t high) {
    return low + (size_t)random_between(seed, 0, (double)(high - low + 1));
}

float *random_floats(uint64_t *seed, size_t count) {
    float *values = malloc(count * sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; values && i < count; i++) {
        values[i] = (float)random_between(seed, -1, 1);
    }
    return values;
}
