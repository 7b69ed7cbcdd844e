/* Tells from a file's first rows what separates the fields, where the table starts, and whether
 * it has a header. */
#ifndef ORIGANN_READ_LAYOUT_H
#define ORIGANN_READ_LAYOUT_H

#include "table/split.h"
#include "table/table.h"

/* The values are the choices of the setting, in their order. */
typedef enum ori_header {
    ORI_ANY_HEADER,
    ORI_HEADER,
    ORI_NO_HEADER
} ori_header;

typedef struct ori_layout {
    /* What the user gave. A separator of 0 is to be found. */
    ori_dialect dialect;
    int header; /* an ori_header */
    bool skip_given;

    /* What lies before the first row. */
    size_t bytes;
    size_t lines;
} ori_layout;

/* Adds the columns to `table`. The text starts on `line`, and `last` says that the file ends with
 * it. */
nn_status ori_layout_find(const char *text, size_t size, bool last, size_t line, ori_layout *layout,
                          nn_table *table);

#endif
