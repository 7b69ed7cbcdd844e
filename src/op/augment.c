/* Random shifts and flips of images in training. Each output pixel is one of the input's, and
 * gives its gradient back to that one. A shift repeats the pixels at the edge. */
#include "op/operators.h"
#include "util/random.h"

enum {
    LEFT_RIGHT,
    UP_DOWN
};

static const char *const directions[] = {"left_right", "up_down", nullptr};

static const ori_option shift_options[] = {
    {"pixels", ORI_INTEGER, "2", "the longest shift along each axis", 0, 4096},
};

static const ori_option flip_options[] = {
    {"direction", ORI_CHOICE, "left_right", "which sides change places", .choices = directions},
};

/* Along one axis, output i comes from input start + step * i, kept within the image. */
typedef struct motion {
    ptrdiff_t start, step, last;
} motion;

static size_t find_source(motion along, size_t index) {
    ptrdiff_t source = along.start + along.step * (ptrdiff_t)index;
    return (size_t)(source < 0 ? 0 : source > along.last ? along.last : source);
}

static motion draw_motion(const ori_node *node, size_t axis, uint64_t *stream) {
    motion along = {0, 1, (ptrdiff_t)node->output.shape.sizes[axis] - 1};
    size_t option = ori_spec_size(&node->options, 0);
    uint64_t bits = ori_random_next(stream);
    if (node->op == &ori_op_shift) {
        along.start = (ptrdiff_t)(bits % (2 * option + 1)) - (ptrdiff_t)option;
    } else if (axis == (option == LEFT_RIGHT) && bits % 2) {
        along = (motion){along.last, -1, along.last};
    }
    return along;
}

static inline void move_values(float *restrict in, float *restrict out, size_t count,
                               bool is_backward) {
    for (size_t i = 0; i < count; i++) {
        if (is_backward) {
            in[i] += out[i];
        } else {
            out[i] = in[i];
        }
    }
}

/* Pixels that stay side by side move as one run. */
static inline __attribute__((always_inline)) void
move_pixels(motion along, size_t channels, size_t stride, float *in, float *out, bool is_backward) {
    size_t width = (size_t)along.last + 1;
    for (size_t x = 0; along.step < 0 && x < width; x++) {
        move_values(in + (width - 1 - x) * stride, out + x * stride, channels, is_backward);
    }
    for (size_t x = 0; along.step > 0 && x < width;) {
        size_t from = find_source(along, x);
        if (channels == stride && (ptrdiff_t)from == along.start + (ptrdiff_t)x) {
            size_t count = width - ori_max(x, from);
            move_values(in + from * stride, out + x * stride, count * channels, is_backward);
            x += count;
        } else {
            move_values(in + from * stride, out + x++ * stride, channels, is_backward);
        }
    }
}

static void move_line(motion along, const ori_matrix *image, float *in, float *out,
                      bool is_backward) {
    if (image->stride == 1) {
        move_pixels(along, 1, 1, in, out, is_backward);
    } else if (image->stride == 3) {
        move_pixels(along, 3, 3, in, out, is_backward);
    } else if (image->stride == ORI_PAD) { /* padding and all */
        move_pixels(along, ORI_PAD, ORI_PAD, in, out, is_backward);
    } else {
        move_pixels(along, image->columns, image->stride, in, out, is_backward);
    }
}

static void move_images(const ori_call *call, bool is_backward) {
    const ori_shape *shape = &call->node->output.shape;
    const ori_tensor *inputs = is_backward ? call->dx : call->x;
    const ori_tensor *outputs = is_backward ? &call->dy : &call->y;
    for (size_t i = 0; i < call->rows; i++) {
        uint64_t stream = ori_random_branch(call->rng_key, call->first_row + i);
        ori_matrix in = ori_get_example(inputs, i);
        ori_matrix out = ori_get_example(outputs, i);
        motion down = draw_motion(call->node, 0, &stream);
        motion across = draw_motion(call->node, 1, &stream);
        for (size_t y = 0; y < shape->sizes[0]; y++) {
            move_line(across, &in, ori_row(&in, find_source(down, y) * shape->sizes[1]),
                      ori_row(&out, y * shape->sizes[1]), is_backward);
        }
    }
    ori_finalize(call->backend, &(is_backward ? inputs : outputs)->matrix);
}

static void forward(const ori_call *call) {
    move_images(call, false);
}

static void backward(const ori_call *call) {
    ori_zero_rows(&call->dx->matrix, 0);
    move_images(call, true);
}

#define AUGMENTATION                                                                               \
    .traits = ORI_KEEPS_LAYOUT | ORI_STOCHASTIC | ORI_IGNORES_INPUT, .input_rank = 3,              \
    .forward = forward, .backward = backward

const ori_operator ori_op_shift = {{"shift",
                                    "In training, moves each image by a random number of pixels.",
                                    ORI_TABLE(shift_options)},
                                   AUGMENTATION};

const ori_operator ori_op_flip = {
    {"flip", "In training, mirrors each image with a probability of one half.",
     ORI_TABLE(flip_options)},
    AUGMENTATION};
