/* An operator: the const descriptor of what a node computes, and the view that it gets of a batch.
 * docs/architecture.md says how to add one. */
#ifndef ORI_GRAPH_OPERATOR_H
#define ORI_GRAPH_OPERATOR_H

#include "graph/graph.h"
#include "host/communicator.h"

/* The caller's rows for one input of the graph. */
typedef struct ori_feed {
    ori_source source;
    const double *lows, *highs; /* bounds for each column, or NULL */
} ori_feed;

/* One run of a node on `rows` examples: y = op(x), with the loss's gradients dy and dx. */
typedef struct ori_call {
    const ori_node *node;
    ori_backend *backend;
    size_t rows;
    size_t first_row;    /* the index of the first of them in the batch */
    size_t first_offset; /* the floats of y that lie before them in the batch */
    bool is_training;

    /* Backward, x and y are there as far as the traits say. The data of a dx that nothing needs is
     * NULL. The operator overwrites each dx, and leaves dy unchanged. */
    ori_tensor x[ORI_MAX_INPUTS], y, dx[ORI_MAX_INPUTS], dy;
    ori_epilogue epilogue; /* the identity, unless the traits say that the operator fuses */

    const float *weights; /* the model's block; see ori_get_parameter */
    float *gradients;     /* the node's sums, to add to, or NULL; see ori_get_gradient */
    uint64_t rng_key;     /* the same in the forward and the backward pass */

    /* What ori_requirements asked for; the rest is undefined. The first two start at this call's
     * first example. */
    float *workspace, *state, *batch_state;
    const float *packed_weights, *transposed_weights;
    const float *recurrent_state; /* in a stream: what the step before left; otherwise NULL */
    float *next_recurrent_state;

    const ori_feed *feeds;
    const size_t *length_offsets;   /* if padding steps are computed: those of ori_batch */
    ori_communicator *communicator; /* of the ranks that share the batch, or NULL */
} ori_call;

/* What the planner may assume of an operator. With no trait it gets whole examples, on one thread,
 * and its inputs are saved for the backward pass. */
typedef enum ori_trait {
    /* Each line of y depends on the same line of x alone, so the executor may divide the lines
     * among threads, and run a stream. The operator reads only the tensors' matrices. */
    ORI_LINEWISE = 1 << 0,
    /* With ORI_LINEWISE: the executor may divide the columns too. */
    ORI_ELEMENTWISE = 1 << 1,
    /* It divides its own work among the backend's threads, so it can take a whole batch at once. */
    ORI_PARALLEL = 1 << 2,
    /* It can run a stream, with any history in its recurrent state. */
    ORI_STREAMS = 1 << 3,

    ORI_IGNORES_INPUT = 1 << 4,   /* backward does not read x */
    ORI_NEEDS_OUTPUT = 1 << 5,    /* backward reads y */
    ORI_PASSES_GRADIENT = 1 << 6, /* each dx is dy, so it has no backward function */

    ORI_FUSES_ACTIVATION = 1 << 7, /* forward applies the epilogue to y */
    ORI_FUSES_DERIVATIVE = 1 << 8, /* backward applies the epilogue to dx */

    ORI_TAKES_PACKED = 1 << 9,  /* x may be packed */
    ORI_MAKES_PACKED = 1 << 10, /* y may be packed */
    ORI_KEEPS_LAYOUT = 1 << 11, /* x may be packed, and then y is */

    ORI_STOCHASTIC = 1 << 12, /* it draws from `rng_key`, and is the identity in prediction */
    ORI_SIZABLE = 1 << 13,    /* it takes the builder's `output_channels` if it has no size */
    /* It reads x only through its first parameter, in panels, whose inputs are taps x channels. */
    ORI_WEIGHTED_SUM = 1 << 14,
    /* x holds int32 indexes of the first parameter's rows, which are checked with the inputs. */
    ORI_TAKES_IDS = 1 << 15,
    /* No step's result depends on a padding step of x, given the call's `length_offsets`. */
    ORI_MASKS_PADDING = 1 << 16
} ori_trait;

/* What an operator's values can be. It decides the initial weights before it, and how the targets
 * of a model that ends in it are scaled. */
typedef enum ori_range {
    ORI_RANGE_ANY,
    ORI_RANGE_RECTIFIED, /* bends at zero, so targets are not shifted */
    ORI_RANGE_BOUNDED    /* targets are left alone */
} ori_range;

typedef struct ori_initializer {
    float *weights; /* the model's block, zeroed */
    uint64_t stream;
    ori_range next_range; /* of the operator that follows */
} ori_initializer;

/* For an operator that computes with another form of its weights, of `packed_weights` floats. Its
 * transposed weights have that size too, and so has the room after its gradients. */
typedef struct ori_packing {
    void (*pack)(const ori_call *call, float *packed);
    void (*transpose)(const ori_call *call, float *transposed);
    /* Turns the sums for the packed weights into the parameters' own gradients. */
    void (*unpack_gradient)(const ori_call *call);
} ori_packing;

/* For an operator that needs statistics of the whole batch in training, in its `batch_state`. */
typedef struct ori_batch_statistics {
    void (*compute)(const ori_call *call, bool is_backward);
    /* A batch's statistics are staged with its gradient. The step commits them to the running ones,
     * and clearing the gradients discards them. */
    void (*stage)(const ori_node *node, float *batch_state);
    void (*commit)(const ori_node *node, const float *batch_state, float *weights);
    void (*discard)(const ori_node *node, float *batch_state);
} ori_batch_statistics;

/* Where one parameter's gradient goes. The update's arrays start at that parameter. */
typedef struct ori_gradient_sink {
    ori_update update;
    uint32_t *row_set; /* for a sparse parameter, whose rule is always ORI_ADD */
} ori_gradient_sink;

struct ori_operator {
    ori_kind kind; /* its name and options */
    unsigned traits;
    size_t input_rank; /* that the first input must have, or 0 */
    size_t attributes_size;
    ori_range range;
    nn_task task; /* of an output that it makes; NN_TASK_NONE stands for numbers */

    /* Sets the output, which starts as a copy of the first input, and adds the parameters. It may
     * replace the node's operator by a specialised one. NULL keeps the shape. */
    nn_status (*infer_shapes)(ori_builder *builder, ori_node *node);
    ori_requirements (*get_requirements)(const ori_node *node);
    void (*initialize)(const ori_node *node, ori_initializer *initializer);

    /* Both write whole padded lines, with zeros in a gradient's padding, and track the absmax. */
    void (*forward)(const ori_call *call);
    void (*backward)(const ori_call *call);

    /* The rest is optional. */

    /* Forms the parameters' gradients from x and dy of the whole batch. The executor may then put
     * that off until the optimizer's step, and give `backward` no gradients. */
    void (*form_gradients)(const ori_call *call, const ori_gradient_sink *sinks);
    /* For a layer that takes several nodes: adds them, as ori_append_node adds one. */
    nn_status (*expand)(ori_builder *builder, const ori_operator *op, ori_spec *options,
                        ori_value **value);
    /* Makes it an activation, which the planner may fuse into its neighbours. */
    ori_activation (*get_activation)(const ori_node *node);
    const ori_packing *packing;
    const ori_batch_statistics *statistics;
};

static inline bool ori_has_trait(const ori_node *node, unsigned traits) {
    return node->op->traits & traits;
}

static inline const ori_shape *ori_get_input_shape(const ori_node *node) {
    return &node->inputs[0]->shape;
}

/* For ORI_MASKS_PADDING: the steps of an example that are not padding. */
static inline size_t ori_get_unmasked_length(const ori_call *call, size_t example) {
    const size_t *offsets = call->length_offsets;
    size_t row = call->first_row + example;
    return offsets ? offsets[row + 1] - offsets[row] : ori_get_length(call->x, example);
}

/* The values of the node's parameter `index`, and the sums for its gradient. Each is NULL if there
 * is no such parameter, as with bias=false, or the gradient is not needed. */
static inline const float *ori_get_parameter(const ori_call *call, size_t index) {
    const ori_node *node = call->node;
    return index < node->parameter_count ? call->weights + node->parameters[index]->offset
                                         : nullptr;
}

static inline float *ori_get_gradient(const ori_call *call, size_t index) {
    const ori_node *node = call->node;
    return call->gradients && index < node->parameter_count
               ? call->gradients + node->gradient_offsets[index]
               : nullptr;
}

/* The linear map of a parameter in panels, with the next parameter as its bias if there is one. */
static inline ori_linear ori_get_linear(const ori_call *call, size_t index) {
    const ori_parameter_layout *layout = &call->node->parameters[index]->layout;
    const float *transposed = call->transposed_weights;
    return (ori_linear){layout->inputs.extent, layout->outputs.extent,
                        ori_get_parameter(call, index), ori_get_parameter(call, index + 1),
                        transposed ? transposed + call->node->transposed_offsets[index] : nullptr};
}

/* The rows of a sparse parameter that have a gradient: their count, a list, and a flag for each. */
static inline size_t ori_get_row_set_size(size_t rows) {
    return 1 + 2 * rows;
}

static inline void ori_row_set_add(uint32_t *set, size_t rows, size_t row) {
    if (!set[1 + rows + row]) {
        set[1 + rows + row] = 1;
        set[++set[0]] = (uint32_t)row;
    }
}

#endif
