/* origann info: what a model file holds. */
#include <stdlib.h>
#include <string.h>

#include "inference.h"
#include "summary.h"

enum {
    MAX_CLASSES_LISTED = 50
};

/* The result of nn_model_describe_file, and what is derived from it. */
typedef struct model_file {
    json_t *description;
    const json_t *layers, *classes;
    const char *task;
    size_t inputs, outputs, weights;
    double threshold;
    bool has_threshold;
    nn_encoder *encoder; /* or nullptr */
} model_file;

static size_t get_size(const json_t *number) {
    return (size_t)json_integer_value(number);
}

/* The values in a row of a layer, an input or an output. */
static size_t count_values(const json_t *entry) {
    const json_t *sizes = json_object_get(entry, "shape");
    size_t count = 1;
    for (size_t axis = 0; axis < json_array_size(sizes); axis++) {
        count *= get_size(json_array_get(sizes, axis));
    }
    return count;
}

static short_text format_shape(const json_t *entry) {
    const json_t *sizes = json_object_get(entry, "shape");
    short_text result = {};
    for (size_t axis = 0; axis < json_array_size(sizes); axis++) {
        ori_append_text(&result, "%s%zu", axis ? "x" : "", get_size(json_array_get(sizes, axis)));
    }
    return result;
}

/* An encoder is rebuilt from a model, so one without weights carries the encoding. */
static nn_status create_encoder(model_file *file) {
    short_text spec = {};
    ori_append_text(&spec, "input(%zu) identity", file->inputs);
    nn_model *model = nullptr;
    ORI_TRY(nn_model_create(spec.text, 0, &model));
    nn_status status = nn_model_set_encoding(
        model, json_string_value(json_object_get(file->description, "encoding")));
    status = status ? status : nn_encoder_from_model(model, &file->encoder);
    nn_model_destroy(model);
    return status == NN_ERROR_STATE ? NN_OK : status;
}

static nn_status read_model_file(const char *path, model_file *file) {
    ORI_TRY(ori_load_file_description(path, &file->description));
    const json_t *output = json_array_get(json_object_get(file->description, "outputs"), 0);
    file->layers = json_object_get(file->description, "layers");
    file->classes = json_object_get(file->description, "classes");
    file->task = ori_get_json_string(output, "task");
    file->inputs = count_values(json_array_get(json_object_get(file->description, "inputs"), 0));
    file->outputs = count_values(output);
    for (size_t i = 0; i < json_array_size(file->layers); i++) {
        file->weights += get_size(json_object_get(json_array_get(file->layers, i), "weights"));
    }
    file->threshold = strtod(ori_get_json_string(file->description, "threshold"), nullptr);
    file->has_threshold = strcmp(file->task, "yes_no") == 0 || json_array_size(file->classes) == 2;
    return create_encoder(file);
}

static void print_classes(const json_t *names) {
    size_t classes = json_array_size(names);
    for (size_t i = 0; i < classes && i < MAX_CLASSES_LISTED; i++) {
        fputs(i ? ", " : "classes  ", stdout);
        ori_put_printable(json_string_value(json_array_get(names, i)), stdout);
    }
    if (classes > MAX_CLASSES_LISTED) {
        printf(" and %zu more", classes - MAX_CLASSES_LISTED);
    }
    if (classes) {
        putchar('\n');
    }
}

static void print_lines(const model_file *file) {
    printf("task     %s\ninputs   %zu\noutputs  %zu\nweights  %zu\n", file->task, file->inputs,
           file->outputs, file->weights);
    if (nn_encoder_targets(file->encoder) < 2) {
        print_classes(file->classes);
    }
    if (file->has_threshold) {
        printf("yes from %g\n", file->threshold);
    }
    printf("\nlayer        shape    weights  spec\n");
    for (size_t i = 0; i < json_array_size(file->layers); i++) {
        const json_t *layer = json_array_get(file->layers, i);
        printf("%5zu %12s %10zu  %s\n", i, format_shape(layer).text,
               get_size(json_object_get(layer, "weights")),
               ori_get_json_string(layer, "brief_spec"));
    }
    if (file->encoder) {
        puts("\ncolumns");
        ori_print_columns(file->encoder, SIZE_MAX, stdout);
    }
}

/* Adds an item to a list. Without memory for it, the list becomes nullptr, and stays so. */
static json_t *append_item(json_t *list, json_t *item) {
    if (json_array_append_new(list, item)) {
        json_decref(list);
        return nullptr;
    }
    return list;
}

static json_t *create_layers_json(const model_file *file) {
    json_t *layers = json_array();
    for (size_t i = 0; i < json_array_size(file->layers); i++) {
        const json_t *layer = json_array_get(file->layers, i);
        layers =
            append_item(layers, json_pack("{sO sO sI sO}", "spec", json_object_get(layer, "spec"),
                                          "shape", json_object_get(layer, "shape"), "outputs",
                                          (json_int_t)count_values(layer), "weights",
                                          json_object_get(layer, "weights")));
    }
    return layers;
}

static json_t *create_columns_json(const nn_encoder *encoder) {
    json_t *columns = json_array();
    for (size_t i = 0; i < nn_encoder_columns(encoder); i++) {
        columns = append_item(columns,
                              json_pack("{ss ss ss sI}", "name", nn_encoder_column_name(encoder, i),
                                        "role", nn_encoder_column_role(encoder, i), "summary",
                                        nn_encoder_column_summary(encoder, i), "inputs",
                                        (json_int_t)nn_encoder_column_inputs(encoder, i)));
    }
    return columns;
}

static json_t *create_targets_json(const nn_encoder *encoder) {
    json_t *names = json_array();
    for (size_t i = 0; i < nn_encoder_targets(encoder); i++) {
        names = append_item(names, json_string(nn_encoder_target_name(encoder, i)));
    }
    return names;
}

static json_t *create_model_json(const model_file *file) {
    json_t *document = json_pack(
        "{sO ss sI sI sI sO so so so sO}", "spec", json_object_get(file->description, "spec"),
        "task", file->task, "inputs", (json_int_t)file->inputs, "outputs",
        (json_int_t)file->outputs, "weights", (json_int_t)file->weights, "classes", file->classes,
        "layers", create_layers_json(file), "columns", create_columns_json(file->encoder),
        "targets", create_targets_json(file->encoder), "checksum_verified",
        json_object_get(file->description, "checksum_verified"));
    if (file->has_threshold &&
        json_object_set_new(document, "threshold", json_real(file->threshold))) {
        json_decref(document);
        return nullptr;
    }
    return document;
}

static nn_status run_info(const cli_arguments *arguments) {
    model_file file = {};
    nn_status status = read_model_file(arguments->operand[0], &file);
    if (!status && arguments->option[OPTION_JSON]) {
        status = ori_print_json(create_model_json(&file));
    } else if (!status) {
        print_lines(&file);
    }
    nn_encoder_destroy(file.encoder);
    json_decref(file.description);
    return status;
}

const cli_command ori_info_command = {
    .name = "info",
    .operands = {"MODEL"},
    .optional = WITH(JSON),
    .summary = "Describes a model file or a checkpoint.",
    .details = "It shows the task, the classes, each layer's shape and number of weights, and\n"
               "what was made of each column of a table. It does not load the weights, and\n"
               "verifies the checksum only of a file up to 64 MiB.\n",
    .examples = "  origann info model.safetensors\n"
                "  origann info model.safetensors --json\n",
    .run = run_info,
};
