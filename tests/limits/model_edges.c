/* The limits of specs, models and training. */
#include <math.h>
#include <string.h>

#include "edges.h"

static nn_status create(const char *spec) {
    nn_model *model = NULL;
    nn_status status = nn_model_create(spec, 0, &model);
    nn_model_destroy(model);
    return status;
}

static nn_model *model_of(const char *spec) {
    nn_model *model = NULL;
    assert_ok(nn_model_create(spec, 0, &model));
    return model;
}

static nn_status create_context(const char *spec) {
    nn_model *model = model_of("input(1) dense(1)");
    nn_context *context = NULL;
    nn_status status = nn_context_create(model, spec, &context);
    nn_context_destroy(context);
    nn_model_destroy(model);
    return status;
}

/* A saved spec spells out every option, so it may pass a limit that the given one kept. */
static nn_status save_and_load(const char *spec) {
    nn_model *model = NULL;
    nn_model *loaded = NULL;
    nn_status status = nn_model_create(spec, 0, &model);
    size_t size = 0;
    status = status ? status : nn_model_save_memory(model, NULL, 0, &size);
    void *bytes = zeros(size + 1, 1);
    status = status ? status : nn_model_save_memory(model, bytes, size, &size);
    status = status ? status : nn_model_load_memory(bytes, size, &loaded);
    nn_model_destroy(loaded);
    nn_model_destroy(model);
    return status;
}

static void width(size_t limit) {
    assert_refused(LITTLE, create(text_of("input(%zu) relu", limit + 1)), NN_ERROR_SPEC);
    assert_refused(LITTLE, create(text_of("input(1) dense(%zu)", limit + 1)), NN_ERROR_SPEC);
    assert_past(LITTLE, create(text_of("input(%zux2) relu", limit / 2 + 1)));
    assert_past(LITTLE, create(text_of("input(2x1) dense(%zu)", limit / 2 + 1)));
    unsigned char *row = zeros(limit + 1, 1);
    nn_dataset *data = NULL;
    nn_model *model = NULL;
    assert_past(LITTLE, nn_dataset_from_series(row, NN_U8, limit + 1, 1, 1, limit + 1, 0, &data));
    assert_ok(nn_dataset_wrap(row, NN_U8, 1, limit + 1, limit + 1, NULL, NULL, &data));
    assert_past(LITTLE, nn_model_create_for(data, "dense(1)", 0, &model));
    nn_dataset_destroy(data);
    if (thorough) {
        assert_inside(512, create(text_of("input(%zu) relu", limit)));
        assert_inside(512, create(text_of("input(1) dense(%zu)", limit)));
    }
}

/* A model at the edge takes 4 GiB, so the cap stops it: that shows that the limit did not. */
static void weights(size_t limit) {
    static const char spec[] = "input(%zu) dense(32768, bias=false)";
    assert_past(LITTLE, create(text_of(spec, limit / 32768 + 1)));
    if (CAPPED) {
        assert_fails(WITHIN(LITTLE, create(text_of(spec, limit / 32768))), NN_ERROR_MEMORY,
                     "memory");
    }
}

static void layers(size_t limit) {
    static const char plain[] = "input(4) %s";
    assert_past(LITTLE, create(text_of(plain, repeated("relu ", limit + 1))));
    static const char block[] = "input(4) parallel(relu, %s)";
    assert_past(LITTLE, create(text_of(block, repeated("relu ", limit - 4))));
    assert_inside(16, create(text_of(block, repeated("relu ", limit - 5))));
    const char *wordy = "conv2d(1, kernel=1x1, stride=4096x4096, dilation=4096x4096) ";
    assert_inside(32, save_and_load(text_of("input(1x1x1) %s", repeated(wordy, limit))));
}

static nn_status create_nested(size_t depth) {
    return create(
        text_of("input(4) %s dense(4) %s", repeated("residual(", depth), repeated(")", depth)));
}

static void depth(size_t limit) {
    assert_past(LITTLE, create_nested(limit + 1));
    assert_inside(LITTLE, create_nested(limit));
}

static void axes(size_t limit) {
    assert_refused(LITTLE, create(text_of("input(%s2) relu", repeated("2x", limit))),
                   NN_ERROR_SPEC);
    assert_inside(LITTLE, create(text_of("input(%s2) relu", repeated("2x", limit - 1))));
}

static void windows(size_t limit) {
    const char *const starts[] = {
        "input(9000x1) conv1d(1, kernel",  "input(9000x1) conv1d(1, stride",
        "input(9000x1) conv1d(1, padding", "input(9000x1) conv1d(1, dilation",
        "input(9000x1) max_pool(size",     "input(9000x1) avg_pool(2, stride",
        "input(9000x9x1) shift(pixels",
    };
    for (size_t i = 0; i < COUNT(starts); i++) {
        assert_refused(LITTLE, create(text_of("%s=%zu)", starts[i], limit + 1)), NN_ERROR_SPEC);
        assert_inside(16, create(text_of("%s=%zu)", starts[i], limit)));
    }
    static const char heads[] = "input(1x%zu) attention(%zu)";
    assert_refused(LITTLE, create(text_of(heads, limit + 1, limit + 1)), NN_ERROR_SPEC);
    /* Each head is padded to 16 channels, so that many pass the limit on weights instead. */
    assert_fails(WITHIN(LITTLE, create(text_of(heads, limit, limit))), NN_ERROR_LIMIT, "weights");
}

static void padded_input(size_t limit) {
    static const char spec[] = "input(%zux2x1) conv2d(1, kernel=1, stride=4096, padding=0x4095)";
    assert_past(LITTLE, create(text_of(spec, limit / 8192 + 1)));
    assert_inside(16, create(text_of(spec, limit / 8192)));
}

static void ids(size_t limit) {
    static const char spec[] = "input(1) embedding(1, count=%zu)";
    assert_refused(LITTLE, create(text_of(spec, limit + 1)), NN_ERROR_SPEC);
    if (thorough) {
        assert_inside(1100, create(text_of(spec, limit)));
    }
}

static void running_statistics(size_t limit) {
    nn_model *model = model_of("input(1) batch_norm(momentum=1)");
    nn_context *context = NULL;
    nn_optimizer *optimizer = NULL;
    assert_ok(nn_context_create(model, "train", &context));
    assert_ok(nn_optimizer_create(model, "sgd", &optimizer));
    const float inputs[] = {2 * (float)limit, 4 * (float)limit};
    assert_ok(nn_forward(context, inputs, 2, 1, 1));
    assert_ok(nn_context_set_output_gradient(context, (const float[]){0, 0}, 2, 1, 1));
    assert_ok(nn_backward(context));
    assert_ok(nn_step(optimizer, context));
    const char *const names[] = {"0.running_mean", "0.running_var"};
    for (size_t i = 0; i < COUNT(names); i++) {
        float value = 0;
        assert_ok(nn_model_get_parameter(model, names[i], &value, 1));
        assert_close(value, (float)limit, 0);
    }
    nn_optimizer_destroy(optimizer);
    nn_context_destroy(context);
    nn_model_destroy(model);
}

static void pass_rows(size_t limit) {
    assert_refused(LITTLE, create_context(text_of("train(%zu)", limit + 1)), NN_ERROR_SPEC);
    assert_inside(64, create_context(text_of("train(%zu)", limit)));
    float *values = zeros(limit + 1, sizeof *values);
    nn_model *model = model_of("input(1) dense(1)");
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_wrap(values, NN_F32, limit + 1, 1, 1, NULL, NULL, &data));
    assert_ok(nn_dataset_set_targets(data, values, NN_F32, limit + 1, 1, 1));
    assert_ok(nn_fit(model, data, "batch=0, epochs=1, validation=0, optimizer=sgd"));
    nn_dataset_destroy(data);
    nn_model_destroy(model);
}

static void threads(size_t limit) {
    assert_refused(LITTLE, create_context(text_of("train(threads=%zu)", limit + 1)), NN_ERROR_SPEC);
    assert_ok(create_context(text_of("train(threads=%zu)", limit)));
}

static nn_status create_bfgs(size_t count) {
    nn_model *model = model_of(text_of("input(%zu) dense(1)", count - 1));
    float *values = zeros(2 * count, sizeof *values);
    nn_dataset *data = NULL;
    nn_trainer *trainer = NULL;
    assert_ok(nn_dataset_wrap(values, NN_F32, 2, count - 1, count, NULL, NULL, &data));
    assert_ok(nn_dataset_set_targets(data, values, NN_F32, 2, 1, 1));
    nn_status status = nn_trainer_create(model, data, NULL, "optimizer=bfgs", &trainer);
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(data);
    nn_model_destroy(model);
    return status;
}

static void bfgs_weights(size_t limit) {
    assert_past(8, create_bfgs(limit + 1));
    if (thorough) {
        assert_inside(256, create_bfgs(limit));
    }
}

static void spec_bytes(size_t limit) {
    const char *layer = "input(1) relu";
    char *spec = text_of("%s%s", layer, repeated(" ", limit + 1 - strlen(layer)));
    assert_past(LITTLE, create(spec));
    assert_past(LITTLE, create_context(spec));
    spec[limit] = '\0';
    assert_inside(LITTLE, create(spec));
}

static void weight_size(size_t limit) {
    nn_model *model = model_of("input(1) dense(1)");
    float inside = (float)limit;
    float past = nextafterf(inside, INFINITY);
    assert_refused(LITTLE, nn_model_set_parameter(model, "0.weight", &past, 1), NN_ERROR_DATA);
    assert_inside(LITTLE, nn_model_set_parameter(model, "0.weight", &inside, 1));
    nn_model_destroy(model);
}

static nn_status go_backward(double bound) {
    nn_model *model = model_of("input(1) dense(1, bias=false)");
    nn_context *context = NULL;
    const float deltas[] = {(float)(bound / 2 / 1000), 0};
    assert_ok(nn_context_create(model, "train(2)", &context));
    assert_ok(nn_forward(context, (const float[]){1, 1000}, 2, 1, 1));
    assert_ok(nn_context_set_output_gradient(context, deltas, 2, 1, 1));
    nn_status status = nn_backward(context);
    nn_context_destroy(context);
    nn_model_destroy(model);
    return status;
}

static void gradient_size(size_t limit) {
    assert_fails(go_backward(1.001 * (double)limit), NN_ERROR_DIVERGED,
                 text_of("limit of %g", (double)limit));
    assert_ok(go_backward(0.999 * (double)limit));
}

static nn_status step_at(double rate) {
    nn_model *model = model_of("input(1) dense(1)");
    nn_context *context = NULL;
    nn_optimizer *optimizer = NULL;
    assert_ok(nn_context_create(model, "train(1)", &context));
    assert_ok(nn_context_set_gradient(context, "0.weight", &(float){1}, 1));
    assert_ok(nn_optimizer_create(model, "adam", &optimizer));
    assert_ok(nn_optimizer_set(optimizer, "lr", rate));
    nn_status status = nn_step(optimizer, context);
    nn_optimizer_destroy(optimizer);
    nn_context_destroy(context);
    nn_model_destroy(model);
    return status;
}

static void rate(size_t limit) {
    assert_refused(LITTLE, step_at(1.001 * (double)limit), NN_ERROR_DIVERGED);
    assert_inside(LITTLE, step_at((double)limit));
}

const edge model_edges[] = {
    {"values in a row, or outputs of a layer", width},
    {"weights in a model, with each layer's or head's outputs rounded up to 16", weights},
    {"layers, counting those in blocks, and two more for each branch", layers},
    {"blocks within blocks", depth},
    {"axes of a shape", axes},
    {"a window's size, stride, padding or dilation; a shift; attention heads", windows},
    {"a convolution's input with its padding", padded_input},
    {"ids of an embedding", ids},
    {"a running mean or variance", running_statistics},
    {"rows in a forward pass", pass_rows},
    {"threads", threads},
    {"weights under `bfgs`", bfgs_weights},
    {"a spec", spec_bytes},
    {"the size of a weight", weight_size},
    {"the size of a gradient, bounded as rows x largest input x largest delta", gradient_size},
    {"a step's rate; for `sgd`, times that bound", rate},
    {NULL},
};
