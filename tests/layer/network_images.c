/* The reference's windows, shapes and norms. */
#include <math.h>
#include <string.h>

#include "network.h"

typedef struct window {
    size_t size[2], stride[2], dilation[2], before[2],
        padding[2]; /* `padding` is that of both sides */
} window;

static void read_pair(const network *net, const tensor *x, const char *key, size_t pair[2]) {
    size_t sizes[3] = {0};
    if (option_is(net, key)) {
        size_t count = sizes_of(net, key, sizes);
        pair[0] = x->rank == 3 ? sizes[0] : pair[0];
        pair[1] = sizes[count - 1];
    }
}

static window read_window(const network *net, const tensor *x, const char *size) {
    window by = {{1, 1}, {1, 1}, {1, 1}};
    read_pair(net, x, size, by.size);
    read_pair(net, x, "stride", by.stride);
    read_pair(net, x, "dilation", by.dilation);
    read_pair(net, x, "padding", by.before);
    size_t after[2] = {by.before[0], by.before[1]};
    read_pair(net, x, "padding_end", after);
    for (size_t axis = 0; axis < 2; axis++) {
        by.padding[axis] = by.before[axis] + after[axis];
        if (option_is(net, "same") || option_is(net, "causal")) {
            by.padding[axis] = (by.size[axis] - 1) * by.dilation[axis];
            by.before[axis] = by.padding[axis] / (option_is(net, "same") ? 2 : 1);
        }
    }
    return by;
}

static size_t places_along(const window *by, size_t axis, size_t extent) {
    size_t span = (by->size[axis] - 1) * by->dilation[axis] + 1;
    size_t framed = extent + by->padding[axis];
    return framed < span ? 1 : (framed - span) / by->stride[axis] + 1;
}

static tensor slide(network *net, const tensor *x, const window *by, size_t channels) {
    tensor shape = *x;
    shape.height = places_along(by, 0, x->height);
    shape.width = places_along(by, 1, x->width);
    for (size_t row = 0; row < x->rows; row++) {
        shape.lengths[row] = shape.height * places_along(by, 1, x->lengths[row] / x->height);
    }
    return tensor_like(net, &shape, channels);
}

/* The pixel under one tap of the window, or NULL outside the image. Negative places wrap. */
static const double *pixel_under(const tensor *x, const window *by, size_t row, size_t place,
                                 size_t tap) {
    size_t width = places_along(by, 1, x->width);
    size_t down =
        place / width * by->stride[0] + tap / by->size[1] * by->dilation[0] - by->before[0];
    size_t across =
        place % width * by->stride[1] + tap % by->size[1] * by->dilation[1] - by->before[1];
    bool inside =
        down < x->height && across < x->width && down * x->width + across < x->lengths[row];
    return inside ? line_of(x, row, down * x->width + across) : NULL;
}

tensor convolve(network *net, const tensor *x) {
    window by = read_window(net, x, "kernel");
    size_t taps = by.size[0] * by.size[1];
    tensor y = slide(net, x, &by, (size_t)option_of(net, "filters"));
    size_t groups = option_is(net, "groups") ? (size_t)option_of(net, "groups") : 1;
    size_t channels = x->channels / groups;
    const double *weight = take_weights(net, y.channels * channels * taps);
    const double *bias = option_is(net, "bias=true") ? take_weights(net, y.channels) : NULL;
    FOR_LINES(&y, row, place) {
        double *out = line_of(&y, row, place);
        if (bias) {
            memcpy(out, bias, y.channels * sizeof *out);
        }
        for (size_t tap = 0; tap < taps; tap++) {
            const double *pixel = pixel_under(x, &by, row, place, tap);
            for (size_t i = 0; pixel && i < channels; i++) {
                for (size_t filter = 0; filter < y.channels; filter++) {
                    out[filter] += weight[(filter * channels + i) * taps + tap] *
                                   pixel[filter * groups / y.channels * channels + i];
                }
            }
        }
    }
    return y;
}

tensor convolve_transposed(network *net, const tensor *x) {
    window by = read_window(net, x, "kernel");
    size_t taps = by.size[0] * by.size[1];
    size_t sizes[3] = {0, 0, (size_t)option_of(net, "filters")};
    read_pair(net, x, "output_padding", sizes);
    for (size_t axis = 0; axis < 2; axis++) {
        sizes[axis] += ((axis ? x->width : x->height) - 1) * by.stride[axis] +
                       (by.size[axis] - 1) * by.dilation[axis] + 1 - by.padding[axis];
    }
    tensor y = tensor_shaped(net, x->rows, 3, sizes);
    const double *weight = take_weights(net, x->channels * y.channels * taps);
    if (option_is(net, "bias=true")) {
        const double *bias = take_weights(net, y.channels);
        FOR_LINES(&y, row, position) {
            memcpy(line_of(&y, row, position), bias, y.channels * sizeof *bias);
        }
    }
    FOR_LINES(x, row, position) {
        size_t grid_index =
            position / x->width * places_along(&by, 1, y.width) + position % x->width;
        for (size_t tap = 0; tap < taps; tap++) {
            double *out = (double *)pixel_under(&y, &by, row, grid_index, tap);
            for (size_t i = 0; out && i < x->channels * y.channels; i++) {
                out[i % y.channels] +=
                    weight[i * taps + tap] * line_of(x, row, position)[i / y.channels];
            }
        }
    }
    return y;
}

/* The weight of one of `count` inputs in an output, along an axis. */
static double get_upsampling_weight(const network *net, size_t factor, size_t count, size_t input,
                                    size_t output) {
    double source = fmin(fmax(((double)output + 0.5) / (double)factor - 0.5, 0), (double)count - 1);
    return option_is(net, "bilinear") ? fmax(0, 1 - fabs(source - (double)input))
                                      : output / factor == input;
}

tensor upsample(network *net, const tensor *x) {
    size_t factor[2] = {1, 1};
    read_pair(net, x, "factor", factor);
    tensor shape = *x;
    shape.height *= factor[0];
    shape.width *= factor[1];
    for (size_t row = 0; row < x->rows; row++) {
        shape.lengths[row] *= factor[0] * factor[1];
    }
    tensor y = tensor_like(net, &shape, x->channels);
    FOR_LINES(&y, row, position) {
        for (size_t from = 0; from < x->lengths[row]; from++) {
            double weight = get_upsampling_weight(net, factor[0], x->height, from / x->width,
                                                  position / y.width) *
                            get_upsampling_weight(net, factor[1], x->lengths[row] / x->height,
                                                  from % x->width, position % y.width);
            for (size_t i = 0; weight > 0 && i < x->channels; i++) {
                line_of(&y, row, position)[i] += weight * line_of(x, row, from)[i];
            }
        }
    }
    return y;
}

static void pool_pixel(network *net, bool largest, double share, bool first, const double *pixel,
                       double *out, size_t channels) {
    for (size_t i = 0; i < channels; i++) {
        note_kink(net, largest && !first ? pixel[i] - out[i] : 0);
        out[i] = !largest ? out[i] + pixel[i] * share : first ? pixel[i] : fmax(out[i], pixel[i]);
    }
}

tensor pool_windows(network *net, const tensor *x) {
    window by = read_window(net, x, "size");
    size_t taps = by.size[0] * by.size[1];
    bool largest = option_is(net, "max");
    tensor y = slide(net, x, &by, x->channels);
    FOR_LINES(&y, row, place) {
        for (size_t tap = 0, seen = 0; tap < taps; tap++) {
            const double *pixel = pixel_under(x, &by, row, place, tap);
            if (pixel) {
                pool_pixel(net, largest, 1 / (double)taps, seen++ == 0, pixel,
                           line_of(&y, row, place), y.channels);
            }
        }
    }
    return y;
}

tensor pool_globally(network *net, const tensor *x) {
    bool largest = option_is(net, "max");
    tensor y = tensor_shaped(net, x->rows, 1, &x->channels);
    FOR_LINES(x, row, position) {
        pool_pixel(net, largest, 1 / (double)x->lengths[row], position == 0,
                   line_of(x, row, position), line_of(&y, row, 0), y.channels);
    }
    return y;
}

tensor rearrange(network *net, const tensor *x) {
    size_t sizes[3] = {positions_of(x) * x->channels};
    size_t rank = option_is(net, "reshape") ? sizes_of(net, "size", sizes) : 1;
    bool turns = option_is(net, "order=channels");
    tensor y = tensor_shaped(net, x->rows, rank, sizes);
    FOR_LINES(x, row, position) {
        for (size_t i = 0; i < x->channels; i++) {
            size_t listed = turns ? i * positions_of(x) + position : position * x->channels + i;
            size_t place = listed % positions_of(&y) * y.channels + listed / positions_of(&y);
            line_of(&y, row, 0)[turns ? place : listed] = line_of(x, row, position)[i];
        }
    }
    return y;
}

/* `motion` is a shift of motion - reach pixels or, with no reach, whether to mirror. */
static size_t moved(size_t index, size_t extent, size_t reach, size_t motion) {
    if (!reach) {
        return motion ? extent - 1 - index : index;
    }
    size_t place = index + motion < reach ? 0 : index + motion - reach;
    return place < extent ? place : extent - 1;
}

static bool move_image(const tensor *x, size_t row, size_t reach, const size_t motion[2],
                       const float *observed, double *out) {
    for (size_t position = 0; position < positions_of(x); position++) {
        size_t down = moved(position / x->width, x->height, reach, motion[0]);
        size_t across = moved(position % x->width, x->width, reach, motion[1]);
        for (size_t i = 0; i < x->channels; i++) {
            *out = line_of(x, row, down * x->width + across)[i];
            if (fabs(*out++ - *observed++) > 1e-4) {
                return false;
            }
        }
    }
    return true;
}

/* Tries each motion that the layer may make, until one gives the library's image. */
tensor move_pixels(network *net, const tensor *x) {
    if (!net->training) {
        return *x;
    }
    size_t reach = option_is(net, "shift") ? (size_t)option_of(net, "pixels") : 0;
    size_t downs = 2 * reach + 1 + option_is(net, "up_down");
    size_t acrosses = 2 * reach + 1 + option_is(net, "left_right");
    tensor y = tensor_like(net, x, x->channels);
    for (size_t row = 0; row < x->rows; row++) {
        double *out = line_of(&y, row, 0);
        size_t tried = 0;
        while (!move_image(x, row, reach, (size_t[]){tried / acrosses, tried % acrosses},
                           net->observed[net->layer] + (out - y.values), out)) {
            assert_true(++tried < downs * acrosses);
        }
    }
    return y;
}

tensor normalise_batch(network *net, const tensor *x) {
    size_t channels = x->channels;
    const double *weights = take_weights(net, 4 * channels + 1);
    double eps = option_of(net, "eps");
    double lines = 0;
    FOR_LINES(x, row, position) {
        lines++;
    }
    bool running = !net->training || lines == 1 || nn_model_is_frozen(net->model, net->layer);
    tensor y = tensor_like(net, x, channels);
    for (size_t i = 0; i < channels; i++) {
        double mean = 0;
        double variance = 0;
        FOR_LINES(x, row, position) {
            mean += line_of(x, row, position)[i] / lines;
        }
        FOR_LINES(x, row, position) {
            double offset = line_of(x, row, position)[i] - mean;
            variance += offset * offset / lines;
        }
        mean = running ? weights[2 * channels + i] : mean;
        double gain = weights[i] / sqrt((running ? weights[3 * channels + i] : variance) + eps);
        FOR_LINES(x, row, position) {
            line_of(&y, row, position)[i] =
                (line_of(x, row, position)[i] - mean) * gain + weights[channels + i];
        }
    }
    return y;
}

tensor normalise_lines(network *net, const tensor *x) {
    size_t channels = x->channels;
    bool centers = option_is(net, "layer_norm");
    const double *weights = take_weights(net, (centers ? 2 : 1) * channels);
    double eps = option_of(net, "eps");
    tensor y = tensor_like(net, x, channels);
    FOR_LINES(x, row, position) {
        const double *in = line_of(x, row, position);
        double *out = line_of(&y, row, position);
        double mean = 0;
        double variance = 0;
        for (size_t i = 0; centers && i < channels; i++) {
            mean += in[i] / (double)channels;
        }
        for (size_t i = 0; i < channels; i++) {
            variance += (in[i] - mean) * (in[i] - mean) / (double)channels;
        }
        for (size_t i = 0; i < channels; i++) {
            out[i] = (in[i] - mean) / sqrt(variance + eps) * weights[i] +
                     (centers ? weights[channels + i] : 0);
        }
    }
    return y;
}

tensor normalise_groups(network *net, const tensor *x) {
    size_t channels = x->channels;
    size_t groups = (size_t)option_of(net, "groups");
    size_t size = channels / groups;
    const double *weights = take_weights(net, 2 * channels);
    double eps = option_of(net, "eps");
    tensor y = tensor_like(net, x, channels);
    for (size_t index = 0; index < x->rows * groups; index++) {
        size_t row = index / groups;
        size_t first = index % groups * size;
        size_t count = x->lengths[row] * size;
        double mean = 0;
        double variance = 0;
        for (size_t i = 0; i < count; i++) {
            mean += line_of(x, row, i / size)[first + i % size] / (double)count;
        }
        for (size_t i = 0; i < count; i++) {
            variance += pow(line_of(x, row, i / size)[first + i % size] - mean, 2) / (double)count;
        }
        for (size_t i = 0; i < count; i++) {
            size_t channel = first + i % size;
            double unit = (line_of(x, row, i / size)[channel] - mean) / sqrt(variance + eps);
            line_of(&y, row, i / size)[channel] =
                unit * weights[channel] + weights[channels + channel];
        }
    }
    return y;
}
