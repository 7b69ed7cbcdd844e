/* The first rows of a file, split by the separator that suits them best. */
#ifndef ORIGANN_READ_SAMPLE_H
#define ORIGANN_READ_SAMPLE_H

#include "table/split.h"
#include "table/string_pool.h"
#include "table/value.h"

constexpr size_t ORI_SAMPLE_ROWS = 200;

typedef struct ori_sample_row {
    size_t first;  /* among the sample's fields */
    size_t count;  /* of its fields */
    size_t filled; /* those up to the last that is not empty */
    size_t start;  /* in the text */
    size_t line;   /* from 0 */
    bool comment;
} ori_sample_row;

typedef struct ori_sample {
    ori_splitter splitter;
    ori_string_pool words;
    uint32_t *fields;
    size_t field_count;
    size_t field_capacity;
    ori_sample_row rows[ORI_SAMPLE_ROWS + 1];
    size_t row_count;
    size_t usual;    /* the commonest count of fields */
    size_t agreeing; /* the rows that have it */
    size_t columns;  /* without the empty ones that a trailing separator makes */
} ori_sample;

/* `splitter` holds the text, which starts on `line`, and the dialect; a separator of 0 is to be
 * found. The caller destroys `*best`, after a failure too. */
nn_status ori_sample_create(ori_splitter splitter, const char *path, size_t line,
                            ori_sample **best);
void ori_sample_destroy(ori_sample *sample);

/* A row that is too short has empty fields. */
const char *ori_sample_get_field(const ori_sample *sample, size_t row, size_t column);
ori_kind ori_sample_get_kind(const ori_sample *sample, size_t row, size_t column, double *value);

#endif
