/* The command line: what each subcommand takes, and its parsing. */
#ifndef ORIGANN_CLI_ARGUMENTS_H
#define ORIGANN_CLI_ARGUMENTS_H

#include "options.h"
#include "output.h"

enum {
    MAX_OPERANDS = 2
};

typedef struct option_occurrence {
    int id;
    const char *value;
} option_occurrence;

/* The caller of the parser allocates argc elements for `operand` and `occurrences`. */
typedef struct cli_arguments {
    const char **operand;
    size_t operand_count;
    option_occurrence
        *occurrences; /* of the options that accumulate; of any other, the last counts */
    size_t occurrence_count;
    const char *option[OPTION_COUNT]; /* nullptr if not given, and "" for a flag that is */
} cli_arguments;

typedef struct cli_command {
    const char *name;
    const char *operands[MAX_OPERANDS]; /* their names; unused ones are nullptr */
    bool last_repeats;                  /* the last operand may be given many times */
    option_set required;
    option_set optional;
    const char *summary;
    const char *details; /* whole lines, or nullptr */
    const char *examples;
    nn_status (*run)(const cli_arguments *arguments);
} cli_command;

extern const cli_command ori_train_command;
extern const cli_command ori_eval_command;
extern const cli_command ori_predict_command;
extern const cli_command ori_info_command;
extern const cli_command ori_import_command;
extern const cli_command ori_reference_command;
extern const cli_command ori_manual_command;

/* All of them, and then nullptr. */
extern const cli_command *const ori_commands[];

static inline bool ori_accepts_option(const cli_command *command, int id) {
    return ori_has_option(command->required | command->optional | WITH(HELP), id);
}

/* `argv[0]` is the subcommand's name. Each value is checked for its form. */
nn_status ori_parse_arguments(const cli_command *command, int argc, char **argv,
                              cli_arguments *arguments);

/* The options in `selection` that were given, as the library's "key=value, ..." list. It always
 * sets threads. `*list` starts as nullptr, and the caller releases it with free. */
nn_status ori_format_library_options(const cli_arguments *arguments, option_set selection,
                                     char **list);

/* The name of one of these options that was given, or nullptr. */
const char *ori_find_first_option(const cli_arguments *arguments, option_set selection);

/* 0 if the option was not given. */
uint64_t ori_get_integer_option(const cli_arguments *arguments, option_id id);

#endif
