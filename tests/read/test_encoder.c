/* What learning makes of columns, and the inputs that they give. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tables.h"

#define TARGET_Y PAIRS("y", "target")

/* The inputs for one value of a table's only input column, x. */
static const float *encode_x(const nn_encoder *encoder, const char *value) {
    static float inputs[128];
    assert_ok(nn_encoder_encode_record(encoder, PAIRS("x"), &value, 1, inputs, COUNT(inputs)));
    return inputs;
}

#define assert_inputs(encoder, value, ...)                                                         \
    do {                                                                                           \
        const double expected[] = {__VA_ARGS__};                                                   \
        assert_int_equal(nn_encoder_inputs(encoder), COUNT(expected));                             \
        for (size_t at = 0; at < COUNT(expected); at++) {                                          \
            assert_close(encode_x(encoder, value)[at], expected[at], 1e-5);                        \
        }                                                                                          \
    } while (0)

static void numbers_are_scaled_by_median_and_quartiles_and_bounded(void **state) {
    (void)state;
    const char *text = "x\n1000000000001\n1000000000002\n1000000000003\n1000000000004\n1e300\nNA\n";
    nn_encoder *encoder = encoder_of(text, NULL);
    assert_inputs(encoder, "1000000000005", 1.349, 0);
    assert_inputs(encoder, NULL, 0, 1);
    assert_inputs(encoder, "-1.7e308", -6, 0);
    assert_inputs(encoder, "1000000000013", 3 + 3 * 3.745 / 6.745, 0);
    nn_encoder_destroy(encoder);
    encoder = encoder_of(text, PAIRS("clip", "false"));
    assert_inputs(encoder, "1000000000013", 6.745, 0);
    nn_encoder_destroy(encoder);
    encoder = encoder_of("x\n10\n20\n90\n?\n", PAIRS("scale", "none"));
    assert_inputs(encoder, "500", 500, 0);
    assert_inputs(encoder, "", 20, 1);
    nn_encoder_destroy(encoder);
    encoder = encoder_of("x\n0\n0\n0\n0\n0\n0\n0\n0\n0\n0\n10\n20\n9000\n", NULL);
    assert_inputs(encoder, "10", 0.5);
    nn_encoder_destroy(encoder);
}

static void two_values_make_one_input(void **state) {
    (void)state;
    nn_encoder *encoder = encoder_of("x\nmale\nFemale\n MALE\n", NULL);
    assert_inputs(encoder, "female", 1);
    assert_inputs(encoder, "male", 0);
    nn_encoder_destroy(encoder);
    encoder = encoder_of("x\nTrue\nFalse\nTrue\n", NULL);
    assert_int_equal(nn_encoder_continuous_inputs(encoder), 0);
    assert_inputs(encoder, "1", 1);
    assert_inputs(encoder, "no", 0);
    nn_encoder_destroy(encoder);
}

static void categories_go_by_frequency_and_rare_ones_share_a_slot(void **state) {
    (void)state;
    nn_encoder *encoder = encoder_of("x\nred\nblue\nblue\ngreen\n", NULL);
    assert_inputs(encoder, "Blue", 1, 0, 0);
    assert_inputs(encoder, "pink", 0, 0, 0);
    nn_encoder_destroy(encoder);
    char text[400] = "x\nonce\nNA\n";
    for (int i = 0; i < 30; i++) {
        snprintf(text + strlen(text), 10, "%s\n", i % 3 ? "often" : "some");
    }
    encoder = encoder_of(text, NULL);
    assert_string_equal(nn_encoder_column_summary(encoder, 0),
                        "3 categories, 1 of them rare, 1 missing");
    assert_inputs(encoder, "some", 0, 1, 0, 0);
    assert_inputs(encoder, "once", 0, 0, 1, 0);
    assert_inputs(encoder, "never", 0, 0, 1, 0);
    assert_inputs(encoder, "", 0, 0, 0, 1);
    nn_encoder_destroy(encoder);
}

static void namibia_is_not_missing_and_leading_zeros_are_codes(void **state) {
    (void)state;
    nn_encoder *encoder = encoder_of("x\nNA\nNA\nDE\nFR\nZA\n\"\"\n", NULL);
    assert_inputs(encoder, "NA", 1, 0, 0, 0, 0);
    assert_inputs(encoder, "", 0, 0, 0, 0, 1);
    nn_encoder_destroy(encoder);
    encoder = encoder_of("x\n01234\n01234\n90210\n10001\n", NULL);
    assert_inputs(encoder, "1234.0", 1, 0, 0);
    nn_encoder_destroy(encoder);
}

static void an_id_is_one_index_with_zero_for_unseen(void **state) {
    (void)state;
    nn_encoder *encoder =
        encoder_of("x\n9007199254740993\n9007199254740992\n7\n7\n", PAIRS("x", "id"));
    assert_int_equal(nn_encoder_column_categories(encoder, 0), 3);
    assert_inputs(encoder, "007", 1);
    assert_inputs(encoder, "9007199254740993", 3);
    assert_inputs(encoder, "8", 0);
    nn_encoder_destroy(encoder);
}

static void whole_numbers_past_a_double_stay_apart(void **state) {
    (void)state;
    const char *text = "x,y\n9007199254740992,9007199254740993\n9007199254740993,9007199254740992\n"
                       "9007199254740993,9007199254740993.0\n9007199254740993,9007199254740993\n";
    nn_table *table = table_of(text, NULL);
    nn_encoder *encoder;
    nn_dataset *data;
    assert_ok(learn(table, TARGET_Y, &encoder));
    assert_inputs(encoder, "9007199254740992", 1);
    assert_inputs(encoder, "9007199254740993", 0);
    assert_ok(nn_encoder_consume(encoder, table, NN_ENCODE_WITH_TARGETS, &data));
    assert_int_equal(nn_dataset_classes(data), 2);
    assert_string_equal(nn_dataset_class_name(data, 1), "9007199254740993");
    nn_dataset_destroy(data);
    nn_encoder_destroy(encoder);
    encoder =
        encoder_of("x\n1700000000000000001\n1700000001000000003\n1700000003000000005\n", NULL);
    assert_string_equal(nn_encoder_column_role(encoder, 0), "number");
    nn_encoder_destroy(encoder);
}

static void a_huge_id_matches_however_it_is_written(void **state) {
    (void)state;
    nn_encoder *encoder = encoder_of(
        "x\n10000000000000000\n10000000000000001\n-10000000000000001\n", PAIRS("x", "id"));
    assert_inputs(encoder, "1e+16", 2);
    assert_inputs(encoder, "010000000000000001", 3);
    assert_inputs(encoder, "10,000,000,000,000,001.00", 3);
    assert_inputs(encoder, "10.000.000.000.000.001,0-", 1);
    assert_inputs(encoder, "10000000000000001.5", 0);
    assert_inputs(encoder, "1e308", 0);
    nn_encoder_destroy(encoder);
}

static void a_category_keeps_the_decimal_mark_of_training(void **state) {
    (void)state;
    nn_encoder *encoder = encoder_of("x;y\n1,250;1\nred;2\nred;4\n", TARGET_Y);
    assert_inputs(encoder, "1,250", 1);
    assert_inputs(encoder, "1.25", 1);
    nn_encoder_destroy(encoder);
}

static void another_column_never_overrules_the_decimal_mark_of_training(void **state) {
    (void)state;
    nn_encoder *encoder = encoder_of("x;z\n0,5;0.5\n2,5;2.5\n", PAIRS("scale", "none"));
    float inputs[2];
    assert_ok(
        nn_encoder_encode_record(encoder, PAIRS("x", "z"), PAIRS("1,234", "7.0"), 2, inputs, 2));
    assert_close(inputs[0], 1.234, 1e-6);
    assert_ok(
        nn_encoder_encode_record(encoder, PAIRS("x", "z"), PAIRS("7,0", "1.234"), 2, inputs, 2));
    assert_close(inputs[1], 1.234, 1e-6);
    nn_table *table = table_of("x,z\n1.234,7.5\n", NULL);
    nn_dataset *data;
    assert_fails(nn_encoder_consume(encoder, table, NN_ENCODE_INPUTS_ONLY, &data), NN_ERROR_DATA,
                 "set decimal");
    nn_encoder_destroy(encoder);
}

static void dates_give_the_waves_that_vary(void **state) {
    (void)state;
    nn_encoder *encoder = encoder_of("x\n00:00\n6:00 am\n12:00:00\n6:00 PM\n23:00\n", NULL);
    assert_inputs(encoder, "06:00", -0.6745, 1, 0);
    nn_encoder_destroy(encoder);
    encoder = encoder_of("x\n13/01/2020\n29/02/2020\n01/03/2021\n", PAIRS("x", "date"));
    assert_string_equal(nn_encoder_column_summary(encoder, 0),
                        "date, with a cyclical encoding of the year");
    float iso[3];
    memcpy(iso, encode_x(encoder, "2020-02-01"), sizeof iso);
    assert_memory_equal(iso, encode_x(encoder, "01/02/2020"), sizeof iso);
    assert_close(iso[0], -28 * 1.349 / 206.5, 1e-6);
    assert_fails(nn_encoder_encode_record(encoder, PAIRS("x"), PAIRS("02/13/2020"), 1, iso, 3),
                 NN_ERROR_DATA, "set date_order");
    assert_table_refused("x\n2020-02-29\n2021-02-28\n2021-02-29\n", NULL, NN_ERROR_DATA, "line 4");
    nn_encoder_destroy(encoder);
}

static void useless_columns_are_left_out_and_continuous_inputs_come_first(void **state) {
    (void)state;
    char text[4000] = ",row,OrderId,name,ticket,same,empty,kind,size,y\n";
    for (int i = 0; i < 50; i++) {
        snprintf(text + strlen(text), 70, "%d,%d,%d,Mr %d,%s%d,4,,%c,%.0d,%d\n", 3 * i, i * 7 % 50,
                 1000 + i * i, i, i % 4 ? "" : "PC ", 900 + i, 'a' + i % 3, i % 9, i % 2);
    }
    nn_encoder *encoder = encoder_of(text, TARGET_Y);
    for (size_t column = 0; column < 7; column++) {
        assert_string_equal(nn_encoder_column_role(encoder, column), "ignore");
    }
    assert_int_equal(nn_encoder_inputs(encoder), 5);
    assert_int_equal(nn_encoder_column_input(encoder, 7, 0), 1);
    assert_int_equal(nn_encoder_column_inputs(encoder, 8), 2);
    assert_int_equal(nn_encoder_column_input(encoder, 8, 0), 0);
    assert_int_equal(nn_encoder_column_input(encoder, 8, 1), 4);
    nn_encoder_destroy(encoder);
    encoder = encoder_of("x\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n", NULL);
    assert_string_equal(nn_encoder_column_role(encoder, 0), "number");
    nn_encoder_destroy(encoder);
    assert_table_refused("x,y\n1,1\n1,2\n", TARGET_Y, NN_ERROR_DATA, "no column to learn from");
}

static void a_stray_word_is_an_error_until_a_role_settles_it(void **state) {
    (void)state;
    const char *text = "x,y\n1,0\n2,1\ntwo,0\n3,1\n";
    assert_table_refused(text, TARGET_Y, NN_ERROR_DATA,
                         "line 4, column \"x\": \"two\" is not a number");
    assert_table_refused(text, PAIRS("x", "target"), NN_ERROR_DATA, "set task to classify");
    assert_table_refused("x\n1.5\nlow\n2\nhigh\n3\nlost\n4\n", NULL, NN_ERROR_DATA, "\"low\"");
    assert_table_refused("x,y\n1,5\n2,no\n3,7\n", PAIRS("y", "target", "task", "regress"),
                         NN_ERROR_DATA, "\"no\"");
    assert_table_refused("x\n1\n2\ninf\n", NULL, NN_ERROR_DATA, "\"inf\"");
    assert_table_refused("x\n2024-01-01\nsoon\n2024-01-02\n", NULL, NN_ERROR_DATA, "is not a date");
    nn_encoder *encoder = encoder_of(text, PAIRS("y", "target", "x", "number"));
    assert_inputs(encoder, "two", 0, 1);
    nn_encoder_destroy(encoder);
    encoder = encoder_of(text, PAIRS("y", "target", "x", "category"));
    assert_inputs(encoder, "two", 0, 0, 0, 1);
    nn_encoder_destroy(encoder);
}

static nn_dataset *dataset_of(const char *text, const char *const *roles, const char *task) {
    nn_encoder *encoder = encoder_of(text, roles);
    nn_dataset *data = NULL;
    assert_string_equal(nn_encoder_task(encoder), task);
    assert_ok(nn_encoder_consume(encoder, table_of(text, NULL), NN_ENCODE_WITH_TARGETS, &data));
    nn_encoder_destroy(encoder);
    return data;
}

static void the_targets_choose_the_task(void **state) {
    (void)state;
    const char *text = "x,y,z,w,name\n1,5,0,yes,Cat\n2,5.0,1,no,cat \n3,7,1,no,dog\n4,7,0,no,dog\n";
    nn_dataset *sets[] = {
        dataset_of(text, TARGET_Y, "classify"),
        dataset_of(text, PAIRS("name", "target"), "classify"),
        dataset_of(text, PAIRS("x", "target"), "regress"),
        dataset_of(text, PAIRS("y", "target", "task", "regress"), "regress"),
        dataset_of(text, PAIRS("w", "target", "z", "target"), "classify"),
        dataset_of(text, PAIRS("y", "target", "x", "target"), "regress"),
    };
    assert_string_equal(nn_dataset_class_name(sets[0], 1), "7");
    assert_int_equal(nn_dataset_classes(sets[1]), 2);
    assert_string_equal(nn_dataset_class_name(sets[1], 0), "Cat");
    double targets[2];
    assert_ok(nn_dataset_get_targets(sets[4], 0, 1, targets, 2));
    assert_true(targets[0] == 1 && targets[1] == 0);
    for (size_t i = 0; i < COUNT(sets); i++) {
        nn_dataset_destroy(sets[i]);
    }
    assert_table_refused(text, PAIRS("name", "target", "task", "regress"), NN_ERROR_DATA,
                         "\"Cat\"");
    assert_table_refused(text, PAIRS("y", "target", "z", "target", "task", "classify"),
                         NN_ERROR_DATA, "not 0 or 1");
    assert_table_refused(text, PAIRS("price", "target"), NN_ERROR_DATA, "it has: x, y, z");
    assert_table_refused(text, PAIRS("y", "target", "Y", "ignore"), NN_ERROR_SPEC, "two roles");
}

static void rows_without_a_target_are_skipped_and_teach_nothing(void **state) {
    (void)state;
    const char *text = "x,y,w\n1,0.5,2\n1000,,\n2,1.5,1\n3,2.5,2\n";
    nn_encoder *encoder = encoder_of(text, PAIRS("y", "target", "w", "weight"));
    assert_inputs(encoder, "2", 0);
    nn_table *table = table_of(text, NULL);
    size_t rows[3];
    size_t count = 0;
    assert_ok(nn_encoder_get_kept_rows(encoder, table, rows, 3, &count));
    assert_true(count == 3 && rows[0] == 0 && rows[1] == 2 && rows[2] == 3);
    nn_dataset *data = NULL;
    double values[2];
    assert_ok(nn_encoder_encode(encoder, table, NN_ENCODE_WITH_TARGETS, &data));
    assert_ok(nn_dataset_get_inputs(data, 1, 1, values, 1));
    assert_ok(nn_dataset_get_targets(data, 1, 1, values + 1, 1));
    assert_true(nn_dataset_rows(data) == 3 && values[0] == 0 && values[1] == 1.5);
    nn_dataset_destroy(data);
    nn_table_destroy(table);
    nn_encoder_destroy(encoder);
    assert_table_refused("x,y,w\n1,1,-1\n2,2,1\n", PAIRS("y", "target", "w", "weight"),
                         NN_ERROR_DATA, "weight");
}

static void columns_match_by_name_and_unusual_values_are_counted(void **state) {
    (void)state;
    nn_encoder *encoder = encoder_of("bill_mm,Île,y\n1,a,0\n2,b,1\n3,c,1\n", TARGET_Y);
    nn_table *table = table_of("extra,îLE,Bill MM\nq,c,2\nq,z,3.5\nq,z,40\n", NULL);
    double *inputs = inputs_of(encoder, table);
    assert_true(inputs[0] == 0 && inputs[3] == 1);
    size_t far_out[3] = {10};
    size_t unseen[3] = {0};
    assert_ok(nn_encoder_count_unusual(encoder, table, far_out, unseen, 3));
    assert_true(far_out[0] == 11 && unseen[0] == 0 && far_out[1] == 0 && unseen[1] == 2);
    nn_dataset *data = NULL;
    assert_fails(nn_encoder_encode(encoder, table, NN_ENCODE_WITH_TARGETS, &data), NN_ERROR_DATA,
                 "no column \"y\"");
    free(inputs);
    nn_table_destroy(table);
    nn_encoder_destroy(encoder);
}

static void names_that_clash_are_never_mixed_up(void **state) {
    (void)state;
    const char *twice = "a,a,b\n1,5,2\n2,7,3\n";
    assert_table_refused(twice, NULL, NN_ERROR_DATA, "columns 1 and 2 are both named");
    nn_encoder_destroy(encoder_of(twice, PAIRS("a", "ignore")));
    nn_encoder *encoder = encoder_of("x,X\n0,0\n1,10\n", NULL);
    float inputs[2];
    assert_ok(nn_encoder_encode_record(encoder, PAIRS("X", "x"), PAIRS("10", "0"), 2, inputs, 2));
    assert_true(inputs[0] == 0 && inputs[1] == 1);
    assert_fails(nn_encoder_encode_record(encoder, PAIRS("x"), PAIRS("1"), 1, inputs, 2),
                 NN_ERROR_DATA, "two of nearly that name");
    nn_encoder_destroy(encoder);
}

static void memory_and_file_give_the_same_encoding(void **state) {
    (void)state;
    nn_table *table = NULL;
    nn_encoder *encoder = NULL;
    const double numbers[][2] = {{0.1, 1}, {NAN, 2}, {2.375, 3}, {1e-7, 1}};
    assert_ok(nn_table_create(4, &table));
    assert_ok(nn_table_add_numbers(table, "x", &numbers[0][0], 4, 2));
    assert_ok(nn_table_add_numbers(table, "code", &numbers[0][1], 4, 2));
    assert_fails(nn_table_add_text(table, "y", PAIRS("a", "b", "\xFF"), 4), NN_ERROR_DATA, "row 2");
    assert_fails(nn_table_add_text(table, "y", PAIRS("a"), 2), NN_ERROR_SHAPE, "4 rows");
    assert_ok(nn_table_add_text(table, "y", PAIRS("a", "b", "a"), 4));
    assert_ok(learn(table, PAIRS("y", "target", "code", "category"), &encoder));
    nn_encoder *from_file = encoder_of("x,code,y\n0.10,1.0,a\n,2.0,b\n2.375,3.0,a\n1e-07,1.0,\n",
                                       PAIRS("y", "target", "code", "category"));
    assert_string_equal(nn_encoder_encoding(encoder), nn_encoder_encoding(from_file));
    assert_fails(nn_encoder_learn(encoder, table), NN_ERROR_STATE, "already");
    nn_encoder_destroy(from_file);
    nn_encoder_destroy(encoder);
    nn_table_destroy(table);
}

static void ten_thousand_columns_are_learnt(void **state) {
    (void)state;
    const char *path = NULL;
    FILE *file = create_file(&path);
    uint64_t seed = 3;
    for (int i = 0; i < 5 * 10000; i++) {
        fprintf(file, "%.4f%c", random_between(&seed, 0, 1), i % 10000 == 9999 ? '\n' : ',');
    }
    fclose(file);
    nn_table *table = NULL;
    nn_encoder *encoder = NULL;
    assert_ok(nn_table_read(path, &table));
    assert_ok(learn(table, PAIRS("10000", "target"), &encoder));
    assert_int_equal(nn_encoder_inputs(encoder), 9999);
    free(inputs_of(encoder, table));
    nn_encoder_destroy(encoder);
    nn_table_destroy(table);
}

static void other_targets_leave_the_inputs_as_they_were(void **state) {
    (void)state;
    nn_encoder *first = encoder_of("y,x\n0.5,1\n1.5,2\n2.5,7\n", TARGET_Y);
    nn_table *table = table_of("x,kind\n100,cat\n200,dog\n", NULL);
    nn_encoder *second;
    assert_fails(nn_encoder_retarget(first, table, PAIRS("x"), 1, NULL, &second), NN_ERROR_SPEC,
                 "cannot become a target");
    assert_fails(nn_encoder_retarget(first, table, PAIRS("y"), 1, NULL, &second), NN_ERROR_DATA,
                 "y");
    nn_status status = NN_ERROR_MEMORY;
    for (long allowed = 0; status; allowed++) {
        assert_int_equal(status, NN_ERROR_MEMORY);
        allocations_before_failure = allowed;
        status = nn_encoder_retarget(first, table, PAIRS("Kind"), 1, NULL, &second);
        allocations_before_failure = -1;
    }
    assert_string_equal(nn_encoder_task(second), "classify");
    assert_string_equal(nn_encoder_column_role(second, 0), "ignore");
    float before = *encode_x(first, "3");
    assert_inputs(second, "3", before);
    nn_dataset *data;
    assert_ok(nn_encoder_encode(second, table, NN_ENCODE_WITH_TARGETS, &data));
    assert_string_equal(nn_dataset_class_name(data, 1), "dog");
    nn_dataset_destroy(data);
    nn_table_destroy(table);
    nn_encoder_destroy(second);
    nn_encoder_destroy(first);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_scaled_by_median_and_quartiles_and_bounded),
        cmocka_unit_test(two_values_make_one_input),
        cmocka_unit_test(categories_go_by_frequency_and_rare_ones_share_a_slot),
        cmocka_unit_test(namibia_is_not_missing_and_leading_zeros_are_codes),
        cmocka_unit_test(an_id_is_one_index_with_zero_for_unseen),
        cmocka_unit_test(whole_numbers_past_a_double_stay_apart),
        cmocka_unit_test(a_huge_id_matches_however_it_is_written),
        cmocka_unit_test(a_category_keeps_the_decimal_mark_of_training),
        cmocka_unit_test(another_column_never_overrules_the_decimal_mark_of_training),
        cmocka_unit_test(dates_give_the_waves_that_vary),
        cmocka_unit_test(useless_columns_are_left_out_and_continuous_inputs_come_first),
        cmocka_unit_test(a_stray_word_is_an_error_until_a_role_settles_it),
        cmocka_unit_test(the_targets_choose_the_task),
        cmocka_unit_test(rows_without_a_target_are_skipped_and_teach_nothing),
        cmocka_unit_test(columns_match_by_name_and_unusual_values_are_counted),
        cmocka_unit_test(names_that_clash_are_never_mixed_up),
        cmocka_unit_test(memory_and_file_give_the_same_encoding),
        cmocka_unit_test(ten_thousand_columns_are_learnt),
        cmocka_unit_test(other_targets_leave_the_inputs_as_they_were),
    };
    return cmocka_run_group_tests(tests, NULL, remove_samples);
}
