/* Seeded random numbers (SplitMix64). Every use derives its own stream from a seed and a purpose,
 * so no generator's state needs saving. */
#ifndef ORI_UTIL_RANDOM_H
#define ORI_UTIL_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef enum ori_purpose {
    ORI_FOR_WEIGHTS = 1,
    ORI_FOR_RNG_KEY = 2,
    ORI_FOR_SPLIT = 3,
    ORI_FOR_SHUFFLE = 4
} ori_purpose;

static inline uint64_t ori_random_next(uint64_t *stream) {
    *stream += 0x9E3779B97F4A7C15U;
    uint64_t bits = *stream;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* A stream that is unrelated to `stream` and to its other branches. */
static inline uint64_t ori_random_branch(uint64_t stream, uint64_t branch) {
    uint64_t mixed = ori_random_next(&stream) ^ branch;
    return ori_random_next(&mixed);
}

/* Uniform in [-1, 1). */
static inline float ori_random_signed(uint64_t *stream) {
    return (float)(ori_random_next(stream) >> 40) * 0x1p-23F - 1;
}

static inline void ori_shuffle(uint32_t *values, size_t count, uint64_t stream) {
    for (size_t left = count; left > 1; left--) {
        size_t pick = (size_t)((double)(ori_random_next(&stream) >> 12) * 0x1p-52 * (double)left);
        uint32_t value = values[pick];
        values[pick] = values[left - 1];
        values[left - 1] = value;
    }
}

#endif
