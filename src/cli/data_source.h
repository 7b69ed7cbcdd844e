/* Rows from a table, an array or a directory of images, as a data set. */
#ifndef ORIGANN_CLI_DATA_SOURCE_H
#define ORIGANN_CLI_DATA_SOURCE_H

#include <sys/stat.h>

#include <origann/read.h>
#include <origann/table.h>

#include "arguments.h"

/* The caller sets the path and the flags, and frees the rest, after a failure too. */
typedef struct data_source {
    const char *path;
    bool is_sharded;     /* each rank takes its shard of an array's rows */
    bool keeps_all_rows; /* as NN_ENCODE_ALL_TARGET_ROWS does */
    nn_dataset *data;
    size_t total_row_count;    /* of all the shards */
    struct stat mapped_file;   /* the file as it was found, or all zeros if it was not mapped */
    nn_table *table;           /* the raw values, which outlast encoding only for a report */
    size_t *table_row_indices; /* then also the table's row behind each of the data set's */
} data_source;

void ori_data_source_clear(data_source *source);

/* How to read labels for a model. */
nn_goal ori_get_model_goal(const nn_model *model);

/* Fails unless the labels come from one source: a table, the subdirectories of `inputs_path`, or
 * else `labels_path`, which the user gives with `option`. */
nn_status ori_check_labels(const char *inputs_path, const char *labels_path, const char *option);

/* Fails unless the file and the options are those of a `table`, or else those of an array. */
nn_status ori_check_kind(const cli_arguments *arguments, const char *path, const char *labels_path,
                         bool table);

/* Reads a directory, or an array and then its labels, if there are any. The rows must fit the
 * model. Without one, `spec` may be the layers that are to learn from them. */
nn_status ori_read_arrays(const nn_model *model, const char *spec, const char *labels_path,
                          nn_goal goal, data_source *source);

/* Fails if a mapped file was written to since it was opened. */
nn_status ori_check_unchanged(const data_source *source);

/* Turns `source->table` into `source->data`, with targets. The table's diagnostics are added to
 * `diagnostics`, unless it is nullptr. */
nn_status ori_encode_table(const nn_encoder *encoder, bool keep_table, nn_diagnostics *diagnostics,
                           data_source *source);

/* Reads rows and labels as a trained model needs them, and logs a table's diagnostics. */
nn_status ori_read_for_model(const nn_model *model, const nn_encoder *encoder,
                             const cli_arguments *arguments, const char *labels_path,
                             data_source *source);

#endif
