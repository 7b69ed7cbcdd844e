#include "data/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

/* Gives name `index`, which it may write into `buffer`. */
typedef const char *name_source(const void *source, size_t index, char buffer[ORI_NUMBER_BYTES]);

static const char *text_at(const void *source, size_t index, char buffer[ORI_NUMBER_BYTES]) {
    (void)buffer;
    return ((const char *const *)source)[index];
}

static const char *number_at(const void *source, size_t index, char buffer[ORI_NUMBER_BYTES]) {
    return ori_format_number(buffer, ((const double *)source)[index] + 0.0);
}

static const char *index_at(const void *source, size_t index, char buffer[ORI_NUMBER_BYTES]) {
    (void)source;
    ori_format(buffer, ORI_NUMBER_BYTES, "%zu", index);
    return buffer;
}

void ori_names_clear(ori_names *names) {
    ori_free((void *)names->names);
    *names = (ori_names){};
}

static nn_status build_names(name_source *name_at, const void *source, size_t count, bool given,
                             ori_names *names) {
    char buffer[ORI_NUMBER_BYTES];
    size_t bytes = count * sizeof(char *);
    for (size_t i = 0; i < count; i++) {
        bytes += strlen(name_at(source, i, buffer)) + 1;
    }
    const char **pointers = ori_allocate(bytes, 1);
    if (!pointers) {
        return NN_ERROR_MEMORY;
    }
    char *text = (char *)(pointers + count);
    for (size_t i = 0; i < count; i++) {
        pointers[i] = text;
        text = stpcpy(text, name_at(source, i, buffer)) + 1;
    }
    ori_names_clear(names);
    *names = (ori_names){count, pointers, given};
    return NN_OK;
}

nn_status ori_names_numbered(size_t count, ori_names *names) {
    return build_names(index_at, nullptr, count, false, names);
}

nn_status ori_names_copy(const ori_names *source, ori_names *names) {
    return build_names(text_at, source->names, source->count, source->given, names);
}

static nn_status check_text(const char *text, const char *item_kind, size_t index) {
    if (!text || !*text) {
        return ORI_FAIL(text ? NN_ERROR_DATA : NN_ERROR_ARGUMENT, "the name for %s %zu is %s",
                        item_kind, index, text ? "empty" : "NULL");
    }
    if (strnlen(text, ORI_MAX_NAME_BYTES + 1) > ORI_MAX_NAME_BYTES) {
        return ORI_FAIL(NN_ERROR_LIMIT, "the name for %s %zu is past the limit of %d bytes",
                        item_kind, index, ORI_MAX_NAME_BYTES);
    }
    return ori_is_utf8(text)
               ? NN_OK
               : ORI_FAIL(NN_ERROR_DATA, "the name for %s %zu is not UTF-8", item_kind, index);
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* An entry of the sorted copy starts with its text, so compare_texts orders it. */
typedef struct entry {
    const char *text;
    int32_t index;
} entry;

static entry *create_sorted_copy(const char *const *texts, size_t count) {
    entry *entries = ori_allocate(count, sizeof *entries);
    if (entries) {
        for (size_t i = 0; i < count; i++) {
            entries[i] = (entry){texts[i], (int32_t)i};
        }
        qsort(entries, count, sizeof *entries, compare_texts);
    }
    return entries;
}

nn_status ori_names_from(const char *const *texts, size_t count, ori_names *names) {
    for (size_t i = 0; i < count; i++) {
        ORI_TRY(check_text(texts[i], "class", i));
    }
    entry *entries = create_sorted_copy(texts, count);
    nn_status status = entries ? NN_OK : NN_ERROR_MEMORY;
    for (size_t i = 1; !status && i < count; i++) {
        if (compare_texts(&entries[i - 1], &entries[i]) == 0) {
            status = ORI_FAIL(NN_ERROR_DATA, "two classes are named '%s'", entries[i].text);
        }
    }
    ori_free(entries);
    return status ? status : build_names(text_at, texts, count, true, names);
}

nn_status ori_names_match(const ori_names *queries, const ori_names *known, int32_t *indices) {
    entry *entries = create_sorted_copy(known->names, known->count);
    if (!entries) {
        return NN_ERROR_MEMORY;
    }
    for (size_t i = 0; i < queries->count; i++) {
        const entry *found =
            bsearch(&queries->names[i], entries, known->count, sizeof *entries, compare_texts);
        indices[i] = found ? found->index : -1;
    }
    ori_free(entries);
    return NN_OK;
}

/* Labels of either type, and the sorted set of those seen so far. */
typedef struct label_set {
    size_t size;
    int (*compare)(const void *a, const void *b);
    name_source *name_at;
    char *members;
    size_t count;
} label_set;

/* The index of the first member that is not below `label`. */
static size_t find_lower_bound(const label_set *set, const void *label) {
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (set->compare(set->members + middle * set->size, label) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static nn_status collect_labels(label_set *set, const char *labels, size_t rows) {
    for (size_t row = 0; row < rows; row++, labels += set->size) {
        size_t index = find_lower_bound(set, labels);
        char *member = set->members + index * set->size;
        if (index < set->count && set->compare(member, labels) == 0) {
            continue;
        }
        if (set->count == ORI_MAX_CLASSES) {
            return ORI_FAIL(NN_ERROR_LIMIT,
                            "row %zu brings the labels past the limit of %d classes; are they "
                            "numbers to predict?",
                            row, ORI_MAX_CLASSES);
        }
        memmove(member + set->size, member, (set->count++ - index) * set->size);
        memcpy(member, labels, set->size);
    }
    return NN_OK;
}

static nn_status name_labels(label_set set, const void *labels, size_t rows, int32_t *indexes,
                             ori_names *names) {
    ORI_TRY(ORI_NEW(set.members, ori_min(rows, ORI_MAX_CLASSES) * set.size));
    nn_status status = collect_labels(&set, labels, rows);
    for (size_t row = 0; !status && row < rows; row++) {
        indexes[row] = (int32_t)find_lower_bound(&set, (const char *)labels + row * set.size);
    }
    status = status ? status : build_names(set.name_at, set.members, set.count, true, names);
    ori_free(set.members);
    return status;
}

nn_status ori_names_of_numbers(const double *labels, size_t rows, int32_t *indexes,
                               ori_names *names) {
    for (size_t row = 0; row < rows; row++) {
        ORI_TRY(ori_array_check_finite(&(ori_array){labels, NN_F64, rows, 1, 1}, row, "labels"));
    }
    return name_labels((label_set){sizeof *labels, compare_numbers, number_at}, labels, rows,
                       indexes, names);
}

nn_status ori_names_of_texts(const char *const *labels, size_t rows, int32_t *indexes,
                             ori_names *names) {
    for (size_t row = 0; row < rows; row++) {
        ORI_TRY(check_text(labels[row], "row", row));
    }
    return name_labels((label_set){sizeof *labels, compare_texts, text_at}, labels, rows, indexes,
                       names);
}
