#include "observe.h"

#include <stdlib.h>
#include <string.h>

#include <origann/table.h>
#include <origann/vocabulary.h>

#include "store/safetensors.h"

size_t strings_of(const json_t *list, const char *strings[MOST_ITEMS]) {
    size_t count = json_array_size(list);
    assert_true(count <= MOST_ITEMS);
    for (size_t i = 0; i < count; i++) {
        strings[i] = json_string_value(json_array_get(list, i));
    }
    return count;
}

char *metadata_of(const char *path, const char *key) {
    blob file = file_bytes(path);
    json_t *header = file_header(file);
    const char *text =
        json_string_value(json_object_get(json_object_get(header, "__metadata__"), key));
    char *copy = text ? strdup(text) : NULL;
    json_decref(header);
    free(file.bytes);
    return copy;
}

static size_t floats_of(const json_t *list, float *values, size_t capacity) {
    assert_true(json_array_size(list) <= capacity);
    for (size_t i = 0; i < json_array_size(list); i++) {
        values[i] = (float)json_number_value(json_array_get(list, i));
    }
    return json_array_size(list);
}

static json_t *list_of(const float *values, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(json_array_append_new(list, json_real(values[i])), 0);
    }
    return list;
}

nn_dataset *given_data(const json_t *given) {
    const json_t *inputs = json_object_get(given, "inputs");
    size_t rows = json_array_size(inputs);
    float values[MOST_VALUES];
    size_t columns = 0;
    for (size_t row = 0; row < rows; row++) {
        size_t used = row * columns;
        columns = floats_of(json_array_get(inputs, row), values + used, MOST_VALUES - used);
    }
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_create(values, NN_F32, rows, columns, columns, &data));
    const char *labels[MOST_ITEMS];
    if (strings_of(json_object_get(given, "labels"), labels)) {
        assert_ok(nn_dataset_set_label_names(data, labels, rows));
    }
    size_t targets = floats_of(json_object_get(given, "targets"), values, MOST_VALUES);
    if (targets && rows) {
        targets /= rows;
        assert_ok(nn_dataset_set_targets(data, values, NN_F32, rows, targets, targets));
    }
    if (floats_of(json_object_get(given, "weights"), values, MOST_VALUES)) {
        assert_ok(nn_dataset_set_row_weights(data, values, rows));
    }
    return data;
}

static json_t *predict_row(const nn_model *model, const float *inputs) {
    float outputs[MOST_VALUES];
    size_t columns = nn_model_inputs(model);
    assert_ok(nn_predict(model, inputs, 1, columns, columns, outputs, MOST_VALUES));
    return list_of(outputs, nn_model_outputs(model));
}

static json_t *predict_inputs(const nn_model *model, const json_t *given) {
    nn_dataset *data = given_data(given);
    double *outputs = data_predictions(model, data);
    json_t *list = json_array();
    for (size_t i = 0; i < nn_dataset_rows(data) * nn_model_outputs(model); i++) {
        assert_int_equal(json_array_append_new(list, json_real(outputs[i])), 0);
    }
    free(outputs);
    nn_dataset_destroy(data);
    return list;
}

static json_t *predict_records(const nn_model *model, const json_t *given) {
    nn_encoder *encoder = NULL;
    assert_ok(nn_encoder_from_model(model, &encoder));
    const char *names[MOST_ITEMS];
    size_t count = strings_of(json_object_get(given, "names"), names);
    const json_t *records = json_object_get(given, "records");
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(records); i++) {
        const char *fields[MOST_ITEMS];
        float inputs[MOST_VALUES];
        assert_int_equal(strings_of(json_array_get(records, i), fields), count);
        assert_ok(nn_encoder_encode_record(encoder, names, fields, count, inputs, MOST_VALUES));
        json_array_append_new(list,
                              json_pack("{soso}", "inputs", list_of(inputs, nn_model_inputs(model)),
                                        "outputs", predict_row(model, inputs)));
    }
    nn_encoder_destroy(encoder);
    return list;
}

static json_t *predict_texts(const nn_model *model, const json_t *given) {
    nn_vocabulary *vocabulary = NULL;
    assert_ok(nn_vocabulary_from_model(model, &vocabulary));
    const char *texts[MOST_ITEMS];
    size_t count = strings_of(json_object_get(given, "texts"), texts);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        float ids[MOST_VALUES];
        assert_ok(nn_vocabulary_encode_text(vocabulary, texts[i], ids, MOST_VALUES, NULL));
        json_array_append_new(list,
                              json_pack("{soso}", "inputs", list_of(ids, nn_model_inputs(model)),
                                        "outputs", predict_row(model, ids)));
    }
    nn_vocabulary_destroy(vocabulary);
    return list;
}

static json_t *resume(const char *path, const json_t *given) {
    nn_dataset *data = given_data(given);
    nn_trainer *trainer = NULL;
    assert_ok(nn_trainer_load(path, data, NULL, NULL, &trainer));
    json_t *seen = json_pack("{sf}", "first_step", figure(trainer, "step"));
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    static const char *const keys[] = {"step", "loss", "validation_loss", "best_epoch",
                                       "best_loss"};
    /* How soon a solver converges turns on the last bits. */
    bool planned = nn_trainer_stop_reason(trainer) == NN_STOP_EPOCHS;
    for (size_t i = 0; planned && i < COUNT(keys); i++) {
        double value = 0;
        if (nn_trainer_get(trainer, keys[i], &value) == NN_OK) {
            json_object_set_new(seen, keys[i], json_real(value));
        }
    }
    nn_model *model = model_of(trainer);
    json_object_set_new(seen, "predictions", predict_inputs(model, given));
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(data);
    return seen;
}

json_t *observe(const char *path, const json_t *given) {
    nn_model *model = NULL;
    assert_ok(nn_model_load(path, &model));
    json_t *classes = json_array();
    for (size_t i = 0; i < nn_model_classes(model); i++) {
        json_array_append_new(classes, json_string(nn_model_class_name(model, i)));
    }
    json_t *frozen = json_array();
    for (size_t i = 0; i < nn_model_layers(model); i++) {
        if (nn_model_is_frozen(model, i)) {
            json_array_append_new(frozen, json_integer((json_int_t)i));
        }
    }
    json_t *seen =
        json_pack("{sbsososfso}", "multilabel", nn_model_is_multilabel(model), "classes", classes,
                  "frozen", frozen, "threshold", nn_model_threshold(model), "predictions",
                  json_object_get(given, "records") ? predict_records(model, given)
                  : json_object_get(given, "texts") ? predict_texts(model, given)
                                                    : predict_inputs(model, given));
    nn_model_destroy(model);
    char *options = metadata_of(path, "origann.trainer");
    if (options) {
        json_object_set_new(seen, "resumed", resume(path, given));
    }
    free(options);
    return seen;
}
