#include <string.h>

#include <png.h>
#include <zlib.h>

#include "samples.h"

enum {
    HEADER_CHUNK_AT = 12, /* its name, which the width and the height follow */
    HEADER_CHUNK_BYTES = 17
};

static const unsigned char pixels[] = {0, 1, 127, 128, 254, 255};

static sample grey_png(unsigned width, unsigned height) {
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_GRAY};
    sample file = {0};
    png_alloc_size_t size = sizeof file.bytes;
    assert_true(png_image_write_to_memory(&image, file.bytes, &size, 0, pixels, 0, NULL));
    file.size = size;
    return file;
}

static sample png_declaring(unsigned width, unsigned height) {
    sample file = grey_png(3, 2);
    unsigned char *header = file.bytes + HEADER_CHUNK_AT;
    png_save_uint_32(header + 4, width);
    png_save_uint_32(header + 8, height);
    png_save_uint_32(header + HEADER_CHUNK_BYTES,
                     (png_uint_32)crc32(0, header, HEADER_CHUNK_BYTES));
    return file;
}

static void assert_image_refused(sample file, nn_status status, const char *words) {
    nn_array *image = NULL;
    assert_fails(nn_array_read(sample_path(&file, 0), &image), status, words);
    assert_null(image);
}

static void an_image_is_height_rows_of_width_bytes(void **state) {
    (void)state;
    sample file = grey_png(3, 2);
    nn_array *image = NULL;
    assert_ok(nn_array_read(sample_path(&file, 0), &image));
    assert_int_equal(nn_array_rank(image), 2);
    assert_int_equal(nn_array_rows(image), 2);
    assert_int_equal(nn_array_columns(image), 3);
    nn_type type = NN_F32;
    assert_memory_equal(nn_array_numbers(image, &type), pixels, sizeof pixels);
    assert_int_equal(type, NN_U8);
    nn_array_destroy(image);
}

static void an_image_is_one_row_of_a_data_set(void **state) {
    (void)state;
    sample file = grey_png(3, 2);
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_read(sample_path(&file, 0), NULL, NN_GOAL_AUTO, &data));
    assert_int_equal(nn_dataset_rows(data), 1);
    assert_int_equal(nn_dataset_columns(data), 6);
    assert_true(nn_dataset_size(data, 0) == 2 && nn_dataset_size(data, 1) == 3);
    nn_dataset_destroy(data);
}

static void an_image_cut_anywhere_is_refused(void **state) {
    (void)state;
    sample file = grey_png(3, 2);
    while (--file.size >= 4) {
        assert_image_refused(file, NN_ERROR_FORMAT, "cut short");
    }
}

static void a_changed_byte_is_refused_or_leaves_the_pixels_alone(void **state) {
    (void)state;
    const sample whole = grey_png(3, 2);
    for (size_t i = 0; i < whole.size; i++) {
        sample file = whole;
        file.bytes[i] ^= 0x10;
        nn_array *image = NULL;
        nn_status status = nn_array_read(sample_path(&file, 0), &image);
        if (status) {
            assert_int_equal(status, NN_ERROR_FORMAT);
        } else {
            assert_memory_equal(nn_array_numbers(image, NULL), pixels, sizeof pixels);
        }
        nn_array_destroy(image);
    }
}

static void declared_pixels_cause_no_large_allocation(void **state) {
    (void)state;
    largest_allocation = 0;
    assert_image_refused(png_declaring(8193, 8192), NN_ERROR_LIMIT, "8193 x 8192 pixels");
    assert_image_refused(png_declaring(65536, 65536), NN_ERROR_LIMIT, "67108864");
    assert_image_refused(png_declaring(8192, 8192), NN_ERROR_FORMAT, "cannot hold");
    assert_image_refused(png_declaring(3, 3), NN_ERROR_FORMAT, "damaged PNG");
    assert_true(largest_allocation < 1 << 20);
}

static void any_failed_allocation_is_reported(void **state) {
    (void)state;
    sample file = grey_png(3, 2);
    const char *const paths[] = {sample_path(&file, 0), sample_path(&file, 1)};
    nn_dataset *data = NULL;
    for (long allowed = 0; !data; allowed++) {
        allocations_before_failure = allowed;
        nn_status status = nn_dataset_read_images(paths, 2, &data);
        allocations_before_failure = -1;
        assert_int_equal(status, data ? NN_OK : NN_ERROR_MEMORY);
    }
    assert_int_equal(nn_dataset_rows(data), 2);
    nn_dataset_destroy(data);
}

static void misuse_of_images_and_folders_is_an_error(void **state) {
    (void)state;
    sample wide = grey_png(3, 2);
    sample tall = grey_png(2, 3);
    const char *const paths[] = {sample_path(&wide, 0), sample_path(&tall, 1), NULL};
    nn_dataset *data = NULL;
    assert_fails(nn_dataset_read_images(paths, 2, &data), NN_ERROR_SHAPE, "is 2 x 3 pixels");
    assert_fails(nn_dataset_read_images(paths + 1, 2, &data), NN_ERROR_ARGUMENT, "NULL");
    assert_fails(nn_dataset_read_images(paths, 0, &data), NN_ERROR_ARGUMENT, "count is 0");
    assert_fails(nn_dataset_read(".", paths[0], NN_GOAL_AUTO, &data), NN_ERROR_ARGUMENT, "folder");
    assert_null(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_image_is_height_rows_of_width_bytes),
        cmocka_unit_test(an_image_is_one_row_of_a_data_set),
        cmocka_unit_test(an_image_cut_anywhere_is_refused),
        cmocka_unit_test(a_changed_byte_is_refused_or_leaves_the_pixels_alone),
        cmocka_unit_test(declared_pixels_cause_no_large_allocation),
        cmocka_unit_test(any_failed_allocation_is_reported),
        cmocka_unit_test(misuse_of_images_and_folders_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, remove_samples);
}
