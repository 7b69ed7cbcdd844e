/* A run of a table's rows, column by column. A cell is a packed number or the index of a word, so
 * that most take 4 or 8 bytes and each distinct word of a block is interpreted once. */
#ifndef ORIGANN_READ_BLOCK_H
#define ORIGANN_READ_BLOCK_H

#include "table/number.h"
#include "table/string_pool.h"
#include "table/value.h"

/* docs/limits.md states these for users. */
enum {
    ORI_MAX_COLUMNS = 30000,
    ORI_MAX_FIELD_BYTES = 1 << 20,
    ORI_MAX_NAME_BYTES = 1000
};

typedef enum ori_storage {
    ORI_WIDE_CELLS,
    ORI_NARROW_CELLS, /* all fit in 32 bits */
    ORI_DOUBLES       /* from the caller's memory */
} ori_storage;

/* What the values of ORI_DOUBLES stand for. The last two are in seconds. */
typedef enum ori_double_type {
    ORI_PLAIN_NUMBERS,
    ORI_TIMESTAMPS,
    ORI_DURATIONS
} ori_double_type;

/* One column of a block. An odd cell is 1 for an empty field, or 2 * index + 3 for a word. */
typedef struct ori_segment {
    void *cells;
    ori_storage storage;
    ori_double_type double_type;
    char decimal_separator; /* of the packed numbers */
    unsigned evidence;      /* as for ori_value_read */
    ori_string_pool words;
} ori_segment;

enum {
    ORI_EMPTY_CELL = 1
};

typedef struct ori_block {
    size_t first_row;
    size_t rows;
    size_t first_line; /* 0 if the rows come from memory */
    uint32_t *lines;   /* of each row, counted from first_line; NULL if no line lies between */
    ori_segment *segments;
} ori_block;

/* Makes the cell for a field. It sets no message: NN_ERROR_FORMAT is for what is not UTF-8, and
 * NN_ERROR_LIMIT for a field that is too long. */
nn_status ori_segment_make_cell(ori_segment *segment, const char *text, size_t length,
                                uint64_t *cell);

/* Copies in the cells that were made for the segment. It fails only for lack of memory. */
bool ori_segment_fill(ori_segment *segment, const uint64_t *cells, size_t rows);

/* Gives the segment storage for the caller to fill, or NULL. */
double *ori_segment_allocate_doubles(ori_segment *segment, ori_double_type type, size_t rows);

void ori_segment_clear(ori_segment *segment, size_t rows);
void ori_block_clear(ori_block *block, size_t columns);

static inline uint64_t ori_segment_cell(const ori_segment *segment, size_t row) {
    return segment->storage == ORI_NARROW_CELLS ? ((const uint32_t *)segment->cells)[row]
                                                : ((const uint64_t *)segment->cells)[row];
}

/* 0 unless the row holds a word, and then its index + 1. */
static inline size_t ori_segment_word(const ori_segment *segment, size_t row) {
    uint64_t cell = segment->storage == ORI_DOUBLES ? 0 : ori_segment_cell(segment, row);
    return cell & 1 ? cell >> 1 : 0;
}

/* The field's text, in the segment or in `buffer`. */
const char *ori_segment_text(const ori_segment *segment, size_t row, char buffer[ORI_NUMBER_BYTES]);

/* Gives each row's value and ori_kind. It fails only for lack of memory. */
bool ori_segment_read(const ori_segment *segment, size_t rows, const ori_style *style,
                      double *values, uint8_t *kinds);

#endif
