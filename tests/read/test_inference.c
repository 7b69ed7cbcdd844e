/* Decisions that learning takes on a table's meaning: each is safe, or an error that names its
 * setting. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tables.h"

#define TARGET_Y PAIRS("y", "target")

/* A table of a numbered column x and a column y, with each of `values` so many times in turn. */
static const char *repeat_values(const char *const *values, const size_t *counts) {
    start_text("x,y\n");
    for (size_t i = 0, row = 0; values[i]; i++) {
        for (size_t j = 0; j < counts[i]; j++) {
            append_text("%zu.5,%s\n", row++ * 7 % 13, values[i]);
        }
    }
    return get_text();
}

#define COUNTS(...) ((const size_t[]){__VA_ARGS__})

static nn_dataset *encode_text(const char *text, const char *const *roles) {
    nn_encoder *encoder = reload_encoder(encoder_of(text, roles));
    nn_dataset *data = nullptr;
    assert_ok(nn_encoder_consume(encoder, table_of(text, nullptr), NN_ENCODE_WITH_TARGETS, &data));
    nn_encoder_destroy(encoder);
    return data;
}

static void assert_classes(const char *text, const char *const *roles,
                           const char *const *expected) {
    nn_dataset *data = encode_text(text, roles);
    size_t count = 0;
    for (; expected[count]; count++) {
        bool found = false;
        for (size_t i = 0; i < nn_dataset_classes(data); i++) {
            found |= strcmp(nn_dataset_class_name(data, i), expected[count]) == 0;
        }
        assert_true(found);
    }
    assert_int_equal(nn_dataset_classes(data), count);
    nn_dataset_destroy(data);
}

static void frequent_spellings_of_a_label_are_an_error_until_match_is_set(void **) {
    const char *text = repeat_values(PAIRS("a", "A", "b", "B"), COUNTS(30, 20, 25, 25));
    assert_table_refused(text, TARGET_Y, NN_ERROR_DATA, "\"a\" and \"A\" (30 and 20 rows)");
    assert_table_refused(text, TARGET_Y, NN_ERROR_DATA, "set match to exact");
    assert_classes(text, PAIRS("y", "target", "match", "exact"), PAIRS("a", "A", "b", "B"));
    assert_classes(text, PAIRS("y", "target", "match_labels", "exact"), PAIRS("a", "A", "b", "B"));
    assert_classes(text, PAIRS("y", "target", "match", "fold"), PAIRS("a", "b"));
}

static void stray_spellings_and_booleans_merge(void **) {
    const char *text =
        repeat_values(PAIRS("approved", "Approved", "Denied.", "Denied"), COUNTS(2, 60, 1, 40));
    assert_classes(text, TARGET_Y, PAIRS("Approved", "Denied"));
    nn_encoder *encoder = encoder_of(text, TARGET_Y);
    assert_non_null(strstr(get_diagnostic(encoder, "spellings_merged"),
                           "\"Approved\" and \"approved\" are one class"));
    nn_encoder_destroy(encoder);
    text = repeat_values(PAIRS("yes", "Yes", "YES", "no", "No"), COUNTS(50, 20, 20, 30, 20));
    assert_classes(text, TARGET_Y, PAIRS("yes", "no"));
    assert_classes(repeat_values(PAIRS("Y", "y", "N", "n"), COUNTS(30, 20, 30, 20)), TARGET_Y,
                   PAIRS("Y", "N"));
    text = repeat_values(PAIRS("cafe\u0301", "caf\u00E9", "green  tea", "green tea"),
                         COUNTS(20, 30, 20, 30));
    assert_classes(text, TARGET_Y, PAIRS("caf\u00E9", "green tea"));
}

static void codes_match_as_text(void **) {
    const char *const *classify = PAIRS("y", "target", "task", "classify");
    const char *const *codes = PAIRS("0117", "117", "250.1", "250.10", "V45");
    const char *text = repeat_values(codes, COUNTS(20, 20, 40, 1, 20));
    assert_classes(text, classify, codes);
    nn_encoder *encoder = reload_encoder(encoder_of(text, PAIRS("y", "category", "x", "ignore")));
    assert_int_equal(nn_encoder_column_categories(encoder, 1), 5);
    nn_encoder_destroy(encoder);
    const char *const *versions = PAIRS("1.1", "1.10", "1.2");
    assert_classes(repeat_values(versions, COUNTS(20, 20, 20)), classify, versions);
    assert_classes(repeat_values(PAIRS("1", "1.0", "2"), COUNTS(20, 20, 20)), classify,
                   PAIRS("1", "2"));
    assert_classes(repeat_values(PAIRS("7", "07", "2"), COUNTS(30, 1, 20)), classify,
                   PAIRS("7", "2"));
}

/* The index of the input that is 1 for a value of y, or -1. */
static int find_hot_input(const nn_encoder *encoder, const char *value) {
    float inputs[8];
    assert_ok(nn_encoder_encode_record(encoder, PAIRS("y"), &value, 1, inputs, COUNT(inputs)));
    for (size_t i = 0; i < nn_encoder_inputs(encoder); i++) {
        if (inputs[i] == 1) {
            return (int)i;
        }
    }
    return -1;
}

static void frequent_spellings_of_a_category_stay_apart(void **) {
    const char *text = repeat_values(PAIRS("AA", "Aa", "aa", "Bb"), COUNTS(50, 40, 30, 20));
    nn_encoder *encoder = encoder_of(text, PAIRS("x", "ignore"));
    assert_non_null(get_diagnostic(encoder, "spellings_distinct"));
    encoder = reload_encoder(encoder);
    const char *values[] = {"aA", "AA", "Aa", " aa ", "BB"};
    for (int i = 0; i < 5; i++) {
        assert_int_equal(find_hot_input(encoder, values[i]), i - 1);
    }
    nn_encoder_destroy(encoder);
}

/* Release 1.0.0 wrote this for a column of AA, Aa, aa, 0117, 117, Bb and Cc. */
static const char format_1_encoding[] =
    "{\"version\":\"1\",\"clip\":true,\"columns\":[{\"name\":\"y\",\"role\":\"category\","
    "\"summary\":"
    "\"4 categories, with leading "
    "zeros\",\"keys\":[\"aa\",\"117\",\"bb\",\"cc\"],\"slots\":\"4\"}]}\n"
    "{\"task\":\"classify\",\"targets\":[],\"classes\":[],\"keys\":[]}";

static void a_format_1_encoding_matches_as_it_did(void **) {
    nn_encoder *encoder = parse_encoding(format_1_encoding, 4);
    const char *values[] = {"AA", "aA", "0117", "117.0", "BB", "Bb."};
    const int expected[] = {0, 0, 1, 1, 2, -1};
    for (size_t i = 0; i < COUNT(values); i++) {
        assert_int_equal(find_hot_input(encoder, values[i]), expected[i]);
    }
    nn_encoder_destroy(encoder);
    encoder = encoder_of("y\nAA\nAa\naa\n0117\n117\nBb\nCc\n", PAIRS("match", "fold"));
    assert_string_equal(nn_encoder_encoding(encoder), format_1_encoding);
    nn_encoder_destroy(encoder);
}

/* x lies from `low` to `high`, except that every fifth row has `repeated`. */
static const char *mix_in_value(double low, double high, const char *repeated) {
    uint64_t seed = 1;
    start_text("x,y\n");
    for (int row = 0; row < 100; row++) {
        row % 5 ? append_text("%.2f", random_between(&seed, low, high))
                : append_text("%s", repeated);
        append_text(",%d.5\n", row * 7 % 13);
    }
    return get_text();
}

static void a_repeated_distant_value_is_missing(void **) {
    const struct {
        double low, high;
        const char *code;
    } cases[] = {{1, 9, "-200"}, {-5, 30, "-99.99"}, {0, 50000, "-999"}, {1950, 2020, "9999"},
                 {0, 27, "999"}, {0, 1, "1e30"},     {1, 9, "5000"},     {18, 90, "-9"},
                 {18, 90, "-1"}, {2, 1000, "-200"},  {-15, 35, "-99.9"}, {-4000, 7000, "-9999"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *text = mix_in_value(cases[i].low, cases[i].high, cases[i].code);
        assert_table_refused(text, PAIRS("x", "target"), NN_ERROR_DATA, "in 20 rows");
        nn_encoder *encoder = encoder_of(text, TARGET_Y);
        assert_non_null(strstr(get_diagnostic(encoder, "missing_code"), "(20 rows)"));
        encoder = reload_encoder(encoder);
        float inputs[2];
        assert_ok(nn_encoder_encode_record(encoder, PAIRS("x"), &cases[i].code, 1, inputs, 2));
        assert_true(inputs[0] == 0 && inputs[1] == 1);
        nn_encoder_destroy(encoder);
    }
}

static void a_real_zero_cap_or_price_stays_a_value(void **) {
    const struct {
        double low, high;
        const char *value;
    } cases[] = {{500, 600, "0"},  {-600, -500, "0"}, {0, 99, "99"},     {100, 45000, "99999"},
                 {10, 50, "100"},  {1000, 1010, "1"}, {-30, 30, "-40"},  {0, 100, "-1"},
                 {-80, 80, "-99"}, {0, 5000, "-20"},  {0.9, 4, "-0.278"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *text = mix_in_value(cases[i].low, cases[i].high, cases[i].value);
        nn_encoder_destroy(encoder_of(text, PAIRS("x", "target")));
        nn_encoder *encoder = encoder_of(text, TARGET_Y);
        assert_int_equal(nn_encoder_inputs(encoder), 1);
        nn_encoder_destroy(encoder);
    }
    nn_encoder *encoder =
        encoder_of(repeat_values(PAIRS("4.99", "9.99", "99.99"), COUNTS(9, 9, 9)), nullptr);
    assert_null(get_diagnostic(encoder, "missing_code"));
    nn_encoder_destroy(encoder);
}

static void a_code_of_one_column_is_recognised_in_the_others(void **) {
    start_text("wide,narrow,survey\n");
    for (int row = 0; row < 60; row++) {
        append_text("%d,%g,%d\n", row % 6 ? 30 * row : -200, row % 5 ? row % 17 + 0.5 : -200,
                    row % 10 < 2 ? 98 + row % 10 : row % 5 + 1);
    }
    nn_encoder *encoder = encoder_of(get_text(), nullptr);
    assert_string_equal(nn_encoder_column_summary(encoder, 0), "number, 10 missing");
    assert_string_equal(nn_encoder_column_summary(encoder, 1), "number, 12 missing");
    assert_string_equal(nn_encoder_column_summary(encoder, 2), "number, 12 missing");
    nn_encoder_destroy(encoder);
}

static void settings_list_missing_and_real_values(void **) {
    const char *text = mix_in_value(1, 9, "-200");
    nn_dataset *data = encode_text(text, PAIRS("x", "target", "missing", "unknown, -200.0"));
    assert_int_equal(nn_dataset_rows(data), 80);
    nn_dataset_destroy(data);
    data = encode_text(text, PAIRS("x", "target", "not_missing", "-200"));
    assert_int_equal(nn_dataset_rows(data), 100);
    nn_dataset_destroy(data);
    data = encode_text(mix_in_value(1, 9, "Unknown"), PAIRS("x", "target", "missing", "unknown"));
    assert_int_equal(nn_dataset_rows(data), 80);
    nn_dataset_destroy(data);
    start_text("0");
    for (int value = 1; value <= 100; value++) {
        append_text(",%d", value);
    }
    assert_table_refused("x\n1\n2\n", PAIRS("missing", get_text()), NN_ERROR_SPEC, "at most 100");
    const char *const *elements = PAIRS("Na", "K", "Cl");
    assert_classes(repeat_values(elements, COUNTS(9, 9, 9)),
                   PAIRS("y", "target", "not_missing", "Na"), elements);
}

static void assert_task(const char *name, int first_value, const size_t *counts, size_t value_count,
                        const char *expected) {
    start_text("x,");
    append_text("%s\n", name);
    for (size_t i = 0, row = 0; i < value_count; i++) {
        for (size_t j = 0; j < counts[i]; j++) {
            append_text("%zu.5,%d\n", row++ * 7 % 13, first_value + (int)i);
        }
    }
    nn_encoder *encoder = encoder_of(get_text(), PAIRS(name, "target"));
    assert_string_equal(nn_encoder_task(encoder), expected);
    nn_encoder_destroy(encoder);
}

static void counts_are_numbers_and_digits_and_ratings_are_classes(void **) {
    const size_t bell[] = {10, 22, 55, 64, 58, 65, 63, 60, 48, 42,
                           26, 25, 16, 17, 6,  7,  5,  0,  2,  1};
    const size_t rare_events[] = {180, 190, 90, 30, 8, 2};
    const size_t balanced[] = {30, 34, 29, 31, 28, 27, 30, 33, 26, 29, 30, 31, 28, 30, 32};
    const size_t unordered[] = {90, 5, 70, 8, 120, 6, 9, 80, 7, 6, 5, 5};
    const size_t ratings[] = {10, 53, 181, 138, 49, 3};
    assert_task("y", 0, bell, COUNT(bell), "regress");
    assert_task("y", 0, rare_events, COUNT(rare_events), "regress");
    assert_task("y", 18, balanced, COUNT(balanced), "regress");
    assert_task("units_sold", 0, balanced, 10, "regress");
    assert_task("n_children", 0, balanced, 4, "regress");
    assert_task("y", 0, balanced, 10, "classify");
    assert_task("y", 0, balanced, COUNT(balanced), "classify");
    assert_task("y", 0, unordered, COUNT(unordered), "classify");
    assert_task("y", 3, ratings, COUNT(ratings), "classify");
    assert_task("age_group", 0, bell, COUNT(bell), "classify");
    assert_task("sold", 0, balanced, 2, "classify");
}

static void only_a_column_named_as_an_index_is_left_out_for_counting_up(void **) {
    const char *kept[] = {"dose", "x", "dose_number", "acid", "day"};
    const char *left_out[] = {"", "#", "index", "Row No", "Unnamed: 0", "id", "PASSENGERID"};
    for (size_t i = 0; i < COUNT(kept) + COUNT(left_out); i++) {
        bool is_kept = i < COUNT(kept);
        start_text("");
        append_text("\"%s\",promo,y\n", is_kept ? kept[i] : left_out[i - COUNT(kept)]);
        for (int row = 1; row <= 30; row++) {
            append_text("%d,%d,%d.5\n", row, row % 2, row * 7 % 13);
        }
        nn_encoder *encoder = encoder_of(get_text(), TARGET_Y);
        assert_string_equal(nn_encoder_column_role(encoder, 0), is_kept ? "number" : "ignore");
        assert_int_equal(get_diagnostic(encoder, "column_left_out") == nullptr, is_kept);
        nn_encoder_destroy(encoder);
    }
}

/* Three regions of ten rows. A label of NULL leaves those totals out. */
static const char *write_report(const char *subtotal, const char *grand_total) {
    uint64_t seed = 5;
    double all[2] = {};
    start_text("region,area,y\n");
    for (int region = 0; region < 3; region++) {
        double sums[2] = {};
        for (int row = 0; row < 10; row++) {
            double area = random_between(&seed, 50, 200);
            double sales = 30 * area + random_between(&seed, -50, 50);
            append_text("%c,%.1f,%.0f\n", 'a' + region, area, sales);
            sums[0] += area;
            sums[1] += sales;
        }
        if (subtotal) {
            append_text("%s,%.1f,%.0f\n", subtotal, sums[0], sums[1]);
        }
        all[0] += sums[0];
        all[1] += sums[1];
    }
    if (grand_total) {
        append_text("%s,%.1f,%.0f\n", grand_total, all[0], all[1]);
    }
    return get_text();
}

static void totals_are_an_error_that_names_their_lines(void **) {
    const char *labels[] = {"Total", "", "a"};
    for (size_t i = 0; i < COUNT(labels); i++) {
        const char *label = labels[i];
        assert_table_refused(write_report(label, label), TARGET_Y, NN_ERROR_DATA,
                             "lines 12, 23, 34, 35 hold totals");
        assert_table_refused(write_report(label, nullptr), TARGET_Y, NN_ERROR_DATA,
                             "lines 12, 23, 34 hold totals");
        assert_table_refused(write_report(nullptr, label), TARGET_Y, NN_ERROR_DATA,
                             "line 32 holds totals");
    }
    assert_table_refused("x,y\n7.5,1538\n1.5,310\n2,120\n1,407\n0.5,93\n2.5,608\n", TARGET_Y,
                         NN_ERROR_DATA, "line 2 holds");
    assert_table_refused("region,y\na,310\nb,120\nAll,1538\nAll other,407\nc,93\nd,608\n", TARGET_Y,
                         NN_ERROR_DATA, "line 4 holds");
}

static void skipped_totals_give_the_encoding_of_the_clean_table(void **) {
    nn_encoder *clean = encoder_of(write_report(nullptr, nullptr), TARGET_Y);
    const char *text = write_report("Subtotal", "Grand total");
    nn_encoder *encoder = encoder_of(text, PAIRS("y", "target", "totals", "skip"));
    assert_string_equal(nn_encoder_encoding(encoder), nn_encoder_encoding(clean));
    assert_non_null(strstr(get_diagnostic(encoder, "total_row"), "(4 rows)"));
    nn_dataset *data = nullptr;
    assert_ok(nn_encoder_consume(clean, table_of(text, nullptr), NN_ENCODE_WITH_TARGETS, &data));
    assert_int_equal(nn_dataset_rows(data), 30);
    nn_dataset_destroy(data);
    data = encode_text(text, PAIRS("y", "target", "totals", "keep"));
    assert_int_equal(nn_dataset_rows(data), 34);
    nn_dataset_destroy(data);
    nn_encoder_destroy(encoder);
    nn_encoder_destroy(clean);
}

static void chance_sums_and_names_are_no_totals(void **) {
    start_text("loss,x,y\n");
    for (int row = 0; row < 90; row++) {
        append_text("%s,0.%d,%d\n", row % 2 ? "total" : "partial", row % 3 + 1,
                    100 * (row % 3 + 1));
    }
    nn_dataset *data = encode_text(get_text(), TARGET_Y);
    assert_int_equal(nn_dataset_rows(data), 90);
    nn_dataset_destroy(data);
}

static void weights_count_as_repeated_rows(void **) {
    nn_encoder *encoders[3];
    for (int form = 0; form < 3; form++) {
        uint64_t seed = 2;
        start_text("x,kind,w,y\n");
        for (int row = 0; row < 60; row++) {
            double x = random_between(&seed, 0, 10);
            int weight = row % 9 == 1 || x > 7 ? 3 : 1;
            for (int repeat = 0; repeat < (form ? 1 : weight); repeat++) {
                append_text("%.2f,%c,%g,%d.5\n", x, row == 1 || row == 10 ? 'z' : 'a' + row % 3,
                            form == 0   ? 1
                            : form == 1 ? weight
                                        : weight / 8.0,
                            row * 7 % 13);
            }
            if (form) {
                append_text("%s,other,0,%s\n", row % 2 ? "5000" : "", row % 3 ? "5000" : "none");
            }
        }
        encoders[form] = encoder_of(get_text(), PAIRS("y", "target", "w", "weight"));
    }
    assert_string_equal(nn_encoder_encoding(encoders[1]), nn_encoder_encoding(encoders[0]));
    assert_string_equal(nn_encoder_encoding(encoders[2]), nn_encoder_encoding(encoders[0]));
    assert_non_null(strstr(get_diagnostic(encoders[2], "zero_weight"), "(60 rows)"));
    nn_dataset *data = nullptr;
    assert_ok(nn_encoder_consume(encoders[2], table_of(get_text(), nullptr), NN_ENCODE_WITH_TARGETS,
                                 &data));
    assert_int_equal(nn_dataset_rows(data), 60);
    nn_dataset_destroy(data);
    for (size_t i = 0; i < COUNT(encoders); i++) {
        nn_encoder_destroy(encoders[i]);
    }
}

static void diagnostics_of_tables_are_summed(void **) {
    nn_encoder *encoder = encoder_of("x,kind,y\n1,a,0\n2,b,1\n3,c,1\n", TARGET_Y);
    nn_table *table = table_of("x,kind,y\n40,a,0\n2,z,1\n50,z,\n", nullptr);
    nn_diagnostics *list = nullptr;
    assert_ok(nn_diagnostics_create(&list));
    assert_ok(nn_encoder_get_table_diagnostics(encoder, table, NN_ENCODE_INPUTS_ONLY, list));
    assert_ok(nn_encoder_get_table_diagnostics(encoder, table, NN_ENCODE_WITH_TARGETS, list));
    assert_int_equal(nn_diagnostics_count(list), 3);
    assert_string_equal(nn_diagnostics_message(list, 0),
                        "column \"x\": values far outside the training range (3 rows)");
    assert_string_equal(nn_diagnostics_code(list, 1), "unseen_category");
    assert_int_equal(nn_diagnostics_row_count(list, 1), 3);
    assert_string_equal(nn_diagnostics_message(list, 2), "skipped rows with no target (1 row)");
    nn_diagnostics_destroy(list);
    nn_table_destroy(table);
    nn_encoder_destroy(encoder);
}

static void an_update_activates_constant_and_empty_columns(void **) {
    const char *first_text = "size,town,late,flag\n7,Ulm,,no\n7,Ulm,,no\n";
    nn_encoder *first = reload_encoder(encoder_of(first_text, PAIRS("incremental", "true")));
    nn_table *tables[] = {
        table_of(first_text, nullptr),
        table_of("size,town,late,flag\n1007,Bonn,red,yes\n2007,Ulm,blue,no\n3007,Kiel,red,no\n",
                 nullptr)};
    nn_encoder *second = nullptr;
    nn_status status = NN_ERROR_MEMORY;
    for (long allowed = 0; status; allowed++) {
        assert_int_equal(status, NN_ERROR_MEMORY);
        allocations_before_failure = allowed;
        status = nn_encoder_update(first, tables[1], &second);
        allocations_before_failure = -1;
    }
    second = reload_encoder(second);
    size_t width = nn_encoder_inputs(first);
    assert_int_equal(nn_encoder_inputs(second), width);
    double *inputs[] = {inputs_of(first, tables[0]), inputs_of(second, tables[0]),
                        inputs_of(second, tables[1])};
    assert_memory_equal(inputs[0], inputs[1], 2 * width * sizeof(double));
    const double *row = inputs[2];
    assert_close(row[nn_encoder_column_input(second, 0, 0)], 0.5, 1e-6);
    assert_true(row[nn_encoder_column_input(second, 1, 0)] == 0 &&
                row[nn_encoder_column_input(second, 1, 1)] == 1);
    assert_true(row[nn_encoder_column_input(second, 2, 0)] == 1 &&
                row[width + nn_encoder_column_input(second, 2, 1)] == 1);
    assert_true(row[nn_encoder_column_input(second, 3, 0)] == 1);
    for (size_t i = 0; i < COUNT(inputs); i++) {
        free(inputs[i]);
    }
    nn_table_destroy(tables[0]);
    nn_table_destroy(tables[1]);
    nn_encoder_destroy(second);
    nn_encoder_destroy(first);
}

static void learning_survives_each_failed_allocation(void **) {
    start_text("x,kind,w,same,y\n");
    for (int row = 0; row < 40; row++) {
        append_text("%d,%s,%d,1,%s\n", row % 4 ? row : -999,
                    row % 3 ? row % 2 ? "a" : "A" : "total", row % 5,
                    row == 1  ? "Cat."
                    : row % 2 ? "cat"
                              : "dog");
    }
    nn_table *table = table_of(get_text(), nullptr);
    nn_status status = NN_ERROR_MEMORY;
    for (long allowed = 0; status; allowed++) {
        assert_int_equal(status, NN_ERROR_MEMORY);
        nn_encoder *encoder = nullptr;
        allocations_before_failure = allowed;
        status = learn(table, PAIRS("y", "target", "w", "weight", "missing", "none,5"), &encoder);
        allocations_before_failure = -1;
        nn_encoder_destroy(encoder);
    }
    nn_table_destroy(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frequent_spellings_of_a_label_are_an_error_until_match_is_set),
        cmocka_unit_test(stray_spellings_and_booleans_merge),
        cmocka_unit_test(codes_match_as_text),
        cmocka_unit_test(frequent_spellings_of_a_category_stay_apart),
        cmocka_unit_test(a_format_1_encoding_matches_as_it_did),
        cmocka_unit_test(a_repeated_distant_value_is_missing),
        cmocka_unit_test(a_real_zero_cap_or_price_stays_a_value),
        cmocka_unit_test(a_code_of_one_column_is_recognised_in_the_others),
        cmocka_unit_test(settings_list_missing_and_real_values),
        cmocka_unit_test(counts_are_numbers_and_digits_and_ratings_are_classes),
        cmocka_unit_test(only_a_column_named_as_an_index_is_left_out_for_counting_up),
        cmocka_unit_test(totals_are_an_error_that_names_their_lines),
        cmocka_unit_test(skipped_totals_give_the_encoding_of_the_clean_table),
        cmocka_unit_test(chance_sums_and_names_are_no_totals),
        cmocka_unit_test(weights_count_as_repeated_rows),
        cmocka_unit_test(diagnostics_of_tables_are_summed),
        cmocka_unit_test(an_update_activates_constant_and_empty_columns),
        cmocka_unit_test(learning_survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, nullptr, remove_samples);
}
