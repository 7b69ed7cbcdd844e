#include "arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

enum {
    OPERAND_CODE = 1,
    FIRST_LONG_CODE = 256
};

static int get_option_code(int id) {
    return ori_options[id].letter ? ori_options[id].letter : FIRST_LONG_CODE + id;
}

/* OPTION_COUNT if the command has no such option. */
static int find_option_id(const cli_command *command, int code) {
    int id = 0;
    while (id < OPTION_COUNT && !(ori_accepts_option(command, id) && get_option_code(id) == code)) {
        id++;
    }
    return id;
}

static nn_status add_operand(const cli_command *command, const char *operand,
                             cli_arguments *arguments) {
    size_t count = arguments->operand_count;
    if (command->last_repeats || (count < MAX_OPERANDS && command->operands[count])) {
        arguments->operand[arguments->operand_count++] = operand;
        return NN_OK;
    }
    return ORI_FAIL(ORI_USAGE_ERROR, "%s did not expect the argument '%s'%s", command->name,
                    operand,
                    ori_accepts_option(command, OPTION_LABELS) ? "; labels go after --labels" : "");
}

static nn_status add_option(int id, const char *value, cli_arguments *arguments) {
    const value_format *format = ori_options[id].format;
    if (format && !format->accepts(value, ori_options[id].placeholder)) {
        return ORI_FAIL(ORI_USAGE_ERROR, "--%s takes %s, not '%s'", ori_options[id].name,
                        format->description ? format->description : ori_options[id].placeholder,
                        value);
    }
    arguments->option[id] = format ? value : "";
    if (ori_has_option(WITH_ROLES | WITH_CLEANING, id)) {
        arguments->occurrences[arguments->occurrence_count++] = (option_occurrence){id, value};
    }
    return NN_OK;
}

static nn_status check_complete(const cli_command *command, const cli_arguments *arguments) {
    for (size_t i = arguments->operand_count; i < MAX_OPERANDS; i++) {
        if (command->operands[i]) {
            return ORI_FAIL(ORI_USAGE_ERROR, "%s needs a %s file", command->name,
                            command->operands[i]);
        }
    }
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (ori_has_option(command->required, id) && !arguments->option[id]) {
            return ORI_FAIL(ORI_USAGE_ERROR, "%s needs --%s %s: %s", command->name,
                            ori_options[id].name, ori_options[id].placeholder,
                            ori_options[id].help);
        }
    }
    return NN_OK;
}

/* getopt_long takes any unique prefix, which a later option could make ambiguous or another's. */
static bool is_abbreviated(const char *token, int id) {
    return token[1] == '-' && strcspn(token + 2, "=") != strlen(ori_options[id].name);
}

static nn_status add_argument(const cli_command *command, int code, const char *token,
                              cli_arguments *arguments) {
    if (code == OPERAND_CODE) {
        return add_operand(command, optarg, arguments);
    }
    if (code == ':') {
        return ORI_FAIL(ORI_USAGE_ERROR, "%s needs a value", token);
    }
    int id = find_option_id(command, code);
    if (id == OPTION_COUNT || is_abbreviated(token, id)) {
        return ORI_FAIL(ORI_USAGE_ERROR, "%s has no option '%s'", command->name, token);
    }
    return add_option(id, optarg, arguments);
}

nn_status ori_parse_arguments(const cli_command *command, int argc, char **argv,
                              cli_arguments *arguments) {
    struct option long_options[OPTION_COUNT + 1] = {};
    for (int id = 0, count = 0; id < OPTION_COUNT; id++) {
        if (ori_accepts_option(command, id)) {
            long_options[count++] = (struct option){
                ori_options[id].name, ori_options[id].format ? required_argument : no_argument,
                nullptr, get_option_code(id)};
        }
    }
    nn_status status = NN_OK;
    while (!status && optind < argc) {
        const char *token = argv[optind];
        /* '-' yields operands in order, and ':' leaves the messages to us. */
        int code = getopt_long(argc, argv, "-:o:qh", long_options, nullptr);
        if (code == -1) {
            break;
        }
        status = add_argument(command, code, token, arguments);
    }
    for (int i = optind; !status && i < argc; i++) {
        status = add_operand(command, argv[i], arguments);
    }
    return status || arguments->option[OPTION_HELP] ? status : check_complete(command, arguments);
}

nn_status ori_format_library_options(const cli_arguments *arguments, option_set selection,
                                     char **list) {
    ori_text text = {};
    const char *threads = arguments->option[OPTION_THREADS];
    ori_text_add(&text, "threads=%s", threads ? threads : "0");
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (ori_has_option(selection, id) && ori_options[id].key && arguments->option[id]) {
            ori_text_add(&text, ", %s=%s", ori_options[id].key, arguments->option[id]);
        }
    }
    return ori_text_finish(&text, list);
}

const char *ori_find_first_option(const cli_arguments *arguments, option_set selection) {
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (ori_has_option(selection, id) && arguments->option[id]) {
            return ori_options[id].name;
        }
    }
    return nullptr;
}

uint64_t ori_get_integer_option(const cli_arguments *arguments, option_id id) {
    return arguments->option[id] ? strtoull(arguments->option[id], nullptr, 10) : 0;
}
