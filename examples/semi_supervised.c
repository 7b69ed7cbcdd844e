/* Learning from few labels and many unlabelled images, by self-training: the model labels the
 * images that it is surest of, and learns from those under noise, with more of them each round.
 * Only the first ten labels of each class are used. */
#include "recipe.h"

enum {
    LABELS_PER_CLASS = 10,
    ROUNDS = 10
};

#define NETWORK "shift(1) flatten dropout(0.3) dense(256) gelu dropout(0.3) dense softmax"
#define OPTIONS                                                                                    \
    "batch=50, validation=0, threads=0, loss=cross_entropy(label_smoothing=0.1), "                 \
    "optimizer=adamw(lr=0.003, schedule=linear)"

typedef struct guess {
    double chance;
    size_t row;
    size_t label;
} guess;

static int surest_first(const void *a, const void *b) {
    const guess *left = a;
    const guess *right = b;
    if (left->chance != right->chance) {
        return left->chance > right->chance ? -1 : 1;
    }
    return (left->row > right->row) - (left->row < right->row);
}

/* Keeps each class's `quota` surest images, so that an easy class cannot crowd out the others.
 * `known` has a label for some rows, and -1 for the rest. */
static nn_dataset *label_surest(const nn_model *model, const nn_dataset *images,
                                const int32_t *known, size_t quota) {
    size_t rows = nn_dataset_rows(images);
    size_t classes = nn_model_classes(model);
    double *chances = predictions(model, images);
    guess *guesses = allocate(rows, sizeof *guesses);
    for (size_t row = 0; row < rows; row++) {
        guesses[row] = known[row] < 0 ? (guess){0, row, 0} : (guess){2, row, (size_t)known[row]};
        for (size_t label = 0; label < classes; label++) {
            if (chances[row * classes + label] > guesses[row].chance) {
                guesses[row] = (guess){chances[row * classes + label], row, label};
            }
        }
    }
    qsort(guesses, rows, sizeof *guesses, surest_first);
    size_t *taken = allocate(classes, sizeof *taken);
    size_t *chosen = allocate(rows, sizeof *chosen);
    int32_t *labels = allocate(rows, sizeof *labels);
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        if (taken[guesses[i].label]++ < quota) {
            chosen[count] = guesses[i].row;
            labels[count++] = (int32_t)guesses[i].label;
        }
    }
    nn_dataset *data = NULL;
    must(nn_dataset_select(images, chosen, count, &data));
    must(nn_dataset_set_labels(data, labels, count)); /* in place of the true ones */
    free(labels);
    free(chosen);
    free(taken);
    free(guesses);
    free(chances);
    return data;
}

int main(int argc, char **argv) {
    nn_dataset *train = NULL;
    nn_dataset *test = NULL;
    read_images(argc, argv, &train, &test);
    size_t rows = nn_dataset_rows(train);
    size_t classes = nn_dataset_classes(train);
    int32_t *known = labels_of(train);
    size_t *seen = allocate(classes, sizeof *seen);
    size_t *chosen = allocate(rows, sizeof *chosen);
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        if (seen[known[row]]++ < LABELS_PER_CLASS) {
            chosen[count++] = row;
        } else {
            known[row] = -1;
        }
    }
    nn_dataset *labelled = NULL;
    must(nn_dataset_select(train, chosen, count, &labelled));
    nn_model *model = fit(labelled, NETWORK, "epochs=500, " OPTIONS);
    printf("%zu labelled, %zu unlabelled\n", count, rows - count);
    printf("labelled alone: accuracy %.1f%%\n", 100 * score(model, test, "accuracy"));

    for (size_t round = 1; round <= ROUNDS; round++) {
        size_t quota = LABELS_PER_CLASS + (rows - count) / classes * round / (ROUNDS + 1);
        nn_dataset *guessed = label_surest(model, train, known, quota);
        must(nn_fit(model, guessed, "epochs=20, " OPTIONS));
        nn_dataset_destroy(guessed);
    }
    printf("with the unlabelled: accuracy %.1f%%\n", 100 * score(model, test, "accuracy"));

    nn_model_destroy(model);
    nn_dataset_destroy(labelled);
    free(chosen);
    free(seen);
    free(known);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    return 0;
}
