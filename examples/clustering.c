/* Which groups exist? An autoencoder squeezes each image into a short code, and k-means groups the
 * codes. The labels give only the number of groups and the score. */
#include "recipe.h"

enum {
    ENCODER_LAYERS = 7,
    STARTS = 10
};

/* The model sees a shifted image and must give back the first one, so that the code
 * holds the shape and not its place. */
#define AUTOENCODER                                                                                \
    "shift(1) conv2d(16, kernel=5, stride=2) gelu flatten dense(128) gelu dense(6) "               \
    "dense(256) gelu dense sigmoid"
#define OPTIONS                                                                                    \
    "epochs=60, batch=64, validation=0, threads=0, "                                               \
    "optimizer=adamw(lr=0.005, schedule=linear(warmup_share=0.05))"

/* Makes each image its own target, with pixels from 0 to 1. */
static void target_the_inputs(nn_dataset *data) {
    size_t rows = nn_dataset_rows(data);
    size_t columns = nn_dataset_columns(data);
    double *pixels = inputs_of(data);
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t i = 0; i < rows * columns; i++) {
        low = fmin(low, pixels[i]);
        high = fmax(high, pixels[i]);
    }
    for (size_t i = 0; i < rows * columns; i++) {
        pixels[i] = high > low ? (pixels[i] - low) / (high - low) : 0;
    }
    must(nn_dataset_set_targets(data, pixels, NN_F64, rows, columns, columns));
    free(pixels);
}

static nn_dataset *codes_of(const nn_model *encoder, const nn_dataset *images) {
    size_t size = nn_model_outputs(encoder);
    double *values = predictions(encoder, images);
    nn_dataset *codes = NULL;
    must(
        nn_dataset_wrap(values, NN_F64, nn_dataset_rows(images), size, size, free, values, &codes));
    return codes;
}

/* Of the pairs (first[i], second[i]). */
static double entropy(const int32_t *first, const int32_t *second, size_t rows, size_t groups) {
    double *shares = allocate(groups * groups, sizeof *shares);
    for (size_t row = 0; row < rows; row++) {
        shares[(size_t)first[row] * groups + (size_t)second[row]] += 1 / (double)rows;
    }
    double sum = 0;
    for (size_t i = 0; i < groups * groups; i++) {
        sum -= shares[i] > 0 ? shares[i] * log(shares[i]) : 0;
    }
    free(shares);
    return sum;
}

/* Finds centers in `train`, and scores the groups that they make of `test` by their normalised
 * mutual information with the labels: 1 if the groups are the classes, and 0 if unrelated. */
static double group(const nn_dataset *train, const nn_dataset *test, const int32_t *labels,
                    size_t groups) {
    size_t rows = nn_dataset_rows(test);
    size_t columns = nn_dataset_columns(train);
    double *centers = allocate(groups * columns, sizeof *centers);
    int32_t *found = allocate(rows, sizeof *found);
    must(nn_kmeans_fit(train, groups, STARTS, 0, centers, groups * columns, NULL));
    must(nn_kmeans_assign(test, centers, groups, columns, found, rows));
    double apart = entropy(labels, labels, rows, groups) + entropy(found, found, rows, groups);
    double shared = apart - entropy(labels, found, rows, groups);
    free(found);
    free(centers);
    return 2 * shared / apart;
}

int main(int argc, char **argv) {
    nn_dataset *train = NULL;
    nn_dataset *test = NULL;
    read_images(argc, argv, &train, &test);
    size_t groups = nn_dataset_classes(train);
    int32_t *labels = labels_of(test);
    printf("k-means on pixels: NMI %.3f\n", group(train, test, labels, groups));

    target_the_inputs(train);
    nn_model *autoencoder = fit(train, AUTOENCODER, OPTIONS);
    nn_model *encoder = NULL;
    must(nn_model_take(autoencoder, ENCODER_LAYERS, NULL, 0, &encoder));
    nn_dataset *train_codes = codes_of(encoder, train);
    nn_dataset *test_codes = codes_of(encoder, test);
    printf("k-means on codes: NMI %.3f\n", group(train_codes, test_codes, labels, groups));

    nn_dataset_destroy(test_codes);
    nn_dataset_destroy(train_codes);
    nn_model_destroy(encoder);
    nn_model_destroy(autoencoder);
    free(labels);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    return 0;
}
