/* A graph: nodes in topological order, each of which applies an operator to earlier values and
 * makes one value of its own. Values have a batch axis before their shape. */
#ifndef ORI_GRAPH_GRAPH_H
#define ORI_GRAPH_GRAPH_H

#include <origann/model.h>

#include "graph/parameter.h"
#include "graph/tensor.h"

constexpr size_t ORI_MAX_INPUTS = 4; /* of a node */
constexpr size_t ORI_MAX_NODE_PARAMETERS = 5;
constexpr size_t ORI_MAX_NODES = 8192;
constexpr size_t ORI_MAX_PORTS = 16; /* the inputs of a graph, and its outputs */

typedef struct ori_operator ori_operator;
typedef struct ori_node ori_node;

/* How a length follows from another: (max(length * factor + padding, span) - span) / stride + 1. */
typedef struct ori_length_rule {
    size_t factor, padding, span, stride;
} ori_length_rule;

/* The lengths that some values have in common along their first axis. They are resolved per call.
 */
typedef struct ori_sequence {
    size_t index;
    const struct ori_sequence *parent; /* NULL for an input's own */
    size_t input;                      /* the index of that input */
    ori_length_rule rule;
} ori_sequence;

typedef struct ori_value {
    size_t index; /* of its node */
    ori_shape shape;
    ori_dtype dtype;
    const ori_sequence *sequence; /* NULL if the shape is fixed */

    /* If it is a run of the columns of an input: that input's index, and 1 + the first column. */
    size_t source_input, source_column;

    size_t consumer_count;    /* being an output counts as one */
    const ori_node *consumer; /* the last */
    bool is_output, is_packed;
} ori_value;

/* What a node needs of an executor, in floats. All may be 0. */
typedef struct ori_requirements {
    size_t scratch;                       /* for each thread; see ori_take_scratch */
    size_t workspace, backward_workspace; /* for each example, during one call */
    size_t saved_state;                   /* for each example, from forward to backward */
    size_t prediction_state;              /* the same in prediction, during one call */
    size_t recurrent_state;               /* for each stream, from one step to the next */
    size_t batch_state;                   /* for the executor's life; zeroed at first */
    size_t packed_weights;                /* for another form of the weights; see ori_packing */

    bool needs_whole_sequence; /* this node cannot run a stream, whatever its operator's traits */

    size_t work;             /* the multiply-adds of one example's forward pass; 0 is estimated */
    size_t micro_batch_size; /* the examples that make its GEMMs efficient; 0 with no GEMM */
} ori_requirements;

struct ori_node {
    const ori_operator *op;
    ori_value *inputs[ORI_MAX_INPUTS];
    size_t input_count;
    ori_parameter *parameters[ORI_MAX_NODE_PARAMETERS];
    size_t parameter_count;
    bool is_tied;     /* the parameters are an earlier node's */
    void *attributes; /* the operator's own, zeroed at first */

    /* Each parameter's offset in the node's gradients, and in its transposed weights. */
    size_t gradient_offsets[ORI_MAX_NODE_PARAMETERS + 1];
    size_t transposed_offsets[ORI_MAX_NODE_PARAMETERS + 1];

    ori_value output;
    ori_requirements requirements;
    ori_spec options;
    size_t rng_index;          /* keys its initial weights and its random masks */
    char path[ORI_PATH_BYTES]; /* such as "3", or "3.0" within a block */
};

/* A named input or output. */
typedef struct ori_port {
    char name[ORI_NAME_BYTES];
    const ori_value *value;
    double padding;          /* an input's: the value of its padding steps, or NaN */
    nn_task task;            /* an output's */
    const ori_value *logits; /* an output's: the input of its softmax or sigmoid, or NULL */
} ori_port;

typedef struct ori_graph {
    ori_node **nodes;
    ori_parameter **parameters;
    ori_sequence **sequences;
    size_t node_count, parameter_count, sequence_count;
    size_t node_capacity, parameter_capacity, sequence_capacity;
    ori_port inputs[ORI_MAX_PORTS], outputs[ORI_MAX_PORTS];
    size_t input_count, output_count;
    size_t weights_size; /* the floats in the block of parameters */
    size_t group_count;  /* of parameters */
} ori_graph;

/* What is known of a node from outside while it is added. */
typedef struct ori_builder {
    ori_graph *graph;
    const char *path;
    size_t rng_index;
    bool is_reversed; /* the node is the second direction of a bidirectional layer */

    /* If set, nodes share the parameters of the earlier nodes from `tied_index` on, in order. */
    bool is_tied;
    size_t tied_index;

    /* What data says about sizes that the options leave out: the channels of the last sizable node,
     * or 0; and the largest value in `count` columns from `first`, or NULL without data. */
    size_t output_channels;
    nn_status (*find_largest)(const nn_dataset *data, size_t first, size_t count, double *value);
    const nn_dataset *data;

    nn_status status; /* of the calls below that return none */
} ori_builder;

/* ---- Building. A graph is zeroed at first, and cleared even after a failure. ---- */

/* Adds a node and infers its shape. `options` is NULL for an operator that has none. */
nn_status ori_add_node(ori_builder *builder, const ori_operator *op, const ori_spec *options,
                       ori_value *const *inputs, size_t input_count, ori_node **node);

/* The same for one input, `*value`, which becomes the node's output. Options that were left to
 * inference are filled in. */
nn_status ori_append_node(ori_builder *builder, const ori_operator *op, ori_spec *options,
                          ori_value **value);

/* For an operator's infer_shapes: declares the node's next parameter. */
void ori_add_parameter(ori_builder *builder, ori_node *node, const char *name,
                       ori_parameter_layout layout);

/* Likewise: gives the output the lengths that `rule` makes of the first input's, if that has any.
 */
void ori_derive_sequence(ori_builder *builder, ori_node *node, ori_length_rule rule);

/* Makes the output of a node with no inputs an input of the graph. */
nn_status ori_add_input(ori_builder *builder, ori_node *node, const char *name, bool is_sequence,
                        double padding);
nn_status ori_add_output(ori_graph *graph, ori_value *value, const char *name);

/* Chooses the layouts and collects the requirements. The graph is then immutable. */
nn_status ori_graph_finalize(ori_graph *graph);
void ori_graph_clear(ori_graph *graph);

/* ---- Reading ---- */

static inline const ori_node *ori_get_producer(const ori_graph *graph, const ori_value *value) {
    return graph->nodes[value->index];
}

/* What error messages call an input's values: the argument `inputs`, unless there are several. */
static inline const char *ori_get_input_label(const ori_graph *graph, size_t input) {
    return graph->input_count > 1 ? graph->inputs[input].name : "inputs";
}

/* The one node that reads a value in prediction, past any that are then the identity; or NULL. */
const ori_node *ori_find_sole_consumer(const ori_value *value);

/* The node that makes a value in prediction, likewise. */
const ori_node *ori_find_producer(const ori_graph *graph, const ori_value *value);

/* The index of the port with that name, or an error that lists them. NULL is the first. */
nn_status ori_find_port(const ori_port *ports, size_t count, const char *kind, const char *name,
                        size_t *index);

/* Whether a node has a parameter that training changes. */
bool ori_node_requires_gradient(const ori_node *node);

static inline size_t ori_apply_length_rule(const ori_length_rule *rule, size_t length) {
    return (ori_max(length * rule->factor + rule->padding, rule->span) - rule->span) /
               rule->stride +
           1;
}

/* The positions of a value that are not padding, for an input sequence of `length` steps. */
size_t ori_infer_length(const ori_value *value, size_t length);

ori_tensor_layout ori_get_tensor_layout(const ori_value *value, bool is_stream);

#endif
