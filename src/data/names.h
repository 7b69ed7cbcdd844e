/* The names of classes. */
#ifndef ORI_DATA_NAMES_H
#define ORI_DATA_NAMES_H

#include "util/memory.h"

enum {
    ORI_MAX_CLASSES = 65536,
    ORI_MAX_NAME_BYTES = 255
};

typedef struct ori_names {
    size_t count;
    const char **names; /* one allocation, with the text after the pointers */
    bool given;         /* as opposed to "0", "1"... */
} ori_names;

/* Each replaces `*names` on success. */

/* The texts must be distinct, valid UTF-8 and within the limits. */
nn_status ori_names_from(const char *const *texts, size_t count, ori_names *names);
nn_status ori_names_numbered(size_t count, ori_names *names);
nn_status ori_names_copy(const ori_names *source, ori_names *names);

/* Name the distinct labels in rising order, and write each row's class to `indexes`. */
nn_status ori_names_of_numbers(const double *labels, size_t rows, int32_t *indexes,
                               ori_names *names);
nn_status ori_names_of_texts(const char *const *labels, size_t rows, int32_t *indexes,
                             ori_names *names);

/* indices[i] is the index of name i of `queries` in `known`, or -1. */
nn_status ori_names_match(const ori_names *queries, const ori_names *known, int32_t *indices);

void ori_names_clear(ori_names *names);

static inline const char *ori_name_at(const ori_names *names, size_t index) {
    return index < names->count ? names->names[index] : nullptr;
}

#endif
