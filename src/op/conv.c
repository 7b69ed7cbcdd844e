/* Convolution, as a dense layer on the patches that a window covers.
 *
 *     patches  [positions, taps * channels]     W  [taps * channels, filters]
 *
 *     y  = patches W + b
 *     dx = dy W', with each patch added back where it came from
 *     dW = patches' dy                          db = the sum of dy's rows
 *
 * Patches are made a block of positions at a time, so the scratch does not grow with the batch.
 * With `groups`, the node becomes grouped_conv.c or depthwise_conv.c. */
#include "op/conv.h"

enum {
    FILTERS,
    KERNEL,
    STRIDE,
    PADDING,
    DILATION,
    BIAS,
    INIT,
    PADDING_END,
    GROUPS
};

static constexpr size_t CACHED_FLOATS = 1 << 14; /* of patches that stay near the first cache */
static constexpr size_t MIN_BLOCK_ROWS = 96;     /* patches that make fetching W worth while */
static constexpr size_t SHARED_BLOCK_ROWS = 256; /* of a block that all threads work on */
static constexpr size_t MAX_SHARED_FLOATS = 1 << 21;

/* Below this many positions, fetching Winograd's larger weights costs more than it saves. */
static constexpr size_t MIN_WINOGRAD_POSITIONS = 36;

static const char *const paddings[] = {
    [-ORI_PADDING_SAME] = "same", [-ORI_PADDING_CAUSAL] = "causal", nullptr};

static const ori_option options[] = {
    [FILTERS] = {"filters", ORI_INTEGER, "auto", "channels of the output", 1, ORI_MAX_WIDTH},
    [KERNEL] = {"kernel", ORI_SIZES, "3", "the size of the window", 1, ORI_MAX_WINDOW},
    [STRIDE] = {"stride", ORI_SIZES, "1", "the distance between windows", 1, ORI_MAX_WINDOW},
    [PADDING] = {"padding", ORI_SIZES, "0",
                 "zeros on each side; same keeps the size, and causal puts them all at the start",
                 0, ORI_MAX_WINDOW, paddings},
    [DILATION] = {"dilation", ORI_SIZES, "1", "the distance between the window's taps", 1,
                  ORI_MAX_WINDOW},
    [BIAS] = ORI_BIAS_OPTION,
    [INIT] = ORI_INIT_OPTION,
    [PADDING_END] = {"padding_end", ORI_SIZES, "auto",
                     "zeros at the end of each axis, if they differ from those at its start", 0,
                     ORI_MAX_WINDOW},
    [GROUPS] = {"groups", ORI_INTEGER, "1",
                "each group of filters reads its own share of the channels; one for each channel "
                "is depthwise",
                1, ORI_MAX_WIDTH, .omits_default = true},
};

static bool suits_winograd(const ori_node *node, const ori_window *window) {
    const ori_shape *shape = &node->output.shape;
    bool suits = window->channels >= ORI_PAD && shape->channels >= ORI_PAD &&
                 shape->positions >= MIN_WINOGRAD_POSITIONS;
    for (size_t axis = 0; axis < 2; axis++) {
        suits &= window->size[axis] == 3 && window->stride[axis] == 1;
    }
    return suits;
}

nn_status ori_check_padded_size(const ori_window *window, const ori_shape *shape) {
    if ((double)window->padded[0] * (double)window->padded[1] * (double)window->channels >
        4.0 * ORI_MAX_WIDTH) {
        return ORI_FAIL(NN_ERROR_LIMIT,
                        "with its padding, the shape %s is past the limit of %d values",
                        ori_format_shape(shape).text, 4 * ORI_MAX_WIDTH);
    }
    return NN_OK;
}

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    if (!ori_spec_has(&node->options, FILTERS)) {
        return ORI_FAIL(NN_ERROR_SPEC, "filters is required, as in %s(32)", node->op->kind.name);
    }
    ori_window *window = node->attributes;
    ORI_TRY(ori_infer_window(builder, node, "kernel", window));
    const ori_shape *shape = ori_get_input_shape(node);
    ORI_TRY(ori_check_padded_size(window, shape));
    size_t filters = ori_spec_size(&node->options, FILTERS);
    size_t groups = ori_spec_size(&node->options, GROUPS);
    ori_shape_set_channels(&node->output.shape, filters);
    if (shape->channels % groups || filters % groups) {
        return ORI_FAIL(
            NN_ERROR_SHAPE,
            "the channels of the input %s and of the output %s must be divisible by groups (%zu)",
            ori_format_shape(shape).text, ori_format_shape(&node->output.shape).text, groups);
    }
    window->channels /= groups;
    ori_parameter_layout weight = {
        ori_make_axis(filters),
        ori_make_patch_axis(window->channels, window->size[0] * window->size[1]),
        .rank = shape->rank + 1,
        .shape = {filters, window->channels, window->size[3 - shape->rank], window->size[1]}};
    if (groups > 1) {
        bool is_depthwise = groups == filters && window->channels == 1;
        node->op = is_depthwise ? &ori_op_depthwise_conv : &ori_op_grouped_conv;
        weight.format = is_depthwise ? ORI_INPUT_MAJOR : ORI_GROUPED_PANELS;
        weight.outputs.group = weight.outputs.major = filters / groups;
    } else if (suits_winograd(node, window)) {
        node->op = &ori_op_winograd;
    }
    ori_add_parameter(builder, node, "weight", weight);
    if (ori_spec_size(&node->options, BIAS)) {
        ori_add_parameter(builder, node, "bias", (ori_parameter_layout){ori_make_axis(filters)});
    }
    return NN_OK;
}

void ori_initialize_grouped_conv(const ori_node *node, ori_initializer *initializer) {
    const ori_window *window = node->attributes;
    const ori_parameter *weight = node->parameters[0];
    double taps = (double)(window->size[0] * window->size[1]);
    double bound = ori_get_init_bound(node, initializer, taps * (double)window->channels,
                                      taps * (double)weight->layout.outputs.group);
    ori_parameter_draw(weight, initializer->weights, bound, &initializer->stream);
}

static size_t get_patch_size(const ori_node *node) {
    const ori_window *window = node->attributes;
    return window->size[0] * window->size[1] * window->channels;
}

size_t ori_get_patch_limit(const ori_node *node, bool is_shared) {
    size_t stride = ori_stride_for(get_patch_size(node));
    size_t limit = ori_max(MIN_BLOCK_ROWS, CACHED_FLOATS / stride / 2 * 2);
    return is_shared
               ? ori_max(limit, ori_min(SHARED_BLOCK_ROWS, MAX_SHARED_FLOATS / stride / 2 * 2))
               : limit;
}

size_t ori_get_conv_scratch(const ori_node *node, size_t extra_columns) {
    size_t rows = ori_get_patch_limit(node, true);
    return rows * (ori_stride_for(get_patch_size(node)) + extra_columns) + ORI_PAD +
           ori_get_patch_scratch(node->attributes, rows);
}

/* A stream's recurrent state is the lines under the window, oldest first. */
ori_requirements ori_get_conv_requirements(const ori_node *node) {
    const ori_window *window = node->attributes;
    size_t span = ori_get_span(window, 1);
    bool is_causal = window->stride[1] == 1 && window->before[1] == span - 1 &&
                     window->out[1] == window->in[1] && node->output.sequence;
    return (ori_requirements){
        .recurrent_state =
            is_causal ? span * ori_stride_for(ori_get_input_shape(node)->channels) : 0,
        .needs_whole_sequence = !is_causal,
        .work = node->output.shape.positions * node->parameters[0]->size};
}

void ori_run_stream_step(const ori_call *call) {
    ori_window window = *(const ori_window *)call->node->attributes;
    size_t span = window.in[1] = ori_get_span(&window, 1);
    window.before[1] = 0;
    window.out[1] = 1;
    size_t channels = call->x->layout->channels;
    size_t stride = ori_stride_for(channels);
    ori_matrix history = {call->next_recurrent_state, call->rows * span, channels, stride};
    for (size_t i = 0; i < call->rows; i++) {
        memcpy(ori_row(&history, i * span), call->recurrent_state + (i * span + 1) * stride,
               (span - 1) * stride * sizeof(float));
        memcpy(ori_row(&history, (i + 1) * span - 1), ori_get_example(call->x, i).data,
               ori_padded(channels) * sizeof(float));
    }
    ori_tensor_layout layout = {ORI_FLOAT32, span, channels, false, span, channels, stride};
    ori_node node = *call->node;
    node.attributes = &window;
    ori_call step = *call;
    step.node = &node;
    step.x[0] = (ori_tensor){history, &layout};
    step.recurrent_state = nullptr;
    node.op->forward(&step);
}

static ori_requirements get_requirements(const ori_node *node) {
    const ori_shape *shape = &node->output.shape;
    bool splits = ori_is_worth_splitting(get_patch_size(node), shape->channels);
    ori_requirements requirements = ori_get_conv_requirements(node);
    requirements.scratch = ori_get_conv_scratch(node, splits ? ori_stride_for(shape->channels) : 0);
    requirements.micro_batch_size = ori_choose_micro_batch_size(shape->positions);
    return requirements;
}

ori_patches ori_take_patches(const ori_call *call, ori_backend *backend, const ori_tensor *grid,
                             size_t first, size_t rows) {
    size_t columns = get_patch_size(call->node);
    ori_matrix matrix = {nullptr, ori_min(rows, grid->matrix.rows - first), columns,
                         ori_stride_for(columns)};
    matrix.data = ori_take_scratch(backend, matrix.rows * matrix.stride + ORI_PAD);
    return (ori_patches){call->node->attributes, call->x, grid, call->rows, first, matrix};
}

/* Each line of x is its own patch. */
static bool is_pointwise(const ori_node *node) {
    const ori_window *window = node->attributes;
    return window->size[0] * window->size[1] * window->stride[0] * window->stride[1] == 1 &&
           ori_get_input_shape(node)->positions == node->output.shape.positions &&
           !node->inputs[0]->is_packed;
}

typedef struct forward_job {
    const ori_call *call;
    size_t block_rows;
} forward_job;

static void forward_block(const void *argument, size_t block, ori_backend *backend) {
    const forward_job *job = argument;
    const ori_call *call = job->call;
    ori_patches patches =
        ori_take_patches(call, backend, &call->y, block * job->block_rows, job->block_rows);
    ori_matrix y = ori_rows(&call->y.matrix, patches.first_line, patches.matrix.rows);
    ori_epilogue epilogue = ori_offset_epilogue(&call->epilogue, &y, patches.first_line);
    ori_linear linear = ori_get_linear(call, 0);
    ori_extract_patches(backend, &patches);
    if (y.columns == 1) { /* this product alone reads the padding */
        backend->kernels->zero_padding(&patches.matrix);
    }
    linear.split_buffer = backend->scratch;
    ori_linear_forward(backend, &linear, &patches.matrix, &y, &epilogue);
}

static void forward(const ori_call *call) {
    if (ori_is_stream_step(call)) {
        ori_run_stream_step(call);
        return;
    }
    if (is_pointwise(call->node)) {
        ori_linear linear = ori_get_linear(call, 0);
        ori_linear_forward(call->backend, &linear, &call->x->matrix, &call->y.matrix,
                           &call->epilogue);
        return;
    }
    /* Each thread gets blocks of its own if there are enough of them. */
    size_t lines = call->y.matrix.rows;
    size_t limit = ori_get_patch_limit(call->node, false);
    if (!call->backend->is_in_task) {
        limit = lines >= ORI_AMPLE_TASKS * ORI_MIN_TASK_PATCHES
                    ? ori_min(limit, lines / ORI_AMPLE_TASKS / 2 * 2)
                    : ori_get_patch_limit(call->node, true);
    }
    forward_job job = {call, ori_choose_even_block_size(lines, limit)};
    ori_run_nested_tasks(call->backend, lines * call->node->parameters[0]->size,
                         ori_divide_round_up(lines, job.block_rows), forward_block, &job);
}

static void backward(const ori_call *call) {
    ori_backend *backend = call->backend;
    const ori_matrix *dx = &call->dx->matrix;
    if (is_pointwise(call->node)) {
        ori_backward_linear_map(call, 0, &call->x->matrix, &call->dy.matrix, dx, nullptr);
        return;
    }
    if (dx->data) {
        ori_zero_rows(dx, 0);
    }
    size_t lines = call->dy.matrix.rows;
    size_t block_rows =
        ori_choose_even_block_size(lines, ori_get_patch_limit(call->node, !backend->is_in_task));
    ori_patches patches = ori_take_patches(call, backend, &call->dy, 0, block_rows);
    for (; patches.first_line < lines; patches.first_line += block_rows) {
        patches.matrix.rows = ori_min(block_rows, lines - patches.first_line);
        ori_matrix dy = ori_rows(&call->dy.matrix, patches.first_line, patches.matrix.rows);
        if (call->gradients) {
            patches.image = call->x;
            ori_extract_patches(backend, &patches);
        }
        ori_backward_linear_map(call, 0, &patches.matrix, &dy, dx->data ? &patches.matrix : nullptr,
                                nullptr);
        if (dx->data) {
            patches.image = call->dx;
            ori_accumulate_patches(backend, &patches);
        }
    }
    if (dx->data) {
        ori_finalize(backend, dx);
    }
}

#define CONVOLUTION(axes)                                                                          \
    .traits =                                                                                      \
        ORI_PARALLEL | ORI_STREAMS | ORI_TAKES_PACKED | ORI_FUSES_ACTIVATION | ORI_WEIGHTED_SUM,   \
    .input_rank = (axes) + 1, .attributes_size = sizeof(ori_window), .infer_shapes = infer_shapes, \
    .get_requirements = get_requirements, .initialize = ori_initialize_linear_map,                 \
    .forward = forward, .backward = backward

const ori_operator ori_op_conv1d = {
    {"conv1d", "Convolution along the steps of a sequence.", ORI_TABLE(options)}, CONVOLUTION(1)};

const ori_operator ori_op_conv2d = {
    {"conv2d", "Convolution over an image. Sizes are one number, or height x width.",
     ORI_TABLE(options)},
    CONVOLUTION(2)};
