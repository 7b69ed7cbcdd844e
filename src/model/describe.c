/* A model's structure as JSON, so that no binding needs to parse a spec. */
#include <stdlib.h>

#include "model/model.h"
#include "util/json.h"

/* Appends to an array, and takes both over. Returns the array, or NULL if either was. */
static json_t *append(json_t *array, json_t *element) {
    if (json_array_append_new(array, element)) {
        json_decref(array);
        return nullptr;
    }
    return array;
}

static json_t *set(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value)) {
        json_decref(object);
        return nullptr;
    }
    return object;
}

static json_t *describe_sizes(const uint32_t *sizes, size_t rank) {
    json_t *result = json_array();
    for (size_t axis = 0; axis < rank; axis++) {
        result = append(result, json_integer(sizes[axis]));
    }
    return result;
}

static json_t *describe_shape(const ori_value *value) {
    return describe_sizes(value->shape.sizes, value->shape.rank);
}

/* jansson would write a real through the locale, so it is given as text. */
static json_t *describe_real(double value) {
    char text[ORI_NUMBER_BYTES];
    return json_string(ori_format_number(text, value));
}

/* Takes over `text`. */
static json_t *describe_text(ori_text *text) {
    char *string = nullptr;
    json_t *result = ori_text_finish(text, &string) ? nullptr : json_string(string);
    free(string);
    return result;
}

/* The layers from index `first` up to `end`, without their default options. */
static json_t *describe_brief_spec(const nn_model *model, size_t first, size_t end) {
    const ori_layer *layers = model->architecture.layers;
    ori_text text = {};
    for (size_t i = first; i < end; i = layers[i].end) {
        ori_text_add(&text, "%s", i == first ? "" : " ");
        ori_write_layer(layers, i, ORI_SPEC_BRIEF_LAYER, &text);
    }
    return describe_text(&text);
}

static json_t *describe_option(const ori_spec *spec, size_t index) {
    if (spec->nested[index]) {
        ori_text text = {};
        ori_spec_write_as(spec->nested[index], ORI_SPEC_BRIEF, &text);
        return describe_text(&text);
    }
    const ori_option *option = &spec->kind->options[index];
    char text[ORI_VALUE_BYTES];
    if (option->type == ORI_INTEGER) {
        return json_integer((json_int_t)spec->values[index]);
    }
    if (option->choices == ori_false_true) {
        return json_boolean(spec->values[index] > 0);
    }
    return option->type == ORI_SIZES && spec->values[index] > 0
               ? describe_sizes(spec->sizes[index], ori_spec_size(spec, index))
               : json_string(ori_spec_format_value(spec, index, text));
}

json_t *ori_describe_options(const ori_spec *spec) {
    json_t *options = json_object();
    for (size_t i = 0; i < spec->kind->option_count; i++) {
        options = ori_spec_has(spec, i)
                      ? set(options, spec->kind->options[i].key, describe_option(spec, i))
                      : options;
    }
    return options;
}

static json_t *describe_layer(const nn_model *model, const ori_layer *layer);

static json_t *describe_branches(const nn_model *model, const ori_layer *block) {
    const ori_layer *layers = model->architecture.layers;
    json_t *branches = json_array();
    for (const ori_layer *layer = block + 1; layer < layers + block->end;) {
        json_t *branch = json_array();
        for (size_t number = layer->branch; layer < layers + block->end && layer->branch == number;
             layer = layers + layer->end) {
            branch = append(branch, describe_layer(model, layer));
        }
        branches = append(branches, branch);
    }
    return branches;
}

static json_t *describe_layer(const nn_model *model, const ori_layer *layer) {
    json_t *names = json_array();
    for (size_t i = layer->first_parameter; i < layer->end_parameter; i++) {
        names = append(names, json_string(nn_model_parameter_name(model, i)));
    }
    json_t *result = json_pack("{ss ss so so sI so}", "kind", layer->spec.kind->name, "path",
                               layer->path, "options", ori_describe_options(&layer->spec), "shape",
                               describe_shape(layer->output), "weights",
                               (json_int_t)ori_count_weights(model, layer), "parameters", names);
    if (layer->text) {
        result = set(result, "spec", json_string(layer->text));
        result = set(
            result, "brief_spec",
            describe_brief_spec(model, (size_t)(layer - model->architecture.layers), layer->end));
        result = set(result, "frozen", json_boolean(layer->is_frozen));
        result = set(result, "rate_multiplier", describe_real(layer->rate_multiplier));
    }
    return layer->spec.kind->encloses ? set(result, "branches", describe_branches(model, layer))
                                      : result;
}

static json_t *describe_ports(const ori_port *ports, size_t count) {
    static const char *const tasks[] = {
        [NN_TASK_NUMBERS] = "numbers", [NN_TASK_CLASS] = "class", [NN_TASK_YES_NO] = "yes_no"};
    json_t *result = json_array();
    for (const ori_port *port = ports; port < ports + count; port++) {
        const ori_value *value = port->value;
        json_t *entry = json_pack("{ss ss so sb sI}", "name", port->name, "type",
                                  value->dtype == ORI_INT32 ? "int32" : "float32", "shape",
                                  describe_shape(value), "sequence", value->sequence != nullptr,
                                  "node", (json_int_t)value->index);
        if (port->task) {
            entry = set(entry, "task", json_string(tasks[port->task]));
        } else if (!isnan(port->padding)) {
            entry = set(entry, "padding", describe_real(port->padding));
        }
        result = append(result, entry);
    }
    return result;
}

static json_t *describe_parameter(const ori_parameter *parameter) {
    json_t *shape = json_array();
    for (size_t axis = 0; axis < parameter->layout.rank; axis++) {
        shape = append(shape, json_integer((json_int_t)parameter->layout.shape[axis]));
    }
    return json_pack("{ss so sb}", "name", parameter->name, "shape", shape, "trainable",
                     ori_is_trainable(parameter));
}

static json_t *describe_node(const ori_node *node) {
    /* The options keep the operator that was asked for, whichever algorithm then runs it. */
    const ori_kind *kind = node->options.kind;
    json_t *inputs = json_array();
    for (size_t i = 0; i < node->input_count; i++) {
        inputs = append(inputs, json_integer((json_int_t)node->inputs[i]->index));
    }
    json_t *names = json_array();
    for (size_t i = 0; i < node->parameter_count; i++) {
        names = append(names, json_string(node->parameters[i]->name));
    }
    return json_pack("{ss ss so so so so}", "operator", kind->name, "path", node->path, "inputs",
                     inputs, "options", ori_describe_options(&node->options), "shape",
                     describe_shape(&node->output), "parameters", names);
}

json_t *ori_describe_model(const nn_model *model) {
    const ori_graph *graph = ori_get_graph(model);
    json_t *layers = json_array();
    for (size_t i = 0; i < nn_model_layers(model); i++) {
        layers = append(layers, describe_layer(model, model->architecture.top_level[i]));
    }
    json_t *parameters = json_array();
    for (size_t i = 0; i < graph->parameter_count; i++) {
        parameters = append(parameters, describe_parameter(graph->parameters[i]));
    }
    json_t *nodes = json_array();
    for (size_t i = 0; i < graph->node_count; i++) {
        nodes = append(nodes, describe_node(graph->nodes[i]));
    }
    json_t *classes = json_array();
    for (size_t i = 0; i < model->classes.count; i++) {
        classes = append(classes, json_string(model->classes.names[i]));
    }
    return json_pack("{ss so so so so so so so so sb sb sb sI}", "spec", model->architecture.text,
                     "brief_spec", describe_brief_spec(model, 0, model->architecture.layer_count),
                     "inputs", describe_ports(graph->inputs, graph->input_count), "outputs",
                     describe_ports(graph->outputs, graph->output_count), "layers", layers, "nodes",
                     nodes, "parameters", parameters, "classes", classes, "threshold",
                     describe_real(model->threshold), "multilabel", model->multilabel,
                     "scales_inputs", model->input_scaling.centers != nullptr, "scales_outputs",
                     model->output_scaling.centers != nullptr, "multiply_adds",
                     (json_int_t)model->program.work);
}

nn_status nn_model_describe(const nn_model *model, char *buffer, size_t capacity, size_t *size) {
    ORI_REQUIRE(model);
    return ori_write_json(ori_describe_model(model), buffer, capacity, size);
}
