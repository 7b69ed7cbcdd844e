/* Loading, saving and describing hold no second copy of the weights. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "data/fixtures.h"

static constexpr size_t FILE_BYTES = sizeof(float) * 2 * 3000 * 3000; /* and a little more */
static constexpr size_t MAX_OVERHEAD = FILE_BYTES / 10;

static char description[1 << 14];

static size_t read_memory_status(const char *key) {
    FILE *status = fopen("/proc/self/status", "r");
    assert_non_null(status);
    size_t kibibytes = 0;
    for (char line[256]; fgets(line, sizeof line, status);) {
        if (strncmp(line, key, strlen(key)) == 0) {
            kibibytes = strtoul(line + strlen(key), nullptr, 10);
        }
    }
    fclose(status);
    assert_true(kibibytes > 0);
    return kibibytes * 1024;
}

/* It runs in a new process, whose peak resident size starts at its current one. */
static void check_peak_memory(void *) {
    size_t baseline = read_memory_status("VmRSS:");
    assert_ok(nn_model_describe_file("large", description, sizeof description, nullptr));
    assert_true(read_memory_status("VmHWM:") < baseline + MAX_OVERHEAD);
    nn_model *model;
    assert_ok(nn_model_load("large", &model));
    assert_ok(nn_model_save(model, "copy"));
    assert_true(read_memory_status("VmHWM:") < baseline + FILE_BYTES + MAX_OVERHEAD);
    nn_model_destroy(model);
}

static void write_large_model() {
    nn_model *model = fresh_model("input(3000) dense(3000) relu dense(3000)");
    assert_ok(nn_model_save(model, "large"));
    nn_model_destroy(model);
}

static void invert_byte(const char *path, long offset, int origin) {
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    assert_int_equal(fseek(file, offset, origin), 0);
    int byte = fgetc(file);
    assert_int_equal(fseek(file, -1, SEEK_CUR), 0);
    fputc(~byte, file);
    assert_int_equal(fclose(file), 0);
}

static void peak_memory_is_one_copy_of_the_weights(void **) {
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
    skip(); /* shadow memory counts as resident */
#endif
    write_large_model();
    assert_int_equal(run_in_child(check_peak_memory, nullptr), 0);
    assert_true(same_bytes(file_bytes("large"), file_bytes("copy")));
}

static void describing_a_large_file_checks_its_header_and_size(void **) {
    write_large_model();
    invert_byte("large", -4000, SEEK_END);
    assert_ok(nn_model_describe_file("large", description, sizeof description, nullptr));
    assert_non_null(strstr(description, "\"checksum_verified\":false"));
    nn_model *model;
    assert_fails(nn_model_load("large", &model), NN_ERROR_FORMAT, "checksum does not match");
    assert_null(model);
    assert_int_equal(truncate("large", FILE_BYTES), 0);
    assert_fails(nn_model_describe_file("large", nullptr, 0, nullptr), NN_ERROR_FORMAT,
                 "cut short");
}

static void describing_a_small_file_verifies_its_checksum(void **) {
    sample rows = sample_of_classes(1, 50, 4, 3);
    nn_model *model = fitted_model("input(4) dense(3) softmax", rows.data, "epochs=1");
    assert_ok(nn_model_set_encoding(model, "mine"));
    assert_ok(nn_model_save(model, "small"));
    static char expected[sizeof description];
    size_t size;
    assert_ok(nn_model_describe(model, expected, sizeof expected, &size));
    assert_ok(nn_model_describe_file("small", description, sizeof description, nullptr));
    size_t members_size = size - sizeof "}";
    assert_memory_equal(description, expected, members_size);
    assert_string_equal(description + members_size,
                        ",\"encoding\":\"mine\",\"checksum_verified\":true}");
    invert_byte("small", -4, SEEK_END);
    assert_fails(nn_model_describe_file("small", nullptr, 0, nullptr), NN_ERROR_FORMAT,
                 "checksum does not match");
    nn_model_destroy(model);
    sample_free(&rows);
}

/* Before the read with this number, the file "model" is overwritten in place, as cp does. */
static size_t overwritten_read;
static size_t read_count;
static blob replacement;

typeof(pread64) __wrap_pread64, __real_pread64;

ssize_t __wrap_pread64(int file, void *bytes, size_t size, off64_t offset) {
    read_count++;
    if (read_count == overwritten_read) {
        FILE *stream = fopen("model", "r+b");
        assert_non_null(stream);
        assert_int_equal(fwrite(replacement.bytes, 1, replacement.size, stream), replacement.size);
        assert_int_equal(fclose(stream), 0);
    }
    return __real_pread64(file, bytes, size, offset);
}

static void a_file_overwritten_during_a_load_gives_no_mixed_model(void **) {
    nn_model *models[2];
    for (size_t i = 0; i < COUNT(models); i++) {
        assert_ok(nn_model_create("input(300) dense(300) dense(3)", i, &models[i]));
    }
    replacement = model_bytes(models[1]);
    size_t refusal_count = 0;
    for (size_t read_number = 1; read_number < 12; read_number++) {
        assert_ok(nn_model_save(models[0], "model"));
        overwritten_read = read_count + read_number;
        nn_model *loaded;
        nn_status status = nn_model_load("model", &loaded);
        overwritten_read = 0;
        if (status) {
            assert_fails(status, NN_ERROR_FORMAT, "checksum does not match");
            refusal_count++;
        } else {
            assert_true(weight_distance(loaded, models[0]) == 0 ||
                        weight_distance(loaded, models[1]) == 0);
        }
        nn_model_destroy(loaded);
    }
    assert_true(refusal_count >= 3);
    free(replacement.bytes);
    nn_model_destroy(models[0]);
    nn_model_destroy(models[1]);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peak_memory_is_one_copy_of_the_weights),
        cmocka_unit_test(describing_a_large_file_checks_its_header_and_size),
        cmocka_unit_test(a_file_overwritten_during_a_load_gives_no_mixed_model),
        cmocka_unit_test(describing_a_small_file_verifies_its_checksum),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
