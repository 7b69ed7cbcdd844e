/* Makes a block of rows from a partition of a file. Partitions can be read side by side. */
#ifndef ORIGANN_READ_PARTITION_H
#define ORIGANN_READ_PARTITION_H

#include "table/block.h"
#include "table/split.h"

typedef struct ori_partition {
    ori_splitter splitter; /* the caller sets its text, size, last and dialect */
    size_t columns;
    size_t max_rows;

    nn_status status;
    ori_block block; /* for the caller to take or clear, after a failure too */
    size_t fields;   /* of the current row */
    size_t filled;   /* its fields up to the last that is not empty */
    bool ragged;     /* the cause of NN_ERROR_FORMAT */

    /* [columns + 1, row_capacity]: the cells, then the lines. It is kept from partition to
     * partition. */
    uint64_t *scratch;
    size_t scratch_size;
    size_t row_capacity;
} ori_partition;

/* Sets `status`, and no message. It has the form of a thread's function. */
void *ori_partition_read(void *partition);

/* Sets the message for a partition that failed. `line` is its first. */
nn_status ori_partition_explain(const ori_partition *partition, const char *path, size_t line);

nn_status ori_refuse_encoding(const char *path, size_t line);

#endif
