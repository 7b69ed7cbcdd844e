/* The catalog describes what the parsers accept. */
#include <stdio.h>
#include <string.h>

#include "attempt.h"
#include "catalog.h"
#include "support/support.h"

static void the_catalog_reports_its_size_and_refuses_less(void **state) {
    (void)state;
    static char buffer[1 << 17];
    size_t needed = 0;
    size_t size = 0;
    assert_ok(nn_catalog(NULL, 0, &needed));
    assert_true(needed <= sizeof buffer);
    assert_fails(nn_catalog(buffer, needed - 1, &size), NN_ERROR_ARGUMENT, "");
    assert_ok(nn_catalog(buffer, needed, &size));
    assert_int_equal(size, needed);
    assert_int_equal(strlen(buffer) + 1, needed);
    assert_ok(nn_catalog(buffer, needed, NULL));
}

static void every_kind_and_option_is_described(void **state) {
    (void)state;
    json_t *entries = catalog_entries(NULL);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const json_t *options = json_object_get(entry, "options");
        assert_true(*catalog_field(entry, "family") && *catalog_field(entry, "kind") &&
                    *catalog_field(entry, "help") && json_is_array(options));
        for (size_t j = 0; j < json_array_size(options); j++) {
            const json_t *option = json_array_get(options, j);
            assert_true(*catalog_field(option, "key") && *catalog_field(option, "type") &&
                        *catalog_field(option, "help"));
            catalog_field(option, "range");
        }
    }
    json_decref(entries);
}

/* Each option at its default, or at 2 for a number that has none, after `extra`. */
static void spell_out(const json_t *entry, const char *extra, char *spec, size_t capacity) {
    const json_t *options = json_object_get(entry, "options");
    size_t length = (size_t)snprintf(spec, capacity, "%s(%s", catalog_field(entry, "kind"), extra);
    for (size_t i = 0; i < json_array_size(options); i++) {
        const json_t *option = json_array_get(options, i);
        const char *value = catalog_field(option, "default");
        bool open =
            strcmp(value, "auto") == 0 && strcmp(catalog_field(option, "type"), "choice") != 0;
        length += (size_t)snprintf(spec + length, capacity - length, "%s%s=%s",
                                   i > 0 || *extra ? ", " : "", catalog_field(option, "key"),
                                   open ? "2" : value);
        assert_true(length < capacity);
    }
    (void)snprintf(spec + length, capacity - length, ")");
}

/* A layer is tried on a plain row, a sequence and an image. */
static nn_status attempt_in_place(const char *family, const char *spec) {
    static const char *const shapes[] = {"2", "4x2", "4x4x2"};
    if (strcmp(family, "layer") != 0) {
        return attempt(family, spec);
    }
    nn_status status = NN_ERROR_SHAPE;
    for (size_t i = 0; status == NN_ERROR_SHAPE && i < COUNT(shapes); i++) {
        char model[600];
        (void)snprintf(model, sizeof model, "input(%s) %s", shapes[i], spec);
        status = attempt("model", model);
    }
    return status;
}

static void every_kind_takes_its_listed_options_and_no_other(void **state) {
    (void)state;
    static const char *const families[] = {"layer", "loss", "optimizer", "schedule", "context"};
    for (size_t family = 0; family < COUNT(families); family++) {
        json_t *entries = catalog_entries(families[family]);
        for (size_t i = 0; i < json_array_size(entries); i++) {
            char spec[512];
            spell_out(json_array_get(entries, i), "", spec, sizeof spec);
            if (!spec_is_kind(spec, "input")) {
                assert_ok(spec_is_structural(spec) ? NN_OK
                                                   : attempt_in_place(families[family], spec));
                spell_out(json_array_get(entries, i), "unheard_of=1", spec, sizeof spec);
                assert_fails(attempt(families[family], spec), NN_ERROR_SPEC, "unheard_of");
            }
        }
        json_decref(entries);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_catalog_reports_its_size_and_refuses_less),
        cmocka_unit_test(every_kind_and_option_is_described),
        cmocka_unit_test(every_kind_takes_its_listed_options_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
