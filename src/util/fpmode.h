/* The floating-point mode that we compute in: round to nearest, no traps, subnormals as zero.
 * Subnormals are many times slower, and Adam's moments decay into them. Every public call that
 * computes enters this mode and restores the caller's. */
#ifndef ORI_UTIL_FPMODE_H
#define ORI_UTIL_FPMODE_H

#include <stdint.h>

typedef uint64_t ori_fpmode;

#if defined(__x86_64__)

#define ORI_FPMODE 0x9FC0U /* MXCSR: flush to zero, subnormals are zero, traps masked */

static inline ori_fpmode ori_fpmode_get(void) {
    uint32_t bits;
    __asm__ volatile("stmxcsr %0" : "=m"(bits) : : "memory");
    return bits;
}

static inline void ori_fpmode_set(ori_fpmode mode) {
    uint32_t bits = (uint32_t)mode;
    __asm__ volatile("ldmxcsr %0" : : "m"(bits) : "memory");
}

#elif defined(__aarch64__)

#define ORI_FPMODE 0x1000000U /* FPCR: flush to zero */

static inline ori_fpmode ori_fpmode_get(void) {
    ori_fpmode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode) : : "memory");
    return mode;
}

static inline void ori_fpmode_set(ori_fpmode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else
#error "origann runs on x86-64 and AArch64"
#endif

static inline ori_fpmode ori_fpmode_enter(void) {
    ori_fpmode callers = ori_fpmode_get();
    ori_fpmode_set(ORI_FPMODE);
    return callers;
}

static inline void ori_fpmode_leave(const ori_fpmode *callers) {
    ori_fpmode_set(*callers);
}

/* Holds our mode to the end of the enclosing block. */
#define ORI_COMPUTE_SCOPE                                                                          \
    __attribute__((cleanup(ori_fpmode_leave), unused)) const ori_fpmode callers_mode =             \
        ori_fpmode_enter()

#endif
