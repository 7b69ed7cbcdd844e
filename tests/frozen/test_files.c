/* test_files FOLDER: the files that earlier releases wrote still mean what they meant. */
#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "observe.h"
#include "spec/catalog.h"

#define SUFFIX ".safetensors"
#define ROUNDING 2e-5
#define NEAR_AN_OPTIMUM 1e-3 /* a cost that is flat to float32 leaves the weights this free */

static glob_t files;

static json_t *record_of(const char *path) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s.json", (int)(strlen(path) - strlen(SUFFIX)), path);
    json_error_t error;
    json_t *record = json_load_file(name, 0, &error);
    if (!record) {
        fail_msg("%s: %s", name, error.text);
    }
    return record;
}

static bool restarts(const json_t *record) {
    return json_object_get(json_object_get(record, "given"), "restarts");
}

/* A later release may see more in an object than the one that wrote `expected`. */
static void assert_agrees(const json_t *actual, json_t *expected, double tolerance,
                          const char *path, const char *key) {
    bool same = actual && json_typeof(actual) == json_typeof(expected);
    if (same && json_is_object(expected)) {
        json_t *member = NULL;
        json_object_foreach(expected, key, member) {
            assert_agrees(json_object_get(actual, key), member, tolerance, path, key);
        }
    } else if (same && json_is_array(expected)) {
        same = json_array_size(actual) == json_array_size(expected);
        for (size_t i = 0; same && i < json_array_size(expected); i++) {
            assert_agrees(json_array_get(actual, i), json_array_get(expected, i), tolerance, path,
                          key);
        }
    } else if (same && json_is_real(expected)) {
        double value = json_real_value(expected);
        if (fabs(json_real_value(actual) - value) > tolerance * fmax(1, fabs(value))) {
            fail_msg("%s: %.9g in \"%s\" was %.9g", path, json_real_value(actual), key, value);
        }
    } else {
        same = json_equal(actual, expected);
    }
    if (!same) {
        fail_msg("%s: \"%s\" has changed", path, key);
    }
}

static void every_file_predicts_and_resumes_as_it_did(void **state) {
    (void)state;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *path = files.gl_pathv[i];
        json_t *record = record_of(path);
        json_t *seen = observe(path, json_object_get(record, "given"));
        assert_agrees(seen, json_object_get(record, "seen"),
                      restarts(record) ? NEAR_AN_OPTIMUM : ROUNDING, path, "seen");
        json_decref(seen);
        json_decref(record);
    }
}

static blob saved_again(const char *path, const json_t *record) {
    if (json_object_get(json_object_get(record, "seen"), "resumed")) {
        nn_dataset *data = given_data(json_object_get(record, "given"));
        nn_trainer *trainer = NULL;
        assert_ok(nn_trainer_load(path, data, NULL, NULL, &trainer));
        assert_ok(nn_trainer_save(trainer, "again"));
        nn_trainer_destroy(trainer);
        nn_dataset_destroy(data);
        return file_bytes("again");
    }
    nn_model *model = NULL;
    assert_ok(nn_model_load(path, &model));
    blob bytes = model_bytes(model);
    nn_model_destroy(model);
    return bytes;
}

/* So what this release saves, with no newer feature in it, opens in the earlier ones too. */
static void every_file_is_saved_again_with_the_same_bytes(void **state) {
    (void)state;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *path = files.gl_pathv[i];
        json_t *record = record_of(path);
        if (!restarts(record) && !same_bytes(saved_again(path, record), file_bytes(path))) {
            fail_msg("%s is saved otherwise now", path);
        }
        json_decref(record);
    }
}

static bool some_file_has(const char *key, bool (*has)(char *text, const char *wanted),
                          const char *wanted) {
    bool found = false;
    for (size_t i = 0; !found && i < files.gl_pathc; i++) {
        char *text = metadata_of(files.gl_pathv[i], key);
        found = text && has(text, wanted);
        free(text);
    }
    return found;
}

static bool has_layer(char *spec, const char *kind) {
    return spec_has_kind(spec, kind);
}

static bool has_value(char *options, const char *kind) {
    for (char *sign = strchr(options, '='); sign; sign = strchr(sign, '=')) {
        *sign = ' ';
    }
    return spec_has_kind(options, kind);
}

static bool has_text(char *text, const char *wanted) {
    return strstr(text, wanted);
}

static bool is_in_a_model(const char *kind) {
    return some_file_has("origann.spec", has_layer, kind);
}

static bool is_in_a_checkpoint(const char *kind) {
    return some_file_has("origann.trainer", has_value, kind);
}

static void every_kind_has_a_file(void **state) {
    (void)state;
    assert_every_kind("layer", is_in_a_model);
    assert_every_kind("loss", is_in_a_checkpoint);
    assert_every_kind("optimizer", is_in_a_checkpoint);
    assert_every_kind("schedule", is_in_a_checkpoint);
}

static void every_role_and_unit_has_a_file(void **state) {
    (void)state;
    static const char *const members[][2] = {
        {"role", "target"}, {"role", "number"},      {"role", "category"},
        {"role", "date"},   {"role", "id"},          {"role", "weight"},
        {"role", "ignore"}, {"vocabulary", "words"}, {"vocabulary", "characters"}};
    for (size_t i = 0; i < COUNT(members); i++) {
        char member[64];
        snprintf(member, sizeof member, "\"%s\":\"%s\"", members[i][0], members[i][1]);
        if (!some_file_has("origann.encoding", has_text, member)) {
            fail_msg("no file's encoding has %s", member);
        }
    }
}

int main(int count, char **arguments) {
    char folder[PATH_MAX];
    char pattern[PATH_MAX + sizeof "/format*/*" SUFFIX];
    if (count != 2 || !realpath(arguments[1], folder)) {
        fputs("usage: test_files FOLDER\n", stderr);
        return 2;
    }
    snprintf(pattern, sizeof pattern, "%s/format*/*" SUFFIX, folder);
    if (glob(pattern, 0, NULL, &files) != 0) {
        fprintf(stderr, "%s has no model files\n", folder);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_file_predicts_and_resumes_as_it_did),
        cmocka_unit_test(every_file_is_saved_again_with_the_same_bytes),
        cmocka_unit_test(every_kind_has_a_file),
        cmocka_unit_test(every_role_and_unit_has_a_file),
    };
    int failed = cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
    globfree(&files);
    return failed;
}
