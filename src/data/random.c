/* The host's own random numbers. */
#include <math.h>

#include <origann/random.h>

#include "util/fpmode.h"
#include "util/memory.h"
#include "util/random.h"

double nn_random_uniform(uint64_t *state) {
    return state ? (double)(ori_random_next(state) >> 11) * 0x1p-53 : 0;
}

size_t nn_random_below(uint64_t *state, size_t count) {
    if (!state || !count) {
        return 0;
    }
    /* Without the lowest 2^64 mod count values, every remainder occurs equally often. */
    uint64_t lowest = -(uint64_t)count % count;
    uint64_t bits = ori_random_next(state);
    while (bits < lowest) {
        bits = ori_random_next(state);
    }
    return bits % count;
}

nn_status nn_random_order(uint64_t *state, size_t *order, size_t count) {
    ORI_REQUIRE(state);
    ORI_REQUIRE(order);
    for (size_t i = 0; i < count; i++) {
        size_t index = nn_random_below(state, i + 1);
        order[i] = index < i ? order[index] : i;
        order[index] = i;
    }
    return NN_OK;
}

/* Relative to the largest probability, so that no temperature overflows or leaves only zeros. */
static double get_tempered_weight(float probability, float largest, double temperature) {
    double ratio = (double)probability / largest;
    return ratio == 0 || temperature == 1 ? ratio : pow(ratio, 1 / temperature);
}

nn_status nn_random_draw(uint64_t *state, const float *probabilities, size_t count,
                         double temperature, size_t *index) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(state);
    ORI_REQUIRE(probabilities);
    ORI_REQUIRE(index);
    if (!isfinite(temperature) || temperature < 0) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "the temperature must be a finite number, 0 or more");
    }
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(probabilities[i]) || probabilities[i] < 0) {
            return ORI_FAIL(NN_ERROR_DATA, "probability %zu is negative or not finite", i);
        }
        chosen = probabilities[i] > probabilities[chosen] ? i : chosen;
    }
    if (count == 0 || probabilities[chosen] == 0) {
        return ORI_FAIL(NN_ERROR_DATA, "none of the %zu probabilities is above zero", count);
    }
    if (temperature > 0) {
        float largest = probabilities[chosen];
        double total = 0;
        for (size_t i = 0; i < count; i++) {
            total += get_tempered_weight(probabilities[i], largest, temperature);
        }
        double remaining = nn_random_uniform(state) * total;
        for (size_t i = 0; i < count && remaining >= 0; i++) {
            remaining -= get_tempered_weight(probabilities[i], largest, temperature);
            chosen = remaining < 0 ? i : chosen;
        }
    }
    *index = chosen;
    return NN_OK;
}
