#include "runtime/plan.h"

void ori_plan_clear(ori_plan *plan) {
    ori_free(plan->layouts);
    ori_free((void *)plan->values);
    ori_free(plan->buffers);
    ori_free(plan->steps);
    ori_free(plan->groups);
}

ori_buffer *ori_plan_add_buffer(ori_plan *plan, size_t size) {
    if (!size) {
        return nullptr;
    }
    plan->buffers[plan->buffer_count] = (ori_buffer){ori_padded(size)};
    return &plan->buffers[plan->buffer_count++];
}

nn_status ori_plan_create(const ori_graph *graph, ori_mode mode, bool is_for_few_rows,
                          ori_plan *plan) {
    *plan = (ori_plan){graph, mode, is_for_few_rows};
    size_t nodes = graph->node_count;
    size_t passes = mode == ORI_TRAIN ? 2 : 1;
    ORI_TRY(ORI_NEW(plan->layouts, nodes));
    ORI_TRY(ORI_NEW(plan->values, 2 * nodes));
    plan->gradients = plan->values + nodes;
    /* Each node has a value, a state and a workspace; and a gradient, a workspace and temporaries.
     */
    ORI_TRY(ORI_NEW(plan->buffers, nodes * (mode == ORI_TRAIN ? 5 + ORI_MAX_INPUTS : 3)));
    ORI_TRY(ORI_NEW(plan->steps, passes * nodes));
    ORI_TRY(ORI_NEW(plan->groups, passes * nodes));
    ori_plan_forward(plan);
    if (mode == ORI_TRAIN) {
        ori_plan_backward(plan);
    }
    ori_plan_schedule(plan);
    return ori_plan_memory(plan);
}
