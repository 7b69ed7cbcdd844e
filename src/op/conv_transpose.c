/* Transposed convolution: each pixel of x adds a patch to y, where a convolution from y to x would
 * read one.
 *
 *     W  [channels, taps * filters]     patches  [positions of x, taps * filters]
 *
 *     y  = b + the patches x W, each added where its window lies
 *     dx = (the patches of dy) W'
 *     dW = x' (the patches of dy)       db = the sum of dy's rows */
#include "op/conv.h"
#include "op/passes.h"

enum {
    FILTERS,
    KERNEL,
    STRIDE,
    PADDING,
    OUTPUT_PADDING,
    DILATION,
    BIAS,
    INIT
};

static const ori_option options[] = {
    [FILTERS] = {"filters", ORI_INTEGER, "auto", "channels of the output", 1, ORI_MAX_WIDTH},
    [KERNEL] = {"kernel", ORI_SIZES, "3", "the size of the window", 1, ORI_MAX_WINDOW},
    [STRIDE] = {"stride", ORI_SIZES, "1", "the distance between windows in the output", 1,
                ORI_MAX_WINDOW},
    [PADDING] = {"padding", ORI_SIZES, "0", "positions cropped from each side of the output", 0,
                 ORI_MAX_WINDOW},
    [OUTPUT_PADDING] = {"output_padding", ORI_SIZES, "0",
                        "positions added at the end of each axis; below the stride or the dilation",
                        0, ORI_MAX_WINDOW},
    [DILATION] = {"dilation", ORI_SIZES, "1", "the distance between the window's taps", 1,
                  ORI_MAX_WINDOW},
    [BIAS] = ORI_BIAS_OPTION,
    [INIT] = ORI_INIT_OPTION,
};

/* The window slides over y, so its `in` is the size of y and its `out` that of x. */
static nn_status infer_axis(const ori_node *node, size_t axis, ori_window *window) {
    window->size[axis] = ori_get_window_option(node, "kernel", axis, 1);
    window->stride[axis] = ori_get_window_option(node, "stride", axis, 1);
    window->dilation[axis] = ori_get_window_option(node, "dilation", axis, 1);
    window->before[axis] = ori_get_window_option(node, "padding", axis, 0);
    window->out[axis] = ori_get_input_shape(node)->sizes[axis];
    size_t extra = ori_get_window_option(node, "output_padding", axis, 0);
    if (extra >= ori_max(window->stride[axis], window->dilation[axis])) {
        return ORI_FAIL(NN_ERROR_SPEC,
                        "output_padding (%zu) must be below stride (%zu) or dilation (%zu)", extra,
                        window->stride[axis], window->dilation[axis]);
    }
    window->padded[axis] =
        (window->out[axis] - 1) * window->stride[axis] + ori_get_span(window, axis) + extra;
    window->in[axis] =
        window->padded[axis] - ori_min(2 * window->before[axis], window->padded[axis]);
    return NN_OK;
}

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    if (!ori_spec_has(&node->options, FILTERS)) {
        return ORI_FAIL(NN_ERROR_SPEC, "filters is required, as in conv_transpose2d(32)");
    }
    ORI_TRY(ori_check_option_ranks(node));
    ori_window *window = node->attributes;
    size_t filters = window->channels = ori_spec_size(&node->options, FILTERS);
    ORI_TRY(infer_axis(node, 0, window));
    ORI_TRY(infer_axis(node, 1, window));
    const ori_shape *input = ori_get_input_shape(node);
    if (!window->in[0] || !window->in[1]) {
        return ORI_FAIL(NN_ERROR_SHAPE,
                        "the shape %s becomes %zux%zux%zu, and padding (%zux%zu) crops all of that",
                        ori_format_shape(input).text, window->padded[0], window->padded[1], filters,
                        window->before[0], window->before[1]);
    }
    ori_shape_resize(&node->output.shape, 3, (size_t[]){window->in[0], window->in[1], filters});
    node->output.shape.is_channels_first = true;
    ORI_TRY(ori_check_padded_size(window, &node->output.shape));
    ori_add_parameter(builder, node, "weight",
                      (ori_parameter_layout){
                          ori_make_patch_axis(filters, window->size[0] * window->size[1]),
                          ori_make_axis(input->channels), .rank = 4,
                          .shape = {input->channels, filters, window->size[0], window->size[1]},
                          .is_transposed = true});
    if (ori_spec_size(&node->options, BIAS)) {
        ori_add_parameter(builder, node, "bias", (ori_parameter_layout){ori_make_axis(filters)});
    }
    return NN_OK;
}

static ori_requirements get_requirements(const ori_node *node) {
    size_t positions = ori_get_input_shape(node)->positions;
    return (ori_requirements){.scratch = ori_get_conv_scratch(node, 0),
                              .work = positions * node->parameters[0]->size,
                              .micro_batch_size = ori_choose_micro_batch_size(positions)};
}

/* An output is a sum over the windows that overlap there: the taps over the strides, on average. */
static void initialize(const ori_node *node, ori_initializer *initializer) {
    const ori_window *window = node->attributes;
    double taps = (double)(window->size[0] * window->size[1]);
    double overlaps = fmax(1, taps / (double)(window->stride[0] * window->stride[1]));
    double bound = ori_get_init_bound(node, initializer,
                                      overlaps * (double)ori_get_input_shape(node)->channels,
                                      taps * (double)window->channels);
    ori_parameter_draw(node->parameters[0], initializer->weights, bound, &initializer->stream);
}

/* A task takes `task_lines` lines of x, in whole image rows. Where the windows of neighbouring
 * tasks overlap, the even ones run in a first phase and the odd ones in a second. */
typedef struct forward_job {
    const ori_call *call;
    ori_tensor z;
    size_t task_lines, phase_count, phase;
} forward_job;

static void add_patches(const void *argument, size_t task, ori_backend *backend) {
    const forward_job *job = argument;
    const ori_call *call = job->call;
    size_t first = (task * job->phase_count + job->phase) * job->task_lines;
    size_t end = ori_min(first + job->task_lines, call->x->matrix.rows);
    size_t count = ori_choose_even_block_size(
        end - first, ori_get_patch_limit(call->node, !backend->is_in_task));
    ori_linear linear = ori_get_linear(call, 0);
    ori_patches patches = ori_take_patches(call, backend, call->x, first, count);
    patches.image = &job->z;
    for (; patches.first_line < end; patches.first_line += count) {
        patches.matrix.rows = ori_min(count, end - patches.first_line);
        ori_matrix x = ori_rows(&call->x->matrix, patches.first_line, patches.matrix.rows);
        ori_linear_multiply(backend, &linear, &x, &patches.matrix);
        ori_accumulate_patches(backend, &patches);
    }
}

static void forward(const ori_call *call) {
    const ori_window *window = call->node->attributes;
    size_t lines = call->x->matrix.rows;
    size_t overlap_rows = (ori_get_span(window, 0) - 1) / window->stride[0];
    size_t task_rows =
        ori_max(overlap_rows, ori_divide_round_up(ORI_MIN_TASK_PATCHES, window->out[1]));
    forward_job job = {call, call->y, task_rows * window->out[1], overlap_rows ? 2 : 1};
    job.z.matrix = ori_get_preactivation(&call->y.matrix, &call->epilogue);
    ori_zero_matrix(call->backend, &job.z.matrix);
    size_t task_count = ori_divide_round_up(lines, job.task_lines);
    if (call->backend->is_in_task || task_count < ORI_AMPLE_TASKS) {
        add_patches(&(forward_job){call, job.z, lines}, 0, call->backend);
    } else {
        for (; job.phase < job.phase_count; job.phase++) {
            ori_run_tasks(call->backend, lines * call->node->parameters[0]->size / job.phase_count,
                          ori_divide_round_up(task_count - job.phase, job.phase_count), add_patches,
                          &job);
        }
    }
    ori_apply_epilogue(call);
}

static void backward(const ori_call *call) {
    ori_backend *backend = call->backend;
    size_t lines = call->x->matrix.rows;
    size_t count =
        ori_choose_even_block_size(lines, ori_get_patch_limit(call->node, !backend->is_in_task));
    ori_linear linear = ori_get_linear(call, 0);
    ori_patches patches = ori_take_patches(call, backend, call->x, 0, count);
    patches.image = &call->dy;
    for (; patches.first_line < lines; patches.first_line += count) {
        patches.matrix.rows = ori_min(count, lines - patches.first_line);
        ori_extract_patches(backend, &patches);
        if (patches.matrix.columns % ORI_PAD) {
            backend->kernels->zero_padding(&patches.matrix);
        }
        if (call->gradients) {
            ori_matrix x = ori_rows(&call->x->matrix, patches.first_line, patches.matrix.rows);
            ori_linear_accumulate(backend, &x, &patches.matrix, ori_get_gradient(call, 0), nullptr);
        }
        if (call->dx->matrix.data) {
            ori_matrix dx = ori_rows(&call->dx->matrix, patches.first_line, patches.matrix.rows);
            ori_linear_backward(backend, &linear, &patches.matrix, &dx, nullptr);
        }
    }
    ori_accumulate_bias_gradient(call);
}

const ori_operator ori_op_conv_transpose2d = {
    {"conv_transpose2d",
     "Transposed convolution, which enlarges an image by its stride. Sizes are one number, or "
     "height x width.",
     ORI_TABLE(options)},
    .traits = ORI_PARALLEL | ORI_FUSES_ACTIVATION,
    .input_rank = 3,
    .attributes_size = sizeof(ori_window),
    .infer_shapes = infer_shapes,
    .get_requirements = get_requirements,
    .initialize = initialize,
    .forward = forward,
    .backward = backward,
};
