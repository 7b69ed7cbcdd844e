/* CSV, from the bytes to a model's inputs. An input may start with lines of "!KEY=VALUE", each a
 * setting of the reader or the encoder, or a column and its role. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <origann/table.h>

#include "fuzz.h"

enum {
    MOST_SETTINGS = 12,
    MOST_RECORDS = 3
};

typedef struct job {
    const char *keys[MOST_SETTINGS];
    const char *values[MOST_SETTINGS];
    size_t settings;
    const char *path;
} job;

static nn_reader *open_reader(const job *task, const char *threads) {
    nn_reader *reader = NULL;
    REQUIRE(MAKES(reader, nn_reader_create(task->path, &reader)));
    for (size_t i = 0; i < task->settings; i++) {
        SUCCEEDS(nn_reader_set(reader, task->keys[i], task->values[i]));
    }
    REQUIRE(SUCCEEDS(nn_reader_set(reader, "threads", threads)));
    return reader;
}

/* The caller frees it. */
static char *text_of(const nn_table *table, size_t row, size_t column) {
    size_t size = 0;
    REQUIRE(SUCCEEDS(nn_table_get_text(table, row, column, NULL, 0, &size)));
    char *text = zeros(size, 1);
    REQUIRE(SUCCEEDS(nn_table_get_text(table, row, column, text, size, NULL)));
    return text;
}

static void require_same_rows(const nn_table *whole, size_t first, const nn_table *part) {
    REQUIRE(nn_table_columns(whole) == nn_table_columns(part));
    for (size_t column = 0; column < nn_table_columns(part); column++) {
        REQUIRE(strcmp(nn_table_column_name(whole, column), nn_table_column_name(part, column)) ==
                0);
        for (size_t row = 0; row < nn_table_rows(part); row++) {
            char *expected = text_of(whole, first + row, column);
            char *found = text_of(part, row, column);
            REQUIRE(strcmp(expected, found) == 0);
            REQUIRE(nn_table_line(whole, first + row) == nn_table_line(part, row));
            free(expected);
            free(found);
        }
    }
}

/* `whole` is NULL if the file was refused. Where a row starts in its piece decides whether one at
 * the very limit fits, so that error alone may differ. */
static void require_same_reading(const job *task, const nn_table *whole, const char *threads,
                                 size_t most_rows) {
    nn_reader *reader = open_reader(task, threads);
    nn_table *part = NULL;
    size_t rows = 0;
    while (SUCCEEDS(nn_reader_read(reader, most_rows, &part)) && part) {
        if (whole) {
            require_same_rows(whole, rows, part);
        }
        rows += nn_table_rows(part);
        nn_table_destroy(part);
    }
    REQUIRE(!part);
    REQUIRE(last_status == NN_ERROR_LIMIT ||
            (whole ? !last_status && rows == nn_table_rows(whole) : last_status != NN_OK));
    nn_reader_destroy(reader);
}

/* The encoder as a model file would give it back. */
static nn_encoder *restore(const nn_encoder *encoder) {
    char spec[64];
    nn_model *model = NULL;
    nn_encoder *restored = NULL;
    snprintf(spec, sizeof spec, "input(%zu) identity", nn_encoder_inputs(encoder));
    REQUIRE(MAKES(model, nn_model_create(spec, 0, &model)));
    REQUIRE(SUCCEEDS(nn_model_set_encoding(model, nn_encoder_encoding(encoder))));
    REQUIRE(MAKES(restored, nn_encoder_from_model(model, &restored)));
    nn_model_destroy(model);
    return restored;
}

/* A training row gives the same inputs as a record on its own, and as a selection of one row. */
static void require_same_record(const nn_encoder *encoder, const nn_table *table, size_t row,
                                const nn_dataset *data) {
    size_t count = nn_table_columns(table);
    size_t width = nn_encoder_inputs(encoder);
    const char **names = zeros(count, sizeof *names);
    char **values = zeros(count, sizeof *values);
    float *inputs = zeros(width, sizeof *inputs);
    for (size_t i = 0; i < count; i++) {
        names[i] = nn_table_column_name(table, i);
        values[i] = text_of(table, row, i);
    }
    nn_dataset *single = NULL;
    nn_table *selected = NULL;
    REQUIRE(SUCCEEDS(nn_encoder_encode_record(encoder, names, (const char *const *)values, count,
                                              inputs, width)));
    REQUIRE(MAKES(single, nn_dataset_create(inputs, NN_F32, 1, width, width, &single)));
    require_same_inputs(data, row, single);
    nn_dataset_destroy(single);
    REQUIRE(MAKES(selected, nn_table_select(table, &row, 1, &selected)));
    REQUIRE(MAKES(single, nn_encoder_consume(encoder, selected, NN_ENCODE_INPUTS_ONLY, &single)));
    require_same_inputs(data, row, single);
    nn_dataset_destroy(single);
    for (size_t i = 0; i < count; i++) {
        free(values[i]);
    }
    free((void *)names);
    free((void *)values);
    free(inputs);
}

static void require_sound_encoding(const nn_encoder *encoder, const nn_table *table) {
    nn_encoder *restored = restore(encoder);
    nn_dataset *data = NULL;
    nn_dataset *again = NULL;
    size_t rows = nn_table_rows(table);
    size_t *kept = zeros(rows, sizeof *kept);
    size_t count = 0;
    REQUIRE(SUCCEEDS(nn_encoder_get_kept_rows(encoder, table, kept, rows, &count)));
    /* Rows without targets were not learnt from, and may hold anything. */
    if (MAKES(data, nn_encoder_encode(encoder, table, NN_ENCODE_INPUTS_ONLY, &data))) {
        REQUIRE(nn_dataset_rows(data) == rows);
        REQUIRE(MAKES(again, nn_encoder_encode(restored, table, NN_ENCODE_INPUTS_ONLY, &again)));
        require_same_inputs(data, 0, again);
        for (size_t i = 0; i < count; i += 1 + count / MOST_RECORDS) {
            require_same_record(restored, table, kept[i], data);
        }
    }
    REQUIRE(data || count < rows);
    nn_dataset_destroy(data);
    REQUIRE(MAKES(data, nn_encoder_encode(restored, table, NN_ENCODE_WITH_TARGETS, &data))
                ? nn_dataset_rows(data) == count
                : strstr(nn_last_error(), "every row has a weight of 0") != NULL);
    free(kept);
    nn_dataset_destroy(data);
    nn_dataset_destroy(again);
    nn_encoder_destroy(restored);
}

static bool try_learning(const job *task, const nn_table *table) {
    nn_encoder *encoder = NULL;
    REQUIRE(MAKES(encoder, nn_encoder_create(&encoder)));
    for (size_t i = 0; i < task->settings; i++) {
        if (!SUCCEEDS(nn_encoder_set(encoder, task->keys[i], task->values[i]))) {
            SUCCEEDS(nn_encoder_set_role(encoder, task->keys[i], task->values[i]));
        }
    }
    bool learnt = SUCCEEDS(nn_encoder_learn(encoder, table));
    REQUIRE(learnt == (nn_encoder_encoding(encoder) != NULL));
    if (learnt) {
        require_sound_encoding(encoder, table);
    }
    nn_encoder_destroy(encoder);
    return learnt;
}

bool try_input(char *bytes, size_t size) {
    job task = {0};
    char *rest = bytes;
    for (; task.settings < MOST_SETTINGS && *rest == '!' && strchr(rest, '\n'); task.settings++) {
        char *line = take_line(&rest) + 1;
        task.keys[task.settings] = strsep(&line, "=");
        task.values[task.settings] = line;
    }
    task.path = scratch_file(0, rest, size - (size_t)(rest - bytes));
    nn_reader *reader = open_reader(&task, "1");
    nn_table *table = NULL;
    bool read = MAKES(table, nn_reader_read(reader, 0, &table));
    if (last_status != NN_ERROR_LIMIT) {
        require_same_reading(&task, table, "1", 1 + size % 4);
        require_same_reading(&task, table, "3", 0);
    }
    bool taken = read && try_learning(&task, table);
    REQUIRE(!memory_was_refused);
    nn_table_destroy(table);
    nn_reader_destroy(reader);
    return taken;
}
