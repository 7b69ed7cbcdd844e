#include "diagnostics.h"

#include <string.h>

#include "options.h"

static constexpr size_t MAX_NOTES_PER_CODE = 10;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The option whose library key is the word at `text`, or nullptr. */
static const option_entry *find_option(const char *text, bool is_role) {
    size_t length = strcspn(text, " ,;.");
    for (int id = 0; id < OPTION_COUNT; id++) {
        const char *key = ori_options[id].key;
        if (key && ori_has_option(WITH_ROLES, id) == is_role && strlen(key) == length &&
            starts_with(text, key)) {
            return &ori_options[id];
        }
    }
    return nullptr;
}

short_text ori_translate_hints(const char *message) {
    static const char role_hint[] = "set its role to ";
    short_text result = {};
    bool in_setting_hint = false;
    bool in_role_hint = false;
    while (*message) {
        if (starts_with(message, role_hint)) {
            ori_append_text(&result, "pass it to ");
            message += strlen(role_hint);
            in_role_hint = true;
        }
        if (starts_with(message, "set ")) {
            in_setting_hint = true;
            in_role_hint = false;
        }
        const option_entry *option = find_option(message, in_role_hint);
        if (option && (in_role_hint ||
                       (in_setting_hint && starts_with(message + strlen(option->key), " to ")))) {
            ori_append_text(&result, "--%s", option->name);
            message += strlen(option->key);
        }
        size_t length = strcspn(message, " ");
        length += message[length] == ' ';
        ori_append_text(&result, "%.*s", (int)length, message);
        message += length;
    }
    return result;
}

/* Counts the entries before `end` that have `code`, up to one past the limit. */
static size_t count_code(const nn_diagnostics *diagnostics, const char *code, size_t end) {
    size_t count = 0;
    for (size_t i = 0; i < end && count <= MAX_NOTES_PER_CODE; i++) {
        count += strcmp(nn_diagnostics_code(diagnostics, i), code) == 0;
    }
    return count;
}

void ori_log_diagnostics(const nn_diagnostics *diagnostics, const char *path) {
    short_text prefix = {"note: "};
    if (path) {
        ori_append_text(&prefix, "%s: ", strcmp(path, "-") == 0 ? "standard input" : path);
    }
    size_t omitted_count = 0;
    for (size_t i = 0; i < nn_diagnostics_count(diagnostics); i++) {
        if (count_code(diagnostics, nn_diagnostics_code(diagnostics, i), i) < MAX_NOTES_PER_CODE) {
            ori_log_info("%s%s", prefix.text,
                         ori_translate_hints(nn_diagnostics_message(diagnostics, i)).text);
        } else {
            omitted_count++;
        }
    }
    if (omitted_count) {
        ori_log_info("%s%s more of the same kinds", prefix.text,
                     ori_format_count(omitted_count).text);
    }
}
