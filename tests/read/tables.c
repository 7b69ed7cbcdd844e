#include "tables.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <origann/model.h>

const char *path_of(const char *text) {
    sample file = sample_of(text, strlen(text));
    return sample_path(&file, 0);
}

FILE *create_file(const char **path) {
    *path = sample_path(&(sample){0}, 1);
    FILE *file = fopen(*path, "wb");
    assert_non_null(file);
    return file;
}

nn_status open_path(const char *path, const char *const *settings, nn_reader **reader) {
    nn_status status = nn_reader_create(path, reader);
    for (; !status && settings && *settings; settings += 2) {
        status = nn_reader_set(*reader, settings[0], settings[1]);
    }
    return status;
}

nn_status read_path(const char *path, const char *const *settings, nn_table **table) {
    nn_reader *reader = NULL;
    nn_status status = open_path(path, settings, &reader);
    status = status ? status : nn_reader_read(reader, 0, table);
    nn_reader_destroy(reader);
    return status;
}

nn_table *table_of(const char *text, const char *const *settings) {
    nn_table *table = NULL;
    assert_ok(read_path(path_of(text), settings, &table));
    return table;
}

const char *field_of(const nn_table *table, size_t row, size_t column) {
    static char text[256];
    assert_ok(nn_table_get_text(table, row, column, text, sizeof text, NULL));
    return text;
}

nn_status learn(const nn_table *table, const char *const *roles, nn_encoder **encoder) {
    nn_status status = nn_encoder_create(encoder);
    for (; !status && roles && *roles; roles += 2) {
        bool setting = false;
        for (const char *const *key = PAIRS("task", "scale", "clip", "missing", "not_missing",
                                            "match", "match_labels", "totals", "incremental");
             *key; key++) {
            setting |= strcmp(*roles, *key) == 0;
        }
        status = (setting ? nn_encoder_set : nn_encoder_set_role)(*encoder, roles[0], roles[1]);
    }
    return status ? status : nn_encoder_learn(*encoder, table);
}

nn_encoder *encoder_of(const char *text, const char *const *roles) {
    nn_table *table = table_of(text, NULL);
    nn_encoder *encoder = NULL;
    assert_ok(learn(table, roles, &encoder));
    nn_table_destroy(table);
    return encoder;
}

nn_encoder *parse_encoding(const char *encoding, size_t input_count) {
    char spec[64];
    snprintf(spec, sizeof spec, "input(%zu) dense(1)", input_count);
    nn_model *model = nullptr;
    nn_encoder *encoder = nullptr;
    assert_ok(nn_model_create(spec, 1, &model));
    assert_ok(nn_model_set_encoding(model, encoding));
    assert_ok(nn_encoder_from_model(model, &encoder));
    nn_model_destroy(model);
    return encoder;
}

nn_encoder *reload_encoder(nn_encoder *encoder) {
    nn_encoder *result = parse_encoding(nn_encoder_encoding(encoder), nn_encoder_inputs(encoder));
    nn_encoder_destroy(encoder);
    return result;
}

const char *get_diagnostic(const nn_encoder *encoder, const char *code) {
    static char message[1024];
    nn_diagnostics *list = nullptr;
    assert_ok(nn_diagnostics_create(&list));
    assert_ok(nn_encoder_get_diagnostics(encoder, list));
    bool found = false;
    for (size_t i = 0; !found && i < nn_diagnostics_count(list); i++) {
        found = strcmp(nn_diagnostics_code(list, i), code) == 0;
        snprintf(message, sizeof message, "%s", nn_diagnostics_message(list, i));
    }
    nn_diagnostics_destroy(list);
    return found ? message : nullptr;
}

static char shared_text[1 << 16];
static size_t shared_length;

void start_text(const char *first) {
    shared_length = 0;
    append_text("%s", first);
}

void append_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    shared_length += (size_t)vsnprintf(shared_text + shared_length,
                                       sizeof shared_text - shared_length, format, arguments);
    va_end(arguments);
    assert_true(shared_length < sizeof shared_text);
}

const char *get_text(void) {
    return shared_text;
}

double *inputs_of(const nn_encoder *encoder, const nn_table *table) {
    nn_dataset *data = NULL;
    assert_ok(nn_encoder_encode(encoder, table, NN_ENCODE_INPUTS_ONLY, &data));
    size_t count = nn_table_rows(table) * nn_encoder_inputs(encoder);
    double *inputs = calloc(count, sizeof *inputs);
    assert_ok(nn_dataset_get_inputs(data, 0, nn_table_rows(table), inputs, count));
    nn_dataset_destroy(data);
    return inputs;
}

void assert_table_refused(const char *text, const char *const *roles, nn_status status,
                          const char *words) {
    nn_table *table = NULL;
    nn_encoder *encoder = NULL;
    nn_status found = nn_table_read(path_of(text), &table);
    assert_fails(found ? found : learn(table, roles, &encoder), status, words);
    assert_null(nn_encoder_encoding(encoder));
    nn_encoder_destroy(encoder);
    nn_table_destroy(table);
}
