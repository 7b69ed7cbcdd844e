/* The settings and roles of an encoder. */
#include <stdlib.h>
#include <string.h>

#include "encoder/encoder.h"

const char *const ori_match_names[] = {"auto", "exact", "fold", nullptr};
const char *const ori_totals_names[] = {"auto", "skip", "keep", nullptr};

#define CLEANING_KEYS "missing, not_missing, match, match_labels, totals"

static constexpr uint32_t MAX_LISTED_VALUES = 100;

static nn_status check_setting(const nn_encoder *encoder, const char *key, const char *value,
                               const char *call) {
    if (!encoder || !key || !value) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, call, "an argument is NULL");
    }
    return encoder->text ? ORI_FAIL_IN(NN_ERROR_STATE, call, "the encoder has already learnt")
                         : NN_OK;
}

/* The second choice sets the flag. */
static nn_status set_flag(const char *key, const char *value, const char *usual, const char *other,
                          bool *flag) {
    int choice = 0;
    ORI_TRY(ori_choose(key, value, (const char *const[]){usual, other, nullptr}, &choice));
    *flag = choice;
    return NN_OK;
}

/* A number is listed by its value, and any other text in its folded form. */
static nn_status add_listed_value(const char *key, const char *text, ori_string_pool *list) {
    char number[ORI_NUMBER_BYTES];
    double value = 0;
    if (ori_number_read(text, '.', &value)) {
        ori_number_write(value, number);
        text = number;
    }
    char *folded = ori_fold(text, false);
    nn_status status = NN_OK;
    if (folded && *folded && list->count >= MAX_LISTED_VALUES) {
        status = ORI_FAIL_IN(NN_ERROR_SPEC, key, "takes at most %u values", MAX_LISTED_VALUES);
    } else if (!folded ||
               (*folded && ori_string_pool_add(list, folded, strlen(folded)) == ORI_NO_STRING)) {
        status = ORI_OUT_OF_MEMORY_IN(key);
    }
    free(folded);
    return status;
}

static nn_status add_listed_values(const char *key, const char *values, ori_string_pool *list) {
    if (!ori_is_utf8(values)) {
        return ORI_FAIL_IN(NN_ERROR_SPEC, key, "the value is not UTF-8");
    }
    char *copy = ori_copy_text(values);
    nn_status status = copy ? NN_OK : ORI_OUT_OF_MEMORY_IN(key);
    for (char *rest = copy; !status && rest;) {
        status = add_listed_value(key, strsep(&rest, ","), list);
    }
    free(copy);
    return status;
}

/* The settings that leave the inputs of a fitted encoder as they are. `keys` is for the error. */
static nn_status set_cleaning(nn_encoder *encoder, const char *key, const char *value,
                              const char *keys) {
    if (strcmp(key, "missing") == 0) {
        return add_listed_values(key, value, &encoder->missing);
    }
    if (strcmp(key, "not_missing") == 0) {
        return add_listed_values(key, value, &encoder->not_missing);
    }
    if (strcmp(key, "match") == 0) {
        return ori_choose(key, value, ori_match_names, &encoder->match);
    }
    if (strcmp(key, "match_labels") == 0) {
        return ori_choose(key, value, ori_match_names, &encoder->match_labels);
    }
    if (strcmp(key, "totals") == 0) {
        return ori_choose(key, value, ori_totals_names, &encoder->totals);
    }
    return ORI_FAIL_IN(NN_ERROR_SPEC, key, "is not one of the settings: %s", keys);
}

nn_status nn_encoder_set(nn_encoder *encoder, const char *key, const char *value) {
    ORI_TRY(check_setting(encoder, key, value, __func__));
    if (strcmp(key, "task") == 0) {
        return ori_choose(key, value, ori_task_names, &encoder->task);
    }
    if (strcmp(key, "scale") == 0) {
        return set_flag(key, value, "auto", "none", &encoder->raw);
    }
    if (strcmp(key, "clip") == 0) {
        return set_flag(key, value, "true", "false", &encoder->unclipped);
    }
    if (strcmp(key, "incremental") == 0) {
        return set_flag(key, value, "false", "true", &encoder->incremental);
    }
    return set_cleaning(encoder, key, value, "task, scale, clip, " CLEANING_KEYS ", incremental");
}

nn_status nn_encoder_copy_with_setting(const nn_encoder *source, const char *key, const char *value,
                                       nn_encoder **encoder) {
    ORI_REQUIRE_RESULT(encoder);
    ORI_REQUIRE(source);
    ORI_REQUIRE(key);
    ORI_REQUIRE(value);
    nn_encoder *result = nullptr;
    ORI_TRY(ori_encoder_copy(source, &result));
    nn_status status = set_cleaning(result, key, value, CLEANING_KEYS);
    status = status ? status : ori_encoder_write(result, __func__);
    if (status) {
        nn_encoder_destroy(result);
        return status;
    }
    *encoder = result;
    return NN_OK;
}

nn_status nn_encoder_set_role(nn_encoder *encoder, const char *column, const char *role) {
    ORI_TRY(check_setting(encoder, column, role, __func__));
    ori_role_override override = {};
    ORI_TRY(ori_choose("role", role, ori_role_names, &override.role));
    ori_role_override *overrides =
        realloc(encoder->overrides, (encoder->override_count + 1) * sizeof *overrides);
    encoder->overrides = overrides ? overrides : encoder->overrides;
    override.name = overrides ? ori_copy_text(column) : nullptr;
    if (!override.name) {
        return ORI_OUT_OF_MEMORY_IN(__func__);
    }
    overrides[encoder->override_count++] = override;
    return NN_OK;
}
