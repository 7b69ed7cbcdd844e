#include "output.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include <origann/model.h>

#include "diagnostics.h"
#include "ranks.h"
#include "util/text.h"

void ori_append_text(short_text *text, const char *format, ...) {
    size_t length = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    length += ori_vformat(text->text + length, sizeof text->text - length, format, arguments);
    va_end(arguments);
    if (length >= sizeof text->text) {
        memcpy(text->text + sizeof text->text - sizeof "...", "...", sizeof "...");
    }
}

short_text ori_format_count(size_t count) {
    short_text digits = count < 1000 ? (short_text){} : ori_format_count(count / 1000);
    ori_append_text(&digits, count < 1000 ? "%zu" : ",%03zu", count % 1000);
    return digits;
}

const char *ori_put_printable_character(const char *text, FILE *stream) {
    size_t length = ori_printable_length(text);
    (void)fwrite(length ? text : "?", 1, ori_max(length, 1), stream);
    return text + ori_max(length, 1);
}

void ori_put_printable(const char *text, FILE *stream) {
    while (*text) {
        text = ori_put_printable_character(text, stream);
    }
}

[[gnu::format(printf, 2, 0)]]
static void log_line(bool is_error, const char *format, va_list arguments) {
    char line[8192];
    ori_vformat(line, sizeof line, format, arguments);
    ori_replace_unprintable(line);
    if (is_error) {
        ori_ranks_record_error(line);
    }
    if (ori_get_ranks().rank == 0) {
        fprintf(stderr, "%s%s\n", is_error ? "origann: " : "", line);
    }
}

void ori_log_info(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_line(false, format, arguments);
    va_end(arguments);
}

void ori_log_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_line(true, format, arguments);
    va_end(arguments);
}

nn_status ori_log_failure(nn_status status) {
    if (status && *nn_last_error()) {
        ori_log_error("%s", ori_translate_hints(nn_last_error()).text);
    }
    return status ? ori_fail_silently(status) : NN_OK;
}

nn_status ori_print_json(json_t *document) {
    ORI_TRY(ori_check_allocation(document));
    int failed = json_dumpf(document, stdout, JSON_ENSURE_ASCII);
    json_decref(document);
    putchar('\n');
    return failed ? ori_fail_silently(NN_ERROR_IO) : NN_OK; /* ori_finish_output logs the cause */
}

json_t *ori_create_class_names_json(const nn_model *model) {
    json_t *names = json_array();
    for (size_t i = 0; i < nn_model_classes(model); i++) {
        if (json_array_append_new(names, json_string(nn_model_class_name(model, i)))) {
            json_decref(names);
            return nullptr;
        }
    }
    return names;
}

nn_status ori_finish_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        return NN_OK;
    }
    /* A reader that has seen enough, such as head, needs no message. */
    return errno == EPIPE
               ? ori_fail_silently(NN_ERROR_IO)
               : ORI_FAIL(NN_ERROR_IO, "cannot write to standard output: %s", strerror(errno));
}
