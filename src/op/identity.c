/* y = x. It has no passes: the planner lets both values share their memory. */
#include "op/operators.h"

static nn_status infer_shapes(ori_builder *, ori_node *node) {
    node->output.source_input = node->inputs[0]->source_input;
    node->output.source_column = node->inputs[0]->source_column;
    return NN_OK;
}

const ori_operator ori_op_identity = {
    {"identity", "Changes nothing: a branch that passes x on."},
    .traits = ORI_LINEWISE | ORI_KEEPS_LAYOUT | ORI_IGNORES_INPUT | ORI_PASSES_GRADIENT,
    .infer_shapes = infer_shapes,
};
