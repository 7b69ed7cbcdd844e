/* A whole fit of MNIST at the default options. The clock stops for reading and for testing. */
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

enum {
    PIXELS = 784
};

static const double goal = 0.98;

typedef struct bench_race {
    const nn_model *model;
    const nn_dataset *test;
    const char *options;
    double start; /* moved forward by the time that each test takes */
    double seconds_to_goal;
    size_t epochs_to_goal; /* 0 until the goal is reached */
    size_t epochs;
} bench_race;

static nn_dataset *read_digits(const char *path) {
    size_t rows = 0;
    uint8_t *bytes = read_labelled_bytes(path, PIXELS, &rows);
    nn_dataset *data = NULL;
    must(nn_dataset_wrap(bytes, NN_U8, rows, PIXELS, PIXELS, free, bytes, &data));
    set_byte_labels(data, bytes + rows * PIXELS);
    return data;
}

static int test_each_epoch(nn_trainer *trainer, nn_event event, void *user) {
    (void)trainer;
    bench_race *race = user;
    if (event != NN_EVENT_EPOCH) {
        return 0;
    }
    race->epochs++;
    if (race->epochs_to_goal == 0) {
        double paused = seconds_now();
        if (metric(race->model, race->test, race->options, "accuracy") >= goal) {
            race->seconds_to_goal = paused - race->start;
            race->epochs_to_goal = race->epochs;
        }
        race->start += seconds_now() - paused;
    }
    return 0;
}

void run_mnist(char **words) {
    nn_dataset *train = read_digits(words[0]);
    nn_dataset *test = read_digits(words[1]);
    char options[32];
    snprintf(options, sizeof options, "threads=%zu", parse_count(words[2]));

    bench_race race = {.test = test, .options = options, .start = seconds_now()};
    nn_model *model = NULL;
    nn_trainer *trainer = NULL;
    must(
        nn_model_create_for(train, "dense(256) relu dense softmax", parse_count(words[3]), &model));
    race.model = model;
    must(nn_trainer_create(model, train, NULL, options, &trainer));
    must(nn_trainer_run(trainer, test_each_epoch, &race));
    double seconds = seconds_now() - race.start;

    printf("{\"seconds\": %.6f, \"epochs\": %zu, \"accuracy\": %.6f, \"seconds_to_goal\": %.6f, "
           "\"epochs_to_goal\": %zu}\n",
           seconds, race.epochs, metric(model, test, options, "accuracy"), race.seconds_to_goal,
           race.epochs_to_goal);
    nn_trainer_destroy(trainer);
    nn_model_destroy(model);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
}
