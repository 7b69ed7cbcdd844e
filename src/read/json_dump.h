/* JSON as text from our own allocator. */
#ifndef ORIGANN_READ_JSON_DUMP_H
#define ORIGANN_READ_JSON_DUMP_H

#include <stdlib.h>

#include <jansson.h>

/* Compact text for the caller to free, or NULL if `value` is NULL or memory runs out. json_dumps
 * would allocate it with whatever the host gave to json_set_alloc_funcs. */
static inline char *ori_json_dump(const json_t *value) {
    size_t size = value ? json_dumpb(value, nullptr, 0, JSON_COMPACT) : 0;
    char *text = size ? calloc(size + 1, 1) : nullptr;
    if (text && json_dumpb(value, text, size, JSON_COMPACT) != size) {
        free(text);
        return nullptr;
    }
    return text;
}

#endif
