/* Preparing data sets: holding rows out, and cutting a series into windows. */
#ifndef ORIGANN_PREPARE_H
#define ORIGANN_PREPARE_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

typedef enum nn_split {
    NN_SPLIT_RANDOM = 0,  /* the seed and the number of rows alone fix which rows are held out */
    NN_SPLIT_IN_ORDER = 1 /* the last rows are held out */
} nn_split;

/* Copies `share` of the rows, rounded, to `held_out` and the others to `rest`, as
 * nn_dataset_select does. Both keep the order of their rows. A share that leaves either with no
 * row is NN_ERROR_DATA. */
NN_API nn_status nn_dataset_split(const nn_dataset *source, double share, nn_split how,
                                  uint64_t seed, nn_dataset **rest, nn_dataset **held_out);

/* Makes a data set for forecasting from a copy of `series`, which is steps x channels with the
 * oldest step first. Row i has the `past` steps from step i as its inputs, in the shape past x
 * channels, and the `ahead` steps after them as its targets. With an `ahead` of 0 it has none.
 *
 * Neighbouring rows overlap. To hold out the future, cut the series and make windows of each part:
 * after a split of the windows, training would see some of the held-out targets. */
NN_API nn_status nn_dataset_from_series(const void *series, nn_type type, size_t steps,
                                        size_t channels, size_t stride, size_t past, size_t ahead,
                                        nn_dataset **data);

NN_END_DECLARATIONS

#endif
