/* Typed columns, and the hosts that hand them over. */
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include <origann/vocabulary.h>

#include "tables.h"

static constexpr size_t ROWS = 4;
static const uint8_t second_missing[ROWS] = {0, 1, 0, 0};

static nn_table *create_table(void) {
    nn_table *table = nullptr;
    assert_ok(nn_table_create(ROWS, &table));
    return table;
}

/* Both tables give one encoding, and the same inputs under it. It destroys `typed`. */
static void assert_encodes_as_text(nn_table *typed, const char *text, const char *const *roles) {
    nn_encoder *encoder = nullptr;
    assert_ok(learn(typed, roles, &encoder));
    nn_encoder *from_text = reload_encoder(encoder_of(text, roles));
    assert_string_equal(nn_encoder_encoding(encoder), nn_encoder_encoding(from_text));
    nn_table *file = table_of(text, nullptr);
    nn_table *selected = nullptr;
    assert_ok(nn_table_select(typed, (size_t[]){0, 1, 2, 3}, ROWS, &selected));
    double *inputs[] = {inputs_of(encoder, file), inputs_of(from_text, selected)};
    assert_memory_equal(inputs[0], inputs[1], ROWS * nn_encoder_inputs(encoder) * sizeof(double));
    free(inputs[0]);
    free(inputs[1]);
    nn_table_destroy(selected);
    nn_table_destroy(file);
    nn_table_destroy(typed);
    nn_encoder_destroy(from_text);
    nn_encoder_destroy(encoder);
}

static void integers_keep_every_digit(void **) {
    nn_table *table = create_table();
    assert_ok(nn_table_add_integers(table, "a",
                                    (int64_t[]){INT64_MIN, 5, 9007199254740993, 9007199254740992},
                                    second_missing, ROWS));
    assert_ok(nn_table_add_unsigned_integers(
        table, "b", (uint64_t[]){UINT64_MAX, UINT64_MAX - 1, 0, 7}, nullptr, ROWS));
    assert_string_equal(field_of(table, 1, 1), "18446744073709551614");
    assert_encodes_as_text(table,
                           "a,b\n-9223372036854775808,18446744073709551615\n,"
                           "18446744073709551614\n9007199254740993,0\n9007199254740992,7\n",
                           PAIRS("a", "id", "b", "category"));
}

static void booleans_categories_and_strings_encode_as_their_text(void **) {
    nn_table *table = create_table();
    assert_ok(nn_table_add_booleans(table, "paid", (uint8_t[]){2, 1, 0, 1}, second_missing, ROWS));
    assert_ok(nn_table_add_categories(table, "town", (int32_t[]){2, -1, 0, 2}, ROWS,
                                      PAIRS("Ulm", "unused", "Köln"), 3));
    assert_ok(nn_table_add_strings(table, "size", "xx1.5??2NA", 10, (int64_t[]){2, 5, 7, 8, 10},
                                   second_missing, ROWS));
    assert_encodes_as_text(table, "paid,town,size\nTrue,Köln,1.5\n,,\nFalse,Ulm,2\nTrue,Köln,\n",
                           nullptr);
}

static void timestamps_encode_as_dates_and_periods(void **) {
    nn_table *table = create_table();
    assert_ok(nn_table_add_timestamps(table, "quarter", (int64_t[]){19723, 0, 19814, 20362},
                                      NN_TIME_DAYS, second_missing, ROWS));
    assert_ok(nn_table_add_timestamps(table, "week",
                                      (int64_t[]){1704067200, 1704672000, 1705276800, 1705881600},
                                      NN_TIME_SECONDS, nullptr, ROWS));
    assert_ok(nn_table_add_timestamps(
        table, "at",
        (int64_t[]){-1'500'000'000, INT64_MIN, 3'600'000'000'000, 1'700'000'000'250'000'000},
        NN_TIME_NANOSECONDS, second_missing, ROWS));
    assert_string_equal(field_of(table, 2, 0), "2024-04-01");
    assert_string_equal(field_of(table, 0, 2), "1969-12-31 23:59:58.500000");
    assert_encodes_as_text(
        table,
        "quarter,week,at\n2024Q1,2024-01-01/2024-01-07,1969-12-31 "
        "23:59:58.5\n,2024-01-08/2024-01-14,\n"
        "2024Q2,2024-01-15/2024-01-21,1970-01-01 "
        "01:53:28+00:53:28\n2025-Q4,2024-01-22/2024-01-28,2023-11-14T22:13:20.25Z\n",
        nullptr);
}

static void durations_are_seconds(void **) {
    const char *texts[] = {
        "x,y\n1 days 02:00:00,1\n,2\n-1 days +23:00:00,3\n0 days 00:00:01.500000,4\n",
        "x,y\n\"1 day, 2:00:00\",1\n,2\n\"-1 day, 23:00:00\",3\n0:00:01.5,4\n",
        "x,y\nP1DT2H,1\n,2\n-PT60M,3\nPT1.5S,4\n", "x,y\n26:00:00,1\n,2\n-1:00:00,3\nPT1.5S,4\n"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        nn_table *table = create_table();
        assert_ok(nn_table_add_durations(table, "x", (int64_t[]){93'600'000, 0, -3'600'000, 1500},
                                         NN_TIME_MILLISECONDS, second_missing, ROWS));
        assert_ok(nn_table_add_integers(table, "y", (int64_t[]){1, 2, 3, 4}, nullptr, ROWS));
        assert_encodes_as_text(table, texts[i], nullptr);
    }
    nn_encoder *encoder = encoder_of("days\n1\n2\n5\n", nullptr);
    assert_fails(
        nn_encoder_encode_record(encoder, PAIRS("days"), PAIRS("3 days"), 1, &(float){}, 1),
        NN_ERROR_DATA, "not a number");
    nn_encoder_destroy(encoder);
}

static void a_dictionary_serves_every_block(void **) {
    constexpr size_t rows = 20'000;
    int32_t *codes = calloc(rows, sizeof *codes);
    for (size_t row = 0; row < rows; row++) {
        codes[row] = (int32_t)(row % 3);
    }
    const char *const *dictionary = PAIRS("red", "green", "blue");
    nn_table *table = nullptr;
    assert_ok(nn_table_create(rows, &table));
    assert_ok(nn_table_add_categories(table, "x", codes, rows, dictionary, 3));
    for (size_t row = 0; row < rows; row += 7) {
        assert_string_equal(field_of(table, row, 0), dictionary[row % 3]);
    }
    nn_table_destroy(table);
    free(codes);
}

static void a_bad_column_leaves_the_table_unchanged(void **) {
    nn_table *table = create_table();
    const int64_t offsets[] = {0, 1, 2, 3, 4};
    assert_fails(nn_table_add_strings(table, "x", "abc", 3, offsets, nullptr, ROWS),
                 NN_ERROR_ARGUMENT, "offsets[4]");
    assert_fails(
        nn_table_add_strings(table, "x", "abcd", 4, (int64_t[]){0, 2, 1, 3, 4}, nullptr, ROWS),
        NN_ERROR_ARGUMENT, "offsets[2]");
    assert_fails(nn_table_add_strings(table, "x", "ab\xFFz", 4, offsets, nullptr, ROWS),
                 NN_ERROR_DATA, "row 2");
    assert_fails(
        nn_table_add_categories(table, "x", (int32_t[]){0, 1, 2, 0}, ROWS, PAIRS("a", "b"), 2),
        NN_ERROR_DATA, "code 2");
    assert_fails(nn_table_add_timestamps(table, "x", (int64_t[]){0, 0, INT64_MAX, 0}, NN_TIME_DAYS,
                                         nullptr, ROWS),
                 NN_ERROR_DATA, "row 2");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the misuse under test */
    nn_time_unit no_unit = 0;
    assert_fails(nn_table_add_durations(table, "x", offsets, no_unit, nullptr, ROWS),
                 NN_ERROR_ARGUMENT, "unit");
    assert_fails(nn_table_add_integers(table, "x", offsets, nullptr, 3), NN_ERROR_SHAPE, "4 rows");
    assert_int_equal(nn_table_columns(table), 0);
    nn_table_destroy(table);
}

static constexpr size_t HOST_HEADER_BYTES = 16;
static long host_block_count;

/* Its blocks are not ones that free accepts. */
static void *allocate_in_host(size_t size) {
    char *block = malloc(size + HOST_HEADER_BYTES);
    host_block_count++;
    return block + HOST_HEADER_BYTES;
}

static void free_in_host(void *memory) {
    host_block_count--;
    free((char *)memory - HOST_HEADER_BYTES);
}

static void a_host_may_replace_the_json_allocator(void **) {
    json_set_alloc_funcs(allocate_in_host, free_in_host);
    nn_encoder *encoder = encoder_of("x,y\n1,a\n2,b\n", PAIRS("y", "target"));
    assert_non_null(strstr(nn_encoder_encoding(encoder), "classify"));
    nn_encoder_destroy(reload_encoder(encoder));
    nn_vocabulary *vocabulary = nullptr;
    assert_ok(nn_vocabulary_learn(PAIRS("a cat"), 1, NN_UNIT_WORDS, 1, 0, &vocabulary));
    nn_vocabulary_destroy(vocabulary);
    json_set_alloc_funcs(malloc, free);
    assert_int_equal(host_block_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_keep_every_digit),
        cmocka_unit_test(booleans_categories_and_strings_encode_as_their_text),
        cmocka_unit_test(timestamps_encode_as_dates_and_periods),
        cmocka_unit_test(durations_are_seconds),
        cmocka_unit_test(a_dictionary_serves_every_block),
        cmocka_unit_test(a_bad_column_leaves_the_table_unchanged),
        cmocka_unit_test(a_host_may_replace_the_json_allocator),
    };
    return cmocka_run_group_tests(tests, nullptr, remove_samples);
}
