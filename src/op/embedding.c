/* A trainable vector for each id.
 *
 *     y[t] = W[id[t]]     dW[id[t]] += dy[t] */
#include "op/operators.h"

enum {
    SIZE,
    COUNT,
    SPREAD
};

static const ori_option options[] = {
    [SIZE] = {"size", ORI_INTEGER, "16", "numbers in each vector", 1, ORI_MAX_WIDTH},
    [COUNT] = {"count", ORI_INTEGER, "auto", "ids run from 0 to one below this; auto asks the data",
               1, ORI_MAX_WIDTH},
    [SPREAD] = {"spread", ORI_REAL, "0.1", "the standard deviation of the initial vectors", 0, 100},
};

/* The ids whose vectors are fetched early, since a large table is in no cache. */
static constexpr size_t PREFETCH_DISTANCE = 16;

/* A sequence of ids is an int32 input of the graph. Other ids are columns of a float32 one. */
static nn_status expand(ori_builder *builder, const ori_operator *op, ori_spec *spec,
                        ori_value **value) {
    ori_value *ids = *value;
    if (!ids->source_column) {
        return ORI_FAIL(NN_ERROR_SHAPE,
                        "the input has the shape %s, but must be a plain row of ids, straight from "
                        "the model's input or through columns(...)",
                        ori_format_shape(&ids->shape).text);
    }
    if (ids->sequence) {
        ids->dtype = ORI_INT32;
    } else {
        ORI_TRY(ori_append_node(builder, &ori_op_cast, nullptr, value));
    }
    return ori_append_node(builder, op, spec, value);
}

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    const ori_value *ids = node->inputs[0];
    ori_spec *spec = &node->options;
    if (!ori_spec_has(spec, COUNT)) {
        if (!builder->find_largest || ids->source_input) {
            return ORI_FAIL(NN_ERROR_SPEC,
                            "the number of ids is required, as in embedding(16, count=1000)");
        }
        double largest;
        ORI_TRY(builder->find_largest(builder->data, ids->source_column - 1, ids->shape.channels,
                                      &largest));
        spec->values[COUNT] = floor(largest) + 1;
        ORI_TRY(ori_option_check(spec->kind, COUNT, spec->values[COUNT]));
    }
    size_t size = ori_spec_size(spec, SIZE);
    ori_shape_resize(&node->output.shape, 2, (size_t[]){ids->shape.channels, size});
    ori_add_parameter(builder, node, "weight",
                      (ori_parameter_layout){ori_make_axis(ori_spec_size(spec, COUNT)),
                                             ori_make_axis(size), ORI_OUTPUT_MAJOR, ORI_SPARSE});
    return NN_OK;
}

static void initialize(const ori_node *node, ori_initializer *initializer) {
    ori_parameter_draw(node->parameters[0], initializer->weights,
                       sqrt(3) * node->options.values[SPREAD], &initializer->stream);
}

static size_t get_id(const ori_matrix *ids, size_t row, size_t step) {
    int32_t id;
    memcpy(&id, ori_row(ids, row) + step, sizeof id);
    return (size_t)id;
}

/* Returns the id whose vector it fetched. */
static size_t prefetch_vector(const ori_matrix *table, const ori_matrix *ids, size_t row,
                              size_t step) {
    for (step += PREFETCH_DISTANCE; step >= ids->columns; step -= ids->columns) {
        row++;
    }
    size_t id = row < ids->rows ? get_id(ids, row, step) : 0;
    for (size_t at = 0; at < ori_min(table->stride, (size_t)8 * ORI_PAD); at += ORI_PAD) {
        __builtin_prefetch(ori_row(table, id) + at);
    }
    return id;
}

static void forward(const ori_call *call) {
    const ori_matrix *ids = &call->x->matrix;
    ori_matrix table =
        ori_get_parameter_matrix(call->node->parameters[0], ori_get_parameter(call, 0));
    for (size_t i = 0; i < call->rows; i++) {
        ori_matrix y = ori_get_example(&call->y, i);
        for (size_t step = 0; step < y.rows; step++) {
            prefetch_vector(&table, ids, i, step);
            const float *vector = ori_row(&table, get_id(ids, i, step));
            for (size_t at = 0; at < table.stride; at += ORI_PAD) {
                memcpy(ori_row(&y, step) + at, vector + at, ORI_PAD * sizeof(float));
            }
        }
        if (call->length_offsets) {
            ori_zero_rows(&y, ori_get_unmasked_length(call, i));
        }
    }
    ori_finalize(call->backend, &call->y.matrix);
}

static void form_gradients(const ori_call *call, const ori_gradient_sink *sink) {
    const ori_matrix *ids = &call->x->matrix;
    ori_matrix sums = ori_get_parameter_matrix(call->node->parameters[0], sink->update.w);
    for (size_t i = 0; i < call->rows; i++) {
        ori_matrix dy = ori_get_example(&call->dy, i);
        for (size_t step = 0; step < dy.rows; step++) {
            size_t id = get_id(ids, i, step);
            __builtin_prefetch(sink->row_set + 1 + sums.rows +
                               prefetch_vector(&sums, ids, i, step));
            ori_matrix term = ori_rows(&dy, step, 1);
            ori_matrix sum = ori_rows(&sums, id, 1);
            call->backend->kernels->copy(&term, &sum, true);
            ori_row_set_add(sink->row_set, sums.rows, id);
        }
    }
}

const ori_operator ori_op_embedding = {
    {"embedding",
     "Turns each of n ids into a learnt vector: n x size. A step changes only the vectors of the "
     "ids that it saw.",
     ORI_TABLE(options)},
    .traits = ORI_MASKS_PADDING | ORI_TAKES_IDS | ORI_STREAMS,
    .infer_shapes = infer_shapes,
    .initialize = initialize,
    .forward = forward,
    .form_gradients = form_gradients,
    .expand = expand,
};
