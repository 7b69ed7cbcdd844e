/* A model's layers, inputs and outputs, as callers see them. */
#include "model/model.h"

#include <origann/tensor.h>

static constexpr double MAX_RATE_MULTIPLIER = 1e6;

const char *nn_model_spec(const nn_model *model) {
    return model ? model->architecture.text : nullptr;
}

nn_task nn_model_task(const nn_model *model) {
    return model ? model->task : NN_TASK_NONE;
}

size_t nn_model_inputs(const nn_model *model) {
    return model ? model->inputs : 0;
}

size_t nn_model_outputs(const nn_model *model) {
    return model ? model->outputs : 0;
}

static const ori_port *list_ports(const nn_model *model, nn_side side, size_t *count) {
    const ori_graph *graph = model ? ori_get_graph(model) : nullptr;
    *count = !graph                    ? 0
             : side == NN_SIDE_INPUTS  ? graph->input_count
             : side == NN_SIDE_OUTPUTS ? graph->output_count
                                       : 0;
    return !graph ? nullptr : side == NN_SIDE_INPUTS ? graph->inputs : graph->outputs;
}

size_t nn_model_tensor_count(const nn_model *model, nn_side side) {
    size_t count;
    list_ports(model, side, &count);
    return count;
}

const char *nn_model_tensor_name(const nn_model *model, nn_side side, size_t index) {
    size_t count;
    const ori_port *ports = list_ports(model, side, &count);
    return index < count ? ports[index].name : nullptr;
}

size_t nn_model_tensor_rank(const nn_model *model, nn_side side, size_t index) {
    size_t count;
    const ori_port *ports = list_ports(model, side, &count);
    return index < count ? ports[index].value->shape.rank : 0;
}

size_t nn_model_tensor_size(const nn_model *model, nn_side side, size_t index, size_t axis) {
    size_t count;
    const ori_port *ports = list_ports(model, side, &count);
    const ori_shape *shape = index < count ? &ports[index].value->shape : nullptr;
    return shape && axis < shape->rank ? shape->sizes[axis] : 0;
}

size_t nn_model_layers(const nn_model *model) {
    return model ? model->architecture.top_level_count : 0;
}

static const ori_layer *get_layer(const nn_model *model, size_t layer) {
    static const ori_layer missing = {};
    return layer < nn_model_layers(model) ? model->architecture.top_level[layer] : &missing;
}

static const ori_shape *get_layer_shape(const nn_model *model, size_t layer) {
    static const ori_shape missing = {};
    const ori_value *value =
        model && layer == NN_INPUT_LAYER ? ori_get_input(model) : get_layer(model, layer)->output;
    return value ? &value->shape : &missing;
}

const char *nn_model_layer_spec(const nn_model *model, size_t layer) {
    return get_layer(model, layer)->text;
}

size_t nn_model_layer_outputs(const nn_model *model, size_t layer) {
    return ori_count_values(get_layer_shape(model, layer));
}

size_t nn_model_layer_rank(const nn_model *model, size_t layer) {
    return get_layer_shape(model, layer)->rank;
}

size_t nn_model_layer_size(const nn_model *model, size_t layer, size_t axis) {
    const ori_shape *shape = get_layer_shape(model, layer);
    return axis < shape->rank ? shape->sizes[axis] : 0;
}

size_t ori_count_weights(const nn_model *model, const ori_layer *layer) {
    size_t count = 0;
    for (size_t i = layer->first_parameter; i < layer->end_parameter; i++) {
        const ori_parameter *parameter = ori_get_graph(model)->parameters[i];
        count += ori_is_trainable(parameter) ? ori_parameter_count(parameter) : 0;
    }
    return count;
}

size_t nn_model_layer_weights(const nn_model *model, size_t layer) {
    return model ? ori_count_weights(model, get_layer(model, layer)) : 0;
}

nn_status ori_model_check_layer(const nn_model *model, size_t layer) {
    ORI_REQUIRE(model);
    return layer < nn_model_layers(model)
               ? NN_OK
               : ORI_FAIL(NN_ERROR_ARGUMENT, "there is no layer %zu; the model has layers 0 to %zu",
                          layer, nn_model_layers(model) - 1);
}

/* A reuse has the settings of the layer whose parameters it shares. */
static size_t find_owner(const nn_model *model, size_t index) {
    const ori_spec *spec = &get_layer(model, index)->spec;
    return spec->kind == &ori_layer_reuse ? ori_spec_size(spec, 0) : index;
}

static void set_layer(nn_model *model, size_t index, bool is_frozen, double rate_multiplier) {
    size_t owner = find_owner(model, index);
    for (size_t i = owner; i < nn_model_layers(model); i++) {
        if (find_owner(model, i) == owner) {
            model->architecture.top_level[i]->is_frozen = is_frozen;
            model->architecture.top_level[i]->rate_multiplier = rate_multiplier;
        }
    }
    const ori_layer *layer = get_layer(model, owner);
    for (size_t i = layer->first_parameter; i < layer->end_parameter; i++) {
        model->program.graph.parameters[i]->is_frozen = layer->is_frozen;
        model->program.graph.parameters[i]->rate_multiplier = layer->rate_multiplier;
    }
}

nn_status nn_model_set_frozen(nn_model *model, size_t layer, int frozen) {
    ORI_TRY(ori_model_check_layer(model, layer));
    set_layer(model, layer, frozen, get_layer(model, layer)->rate_multiplier);
    return NN_OK;
}

int nn_model_is_frozen(const nn_model *model, size_t layer) {
    return get_layer(model, layer)->is_frozen;
}

nn_status nn_model_set_rate_multiplier(nn_model *model, size_t layer, double multiplier) {
    ORI_TRY(ori_model_check_layer(model, layer));
    if (!isgreaterequal(multiplier, 0) || multiplier > MAX_RATE_MULTIPLIER) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "multiplier is %g; it must be from 0 to %g", multiplier,
                        MAX_RATE_MULTIPLIER);
    }
    set_layer(model, layer, get_layer(model, layer)->is_frozen, fabs(multiplier));
    return NN_OK;
}

double nn_model_rate_multiplier(const nn_model *model, size_t layer) {
    return get_layer(model, layer)->rate_multiplier;
}

const ori_node *ori_find_first_dense(const nn_model *model) {
    const ori_value *input = ori_get_input(model);
    const ori_node *node = input->consumer_count == 1 ? input->consumer : nullptr;
    return node && node->op == &ori_op_dense && input->shape.rank == 1 &&
                   node->parameters[0]->index == 0
               ? node
               : nullptr;
}

bool ori_column_holds_ids(const nn_model *model, size_t column) {
    const ori_graph *graph = ori_get_graph(model);
    for (size_t i = 0; model->program.has_ids && i < graph->node_count; i++) {
        const ori_value *ids = graph->nodes[i]->inputs[0];
        if (ori_has_trait(graph->nodes[i], ORI_TAKES_IDS) && ids->source_input == 0 &&
            column - (ids->source_column - 1) < ids->shape.channels) {
            return true;
        }
    }
    return false;
}
