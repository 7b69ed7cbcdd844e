/* Tables of raw values, and the encoders that turn them into a model's inputs. These calls are in
 * the library origann-read, and follow the rules in base.h. docs/tables.md has the details.
 *
 *     nn_table_read("houses.csv", &table);
 *     nn_encoder_create(&encoder);
 *     nn_encoder_set_role(encoder, "price", "target");
 *     nn_encoder_learn(encoder, table);
 *     nn_encoder_encode(encoder, table, NN_ENCODE_WITH_TARGETS, &data);
 *
 * A model that is trained on `data` keeps the encoding, in its file too. Text is UTF-8. Column
 * names match whatever their letter case, spacing or Unicode form. Messages name a column by its
 * name, and a row by its line in the file, from 1, or else by its index. Where a setting would
 * help, they end in "set KEY to ..." or "set its role to ...". */
#ifndef ORIGANN_TABLE_H
#define ORIGANN_TABLE_H

#include <origann/dataset.h>
#include <origann/diagnostics.h>

NN_BEGIN_DECLARATIONS

typedef struct nn_table nn_table;     /* named columns of raw values */
typedef struct nn_reader nn_reader;   /* a CSV or TSV file that is being read */
typedef struct nn_encoder nn_encoder; /* how each column becomes inputs or targets */

/* ---- Tables from files ---- */

/* 1 if `path` is for nn_reader_create, and 0 if it is for nn_dataset_read: a directory, a file of
 * arrays or images, or one that cannot be read. A spreadsheet counts as a table, so that the reader
 * names its format. It takes no bytes from a pipe: "-" and other pipes are tables, unless their
 * name ends in .idx, .npy, .png or -ubyte, with or without .gz. */
NN_API int nn_path_is_table(const char *path);

/* Opens a file, plain or gzipped. "-" is standard input. */
NN_API nn_status nn_reader_create(const char *path, nn_reader **reader);
NN_API void nn_reader_destroy(nn_reader *reader);

/* Settings come before the first read. An unknown key or value is NN_ERROR_SPEC.
 *   separator   auto, comma, semicolon, tab, whitespace (runs of spaces and tabs), or one ASCII
 *               character
 *   decimal     auto, point or comma
 *   date_order  auto, dmy or mdy
 *   encoding    a name that iconv knows; the default is UTF-8
 *   header      auto, true or false; without one, the columns are named "1", "2"...
 *   skip        auto, or the number of lines above the header or the first row
 *   quotes      true, or false if quotation marks are ordinary characters
 *   threads     how many threads split the fields, or 0 for nn_cores(); the default is 1 */
NN_API nn_status nn_reader_set(nn_reader *reader, const char *key, const char *value);

/* Makes a table of the next `max_rows` rows, or of all that are left if that is 0. At the end of
 * the file it succeeds and sets `*table` to NULL. A file with no rows at all is NN_ERROR_DATA.
 * A table's ambiguous numbers and dates are read by the rows so far: if they contradict how an
 * earlier table of the file was read, encoding the column is NN_ERROR_DATA. After a failure the
 * reader can only be destroyed. */
NN_API nn_status nn_reader_read(nn_reader *reader, size_t max_rows, nn_table **table);

/* Reads a whole file with the default settings. */
NN_API nn_status nn_table_read(const char *path, nn_table **table);

/* ---- Tables from memory ---- */

/* Makes a table with no columns yet. */
NN_API nn_status nn_table_create(size_t rows, nn_table **table);

/* Each adds a copy of a column. A NULL `name` stands for the column's number, from 1. Numbers lie
 * `stride` elements apart, and NaN is missing. Text is read as a file's fields are, so that it may
 * hold numbers, dates and words such as NA, and NULL is missing. */
NN_API nn_status nn_table_add_numbers(nn_table *table, const char *name, const double *values,
                                      size_t rows, size_t stride);
NN_API nn_status nn_table_add_text(nn_table *table, const char *name, const char *const *values,
                                   size_t rows);

/* Typed columns. Each call adds a copy of `rows` contiguous values, as the two above do. A typed
 * column encodes as the same values in a CSV file do, so a model that was trained on either accepts
 * the other. `missing` is NULL, or has one byte for each row, which is nonzero where the value is
 * missing; such a row's value is not read. A failed call leaves the table unchanged. */

/* As categories, ids and classes, integers keep every digit. */
NN_API nn_status nn_table_add_integers(nn_table *table, const char *name, const int64_t *values,
                                       const uint8_t *missing, size_t rows);
NN_API nn_status nn_table_add_unsigned_integers(nn_table *table, const char *name,
                                                const uint64_t *values, const uint8_t *missing,
                                                size_t rows);

/* 0 is false, and any other byte true. As classes they are named "false" and "true". */
NN_API nn_status nn_table_add_booleans(nn_table *table, const char *name, const uint8_t *values,
                                       const uint8_t *missing, size_t rows);

typedef enum nn_time_unit {
    NN_TIME_DAYS = 1,
    NN_TIME_SECONDS = 2,
    NN_TIME_MILLISECONDS = 3,
    NN_TIME_MICROSECONDS = 4,
    NN_TIME_NANOSECONDS = 5
} nn_time_unit;

/* Timestamps count units since 1970-01-01 00:00 UTC. Pass a date as its midnight, a period such as
 * a quarter or a week as its start, a time of day as the units since midnight, and a time with no
 * zone as if it were in UTC. A year outside 0 to 9999 is NN_ERROR_DATA. */
NN_API nn_status nn_table_add_timestamps(nn_table *table, const char *name, const int64_t *values,
                                         nn_time_unit unit, const uint8_t *missing, size_t rows);

/* Durations are numbers of seconds, as "1 days 02:00:00" and "P1DT2H" are in a file. */
NN_API nn_status nn_table_add_durations(nn_table *table, const char *name, const int64_t *values,
                                        nn_time_unit unit, const uint8_t *missing, size_t rows);

/* Row i holds the text dictionary[codes[i]], read as by nn_table_add_text. A negative code or a
 * NULL entry is missing, and a code of `dictionary_size` or more is NN_ERROR_DATA. Unused entries
 * have no effect. The role is inferred from the values, as in a file: set the role `category` to
 * keep a dictionary of numbers categorical. */
NN_API nn_status nn_table_add_categories(nn_table *table, const char *name, const int32_t *codes,
                                         size_t rows, const char *const *dictionary,
                                         size_t dictionary_size);

/* Arrow's large string layout: row i is the UTF-8 from bytes[offsets[i]] up to bytes[offsets[i+1]],
 * with no terminator, read as by nn_table_add_text. `offsets` has rows + 1 elements; ones that
 * decrease or lie outside 0 to `byte_count` are NN_ERROR_ARGUMENT. `bytes` may be NULL if
 * `byte_count` is 0. */
NN_API nn_status nn_table_add_strings(nn_table *table, const char *name, const char *bytes,
                                      size_t byte_count, const int64_t *offsets,
                                      const uint8_t *missing, size_t rows);

/* Sets `decimal` or `date_order`, as for a reader. */
NN_API nn_status nn_table_set(nn_table *table, const char *key, const char *value);

/* ---- Any table ---- */

NN_API void nn_table_destroy(nn_table *table);
NN_API size_t nn_table_rows(const nn_table *table);
NN_API size_t nn_table_columns(const nn_table *table);
NN_API const char *nn_table_column_name(const nn_table *table, size_t column);

/* Makes a table from a copy of the listed rows, in that order. They keep their lines, and are read
 * with the decimal separators and date orders that the whole of `source` shows. */
NN_API nn_status nn_table_select(const nn_table *source, const size_t *rows, size_t count,
                                 nn_table **table);

/* Finds a column by name. None, or several, is NN_ERROR_DATA. */
NN_API nn_status nn_table_find(const nn_table *table, const char *name, size_t *column);

/* The line on which a row starts, from 1, or 0 for a table from memory. */
NN_API size_t nn_table_line(const nn_table *table, size_t row);

/* Writes a field as it stood in the file, without quotes or padding. */
NN_API nn_status nn_table_get_text(const nn_table *table, size_t row, size_t column, char *buffer,
                                   size_t capacity, size_t *size);

/* ---- Making an encoder ---- */

NN_API nn_status nn_encoder_create(nn_encoder **encoder);

/* Rebuilds the encoder that a model was trained with. NN_ERROR_STATE if it has none, as with a
 * model of text, and NN_ERROR_FORMAT if it is damaged. */
NN_API nn_status nn_encoder_from_model(const nn_model *model, nn_encoder **encoder);
NN_API void nn_encoder_destroy(nn_encoder *encoder);

/* Settings and roles come before learning. An unknown key, value or role is NN_ERROR_SPEC.
 *   task          auto, classify or regress
 *   scale         auto, or none for raw numbers
 *   clip          true, or false to leave outliers uncompressed
 *   missing       further values that mean missing in every column, separated by commas, as in
 *                 "-200,unknown". Numbers match by value, and take a decimal point. Each call adds
 *                 to the list, and the encoding keeps it.
 *   not_missing   likewise, values that are real: a number that would be detected as a code for
 *                 missing values, or a word such as NA. A detected code is missing in an input, and
 *                 an error in a target.
 *   match         how learning treats spellings of a category or label that differ only in letter
 *                 case or number format, as a and A or 117 and 0117 do. exact keeps them apart, and
 *                 fold merges them. auto merges stray spellings and keeps frequent ones apart, but
 *                 frequent ones among a target's words are an error.
 *   match_labels  the same for the target alone; auto follows `match`
 *   totals        auto, for which rows that hold totals of other rows are an error; skip; or keep
 *   incremental   false, or true to reserve inputs for nn_encoder_update */
NN_API nn_status nn_encoder_set(nn_encoder *encoder, const char *key, const char *value);

/* Overrides what learning would make of a column:
 *   target    what to predict; several columns make several outputs, in the order of these calls
 *   number    a scaled number; words in it are missing values
 *   category  one 0/1 input for each frequent value
 *   date      the time, and cyclical encodings of the year, the week and the day
 *   id        one input with the value's index, from 1, or 0 if unseen: for an embedding layer
 *   weight    how much each row counts
 *   ignore    nothing */
NN_API nn_status nn_encoder_set_role(nn_encoder *encoder, const char *column, const char *role);

/* Learns from the rows that have all their targets, once. There may be no target at all. A column
 * with the role `weight` counts in the medians, scales and category frequencies, and a row of
 * weight 0 is as if absent. Later tables need not have that column. */
NN_API nn_status nn_encoder_learn(nn_encoder *encoder, const nn_table *table);

/* For training on one table after another. With incremental=true, learning keeps the columns that
 * are constant or empty, and reserves 16 inputs in each categorical or empty one. This call makes a
 * copy of `source` that has also learnt, from `table`, the scale of each column that varies for the
 * first time, the role of each that has its first values, and new categories while reserved inputs
 * remain. The number and order of the inputs stay, and so do the inputs of the rows that `source`
 * learnt from. `table` needs no targets; rows of weight 0 are ignored. If nn_encoder_encoding of
 * the copy differs, give it to nn_model_set_encoding. `source` may come from nn_encoder_from_model.
 */
NN_API nn_status nn_encoder_update(const nn_encoder *source, const nn_table *table,
                                   nn_encoder **encoder);

/* Makes a copy of `source`, which has learnt, with a further setting for fine-tuning on other data.
 * `missing`, `not_missing` and `totals` apply to the tables that the copy encodes. Those, `match`
 * and `match_labels` also apply to the targets that nn_encoder_retarget learns from it. Any other
 * key is NN_ERROR_SPEC. Give the copy's nn_encoder_encoding to nn_model_set_encoding. */
NN_API nn_status nn_encoder_copy_with_setting(const nn_encoder *source, const char *key,
                                              const char *value, nn_encoder **encoder);

/* Makes an encoder with the inputs of `source`, which has learnt, and with other targets, which it
 * learns from `table`. `task` is as the setting, or NULL for auto. An input cannot become a target.
 * Where learning would ask for a setting, it keeps frequent spellings apart and skips totals. Give
 * its nn_encoder_encoding to nn_model_set_encoding, for a model that nn_model_take made. */
NN_API nn_status nn_encoder_retarget(const nn_encoder *source, const nn_table *table,
                                     const char *const *targets, size_t count, const char *task,
                                     nn_encoder **encoder);

/* ---- Encoding ---- */

typedef enum nn_encode {
    /* One row for each of the table's, in step. The targets' columns need not be there. */
    NN_ENCODE_INPUTS_ONLY = 0,
    /* With labels or targets, and weights. Rows that lack a target or have a weight of 0 are
     * skipped, and so are rows of totals unless totals=keep. */
    NN_ENCODE_WITH_TARGETS = 1,
    /* The same, but only rows that lack a target are skipped. A checkpoint of 1.0 has those rows.
     */
    NN_ENCODE_ALL_TARGET_ROWS = 2
} nn_encode;

/* Makes a data set of float32 inputs that carries the encoding. Columns match by name: extra ones
 * are ignored, and a missing one is NN_ERROR_DATA unless it was left out. */
NN_API nn_status nn_encoder_encode(const nn_encoder *encoder, const nn_table *table, nn_encode what,
                                   nn_dataset **data);

/* The same in less memory: it frees the table as it goes. The table is destroyed even if the call
 * fails. */
NN_API nn_status nn_encoder_consume(const nn_encoder *encoder, nn_table *table, nn_encode what,
                                    nn_dataset **data);

/* Lists the table's rows that NN_ENCODE_WITH_TARGETS keeps. */
NN_API nn_status nn_encoder_get_kept_rows(const nn_encoder *encoder, const nn_table *table,
                                          size_t *rows, size_t capacity, size_t *count);

/* For each of the encoder's columns, ADDS the table's numbers and dates that lie far outside the
 * training range to `far_out`, and its unseen categories to `unseen`. Start both at zero. */
NN_API nn_status nn_encoder_count_unusual(const nn_encoder *encoder, const nn_table *table,
                                          size_t *far_out, size_t *unseen, size_t capacity);

/* Adds what encoding `table` would show, with one entry for each code and column. The counts of
 * several tables are summed, so call it for each chunk of a file, and before nn_encoder_consume.
 *   out_of_range     numbers or dates far outside the training range
 *   unseen_category  categories or ids that training did not see
 * With NN_ENCODE_WITH_TARGETS, these count the rows that are kept, and the others are in
 * missing_target, zero_weight and total_row. It fails where nn_encoder_encode would. */
NN_API nn_status nn_encoder_get_table_diagnostics(const nn_encoder *encoder, const nn_table *table,
                                                  nn_encode what, nn_diagnostics *diagnostics);

/* Encodes one record of `count` named fields into nn_encoder_inputs() values. A NULL value is
 * missing. */
NN_API nn_status nn_encoder_encode_record(const nn_encoder *encoder, const char *const *names,
                                          const char *const *values, size_t count, float *inputs,
                                          size_t capacity);

/* The same, followed by nn_predict. */
NN_API nn_status nn_predict_record(const nn_model *model, const nn_encoder *encoder,
                                   const char *const *names, const char *const *values,
                                   size_t count, float *outputs, size_t capacity);

/* ---- What was learnt ---- */

/* Adds what nn_encoder_learn, nn_encoder_retarget or nn_encoder_update decided when it made this
 * encoder. One from nn_encoder_from_model adds nothing.
 *   column_left_out     a column gives no input, and its role was not set to `ignore`
 *   missing_code        a repeated number far from all others is read as missing
 *   unreadable_value    words in a column with the role `number` or `date` are read as missing
 *   spellings_merged    several spellings are one category or class
 *   spellings_distinct  spellings that differ only in case or number format are kept apart
 *   outlier_target      one row holds nine tenths of the target's variance
 *   missing_target, zero_weight, total_row    rows that were skipped, with no column
 * Do not add the training table's own diagnostics too: the skipped rows would count twice. */
NN_API nn_status nn_encoder_get_diagnostics(const nn_encoder *encoder, nn_diagnostics *diagnostics);

/* The text that data sets and models keep, or NULL before learning. */
NN_API const char *nn_encoder_encoding(const nn_encoder *encoder);

/* The continuous inputs come first, then the ids, then the 0/1 inputs. */
NN_API size_t nn_encoder_inputs(const nn_encoder *encoder);
NN_API size_t nn_encoder_continuous_inputs(const nn_encoder *encoder);

/* The columns of the training table in its order, the targets and those left out too. */
NN_API size_t nn_encoder_columns(const nn_encoder *encoder);
NN_API const char *nn_encoder_column_name(const nn_encoder *encoder, size_t column);
NN_API const char *nn_encoder_column_role(const nn_encoder *encoder, size_t column);

/* One line on what was made of the column, or why it was left out, such as
 * "number, 177 missing". It quotes none of the table's text. */
NN_API const char *nn_encoder_column_summary(const nn_encoder *encoder, size_t column);

/* How many inputs the column fills, and the index of each among all inputs. They need not be
 * neighbours: a number's flag for missing values lies among the 0/1 inputs. */
NN_API size_t nn_encoder_column_inputs(const nn_encoder *encoder, size_t column);
NN_API size_t nn_encoder_column_input(const nn_encoder *encoder, size_t column, size_t index);

/* How many values of a category or id column the encoder knows. An embedding needs one more. */
NN_API size_t nn_encoder_column_categories(const nn_encoder *encoder, size_t column);

NN_API size_t nn_encoder_targets(const nn_encoder *encoder);
NN_API const char *nn_encoder_target_name(const nn_encoder *encoder, size_t index);

/* "classify", "regress", or NULL without targets. To classify with several targets is to answer
 * yes or no for each: the data set then has targets of 0 and 1, for a model that ends in sigmoid.
 */
NN_API const char *nn_encoder_task(const nn_encoder *encoder);

NN_END_DECLARATIONS

#endif
