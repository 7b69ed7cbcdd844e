/* Depthwise convolution. The vectors run along the channels, ORI_PAD of them at a time. */
#include "kernel/isa/isa.h"

static constexpr size_t VECTORS = ORI_PAD / LANES;
static constexpr size_t TILE_PIXELS =
    LANES == 4 ? 2 : 4; /* outputs that share each load of a weight */

typedef struct range {
    size_t first, end;
} range;

/* The indexes i below `count` for which start + i * step lies in the image, on the padded axis. */
INLINE range clip(const ori_window *window, size_t axis, size_t start, size_t step, size_t count) {
    size_t low = window->before[axis];
    size_t high = low + window->in[axis];
    return (range){start >= low ? 0 : ori_divide_round_up(low - start, step),
                   start + (count - 1) * step < high ? count
                   : start < high                    ? ori_divide_round_up(high - start, step)
                                                     : 0};
}

INLINE range clip_taps(const ori_window *window, size_t axis, size_t output) {
    return clip(window, axis, output * window->stride[axis], window->dilation[axis],
                window->size[axis]);
}

/* The coordinate in the image of one tap of an output. */
INLINE size_t locate_tap(const ori_window *window, size_t axis, size_t output, size_t tap) {
    return output * window->stride[axis] + tap * window->dilation[axis] - window->before[axis];
}

/* The taps that lie in the image, for some neighbouring outputs. The steps are in floats. */
typedef struct tile {
    const float *x, *weights; /* at the first of those taps, of the first output */
    size_t height, width;
    size_t x_down, x_across, x_next_output, weights_down, weights_across;
} tile;

INLINE void convolve_vectors(size_t pixels, const tile *taps, size_t channel, float *y,
                             size_t y_stride) {
    floats sums[TILE_PIXELS * VECTORS] = {};
    for (size_t down = 0; down < taps->height; down++) {
        const float *x = taps->x + down * taps->x_down + channel;
        const float *weights = taps->weights + down * taps->weights_down + channel;
        for (size_t across = 0; across < taps->width; across++) {
            UNROLLED
            for (size_t i = 0; i < pixels * VECTORS; i++) {
                size_t at = i % VECTORS * LANES;
                sums[i] += load(weights + at) * load(x + i / VECTORS * taps->x_next_output + at);
            }
            x += taps->x_across;
            weights += taps->weights_across;
        }
    }
    UNROLLED
    for (size_t i = 0; i < pixels * VECTORS; i++) {
        store(y + i / VECTORS * y_stride + channel + i % VECTORS * LANES, sums[i]);
    }
}

INLINE void convolve_tile(size_t pixels, tile taps, ori_matrix y) {
    for (size_t channel = 0; channel < y.columns; channel += ORI_PAD) {
        convolve_vectors(pixels, &taps, channel, y.data, y.stride);
    }
}

static void convolve_row(const ori_depthwise *convolution, size_t row, range columns,
                         ori_matrix y) {
    const ori_window *window = &convolution->window;
    const ori_matrix *x = &convolution->x;
    const ori_matrix *weights = &convolution->weights;
    range down = clip_taps(window, 0, row);
    tile taps = {.x = x->data,
                 .weights = weights->data,
                 .x_down = window->dilation[0] * window->in[1] * x->stride,
                 .x_across = window->dilation[1] * x->stride,
                 .x_next_output = window->stride[1] * x->stride,
                 .weights_down = window->size[1] * weights->stride,
                 .weights_across = weights->stride};
    for (size_t column = columns.first, count; column < columns.end; column += count) {
        range across = clip_taps(window, 1, column);
        taps.height =
            down.first < down.end && across.first < across.end ? down.end - down.first : 0;
        taps.width = across.end - across.first;
        if (taps.height) {
            taps.x = ori_row(x, locate_tap(window, 0, row, down.first) * window->in[1] +
                                    locate_tap(window, 1, column, across.first));
            taps.weights = ori_row(weights, down.first * window->size[1] + across.first);
        }
        bool is_full_tile = across.first == 0 && column + TILE_PIXELS <= columns.end &&
                            clip_taps(window, 1, column + TILE_PIXELS - 1).end == window->size[1];
        if (is_full_tile) {
            convolve_tile(count = TILE_PIXELS, taps, y);
        } else {
            convolve_tile(count = 1, taps, y);
        }
        y.data += count * y.stride;
    }
}

void ISA_SYMBOL(depthwise)(const ori_depthwise *convolution, size_t first, const ori_matrix *y) {
    size_t width = convolution->window.out[1];
    for (size_t done = 0, count; done < y->rows; done += count) {
        size_t column = (first + done) % width;
        count = ori_min(width - column, y->rows - done);
        convolve_row(convolution, (first + done) / width, (range){column, column + count},
                     ori_rows(y, done, count));
    }
}

/* One tap of `count` neighbouring outputs. The offsets are those of the first, in floats. */
typedef struct tap_run {
    size_t count, x_offset, y_offset, weight_offset;
} tap_run;

INLINE void add_tap_gradients(bool is_for_weights, ori_depthwise convolution, tap_run run) {
    size_t stride = convolution.x.stride;
    size_t x_step = convolution.window.stride[1] * stride;
    for (size_t channel = 0; channel < convolution.x.columns; channel += ORI_PAD) {
        floats weights[VECTORS];
        floats sums[VECTORS] = {};
        memcpy(weights, convolution.weights.data + run.weight_offset + channel, sizeof weights);
        for (size_t i = 0; i < run.count; i++) {
            UNROLLED
            for (size_t k = 0; k < VECTORS; k++) {
                size_t at = run.x_offset + i * x_step + channel + k * LANES;
                floats grad =
                    load(convolution.dy + run.y_offset + i * stride + channel + k * LANES);
                if (is_for_weights) {
                    sums[k] += grad * load(convolution.x.data + at);
                } else {
                    store(convolution.dx + at, load(convolution.dx + at) + grad * weights[k]);
                }
            }
        }
        UNROLLED
        for (size_t k = 0; k < (is_for_weights ? VECTORS : 0); k++) {
            float *gradient = convolution.weight_gradient + run.weight_offset + channel + k * LANES;
            store(gradient, load(gradient) + sums[k]);
        }
    }
}

/* The two gradients have loops of their own, so that each has the same bits without the other. */
void ISA_SYMBOL(depthwise_backward)(const ori_depthwise *convolution) {
    const ori_window *window = &convolution->window;
    size_t stride = convolution->x.stride;
    for (size_t row = 0; row < window->out[0]; row++) {
        range taps = clip_taps(window, 0, row);
        for (size_t across = 0; across < window->size[1]; across++) {
            range outputs =
                clip(window, 1, across * window->dilation[1], window->stride[1], window->out[1]);
            for (size_t down = taps.first; outputs.first < outputs.end && down < taps.end; down++) {
                size_t pixel = locate_tap(window, 0, row, down) * window->in[1] +
                               locate_tap(window, 1, outputs.first, across);
                tap_run run = {outputs.end - outputs.first, pixel * stride,
                               (row * window->out[1] + outputs.first) * stride,
                               (down * window->size[1] + across) * convolution->weights.stride};
                if (convolution->dx) {
                    add_tap_gradients(false, *convolution, run);
                }
                if (convolution->weight_gradient) {
                    add_tap_gradients(true, *convolution, run);
                }
            }
        }
    }
}
