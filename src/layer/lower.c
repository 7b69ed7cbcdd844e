/* Lowering an architecture to a graph. Each layer takes the current value and makes the next one.
 *
 *     residual(f)       y = f(x) + x
 *     residual(f, g)    y = f(x) + g(x)
 *     parallel(f, g)    y = [f(x), g(x)], side by side on the last axis
 *     multiply(f, g)    y = f(x) * g(x) */
#include "layer/architecture.h"

typedef struct lowering {
    ori_architecture *architecture;
    const ori_data_sizes *sizes;
    ori_builder builder;
    const ori_layer *head;  /* the last layer that data can size */
    const ori_layer *reuse; /* that is being lowered, or NULL */
    bool has_named_layer;   /* the message of the failure does */
} lowering;

size_t ori_find_needed_rank(const ori_architecture *architecture) {
    size_t least = 1;
    for (size_t i = 1; i < architecture->layer_count; i++) {
        const ori_operator *op = ori_get_operator(&architecture->layers[i]);
        if (op == &ori_op_input) {
            break;
        }
        if (op && (op->input_rank || op->traits & (ORI_TAKES_IDS | ORI_TAKES_PACKED))) {
            return ori_max(op->input_rank, least);
        }
        least = op && !(op->traits & (ORI_LINEWISE | ORI_STREAMS)) ? 2 : least;
    }
    return least;
}

static bool gives_name(const ori_layer *layer) {
    return layer->output &&
           (layer->spec.kind == &ori_layer_as || layer->spec.kind == &ori_op_input.kind);
}

ori_value *ori_find_named_value(const ori_architecture *architecture, const char *name) {
    for (const ori_layer *layer = architecture->layers;
         layer < architecture->layers + architecture->layer_count; layer++) {
        if (gives_name(layer) && strcmp(layer->spec.name, name) == 0) {
            return layer->output;
        }
    }
    return nullptr;
}

/* An input, or a value from which a `from` continues, before or after the current layer. */
static bool is_shared(const ori_architecture *architecture, const ori_value *value) {
    for (const ori_layer *layer = architecture->layers;
         layer < architecture->layers + architecture->layer_count; layer++) {
        const ori_kind *kind = layer->spec.kind;
        if (kind == &ori_layer_from ? ori_find_named_value(architecture, layer->spec.name) == value
                                    : kind == &ori_op_input.kind && layer->output == value) {
            return true;
        }
    }
    return false;
}

/* A loss writes the gradient of an output or of its logits, so nothing else may add to that. A
 * shared value is passed through an identity. */
static nn_status isolate(lowering *state, ori_value **value) {
    return is_shared(state->architecture, *value)
               ? ori_append_node(&state->builder, &ori_op_identity, nullptr, value)
               : NN_OK;
}

static nn_status check_name_is_new(const lowering *state, const ori_spec *spec) {
    return ori_find_named_value(state->architecture, spec->name)
               ? ORI_FAIL(NN_ERROR_SPEC, "another value has the name '%s'", spec->name)
               : NN_OK;
}

static const ori_layer *find_reused_layer(const ori_architecture *architecture,
                                          const ori_layer *reuse) {
    double number = reuse->spec.values[0];
    return number < (double)architecture->top_level_count ? architecture->top_level[(size_t)number]
                                                          : nullptr;
}

/* The operator that the layer at `index` applies, itself or through reuse, or NULL. */
static const ori_operator *find_applied_operator(const ori_architecture *architecture,
                                                 size_t index) {
    if (index == architecture->layer_count) {
        return nullptr;
    }
    const ori_layer *next = &architecture->layers[index];
    const ori_layer *reused =
        next->spec.kind == &ori_layer_reuse ? find_reused_layer(architecture, next) : nullptr;
    return ori_get_operator(reused ? reused : next);
}

static nn_status lower_input(lowering *state, size_t index, ori_value **value) {
    const ori_architecture *architecture = state->architecture;
    const ori_spec *spec = &architecture->layers[index].spec;
    ori_node *node;
    ORI_TRY(check_name_is_new(state, spec));
    ORI_TRY(ori_add_node(&state->builder, &ori_op_input, spec, nullptr, 0, &node));
    *value = &node->output;
    const ori_operator *next = find_applied_operator(architecture, index + 1);
    size_t rank = node->output.shape.rank;
    bool is_sequence = rank == 2 || (rank == 1 && next && next->traits & ORI_TAKES_IDS);
    if (ori_spec_has(spec, ORI_INPUT_PADDING) && !is_sequence) {
        return ORI_FAIL(
            NN_ERROR_SPEC,
            "padding is for steps x channels, or for ids that go straight to an embedding");
    }
    return ori_add_input(&state->builder, node, spec->name, is_sequence,
                         spec->values[ORI_INPUT_PADDING]);
}

static nn_status lower_operator(lowering *state, ori_layer *layer, const ori_operator *op,
                                ori_value **value) {
    const ori_data_sizes *sizes = state->sizes;
    size_t positions = (*value)->shape.positions;
    bool is_per_position = !sizes->is_labelled && sizes->outputs % positions == 0;
    state->builder.output_channels =
        layer == state->head ? sizes->outputs / (is_per_position ? positions : 1) : 0;
    ORI_TRY(op->task ? isolate(state, value) : NN_OK);
    return (op->expand ? op->expand : ori_append_node)(&state->builder, op, &layer->spec, value);
}

static nn_status lower_layer(lowering *state, size_t index, ori_value **value);

/* Gives the builder the path and the random stream of a layer. */
static void select_layer(lowering *state, const ori_layer *layer) {
    state->builder.path = (state->reuse ? state->reuse : layer)->path;
    state->builder.rng_index =
        layer->rng_index + (state->reuse ? (state->reuse->rng_index + 1) * 2 * ORI_MAX_LAYERS : 0);
}

/* The result has the lengths of the last branch. It is left in the first entry. */
static nn_status merge_branches(ori_builder *builder, const ori_kind *block, ori_value **branches,
                                size_t count) {
    const ori_sequence *sequence = branches[count - 1]->sequence;
    for (size_t i = 0; i < count; i++) {
        if (branches[i]->sequence != sequence && branches[i]->shape.positions > 1) {
            ORI_TRY(ori_append_node(builder, &ori_op_resize_sequence, nullptr, &branches[i]));
            branches[i]->sequence = sequence;
        }
    }
    if (count == 1) {
        return ori_append_node(builder, &ori_op_identity, nullptr, branches);
    }
    const ori_operator *op = block == &ori_layer_parallel   ? &ori_op_concat
                             : block == &ori_layer_residual ? &ori_op_add
                                                            : &ori_op_multiply;
    size_t arity = op == &ori_op_concat ? ORI_MAX_INPUTS : 2;
    while (count > 1) { /* a tree, so that no value is copied often */
        size_t merged = 0;
        for (size_t first = 0; first < count; first += arity) {
            ori_node *node = nullptr;
            ORI_TRY(first + 1 < count ? ori_add_node(builder, op, nullptr, branches + first,
                                                     ori_min(arity, count - first), &node)
                                      : NN_OK);
            branches[merged++] = node ? &node->output : branches[first];
        }
        count = merged;
    }
    return NN_OK;
}

static nn_status lower_branches(lowering *state, size_t index, ori_value **branches,
                                ori_value **value) {
    const ori_layer *layers = state->architecture->layers;
    size_t count = 0;
    for (size_t i = index + 1; i < layers[index].end; i = layers[i].end) {
        if (layers[i].branch == count) {
            branches[count++] = *value;
        }
        ORI_TRY(lower_layer(state, i, &branches[count - 1]));
    }
    if (layers[index].spec.kind == &ori_layer_residual && count == 1) {
        branches[count++] = *value;
    }
    select_layer(state, &layers[index]);
    ORI_TRY(merge_branches(&state->builder, layers[index].spec.kind, branches, count));
    *value = branches[0];
    return NN_OK;
}

static nn_status lower_block(lowering *state, size_t index, ori_value **value) {
    ori_value **branches;
    ORI_TRY(ORI_NEW(branches, state->architecture->layers[index].end - index));
    nn_status status = lower_branches(state, index, branches, value);
    ori_free((void *)branches);
    return status;
}

static nn_status lower_reuse(lowering *state, const ori_layer *layer, ori_value **value) {
    const ori_architecture *architecture = state->architecture;
    const ori_layer *reused = find_reused_layer(architecture, layer);
    if (!reused || !reused->output) {
        return ORI_FAIL(NN_ERROR_SPEC,
                        "layer must be the number of an earlier layer, as in reuse(0)");
    }
    if (state->reuse) {
        return ORI_FAIL(NN_ERROR_SPEC, "a reused layer cannot hold another reuse");
    }
    state->reuse = layer;
    state->builder.is_tied = true;
    state->builder.tied_index = reused->first_node;
    nn_status status = lower_layer(state, (size_t)(reused - architecture->layers), value);
    state->reuse = nullptr;
    state->builder.is_tied = false;
    return status;
}

static nn_status lower_name(const lowering *state, const ori_spec *spec, ori_value **value) {
    if (!ori_spec_has(spec, 0)) {
        return ORI_FAIL(NN_ERROR_SPEC, "a name is required, as in %s(trunk)", spec->kind->name);
    }
    if (spec->kind == &ori_layer_as) {
        return check_name_is_new(state, spec);
    }
    *value = ori_find_named_value(state->architecture, spec->name);
    return *value ? NN_OK
                  : ORI_FAIL(
                        NN_ERROR_SPEC,
                        "no earlier value has the name '%s'; as(%s) names one, and output does not",
                        spec->name, spec->name);
}

/* A shared softmax or sigmoid is computed again, so that the output has logits of its own. */
static nn_status lower_output(lowering *state, const char *name, ori_value **value) {
    const ori_node *producer = ori_get_producer(state->builder.graph, *value);
    if (producer->op->task && is_shared(state->architecture, *value)) {
        *value = producer->inputs[0];
        ORI_TRY(ori_append_node(&state->builder, &ori_op_identity, nullptr, value));
        ORI_TRY(ori_append_node(&state->builder, producer->op, nullptr, value));
    }
    ORI_TRY(isolate(state, value));
    return ori_add_output(state->builder.graph, *value, name);
}

static nn_status lower_kind(lowering *state, size_t index, ori_value **value) {
    ori_layer *layer = &state->architecture->layers[index];
    const ori_kind *kind = layer->spec.kind;
    const ori_operator *op = ori_get_operator(layer);
    if (op == &ori_op_input) {
        return lower_input(state, index, value);
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the first layer is an input */
    if ((*value)->is_output && kind != &ori_layer_from) {
        return ORI_FAIL(NN_ERROR_SPEC, "only from or input can follow an output");
    }
    if (op) {
        return lower_operator(state, layer, op, value);
    }
    if (kind->encloses) {
        return lower_block(state, index, value);
    }
    state->architecture->is_graph = true;
    return kind == &ori_layer_reuse    ? lower_reuse(state, layer, value)
           : kind == &ori_layer_output ? lower_output(state, layer->spec.name, value)
                                       : lower_name(state, &layer->spec, value);
}

static nn_status lower_layer(lowering *state, size_t index, ori_value **value) {
    ori_layer *layer = &state->architecture->layers[index];
    const ori_graph *graph = state->builder.graph;
    size_t first_node = graph->node_count;
    size_t first_parameter = graph->parameter_count;
    bool is_repeated = state->reuse;
    select_layer(state, layer);
    nn_status status = lower_kind(state, index, value);
    if (status && !is_repeated && !state->has_named_layer) {
        state->has_named_layer = true;
        return index ? ORI_FAIL(status, "layer %s (%s): %s", layer->path, layer->spec.kind->name,
                                nn_last_error())
                     : ori_prefix_error("input", status);
    }
    if (!status && !is_repeated) {
        layer->output = *value;
        layer->first_node = first_node;
        layer->first_parameter = first_parameter;
        layer->end_parameter = graph->parameter_count;
    }
    return status;
}

nn_status ori_lower_architecture(ori_architecture *architecture, const ori_data_sizes *sizes,
                                 ori_graph *graph) {
    lowering state = {
        architecture, sizes, {graph, .find_largest = sizes->find_largest, .data = sizes->data}};
    for (size_t i = 0; i < architecture->layer_count; i++) {
        const ori_operator *op = ori_get_operator(&architecture->layers[i]);
        state.head = op && op->traits & ORI_SIZABLE ? &architecture->layers[i] : state.head;
    }
    ori_value *value = nullptr;
    for (size_t i = 0; i < architecture->layer_count; i = architecture->layers[i].end) {
        ORI_TRY(lower_layer(&state, i, &value));
    }
    ORI_TRY(value && !value->is_output ? lower_output(&state, "output", &value) : NN_OK);
    architecture->is_graph |= graph->input_count > 1;
    ORI_TRY(ori_graph_finalize(graph));
    return ori_write_texts(architecture);
}
