/* Models: layers, weights, scaling and class names. */
#ifndef ORIGANN_MODEL_H
#define ORIGANN_MODEL_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* What a model predicts, as its last layer says. */
typedef enum nn_task {
    NN_TASK_NONE = 0,    /* the handle is NULL */
    NN_TASK_NUMBERS = 1, /* any other last layer */
    NN_TASK_CLASS = 2,   /* softmax: the probability of each class, of which one is true */
    NN_TASK_YES_NO = 3   /* sigmoid: the probability of a yes for each output on its own */
} nn_task;

typedef enum nn_side {
    NN_SIDE_INPUTS = 1,
    NN_SIDE_OUTPUTS = 2
} nn_side;

/* Makes a model with fresh weights from a spec such as
 *     "input(784) dense(128) relu dense(10) softmax"
 * Layers are numbered from 0, after `input`, and a block such as residual(...) counts as one.
 * The seed fixes weights, dropout and shuffling. */
NN_API nn_status nn_model_create(const char *spec, uint64_t seed, nn_model **model);

/* The same, sized for a data set: `input` may be left out, and a bare `dense` takes its size from
 * the labels or targets. A NULL spec picks layers that suit the data. */
NN_API nn_status nn_model_create_for(const nn_dataset *data, const char *spec, uint64_t seed,
                                     nn_model **model);

/* Makes an independent copy. */
NN_API nn_status nn_model_clone(const nn_model *source, nn_model **model);

/* Makes a model from the first `layers` layers of `source`, with their weights and the input
 * scaling, followed by fresh layers from the spec `head` (NULL for none). None is frozen. With
 * all the layers and no head, it also keeps what `source` knows of its outputs. */
NN_API nn_status nn_model_take(const nn_model *source, size_t layers, const char *head,
                               uint64_t seed, nn_model **model);

/* Sets `*matches` to whether the model can be trained on `data` as it is: it has every class of the
 * labels, or one output for each target. For targets, `task` says whether they are numbers or
 * probabilities; NN_TASK_NONE accepts either. */
NN_API nn_status nn_model_match_head(const nn_model *model, const nn_dataset *data, nn_task task,
                                     int *matches);

/* For fine-tuning on other classes or targets: takes the layers before the last `dense`, as
 * nn_model_take does, under a fresh head for `task` that is sized for `data`. NN_TASK_NONE means
 * softmax for labels and, for targets, sigmoid if `source` ends in one. It keeps the encoding of
 * `source`. `kept_layers` may be NULL. A source with no layer to keep is NN_ERROR_DATA. */
NN_API nn_status nn_model_replace_head(const nn_model *source, const nn_dataset *data, nn_task task,
                                       uint64_t seed, size_t *kept_layers, nn_model **model);

NN_API void nn_model_destroy(nn_model *model);

/* Parses a model's spec whose sizes may be left out, for a caller that has yet to read the data.
 * `*task` is that of the last layer. `*has_hidden_layer` is 0 if, apart from dropout, softmax and
 * sigmoid, there is a single layer. */
NN_API nn_status nn_spec_inspect(const char *spec, nn_task *task, int *has_hidden_layer);

/* The spec with every option spelled out. */
NN_API const char *nn_model_spec(const nn_model *model);

/* Writes the model's structure as JSON: its inputs, outputs, layers, nodes and parameters.
 * docs/api.md lists the members. */
NN_API nn_status nn_model_describe(const nn_model *model, char *buffer, size_t capacity,
                                   size_t *size);

NN_API nn_task nn_model_task(const nn_model *model);
NN_API size_t nn_model_inputs(const nn_model *model);
NN_API size_t nn_model_outputs(const nn_model *model);

/* There is a class per output, or per channel where the output has several positions, except that a
 * single sigmoid output has two (no, yes) and a model of numbers has none. Classes are named "0",
 * "1"... until training or the setter names them. */
NN_API size_t nn_model_classes(const nn_model *model);
NN_API const char *nn_model_class_name(const nn_model *model, size_t index);
NN_API nn_status nn_model_set_class_names(nn_model *model, const char *const *names,
                                          size_t classes);

/* The model's class for each of a data set's, as training and evaluation match them, or -1. */
NN_API nn_status nn_model_match_classes(const nn_model *model, const nn_dataset *data,
                                        int32_t *classes, size_t capacity);

/* The probability from which a yes/no output counts as a yes, or a softmax of two classes decides
 * for class 1: 0.5 at first. With several yes/no outputs and one class for each row (one-vs-all),
 * the largest output wins instead. */
NN_API nn_status nn_model_set_threshold(nn_model *model, double threshold);
NN_API double nn_model_threshold(const nn_model *model);

/* Whether several yes/no outputs are each an answer of its own, to compare with the threshold, or
 * else name one class (one-vs-all). Training sets it if it has targets, and clears it if it has
 * labels. It starts set in an imported model, and clear in a new one. */
NN_API nn_status nn_model_set_multilabel(nn_model *model, int multilabel);
NN_API int nn_model_is_multilabel(const nn_model *model);

NN_API size_t nn_model_layers(const nn_model *model);
NN_API const char *nn_model_layer_spec(const nn_model *model, size_t layer);

/* The number of values that a layer gives for one row, and their shape, with the channels last.
 * NN_INPUT_LAYER asks for the model's input. */
#define NN_INPUT_LAYER SIZE_MAX
NN_API size_t nn_model_layer_outputs(const nn_model *model, size_t layer);
NN_API size_t nn_model_layer_rank(const nn_model *model, size_t layer);
NN_API size_t nn_model_layer_size(const nn_model *model, size_t layer, size_t axis);

/* How many numbers the layer learns. */
NN_API size_t nn_model_layer_weights(const nn_model *model, size_t layer);

/* Steps leave a frozen layer alone, and its gradient is not computed. */
NN_API nn_status nn_model_set_frozen(nn_model *model, size_t layer, int frozen);
NN_API int nn_model_is_frozen(const nn_model *model, size_t layer);

/* An optimizer's learning rate is multiplied by this for the layer's parameters: 0 to 1e6, and 1 at
 * first. The model keeps it, in its file too. nn_model_take resets it.
 * A full-batch solver cannot apply it, so it is then no default, and an error if it is chosen. */
NN_API nn_status nn_model_set_rate_multiplier(nn_model *model, size_t layer, double multiplier);
NN_API double nn_model_rate_multiplier(const nn_model *model, size_t layer);

/* Parameters have the names and layouts of PyTorch's Sequential: "0.weight" is [outputs, inputs]
 * and "0.bias" is [outputs]. They act on scaled values. A block nests its layers, as in
 * "3.0.weight". Running statistics are parameters too, with no gradient. */
NN_API size_t nn_model_parameters(const nn_model *model);
NN_API const char *nn_model_parameter_name(const nn_model *model, size_t index);

/* The number of values in a parameter, or 0 if there is none of that name, and their shape. */
NN_API size_t nn_model_parameter_values(const nn_model *model, const char *name);
NN_API size_t nn_model_parameter_rank(const nn_model *model, const char *name);
NN_API size_t nn_model_parameter_size(const nn_model *model, const char *name, size_t axis);

NN_API nn_status nn_model_get_parameter(const nn_model *model, const char *name, float *values,
                                        size_t capacity);
NN_API nn_status nn_model_set_parameter(nn_model *model, const char *name, const float *values,
                                        size_t count);

/* Moves every parameter, frozen or not, a `fraction` of the way to that of `source`, as for a
 * target network or an average of weights: 0 changes nothing, and 1 copies. The two models need the
 * same parameters and the same scaling. */
NN_API nn_status nn_model_blend_parameters(nn_model *model, const nn_model *source,
                                           double fraction);

/* Scaling is part of the model, so every call takes and gives the caller's own units. The layers
 * see (input - center) / spread, and the caller sees center + spread * output. An input with a
 * spread of 0 is ignored. Without scaling, centers are 0 and spreads are 1. Inputs have an entry
 * for each column, and outputs one for each channel. Ids are never scaled.
 *
 * The first training run learns the scaling of each side, unless the caller has set it or the
 * parameters at that side: the first layer's weights, or the last layer's weights or bias. Only a
 * model of numbers scales its outputs. A column that was constant is scaled by the first run in
 * which it varies. Until then such an input may have the spread DBL_MAX, and is ignored. */
NN_API nn_status nn_model_get_scaling(const nn_model *model, nn_side side, double *centers,
                                      double *spreads, size_t capacity);
NN_API nn_status nn_model_set_scaling(nn_model *model, nn_side side, const double *centers,
                                      const double *spreads, size_t count);

/* Inputs are clipped to these bounds before they are scaled. There is a pair for each column, and
 * a side with no bound is infinite. The run that learns the input scaling sets them for the columns
 * that hold outliers, unless its option clamp_wild is false. NULL `lows` and `highs` remove all. */
NN_API nn_status nn_model_get_input_bounds(const nn_model *model, double *lows, double *highs,
                                           size_t capacity);
NN_API nn_status nn_model_set_input_bounds(nn_model *model, const double *lows, const double *highs,
                                           size_t count);

/* How raw records become the model's inputs: UTF-8 text of up to 8 MB, or NULL for none. The
 * encoders of table.h write and read it, and the model only keeps it, in its file too. Encoded
 * inputs get no further scaling. The first line describes the inputs: training or evaluating on
 * a data set with another first line is NN_ERROR_DATA. Training takes over the other lines. */
NN_API nn_status nn_model_set_encoding(nn_model *model, const char *encoding);
NN_API const char *nn_model_encoding(const nn_model *model);

NN_END_DECLARATIONS

#endif
