/* Saving, loading and importing models. */
#include "store/model.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include <origann/store.h>

#include "util/fpmode.h"
#include "util/json.h"

/* nn_model_describe_file verifies the checksum of a file up to this size. */
static constexpr size_t MAX_VERIFIED_BYTES = 64 << 20;

/* Other programs skip metadata. This tensor makes PyTorch's strict loading fail, where it would
 * otherwise lose the encoding of the inputs in silence. */
#define ENCODED_TENSOR "input.encoded"

#define BOUNDS_TENSOR "input.bounds"

static const char *const scaling_names[2][2] = {{"input.center", "input.spread"},
                                                {"output.center", "output.spread"}};

void ori_contents_add_block(ori_contents *contents, const nn_model *model, const char *prefix,
                            float *block) {
    const ori_parameter *parameter;
    for (size_t i = 0; (parameter = ori_model_parameter(model, i)); i++) {
        ori_contents_add(contents, ori_make_parameter_tensor(prefix, parameter, block));
    }
}

static void add_scaling(ori_contents *contents, const char *const names[2],
                        const ori_scaling *scaling, size_t count) {
    if (scaling->centers) {
        ori_contents_add(contents, ori_make_doubles_tensor(names[0], scaling->centers, count));
        ori_contents_add(contents, ori_make_doubles_tensor(names[1], scaling->spreads, count));
    }
}

static void add_count(ori_contents *contents, const char *key, uint64_t count) {
    char text[ORI_NUMBER_BYTES];
    ori_format(text, sizeof text, "%" PRIu64, count);
    ori_contents_add_metadata(contents, key, text);
}

static void add_classes(ori_contents *contents, const ori_names *classes) {
    json_t *list = json_array();
    for (size_t i = 0; i < classes->count; i++) {
        contents->failed |= json_array_append_new(list, json_string(classes->names[i])) != 0;
    }
    size_t length = json_dumpb(list, nullptr, 0, JSON_COMPACT);
    char *text = ori_allocate(length + 1, 1);
    bool is_written = text && length && json_dumpb(list, text, length, JSON_COMPACT) == length;
    ori_contents_add_metadata(contents, "classes", is_written ? text : nullptr);
    ori_free(text);
    json_decref(list);
}

/* A list of layers is format 1, which 1.0 opens if it knows them all. */
static const char *get_format(const nn_model *model) {
    return model->architecture.is_graph ? "2" : "1";
}

static void add_rate_multipliers(ori_contents *contents, const nn_model *model) {
    ORI_COMPUTE_SCOPE;
    ori_text text = {};
    bool has_any = false;
    for (size_t i = 0; i < nn_model_layers(model); i++) {
        has_any |= nn_model_rate_multiplier(model, i) != 1;
    }
    for (size_t i = 0; has_any && i < nn_model_layers(model); i++) {
        char number[ORI_NUMBER_BYTES];
        ori_text_add(&text, "%s%s", i ? " " : "",
                     ori_format_number(number, nn_model_rate_multiplier(model, i)));
    }
    if (has_any) {
        ori_contents_add_metadata(contents, "rate_multipliers", text.failed ? nullptr : text.data);
    }
    free(text.data);
}

void ori_contents_add_model(ori_contents *contents, const nn_model *model) {
    ori_contents_add_metadata(contents, "format", get_format(model));
    ori_contents_add_metadata(contents, "spec", model->architecture.text);
    add_count(contents, "seed", model->seed);
    add_count(contents, "steps", model->steps);
    add_count(contents, "settled", model->inputs_settled + 2U * model->outputs_settled);
    char frozen[ORI_MAX_LAYERS + 1] = "";
    for (size_t i = 0; i < nn_model_layers(model); i++) {
        frozen[i] = nn_model_is_frozen(model, i) ? '1' : '0';
    }
    ori_contents_add_metadata(contents, "frozen", frozen);
    add_rate_multipliers(contents, model);
    if (model->threshold != 0.5) {
        ORI_COMPUTE_SCOPE;
        char number[ORI_NUMBER_BYTES];
        ori_contents_add_metadata(contents, "threshold",
                                  ori_format_number(number, model->threshold));
    }
    if (model->multilabel) {
        ori_contents_add_metadata(contents, "multilabel", "1");
    }
    if (model->classes.given) {
        add_classes(contents, &model->classes);
    }
    if (model->encoding) {
        static const double marker = 1;
        ori_contents_add_metadata(contents, "encoding", model->encoding);
        ori_contents_add(contents, ori_make_doubles_tensor(ENCODED_TENSOR, (double *)&marker, 1));
    }
    add_scaling(contents, scaling_names[0], &model->input_scaling, model->inputs);
    add_scaling(contents, scaling_names[1], &model->output_scaling, model->width);
    if (model->input_bounds.lows) {
        ori_contents_add(contents, ori_make_doubles_tensor(BOUNDS_TENSOR, model->input_bounds.lows,
                                                           2 * model->inputs));
    }
    ori_contents_add_block(contents, model, "", model->program.weights);
}

nn_status nn_model_save(const nn_model *model, const char *path) {
    ORI_REQUIRE(model);
    ORI_REQUIRE(path);
    ori_contents contents = {};
    ori_contents_add_model(&contents, model);
    return ori_contents_save(&contents, path);
}

nn_status nn_model_save_memory(const nn_model *model, void *buffer, size_t capacity, size_t *size) {
    ORI_REQUIRE(model);
    size = size ? size : &(size_t){};
    ori_contents contents = {};
    ori_contents_add_model(&contents, model);
    return ori_contents_save_memory(&contents, buffer, capacity, size);
}

nn_status ori_archive_read_block(ori_archive *archive, const nn_model *model, const char *prefix,
                                 float *block, double limit) {
    const ori_parameter *parameter;
    for (size_t i = 0; (parameter = ori_model_parameter(model, i)); i++) {
        ori_file_tensor tensor = ori_make_parameter_tensor(prefix, parameter, block);
        ORI_TRY(block ? ori_archive_read(archive, &tensor, limit)
                      : ori_archive_check(archive, &tensor));
    }
    return NN_OK;
}

/* The weights are allocated only once the file is seen to hold them all. */
static nn_status read_weights(ori_archive *archive, nn_model *model) {
    ORI_TRY(ori_archive_read_block(archive, model, "", nullptr, 0));
    ORI_TRY(ori_model_allocate(model));
    return ori_archive_read_block(archive, model, "", model->program.weights, ORI_WEIGHT_LIMIT);
}

static nn_status skip_weights(ori_archive *archive, nn_model *model) {
    const ori_parameter *parameter;
    for (size_t i = 0; (parameter = ori_model_parameter(model, i)); i++) {
        ori_file_tensor tensor = ori_make_parameter_tensor("", parameter, nullptr);
        ORI_TRY(ori_archive_skip(archive, &tensor));
    }
    return ori_model_number_classes(model);
}

static nn_status read_scaling(ori_archive *archive, nn_model *model, nn_side side) {
    const char *const *names = scaling_names[side == NN_SIDE_OUTPUTS];
    size_t count = side == NN_SIDE_INPUTS ? model->inputs : model->width;
    if (!ori_archive_has_tensor(archive, names[0])) {
        return NN_OK;
    }
    ori_file_tensor centers = ori_make_doubles_tensor(names[0], nullptr, count);
    ORI_TRY(ori_archive_check(archive, &centers));
    double *values;
    ORI_TRY(ORI_NEW(values, 2 * count));
    centers.values = values;
    ori_file_tensor spreads = ori_make_doubles_tensor(names[1], values + count, count);
    nn_status status = ori_archive_read(archive, &centers, 0);
    status = status ? status : ori_archive_read(archive, &spreads, 0);
    status = status ? status : nn_model_set_scaling(model, side, values, values + count, count);
    ori_free(values);
    return status;
}

static nn_status read_bounds(ori_archive *archive, nn_model *model) {
    if (!ori_archive_has_tensor(archive, BOUNDS_TENSOR)) {
        return NN_OK;
    }
    size_t count = model->inputs;
    ori_file_tensor tensor = ori_make_doubles_tensor(BOUNDS_TENSOR, nullptr, 2 * count);
    ORI_TRY(ori_archive_check(archive, &tensor));
    double *values;
    ORI_TRY(ORI_NEW(values, 2 * count));
    tensor.values = values;
    nn_status status = ori_archive_read(archive, &tensor, 0);
    status = status ? status : nn_model_set_input_bounds(model, values, values + count, count);
    ori_free(values);
    return status;
}

static nn_status read_count(const ori_archive *archive, const char *key, uint64_t *count) {
    const char *text;
    ORI_TRY(ori_archive_get_metadata(archive, key, &text));
    errno = 0;
    *count = strtoull(text, nullptr, 10);
    return errno || !*text || text[strspn(text, "0123456789")]
               ? ORI_FAIL(NN_ERROR_FORMAT, "origann.%s is '%.32s', not a count", key, text)
               : NN_OK;
}

static const char *find_metadata(const ori_archive *archive, const char *name) {
    return json_string_value(json_object_get(archive->metadata, name));
}

static nn_status read_classes(const ori_archive *archive, nn_model *model) {
    const char *text = find_metadata(archive, "origann.classes");
    if (!text) {
        return NN_OK;
    }
    json_t *list = json_loads(text, 0, nullptr);
    size_t count = json_array_size(list);
    const char **names;
    nn_status status = ORI_NEW(names, count);
    for (size_t i = 0; !status && i < count; i++) {
        names[i] = json_string_value(json_array_get(list, i));
    }
    status = status ? status : nn_model_set_class_names(model, names, count);
    ori_free((void *)names);
    json_decref(list);
    return status;
}

static nn_status read_rate_multipliers(const ori_archive *archive, nn_model *model) {
    const char *text = find_metadata(archive, "origann.rate_multipliers");
    for (size_t i = 0; text && i < nn_model_layers(model); i++) {
        const char *start = text;
        double multiplier = ori_read_number(start, &text);
        ORI_TRY(nn_model_set_rate_multiplier(model, i, text > start ? multiplier : NAN));
    }
    return text && *text
               ? ORI_FAIL(NN_ERROR_FORMAT,
                          "origann.rate_multipliers has more entries than there are layers")
               : NN_OK;
}

static nn_status read_state(ori_archive *archive, bool reads_weights, nn_model *model) {
    ORI_TRY(reads_weights ? read_weights(archive, model) : skip_weights(archive, model));
    ORI_TRY(read_scaling(archive, model, NN_SIDE_INPUTS));
    ORI_TRY(read_scaling(archive, model, NN_SIDE_OUTPUTS));
    ORI_TRY(read_bounds(archive, model));
    ORI_TRY(read_classes(archive, model));
    ORI_TRY(nn_model_set_encoding(model, find_metadata(archive, "origann.encoding")));
    ori_file_tensor marker = ori_make_doubles_tensor(ENCODED_TENSOR, &(double){}, 1);
    ORI_TRY(model->encoding ? ori_archive_read(archive, &marker, 0) : NN_OK);
    const char *threshold = find_metadata(archive, "origann.threshold");
    if (threshold) {
        const char *end;
        double value = ori_read_number(threshold, &end);
        ORI_TRY(nn_model_set_threshold(model, *end || end == threshold ? NAN : value));
    }
    const char *multilabel = find_metadata(archive, "origann.multilabel");
    if (multilabel && strcmp(multilabel, "1") != 0) {
        return ORI_FAIL(NN_ERROR_FORMAT, "origann.multilabel is not 1");
    }
    ORI_TRY(nn_model_set_multilabel(model, multilabel != nullptr));
    uint64_t settled;
    const char *frozen;
    ORI_TRY(read_count(archive, "seed", &model->seed));
    ORI_TRY(read_count(archive, "steps", &model->steps));
    ORI_TRY(read_count(archive, "settled", &settled));
    ORI_TRY(ori_archive_get_metadata(archive, "frozen", &frozen));
    model->inputs_settled |= (settled & 1) != 0;
    model->outputs_settled |= (settled & 2) != 0;
    if (settled > 3) {
        return ORI_FAIL(NN_ERROR_FORMAT, "origann.settled is above 3");
    }
    if (strlen(frozen) != nn_model_layers(model) || frozen[strspn(frozen, "01")]) {
        return ORI_FAIL(NN_ERROR_FORMAT, "origann.frozen does not have a 0 or 1 for each layer");
    }
    for (size_t i = 0; i < nn_model_layers(model); i++) {
        ORI_TRY(nn_model_set_frozen(model, i, frozen[i] == '1'));
    }
    ORI_TRY(read_rate_multipliers(archive, model));
    bool is_checkpoint = json_object_get(archive->metadata, "origann." ORI_TRAINER_KEY);
    return ori_archive_check_unread(archive, is_checkpoint ? ORI_TRAINER_PREFIX : nullptr);
}

/* A key of a later release could change what the model predicts. */
static nn_status check_keys(const ori_archive *archive) {
    static const char prefix[] = "origann.";
    static const char *const known[] = {
        "crc32",      "format",           "spec",         "seed",    "steps",
        "settled",    "frozen",           "threshold",    "classes", "encoding",
        "multilabel", "rate_multipliers", ORI_TRAINER_KEY};
    const char *key;
    json_t *value;
    json_object_foreach(archive->metadata, key, value) {
        bool is_known = strncmp(key, prefix, strlen(prefix)) != 0;
        for (size_t i = 0; !is_known && i < ORI_COUNT(known); i++) {
            is_known = strcmp(key + strlen(prefix), known[i]) == 0 && json_is_string(value);
        }
        if (!is_known) {
            return ORI_FAIL(NN_ERROR_FORMAT, "the metadata '%.64s' is unknown", key);
        }
    }
    return NN_OK;
}

/* Without its weights, the model can only be described. */
static nn_status read_model(ori_archive *archive, bool reads_weights, nn_model **model) {
    const char *format;
    const char *spec;
    ORI_TRY(ori_archive_get_metadata(archive, "format", &format));
    if (strcmp(format, "1") != 0 && strcmp(format, "2") != 0) {
        return ORI_FAIL(NN_ERROR_FORMAT,
                        "the file has format %.16s, and this release reads formats 1 and 2; it "
                        "needs a newer origann",
                        format);
    }
    if (find_metadata(archive, "origann." ORI_OPTIMIZER_KEY)) {
        return ORI_FAIL(NN_ERROR_FORMAT, "this is the file of an optimizer, not of a model");
    }
    ORI_TRY(ori_archive_get_metadata(archive, "spec", &spec));
    nn_status status = check_keys(archive);
    status = status ? status : ori_model_plan(spec, (ori_data_sizes){}, 0, model);
    status = status ? status : ori_model_keep_if(read_state(archive, reads_weights, *model), model);
    return ori_as_file_status(status);
}

nn_status ori_archive_read_model(ori_archive *archive, nn_model **model) {
    return read_model(archive, true, model);
}

static nn_status import_model(ori_archive *archive, const char *spec, nn_model **model) {
    ORI_TRY(ori_model_plan(spec, (ori_data_sizes){}, 0, model));
    ori_model_touch(*model);
    (*model)->multilabel = ori_has_yes_no_outputs(*model);
    nn_status status = read_weights(archive, *model);
    return ori_model_keep_if(status ? status : ori_archive_check_unread(archive, nullptr), model);
}

/* Loads with a NULL spec, and otherwise imports. */
static nn_status read_and_close(ori_archive *archive, const char *spec, nn_model **model) {
    ORI_COMPUTE_SCOPE;
    nn_status status =
        spec ? import_model(archive, spec, model) : ori_archive_read_model(archive, model);
    return ori_model_keep_if(ori_archive_close(archive, status), model);
}

static nn_status read_path(const char *spec, const char *path, nn_model **model) {
    ORI_REQUIRE(path);
    ori_archive archive;
    nn_status status = ori_archive_open(path, !spec, &archive);
    return ori_prefix_error(path, status ? status : read_and_close(&archive, spec, model));
}

static nn_status read_memory(const char *spec, const void *bytes, size_t size, nn_model **model) {
    ORI_REQUIRE(bytes);
    ori_archive archive;
    ORI_TRY(ori_archive_open_memory(bytes, size, !spec, &archive));
    return read_and_close(&archive, spec, model);
}

nn_status nn_model_load(const char *path, nn_model **model) {
    ORI_REQUIRE_RESULT(model);
    return read_path(nullptr, path, model);
}

nn_status nn_model_load_memory(const void *bytes, size_t size, nn_model **model) {
    ORI_REQUIRE_RESULT(model);
    return read_memory(nullptr, bytes, size, model);
}

static nn_status describe_and_close(ori_archive *archive, char *buffer, size_t capacity,
                                    size_t *size) {
    ORI_COMPUTE_SCOPE;
    nn_model *model = nullptr;
    nn_status status = read_model(archive, false, &model);
    bool is_verified = archive->size <= MAX_VERIFIED_BYTES;
    archive->checks_checksum = is_verified || status; /* it tells damage from a newer file */
    status = ori_archive_close(archive, status);
    if (!status) {
        json_t *document = ori_describe_model(model);
        if (json_object_set_new(document, "encoding", json_pack("s?", nn_model_encoding(model))) ||
            json_object_set_new(document, "checksum_verified", json_boolean(is_verified))) {
            json_decref(document);
            document = nullptr;
        }
        status = ori_write_json(document, buffer, capacity, size);
    }
    nn_model_destroy(model);
    return status;
}

nn_status nn_model_describe_file(const char *path, char *buffer, size_t capacity, size_t *size) {
    ORI_REQUIRE(path);
    ori_archive archive;
    nn_status status = ori_archive_open(path, true, &archive);
    return ori_prefix_error(path,
                            status ? status : describe_and_close(&archive, buffer, capacity, size));
}

nn_status nn_model_import(const char *path, const char *spec, nn_model **model) {
    ORI_REQUIRE_RESULT(model);
    ORI_REQUIRE(spec);
    return read_path(spec, path, model);
}

nn_status nn_model_import_memory(const void *bytes, size_t size, const char *spec,
                                 nn_model **model) {
    ORI_REQUIRE_RESULT(model);
    ORI_REQUIRE(spec);
    return read_memory(spec, bytes, size, model);
}
