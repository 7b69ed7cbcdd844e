/* The reference's layers for ids and sequences. */
#include <math.h>
#include <string.h>

#include "network.h"

static double dot_product(const double *left, const double *right, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += left[i] * right[i];
    }
    return sum;
}

/* A model's own input holds a sequence of ids as steps of one channel. An id is rounded, so that
 * its slope is zero. */
tensor look_up(network *net, const tensor *x) {
    size_t size = (size_t)option_of(net, "size");
    const double *table = take_weights(net, (size_t)option_of(net, "count") * size);
    tensor y = x->rank == 2 ? tensor_like(net, x, size)
                            : tensor_shaped(net, x->rows, 2, (size_t[]){x->channels, size});
    FOR_LINES(&y, row, step) {
        size_t id = (size_t)lround(line_of(x, row, 0)[step]);
        memcpy(line_of(&y, row, step), table + id * size, size * sizeof *table);
    }
    return y;
}

tensor add_positions(network *net, const tensor *x) {
    const double *table = take_weights(net, x->width * x->channels);
    tensor y = tensor_like(net, x, x->channels);
    FOR_LINES(x, row, step) {
        for (size_t i = 0; i < x->channels; i++) {
            line_of(&y, row, step)[i] = line_of(x, row, step)[i] + table[step * x->channels + i];
        }
    }
    return y;
}

tensor pair_up(network *net, const tensor *x) {
    tensor y = tensor_shaped(net, x->rows, 1, (size_t[]){x->width * (x->width - 1) / 2});
    for (size_t row = 0, pair = 0; row < x->rows; row++) {
        for (size_t i = 0; i < x->width; i++) {
            for (size_t k = i + 1; k < x->width; k++, pair++) {
                if (k < x->lengths[row]) {
                    y.values[pair] =
                        dot_product(line_of(x, row, i), line_of(x, row, k), x->channels);
                }
            }
        }
    }
    return y;
}

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

/* `a` and `b` are one unit's gates from the input and from the hidden values, `size` apart. */
static double lstm_unit(const double *a, const double *b, size_t size, double *cell) {
    *cell = logistic(a[size] + b[size]) * *cell +
            logistic(a[0] + b[0]) * tanh(a[2 * size] + b[2 * size]);
    return logistic(a[3 * size] + b[3 * size]) * tanh(*cell);
}

static double gru_unit(const double *a, const double *b, size_t size, double hidden) {
    double keep = logistic(a[size] + b[size]);
    return (1 - keep) * tanh(a[2 * size] + logistic(a[0] + b[0]) * b[2 * size]) + keep * hidden;
}

tensor recur(network *net, const tensor *x) {
    bool lstm = option_is(net, "lstm");
    size_t size = (size_t)option_of(net, "size");
    size_t gates = (lstm ? 4 : 3) * size;
    const double *from_x = take_weights(net, gates * (x->channels + 1));
    const double *from_h = take_weights(net, gates * (size + 1));
    tensor a = affine(net, x, gates, from_x, from_x + gates * x->channels);
    tensor all = tensor_like(net, x, size);
    tensor last = tensor_shaped(net, x->rows, 1, &size);
    tensor cells = tensor_like(net, &last, size);
    double *b = tensor_shaped(net, 1, 1, &gates).values;
    FOR_LINES(x, row, step) {
        double *hidden = line_of(&last, row, 0);
        for (size_t i = 0; i < gates; i++) {
            b[i] = dot_product(from_h + i * size, hidden, size) + from_h[gates * size + i];
        }
        for (size_t i = 0; i < size; i++) {
            const double *own = line_of(&a, row, step) + i;
            hidden[i] = lstm ? lstm_unit(own, b + i, size, line_of(&cells, row, 0) + i)
                             : gru_unit(own, b + i, size, hidden[i]);
        }
        memcpy(line_of(&all, row, step), hidden, size * sizeof *hidden);
    }
    return option_is(net, "output=all") ? all : last;
}

tensor attend(network *net, const tensor *x) {
    size_t channels = x->channels;
    size_t size = channels / (size_t)option_of(net, "heads");
    bool causal = option_is(net, "causal=true");
    const double *inward = take_weights(net, 3 * channels * (channels + 1));
    const double *outward = take_weights(net, channels * (channels + 1));
    tensor all = affine(net, x, 3 * channels, inward, inward + 3 * channels * channels);
    tensor mixed = tensor_like(net, x, channels);
    FOR_LINES(x, row, step) {
        for (size_t head = 0; head < channels; head += size) {
            const double *query = line_of(&all, row, step) + head;
            double *out = line_of(&mixed, row, step) + head;
            double total = 0;
            for (size_t other = 0; other < (causal ? step + 1 : x->lengths[row]); other++) {
                const double *key = line_of(&all, row, other) + channels + head;
                double weight = exp(dot_product(query, key, size) / sqrt((double)size));
                total += weight;
                for (size_t i = 0; i < size; i++) {
                    out[i] += weight * key[channels + i];
                }
            }
            for (size_t i = 0; i < size; i++) {
                out[i] /= total;
            }
        }
    }
    return affine(net, &mixed, channels, outward, outward + channels * channels);
}
