#include "zoo.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const zoo_models[ZOO_MODELS] = {
    "input(10x9x2) shift(1) flip conv2d(7, padding=same) batch_norm relu max_pool dropout(0.1) "
    "residual(conv2d(7, padding=1) gelu) avg_pool(stride=1) flatten dense(3) softmax",

    "input(20x3) conv1d(17, kernel=4, stride=2) batch_norm relu parallel(global_max_pool, "
    "global_avg_pool, gru(5)) dense(3) softmax",

    "input(12x5) lstm(18, output=all) dropout(0.2) gru(7) dense(3) softmax",

    "input(10) embedding(12, count=11) positions residual(layer_norm attention(3, causal=true) "
    "dropout(0.1)) residual(layer_norm dense(20) gelu dense(12)) dense(3) softmax",

    "input(9) embedding(20, count=11) lstm(17, output=all) dense(3) softmax",

    "input(12) parallel(columns(8) embedding(40, count=11) dot, columns(from=8) waves(4) "
    "dense(160) relu residual(dense(160))) dense(3) softmax",

    "input(30) dense(120) batch_norm relu residual(layer_norm dense(120) silu, identity) "
    "reshape(4x30) global_avg_pool dense(3) softmax",

    /* The convolution takes Winograd's form. */
    "input(7x6x16) conv2d(17, padding=same) relu global_max_pool dense(3) softmax",

    "input(40) dense(300) leaky_relu dense(140) elu dense(20) softplus dense(20) tanh dense(9) "
    "sigmoid dense(3) softmax",

    "input(8x6) conv1d(18, padding=causal) as(skip) dense(18) relu6 reuse(2) "
    "multiply(hardswish, from(skip)) gru(5, bidirectional=true) dense(3) softmax",

    "input(4x3x6) conv_transpose2d(6, stride=2) group_norm(2) prelu conv2d(18, stride=2, groups=3) "
    "upsample(mode=bilinear) conv2d(18, groups=18) rms_norm global_avg_pool dense(3) softmax",
};

const char *zoo_detail;
static const char *current_spec;

nn_dataset *zoo_data(const zoo_sample *made) {
    const sample *rows = &made->rows;
    nn_dataset *data = NULL;
    assert_ok(
        nn_dataset_create(rows->inputs, NN_F32, rows->rows, rows->columns, rows->columns, &data));
    assert_ok(made->positions > 1
                  ? nn_dataset_set_position_labels(data, rows->labels, rows->rows, made->positions)
                  : nn_dataset_set_labels(data, rows->labels, rows->rows));
    assert_ok(made->lengths ? nn_dataset_set_lengths(data, made->lengths, rows->rows) : NN_OK);
    return data;
}

zoo_sample zoo_sample_for(const char *spec, size_t rows) {
    nn_model *model = fresh_model(spec);
    size_t columns = nn_model_inputs(model);
    uint64_t seed = columns;
    zoo_sample made = {{rows, columns, random_floats(&seed, rows * columns)},
                       nn_model_outputs(model) / ZOO_CLASSES};
    for (size_t i = 0; strstr(spec, "embedding") && i < rows * columns; i++) {
        made.rows.inputs[i] = (float)random_size(&seed, 0, ZOO_IDS - 1);
    }
    made.rows.labels = test_calloc(rows * made.positions, sizeof(int32_t));
    for (size_t i = 0; i < rows * made.positions; i++) {
        made.rows.labels[i] =
            (int32_t)fabsf(made.rows.inputs[i * (columns / made.positions)] * 4) % ZOO_CLASSES;
    }
    if (nn_model_layer_rank(model, NN_INPUT_LAYER) == 2 ||
        strncmp(nn_model_layer_spec(model, 0), "embedding", strlen("embedding")) == 0) {
        made.lengths = test_calloc(rows, sizeof(size_t));
        for (size_t row = 0; row < rows; row++) {
            made.lengths[row] =
                random_size(&seed, 1, nn_model_layer_size(model, NN_INPUT_LAYER, 0));
        }
    }
    made.rows.data = zoo_data(&made);
    nn_model_destroy(model);
    return made;
}

void zoo_free(zoo_sample *made) {
    nn_dataset_destroy(made->rows.data);
    free(made->rows.inputs);
    test_free(made->rows.labels);
    test_free(made->lengths);
}

nn_status zoo_backward(const loop *handles, const zoo_sample *made, size_t first, size_t count) {
    nn_context *context = handles->context;
    size_t columns = made->rows.columns;
    assert_ok(made->lengths ? nn_context_set_lengths(context, made->lengths + first, count)
                            : NN_OK);
    nn_status status =
        nn_forward(context, made->rows.inputs + first * columns, count, columns, columns);
    if (status == NN_OK) {
        status = nn_loss_labels(handles->loss, context, made->rows.labels + first * made->positions,
                                count, NULL);
    }
    return status ? status : nn_backward(context);
}

nn_status zoo_step(const loop *handles, const zoo_sample *made, size_t first, size_t count) {
    nn_status status = zoo_backward(handles, made, first, count);
    return status ? status : nn_step(handles->optimizer, handles->context);
}

void zoo_assert_refusals_leave_no_trace(const char *spec, zoo_sample *made, const char *optimizer) {
    nn_model *models[] = {fresh_model(spec), fresh_model(spec)};
    loop clean = loop_create(models[0], "train(max_batch=40)", optimizer);
    loop tried = loop_create(models[1], "train(max_batch=40)", optimizer);
    size_t rows = made->rows.rows;
    float *values = made->rows.inputs + 3 * made->rows.columns;
    double rate = 0;
    assert_ok(nn_optimizer_get(tried.optimizer, "lr", &rate));
    for (int round = 0; round < 3; round++) {
        assert_ok(zoo_step(&clean, made, 0, rows / 2));
        float saved = *values;
        *values = NAN;
        assert_fails(zoo_step(&tried, made, 0, rows), NN_ERROR_DATA, "row 3");
        *values = saved;
        assert_ok(zoo_backward(&tried, made, 0, rows / 2));
        assert_ok(nn_optimizer_set(tried.optimizer, "lr", 1e30));
        assert_fails(nn_step(tried.optimizer, tried.context), NN_ERROR_DIVERGED, "rate");
        assert_ok(nn_optimizer_set(tried.optimizer, "lr", rate));
        assert_ok(nn_step(tried.optimizer, tried.context));
    }
    assert_same_model(models[1], models[0]);
    loop_destroy(&clean);
    loop_destroy(&tried);
    nn_model_destroy(models[0]);
    nn_model_destroy(models[1]);
}

void zoo_check_each(const char *const *specs, size_t count, size_t rows, model_check *check) {
    for (size_t i = 0; i < count; i++) {
        current_spec = specs[i];
        zoo_detail = "";
        zoo_sample made = zoo_sample_for(specs[i], rows);
        check(specs[i], &made);
        zoo_free(&made);
    }
    current_spec = NULL;
}

int zoo_name_failure(void **state) {
    (void)state;
    if (current_spec) {
        print_error("%s; %s\n", current_spec, zoo_detail);
    }
    return 0;
}
