/* Splits text into rows and fields with libcsv. It feeds it a line at a time, so that each row
 * has its line number and offset. */
#ifndef ORIGANN_READ_SPLIT_H
#define ORIGANN_READ_SPLIT_H

#include <origann/base.h>

typedef struct ori_dialect {
    char separator;
    bool quotes;
    bool is_aligned; /* any run of spaces and tabs separates fields, and `separator` is a space */
} ori_dialect;

/* Its owner puts it first in a struct, which the callbacks then get. */
typedef struct ori_splitter {
    const char *text;
    size_t size;
    bool last; /* the text ends where the file does */
    ori_dialect dialect;
    bool lenient; /* text may follow a closing quote */
    void (*on_field)(void *text, size_t length, void *splitter);
    void (*on_row)(int ending, void *splitter);

    /* The callbacks may set these, to end the splitting after the current line. */
    bool stop;
    nn_status status;

    /* The bytes and lines before the current row. At the end, those of all whole rows. */
    size_t used;
    size_t lines;
    bool bad_quote; /* the cause of NN_ERROR_FORMAT */
} ori_splitter;

/* Sets no message. A blank line is no row. */
nn_status ori_split(ori_splitter *splitter);

/* The bytes of the first `lines` lines, or `size` if there are fewer. */
size_t ori_skip_lines(const char *text, size_t size, size_t lines);

#endif
