/* Fields as categories. A field has a spelling, which is its visible text, and a folded form, which
 * ignores letter case and reads a number by value. Spellings with one folded form are a group,
 * which a form with a final period joins if the column lists it. The key of a field is its folded
 * form, or its spelling if the column lists its group as exact. */
#ifndef ORIGANN_READ_KEYS_H
#define ORIGANN_READ_KEYS_H

#include "encoder/fields.h"

constexpr uint32_t ORI_MISSING_KEY = ORI_NO_STRING - 1;

/* Sets each row's key to its index among the column's keys, to ORI_NO_STRING if it is unseen, or to
 * ORI_MISSING_KEY. NA is a value if it is one of them. */
nn_status ori_fields_match(ori_fields *fields, const ori_column *column);

/* Adds the spellings of the rows that are kept, or of all if `kept` is NULL, and sets each row's
 * key to its index among them or to ORI_MISSING_KEY. NA counts as a spelling. It stops once there
 * are more than `maximum`. */
nn_status ori_fields_collect_spellings(ori_fields *fields, const bool *kept, size_t maximum,
                                       ori_string_pool *spellings);

/* Adds a row's folded form to `groups`, and gives its index, or ORI_NO_STRING if memory ran out. */
uint32_t ori_fields_add_group(const ori_fields *fields, size_t row, ori_string_pool *groups);

#endif
