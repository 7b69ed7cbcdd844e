/* Computing a loss on an output of a context's batch. */
#ifndef ORI_MODEL_LOSS_H
#define ORI_MODEL_LOSS_H

#include "loss/loss.h"
#include "model/context.h"

/* Labels or target values, and weights, for the rows from index `first` of `order`. An item is one
 * position of one row. */
typedef struct ori_targets {
    const int32_t *labels;  /* by item; -1 leaves one of several positions out */
    const int32_t *classes; /* the model's class for each label, or NULL if they are the same */
    const ori_array *values;
    const float *weights; /* by row */
    const uint32_t *order;
    size_t first;
    size_t positions; /* in each row */
    size_t output;
} ori_targets;

static inline size_t ori_get_item_row(const ori_targets *targets, size_t item) {
    return targets->positions > 1 ? item / targets->positions : item;
}

static inline int32_t ori_get_item_class(const ori_targets *targets, size_t item) {
    return targets->classes ? targets->classes[targets->labels[item]] : targets->labels[item];
}

static inline bool ori_is_item_counted(const ori_targets *targets, size_t item) {
    return targets->positions <= 1 || !targets->labels || targets->labels[item] != -1;
}

/* Sums over rows of weight * loss, and of weight. */
typedef struct ori_score {
    double scaled;   /* on scaled targets: what training minimises */
    double reported; /* in the caller's units */
    double weight;
} ori_score;

static inline void ori_score_add(ori_score *total, const ori_score *part) {
    total->scaled += part->scaled;
    total->reported += part->reported;
    total->weight += part->weight;
}

/* The loss suits an output, and labels do if `is_labelled`. */
nn_status ori_check_loss(const ori_port *output, const nn_loss *loss, bool is_labelled);

/* That, for output 0, and so do `columns` labels or targets for each row. */
nn_status ori_check_targets(const nn_model *model, const nn_loss *loss, bool is_labelled,
                            size_t columns);

/* Adds the batch to `score`, and seeds the output with the gradient of sum(weight * loss) /
 * divisor. The divisor is `divisor` itself or, if that is negative, the batch's weight times its
 * magnitude. Leaves each line's item in the context's loss buffers. */
nn_status ori_compute_loss(nn_context *context, const nn_loss *loss, const ori_targets *targets,
                           double divisor, ori_score *score);

/* The same for a public call: the mean over the current batch with its row weights, whose gradient
 * is multiplied by `loss_weight`. `value` may be NULL. */
nn_status ori_compute_mean_loss(nn_context *context, const nn_loss *loss, ori_targets targets,
                                double loss_weight, double *value);

nn_status ori_context_check_takes_loss(const nn_context *context);

#endif
