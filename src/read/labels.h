/* What an array of labels means. */
#ifndef ORIGANN_READ_LABELS_H
#define ORIGANN_READ_LABELS_H

#include <origann/read.h>

#include "shard.h"

/* Gives `data` the classes or targets in the rows `own` of `labels`, which came from `path`. */
nn_status ori_labels_attach(nn_dataset *data, const nn_array *labels, ori_shard own, nn_goal goal,
                            const char *path);

/* What is known of a column of labels beside its values. */
typedef enum ori_label_hint {
    ORI_LABEL_FILE, /* an array, where whole numbers are class indices by convention */
    ORI_NAMED_NEUTRALLY,
    ORI_NAMED_AS_CLASS,
    ORI_NAMED_AS_QUANTITY
} ori_label_hint;

/* The rule of NN_GOAL_AUTO for one column. */
bool ori_numbers_look_like_classes(const double *numbers, size_t rows, ori_label_hint hint);

#endif
