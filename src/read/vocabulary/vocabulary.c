/* What a vocabulary holds, and its form in a model's encoding: one line of JSON,
 *     {"vocabulary":"words","steps":40,"tokens":["the",...]} */
#include "vocabulary/vocabulary.h"

#include <stdlib.h>

#include "json_dump.h"

#include <origann/model.h>

static const char *const unit_names[] = {"words", "characters", nullptr};

void nn_vocabulary_destroy(nn_vocabulary *vocabulary) {
    if (vocabulary) {
        ori_string_pool_clear(&vocabulary->tokens);
        free(vocabulary->text);
        free(vocabulary);
    }
}

size_t nn_vocabulary_size(const nn_vocabulary *vocabulary) {
    return vocabulary ? ORI_FIRST_TOKEN + vocabulary->tokens.count : 0;
}

size_t nn_vocabulary_steps(const nn_vocabulary *vocabulary) {
    return vocabulary ? vocabulary->steps : 0;
}

const char *nn_vocabulary_token(const nn_vocabulary *vocabulary, size_t id) {
    if (id >= nn_vocabulary_size(vocabulary)) {
        return nullptr;
    }
    if (id < ORI_FIRST_TOKEN) {
        return id == NN_TOKEN_UNKNOWN ? "\uFFFD" : "";
    }
    return ori_string_pool_get(&vocabulary->tokens, id - ORI_FIRST_TOKEN);
}

const char *nn_vocabulary_encoding(const nn_vocabulary *vocabulary) {
    return vocabulary ? vocabulary->text : nullptr;
}

nn_status ori_vocabulary_write(nn_vocabulary *vocabulary) {
    json_t *tokens = json_array();
    bool whole = tokens != nullptr;
    for (uint32_t i = 0; whole && i < vocabulary->tokens.count; i++) {
        whole = json_array_append_new(
                    tokens, json_string(ori_string_pool_get(&vocabulary->tokens, i))) == 0;
    }
    json_t *line =
        json_pack("{ss si so}", "vocabulary", unit_names[vocabulary->unit - NN_UNIT_WORDS], "steps",
                  (int)vocabulary->steps, "tokens", tokens);
    vocabulary->text = whole ? ori_json_dump(line) : nullptr;
    json_decref(line);
    return vocabulary->text ? NN_OK : ORI_OUT_OF_MEMORY_IN(ORI_VOCABULARY);
}

/* Sets no message: NN_ERROR_FORMAT is for anything amiss. */
static nn_status read_members(json_t *line, nn_vocabulary *vocabulary) {
    const char *unit = nullptr;
    int choice = 0;
    json_int_t steps = 0;
    json_t *tokens = nullptr;
    if (json_unpack(line, "{ss sI so}", "vocabulary", &unit, "steps", &steps, "tokens", &tokens) ||
        json_object_size(line) != 3 || ori_choose("vocabulary", unit, unit_names, &choice) ||
        steps < ORI_MIN_STEPS || steps > ORI_MAX_STEPS || json_array_size(tokens) == 0 ||
        json_array_size(tokens) > ORI_MAX_IDS - ORI_FIRST_TOKEN) {
        return NN_ERROR_FORMAT;
    }
    vocabulary->unit = (nn_unit)(NN_UNIT_WORDS + choice);
    vocabulary->steps = (size_t)steps;
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const char *token = json_string_value(json_array_get(tokens, i));
        if (!token || !*token || strlen(token) > ORI_MAX_TOKEN_BYTES) {
            return NN_ERROR_FORMAT;
        }
        uint32_t index = ori_string_pool_add(&vocabulary->tokens, token, strlen(token));
        if (index != i) {
            return index == ORI_NO_STRING ? NN_ERROR_MEMORY : NN_ERROR_FORMAT;
        }
    }
    return NN_OK;
}

static nn_status read_text(const char *text, nn_vocabulary *vocabulary) {
    json_error_t error;
    json_t *line = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!line) {
        return json_error_code(&error) == json_error_out_of_memory ? NN_ERROR_MEMORY
                                                                   : NN_ERROR_FORMAT;
    }
    nn_status status = read_members(line, vocabulary);
    json_decref(line);
    ORI_TRY(status);
    vocabulary->text = ori_copy_text(text);
    return vocabulary->text ? NN_OK : NN_ERROR_MEMORY;
}

nn_status nn_vocabulary_from_model(const nn_model *model, nn_vocabulary **vocabulary) {
    ORI_REQUIRE_RESULT(vocabulary);
    ORI_REQUIRE(model);
    const char *text = nn_model_encoding(model);
    if (!ori_is_vocabulary(text)) {
        return ORI_FAIL_IN(NN_ERROR_STATE, "the model",
                           "was not trained on text, so it has no vocabulary");
    }
    nn_vocabulary *result = calloc(1, sizeof *result);
    nn_status status = result ? read_text(text, result) : NN_ERROR_MEMORY;
    if (status == NN_ERROR_MEMORY) {
        status = ORI_OUT_OF_MEMORY_IN("the model");
    } else if (status) {
        ori_set_file_message("the model",
                             "its vocabulary is damaged, or comes from a later release");
    } else if (result->steps != nn_model_inputs(model)) {
        status = ORI_FAIL_IN(NN_ERROR_FORMAT, "the model",
                             "has %zu inputs, and its vocabulary makes %zu", nn_model_inputs(model),
                             result->steps);
    }
    if (status) {
        nn_vocabulary_destroy(result);
        return status;
    }
    *vocabulary = result;
    return NN_OK;
}
