/* jobs NAME SIZE: the main jobs that the command does not offer, for test_growth.py to measure. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <origann/vocabulary.h>

#include "support/support.h"

enum {
    WORDS = 30,
    TEXT_BYTES = 10 * WORDS,
    COLUMNS = 16,
    GROUPS = 10
};

/* Words follow Zipf's law, so more texts keep bringing new ones. */
static void encode_texts(size_t count) {
    uint64_t seed = 1;
    char *bytes = calloc(count, TEXT_BYTES);
    const char **texts = calloc(count, sizeof *texts);
    for (size_t i = 0; bytes && texts && i < count; i++) {
        char *end = bytes + i * TEXT_BYTES;
        texts[i] = end;
        for (size_t word = 0; word < WORDS; word++) {
            end += snprintf(end, 10, "W%d ", (int)pow(10, random_between(&seed, 0, 6)));
        }
    }
    nn_vocabulary *vocabulary = NULL;
    nn_dataset *data = NULL;
    assert_ok(nn_vocabulary_learn(texts, count, NN_UNIT_WORDS, 2, 0, &vocabulary));
    assert_ok(nn_vocabulary_encode(vocabulary, texts, count, NN_LABELS_NEXT_TOKENS, &data));
    assert_int_equal(nn_dataset_rows(data), count);
    nn_dataset_destroy(data);
    nn_vocabulary_destroy(vocabulary);
    free(texts);
    free(bytes);
}

/* The groups lie far apart, so the number of rounds does not depend on the rows. */
static void find_groups(size_t rows) {
    uint64_t seed = 2;
    float *values = random_floats(&seed, rows * COLUMNS);
    for (size_t row = 0; row < rows; row++) {
        values[row * COLUMNS + row % GROUPS] += 1000;
    }
    nn_dataset *data = NULL;
    double centers[GROUPS * COLUMNS];
    double cost = 0;
    assert_ok(nn_dataset_wrap(values, NN_F32, rows, COLUMNS, COLUMNS, free, values, &data));
    assert_ok(nn_kmeans_fit(data, GROUPS, 10, 0, centers, COUNT(centers), &cost));
    assert_close(cost, COLUMNS / 3.0, 0.05);
    nn_dataset_destroy(data);
}

static void save_and_load(size_t weights) {
    char spec[100];
    size_t width = (size_t)sqrt((double)weights / 2);
    snprintf(spec, sizeof spec, "input(%zu) dense(%zu) relu dense(%zu)", width, width, width);
    nn_model *model = NULL;
    assert_ok(nn_model_create(spec, 3, &model));
    assert_ok(nn_model_save(model, "model"));
    nn_model_destroy(model);
    assert_ok(nn_model_load("model", &model));
    assert_int_equal(nn_model_outputs(model), width);
    nn_model_destroy(model);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(size_t size);
    } jobs[] = {{"vocabulary", encode_texts}, {"kmeans", find_groups}, {"store", save_and_load}};
    for (size_t i = 0; argc == 3 && i < COUNT(jobs); i++) {
        if (strcmp(argv[1], jobs[i].name) == 0) {
            jobs[i].run(strtoull(argv[2], NULL, 10));
            return 0;
        }
    }
    return 2;
}
