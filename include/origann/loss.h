/* Losses. A loss is a mean over rows and, where the output has several positions, over those too.
 * Within a position, mse, mae and huber average over the channels, and cross_entropy sums over
 * them, so that n sigmoid outputs are n separate problems. A sigmoid of shape 28x28x1 thus gets the
 * mean over its pixels, and one of 784 gets their sum. */
#ifndef ORIGANN_LOSS_H
#define ORIGANN_LOSS_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* `spec` is such as "mse", "huber(delta=2)" or "cross_entropy(label_smoothing=0.1)". */
NN_API nn_status nn_loss_create(const char *spec, nn_loss **loss);
NN_API void nn_loss_destroy(nn_loss *loss);

/* The spec of the loss that training and evaluation give this model by default. */
NN_API const char *nn_model_get_default_loss(const nn_model *model);

/* Multiplies each row's weight by that of its class. For soft targets it is the mean of the class
 * weights under the row's probabilities. */
NN_API nn_status nn_loss_set_class_weights(nn_loss *loss, const float *weights, size_t classes);

/* Compares the context's current batch with one class index per row, and leaves the gradient in
 * the context for nn_backward. `value` may be NULL.
 *
 * Where the output has several positions, `labels` is rows x positions, and the loss is the mean
 * over the positions of all rows. Padding, and a position whose label is -1, are left out. */
NN_API nn_status nn_loss_labels(const nn_loss *loss, nn_context *context, const int32_t *labels,
                                size_t rows, double *value);

/* The same with one target per row and output. Under cross_entropy they are probabilities.
 * Where the model scales its outputs, `value` is in the caller's units, while the gradient is that
 * of the loss on scaled targets: a learning rate then means the same in any unit. Huber's delta is
 * scaled likewise. */
NN_API nn_status nn_loss_targets(const nn_loss *loss, nn_context *context, const float *targets,
                                 size_t rows, size_t columns, size_t stride, double *value);

NN_END_DECLARATIONS

#endif
