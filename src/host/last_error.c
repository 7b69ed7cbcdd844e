/* The message of each thread's latest failure. It is stored in the core library alone, so that all
 * of our libraries share it. */
#include <string.h>

#include "util/text.h"

static thread_local char last_error[ORI_MESSAGE_BYTES];

const char *nn_last_error(void) {
    return last_error;
}

nn_status nn_set_last_error(nn_status status, const char *message) {
    size_t length = message ? strnlen(message, sizeof last_error - 1) : 0;
    memmove(last_error, message ? message : "", length);
    last_error[length] = '\0';
    ori_replace_unprintable(last_error);
    return status;
}
