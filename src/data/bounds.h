/* Bounds on input columns that held outliers in training. A value beyond one is clipped to it. */
#ifndef ORI_DATA_BOUNDS_H
#define ORI_DATA_BOUNDS_H

#include "data/scaling.h"

/* All zero for none. Otherwise one allocation at `lows`, with an entry for each column, which is
 * infinite on a side that has no bound. */
typedef struct ori_bounds {
    double *lows, *highs;
} ori_bounds;

/* Replaces `*bounds` on success. NULL `lows`, or no finite entry, give none. */
nn_status ori_bounds_set(const double *lows, const double *highs, size_t count, ori_bounds *bounds);

/* Finds the channels in which a few values lie far beyond all others, bounds them, and measures
 * their entries of `scaling` again without those values. `extremes` has each channel's minimum,
 * then each one's maximum; a channel with NaN there is skipped. Gives the number of outliers. */
nn_status ori_bounds_fit(const ori_selection *rows, size_t channels, const double *extremes,
                         ori_scaling *scaling, ori_bounds *bounds, size_t *outlier_count);

/* Whether a value is finite and beyond its column's bounds. */
static inline bool ori_is_clipped(const ori_bounds *bounds, size_t column, double value) {
    return (value < bounds->lows[column] || value > bounds->highs[column]) && isfinite(value);
}

#endif
