/* Learns digits by one-vs-all logistic regression, then reads postal codes from PNG images.
 * Usage: postal_code [--network] DATA_FOLDER IMAGE... */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <origann/nn.h>
#include <origann/read.h>

#include "find_digits.h"

enum {
    DIGITS = 10,
    PATH_BYTES = 4096
};

static nn_status read_bytes(const char *path, nn_array **array, const unsigned char **bytes) {
    nn_type type = NN_F32;
    nn_status status = nn_array_read(path, array);
    if (status) {
        return status;
    }
    *bytes = nn_array_numbers(*array, &type);
    return *bytes && type == NN_U8
               ? NN_OK
               : nn_set_last_error(NN_ERROR_FORMAT, "the file does not hold unsigned bytes");
}

/* Gives the bundled digits the same form as those found in an image, cut at 128. */
static int make_dataset(const unsigned char *images, const unsigned char *labels, size_t rows,
                        nn_dataset **data) {
    float *inputs = malloc(rows * PIXELS * sizeof *inputs);
    int32_t *classes = malloc(rows * sizeof *classes);
    int failed = 1;
    if (inputs && classes) {
        for (size_t row = 0; row < rows; row++) {
            float ink[PIXELS];
            for (size_t i = 0; i < PIXELS; i++) {
                ink[i] = images[row * PIXELS + i];
            }
            normalise_digit(ink, SIDE, (box){0, 0, SIDE, SIDE}, 128, inputs + row * PIXELS);
            classes[row] = labels[row];
        }
        failed = nn_dataset_create(inputs, NN_F32, rows, PIXELS, PIXELS, data) ||
                 nn_dataset_set_labels(*data, classes, rows);
    } else {
        nn_set_last_error(NN_ERROR_MEMORY, "out of memory");
    }
    free(classes);
    free(inputs);
    return failed;
}

static int load(const char *folder, const char *part, nn_dataset **data) {
    char paths[2][PATH_BYTES];
    snprintf(paths[0], PATH_BYTES, "%s/digits20-%s-images.idx.gz", folder, part);
    snprintf(paths[1], PATH_BYTES, "%s/digits20-%s-labels.idx.gz", folder, part);
    nn_array *images = NULL;
    nn_array *labels = NULL;
    const unsigned char *pixels = NULL;
    const unsigned char *classes = NULL;
    int failed = read_bytes(paths[0], &images, &pixels) || read_bytes(paths[1], &labels, &classes);
    if (!failed &&
        (nn_array_columns(images) != PIXELS || nn_array_rows(images) != nn_array_rows(labels))) {
        nn_set_last_error(NN_ERROR_SHAPE, "the digits are not 20 x 20 with a label each");
        failed = 1;
    }
    failed = failed || make_dataset(pixels, classes, nn_array_rows(images), data);
    nn_array_destroy(labels);
    nn_array_destroy(images);
    return failed;
}

static int learn(const char *folder, int network, nn_model **model) {
    nn_dataset *train = NULL;
    nn_dataset *test = NULL;
    nn_metrics *metrics = NULL;
    double accuracy = 0;
    /* `dense sigmoid` is a logistic regression for each digit. NULL chooses a network. */
    int failed = load(folder, "train", &train) || load(folder, "test", &test) ||
                 nn_model_create_for(train, network ? NULL : "dense sigmoid", 0, model) ||
                 nn_fit(*model, train, network ? NULL : "optimizer=lbfgs, scale=none") ||
                 nn_evaluate(*model, test, NULL, &metrics) ||
                 nn_metrics_get(metrics, "accuracy", &accuracy);
    if (!failed) {
        printf("%s: %.1f%% of %zu clean test digits\n", network ? "Network" : "One-vs-all",
               100 * accuracy, nn_dataset_rows(test));
    }
    nn_metrics_destroy(metrics);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    return failed;
}

static int read_code(const nn_model *model, const char *path) {
    nn_array *image = NULL;
    const unsigned char *grey = NULL;
    float digits[MOST_DIGITS][PIXELS];
    float chances[MOST_DIGITS][DIGITS];
    size_t best[MOST_DIGITS];
    size_t count = 0;
    int failed = read_bytes(path, &image, &grey) ||
                 find_digits(grey, nn_array_columns(image), nn_array_rows(image), digits, &count);
    int opened = image != NULL;
    nn_array_destroy(image);
    for (size_t i = 0; !failed && i < count; i++) {
        failed = nn_predict(model, digits[i], 1, PIXELS, PIXELS, chances[i], DIGITS) ||
                 nn_model_decide(model, chances[i], DIGITS, &best[i]);
    }
    if (failed) {
        /* The reader's messages name the file already. */
        fprintf(stderr, "%s%s%s\n", opened ? path : "", opened ? ": " : "", nn_last_error());
        return 1;
    }
    printf("%s: ", path);
    for (size_t i = 0; i < count; i++) {
        fputs(nn_model_class_name(model, best[i]), stdout);
    }
    fputs("  confidence", stdout);
    for (size_t i = 0; i < count; i++) {
        printf(" %.2f", chances[i][best[i]]);
    }
    putchar('\n');
    return 0;
}

int main(int argc, char **argv) {
    int network = argc > 1 && strcmp(argv[1], "--network") == 0;
    int folder = 1 + network;
    if (argc < folder + 2 || argv[folder][0] == '-') {
        fprintf(stderr, "usage: postal_code [--network] DATA_FOLDER IMAGE...\n");
        return 2;
    }
    nn_model *model = NULL;
    int failed = learn(argv[folder], network, &model);
    if (failed) {
        fprintf(stderr, "%s\n", nn_last_error());
    } else {
        for (int i = folder + 1; i < argc; i++) {
            failed |= read_code(model, argv[i]);
        }
    }
    nn_model_destroy(model);
    return failed;
}
