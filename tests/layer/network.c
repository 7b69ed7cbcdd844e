/* Each layer in a pattern of test_networks.c needs a row in the table here. */
#include "network.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "catalog.h"
#include "reference.h"
#include "rig.h"

typedef struct block {
    struct block *next;
    double values[];
} block;

tensor tensor_like(network *net, const tensor *x, size_t channels) {
    block *made = zeroed(1, sizeof *made + x->rows * positions_of(x) * channels * sizeof(double));
    made->next = net->blocks;
    net->blocks = made;
    tensor y = *x;
    y.channels = channels;
    y.values = made->values;
    return y;
}

tensor tensor_shaped(network *net, size_t rows, size_t rank, const size_t *sizes) {
    tensor shape = {rows, rank, rank == 3 ? sizes[0] : 1, rank > 1 ? sizes[rank - 2] : 1};
    for (size_t row = 0; row < rows; row++) {
        shape.lengths[row] = positions_of(&shape);
    }
    return tensor_like(net, &shape, sizes[rank - 1]);
}

void network_release(network *net) {
    while (net->blocks) {
        block *first = net->blocks;
        net->blocks = first->next;
        free(first);
    }
}

double option_of(const network *net, const char *key) {
    return reference_option(net->spec, key);
}

bool option_is(const network *net, const char *text) {
    return strstr(net->spec, text) != NULL;
}

size_t sizes_of(const network *net, const char *key, size_t sizes[3]) {
    char *at = strstr(net->spec, key) + strlen(key);
    size_t count = 0;
    do {
        sizes[count++] = strtoul(at + 1, &at, 10);
    } while (*at == 'x');
    return count;
}

const double *take_weights(network *net, size_t count) {
    net->next_weight += count;
    return net->next_weight - count;
}

void note_kink(network *net, double distance) {
    if (distance != 0 && fabs(distance) < net->kink) {
        net->kink = fabs(distance);
    }
}

tensor affine(network *net, const tensor *x, size_t outputs, const double *weight,
              const double *bias) {
    if (!weight) {
        abort();
    }
    tensor y = tensor_like(net, x, outputs);
    FOR_LINES(x, row, position) {
        const double *line = line_of(x, row, position);
        for (size_t j = 0; j < outputs; j++) {
            double sum = bias ? bias[j] : 0;
            for (size_t i = 0; i < x->channels; i++) {
                sum += weight[j * x->channels + i] * line[i];
            }
            line_of(&y, row, position)[j] = sum;
        }
    }
    return y;
}

static tensor dense(network *net, const tensor *x) {
    size_t size = (size_t)option_of(net, "size");
    const double *weight = take_weights(net, size * x->channels);
    return affine(net, x, size, weight,
                  option_is(net, "bias=true") ? take_weights(net, size) : NULL);
}

static tensor keep_columns(network *net, const tensor *x) {
    if (option_is(net, "identity")) {
        return *x;
    }
    tensor y = tensor_like(net, x, (size_t)option_of(net, "count"));
    size_t from = (size_t)option_of(net, "from");
    FOR_LINES(x, row, position) {
        memcpy(line_of(&y, row, position), line_of(x, row, position) + from,
               y.channels * sizeof(double));
    }
    return y;
}

static tensor add_waves(network *net, const tensor *x) {
    size_t count = (size_t)option_of(net, "count");
    size_t pairs = count * (size_t)option_of(net, "columns");
    double highest = option_of(net, "highest");
    tensor y = tensor_like(net, x, x->channels + 2 * pairs);
    FOR_LINES(x, row, position) {
        const double *in = line_of(x, row, position);
        double *out = memcpy(line_of(&y, row, position), in, x->channels * sizeof *in);
        for (size_t i = 0; i < pairs; i++) {
            double frequency = pow(highest, (double)(i % count) / fmax(1, (double)count - 1));
            double height = 0.12 / pow(frequency, 0.75);
            out[x->channels + 2 * i] = height * sin(frequency * in[i / count]);
            out[x->channels + 2 * i + 1] = height * cos(frequency * in[i / count]);
        }
    }
    return y;
}

static tensor apply_prelu(network *net, const tensor *x) {
    size_t count = option_is(net, "per_channel=true") ? x->channels : 1;
    const double *slopes = take_weights(net, count);
    tensor y = tensor_like(net, x, x->channels);
    FOR_LINES(x, row, position) {
        for (size_t i = 0; i < x->channels; i++) {
            double value = line_of(x, row, position)[i];
            note_kink(net, value);
            line_of(&y, row, position)[i] = value > 0 ? value : value * slopes[i % count];
        }
    }
    return y;
}

/* A layer of reference.c, at each position. Dropout must stand outside any block. */
static tensor on_each_line(network *net, const tensor *x) {
    const reference_layer *layer = find_reference_layer(net->spec);
    if (!layer) {
        fail_msg("%s has no reference", net->spec);
    }
    if (!layer || (!net->training && option_is(net, "dropout"))) {
        return *x;
    }
    tensor y = tensor_like(net, x, x->channels);
    reference_setting setting = {net->spec, option_of(net, layer->option), x->channels};
    FOR_LINES(x, row, position) {
        const double *in = line_of(x, row, position);
        double *out = line_of(&y, row, position);
        for (size_t i = 0; layer->each && i < x->channels; i++) {
            note_kink(net, layer->kinked ? in[i] : 0);
            out[i] = layer->each(in[i], setting.option);
        }
        if (layer->row) {
            bool masks = spec_is_kind(net->spec, "dropout");
            setting.observed = masks ? net->observed[net->layer] + (out - y.values) : NULL;
            layer->row(&setting, in, out);
        }
    }
    return y;
}

static const struct {
    const char *kind;
    network_layer *run;
} kinds[] = {
    {"dense", dense},
    {"columns", keep_columns},
    {"identity", keep_columns},
    {"waves", add_waves},
    {"conv1d", convolve},
    {"conv2d", convolve},
    {"conv_transpose2d", convolve_transposed},
    {"upsample", upsample},
    {"prelu", apply_prelu},
    {"max_pool", pool_windows},
    {"avg_pool", pool_windows},
    {"global_max_pool", pool_globally},
    {"global_avg_pool", pool_globally},
    {"flatten", rearrange},
    {"reshape", rearrange},
    {"shift", move_pixels},
    {"flip", move_pixels},
    {"batch_norm", normalise_batch},
    {"layer_norm", normalise_lines},
    {"rms_norm", normalise_lines},
    {"group_norm", normalise_groups},
    {"embedding", look_up},
    {"positions", add_positions},
    {"dot", pair_up},
    {"lstm", recur},
    {"gru", recur},
    {"attention", attend},
};

static tensor join(network *net, const tensor *left, const tensor *right, bool adds) {
    tensor y = tensor_like(net, left, left->channels + (adds ? 0 : right->channels));
    y.rank = left->rank == right->rank ? y.rank : 1;
    FOR_LINES(left, row, position) {
        double *out = line_of(&y, row, position);
        memcpy(out, line_of(left, row, position), left->channels * sizeof(double));
        for (size_t i = 0; i < right->channels; i++) {
            out[y.channels - right->channels + i] += line_of(right, row, position)[i];
        }
    }
    return y;
}

static tensor multiply(network *net, const tensor *left, const tensor *right) {
    tensor y = tensor_like(net, left, left->channels);
    FOR_LINES(left, row, position) {
        for (size_t i = 0; i < y.channels; i++) {
            line_of(&y, row, position)[i] =
                line_of(left, row, position)[i] * line_of(right, row, position)[i];
        }
    }
    return y;
}

static tensor run_layers(network *net, const char **at, tensor x);

static tensor run_block(network *net, const char **at, const tensor *x) {
    bool adds = spec_is_kind(*at, "residual");
    bool multiplies = spec_is_kind(*at, "multiply");
    *at = strchr(*at, '(') + 1;
    tensor y = run_layers(net, at, *x);
    if (adds && **at == ')') {
        y = join(net, &y, x, true);
    }
    while (*(*at)++ == ',') {
        tensor branch = run_layers(net, at, *x);
        y = multiplies ? multiply(net, &y, &branch) : join(net, &y, &branch, adds);
    }
    return y;
}

static tensor run_layer(network *net, const char **at, const tensor *x) {
    size_t length = strcspn(*at, " (),");
    length = (*at)[length] == '(' ? strcspn(*at, ")") + 1 : length;
    (void)snprintf(net->spec, sizeof net->spec, "%.*s", (int)length, *at);
    *at += length;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (spec_is_kind(net->spec, kinds[i].kind)) {
            return kinds[i].run(net, x);
        }
    }
    return on_each_line(net, x);
}

static tensor run_layers(network *net, const char **at, tensor x) {
    while (!strchr(",)", **at)) {
        *at += **at == ' ';
        x = (spec_is_structural(*at) ? run_block : run_layer)(net, at, &x);
    }
    return x;
}

const tensor *network_run(network *net, const tensor *inputs) {
    network_release(net);
    net->next_weight = net->weights;
    net->kink = INFINITY;
    const tensor *x = inputs;
    for (net->layer = 0; net->layer < nn_model_layers(net->model); net->layer++) {
        const char *spec = nn_model_layer_spec(net->model, net->layer);
        net->outputs[net->layer] = run_layers(net, &spec, *x);
        x = &net->outputs[net->layer];
    }
    return x;
}
