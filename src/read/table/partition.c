#include "table/partition.h"

#include <stdlib.h>

#include "failure.h"

static void on_field(void *text, size_t length, void *splitter) {
    ori_partition *partition = splitter;
    if (partition->splitter.status) {
        return;
    }
    size_t column = partition->fields++;
    partition->filled = length ? partition->fields : partition->filled;
    if (column < partition->columns) {
        partition->splitter.status = ori_segment_make_cell(
            &partition->block.segments[column], text, length,
            &partition->scratch[column * partition->row_capacity + partition->block.rows]);
    }
}

static void on_row(int ending, void *splitter) {
    (void)ending;
    ori_partition *partition = splitter;
    if (partition->splitter.status) {
        return;
    }
    bool whole = partition->fields >= partition->columns;
    if (partition->filled > partition->columns || (!whole && partition->filled > 0)) {
        partition->ragged = true;
        partition->splitter.status = NN_ERROR_FORMAT;
        return;
    }
    if (whole) {
        partition->scratch[partition->columns * partition->row_capacity + partition->block.rows++] =
            partition->splitter.lines;
    }
    partition->splitter.stop = partition->block.rows == partition->max_rows;
    partition->fields = partition->filled = 0;
}

static bool prepare(ori_partition *partition) {
    /* A row takes a byte for each column, and the last may be unfinished. */
    size_t rows = partition->splitter.size / partition->columns + 2;
    rows = partition->max_rows < rows ? partition->max_rows : rows;
    partition->row_capacity = rows | 8; /* keeps the columns off each other's cache sets */
    size_t size = partition->row_capacity * (partition->columns + 1);
    if (size > partition->scratch_size) {
        free(partition->scratch);
        partition->scratch = malloc(size * sizeof *partition->scratch);
        partition->scratch_size = partition->scratch ? size : 0;
    }
    partition->fields = partition->filled = 0;
    partition->ragged = false;
    partition->block = (ori_block){.segments = calloc(partition->columns, sizeof(ori_segment))};
    return partition->scratch && partition->block.segments;
}

static bool fill_block(ori_partition *partition) {
    ori_block *block = &partition->block;
    for (size_t column = 0; column < partition->columns; column++) {
        if (!ori_segment_fill(&block->segments[column],
                              partition->scratch + column * partition->row_capacity, block->rows)) {
            return false;
        }
    }
    const uint64_t *lines = partition->scratch + partition->columns * partition->row_capacity;
    if (lines[block->rows - 1] == block->rows - 1) {
        return true;
    }
    block->lines = malloc(block->rows * sizeof *block->lines);
    for (size_t row = 0; block->lines && row < block->rows; row++) {
        block->lines[row] = (uint32_t)lines[row];
    }
    return block->lines != nullptr;
}

void *ori_partition_read(void *partition) {
    ori_partition *own = partition;
    own->splitter.on_field = on_field;
    own->splitter.on_row = on_row;
    own->status = prepare(own) ? ori_split(&own->splitter) : NN_ERROR_MEMORY;
    if (!own->status && own->block.rows > 0 && !fill_block(own)) {
        own->status = NN_ERROR_MEMORY;
    }
    return nullptr;
}

nn_status ori_refuse_encoding(const char *path, size_t line) {
    return ORI_FAIL_IN(NN_ERROR_FORMAT, path,
                       "line %zu is not UTF-8 text: set encoding to the file's own, such as "
                       "windows-1252 or utf-16",
                       line);
}

nn_status ori_partition_explain(const ori_partition *partition, const char *path, size_t line) {
    line += partition->splitter.lines;
    if (partition->status == NN_ERROR_MEMORY) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    if (partition->status == NN_ERROR_LIMIT) {
        return ORI_FAIL_IN(NN_ERROR_LIMIT, path,
                           "line %zu, column %zu is past the limit of 1 MiB for a field", line,
                           partition->fields);
    }
    if (partition->ragged) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, path,
                           "line %zu has %zu field%s, and the table has %zu columns: correct the "
                           "line, or set separator to the file's own",
                           line, partition->fields, partition->fields == 1 ? "" : "s",
                           partition->columns);
    }
    if (partition->splitter.bad_quote) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, path,
                           "line %zu, column %zu opens a quote that does not end with the field: "
                           "correct it, or set quotes to false",
                           line, partition->fields + 1);
    }
    return ori_refuse_encoding(path, line);
}
