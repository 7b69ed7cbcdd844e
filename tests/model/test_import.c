/* State dicts that PyTorch wrote; fixtures/make_fixtures.py has the Sequential. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "rig.h"

#define FIRST "input(5) dense(18) relu dropout(0.25) "
#define MIDDLE " gelu dense(6) elu(0.5) silu gelu(tanh) "
#define LAST " leaky_relu(0.2) softplus softmax"
#define LAYERS FIRST "dense(6, bias=false)" MIDDLE "dense(4)" LAST
#define F32_FILE "state_dict_f32.safetensors"

static void check_outputs(nn_model *model, const double *expected) {
    uint64_t seed = 1;
    float *inputs = random_floats(&seed, 15);
    float outputs[12];
    assert_ok(nn_predict(model, inputs, 3, 5, 5, outputs, COUNT(outputs)));
    for (size_t i = 0; i < COUNT(outputs); i++) {
        assert_close(outputs[i], expected[i], 2e-6);
    }
    float bias[18];
    assert_ok(nn_model_get_parameter(model, "0.bias", bias, COUNT(bias)));
    assert_true(bias[0] == 0x1p-24F && bias[1] == -0x3p-16F);
    free(inputs);
    nn_model_destroy(model);
}

static void every_type_reproduces_the_outputs_of_pytorch(void **state) {
    (void)state;
    char *text = fixture_read("state_dict_outputs.txt", NULL);
    char *cursor = text;
    size_t files = 0;
    for (const char *name = NULL; (name = fixture_line(&cursor)) != NULL; files++) {
        double expected[12];
        fixture_numbers(&cursor, expected, COUNT(expected));
        nn_model *model = NULL;
        assert_ok(nn_model_import(fixture_path(name), LAYERS, &model));
        check_outputs(model, expected);

        /* From memory at an odd address, which is freed before the model is used. */
        size_t size = 0;
        char *bytes = fixture_read(name, &size);
        memmove(bytes + 1, bytes, size);
        assert_ok(nn_model_import_memory(bytes + 1, size, LAYERS, &model));
        free(bytes);
        check_outputs(model, expected);
    }
    assert_int_equal(files, 4);
    free(text);
}

static void check_refused(const char *layers, nn_status status, const char *words) {
    nn_model *model = NULL;
    assert_fails(nn_model_import(fixture_path(F32_FILE), layers, &model), status, words);
    assert_null(model);
}

static void a_missing_tensor_is_refused_by_name(void **state) {
    (void)state;
    check_refused(FIRST "dense(6)" MIDDLE "dense(4)" LAST, NN_ERROR_FORMAT, "3.bias");
    check_refused(LAYERS " dense(2, bias=false)", NN_ERROR_FORMAT, "13.weight");
}

static void an_extra_tensor_is_refused_by_name(void **state) {
    (void)state;
    check_refused(FIRST "dense(6, bias=false)" MIDDLE "dense(4, bias=false)" LAST, NN_ERROR_FORMAT,
                  "9.bias");
    check_refused("input(5) dense(18) relu dropout dense(6, bias=false) gelu dense(6)",
                  NN_ERROR_FORMAT, "9.");
}

static void a_misshapen_tensor_is_refused_by_name(void **state) {
    (void)state;
    check_refused(FIRST "dense(6, bias=false)" MIDDLE "dense(5)" LAST, NN_ERROR_FORMAT, "9.weight");
}

static void a_transposed_tensor_is_refused_though_its_size_fits(void **state) {
    (void)state;
    size_t size = 0;
    char *bytes = fixture_read(F32_FILE, &size);
    char *shape = memmem(bytes, size, "[4,6]", 5);
    assert_non_null(shape);
    shape[1] = '6';
    shape[3] = '4';
    nn_model *model = NULL;
    assert_fails(nn_model_import_memory(bytes, size, LAYERS, &model), NN_ERROR_FORMAT, "9.weight");
    free(bytes);
}

static void a_tensor_that_holds_nan_is_refused_by_name(void **state) {
    (void)state;
    size_t size = 0;
    char *bytes = fixture_read(F32_FILE, &size);
    memset(bytes + size - 4, 0xff, 4);
    nn_model *model = NULL;
    assert_fails(nn_model_import_memory(bytes, size, LAYERS, &model), NN_ERROR_FORMAT, "9.weight");
    free(bytes);
}

static void load_refuses_a_foreign_file_and_points_to_import(void **state) {
    (void)state;
    nn_model *model = NULL;
    assert_fails(nn_model_load(fixture_path(F32_FILE), &model), NN_ERROR_FORMAT, "import");
    assert_null(model);
}

static void import_refuses_a_model_file_and_points_to_load(void **state) {
    (void)state;
    nn_model *model = NULL;
    assert_ok(nn_model_create(LAYERS, 1, &model));
    size_t size = 0;
    char bytes[8192];
    assert_ok(nn_model_save_memory(model, bytes, sizeof bytes, &size));
    nn_model_destroy(model);
    assert_fails(nn_model_import_memory(bytes, size, LAYERS, &model), NN_ERROR_FORMAT, "load");
    assert_null(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_reproduces_the_outputs_of_pytorch),
        cmocka_unit_test(a_missing_tensor_is_refused_by_name),
        cmocka_unit_test(an_extra_tensor_is_refused_by_name),
        cmocka_unit_test(a_misshapen_tensor_is_refused_by_name),
        cmocka_unit_test(a_transposed_tensor_is_refused_though_its_size_fits),
        cmocka_unit_test(a_tensor_that_holds_nan_is_refused_by_name),
        cmocka_unit_test(load_refuses_a_foreign_file_and_points_to_import),
        cmocka_unit_test(import_refuses_a_model_file_and_points_to_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
