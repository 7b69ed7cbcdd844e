#include "support/support.h"

static void equal_entries_sum_their_row_counts(void **) {
    nn_diagnostics *list;
    assert_ok(nn_diagnostics_create(&list));
    for (size_t chunk = 0; chunk < 3; chunk++) {
        assert_ok(nn_diagnostics_add(list, "range", "age", 2, "far out"));
        assert_ok(nn_diagnostics_add(list, "range", "size", chunk == 1, "far out"));
        assert_ok(nn_diagnostics_add(list, "setup", nullptr, 0, "slow"));
    }
    assert_int_equal(nn_diagnostics_count(list), 3);
    assert_string_equal(nn_diagnostics_code(list, 0), "range");
    assert_string_equal(nn_diagnostics_column(list, 0), "age");
    assert_int_equal(nn_diagnostics_row_count(list, 0), 6);
    assert_string_equal(nn_diagnostics_message(list, 0), "column \"age\": far out (6 rows)");
    assert_string_equal(nn_diagnostics_message(list, 1), "column \"size\": far out (1 row)");
    assert_string_equal(nn_diagnostics_message(list, 2), "slow");
    assert_string_equal(nn_diagnostics_column(list, 2), "");
    assert_null(nn_diagnostics_message(list, 3));
    nn_diagnostics_destroy(list);
}

static void a_message_holds_no_control_character(void **) {
    nn_diagnostics *list;
    assert_ok(nn_diagnostics_create(&list));
    assert_ok(nn_diagnostics_add(list, "range", "a\033[2J", 0, "two\nlines"));
    assert_string_equal(nn_diagnostics_message(list, 0), "column \"a?[2J\": two?lines");
    assert_string_equal(nn_diagnostics_column(list, 0), "a\033[2J");
    nn_diagnostics_destroy(list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_entries_sum_their_row_counts),
        cmocka_unit_test(a_message_holds_no_control_character),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
