/* An architecture: the layers that a model's spec lists, and their lowering to a graph. Most layers
 * are one operator (op/operators.h). The rest give the graph its structure. */
#ifndef ORI_LAYER_ARCHITECTURE_H
#define ORI_LAYER_ARCHITECTURE_H

#include "op/operators.h"

constexpr int ORI_MAX_LAYERS = 1024; /* with two for each branch of a block */
constexpr int ORI_MAX_DEPTH = 6;     /* of blocks within blocks */

extern const ori_family ori_layers;

/* The kinds that are no operator. The first three are blocks. */
extern const ori_kind ori_layer_residual, ori_layer_parallel, ori_layer_multiply;
extern const ori_kind ori_layer_as, ori_layer_from, ori_layer_output, ori_layer_reuse;

typedef struct ori_layer {
    ori_spec spec;
    char path[ORI_PATH_BYTES]; /* such as "3", or "3.0" within a block */
    size_t branch;             /* of the enclosing block, from 0 */
    size_t end;                /* the index after this layer and all that it encloses */
    size_t rng_index;

    /* What lowering made of it, with the layers that it encloses. */
    ori_value *output;
    size_t first_node, first_parameter, end_parameter;

    /* Of a layer that no block encloses. */
    char *text;
    bool is_frozen;
    double rate_multiplier;
} ori_layer;

typedef struct ori_architecture {
    ori_layer *layers; /* the first input, and then each layer followed by those that it encloses */
    size_t layer_count;
    ori_layer **top_level; /* the layers that callers number */
    size_t top_level_count;
    size_t rng_count; /* one above the largest rng_index */
    char *text;       /* the spec, with every option spelled out */
    bool is_graph;    /* it names values, or has several inputs or outputs, or ties parameters */
} ori_architecture;

/* `architecture` is zeroed at first, and cleared even after a failure. A spec that leaves out its
 * input gets one with no size. */
nn_status ori_parse_architecture(const char *spec, ori_architecture *architecture);
void ori_architecture_clear(ori_architecture *architecture);

/* The layer's operator, or NULL. */
const ori_operator *ori_get_operator(const ori_layer *layer);

/* The rank that the layers need of the input, up to the first that makes a shape of its own. */
size_t ori_find_needed_rank(const ori_architecture *architecture);

/* What a data set says about sizes that a spec leaves out. Zeros say nothing. */
typedef struct ori_data_sizes {
    const nn_dataset *data;
    size_t outputs;
    bool is_labelled;
    nn_status (*find_largest)(const nn_dataset *data, size_t first, size_t count, double *value);
} ori_data_sizes;

/* Builds the whole graph, fills in the options that were left to inference, and writes the texts.
 */
nn_status ori_lower_architecture(ori_architecture *architecture, const ori_data_sizes *sizes,
                                 ori_graph *graph);

/* The value that `as` or `input` gave a name, or NULL. */
ori_value *ori_find_named_value(const ori_architecture *architecture, const char *name);

/* Sets the texts of the architecture and its top-level layers, once they are lowered. */
nn_status ori_write_texts(ori_architecture *architecture);

/* Writes the spec of `layers[index]`, with the layers that it encloses. */
void ori_write_layer(const ori_layer *layers, size_t index, ori_spec_style style, ori_text *text);

/* Writes the spec of the input and the first `count` top-level layers. */
void ori_write_spec(const ori_architecture *architecture, size_t count, ori_text *text);

#endif
