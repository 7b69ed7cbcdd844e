#include "table/layout.h"

#include <stdlib.h>
#include <string.h>

#include "table/sample.h"

static bool is_numeric(ori_kind kind) {
    return ori_kind_is_number(kind) || ori_kind_is_date(kind);
}

/* A row's numbers, if it has nothing but whole ones that rise in steps of 1, and else 0. */
static size_t count_consecutive(const ori_sample *sample, size_t row, double *first,
                                bool *fractions) {
    size_t count = 0;
    bool consecutive = true;
    for (size_t column = 0; column < sample->columns; column++) {
        double value = 0;
        if (ori_kind_is_number(ori_sample_get_kind(sample, row, column, &value))) {
            bool fraction = strpbrk(ori_sample_get_field(sample, row, column), ".,") != nullptr;
            *first = count ? *first : value;
            *fractions |= fraction;
            consecutive = consecutive && !fraction && value == *first + (double)count;
            count++;
        }
    }
    return consecutive ? count : 0;
}

/* Such as years, or the 0,1,2 that pandas writes. */
static bool is_numbered_header(const ori_sample *sample, size_t row) {
    double first = 0;
    double below = 0;
    bool fractions = false;
    size_t count = count_consecutive(sample, row, &first, &fractions);
    if (count < 2 || row + 1 == sample->row_count ||
        count_consecutive(sample, row + 1, &below, &fractions) == count) {
        return false;
    }
    return (first == 0 || first > 1000) && (fractions || count > 3);
}

/* A header has a word above numbers or dates. In a table of words alone, its names do not recur. */
static bool is_header(const ori_sample *sample, size_t row) {
    size_t numeric_count = 0;
    size_t recurring = 0;
    for (size_t column = 0; column < sample->columns; column++) {
        double value = 0;
        ori_kind kind = ori_sample_get_kind(sample, row, column, &value);
        numeric_count += is_numeric(kind);
        if (kind != ORI_WORD && kind != ORI_BOOLEAN) {
            continue;
        }
        size_t numeric_below = 0;
        size_t words_below = 0;
        bool recurs = false;
        for (size_t below = row + 1; below < sample->row_count; below++) {
            ori_kind other = ori_sample_get_kind(sample, below, column, &value);
            numeric_below += is_numeric(other);
            words_below += !is_numeric(other) && other != ORI_MISSING;
            recurs |= strcmp(ori_sample_get_field(sample, below, column),
                             ori_sample_get_field(sample, row, column)) == 0;
        }
        /* Codes such as A/5 21171 may well stand among numbers. */
        bool has_digit =
            strpbrk(ori_sample_get_field(sample, row, column), "0123456789") != nullptr;
        if (numeric_below > words_below && !(has_digit && words_below > 0)) {
            return true;
        }
        recurring += recurs;
    }
    return numeric_count ? is_numbered_header(sample, row) : 2 * recurring <= sample->columns - 1;
}

/* Whether the row could be the table's first. A spreadsheet pads a title with separators. */
static bool is_full(const ori_sample *sample, size_t index) {
    const ori_sample_row *row = &sample->rows[index];
    double value = 0;
    return row->filled > 0 && row->count >= sample->columns &&
           (row->filled <= sample->usual + 1 || sample->usual == 1) &&
           (2 * row->filled > sample->columns ||
            is_numeric(ori_sample_get_kind(sample, index, 0, &value)));
}

/* The first row of the table. A last comment of the right length is its header, as NumPy writes
 * it, unless a header follows. */
static size_t find_start(const ori_sample *sample, const ori_layout *layout) {
    size_t start = 0;
    while (start < sample->row_count && (sample->rows[start].comment || !is_full(sample, start))) {
        start++;
    }
    if (start < sample->row_count &&
        (layout->header == ORI_NO_HEADER || is_header(sample, start))) {
        /* A title with a separator in it can be as wide as a narrow table. */
        bool title = layout->header != ORI_NO_HEADER && start + 2 < sample->row_count &&
                     sample->rows[start].filled < sample->columns &&
                     sample->rows[start + 1].filled == sample->columns &&
                     is_header(sample, start + 1);
        return start + title;
    }
    while (start > 0 && sample->rows[start - 1].comment && is_full(sample, start - 1) &&
           sample->rows[start - 1].filled == sample->columns) {
        if (is_header(sample, --start)) {
            break;
        }
    }
    return start;
}

static bool starts_with_quote(const ori_sample *sample, size_t row) {
    const ori_splitter *splitter = &sample->splitter;
    size_t at = sample->rows[row].start;
    while (at < splitter->size && (splitter->text[at] == '\r' || splitter->text[at] == '\n')) {
        at++;
    }
    return at < splitter->size && splitter->text[at] == '"';
}

static bool continues_count(const ori_sample *sample, size_t row) {
    double value = 0;
    double previous = 0;
    return ori_sample_get_kind(sample, row, 0, &value) == ORI_NUMBER &&
           ori_sample_get_kind(sample, row - 1, 0, &previous) == ORI_NUMBER &&
           value == previous + 1;
}

/* A frame that pandas or R has printed numbers its rows, from 0 or 1. */
static bool has_printed_index(const ori_sample *sample, size_t start) {
    const char *first = ori_sample_get_field(sample, start, 0);
    bool counts = sample->splitter.dialect.is_aligned && start + 1 < sample->row_count &&
                  (strcmp(first, "0") == 0 || strcmp(first, "1") == 0);
    for (size_t row = start + 1; counts && row < sample->row_count; row++) {
        counts = continues_count(sample, row);
    }
    return counts;
}

/* R's write.table gives each row a name in quotes. */
static bool has_quoted_row_names(const ori_sample *sample, size_t start) {
    bool fits = starts_with_quote(sample, start - 1);
    for (size_t row = start; fits && row < sample->row_count; row++) {
        fits =
            starts_with_quote(sample, row) && strcmp(ori_sample_get_field(sample, row, 0),
                                                     ori_sample_get_field(sample, row - 1, 0)) != 0;
    }
    return fits;
}

/* A column of row names has no heading. Without evidence of one, the extra field could be any, and
 * a guess would shift the columns. */
static bool follows_short_header(const ori_sample *sample, size_t start) {
    if (start == 0 || sample->columns < 3) {
        return false;
    }
    const ori_sample_row *above = &sample->rows[start - 1];
    bool fits = !above->comment && above->count == sample->columns - 1;
    for (size_t column = 0; fits && column < above->count; column++) {
        double value = 0;
        fits = ori_sample_get_kind(sample, start - 1, column, &value) == ORI_WORD;
    }
    return fits && (has_quoted_row_names(sample, start) || has_printed_index(sample, start));
}

static nn_status check_skipped(const ori_sample *sample, size_t start, size_t line,
                               const char *path) {
    for (size_t i = 0; i < start; i++) {
        const ori_sample_row *row = &sample->rows[i];
        if (!row->comment && row->filled > 0) {
            return ORI_FAIL_IN(
                NN_ERROR_FORMAT, path,
                "line %zu does not fit the %zu columns of line %zu, which is no header: set skip "
                "to "
                "the number of lines above the table, or set separator to the file's own",
                line + row->line, sample->columns, line + sample->rows[start].line);
        }
    }
    return NN_OK;
}

static nn_status apply_sample(ori_sample *sample, size_t line, ori_layout *layout,
                              nn_table *table) {
    size_t start = layout->skip_given ? 0 : find_start(sample, layout);
    if (start == sample->row_count) {
        start = 0;
    }
    const ori_sample_row *row = &sample->rows[start];
    bool header = layout->header ? layout->header == ORI_HEADER : is_header(sample, start);
    bool row_names = layout->header != ORI_NO_HEADER && !is_header(sample, start) &&
                     follows_short_header(sample, start);
    if (!header && !row_names) {
        ORI_TRY(check_skipped(sample, start, line, table->path));
    }
    size_t columns = header && row->filled > sample->columns ? row->filled : sample->columns;
    columns = columns > row->count ? row->count : columns ? columns : row->count;
    /* Without a header, only a longer sample could tell a trailing separator from missing values.
     */
    if (!header && sample->row_count < 3) {
        columns = row->count;
    }
    for (size_t column = 0; column < columns; column++) {
        const char *name = !row_names ? ori_sample_get_field(sample, start, column)
                           : column   ? ori_sample_get_field(sample, start - 1, column - 1)
                                      : "";
        name += column == 0 && strncmp(name, "# ", 2) == 0 ? 2 : 0;
        ORI_TRY(ori_table_add_heading(table, header || row_names ? name : nullptr));
    }
    start += header && !row_names;
    bool sampled = start < sample->row_count;
    layout->bytes = sampled ? sample->rows[start].start : sample->splitter.used;
    layout->lines = sampled ? sample->rows[start].line : sample->splitter.lines;
    layout->dialect = sample->splitter.dialect;
    return NN_OK;
}

nn_status ori_layout_find(const char *text, size_t size, bool last, size_t line, ori_layout *layout,
                          nn_table *table) {
    ori_splitter splitter = {
        .text = text, .size = size, .last = last, .dialect = layout->dialect, .lenient = true};
    ori_sample *sample = nullptr;
    nn_status status = ori_sample_create(splitter, table->path, line, &sample);
    if (!status && sample && sample->row_count > 0) {
        status = apply_sample(sample, line, layout, table);
    }
    ori_sample_destroy(sample);
    return status;
}
