/* Model files, and the encodings in them. An input is one of these:
 *   - a model file;
 *   - another program's tensors, with the spec to import them by as the metadata "spec";
 *   - a line with a number of inputs, and then an encoding, free of the header's escapes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <origann/table.h>
#include <origann/vocabulary.h>

#include "models.h"

enum {
    MOST_INPUTS = 999
};

static void use_encoder(const nn_model *model, const nn_encoder *encoder) {
    static const char *const fields[] = {"1.5", "2024-01-31 14:30", "red", NULL, "-1e308", "yes"};
    size_t count = nn_encoder_columns(encoder);
    size_t width = nn_encoder_inputs(encoder);
    const char **names = zeros(count, sizeof *names);
    const char **values = zeros(count, sizeof *values);
    float *inputs = zeros(width, sizeof *inputs);
    REQUIRE(width == nn_model_inputs(model));
    for (size_t shift = 0; shift <= COUNT(fields); shift++) {
        for (size_t i = 0; i < count; i++) {
            const char *role = nn_encoder_column_role(encoder, i);
            size_t fitting = strcmp(role, "date") == 0 ? 1 : strcmp(role, "category") == 0 ? 2 : 0;
            names[i] = nn_encoder_column_name(encoder, i);
            values[i] = fields[shift < COUNT(fields) ? shift : fitting];
            for (size_t k = 0; k < nn_encoder_column_inputs(encoder, i); k++) {
                REQUIRE(nn_encoder_column_input(encoder, i, k) < width);
            }
        }
        bool encoded =
            SUCCEEDS(nn_encoder_encode_record(encoder, names, values, count, inputs, width));
        for (size_t i = 0; encoded && i < width; i++) {
            REQUIRE(isfinite(inputs[i]));
        }
    }
    nn_table *table = NULL;
    nn_dataset *data = NULL;
    REQUIRE(MAKES(table, nn_table_create(1, &table)));
    for (size_t i = 0; i < count; i++) {
        SUCCEEDS(nn_table_add_text(table, names[i], &values[i], 1));
    }
    MAKES(data, nn_encoder_consume(encoder, table, NN_ENCODE_WITH_TARGETS, &data));
    nn_dataset_destroy(data);
    free((void *)names);
    free((void *)values);
    free(inputs);
}

static void use_vocabulary(const nn_vocabulary *vocabulary) {
    size_t steps = nn_vocabulary_steps(vocabulary);
    size_t size = nn_vocabulary_size(vocabulary);
    float *ids = zeros(steps, sizeof *ids);
    const char *texts[] = {"The cat, \u00C9t\u00E9", nn_vocabulary_token(vocabulary, size - 1)};
    for (size_t i = 0; i < COUNT(texts); i++) {
        size_t bytes = 0;
        REQUIRE(SUCCEEDS(nn_vocabulary_encode_text(vocabulary, texts[i], ids, steps, NULL)));
        REQUIRE(SUCCEEDS(nn_vocabulary_decode(vocabulary, ids, steps, NULL, 0, &bytes)));
        char *text = zeros(bytes, 1);
        REQUIRE(SUCCEEDS(nn_vocabulary_decode(vocabulary, ids, steps, text, bytes, NULL)));
        REQUIRE(strlen(text) + 1 == bytes);
        free(text);
    }
    free(ids);
}

/* Whether the model has no encoding, or one that can be used. */
static bool try_encoding(const nn_model *model) {
    nn_encoder *encoder = NULL;
    nn_vocabulary *vocabulary = NULL;
    if (MAKES(encoder, nn_encoder_from_model(model, &encoder))) {
        use_encoder(model, encoder);
    }
    if (MAKES(vocabulary, nn_vocabulary_from_model(model, &vocabulary))) {
        use_vocabulary(vocabulary);
    }
    REQUIRE(!(encoder && vocabulary) && !memory_was_refused);
    bool usable = encoder || vocabulary || !nn_model_encoding(model);
    nn_encoder_destroy(encoder);
    nn_vocabulary_destroy(vocabulary);
    return usable;
}

static bool try_bare_encoding(size_t inputs, const char *encoding) {
    char spec[64];
    nn_model *model = NULL;
    snprintf(spec, sizeof spec, "input(%zu) identity", inputs);
    REQUIRE(MAKES(model, nn_model_create(spec, 0, &model)));
    bool taken = SUCCEEDS(nn_model_set_encoding(model, encoding)) && try_encoding(model);
    nn_model_destroy(model);
    return taken;
}

static bool try_file(const char *bytes, size_t size, const char *spec) {
    nn_model *model = NULL;
    bool taken = MAKES(model, spec ? nn_model_import_memory(bytes, size, spec, &model)
                                   : nn_model_load_memory(bytes, size, &model));
    REQUIRE(!memory_was_refused);
    REQUIRE(taken || spec || last_status == NN_ERROR_FORMAT || last_status == NN_ERROR_LIMIT);
    if (taken) {
        taken = try_encoding(model);
        require_round_trip(model);
    }
    nn_model_destroy(model);
    return taken;
}

bool try_input(char *bytes, size_t size) {
    char *end = NULL;
    size_t inputs = strtoul(bytes, &end, 10);
    if (*end == '\n' && inputs > 0 && inputs <= MOST_INPUTS) {
        return try_bare_encoding(inputs, end + 1);
    }
    try_file(bytes, size, NULL);
    memory_was_refused = false;
    json_t *header = mend_file(bytes, size);
    json_t *spec = json_object_get(json_object_get(header, "__metadata__"), "spec");
    bool taken = try_file(bytes, size, json_string_value(spec));
    json_decref(header);
    return taken;
}
