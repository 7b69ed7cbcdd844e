#include "table/sample.h"

#include <stdlib.h>
#include <string.h>

#include "failure.h"
#include "table/partition.h"

static void on_field(void *text, size_t length, void *splitter) {
    ori_sample *sample = splitter;
    if (sample->splitter.status) {
        return;
    }
    if (sample->field_count == sample->field_capacity) {
        uint32_t *fields =
            realloc(sample->fields, (2 * sample->field_capacity + 256) * sizeof *fields);
        if (!fields) {
            sample->splitter.status = NN_ERROR_MEMORY;
            return;
        }
        sample->fields = fields;
        sample->field_capacity = 2 * sample->field_capacity + 256;
    }
    uint32_t index = ori_string_pool_add(&sample->words, text, length);
    sample->fields[sample->field_count++] = index;
    ori_sample_row *row = &sample->rows[sample->row_count];
    bool is_hash = length == 1 && *(char *)text == '#';
    /* Among aligned fields, the # of a comment is no column, as in NumPy's header. */
    if (is_hash && sample->splitter.dialect.is_aligned && row->count == 0 && !row->comment) {
        row->comment = true;
        sample->field_count--;
        return;
    }
    row->count++;
    row->filled = length ? row->count : row->filled;
    row->comment |= row->count == 1 && length && *(char *)text == '#';
    if (index == ORI_NO_STRING) {
        sample->splitter.status = NN_ERROR_MEMORY;
    } else if (!ori_is_text(text, length)) {
        sample->splitter.status = NN_ERROR_FORMAT;
    }
}

static void on_row(int ending, void *splitter) {
    (void)ending;
    ori_sample *sample = splitter;
    ori_sample_row *row = &sample->rows[sample->row_count];
    row->start = sample->splitter.used;
    row->line = sample->splitter.lines;
    sample->rows[++sample->row_count].first = sample->field_count;
    sample->splitter.stop = sample->row_count == ORI_SAMPLE_ROWS;
}

void ori_sample_destroy(ori_sample *sample) {
    if (sample) {
        ori_string_pool_clear(&sample->words);
        free(sample->fields);
        free(sample);
    }
}

/* Comments have a say only if there is nothing else. */
static void count_fields(ori_sample *sample) {
    bool all_comments = true;
    for (size_t i = 0; i < sample->row_count; i++) {
        all_comments = all_comments && sample->rows[i].comment;
    }
    for (size_t i = 0; i < sample->row_count; i++) {
        const ori_sample_row *row = &sample->rows[i];
        size_t agreeing = 0;
        for (size_t j = 0; j < sample->row_count; j++) {
            agreeing +=
                sample->rows[j].count == row->count && (all_comments || !sample->rows[j].comment);
        }
        if (agreeing > sample->agreeing ||
            (agreeing == sample->agreeing && row->count > sample->usual)) {
            sample->agreeing = agreeing;
            sample->usual = row->count;
        }
    }
    for (size_t i = 0; i < sample->row_count; i++) {
        const ori_sample_row *row = &sample->rows[i];
        if (row->count == sample->usual && row->filled > sample->columns) {
            sample->columns = row->filled;
        }
    }
}

static size_t get_score(const ori_sample *sample) {
    return sample->usual > 1 ? sample->agreeing : 0;
}

const char *ori_sample_get_field(const ori_sample *sample, size_t row, size_t column) {
    const ori_sample_row *found = &sample->rows[row];
    return column < found->count
               ? ori_string_pool_get(&sample->words, sample->fields[found->first + column])
               : "";
}

ori_kind ori_sample_get_kind(const ori_sample *sample, size_t row, size_t column, double *value) {
    return ori_value_read(ori_sample_get_field(sample, row, column), &(ori_style){}, value,
                          nullptr);
}

static nn_status split_sample(ori_splitter splitter, const char *path, size_t line,
                              ori_sample **result) {
    ori_sample *sample = *result = calloc(1, sizeof *sample);
    if (!sample) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    sample->splitter = splitter;
    sample->splitter.on_field = on_field;
    sample->splitter.on_row = on_row;
    nn_status status = ori_split(&sample->splitter);
    if (status) {
        return status == NN_ERROR_MEMORY ? ORI_OUT_OF_MEMORY_IN(path)
                                         : ori_refuse_encoding(path, line + sample->splitter.lines);
    }
    count_fields(sample);
    return NN_OK;
}

typedef bool field_test(const ori_sample *sample, size_t row, size_t column);

static bool is_number(const ori_sample *sample, size_t row, size_t column) {
    return ori_kind_is_number(ori_sample_get_kind(sample, row, column, &(double){}));
}

static bool is_value(const ori_sample *sample, size_t row, size_t column) {
    return ori_sample_get_kind(sample, row, column, &(double){}) != ORI_WORD;
}

/* Such as "18.0   8   307.0", or the "5  2" that commas cut from "1,5  2,5". */
static bool has_several_numbers(const ori_sample *sample, size_t row, size_t column) {
    size_t count = 0;
    for (const char *next = ori_sample_get_field(sample, row, column); *next;
         next += strspn(next, " \t")) {
        size_t length = strcspn(next, " \t");
        count += strspn(next, "0123456789+-.eE") == length && strcspn(next, "0123456789") < length;
        next += length;
    }
    return count >= 2 && !is_value(sample, row, column);
}

static bool has_space_run(const ori_sample *sample, size_t row, size_t column) {
    return strstr(ori_sample_get_field(sample, row, column), "  ") != nullptr;
}

/* A field of an aligned sample that holds a separator outside quotes and outside a number. */
static bool has_separator(const ori_sample *sample, size_t row, size_t column) {
    const char *field = ori_sample_get_field(sample, row, column);
    return strpbrk(field, "|,;") && !strchr(field, ' ') &&
           (!is_number(sample, row, column) || field[strlen(field) - 1] == ',');
}

/* The columns in which most rows pass the test. */
static size_t count_columns(const ori_sample *sample, field_test *test) {
    size_t count = 0;
    for (size_t column = 0; column < sample->columns; column++) {
        size_t passing = 0;
        for (size_t row = 0; row < sample->row_count; row++) {
            passing += test(sample, row, column);
        }
        count += 2 * passing > sample->row_count;
    }
    return count;
}

/* The first row that is no comment, or else the last. */
static size_t find_first_row(const ori_sample *sample) {
    size_t row = 0;
    while (row + 1 < sample->row_count && sample->rows[row].comment) {
        row++;
    }
    return row;
}

/* Whether the first row has padding between its fields: an empty one beside each, or in a header,
 * which would name every column, any empty one inside it. */
static bool has_padding_fields(const ori_sample *sample) {
    size_t row = find_first_row(sample);
    bool has_gap = false;
    bool has_neighbours = false;
    bool has_values = false;
    for (size_t column = 1; column < sample->rows[row].filled; column++) {
        bool is_filled = *ori_sample_get_field(sample, row, column);
        has_gap |= !is_filled;
        has_neighbours |= is_filled && *ori_sample_get_field(sample, row, column - 1);
        has_values |= is_filled && is_value(sample, row, column);
    }
    return has_gap && !(has_neighbours && has_values);
}

/* Spaces also stand inside names, dates and numbers, so they separate fields only if that gives
 * rows of one length with numbers or padding in them, and the other separators do not. */
static bool prefers_aligned(const ori_sample *aligned, const ori_sample *delimited) {
    if (aligned->usual < 2 || get_score(aligned) < get_score(delimited)) {
        return false;
    }
    size_t data_rows = 0;
    for (size_t row = 0; row < aligned->row_count; row++) {
        data_rows += !aligned->rows[row].comment;
    }
    size_t number_columns = count_columns(aligned, is_number);
    bool starts_alike = aligned->rows[find_first_row(aligned)].count == aligned->usual;
    bool is_padded =
        starts_alike && delimited->usual == 1 && count_columns(delimited, has_space_run) > 0;
    if (4 * aligned->agreeing < 3 * data_rows ||
        (!is_padded && number_columns < (starts_alike ? 1U : 2U)) ||
        count_columns(aligned, has_separator) > 0) {
        return false;
    }
    if (2 * get_score(delimited) <= aligned->agreeing) {
        return delimited->usual > 1 || count_columns(delimited, is_value) == 0;
    }
    bool has_tab_runs = delimited->splitter.dialect.separator == '\t' &&
                        aligned->agreeing == data_rows && aligned->usual <= delimited->usual &&
                        (delimited->agreeing < data_rows || has_padding_fields(delimited));
    return starts_alike && (has_tab_runs || count_columns(delimited, has_several_numbers) > 0);
}

static void keep_sample(ori_sample **best, ori_sample *candidate, bool is_better) {
    ori_sample_destroy(is_better ? *best : candidate);
    *best = is_better ? candidate : *best;
}

/* The separator that gives most rows one length wins. Of two that do equally well, the later wins,
 * since commas also stand in numbers and in prose. */
nn_status ori_sample_create(ori_splitter splitter, const char *path, size_t line,
                            ori_sample **best) {
    if (splitter.dialect.separator) {
        return split_sample(splitter, path, line, best);
    }
    ori_sample *sample = nullptr;
    for (const char *separator = "|,;\t"; *separator; separator++) {
        splitter.dialect.separator = *separator;
        nn_status status = split_sample(splitter, path, line, &sample);
        keep_sample(best, sample,
                    status || !*best ||
                        (get_score(sample) >= get_score(*best) &&
                         (get_score(sample) || *separator == ',')));
        ORI_TRY(status);
    }
    splitter.dialect.separator = ' ';
    splitter.dialect.is_aligned = true;
    nn_status status = split_sample(splitter, path, line, &sample);
    keep_sample(best, sample, !status && prefers_aligned(sample, *best));
    return status;
}
