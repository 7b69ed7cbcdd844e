/* Contexts, and the forward and backward passes. A training loop is
 *     nn_forward, nn_loss_labels or nn_loss_targets, nn_backward, nn_step
 * None of these calls allocates. A context serves one thread at a time. */
#ifndef ORIGANN_CONTEXT_H
#define ORIGANN_CONTEXT_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* `spec` is "predict" (NULL means this) or "train", with options, as in
 * "train(max_batch=64, threads=2)". Only "train" applies dropout, uses a batch's own statistics in
 * batch_norm, and can go backward.
 *
 * "stream" runs a recurrent model one step at a time. Row i of each call is the next step of stream
 * i, so inputs and outputs have the columns of one step. The context keeps each stream's state. */
NN_API nn_status nn_context_create(const nn_model *model, const char *spec, nn_context **context);
NN_API void nn_context_destroy(nn_context *context);

/* Makes `rows` streams, from number `first`, start anew. */
NN_API nn_status nn_context_reset_streams(nn_context *context, size_t first, size_t rows);

/* How many steps of each sequence are not padding, from 1, for the next nn_forward or
 * nn_context_predict alone. Padding changes no result, and has no part in a loss. What a layer
 * gives at those steps means nothing. */
NN_API nn_status nn_context_set_lengths(nn_context *context, const size_t *lengths, size_t rows);

/* Runs 1 to max_batch rows through the model, which it only reads. The rows become the context's
 * current batch. After NN_ERROR_DATA or NN_ERROR_DIVERGED there is no current batch. */
NN_API nn_status nn_forward(nn_context *context, const float *inputs, size_t rows, size_t columns,
                            size_t stride);

/* Copies out the model's output for the current batch: rows x nn_model_outputs(). */
NN_API nn_status nn_context_get_output(const nn_context *context, float *outputs, size_t capacity);

/* Copies out what one layer gave, before any output scaling: rows x nn_model_layer_outputs().
 * The weights must be those that the forward pass saw. */
NN_API nn_status nn_context_get_layer_output(nn_context *context, size_t layer, float *outputs,
                                             size_t capacity);

/* Weighs the rows of the current batch in the loss that follows, which is then the weighted mean.
 * The next forward pass resets them to 1. */
NN_API nn_status nn_context_set_row_weights(nn_context *context, const float *weights, size_t rows);

/* In place of a loss: the gradient of the caller's own objective with respect to the model's
 * output, or to the logits (the input of a last softmax or sigmoid). */
NN_API nn_status nn_context_set_output_gradient(nn_context *context, const float *gradient,
                                                size_t rows, size_t columns, size_t stride);
NN_API nn_status nn_context_set_logit_gradient(nn_context *context, const float *gradient,
                                               size_t rows, size_t columns, size_t stride);

/* Adds the current batch's parameter gradients to those that the context holds. It needs a loss
 * or a gradient since the forward pass, and the weights that the forward pass saw. */
NN_API nn_status nn_backward(nn_context *context);

/* After nn_backward and before the step: the gradient with respect to the caller's inputs,
 * rows x nn_model_inputs(). After nn_loss_targets it is that of the loss on scaled targets. */
NN_API nn_status nn_context_get_input_gradient(nn_context *context, float *gradient,
                                               size_t capacity);

/* The accumulated gradient of a parameter, in the parameter's layout; zeros if there is none. */
NN_API nn_status nn_context_get_gradient(nn_context *context, const char *name, float *gradient,
                                         size_t capacity);
NN_API nn_status nn_context_set_gradient(nn_context *context, const char *name,
                                         const float *gradient, size_t count);

/* Drops the accumulated gradients, as a step does. */
NN_API nn_status nn_context_clear_gradients(nn_context *context);

NN_END_DECLARATIONS

#endif
