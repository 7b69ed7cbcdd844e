/* Reading a model's spec, and writing it back.
 *
 *     layers = { spec | block "(" layers { "," layers } ")" } */
#include <stdlib.h>

#include "layer/architecture.h"

typedef struct parser {
    const char *cursor;
    ori_architecture *architecture;
    size_t counted; /* towards ORI_MAX_LAYERS; it numbers the layers' random streams too */
} parser;

void ori_architecture_clear(ori_architecture *architecture) {
    for (size_t i = 0; i < architecture->layer_count; i++) {
        free(architecture->layers[i].text);
    }
    ori_free(architecture->layers);
    ori_free((void *)architecture->top_level);
    free(architecture->text);
}

static nn_status count_layer(parser *state) {
    return state->counted++ < ORI_MAX_LAYERS
               ? NN_OK
               : ORI_FAIL(NN_ERROR_LIMIT, "the model is past the limit of %d layers",
                          ORI_MAX_LAYERS);
}

/* No layer has a nested option, so its spec needs no clearing. */
static void add_layer(parser *state, const ori_spec *spec, const char *path, size_t branch) {
    ori_architecture *architecture = state->architecture;
    ori_layer *layer = &architecture->layers[architecture->layer_count++];
    *layer = (ori_layer){*spec, .branch = branch, .end = architecture->layer_count,
                         .rng_index = state->counted, .rate_multiplier = 1};
    ori_format(layer->path, sizeof layer->path, "%s", path);
}

static nn_status parse_layer(parser *state, const char *prefix, size_t index, size_t branch,
                             size_t depth);

/* PyTorch would nest a residual's layers in it, and another block's in a list of branches. */
static nn_status parse_branch(parser *state, const ori_kind *block, const char *path, size_t branch,
                              size_t depth) {
    char prefix[ORI_PATH_BYTES];
    if (block == &ori_layer_residual) {
        ori_format(prefix, sizeof prefix, "%s.%s", path, branch ? "shortcut." : "");
    } else {
        ori_format(prefix, sizeof prefix, "%s.%zu.", path, branch);
    }
    ORI_TRY(count_layer(state));
    size_t index = 0;
    do {
        ORI_TRY(parse_layer(state, prefix, index++, branch, depth + 1));
    } while (*state->cursor && *state->cursor != ',' && *state->cursor != ')');
    return count_layer(state);
}

static nn_status parse_block(parser *state, const ori_kind *block, const char *path, size_t depth) {
    if (depth == ORI_MAX_DEPTH) {
        return ORI_FAIL(NN_ERROR_LIMIT, "blocks are nested past the limit of %d", ORI_MAX_DEPTH);
    }
    if (!ori_spec_take(&state->cursor, '(')) {
        return ori_prefix_error(block->name,
                                ori_spec_expected("'(' and its layers", state->cursor));
    }
    size_t branch_count = 0;
    size_t limit = block == &ori_layer_residual ? 2 : SIZE_MAX;
    do {
        ORI_TRY(parse_branch(state, block, path, branch_count++, depth));
    } while (branch_count < limit && ori_spec_take(&state->cursor, ','));
    if (block == &ori_layer_residual && branch_count == 1) { /* the implied shortcut */
        ORI_TRY(count_layer(state));
        ORI_TRY(count_layer(state));
    }
    return ori_spec_take(&state->cursor, ')')
               ? NN_OK
               : ori_prefix_error(block->name, ori_spec_expected("')'", state->cursor));
}

static nn_status parse_layer(parser *state, const char *prefix, size_t index, size_t branch,
                             size_t depth) {
    ori_spec spec;
    ORI_TRY(ori_spec_parse_next(&state->cursor, &ori_layers, &spec));
    if (spec.kind == &ori_op_input.kind && !spec.given[ORI_INPUT_NAME]) {
        return ORI_FAIL(NN_ERROR_SPEC,
                        "input can only stand first in a model, unless it has a name, "
                        "as in input(4, name=action)");
    }
    if (spec.kind == &ori_layer_output && depth) {
        return ORI_FAIL(NN_ERROR_SPEC, "output cannot stand in a block");
    }
    char path[ORI_PATH_BYTES];
    ori_format(path, sizeof path, "%s%zu", prefix, index);
    size_t position = state->architecture->layer_count;
    add_layer(state, &spec, path, branch);
    ORI_TRY(spec.kind->encloses ? parse_block(state, spec.kind, path, depth) : count_layer(state));
    state->architecture->layers[position].end = state->architecture->layer_count;
    return NN_OK;
}

nn_status ori_parse_architecture(const char *spec, ori_architecture *architecture) {
    ORI_TRY(ori_spec_check_length(spec));
    parser state = {spec, architecture};
    ori_spec input;
    ORI_TRY(ori_spec_parse_next(&state.cursor, &ori_layers, &input));
    if (input.kind != &ori_op_input.kind) {
        state.cursor = spec;
        ORI_TRY(ori_spec_parse_list(nullptr, &ori_op_input.kind, &input));
    }
    /* A layer takes three characters or more. Blocks that are still open have not been counted. */
    ORI_TRY(ORI_NEW(architecture->layers,
                    ori_min(strlen(spec) / 3, ORI_MAX_LAYERS + ORI_MAX_DEPTH) + 3));
    add_layer(&state, &input, "input", 0);
    size_t count = 0;
    while (*state.cursor) {
        ORI_TRY(parse_layer(&state, "", count++, 0, 0));
    }
    if (!count) {
        return ORI_FAIL(NN_ERROR_SPEC, "the model has no layer after its input");
    }
    architecture->rng_count = state.counted;
    ORI_TRY(ORI_NEW(architecture->top_level, count));
    for (size_t i = 1; i < architecture->layer_count; i = architecture->layers[i].end) {
        architecture->top_level[architecture->top_level_count++] = &architecture->layers[i];
    }
    return NN_OK;
}

void ori_write_layer(const ori_layer *layers, size_t index, ori_spec_style style, ori_text *text) {
    const ori_layer *layer = &layers[index];
    ori_spec_write_as(&layer->spec, style, text);
    for (size_t i = index + 1, branch = 0; i < layer->end; i = layers[i].end) {
        ori_text_add(text, "%s", i == index + 1 ? "(" : layers[i].branch == branch ? " " : ", ");
        branch = layers[i].branch;
        ori_write_layer(layers, i, style, text);
    }
    ori_text_add(text, "%s", layer->spec.kind->encloses ? ")" : "");
}

void ori_write_spec(const ori_architecture *architecture, size_t count, ori_text *text) {
    ori_spec_write(&architecture->layers->spec, text);
    for (size_t i = 0; i < count; i++) {
        ori_text_add(text, " %s", architecture->top_level[i]->text);
    }
}

nn_status ori_write_texts(ori_architecture *architecture) {
    for (size_t i = 0; i < architecture->top_level_count; i++) {
        ori_layer *layer = architecture->top_level[i];
        ori_text text = {};
        ori_write_layer(architecture->layers, (size_t)(layer - architecture->layers), ORI_SPEC_FULL,
                        &text);
        ORI_TRY(ori_text_finish(&text, &layer->text));
    }
    ori_text text = {};
    ori_write_spec(architecture, architecture->top_level_count, &text);
    return ori_text_finish(&text, &architecture->text);
}
