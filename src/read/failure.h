/* Messages that start with the path of the file, or the name of the table, that they are about. */
#ifndef ORIGANN_READ_FAILURE_H
#define ORIGANN_READ_FAILURE_H

#include <errno.h>
#include <string.h>

#include "util/memory.h"
#include "util/text.h"

/* Sets the message "path: ...". The arguments may include nn_last_error(). */
void ori_set_file_message(const char *path, const char *format, ...) ORI_PRINTF(2);

/* ORI_FAIL with that prefix. */
#define ORI_FAIL_IN(status, path, ...) (ori_set_file_message(path, __VA_ARGS__), (status))
#define ORI_OUT_OF_MEMORY_IN(path) ORI_FAIL_IN(NN_ERROR_MEMORY, path, "out of memory")

/* Puts the path before the message of a failed call to the core library. */
static inline nn_status ori_prefix_path(nn_status status, const char *path) {
    return status ? ORI_FAIL_IN(status, path, "%s", nn_last_error()) : NN_OK;
}

/* For a call that failed and set errno. */
static inline nn_status ori_report_errno(const char *path) {
    nn_status status = errno == ENOMEM ? NN_ERROR_MEMORY : NN_ERROR_IO;
    return ORI_FAIL_IN(status, path, "cannot be read: %s", strerror(errno));
}

#endif
