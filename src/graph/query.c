/* Questions about a graph that has been built. */
#include "graph/operator.h"

const ori_node *ori_find_sole_consumer(const ori_value *value) {
    const ori_node *node = value->consumer_count == 1 ? value->consumer : nullptr;
    return node && ori_has_trait(node, ORI_STOCHASTIC) ? ori_find_sole_consumer(&node->output)
                                                       : node;
}

const ori_node *ori_find_producer(const ori_graph *graph, const ori_value *value) {
    const ori_node *node = ori_get_producer(graph, value);
    return ori_has_trait(node, ORI_STOCHASTIC) ? ori_find_producer(graph, node->inputs[0]) : node;
}

nn_status ori_find_port(const ori_port *ports, size_t count, const char *kind, const char *name,
                        size_t *index) {
    for (*index = 0; *index < count; ++*index) {
        if (!name || strcmp(ports[*index].name, name) == 0) {
            return NN_OK;
        }
    }
    char names[ORI_MAX_PORTS * (ORI_NAME_BYTES + 2)] = "";
    for (size_t i = 0, used = 0; i < count; i++) {
        used += ori_format(names + used, sizeof names - used, "%s%s", i ? ", " : "", ports[i].name);
    }
    return ORI_FAIL(NN_ERROR_ARGUMENT, "the model has no %s '%.64s'; it has %s", kind, name, names);
}

bool ori_node_requires_gradient(const ori_node *node) {
    return node->parameter_count && ori_requires_gradient(node->parameters[0]);
}

static size_t infer_sequence_length(const ori_sequence *sequence, size_t length) {
    return sequence->parent ? ori_apply_length_rule(&sequence->rule,
                                                    infer_sequence_length(sequence->parent, length))
                            : length;
}

size_t ori_infer_length(const ori_value *value, size_t length) {
    return value->sequence ? infer_sequence_length(value->sequence, length)
                           : value->shape.positions;
}

ori_tensor_layout ori_get_tensor_layout(const ori_value *value, bool is_stream) {
    ori_tensor_layout layout = {value->dtype, value->shape.positions, value->shape.channels,
                                value->is_packed};
    if (value->sequence && value->shape.rank == 1) {
        layout = (ori_tensor_layout){value->dtype, value->shape.channels, 1, true};
    }
    layout.positions = is_stream && value->sequence ? 1 : layout.positions;
    layout.lines = layout.is_packed ? 1 : layout.positions;
    layout.columns = (layout.is_packed ? layout.positions : 1) * layout.channels;
    layout.stride = ori_stride_for(layout.columns);
    return layout;
}
