/* The geometry that convolutions and pooling share, and the patches that a window covers. */
#ifndef ORI_OP_WINDOW_H
#define ORI_OP_WINDOW_H

#include "op/operators.h"

constexpr int ORI_MAX_WINDOW = 4096;

/* The words that the option `padding` may take, in this order. */
enum {
    ORI_PADDING_SAME = 0,
    ORI_PADDING_CAUSAL = -1
};

/* The positions from a window's first tap to its last, along an axis. */
static inline size_t ori_get_span(const ori_window *window, size_t axis) {
    return (window->size[axis] - 1) * window->dilation[axis] + 1;
}

/* Fails if one of the node's options has more sizes than its input has axes of positions. */
nn_status ori_check_option_ranks(const ori_node *node);

/* A node's option of sizes along one of the window's two axes, by its key. One number stands for
 * both. It is `neutral` if the node has no such option, and along the height of a sequence. */
size_t ori_get_window_option(const ori_node *node, const char *key, size_t axis, size_t neutral);

/* Sets the window that the options describe: the one named `size_key`, and stride, dilation,
 * padding and padding_end where the node has them. Sets the output's positions and lengths to
 * match. */
nn_status ori_infer_window(ori_builder *builder, ori_node *node, const char *size_key,
                           ori_window *window);

/* Rows of a matrix of patches, each taps x channels: what the window covers in `image` at each line
 * of `grid` from `first_line` on. The two tensors hold `rows` examples. */
typedef struct ori_patches {
    const ori_window *window;
    const ori_tensor *image, *grid;
    size_t rows, first_line;
    ori_matrix matrix; /* followed by ORI_PAD floats that may be overwritten */
} ori_patches;

/* The scratch that the next two need for up to `patch_count` patches. */
size_t ori_get_patch_scratch(const ori_window *window, size_t patch_count);

/* Fills the matrix from the image, and leaves its padding undefined. */
void ori_extract_patches(ori_backend *backend, const ori_patches *patches);

/* Adds each patch to the part of the image that it covers. */
void ori_accumulate_patches(ori_backend *backend, const ori_patches *patches);

#endif
