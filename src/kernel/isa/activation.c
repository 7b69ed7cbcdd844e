/* Activations, softmax and dropout, forward and backward. */
#include "kernel/isa/functions.h"
#include "kernel/isa/isa.h"

/* The tanh form of GELU is z * logistic(z * (LINEAR + CUBIC * z^2)). */
#define GELU_LINEAR 1.5957691216F
#define GELU_CUBIC 0.0713548163F

enum {
    TILE_WIDTH = 64
};

INLINE floats value_of(ori_function function, float parameter, floats z) {
    floats density;
    switch (function) {
    case ORI_RELU:
        return at_least(z, splat(0));
    case ORI_LEAKY_RELU:
        return at_least(z, z * parameter);
    case ORI_ELU:
        return choose(z > 0, z, parameter * exponential_minus_one(z));
    case ORI_GELU:
        return z * normal_distribution(z, &density);
    case ORI_GELU_TANH:
        return z * logistic(z * (GELU_LINEAR + GELU_CUBIC * z * z));
    case ORI_SILU:
        return z * logistic(z);
    case ORI_SOFTPLUS:
        return softplus(z);
    case ORI_TANH:
        return hyperbolic_tangent(z);
    case ORI_SIGMOID:
        return logistic(z);
    case ORI_RELU6:
        return clamp(z, 0, 6);
    case ORI_HARDSWISH:
        return z * clamp(z * (1.0F / 6) + 0.5F, 0, 1);
    default:
        return z;
    }
}

/* `saved` is the input z where ori_needs_input says so, and otherwise the output y. */
INLINE floats times_slope(ori_function function, float parameter, floats saved, floats dy) {
    floats z = saved;
    floats y = saved;
    floats gate;
    floats density;
    switch (function) {
    case ORI_RELU:
        return only_if(y > 0, dy);
    case ORI_LEAKY_RELU:
        return choose(y > 0, dy, dy * parameter);
    case ORI_ELU:
        return choose(y > 0, dy, dy * (y + parameter));
    case ORI_GELU:
        gate = normal_distribution(z, &density);
        return dy * (gate + z * density);
    case ORI_GELU_TANH:
        z = clamp(z, -20, 20); /* the slope is flat beyond, and the cube must not overflow */
        gate = logistic(z * (GELU_LINEAR + GELU_CUBIC * z * z));
        return dy * gate * (1 + z * (1 - gate) * (GELU_LINEAR + 3 * GELU_CUBIC * z * z));
    case ORI_SILU:
        gate = logistic(z);
        return dy * gate * (1 + z * (1 - gate));
    case ORI_SOFTPLUS:
        return dy * -exponential_minus_one(-y);
    case ORI_TANH:
        return dy * (1 - y * y);
    case ORI_SIGMOID:
        return dy * y * (1 - y);
    case ORI_RELU6:
        return only_if((y > 0) & (y < 6), dy);
    case ORI_HARDSWISH:
        return only_if(z > -3, choose(z < 3, dy * (z * (1.0F / 3) + 0.5F), dy));
    default:
        return dy;
    }
}

/* The absmax covers z too, so that an infinity cannot hide behind a function that saturates. */
INLINE lane_absmax activate_vector(ori_function function, float parameter, floats z, float *z_out,
                                   float *y, lane_absmax maxima) {
    if (z_out) {
        store(z_out, z);
    }
    floats value = value_of(function, parameter, z);
    store(y, value);
    bool can_exceed_input =
        function == ORI_ELU || function == ORI_SOFTPLUS || function == ORI_SIGMOID;
    return track(can_exceed_input ? track(maxima, value) : maxima, z);
}

INLINE ori_absmax activate(ori_function function, float parameter, ori_matrix z, const float *bias,
                           float *y) {
    lane_absmax maxima = {0};
    size_t width = ori_padded(z.columns);
    bool keep_z = y != z.data;
    if (bias && !keep_z && width == TILE_WIDTH) { /* the usual tile: its bias stays in registers */
        floats biases[TILE_WIDTH / LANES];
        memcpy(biases, bias, sizeof biases);
        for (size_t row = 0; row < z.rows; row++, y += z.stride) {
            FOR_VECTORS(at, TILE_WIDTH,
                        maxima =
                            activate_vector(function, parameter, load(y + at) + biases[at / LANES],
                                            NULL, y + at, maxima));
        }
        return reduce_absmax(maxima);
    }
    for (size_t row = 0; row < z.rows; row++, z.data += z.stride, y += z.stride) {
        FOR_VECTORS(
            at, width,
            maxima = activate_vector(function, parameter,
                                     bias ? load(z.data + at) + load(bias + at) : load(z.data + at),
                                     bias && keep_z ? z.data + at : NULL, y + at, maxima));
    }
    return reduce_absmax(maxima);
}

INLINE ori_absmax activation_backward(ori_function function, float parameter, ori_matrix dy,
                                      const float *saved, float *dz) {
    lane_absmax maxima = {0};
    size_t width = ori_padded(dy.columns);
    for (size_t row = 0; row < dy.rows;
         row++, dy.data += dy.stride, saved += dy.stride, dz += dy.stride) {
        FOR_VECTORS(at, width,
                    maxima =
                        put(dz + at,
                            times_slope(function, parameter, load(saved + at), load(dy.data + at)),
                            maxima));
    }
    return reduce_absmax(maxima);
}

#define CASE(function, loop, ...)                                                                  \
    case function:                                                                                 \
        return loop(function, f.parameter, __VA_ARGS__);

/* Returns loop(function, ...), with the function as a constant. */
#define FOR_THE_FUNCTION(...)                                                                      \
    switch (f.function) {                                                                          \
        CASE(ORI_RELU, __VA_ARGS__)                                                                \
        CASE(ORI_LEAKY_RELU, __VA_ARGS__)                                                          \
        CASE(ORI_ELU, __VA_ARGS__)                                                                 \
        CASE(ORI_GELU, __VA_ARGS__)                                                                \
        CASE(ORI_GELU_TANH, __VA_ARGS__)                                                           \
        CASE(ORI_SILU, __VA_ARGS__)                                                                \
        CASE(ORI_SOFTPLUS, __VA_ARGS__)                                                            \
        CASE(ORI_TANH, __VA_ARGS__)                                                                \
        CASE(ORI_SIGMOID, __VA_ARGS__)                                                             \
        CASE(ORI_RELU6, __VA_ARGS__)                                                               \
        CASE(ORI_HARDSWISH, __VA_ARGS__)                                                           \
    default:                                                                                       \
        CASE(ORI_IDENTITY, __VA_ARGS__)                                                            \
    }

ori_absmax ISA_SYMBOL(activate)(ori_activation f, const ori_matrix *z, const float *bias,
                                float *y){FOR_THE_FUNCTION(activate, *z, bias, y)}

ori_absmax ISA_SYMBOL(activation_backward)(ori_activation f, const ori_matrix *dy,
                                           const float *saved, float *dz) {
    FOR_THE_FUNCTION(activation_backward, *dy, saved, dz)
}

void ISA_SYMBOL(softmax)(const ori_matrix *z, float *p) {
    size_t columns = z->columns;
    size_t width = ori_padded(columns);
    for (size_t row = 0; row < z->rows; row++, p += z->stride) {
        const float *logits = ori_row(z, row);
        floats top = splat(-INFINITY);
        for (size_t at = 0; at < columns; at += LANES) {
            top = at_least(choose(lanes_within(at, columns), load(logits + at), top), top);
        }
        top = lane_max(top);
        floats sum = {0};
        for (size_t at = 0; at < width; at += LANES) {
            floats e = only_if(lanes_within(at, columns), exponential(load(logits + at) - top));
            store(p + at, e);
            sum += e;
        }
        sum = lane_sum(sum);
        for (size_t at = 0; at < columns; at += LANES) {
            store(p + at, load(p + at) / sum);
        }
    }
}

ori_absmax ISA_SYMBOL(softmax_backward)(const ori_matrix *dp, const float *p, float *dz) {
    lane_absmax maxima = {0};
    size_t width = ori_padded(dp->columns);
    for (size_t start = 0; start < dp->rows * dp->stride; start += dp->stride) {
        floats mean = {0};
        for (size_t at = start; at < start + width; at += LANES) {
            mean += load(p + at) * load(dp->data + at);
        }
        mean = lane_sum(mean);
        for (size_t at = start; at < start + width; at += LANES) {
            floats value = load(p + at) * (load(dp->data + at) - mean);
            maxima = put(dz + at, value, maxima);
        }
    }
    return reduce_absmax(maxima);
}

/* Two rounds of multiply and shift over the element's index, each keyed by half of `key`. */
INLINE naturals hash_index(naturals index, uint64_t key) {
    naturals bits = (index + (uint32_t)key) * 0x9E3779B1U;
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    return (bits ^ bits >> 13 ^ (uint32_t)(key >> 32)) * 0xC2B2AE35U;
}

ori_absmax ISA_SYMBOL(drop)(const ori_matrix *from, float *to, float rate, uint64_t key,
                            size_t offset) {
    lane_absmax maxima = {0};
    ori_matrix x = *from;
    size_t width = ori_padded(x.columns);
    int32_t threshold = (int32_t)(rate * 0x1p31F);
    float gain = 1 / (1 - rate);
    for (size_t start = 0; start < x.rows * x.stride; start += x.stride) {
        naturals index = (naturals)LANE_NUMBERS + (uint32_t)(offset + start);
        for (size_t at = start; at < start + width; at += LANES, index += LANES) {
            integers kept = (integers)(hash_index(index, key) >> 1) >= threshold;
            floats value = only_if(kept, load(x.data + at) * gain);
            maxima = put(to + at, value, maxima);
        }
    }
    return reduce_absmax(maxima);
}

ori_absmax ISA_SYMBOL(prelu)(const ori_matrix *matrix, const float *slopes, float *y) {
    ori_matrix x = *matrix;
    lane_absmax maxima = {};
    size_t width = ori_padded(x.columns);
    for (size_t row = 0; row < x.rows; row++, x.data += x.stride, y += x.stride) {
        for (size_t at = 0; at < width; at += LANES) {
            floats z = load(x.data + at);
            maxima = put(y + at, choose(z > 0, z, z * load(slopes + at)), maxima);
        }
    }
    return reduce_absmax(maxima);
}

ori_absmax ISA_SYMBOL(prelu_backward)(const ori_matrix *matrix, const float *slopes,
                                      const float *dy, float *dx, float *slope_gradient) {
    ori_matrix x = *matrix;
    lane_absmax maxima = {};
    size_t width = ori_padded(x.columns);
    for (size_t start = 0; start < x.rows * x.stride; start += x.stride) {
        for (size_t at = 0; at < width; at += LANES) {
            floats z = load(x.data + start + at);
            floats grad = load(dy + start + at);
            if (slope_gradient) {
                store(slope_gradient + at, load(slope_gradient + at) + grad * at_most(z, splat(0)));
            }
            if (dx) {
                maxima =
                    put(dx + start + at, choose(z > 0, grad, grad * load(slopes + at)), maxima);
            }
        }
    }
    return reduce_absmax(maxima);
}
