/* Logging, and text from files and arguments on its way to a terminal.
 *
 * The command's functions fail as the library's do, with a status and nn_last_error(). main logs
 * the message once, and maps the status to an exit status. */
#ifndef ORIGANN_CLI_OUTPUT_H
#define ORIGANN_CLI_OUTPUT_H

#include <stdio.h>

#include <jansson.h>

#include "util/memory.h"

/* Exit status 2. A spec that the library refuses is a usage error too. */
#define ORI_USAGE_ERROR NN_ERROR_SPEC

/* For an allocation by the C library or jansson. */
static inline nn_status ori_check_allocation(const void *memory) {
    return memory ? NN_OK : ORI_FAIL(NN_ERROR_MEMORY, "out of memory");
}

/* A failure that needs no further message. */
static inline nn_status ori_fail_silently(nn_status status) {
    return ORI_FAIL(status, "%s", "");
}

static inline const char *ori_get_plural_suffix(size_t count) {
    return count == 1 ? "" : "s";
}

/* Whether a byte of UTF-8 is the first of its character. */
static inline bool ori_starts_character(char byte) {
    return ((unsigned char)byte & 0xC0) != 0x80;
}

/* A string that a function can return by value. Zero-initialize it. */
typedef struct short_text {
    char text[ORI_MESSAGE_BYTES];
} short_text;

/* A text that overflows is truncated, and ends in "...". */
void ori_append_text(short_text *text, const char *format, ...) ORI_PRINTF(2);

/* Such as 20,640. */
short_text ori_format_count(size_t count);

/* Writes text with '?' for control characters and malformed UTF-8. */
void ori_put_printable(const char *text, FILE *stream);

/* The same for the first character. Returns the rest of `text`. */
const char *ori_put_printable_character(const char *text, FILE *stream);

/* Each writes one printable line to standard error, on rank 0. An error starts with "origann: ". */
void ori_log_info(const char *format, ...) ORI_PRINTF(1);
void ori_log_error(const char *format, ...) ORI_PRINTF(1);

/* If `status` is a failure, logs its message now instead of at exit. Returns `status`. */
nn_status ori_log_failure(nn_status status);

/* Prints and releases a document. nullptr stands for one that could not be allocated. */
nn_status ori_print_json(json_t *document);

/* The model's class names, or nullptr if memory runs out. */
json_t *ori_create_class_names_json(const nn_model *model);

/* Flushes standard output, and fails if any of it was lost. */
nn_status ori_finish_output(void);

#endif
