/* Diagnostics: what a successful call decided or noticed that its user should know, such as a
 * column that was left out. The library prints nothing, so the caller collects them in a list and
 * shows them. Calls named nn_TYPE_get_diagnostics add to the list that they are given. */
#ifndef ORIGANN_DIAGNOSTICS_H
#define ORIGANN_DIAGNOSTICS_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

typedef struct nn_diagnostics nn_diagnostics;

/* Makes an empty list. */
NN_API nn_status nn_diagnostics_create(nn_diagnostics **diagnostics);
NN_API void nn_diagnostics_destroy(nn_diagnostics *diagnostics);

/* Adds an entry, for libraries built on this one. `column` may be NULL, and `row_count` is 0 where
 * rows are not counted. If the list has an entry with the same `code`, `column` and `text`, the row
 * counts are summed, so the chunks of a large file give one entry. */
NN_API nn_status nn_diagnostics_add(nn_diagnostics *diagnostics, const char *code,
                                    const char *column, size_t row_count, const char *text);

/* The number of entries. They keep the order in which they were first added. */
NN_API size_t nn_diagnostics_count(const nn_diagnostics *diagnostics);

/* The stable name of an entry's kind, such as "outlier_target". Later releases may add kinds. */
NN_API const char *nn_diagnostics_code(const nn_diagnostics *diagnostics, size_t index);

/* The name of the column that an entry is about, or "". */
NN_API const char *nn_diagnostics_column(const nn_diagnostics *diagnostics, size_t index);
NN_API size_t nn_diagnostics_row_count(const nn_diagnostics *diagnostics, size_t index);

/* The whole entry as one line that is safe to print, as in
 *     column "age": values far outside the training range (3 rows) */
NN_API const char *nn_diagnostics_message(const nn_diagnostics *diagnostics, size_t index);

NN_END_DECLARATIONS

#endif
