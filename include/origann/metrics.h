/* How well a model does on a data set. Rows count by their weights, and where the output has
 * several positions, each one that is no padding counts as a row. A metric that does not apply
 * to the model or the data is NN_ERROR_UNDEFINED, with the reason, and never a zero. */
#ifndef ORIGANN_METRICS_H
#define ORIGANN_METRICS_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* `options` is a list such as "loss=mae, threads=2". */
NN_API nn_status nn_evaluate(const nn_model *model, const nn_dataset *data, const char *options,
                             nn_metrics **metrics);

/* The same, but it calls `should_cancel` on this thread before each batch. A result other than 0
 * ends the call with NN_ERROR_STATE. */
typedef int (*nn_cancel_check)(void *user);
NN_API nn_status nn_evaluate_cancellable(const nn_model *model, const nn_dataset *data,
                                         const char *options, nn_cancel_check should_cancel,
                                         void *user, nn_metrics **metrics);

NN_API void nn_metrics_destroy(nn_metrics *metrics);

/*   "rows", "loss"          always
 *   "rmse", "mae", "r2"     for numbers; r2 is the mean over the outputs
 *   "accuracy"              for classes; for several yes/no targets, the share of right answers
 *   "precision", "recall", "f1", "roc_auc"
 *                           of class 1 if there are two classes; otherwise the mean over the
 *                           classes that occur, each against the rest
 * roc_auc keeps every output or, where those of many classes would outweigh the inputs, reads the
 * data a second time. With two classes or yes/no targets it is undefined past 2^28 outputs. */
NN_API nn_status nn_metrics_get(const nn_metrics *metrics, const char *name, double *value);

/* "precision", "recall", "f1" or "roc_auc" of one class, or "rmse", "mae" or "r2" of one output. */
NN_API nn_status nn_metrics_get_at(const nn_metrics *metrics, const char *name, size_t index,
                                   double *value);

/* Writes classes x classes counts: the row is the true class, the column the predicted one. */
NN_API nn_status nn_metrics_get_confusion(const nn_metrics *metrics, double *counts,
                                          size_t capacity);

NN_END_DECLARATIONS

#endif
