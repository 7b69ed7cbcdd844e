/* The backward steps, in the reverse order of the nodes. They cover every gradient that could be
 * asked for. runtime/backward.c skips those that a given pass does not need. */
#include "runtime/plan.h"

/* The activation before a node whose derivative that node applies, or NULL. */
static const ori_node *find_fused_activation(const ori_graph *graph, const ori_node *node) {
    if (!ori_has_trait(node, ORI_FUSES_DERIVATIVE) || node->inputs[0]->consumer_count > 1) {
        return nullptr;
    }
    const ori_node *before = ori_get_producer(graph, node->inputs[0]);
    return before->op->get_activation ? before : nullptr;
}

static const ori_node *get_sole_consumer(const ori_value *value) {
    return value->consumer_count == 1 ? value->consumer : nullptr;
}

/* A value whose one consumer passes the gradient on shares that consumer's buffer. Callers write
 * the gradients of the outputs or their logits, and read those of the inputs. */
static void add_gradient_buffers(ori_plan *plan) {
    const ori_graph *graph = plan->graph;
    for (size_t i = graph->node_count; i-- > 0;) {
        const ori_node *node = graph->nodes[i];
        const ori_node *consumer = get_sole_consumer(&node->output);
        plan->gradients[i] = consumer && ori_has_trait(consumer, ORI_PASSES_GRADIENT)
                                 ? plan->gradients[consumer->output.index]
                                 : ori_plan_add_buffer(plan, plan->buffers[i].size);
        plan->gradients[i]->is_kept |= !node->input_count || node->output.is_output;
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        if (graph->outputs[i].logits) {
            plan->gradients[graph->outputs[i].logits->index]->is_kept = true;
        }
    }
}

/* Keeps a buffer of the forward pass if the backward pass needs it. */
static ori_buffer *keep_if(bool is_needed, ori_buffer *buffer) {
    if (!is_needed || !buffer) {
        return nullptr;
    }
    buffer->is_kept = true;
    return buffer;
}

static void add_input_gradient(ori_plan *plan, ori_step *step, size_t input,
                               const ori_value *target) {
    ori_buffer *gradient = plan->gradients[target->index];
    bool is_written = gradient != step->dy.buffer && target->dtype == ORI_FLOAT32;
    step->targets[input] = target;
    step->dx[input] = ori_make_operand(plan, target, is_written ? gradient : nullptr);
    if (is_written && target->consumer_count > 1 && step->node->op->backward) {
        step->temporaries[input] = ori_plan_add_buffer(plan, gradient->size);
    }
}

static void add_step(ori_plan *plan, const ori_node *node, ori_buffer *state) {
    const ori_node *activation = find_fused_activation(plan->graph, node);
    const ori_value *output = &node->output;
    ori_step step = {node, .state = keep_if(true, state)};
    step.y = ori_make_operand(
        plan, output, keep_if(ori_has_trait(node, ORI_NEEDS_OUTPUT), plan->values[output->index]));
    step.dy = ori_make_operand(plan, output, plan->gradients[output->index]);
    bool has_work = node->parameter_count;
    for (size_t i = 0; i < node->input_count; i++) {
        const ori_value *input = node->inputs[i];
        step.x[i] = ori_make_operand(
            plan, input,
            keep_if(!ori_has_trait(node, ORI_IGNORES_INPUT), plan->values[input->index]));
        add_input_gradient(plan, &step, i, activation ? activation->inputs[0] : input);
        has_work |= step.dx[i].buffer != nullptr;
    }
    if (activation) {
        step.activation = activation->op->get_activation(activation);
        step.saved = ori_needs_input(step.activation.function)
                         ? keep_if(true, plan->values[step.targets[0]->index])
                         : step.x[0].buffer;
    }
    if (has_work) {
        step.workspace = ori_plan_add_buffer(plan, node->requirements.backward_workspace);
        plan->steps[plan->step_count++] = step;
    }
}

void ori_plan_backward(ori_plan *plan) {
    const ori_graph *graph = plan->graph;
    add_gradient_buffers(plan);
    size_t forward_index = plan->forward_step_count;
    for (size_t i = graph->node_count; i-- > 0;) {
        const ori_node *node = graph->nodes[i];
        bool has_forward_step = forward_index && plan->steps[forward_index - 1].node == node;
        forward_index -= has_forward_step;
        const ori_node *consumer = get_sole_consumer(&node->output);
        bool is_fused = consumer && find_fused_activation(graph, consumer);
        if (!is_fused && node->input_count && node->output.dtype == ORI_FLOAT32) {
            add_step(plan, node, has_forward_step ? plan->steps[forward_index].state : nullptr);
        }
    }
}
