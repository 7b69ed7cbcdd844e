/* Sets of strings, numbered in the order of their arrival, and the ways to compare text. */
#ifndef ORIGANN_READ_STRING_POOL_H
#define ORIGANN_READ_STRING_POOL_H

#include <origann/base.h>

#define ORI_NO_STRING UINT32_MAX

/* All zeros is an empty set. */
typedef struct ori_string_pool {
    char *bytes; /* each word ends in a zero byte */
    size_t used;
    size_t capacity;
    uint32_t *starts;
    uint32_t count;
    uint32_t *slots; /* a hash table of index + 1 */
    size_t slot_count;
} ori_string_pool;

/* Gives the index of a word that may be new, or ORI_NO_STRING if memory ran out. */
uint32_t ori_string_pool_add(ori_string_pool *words, const char *text, size_t length);
uint32_t ori_string_pool_find(const ori_string_pool *words, const char *text);

/* Frees what only adding and finding need. */
void ori_string_pool_finalize(ori_string_pool *words);
void ori_string_pool_clear(ori_string_pool *words);

static inline const char *ori_string_pool_get(const ori_string_pool *words, size_t index) {
    return words->bytes + words->starts[index];
}

/* A zero byte does not count as text. */
bool ori_is_text(const char *text, size_t length);

/* The bytes of the space at the start of `text`, or 0. No-break spaces count. */
size_t ori_space_bytes(const char *text);

/* Moves past leading spaces, and gives the length without trailing ones. */
size_t ori_trim(const char **text);

/* The bytes of `word`, which is in lower case, if `text` starts with it in any case, or else 0. */
size_t ori_starts_with(const char *text, const char *word);

/* Gives `text` in one letter case and Unicode form, with single spaces, for the caller to free.
 * A name loses its spaces and underscores. NULL means that memory ran out. */
char *ori_fold(const char *text, bool is_name);

/* The same, but it keeps the letter case and compatibility forms: only what cannot be seen goes. */
char *ori_normalize(const char *text);

/* A copy for the caller to free, or NULL. */
char *ori_copy_text(const char *text);

/* Finds `value` among `choices`, which end in NULL. `key` is for the message. */
nn_status ori_choose(const char *key, const char *value, const char *const *choices, int *choice);

#endif
