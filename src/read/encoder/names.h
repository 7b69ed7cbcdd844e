/* What a column's name or a row's label says, where the values leave doubt. */
#ifndef ORIGANN_READ_NAMES_H
#define ORIGANN_READ_NAMES_H

#include "labels.h"
#include "table/table.h"

/* Such as id, user_id and PassengerId, or the unnamed index that pandas writes. */
bool ori_is_named_as_identifier(const nn_table *table, size_t column);

/* Such as "row", "#", "Case No" and "record_number", but not "dose_number". */
bool ori_is_named_as_index(const nn_table *table, size_t column);

/* Whether a target's name is like "label" and "rating", or like "units_sold" and "age". */
ori_label_hint ori_get_label_hint(const char *name);

/* Such as "Total", "East subtotal" and "Summe". */
bool ori_is_total_label(const char *text);

#endif
