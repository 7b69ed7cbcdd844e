#include "table/block.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "table/date.h"

nn_status ori_segment_make_cell(ori_segment *segment, const char *text, size_t length,
                                uint64_t *cell) {
    if (ori_pack(text, length, &segment->decimal_separator, cell)) {
        return NN_OK;
    }
    *cell = ORI_EMPTY_CELL;
    if (length == 0 || length > ORI_MAX_FIELD_BYTES) {
        return length ? NN_ERROR_LIMIT : NN_OK;
    }
    uint32_t known = segment->words.count;
    uint32_t index = ori_string_pool_add(&segment->words, text, length);
    if (index == ORI_NO_STRING) {
        return NN_ERROR_MEMORY;
    }
    *cell = 2 * (uint64_t)index + 3;
    return index < known || ori_is_text(text, length) ? NN_OK : NN_ERROR_FORMAT;
}

static unsigned collect_packed_evidence(const ori_segment *segment, const uint64_t *cells,
                                        size_t rows) {
    bool has_ambiguous = false;
    bool has_unambiguous = false;
    for (size_t row = 0; row < rows && !has_unambiguous; row++) {
        has_unambiguous = !(cells[row] & 1) && ori_packed_decimals(cells[row]) &&
                          !ori_packed_is_ambiguous(cells[row]);
    }
    for (size_t row = 0; row < rows && !has_ambiguous; row++) {
        has_ambiguous = ori_packed_is_ambiguous(cells[row]) && !(cells[row] & 1);
    }
    bool is_point = segment->decimal_separator == '.';
    unsigned ambiguity = is_point ? ORI_HAS_AMBIGUOUS_POINT : ORI_HAS_AMBIGUOUS_COMMA;
    unsigned separator = is_point ? ORI_POINT : ORI_COMMA;
    return (has_ambiguous ? ambiguity : 0) | (has_unambiguous ? separator : 0);
}

/* A few numbers among many words, such as "1,2" in a column of remarks, show nothing. */
static unsigned collect_evidence(const ori_segment *segment, const uint64_t *cells, size_t rows) {
    unsigned evidence =
        segment->decimal_separator ? collect_packed_evidence(segment, cells, rows) : 0;
    size_t numbers = 0;
    size_t words = 0;
    for (size_t row = 0; row < rows; row++) {
        numbers += ~cells[row] & 1;
    }
    for (uint32_t i = 0; i < segment->words.count; i++) {
        double value = 0;
        ori_kind kind = ori_value_read(ori_string_pool_get(&segment->words, i), &(ori_style){},
                                       &value, &evidence);
        numbers += ori_kind_is_number(kind);
        words += kind == ORI_WORD;
    }
    return numbers > words ? evidence : evidence & ~(unsigned)ORI_DECIMAL_EVIDENCE;
}

static size_t cell_bytes(const ori_segment *segment) {
    return segment->storage == ORI_NARROW_CELLS ? sizeof(uint32_t) : sizeof(uint64_t);
}

bool ori_segment_fill(ori_segment *segment, const uint64_t *cells, size_t rows) {
    uint64_t bits = 0;
    for (size_t row = 0; row < rows; row++) {
        bits |= cells[row];
    }
    bool wide = bits > UINT32_MAX;
    ori_string_pool_finalize(&segment->words);
    segment->storage = wide ? ORI_WIDE_CELLS : ORI_NARROW_CELLS;
    void *copy = segment->cells = malloc((rows + 1) * cell_bytes(segment));
    if (!copy) {
        return false;
    }
    for (size_t row = 0; row < rows; row++) {
        if (wide) {
            ((uint64_t *)copy)[row] = cells[row];
        } else {
            ((uint32_t *)copy)[row] = (uint32_t)cells[row];
        }
    }
    segment->evidence = collect_evidence(segment, cells, rows);
    return true;
}

double *ori_segment_allocate_doubles(ori_segment *segment, ori_double_type type, size_t rows) {
    segment->storage = ORI_DOUBLES;
    segment->double_type = type;
    segment->cells = malloc(rows * sizeof(double));
    return segment->cells;
}

/* free keeps the pages of such small partitions, and nn_encoder_consume needs them back at once. */
static void return_pages(char *memory, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t lead = (page - (uintptr_t)memory % page) % page;
    if (memory && size >= lead + 4 * page) {
        madvise(memory + lead, (size - lead) / page * page, MADV_DONTNEED);
    }
}

void ori_segment_clear(ori_segment *segment, size_t rows) {
    return_pages(segment->cells, rows * cell_bytes(segment));
    free(segment->cells);
    ori_string_pool_clear(&segment->words);
    *segment = (ori_segment){};
}

void ori_block_clear(ori_block *block, size_t columns) {
    for (size_t column = 0; block->segments && column < columns; column++) {
        ori_segment_clear(&block->segments[column], block->rows);
    }
    free(block->segments);
    free(block->lines);
    block->segments = nullptr;
    block->lines = nullptr;
}

const char *ori_segment_text(const ori_segment *segment, size_t row,
                             char buffer[ORI_NUMBER_BYTES]) {
    if (segment->storage == ORI_DOUBLES) {
        double value = ((const double *)segment->cells)[row];
        if (!isfinite(value)) {
            return isnan(value) ? "" : value > 0 ? "inf" : "-inf";
        }
        (segment->double_type == ORI_TIMESTAMPS ? ori_date_write : ori_number_write)(value, buffer);
        return buffer;
    }
    uint64_t cell = ori_segment_cell(segment, row);
    if (cell & 1) {
        return cell == ORI_EMPTY_CELL ? "" : ori_string_pool_get(&segment->words, (cell >> 1) - 1);
    }
    ori_packed_text(cell, segment->decimal_separator, buffer);
    return buffer;
}

static void read_doubles(const ori_segment *segment, size_t rows, double *values, uint8_t *kinds) {
    const double *doubles = segment->cells;
    ori_kind kind = segment->double_type == ORI_TIMESTAMPS ? ORI_DATE : ORI_NUMBER;
    for (size_t row = 0; row < rows; row++) {
        double value = doubles[row];
        kinds[row] = isfinite(value) ? kind : isnan(value) ? ORI_MISSING : ORI_WORD;
        values[row] = isfinite(value) ? value : 0;
    }
}

bool ori_segment_read(const ori_segment *segment, size_t rows, const ori_style *style,
                      double *values, uint8_t *kinds) {
    if (segment->storage == ORI_DOUBLES) {
        read_doubles(segment, rows, values, kinds);
        return true;
    }
    struct {
        double value;
        ori_kind kind;
    } *meanings = calloc(segment->words.count + 1, sizeof *meanings);
    if (!meanings) {
        return false;
    }
    for (uint32_t i = 0; i < segment->words.count; i++) {
        meanings[i + 1].kind = ori_value_read(ori_string_pool_get(&segment->words, i), style,
                                              &meanings[i + 1].value, nullptr);
    }
    bool as_packed = segment->decimal_separator == ','
                         ? style->with_comma == ORI_COMMA
                         : !segment->decimal_separator || style->with_point == ORI_POINT;
    for (size_t row = 0; row < rows; row++) {
        uint64_t cell = ori_segment_cell(segment, row);
        if (cell & 1) {
            values[row] = meanings[cell >> 1].value;
            kinds[row] = (uint8_t)meanings[cell >> 1].kind;
        } else if (as_packed || !ori_packed_decimals(cell)) {
            values[row] = ori_packed_value(cell);
            kinds[row] = ORI_NUMBER;
        } else {
            char text[ORI_NUMBER_BYTES];
            ori_packed_text(cell, segment->decimal_separator, text);
            kinds[row] = (uint8_t)ori_value_read(text, style, &values[row], nullptr);
        }
    }
    free(meanings);
    return true;
}
