/* Learns a column of categories or ids. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "encoder/fit.h"

/* docs/tables.md and docs/limits.md state these for users. */
enum {
    MAX_GUESSED_KEYS = 100000,
    MAX_KEYS = 500000,
    MAX_RARE_KEYS = 5000,
    MIN_IDENTIFIED_ROWS = 8,
    MIN_IDENTIFIERS = 20,
    ROWS_PER_OCCURRENCE = 25,
    MAX_REQUIRED_OCCURRENCES = 5
};

typedef struct key_count {
    const char *key;
    double count; /* weighted */
} key_count;

/* The most frequent first. Ties go by the text, so that the order of the rows does not matter. */
static int compare_counts(const void *first, const void *second) {
    const key_count *a = first;
    const key_count *b = second;
    return a->count == b->count ? strcmp(a->key, b->key) : a->count < b->count ? 1 : -1;
}

static bool are_identifiers(size_t distinct, size_t present) {
    return (distinct == present && present >= MIN_IDENTIFIED_ROWS) ||
           (distinct > MIN_IDENTIFIERS && 2 * distinct > present);
}

static double get_required_count(const ori_fit *fit) {
    double rows = 0;
    for (size_t row = 0; fit->weights && row < fit->table->rows; row++) {
        rows += fit->weights[row];
    }
    rows = fit->weights ? round(rows) : (double)fit->rows;
    return fmin(1 + floor(rows / ROWS_PER_OCCURRENCE), MAX_REQUIRED_OCCURRENCES);
}

static void choose_slots(const ori_fit *fit, key_count *counts, size_t distinct, bool is_explicit,
                         ori_column *column) {
    if (distinct <= 2 && !fit->encoder->incremental) {
        /* One input marks the rarer value, so that an unseen one passes for the commoner. */
        key_count commoner = counts[0];
        counts[0] = counts[distinct - 1];
        counts[distinct - 1] = commoner;
        column->slots = distinct - 1;
        return;
    }
    double needed = get_required_count(fit);
    if (counts[0].count < needed) {
        needed = is_explicit ? 1 : 2;
    }
    while (column->slots < distinct && column->slots < fit->max_slots &&
           counts[column->slots].count >= needed) {
        column->slots++;
    }
    column->pooled = column->slots < distinct;
}

static bool keep_keys(ori_fit *fit, const key_count *counts, size_t distinct, ori_column *column) {
    for (size_t i = 0; i < distinct; i++) {
        size_t length = strlen(counts[i].key);
        if (column->pooled && i >= column->slots) {
            size_t bytes = length + sizeof "\"\"";
            column->partial = i - column->slots == MAX_RARE_KEYS || bytes > fit->rare_key_capacity;
            if (column->partial) {
                break;
            }
            fit->rare_key_capacity -= bytes;
        }
        if (ori_string_pool_add(&column->keys, counts[i].key, length) == ORI_NO_STRING) {
            return false;
        }
    }
    return true;
}

static void summarise(const ori_fit *fit, size_t distinct, size_t present, ori_column *column) {
    const size_t *kinds = fit->kinds;
    if (column->role == ORI_ROLE_ID) {
        ori_summarise(column, "%zu ids", distinct);
    } else if (distinct <= 2) {
        ori_summarise(column, "%s", distinct == 1 ? "one value" : "two values");
    } else {
        ori_summarise(column, "%zu categories", distinct);
    }
    if (column->pooled) {
        ori_summarise(column, ", %zu of them rare", distinct - column->slots);
    }
    if (present < fit->rows) {
        ori_summarise(column, ", %zu missing", fit->rows - present);
    }
    if (kinds[ORI_CODE]) {
        ori_summarise(column, ", with leading zeros");
    } else if (kinds[ORI_NUMBER] && kinds[ORI_WORD]) {
        ori_summarise(column, ", both words and numbers");
    }
}

/* Lists the keys that the current column's rows have, the most frequent first. */
static nn_status count_keys(const ori_fit *fit, const ori_string_pool *keys, key_count **counts,
                            size_t *present) {
    const ori_fields *fields = &fit->fields;
    ORI_TRY(ORI_NEW(*counts, keys->count + 1));
    *present = 0;
    for (size_t row = 0; row < fields->rows; row++) {
        if (fields->keys[row] != ORI_MISSING_KEY) {
            (*counts)[fields->keys[row]].count += ori_fit_get_weight(fit, row);
            ++*present;
        }
    }
    for (size_t i = 0; i < keys->count; i++) {
        (*counts)[i].key = ori_string_pool_get(keys, i);
    }
    qsort(*counts, keys->count, sizeof **counts, compare_counts);
    return NN_OK;
}

static const char keep_advice[] = "; to use it, set its role to category or id";

static nn_status fit_keys(ori_fit *fit, const ori_key_set *set, key_count *counts, size_t present,
                          bool is_explicit, ori_column *column) {
    size_t distinct = set->keys.count;
    bool incremental = fit->encoder->incremental;
    if (column->role == ORI_ROLE_CATEGORY) {
        choose_slots(fit, counts, distinct, is_explicit, column);
        column->flagged = present < fit->rows;
        column->reserved = incremental ? column->slots + ORI_RESERVED_INPUTS : 0;
    }
    if (!is_explicit &&
        (are_identifiers(distinct, present) || (column->pooled && !column->slots))) {
        bool mixed = fit->kinds[ORI_NUMBER] && fit->kinds[ORI_WORD];
        return ori_leave_out(fit, column,
                             mixed ? "numbers and many different words, as in codes"
                                   : "most values differ, as in identifiers or free text",
                             keep_advice);
    }
    if (column->role == ORI_ROLE_CATEGORY && distinct == 1 && !column->flagged && !incremental) {
        return ori_leave_out(fit, column, "constant", "");
    }
    if (!keep_keys(fit, counts, distinct, column)) {
        return ORI_OUT_OF_MEMORY_IN(fit->table->path);
    }
    ori_record_style(fit, column);
    summarise(fit, distinct, present, column);
    return ori_report_spellings(fit, column, set);
}

nn_status ori_fit_categories(ori_fit *fit, ori_column *column, bool is_explicit) {
    ori_key_set set = {};
    key_count *counts = nullptr;
    size_t present = 0;
    nn_status status =
        ori_collect_keys(fit, column, is_explicit ? MAX_KEYS : MAX_GUESSED_KEYS, &set);
    if (!status && !set.exceeds_maximum) {
        status = count_keys(fit, &set.keys, &counts, &present);
        status = status ? status : fit_keys(fit, &set, counts, present, is_explicit, column);
    } else if (!status && is_explicit) {
        status = ORI_FAIL_IN(NN_ERROR_LIMIT, fit->table->path,
                             "column \"%.100s\" has more than the limit of %d different values",
                             column->name, MAX_KEYS);
    } else if (!status) {
        status = ori_leave_out(fit, column,
                               "over 100,000 different values, as in identifiers or free text",
                               keep_advice);
    }
    ori_free(counts);
    ori_key_set_clear(&set);
    return status;
}

static bool add_key(ori_string_pool *keys, const char *key) {
    return ori_string_pool_add(keys, key, strlen(key)) != ORI_NO_STRING;
}

/* The new keys go between those with a slot and the rare ones, whose input is the last reserved. */
static nn_status insert_keys(const ori_fit *fit, const key_count *counts, size_t distinct,
                             ori_column *column) {
    ori_string_pool keys = {};
    bool succeeded = true;
    for (size_t i = 0; i < column->slots; i++) {
        succeeded = succeeded && add_key(&keys, ori_string_pool_get(&column->keys, i));
    }
    double needed = get_required_count(fit);
    for (size_t i = 0;
         i < distinct && keys.count + 1 < column->reserved && counts[i].count >= needed; i++) {
        succeeded = succeeded && add_key(&keys, counts[i].key);
    }
    size_t slots = keys.count;
    for (size_t i = column->slots; i < column->keys.count; i++) {
        succeeded = succeeded && add_key(&keys, ori_string_pool_get(&column->keys, i));
    }
    if (!succeeded) {
        ori_string_pool_clear(&keys);
        return ORI_OUT_OF_MEMORY_IN(fit->table->path);
    }
    if (slots > column->slots) {
        *column->summary = '\0';
        ori_summarise(column, "%u categories", keys.count);
    }
    ori_string_pool_clear(&column->keys);
    column->keys = keys;
    column->slots = slots;
    return NN_OK;
}

nn_status ori_update_categories(ori_fit *fit, ori_column *column) {
    ori_fields *fields = &fit->fields;
    if (column->partial) {
        return NN_OK;
    }
    ORI_TRY(ori_fields_match(fields, column));
    bool *is_unseen = nullptr;
    ORI_TRY(ORI_NEW(is_unseen, fields->rows));
    for (size_t row = 0; row < fields->rows; row++) {
        is_unseen[row] = ori_fit_keeps_row(fit, row) && fields->keys[row] == ORI_NO_STRING;
    }
    const bool *kept = fit->kept;
    fit->kept = is_unseen;
    ori_key_set set = {};
    key_count *counts = nullptr;
    nn_status status = ori_collect_keys(fit, column, MAX_GUESSED_KEYS, &set);
    fit->kept = kept;
    if (!status && !set.exceeds_maximum) {
        status = count_keys(fit, &set.keys, &counts, &(size_t){});
        status = status ? status : insert_keys(fit, counts, set.keys.count, column);
    }
    ori_free(counts);
    ori_key_set_clear(&set);
    ori_free(is_unseen);
    return status;
}
