/* Every option of the command, once. The parser, the help and the man page read this table. */
#ifndef ORIGANN_CLI_OPTIONS_H
#define ORIGANN_CLI_OPTIONS_H

#include <stdint.h>

/* In the order of the help. */
typedef enum option_id {
    OPTION_OUTPUT,
    OPTION_LABELS,
    OPTION_REPORT,
    OPTION_PROBABILITIES,
    OPTION_JSON,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_TARGET,
    OPTION_IGNORE,
    OPTION_CATEGORY,
    OPTION_NUMBER,
    OPTION_DATE,
    OPTION_ID,
    OPTION_WEIGHT,
    OPTION_MISSING,
    OPTION_NOT_MISSING,
    OPTION_MATCH,
    OPTION_MATCH_LABELS,
    OPTION_TOTALS,
    OPTION_SEPARATOR,
    OPTION_DECIMAL,
    OPTION_DATE_ORDER,
    OPTION_ENCODING,
    OPTION_HEADER,
    OPTION_SKIP,
    OPTION_QUOTES,
    OPTION_TASK,
    OPTION_MODEL,
    OPTION_FROM,
    OPTION_FREEZE,
    OPTION_SCALE,
    OPTION_CLIP,
    OPTION_THRESHOLD,
    OPTION_LOSS,
    OPTION_CLAMP_WILD,
    OPTION_OPTIMIZER,
    OPTION_EPOCHS,
    OPTION_BATCH,
    OPTION_VALIDATION,
    OPTION_VALIDATION_DATA,
    OPTION_VALIDATION_LABELS,
    OPTION_PATIENCE,
    OPTION_SEED,
    OPTION_THREADS,
    OPTION_CHECKPOINT,
    OPTION_RESUME,
    OPTION_COUNT
} option_id;

typedef uint64_t option_set;

#define WITH(name) ((option_set)1 << OPTION_##name)
#define WITH_RANGE(first, last) (2 * WITH(last) - WITH(first))
#define WITH_ROLES WITH_RANGE(TARGET, WEIGHT)
#define WITH_CLEANING WITH_RANGE(MISSING, TOTALS)
#define WITH_TRAINER (WITH(SCALE) | WITH_RANGE(LOSS, SEED))
#define WITH_READING WITH_RANGE(SEPARATOR, QUOTES)

static inline bool ori_has_option(option_set set, int id) {
    return set >> id & 1U;
}

/* The format of a value. Those that go into the library's option list are checked here, so that
 * none can end its own entry and start another. */
typedef struct value_format {
    bool (*accepts)(const char *text, const char *placeholder);
    const char *description; /* nullptr if the placeholder says it all */
} value_format;

typedef struct option_entry {
    const char *name;
    const char *placeholder;
    const value_format *format; /* nullptr for a flag */
    const char *help;
    const char *key;   /* the library's name for the setting, or for the role */
    const char *group; /* the heading of the options from this one on */
    char letter;
} option_entry;

extern const option_entry ori_options[OPTION_COUNT];

#endif
