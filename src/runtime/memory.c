/* The memory plan, from the steps during which each buffer is live. */
#include <stdlib.h>

#include "runtime/plan.h"

static void mark_use(ori_buffer *buffer, size_t step) {
    if (buffer) {
        buffer->first_step = buffer->end_step ? buffer->first_step : step;
        buffer->end_step = step + 1;
    }
}

static void mark_uses(ori_plan *plan, size_t index) {
    ori_step *step = &plan->steps[index];
    step->saved = step->saved && step->saved->is_kept ? step->saved : nullptr;
    for (size_t i = 0; i < step->node->input_count; i++) {
        mark_use(step->x[i].buffer, index);
        mark_use(step->dx[i].buffer, index);
        mark_use(step->temporaries[i], index);
    }
    mark_use(step->y.buffer, index);
    mark_use(step->dy.buffer, index);
    mark_use(step->state, index);
    mark_use(step->workspace, index);
}

static const ori_group *find_group(const ori_plan *plan, size_t step) {
    size_t low = 0;
    for (size_t high = plan->group_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(plan->groups[middle].first_step <= step ? &low : &high) = middle;
    }
    return &plan->groups[low];
}

/* Shards go through a group at their own speeds, so a buffer of the whole batch is live throughout
 * each group that uses it. */
static void choose_arena(const ori_plan *plan, ori_buffer *buffer) {
    const ori_group *first = find_group(plan, buffer->first_step);
    const ori_group *last = find_group(plan, buffer->end_step - 1);
    buffer->is_local = first == last && !plan->steps[buffer->first_step].is_intra_operator;
    if (!buffer->is_local) {
        buffer->first_step = first->first_step;
        buffer->end_step = last->end_step;
    }
}

static int compare_first_steps(const void *left, const void *right) {
    const ori_buffer *a = *(ori_buffer *const *)left;
    const ori_buffer *b = *(ori_buffer *const *)right;
    return a->first_step != b->first_step
               ? (a->first_step > b->first_step) - (a->first_step < b->first_step)
               : (a > b) - (a < b);
}

/* Gives each buffer of one arena the lowest free offset from `start`, in the order of `sorted`, and
 * returns the arena's size. `live` has room for them all, and is kept in the order of the offsets.
 */
static size_t assign_offsets(ori_buffer *const *sorted, size_t count, bool is_local, size_t start,
                             ori_buffer **live) {
    size_t arena_size = start;
    size_t live_count = 0;
    for (size_t i = 0; i < count; i++) {
        ori_buffer *buffer = sorted[i];
        if (buffer->is_local != is_local) {
            continue;
        }
        size_t remaining = 0;
        for (size_t k = 0; k < live_count; k++) {
            live[remaining] = live[k];
            remaining += live[k]->end_step > buffer->first_step;
        }
        size_t index = 0;
        for (buffer->offset = start;
             index < remaining && buffer->offset + buffer->size > live[index]->offset; index++) {
            buffer->offset = live[index]->offset + live[index]->size;
        }
        memmove((void *)(live + index + 1), (void *)(live + index),
                (remaining - index) * sizeof *live);
        live[index] = buffer;
        live_count = remaining + 1;
        arena_size = ori_max(arena_size, buffer->offset + buffer->size);
    }
    return arena_size;
}

nn_status ori_plan_memory(ori_plan *plan) {
    ori_buffer **sorted;
    ORI_TRY(ORI_NEW(sorted, 2 * plan->buffer_count));
    for (size_t i = 0; i < plan->step_count; i++) {
        mark_uses(plan, i);
    }
    size_t count = 0;
    size_t kept_size = 0;
    for (ori_buffer *buffer = plan->buffers; buffer < plan->buffers + plan->buffer_count;
         buffer++) {
        if (buffer->is_kept) {
            buffer->offset = kept_size;
            kept_size += buffer->size;
        } else if (buffer->end_step) {
            choose_arena(plan, buffer);
            sorted[count++] = buffer;
        }
    }
    qsort((void *)sorted, count, sizeof *sorted, compare_first_steps);
    plan->arena_size = assign_offsets(sorted, count, false, kept_size, sorted + count);
    plan->local_arena_size = assign_offsets(sorted, count, true, 0, sorted + count);
    ori_free((void *)sorted);
    return NN_OK;
}
