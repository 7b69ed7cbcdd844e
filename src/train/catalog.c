/* The catalog of every kind of spec and its options. */
#include "loss/loss.h"
#include "model/context.h"
#include "optim/optim.h"
#include "train/options.h"
#include "util/json.h"

static const ori_kind *const lists[] = {&ori_fit_options, &ori_evaluate_options};
static const ori_family option_lists = {"options", ORI_TABLE(lists)};

static json_t *describe_kind(const ori_family *family, const ori_kind *kind) {
    static const char *const types[] = {[ORI_INTEGER] = "integer", [ORI_REAL] = "real",
                                        [ORI_CHOICE] = "choice",   [ORI_SIZES] = "sizes",
                                        [ORI_NAME] = "name",       [ORI_NESTED] = "spec"};
    json_t *options = json_array();
    for (size_t i = 0; i < kind->option_count; i++) {
        const ori_option *option = &kind->options[i];
        char range[128];
        ori_option_range(option, range, sizeof range);
        if (json_array_append_new(options,
                                  json_pack("{ssssssssss}", "key", option->key, "type",
                                            types[option->type], "range", range, "default",
                                            option->default_value, "help", option->help))) {
            json_decref(options);
            return nullptr;
        }
    }
    return json_pack("{ssssssso}", "family", family->name, "kind", kind->name, "help", kind->help,
                     "options", options);
}

nn_status nn_catalog(char *buffer, size_t capacity, size_t *size) {
    const ori_family *const families[] = {&ori_layers,    &ori_losses,   &ori_optimizers,
                                          &ori_schedules, &ori_contexts, &option_lists};
    json_t *catalog = json_array();
    bool failed = false;
    for (size_t i = 0; i < ORI_COUNT(families); i++) {
        for (size_t k = 0; k < families[i]->count; k++) {
            failed |= json_array_append_new(catalog,
                                            describe_kind(families[i], families[i]->kinds[k])) != 0;
        }
    }
    if (failed) {
        json_decref(catalog);
    }
    return ori_write_json(failed ? nullptr : catalog, buffer, capacity, size);
}
