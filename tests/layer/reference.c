/* A new layer or loss needs a function and a table row here. Its gradients are then checked in
 * every position and at every size. */
#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "catalog.h"
#include "support/support.h"

static void dense(const reference_setting *setting, const double *x, double *y) {
    size_t matrix = setting->inputs * setting->outputs;
    for (size_t j = 0; j < setting->outputs; j++) {
        double sum = setting->weight_count > matrix ? setting->weights[matrix + j] : 0;
        for (size_t i = 0; i < setting->inputs; i++) {
            sum += setting->weights[j * setting->inputs + i] * x[i];
        }
        y[j] = sum;
    }
}

static void dropout(const reference_setting *setting, const double *x, double *y) {
    for (size_t i = 0; i < setting->inputs; i++) {
        y[i] = setting->observed[i] == 0 ? 0 : x[i] / (1 - setting->option);
    }
}

static void softmax(const reference_setting *setting, const double *x, double *y) {
    double sum = 0;
    for (size_t i = 0; i < setting->inputs; i++) {
        y[i] = exp(x[i]);
        sum += y[i];
    }
    for (size_t i = 0; i < setting->inputs; i++) {
        y[i] /= sum;
    }
}

static void gelu(const reference_setting *setting, const double *x, double *y) {
    bool approximate = strstr(setting->spec, "tanh") != NULL;
    for (size_t i = 0; i < setting->inputs; i++) {
        double cubic = x[i] + 0.044715 * x[i] * x[i] * x[i];
        y[i] = x[i] / 2 * (1 + (approximate ? tanh(sqrt(2 / M_PI) * cubic) : erf(x[i] / M_SQRT2)));
    }
}

static double leaky_relu(double x, double slope) {
    return x > 0 ? x : slope * x;
}

static double elu(double x, double alpha) {
    return x > 0 ? x : alpha * expm1(x);
}

static double sigmoid(double x, double option) {
    (void)option;
    return 1 / (1 + exp(-x));
}

static double silu(double x, double option) {
    return x * sigmoid(x, option);
}

static double softplus(double x, double option) {
    (void)option;
    return log1p(exp(x));
}

static double hyperbolic_tangent(double x, double option) {
    (void)option;
    return tanh(x);
}

static double relu6(double x, double) {
    return fmin(fmax(x, 0), 6);
}

static double hardswish(double x, double option) {
    return x * relu6(x + 3, option) / 6;
}

const reference_layer reference_layers[] = {
    {"dense", {"dense(19)", "dense(67, bias=false)"}, .row = dense},
    {"dropout", {"dropout", "dropout(0.2)", "dropout(0)"}, "rate", .row = dropout},
    {"relu", {"relu"}, .kinked = true, .each = leaky_relu},
    {"leaky_relu", {"leaky_relu", "leaky_relu(0.3)"}, "slope", .kinked = true, .each = leaky_relu},
    {"elu", {"elu", "elu(0.4)"}, "alpha", .kinked = true, .each = elu},
    {"gelu", {"gelu", "gelu(approximate=tanh)"}, .row = gelu},
    {"silu", {"silu"}, .each = silu},
    {"softplus", {"softplus"}, .each = softplus},
    {"tanh", {"tanh"}, .each = hyperbolic_tangent},
    {"sigmoid", {"sigmoid"}, .each = sigmoid},
    {"relu6", {"relu6"}, .kinked = true, .each = relu6},
    {"hardswish", {"hardswish"}, .each = hardswish},
    {"softmax", {"softmax"}, .row = softmax},
    {NULL},
};

static double mse(const reference_setting *setting, const double *y, const double *target) {
    double sum = 0;
    for (size_t i = 0; i < setting->inputs; i++) {
        sum += (y[i] - target[i]) * (y[i] - target[i]);
    }
    return sum / (double)setting->inputs;
}

static double mae(const reference_setting *setting, const double *y, const double *target) {
    double sum = 0;
    for (size_t i = 0; i < setting->inputs; i++) {
        sum += fabs(y[i] - target[i]);
    }
    return sum / (double)setting->inputs;
}

static double huber(const reference_setting *setting, const double *y, const double *target) {

    double sum = 0;
    for (size_t i = 0; i < setting->inputs; i++) {
        double delta = setting->option * (setting->spreads ? setting->spreads[i] : 1);
        double error = fabs(y[i] - target[i]);
        sum += error <= delta ? error * error / 2 : delta * (error - delta / 2);
    }
    return sum / (double)setting->inputs;
}

static double cross_entropy(const reference_setting *setting, const double *y,
                            const double *target) {
    double smoothing = setting->option;
    double uniform = setting->yes_no ? 0.5 : 1 / (double)setting->inputs;
    double sum = 0;
    for (size_t i = 0; i < setting->inputs; i++) {
        double share = (1 - smoothing) * target[i] + smoothing * uniform;
        sum -= share * log(y[i]) + (setting->yes_no ? (1 - share) * log1p(-y[i]) : 0);
    }
    return sum;
}

const reference_loss reference_losses[] = {
    {"mse", {"mse"}, .row = mse},
    {"mae", {"mae"}, .kinked = true, .row = mae},
    {"huber", {"huber(delta=1)", "huber(delta=0.3)"}, "delta", .row = huber},
    {"cross_entropy",
     {"cross_entropy(label_smoothing=0)", "cross_entropy(label_smoothing=0.2)"},
     "label_smoothing",
     .probabilities = true,
     .row = cross_entropy},
    {NULL},
};

const reference_layer *find_reference_layer(const char *spec) {
    for (const reference_layer *layer = reference_layers; layer->kind; layer++) {
        if (spec_is_kind(spec, layer->kind)) {
            return layer;
        }
    }
    return NULL;
}

const reference_loss *find_reference_loss(const char *spec) {
    for (const reference_loss *loss = reference_losses; loss->kind; loss++) {
        if (spec_is_kind(spec, loss->kind)) {
            return loss;
        }
    }
    return NULL;
}

double reference_option(const char *spec, const char *key) {
    if (!key) {
        return 0;
    }
    const char *place = strstr(spec, key);
    assert_non_null(place);
    return place ? strtod(place + strlen(key) + 1, NULL) : NAN;
}
