/* Some C libraries, such as a cross compiler's, come without iconv's converters. */
#ifndef TESTS_CONVERTERS_H
#define TESTS_CONVERTERS_H

#include <iconv.h>
#include <stdint.h>

static inline bool can_convert_from(const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    return (intptr_t)converter != -1 && iconv_close(converter) == 0;
}

#endif
