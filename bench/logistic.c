/* One fit of a model with no hidden layer, timed until its cost falls to a goal. */
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

static double figure(const nn_trainer *trainer, const char *key) {
    double value = 0;
    must(nn_trainer_get(trainer, key, &value));
    return value;
}

static int stop_at_goal(nn_trainer *trainer, nn_event event, void *goal) {
    return event == NN_EVENT_EPOCH && figure(trainer, "cost") <= *(const double *)goal;
}

/* The inputs are float32, as the peer's are. */
static nn_dataset *read_scaled(const char *path, size_t columns, float center, float spread) {
    size_t rows = 0;
    uint8_t *bytes = read_labelled_bytes(path, columns, &rows);
    float *inputs = allocate(rows * columns, sizeof *inputs);
    for (size_t i = 0; i < rows * columns; i++) {
        inputs[i] = ((float)bytes[i] - center) / spread;
    }
    nn_dataset *data = NULL;
    must(nn_dataset_wrap(inputs, NN_F32, rows, columns, columns, free, inputs, &data));
    set_byte_labels(data, bytes + rows * columns);
    free(bytes);
    return data;
}

static void save_parameters(nn_model *model, const char *path) {
    FILE *file = fopen(path, "wb");
    if (file == NULL) {
        fail("cannot write ", path);
    }
    task_write_parameters(&(bench_task){.model = model}, file);
    if (fclose(file) != 0) {
        fail("cannot write all of ", path);
    }
}

void run_logistic(char **words) {
    nn_model *model = NULL;
    must(nn_model_create(words[0], 0, &model));
    nn_dataset *data = read_scaled(words[1], nn_model_inputs(model), (float)parse_number(words[2]),
                                   (float)parse_number(words[3]));
    double goal = parse_number(words[5]);

    nn_trainer *trainer = NULL;
    double start = seconds_now();
    must(nn_trainer_create(model, data, NULL, words[4], &trainer));
    double setup = seconds_now() - start;
    must(nn_trainer_run(trainer, stop_at_goal, &goal));
    double seconds = seconds_now() - start;

    printf("{\"seconds\": %.6g, \"setup_seconds\": %.6g, \"iterations\": %.0f, \"passes\": %.0f, "
           "\"cost\": %.10g, \"stop\": %d}\n",
           seconds, setup, figure(trainer, "epoch"), figure(trainer, "passes"),
           figure(trainer, "cost"), (int)nn_trainer_stop_reason(trainer));
    if (words[6] != NULL) {
        save_parameters(model, words[6]);
    }
    nn_trainer_destroy(trainer);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
}
