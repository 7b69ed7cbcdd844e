/* Tables and encoders from text. Settings and roles are lists of pairs that end in NULL. */
#ifndef TESTS_READ_TABLES_H
#define TESTS_READ_TABLES_H

#include <stdio.h>

#include <origann/table.h>

#include "samples.h"

#define PAIRS(...) ((const char *const[]){__VA_ARGS__, NULL})

const char *path_of(const char *text);
nn_status open_path(const char *path, const char *const *settings, nn_reader **reader);
nn_status read_path(const char *path, const char *const *settings, nn_table **table);
nn_table *table_of(const char *text, const char *const *settings);

/* The text lasts until the next call. */
const char *field_of(const nn_table *table, size_t row, size_t column);

/* Each pair is one of the encoder's settings, or else a column and its role. */
nn_status learn(const nn_table *table, const char *const *roles, nn_encoder **encoder);
nn_encoder *encoder_of(const char *text, const char *const *roles);

/* Rebuilds an encoder from its text, as a loaded model does. The second destroys `encoder`. */
nn_encoder *parse_encoding(const char *encoding, size_t input_count);
nn_encoder *reload_encoder(nn_encoder *encoder);

/* The message of the first diagnostic with this code until the next call, or NULL. */
const char *get_diagnostic(const nn_encoder *encoder, const char *code);

/* One shared buffer in which to build a file's text. */
void start_text(const char *first);
void append_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *get_text(void);

/* All the inputs, for the caller to free. */
double *inputs_of(const nn_encoder *encoder, const nn_table *table);

/* Reading or learning fails. */
void assert_table_refused(const char *text, const char *const *roles, nn_status status,
                          const char *words);

/* A file of any size, to write and close. */
FILE *create_file(const char **path);

#endif
