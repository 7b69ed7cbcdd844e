/* Data files. These calls are in a library of their own, origann-read, and follow the rules in
 * base.h. A file's format is told by its content: IDX, NumPy's .npy or PNG, plain or gzipped. A
 * pipe will do as a path. A damaged file, or one of another kind, is NN_ERROR_FORMAT. */
#ifndef ORIGANN_READ_H
#define ORIGANN_READ_H

#include <origann/dataset.h>

NN_BEGIN_DECLARATIONS

typedef struct nn_array nn_array; /* the numbers or the text in one file */

/* What the labels in a file stand for. */
typedef enum nn_goal {
    /* Classes if they are text, one-hot rows, or one column of whole numbers that repeat, are few
     * and are not distributed like counts. Otherwise numbers. */
    NN_GOAL_AUTO = 0,
    /* One column names each row's class, and one-hot rows give its index. Any other matrix holds
     * probabilities and becomes targets, so that the data set has no classes. */
    NN_GOAL_CLASSIFY = 1,
    /* Numbers to predict, one column for each output. */
    NN_GOAL_REGRESS = 2,
    /* A class index, or -1 for none, for each position of a model's output. */
    NN_GOAL_POSITIONS = 3
} nn_goal;

/* Makes a data set from a file of inputs, which it holds once in memory, and a file with a label
 * for each row. `labels_path` may be NULL. nn_dataset_classes tells what NN_GOAL_AUTO chose.
 *
 * The axes after the first, if there are up to three, become the shape of a row.
 *
 * A PNG image is one row, of height by width. `inputs_path` may also be a directory with one
 * subdirectory of .png files for each class, and then `labels_path` must be NULL. The rows are in
 * the byte order of the subdirectories' names, then of the files'. Hidden entries and all other
 * files are skipped. */
NN_API nn_status nn_dataset_read(const char *inputs_path, const char *labels_path, nn_goal goal,
                                 nn_dataset **data);

/* Makes a data set with no labels from a file that may be larger than memory. The file's rows are
 * divided into `shares` runs of about one length, and the data set has the one numbered `share`:
 * 0 and 1 give them all.
 *
 * An uncompressed .npy or IDX file is memory-mapped. IT MUST NOT SHRINK OR CHANGE until the data
 * set is gone: reading past its end raises SIGBUS. Of a pipe, or a file that is gzipped or in
 * Fortran's order, the share is read into memory. Over 256 MB of values get nn_dataset_set_block.
 */
NN_API nn_status nn_dataset_map(const char *path, size_t share, size_t shares, nn_dataset **data);

/* Gives a data set the labels of that share of a file's rows. All the file's labels are read, and
 * decide between classes and numbers, so that every share decides alike. */
NN_API nn_status nn_dataset_read_labels(nn_dataset *data, const char *path, nn_goal goal,
                                        size_t share, size_t shares);

/* Makes a data set with no labels, and one row of grey pixels for each PNG file. Images that differ
 * in width or height are NN_ERROR_SHAPE. */
NN_API nn_status nn_dataset_read_images(const char *const *paths, size_t count, nn_dataset **data);

/* Reads an array with at least one element. Memory grows with the bytes that the file delivers,
 * whatever its header declares.
 *
 * Any PNG image gives height rows by width columns of NN_U8, from 0 for black to 255 for white,
 * with transparency on white. One of more than 2^26 pixels (8192 x 8192) is NN_ERROR_LIMIT. */
NN_API nn_status nn_array_read(const char *path, nn_array **array);
NN_API void nn_array_destroy(nn_array *array);

/* The first axis counts the rows, and the others are flattened into columns, the last one
 * fastest. A single value is one row of one column. */
NN_API size_t nn_array_rows(const nn_array *array);
NN_API size_t nn_array_columns(const nn_array *array);

/* The shape as the file gives it. */
NN_API size_t nn_array_rank(const nn_array *array);
NN_API size_t nn_array_size(const nn_array *array, size_t axis);

/* The packed, row-major numbers, which belong to the array, or NULL if it holds text. Unsigned
 * bytes and booleans are NN_U8. All others are NN_F32 if that keeps every value, or else NN_F64. */
NN_API const void *nn_array_numbers(const nn_array *array, nn_type *type);

/* One element, or NULL if the array holds numbers. Unicode strings come as UTF-8, and byte strings
 * as they are. */
NN_API const char *nn_array_text(const nn_array *array, size_t row, size_t column);

NN_END_DECLARATIONS

#endif
