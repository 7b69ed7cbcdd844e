/* Pooling: the largest or the mean value under a window, for each channel.
 *
 * A maximum's gradient goes to the first position that has it, and a mean's is divided evenly. As
 * in PyTorch, a mean counts the zeros around an image, and a maximum does not. */
#include "op/window.h"

enum {
    SIZE,
    STRIDE,
    PADDING
};

static const ori_option options[] = {
    [SIZE] = {"size", ORI_SIZES, "2", "the size of the window", 1, ORI_MAX_WINDOW},
    [STRIDE] = {"stride", ORI_SIZES, "auto", "the distance between windows; auto is their size", 1,
                ORI_MAX_WINDOW},
    [PADDING] = {"padding", ORI_SIZES, "0", "on each side, at most half the size", 0,
                 ORI_MAX_WINDOW},
};

static bool is_global(const ori_node *node) {
    return !node->op->kind.option_count;
}

static bool is_maximum(const ori_node *node) {
    return node->op == &ori_op_max_pool || node->op == &ori_op_global_max_pool;
}

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    const ori_shape *shape = ori_get_input_shape(node);
    bool is_supported = shape->rank == 2 || (is_global(node) && shape->rank > 2);
    ORI_TRY(is_supported ? NN_OK : ori_shape_check_rank(shape, 3));
    if (is_global(node)) {
        node->output.shape = ori_make_flat_shape(shape->channels);
        return NN_OK;
    }
    ori_spec *spec = &node->options;
    if (!ori_spec_has(spec, STRIDE)) {
        spec->values[STRIDE] = spec->values[SIZE];
        memcpy(spec->sizes[STRIDE], spec->sizes[SIZE], sizeof *spec->sizes);
    }
    ori_window *window = node->attributes;
    ORI_TRY(ori_infer_window(builder, node, "size", window));
    for (size_t axis = 0; axis < 2; axis++) {
        if (2 * window->before[axis] > window->size[axis]) {
            return ORI_FAIL(NN_ERROR_SPEC, "padding (%zu) can be at most half the size (%zu)",
                            window->before[axis], window->size[axis]);
        }
    }
    return NN_OK;
}

/* The saved state is each maximum's index within its window. */
static ori_requirements get_requirements(const ori_node *node) {
    const ori_shape *shape = &node->output.shape;
    size_t floats = is_maximum(node) ? shape->positions * ori_stride_for(shape->channels) : 0;
    return (ori_requirements){.scratch = floats, .saved_state = floats};
}

/* The window over one example, whose lengths may be its own. */
static ori_window get_window(const ori_node *node, const ori_matrix *x, const ori_matrix *y) {
    if (is_global(node)) {
        return (ori_window){
            .in = {1, x->rows}, .out = {1, 1}, .size = {1, x->rows}, .stride = {1, 1}};
    }
    ori_window window = *(const ori_window *)node->attributes;
    if (node->output.sequence) {
        window.in[1] = x->rows;
        window.out[1] = y->rows;
    }
    return window;
}

static float *get_argmax(const ori_call *call, size_t example) {
    return call->state ? call->state + example * call->node->requirements.saved_state : nullptr;
}

static void forward(const ori_call *call) {
    for (size_t i = 0; i < call->rows; i++) {
        ori_matrix x = ori_get_example(call->x, i);
        ori_matrix y = ori_get_example(&call->y, i);
        ori_window window = get_window(call->node, &x, &y);
        ori_track(call->backend, call->backend->kernels->pool(&window, is_maximum(call->node), &x,
                                                              y.data, get_argmax(call, i)));
    }
}

/* A maximum is one of the activation's own outputs, so a derivative that follows from those can be
 * taken after pooling, on fewer values. */
static void backward(const ori_call *call) {
    ori_backend *backend = call->backend;
    ori_activation f = call->epilogue.activation;
    bool is_after_pooling = f.function && !ori_needs_input(f.function);
    for (size_t i = 0; i < call->rows; i++) {
        ori_matrix dx = ori_get_example(call->dx, i);
        ori_matrix dy = ori_get_example(&call->dy, i);
        ori_window window = get_window(call->node, &dx, &dy);
        if (is_after_pooling) {
            backend->kernels->activation_backward(f, &dy, ori_get_example(&call->y, i).data,
                                                  backend->scratch);
        }
        ori_track(backend, backend->kernels->pool_backward(
                               &window, get_argmax(call, i),
                               is_after_pooling ? backend->scratch : dy.data, &dx));
    }
    if (f.function && !is_after_pooling) {
        const ori_matrix *dx = &call->dx->matrix;
        ori_track(backend,
                  backend->kernels->activation_backward(f, dx, call->epilogue.saved, dx->data));
    }
}

#define POOLING(more_traits)                                                                       \
    .traits = ORI_IGNORES_INPUT | (more_traits), .attributes_size = sizeof(ori_window),            \
    .infer_shapes = infer_shapes, .get_requirements = get_requirements, .forward = forward,        \
    .backward = backward

const ori_operator ori_op_max_pool = {
    {"max_pool", "The largest value under a window, on an image or a sequence.",
     ORI_TABLE(options)},
    POOLING(ORI_FUSES_DERIVATIVE | ORI_NEEDS_OUTPUT)};

const ori_operator ori_op_avg_pool = {
    {"avg_pool", "The mean under a window, on an image or a sequence.", ORI_TABLE(options)},
    POOLING(0)};

const ori_operator ori_op_global_max_pool = {
    {"global_max_pool", "The largest value of each channel over all positions."},
    POOLING(ORI_FUSES_DERIVATIVE | ORI_NEEDS_OUTPUT)};

const ori_operator ori_op_global_avg_pool = {
    {"global_avg_pool", "The mean of each channel over all positions."}, POOLING(0)};
