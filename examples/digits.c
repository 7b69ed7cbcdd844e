/* Learns handwritten digits at the defaults, saves the model, loads it and shows what it reads.
 * Usage: digits DATA_FOLDER MODEL_FILE */
#include <stdio.h>

#include <origann/nn.h>
#include <origann/read.h>

enum {
    SIDE = 20,
    PIXELS = SIDE * SIDE,
    DIGITS = 10,
    SHOWN = 3,
    PATH_BYTES = 4096
};

static const char *path_of(char path[PATH_BYTES], const char *folder, const char *name) {
    snprintf(path, PATH_BYTES, "%s/digits20-%s.idx.gz", folder, name);
    return path;
}

/* A character is about twice as tall as wide, so each one stands for two rows of pixels. */
static void draw(const unsigned char *images) {
    for (int y = 0; y < SIDE; y += 2) {
        for (int image = 0; image < SHOWN; image++) {
            for (int x = 0; x < SIDE; x++) {
                int at = image * PIXELS + y * SIDE + x;
                putchar(" .:+*#%@"[(images[at] + images[at + SIDE]) / 64]);
            }
            fputs(image + 1 < SHOWN ? "    " : "\n", stdout);
        }
    }
}

static int show(const nn_model *model, const nn_array *images) {
    nn_type type = NN_U8;
    const unsigned char *pixels = nn_array_numbers(images, &type);
    if (type != NN_U8 || nn_array_columns(images) != PIXELS || nn_array_rows(images) < SHOWN) {
        return nn_set_last_error(NN_ERROR_SHAPE, "the test images are not 20 x 20 bytes");
    }
    draw(pixels);
    for (int image = 0; image < SHOWN; image++) {
        float inputs[PIXELS];
        float chances[DIGITS];
        size_t best = 0;
        for (int i = 0; i < PIXELS; i++) {
            inputs[i] = pixels[image * PIXELS + i];
        }
        if (nn_predict(model, inputs, 1, PIXELS, PIXELS, chances, DIGITS) ||
            nn_model_decide(model, chances, DIGITS, &best)) {
            return 1;
        }
        printf("  read %s, %3.0f%% sure%s", nn_model_class_name(model, best), 100 * chances[best],
               image + 1 < SHOWN ? "     " : "\n");
    }
    return 0;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: digits DATA_FOLDER MODEL_FILE\n");
        return 2;
    }
    char inputs[PATH_BYTES];
    char labels[PATH_BYTES];
    nn_dataset *train = NULL;
    nn_dataset *test = NULL;
    nn_array *images = NULL;
    nn_model *model = NULL;
    nn_model *loaded = NULL;
    nn_metrics *metrics = NULL;
    double accuracy = 0;
    int failed = nn_dataset_read(path_of(inputs, argv[1], "train-images"),
                                 path_of(labels, argv[1], "train-labels"), NN_GOAL_AUTO, &train) ||
                 nn_dataset_read(path_of(inputs, argv[1], "test-images"),
                                 path_of(labels, argv[1], "test-labels"), NN_GOAL_AUTO, &test) ||
                 nn_model_create_for(train, NULL, 0, &model) || nn_fit(model, train, NULL) ||
                 nn_model_save(model, argv[2]) || nn_model_load(argv[2], &loaded) ||
                 nn_evaluate(loaded, test, NULL, &metrics) ||
                 nn_metrics_get(metrics, "accuracy", &accuracy);
    if (!failed) {
        printf("Learnt from %zu digits, saved the model to %s and loaded it again.\n",
               nn_dataset_rows(train), argv[2]);
        printf("Test accuracy: %.1f%% of %zu digits that it never saw.\n\n", 100 * accuracy,
               nn_dataset_rows(test));
        failed = nn_array_read(inputs, &images) || show(loaded, images);
    }
    if (failed) {
        fprintf(stderr, "%s\n", nn_last_error());
    }
    nn_metrics_destroy(metrics);
    nn_model_destroy(loaded);
    nn_model_destroy(model);
    nn_array_destroy(images);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    return failed;
}
