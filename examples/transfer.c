/* Transfer and fine-tuning: layers that were trained on the first half of the classes help to learn
 * the second half from ten images of each. So few images give noisy scores, so each is the mean
 * over several draws of them. */
#include "recipe.h"

enum {
    ROWS_PER_CLASS = 10,
    BATCH = 25,
    DRAWS = 5,
    BODY_LAYERS = 8
};

#define BODY                                                                                       \
    "shift(1) conv2d(16, kernel=5, stride=2) relu conv2d(32) relu "                                \
    "conv2d(64, stride=2) relu flatten "
#define HEAD "dropout(0.6) dense(%zu) softmax"

/* Trains for about `steps` steps, however many rows there are. */
static void train_for(nn_model *model, const nn_dataset *data, size_t steps, double rate) {
    char options[SPEC_BYTES];
    snprintf(
        options, sizeof options,
        "epochs=%zu, batch=%d, validation=0, threads=0, loss=cross_entropy(label_smoothing=0.1), "
        "optimizer=adamw(lr=%g, schedule=linear(warmup_share=0.1))",
        1 + (steps * BATCH - 1) / nn_dataset_rows(data), BATCH, rate);
    must(nn_fit(model, data, options));
}

/* Up to `most` random rows of each of `classes` classes, from `first`, which are numbered anew. */
static nn_dataset *draw(const nn_dataset *source, size_t first, size_t classes, size_t most,
                        uint64_t seed) {
    size_t rows = nn_dataset_rows(source);
    int32_t *labels = labels_of(source);
    int32_t *new_labels = allocate(rows, sizeof *new_labels);
    size_t *taken = allocate(classes, sizeof *taken);
    size_t *order = allocate(rows, sizeof *order);
    must(nn_random_order(&seed, order, rows));
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        size_t label = (size_t)labels[order[i]];
        if (label >= first && label < first + classes && taken[label - first]++ < most) {
            new_labels[count] = (int32_t)(label - first);
            order[count++] = order[i];
        }
    }
    nn_dataset *data = NULL;
    must(nn_dataset_select(source, order, count, &data));
    must(nn_dataset_set_labels(data, new_labels, count));
    free(order);
    free(taken);
    free(new_labels);
    free(labels);
    return data;
}

static void freeze_body(nn_model *model, int frozen) {
    for (size_t layer = 0; layer < BODY_LAYERS; layer++) {
        must(nn_model_set_frozen(model, layer, frozen));
    }
}

int main(int argc, char **argv) {
    nn_dataset *train = NULL;
    nn_dataset *test = NULL;
    read_images(argc, argv, &train, &test);
    size_t old_classes = nn_dataset_classes(train) / 2;
    size_t new_classes = nn_dataset_classes(train) - old_classes;
    if (old_classes < 2) {
        fail("the images need four classes or more");
    }
    nn_dataset *old_rows = draw(train, 0, old_classes, SIZE_MAX, 0);
    nn_dataset *new_test = draw(test, old_classes, new_classes, SIZE_MAX, 0);
    char spec[SPEC_BYTES];
    char head[SPEC_BYTES];
    snprintf(spec, sizeof spec, BODY HEAD, old_classes);
    nn_model *source = NULL;
    must(nn_model_create_for(old_rows, spec, 0, &source));
    train_for(source, old_rows, 3000, 0.005);

    snprintf(spec, sizeof spec, BODY HEAD, new_classes);
    snprintf(head, sizeof head, HEAD, new_classes);
    double scratch = 0;
    double frozen = 0;
    double tuned = 0;
    for (uint64_t seed = 0; seed < DRAWS; seed++) {
        nn_dataset *few = draw(train, old_classes, new_classes, ROWS_PER_CLASS, seed);
        nn_model *model = NULL;
        must(nn_model_create_for(few, spec, seed, &model));
        train_for(model, few, 600, 0.005);
        scratch += score(model, new_test, "accuracy");
        nn_model_destroy(model);

        /* The new head learns first: its random start would otherwise spoil the body. */
        must(nn_model_take(source, BODY_LAYERS, head, seed, &model));
        freeze_body(model, true);
        train_for(model, few, 300, 0.005);
        frozen += score(model, new_test, "accuracy");
        freeze_body(model, false);
        train_for(model, few, 300, 0.002);
        tuned += score(model, new_test, "accuracy");
        nn_model_destroy(model);
        nn_dataset_destroy(few);
    }
    printf("from scratch: accuracy %.1f%%\n", 100 * scratch / DRAWS);
    printf("frozen body: accuracy %.1f%%\n", 100 * frozen / DRAWS);
    printf("fine-tuned: accuracy %.1f%%\n", 100 * tuned / DRAWS);

    nn_model_destroy(source);
    nn_dataset_destroy(new_test);
    nn_dataset_destroy(old_rows);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    return 0;
}
