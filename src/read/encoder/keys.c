#include "encoder/keys.h"

#include <stdlib.h>
#include <string.h>

static constexpr uint32_t UNRESOLVED_KEY = ORI_NO_STRING - 2;

/* A form of a field's text, which lies in `buffer` or in `allocated`. */
typedef struct key_text {
    char buffer[ORI_WHOLE_BYTES];
    char *allocated;
} key_text;

/* One field, by its row in the segment and among the fields. */
typedef struct field_position {
    const ori_segment *segment;
    size_t segment_row, row;
} field_position;

/* `value` tells which decimal separator the text was read with. */
static bool spell_whole(const char *text, double value, char whole[ORI_WHOLE_BYTES]) {
    double by_point = 0;
    bool point = ori_number_read(text, '.', &by_point) && by_point == value;
    return ori_number_spell_whole(text, point ? '.' : ',', whole);
}

/* 7, 7.0 and 007 fold alike. Where a double would merge neighbours, the form comes from the digits.
 * This and get_spelling give NULL if memory runs out. */
static const char *get_folded_form(const ori_fields *fields, field_position at, key_text *result) {
    double value = fields->values[at.row];
    bool is_number = ori_kind_is_number(fields->kinds[at.row]);
    result->allocated = nullptr;
    if (is_number && !ori_is_huge(value)) {
        ori_number_write(value, result->buffer);
        return result->buffer;
    }
    char number[ORI_NUMBER_BYTES];
    const char *text = ori_segment_text(at.segment, at.segment_row, number);
    if (is_number && spell_whole(text, value, result->buffer)) {
        return result->buffer;
    }
    result->allocated = ori_fold(text, false);
    return result->allocated;
}

static const char *get_spelling(field_position at, key_text *result) {
    const char *text = ori_segment_text(at.segment, at.segment_row, result->buffer);
    result->allocated = nullptr;
    if (!ori_segment_word(at.segment, at.segment_row)) {
        return text;
    }
    result->allocated = ori_normalize(text);
    return result->allocated;
}

/* It either matches the keys of `column`, or adds to `spellings`. */
typedef struct key_search {
    const ori_column *column;
    ori_string_pool *spellings;
    bool na_is_value;
    const bool *kept;
    size_t maximum;
} key_search;

static bool find_key(const ori_column *column, const ori_fields *fields, field_position at,
                     uint32_t *key) {
    key_text form;
    const char *text = get_folded_form(fields, at, &form);
    if (form.allocated && *text &&
        ori_string_pool_find(&column->period_forms, text) != ORI_NO_STRING) {
        form.allocated[strlen(text) - 1] = '\0';
    }
    if (text && ori_string_pool_find(&column->exact_groups, text) != ORI_NO_STRING) {
        free(form.allocated);
        text = get_spelling(at, &form);
    }
    bool found = text != nullptr;
    *key = found ? ori_string_pool_find(&column->keys, text) : ORI_NO_STRING;
    free(form.allocated);
    return found;
}

static bool resolve_key(const key_search *search, const ori_fields *fields, field_position at,
                        uint32_t *key) {
    key_text form;
    if (fields->kinds[at.row] == ORI_MISSING &&
        !(search->na_is_value &&
          strcmp(ori_segment_text(at.segment, at.segment_row, form.buffer), "NA") == 0)) {
        *key = ORI_MISSING_KEY;
        return true;
    }
    if (search->column) {
        return find_key(search->column, fields, at, key);
    }
    const char *text = get_spelling(at, &form);
    *key = text ? ori_string_pool_add(search->spellings, text, strlen(text)) : ORI_NO_STRING;
    free(form.allocated);
    return *key != ORI_NO_STRING;
}

static bool search_block(const key_search *search, ori_fields *fields, const ori_block *block) {
    const ori_segment *segment = &block->segments[fields->column];
    uint32_t *word_keys = malloc((segment->words.count + 1) * sizeof *word_keys);
    for (size_t i = 0; word_keys && i <= segment->words.count; i++) {
        word_keys[i] = UNRESOLVED_KEY;
    }
    bool succeeded = word_keys != nullptr;
    for (size_t row = 0; succeeded && row < block->rows; row++) {
        field_position at = {segment, row, block->first_row - fields->first_row + row};
        size_t word = ori_segment_word(segment, row);
        if ((search->kept && !search->kept[at.row]) ||
            (search->spellings && search->spellings->count > search->maximum)) {
            fields->keys[at.row] = ORI_MISSING_KEY;
            continue;
        }
        if (word == 0 || word_keys[word] == UNRESOLVED_KEY) {
            succeeded = resolve_key(search, fields, at, &word_keys[word]);
        }
        fields->keys[at.row] = word_keys[word];
    }
    free(word_keys);
    return succeeded;
}

static nn_status search_blocks(const key_search *search, ori_fields *fields) {
    for (size_t i = 0; i < fields->block_count; i++) {
        if (!search_block(search, fields, &fields->blocks[i])) {
            return ORI_OUT_OF_MEMORY_IN(fields->table->path);
        }
    }
    return NN_OK;
}

nn_status ori_fields_match(ori_fields *fields, const ori_column *column) {
    bool na_is_value = ori_string_pool_find(&column->keys, "na") != ORI_NO_STRING;
    return search_blocks(&(key_search){.column = column, .na_is_value = na_is_value}, fields);
}

nn_status ori_fields_collect_spellings(ori_fields *fields, const bool *kept, size_t maximum,
                                       ori_string_pool *spellings) {
    key_search search = {
        .spellings = spellings, .na_is_value = true, .kept = kept, .maximum = maximum};
    return search_blocks(&search, fields);
}

uint32_t ori_fields_add_group(const ori_fields *fields, size_t row, ori_string_pool *groups) {
    const ori_block *block = ori_table_block(fields->table, fields->first_row + row);
    field_position at = {&block->segments[fields->column],
                         fields->first_row + row - block->first_row, row};
    key_text form;
    const char *text = get_folded_form(fields, at, &form);
    uint32_t index = text ? ori_string_pool_add(groups, text, strlen(text)) : ORI_NO_STRING;
    free(form.allocated);
    return index;
}
