/* Optimizers, with the update rules of PyTorch. */
#ifndef ORIGANN_OPTIMIZER_H
#define ORIGANN_OPTIMIZER_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* `spec` is such as "sgd(lr=0.1, momentum=0.9)" or
 * "adamw(lr=1e-3, clip_norm=1, schedule=cosine(steps=1000, warmup=50))". NULL means "adamw". */
NN_API nn_status nn_optimizer_create(nn_model *model, const char *spec, nn_optimizer **optimizer);
NN_API void nn_optimizer_destroy(nn_optimizer *optimizer);

/* Updates the model by the gradients that the context holds, and clears them. It fails with
 * NN_ERROR_DIVERGED, before it changes anything, if the rate (for sgd, times a bound on the
 * gradient) is above 1e10, or if the decay would take more than a whole weight. Weights are held
 * within 1e12, so they stay finite. */
NN_API nn_status nn_step(nn_optimizer *optimizer, nn_context *context);

/* Changes a numeric option, such as "lr". A schedule multiplies the new rate as it did the old. */
NN_API nn_status nn_optimizer_set(nn_optimizer *optimizer, const char *key, double value);

/* Reads a numeric option, "step" (the steps taken) or "rate" (the next step's learning rate). */
NN_API nn_status nn_optimizer_get(const nn_optimizer *optimizer, const char *key, double *value);

/* Write the optimizer's options, step count and moment estimates, as nn_model_save and
 * nn_model_save_memory write a model. The weights are not included. */
NN_API nn_status nn_optimizer_save(const nn_optimizer *optimizer, const char *path);
NN_API nn_status nn_optimizer_save_memory(const nn_optimizer *optimizer, void *buffer,
                                          size_t capacity, size_t *size);

/* Make an optimizer for `model` whose steps have the bits that the saved one's would have. The
 * model needs parameters of the same names and shapes; otherwise it is NN_ERROR_FORMAT. */
NN_API nn_status nn_optimizer_load(nn_model *model, const char *path, nn_optimizer **optimizer);
NN_API nn_status nn_optimizer_load_memory(nn_model *model, const void *bytes, size_t size,
                                          nn_optimizer **optimizer);

NN_END_DECLARATIONS

#endif
