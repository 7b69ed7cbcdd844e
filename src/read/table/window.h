/* The next few megabytes of a file, as UTF-8. */
#ifndef ORIGANN_READ_WINDOW_H
#define ORIGANN_READ_WINDOW_H

#include <iconv.h>

#include "source.h"

typedef struct ori_window {
    ori_source *source;
    char *bytes;
    size_t start; /* of what is not yet used */
    size_t end;
    bool ended; /* `end` is the file's end */

    iconv_t converter; /* NULL for UTF-8 */
    char *raw;         /* bytes that wait for the converter */
    size_t raw_size;
} ori_window;

nn_status ori_window_set_encoding(ori_window *window, const char *encoding);

/* Makes `size` bytes ready, or all that are left. `size` is the same in every call. */
nn_status ori_window_fill(ori_window *window, size_t size);
void ori_window_close(ori_window *window);

#endif
