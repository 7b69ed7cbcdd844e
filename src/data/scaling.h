/* The scaling of columns: scaled = (value - center) * gain, with gain = 1 / spread, or 0. */
#ifndef ORI_DATA_SCALING_H
#define ORI_DATA_SCALING_H

#include <float.h>

#include "data/rows.h"
#include "util/pool.h"

/* The spread of an input that has been constant so far. Like 0 it silences the input, but 0 is the
 * caller's choice, and stays. */
#define ORI_CONSTANT_FEATURE DBL_MAX

/* All NULL for none. Otherwise one allocation at `centers`, each array padded with zeros. */
typedef struct ori_scaling {
    double *centers, *spreads, *gains;
} ori_scaling;

static inline void ori_scaling_put(ori_scaling *scaling, size_t column, double center,
                                   double spread) {
    scaling->centers[column] = center;
    scaling->spreads[column] = spread;
    scaling->gains[column] = spread >= DBL_MIN && spread < ORI_CONSTANT_FEATURE ? 1 / spread : 0;
}

/* Each replaces `*scaling` on success. */

/* NULL `centers` give no scaling. */
nn_status ori_scaling_set(const double *centers, const double *spreads, size_t count,
                          ori_scaling *scaling);

/* Rows that are several positions of the same channels, as images and sequences are. */
typedef struct ori_positions {
    size_t count;
    ori_sequences sequences; /* whose padding is left out */
    bool repeats;            /* the scaling has an entry for each column, not for each channel */
    /* The positions that a model makes of a sequence's steps. NULL for one each. */
    size_t (*get_output_length)(const nn_model *model, size_t steps);
    const nn_model *model;
} ori_positions;

/* Measures each channel over the selected rows of all ranks: their `targets`, or with NULL their
 * inputs. A constant one gets a spread of 0.
 * Without `shift`, centers are 0 and spreads are measured from there. `extremes`, unless NULL, gets
 * each channel's minimum, and then each one's maximum. */
nn_status ori_scaling_fit(ori_pool *pool, const ori_selection *rows, const ori_array *targets,
                          const ori_positions *positions, bool shift, ori_scaling *scaling,
                          double *extremes);

void ori_scaling_clear(ori_scaling *scaling);

#endif
