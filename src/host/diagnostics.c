#include <origann/diagnostics.h>

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"
#include "util/text.h"

/* The key is the code, the column and the text, each with its terminator. */
typedef struct entry {
    char *key, *message;
    size_t key_size, row_count;
} entry;

struct nn_diagnostics {
    entry *entries;
    size_t count, capacity;
    size_t last_index; /* of the latest addition */
};

nn_status nn_diagnostics_create(nn_diagnostics **diagnostics) {
    ORI_REQUIRE_RESULT(diagnostics);
    return ORI_NEW(*diagnostics, 1);
}

void nn_diagnostics_destroy(nn_diagnostics *diagnostics) {
    if (!diagnostics) {
        return;
    }
    for (size_t i = 0; i < diagnostics->count; i++) {
        free(diagnostics->entries[i].key);
        free(diagnostics->entries[i].message);
    }
    ori_free(diagnostics->entries);
    ori_free(diagnostics);
}

static nn_status format_message(const char *column, const char *text, size_t row_count,
                                char **message) {
    ori_text line = {};
    if (*column) {
        ori_text_add(&line, "column \"%s\": ", column);
    }
    ori_text_add(&line, "%s", text);
    if (row_count) {
        ori_text_add(&line, " (%zu row%s)", row_count, row_count == 1 ? "" : "s");
    }
    ORI_TRY(ori_text_finish(&line, message));
    ori_replace_unprintable(*message);
    return NN_OK;
}

/* Each chunk of a file repeats the entries in one order, so the search starts after the last. */
static size_t find_entry(const nn_diagnostics *diagnostics, const entry *sought) {
    for (size_t i = 1; i <= diagnostics->count; i++) {
        size_t index = (diagnostics->last_index + i) % diagnostics->count;
        const entry *candidate = &diagnostics->entries[index];
        if (candidate->key_size == sought->key_size &&
            memcmp(candidate->key, sought->key, sought->key_size) == 0) {
            return index;
        }
    }
    return diagnostics->count;
}

nn_status nn_diagnostics_add(nn_diagnostics *diagnostics, const char *code, const char *column,
                             size_t row_count, const char *text) {
    ORI_REQUIRE(diagnostics);
    ORI_REQUIRE(code);
    ORI_REQUIRE(text);
    column = column ? column : "";
    ORI_TRY(ORI_RESERVE(diagnostics->entries, &diagnostics->capacity, diagnostics->count + 1));
    ori_text key = {};
    ori_text_add(&key, "%s%c%s%c%s", code, '\0', column, '\0', text);
    entry added = {.key_size = key.length};
    ORI_TRY(ori_text_finish(&key, &added.key));

    size_t index = find_entry(diagnostics, &added);
    bool is_new = index == diagnostics->count;
    entry *target = is_new ? &added : &diagnostics->entries[index];
    nn_status status =
        format_message(column, text, target->row_count + row_count, &target->message);
    if (!status) {
        target->row_count += row_count;
        diagnostics->last_index = index;
    }
    if (!status && is_new) {
        diagnostics->entries[diagnostics->count++] = added;
    } else {
        free(added.key);
    }
    return status;
}

size_t nn_diagnostics_count(const nn_diagnostics *diagnostics) {
    return diagnostics ? diagnostics->count : 0;
}

static const entry *get_entry(const nn_diagnostics *diagnostics, size_t index) {
    static const entry missing = {};
    return index < nn_diagnostics_count(diagnostics) ? &diagnostics->entries[index] : &missing;
}

const char *nn_diagnostics_code(const nn_diagnostics *diagnostics, size_t index) {
    return get_entry(diagnostics, index)->key;
}

const char *nn_diagnostics_column(const nn_diagnostics *diagnostics, size_t index) {
    const char *code = nn_diagnostics_code(diagnostics, index);
    return code ? code + strlen(code) + 1 : nullptr;
}

size_t nn_diagnostics_row_count(const nn_diagnostics *diagnostics, size_t index) {
    return get_entry(diagnostics, index)->row_count;
}

const char *nn_diagnostics_message(const nn_diagnostics *diagnostics, size_t index) {
    return get_entry(diagnostics, index)->message;
}
