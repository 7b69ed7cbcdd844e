/* What every C test shares: cmocka, assertions on statuses, and seeded random numbers. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <origann/nn.h>

/* cmocka does not declare that a failed assertion ends the test, so the analyzer would continue. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#undef assert_int_equal
#undef skip
#define assert_true(condition) ((condition) ? (void)0 : __builtin_trap())
#define assert_non_null(pointer) assert_true(pointer)
#define assert_int_equal(first, second) assert_true((uintmax_t)(first) == (uintmax_t)(second))
#define skip() __builtin_trap()
#endif

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The call succeeds. */
#define assert_ok(call) check_status((call), NN_OK, "", __FILE__, __LINE__)

/* The call fails with `status`, and its message holds `words`. */
#define assert_fails(call, status, words) check_status((call), status, words, __FILE__, __LINE__)

/* |actual - expected| <= tolerance * max(1, |expected|); NaN is never close. */
#define assert_close(actual, expected, tolerance)                                                  \
    check_close(actual, expected, tolerance, __FILE__, __LINE__)

void check_status(nn_status actual, nn_status expected, const char *words, const char *file,
                  int line);
void check_close(double actual, double expected, double tolerance, const char *file, int line);

/* Each call advances `*seed`. */
double random_between(uint64_t *seed, double low, double high);
size_t random_size(uint64_t *seed, size_t low, size_t high); /* both ends included */

/* `count` values between -1 and 1, for the caller to free. */
float *random_floats(uint64_t *seed, size_t count);

#endif
