/* Handing a JSON document to a caller. */
#ifndef ORI_UTIL_JSON_H
#define ORI_UTIL_JSON_H

#include <jansson.h>

#include "util/memory.h"

/* Writes a document as compact text, by the public API's rule for sizes, and releases it. NULL
 * stands for one that could not be built. */
static inline nn_status ori_write_json(json_t *document, char *buffer, size_t capacity,
                                       size_t *size) {
    size_t length = document ? json_dumpb(document, nullptr, 0, JSON_COMPACT) : 0;
    nn_status status = buffer ? ori_check_capacity(buffer, capacity, 1, length + 1) : NN_OK;
    if (buffer && length && !status) {
        length = json_dumpb(document, buffer, length, JSON_COMPACT);
        buffer[length] = '\0';
    }
    json_decref(document);
    if (size) {
        *size = length + 1;
    }
    return length ? status : ORI_FAIL(NN_ERROR_MEMORY, "out of memory for a JSON document");
}

#endif
