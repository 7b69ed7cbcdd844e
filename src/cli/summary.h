/* Models, specs and columns in few words, for the terminal and the report. */
#ifndef ORIGANN_CLI_SUMMARY_H
#define ORIGANN_CLI_SUMMARY_H

#include <origann/model.h>
#include <origann/table.h>
#include <origann/trainer.h>

#include "output.h"

/* The library's JSON documents, for the caller to release. */
nn_status ori_load_catalog(json_t **catalog);
nn_status ori_load_model_description(const nn_model *model, json_t **description);
nn_status ori_load_file_description(const char *path, json_t **description);
nn_status ori_load_trainer_options(const nn_trainer *trainer, json_t **options);

/* A string member of an object, or "". */
const char *ori_get_json_string(const json_t *object, const char *key);

/* A layer's spec without its default options, from the model's description. */
const char *ori_get_layer_brief_spec(const json_t *description, size_t layer);

typedef struct shape {
    size_t rank;
    size_t sizes[ORI_MAX_RANK];
    char text[64]; /* such as 14x14x32 */
} shape;

/* The shape of a layer's output. */
shape ori_get_layer_shape(const nn_model *model, size_t layer);

size_t ori_count_model_weights(const nn_model *model);

/* An indented line for each of the first `max_count` columns, on what was made of it. */
void ori_print_columns(const nn_encoder *encoder, size_t max_count, FILE *stream);

#endif
