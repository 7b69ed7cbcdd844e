#include "options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool consists_of(const char *text, const char *characters) {
    return *text && text[strspn(text, characters)] == '\0';
}

static bool is_text(const char *text, const char *) {
    return *text != '\0';
}

static bool is_non_negative_integer(const char *text, const char *) {
    errno = 0;
    (void)strtoull(text, nullptr, 10);
    return errno != ERANGE && consists_of(text, "0123456789");
}

static bool is_from_zero_to(const char *text, double maximum) {
    char *end = nullptr;
    double value = strtod(text, &end);
    return consists_of(text, "0123456789.eE-") && !*end && value >= 0 && value <= maximum;
}

static bool is_fraction(const char *text, const char *) {
    return is_from_zero_to(text, 0.9);
}

static bool is_probability(const char *text, const char *) {
    return is_from_zero_to(text, 1);
}

/* The placeholder lists the choices, as in "auto|none". */
static bool is_choice(const char *text, const char *placeholder) {
    const char *choice = placeholder;
    while (*choice) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncmp(text, choice, length) == 0) {
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return false;
}

/* A name, then at most one pair of brackets, which holds everything else. */
static bool is_one_spec(const char *text, const char *) {
    const char *next = text + strcspn(text, "(),=");
    int depth = 0;
    while (*next == '(' || (*next && depth > 0)) {
        depth += (*next == '(') - (*next == ')');
        next++;
    }
    return *text && depth == 0 && next[strspn(next, " \t\n")] == '\0';
}

static const value_format any_text = {is_text, "a value that is not empty"};
static const value_format non_negative_integer = {is_non_negative_integer, "a whole number from 0"};
static const value_format fraction = {is_fraction, "a fraction from 0 to 0.9, such as 0.1"};
static const value_format probability = {is_probability, "a probability from 0 to 1, such as 0.8"};
static const value_format one_choice = {is_choice, nullptr};
static const value_format one_spec = {is_one_spec,
                                      "one spec, written kind or kind(key=value, ...)"};

const option_entry ori_options[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", "MODEL", &any_text, "the model file to write", .letter = 'o',
                       .group = "Options"},
    [OPTION_LABELS] = {"labels", "FILE", &any_text, "the class or numbers of each row of an array"},
    [OPTION_REPORT] = {"report", "PAGE.html", &any_text, "write a page on how well the model does"},
    [OPTION_PROBABILITIES] = {"probabilities", .help = "add a column for each class"},
    [OPTION_JSON] = {"json", .help = "print one JSON object"},
    [OPTION_QUIET] = {"quiet", .help = "show no progress", .letter = 'q'},
    [OPTION_HELP] = {"help", .help = "show this help", .letter = 'h'},

    [OPTION_TARGET] = {"target", "COLUMNS", &any_text, "what to predict", "target",
                       .group = "Columns of a table (repeat an option, or list them with commas)"},
    [OPTION_IGNORE] = {"ignore", "COLUMNS", &any_text, "leave these out", "ignore"},
    [OPTION_CATEGORY] = {"category", "COLUMNS", &any_text,
                         "categories, even if they look like numbers", "category"},
    [OPTION_NUMBER] = {"number", "COLUMNS", &any_text, "numbers; words in them are missing values",
                       "number"},
    [OPTION_DATE] = {"date", "COLUMNS", &any_text, "dates or times", "date"},
    [OPTION_ID] = {"id", "COLUMNS", &any_text, "one index each, for an embedding layer", "id"},
    [OPTION_WEIGHT] = {"weight", "COLUMN", &any_text, "the sample weight of each row", "weight"},

    [OPTION_MISSING] = {"missing", "VALUES", &any_text,
                        "values that mean missing, such as -200,unknown", "missing",
                        .group = "Values of a table (the model keeps these settings)"},
    [OPTION_NOT_MISSING] = {"not-missing", "VALUES", &any_text,
                            "real values that look missing, such as NA", "not_missing"},
    [OPTION_MATCH] = {"match", "auto|exact|fold", &one_choice,
                      "whether a and A, or 117 and 0117, differ", "match"},
    [OPTION_MATCH_LABELS] = {"match-labels", "auto|exact|fold", &one_choice,
                             "the same, for the target alone", "match_labels"},
    [OPTION_TOTALS] = {"totals", "auto|skip|keep", &one_choice,
                       "what to do with rows that sum other rows", "totals"},

    [OPTION_SEPARATOR] = {"separator", "NAME", &any_text,
                          "comma, semicolon, tab, whitespace or a character", "separator",
                          .group = "Reading a table (only where the file leaves doubt)"},
    [OPTION_DECIMAL] = {"decimal", "point|comma", &one_choice, "the decimal separator", "decimal"},
    [OPTION_DATE_ORDER] = {"date-order", "dmy|mdy", &one_choice,
                           "whether the day or the month comes first", "date_order"},
    [OPTION_ENCODING] = {"encoding", "NAME", &any_text,
                         "such as windows-1252; the default is UTF-8", "encoding"},
    [OPTION_HEADER] = {"header", "true|false", &one_choice,
                       "whether the first row names the columns", "header"},
    [OPTION_SKIP] = {"skip", "N", &non_negative_integer, "lines above the header or the first row",
                     "skip"},
    [OPTION_QUOTES] = {"quotes", "true|false", &one_choice,
                       "whether quotation marks enclose fields", "quotes"},

    [OPTION_TASK] = {"task", "classify|regress", &one_choice,
                     "whether to predict classes or numbers", "task", .group = "The model"},
    [OPTION_MODEL] = {"model", "SPEC", &any_text, "the layers, in order"},
    [OPTION_FROM] = {"from", "MODEL", &any_text, "fine-tune this model"},
    [OPTION_FREEZE] = {"freeze", "N", &non_negative_integer, "freeze its first N layers"},
    [OPTION_SCALE] = {"scale", "auto|none", &one_choice, "whether to scale inputs and targets",
                      "scale"},
    [OPTION_CLIP] = {"clip", "true|false", &one_choice,
                     "whether to compress outliers in a table's inputs", "clip"},
    [OPTION_THRESHOLD] = {"threshold", "P", &probability,
                          "decision threshold for the positive class"},

    [OPTION_LOSS] = {"loss", "SPEC", &one_spec, "such as mae or 'huber(delta=2)'", "loss",
                     .group = "Training"},
    [OPTION_CLAMP_WILD] = {"clamp-wild", "true|false", &one_choice,
                           "whether to clip outliers in targets and arrays", "clamp_wild"},
    [OPTION_OPTIMIZER] = {"optimizer", "SPEC", &one_spec, "such as 'sgd(lr=0.1, momentum=0.9)'",
                          "optimizer"},
    [OPTION_EPOCHS] = {"epochs", "N", &non_negative_integer,
                       "the most passes, or a solver's iterations", "epochs"},
    [OPTION_BATCH] = {"batch", "N", &non_negative_integer, "batch size; 0 means all rows", "batch"},
    [OPTION_VALIDATION] = {"validation", "FRACTION", &fraction,
                           "fraction of rows to hold out; 0 trains on all", "validation"},
    [OPTION_VALIDATION_DATA] = {"validation-data", "FILE", &any_text,
                                "validate on these rows, and hold none out"},
    [OPTION_VALIDATION_LABELS] = {"validation-labels", "FILE", &any_text,
                                  "their labels, if they are an array"},
    [OPTION_PATIENCE] = {"patience", "N", &non_negative_integer,
                         "early stopping after N epochs; 0 disables it", "patience"},
    [OPTION_SEED] = {"seed", "N", &non_negative_integer,
                     "fixes weights, shuffling and dropout (default 0)", "seed"},
    [OPTION_THREADS] = {"threads", "N", &non_negative_integer,
                        "0, the default, means every available core"},
    [OPTION_CHECKPOINT] = {"checkpoint", "FILE", &any_text,
                           "keep the state of training in this file"},
    [OPTION_RESUME] = {"resume", .help = "resume from the checkpoint"},
};
