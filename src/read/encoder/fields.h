/* The fields of one column of a table, as values. Fitting and encoding both see a table through
 * this. */
#ifndef ORIGANN_READ_FIELDS_H
#define ORIGANN_READ_FIELDS_H

#include "encoder/encoder.h"

typedef struct ori_fields {
    const nn_table *table;
    size_t column;
    ori_style style;
    const ori_block *blocks; /* those that were read */
    size_t block_count;
    size_t first_row;
    size_t rows;

    /* One of each for each row. */
    double *values;
    uint8_t *kinds;
    uint32_t *keys; /* set by the functions of keys.h */
    size_t capacity;
} ori_fields;

/* Reads `count` blocks from block `first`, with the style and the missing values that `encoder` and
 * its column `fitted` have so far. `fields` starts as zeros and may be used again. */
nn_status ori_fields_read(ori_fields *fields, const nn_encoder *encoder, const ori_column *fitted,
                          const nn_table *table, size_t column, size_t first, size_t count);
nn_status ori_fields_read_all(ori_fields *fields, const nn_encoder *encoder,
                              const ori_column *fitted, const nn_table *table, size_t column);
void ori_fields_clear(ori_fields *fields);

/* The text of a row, which counts from the first that was read. */
static inline const char *ori_fields_get_text(const ori_fields *fields, size_t row,
                                              char buffer[ORI_NUMBER_BYTES]) {
    return ori_table_text(fields->table, fields->first_row + row, fields->column, buffer);
}

/* Whether true, false, yes and no stand for 1 and 0: the rows that are kept, or all if `kept` is
 * NULL, have no other values. */
bool ori_fields_are_yes_no(const ori_fields *fields, const bool *kept);

/* Whether none of those rows has a number with a fraction. */
bool ori_fields_are_whole(const ori_fields *fields, const bool *kept);

/* Whether a field is the value that a column of this role needs. */
static inline bool ori_kind_fits(ori_kind kind, ori_role role, bool booleans) {
    return role == ORI_ROLE_DATE
               ? kind == ORI_DATE
               : kind == ORI_NUMBER || kind == ORI_CODE || (booleans && kind == ORI_BOOLEAN);
}

static inline bool ori_kind_is_ambiguous(ori_kind kind) {
    return kind == ORI_AMBIGUOUS_NUMBER || kind == ORI_AMBIGUOUS_DATE;
}

/* Says why a field does not fit. `row` counts from the first that was read. */
void ori_fields_explain(const ori_fields *fields, size_t row, ori_role role, const char *advice);
#define TYPE_MISMATCH_FAILURE(fields, row, role, advice)                                           \
    (ori_fields_explain(fields, row, role, advice), NN_ERROR_DATA)

#endif
