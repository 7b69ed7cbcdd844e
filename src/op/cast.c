/* Whole numbers to int32. They are columns of an input, which has checked them.
 *
 *     y = (int32) x */
#include "op/operators.h"

static nn_status infer_shapes(ori_builder *, ori_node *node) {
    node->output.dtype = ORI_INT32;
    node->output.source_input = node->inputs[0]->source_input;
    node->output.source_column = node->inputs[0]->source_column;
    return NN_OK;
}

static void forward(const ori_call *call) {
    const ori_matrix *x = &call->x->matrix;
    for (size_t row = 0; row < x->rows; row++) {
        const float *numbers = ori_row(x, row);
        float *ids = ori_row(&call->y.matrix, row);
        for (size_t i = 0; i < x->columns; i++) {
            int32_t id = (int32_t)numbers[i];
            memcpy(ids + i, &id, sizeof id);
        }
    }
}

const ori_operator ori_op_cast = {
    {"cast"},
    .traits = ORI_LINEWISE | ORI_IGNORES_INPUT,
    .infer_shapes = infer_shapes,
    .forward = forward,
};
