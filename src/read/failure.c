#include "failure.h"

static constexpr size_t MAX_PATH_BYTES = 200;

void ori_set_file_message(const char *path, const char *format, ...) {
    char cause[ORI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    ori_vformat(cause, sizeof cause, format, arguments);
    va_end(arguments);
    /* A long path loses its start, so that the cause always fits. */
    size_t length = strlen(path);
    size_t skipped = length > MAX_PATH_BYTES ? length - MAX_PATH_BYTES : 0;
    ori_set_message("%s%s: %s", skipped ? "..." : "", path + skipped, cause);
}
