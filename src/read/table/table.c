#include "table/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

nn_status ori_table_create(const char *path, nn_table **table) {
    *table = calloc(1, sizeof **table);
    char *copy = *table ? ori_copy_text(path) : nullptr;
    if (copy) {
        (*table)->path = copy;
    } else {
        free(*table);
        *table = nullptr;
    }
    return *table ? NN_OK : ORI_OUT_OF_MEMORY_IN(path);
}

void nn_table_destroy(nn_table *table) {
    if (!table) {
        return;
    }
    for (size_t i = 0; i < table->block_count; i++) {
        ori_block_clear(&table->blocks[i], table->columns);
    }
    for (size_t column = 0; column < table->columns; column++) {
        free(table->headings[column].name);
    }
    ori_string_pool_clear(&table->keys);
    free(table->last_of_key);
    free(table->headings);
    free(table->blocks);
    free(table->path);
    free(table);
}

static bool reserve_heading(nn_table *table) {
    if (table->columns < table->column_capacity) {
        return true;
    }
    size_t capacity = 2 * table->columns + 16;
    ori_heading *headings = realloc(table->headings, capacity * sizeof *headings);
    table->headings = headings ? headings : table->headings;
    size_t *last_of_key = realloc(table->last_of_key, capacity * sizeof *last_of_key);
    table->last_of_key = last_of_key ? last_of_key : table->last_of_key;
    table->column_capacity = headings && last_of_key ? capacity : table->column_capacity;
    return headings && last_of_key;
}

nn_status ori_table_add_heading(nn_table *table, const char *name) {
    if (table->columns == ORI_MAX_COLUMNS) {
        return ORI_FAIL_IN(NN_ERROR_LIMIT, table->path, "has more than the limit of %d columns",
                           ORI_MAX_COLUMNS);
    }
    size_t length = name ? ori_trim(&name) : 0;
    if (length > ORI_MAX_NAME_BYTES) {
        return ORI_FAIL_IN(NN_ERROR_LIMIT, table->path,
                           "the name of column %zu is past the limit of %d bytes",
                           table->columns + 1, ORI_MAX_NAME_BYTES);
    }
    if (!ori_is_text(name, length)) {
        return ORI_FAIL_IN(NN_ERROR_DATA, table->path, "the name of column %zu is not UTF-8",
                           table->columns + 1);
    }
    char trimmed[ORI_MAX_NAME_BYTES + 1];
    if (length) {
        snprintf(trimmed, sizeof trimmed, "%.*s", (int)length, name);
    } else {
        snprintf(trimmed, sizeof trimmed, "%zu", table->columns + 1);
    }
    char *copy = ori_copy_text(trimmed);
    char *key = ori_fold(trimmed, true);
    uint32_t known = table->keys.count;
    uint32_t index = copy && key && reserve_heading(table)
                         ? ori_string_pool_add(&table->keys, key, strlen(key))
                         : ORI_NO_STRING;
    free(key);
    if (index == ORI_NO_STRING) {
        free(copy);
        return ORI_OUT_OF_MEMORY_IN(table->path);
    }
    table->headings[table->columns] =
        (ori_heading){.name = copy,
                      .unnamed = name && !length,
                      .twin = index < known ? table->last_of_key[index] : ORI_NO_COLUMN};
    table->last_of_key[index] = table->columns++;
    return NN_OK;
}

void ori_table_add_evidence(nn_table *table, size_t column, unsigned evidence) {
    table->headings[column].evidence |= evidence;
    table->evidence |= evidence;
}

nn_status ori_table_add_block(nn_table *table, ori_block *block) {
    ori_block *blocks = realloc(table->blocks, (table->block_count + 1) * sizeof *blocks);
    if (!blocks) {
        ori_block_clear(block, table->columns);
        return ORI_OUT_OF_MEMORY_IN(table->path);
    }
    for (size_t column = 0; column < table->columns; column++) {
        ori_table_add_evidence(table, column, block->segments[column].evidence);
    }
    block->first_row = table->rows;
    table->rows += block->rows;
    table->blocks = blocks;
    blocks[table->block_count++] = *block;
    *block = (ori_block){};
    return NN_OK;
}

nn_status ori_conventions_set(ori_conventions *conventions, const char *key, const char *value,
                              const char *keys) {
    if (strcmp(key, "decimal") == 0) {
        const char *name = strcmp(value, ".") == 0   ? "point"
                           : strcmp(value, ",") == 0 ? "comma"
                                                     : value;
        return ori_choose(key, name, ori_decimal_names, &conventions->decimal);
    }
    if (strcmp(key, "date_order") == 0) {
        return ori_choose(key, value, ori_order_names, &conventions->order);
    }
    return ORI_FAIL_IN(NN_ERROR_SPEC, key, "is not one of the settings: %s", keys);
}

nn_status nn_table_set(nn_table *table, const char *key, const char *value) {
    ORI_REQUIRE(table);
    ORI_REQUIRE(key);
    ORI_REQUIRE(value);
    return ori_conventions_set(&table->conventions, key, value, "decimal, date_order");
}

nn_status ori_table_match(const nn_table *table, const char *name, size_t *column) {
    if (!ori_is_text(name, strlen(name))) {
        return ORI_FAIL_IN(NN_ERROR_DATA, table->path, "the name to look for is not UTF-8");
    }
    char *key = ori_fold(name, true);
    if (!key) {
        return ORI_OUT_OF_MEMORY_IN(table->path);
    }
    uint32_t index = ori_string_pool_find(&table->keys, key);
    free(key);
    *column = index == ORI_NO_STRING ? ORI_NO_COLUMN : table->last_of_key[index];
    return NN_OK;
}

static nn_status refuse_absent(const nn_table *table, const char *name) {
    char list[300] = "";
    size_t listed = 0;
    for (size_t used = 0; listed < table->columns && used < 200; used = strlen(list), listed++) {
        snprintf(list + used, sizeof list - used, "%s%.60s", listed ? ", " : "",
                 table->headings[listed].name);
    }
    bool headless = nn_table_line(table, 0) && strcmp(table->headings[0].name, "1") == 0 &&
                    !table->headings[0].unnamed;
    return ORI_FAIL_IN(NN_ERROR_DATA, table->path, "has no column \"%.100s\"; it has: %s%s%s", name,
                       list, listed < table->columns ? ", ..." : "",
                       headless ? "; if its first row holds names, set header to true" : "");
}

nn_status nn_table_find(const nn_table *table, const char *name, size_t *column) {
    ORI_REQUIRE(table);
    ORI_REQUIRE(name);
    ORI_REQUIRE(column);
    size_t found = 0;
    ORI_TRY(ori_table_match(table, name, &found));
    if (found == ORI_NO_COLUMN) {
        return refuse_absent(table, name);
    }
    /* Among names that fold alike, such as x and X, the exact one wins. */
    size_t twin = table->headings[found].twin;
    size_t chosen = found;
    size_t exact = 0;
    for (size_t at = found; at != ORI_NO_COLUMN; at = table->headings[at].twin) {
        if (strcmp(table->headings[at].name, name) == 0) {
            chosen = at;
            exact++;
        }
    }
    if (twin != ORI_NO_COLUMN && exact != 1) {
        return ORI_FAIL_IN(NN_ERROR_DATA, table->path,
                           "columns %zu and %zu are both named \"%.100s\": rename one", twin + 1,
                           found + 1, name);
    }
    *column = chosen;
    return NN_OK;
}

size_t nn_table_rows(const nn_table *table) {
    return table ? table->rows : 0;
}

size_t nn_table_columns(const nn_table *table) {
    return table ? table->columns : 0;
}

const char *nn_table_column_name(const nn_table *table, size_t column) {
    return column < nn_table_columns(table) ? table->headings[column].name : nullptr;
}

const ori_block *ori_table_block(const nn_table *table, size_t row) {
    size_t low = 0;
    for (size_t high = table->block_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(table->blocks[middle].first_row <= row ? &low : &high) = middle;
    }
    return &table->blocks[low];
}

size_t nn_table_line(const nn_table *table, size_t row) {
    if (row >= nn_table_rows(table)) {
        return 0;
    }
    const ori_block *block = ori_table_block(table, row);
    row -= block->first_row;
    return block->first_line ? block->first_line + (block->lines ? block->lines[row] : row) : 0;
}

const char *ori_table_text(const nn_table *table, size_t row, size_t column,
                           char buffer[ORI_NUMBER_BYTES]) {
    const ori_block *block = ori_table_block(table, row);
    return ori_segment_text(&block->segments[column], row - block->first_row, buffer);
}

nn_status nn_table_get_text(const nn_table *table, size_t row, size_t column, char *buffer,
                            size_t capacity, size_t *size) {
    ORI_REQUIRE(table);
    if (row >= table->rows || column >= table->columns) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, table->path, "has no row %zu, column %zu", row,
                           column);
    }
    char number[ORI_NUMBER_BYTES];
    const char *text = ori_table_text(table, row, column, number);
    size_t needed = strlen(text) + 1;
    if (size) {
        *size = needed;
    }
    if (buffer && capacity < needed) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, __func__, "the field needs %zu bytes, not %zu",
                           needed, capacity);
    }
    if (buffer) {
        memcpy(buffer, text, needed);
    }
    return NN_OK;
}

/* The bytes of whole characters that a message has room for. */
static int shown_bytes(const char *text) {
    size_t length = strnlen(text, 60);
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80) {
        length--;
    }
    return (int)length;
}

void ori_table_explain(const nn_table *table, size_t row, size_t column, const char *cause) {
    char number[ORI_NUMBER_BYTES];
    const char *text = ori_table_text(table, row, column, number);
    const char *name = table->headings[column].name;
    size_t line = nn_table_line(table, row);
    ori_set_file_message(table->path, "%s %zu, column \"%.*s\": \"%.*s\" %s", line ? "line" : "row",
                         line ? line : row, shown_bytes(name), name, shown_bytes(text), text,
                         cause);
}
