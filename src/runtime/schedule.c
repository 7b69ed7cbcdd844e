/* Choosing between intra-operator and batch-parallel work, from the shapes alone. */
#include "runtime/plan.h"

/* A group's partial gradients, in floats, up to which every thread can have a copy. */
static constexpr size_t MAX_GROUP_GRADIENTS = 1 << 18;

/* The most that a micro-batch should take in one value. With no GEMM, it stays far smaller. */
static constexpr size_t MICRO_BATCH_FLOATS = 1 << 18;
static constexpr size_t MICRO_BATCH_FLOATS_WITHOUT_GEMM = 1 << 13;
static constexpr size_t MICRO_BATCH_SIZE_WITHOUT_GEMM = 48;

static bool is_on_plain_rows(const ori_node *node) {
    return node->output.shape.rank == 1 &&
           (!node->input_count || ori_get_input_shape(node)->rank == 1);
}

/* A GEMM on plain rows needs the whole batch to be efficient, and so its neighbours take that too.
 * Images and sequences give each example enough rows, unless the gradients are too large to copy.
 */
static bool choose_intra_operator(const ori_plan *plan, const ori_node *node) {
    if (plan->is_for_few_rows) {
        return true;
    }
    if (!node->input_count && is_on_plain_rows(node) && node->output.consumer) {
        return choose_intra_operator(plan, node->output.consumer); /* stay in its cache */
    }
    if (ori_has_trait(node, ORI_PARALLEL)) {
        return is_on_plain_rows(node) ||
               (plan->mode == ORI_TRAIN && ori_get_gradient_size(node) > MAX_GROUP_GRADIENTS);
    }
    return is_on_plain_rows(node) && ori_has_trait(node, ORI_LINEWISE) && !node->parameter_count;
}

static size_t get_transposed_size(const ori_node *node) {
    return node->op->packing ? node->requirements.packed_weights
                             : node->transposed_offsets[node->parameter_count];
}

static void add_to_group(ori_plan *plan, size_t index) {
    ori_step *step = &plan->steps[index];
    const ori_node *node = step->node;
    bool is_backward = index >= plan->forward_step_count;
    step->is_intra_operator = choose_intra_operator(plan, node);
    step->defers_gradients =
        is_backward && node->op->form_gradients && (step->is_intra_operator || !node->op->backward);
    if (step->defers_gradients) {
        step->dy.buffer->is_kept = true;
    }
    bool sums_gradients = is_backward && !step->defers_gradients;
    size_t gradient_size = sums_gradients ? ori_get_gradient_size(node) : 0;

    bool starts_group =
        index == 0 || index == plan->forward_step_count || step->is_intra_operator ||
        step[-1].is_intra_operator || (plan->mode == ORI_TRAIN && node->op->statistics) ||
        plan->groups[plan->group_count - 1].gradient_size + gradient_size > MAX_GROUP_GRADIENTS;
    if (starts_group) {
        plan->groups[plan->group_count++] = (ori_group){index};
    }
    ori_group *group = &plan->groups[plan->group_count - 1];
    group->end_step = index + 1;
    group->work += node->requirements.work;
    step->gradient_offset = group->gradient_size;
    step->transposed_offset = group->transposed_size;
    group->gradient_size += gradient_size;
    group->transposed_size += sums_gradients ? get_transposed_size(node) : 0;
}

static void choose_micro_batch_size(ori_plan *plan) {
    size_t preferred = 0;
    size_t largest = 1;
    for (const ori_step *step = plan->steps; step < plan->steps + plan->forward_step_count;
         step++) {
        if (!step->is_intra_operator) {
            plan->batch_parallel_work += step->node->requirements.work;
            preferred = ori_max(preferred, step->node->requirements.micro_batch_size);
            largest = ori_max(largest, ori_max(step->y.buffer->size,
                                               step->x->buffer ? step->x->buffer->size : 0));
        }
    }
    plan->micro_batch_size =
        ori_max(1, preferred ? ori_min(preferred, MICRO_BATCH_FLOATS / largest)
                             : ori_min(MICRO_BATCH_SIZE_WITHOUT_GEMM,
                                       MICRO_BATCH_FLOATS_WITHOUT_GEMM / largest));
}

void ori_plan_schedule(ori_plan *plan) {
    for (size_t i = 0; i < plan->step_count; i++) {
        add_to_group(plan, i);
        plan->forward_group_count =
            i < plan->forward_step_count ? plan->group_count : plan->forward_group_count;
    }
    choose_micro_batch_size(plan);
}
