/* Tables from the caller's arrays. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "table/date.h"
#include "table/table.h"

static constexpr size_t BLOCK_ROWS = 8192;

nn_status ori_table_create_rows(const char *path, size_t rows, nn_table **table) {
    if (rows == 0 || rows > UINT32_MAX) {
        return ORI_FAIL_IN(NN_ERROR_SHAPE, path, "a table has 1 to %u rows, not %zu", UINT32_MAX,
                           rows);
    }
    ORI_TRY(ori_table_create(path, table));
    nn_status status = NN_OK;
    for (size_t first = 0; !status && first < rows; first += BLOCK_ROWS) {
        status =
            ori_table_add_block(*table, &(ori_block){.rows = ori_min(rows - first, BLOCK_ROWS)});
    }
    if (status) {
        nn_table_destroy(*table);
        *table = nullptr;
    }
    return status;
}

nn_status nn_table_create(size_t rows, nn_table **table) {
    ORI_REQUIRE_RESULT(table);
    return ori_table_create_rows("table", rows, table);
}

/* The cell that a dictionary entry has in the block that starts at row `block_tag` - 1. */
typedef struct cached_cell {
    uint64_t cell;
    size_t block_tag;
} cached_cell;

/* A column of the caller's. It has either `make_cell`, which fails as ori_segment_make_cell does,
 * or `get_double`. Neither is called for a row that `missing` marks. */
typedef struct column_source {
    nn_status (*make_cell)(const struct column_source *, size_t row, ori_segment *, uint64_t *cell);
    double (*get_double)(const struct column_source *, size_t row);
    ori_double_type double_type;
    const void *values;
    const uint8_t *missing;
    size_t stride;
    int unit; /* an nn_time_unit */
    const char *bytes;
    const char *const *dictionary;
    cached_cell *cache; /* one for each entry of `dictionary` */
} column_source;

static bool is_missing(const uint8_t *missing, size_t row) {
    return missing && missing[row];
}

static nn_status fill_cells(const nn_table *table, const ori_block *block,
                            const column_source *source, ori_segment *segment) {
    uint64_t *cells = malloc(block->rows * sizeof *cells);
    nn_status status = cells ? NN_OK : NN_ERROR_MEMORY;
    size_t row = block->first_row;
    for (size_t i = 0; !status && i < block->rows; i++) {
        row = block->first_row + i;
        cells[i] = ORI_EMPTY_CELL;
        if (!is_missing(source->missing, row)) {
            status = source->make_cell(source, row, segment, &cells[i]);
        }
    }
    if (!status && !ori_segment_fill(segment, cells, block->rows)) {
        status = NN_ERROR_MEMORY;
    }
    free(cells);
    if (status == NN_ERROR_FORMAT || status == NN_ERROR_LIMIT) {
        bool long_field = status == NN_ERROR_LIMIT;
        return ORI_FAIL_IN(long_field ? status : NN_ERROR_DATA, table->path,
                           "row %zu of column %zu is %s", row, table->columns + 1,
                           long_field ? "past the limit of 1 MiB" : "not UTF-8");
    }
    return status ? ORI_OUT_OF_MEMORY_IN(table->path) : NN_OK;
}

static nn_status fill_doubles(const nn_table *table, const ori_block *block,
                              const column_source *source, ori_segment *segment) {
    double *values = ori_segment_allocate_doubles(segment, source->double_type, block->rows);
    if (!values) {
        return ORI_OUT_OF_MEMORY_IN(table->path);
    }
    for (size_t i = 0; i < block->rows; i++) {
        size_t row = block->first_row + i;
        values[i] = is_missing(source->missing, row) ? NAN : source->get_double(source, row);
        if (source->double_type == ORI_TIMESTAMPS &&
            (values[i] < ORI_MIN_TIMESTAMP || values[i] >= ORI_MAX_TIMESTAMP)) {
            return ORI_FAIL_IN(NN_ERROR_DATA, table->path,
                               "row %zu of column %zu is a timestamp outside the years 0 to 9999",
                               row, table->columns + 1);
        }
    }
    return NN_OK;
}

static nn_status add_segment(const nn_table *table, ori_block *block, const column_source *source) {
    ori_segment *segments = realloc(block->segments, (table->columns + 1) * sizeof *segments);
    if (!segments) {
        return ORI_OUT_OF_MEMORY_IN(table->path);
    }
    block->segments = segments;
    ori_segment *segment = &segments[table->columns];
    *segment = (ori_segment){};
    nn_status status =
        (source->make_cell ? fill_cells : fill_doubles)(table, block, source, segment);
    if (status) {
        ori_segment_clear(segment, 0);
    }
    return status;
}

static nn_status check_row_count(const nn_table *table, const void *values, size_t rows) {
    ORI_REQUIRE(table);
    ORI_REQUIRE(values);
    return rows == table->rows
               ? NN_OK
               : ORI_FAIL_IN(NN_ERROR_SHAPE, table->path, "has %zu rows, and the new column %zu",
                             table->rows, rows);
}

static nn_status add_column(nn_table *table, const char *name, size_t rows, column_source source) {
    ORI_TRY(check_row_count(table, source.values, rows));
    size_t index = table->columns;
    size_t filled = 0;
    nn_status status = NN_OK;
    while (!status && filled < table->block_count) {
        status = add_segment(table, &table->blocks[filled], &source);
        filled += !status;
    }
    status = status ? status : ori_table_add_heading(table, name);
    for (size_t i = 0; i < filled; i++) {
        ori_segment *segment = &table->blocks[i].segments[index];
        if (status) {
            ori_segment_clear(segment, 0);
        } else {
            ori_table_add_evidence(table, index, segment->evidence);
        }
    }
    return status;
}

static double get_number(const column_source *source, size_t row) {
    return ((const double *)source->values)[row * source->stride];
}

nn_status nn_table_add_numbers(nn_table *table, const char *name, const double *values, size_t rows,
                               size_t stride) {
    if (stride == 0) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, __func__, "the stride is 0, and must be 1 or more");
    }
    return add_column(
        table, name, rows,
        (column_source){.get_double = get_number, .values = values, .stride = stride});
}

static nn_status intern_text(const char *text, ori_segment *segment, uint64_t *cell) {
    return ori_segment_make_cell(segment, text ? text : "", text ? strlen(text) : 0, cell);
}

static nn_status make_text_cell(const column_source *source, size_t row, ori_segment *segment,
                                uint64_t *cell) {
    return intern_text(((const char *const *)source->values)[row], segment, cell);
}

nn_status nn_table_add_text(nn_table *table, const char *name, const char *const *values,
                            size_t rows) {
    return add_column(table, name, rows,
                      (column_source){.make_cell = make_text_cell, .values = (const void *)values});
}

/* An integer that is too long to pack is kept as its digits. */
static nn_status intern_integer(uint64_t magnitude, bool negative, ori_segment *segment,
                                uint64_t *cell) {
    if (magnitude < ORI_PACKED_LIMIT) {
        *cell = ori_pack_digits(magnitude, 0, negative);
        return NN_OK;
    }
    char digits[ORI_NUMBER_BYTES];
    ori_format(digits, sizeof digits, "%s%" PRIu64, negative ? "-" : "", magnitude);
    return intern_text(digits, segment, cell);
}

static nn_status make_signed_cell(const column_source *source, size_t row, ori_segment *segment,
                                  uint64_t *cell) {
    int64_t value = ((const int64_t *)source->values)[row];
    return intern_integer(value < 0 ? 0 - (uint64_t)value : (uint64_t)value, value < 0, segment,
                          cell);
}

static nn_status make_unsigned_cell(const column_source *source, size_t row, ori_segment *segment,
                                    uint64_t *cell) {
    return intern_integer(((const uint64_t *)source->values)[row], false, segment, cell);
}

nn_status nn_table_add_integers(nn_table *table, const char *name, const int64_t *values,
                                const uint8_t *missing, size_t rows) {
    return add_column(
        table, name, rows,
        (column_source){.make_cell = make_signed_cell, .values = values, .missing = missing});
}

nn_status nn_table_add_unsigned_integers(nn_table *table, const char *name, const uint64_t *values,
                                         const uint8_t *missing, size_t rows) {
    return add_column(
        table, name, rows,
        (column_source){.make_cell = make_unsigned_cell, .values = values, .missing = missing});
}

static nn_status intern_entry(const column_source *source, size_t code, size_t row,
                              ori_segment *segment, uint64_t *cell) {
    cached_cell *cached = &source->cache[code];
    size_t block_tag = row / BLOCK_ROWS * BLOCK_ROWS + 1;
    if (cached->block_tag != block_tag) {
        cached->block_tag = block_tag;
        ORI_TRY(intern_text(source->dictionary[code], segment, &cached->cell));
    }
    *cell = cached->cell;
    return NN_OK;
}

static nn_status make_boolean_cell(const column_source *source, size_t row, ori_segment *segment,
                                   uint64_t *cell) {
    return intern_entry(source, ((const uint8_t *)source->values)[row] != 0, row, segment, cell);
}

nn_status nn_table_add_booleans(nn_table *table, const char *name, const uint8_t *values,
                                const uint8_t *missing, size_t rows) {
    static const char *const dictionary[] = {"false", "true"};
    cached_cell cache[ORI_COUNT(dictionary)] = {};
    return add_column(table, name, rows,
                      (column_source){.make_cell = make_boolean_cell,
                                      .values = values,
                                      .missing = missing,
                                      .dictionary = dictionary,
                                      .cache = cache});
}

static nn_status make_category_cell(const column_source *source, size_t row, ori_segment *segment,
                                    uint64_t *cell) {
    int32_t code = ((const int32_t *)source->values)[row];
    return code < 0 ? intern_text(nullptr, segment, cell)
                    : intern_entry(source, (size_t)code, row, segment, cell);
}

nn_status nn_table_add_categories(nn_table *table, const char *name, const int32_t *codes,
                                  size_t rows, const char *const *dictionary,
                                  size_t dictionary_size) {
    ORI_TRY(check_row_count(table, codes, rows));
    if (dictionary_size > 0) {
        ORI_REQUIRE(dictionary);
    }
    size_t used_size = 0;
    for (size_t row = 0; row < rows; row++) {
        used_size = codes[row] < 0 ? used_size : ori_max(used_size, (size_t)codes[row] + 1);
        if (used_size > dictionary_size) {
            return ORI_FAIL_IN(NN_ERROR_DATA, table->path,
                               "row %zu of column %zu has the code %d, but dictionary_size is %zu",
                               row, table->columns + 1, codes[row], dictionary_size);
        }
    }
    column_source source = {
        .make_cell = make_category_cell, .values = codes, .dictionary = dictionary};
    ORI_TRY(ORI_NEW(source.cache, used_size));
    nn_status status = add_column(table, name, rows, source);
    ori_free(source.cache);
    return status;
}

static nn_status make_string_cell(const column_source *source, size_t row, ori_segment *segment,
                                  uint64_t *cell) {
    const int64_t *offsets = source->values;
    return ori_segment_make_cell(segment, source->bytes + offsets[row],
                                 (size_t)(offsets[row + 1] - offsets[row]), cell);
}

nn_status nn_table_add_strings(nn_table *table, const char *name, const char *bytes,
                               size_t byte_count, const int64_t *offsets, const uint8_t *missing,
                               size_t rows) {
    ORI_TRY(check_row_count(table, offsets, rows));
    if (byte_count > 0) {
        ORI_REQUIRE(bytes);
    }
    for (size_t i = 0; i <= rows; i++) {
        if (offsets[i] < (i ? offsets[i - 1] : 0) || (uint64_t)offsets[i] > byte_count) {
            return ORI_FAIL_IN(NN_ERROR_ARGUMENT, table->path,
                               "offsets[%zu] is %" PRId64 "; offsets must not decrease, and must "
                               "lie from 0 to byte_count (%zu)",
                               i, offsets[i], byte_count);
        }
    }
    return add_column(table, name, rows,
                      (column_source){.make_cell = make_string_cell,
                                      .values = offsets,
                                      .missing = missing,
                                      .bytes = bytes ? bytes : ""});
}

static double get_seconds(const column_source *source, size_t row) {
    static const int64_t units_per_second[] = {1, 1'000, 1'000'000, 1'000'000'000};
    int64_t value = ((const int64_t *)source->values)[row];
    if (source->unit == NN_TIME_DAYS) {
        return (double)value * ORI_DAY_SECONDS;
    }
    /* Dividing the whole value would round twice. */
    int64_t divisor = units_per_second[source->unit - NN_TIME_SECONDS];
    int64_t seconds = value / divisor;
    return (double)seconds + (double)(value % divisor) / (double)divisor;
}

static nn_status add_times(nn_table *table, const char *name, const int64_t *values,
                           nn_time_unit unit, const uint8_t *missing, size_t rows,
                           ori_double_type type) {
    if (unit < NN_TIME_DAYS || unit > NN_TIME_NANOSECONDS) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "unit (%d) is not an nn_time_unit", (int)unit);
    }
    return add_column(table, name, rows,
                      (column_source){.get_double = get_seconds,
                                      .double_type = type,
                                      .values = values,
                                      .missing = missing,
                                      .unit = (int)unit});
}

nn_status nn_table_add_timestamps(nn_table *table, const char *name, const int64_t *values,
                                  nn_time_unit unit, const uint8_t *missing, size_t rows) {
    return add_times(table, name, values, unit, missing, rows, ORI_TIMESTAMPS);
}

nn_status nn_table_add_durations(nn_table *table, const char *name, const int64_t *values,
                                 nn_time_unit unit, const uint8_t *missing, size_t rows) {
    return add_times(table, name, values, unit, missing, rows, ORI_DURATIONS);
}
