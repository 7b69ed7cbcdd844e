/* The largest magnitude among some floats, as its bit pattern. Patterns order as magnitudes do,
 * with infinity and then NaN on top, so one integer maximum both bounds values and finds bad ones.
 * Every pass over a buffer returns its absmax. */
#ifndef ORI_UTIL_ABSMAX_H
#define ORI_UTIL_ABSMAX_H

#include <stdint.h>
#include <string.h>

typedef uint32_t ori_absmax;

static inline ori_absmax ori_absmax_from_float(float value) {
    ori_absmax bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & 0x7FFFFFFFU;
}

static inline float ori_absmax_to_float(ori_absmax absmax) {
    float value;
    memcpy(&value, &absmax, sizeof value);
    return value;
}

static inline ori_absmax ori_absmax_merge(ori_absmax a, ori_absmax b) {
    return a > b ? a : b;
}

static inline bool ori_absmax_is_finite(ori_absmax absmax) {
    return absmax < 0x7F800000U;
}

#endif
