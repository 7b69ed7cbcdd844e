/* Reading a data set's inputs, whether they lie in memory or the host fills them in. */
#ifndef ORI_DATA_ROWS_H
#define ORI_DATA_ROWS_H

#include <math.h>

#include "data/dataset.h"
#include "kernel/kernels.h"

/* Some rows of a data set. */
typedef struct ori_selection {
    const nn_dataset *data;
    uint32_t *order; /* NULL for all of them, as they stand */
    size_t rows;
    size_t before, after; /* rows that the other ranks add to it, on each side */
} ori_selection;

static inline size_t ori_selected(const ori_selection *selection, size_t index) {
    return ori_row_at(selection->order, index);
}

static inline size_t ori_selected_by_all(const ori_selection *selection) {
    return selection->before + selection->rows + selection->after;
}

/* This rank's part of at most `count` evenly spaced rows. The caller frees its order. */
nn_status ori_selection_sample(const ori_selection *rows, size_t count, ori_selection *sample);

/* Calls the host. */
nn_status ori_fill(const nn_dataset *data, const size_t *rows, size_t count, void *inputs);

/* A buffer for rows that the host fills in. Zero-initialize it; it grows on demand. */
typedef struct ori_staging_buffer {
    ori_array array;
    size_t *numbers; /* one allocation, with the array after them */
    size_t bytes;
} ori_staging_buffer;

/* Points `source` at `rows` rows, from index `first` of `order`. */
nn_status ori_fetch(const nn_dataset *data, const uint32_t *order, size_t first, size_t rows,
                    ori_staging_buffer *staging_buffer, ori_source *source);

/* Shows `visit` the selected rows in order: all at once, or a few megabytes at a time. */
typedef nn_status ori_row_visitor(void *job, const ori_source *source, size_t rows);
nn_status ori_visit_rows(const ori_selection *rows, ori_row_visitor *visit, void *job);

/* A visit that appends the rows, as doubles, at the pointer that `cursor` points to. */
ori_row_visitor ori_copy_rows;

/* Copies at most `count` evenly spaced rows of all ranks' inputs, as doubles, for the caller to
 * free. Very wide data gives fewer. */
nn_status ori_sample_inputs(const nn_dataset *data, size_t count, ori_array *sample);

/* Every row of a data set. */
ori_selection ori_select_all(const nn_dataset *data);

/* The largest value, or 0, in `count` columns from `first`, over all rows and ranks. */
nn_status ori_largest_input(const nn_dataset *data, size_t first, size_t count, double *value);

/* Rows of `steps` steps, and how to tell their padding: by `lengths`, or else by its value. */
typedef struct ori_sequences {
    const uint32_t *lengths;
    size_t steps;
    double padding; /* or NaN */
} ori_sequences;

static inline bool ori_has_padding(const ori_sequences *sequences) {
    return sequences->steps && (sequences->lengths || !isnan(sequences->padding));
}

/* One at least. */
size_t ori_sequence_length(const ori_sequences *sequences, const ori_source *source, size_t index);

#endif
