#include "util/text.h"

#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "util/fpmode.h"

static locale_t c_locale;

static void make_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static locale_t get_c_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return c_locale;
}

/* The C library converts by the caller's rounding mode, which x86 keeps apart from that of the
 * vector unit. Setting it sets both. */
typedef struct rounding {
    int direction;
    ori_fpmode vectors;
} rounding;

static rounding round_to_nearest(void) {
    rounding callers = {fegetround(), ori_fpmode_get()};
    if (callers.direction != FE_TONEAREST) {
        fesetround(FE_TONEAREST);
    }
    return callers;
}

static void restore_rounding(rounding callers) {
    if (callers.direction != FE_TONEAREST) {
        fesetround(callers.direction);
        ori_fpmode_set(callers.vectors);
    }
}

size_t ori_vformat(char *buffer, size_t capacity, const char *format, va_list arguments) {
    locale_t callers = uselocale(get_c_locale());
    rounding mode = round_to_nearest();
    int length = vsnprintf(buffer, capacity, format, arguments);
    restore_rounding(mode);
    uselocale(callers);
    return length < 0 ? 0 : (size_t)length;
}

size_t ori_format(char *buffer, size_t capacity, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = ori_vformat(buffer, capacity, format, arguments);
    va_end(arguments);
    return length;
}

const char *ori_format_number(char buffer[ORI_NUMBER_BYTES], double value) {
    for (int digits = 15; digits <= 17; digits++) {
        ori_format(buffer, ORI_NUMBER_BYTES, "%.*g", digits, value);
        const char *end;
        if (digits == 17 || ori_read_number(buffer, &end) == value) {
            break;
        }
    }
    return buffer;
}

double ori_read_number(const char *text, const char **end) {
    char *stop;
    rounding mode = round_to_nearest();
    double value = strtod_l(text, &stop, get_c_locale());
    restore_rounding(mode);
    *end = stop;
    return value;
}

size_t ori_character_length(const char *text) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80) {
        return 1;
    }
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4) {
        return 0;
    }
    size_t length = 2U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = code >= 0xD800 && code < 0xE000;
    return code < smallest[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

bool ori_is_utf8(const char *text) {
    for (size_t length = 1; *text && length; text += length) {
        length = ori_character_length(text);
    }
    return !*text;
}

size_t ori_printable_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    bool control = bytes[0] < 0x20 || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
    return control ? 0 : ori_character_length(text);
}

void ori_replace_unprintable(char *text) {
    while (*text) {
        size_t length = ori_printable_length(text);
        if (length == 0) {
            *text = '?';
            length = 1;
        }
        text += length;
    }
}

void ori_text_add(ori_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t needed = text->length + ori_vformat(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    if (!text->failed && needed > text->capacity) {
        char *larger = malloc(2 * needed);
        if (larger && text->data) {
            memcpy(larger, text->data, text->length);
        }
        free(text->data);
        *text = (ori_text){larger, text->length, 2 * needed, !larger};
    }
    if (!text->failed) {
        va_start(arguments, format);
        text->length +=
            ori_vformat(text->data + text->length, needed - text->length, format, arguments);
        va_end(arguments);
    }
}

nn_status ori_text_finish(ori_text *text, char **result) {
    if (text->failed) {
        return ORI_FAIL(NN_ERROR_MEMORY, "out of memory for %zu bytes of text", text->capacity);
    }
    free(*result);
    *result = text->data;
    *text = (ori_text){0};
    return NN_OK;
}
