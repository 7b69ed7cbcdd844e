/* The C side of test_travel.py. It takes the words that the Rust example `files` takes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <origann/nn.h>
#include <origann/read.h>
#include <origann/table.h>

typedef struct handles {
    nn_table *table;
    nn_encoder *encoder;
    nn_dataset *data;
    nn_model *model;
    nn_context *context;
} handles;

static int train(handles *held) {
    return nn_model_create_for(held->data, NULL, 42, &held->model) ||
           nn_fit(held->model, held->data, NULL);
}

static int make_model(handles *held, const char *how, const char *first, const char *second) {
    if (strcmp(how, "arrays") == 0) {
        return nn_dataset_read(first, second, NN_GOAL_AUTO, &held->data) || train(held);
    }
    if (strcmp(how, "table") == 0) {
        return nn_table_read(first, &held->table) || nn_encoder_create(&held->encoder) ||
               nn_encoder_set_role(held->encoder, second, "target") ||
               nn_encoder_learn(held->encoder, held->table) ||
               nn_encoder_encode(held->encoder, held->table, NN_ENCODE_WITH_TARGETS, &held->data) ||
               train(held);
    }
    return nn_model_import(second, first, &held->model) != NN_OK;
}

static int read_inputs(handles *held, const char *path) {
    if (!nn_path_is_table(path)) {
        return nn_dataset_read(path, NULL, NN_GOAL_AUTO, &held->data) != NN_OK;
    }
    return nn_table_read(path, &held->table) ||
           nn_encoder_from_model(held->model, &held->encoder) ||
           nn_encoder_encode(held->encoder, held->table, NN_ENCODE_INPUTS_ONLY, &held->data);
}

static int predict(handles *held) {
    size_t columns = nn_model_outputs(held->model);
    size_t count = nn_dataset_rows(held->data) * columns;
    double *outputs = calloc(count, sizeof *outputs);
    int failed = nn_context_create(held->model, NULL, &held->context) ||
                 nn_context_predict_dataset(held->context, held->data, outputs, count);
    for (size_t i = 0; outputs && !failed && i < count; i++) {
        printf("%.17g%c", outputs[i], (i + 1) % columns ? ',' : '\n');
    }
    free(outputs);
    return failed;
}

int main(int argc, char **argv) {
    handles held = {0};
    int failed = 0;
    if (argc == 4 && strcmp(argv[1], "predict") == 0) {
        failed =
            nn_model_load(argv[2], &held.model) || read_inputs(&held, argv[3]) || predict(&held);
    } else if (argc == 5) {
        failed = make_model(&held, argv[1], argv[2], argv[3]) || nn_model_save(held.model, argv[4]);
    } else {
        return 2;
    }
    if (failed) {
        fprintf(stderr, "%s\n", nn_last_error());
    }
    nn_context_destroy(held.context);
    nn_model_destroy(held.model);
    nn_dataset_destroy(held.data);
    nn_encoder_destroy(held.encoder);
    nn_table_destroy(held.table);
    return failed;
}
