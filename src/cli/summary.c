#include "summary.h"

#include <string.h>

#include <origann/store.h>

enum {
    MAX_NAME_WIDTH = 28
};

/* A call of the library that writes JSON about `subject`. */
typedef nn_status json_writer(const void *subject, char *buffer, size_t capacity, size_t *size);

static nn_status load_document(json_writer *write, const void *subject, json_t **document) {
    size_t size = 0;
    ORI_TRY(write(subject, nullptr, 0, &size));
    char *text;
    ORI_TRY(ORI_NEW(text, size));
    nn_status status = write(subject, text, size, &size);
    if (!status) {
        *document = json_loads(text, 0, nullptr);
        status = ori_check_allocation(*document);
    }
    ori_free(text);
    return status;
}

static nn_status write_catalog(const void *, char *buffer, size_t capacity, size_t *size) {
    return nn_catalog(buffer, capacity, size);
}

static nn_status write_model(const void *model, char *buffer, size_t capacity, size_t *size) {
    return nn_model_describe(model, buffer, capacity, size);
}

static nn_status write_file(const void *path, char *buffer, size_t capacity, size_t *size) {
    return nn_model_describe_file(path, buffer, capacity, size);
}

static nn_status write_options(const void *trainer, char *buffer, size_t capacity, size_t *size) {
    return nn_trainer_describe_options(trainer, buffer, capacity, size);
}

nn_status ori_load_catalog(json_t **catalog) {
    return load_document(write_catalog, nullptr, catalog);
}

nn_status ori_load_model_description(const nn_model *model, json_t **description) {
    return load_document(write_model, model, description);
}

nn_status ori_load_file_description(const char *path, json_t **description) {
    return load_document(write_file, path, description);
}

nn_status ori_load_trainer_options(const nn_trainer *trainer, json_t **options) {
    return load_document(write_options, trainer, options);
}

const char *ori_get_json_string(const json_t *object, const char *key) {
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : "";
}

const char *ori_get_layer_brief_spec(const json_t *description, size_t layer) {
    return ori_get_json_string(json_array_get(json_object_get(description, "layers"), layer),
                               "brief_spec");
}

shape ori_get_layer_shape(const nn_model *model, size_t layer) {
    shape result = {nn_model_layer_rank(model, layer)};
    for (size_t axis = 0, used = 0; axis < result.rank; axis++) {
        result.sizes[axis] = nn_model_layer_size(model, layer, axis);
        used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%zu",
                                 axis ? "x" : "", result.sizes[axis]);
    }
    return result;
}

size_t ori_count_model_weights(const nn_model *model) {
    size_t weights = 0;
    for (size_t layer = 0; layer < nn_model_layers(model); layer++) {
        weights += nn_model_layer_weights(model, layer);
    }
    return weights;
}

static size_t count_characters(const char *text) {
    size_t count = 0;
    for (; *text; text++) {
        count += ori_starts_character(*text);
    }
    return count;
}

void ori_print_columns(const nn_encoder *encoder, size_t max_count, FILE *stream) {
    size_t columns = nn_encoder_columns(encoder);
    size_t name_width = 0;
    for (size_t i = 0; i < ori_min(columns, max_count); i++) {
        size_t width = count_characters(nn_encoder_column_name(encoder, i));
        name_width = width > name_width ? ori_min(width, MAX_NAME_WIDTH) : name_width;
    }
    for (size_t i = 0; i < ori_min(columns, max_count); i++) {
        const char *name = nn_encoder_column_name(encoder, i);
        fputs("  ", stream);
        ori_put_printable(name, stream);
        fprintf(stream, "%*s  ", (int)(name_width - ori_min(count_characters(name), name_width)),
                "");
        ori_put_printable(nn_encoder_column_summary(encoder, i), stream);
        fputc('\n', stream);
    }
    if (columns > max_count) {
        fprintf(stream, "  and %s more, which 'origann info' lists\n",
                ori_format_count(columns - max_count).text);
    }
}
