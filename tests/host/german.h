/* A locale with a decimal comma. */
#ifndef TESTS_GERMAN_H
#define TESTS_GERMAN_H

#include <locale.h>

#include "support/support.h"

#define GERMAN "de_DE.UTF-8"

/* Skips the test where there is no such locale. */
static inline void enter_german(void) {
    if (!setlocale(LC_ALL, GERMAN)) {
        print_message("there is no " GERMAN " locale; on Debian it needs the package locales\n");
        skip();
    }
    assert_string_equal(localeconv()->decimal_point, ",");
}

static inline int leave_german(void **state) {
    (void)state;
    return setlocale(LC_ALL, "C") == NULL;
}

#endif
