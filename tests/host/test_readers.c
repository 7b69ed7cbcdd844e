/* What the host may rely on holds for every reader. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <origann/table.h>

#include "german.h"
#include "readings.h"
#include "rounding.h"
#include "starving.h"
#include "support/converters.h"

static bool is_possible(const reading *way) {
    return can_convert_from("ISO-8859-1") || !strstr(way->path, "commas");
}

#define FOR_EACH_WAY                                                                               \
    for (const reading *way = readings; way < readings + READINGS; way++)                          \
        if (is_possible(way))

static uint32_t checksum_of(const reading *way) {
    uint32_t checksum = 0;
    PERSIST((checksum = 0, way->read(way->path, &checksum)));
    return checksum;
}

static void assert_reads(const reading *way, uint32_t expected) {
    if (checksum_of(way) != expected) {
        fail_msg("reading %td, of %s, gave something else", way - readings, way->path);
    }
}

static void each_failed_allocation_gives_a_status_and_leaks_nothing(void **state) {
    (void)state;
    FOR_EACH_WAY {
        size_t live = allocations()->live;
        uint32_t expected = checksum_of(way);
        starving = true;
        refusals = 0;
        assert_reads(way, expected);
        starving = false;
        assert_true(refusals > 0);
        assert_int_equal(allocations()->live, live);
    }
}

static void a_decimal_comma_in_the_locale_changes_nothing(void **state) {
    starving = false;
    FOR_EACH_WAY {
        uint32_t expected = checksum_of(way);
        enter_german();
        assert_reads(way, expected);
        assert_string_equal(localeconv()->decimal_point, ",");
        leave_german(state);
    }
}

static void the_callers_floating_point_mode_is_kept(void **state) {
    (void)state;
    FOR_EACH_WAY {
        assert_keeps_mode(way->read(way->path, &(uint32_t){0}), NN_OK);
    }
}

/* Opening a pipe that has no writer would wait for ever. */
static void a_pipe_is_told_by_its_name_alone(void **state) {
    (void)state;
    const char *const pipes[] = {"pipe", "pipe.npy.csv", "pipe.npy", "pipe-ubyte.gz", "pipe.png"};
    for (size_t i = 0; i < COUNT(pipes); i++) {
        assert_int_equal(mkfifo(pipes[i], 0600), 0);
        assert_int_equal(nn_path_is_table(pipes[i]), i < 2);
    }
}

static bool has_checksum(const reading *way) {
    return strstr(way->path, ".gz") || strstr(way->path, "images/");
}

static nn_status read_damaged(const reading *way, blob file, uint32_t *checksum) {
    size_t live = allocations()->live;
    write_file("damaged", file.bytes, file.size);
    nn_status status = way->read("damaged", checksum);
    assert_int_equal(allocations()->live, live);
    return status;
}

/* Plain text declares no length. */
static void a_file_cut_at_any_length_is_refused(void **state) {
    (void)state;
    FOR_EACH_WAY {
        if (has_checksum(way) || strstr(way->path, ".npy") || strstr(way->path, ".idx")) {
            blob file = file_bytes(way->path);
            for (size_t size = 0; size < file.size; size++) {
                if (!read_damaged(way, (blob){file.bytes, size}, &(uint32_t){0})) {
                    fail_msg("%s was read from %zu of its %zu bytes", way->path, size, file.size);
                }
            }
            free(file.bytes);
        }
    }
}

/* Some bytes, such as gzip's time stamp, have no bearing on the values. A format with no checksum
 * cannot notice every change, but must still do no harm. */
static void a_changed_byte_never_passes_a_checksum_as_other_values(void **state) {
    (void)state;
    FOR_EACH_WAY {
        blob file = strchr(way->path, '.') ? file_bytes(way->path) : (blob){0};
        uint32_t expected = checksum_of(way);
        for (size_t place = 0; place < file.size; place++) {
            unsigned char *byte = (unsigned char *)file.bytes + place;
            uint32_t checksum = 0;
            *byte ^= 1U << place % 8;
            if (!read_damaged(way, file, &checksum) && has_checksum(way) && checksum != expected) {
                fail_msg("%s gave other values with byte %zu changed", way->path, place);
            }
            *byte ^= 1U << place % 8;
        }
        free(file.bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failed_allocation_gives_a_status_and_leaks_nothing),
        cmocka_unit_test_teardown(a_decimal_comma_in_the_locale_changes_nothing, leave_german),
        test_rounding_upwards(the_callers_floating_point_mode_is_kept),
        cmocka_unit_test(a_pipe_is_told_by_its_name_alone),
        cmocka_unit_test(a_file_cut_at_any_length_is_refused),
        cmocka_unit_test(a_changed_byte_never_passes_a_checksum_as_other_values),
    };
    return cmocka_run_group_tests(tests, write_files_to_read, leave_scratch_folder);
}
