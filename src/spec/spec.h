/* The one grammar for layers, losses, optimizers, schedules and options:
 *     spec  = kind [ "(" list ")" ]
 *     list  = [ item { "," item } [ "," ] ]
 *     item  = [ key "=" ] ( number | sizes | word | spec )
 *     sizes = number { "x" number }
 * Only the first item may go without a key, and then it sets the first option.
 * Each kind has one table of options, which drives parsing, messages, saving and the reference. */
#ifndef ORI_SPEC_SPEC_H
#define ORI_SPEC_SPEC_H

#include <math.h>

#include "util/memory.h"
#include "util/text.h"

enum {
    ORI_MAX_OPTIONS = 13,
    ORI_NAME_BYTES = 32,
    ORI_MAX_SPEC_BYTES = 128 * 1024
};

typedef enum ori_option_type {
    ORI_INTEGER,
    ORI_REAL,
    ORI_CHOICE, /* its value is the index of the word */
    ORI_SIZES,  /* its value is how many there are, or minus the index of its word */
    ORI_NAME,   /* a word of the user's, kept in the spec's `name`; a kind has one at most */
    ORI_NESTED
} ori_option_type;

typedef struct ori_family ori_family;

typedef struct ori_option {
    const char *key;
    ori_option_type type;
    const char
        *default_value; /* the default as it would be typed; "auto" leaves the option unset */
    const char *help;
    double low, high;           /* integer, real and sizes; both included */
    const char *const *choices; /* choice: ends with NULL */
    const ori_family *family;   /* nested */
    bool omits_default;         /* it is newer than 1.0, which must open files that do not use it */
} ori_option;

/* The first member of each descriptor of a layer, loss, optimizer or schedule. */
typedef struct ori_kind {
    const char *name;
    const char *help;
    const ori_option *options;
    size_t option_count;
    bool encloses; /* its brackets hold layers, which the parser leaves to its caller */
} ori_kind;

struct ori_family {
    const char *name;
    const ori_kind *const *kinds;
    size_t count;
};

#define ORI_TABLE(array) array, ORI_COUNT(array)

extern const char *const ori_false_true[];

/* Values stand in the order of the kind's options. */
typedef struct ori_spec {
    const ori_kind *kind;
    double values[ORI_MAX_OPTIONS]; /* NaN while unset */
    struct ori_spec *nested[ORI_MAX_OPTIONS];
    uint32_t sizes[ORI_MAX_OPTIONS][ORI_MAX_RANK];
    char name[ORI_NAME_BYTES];
    bool given[ORI_MAX_OPTIONS]; /* typed, as opposed to a default */
} ori_spec;

static inline bool ori_spec_has(const ori_spec *spec, size_t option) {
    return spec->nested[option] || !isnan(spec->values[option]);
}

static inline size_t ori_spec_size(const ori_spec *spec, size_t option) {
    return (size_t)spec->values[option];
}

/* Sets a number if it is unset. */
static inline void ori_spec_suggest(ori_spec *spec, size_t option, double value) {
    if (!ori_spec_has(spec, option)) {
        spec->values[option] = value;
    }
}

/* After a failure, the three parsers leave nothing to clear. */

/* `text` is one spec. */
nn_status ori_spec_parse(const char *text, const ori_family *family, ori_spec *spec);

/* `text` is the list of one kind, without its name and brackets, or NULL. */
nn_status ori_spec_parse_list(const char *text, const ori_kind *kind, ori_spec *spec);

/* Reads the spec at `*cursor`, which moves to the next one or to the end of the text. */
nn_status ori_spec_parse_next(const char **cursor, const ori_family *family, ori_spec *spec);

/* Moves past `mark` and the space after it, if it stands at `*cursor`. */
bool ori_spec_take(const char **cursor, char mark);

/* Fails, saying that `what` should stand at `at`. */
nn_status ori_spec_expected(const char *what, const char *at);

nn_status ori_spec_check_length(const char *text);

/* Replaces a nested option by the spec `text`. */
nn_status ori_spec_set_nested(ori_spec *spec, size_t option, const char *text);

void ori_spec_clear(ori_spec *spec);

bool ori_kind_has_option(const ori_kind *kind, const char *key, size_t *option);

/* Finds an option by the `length` bytes of its key, or suggests the nearest. */
nn_status ori_kind_find_option(const ori_kind *kind, const char *key, size_t length,
                               size_t *option);
nn_status ori_family_find_kind(const ori_family *family, const char *name, size_t length,
                               const ori_kind **kind);

/* Checks a number against the option's type and range. */
nn_status ori_option_check(const ori_kind *kind, size_t option, double value);

/* Writes what the option accepts, such as "0 to 1" or "false, true". */
void ori_option_range(const ori_option *option, char *buffer, size_t capacity);

/* Writes sizes such as "28x28x1". */
void ori_sizes_write(const uint32_t *sizes, size_t rank, char *buffer, size_t capacity);

/* The text of an option that is set and not nested. It may lie in `buffer`. */
constexpr size_t ORI_VALUE_BYTES = 64;
const char *ori_spec_format_value(const ori_spec *spec, size_t option,
                                  char buffer[ORI_VALUE_BYTES]);

typedef enum ori_spec_style {
    ORI_SPEC_FULL,       /* for files: it does not depend on the defaults */
    ORI_SPEC_BRIEF,      /* for display: without the options that have their default value */
    ORI_SPEC_BRIEF_LAYER /* likewise, and without the key of the first option */
} ori_spec_style;

/* Write text that parses back to the same values. Unset options are left out. */
void ori_spec_write_as(const ori_spec *spec, ori_spec_style style, ori_text *text);
void ori_spec_write_list(const ori_spec *spec, ori_text *text);

static inline void ori_spec_write(const ori_spec *spec, ori_text *text) {
    ori_spec_write_as(spec, ORI_SPEC_FULL, text);
}

#endif
