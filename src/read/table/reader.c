/* Reads a file as tables. With several threads, each takes a partition that starts after a line
 * feed. If that turns out to lie inside quotes, the partitions from there on are read again. */

#include <stdlib.h>
#include <string.h>

#include "formats.h"
#include "table/layout.h"
#include "table/partition.h"
#include "table/window.h"
#include "util/thread.h"

/* This is also the limit for a row. The fuzz target has a smaller one. */
#ifndef ORI_PIECE_BYTES
#define ORI_PIECE_BYTES (1 << 22)
#endif

enum {
    PARTITION_BYTES = ORI_PIECE_BYTES,
    MAX_THREADS = 16,
    MAX_SKIPPED = 100000
};

struct nn_reader {
    nn_table *outline; /* no rows: the path, the columns and what they have shown so far */
    ori_window window;
    ori_layout layout;
    size_t skip;
    size_t threads;
    size_t line; /* of the window's start */
    size_t rows;
    bool started;
    bool failed;
    ori_partition partitions[MAX_THREADS];
};

nn_status nn_reader_create(const char *path, nn_reader **reader) {
    ORI_REQUIRE_RESULT(reader);
    ORI_REQUIRE(path);
    nn_reader *result = calloc(1, sizeof *result);
    if (!result) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    result->layout.dialect.quotes = true;
    result->threads = result->line = 1;
    bool piped = strcmp(path, "-") == 0;
    nn_status status = ori_table_create(piped ? ori_standard_input : path, &result->outline);
    if (!status) {
        status = ori_source_open(piped ? ori_standard_input : result->outline->path,
                                 &result->window.source);
    }
    if (status) {
        nn_reader_destroy(result);
        return status;
    }
    *reader = result;
    return NN_OK;
}

void nn_reader_destroy(nn_reader *reader) {
    if (reader) {
        for (size_t i = 0; i < MAX_THREADS; i++) {
            free(reader->partitions[i].scratch);
        }
        ori_window_close(&reader->window);
        nn_table_destroy(reader->outline);
        free(reader);
    }
}

static nn_status read_count(const char *key, const char *value, size_t minimum, size_t maximum,
                            size_t *count) {
    char *end = nullptr;
    unsigned long long number = strtoull(value, &end, 10);
    if (!ori_is_digit(*value) || *end || number < minimum || number > maximum) {
        return ORI_FAIL_IN(NN_ERROR_SPEC, key, "\"%.60s\" is not a whole number from %zu to %zu",
                           value, minimum, maximum);
    }
    *count = (size_t)number;
    return NN_OK;
}

static nn_status set_separator(ori_dialect *dialect, const char *value) {
    if (strlen(value) == 1 && (unsigned char)*value < 0x80 && !strchr("\"\r\n", *value)) {
        dialect->separator = *value;
        dialect->is_aligned = false;
        return NN_OK;
    }
    static const char *const names[] = {"auto", "comma",      "semicolon", "tab",
                                        "\\t",  "whitespace", nullptr};
    int choice = 0;
    ORI_TRY(ori_choose("separator", value, names, &choice));
    dialect->separator = "\0,;\t\t "[choice];
    dialect->is_aligned = dialect->separator == ' ';
    return NN_OK;
}

nn_status nn_reader_set(nn_reader *reader, const char *key, const char *value) {
    ORI_REQUIRE(reader);
    ORI_REQUIRE(key);
    ORI_REQUIRE(value);
    static const char *const answers[] = {"auto", "true", "false", nullptr};
    ori_layout *layout = &reader->layout;
    if (reader->started) {
        return ORI_FAIL_IN(NN_ERROR_STATE, __func__, "settings come before the first read");
    }
    if (strcmp(key, "separator") == 0) {
        return set_separator(&layout->dialect, value);
    }
    if (strcmp(key, "encoding") == 0) {
        return ori_window_set_encoding(&reader->window, value);
    }
    if (strcmp(key, "header") == 0) {
        return ori_choose(key, value, answers, &layout->header);
    }
    if (strcmp(key, "quotes") == 0) {
        int choice = 0;
        ORI_TRY(ori_choose(key, value, answers + 1, &choice));
        layout->dialect.quotes = choice == 0;
        return NN_OK;
    }
    if (strcmp(key, "skip") == 0) {
        bool given = strcmp(value, "auto") != 0;
        ORI_TRY(read_count(key, given ? value : "0", 0, MAX_SKIPPED, &reader->skip));
        layout->skip_given = given;
        return NN_OK;
    }
    if (strcmp(key, "threads") == 0) {
        ORI_TRY(read_count(key, value, 0, INT32_MAX, &reader->threads));
        reader->threads = reader->threads ? reader->threads : nn_cores();
        reader->threads = reader->threads < MAX_THREADS ? reader->threads : MAX_THREADS;
        return NN_OK;
    }
    return ori_conventions_set(
        &reader->outline->conventions, key, value,
        "separator, decimal, date_order, encoding, header, skip, quotes, threads");
}

static nn_status fill_window(nn_reader *reader) {
    return ori_window_fill(&reader->window, reader->threads * PARTITION_BYTES);
}

/* The text of a partition that starts at `start`. */
static ori_splitter get_partition_text(const nn_reader *reader, size_t start) {
    const ori_window *window = &reader->window;
    size_t left = window->end - start;
    return (ori_splitter){.text = window->bytes + start,
                          .size = left < PARTITION_BYTES ? left : PARTITION_BYTES,
                          .last = window->ended && left <= PARTITION_BYTES,
                          .dialect = reader->layout.dialect};
}

static nn_status refuse_long_row(const nn_reader *reader) {
    return ORI_FAIL_IN(NN_ERROR_LIMIT, reader->outline->path,
                       "line %zu starts a row that is past the limit of 4 MiB; if a quote is left "
                       "open, correct it or set quotes to false",
                       reader->line);
}

/* A user who gives `skip` or `separator` may know how to read text of another format. */
static nn_status reject_foreign_format(const nn_reader *reader, const ori_splitter *first) {
    const ori_foreign_format *format = ori_identify_binary_format(first->text, first->size);
    if (!format && !reader->layout.skip_given && !reader->layout.dialect.separator) {
        format = ori_identify_text_format(first->text, first->size);
    }
    return format ? ORI_FAIL_IN(NN_ERROR_FORMAT, reader->outline->path, "%s", format->advice)
                  : NN_OK;
}

static nn_status start(nn_reader *reader) {
    ori_window *window = &reader->window;
    ORI_TRY(fill_window(reader));
    if (window->end >= 3 && memcmp(window->bytes, "\xEF\xBB\xBF", 3) == 0) {
        window->start = 3;
    }
    ori_splitter above = get_partition_text(reader, window->start);
    ORI_TRY(reject_foreign_format(reader, &above));
    size_t skipped = ori_skip_lines(above.text, above.size, reader->skip);
    if (skipped == above.size && !above.last) {
        return ORI_FAIL_IN(NN_ERROR_LIMIT, reader->outline->path,
                           "the lines to skip are past the limit of 4 MiB");
    }
    window->start += skipped;
    reader->line += reader->skip;
    ORI_TRY(fill_window(reader));
    ori_splitter first = get_partition_text(reader, window->start);
    ORI_TRY(ori_layout_find(first.text, first.size, first.last, reader->line, &reader->layout,
                            reader->outline));
    if (reader->outline->columns == 0 && !first.last) {
        return refuse_long_row(reader);
    }
    window->start += reader->layout.bytes;
    reader->line += reader->layout.lines;
    /* The separator of a single column says nothing of the writer's habits. */
    if (reader->outline->columns > 1) {
        reader->outline->conventions.separator = reader->layout.dialect.separator;
    }
    return NN_OK;
}

/* Gives the number of partitions that were read. */
static size_t read_partitions(nn_reader *reader, size_t max_partitions, size_t max_rows) {
    pthread_t threads[MAX_THREADS];
    size_t count = 0;
    for (size_t at = reader->window.start; count < max_partitions && at < reader->window.end;
         count++) {
        ori_partition *partition = &reader->partitions[count];
        partition->splitter = get_partition_text(reader, at);
        partition->columns = reader->outline->columns;
        partition->max_rows = max_rows;
        size_t whole_lines = partition->splitter.size;
        while (max_partitions > 1 && !partition->splitter.last && whole_lines > 0 &&
               partition->splitter.text[whole_lines - 1] != '\n') {
            whole_lines--;
        }
        at = whole_lines ? at + whole_lines : reader->window.end;
        if (count > 0 && !ori_start_thread(&threads[count], ori_partition_read, partition)) {
            break;
        }
    }
    ori_partition_read(&reader->partitions[0]);
    for (size_t i = 1; i < count; i++) {
        pthread_join(threads[i], nullptr);
    }
    return count;
}

static nn_status append_partition(nn_reader *reader, ori_partition *partition, nn_table *table) {
    if (partition->status) {
        return ori_partition_explain(partition, table->path, reader->line);
    }
    if (partition->splitter.used == 0) {
        return refuse_long_row(reader);
    }
    partition->block.first_line = reader->line;
    reader->window.start += partition->splitter.used;
    reader->line += partition->splitter.lines;
    return partition->block.rows ? ori_table_add_block(table, &partition->block) : NN_OK;
}

static nn_status read_rows(nn_reader *reader, size_t max_rows, nn_table *table) {
    ori_window *window = &reader->window;
    nn_status status = fill_window(reader);
    while (!status && window->start < window->end && (!max_rows || table->rows < max_rows)) {
        size_t count = max_rows ? read_partitions(reader, 1, max_rows - table->rows)
                                : read_partitions(reader, reader->threads, SIZE_MAX);
        for (size_t i = 0; i < count; i++) {
            ori_partition *partition = &reader->partitions[i];
            /* A later partition may have been cut short by the window. */
            bool usable = partition->splitter.text == window->bytes + window->start &&
                          (i == 0 || partition->splitter.used > 0);
            if (!status && usable) {
                status = append_partition(reader, partition, table);
            }
            ori_block_clear(&partition->block, table->columns);
        }
        status = status ? status : fill_window(reader);
    }
    return status;
}

static nn_status read_table(nn_reader *reader, size_t max_rows, nn_table **table) {
    nn_table *outline = reader->outline;
    if (!reader->started) {
        reader->started = true;
        ORI_TRY(start(reader));
    }
    ORI_TRY(ori_table_create(outline->path, table));
    (*table)->conventions = outline->conventions;
    (*table)->earlier_evidence = outline->evidence;
    for (size_t column = 0; column < outline->columns; column++) {
        const ori_heading *heading = &outline->headings[column];
        ORI_TRY(ori_table_add_heading(*table, heading->unnamed ? "" : heading->name));
        ori_table_add_evidence(*table, column, heading->evidence);
        (*table)->headings[column].earlier_evidence = heading->evidence;
    }
    if (outline->columns > 0) {
        ORI_TRY(read_rows(reader, max_rows, *table));
    }
    for (size_t column = 0; column < outline->columns; column++) {
        ori_table_add_evidence(outline, column, (*table)->headings[column].evidence);
    }
    reader->rows += (*table)->rows;
    if (reader->rows == 0) {
        return ORI_FAIL_IN(NN_ERROR_DATA, outline->path, "has no rows%s",
                           outline->columns ? " below its header" : "");
    }
    return NN_OK;
}

nn_status nn_reader_read(nn_reader *reader, size_t max_rows, nn_table **table) {
    ORI_REQUIRE_RESULT(table);
    ORI_REQUIRE(reader);
    if (reader->failed) {
        return ORI_FAIL_IN(NN_ERROR_STATE, reader->outline->path, "an earlier read has failed");
    }
    nn_status status = read_table(reader, max_rows, table);
    reader->failed = status != NN_OK;
    if (status || (*table)->rows == 0) {
        nn_table_destroy(*table);
        *table = nullptr;
    }
    return status;
}

nn_status nn_table_read(const char *path, nn_table **table) {
    ORI_REQUIRE_RESULT(table);
    nn_reader *reader = nullptr;
    ORI_TRY(nn_reader_create(path, &reader));
    nn_status status = nn_reader_read(reader, 0, table);
    nn_reader_destroy(reader);
    return status;
}
