/* A table from some of another's rows. */
#include <stdlib.h>
#include <string.h>

#include "table/table.h"

static bool copy_doubles(const nn_table *source, size_t column, const size_t *rows, size_t count,
                         ori_segment *segment) {
    ori_double_type type = source->blocks->segments[column].double_type;
    double *values = ori_segment_allocate_doubles(segment, type, count);
    for (size_t i = 0; values && i < count; i++) {
        const ori_block *block = ori_table_block(source, rows[i]);
        values[i] = ((const double *)block->segments[column].cells)[rows[i] - block->first_row];
    }
    return values != nullptr;
}

static bool copy_fields(const nn_table *source, size_t column, const size_t *rows, size_t count,
                        ori_segment *segment) {
    uint64_t *cells = malloc(count * sizeof *cells);
    bool copied = cells != nullptr;
    for (size_t i = 0; copied && i < count; i++) {
        char number[ORI_NUMBER_BYTES];
        const char *text = ori_table_text(source, rows[i], column, number);
        copied = ori_segment_make_cell(segment, text, strlen(text), &cells[i]) == NN_OK;
    }
    copied = copied && ori_segment_fill(segment, cells, count);
    free(cells);
    return copied;
}

/* The rows may come in any order, so their lines count from the file's first. */
static bool copy_lines(const nn_table *source, const size_t *rows, ori_block *block) {
    size_t last = nn_table_line(source, source->rows - 1);
    if (last == 0 || last > UINT32_MAX) {
        return true;
    }
    block->first_line = 1;
    block->lines = malloc(block->rows * sizeof *block->lines);
    for (size_t i = 0; block->lines && i < block->rows; i++) {
        block->lines[i] = (uint32_t)(nn_table_line(source, rows[i]) - 1);
    }
    return block->lines != nullptr;
}

static bool copy_block(const nn_table *source, const size_t *rows, ori_block *block) {
    block->segments = calloc(source->columns + 1, sizeof *block->segments);
    bool copied = block->segments && copy_lines(source, rows, block);
    for (size_t column = 0; copied && column < source->columns; column++) {
        bool doubles = source->blocks->segments[column].storage == ORI_DOUBLES;
        copied = (doubles ? copy_doubles : copy_fields)(source, column, rows, block->rows,
                                                        &block->segments[column]);
    }
    return copied;
}

static nn_status copy_rows(const nn_table *source, const size_t *rows, nn_table *table) {
    table->conventions = source->conventions;
    for (size_t column = 0; column < source->columns; column++) {
        const ori_heading *heading = &source->headings[column];
        ORI_TRY(ori_table_add_heading(table, heading->unnamed ? "" : heading->name));
        ori_table_add_evidence(table, column, heading->evidence);
    }
    table->evidence = source->evidence;
    for (ori_block *block = table->blocks; block < table->blocks + table->block_count; block++) {
        if (!copy_block(source, rows + block->first_row, block)) {
            return ORI_OUT_OF_MEMORY_IN(source->path);
        }
    }
    return NN_OK;
}

nn_status nn_table_select(const nn_table *source, const size_t *rows, size_t count,
                          nn_table **table) {
    ORI_REQUIRE_RESULT(table);
    ORI_REQUIRE(source);
    ORI_REQUIRE(rows);
    ORI_TRY(ori_table_create_rows(source->path, count, table));
    nn_status status = NN_OK;
    for (size_t i = 0; !status && i < count; i++) {
        if (rows[i] >= source->rows) {
            status = ORI_FAIL_IN(NN_ERROR_ARGUMENT, source->path, "has no row %zu", rows[i]);
        }
    }
    status = status ? status : copy_rows(source, rows, *table);
    if (status) {
        nn_table_destroy(*table);
        *table = nullptr;
    }
    return status;
}
