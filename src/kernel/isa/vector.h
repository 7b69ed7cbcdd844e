/* The vector type of the instruction set being compiled, and the few operations that the compilers'
 * vector extensions lack. This is the only file that names instructions. */
#ifndef ORI_KERNEL_ISA_VECTOR_H
#define ORI_KERNEL_ISA_VECTOR_H

#include <math.h>

#include "kernel/kernels.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#define LANES 4
#else
#include <immintrin.h>
#if defined(__AVX512F__)
#define LANES 16
#define X86(name) _mm512_##name
#define X86_INTEGERS __m512i
#elif defined(__AVX2__)
#define LANES 8
#define X86(name) _mm256_##name
#define X86_INTEGERS __m256i
#else
#define LANES 4
#define X86(name) _mm_##name
#endif
#endif

/* Kernels take their variants as constant arguments, which inlining folds away. */
#define INLINE static inline __attribute__((always_inline))

/* Given a count, clang unrolls before it has inlined the constants, and leaves arrays in memory.
 * Under a sanitizer it cannot always do as it is told. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLLED _Pragma("clang loop unroll(full)")
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Runs `statement` for `at` at each vector below `width`, four to a turn where it can. */
#define FOR_VECTORS(at, width, statement)                                                          \
    do {                                                                                           \
        size_t turn = 0;                                                                           \
        for (; turn + (size_t)4 * LANES <= (width); turn += (size_t)4 * LANES) {                   \
            UNROLLED                                                                               \
            for (size_t part = 0; part < 4; part++) {                                              \
                size_t at = turn + part * LANES;                                                   \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
        for (size_t at = turn; (at) < (width); (at) += LANES) {                                    \
            statement;                                                                             \
        }                                                                                          \
    } while (0)

/* A symbol of this instruction set, such as ori_gather_avx2. */
#define ISA_SYMBOL_PASTE(name, isa) ori_##name##_##isa
#define ISA_SYMBOL_EXPAND(name, isa) ISA_SYMBOL_PASTE(name, isa)
#define ISA_SYMBOL(name) ISA_SYMBOL_EXPAND(name, ORI_ISA)

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t integers __attribute__((vector_size(4 * LANES)));
typedef uint32_t naturals __attribute__((vector_size(4 * LANES)));
typedef double doubles __attribute__((vector_size(8 * LANES)));
typedef float unaligned_floats __attribute__((vector_size(4 * LANES), aligned(4)));
typedef double unaligned_doubles __attribute__((vector_size(8 * LANES), aligned(8)));

/* EACH_LANE(f, a) is the list f(0, a), f(1, a)... with one entry for each lane. */
#define FOUR_LANES(f, a, i) f((i), a), f((i) + 1, a), f((i) + 2, a), f((i) + 3, a)
#if LANES == 4
#define EACH_LANE(f, a) FOUR_LANES(f, a, 0)
#elif LANES == 8
#define EACH_LANE(f, a) FOUR_LANES(f, a, 0), FOUR_LANES(f, a, 4)
#else
#define EACH_LANE(f, a)                                                                            \
    FOUR_LANES(f, a, 0), FOUR_LANES(f, a, 4), FOUR_LANES(f, a, 8), FOUR_LANES(f, a, 12)
#endif

/* Lane i of the result is lane f(i, argument) of a and b laid end to end. */
#ifdef __clang__
#define SHUFFLE(a, b, f, argument) __builtin_shufflevector(a, b, EACH_LANE(f, argument))
#else
#define SHUFFLE(a, b, f, argument) __builtin_shuffle(a, b, (integers){EACH_LANE(f, argument)})
#endif

#define LANE_PLUS(i, n) ((i) + (n))
#define LANE_FLIP(i, bit) (((i) ^ (bit)) % LANES)
#define LANE_SAME(i, value) (value)
#define LANE_NUMBERS ((integers){EACH_LANE(LANE_PLUS, 0)})

INLINE floats load(const float *from) {
    return *(const unaligned_floats *)from;
}

INLINE void store(float *to, floats value) {
    *(unaligned_floats *)to = value;
}

INLINE floats splat(float value) {
    return (floats){EACH_LANE(LANE_SAME, value)};
}

/* `mask` is the result of a comparison. */
INLINE floats choose(integers mask, floats yes, floats no) {
    return (floats)((mask & (integers)yes) | (~mask & (integers)no));
}

INLINE floats only_if(integers mask, floats value) {
    return (floats)(mask & (integers)value);
}

/* The lanes of the vector at `column` that lie before `columns`. */
INLINE integers lanes_within(size_t column, size_t columns) {
    return LANE_NUMBERS + (int32_t)column < (int32_t)columns;
}

INLINE floats magnitude(floats value) {
    return (floats)((integers)value & INT32_MAX);
}

INLINE floats with_sign_of(floats size, floats sign) {
    return (floats)((integers)size | ((integers)sign & INT32_MIN));
}

/* at_least and at_most keep a NaN in `value`. */
#ifdef __aarch64__
INLINE floats at_least(floats value, floats low) {
    return vmaxq_f32(low, value);
}
INLINE floats at_most(floats value, floats high) {
    return vminq_f32(high, value);
}
INLINE floats square_root(floats value) {
    return vsqrtq_f32(value);
}
#else
INLINE floats at_least(floats value, floats low) {
    return X86(max_ps)(low, value);
}
INLINE floats at_most(floats value, floats high) {
    return X86(min_ps)(high, value);
}
INLINE floats square_root(floats value) {
    return X86(sqrt_ps)(value);
}
#endif

/* To within two units in the last place, for a divisor above 1e-37. With AVX-512 it leaves
 * the one divider free for a square root. */
INLINE floats quotient(floats dividend, floats divisor) {
#if LANES == 16
    divisor = at_most(divisor, splat(1e37F)); /* an infinity would give NaN */
    floats guess = _mm512_rcp14_ps(divisor);
    return dividend * (guess * (2 - divisor * guess));
#else
    return dividend / divisor;
#endif
}

INLINE floats clamp(floats value, float low, float high) {
    return at_most(at_least(value, splat(low)), splat(high));
}

INLINE integers larger_integers(integers a, integers b) {
#if defined(__aarch64__)
    return vmaxq_s32(a, b);
#elif LANES > 4
    return (integers)X86(max_epi32)((X86_INTEGERS)a, (X86_INTEGERS)b);
#else
    return (integers)choose(a > b, (floats)a, (floats)b);
#endif
}

#define LANE_OF(i, array) ((array)[i])

INLINE floats load_bytes(const uint8_t *from) {
#if LANES > 4
    __m128i bytes =
        LANES == 16 ? _mm_loadu_si128((const void *)from) : _mm_loadl_epi64((const void *)from);
    return __builtin_convertvector((integers)X86(cvtepu8_epi32)(bytes), floats);
#else
    return __builtin_convertvector(((integers){EACH_LANE(LANE_OF, from)}), floats);
#endif
}

/* Leaves `value` with the result of `combine` over all its lanes, in every lane. */
#define ACROSS_LANES(value, combine)                                                               \
    do {                                                                                           \
        (value) = LANES > 8 ? combine(value, SHUFFLE(value, value, LANE_FLIP, 8)) : (value);       \
        (value) = LANES > 4 ? combine(value, SHUFFLE(value, value, LANE_FLIP, 4)) : (value);       \
        (value) = combine(value, SHUFFLE(value, value, LANE_FLIP, 2));                             \
        (value) = combine(value, SHUFFLE(value, value, LANE_FLIP, 1));                             \
    } while (0)

INLINE floats plus(floats a, floats b) {
    return a + b;
}

INLINE floats lane_sum(floats value) {
    ACROSS_LANES(value, plus);
    return value;
}

INLINE floats lane_max(floats value) {
    ACROSS_LANES(value, at_least);
    return value;
}

/* Maxima for each lane. Two sets take turns, so that a loop does not wait on one maximum. */
typedef struct lane_absmax {
    integers older, newer;
} lane_absmax;

INLINE lane_absmax track(lane_absmax maxima, floats value) {
    return (lane_absmax){maxima.newer, larger_integers(maxima.older, (integers)magnitude(value))};
}

INLINE lane_absmax put(float *to, floats value, lane_absmax maxima) {
    store(to, value);
    return track(maxima, value);
}

INLINE ori_absmax reduce_absmax(lane_absmax maxima) {
    integers all = larger_integers(maxima.older, maxima.newer);
    ACROSS_LANES(all, larger_integers);
    return (ori_absmax)all[0];
}

#endif
