/* Looking things up in the tables of kinds and options, and writing specs from them. */
#include <string.h>

#include "spec/spec.h"

enum {
    LONGEST_WORD = 40
};

const char *const ori_false_true[] = {"false", "true", NULL};

/* The edits that turn a typed word into a known one, whatever the letter case. */
static size_t distance(const char *typed, size_t length, const char *known) {
    size_t row[LONGEST_WORD + 1];
    for (size_t i = 0; i <= length; i++) {
        row[i] = i;
    }
    for (; *known; known++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + ((typed[i - 1] | 0x20) != (*known | 0x20));
            diagonal = row[i];
            row[i] = ori_min(replaced, 1 + ori_min(row[i], row[i - 1]));
        }
    }
    return row[length];
}

typedef struct search {
    const char *typed;
    size_t length;
    const char *nearest;
    size_t edits;
    char known[768];
} search;

static search start_search(const char *typed, size_t length) {
    return (search){.typed = typed, .length = ori_min(length, LONGEST_WORD), .edits = SIZE_MAX};
}

static void add_to_list(char *list, size_t capacity, const char *word) {
    size_t used = strlen(list);
    ori_format(list + used, capacity - used, "%s%s", used ? ", " : "", word);
}

static void consider(search *state, const char *known) {
    size_t edits = distance(state->typed, state->length, known);
    if (edits < state->edits) {
        state->edits = edits;
        state->nearest = known;
    }
    add_to_list(state->known, sizeof state->known, known);
}

static nn_status fail_search(const search *state, const char *what) {
    int length = (int)state->length;
    if (!state->nearest) {
        return ORI_FAIL(NN_ERROR_SPEC, "unknown %s '%.*s'; there are none", what, length,
                        state->typed);
    }
    if (state->edits > 1 + state->length / 3) {
        return ORI_FAIL(NN_ERROR_SPEC, "unknown %s '%.*s'; the choices are %s", what, length,
                        state->typed, state->known);
    }
    return ORI_FAIL(NN_ERROR_SPEC, "unknown %s '%.*s'; did you mean '%s'?", what, length,
                    state->typed, state->nearest);
}

static bool is_word(const char *typed, size_t length, const char *known) {
    return strlen(known) == length && memcmp(typed, known, length) == 0;
}

static bool find_option(const ori_kind *kind, const char *key, size_t length, size_t *option) {
    *option = 0;
    while (*option < kind->option_count && !is_word(key, length, kind->options[*option].key)) {
        ++*option;
    }
    return *option < kind->option_count;
}

bool ori_kind_has_option(const ori_kind *kind, const char *key, size_t *option) {
    return find_option(kind, key, strlen(key), option);
}

nn_status ori_kind_find_option(const ori_kind *kind, const char *key, size_t length,
                               size_t *option) {
    if (find_option(kind, key, length, option)) {
        return NN_OK;
    }
    search state = start_search(key, length);
    for (size_t i = 0; i < kind->option_count; i++) {
        consider(&state, kind->options[i].key);
    }
    return ori_prefix_error(kind->name, fail_search(&state, "option"));
}

nn_status ori_family_find_kind(const ori_family *family, const char *name, size_t length,
                               const ori_kind **kind) {
    for (size_t i = 0; i < family->count; i++) {
        *kind = family->kinds[i];
        if (is_word(name, length, (*kind)->name)) {
            return NN_OK;
        }
    }
    search state = start_search(name, length);
    for (size_t i = 0; i < family->count; i++) {
        consider(&state, family->kinds[i]->name);
    }
    return fail_search(&state, family->name);
}

void ori_option_range(const ori_option *option, char *buffer, size_t capacity) {
    buffer[0] = '\0';
    if (option->type == ORI_CHOICE) {
        for (const char *const *word = option->choices; *word; word++) {
            add_to_list(buffer, capacity, *word);
        }
    } else if (option->type == ORI_NESTED) {
        ori_format(buffer, capacity, "any %s", option->family->name);
    } else if (option->type == ORI_NAME) {
        ori_format(buffer, capacity, "a name");
    } else {
        size_t used = ori_format(buffer, capacity, "%.10g to %.10g%s", option->low, option->high,
                                 option->type == ORI_SIZES ? ", or sizes joined by x" : "");
        for (size_t i = 0; option->choices && option->choices[i] && used < capacity; i++) {
            used += ori_format(buffer + used, capacity - used, ", or %s", option->choices[i]);
        }
    }
}

nn_status ori_option_check(const ori_kind *kind, size_t option, double value) {
    const ori_option *rule = &kind->options[option];
    bool whole = rule->type == ORI_INTEGER || rule->type == ORI_SIZES;
    if (!whole && rule->type != ORI_REAL) {
        return ORI_FAIL(NN_ERROR_SPEC, "%s: %s is not a number", kind->name, rule->key);
    }
    if (value >= rule->low && value <= rule->high && (!whole || value == floor(value))) {
        return NN_OK;
    }
    char range[128];
    char number[ORI_NUMBER_BYTES];
    ori_option_range(rule, range, sizeof range);
    return ORI_FAIL(NN_ERROR_SPEC, "%s: %s is %s; it must be a %snumber from %s", kind->name,
                    rule->key, ori_format_number(number, value), whole ? "whole " : "", range);
}

void ori_sizes_write(const uint32_t *sizes, size_t rank, char *buffer, size_t capacity) {
    for (size_t axis = 0, used = 0; axis < rank && used < capacity; axis++) {
        used += ori_format(buffer + used, capacity - used, "%s%u", axis ? "x" : "", sizes[axis]);
    }
}

const char *ori_spec_format_value(const ori_spec *spec, size_t option,
                                  char buffer[ORI_VALUE_BYTES]) {
    const ori_option *rule = &spec->kind->options[option];
    double value = spec->values[option];
    if (rule->type == ORI_NAME) {
        return spec->name;
    }
    if (rule->type == ORI_SIZES && value > 0) {
        ori_sizes_write(spec->sizes[option], (size_t)value, buffer, ORI_VALUE_BYTES);
        return buffer;
    }
    return rule->choices ? rule->choices[(size_t)fabs(value)] : ori_format_number(buffer, value);
}

static bool is_default_value(const ori_option *option, const char *value) {
    if (option->type != ORI_REAL && option->type != ORI_INTEGER) {
        return strcmp(value, option->default_value) == 0;
    }
    const char *end;
    double number = ori_read_number(value, &end);
    double default_number = ori_read_number(option->default_value, &end);
    return number == default_number && end != option->default_value; /* "auto" is no number */
}

/* Returns whether it wrote an option. `opening` goes before the first. */
static bool write_options(const ori_spec *spec, ori_spec_style style, const char *opening,
                          ori_text *text) {
    const char *separator = opening;
    for (size_t i = 0; i < spec->kind->option_count; i++) {
        const ori_option *option = &spec->kind->options[i];
        if (!ori_spec_has(spec, i)) {
            continue;
        }
        char buffer[ORI_VALUE_BYTES];
        const char *value = spec->nested[i] ? "" : ori_spec_format_value(spec, i, buffer);
        if ((option->omits_default || style != ORI_SPEC_FULL) && is_default_value(option, value)) {
            continue;
        }
        if (style == ORI_SPEC_BRIEF_LAYER && i == 0) {
            ori_text_add(text, "%s%s", separator, value);
        } else {
            ori_text_add(text, "%s%s=%s", separator, option->key, value);
        }
        separator = ", ";
        if (spec->nested[i]) {
            ori_spec_write_as(spec->nested[i], style, text);
        }
    }
    return separator != opening;
}

void ori_spec_write_list(const ori_spec *spec, ori_text *text) {
    write_options(spec, ORI_SPEC_FULL, "", text);
}

void ori_spec_write_as(const ori_spec *spec, ori_spec_style style, ori_text *text) {
    ori_text_add(text, "%s", spec->kind->name);
    if (write_options(spec, style, "(", text)) {
        ori_text_add(text, ")");
    }
}
