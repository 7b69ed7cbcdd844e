/* An outlier in the target: a single value far from all others, such as a row of totals or a
 * misplaced decimal point. It would set the scaling, and outweigh every other row in the loss. */
#ifndef ORI_TRAIN_OUTLIERS_H
#define ORI_TRAIN_OUTLIERS_H

#include "data/dataset.h"

/* Counts the target outliers of all ranks. If there are any, `*clipped` gets a copy of the targets
 * in which each is the nearest of the others. The caller frees its data, after a failure too. */
nn_status ori_clip_target_outliers(const nn_dataset *data, ori_array *clipped, size_t *count);

#endif
