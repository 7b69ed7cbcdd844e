/* Recognises formats that the readers do not take, so that a message can name them. */
#ifndef ORIGANN_READ_FORMATS_H
#define ORIGANN_READ_FORMATS_H

#include <stddef.h>

constexpr size_t ORI_FORMAT_PREFIX_BYTES = 512; /* enough for every binary format */

typedef struct ori_foreign_format {
    const char *advice; /* follows the file's name in a message */
    bool holds_table;
} ori_foreign_format;

/* Each takes the first bytes of a file, and gives NULL if it does not know the format. */
const ori_foreign_format *ori_identify_binary_format(const char *bytes, size_t size);
const ori_foreign_format *ori_identify_text_format(const char *bytes, size_t size);

#endif
