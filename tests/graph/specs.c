#include "specs.h"

#include <stdio.h>
#include <stdlib.h>

static constexpr size_t GENERATED_GRAPHS = 30;

static const char *const graph_specs[] = {
    "input(5) dense(7) tanh as(trunk) dense(3) softmax output(policy) "
    "from(trunk) dense(1) output(value)",
    "input(4, name=state) dense(6) tanh parallel(identity, input(2, name=action) dense(3)) "
    "dense(5) tanh dense(1)",
    "input(5) dense(5) as(linear) tanh as(hidden) dense(5) "
    "residual(from(linear)) residual(from(hidden)) multiply(identity, from(hidden)) dense(2)",
    "input(6) dense(6) tanh reuse(0) tanh reuse(0)",
    "input(20) residual(dense(33) tanh dense(20) layer_norm) reuse(0) dense(2)",
    "input(4, name=left) dense(18) tanh output(a) input(4, name=right) reuse(0) tanh output(b)",
    "input(3, name=x) as(same) output(copy) from(x) multiply(identity, dense(3)) output(gated)",
    "input(5) dense(4) as(logits) softmax as(probabilities) output(classes) "
    "from(logits) sigmoid output(flags) from(probabilities) dense(2) output(numbers)",
    "input(4) dense(4) batch_norm tanh reuse(0) reuse(1) dense(2)",
    "input(6x6x3) conv2d(3, padding=same) tanh as(skip) reuse(0) "
    "parallel(identity, from(skip)) conv2d(2, kernel=1) output(map) "
    "from(skip) global_avg_pool dense(2) output(label)",
    "input(4x4x4) conv2d(4, padding=same, groups=2) group_norm(2) as(fine) avg_pool "
    "conv_transpose2d(4, kernel=2, stride=2) rms_norm reuse(0) reuse(1) reuse(4) reuse(5) "
    "parallel(identity, from(fine) upsample(2, mode=bilinear)) tanh",
    "input(8x8x16) conv2d(16, padding=same) tanh reuse(0) global_avg_pool",
    "input(6, name=query) embedding(8, count=7) gru(5) "
    "multiply(identity, input(4, name=document) reuse(0) reuse(1)) dense(1)",
    "input(7x4) dense(8) as(steps) residual(attention(2)) reuse(2) output(tokens) "
    "from(steps) lstm(3) output(summary)",
    "input(9x3, name=signal) conv1d(4, padding=causal) tanh as(features) "
    "conv1d(4, stride=2) output(coarse) from(features) global_avg_pool "
    "parallel(identity, input(5x2, name=events) gru(3, bidirectional=true)) dense(2) output(score)",
    "input(2x3x2x2x3x4) dense(5) tanh as(hidden) dense(2) output(field) "
    "from(hidden) flatten dense(1) output(total)",
    nullptr};

static const char *current_spec;

void check_each_model(const char *const *specs, void (*check)(nn_model *model)) {
    while ((current_spec = *specs++)) {
        nn_model *model = fresh_model(current_spec);
        check(model);
        nn_model_destroy(model);
    }
}

int report_failed_spec(void **) {
    if (current_spec) {
        print_error("the model was %s\n", current_spec);
    }
    current_spec = nullptr;
    return 0;
}

/* The row shape of a generated graph, and layers that keep it. */
typedef struct graph_family {
    const char *shape, *dense, *layers[3];
} graph_family;

static const graph_family families[] = {
    {"5", "dense(5)", {"dense(5)", "residual(dense(5))", "dense(5, bias=false)"}},
    {"17", "dense(17)", {"dense(17)", "layer_norm", "residual(dense(3) tanh dense(17))"}},
    {"6x4", "dense(4)", {"conv1d(4, padding=same)", "gru(4, output=all)", "attention(2)"}},
    {"4x5x3", "dense(3)", {"conv2d(3, padding=same)", "conv2d(3, kernel=1)", "dense(3)"}},
    {"6x6x16", "dense(16)", {"conv2d(16, padding=same)", "layer_norm", "dense(16)"}},
};

/* Layer 1 is always one with parameters, and the value before every step has a name. */
static void write_random_graph(uint64_t seed, FILE *spec) {
    static const char *const activations[] = {"tanh", "sigmoid", "softmax", "gelu", "identity"};
    const graph_family *family = &families[seed % COUNT(families)];
    size_t input_count = 1;
    size_t output_count = 1;
    size_t step_count = random_size(&seed, 3, 8);
    fprintf(spec, "input(%s) as(v0) %s", family->shape, family->layers[random_size(&seed, 0, 2)]);
    for (size_t step = 1; step <= step_count; step++) {
        size_t earlier = random_size(&seed, 0, step);
        size_t choice = random_size(&seed, 0, 14);
        fprintf(spec, " as(v%zu) ", step);
        if (choice < COUNT(activations)) {
            fputs(activations[choice], spec);
        } else if (choice < 8) {
            fputs(family->layers[choice - COUNT(activations)], spec);
        } else if (choice == 8) {
            fprintf(spec, "residual(from(v%zu))", earlier);
        } else if (choice == 9) {
            fprintf(spec, "multiply(tanh, from(v%zu))", earlier);
        } else if (choice == 10) {
            fprintf(spec, "parallel(identity, from(v%zu)) %s", earlier, family->dense);
        } else if (choice == 11 && input_count < 3) {
            fprintf(spec, "residual(input(%s, name=x%zu))", family->shape, input_count++);
        } else if (choice >= 13 && output_count < 3) {
            fprintf(spec, "output(y%zu) from(v%zu) %s", output_count++, earlier,
                    earlier == step ? "tanh" : "");
        } else {
            fputs("reuse(1)", spec);
        }
    }
}

void check_each_graph(void (*check)(nn_model *model)) {
    check_each_model(graph_specs, check);
    const char *cases = getenv("ORIGANN_CASES");
    for (size_t i = 0; i < (cases ? strtoul(cases, nullptr, 10) : GENERATED_GRAPHS); i++) {
        static char text[1024];
        FILE *spec = fmemopen(text, sizeof text, "w");
        assert_non_null(spec);
        write_random_graph(i, spec);
        assert_int_equal(fclose(spec), 0);
        check_each_model((const char *[]){text, nullptr}, check);
    }
}
