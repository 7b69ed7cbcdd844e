/* Upsampling of an image or a sequence by whole factors. Along each axis:
 *
 *     nearest   y[i] = x[floor(i / factor)]
 *     bilinear  y[i] = x interpolated at (i + 0.5) / factor - 0.5, which is clamped to the axis
 *
 * The second is PyTorch's align_corners=False. dx is the transpose of the same map. */
#include "op/passes.h"
#include "op/window.h"

enum {
    FACTOR,
    MODE
};

static const char *const modes[] = {"nearest", "bilinear", nullptr};

static const ori_option options[] = {
    [FACTOR] = {"factor", ORI_SIZES, "2", "one number, or height x width", 1, ORI_MAX_WINDOW},
    [MODE] = {"mode", ORI_CHOICE, "nearest",
              "bilinear is PyTorch's with align_corners=False, and linear on a sequence",
              .choices = modes},
};

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    ori_shape *shape = &node->output.shape;
    ORI_TRY(shape->rank == 2 ? NN_OK : ori_shape_check_rank(shape, 3));
    ORI_TRY(ori_check_option_ranks(node));
    ori_upsampling *upsampling = node->attributes;
    upsampling->is_bilinear = ori_spec_size(&node->options, MODE);
    size_t skipped = 3 - shape->rank;
    size_t sizes[3] = {0, 0, shape->channels};
    for (size_t axis = 0; axis < 2; axis++) {
        upsampling->in[axis] = axis < skipped ? 1 : shape->sizes[axis - skipped];
        upsampling->factor[axis] = ori_get_window_option(node, "factor", axis, 1);
        sizes[axis] = upsampling->in[axis] * upsampling->factor[axis];
    }
    ori_shape_resize(shape, shape->rank, sizes + skipped);
    shape->is_channels_first = true;
    ori_derive_sequence(builder, node, (ori_length_rule){upsampling->factor[1], 0, 1, 1});
    return NN_OK;
}

/* For one example of x or dx, whose length may be its own. */
static ori_upsampling get_upsampling(const ori_call *call, const ori_tensor *x, size_t example) {
    ori_upsampling upsampling = *(const ori_upsampling *)call->node->attributes;
    upsampling.in[1] = ori_get_length(x, example) / upsampling.in[0];
    return upsampling;
}

static void forward_block(const ori_call *call, const ori_line_block *block, ori_backend *backend) {
    ori_upsampling upsampling = get_upsampling(call, call->x, block->example);
    ori_track(backend,
              backend->kernels->upsample(&upsampling, ori_get_example(call->x, block->example).data,
                                         block->first_position, &block->lines));
}

static void forward(const ori_call *call) {
    ori_run_line_blocks(call, &call->y, forward_block);
}

static void backward_block(const ori_call *call, const ori_line_block *block,
                           ori_backend *backend) {
    ori_upsampling upsampling = get_upsampling(call, call->dx, block->example);
    ori_track(backend, backend->kernels->upsample_backward(
                           &upsampling, ori_get_example(&call->dy, block->example).data,
                           block->first_position, &block->lines));
}

static void backward(const ori_call *call) {
    ori_run_line_blocks(call, call->dx, backward_block);
}

const ori_operator ori_op_upsample = {
    {"upsample", "Enlarges an image or a sequence by a whole factor.", ORI_TABLE(options)},
    .traits = ORI_PARALLEL | ORI_IGNORES_INPUT,
    .attributes_size = sizeof(ori_upsampling),
    .infer_shapes = infer_shapes,
    .forward = forward,
    .backward = backward,
};
