#include "kinds.h"

#include <stdio.h>
#include <string.h>

#define HEAD " dense(3) softmax"

const char *const layer_kinds[] = {
    "input(4) dense(5, init=lecun)" HEAD,
    "input(4) dropout(0.25)" HEAD,
    "input(4) relu" HEAD,
    "input(4) leaky_relu(0.125)" HEAD,
    "input(4) elu(1.5)" HEAD,
    "input(4) gelu" HEAD,
    "input(4) silu" HEAD,
    "input(4) softplus" HEAD,
    "input(4) tanh" HEAD,
    "input(4) sigmoid" HEAD,
    "input(4) softmax" HEAD,
    "input(5x2) conv1d(3, padding=same) global_avg_pool" HEAD,
    "input(4x3x2) conv2d(3, kernel=2) flatten" HEAD,
    "input(4x2x2) max_pool flatten" HEAD,
    "input(4x2x2) avg_pool flatten" HEAD,
    "input(4x3) global_max_pool" HEAD,
    "input(4x3) global_avg_pool" HEAD,
    "input(6) reshape(2x3) flatten(channels)" HEAD,
    "input(5) columns(4)" HEAD,
    "input(4) batch_norm(momentum=0.25, eps=0.001)" HEAD,
    "input(4) layer_norm(eps=0.001)" HEAD,
    "input(4) residual(dense(4) tanh)" HEAD,
    "input(4) parallel(dense(2), identity)" HEAD,
    "input(4) embedding(3, count=11, spread=0.5) global_avg_pool" HEAD,
    "input(4x2) positions(0.25)" HEAD,
    "input(6) reshape(3x2) dot" HEAD,
    "input(4x2) lstm(3)" HEAD,
    "input(4x2) gru(3, output=all)" HEAD,
    "input(3x4) attention(2) global_avg_pool" HEAD,
    "input(3x3x2) shift(1) flatten" HEAD,
    "input(2x3x2) flip flatten" HEAD,
    "input(4) waves(2, highest=2.5)" HEAD,
    "input(4) relu6" HEAD,
    "input(4) hardswish" HEAD,
    "input(4) multiply(dense(3) sigmoid, dense(3))" HEAD,
    "input(4) as(skip) dense(4) tanh parallel(identity, from(skip))" HEAD,
    "input(4) dense(4) tanh reuse(0)" HEAD,
    "input(4) prelu(per_channel=true, slope=0.125)" HEAD,
    "input(4) rms_norm(eps=0.001)" HEAD,
    "input(3x4) group_norm(2, eps=0.001) flatten" HEAD,
    "input(2x2x2) upsample(2x1, mode=bilinear) flatten" HEAD,
    "input(2x2x2) conv_transpose2d(2, stride=2, padding=1, output_padding=0x1) flatten" HEAD,
    "input(3x3x4) conv2d(2, kernel=2, groups=2) flatten" HEAD,
    "input(5x2) conv1d(2, padding=causal, groups=2) global_avg_pool" HEAD,
};

const char *const optimizer_kinds[] = {
    "sgd(0.05, momentum=0.5, nesterov=true, schedule=step(every=3, factor=0.5))",
    "adam(0.01, clip_norm=0.5, schedule=constant(warmup=2))",
    "adamw(0.01, weight_decay=0.125, schedule=cosine(steps=12, end=0.25))",
    "rmsprop(0.005, momentum=0.5, schedule=linear(steps=12, end=0.25))",
    "adagrad(0.05, weight_decay=0.01)",
    "gd(0.05, l2=0.01)",
    "cg(l2=0.01)",
    "bfgs(l2=0.01)",
    "lbfgs(l2=0.01, memory=2)",
};

const char *const loss_kinds[] = {"mse", "mae", "huber(0.75)",
                                  "cross_entropy(label_smoothing=0.05)"};

bool is_noisy(const char *spec) {
    return strstr(spec, "dropout") || strstr(spec, "shift") || strstr(spec, "flip");
}

size_t optimizers_for(const char *spec) {
    return is_noisy(spec) || strstr(spec, "batch_norm") ? STEPPING_OPTIMIZERS : OPTIMIZER_KINDS;
}

const char *fit_options(size_t optimizer, size_t batch, const char *rest) {
    static char options[256];
    snprintf(options, sizeof options, "optimizer=%s, batch=%zu, progress_every=1, %s",
             optimizer_kinds[optimizer], optimizer < STEPPING_OPTIMIZERS ? batch : 0, rest);
    zoo_detail = options;
    return options;
}

const char *as_regressor(const char *spec) {
    static char shorter[512];
    snprintf(shorter, sizeof shorter, "%.*s", (int)(strlen(spec) - strlen(" softmax")), spec);
    return shorter;
}
