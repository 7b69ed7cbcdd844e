/* Fitting a model's preprocessing and postprocessing to the data: its scaling and class names.
 *
 * A column that is constant gets weights of zero, which training leaves at zero. The model thus
 * ignores that input, or predicts that target exactly. A later run may then scale such a column
 * anew, with no effect on the trained weights. A constant input that feeds no linear layer gets the
 * scale ORI_CONSTANT_FEATURE instead, until a later run sees it vary. */
#include "train/defaults.h"
#include "train/trainer.h"

nn_status ori_trainer_choose_classes(nn_trainer *trainer) {
    const nn_model *model = trainer->model;
    const ori_names *data_classes = &trainer->data->classes;
    if (!data_classes->given || model->classes.given || model->outputs_settled ||
        data_classes->count != model->classes.count) {
        return NN_OK;
    }
    int32_t *indices;
    ORI_TRY(ORI_NEW(indices, data_classes->count));
    nn_status status = ori_names_match(data_classes, &model->classes, indices);
    bool covered = true;
    for (size_t i = 0; i < data_classes->count; i++) {
        covered = covered && indices[i] >= 0;
    }
    ori_free(indices);
    return status || covered ? status
                             : ori_names_copy(data_classes, &trainer->other_preprocessing.classes);
}

/* The weights that touch each input, or each output. */
typedef struct boundary_weights {
    const ori_node
        *linear_node; /* NULL if the columns have no trainable linear layer next to them */
    float *weights;
    bool inputs;
    size_t channels;   /* of the inputs; the map may take each at several taps */
    bool is_trainable; /* the nearest layer that has parameters is not frozen */
} boundary_weights;

static boundary_weights get_boundary_weights(const nn_model *model, bool inputs) {
    const ori_node *node = inputs ? ori_find_sole_consumer(ori_get_input(model))
                                  : ori_find_producer(ori_get_graph(model), ori_get_output(model));
    if (node && ori_node_requires_gradient(node) && node->parameters[0]->use_count == 1 &&
        (inputs ? ori_has_trait(node, ORI_WEIGHTED_SUM)
                : node->op == &ori_op_dense && node->output.shape.rank == 1)) {
        return (boundary_weights){node, model->program.weights, inputs,
                                  ori_get_input_shape(node)->channels, true};
    }
    return (boundary_weights){.inputs = inputs,
                              .is_trainable =
                                  inputs && !ori_get_graph(model)->parameters[0]->is_frozen};
}

/* Weight `i` of a column, or NULL past the last. An output's bias counts as one. */
static float *get_weight(boundary_weights boundary, size_t column, size_t i) {
    if (!boundary.linear_node) {
        return nullptr;
    }
    const ori_parameter *weight = boundary.linear_node->parameters[0];
    size_t inputs = weight->layout.inputs.extent;
    size_t outputs = weight->layout.outputs.extent;
    size_t input =
        boundary.inputs ? i / outputs * boundary.channels + column % boundary.channels : i;
    size_t output = boundary.inputs ? i % outputs : column;
    if (input < inputs) {
        return boundary.weights + weight->offset +
               ori_get_panel_offset(inputs, outputs, input, output);
    }
    return !boundary.inputs && boundary.linear_node->parameter_count > 1 && i == inputs
               ? boundary.weights + boundary.linear_node->parameters[1]->offset + column
               : nullptr;
}

static bool is_unused(boundary_weights boundary, const ori_scaling *scaling, size_t column) {
    if (!boundary.linear_node || scaling->spreads[column] == ORI_CONSTANT_FEATURE) {
        return boundary.is_trainable && scaling->spreads[column] == ORI_CONSTANT_FEATURE;
    }
    const float *weight;
    size_t i = 0;
    while ((weight = get_weight(boundary, column, i)) && *weight == 0) {
        i++;
    }
    return !weight && scaling->spreads[column] > 0;
}

static bool needs_fitting(const nn_model *model, bool inputs) {
    const ori_scaling *current = inputs ? &model->input_scaling : &model->output_scaling;
    boundary_weights boundary = get_boundary_weights(model, inputs);
    size_t columns = inputs ? model->inputs : model->width;
    bool revisable = current->centers && model->steps;
    for (size_t i = 0; revisable && i < columns; i++) {
        if (is_unused(boundary, current, i)) {
            return true;
        }
    }
    return !(inputs ? model->inputs_settled : model->outputs_settled);
}

/* Keeps the scaling of columns that trained weights depend on, and disconnects constant ones. */
static void merge_scaling(nn_model *model, bool inputs, ori_scaling *fitted) {
    ori_scaling *current = inputs ? &model->input_scaling : &model->output_scaling;
    boundary_weights boundary = get_boundary_weights(model, inputs);
    for (size_t i = 0; fitted->centers && i < (inputs ? model->inputs : model->width); i++) {
        bool constant = fitted->gains[i] == 0;
        if (current->centers && !is_unused(boundary, current, i)) {
            ori_scaling_put(fitted, i, current->centers[i], current->spreads[i]);
        } else if (constant && inputs && !boundary.linear_node) {
            ori_scaling_put(fitted, i, fitted->centers[i], ORI_CONSTANT_FEATURE);
        } else if (constant) {
            ori_scaling_put(fitted, i, fitted->centers[i], fmax(1, fabs(fitted->centers[i])));
            float *weight;
            bool repeated = boundary.linear_node && inputs && i >= boundary.channels;
            for (size_t k = 0; !repeated && (weight = get_weight(boundary, i, k)); k++) {
                *weight = 0;
            }
        }
    }
}

static void reset_id_scaling(const nn_model *model, ori_scaling *fitted) {
    for (size_t column = 0; model->program.has_ids && column < model->inputs; column++) {
        if (ori_column_holds_ids(model, column)) {
            ori_scaling_put(fitted, column, 0, 1);
        }
    }
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) first = (a);                                                                 \
        (a) = (b);                                                                                 \
        (b) = first;                                                                               \
    } while (0)

void ori_trainer_swap_preprocessing(nn_trainer *trainer) {
    nn_model *model = trainer->model;
    ori_preprocessing *other = &trainer->other_preprocessing;
    if (other->has_classes) {
        SWAP(model->classes, other->classes);
    }
    if (other->has_encoding) {
        SWAP(model->encoding, other->encoding);
    }
    if (other->has_inputs) {
        SWAP(model->input_scaling, other->inputs);
    }
    if (other->has_bounds) {
        SWAP(model->input_bounds, other->bounds);
    }
    if (other->has_outputs) {
        SWAP(model->output_scaling, other->outputs);
    }
    SWAP(model->inputs_settled, other->inputs_settled);
    SWAP(model->outputs_settled, other->outputs_settled);
    SWAP(model->multilabel, other->multilabel);
    model->program.version++;
}

static nn_status scale_targets(nn_trainer *trainer, bool shift) {
    const nn_model *model = trainer->model;
    const nn_dataset *data = trainer->data;
    const ori_value *last = ori_get_output(model);
    ori_positions positions = {last->shape.positions,
                               last->sequence
                                   ? ori_get_sequences(ori_get_graph(model)->inputs, data->lengths)
                                   : (ori_sequences){.padding = NAN},
                               .get_output_length = ori_output_length, .model = model};
    return ori_scaling_fit(ori_get_pool(trainer->context), &trainer->training.rows,
                           trainer->training.target_rows, &positions, shift,
                           &trainer->other_preprocessing.outputs, nullptr);
}

/* The range of bytes allows no outlier, and padding may look like one. */
static nn_status scale_inputs(nn_trainer *trainer) {
    const nn_model *model = trainer->model;
    const ori_selection *rows = &trainer->training.rows;
    ori_preprocessing *other = &trainer->other_preprocessing;
    const ori_shape *shape = &ori_get_input(model)->shape;
    ori_positions positions = {shape->positions,
                               ori_get_sequences(ori_get_graph(model)->inputs, rows->data->lengths),
                               true};
    double *extremes;
    ORI_TRY(ORI_NEW(extremes, 2 * shape->channels));
    nn_status status = ori_scaling_fit(ori_get_pool(trainer->context), rows, nullptr, &positions,
                                       true, &other->inputs, extremes);
    other->has_bounds = !status && ori_should_clip_outliers(model, &trainer->options) &&
                        !model->inputs_settled && !model->input_bounds.lows &&
                        rows->data->inputs.type != NN_U8 && !ori_has_padding(&positions.sequences);
    for (size_t i = 0; other->has_bounds && model->program.has_ids && i < shape->channels; i++) {
        if (ori_column_holds_ids(model, i)) {
            extremes[i] = extremes[shape->channels + i] = NAN;
        }
    }
    if (other->has_bounds) {
        status = ori_bounds_fit(rows, shape->channels, extremes, &other->inputs, &other->bounds,
                                &trainer->outlier_input_count);
    }
    ori_free(extremes);
    if (!status) {
        reset_id_scaling(model, &other->inputs);
    }
    return status;
}

nn_status ori_trainer_fit_preprocessing(nn_trainer *trainer) {
    nn_model *model = trainer->model;
    ori_preprocessing *other = &trainer->other_preprocessing;
    const ori_selection *rows = &trainer->training.rows;
    bool scales = ori_trainer_get_option(trainer, ORI_FIT_SCALE) == 0;
    ori_range range = ori_find_producer(ori_get_graph(model), ori_get_output(model))->op->range;
    other->has_classes = other->classes.count;
    other->multilabel = ori_is_multilabel(model, rows->data);
    other->has_encoding = rows->data->encoding;
    ORI_TRY(ori_encoding_set(rows->data->encoding, &other->encoding));
    other->has_inputs =
        scales && !other->encoding && !model->encoding && needs_fitting(model, true);
    other->has_outputs = scales && range != ORI_RANGE_BOUNDED && needs_fitting(model, false);
    other->inputs_settled = scales || model->inputs_settled;
    other->outputs_settled = scales || model->outputs_settled;
    other->has_inputs &= ori_get_input(model)->dtype == ORI_FLOAT32;
    ORI_TRY(other->has_inputs ? scale_inputs(trainer) : NN_OK);
    ORI_TRY(other->has_outputs ? scale_targets(trainer, range == ORI_RANGE_ANY) : NN_OK);
    merge_scaling(model, true, &other->inputs);
    merge_scaling(model, false, &other->outputs);
    ori_trainer_swap_preprocessing(trainer);
    return NN_OK;
}

void ori_trainer_clear_preprocessing(nn_trainer *trainer) {
    ori_names_clear(&trainer->other_preprocessing.classes);
    ori_free(trainer->other_preprocessing.encoding);
    ori_free(trainer->other_preprocessing.bounds.lows);
    ori_scaling_clear(&trainer->other_preprocessing.inputs);
    ori_scaling_clear(&trainer->other_preprocessing.outputs);
    trainer->other_preprocessing = (ori_preprocessing){
        .inputs_settled = true, .outputs_settled = true, .multilabel = trainer->model->multilabel};
}
