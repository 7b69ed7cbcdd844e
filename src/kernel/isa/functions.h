/* Elementary functions on vectors, good to a few units in the last place. All keep NaN. */
#ifndef ORI_KERNEL_ISA_FUNCTIONS_H
#define ORI_KERNEL_ISA_FUNCTIONS_H

#include "kernel/isa/vector.h"

/* Splits exp(x) into power * (1 + rest), with power = 2^n and rest = expm1(x - n log 2).
 * Below -87.7 the power is 0. */
INLINE floats split_exponential(floats x, floats *power) {
    const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    x = clamp(x, -88, 88);
    floats shifted = x * 1.44269504F + rounder;
    floats n = shifted - rounder;
    floats r = x - n * 0x1.62ep-1F - n * 0x1.0bfbe8p-15F; /* log 2 in two parts */
    *power = (floats)(((naturals)shifted + 127) << 23);

    floats series = r * (1.0F / 5040) + 1.0F / 720;
    series = series * r + 1.0F / 120;
    series = series * r + 1.0F / 24;
    series = series * r + 1.0F / 6;
    series = series * r + 0.5F;
    return series * (r * r) + r;
}

INLINE floats exponential(floats x) {
    floats power;
    floats rest = split_exponential(x, &power);
    return power * rest + power;
}

INLINE floats exponential_minus_one(floats x) {
    floats power;
    floats rest = split_exponential(x, &power);
    return power * rest + (power - 1);
}

/* log(1 + x) for x from 0 to 1, as 2 atanh(x / (2 + x)). */
INLINE floats log_one_plus(floats x) {
    floats s = x / (x + 2);
    floats square = s * s;
    floats series = square * (2.0F / 13) + 2.0F / 11;
    series = series * square + 2.0F / 9;
    series = series * square + 2.0F / 7;
    series = series * square + 2.0F / 5;
    series = series * square + 2.0F / 3;
    return (series * square + 2) * s;
}

INLINE floats logistic(floats x) {
    return 1 / (exponential(-x) + 1);
}

/* log(1 + exp(x)) */
INLINE floats softplus(floats x) {
    return at_least(x, splat(0)) + log_one_plus(exponential(-magnitude(x)));
}

INLINE floats hyperbolic_tangent(floats x) {
    floats e = exponential_minus_one(2 * magnitude(x));
    return with_sign_of(e / (e + 2), x);
}

/* The standard normal's distribution function, and its density. The tail is formula 26.2.17 of
 * Abramowitz and Stegun, good to 7.5e-8. */
INLINE floats normal_distribution(floats x, floats *density) {
    *density = 0.39894228F * exponential(-0.5F * x * x);
    floats t = 1 / (0.2316419F * magnitude(x) + 1);
    floats series = t * 1.330274429F - 1.821255978F;
    series = series * t + 1.781477937F;
    series = series * t - 0.356563782F;
    series = series * t + 0.319381530F;
    floats tail = series * t * *density;
    return choose(x < 0, tail, 1 - tail);
}

#endif
