/* Runs the case of each row in docs/limits.md. A row with no case fails, and a case with no row. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "edges.h"

enum {
    MOST_ROWS = 100,
    MOST_BLOCKS = 1024,
    CELL_BYTES = 200
};

typedef struct row {
    char what[CELL_BYTES];
    char limit[CELL_BYTES];
} row;

bool thorough;

static const edge *const lists[] = {model_edges, data_edges, file_edges, text_edges};
static row rows[MOST_ROWS];
static size_t row_count;
static const row *current;
static void *blocks[MOST_BLOCKS];
static size_t block_count;
static char path[] = "/tmp/origann-edge-XXXXXX";
static int descriptor;

void *zeros(size_t count, size_t size) {
    void *block = calloc(count, size);
    if (!block || block_count == MOST_BLOCKS) {
        abort();
    }
    return blocks[block_count++] = block;
}

char *text_of(const char *format, ...) {
    va_list values;
    va_start(values, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    va_end(values);
    char *text = zeros(size, 1);
    va_start(values, format);
    vsnprintf(text, size, format, values);
    va_end(values);
    return text;
}

char *repeated(const char *piece, size_t count) {
    size_t length = strlen(piece);
    char *text = zeros(count * length + 1, 1);
    for (size_t i = 0; i < count * length; i++) {
        text[i] = piece[i % length];
    }
    return text;
}

const char **numerals(size_t count, int length) {
    size_t size = (size_t)length + 1;
    const char **texts = zeros(count, sizeof *texts);
    char *digits = zeros(count, size);
    for (size_t i = 0; i < count; i++) {
        snprintf(digits + i * size, size, "%0*zu", length, i);
        texts[i] = digits + i * size;
    }
    return texts;
}

const char *file_of(const void *bytes, size_t size, size_t whole) {
    assert_int_equal(ftruncate(descriptor, 0), 0);
    assert_int_equal(pwrite(descriptor, bytes, size, 0), size);
    assert_int_equal(ftruncate(descriptor, (off_t)(whole > size ? whole : size)), 0);
    return path;
}

/* The first number of a cell such as "1,024", "1e12" or "128 KiB", and its text with the unit. */
static size_t number_in(const char *cell, char written[CELL_BYTES]) {
    static const struct {
        const char *name;
        size_t bytes;
    } units[] = {{" KiB", 1 << 10}, {" MiB", 1 << 20}, {" GiB", 1 << 30}, {" MB", 1000000}};
    size_t length = 0;
    for (cell += strcspn(cell, "0123456789"); *cell && strchr("0123456789,e", *cell); cell++) {
        written[length] = *cell;
        length += *cell != ',';
    }
    written[length] = '\0';
    size_t number = (size_t)strtod(written, NULL);
    for (size_t i = 0; i < COUNT(units); i++) {
        if (strncmp(cell, units[i].name, strlen(units[i].name)) == 0) {
            number *= units[i].bytes;
            snprintf(written + length, CELL_BYTES - length, "%s", units[i].name);
        }
    }
    return number;
}

void check_refusal(nn_status actual, nn_status expected, const char *file, int line) {
    char written[CELL_BYTES];
    size_t limit = number_in(current->limit, written);
    const char *rounded = text_of("%g", (double)limit);
    const char *words = strstr(nn_last_error(), written)   ? written
                        : strstr(nn_last_error(), rounded) ? rounded
                                                           : text_of("%zu", limit);
    check_status(actual, expected, words, file, line);
}

static void a_limit_is_where_the_page_says(void **state) {
    current = *state;
    char written[CELL_BYTES];
    for (size_t i = 0; i < COUNT(lists); i++) {
        for (const edge *each = lists[i]; each->what; each++) {
            if (strcmp(each->what, current->what) == 0) {
                each->attempt(number_in(current->limit, written));
                return;
            }
        }
    }
    fail_msg("no case tries \"%s\"", current->what);
}

static void every_case_has_its_row(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(lists); i++) {
        for (const edge *each = lists[i]; each->what; each++) {
            size_t found = 0;
            for (size_t at = 0; at < row_count; at++) {
                found += strcmp(each->what, rows[at].what) == 0;
            }
            if (found != 1) {
                fail_msg("the page has %zu rows for \"%s\"", found, each->what);
            }
        }
    }
}

static void the_cap_on_memory_holds(void **state) {
    (void)state;
    if (!CAPPED) {
        skip();
    }
    nn_model *model = NULL;
    assert_fails(WITHIN(LITTLE, nn_model_create("input(2048) dense(1024)", 0, &model)),
                 NN_ERROR_MEMORY, "memory");
}

static int free_blocks(void **state) {
    (void)state;
    while (block_count) {
        free(blocks[--block_count]);
    }
    return 0;
}

static void read_rows(FILE *page) {
    char line[2 * CELL_BYTES];
    while (fgets(line, sizeof line, page) && row_count < MOST_ROWS) {
        row *next = &rows[row_count];
        if (sscanf(line, "| %199[^|]| %199[^|]", next->what, next->limit) == 2 &&
            strcmp(next->what, "What ") != 0 && next->what[0] != '-') {
            next->what[strlen(next->what) - 1] = '\0';
            row_count++;
        }
    }
}

int main(int argc, char **argv) {
    thorough = argc > 1 && strcmp(argv[1], "--full") == 0;
    FILE *page = fopen(PAGE, "re");
    if (!page) {
        return 1;
    }
    read_rows(page);
    fclose(page);
    prepare_caps();
    descriptor = mkstemp(path);
    struct CMUnitTest tests[MOST_ROWS + 2] = {cmocka_unit_test(the_cap_on_memory_holds),
                                              cmocka_unit_test(every_case_has_its_row)};
    for (size_t i = 0; i < row_count; i++) {
        tests[2 + i] = (struct CMUnitTest){rows[i].what, a_limit_is_where_the_page_says, NULL,
                                           free_blocks, &rows[i]};
    }
    int failed = _cmocka_run_group_tests("edges", tests, 2 + row_count, NULL, NULL);
    unlink(path);
    return failed != 0;
}
