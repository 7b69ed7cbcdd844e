/* A table: named columns, and blocks of rows. */
#ifndef ORIGANN_READ_TABLE_H
#define ORIGANN_READ_TABLE_H

#include <origann/table.h>

#include "failure.h"
#include "table/block.h"

#define ORI_NO_COLUMN SIZE_MAX

typedef struct ori_heading {
    char *name;
    bool unnamed;              /* its heading was empty, so that its number names it */
    unsigned evidence;         /* as for ori_value_read */
    unsigned earlier_evidence; /* the part of it from earlier chunks of the file */
    size_t twin;               /* the previous column whose name folds alike, or ORI_NO_COLUMN */
} ori_heading;

/* What the user or the file's layout says of all columns. */
typedef struct ori_conventions {
    int decimal; /* an ori_decimal_separator */
    int order;   /* an ori_order */
    char separator;
} ori_conventions;

struct nn_table {
    char *path;
    ori_conventions conventions;
    unsigned evidence; /* of all columns */
    unsigned earlier_evidence;
    size_t rows;
    size_t columns;
    size_t column_capacity;
    ori_heading *headings;
    ori_string_pool keys; /* the folded names */
    size_t *last_of_key;  /* the last column with each */
    ori_block *blocks;
    size_t block_count;
};

/* Makes a table with no rows and no columns. */
nn_status ori_table_create(const char *path, nn_table **table);

/* The same with rows, for columns from memory. */
nn_status ori_table_create_rows(const char *path, size_t rows, nn_table **table);

/* Adds a column's heading. A NULL or empty name stands for its number. */
nn_status ori_table_add_heading(nn_table *table, const char *name);

/* Takes the block over, even if it fails. */
nn_status ori_table_add_block(nn_table *table, ori_block *block);
void ori_table_add_evidence(nn_table *table, size_t column, unsigned evidence);

/* Sets `decimal` or `date_order`. `keys` lists all that the caller takes, for the message. */
nn_status ori_conventions_set(ori_conventions *conventions, const char *key, const char *value,
                              const char *keys);

/* The last column whose name folds as `name` does, or ORI_NO_COLUMN. */
nn_status ori_table_match(const nn_table *table, const char *name, size_t *column);

/* How to read a column. `decimal_separator` and `order` are what training saw in it, if anything.
 */
ori_style ori_table_get_style(const nn_table *table, size_t column,
                              ori_decimal_separator decimal_separator, ori_order order);

/* Fails if this chunk of a file changes how the column's earlier chunks should have been read. */
nn_status ori_table_check_earlier_chunks(const nn_table *table, size_t column,
                                         ori_decimal_separator decimal_separator, ori_order order);

/* The block that holds a row. */
const ori_block *ori_table_block(const nn_table *table, size_t row);

/* The field's text, in the table or in `buffer`. */
const char *ori_table_text(const nn_table *table, size_t row, size_t column,
                           char buffer[ORI_NUMBER_BYTES]);

/* Sets the message: the field's place, its text, and `cause`. */
void ori_table_explain(const nn_table *table, size_t row, size_t column, const char *cause);
#define FIELD_FAILURE(table, row, column, cause)                                                   \
    (ori_table_explain(table, row, column, cause), NN_ERROR_DATA)

#endif
