/* A saved model is the same model. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "safetensors.h"
#include "spec/catalog.h"
#include "train/kinds.h"

/* Each follows "input(5) dense(70)". No option is left at its default. */
static const char *const LAYERS[] = {
    "dense(19, bias=false, init=lecun) dense(3)",
    "dropout(0.123456789) dense(3) softmax",
    "relu dense(3) softmax",
    "leaky_relu(0.3) dense(3) softmax",
    "elu(1.7) dense(3) softmax",
    "gelu dense(3) softmax",
    "gelu(approximate=tanh) dense(3) softmax",
    "silu dense(3) softmax",
    "softplus dense(3) softmax",
    "tanh dense(3) softmax",
    "sigmoid dense(3) sigmoid",
    "softmax",
    "relu6 dense(3) hardswish",
    "dense(5) as(skip) dense(5) tanh reuse(3) multiply(sigmoid, from(skip)) dense(3) output(y)",
    "waves(3, columns=2) dense(3)",
    "batch_norm(momentum=0.3, eps=0.01) dense(3)",
    "layer_norm(eps=0.01) identity columns(9, from=2) dense(3)",
    "residual(dense(7) parallel(tanh, residual(dense(7))), dense(14)) dense(3)",
    ("reshape(5x7x2, order=channels) shift(1) flip(up_down) "
     "conv2d(3, kernel=2x3, stride=1x2, padding=1x2, dilation=2x1, bias=false, init=he) "
     "max_pool(2x3, stride=1, padding=1) flatten(positions) dense(3)"),
    "reshape(10x7) conv1d(5, kernel=4, padding=same) avg_pool(3) global_max_pool dense(3)",
    "reshape(7x10) positions(0.3) attention(2, causal=true) global_avg_pool dense(3)",
    "reshape(7x10) lstm(5, output=all) gru(6, output=all) dot dense(3)",
};

static const char IDS[] = "input(5, padding=0) embedding(3, count=7, spread=0.5) gru(4) dense(3)";

static void assert_survives_saving(const nn_model *model, const sample *rows) {
    blob saved = model_bytes(model);
    nn_model *loaded[2] = {NULL};
    assert_ok(nn_model_save(model, "model"));
    assert_ok(nn_model_load("model", &loaded[0]));

    /* The bytes need no alignment, and are not needed afterwards. */
    char *shifted = test_malloc(saved.size + 1);
    memcpy(shifted + 1, saved.bytes, saved.size);
    assert_ok(nn_model_load_memory(shifted + 1, saved.size, &loaded[1]));
    test_free(shifted);
    assert_true(same_bytes(saved, file_bytes("model")));

    float *expected = predictions(model, rows);
    for (size_t i = 0; i < COUNT(loaded); i++) {
        float *outputs = predictions(loaded[i], rows);
        assert_memory_equal(outputs, expected,
                            rows->rows * nn_model_outputs(model) * sizeof(float));
        assert_string_equal(nn_model_spec(loaded[i]), nn_model_spec(model));
        assert_same_model(loaded[i], model);
        free(outputs);
        nn_model_destroy(loaded[i]);
    }
    free(expected);
}

KIND_TEST(every_kind_of_layer_predicts_and_saves_the_same_after_loading, 20) {
    nn_model *model = fresh_model(spec);
    assert_survives_saving(model, &made->rows);
    assert_ok(nn_fit(model, made->rows.data, "epochs=2, validation=0"));
    assert_survives_saving(model, &made->rows);
    nn_model_destroy(model);
}

static void the_options_of_layers_survive_saving(void **) {
    for (size_t i = 0; i < COUNT(LAYERS); i++) {
        char spec[512];
        snprintf(spec, sizeof spec, "input(5) dense(70) %s", LAYERS[i]);
        nn_model *model = fresh_model(spec);
        sample rows = sample_of_classes(i, 20, 5, 3);
        assert_survives_saving(model, &rows);
        if (nn_model_task(model) == NN_TASK_NUMBERS) {
            assert_ok(nn_dataset_set_targets(rows.data, rows.inputs, NN_F32, 20, 3, 5));
        }
        assert_ok(nn_fit(model, rows.data, "epochs=2, validation=0"));
        assert_survives_saving(model, &rows);
        nn_model_destroy(model);
        sample_free(&rows);
    }
    nn_model *model = fresh_model(IDS);
    assert_survives_saving(model, &(sample){2, 5, (float[]){6, 0, 3, 0, 0, 1, 2, 3, 4, 5}});
    nn_model_destroy(model);
}

static nn_model *reloaded(const nn_model *model) {
    blob saved = model_bytes(model);
    nn_model *loaded = NULL;
    assert_ok(nn_model_load_memory(saved.bytes, saved.size, &loaded));
    free(saved.bytes);
    return loaded;
}

static void class_names_and_scaling_come_back_exactly(void **state) {
    (void)state;
    const char *const names[] = {"say \"a, b\"\\", "猫 🐈", " 1.50 "};
    const double given[2][2] = {{0.1, -1e200}, {1.0 / 3, 0}};
    nn_model *model = fresh_model("input(2) dense(3) softmax");
    assert_ok(nn_model_set_class_names(model, names, 3));
    assert_ok(nn_model_set_scaling(model, NN_SIDE_INPUTS, given[0], given[1], 2));
    nn_model *loaded = reloaded(model);
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_string_equal(nn_model_class_name(loaded, i), names[i]);
    }
    double found[2][2];
    assert_ok(nn_model_get_scaling(loaded, NN_SIDE_INPUTS, found[0], found[1], 2));
    assert_memory_equal(found, given, sizeof given);
    nn_model_destroy(loaded);
    nn_model_destroy(model);
}

static void a_model_saved_before_training_trains_the_same(void **state) {
    (void)state;
    sample rows = sample_of_numbers(1, 40, 3);
    nn_model *model = fresh_model("input(3) dense(9) relu dropout dense(1)");
    for (int round = 0; round < 2; round++) {
        nn_model *loaded = reloaded(model);
        assert_ok(nn_fit(model, rows.data, "epochs=2, batch=8"));
        assert_ok(nn_fit(loaded, rows.data, "epochs=2, batch=8"));
        assert_same_model(loaded, model);
        nn_model_destroy(loaded);
    }
    nn_model_destroy(model);
    sample_free(&rows);
}

static void tensors_have_the_names_and_layout_of_pytorch(void **state) {
    (void)state;
    const float weights[] = {1, 2, 3, 4, 5, 6};
    nn_model *model = fresh_model("input(4) dense(3) relu dense(2)");
    assert_ok(nn_model_set_parameter(model, "2.weight", weights, 6));
    blob saved = model_bytes(model);
    assert_int_equal(data_start(saved) % 8, 0);
    json_t *header = file_header(saved);
    json_t *entry = json_object_get(header, "2.weight");
    json_t *shape = json_pack("[i, i]", 2, 3);
    assert_true(json_equal(json_object_get(entry, "shape"), shape));
    assert_string_equal(catalog_field(entry, "dtype"), "F32");
    assert_int_equal(tensor_bytes(saved, entry).size, sizeof weights);
    assert_memory_equal(tensor_bytes(saved, entry).bytes, weights, sizeof weights);
    json_decref(shape);
    json_decref(header);
    free(saved.bytes);
    nn_model_destroy(model);
}

static void a_short_buffer_is_refused_with_the_size_needed(void **state) {
    (void)state;
    nn_model *model = fresh_model("input(2) dense(1)");
    size_t needed = 0;
    size_t size = 0;
    assert_ok(nn_model_save_memory(model, NULL, 0, &needed));
    void *buffer = test_malloc(needed - 1);
    assert_fails(nn_model_save_memory(model, buffer, needed - 1, &size), NN_ERROR_ARGUMENT, "");
    assert_int_equal(size, needed);
    test_free(buffer);
    nn_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(every_kind_of_layer_predicts_and_saves_the_same_after_loading),
        cmocka_unit_test(the_options_of_layers_survive_saving),
        cmocka_unit_test(class_names_and_scaling_come_back_exactly),
        cmocka_unit_test(a_model_saved_before_training_trains_the_same),
        cmocka_unit_test(tensors_have_the_names_and_layout_of_pytorch),
        cmocka_unit_test(a_short_buffer_is_refused_with_the_size_needed),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
