/* What conv.c shares with the grouped, depthwise and transposed convolutions. The attributes of
 * each are an ori_window, whose channels are those of one patch. */
#ifndef ORI_OP_CONV_H
#define ORI_OP_CONV_H

#include "op/linear_map.h"
#include "op/window.h"

/* The fewest patches that make it worth while for a task to fetch the weights. */
constexpr size_t ORI_MIN_TASK_PATCHES = 48;

/* Fails if the window's image, which has that shape, is too large with its padding. */
nn_status ori_check_padded_size(const ori_window *window, const ori_shape *shape);

/* An `initialize` for a node with several groups. */
void ori_initialize_grouped_conv(const ori_node *node, ori_initializer *initializer);

/* The work, and what a stream needs. Only a causal convolution with a stride of 1 runs one. */
ori_requirements ori_get_conv_requirements(const ori_node *node);

static inline bool ori_is_stream_step(const ori_call *call) {
    return call->node->requirements.recurrent_state && call->recurrent_state;
}

/* The forward pass of such a call. It adds the step to each stream's
 * history, and calls the operator's `forward` on that, with no padding. */
void ori_run_stream_step(const ori_call *call);

/* The most patches in a block: of one thread's own, or else one that all threads work on. */
size_t ori_get_patch_limit(const ori_node *node, bool is_shared);

/* The scratch for a block of patches, with `extra_columns` more floats for each. */
size_t ori_get_conv_scratch(const ori_node *node, size_t extra_columns);

/* Takes the scratch for the patches of up to `rows` lines of `grid` from `first`. Their image is
 * the call's x. */
ori_patches ori_take_patches(const ori_call *call, ori_backend *backend, const ori_tensor *grid,
                             size_t first, size_t rows);

#endif
