#include "catalog.h"

#include <stdlib.h>
#include <string.h>

#include "support/support.h"

const char *catalog_field(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    assert_non_null(text);
    return text ? text : "";
}

json_t *catalog_entries(const char *family) {
    size_t size = 0;
    assert_ok(nn_catalog(NULL, 0, &size));
    char *text = malloc(size);
    assert_ok(nn_catalog(text, size, &size));
    json_t *all = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    free(text);

    json_t *entries = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *entry = json_array_get(all, i);
        if (!family || strcmp(catalog_field(entry, "family"), family) == 0) {
            json_array_append(entries, entry);
        }
    }
    json_decref(all);
    assert_true(json_array_size(entries) > 0);
    return entries;
}

bool kind_is_solver(const char *kind) {
    return spec_is_kind(kind, "gd") || spec_is_kind(kind, "cg") || spec_is_kind(kind, "bfgs") ||
           spec_is_kind(kind, "lbfgs");
}

bool spec_is_kind(const char *spec, const char *kind) {
    size_t length = strcspn(spec, "( ");
    return length == strlen(kind) && strncmp(spec, kind, length) == 0;
}

bool spec_is_structural(const char *spec) {
    static const char *const kinds[] = {"residual", "parallel", "multiply", "as",
                                        "from",     "output",   "reuse"};
    bool found = false;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        found |= spec_is_kind(spec, kinds[i]);
    }
    return found;
}

bool spec_has_kind(const char *spec, const char *kind) {
    for (const char *at = strstr(spec, kind); at; at = strstr(at + 1, kind)) {
        if ((at == spec || strchr(" ([|=", at[-1])) && strchr(" (),|]", at[strlen(kind)])) {
            return true;
        }
    }
    return false;
}

void assert_every_kind(const char *family, bool (*has_case)(const char *kind)) {
    json_t *entries = catalog_entries(family);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *kind = catalog_field(json_array_get(entries, i), "kind");
        if (!has_case(kind)) {
            fail_msg("the %s \"%s\" has no test case", family, kind);
        }
    }
    json_decref(entries);
}
