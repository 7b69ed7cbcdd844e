/* A caller whose floating-point mode rounds upwards and keeps subnormals: both unlike the
 * library's. */
#ifndef TESTS_ROUNDING_H
#define TESTS_ROUNDING_H

#include <fenv.h>
#include <float.h>

#include "support/support.h"

static inline bool is_callers_mode(void) {
    volatile float one = 1;
    volatile float subnormal = FLT_MIN;
    subnormal /= 4;
    return fegetround() == FE_UPWARD && one + FLT_MIN > 1 && subnormal * 4 == FLT_MIN;
}

#define assert_keeps_mode(call, status)                                                            \
    do {                                                                                           \
        assert_fails(call, status, "");                                                            \
        assert_true(is_callers_mode());                                                            \
    } while (0)

static inline int round_upwards(void **state) {
    (void)state;
    return fesetround(FE_UPWARD);
}

static inline int restore_the_default_mode(void **state) {
    (void)state;
    return fesetenv(FE_DFL_ENV);
}

#define test_rounding_upwards(test)                                                                \
    cmocka_unit_test_setup_teardown(test, round_upwards, restore_the_default_mode)

#endif
