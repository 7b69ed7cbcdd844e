/* Finds rows that hold totals of other rows, as spreadsheets and reports add them. */
#ifndef ORIGANN_READ_TOTALS_H
#define ORIGANN_READ_TOTALS_H

#include "encoder/encoder.h"

/* Sets `is_total` for such rows of the table, and leaves it alone for the others. `sources` has the
 * table's column for each of the encoder's, or ORI_NO_COLUMN. */
nn_status ori_find_total_rows(const nn_encoder *encoder, const nn_table *table,
                              const size_t *sources, bool *is_total);

#endif
