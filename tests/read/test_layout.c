/* Aligned columns, other formats, and files that are read in chunks. */
#include <stdlib.h>
#include <string.h>

#include <origann/read.h>

#include "support/converters.h"
#include "tables.h"

/* `expected` has the names, then each row, with | between fields and ; after each row. */
static void assert_table(const char *text, const char *const *settings, const char *expected) {
    nn_table *table = table_of(text, settings);
    size_t columns = nn_table_columns(table);
    start_text("");
    for (size_t row = 0; row <= nn_table_rows(table); row++) {
        for (size_t column = 0; column < columns; column++) {
            append_text("%s%c",
                        row ? field_of(table, row - 1, column)
                            : nn_table_column_name(table, column),
                        column + 1 < columns ? '|' : ';');
        }
    }
    assert_string_equal(get_text(), expected);
    nn_table_destroy(table);
}

static void runs_of_spaces_and_tabs_separate_aligned_columns(void **) {
    assert_table("  11.30  103.6  -81.04 \r\n   4.90    9.3   20.50\r\n\r\n", nullptr,
                 "1|2|3;11.30|103.6|-81.04;4.90|9.3|20.50;");
    assert_table("x y\n10 200\n11 3.5", nullptr, "x|y;10|200;11|3.5;");
    assert_table("# x y\n1.5 2\n3 4\n", nullptr, "x|y;1.5|2;3|4;");
    assert_table("18.0   8   307.0\t\"ford torino\"\n15.0   8   ?\t\"5\"\"  van, red\"\n9.0   4   "
                 "97.0\t\"vw\"\n",
                 nullptr, "1|2|3|4;18.0|8|307.0|ford torino;15.0|8|?|5\"  van, red;9.0|4|97.0|vw;");
    assert_table("a\t\tb\tc\n1\t\t2\t3\n1000000\t5\t\t6\n", nullptr, "a|b|c;1|2|3;1000000|5|6;");
    assert_table("15.2\t14.8\t1\n14.1\t\t14.5\t1\n13.8\t13.9\t2\n", nullptr,
                 "1|2|3;15.2|14.8|1;14.1|14.5|1;13.8|13.9|2;");
    assert_table("1,5  2,5  3,5\n4,5  5,25  6,5\n", nullptr, "1|2|3;1,5|2,5|3,5;4,5|5,25|6,5;");
    assert_table("red  \"a\n b\"\nblue   c\n", PAIRS("separator", "whitespace", "header", "false"),
                 "1|2;red|a\n b;blue|c;");
    assert_table("size   color\nsmall  red\nlarge  blue\n", nullptr,
                 "size|color;small|red;large|blue;");
    assert_table("     x   y\n0  1.5  10\n1  2.5  30\n2  0.5  20\n3  4.5  50\n", nullptr,
                 "1|x|y;0|1.5|10;1|2.5|30;2|0.5|20;3|4.5|50;");
    assert_table_refused("x y\n7 1.5 10\n3 2.5 30\n9 0.5 20\n3 4.5 50\n", nullptr, NN_ERROR_FORMAT,
                         "line 1");
    assert_table_refused("1 2.5\n2 3.5\n3 4.5\n4\n5 1.5\n", nullptr, NN_ERROR_FORMAT, "line 4");
}

static void spaces_inside_values_separate_nothing(void **) {
    assert_table("town\nNew York\nSan Jose\n", nullptr, "town;New York;San Jose;");
    assert_table("address\n12 Main St\n7 Elm Rd\n9 Oak Ave\n", nullptr,
                 "address;12 Main St;7 Elm Rd;9 Oak Ave;");
    assert_table("start date\nJan 5 2024\nFeb 6 2024\n", nullptr,
                 "start date;Jan 5 2024;Feb 6 2024;");
    assert_table("1 234\n5 678\n", nullptr, "1;1 234;5 678;");
    assert_table("1, 2, 3\n4, 5, 6\n", nullptr, "1|2|3;1|2|3;4|5|6;");
    assert_table("a\tb\tc\n1\t\t3\n\t5\t6\n", nullptr, "a|b|c;1||3;|5|6;");
    assert_table("1\t\t3\t4\n5\t6\t\t8\n", nullptr, "1|2|3|4;1||3|4;5|6||8;");
    assert_table("a b\n1  3\n", PAIRS("separator", " ", "header", "false", "skip", "1"),
                 "1|2|3;1||3;");
}

static void other_formats_are_named(void **) {
    const char *cases[][2] = {
        {"PK\3\4....[Content_Types].xml", "Excel workbook (.xlsx)"},
        {"\xd0\xcf\x11\xe0", "Excel workbook (.xls)"},
        {"PAR1\x15", "Parquet"},
        {"% Iris, by Fisher\n\n@RELATION iris\n@ATTRIBUTE x REAL\n@DATA\n1.5\n", "ARFF"},
        {"+1 1:0.7 3:-1\n-1\n-1 2:1 10:12\n", "LIBSVM"},
        {"3 qid:1 1:1 2:0.5\n", "LIBSVM"},
        {"{\"x\": 1, \"y\": 2}\n{\"x\": 2, \"y\": 3}\n", "JSON"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_true(nn_path_is_table(path_of(cases[i][0])));
        assert_table_refused(cases[i][0], nullptr, NN_ERROR_FORMAT, cases[i][1]);
        nn_array *array = nullptr;
        assert_fails(nn_array_read(path_of(cases[i][0]), &array), NN_ERROR_FORMAT, cases[i][1]);
    }
    assert_table("PAR1,PAR2\n1,2\n", nullptr, "PAR1|PAR2;1|2;");
    assert_table("1 10:30\n2 11:45\n", nullptr, "1|2;1|10:30;2|11:45;");
}

/* Encodes a file two rows at a time, and gives the first failure. */
static nn_status encode_chunks(const nn_encoder *encoder, const char *text,
                               const char *const *settings) {
    nn_reader *reader = nullptr;
    nn_status status = open_path(path_of(text), settings, &reader);
    for (nn_table *table = nullptr;
         !status && !(status = nn_reader_read(reader, 2, &table)) && table;) {
        nn_dataset *data = nullptr;
        status = nn_encoder_consume(encoder, table, NN_ENCODE_INPUTS_ONLY, &data);
        nn_dataset_destroy(data);
    }
    nn_reader_destroy(reader);
    return status;
}

static void a_later_chunk_may_not_contradict_an_earlier_guess(void **) {
    nn_encoder *encoder = encoder_of("x\n1.5\n2.5\n900\n", nullptr);
    const char *text = "x\tz\n1.500\t1\n1.500\t1\n1.500,5\t1\n1.500\t1\n";
    assert_fails(encode_chunks(encoder, text, nullptr), NN_ERROR_DATA, "lines 4 to 5 contradict");
    assert_ok(encode_chunks(encoder, text, PAIRS("decimal", "comma")));
    assert_fails(encode_chunks(encoder, "x\tz\n1.500\t1\n1.500\t1\n1.500\t2,5\n", nullptr),
                 NN_ERROR_DATA, "set decimal");
    assert_ok(encode_chunks(encoder, "x\tz\n1.500\t1\n1.500\t1\n2.5\t1\n", nullptr));
    assert_ok(encode_chunks(encoder, "x\tz\n1\t1.500\n2\t1.500\n3\t1.500,5\n", nullptr));
    nn_encoder_destroy(encoder);
    encoder = encoder_of("x\n2023-01-01\n2023-06-01\n2023-12-24\n", nullptr);
    text = "x\n01.12.2023\n01.12.2023\n01.13.2023\n01.12.2023\n";
    assert_fails(encode_chunks(encoder, text, nullptr), NN_ERROR_DATA, "set date_order");
    assert_ok(encode_chunks(encoder, text, PAIRS("date_order", "mdy")));
    assert_ok(encode_chunks(encoder, "x\n01.12.2023\n01.12.2023\n13.01.2023\n", nullptr));
    assert_table_refused("x\n13.01.2023\n01.13.2023\n01.12.2023\n", nullptr, NN_ERROR_DATA,
                         "line 4");
    nn_encoder_destroy(encoder);
}

static void the_last_letter_survives_a_stateful_decoder(void **) {
    if (!can_convert_from("CP1255")) {
        skip();
    }
    assert_table("name\n\xE0\xE1", PAIRS("encoding", "CP1255"), "name;\u05D0\u05D1;");
    assert_table("name\nHa", PAIRS("encoding", "CP1258"), "name;Ha;");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_of_spaces_and_tabs_separate_aligned_columns),
        cmocka_unit_test(spaces_inside_values_separate_nothing),
        cmocka_unit_test(other_formats_are_named),
        cmocka_unit_test(a_later_chunk_may_not_contradict_an_earlier_guess),
        cmocka_unit_test(the_last_letter_survives_a_stateful_decoder),
    };
    return cmocka_run_group_tests(tests, nullptr, remove_samples);
}
