#include "table/window.h"

#include <stdlib.h>
#include <string.h>

#include "failure.h"

enum {
    SLACK_BYTES = 1 << 19,
    RAW_BYTES = 1 << 15 /* so few that they fit in the slack, once converted */
};

nn_status ori_window_set_encoding(ori_window *window, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return ORI_FAIL_IN(NN_ERROR_SPEC, "encoding",
                           "\"%.60s\" is unknown; `iconv -l` lists the names", encoding);
    }
    if (window->converter) {
        iconv_close(window->converter);
    }
    window->converter = converter;
    return NN_OK;
}

static nn_status convert_more(ori_window *window, size_t capacity) {
    size_t requested = RAW_BYTES - window->raw_size;
    size_t delivered = 0;
    ORI_TRY(ori_source_read(window->source, window->raw + window->raw_size, requested, &delivered));
    window->raw_size += delivered;
    window->ended = delivered < requested;
    char *from = window->raw;
    char *to = window->bytes + window->end;
    size_t available = capacity - window->end;
    bool failed =
        iconv(window->converter, &from, &window->raw_size, &to, &available) == (size_t)-1 &&
        (errno != EINVAL || window->ended);
    if (!failed && window->ended) {
        /* Some decoders hold back a letter until they know that no combining mark follows. */
        failed = iconv(window->converter, nullptr, nullptr, &to, &available) == (size_t)-1;
    }
    if (failed) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, ori_source_path(window->source),
                           "has bytes that its encoding lacks: set encoding to the file's own");
    }
    memmove(window->raw, from, window->raw_size);
    window->end = capacity - available;
    return NN_OK;
}

nn_status ori_window_fill(ori_window *window, size_t size) {
    size_t capacity = size + SLACK_BYTES;
    if (window->ended || window->end - window->start >= size) {
        return NN_OK;
    }
    if (!window->bytes) {
        window->bytes = malloc(capacity + RAW_BYTES);
        if (!window->bytes) {
            return ORI_OUT_OF_MEMORY_IN(ori_source_path(window->source));
        }
        window->raw = window->bytes + capacity;
    }
    window->end -= window->start;
    memmove(window->bytes, window->bytes + window->start, window->end);
    window->start = 0;
    if (window->converter) {
        while (!window->ended && window->end < size) {
            ORI_TRY(convert_more(window, capacity));
        }
        return NN_OK;
    }
    size_t delivered = 0;
    ORI_TRY(ori_source_read(window->source, window->bytes + window->end, capacity - window->end,
                            &delivered));
    window->end += delivered;
    window->ended = window->end < capacity;
    return NN_OK;
}

void ori_window_close(ori_window *window) {
    if (window->source) {
        ori_source_close(window->source);
    }
    if (window->converter) {
        iconv_close(window->converter);
    }
    free(window->bytes);
}
