#include "encoder/fields.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool ori_fields_are_yes_no(const ori_fields *fields, const bool *kept) {
    for (size_t row = 0; row < fields->rows; row++) {
        ori_kind kind = fields->kinds[row];
        bool zero_or_one =
            kind == ORI_NUMBER && (fields->values[row] == 0 || fields->values[row] == 1);
        if ((!kept || kept[row]) && kind != ORI_MISSING && kind != ORI_BOOLEAN && !zero_or_one) {
            return false;
        }
    }
    return true;
}

bool ori_fields_are_whole(const ori_fields *fields, const bool *kept) {
    for (size_t row = 0; row < fields->rows; row++) {
        if ((!kept || kept[row]) && !ori_is_whole(fields->values[row])) {
            return false;
        }
    }
    return true;
}

void ori_fields_clear(ori_fields *fields) {
    free(fields->values);
    free(fields->kinds);
    free(fields->keys);
    *fields = (ori_fields){};
}

static void mark_missing(ori_fields *fields, size_t row) {
    fields->kinds[row] = ORI_MISSING;
    fields->values[row] = 0;
}

/* Marks the numbers and dates that `list` holds by value, and tells whether it has other text. */
static bool mark_listed_values(ori_fields *fields, const ori_string_pool *list) {
    bool has_text = false;
    for (uint32_t i = 0; i < list->count; i++) {
        double value = 0;
        ori_kind listed = ori_value_read(ori_string_pool_get(list, i),
                                         &(ori_style){.with_point = ORI_POINT}, &value, nullptr);
        has_text |= listed != ORI_NUMBER;
        for (size_t row = 0; (listed == ORI_NUMBER || listed == ORI_DATE) && row < fields->rows;
             row++) {
            if (fields->values[row] == value &&
                ori_kind_fits(fields->kinds[row],
                              listed == ORI_DATE ? ORI_ROLE_DATE : ORI_ROLE_NUMBER, false)) {
                mark_missing(fields, row);
            }
        }
    }
    return has_text;
}

/* Applies the words among the settings `missing` and `not_missing` to one block. */
static nn_status apply_listed_words(ori_fields *fields, const nn_encoder *encoder,
                                    const ori_block *block) {
    const ori_segment *segment = &block->segments[fields->column];
    struct {
        bool is_missing, is_value;
    } *words = nullptr; /* by ori_segment_word */
    ORI_TRY(ORI_NEW(words, segment->words.count + 1));
    for (uint32_t i = 0; i < segment->words.count; i++) {
        char *folded = ori_fold(ori_string_pool_get(&segment->words, i), false);
        if (!folded) {
            ori_free(words);
            return ORI_OUT_OF_MEMORY_IN(fields->table->path);
        }
        words[i + 1].is_missing = ori_string_pool_find(&encoder->missing, folded) != ORI_NO_STRING;
        words[i + 1].is_value =
            ori_string_pool_find(&encoder->not_missing, folded) != ORI_NO_STRING;
        free(folded);
    }
    for (size_t i = 0; i < block->rows; i++) {
        size_t row = block->first_row - fields->first_row + i;
        size_t word = ori_segment_word(segment, i);
        if (words[word].is_missing) {
            mark_missing(fields, row);
        } else if (words[word].is_value && fields->kinds[row] == ORI_MISSING) {
            fields->kinds[row] = ORI_WORD;
        }
    }
    ori_free(words);
    return NN_OK;
}

static nn_status apply_missing_values(ori_fields *fields, const nn_encoder *encoder,
                                      const ori_column *fitted) {
    mark_listed_values(fields, &fitted->missing);
    bool has_words = mark_listed_values(fields, &encoder->missing) || encoder->not_missing.count;
    for (size_t i = 0; has_words && i < fields->block_count; i++) {
        ORI_TRY(apply_listed_words(fields, encoder, &fields->blocks[i]));
    }
    return NN_OK;
}

nn_status ori_fields_read(ori_fields *fields, const nn_encoder *encoder, const ori_column *fitted,
                          const nn_table *table, size_t column, size_t first, size_t count) {
    /* The search for totals also reads columns that have no part in the result. */
    if (fitted->role != ORI_ROLE_IGNORE) {
        ORI_TRY(ori_table_check_earlier_chunks(table, column, fitted->decimal_separator,
                                               fitted->order));
    }
    const ori_block *blocks = table->blocks + first;
    size_t rows = blocks[count - 1].first_row + blocks[count - 1].rows - blocks->first_row;
    if (!fields->values || rows > fields->capacity) {
        ori_fields_clear(fields);
        fields->values = calloc(rows, sizeof *fields->values);
        fields->kinds = calloc(rows, sizeof *fields->kinds);
        fields->keys = calloc(rows, sizeof *fields->keys);
        if (!fields->values || !fields->kinds || !fields->keys) {
            ori_fields_clear(fields);
            return ORI_OUT_OF_MEMORY_IN(table->path);
        }
        fields->capacity = rows;
    }
    fields->table = table;
    fields->column = column;
    fields->style = ori_table_get_style(table, column, fitted->decimal_separator, fitted->order);
    fields->style.durations = fitted->is_duration;
    fields->blocks = blocks;
    fields->block_count = count;
    fields->first_row = blocks->first_row;
    fields->rows = rows;
    for (const ori_block *block = blocks; block < blocks + count; block++) {
        size_t at = block->first_row - fields->first_row;
        if (!ori_segment_read(&block->segments[column], block->rows, &fields->style,
                              fields->values + at, fields->kinds + at)) {
            return ORI_OUT_OF_MEMORY_IN(table->path);
        }
    }
    return fitted->role == ORI_ROLE_WEIGHT ? NN_OK : apply_missing_values(fields, encoder, fitted);
}

nn_status ori_fields_read_all(ori_fields *fields, const nn_encoder *encoder,
                              const ori_column *fitted, const nn_table *table, size_t column) {
    return ori_fields_read(fields, encoder, fitted, table, column, 0, table->block_count);
}

void ori_fields_explain(const ori_fields *fields, size_t row, ori_role role, const char *advice) {
    char type_mismatch[300];
    snprintf(type_mismatch, sizeof type_mismatch, "is not a %s%s",
             role == ORI_ROLE_DATE ? "date" : "number", advice);
    const char *cause = type_mismatch;
    if (fields->kinds[row] == ORI_AMBIGUOUS_NUMBER) {
        cause = fields->style.only
                    ? "has the other decimal separator: set decimal to the file's own"
                    : "could have decimals or thousands: set decimal to point or comma";
    } else if (fields->kinds[row] == ORI_AMBIGUOUS_DATE) {
        cause = fields->style.order
                    ? "has its day and month the other way round: set date_order to the file's own"
                    : "could start with its day or its month: set date_order to dmy or mdy";
    }
    ori_table_explain(fields->table, fields->first_row + row, fields->column, cause);
}
