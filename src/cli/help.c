#include "help.h"

#include <string.h>

enum {
    HELP_COLUMN = 32
};

static const char purpose[] =
    "Trains and runs neural networks on CSV tables, IDX and .npy arrays, and PNG images.\n";
static const char quick_start[] =
    "  origann train houses.csv --target price -o houses.safetensors\n"
    "  origann predict houses.safetensors new.csv > prices.csv\n";

static short_text format_usage(const cli_command *command) {
    short_text usage = {};
    for (int i = 0; i < MAX_OPERANDS && command->operands[i]; i++) {
        ori_append_text(&usage, " %s", command->operands[i]);
    }
    ori_append_text(&usage, "%s", command->last_repeats ? "..." : "");
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (ori_has_option(command->required, id)) {
            ori_append_text(&usage, " --%s %s", ori_options[id].name, ori_options[id].placeholder);
        }
    }
    ori_append_text(&usage, "%s\n", command->optional ? " [OPTION]..." : "");
    return usage;
}

/* Shows each option that the command takes, with a heading if it is the first of its group. */
static void list_options(const cli_command *command,
                         void (*print)(const option_entry *option, const char *heading)) {
    const char *heading = nullptr;
    for (int id = 0; id < OPTION_COUNT; id++) {
        heading = ori_options[id].group ? ori_options[id].group : heading;
        if (ori_accepts_option(command, id)) {
            print(&ori_options[id], heading);
            heading = nullptr;
        }
    }
}

/* The terminal */

void ori_print_overview(FILE *stream) {
    fprintf(stream, "usage: origann COMMAND [ARGUMENT]...\n\n%s\nCommands:\n", purpose);
    for (size_t i = 0; ori_commands[i]; i++) {
        fprintf(stream, "  %-10s %s\n", ori_commands[i]->name, ori_commands[i]->summary);
    }
    fprintf(stream,
            "\nExamples:\n%s\n'origann COMMAND --help' lists a command's options.\n"
            "'origann --version' shows the release and what it runs on.\n",
            quick_start);
}

static void print_option(const option_entry *option, const char *heading) {
    if (heading) {
        printf("\n%s:\n", heading);
    }
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s %s", option->name, option->format ? option->placeholder : "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void ori_print_help(const cli_command *command) {
    printf("usage: origann %s%s\n%s\n", command->name, format_usage(command).text,
           command->summary);
    if (command->details) {
        printf("\n%s", command->details);
    }
    list_options(command, print_option);
    printf("\nExamples:\n%s", command->examples);
}

/* The man page */

/* Hyphens and quotation marks stay ASCII, so that a command can be copied from the page. */
static void put_roff(const char *text) {
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\'' ? "\\(aq"
                             : *text == '\\' ? "\\e"
                                             : nullptr;
        if (escape) {
            fputs(escape, stdout);
        } else {
            putchar(*text);
        }
    }
}

static void put_examples(const char *examples) {
    puts(".PP\n.EX");
    put_roff(examples);
    puts(".EE");
}

static void put_option(const option_entry *option, const char *heading) {
    if (heading) {
        printf(".SS \"%s\"\n", heading);
    }
    puts(".TP");
    if (option->letter) {
        printf("\\fB\\-%c\\fR, ", option->letter);
    }
    fputs("\\fB\\-\\-", stdout);
    put_roff(option->name);
    fputs("\\fR", stdout);
    if (option->format) {
        printf(" \\fI%s\\fR", option->placeholder);
    }
    putchar('\n');
    put_roff(option->help);
    putchar('\n');
}

static nn_status run_manual(const cli_arguments *) {
    puts(".\\\" The output of 'origann manual'.\n"
         ".TH ORIGANN 1 \"\" origann \"User Commands\"\n.nh\n.ad l\n"
         ".SH NAME\norigann \\- train and run neural networks on CPUs\n.SH SYNOPSIS");
    for (size_t i = 0; ori_commands[i]; i++) {
        printf("\\fBorigann %s\\fR", ori_commands[i]->name);
        put_roff(format_usage(ori_commands[i]).text);
        puts(".br");
    }
    printf("\\fBorigann \\-\\-version\\fR\n.SH DESCRIPTION\n%s"
           "Results go to standard output, and progress and messages to standard error.\n",
           purpose);
    put_examples(quick_start);
    for (size_t i = 0; ori_commands[i]; i++) {
        const cli_command *entry = ori_commands[i];
        printf(".SH \"COMMAND: %s\"\n%s\n", entry->name, entry->summary);
        put_roff(entry->details ? entry->details : "");
        if (entry->required | entry->optional) {
            list_options(entry, put_option);
        }
        puts(".SS Examples");
        put_examples(entry->examples);
    }
    puts(".SH \"EXIT STATUS\"\n.TP\n0\nSuccess.\n"
         ".TP\n1\nA failure, or an interrupted training run.\n"
         ".TP\n2\nWrong usage.");
    return NN_OK;
}

const cli_command ori_manual_command = {
    .name = "manual",
    .summary = "Prints the man page, as roff.",
    .examples = "  origann manual | man -l -\n",
    .run = run_manual,
};
