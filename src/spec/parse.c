/* The parser. Nesting is bounded by the tables: no family holds itself. */
#include <string.h>

#include "spec/spec.h"
#include "util/fpmode.h"

static const char *skip_space(const char *at) {
    return at + strspn(at, " \t\r\n");
}

static size_t word_length(const char *at) {
    bool digit = *at >= '0' && *at <= '9';
    return digit ? 0
                 : strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

static bool take_word(const char **cursor, const char *word) {
    size_t length = word_length(*cursor);
    if (length != strlen(word) || memcmp(*cursor, word, length) != 0) {
        return false;
    }
    *cursor += length;
    return true;
}

nn_status ori_spec_expected(const char *what, const char *at) {
    return *at ? ORI_FAIL(NN_ERROR_SPEC, "expected %s at '%.24s'", what, at)
               : ORI_FAIL(NN_ERROR_SPEC, "expected %s at the end of the spec", what);
}

bool ori_spec_take(const char **cursor, char mark) {
    bool there = **cursor == mark;
    *cursor = there ? skip_space(*cursor + 1) : *cursor;
    return there;
}

/* strtod would also take hexadecimal numbers, "inf" and "nan". */
static bool take_number(const char **cursor, double *value) {
    const char *end = *cursor + 1;
    bool zero_before_x = (*cursor)[0] == '0' && (*cursor)[1] == 'x';
    *value = zero_before_x ? 0 : ori_read_number(*cursor, &end) + 0.0; /* no negative zero */
    bool taken = end > *cursor && end == *cursor + strspn(*cursor, "0123456789+-.eE");
    *cursor = taken ? end : *cursor;
    return taken;
}

static nn_status parse_sizes(const char **cursor, double size, ori_spec *spec, size_t index) {
    for (size_t rank = 1;; rank++) {
        ORI_TRY(ori_option_check(spec->kind, index, size));
        spec->sizes[index][rank - 1] = (uint32_t)size;
        spec->values[index] = (double)rank;
        if (!ori_spec_take(cursor, 'x')) {
            return NN_OK;
        }
        if (rank == ORI_MAX_RANK) {
            return ORI_FAIL(NN_ERROR_SPEC, "%s: a shape has at most %d axes", spec->kind->name,
                            ORI_MAX_RANK);
        }
        if (!take_number(cursor, &size)) {
            return ori_prefix_error(spec->kind->name, ori_spec_expected("a size after x", *cursor));
        }
    }
}

static nn_status parse_name(const char **cursor, ori_spec *spec, size_t index) {
    size_t length = word_length(*cursor);
    if (length == 0 || length >= sizeof spec->name) {
        return ori_prefix_error(
            spec->kind->name,
            ori_spec_expected("a name of up to 31 letters, digits and underscores", *cursor));
    }
    memcpy(spec->name, *cursor, length);
    spec->name[length] = '\0';
    spec->values[index] = 1;
    *cursor += length;
    return NN_OK;
}

static void drop_nested(ori_spec *spec, size_t option) {
    if (spec->nested[option]) {
        ori_spec_clear(spec->nested[option]);
        ori_free(spec->nested[option]);
        spec->nested[option] = NULL;
    }
}

void ori_spec_clear(ori_spec *spec) {
    for (size_t i = 0; i < ORI_MAX_OPTIONS; i++) {
        drop_nested(spec, i);
    }
}

static nn_status parse_value(const char **cursor, ori_spec *spec, size_t index) {
    const ori_option *option = &spec->kind->options[index];
    spec->values[index] = NAN;
    drop_nested(spec, index);
    if (option->type != ORI_CHOICE && strcmp(option->default_value, "auto") == 0 &&
        take_word(cursor, "auto")) {
        return NN_OK;
    }
    if (option->type == ORI_NESTED) {
        ORI_TRY(ORI_NEW(spec->nested[index], 1));
        return ori_spec_parse_next(cursor, option->family, spec->nested[index]);
    }
    if (option->type == ORI_NAME) {
        return parse_name(cursor, spec, index);
    }
    for (size_t i = 0; option->choices && option->choices[i]; i++) {
        if (take_word(cursor, option->choices[i])) {
            spec->values[index] = option->type == ORI_SIZES ? 0 - (double)i : (double)i;
            return NN_OK;
        }
    }
    double value;
    if (option->type != ORI_CHOICE && take_number(cursor, &value)) {
        spec->values[index] = value;
        return option->type == ORI_SIZES ? parse_sizes(cursor, value, spec, index)
                                         : ori_option_check(spec->kind, index, value);
    }
    char range[128];
    char what[192];
    ori_option_range(option, range, sizeof range);
    ori_format(what, sizeof what, "%s for %s (%s)",
               option->type == ORI_CHOICE ? "a choice" : "a number", option->key, range);
    return ori_prefix_error(spec->kind->name, ori_spec_expected(what, *cursor));
}

static nn_status fill_defaults(const ori_kind *kind, ori_spec *spec) {
    *spec = (ori_spec){.kind = kind};
    for (size_t i = 0; i < kind->option_count; i++) {
        const char *default_value = kind->options[i].default_value;
        ORI_TRY(parse_value(&default_value, spec, i));
    }
    return NN_OK;
}

/* Reads items up to `closer`, and stops on it. */
static nn_status parse_items(const char **cursor, char closer, ori_spec *spec) {
    const ori_kind *kind = spec->kind;
    *cursor = skip_space(*cursor);
    for (bool first = true; **cursor != closer; first = false) {
        size_t length = word_length(*cursor);
        const char *after = skip_space(*cursor + length);
        size_t index = 0;
        if (length && *after == '=') {
            ORI_TRY(ori_kind_find_option(kind, *cursor, length, &index));
            *cursor = skip_space(after + 1);
        } else if (!first || !kind->option_count || !closer) {
            return ori_prefix_error(
                kind->name, ori_spec_expected(kind->option_count ? "key=value" : "')'", *cursor));
        }
        if (spec->given[index]) {
            return ORI_FAIL(NN_ERROR_SPEC, "%s: %s is given twice", kind->name,
                            kind->options[index].key);
        }
        ORI_TRY(parse_value(cursor, spec, index));
        spec->given[index] = ori_spec_has(spec, index);

        *cursor = skip_space(*cursor);
        if (!ori_spec_take(cursor, ',') && **cursor != closer) {
            return ori_prefix_error(kind->name,
                                    ori_spec_expected(closer ? "',' or ')'" : "','", *cursor));
        }
    }
    return NN_OK;
}

static nn_status parse_spec(const char **cursor, const ori_family *family, ori_spec *spec) {
    *cursor = skip_space(*cursor);
    size_t length = word_length(*cursor);
    if (!length) {
        return ori_prefix_error(family->name, ori_spec_expected("a name", *cursor));
    }
    const ori_kind *kind;
    ORI_TRY(ori_family_find_kind(family, *cursor, length, &kind));
    ORI_TRY(fill_defaults(kind, spec));
    *cursor = skip_space(*cursor + length);
    if (!kind->encloses && ori_spec_take(cursor, '(')) {
        ORI_TRY(parse_items(cursor, ')', spec));
        *cursor = skip_space(*cursor + 1);
    }
    return NN_OK;
}

static nn_status clear_if_failed(ori_spec *spec, nn_status status) {
    if (status) {
        ori_spec_clear(spec);
    }
    return status;
}

nn_status ori_spec_check_length(const char *text) {
    if (strnlen(text, ORI_MAX_SPEC_BYTES + 1) > ORI_MAX_SPEC_BYTES) {
        return ORI_FAIL(NN_ERROR_LIMIT, "the spec is longer than the limit of %d bytes",
                        ORI_MAX_SPEC_BYTES);
    }
    return NN_OK;
}

nn_status ori_spec_parse_next(const char **cursor, const ori_family *family, ori_spec *spec) {
    ORI_COMPUTE_SCOPE; /* strtod follows the rounding mode */
    *spec = (ori_spec){0};
    return clear_if_failed(spec, parse_spec(cursor, family, spec));
}

nn_status ori_spec_parse(const char *text, const ori_family *family, ori_spec *spec) {
    *spec = (ori_spec){0};
    ORI_TRY(ori_spec_check_length(text));
    ORI_TRY(ori_spec_parse_next(&text, family, spec));
    return clear_if_failed(
        spec, *text ? ori_prefix_error(family->name, ori_spec_expected("no more", text)) : 0);
}

nn_status ori_spec_parse_list(const char *text, const ori_kind *kind, ori_spec *spec) {
    ORI_COMPUTE_SCOPE;
    *spec = (ori_spec){0};
    text = text ? text : "";
    ORI_TRY(ori_spec_check_length(text));
    nn_status status = fill_defaults(kind, spec);
    return clear_if_failed(spec, status ? status : parse_items(&text, '\0', spec));
}

nn_status ori_spec_set_nested(ori_spec *spec, size_t option, const char *text) {
    return parse_value(&text, spec, option);
}
