/* A model: a program, and what callers know of it. The preprocessing, the postprocessing and the
 * classes belong to input 0 and output 0. */
#ifndef ORI_MODEL_MODEL_H
#define ORI_MODEL_MODEL_H

#include <origann/model.h>

#include "data/bounds.h"
#include "layer/architecture.h"
#include "runtime/program.h"

constexpr size_t ORI_IDLE_CONTEXTS = 16;

struct nn_model {
    size_t inputs, outputs; /* values in a row */
    size_t width;           /* values at each position of the output */
    nn_task task;
    ori_scaling input_scaling;  /* for each column */
    ori_scaling output_scaling; /* for each of `width` */
    ori_bounds input_bounds;
    ori_program program;
    ori_architecture architecture;

    uint64_t seed;
    uint64_t steps; /* taken in its whole life; with the seed, they fix dropout and shuffling */

    /* Training fits the scaling of a side only while no weights depend on its present form. */
    bool inputs_settled, outputs_settled;

    char *encoding;
    ori_names classes;
    double threshold; /* the probability from which a yes/no output is a yes */
    bool multilabel;  /* it learnt several yes/no answers, and not one class of many */

    /* What earlier calls of nn_predict left for later ones. They hold no reference to the model. */
    nn_context *_Atomic idle_contexts[ORI_IDLE_CONTEXTS];
    ori_references references;
};

/* Makes a model with no weights yet, so that a file's claims can be checked first. */
nn_status ori_model_plan(const char *spec, ori_data_sizes sizes, uint64_t seed, nn_model **model);

/* Gives the classes their default names. */
nn_status ori_model_number_classes(nn_model *model);

/* Adds the weights, zeroed, and the default class names. */
nn_status ori_model_allocate(nn_model *model);

/* Both, and random weights. */
nn_status ori_model_create(const char *spec, ori_data_sizes sizes, uint64_t seed, nn_model **model);

/* Destroys `*model` and sets it to NULL if `status` is a failure. Yields `status`. */
nn_status ori_model_keep_if(nn_status status, nn_model **model);

/* Frees a context that holds no reference to its model. */
void ori_context_free(nn_context *context);

/* Records that the weights changed. */
static inline void ori_model_touch(nn_model *model) {
    model->program.version++;
    model->inputs_settled = model->outputs_settled = true;
}

static inline const ori_graph *ori_get_graph(const nn_model *model) {
    return &model->program.graph;
}

static inline const ori_value *ori_get_input(const nn_model *model) {
    return ori_get_graph(model)->inputs[0].value;
}

static inline const ori_value *ori_get_output(const nn_model *model) {
    return ori_get_graph(model)->outputs[0].value;
}

/* The floats of the block of parameters, which gradients and optimizer state have too. */
static inline size_t ori_get_weights_size(const nn_model *model) {
    return ori_get_graph(model)->weights_size;
}

static inline size_t ori_output_positions(const nn_model *model) {
    return ori_get_output(model)->shape.positions;
}

/* The positions of the output that are not padding, for an input sequence of `length` steps. */
static inline size_t ori_output_length(const nn_model *model, size_t length) {
    return ori_infer_length(ori_get_output(model), length);
}

/* The caller's rows as the sequences of an input. `steps` is 0 if it takes none. */
static inline ori_sequences ori_get_sequences(const ori_port *input, const uint32_t *lengths) {
    return (ori_sequences){lengths, input->value->sequence ? input->value->shape.sizes[0] : 0,
                           input->padding};
}

static inline bool ori_has_yes_no_outputs(const nn_model *model) {
    return model->task == NN_TASK_YES_NO && model->width > 1;
}

/* The classes of an output: one for each channel, or two for a single sigmoid, or none. */
size_t ori_count_classes(const ori_port *output);

/* The first layer if it is dense, on plain rows, and alone reads the input; otherwise NULL. */
const ori_node *ori_find_first_dense(const nn_model *model);

/* That layer, and at most a softmax or sigmoid after it. */
static inline bool ori_model_is_linear(const nn_model *model) {
    return ori_find_first_dense(model) &&
           ori_get_graph(model)->node_count == 2U + (model->task != NN_TASK_NUMBERS);
}

bool ori_column_holds_ids(const nn_model *model, size_t column);

/* The trainable values of a layer, with those that it encloses. */
size_t ori_count_weights(const nn_model *model, const ori_layer *layer);

/* `layer` counts the top-level ones. */
nn_status ori_model_check_layer(const nn_model *model, size_t layer);

static inline nn_status ori_model_check_single_input(const nn_model *model) {
    size_t count = ori_get_graph(model)->input_count;
    return count == 1 ? NN_OK
                      : ORI_FAIL(NN_ERROR_ARGUMENT,
                                 "the model has %zu inputs, but this call gives one; set each in a "
                                 "context, by nn_context_set_input",
                                 count);
}

/* The model has one input, and the data has its columns and not its axes in another order. */
nn_status ori_model_check_inputs(const nn_model *model, const nn_dataset *data);

nn_status ori_check_columns(nn_side side, size_t columns, size_t expected, const char *name);

/* The parameter with that index, or NULL. */
static inline const ori_parameter *ori_model_parameter(const nn_model *model, size_t index) {
    return model && index < ori_get_graph(model)->parameter_count
               ? ori_get_graph(model)->parameters[index]
               : nullptr;
}

nn_status ori_model_find_parameter(const nn_model *model, const char *name,
                                   const ori_parameter **parameter);

/* The same for a caller's `count` new values, which must fit and lie within `limit`. */
nn_status ori_model_check_values(const nn_model *model, const char *name, const float *values,
                                 size_t count, double limit, const ori_parameter **parameter,
                                 double *largest);

/* The class that a row of probabilities stands for. */
size_t ori_decide(const nn_model *model, const float *probabilities);

/* The document of nn_model_describe, or NULL if memory ran out. */
struct json_t *ori_describe_model(const nn_model *model);

/* Likewise the options of a spec that are set, as an object. */
struct json_t *ori_describe_options(const ori_spec *spec);

#endif
