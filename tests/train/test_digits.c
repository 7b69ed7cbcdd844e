/* One-vs-all logistic regression on the bundled digits, against scikit-learn's result. */
#include <stdlib.h>

#include <zlib.h>

#include "solving.h"

enum {
    PIXELS = 400,
    IMAGES_HEADER = 16,
    LABELS_HEADER = 8
};

static uint8_t *idx_bytes(const char *path, long header, size_t count) {
    uint8_t *bytes = malloc(count + 1);
    gzFile file = gzopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(gzseek(file, header, SEEK_SET), header);
    assert_int_equal(gzread(file, bytes, (unsigned)count + 1), count);
    assert_int_equal(gzclose(file), Z_OK);
    return bytes;
}

static nn_dataset *black_and_white(const char *images_path, const char *labels_path, size_t rows) {
    uint8_t *pixels = idx_bytes(images_path, IMAGES_HEADER, rows * PIXELS);
    uint8_t *digits = idx_bytes(labels_path, LABELS_HEADER, rows);
    int32_t *labels = malloc(rows * sizeof *labels);
    for (size_t at = 0; at < rows * PIXELS; at++) {
        pixels[at] = pixels[at] >= 128;
    }
    for (size_t row = 0; row < rows; row++) {
        labels[row] = digits[row];
    }
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_create(pixels, NN_U8, rows, PIXELS, PIXELS, &data));
    assert_ok(nn_dataset_set_labels(data, labels, rows));
    free(pixels);
    free(digits);
    free(labels);
    return data;
}

static void one_vs_all_reaches_the_known_cost_and_accuracy(void **state) {
    (void)state;
    nn_dataset *training =
        black_and_white(DIGITS "-train-images.idx.gz", DIGITS "-train-labels.idx.gz", 4000);
    nn_dataset *held_out =
        black_and_white(DIGITS "-test-images.idx.gz", DIGITS "-test-labels.idx.gz", 1000);
    const char *cases[] = {"scale=none", "scale=none, optimizer=cg(l2=0.00025)"};
    for (size_t i = 0; i < COUNT(cases); i++) {
        solution found = solve("input(400) dense(10) sigmoid", training, cases[i]);
        assert_settled(found);
        assert_close(found.cost, 0.578087, 1e-6);
        assert_close(score(found.model, held_out, "accuracy"), 0.886, 1e-9);
        nn_model_destroy(found.model);
    }
    nn_dataset_destroy(training);
    nn_dataset_destroy(held_out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_vs_all_reaches_the_known_cost_and_accuracy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
