/* A convolution with one group and one filter for each channel, which conv.c chooses. It has no
 * product of matrices. With p + t for the position under tap t of window p, and for each channel:
 *
 *     y[p]       = b + the sum over t of W[t] * x[p + t]
 *     dx[p + t] += W[t] * dy[p]
 *     dW[t]      = the sum over p of x[p + t] * dy[p] */
#include "op/conv.h"
#include "op/passes.h"

/* The channels of a task of the backward pass, where that has several. */
static constexpr size_t TASK_CHANNELS = ORI_PAD;

/* A tap takes about as long as this many multiply-adds of a GEMM. */
static constexpr size_t TAP_WORK = 4;

static ori_requirements get_requirements(const ori_node *node) {
    ori_requirements requirements = ori_get_conv_requirements(node);
    requirements.work *= TAP_WORK;
    return requirements;
}

/* One example, whose lengths may be its own. */
static ori_depthwise get_convolution(const ori_call *call, size_t example) {
    ori_depthwise convolution = {
        *(const ori_window *)call->node->attributes, ori_get_example(call->x, example),
        ori_get_parameter_matrix(call->node->parameters[0], ori_get_parameter(call, 0))};
    if (call->node->output.sequence) {
        convolution.window.in[1] = convolution.x.rows;
        convolution.window.out[1] = ori_get_length(&call->y, example);
    }
    return convolution;
}

static void forward_block(const ori_call *call, const ori_line_block *block, ori_backend *backend) {
    ori_depthwise convolution = get_convolution(call, block->example);
    ori_epilogue epilogue = ori_offset_epilogue(&call->epilogue, &block->lines, block->first_line);
    ori_matrix z = ori_get_preactivation(&block->lines, &epilogue);
    backend->kernels->depthwise(&convolution, block->first_position, &z);
    ori_apply_block_epilogue(call, block, backend);
}

static void forward(const ori_call *call) {
    if (ori_is_stream_step(call)) {
        ori_run_stream_step(call);
    } else {
        ori_run_line_blocks(call, &call->y, forward_block);
    }
}

/* The channels are independent, so any division of them gives the same bits. */
static void backward_channels(const void *argument, const ori_region *region,
                              ori_backend *backend) {
    const ori_call *call = argument;
    size_t first = region->row * TASK_CHANNELS;
    for (size_t i = 0; i < call->rows; i++) {
        ori_depthwise convolution = get_convolution(call, i);
        convolution.x = ori_block(&convolution.x, 0, SIZE_MAX, first, region->rows * TASK_CHANNELS);
        convolution.weights.data += first;
        convolution.dy = ori_get_example(&call->dy, i).data + first;
        convolution.dx =
            call->dx->matrix.data ? ori_get_example(call->dx, i).data + first : nullptr;
        convolution.weight_gradient = call->gradients ? ori_get_gradient(call, 0) + first : nullptr;
        backend->kernels->depthwise_backward(&convolution);
    }
}

static void backward(const ori_call *call) {
    const ori_matrix *dx = &call->dx->matrix;
    const ori_matrix *dy = &call->dy.matrix;
    if (dx->data) {
        ori_zero_matrix(call->backend, dx);
    }
    ori_run_row_blocks(call->backend, ori_divide_round_up(dy->columns, TASK_CHANNELS),
                       dy->rows * TASK_CHANNELS, backward_channels, call);
    if (dx->data) {
        ori_finalize(call->backend, dx);
    }
    ori_accumulate_bias_gradient(call);
}

const ori_operator ori_op_depthwise_conv = {
    {"depthwise convolution"},
    .traits = ORI_PARALLEL | ORI_STREAMS | ORI_FUSES_ACTIVATION,
    .get_requirements = get_requirements,
    .initialize = ori_initialize_grouped_conv,
    .forward = forward,
    .backward = backward,
};
