#include "table/string_pool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <utf8proc.h>

#include "failure.h"

/* FNV-1a, with the high bits folded into the low ones that pick a slot. */
static size_t hash_of(const char *text, size_t length) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001B3U;
    }
    return (size_t)(hash ^ hash >> 32);
}

static size_t length_of(const ori_string_pool *words, uint32_t index) {
    return (index + 1 < words->count ? words->starts[index + 1] : words->used) -
           words->starts[index] - 1;
}

/* The word's slot, or the free one where it belongs. */
static uint32_t *slot_of(const ori_string_pool *words, const char *text, size_t length) {
    for (size_t at = hash_of(text, length);; at++) {
        uint32_t *slot = &words->slots[at & (words->slot_count - 1)];
        if (!*slot || (length_of(words, *slot - 1) == length &&
                       memcmp(ori_string_pool_get(words, *slot - 1), text, length) == 0)) {
            return slot;
        }
    }
}

static bool grow_slots(ori_string_pool *words) {
    size_t slot_count = words->slot_count ? 2 * words->slot_count : 16;
    uint32_t *starts = realloc(words->starts, slot_count / 2 * sizeof *starts);
    if (!starts) {
        return false;
    }
    words->starts = starts;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots) {
        return false;
    }
    free(words->slots);
    words->slots = slots;
    words->slot_count = slot_count;
    for (uint32_t i = 0; i < words->count; i++) {
        *slot_of(words, ori_string_pool_get(words, i), length_of(words, i)) = i + 1;
    }
    return true;
}

uint32_t ori_string_pool_add(ori_string_pool *words, const char *text, size_t length) {
    if (words->count >= words->slot_count / 2 && !grow_slots(words)) {
        return ORI_NO_STRING;
    }
    uint32_t *slot = slot_of(words, text, length);
    if (*slot) {
        return *slot - 1;
    }
    size_t needed = words->used + length + 1;
    if (needed > words->capacity) {
        char *bytes = needed <= INT32_MAX ? realloc(words->bytes, 2 * needed) : nullptr;
        if (!bytes) {
            return ORI_NO_STRING;
        }
        words->bytes = bytes;
        words->capacity = 2 * needed;
    }
    memcpy(words->bytes + words->used, text, length);
    words->bytes[needed - 1] = '\0';
    words->starts[words->count] = (uint32_t)words->used;
    words->used = needed;
    *slot = ++words->count;
    return *slot - 1;
}

uint32_t ori_string_pool_find(const ori_string_pool *words, const char *text) {
    return words->slots ? *slot_of(words, text, strlen(text)) - 1 : ORI_NO_STRING;
}

void ori_string_pool_finalize(ori_string_pool *words) {
    free(words->slots);
    words->slots = nullptr;
}

void ori_string_pool_clear(ori_string_pool *words) {
    free(words->bytes);
    free(words->starts);
    free(words->slots);
    *words = (ori_string_pool){};
}

bool ori_is_text(const char *text, size_t length) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text;
    for (size_t at = 0; at < length;) {
        utf8proc_int32_t character = bytes[at];
        utf8proc_ssize_t size =
            character < 0x80
                ? 1
                : utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(length - at), &character);
        if (size < 1 || character == 0) {
            return false;
        }
        at += (size_t)size;
    }
    return true;
}

size_t ori_space_bytes(const char *text) {
    unsigned char first = (unsigned char)*text;
    if (first < 0x80) {
        return first == ' ' || (first >= '\t' && first <= '\r');
    }
    if (strncmp(text, "\u00A0", 2) == 0) {
        return 2;
    }
    return strncmp(text, "\u202F", 3) == 0 || strncmp(text, "\u2009", 3) == 0 ? 3 : 0;
}

size_t ori_trim(const char **text) {
    while (ori_space_bytes(*text)) {
        *text += ori_space_bytes(*text);
    }
    size_t length = 0;
    for (size_t at = 0; (*text)[at];) {
        size_t space = ori_space_bytes(*text + at);
        at += space ? space : 1;
        length = space ? length : at;
    }
    return length;
}

/* tolower follows the locale. */
static char lower(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

size_t ori_starts_with(const char *text, const char *word) {
    size_t length = 0;
    for (; word[length]; length++) {
        if (lower(text[length]) != word[length]) {
            return 0;
        }
    }
    return length;
}

char *ori_copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, text, size) : nullptr;
}

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 0x80) {
        text++;
    }
    return !*text;
}

/* Trims `text`, and makes each run of spaces one space, or in a name none. */
static char *collapse_spaces(char *text, bool is_name) {
    size_t length = 0;
    bool gap = false;
    for (const char *next = text; *next;) {
        size_t space = is_name && *next == '_' ? 1 : ori_space_bytes(next);
        if (space) {
            gap = length > 0 && !is_name;
            next += space;
            continue;
        }
        if (gap) {
            text[length++] = ' ';
        }
        gap = false;
        text[length++] = *next++;
    }
    text[length] = '\0';
    return text;
}

char *ori_fold(const char *text, bool is_name) {
    char *folded = is_ascii(text) ? ori_copy_text(text)
                                  : (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)text);
    for (char *next = folded; next && *next; next++) {
        *next = lower(*next);
    }
    return folded ? collapse_spaces(folded, is_name) : nullptr;
}

char *ori_normalize(const char *text) {
    utf8proc_uint8_t *composed = nullptr;
    if (is_ascii(text)) {
        composed = (utf8proc_uint8_t *)ori_copy_text(text);
    } else {
        /* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): the options are flags */
        utf8proc_map((const utf8proc_uint8_t *)text, 0, &composed,
                     UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_IGNORE);
        /* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */
    }
    return composed ? collapse_spaces((char *)composed, false) : nullptr;
}

nn_status ori_choose(const char *key, const char *value, const char *const *choices, int *choice) {
    char list[160] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcmp(value, choices[i]) == 0) {
            *choice = i;
            return NN_OK;
        }
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", choices[i]);
    }
    return ORI_FAIL_IN(NN_ERROR_SPEC, key, "\"%.60s\" is not one of: %s", value, list);
}
