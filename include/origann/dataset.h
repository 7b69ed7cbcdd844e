/* Data sets: rows of inputs, with class labels or numeric targets. */
#ifndef ORIGANN_DATASET_H
#define ORIGANN_DATASET_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* Makes a data set from a copy of `inputs`, which keep their type. */
NN_API nn_status nn_dataset_create(const void *inputs, nn_type type, size_t rows, size_t columns,
                                   size_t stride, nn_dataset **data);

/* The same with no copy. `inputs` must stay in place and unchanged until the data set and every
 * trainer that uses it are destroyed. Then `release(user)` is called, unless `release` is NULL.
 * It is not called if this call fails. */
NN_API nn_status nn_dataset_wrap(const void *inputs, nn_type type, size_t rows, size_t columns,
                                 size_t stride, void (*release)(void *user), void *user,
                                 nn_dataset **data);

/* Writes the `count` listed rows to `inputs`, packed. It is called on the thread that called the
 * library, and must give the same values each time. It returns 0, or anything else to fail that
 * call with NN_ERROR_IO. */
typedef int (*nn_fill)(const size_t *rows, size_t count, void *inputs, void *user);

/* Makes a data set whose inputs the host supplies a batch at a time, for data larger than memory.
 * Labels and targets are set as for any other. `release` is as above. */
NN_API nn_status nn_dataset_from_callback(nn_fill fill, nn_type type, size_t rows, size_t columns,
                                          void (*release)(void *user), void *user,
                                          nn_dataset **data);

NN_API void nn_dataset_destroy(nn_dataset *data);

/* The next five calls say what to learn. Each copies its array and replaces the earlier labels or
 * targets, and the class weights. All setters fail while a trainer uses the data set. */

/* One class index per row, from 0. */
NN_API nn_status nn_dataset_set_labels(nn_dataset *data, const int32_t *labels, size_t rows);

/* One class per row, as any numbers. The distinct ones, in rising order, name the classes. */
NN_API nn_status nn_dataset_set_label_numbers(nn_dataset *data, const double *labels, size_t rows);

/* One class per row, as UTF-8 text. The distinct ones, in byte order, name the classes. */
NN_API nn_status nn_dataset_set_label_names(nn_dataset *data, const char *const *labels,
                                            size_t rows);

/* One class index for each position of a model's output, such as the next token at each step:
 * rows x positions, packed. A position whose label is -1 is left out, as padding is. */
NN_API nn_status nn_dataset_set_position_labels(nn_dataset *data, const int32_t *labels,
                                                size_t rows, size_t positions);

/* One value per row and output: numbers to predict or, for a model that ends in softmax or
 * sigmoid, probabilities. */
NN_API nn_status nn_dataset_set_targets(nn_dataset *data, const void *targets, nn_type type,
                                        size_t rows, size_t columns, size_t stride);

/* How much each row counts in scaling, training and metrics: weight 2 is the row twice. Only
 * the statistics of batch_norm take the rows of a batch alike. */
NN_API nn_status nn_dataset_set_row_weights(nn_dataset *data, const float *weights, size_t rows);

/* How much the rows of each class count in training, in the order of the data set's classes. */
NN_API nn_status nn_dataset_set_class_weights(nn_dataset *data, const float *weights,
                                              size_t classes);

/* How many of each sequence's steps are not padding, from 1. */
NN_API nn_status nn_dataset_set_lengths(nn_dataset *data, const size_t *lengths, size_t rows);

/* For inputs on a disk: training then shuffles blocks of `rows` neighbouring rows, and mixes the
 * rows of about 256 blocks at a time, so that reads are mostly sequential. 0, as at first, shuffles
 * all the rows together. */
NN_API nn_status nn_dataset_set_block(nn_dataset *data, size_t rows);

/* What a row is: `rank` sizes, from 1 to 6, whose product is the number of columns. An image is
 * height, width and channels, and a sequence is steps and channels. nn_model_create_for takes the
 * shape where a layer needs one. */
NN_API nn_status nn_dataset_set_shape(nn_dataset *data, const size_t *sizes, size_t rank);

/* Says how the inputs were made from raw records, as nn_model_set_encoding does. A model takes it
 * from its training data. */
NN_API nn_status nn_dataset_set_encoding(nn_dataset *data, const char *encoding);

/* Makes a data set from a copy of the listed rows, with all that is set for them. */
NN_API nn_status nn_dataset_select(const nn_dataset *source, const size_t *rows, size_t count,
                                   nn_dataset **data);

NN_API size_t nn_dataset_rows(const nn_dataset *data);
NN_API size_t nn_dataset_columns(const nn_dataset *data);

/* The number of classes, or 0 without labels. Classes given by index are named "0", "1"... */
NN_API size_t nn_dataset_classes(const nn_dataset *data);
NN_API const char *nn_dataset_class_name(const nn_dataset *data, size_t index);

/* The labels in each row: 1 unless they are set by position, and 0 without labels. */
NN_API size_t nn_dataset_positions(const nn_dataset *data);

/* The columns of the targets, or 0 without targets. */
NN_API size_t nn_dataset_targets(const nn_dataset *data);

/* The shape of a row. Its rank is 1 until it is set. */
NN_API size_t nn_dataset_rank(const nn_dataset *data);
NN_API size_t nn_dataset_size(const nn_dataset *data, size_t axis);

/* Each copies out `rows` rows from row `first`. Labels are indexes of the data set's classes. */
NN_API nn_status nn_dataset_get_inputs(const nn_dataset *data, size_t first, size_t rows,
                                       double *inputs, size_t capacity);
NN_API nn_status nn_dataset_get_targets(const nn_dataset *data, size_t first, size_t rows,
                                        double *targets, size_t capacity);
NN_API nn_status nn_dataset_get_labels(const nn_dataset *data, size_t first, size_t rows,
                                       int32_t *labels, size_t capacity);

NN_END_DECLARATIONS

#endif
