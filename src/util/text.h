/* Text and numbers, the same in every locale. */
#ifndef ORI_UTIL_TEXT_H
#define ORI_UTIL_TEXT_H

#include <stdarg.h>

#include "util/status.h"

enum {
    ORI_NUMBER_BYTES = 32
};

/* vsnprintf in the C locale. Returns the length that the whole text has. */
size_t ori_vformat(char *buffer, size_t capacity, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
size_t ori_format(char *buffer, size_t capacity, const char *format, ...) ORI_PRINTF(3);

/* Writes a short text that reads back as exactly `value`, and returns `buffer`. */
const char *ori_format_number(char buffer[ORI_NUMBER_BYTES], double value);

/* strtod in the C locale. */
double ori_read_number(const char *text, const char **end);

/* The bytes of the UTF-8 character at `text`, or 0 if it is malformed. */
size_t ori_character_length(const char *text);

bool ori_is_utf8(const char *text);

/* As ori_character_length, but 0 for a control character too. */
size_t ori_printable_length(const char *text);

/* Replaces each byte of a control character or of malformed UTF-8 by '?'. */
void ori_replace_unprintable(char *text);

/* A growing string, zeroed to start. A failed allocation is reported by ori_text_finish. */
typedef struct ori_text {
    char *data;
    size_t length, capacity;
    bool failed;
} ori_text;

void ori_text_add(ori_text *text, const char *format, ...) ORI_PRINTF(2);

/* Hands the string, which must not be empty, to the caller, freeing what `*result` held. */
nn_status ori_text_finish(ori_text *text, char **result);

#endif
