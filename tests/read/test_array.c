#include <math.h>
#include <string.h>

#include "samples.h"

static nn_array *read_sample(sample file) {
    nn_array *array = NULL;
    assert_ok(nn_array_read(sample_path(&file, 0), &array));
    return array;
}

static void assert_holds(sample file, nn_type type, const void *expected, size_t size) {
    const sample forms[] = {file, sample_gzipped(&file)};
    for (size_t i = 0; i < COUNT(forms); i++) {
        nn_array *array = read_sample(forms[i]);
        nn_type actual = NN_U8;
        assert_memory_equal(nn_array_numbers(array, &actual), expected, size);
        assert_int_equal(actual, type);
        assert_null(nn_array_text(array, 0, 0));
        nn_array_destroy(array);
    }
}

static void assert_refused(sample file, nn_status status, const char *words) {
    nn_array *array = NULL;
    const char *path = sample_path(&file, 0);
    assert_fails(nn_array_read(path, &array), status, words);
    assert_non_null(strstr(nn_last_error(), path));
    assert_null(array);
}

#define BYTES(literal) sample_of(literal, sizeof(literal) - 1)
#define IDX_PAIR(type, elements) BYTES("\0\0" type "\1\0\0\0\2" elements)

static void every_idx_type_is_read(void **state) {
    (void)state;
    assert_holds(IDX_PAIR("\x08", "\1\xff"), NN_U8, "\1\xff", 2);
    assert_holds(IDX_PAIR("\x09", "\1\xff"), NN_F32, (float[]){1, -1}, 8);
    assert_holds(IDX_PAIR("\x0B", "\1\0\xff\xfe"), NN_F32, (float[]){256, -2}, 8);
    assert_holds(IDX_PAIR("\x0C", "\0\1\0\0\xff\xff\xff\xfd"), NN_F32, (float[]){65536, -3}, 8);
    assert_holds(IDX_PAIR("\x0C", "\0\0\0\5\1\0\0\1"), NN_F64, (double[]){5, 16777217}, 16);
    assert_holds(IDX_PAIR("\x0D", "\x3f\xc0\0\0\xc0\0\0\0"), NN_F32, (float[]){1.5F, -2}, 8);
    assert_holds(IDX_PAIR("\x0E", "\x3f\xf0\0\0\0\0\0\0\x3f\xb9\x99\x99\x99\x99\x99\x9a"), NN_F64,
                 (double[]){1, 0.1}, 16);
}

static void numbers_become_float32_only_if_that_is_exact(void **state) {
    (void)state;
    const double exact[] = {0.5, -INFINITY};
    const double huge[] = {0.5, 1e300};
    assert_holds(sample_npy("=f8", "(2,)", exact, 16), NN_F32, (float[]){0.5F, -INFINITY}, 8);
    assert_holds(sample_npy("=f8", "(2,)", huge, 16), NN_F64, huge, 16);
    assert_holds(sample_npy("=i8", "(2,)", (int64_t[]){-7, 9}, 16), NN_F32, (float[]){-7, 9}, 8);
    assert_holds(sample_npy("=u4", "(1,)", (uint32_t[]){UINT32_MAX}, 4), NN_F64,
                 (double[]){UINT32_MAX}, 8);
    assert_holds(sample_npy("=f2", "(4,)", (uint16_t[]){0xC100, 0x0001, 0x7BFF, 0x7C00}, 8), NN_F32,
                 (float[]){-2.5F, 0x1p-24F, 65504, INFINITY}, 16);
}

static void trailing_axes_become_columns(void **state) {
    (void)state;
    nn_array *array = read_sample(sample_npy("|u1", "(2, 3, 2)", "abcdefghijkl", 12));
    assert_int_equal(nn_array_rows(array), 2);
    assert_int_equal(nn_array_columns(array), 6);
    assert_int_equal(nn_array_rank(array), 3);
    assert_int_equal(nn_array_size(array, 1), 3);
    assert_int_equal(nn_array_size(array, 3), 0);
    nn_array_destroy(array);
    array = read_sample(sample_npy("|u1", "()", "a", 1));
    assert_int_equal(nn_array_rows(array) * nn_array_columns(array), 1);
    nn_array_destroy(array);
}

static void fortran_order_is_read_in_every_version_and_key_order(void **state) {
    (void)state;
    for (int version = 1; version <= 3; version++) {
        sample file = sample_npy_header(
            version, "{\"shape\":(2L,3L,2L),\"fortran_order\":True,\"descr\":\"|u1\"}");
        sample_append(&file, "agciekbhdjfl", 12);
        assert_holds(file, NN_U8, "abcdefghijkl", 12);
    }
}

static void text_comes_as_utf8(void **state) {
    (void)state;
    const uint32_t codes[] = {'a', 0, 0xE9, 0x732B, 0x1F600, 0x1F600};
    nn_array *array = read_sample(sample_npy("=U2", "(3,)", codes, sizeof codes));
    assert_string_equal(nn_array_text(array, 0, 0), "a");
    assert_string_equal(nn_array_text(array, 1, 0), "é猫");
    assert_string_equal(nn_array_text(array, 2, 0), "😀😀");
    assert_null(nn_array_text(array, 3, 0));
    assert_null(nn_array_numbers(array, NULL));
    nn_array_destroy(array);
    assert_refused(sample_npy("=U1", "(2,)", (uint32_t[]){'a', 0xD800}, 8), NN_ERROR_DATA, "row 1");
    assert_refused(sample_npy("|S3", "(1,)", "a\0b", 3), NN_ERROR_DATA, "zero byte");
}

static void gzip_members_are_joined(void **state) {
    (void)state;
    sample head = IDX_PAIR("\x08", "a");
    sample tail = BYTES("b");
    head = sample_gzipped(&head);
    tail = sample_gzipped(&tail);
    sample_append(&head, tail.bytes, tail.size);
    nn_array *array = read_sample(head);
    assert_memory_equal(nn_array_numbers(array, NULL), "ab", 2);
    nn_array_destroy(array);
}

static void a_file_cut_anywhere_or_extended_is_refused(void **state) {
    (void)state;
    const sample plain[] = {IDX_PAIR("\x0B", "abcd"), sample_npy("<i2", "(2,)", "abcd", 4)};
    for (size_t i = 0; i < 2 * COUNT(plain); i++) {
        sample file = i % 2 ? sample_gzipped(&plain[i / 2]) : plain[i / 2];
        for (size_t size = 0; size < file.size; size++) {
            assert_refused(sample_of(file.bytes, size), NN_ERROR_FORMAT,
                           size < 4 ? "" : "cut short");
        }
        sample_append(&file, "x", 1);
        assert_refused(file, NN_ERROR_FORMAT, "extra bytes");
    }
}

static void a_wrong_gzip_checksum_is_noticed(void **state) {
    (void)state;
    sample file = IDX_PAIR("\x08", "ab");
    file = sample_gzipped(&file);
    file.bytes[file.size - 8] ^= 1;
    assert_refused(file, NN_ERROR_FORMAT, "damaged");
}

static void declared_sizes_cause_no_large_allocation(void **state) {
    (void)state;
    largest_allocation = 0;
    sample large = BYTES("\0\0\x08\2\0\1\0\0\0\1\0\0abc");
    assert_refused(large, NN_ERROR_FORMAT, "4294967296 bytes of data, and 3 follow");
    assert_refused(sample_gzipped(&large), NN_ERROR_FORMAT, "cut short");
    assert_refused(sample_npy("<f8", "(4294967296, 4294967296)", "", 0), NN_ERROR_LIMIT, "memory");
    assert_refused(sample_npy("|u1", "(18446744073709551617,)", "a", 1), NN_ERROR_LIMIT, "memory");
    assert_refused(BYTES("\x93NUMPY\2\0\xff\xff\xff\xff"), NN_ERROR_FORMAT, "header of");
    assert_refused(BYTES("\0\0\x08\xff"), NN_ERROR_LIMIT, "255 axes");
    assert_true(largest_allocation > 0 && largest_allocation <= 1 << 20);
}

static void a_changed_header_gives_an_array_or_an_error(void **state) {
    (void)state;
    const sample good = sample_npy("<i2", "(2, 2)", "abcdefgh", 8);
    uint64_t seed = 1;
    size_t refused = 0;
    for (int trial = 0; trial < 1000; trial++) {
        sample file = good;
        const char letters[] = "\0'\"(),:{}[09LUSf \xff";
        file.bytes[random_size(&seed, 0, file.size - 1)] =
            (unsigned char)letters[random_size(&seed, 0, sizeof letters - 1)];
        nn_array *array = NULL;
        nn_status status = nn_array_read(sample_path(&file, 0), &array);
        assert_true(status ? !array : nn_array_rows(array) == 2);
        refused += status != NN_OK;
        nn_array_destroy(array);
    }
    assert_true(refused > 500);
}

static void other_kinds_of_file_are_named(void **state) {
    (void)state;
    assert_refused(BYTES(""), NN_ERROR_FORMAT, "is empty");
    assert_refused(BYTES("a,b\n1,2\n"), NN_ERROR_FORMAT, "CSV");
    assert_refused(BYTES("PK\3\4...."), NN_ERROR_FORMAT, ".npz");
    assert_refused(BYTES("\x93NUMPY\4\0"), NN_ERROR_FORMAT, "version");
    assert_refused(IDX_PAIR("\x0A", "ab"), NN_ERROR_FORMAT, "0x0A");
    assert_refused(sample_npy("|O", "(1,)", "", 0), NN_ERROR_FORMAT, "pickle");
    assert_refused(sample_npy("<c8", "(1,)", "", 0), NN_ERROR_FORMAT, "complex");
    assert_refused(sample_npy("<M8[s]", "(1,)", "", 0), NN_ERROR_FORMAT, "'<M8[s]'");
    assert_refused(sample_npy_header(1, "{'descr': [('a', '<f4')]}"), NN_ERROR_FORMAT,
                   "structured");
    assert_refused(sample_npy_header(1, "{'descr': '<f4'}"), NN_ERROR_FORMAT, "lacks");
    assert_refused(sample_npy("<f4", "(0, 3)", "", 0), NN_ERROR_DATA, "no values");
}

static void misuse_and_missing_files_are_errors(void **state) {
    (void)state;
    nn_array *array = NULL;
    assert_fails(nn_array_read("/no/such/file", &array), NN_ERROR_IO, "/no/such/file");
    assert_fails(nn_array_read("/", &array), NN_ERROR_IO, "directory");
    assert_fails(nn_array_read(NULL, &array), NN_ERROR_ARGUMENT, "NULL");
    assert_fails(nn_array_read("file", NULL), NN_ERROR_ARGUMENT, "NULL");
    assert_int_equal(nn_array_rows(NULL) + nn_array_columns(NULL) + nn_array_rank(NULL), 0);
    assert_null(nn_array_numbers(NULL, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_idx_type_is_read),
        cmocka_unit_test(numbers_become_float32_only_if_that_is_exact),
        cmocka_unit_test(trailing_axes_become_columns),
        cmocka_unit_test(fortran_order_is_read_in_every_version_and_key_order),
        cmocka_unit_test(text_comes_as_utf8),
        cmocka_unit_test(gzip_members_are_joined),
        cmocka_unit_test(a_file_cut_anywhere_or_extended_is_refused),
        cmocka_unit_test(a_wrong_gzip_checksum_is_noticed),
        cmocka_unit_test(declared_sizes_cause_no_large_allocation),
        cmocka_unit_test(a_changed_header_gives_an_array_or_an_error),
        cmocka_unit_test(other_kinds_of_file_are_named),
        cmocka_unit_test(misuse_and_missing_files_are_errors),
    };
    return cmocka_run_group_tests(tests, NULL, remove_samples);
}
