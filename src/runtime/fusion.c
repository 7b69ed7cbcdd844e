/* The forward steps. A node that is the identity in the plan's mode gets none, and an activation
 * becomes the epilogue of the node before it where that one can fuse. */
#include "runtime/plan.h"

static bool is_identity(const ori_plan *plan, const ori_node *node) {
    return !node->op->forward || (plan->mode != ORI_TRAIN && ori_has_trait(node, ORI_STOCHASTIC));
}

/* The activation that is fused into a node, or NULL. */
static const ori_node *find_fused_activation(const ori_node *node) {
    const ori_node *next = node->output.consumer_count == 1 ? node->output.consumer : nullptr;
    return next && next->op->get_activation && ori_has_trait(node, ORI_FUSES_ACTIVATION) ? next
                                                                                         : nullptr;
}

/* Buffer i is value i's own. Callers read the inputs again, the outputs and their logits. A stream
 * cannot run a step twice, so it keeps whatever a caller might ask for. */
static void add_value_buffers(ori_plan *plan) {
    const ori_graph *graph = plan->graph;
    for (size_t i = 0; i < graph->node_count; i++) {
        const ori_node *node = graph->nodes[i];
        plan->layouts[i] = ori_get_tensor_layout(&node->output, plan->mode == ORI_STREAM);
        ori_buffer *own = ori_plan_add_buffer(plan, ori_get_example_size(&plan->layouts[i]));
        plan->values[i] = is_identity(plan, node) ? plan->values[node->inputs[0]->index] : own;
        plan->values[i]->is_kept |=
            plan->mode == ORI_STREAM || !node->input_count || node->output.is_output;
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        if (graph->outputs[i].logits) {
            plan->values[graph->outputs[i].logits->index]->is_kept = true;
        }
    }
}

static void add_step(ori_plan *plan, const ori_node *node) {
    const ori_requirements *requirements = &node->requirements;
    const ori_node *activation = find_fused_activation(node);
    const ori_value *result = &(activation ? activation : node)->output;
    ori_step *step = &plan->steps[plan->step_count++];
    step->node = node;
    for (size_t i = 0; i < node->input_count; i++) {
        step->x[i] = ori_make_operand(plan, node->inputs[i], plan->values[node->inputs[i]->index]);
    }
    step->y = ori_make_operand(plan, result, plan->values[result->index]);
    if (activation) {
        step->activation = activation->op->get_activation(activation);
        step->saved = plan->values[node->output.index]; /* dropped later unless it is kept */
    }
    step->workspace = ori_plan_add_buffer(plan, requirements->workspace);
    step->state = ori_plan_add_buffer(
        plan, plan->mode == ORI_TRAIN ? requirements->saved_state : requirements->prediction_state);
}

void ori_plan_forward(ori_plan *plan) {
    const ori_graph *graph = plan->graph;
    add_value_buffers(plan);
    for (size_t i = 0; i < graph->node_count; i++) {
        const ori_node *node = graph->nodes[i];
        bool is_fused =
            node->input_count && find_fused_activation(ori_get_producer(graph, node->inputs[0]));
        if (!is_fused && !is_identity(plan, node)) {
            add_step(plan, node);
        }
    }
    plan->forward_step_count = plan->step_count;
}
