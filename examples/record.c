/* Predicts from one raw record, with a model that was trained on a table.
 * Usage: record MODEL NAME=VALUE... */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <origann/nn.h>
#include <origann/table.h>

static nn_status print_prediction(const nn_model *model, const nn_encoder *encoder,
                                  const float *outputs) {
    size_t count = nn_model_outputs(model);
    if (nn_model_task(model) == NN_TASK_NUMBERS || nn_encoder_targets(encoder) > 1) {
        for (size_t i = 0; i < count; i++) {
            const char *name = nn_encoder_target_name(encoder, i);
            printf("%s: %g\n", name ? name : "output", outputs[i]);
        }
        return NN_OK;
    }
    size_t best = 0;
    nn_status status = nn_model_decide(model, outputs, count, &best);
    if (!status) {
        puts(nn_model_class_name(model, best));
    }
    return status;
}

static nn_status predict(const nn_model *model, const char **names, const char **values,
                         size_t count) {
    nn_encoder *encoder = NULL;
    size_t capacity = nn_model_outputs(model);
    float *outputs = calloc(capacity, sizeof *outputs);
    nn_status status = nn_encoder_from_model(model, &encoder);
    if (!status) {
        status = nn_predict_record(model, encoder, names, values, count, outputs, capacity);
    }
    if (!status && outputs) {
        status = print_prediction(model, encoder, outputs);
    }
    free(outputs);
    nn_encoder_destroy(encoder);
    return status;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: record MODEL NAME=VALUE...\n");
        return 2;
    }
    size_t count = (size_t)argc - 2;
    const char **values = calloc(count, sizeof *values);
    for (size_t i = 0; values && i < count; i++) {
        char *sign = strchr(argv[i + 2], '=');
        if (sign) {
            *sign = '\0';
            values[i] = sign + 1;
        }
    }
    nn_model *model = NULL;
    int failed =
        nn_model_load(argv[1], &model) || predict(model, (const char **)argv + 2, values, count);
    if (failed) {
        fprintf(stderr, "%s\n", nn_last_error());
    }
    nn_model_destroy(model);
    free(values);
    return failed;
}
