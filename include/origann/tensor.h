/* Named, typed tensors, for models with several inputs or outputs, and for sequences whose number
 * of steps changes from call to call. The calls of context.h and loss.h address input 0 and output
 * 0, and mix freely with these. A training step is
 *     nn_context_set_input for each input, nn_context_run,
 *     nn_loss_compute for each output, nn_backward, nn_step
 * A tensor is packed and row-major, and its first axis counts the rows. A NULL `name` stands for
 * the first input or output. Scaling applies to input 0 and output 0 alone. */
#ifndef ORIGANN_TENSOR_H
#define ORIGANN_TENSOR_H

#include <origann/model.h>

/* The axis of the rows, and up to six more. */
#define NN_MAX_TENSOR_RANK 7

NN_BEGIN_DECLARATIONS

/* The model's inputs or outputs, in the order of its spec, and the shape of one row of each. */
NN_API size_t nn_model_tensor_count(const nn_model *model, nn_side side);
NN_API const char *nn_model_tensor_name(const nn_model *model, nn_side side, size_t index);
NN_API size_t nn_model_tensor_rank(const nn_model *model, nn_side side, size_t index);
NN_API size_t nn_model_tensor_size(const nn_model *model, nn_side side, size_t index, size_t axis);

/* Copies an input, of any type, which stays set until it is set again. `shape` is 1 to max_batch
 * rows and then the input's own axes, except that a sequence may have fewer steps, and has no such
 * axis in a stream. `lengths` is NULL, or as for nn_context_set_lengths. It allocates when the
 * tensor is larger than any before. */
NN_API nn_status nn_context_set_input(nn_context *context, const char *name, const void *data,
                                      nn_type type, const size_t *shape, size_t rank,
                                      const size_t *lengths);

/* As nn_forward, on the inputs that are set. They must have the same number of rows. */
NN_API nn_status nn_context_run(nn_context *context);

/* The shape and the values, as NN_F32 or NN_F64, of an output of the current batch or of a value
 * that as(NAME) named. Steps that are padding hold zeros. */
NN_API nn_status nn_context_get_tensor_shape(const nn_context *context, const char *name,
                                             size_t *shape, size_t capacity, size_t *rank);
NN_API nn_status nn_context_get_tensor(nn_context *context, const char *name, void *data,
                                       nn_type type, size_t capacity);

/* As nn_loss_labels for NN_I32 or NN_I64, and as nn_loss_targets for any other type, on one output.
 * There are `count` values in all. nn_backward takes the sum over the outputs of each one's latest
 * loss times its `weight`, which `value` does not include. An output with none has no part in it.
 */
NN_API nn_status nn_loss_compute(const nn_loss *loss, nn_context *context, const char *name,
                                 const void *targets, nn_type type, size_t count, double weight,
                                 double *value);

/* As nn_context_set_output_gradient for one output, and as nn_context_get_input_gradient for one
 * input. Each gradient has the shape of its tensor. */
NN_API nn_status nn_context_set_tensor_gradient(nn_context *context, const char *name,
                                                const float *gradient, size_t count);
NN_API nn_status nn_context_get_tensor_gradient(nn_context *context, const char *name,
                                                float *gradient, size_t capacity);

NN_END_DECLARATIONS

#endif
