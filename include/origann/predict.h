/* Prediction. Any number of threads may predict with one model at once.
 * After a failure, the output holds nothing of use. */
#ifndef ORIGANN_PREDICT_H
#define ORIGANN_PREDICT_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* Writes rows x nn_model_outputs() values: probabilities, or numbers in the targets' units.
 * It runs on the calling thread. One row of a dense network takes no allocation, lock or system
 * call, as long as the inputs and the layers' outputs are under about 3,000 values in all.
 * nn_context_predict does so for a dense network of any size, and allocates nothing for any model.
 */
NN_API nn_status nn_predict(const nn_model *model, const float *inputs, size_t rows, size_t columns,
                            size_t stride, float *outputs, size_t capacity);

/* The same for any number of rows, on the buffers and workers of a context. Dropout is off. It
 * ends the context's current batch, and keeps its accumulated gradients. */
NN_API nn_status nn_context_predict(nn_context *context, const float *inputs, size_t rows,
                                    size_t columns, size_t stride, float *outputs, size_t capacity);

/* The same for a data set of any type. Scaling is done in double precision at both ends. */
NN_API nn_status nn_context_predict_dataset(nn_context *context, const nn_dataset *data,
                                            double *outputs, size_t capacity);

/* The max_batch for a context that is to predict `rows` rows: from 1 to `rows`, and smaller for
 * larger examples, so that the context's memory does not grow with the rows. */
NN_API size_t nn_model_choose_batch_size(const nn_model *model, size_t rows);

/* The class that one row, or one position, of predicted probabilities stands for: the most probable
 * or, with two classes, 1 from the model's threshold. A multilabel model has none. */
NN_API nn_status nn_model_decide(const nn_model *model, const float *outputs, size_t count,
                                 size_t *index);

NN_END_DECLARATIONS

#endif
