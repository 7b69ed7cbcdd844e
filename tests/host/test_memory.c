/* What a context takes grows with its activations, and with nothing larger. */
#include <stdio.h>

#include "data/allocations.h"
#include "data/fixtures.h"

/* The largest block, which holds either all of a context's batch or its workers' scratch. */
static size_t bytes_for(const char *spec, const char *kind, size_t rows) {
    char options[64];
    snprintf(options, sizeof options, "%s(max_batch=%zu)", kind, rows);
    nn_model *model = fresh_model(spec);
    nn_context *context = NULL;
    allocations()->largest = 0;
    assert_ok(nn_context_create(model, options, &context));
    size_t bytes = allocations()->largest;
    nn_context_destroy(context);
    nn_model_destroy(model);
    return bytes;
}

/* An image's patches would take 49 times its size. The input has a value and a gradient, and the
 * output has those and a target. */
static void convolution_keeps_no_patches_for_each_row(void **state) {
    (void)state;
    const char *spec = "input(16x16x16) conv2d(16, kernel=7, padding=same)";
    const size_t image = sizeof(float) * 16 * 16 * 16;
    const char *kinds[] = {"train", "predict"};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        size_t growth = bytes_for(spec, kinds[i], 512) - bytes_for(spec, kinds[i], 256);
        assert_in_range(growth / 256, 2 * image, 6 * image);
    }
}

static void attention_takes_memory_in_proportion_to_the_steps(void **state) {
    (void)state;
    size_t shorter = bytes_for("input(1024x16) attention", "train", 2);
    assert_in_range(bytes_for("input(4096x16) attention", "train", 2), shorter, 5 * shorter);
}

static void nn_predict_allocates_for_the_rows_given_and_only_once(void **) {
    constexpr size_t COLUMNS = (size_t)256 * 256 * 3;
    nn_model *model = fresh_model("input(256x256x3) conv2d(16, padding=1) relu global_avg_pool");
    sample images = sample_of_numbers(1, 2, COLUMNS);
    float outputs[2 * 16];
    allocations()->largest = 0;
    assert_ok(nn_predict(model, images.inputs, 2, COLUMNS, COLUMNS, outputs, COUNT(outputs)));
    assert_in_range(allocations()->largest, 1, (size_t)4 * 2 * 256 * 256 * 16 * sizeof(float));
    size_t calls = allocations()->calls;
    assert_ok(nn_predict(model, images.inputs, 2, COLUMNS, COLUMNS, outputs, COUNT(outputs)));
    assert_int_equal(allocations()->calls, calls);
    sample_free(&images);
    nn_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolution_keeps_no_patches_for_each_row),
        cmocka_unit_test(nn_predict_allocates_for_the_rows_given_and_only_once),
        cmocka_unit_test(attention_takes_memory_in_proportion_to_the_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
