/* Sliding windows: the patches of a convolution, and pooling. */
#include "kernel/isa/isa.h"

/* A row of the window is `runs` runs of `length` floats, `gap` apart in the padded input. */
typedef struct sweep {
    size_t height, runs, length, gap, line;
} sweep;

/* A copied run may spill over its end, where the next run is still to be written. */
INLINE void move_patch(bool folding, sweep by, float *corner, float *patch) {
    for (size_t y = 0; y < by.height; y++, corner += by.line) {
        float *pixels = corner;
        for (size_t run = 0; run < by.runs; run++, pixels += by.gap, patch += by.length) {
            for (size_t at = 0; at < by.length; at += LANES) {
                if (!folding) {
                    store(patch + at, load(pixels + at));
                } else if (at + LANES <= by.length) {
                    store(pixels + at, load(pixels + at) + load(patch + at));
                } else {
                    store(pixels + at, load(pixels + at) +
                                           only_if(lanes_within(at, by.length), load(patch + at)));
                }
            }
        }
    }
}

INLINE void move_patches(bool folding, sweep by, const ori_window *window, float *padded_input,
                         size_t first, ori_matrix patches) {
    size_t width = window->out[1];
    size_t across = window->stride[1] * window->channels;
    size_t down = window->stride[0] * window->padded[1] * window->channels;
    float *line = padded_input + first / width * down;
    for (size_t x = first % width, left = patches.rows; left; x = 0, line += down) {
        size_t count = ori_min(left, width - x);
        left -= count;
        for (float *corner = line + x * across; count--; corner += across) {
            move_patch(folding, by, corner, patches.data);
            patches.data += patches.stride;
        }
    }
}

INLINE void move(bool folding, const ori_window *window, float *padded_input, size_t first,
                 const ori_matrix *patches) {
    size_t channels = window->channels;
    size_t line = window->dilation[0] * window->padded[1] * channels;
    size_t length = window->size[1] * channels;
    if (window->dilation[1] > 1) {
        sweep by = {window->size[0], window->size[1], channels, window->dilation[1] * channels,
                    line};
        move_patches(folding, by, window, padded_input, first, *patches);
    } else if (window->size[0] == 3 && length == 3) { /* the usual first layer, on grey pixels */
        move_patches(folding, (sweep){3, 1, 3, 0, line}, window, padded_input, first, *patches);
    } else {
        sweep by = {window->size[0], 1, length, 0, line};
        move_patches(folding, by, window, padded_input, first, *patches);
    }
}

void ISA_SYMBOL(unfold)(const ori_window *window, const float *padded_input, size_t first,
                        const ori_matrix *patches) {
    move(false, window, (float *)padded_input, first, patches);
}

void ISA_SYMBOL(fold)(const ori_window *window, float *padded_input, size_t first,
                      const ori_matrix *patches) {
    move(true, window, padded_input, first, patches);
}

/* The part of the image under a pooling window. Sizes are in positions, the others in floats. */
typedef struct cover {
    size_t corner, height, width, line, stride;
} cover;

INLINE size_t clip(const ori_window *window, size_t axis, size_t index, size_t *count) {
    size_t start = index * window->stride[axis];
    size_t end = ori_min(start + window->size[axis] - window->before[axis], window->in[axis]);
    start = ori_max(start, window->before[axis]) - window->before[axis];
    *count = end - start;
    return start;
}

/* `halving` is the usual window: 2 x 2, side by side, and covering the image exactly. */
INLINE cover cover_of(bool halving, const ori_window *window, size_t y, size_t x, size_t stride) {
    cover under = {0, 2, 2, window->in[1] * stride, stride};
    under.corner = halving ? 2 * (y * under.line + x * stride)
                           : clip(window, 0, y, &under.height) * under.line +
                                 clip(window, 1, x, &under.width) * stride;
    return under;
}

INLINE bool is_halving(const ori_window *window) {
    bool halving = true;
    for (size_t axis = 0; axis < 2; axis++) {
        halving &= window->size[axis] == 2 && window->stride[axis] == 2 &&
                   window->before[axis] == 0 && window->in[axis] == 2 * window->out[axis];
    }
    return halving;
}

#define FOR_COVERED(at, under, start)                                                              \
    _Pragma("GCC unroll 2") for (size_t down = 0; down < (under).height; down++)                   \
        _Pragma("GCC unroll 2") for (size_t across = 0, (at) = (start) + down * (under).line;      \
                                     across < (under).width; across++, (at) += (under).stride)

INLINE ori_absmax pool(bool largest, bool halving, ori_window window, ori_matrix x, float *y,
                       float *argmax) {
    lane_absmax maxima = {0};
    float share = 1 / (float)(window.size[0] * window.size[1]);
    for (size_t row = 0, index = 0; row < window.out[0]; row++) {
        for (size_t column = 0; column < window.out[1]; column++, index += x.stride) {
            cover under = cover_of(halving, &window, row, column, x.stride);
            for (size_t channel = 0; channel < ori_padded(x.columns); channel += LANES) {
                floats value = largest ? load(x.data + under.corner + channel) : splat(0);
                floats best_index = {0};
                floats number = {0};
                FOR_COVERED(at, under, under.corner + channel) {
                    floats next = load(x.data + at);
                    best_index = argmax ? choose(next > value, number, best_index) : best_index;
                    value = largest ? at_least(value, next) : value + next;
                    number += 1;
                }
                maxima = put(y + index + channel, largest ? value : value * share, maxima);
                if (argmax) {
                    store(argmax + index + channel, best_index);
                }
            }
        }
    }
    return reduce_absmax(maxima);
}

INLINE ori_absmax pool_backward(bool largest, bool halving, ori_window window, const float *argmax,
                                const float *dy, ori_matrix dx) {
    lane_absmax maxima = {0};
    float share = largest ? 1 : 1 / (float)(window.size[0] * window.size[1]);
    if (!halving) {
        memset(dx.data, 0, dx.rows * dx.stride * sizeof(float));
    }
    for (size_t row = 0, index = 0; row < window.out[0]; row++) {
        for (size_t column = 0; column < window.out[1]; column++, index += dx.stride) {
            cover under = cover_of(halving, &window, row, column, dx.stride);
            for (size_t channel = 0; channel < ori_padded(dx.columns); channel += LANES) {
                floats gradient = load(dy + index + channel) * share;
                floats best_index = largest ? load(argmax + index + channel) : gradient;
                floats number = {0};
                maxima = track(maxima, gradient);
                FOR_COVERED(at, under, under.corner + channel) {
                    floats given = largest ? only_if(best_index == number, gradient) : gradient;
                    number += 1;
                    if (halving) {
                        store(dx.data + at, given);
                    } else {
                        maxima = put(dx.data + at, load(dx.data + at) + given, maxima);
                    }
                }
            }
        }
    }
    return reduce_absmax(maxima);
}

#define FOR_THE_WINDOW(loop, largest, ...)                                                         \
    (is_halving(window) ? loop(largest, true, *window, __VA_ARGS__)                                \
                        : loop(largest, false, *window, __VA_ARGS__))

ori_absmax ISA_SYMBOL(pool)(const ori_window *window, bool largest, const ori_matrix *x, float *y,
                            float *argmax) {
    return !largest ? FOR_THE_WINDOW(pool, false, *x, y, NULL)
           : argmax ? FOR_THE_WINDOW(pool, true, *x, y, argmax)
                    : FOR_THE_WINDOW(pool, true, *x, y, NULL);
}

ori_absmax ISA_SYMBOL(pool_backward)(const ori_window *window, const float *argmax, const float *dy,
                                     const ori_matrix *dx) {
    return argmax ? FOR_THE_WINDOW(pool_backward, true, argmax, dy, *dx)
                  : FOR_THE_WINDOW(pool_backward, false, NULL, dy, *dx);
}
