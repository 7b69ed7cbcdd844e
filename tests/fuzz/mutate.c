/* Most changes to a file of tensors only break its JSON or its layout. These keep both whole: they
 * change one string of the metadata, or the tensors' values. */
#include <stdlib.h>
#include <string.h>

#include "models.h"

enum {
    LENGTH_BYTES = sizeof(uint64_t),
    GROWTH = 40,
    WINDOW = 16
};

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);

/* Longer strings are chosen more often. */
static void change_note(json_t *metadata, unsigned *seed) {
    json_t *chosen = NULL;
    size_t total = 0;
    const char *key;
    json_t *note;
    json_object_foreach(metadata, key, note) {
        total += json_string_length(note) + 1;
        chosen = (size_t)rand_r(seed) % total <= json_string_length(note) ? note : chosen;
    }
    if (json_is_string(chosen)) {
        size_t length = json_string_length(chosen);
        char *text = memcpy(zeros(length + GROWTH + 1, 1), json_string_value(chosen), length);
        text[LLVMFuzzerMutate((uint8_t *)text, length, length + GROWTH)] = '\0';
        json_string_set(chosen, text);
        free(text);
    }
}

static void change_values(uint8_t *values, size_t size, unsigned *seed) {
    size_t start = (size_t)rand_r(seed) % size / sizeof(float) * sizeof(float);
    size_t count = size - start < WINDOW ? size - start : WINDOW;
    LLVMFuzzerMutate(values + start, count, count);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed) {
    int way = rand_r(&seed) % 4;
    char *copy = memcpy(zeros(size + 1, 1), bytes, size);
    json_t *header = way ? mend_file(copy, size) : NULL;
    if (!header) {
        free(copy);
        return LLVMFuzzerMutate(bytes, size, capacity);
    }
    uint64_t length = 0;
    memcpy(&length, copy, LENGTH_BYTES);
    size_t values = size - LENGTH_BYTES - length;
    if (way == 1 && values > 0) {
        change_values(bytes + LENGTH_BYTES + length, values, &seed);
    } else {
        change_note(json_object_get(header, "__metadata__"), &seed);
        size_t needed = json_dumpb(header, NULL, 0, JSON_COMPACT);
        if (LENGTH_BYTES + needed + values <= capacity) {
            json_dumpb(header, (char *)bytes + LENGTH_BYTES, needed, JSON_COMPACT);
            memcpy(bytes + LENGTH_BYTES + needed, copy + LENGTH_BYTES + length, values);
            size = LENGTH_BYTES + needed + values;
        }
    }
    json_decref(header);
    free(copy);
    return size;
}
