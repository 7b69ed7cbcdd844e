/* An encoder as two lines of JSON, which docs/tables.md describes. Numbers are strings, since
 * jansson's own follow the locale. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <origann/model.h>

#include "encoder/encoder.h"
#include "json_dump.h"
#include "vocabulary/vocabulary.h"

static const char format_version[] = "1";

typedef enum member_type {
    FLAG,
    REAL,
    COUNT,
    CHOICE,
    WORDS,
    OPTIONAL_WORDS /* left out if empty */
} member_type;

#define ROLE(name) (1U << ORI_ROLE_##name)
#define SCALED (ROLE(NUMBER) | ROLE(DATE))
#define KEYED (ROLE(CATEGORY) | ROLE(ID))
#define NUMERIC (SCALED | ROLE(TARGET) | ROLE(WEIGHT))

static const char *const pending_names[] = {"nothing", "scale", "values", "role", nullptr};

/* What a column holds beside its name, role and summary. A member that is zero is left out. */
static const struct member {
    const char *key;
    size_t offset;
    member_type type;
    unsigned roles;
    const char *const *choices;
} members[] = {
    {"flagged", offsetof(ori_column, flagged), FLAG, SCALED | ROLE(CATEGORY)},
    {"decimal", offsetof(ori_column, decimal_separator), CHOICE, NUMERIC | KEYED,
     ori_decimal_names},
    {"date_order", offsetof(ori_column, order), CHOICE, NUMERIC, ori_order_names},
    {"center", offsetof(ori_column, center), REAL, SCALED},
    {"spread", offsetof(ori_column, spread), REAL, SCALED},
    {"fill", offsetof(ori_column, fill), REAL, SCALED},
    {"low", offsetof(ori_column, low), REAL, SCALED},
    {"high", offsetof(ori_column, high), REAL, SCALED},
    {"two_valued", offsetof(ori_column, two_valued), FLAG, ROLE(NUMBER)},
    {"forgiving", offsetof(ori_column, words_are_missing), FLAG, SCALED},
    {"waves", offsetof(ori_column, waves), COUNT, ROLE(DATE)},
    {"keys", offsetof(ori_column, keys), WORDS, KEYED},
    {"slots", offsetof(ori_column, slots), COUNT, ROLE(CATEGORY)},
    {"pooled", offsetof(ori_column, pooled), FLAG, ROLE(CATEGORY)},
    {"partial", offsetof(ori_column, partial), FLAG, ROLE(CATEGORY)},
    {"duration", offsetof(ori_column, is_duration), FLAG, ROLE(NUMBER) | ROLE(TARGET) | KEYED},
    {"missing", offsetof(ori_column, missing), OPTIONAL_WORDS, ROLE(NUMBER)},
    {"exact", offsetof(ori_column, exact_groups), OPTIONAL_WORDS, KEYED},
    {"periods", offsetof(ori_column, period_forms), OPTIONAL_WORDS, KEYED},
    {"reserved", offsetof(ori_column, reserved), COUNT, SCALED | ROLE(CATEGORY)},
    {"pending", offsetof(ori_column, pending), CHOICE, SCALED | ROLE(CATEGORY), pending_names},
};

/* The settings that the first line keeps beside `clip`. They have no roles. */
static const struct member settings[] = {
    {"missing", offsetof(nn_encoder, missing), OPTIONAL_WORDS},
    {"not_missing", offsetof(nn_encoder, not_missing), OPTIONAL_WORDS},
    {"totals", offsetof(nn_encoder, totals), CHOICE, 0, ori_totals_names},
    {"incremental", offsetof(nn_encoder, incremental), FLAG},
    {"raw", offsetof(nn_encoder, raw), FLAG},
    {"match", offsetof(nn_encoder, match), CHOICE, 0, ori_match_names},
};

/* What the second line keeps of a single target. */
static const struct member class_members[] = {
    {"exact", offsetof(ori_column, exact_groups), OPTIONAL_WORDS},
    {"periods", offsetof(ori_column, period_forms), OPTIONAL_WORDS},
};

typedef struct member_list {
    const struct member *items;
    size_t count;
} member_list;

#define MEMBER_LIST(array) ((member_list){array, ORI_COUNT(array)})

static bool is_member_of(const struct member *member, int role) {
    return !member->roles || member->roles >> role & 1;
}

/* Writing. jansson's setters fail on a NULL object or value, and free what they were given. */

static json_t *append(json_t *list, json_t *value) {
    if (json_array_append_new(list, value) != 0) {
        json_decref(list);
        return nullptr;
    }
    return list;
}

static json_t *write_number(double value) {
    char text[ORI_NUMBER_BYTES];
    ori_number_write(value, text);
    return json_string(text);
}

static json_t *write_words(const ori_string_pool *words) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < words->count; i++) {
        list = append(list, json_string(ori_string_pool_get(words, i)));
    }
    return list;
}

static json_t *write_member(const struct member *member, const void *position) {
    switch (member->type) {
    case FLAG:
        return *(const bool *)position ? json_true() : json_null();
    case REAL:
        return *(const double *)position != 0 ? write_number(*(const double *)position)
                                              : json_null();
    case COUNT:
        return *(const size_t *)position ? write_number((double)*(const size_t *)position)
                                         : json_null();
    case CHOICE:
        return *(const int *)position ? json_string(member->choices[*(const int *)position])
                                      : json_null();
    case OPTIONAL_WORDS:
        return ((const ori_string_pool *)position)->count ? write_words(position) : json_null();
    default:
        return write_words(position);
    }
}

/* Adds the members of `owner` that are not zero. It frees `object` if it fails. */
static json_t *add_members(json_t *object, member_list list, const void *owner, int role) {
    for (const struct member *member = list.items; object && member < list.items + list.count;
         member++) {
        json_t *value = is_member_of(member, role)
                            ? write_member(member, (const char *)owner + member->offset)
                            : json_null();
        if (!json_is_null(value) && json_object_set_new(object, member->key, value) != 0) {
            json_decref(object);
            object = nullptr;
        }
    }
    return object;
}

static json_t *write_column(const ori_column *column) {
    json_t *object = json_pack("{ss ss ss}", "name", column->name, "role",
                               ori_role_names[column->role], "summary", column->summary);
    return add_members(object, MEMBER_LIST(members), column, column->role);
}

/* A setting that no later call depends on is left out, so that 1.0 can read the text. */
static json_t *add_settings(json_t *object, const nn_encoder *encoder) {
    nn_encoder needed = *encoder;
    needed.totals = encoder->totals == ORI_KEEP_TOTALS ? ORI_KEEP_TOTALS : ORI_REJECT_TOTALS;
    needed.raw = encoder->incremental && encoder->raw;
    needed.match = encoder->incremental ? encoder->match : ORI_MATCH_AUTO;
    return add_members(object, MEMBER_LIST(settings), &needed, 0);
}

static char *write_line(json_t *object) {
    char *line = ori_json_dump(object);
    json_decref(object);
    return line;
}

nn_status ori_encoder_write(nn_encoder *encoder, const char *path) {
    free(encoder->text);
    encoder->text = nullptr;
    json_t *columns = json_array();
    for (size_t i = 0; i < encoder->column_count; i++) {
        columns = append(columns, write_column(&encoder->columns[i]));
    }
    json_t *targets = json_array();
    for (size_t i = 0; i < encoder->target_count; i++) {
        targets = append(targets, json_string(nn_encoder_target_name(encoder, i)));
    }
    const ori_column none = {};
    const ori_column *target =
        encoder->target_count ? &encoder->columns[encoder->targets[0]] : &none;
    char *first =
        write_line(add_settings(json_pack("{ss sb so}", "version", format_version, "clip",
                                          !encoder->raw && !encoder->unclipped, "columns", columns),
                                encoder));
    char *second = write_line(add_members(
        json_pack("{ss so so so}", "task", ori_task_names[encoder->task], "targets", targets,
                  "classes", write_words(&target->spellings), "keys", write_words(&target->keys)),
        MEMBER_LIST(class_members), target, 0));
    size_t size = first && second ? strlen(first) + strlen(second) + 2 : 0;
    encoder->text = size && size <= ORI_MAX_ENCODING_BYTES ? malloc(size) : nullptr;
    if (encoder->text) {
        snprintf(encoder->text, size, "%s\n%s", first, second);
    }
    free(first);
    free(second);
    if (size > ORI_MAX_ENCODING_BYTES) {
        return ORI_FAIL_IN(NN_ERROR_LIMIT, path,
                           "its names and categories take %zu bytes, and the limit is %d", size,
                           ORI_MAX_ENCODING_BYTES);
    }
    return encoder->text ? NN_OK : ORI_OUT_OF_MEMORY_IN(path);
}

/* Reading. These set no message: NN_ERROR_FORMAT is for anything amiss. */

static nn_status require(bool condition) {
    return condition ? NN_OK : NN_ERROR_FORMAT;
}

static nn_status read_choice(const char *text, const char *const *choices, int *choice) {
    return require(text && ori_choose("encoding", text, choices, choice) == NN_OK);
}

static nn_status add_new_word(ori_string_pool *words, const char *text) {
    uint32_t expected = words->count;
    uint32_t index = ori_string_pool_add(words, text, strlen(text));
    return index == ORI_NO_STRING ? NN_ERROR_MEMORY : require(index == expected);
}

static nn_status read_words(const json_t *list, ori_string_pool *words) {
    ORI_TRY(require(json_is_array(list)));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        ORI_TRY(text ? add_new_word(words, text) : NN_ERROR_FORMAT);
    }
    return NN_OK;
}

static nn_status read_member(const struct member *member, const json_t *value, void *position) {
    const char *text = json_string_value(value);
    double number = 0;
    switch (member->type) {
    case FLAG:
        *(bool *)position = true;
        return require(json_is_true(value));
    case REAL:
        return require(text && ori_number_read(text, '.', position));
    case COUNT:
        ORI_TRY(require(text && ori_number_read(text, '.', &number) && number >= 0 &&
                        number <= INT32_MAX && number == (int)number));
        *(size_t *)position = (size_t)number;
        return NN_OK;
    case CHOICE:
        return read_choice(text, member->choices, position);
    default:
        return read_words(value, position);
    }
}

/* `object` must hold `other_count` members beside the listed ones. */
static nn_status read_members(const json_t *object, member_list list, size_t other_count,
                              void *owner, int role) {
    size_t known = other_count;
    for (const struct member *member = list.items; member < list.items + list.count; member++) {
        const json_t *value = json_object_get(object, member->key);
        if (value && is_member_of(member, role)) {
            ORI_TRY(read_member(member, value, (char *)owner + member->offset));
            known++;
        }
    }
    return require(known == json_object_size(object));
}

static bool is_plain_line(const char *text) {
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~') {
        length++;
    }
    return !text[length] && length < ORI_SUMMARY_BYTES;
}

static nn_status read_column(json_t *object, ori_column *column) {
    const char *name = nullptr;
    const char *role = nullptr;
    const char *summary = nullptr;
    ORI_TRY(require(
        json_unpack(object, "{ss ss ss}", "name", &name, "role", &role, "summary", &summary) == 0 &&
        is_plain_line(summary) && strlen(name) <= ORI_MAX_NAME_BYTES));
    ORI_TRY(read_choice(role, ori_role_names, &column->role));
    snprintf(column->summary, sizeof column->summary, "%s", summary);
    column->name = ori_copy_text(name);
    if (!column->name) {
        return NN_ERROR_MEMORY;
    }
    ORI_TRY(read_members(object, MEMBER_LIST(members), 3, column, column->role));
    /* An update must fit in the reserved inputs. */
    bool awaits_values = column->pending >= ORI_PENDING_VALUES;
    size_t needed = awaits_values ? ORI_RESERVED_INPUTS : ori_column_count_values(column);
    ORI_TRY(require(column->reserved
                        ? column->reserved >= ori_max(needed, ori_column_count_values(column)) &&
                              column->reserved <= column->slots + ORI_RESERVED_INPUTS
                        : !column->pending));
    ORI_TRY(require(column->pending != ORI_PENDING_SCALE ||
                    (column->role != ORI_ROLE_CATEGORY && !column->waves)));
    return require(column->spread >= 0 && column->low <= column->high &&
                   column->waves < 1 << ORI_CYCLICAL_FEATURES &&
                   column->slots <= column->keys.count);
}

static nn_status read_inputs(json_t *line, nn_encoder *encoder) {
    const char *version = nullptr;
    int clip = 0;
    json_t *columns = nullptr;
    ORI_TRY(require(json_unpack(line, "{ss sb so}", "version", &version, "clip", &clip, "columns",
                                &columns) == 0));
    ORI_TRY(read_members(line, MEMBER_LIST(settings), 3, encoder, 0));
    size_t count = json_array_size(columns);
    if (strcmp(version, format_version) != 0 || count == 0 || count > ORI_MAX_COLUMNS) {
        return NN_ERROR_FORMAT;
    }
    encoder->unclipped = !clip;
    if (!ori_encoder_allocate(encoder, count)) {
        return NN_ERROR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        ORI_TRY(read_column(json_array_get(columns, i), &encoder->columns[i]));
    }
    ori_encoder_arrange(encoder);
    return require(encoder->inputs > 0);
}

static nn_status read_target_names(const ori_string_pool *names, nn_encoder *encoder) {
    size_t found = 0;
    ORI_TRY(require(names->count <= encoder->column_count));
    for (size_t i = 0; i < names->count; i++) {
        encoder->targets[i] = ORI_NO_COLUMN;
    }
    for (size_t i = 0; i < encoder->column_count; i++) {
        if (encoder->columns[i].role == ORI_ROLE_TARGET) {
            uint32_t index = ori_string_pool_find(names, encoder->columns[i].name);
            ORI_TRY(require(index != ORI_NO_STRING && encoder->targets[index] == ORI_NO_COLUMN));
            encoder->targets[index] = i;
            found++;
        }
    }
    encoder->target_count = found;
    return require(found == names->count);
}

static nn_status read_targets(json_t *line, nn_encoder *encoder) {
    const char *task = nullptr;
    json_t *targets = nullptr;
    json_t *classes = nullptr;
    json_t *keys = nullptr;
    ORI_TRY(require(json_unpack(line, "{ss so so so}", "task", &task, "targets", &targets,
                                "classes", &classes, "keys", &keys) == 0 &&
                    json_is_array(classes)));
    ORI_TRY(read_choice(task, ori_task_names, &encoder->task));
    ori_string_pool names = {};
    nn_status status = read_words(targets, &names);
    status = status ? status : read_target_names(&names, encoder);
    ori_string_pool_clear(&names);
    ORI_TRY(status);
    if (json_array_size(classes) == 0) {
        return require(json_object_size(line) == 4 &&
                       (encoder->task != ORI_ANY_TASK || encoder->target_count == 0));
    }
    ORI_TRY(require(encoder->target_count == 1 && encoder->task == ORI_CLASSIFY));
    ori_column *column = &encoder->columns[encoder->targets[0]];
    ORI_TRY(read_words(classes, &column->spellings));
    ORI_TRY(read_words(keys, &column->keys));
    ORI_TRY(read_members(line, MEMBER_LIST(class_members), 4, column, 0));
    return require(column->keys.count == column->spellings.count);
}

static nn_status read_line(const char *text, size_t length,
                           nn_status (*read)(json_t *, nn_encoder *), nn_encoder *encoder) {
    json_error_t error;
    json_t *line = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    if (!line) {
        return json_error_code(&error) == json_error_out_of_memory ? NN_ERROR_MEMORY
                                                                   : NN_ERROR_FORMAT;
    }
    nn_status status = read(line, encoder);
    json_decref(line);
    return status;
}

nn_status ori_encoder_read(const char *text, nn_encoder *encoder) {
    size_t length = strcspn(text, "\n");
    ORI_TRY(require(text[length] == '\n'));
    ORI_TRY(read_line(text, length, read_inputs, encoder));
    ORI_TRY(read_line(text + length, strlen(text + length), read_targets, encoder));
    encoder->text = ori_copy_text(text);
    return encoder->text ? NN_OK : NN_ERROR_MEMORY;
}

nn_status nn_encoder_from_model(const nn_model *model, nn_encoder **encoder) {
    ORI_REQUIRE_RESULT(encoder);
    ORI_REQUIRE(model);
    const char *text = nn_model_encoding(model);
    if (!text || ori_is_vocabulary(text)) {
        return ORI_FAIL_IN(NN_ERROR_STATE, "the model",
                           "was not trained on a table, so it knows no columns");
    }
    nn_encoder *result = nullptr;
    ORI_TRY(nn_encoder_create(&result));
    nn_status status = ori_encoder_read(text, result);
    if (status == NN_ERROR_MEMORY) {
        status = ORI_OUT_OF_MEMORY_IN("the model");
    } else if (status) {
        ori_set_file_message("the model", "its encoding is damaged, or comes from a later release");
    } else if (result->inputs != nn_model_inputs(model)) {
        status =
            ORI_FAIL_IN(NN_ERROR_FORMAT, "the model", "has %zu inputs, and its encoding makes %zu",
                        nn_model_inputs(model), result->inputs);
    }
    if (status) {
        nn_encoder_destroy(result);
        return status;
    }
    *encoder = result;
    return NN_OK;
}
