/* The kinds of layer: every operator that a spec can name, and the kinds that give it structure. */
#include "layer/architecture.h"

const ori_kind ori_layer_residual = {
    "residual",
    "residual(layers) adds the layers' output to their input. Layers after a comma are the "
    "shortcut, and replace the input in the sum.",
    .encloses = true};

const ori_kind ori_layer_parallel = {
    "parallel",
    "parallel(layers, layers, ...) gives each branch the input, and joins their outputs on the "
    "last axis.",
    .encloses = true};

const ori_kind ori_layer_multiply = {
    "multiply",
    "multiply(layers, layers, ...) gives each branch the input, and multiplies their outputs "
    "element by element.",
    .encloses = true};

static const ori_option value_name[] = {{"name", ORI_NAME, "auto", "of the value; it is required"}};
static const ori_option output_name[] = {{"name", ORI_NAME, "output", "each output needs its own"}};
static const ori_option reused_layer[] = {{"layer", ORI_INTEGER, "auto",
                                           "the number of an earlier layer; it is required", 0,
                                           ORI_MAX_LAYERS}};

const ori_kind ori_layer_as = {"as", "Names the current value, for a later from.",
                               ORI_TABLE(value_name)};

const ori_kind ori_layer_from = {"from", "The next layer continues from a named value or input.",
                                 ORI_TABLE(value_name)};

const ori_kind ori_layer_output = {
    "output",
    "Makes the current value an output of the model. The next layer, if any, is from or input.",
    ORI_TABLE(output_name)};

const ori_kind ori_layer_reuse = {
    "reuse", "Applies an earlier layer again, with the same parameters.", ORI_TABLE(reused_layer)};

#define LIST_OPERATOR(name) &ori_op_##name.kind,

static const ori_kind *const kinds[] = {
    &ori_op_input.kind,  ORI_EACH_LAYER_OPERATOR(LIST_OPERATOR) & ori_layer_residual,
    &ori_layer_parallel, &ori_layer_multiply,
    &ori_layer_as,       &ori_layer_from,
    &ori_layer_output,   &ori_layer_reuse};

static constexpr size_t STRUCTURAL_KINDS = 7; /* at the end of the list */

const ori_family ori_layers = {"layer", ORI_TABLE(kinds)};

const ori_operator *ori_get_operator(const ori_layer *layer) {
    for (size_t i = ORI_COUNT(kinds) - STRUCTURAL_KINDS; i < ORI_COUNT(kinds); i++) {
        if (layer->spec.kind == kinds[i]) {
            return nullptr;
        }
    }
    return (const ori_operator *)layer->spec.kind;
}
