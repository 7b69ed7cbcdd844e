/* Reading CSV and TSV. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "support/converters.h"
#include "tables.h"

static const char clean[] = "size,town,day,y\n"
                            "1234.5,Köln,2024-01-02,1\n"
                            "-0.25,Bonn,2024-02-13,0\n"
                            ",Köln,2023-12-31,1\n"
                            "7,,2024-03-04,0\n";

static void assert_reads_as_clean(const char *path, const char *const *settings) {
    nn_table *table = NULL;
    nn_encoder *encoder = NULL;
    assert_ok(read_path(path, settings, &table));
    assert_ok(learn(table, PAIRS("y", "target"), &encoder));
    nn_table *reference = table_of(clean, NULL);
    nn_encoder *expected = encoder_of(clean, PAIRS("y", "target"));
    assert_int_equal(nn_table_rows(table), 4);
    assert_int_equal(nn_table_columns(table), 4);
    assert_int_equal(nn_encoder_inputs(encoder), nn_encoder_inputs(expected));
    double *inputs[] = {inputs_of(expected, reference), inputs_of(encoder, table),
                        inputs_of(expected, table)};
    for (size_t i = 1; i < COUNT(inputs); i++) {
        assert_memory_equal(inputs[0], inputs[i], 4 * nn_encoder_inputs(encoder) * sizeof(double));
        free(inputs[i]);
    }
    free(inputs[0]);
    nn_encoder_destroy(encoder);
    nn_encoder_destroy(expected);
    nn_table_destroy(table);
    nn_table_destroy(reference);
}

static void files_as_people_save_them_give_the_clean_result(void **state) {
    (void)state;
    static const char *const files[] = {
        "size;town;day;y\r\n1.234,5;Köln;02.01.2024;1\r\n0,25-;Bonn;13.02.2024;0\r\n"
        "NA;Köln;31.12.2023;1\r\n7;n/a;04.03.2024;0",
        "\xEF\xBB\xBFSize\t TOWN \tday\ty\t\r$1,234.50\tKO\xCC\x88LN\t1/2/2024\t1\t\r\r"
        "($0.25)\t bonn\t2/13/2024\t0\t\r?\tköln\t12/31/2023\t1\t\r$7\tnull\t3/4/2024\t0\t\r",
        "Sales, by town\n# a note, with, three, commas\n\n\"size\",\"town\",\"day\",\"y\"\n"
        "\"1,234.5\" , \"Köln\",2 Jan 2024,1\n-25%,Bonn,\"February 13, 2024\",0\n"
        "NaN,Köln,31-Dec-23,1\n\n7e0,\"\",2024-03-04T01:00:00+01:00,0\n\n",
        "Sales,,,\n,,,\nsize,town,day,y\n1 234.5,Köln,02/01/2024,1,\n\u22120.25,Bonn,13/02/2024,0\n"
        "#N/A,Köln,31/12/2023,1\n+7.,,04/03/2024 12:00 AM,0\n",
    };
    for (size_t i = 0; i < COUNT(files); i++) {
        assert_reads_as_clean(path_of(files[i]), NULL);
    }
    sample plain = sample_of(clean, strlen(clean));
    sample packed = sample_gzipped(&plain);
    assert_reads_as_clean(sample_path(&packed, 0), NULL);
    assert_non_null(freopen(sample_path(&packed, 0), "rb", stdin));
    assert_reads_as_clean("-", NULL);
}

static void other_encodings_need_their_name(void **state) {
    (void)state;
    const char *latin = "size,town,day,y\n1234.5,K\xF6ln,2024-01-02,1\n-0.25,Bonn,2024-02-13,0\n"
                        ",K\xF6ln,2023-12-31,1\n7,,2024-03-04,0\n";
    assert_table_refused(latin, NULL, NN_ERROR_FORMAT, "line 2 is not UTF-8 text: set encoding");
    if (!can_convert_from("windows-1252")) {
        print_message("this C library has no converters, as with a cross compiler's\n");
        skip();
    }
    assert_reads_as_clean(path_of(latin), PAIRS("encoding", "windows-1252"));
    sample wide = sample_of("\xFF\xFE", 2);
    for (const char *next = latin; *next; next++) {
        sample_append(&wide, (char[]){*next, 0}, 2);
    }
    assert_reads_as_clean(sample_path(&wide, 0), PAIRS("encoding", "utf-16"));
    nn_table *table = NULL;
    assert_fails(read_path(path_of(clean), PAIRS("encoding", "nonesuch"), &table), NN_ERROR_SPEC,
                 "nonesuch");
}

static void assert_layout(const char *text, const char *const *settings, const char *last_name,
                          size_t rows, size_t first_line) {
    nn_table *table = table_of(text, settings);
    assert_string_equal(nn_table_column_name(table, nn_table_columns(table) - 1), last_name);
    assert_int_equal(nn_table_rows(table), rows);
    assert_int_equal(nn_table_line(table, 0), first_line);
    nn_table_destroy(table);
}

static void the_header_is_told_from_the_rows(void **state) {
    (void)state;
    assert_layout("5.1,3.5,setosa\n4.9,3.0,setosa\n", NULL, "3", 2, 1);
    assert_layout("1,2,3\n4,5,6\n", NULL, "3", 2, 1);
    assert_layout("?,3.5\n4.9,3.0\n", NULL, "2", 2, 1);
    assert_layout("red,big\nblue,big\nred,small\n", NULL, "2", 3, 1);
    assert_layout("colour,size\nblue,big\nred,small\n", NULL, "size", 2, 2);
    assert_layout("0,1\n0.5,0.25\n1.5,2.5\n", NULL, "1", 2, 2);
    assert_layout("land,2019,2020\nPeru,1.5,2.5\n", NULL, "2020", 1, 2);
    assert_layout("# made today\n# a,b\n1,2\n3,5\n", NULL, "b", 2, 3);
    assert_layout("#,name\n1,x\n2,y\n", NULL, "name", 2, 2);
    assert_layout("x\n1.5\n\n2.5\n\"\"\n", NULL, "x", 3, 2);
    assert_layout("a|b\n1|2\n", NULL, "b", 1, 2);
    assert_layout("7,9\n1,2\n", PAIRS("header", "true"), "9", 1, 2);
    assert_layout("a,b\n1,2\n", PAIRS("header", "false"), "2", 2, 1);
    assert_layout("title\n1,2\n3,5\n", PAIRS("skip", "1"), "2", 2, 2);
    assert_layout("x\n1,5\n2,5\n", PAIRS("separator", "semicolon"), "x", 2, 2);
    assert_layout("ham\t\"Hi\" he said\nham\t\"Bye\n", PAIRS("quotes", "false", "header", "false"),
                  "2", 2, 1);
}

static void a_row_of_missing_values_keeps_its_place_and_its_line(void **state) {
    (void)state;
    nn_table *table = table_of("a,b\r\n1,\"x\r\ny\"\r\n\r\n,\r\n007,5\" pipe", NULL);
    assert_int_equal(nn_table_rows(table), 3);
    assert_int_equal(nn_table_line(table, 1), 5);
    assert_int_equal(nn_table_line(table, 2), 6);
    assert_string_equal(field_of(table, 0, 1), "x\r\ny");
    assert_string_equal(field_of(table, 2, 0), "007");
    assert_string_equal(field_of(table, 2, 1), "5\" pipe");
    nn_table_destroy(table);
}

static void damaged_and_ambiguous_files_name_the_line_and_the_setting(void **state) {
    (void)state;
    assert_table_refused("", NULL, NN_ERROR_DATA, "has no rows");
    assert_table_refused("a,b\n", NULL, NN_ERROR_DATA, "no rows below its header");
    assert_table_refused("a,b\n1,2\n3,4\n5", NULL, NN_ERROR_FORMAT, "line 4 has 1 field,");
    assert_table_refused("a,b\n1,2,3\n3,4\n5,6\n", NULL, NN_ERROR_FORMAT, "line 2 has 3 fields");
    assert_table_refused("a,b\n1,\"x\n3,y\n", NULL, NN_ERROR_FORMAT,
                         "line 2, column 2 opens a quote");
    assert_table_refused("a,b\n1,\"x\" y\n3,\"z\"\n", NULL, NN_ERROR_FORMAT, "set quotes to false");
    assert_table_refused("x\n1,5\n2,5\n", NULL, NN_ERROR_FORMAT, "set skip");
    assert_table_refused("a\tb\n1\t1,234\n2\t5\n", NULL, NN_ERROR_DATA,
                         "line 2, column \"b\": \"1,234\" could have decimals or thousands");
    assert_table_refused("a;b\n1;1.234\n2;5\n", NULL, NN_ERROR_DATA, "set decimal");
    assert_table_refused("a,b\n1,01/01/2024\n2,01/02/2024\n", NULL, NN_ERROR_DATA,
                         "line 3, column \"b\": \"01/02/2024\" could start with its day");
}

static double second_value(const char *text, const char *const *settings) {
    nn_table *table = table_of(text, settings);
    nn_encoder *encoder = NULL;
    assert_ok(learn(table, PAIRS("scale", "none"), &encoder));
    double *inputs = inputs_of(encoder, table);
    double value = inputs[1];
    free(inputs);
    nn_encoder_destroy(encoder);
    nn_table_destroy(table);
    return value;
}

static void the_file_or_a_setting_settles_the_decimal_mark(void **state) {
    (void)state;
    assert_close(second_value("a;b\n1,5;1.250\n2;5\n3;6\n", NULL), 1250, 0);
    assert_close(second_value("a;b\n1.5;1.250\n2;5\n3;6\n", NULL), 1.25, 0);
    assert_close(second_value("a;b\n7;1,250\n2;5\n3;6\n", NULL), 1.25, 0);
    assert_close(second_value("a,b\n7,\"1,250\"\n2,5\n3,6\n", NULL), 1250, 0);
    assert_close(second_value("a\tb\n7\t1,250\n2\t5\n3\t6\n", PAIRS("decimal", "point")), 1250, 0);
}

static void numbers_round_as_strtod_does_and_keep_their_text(void **state) {
    (void)state;
    enum {
        ROWS = 20000
    };
    static char texts[ROWS][40];
    static const char *fields[ROWS];
    static double values[ROWS];
    uint64_t seed = 1;
    for (size_t row = 0; row < ROWS; row++) {
        double value = random_between(&seed, -1, 1) * pow(10, random_between(&seed, -6, 18));
        snprintf(texts[row], sizeof texts[row], "%.*g", (int)random_size(&seed, 10, 19), value);
        fields[row] = texts[row];
    }
    nn_table *table = NULL;
    nn_encoder *encoder = NULL;
    nn_dataset *data = NULL;
    assert_ok(nn_table_create(ROWS, &table));
    assert_ok(nn_table_add_text(table, "x", fields, ROWS));
    assert_ok(nn_table_add_text(table, "y", fields, ROWS));
    assert_ok(learn(table, PAIRS("y", "target"), &encoder));
    assert_ok(nn_encoder_encode(encoder, table, NN_ENCODE_WITH_TARGETS, &data));
    assert_ok(nn_dataset_get_targets(data, 0, ROWS, values, ROWS));
    for (size_t row = 0; row < ROWS; row++) {
        assert_true(values[row] == strtod(texts[row], NULL));
        assert_string_equal(field_of(table, row, 0), texts[row]);
    }
    nn_dataset_destroy(data);
    nn_encoder_destroy(encoder);
    nn_table_destroy(table);
}

enum {
    LONG_ROWS = 9000
};

/* Reads rows from `first`, and gives the next. */
static size_t check_long_rows(const nn_table *table, size_t first) {
    for (size_t row = 0; row < nn_table_rows(table); row++) {
        assert_int_equal(strtoul(field_of(table, row, 0), NULL, 10), first + row);
        assert_int_equal(nn_table_line(table, row), 2 + (first + row) / 2 * 3 + (first + row) % 2);
    }
    return first + nn_table_rows(table);
}

/* Every other row has a line break in quotes, and the file is several pieces long. */
static void chunks_and_threads_give_the_same_rows(void **state) {
    (void)state;
    const char *path = NULL;
    FILE *file = create_file(&path);
    fputs("n,text\r\n", file);
    for (int row = 0; row < LONG_ROWS; row++) {
        fprintf(file, "%d,\"%s%01500d\"\r\n", row, row % 2 ? "a\n7," : "", 0);
    }
    fclose(file);
    static const struct {
        const char *threads;
        size_t most_rows;
    } ways[] = {{"1", 0}, {"3", 0}, {"2", 4001}};
    for (size_t i = 0; i < COUNT(ways); i++) {
        nn_reader *reader = NULL;
        nn_table *table = NULL;
        size_t rows = 0;
        assert_ok(open_path(path, PAIRS("threads", ways[i].threads), &reader));
        do {
            nn_table_destroy(table);
            assert_ok(nn_reader_read(reader, ways[i].most_rows, &table));
            assert_true(!ways[i].most_rows || nn_table_rows(table) <= ways[i].most_rows);
            rows = check_long_rows(table, rows);
        } while (table);
        assert_int_equal(rows, LONG_ROWS);
        assert_fails(nn_reader_set(reader, "header", "true"), NN_ERROR_STATE, "before");
        nn_reader_destroy(reader);
    }
    file = fopen(path, "ab");
    fputs("1,2,3\r\n", file);
    fclose(file);
    nn_table *table = NULL;
    assert_fails(read_path(path, PAIRS("threads", "4"), &table), NN_ERROR_FORMAT,
                 "line 13502 has 3");
}

static void assert_repeat_refused(const char *start, const char *unit, int count,
                                  const char *words) {
    const char *path = NULL;
    FILE *file = create_file(&path);
    fputs(start, file);
    for (int i = 0; i < count; i++) {
        fputs(unit, file);
    }
    fclose(file);
    nn_table *table = NULL;
    assert_fails(nn_table_read(path, &table), NN_ERROR_LIMIT, words);
}

static void limits_are_refused(void **state) {
    (void)state;
    assert_repeat_refused("1", ",2", 30000, "30000 columns");
    assert_repeat_refused("a,b\n1,", "xxxxxxxxxxxxxxxx", 70000, "line 2, column 2");
    assert_repeat_refused("a,b\n1,\"", "xxxxxxxxxxxxxxx\n", 300000, "line 2 starts a row");
    assert_repeat_refused("a,", "x", 1001, "name of column 2");
}

static void tables_are_told_from_arrays(void **state) {
    (void)state;
    sample array = sample_npy("|u1", "(1,)", "a", 1);
    sample packed = sample_gzipped(&array);
    assert_true(nn_path_is_table(path_of("a,b\n")));
    assert_true(nn_path_is_table(path_of("")));
    assert_true(nn_path_is_table("-"));
    assert_false(nn_path_is_table(sample_path(&packed, 0)));
    assert_false(nn_path_is_table(path_of("PK\3\4 arr_0.npy")));
    assert_false(nn_path_is_table("."));
}

static void assert_matches_json(const char *folder, const char *name) {
    char path[4096];
    nn_table *table = NULL;
    snprintf(path, sizeof path, "%s/csv-spectrum/%s.csv", folder, name);
    assert_ok(nn_table_read(path, &table));
    snprintf(path, sizeof path, "%s/csv-spectrum/%s.json", folder, name);
    json_t *rows = json_load_file(path, 0, NULL);
    assert_int_equal(nn_table_rows(table), json_array_size(rows));
    for (size_t row = 0; row < nn_table_rows(table); row++) {
        json_t *fields = json_array_get(rows, row);
        assert_int_equal(nn_table_columns(table), json_object_size(fields));
        for (size_t column = 0; column < nn_table_columns(table); column++) {
            json_t *field = json_object_get(fields, nn_table_column_name(table, column));
            assert_non_null(field);
            assert_string_equal(field_of(table, row, column), json_string_value(field));
        }
    }
    json_decref(rows);
    nn_table_destroy(table);
}

static void csv_spectrum_passes(void **state) {
    (void)state;
    static const char *const names[] = {"comma_in_quotes",
                                        "empty",
                                        "empty_crlf",
                                        "escaped_quotes",
                                        "json",
                                        "newlines",
                                        "newlines_crlf",
                                        "quotes_and_newlines",
                                        "simple",
                                        "simple_crlf",
                                        "utf8"};
    const char *folder = getenv("ORIGANN_DATA");
    if (!folder) {
        print_message("ORIGANN_DATA names no folder with csv-spectrum in it\n");
        skip();
    }
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_matches_json(folder, names[i]);
    }
}

static void the_row_names_of_r_get_no_heading(void **state) {
    (void)state;
    const char *text = "\"x\"\t\"y\"\n\"1\"\t0.5\t7\n\"2\"\t1.5\t8\n\"3\"\t2.5\t9\n";
    for (int given = 0; given < 2; given++) {
        nn_table *table = table_of(text, PAIRS("header", given ? "true" : "auto"));
        assert_int_equal(nn_table_rows(table), 3);
        assert_string_equal(nn_table_column_name(table, 1), "x");
        assert_string_equal(field_of(table, 0, 1), "0.5");
        assert_int_equal(nn_table_line(table, 0), 2);
        nn_table_destroy(table);
    }
    assert_table_refused("id,x\n1,5,3\n2,6,3\n3,8,9\n", NULL, NN_ERROR_FORMAT, "does not fit");
    assert_table_refused("Sales, 2020\n1,2,3\n4,5,6\n7,8,9\n", NULL, NN_ERROR_FORMAT, "set skip");
}

static void selected_rows_keep_their_fields_lines_and_decimal_mark(void **state) {
    (void)state;
    nn_table *table = table_of("x\ttown\n1.234\tBonn\n\n0,5\tUlm\n2.000\t\n", NULL);
    assert_ok(nn_table_add_numbers(table, "z", (double[]){0.125, NAN, 7}, 3, 1));
    static size_t rows[9000] = {2, [8999] = 2};
    nn_table *part = NULL;
    assert_ok(nn_table_select(table, rows, COUNT(rows), &part));
    nn_table *none = NULL;
    assert_fails(nn_table_select(table, &(size_t){3}, 1, &none), NN_ERROR_ARGUMENT, "no row 3");
    assert_fails(nn_table_select(table, rows, 0, &none), NN_ERROR_SHAPE, "not 0");
    assert_null(none);
    nn_table_destroy(table);
    assert_int_equal(nn_table_line(part, 8998), 2);
    assert_int_equal(nn_table_line(part, 8999), 5);
    assert_string_equal(field_of(part, 1, 1), "Bonn");
    nn_encoder *encoder = NULL;
    assert_ok(learn(part, PAIRS("town", "ignore", "scale", "none"), &encoder));
    double *inputs = inputs_of(encoder, part);
    assert_memory_equal(inputs, ((double[]){2000, 7, 1234, 0.125}), 4 * sizeof *inputs);
    free(inputs);
    nn_encoder_destroy(encoder);
    nn_table_destroy(part);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_give_the_clean_result),
        cmocka_unit_test(other_encodings_need_their_name),
        cmocka_unit_test(the_header_is_told_from_the_rows),
        cmocka_unit_test(a_row_of_missing_values_keeps_its_place_and_its_line),
        cmocka_unit_test(damaged_and_ambiguous_files_name_the_line_and_the_setting),
        cmocka_unit_test(the_file_or_a_setting_settles_the_decimal_mark),
        cmocka_unit_test(numbers_round_as_strtod_does_and_keep_their_text),
        cmocka_unit_test(chunks_and_threads_give_the_same_rows),
        cmocka_unit_test(the_row_names_of_r_get_no_heading),
        cmocka_unit_test(selected_rows_keep_their_fields_lines_and_decimal_mark),
        cmocka_unit_test(limits_are_refused),
        cmocka_unit_test(tables_are_told_from_arrays),
        cmocka_unit_test(csv_spectrum_passes),
    };
    return cmocka_run_group_tests(tests, NULL, remove_samples);
}
