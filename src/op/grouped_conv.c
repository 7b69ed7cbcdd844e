/* A convolution with several groups, which conv.c chooses. Group g is a convolution of its own,
 * from the g-th share of the channels to the g-th share of the filters.
 *
 *     y[g] = (the patches of x[g]) W[g] + b[g] */
#include "op/conv.h"
#include "op/passes.h"

static size_t get_group_filters(const ori_node *node) {
    return node->parameters[0]->layout.outputs.group;
}

static size_t count_groups(const ori_node *node) {
    return node->output.shape.channels / get_group_filters(node);
}

static ori_requirements get_requirements(const ori_node *node) {
    ori_requirements requirements = ori_get_conv_requirements(node);
    requirements.scratch = ori_get_conv_scratch(node, ori_stride_for(get_group_filters(node)));
    requirements.micro_batch_size = ori_choose_micro_batch_size(node->output.shape.positions);
    return requirements;
}

/* Where a group's weights start in the parameter, and in its gradient. */
static size_t get_weight_offset(const ori_node *node, size_t group) {
    return node->parameters[0]->size / count_groups(node) * group;
}

static ori_linear get_group_linear(const ori_call *call, size_t group) {
    const ori_node *node = call->node;
    return (ori_linear){node->parameters[0]->layout.inputs.extent, get_group_filters(node),
                        ori_get_parameter(call, 0) + get_weight_offset(node, group)};
}

/* A group's channels of x or dx. `layout` holds the view's. */
static ori_tensor slice_channels(const ori_call *call, const ori_tensor *tensor, size_t group,
                                 ori_tensor_layout *layout) {
    *layout = *tensor->layout;
    layout->channels /= count_groups(call->node);
    ori_tensor slice = {tensor->matrix, layout, tensor->offsets};
    slice.matrix.data += group * layout->channels;
    return slice;
}

/* A group's filters of y or dy, at the lines of some patches. They need not start on a vector, so
 * the products work on a padded copy. */
static ori_matrix slice_filters(const ori_call *call, const ori_matrix *matrix, size_t group,
                                const ori_patches *patches) {
    size_t filters = get_group_filters(call->node);
    return ori_block(matrix, patches->first_line, patches->matrix.rows, group * filters, filters);
}

static ori_matrix take_padded_copy(const ori_call *call, ori_backend *backend, size_t rows) {
    size_t filters = get_group_filters(call->node);
    size_t stride = ori_stride_for(filters);
    return (ori_matrix){ori_take_scratch(backend, rows * stride), rows, filters, stride};
}

static size_t choose_patch_count(const ori_call *call, size_t lines) {
    return ori_choose_even_block_size(lines, ori_get_patch_limit(call->node, false));
}

/* There is a task for each group of each block of lines. */
static void forward_block(const void *argument, size_t task, ori_backend *backend) {
    const ori_call *call = argument;
    size_t group = task % count_groups(call->node);
    size_t count = choose_patch_count(call, call->y.matrix.rows);
    ori_tensor_layout layout;
    ori_tensor x = slice_channels(call, call->x, group, &layout);
    ori_patches patches =
        ori_take_patches(call, backend, &call->y, task / count_groups(call->node) * count, count);
    patches.image = &x;
    ori_matrix product = take_padded_copy(call, backend, patches.matrix.rows);
    ori_extract_patches(backend, &patches);
    if (product.columns == 1) { /* this product alone reads the padding */
        backend->kernels->zero_padding(&patches.matrix);
    }
    ori_linear linear = get_group_linear(call, group);
    ori_linear_multiply(backend, &linear, &patches.matrix, &product);
    ori_matrix z = ori_get_preactivation(&call->y.matrix, &call->epilogue);
    ori_matrix filters = slice_filters(call, &z, group, &patches);
    ori_copy_exactly(&product, &filters);
}

static void forward(const ori_call *call) {
    if (ori_is_stream_step(call)) {
        ori_run_stream_step(call);
        return;
    }
    ori_matrix z = ori_get_preactivation(&call->y.matrix, &call->epilogue);
    if (z.columns % ORI_PAD) {
        ori_zero_matrix(call->backend, &z);
    }
    size_t block_count = ori_divide_round_up(z.rows, choose_patch_count(call, z.rows));
    ori_run_nested_tasks(call->backend, z.rows * call->node->parameters[0]->size,
                         block_count * count_groups(call->node), forward_block, call);
    ori_apply_epilogue(call);
}

static void backward_group(const void *argument, size_t group, ori_backend *backend) {
    const ori_call *call = argument;
    size_t lines = call->dy.matrix.rows;
    size_t count = choose_patch_count(call, lines);
    ori_linear linear = get_group_linear(call, group);
    ori_patches patches = ori_take_patches(call, backend, &call->dy, 0, count);
    ori_matrix dy = take_padded_copy(call, backend, patches.matrix.rows);
    ori_zero_rows(&dy, 0);
    ori_tensor_layout layout;
    ori_tensor image;
    patches.image = &image;
    for (; patches.first_line < lines; patches.first_line += count) {
        dy.rows = patches.matrix.rows = ori_min(count, lines - patches.first_line);
        ori_matrix filters = slice_filters(call, &call->dy.matrix, group, &patches);
        ori_copy_exactly(&filters, &dy);
        if (call->gradients) {
            image = slice_channels(call, call->x, group, &layout);
            ori_extract_patches(backend, &patches);
            ori_linear_accumulate(backend, &patches.matrix, &dy,
                                  ori_get_gradient(call, 0) + get_weight_offset(call->node, group),
                                  nullptr);
        }
        if (call->dx->matrix.data) {
            image = slice_channels(call, call->dx, group, &layout);
            ori_linear_backward(backend, &linear, &dy, &patches.matrix, nullptr);
            ori_accumulate_patches(backend, &patches);
        }
    }
}

static void backward(const ori_call *call) {
    const ori_matrix *dx = &call->dx->matrix;
    if (dx->data) {
        ori_zero_matrix(call->backend, dx);
    }
    ori_run_nested_tasks(call->backend, call->dy.matrix.rows * call->node->parameters[0]->size,
                         count_groups(call->node), backward_group, call);
    if (dx->data) {
        ori_finalize(call->backend, dx);
    }
    ori_accumulate_bias_gradient(call);
}

const ori_operator ori_op_grouped_conv = {
    {"grouped convolution"},
    .traits = ORI_PARALLEL | ORI_STREAMS | ORI_FUSES_ACTIVATION,
    .get_requirements = get_requirements,
    .initialize = ori_initialize_grouped_conv,
    .forward = forward,
    .backward = backward,
};
