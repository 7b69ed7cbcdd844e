/* A run of the channels, for a branch that needs only those.
 *
 *     y = x[from : from + count]        dx = dy there, and 0 elsewhere */
#include "op/operators.h"

enum {
    COUNT,
    FROM
};

static const ori_option options[] = {
    [COUNT] = {"count", ORI_INTEGER, "auto", "how many; auto is all the rest", 1, ORI_MAX_WIDTH},
    [FROM] = {"from", ORI_INTEGER, "0", "the first one, counting from 0", 0, ORI_MAX_WIDTH},
};

static nn_status infer_shapes(ori_builder *, ori_node *node) {
    const ori_value *input = node->inputs[0];
    size_t from = ori_spec_size(&node->options, FROM);
    ori_spec_suggest(&node->options, COUNT, fmax(1, (double)input->shape.channels - (double)from));
    size_t count = ori_spec_size(&node->options, COUNT);
    if (from + count > input->shape.channels) {
        return ORI_FAIL(NN_ERROR_SHAPE,
                        "the input has the shape %s, but from + count is %zu columns",
                        ori_format_shape(&input->shape).text, from + count);
    }
    ori_shape_set_channels(&node->output.shape, count);
    node->output.source_input = input->source_input;
    node->output.source_column = input->source_column ? input->source_column + from : 0;
    return NN_OK;
}

static ori_matrix select_columns(const ori_call *call, const ori_matrix *matrix) {
    return ori_block(matrix, 0, matrix->rows, ori_spec_size(&call->node->options, FROM),
                     call->node->output.shape.channels);
}

static void forward(const ori_call *call) {
    ori_matrix x = select_columns(call, &call->x->matrix);
    ori_copy_exactly(&x, &call->y.matrix);
    ori_finalize(call->backend, &call->y.matrix);
}

static void backward(const ori_call *call) {
    ori_matrix dx = select_columns(call, &call->dx->matrix);
    ori_zero_rows(&call->dx->matrix, 0);
    ori_copy_exactly(&call->dy.matrix, &dx);
    ori_finalize(call->backend, &call->dx->matrix);
}

const ori_operator ori_op_columns = {
    {"columns", "Keeps a run of the columns, or of the channels.", ORI_TABLE(options)},
    .traits = ORI_LINEWISE | ORI_IGNORES_INPUT,
    .infer_shapes = infer_shapes,
    .forward = forward,
    .backward = backward,
};
