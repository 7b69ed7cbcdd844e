/* Building a graph: adding nodes, with shape inference, and naming its inputs and outputs. */
#include "graph/operator.h"

void ori_graph_clear(ori_graph *graph) {
    for (size_t i = 0; i < graph->node_count; i++) {
        ori_free(graph->nodes[i]->attributes);
        ori_free(graph->nodes[i]);
    }
    for (size_t i = 0; i < graph->parameter_count; i++) {
        ori_free(graph->parameters[i]);
    }
    for (size_t i = 0; i < graph->sequence_count; i++) {
        ori_free(graph->sequences[i]);
    }
    ori_free((void *)graph->nodes);
    ori_free((void *)graph->parameters);
    ori_free((void *)graph->sequences);
}

static nn_status create_parameter(ori_builder *builder, ori_node *node, const char *name,
                                  const ori_parameter_layout *layout) {
    ori_graph *graph = builder->graph;
    size_t index = graph->parameter_count;
    ORI_TRY(ORI_RESERVE(graph->parameters, &graph->parameter_capacity, index + 1));
    ORI_TRY(ORI_NEW(graph->parameters[index], 1));
    graph->parameter_count++;
    graph->group_count += node->parameter_count == 0;
    ori_parameter *parameter = graph->parameters[index];
    *parameter = (ori_parameter){.layout = *layout,
                                 .index = index,
                                 .offset = graph->weights_size,
                                 .size = ori_get_layout_size(layout),
                                 .group = graph->group_count - 1,
                                 .rate_multiplier = 1};
    ori_format(parameter->name, sizeof parameter->name, "%s.%s%s", node->path, name,
               builder->is_reversed ? "_reverse" : "");
    graph->weights_size += parameter->size;
    node->parameters[node->parameter_count] = parameter;
    return NN_OK;
}

static ori_shape_text format_parameter_shape(const ori_parameter_layout *layout) {
    ori_shape shape = {};
    ori_shape_resize(&shape, layout->rank, layout->shape);
    return ori_format_shape(&shape);
}

static nn_status tie_parameter(ori_builder *builder, ori_node *node,
                               const ori_parameter_layout *layout) {
    ori_node *const *nodes = builder->graph->nodes;
    while (!node->is_tied) {
        node->is_tied = nodes[builder->tied_index++]->parameter_count > 0;
    }
    ori_parameter *parameter = nodes[builder->tied_index - 1]->parameters[node->parameter_count];
    if (memcmp(parameter->layout.shape, layout->shape, sizeof layout->shape) != 0) {
        return ORI_FAIL(
            NN_ERROR_SHAPE, "the input %s needs a parameter of the shape %s, but %s has %s",
            ori_format_shape(ori_get_input_shape(node)).text, format_parameter_shape(layout).text,
            parameter->name, format_parameter_shape(&parameter->layout).text);
    }
    node->parameters[node->parameter_count] = parameter;
    return NN_OK;
}

void ori_add_parameter(ori_builder *builder, ori_node *node, const char *name,
                       ori_parameter_layout layout) {
    if (!layout.rank && layout.role != ORI_COUNTER) {
        layout.rank = layout.inputs.count ? 2 : 1;
        layout.shape[0] = layout.outputs.count;
        layout.shape[1] = layout.inputs.count;
    }
    layout.inputs = layout.inputs.count ? layout.inputs : ori_make_axis(1);
    if (!builder->status) {
        builder->status = builder->is_tied ? tie_parameter(builder, node, &layout)
                                           : create_parameter(builder, node, name, &layout);
    }
    if (!builder->status) {
        node->parameters[node->parameter_count++]->use_count++;
    }
}

/* Equal sequences are one, so that values with the same lengths can be told by their pointers. */
static nn_status intern_sequence(ori_graph *graph, ori_sequence sought,
                                 const ori_sequence **found) {
    for (sought.index = 0; sought.index < graph->sequence_count; sought.index++) {
        *found = graph->sequences[sought.index];
        if (memcmp(*found, &sought, sizeof sought) == 0) {
            return NN_OK;
        }
    }
    ORI_TRY(ORI_RESERVE(graph->sequences, &graph->sequence_capacity, sought.index + 1));
    ORI_TRY(ORI_NEW(graph->sequences[sought.index], 1));
    *graph->sequences[graph->sequence_count++] = sought;
    *found = graph->sequences[sought.index];
    return NN_OK;
}

void ori_derive_sequence(ori_builder *builder, ori_node *node, ori_length_rule rule) {
    const ori_sequence *parent = node->output.sequence = node->inputs[0]->sequence;
    bool keeps_lengths = rule.factor == 1 && rule.stride == 1 && rule.padding + 1 == rule.span;
    if (parent && !keeps_lengths && !builder->status) {
        builder->status = intern_sequence(
            builder->graph, (ori_sequence){0, parent, parent->input, rule}, &node->output.sequence);
    }
}

static nn_status check_limits(const ori_graph *graph, const ori_node *node) {
    const ori_shape *shape = &node->output.shape;
    if (graph->weights_size > ORI_MAX_WEIGHTS) {
        return ORI_FAIL(NN_ERROR_LIMIT,
                        "%s inputs by %s outputs bring the model past the limit of %d weights",
                        ori_format_shape(ori_get_input_shape(node)).text,
                        ori_format_shape(shape).text, ORI_MAX_WEIGHTS);
    }
    return ori_count_values(shape) <= ORI_MAX_WIDTH
               ? NN_OK
               : ORI_FAIL(NN_ERROR_LIMIT, "the shape %s is past the limit of %d values",
                          ori_format_shape(shape).text, ORI_MAX_WIDTH);
}

nn_status ori_add_node(ori_builder *builder, const ori_operator *op, const ori_spec *options,
                       ori_value *const *inputs, size_t input_count, ori_node **node) {
    ori_graph *graph = builder->graph;
    size_t index = graph->node_count;
    if (index == ORI_MAX_NODES) {
        return ORI_FAIL(NN_ERROR_LIMIT, "the graph is past the limit of %zu nodes", ORI_MAX_NODES);
    }
    ORI_TRY(ORI_RESERVE(graph->nodes, &graph->node_capacity, index + 1));
    ORI_TRY(ORI_NEW(graph->nodes[index], 1));
    ori_node *added = *node = graph->nodes[graph->node_count++];
    added->op = op;
    added->options = options ? *options : (ori_spec){&op->kind};
    added->rng_index = builder->rng_index;
    ori_format(added->path, sizeof added->path, "%s", builder->path);
    for (; added->input_count < input_count; added->input_count++) {
        ori_value *input = added->inputs[added->input_count] = inputs[added->input_count];
        input->consumer_count++;
        input->consumer = added;
        if ((input->dtype == ORI_INT32) != ori_has_trait(added, ORI_TAKES_IDS)) {
            return ORI_FAIL(NN_ERROR_SHAPE,
                            "the input holds int32 ids, which only an embedding takes");
        }
    }
    added->output.index = index;
    if (input_count) {
        added->output.shape = inputs[0]->shape;
        added->output.sequence = inputs[0]->sequence;
        ORI_TRY(op->input_rank ? ori_shape_check_rank(&inputs[0]->shape, op->input_rank) : NN_OK);
    }
    added->attributes = op->attributes_size ? ori_allocate(1, op->attributes_size) : nullptr;
    if (op->attributes_size && !added->attributes) {
        return NN_ERROR_MEMORY;
    }
    ORI_TRY(op->infer_shapes ? op->infer_shapes(builder, added) : NN_OK);
    ORI_TRY(builder->status);
    if (added->output.shape.rank == 1) {
        added->output.sequence = nullptr; /* the steps have been reduced */
    }
    return check_limits(graph, added);
}

nn_status ori_append_node(ori_builder *builder, const ori_operator *op, ori_spec *options,
                          ori_value **value) {
    ori_node *node;
    ORI_TRY(ori_add_node(builder, op, options, value, 1, &node));
    *value = &node->output;
    if (options) {
        *options = node->options;
    }
    return NN_OK;
}

static nn_status add_port(ori_port *ports, size_t *count, const char *kind, const char *name,
                          ori_port port) {
    if (*count == ORI_MAX_PORTS) {
        return ORI_FAIL(NN_ERROR_LIMIT, "the model is past the limit of %zu %ss", ORI_MAX_PORTS,
                        kind);
    }
    for (size_t i = 0; i < *count; i++) {
        if (strcmp(ports[i].name, name) == 0) {
            return ORI_FAIL(NN_ERROR_SPEC,
                            "two %ss have the name '%s'; give each its own, as in "
                            "%s(name=other)",
                            kind, name, kind);
        }
    }
    ori_format(port.name, sizeof port.name, "%s", name);
    ports[(*count)++] = port;
    return NN_OK;
}

nn_status ori_add_input(ori_builder *builder, ori_node *node, const char *name, bool is_sequence,
                        double padding) {
    ori_graph *graph = builder->graph;
    ori_value *value = &node->output;
    value->source_input = graph->input_count;
    value->source_column = value->shape.rank == 1;
    ORI_TRY(is_sequence ? intern_sequence(graph, (ori_sequence){.input = graph->input_count},
                                          &value->sequence)
                        : NN_OK);
    return add_port(graph->inputs, &graph->input_count, "input", name,
                    (ori_port){.value = value, .padding = padding});
}

nn_status ori_add_output(ori_graph *graph, ori_value *value, const char *name) {
    const ori_node *producer = ori_get_producer(graph, value);
    nn_task task = producer->op->task;
    value->is_output = true;
    value->consumer_count++;
    return add_port(graph->outputs, &graph->output_count, "output", name,
                    (ori_port){.value = value,
                               .task = task ? task : NN_TASK_NUMBERS,
                               .logits = task ? producer->inputs[0] : nullptr});
}

/* Packs each value of few channels that its producer can pack and all its consumers can take. */
static void choose_layouts(ori_graph *graph) {
    for (size_t i = 0; i < graph->node_count; i++) {
        ori_value *value = &graph->nodes[i]->output;
        value->is_packed =
            value->shape.rank > 1 && value->shape.channels < ORI_PAD && !value->is_output;
    }
    for (size_t i = graph->node_count; i-- > 0;) {
        const ori_node *node = graph->nodes[i];
        for (size_t k = 0; k < node->input_count; k++) {
            node->inputs[k]->is_packed &=
                ori_has_trait(node, ORI_TAKES_PACKED) ||
                (ori_has_trait(node, ORI_KEEPS_LAYOUT) && node->output.is_packed);
        }
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        ori_node *node = graph->nodes[i];
        node->output.is_packed &= ori_has_trait(node, ORI_KEEPS_LAYOUT)
                                      ? node->inputs[0]->is_packed
                                      : ori_has_trait(node, ORI_MAKES_PACKED);
    }
}

static void collect_requirements(ori_node *node) {
    ori_requirements *requirements = &node->requirements;
    if (node->op->get_requirements) {
        *requirements = node->op->get_requirements(node);
    }
    if (!requirements->work) {
        size_t values = ori_count_values(&node->output.shape);
        for (size_t i = 0; i < node->input_count; i++) {
            values += ori_count_values(&node->inputs[i]->shape);
        }
        requirements->work = values * ORI_ELEMENT_WORK / 2;
    }
    for (size_t i = 0; i < node->parameter_count; i++) {
        const ori_parameter *parameter = node->parameters[i];
        const ori_parameter_layout *layout = &parameter->layout;
        bool is_linear = layout->format == ORI_PANELS && layout->rank > 1;
        node->gradient_offsets[i + 1] =
            node->gradient_offsets[i] + (layout->role == ORI_TRAINABLE ? parameter->size : 0);
        node->transposed_offsets[i + 1] =
            node->transposed_offsets[i] +
            (is_linear ? ori_get_transposed_size(layout->inputs.extent, layout->outputs.extent)
                       : 0);
    }
}

nn_status ori_graph_finalize(ori_graph *graph) {
    choose_layouts(graph);
    for (size_t i = 0; i < graph->node_count; i++) {
        ori_node *node = graph->nodes[i];
        if (!node->output.consumer_count) {
            return ORI_FAIL(NN_ERROR_SPEC,
                            "layer %s (%s): nothing uses its value; merge it with another, or "
                            "follow it by output(NAME)",
                            node->path, node->op->kind.name);
        }
        collect_requirements(node);
    }
    return NN_OK;
}
