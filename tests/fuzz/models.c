#include "models.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <zlib.h>

#include "model/model.h"
#include "store/safetensors.h"

enum {
    MOST_WEIGHTS = 20000,
    MOST_VALUES = 4000, /* of one example, at any layer */
    MOST_WORK = 200000,
    ROWS = 12,
    EVENTS = 3
};

bool is_small(const nn_model *model) {
    const ori_graph *graph = ori_get_graph(model);
    bool narrow = true;
    for (size_t i = 0; i < graph->node_count; i++) {
        narrow = narrow && ori_count_values(&graph->nodes[i]->output.shape) <= MOST_VALUES;
    }
    return narrow && graph->weights_size <= MOST_WEIGHTS && model->program.work <= MOST_WORK;
}

/* Zeros and ones, which are ids too. */
static float *make_values(size_t columns) {
    float *values = zeros(ROWS * columns, sizeof *values);
    for (size_t i = 0; i < ROWS * columns; i++) {
        values[i] = (float)(i % columns == 0 || (i * i + i / 5) % 7 < 3);
    }
    return values;
}

nn_dataset *data_for(const nn_model *model) {
    size_t columns = nn_model_inputs(model);
    size_t outputs = nn_model_outputs(model);
    float *inputs = make_values(columns);
    nn_dataset *data = NULL;
    REQUIRE(MAKES(data, nn_dataset_create(inputs, NN_F32, ROWS, columns, columns, &data)));
    free(inputs);
    if (nn_model_task(model) == NN_TASK_CLASS) {
        size_t classes = nn_model_classes(model);
        size_t positions = outputs / classes;
        int32_t *labels = zeros(ROWS * positions, sizeof *labels);
        for (size_t i = 0; i < ROWS * positions; i++) {
            labels[i] = (int32_t)(i % classes);
        }
        REQUIRE(SUCCEEDS(positions > 1
                             ? nn_dataset_set_position_labels(data, labels, ROWS, positions)
                             : nn_dataset_set_labels(data, labels, ROWS)));
        free(labels);
    } else {
        float *targets = make_values(outputs + 1);
        REQUIRE(SUCCEEDS(
            nn_dataset_set_targets(data, targets + 1, NN_F32, ROWS, outputs, outputs + 1)));
        free(targets);
    }
    return data;
}

static char *saved_bytes(const nn_model *model, size_t *size) {
    REQUIRE(SUCCEEDS(nn_model_save_memory(model, NULL, 0, size)));
    char *bytes = zeros(*size, 1);
    REQUIRE(SUCCEEDS(nn_model_save_memory(model, bytes, *size, NULL)));
    return bytes;
}

static void require_same_predictions(const nn_model *model, const nn_model *twin, size_t rows) {
    size_t columns = nn_model_inputs(model);
    size_t count = rows * nn_model_outputs(model);
    float *inputs = make_values(columns);
    float *outputs = zeros(2 * count, sizeof *outputs);
    bool predicts = SUCCEEDS(nn_predict(model, inputs, rows, columns, columns, outputs, count));
    REQUIRE(predicts ==
            SUCCEEDS(nn_predict(twin, inputs, rows, columns, columns, outputs + count, count)));
    for (size_t i = 0; predicts && i < count; i++) {
        REQUIRE(isfinite(outputs[i]) && outputs[i] == outputs[count + i]);
    }
    free(inputs);
    free(outputs);
}

void require_round_trip(const nn_model *model) {
    size_t size = 0;
    size_t second_size = 0;
    nn_model *loaded = NULL;
    char *bytes = saved_bytes(model, &size);
    REQUIRE(MAKES(loaded, nn_model_load_memory(bytes, size, &loaded)));
    char *second = saved_bytes(loaded, &second_size);
    REQUIRE(size == second_size && memcmp(bytes, second, size) == 0);
    if (is_small(model)) {
        require_same_predictions(model, loaded, 1);
        require_same_predictions(model, loaded, 3);
    }
    nn_model_destroy(loaded);
    free(bytes);
    free(second);
}

static int count_event(nn_trainer *trainer, nn_event event, void *user) {
    (void)trainer;
    (void)event;
    return ++*(int *)user >= EVENTS;
}

bool train_briefly(nn_trainer *trainer) {
    int events = 0;
    bool ran = SUCCEEDS(nn_trainer_run(trainer, count_event, &events));
    REQUIRE(ran == (nn_trainer_stop_reason(trainer) != NN_STOP_FAILED));
    nn_model *model = NULL;
    REQUIRE(MAKES(model, nn_trainer_share_model(trainer, &model)));
    require_round_trip(model);
    nn_model_destroy(model);
    return ran;
}

json_t *mend_file(char *bytes, size_t size) {
    json_error_t error;
    uint64_t length = 0;
    json_t *header = size > sizeof length ? json_loadb(bytes + sizeof length, size - sizeof length,
                                                       JSON_DISABLE_EOF_CHECK, &error)
                                          : NULL;
    if (header) {
        length = (uint64_t)error.position;
        length += strspn(bytes + sizeof length + length, " ");
        memcpy(bytes, &length, sizeof length);
    }
    if (size >= ORI_CHECKSUM_OFFSET + ORI_CHECKSUM_DIGITS &&
        memcmp(bytes + sizeof length, ORI_HEADER_START, strlen(ORI_HEADER_START)) == 0) {
        char digits[ORI_CHECKSUM_DIGITS + 1];
        memset(bytes + ORI_CHECKSUM_OFFSET, '0', ORI_CHECKSUM_DIGITS);
        snprintf(digits, sizeof digits, "%08x", (unsigned)crc32_z(0, (Bytef *)bytes, size));
        memcpy(bytes + ORI_CHECKSUM_OFFSET, digits, ORI_CHECKSUM_DIGITS);
    }
    return header;
}
