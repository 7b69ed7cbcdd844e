/* From text to ids, and back. */
#include <stdlib.h>

#include <origann/dataset.h>

#include "vocabulary/vocabulary.h"

typedef struct row_writer {
    const nn_vocabulary *vocabulary;
    float *ids;
    int32_t *next; /* each step's label, or NULL */
    size_t length; /* goes on counting past the row's end */
} row_writer;

static void write_label(row_writer *row, int32_t id) {
    if (row->next && row->length <= row->vocabulary->steps) {
        row->next[row->length - 1] = id;
    }
}

static nn_status write_token(const char *token, size_t bytes, void *user) {
    (void)bytes;
    row_writer *row = user;
    uint32_t index = ori_string_pool_find(&row->vocabulary->tokens, token);
    int32_t id = index == ORI_NO_STRING ? NN_TOKEN_UNKNOWN : ORI_FIRST_TOKEN + (int32_t)index;
    write_label(row, id);
    if (row->length < row->vocabulary->steps) {
        row->ids[row->length] = (float)id;
    }
    row->length++;
    return NN_OK;
}

static nn_status write_row(const char *text, size_t number, row_writer *row) {
    row->length = 1;
    ORI_TRY(ori_visit_tokens(text, number, row->vocabulary->unit, write_token, row));
    row->ids[0] = NN_TOKEN_EDGE;
    write_label(row, NN_TOKEN_EDGE);
    for (size_t step = row->length; step < row->vocabulary->steps; step++) {
        row->ids[step] = NN_TOKEN_PADDING;
        if (row->next) {
            row->next[step] = -1;
        }
    }
    return NN_OK;
}

nn_status nn_vocabulary_encode_text(const nn_vocabulary *vocabulary, const char *text, float *ids,
                                    size_t capacity, size_t *length) {
    ORI_REQUIRE(vocabulary);
    ORI_REQUIRE(ids);
    if (capacity < vocabulary->steps) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, __func__, "there is room for %zu of %zu ids",
                           capacity, vocabulary->steps);
    }
    row_writer row = {vocabulary, ids};
    ORI_TRY(write_row(text, 0, &row));
    if (length) {
        *length = row.length;
    }
    return NN_OK;
}

/* `ids` are the inputs of `data`. */
static nn_status fill(const nn_vocabulary *vocabulary, const char *const *texts, nn_labels labels,
                      float *ids, nn_dataset *data) {
    size_t rows = nn_dataset_rows(data);
    size_t steps = vocabulary->steps;
    int32_t *next = labels == NN_LABELS_NEXT_TOKENS ? calloc(rows, steps * sizeof *next) : nullptr;
    if (labels == NN_LABELS_NEXT_TOKENS && !next) {
        return ORI_OUT_OF_MEMORY_IN(ORI_VOCABULARY);
    }
    nn_status status = NN_OK;
    for (size_t i = 0; !status && i < rows; i++) {
        status = write_row(
            texts[i], i,
            &(row_writer){vocabulary, ids + i * steps, next ? next + i * steps : nullptr});
    }
    if (!status && next) {
        status = nn_dataset_set_position_labels(data, next, rows, steps);
    }
    free(next);
    return status ? status : nn_dataset_set_encoding(data, vocabulary->text);
}

nn_status nn_vocabulary_encode(const nn_vocabulary *vocabulary, const char *const *texts,
                               size_t count, nn_labels labels, nn_dataset **data) {
    ORI_REQUIRE_RESULT(data);
    ORI_REQUIRE(vocabulary);
    ORI_REQUIRE(texts);
    if (labels != NN_LABELS_NONE && labels != NN_LABELS_NEXT_TOKENS) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, __func__, "%d is no nn_labels", (int)labels);
    }
    if (count == 0 || count > UINT32_MAX) {
        return ORI_FAIL_IN(count ? NN_ERROR_LIMIT : NN_ERROR_SHAPE, __func__,
                           "a data set has 1 to %u rows, not %zu", UINT32_MAX, count);
    }
    size_t steps = vocabulary->steps;
    float *ids = calloc(count, steps * sizeof *ids);
    if (!ids) {
        return ORI_OUT_OF_MEMORY_IN(ORI_VOCABULARY);
    }
    nn_status status = nn_dataset_wrap(ids, NN_F32, count, steps, steps, free, ids, data);
    if (status) {
        free(ids);
        return status;
    }
    status = fill(vocabulary, texts, labels, ids, *data);
    if (status) {
        nn_dataset_destroy(*data);
        *data = nullptr;
    }
    return status;
}

/* Gives the length of the text, and writes it unless `buffer` is NULL. */
static size_t join(const nn_vocabulary *vocabulary, const float *ids, size_t count, char *buffer) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        const char *token = nn_vocabulary_token(vocabulary, (size_t)ids[i]);
        const char *gap = vocabulary->unit == NN_UNIT_WORDS && length && *token ? " " : "";
        if (buffer) {
            stpcpy(stpcpy(buffer + length, gap), token);
        }
        length += strlen(gap) + strlen(token);
    }
    return length;
}

nn_status nn_vocabulary_decode(const nn_vocabulary *vocabulary, const float *ids, size_t count,
                               char *buffer, size_t capacity, size_t *size) {
    ORI_REQUIRE(vocabulary);
    ORI_REQUIRE(ids);
    size_t known = nn_vocabulary_size(vocabulary);
    for (size_t i = 0; i < count; i++) {
        if (!(ids[i] >= 0 && ids[i] < (float)known && ids[i] == (float)(size_t)ids[i])) {
            return ORI_FAIL_IN(NN_ERROR_DATA, ORI_VOCABULARY,
                               "id %zu is not a whole number from 0 to %zu", i, known - 1);
        }
    }
    size_t needed = join(vocabulary, ids, count, nullptr) + 1;
    if (size) {
        *size = needed;
    }
    if (buffer && capacity < needed) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, __func__, "there is room for %zu of %zu bytes",
                           capacity, needed);
    }
    if (buffer) {
        buffer[join(vocabulary, ids, count, buffer)] = '\0';
    }
    return NN_OK;
}
