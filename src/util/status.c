#include "util/status.h"

#include "util/text.h"

void ori_set_message(const char *format, ...) {
    char message[ORI_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    ori_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    nn_set_last_error(NN_ERROR_ARGUMENT, message); /* the status is only passed through */
}
