/* origann reference: the library's catalog of specs, as the Markdown page docs/reference.md. */
#include <string.h>

#include "arguments.h"
#include "summary.h"

static const char introduction[] =
    "# Reference\n\n"
    "Layers, losses, optimizers, schedules and options are written as specs: `kind`, or\n"
    "`kind(value, key=value)`. Only the first value may go without a key. It sets the first "
    "option.\n"
    "A model is a list of layers, such as `input(784) dense(128) relu dense(10) softmax`.\n\n"
    "`origann reference` prints this page from the library's own option tables.\n";

static const char *const headings[][2] = {
    {"layer", "Layers"},       {"loss", "Losses"},      {"optimizer", "Optimizers"},
    {"schedule", "Schedules"}, {"context", "Contexts"}, {"options", "Option lists"},
};

static const char *get_heading(const char *family) {
    for (size_t i = 0; i < ORI_COUNT(headings); i++) {
        if (strcmp(headings[i][0], family) == 0) {
            return headings[i][1];
        }
    }
    return family;
}

/* `special` lists the characters that Markdown would otherwise act on here. */
static void put_escaped(const char *text, const char *special) {
    for (; *text; text++) {
        if (strchr(special, *text)) {
            putchar('\\');
        }
        putchar(*text);
    }
}

static void print_cell(const char *text, bool as_code) {
    const char *delimiter = as_code && *text ? "`" : "";
    printf(" %s", delimiter);
    put_escaped(text, as_code ? "|" : "|*<");
    printf("%s |", delimiter);
}

static void print_kind(const json_t *kind) {
    printf("\n### `%s`\n\n", ori_get_json_string(kind, "kind"));
    put_escaped(ori_get_json_string(kind, "help"), "*<");
    putchar('\n');
    const json_t *options = json_object_get(kind, "options");
    if (json_array_size(options)) {
        puts("\n| Option | Type | Range | Default | Meaning |\n|---|---|---|---|---|");
    }
    for (size_t i = 0; i < json_array_size(options); i++) {
        const json_t *option = json_array_get(options, i);
        putchar('|');
        print_cell(ori_get_json_string(option, "key"), true);
        print_cell(ori_get_json_string(option, "type"), false);
        print_cell(ori_get_json_string(option, "range"), false);
        print_cell(ori_get_json_string(option, "default"), false);
        print_cell(ori_get_json_string(option, "help"), false);
        putchar('\n');
    }
}

static nn_status run_reference(const cli_arguments *) {
    json_t *catalog = nullptr;
    ORI_TRY(ori_load_catalog(&catalog));
    fputs(introduction, stdout);
    const char *family = "";
    for (size_t i = 0; i < json_array_size(catalog); i++) {
        const json_t *kind = json_array_get(catalog, i);
        if (strcmp(family, ori_get_json_string(kind, "family")) != 0) {
            family = ori_get_json_string(kind, "family");
            printf("\n## %s\n", get_heading(family));
        }
        print_kind(kind);
    }
    json_decref(catalog);
    return NN_OK;
}

const cli_command ori_reference_command = {
    .name = "reference",
    .summary = "Lists every layer, loss, optimizer and option, as Markdown.",
    .examples = "  origann reference | less\n",
    .run = run_reference,
};
