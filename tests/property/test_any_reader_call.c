/* Every call of origann-read in a random order, on files of every format. Each succeeds or says
 * why not, and nothing leaks. */
#include <math.h>

#include <origann/read.h>
#include <origann/table.h>
#include <origann/vocabulary.h>

#include "calls.h"
#include "data/allocations.h"
#include "host/readings.h"

enum {
    CALLS = 600,
    ROWS = 4
};

static const char *const NAMES[] = {"size", "town", "day", "price", "kind", "weight", "1", NULL};
static const char *const FIELDS[] = {"2.5", "Ulm", "2021-03-04", "7", "cat", "1,5", "", NULL};

/* The handles, and one call's arguments. */
typedef struct turn {
    nn_array *array;
    nn_reader *reader;
    nn_table *table;
    nn_encoder *encoder;
    nn_vocabulary *vocabulary;
    nn_dataset *data;
    nn_model *model;
    nn_diagnostics *diagnostics;

    const char *path, *labels, *name, *role;
    const char *const *setting;
    size_t index, row, rows, capacity;
    bool flag;
} turn;

#define ROOM(place, type) (type *)room_for(place, in->capacity, sizeof(type))
#define OUT(type) ROOM(0, type), in->capacity

static void draw_arguments(example *drawn, turn *in) {
    static const char *const roles[] = {"target", "target", "number", "category", "date",
                                        "id",     "weight", "ignore", "boss",     NULL};
    static const char *const settings[][2] = {
        {"decimal", "comma"},
        {"date_order", "mdy"},
        {"separator", "tab"},
        {"header", "false"},
        {"skip", "1"},
        {"quotes", "false"},
        {"task", "classify"},
        {"scale", "none"},
        {"clip", "false"},
        {"task", "guess"},
        {"decimal", NULL},
        {"missing", "7,Ulm"},
        {"not_missing", "NA"},
        {"match", "exact"},
        {"totals", "skip"},
        {"incremental", "true"},
        {"separator", "whitespace"},
    };
    static const char *const label_files[] = {"numbers.npy", "names.npy", "inputs.npy", NULL};
    in->path = one_in(drawn, 2) ? "points.csv" : PICK(drawn, readings).path;
    in->labels = PICK(drawn, label_files);
    in->name = PICK(drawn, NAMES);
    in->role = PICK(drawn, roles);
    in->setting = PICK(drawn, settings);
    in->index = mostly(&drawn->seed, random_size(&drawn->seed, 0, 3));
    in->row = mostly(&drawn->seed, random_size(&drawn->seed, 0, ROWS - 1));
    in->rows = one_in(drawn, 5) ? random_size(&drawn->seed, 0, ROWS) : ROWS;
    in->capacity = one_in(drawn, 5) ? random_size(&drawn->seed, 0, 8) : 4096;
    in->flag = one_in(drawn, 3);
}

static void array_calls(turn *in) {
    nn_goal goal = (nn_goal)(in->index % 5);
    const char *images[] = {"images/ant/colour.png", in->path};
    ASK(nn_path_is_table(in->path));
    MAKE(nn_array, in->array, nn_array_read(in->flag ? in->labels : in->path, &made));
    MAKE(nn_dataset, in->data, nn_dataset_read(in->path, in->labels, goal, &made));
    MAKE(nn_dataset, in->data, nn_dataset_map(in->path, in->flag, in->index, &made));
    MAKE(nn_dataset, in->data, nn_dataset_read_images(images, in->index % 3, &made));
    DESTROY(nn_array, in->array);
    ATTEMPT(nn_dataset_read_labels(in->data, in->labels, goal, 0, in->row));
    ASK(nn_array_rows(in->array));
    ASK(nn_array_columns(in->array));
    ASK(nn_array_rank(in->array));
    ASK(nn_array_size(in->array, in->index));
    ASK(nn_array_numbers(in->array, &(nn_type){NN_U8}));
    ASK(nn_array_text(in->array, in->row, in->index));
}

static void table_calls(turn *in) {
    static const double numbers[] = {1.5, NAN, -2, 1e300};
    nn_table *table = in->table;
    MAKE(nn_reader, in->reader, nn_reader_create(in->path, &made));
    MAKE(nn_table, in->table, nn_reader_read(in->reader, in->index, &made));
    MAKE(nn_table, in->table, nn_table_read(in->path, &made));
    MAKE(nn_table, in->table, nn_table_read("points.csv", &made));
    MAKE(nn_table, in->table, nn_table_create(in->rows, &made));
    MAKE(nn_table, in->table,
         nn_table_select(table, (size_t[]){in->row, 0, 2, 1}, in->rows, &made));
    DESTROY(nn_reader, in->reader);
    DESTROY(nn_table, in->table);
    ATTEMPT(nn_reader_set(in->reader, in->setting[0], in->setting[1]));
    ATTEMPT(nn_table_set(table, in->setting[0], in->setting[1]));
    ATTEMPT(nn_table_add_numbers(table, in->name, numbers, in->rows, 1));
    ATTEMPT(nn_table_add_text(table, in->name, FIELDS + in->index % 5, in->rows));
    ATTEMPT(nn_table_find(table, in->name, &(size_t){0}));
    ATTEMPT(nn_table_get_text(table, in->row, in->index, OUT(char), NULL));
    ASK(nn_table_rows(table));
    ASK(nn_table_columns(table));
    ASK(nn_table_column_name(table, in->index));
    ASK(nn_table_line(table, in->row));
}

static void typed_column_calls(turn *in) {
    static const int64_t integers[] = {0, 2, 3, 3, 5};
    static const uint64_t unsigned_integers[] = {UINT64_MAX, 0, 1, 1};
    static const uint8_t flags[] = {0, 1, 0, 2};
    static const int32_t codes[] = {1, -1, 0, 2};
    const uint8_t *missing = in->flag ? flags : NULL;
    nn_time_unit unit = (nn_time_unit)(in->index % 7);
    nn_table *table = in->table;
    ATTEMPT(nn_table_add_integers(table, in->name, integers, missing, in->rows));
    ATTEMPT(nn_table_add_unsigned_integers(table, in->name, unsigned_integers, missing, in->rows));
    ATTEMPT(nn_table_add_booleans(table, in->name, flags, missing, in->rows));
    ATTEMPT(nn_table_add_timestamps(table, in->name, integers, unit, missing, in->rows));
    ATTEMPT(nn_table_add_durations(table, in->name, integers, unit, missing, in->rows));
    ATTEMPT(nn_table_add_categories(table, in->name, codes, in->rows, FIELDS, in->index % 8));
    ATTEMPT(nn_table_add_strings(table, in->name, "abcde", in->flag ? 4 : 5, integers, missing,
                                 in->rows));
}

static nn_table *taken(nn_table **place) {
    nn_table *table = *place;
    *place = NULL;
    return table;
}

static void encoder_calls(turn *in) {
    nn_encoder *encoder = in->encoder;
    nn_encode what = in->flag ? NN_ENCODE_INPUTS_ONLY : NN_ENCODE_WITH_TARGETS;
    size_t fields = 2 + in->rows;
    MAKE(nn_encoder, in->encoder, nn_encoder_create(&made));
    MAKE(nn_encoder, in->encoder, nn_encoder_from_model(in->model, &made));
    MAKE(nn_encoder, in->encoder,
         nn_encoder_retarget(encoder, in->table, &in->name, 1, NULL, &made));
    MAKE(nn_dataset, in->data, nn_encoder_encode(encoder, in->table, what, &made));
    MAKE(nn_dataset, in->data, nn_encoder_consume(encoder, taken(&in->table), what, &made));
    MAKE(nn_encoder, in->encoder, nn_encoder_update(encoder, in->table, &made));
    MAKE(nn_encoder, in->encoder,
         nn_encoder_copy_with_setting(encoder, in->setting[0], in->setting[1], &made));
    DESTROY(nn_encoder, in->encoder);
    for (int share = 0; share < 3; share++) {
        ATTEMPT(nn_encoder_set_role(encoder, in->name, in->role));
        ATTEMPT(nn_encoder_learn(encoder, in->table));
    }
    ATTEMPT(nn_encoder_set(encoder, in->setting[0], in->setting[1]));
    ATTEMPT(nn_encoder_get_kept_rows(encoder, in->table, OUT(size_t), NULL));
    ATTEMPT(nn_encoder_count_unusual(encoder, in->table, ROOM(1, size_t), OUT(size_t)));
    ATTEMPT(nn_encoder_encode_record(encoder, NAMES, FIELDS + in->flag, fields, OUT(float)));
    ATTEMPT(nn_predict_record(in->model, encoder, NAMES, FIELDS + in->flag, fields, OUT(float)));
    ATTEMPT(nn_encoder_get_diagnostics(encoder, in->diagnostics));
    ATTEMPT(nn_encoder_get_table_diagnostics(encoder, in->table, what, in->diagnostics));
    ASK(nn_encoder_encoding(encoder));
    ASK(nn_encoder_inputs(encoder));
    ASK(nn_encoder_continuous_inputs(encoder));
    ASK(nn_encoder_columns(encoder));
    ASK(nn_encoder_column_name(encoder, in->index));
    ASK(nn_encoder_column_role(encoder, in->index));
    ASK(nn_encoder_column_summary(encoder, in->index));
    ASK(nn_encoder_column_inputs(encoder, in->index));
    ASK(nn_encoder_column_input(encoder, in->index, in->row));
    ASK(nn_encoder_column_categories(encoder, in->index));
    ASK(nn_encoder_targets(encoder));
    ASK(nn_encoder_target_name(encoder, in->index));
    ASK(nn_encoder_task(encoder));
}

static void vocabulary_calls(turn *in) {
    nn_vocabulary *vocabulary = in->vocabulary;
    nn_unit unit = in->flag ? NN_UNIT_CHARACTERS : NN_UNIT_WORDS;
    const float ids[] = {2, 3, (float)in->index, 0};
    MAKE(nn_vocabulary, in->vocabulary,
         nn_vocabulary_learn(FIELDS + in->index % 5, in->rows, unit, 1, in->row, &made));
    MAKE(nn_vocabulary, in->vocabulary, nn_vocabulary_from_model(in->model, &made));
    MAKE(nn_dataset, in->data,
         nn_vocabulary_encode(vocabulary, NAMES, in->rows, (nn_labels)in->flag, &made));
    DESTROY(nn_vocabulary, in->vocabulary);
    ATTEMPT(nn_vocabulary_encode_text(vocabulary, in->name, OUT(float), NULL));
    ATTEMPT(nn_vocabulary_decode(vocabulary, ids, in->rows, OUT(char), NULL));
    ASK(nn_vocabulary_size(vocabulary));
    ASK(nn_vocabulary_steps(vocabulary));
    ASK(nn_vocabulary_token(vocabulary, in->index));
    ASK(nn_vocabulary_encoding(vocabulary));
}

static nn_status model_with(size_t inputs, const char *encoding, nn_model **model) {
    text spec = {""};
    add_text(&spec, "input(%zu) dense(2)", inputs);
    nn_status status = nn_model_create(spec.of, 1, model);
    assert_ok(status ? NN_OK : nn_model_set_encoding(*model, encoding));
    return status;
}

static void every_call(void *user) {
    turn *in = user;
    array_calls(in);
    table_calls(in);
    typed_column_calls(in);
    encoder_calls(in);
    vocabulary_calls(in);
    MAKE(nn_model, in->model,
         model_with(nn_encoder_inputs(in->encoder), nn_encoder_encoding(in->encoder), &made));
    MAKE(nn_model, in->model,
         model_with(nn_vocabulary_steps(in->vocabulary), nn_vocabulary_encoding(in->vocabulary),
                    &made));
}

static void check_calls(example *drawn) {
    size_t live = allocations()->live;
    turn in = {0};
    assert_ok(nn_diagnostics_create(&in.diagnostics));
    for (size_t i = 0; i < CALLS; i++) {
        draw_arguments(drawn, &in);
        call_any(&drawn->seed, every_call, &in);
    }
    nn_array_destroy(in.array);
    nn_reader_destroy(in.reader);
    nn_table_destroy(in.table);
    nn_encoder_destroy(in.encoder);
    nn_vocabulary_destroy(in.vocabulary);
    nn_dataset_destroy(in.data);
    nn_model_destroy(in.model);
    nn_diagnostics_destroy(in.diagnostics);
    assert_int_equal(allocations()->live, live);
}

static void any_order_of_calls_does_no_harm(void **state) {
    (void)state;
    for_seeds(150, check_calls);
    assert_all_called(VERSION_SCRIPT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(any_order_of_calls_does_no_harm, name_failed_case),
    };
    return cmocka_run_group_tests(tests, write_files_to_read, leave_scratch_folder);
}
