/* Data sets whose rows stay in their file, and shares of a file's rows. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "array.h"
#include "failure.h"
#include "shard.h"

/* docs/scale.md states these for users. */
enum {
    LARGE_FILE_BYTES = 256 * 1000 * 1000,
    BLOCK_BYTES = 512 * 1000,
    CONVERTED_AT_ONCE_BYTES = 16 * 1000 * 1000
};

typedef struct holding {
    nn_array array; /* of the whole file; its elements, if any, are the share's */
    ori_mapping mapping;
    ori_shard own;
    const unsigned char *start; /* of the share's rows, as they are in the file */
} holding;

static void release(void *owner) {
    holding *held = owner;
    if (held->mapping.start) {
        munmap(held->mapping.start, held->mapping.size);
    }
    free(held->array.elements);
    free(held);
}

static size_t row_bytes(const nn_array *array) {
    return array->columns * array->layout.element_bytes;
}

static size_t converted_row_bytes(const nn_array *array) {
    return array->columns * ori_bytes_of_type(array->type);
}

static int convert_rows(const size_t *rows, size_t count, void *inputs, void *user) {
    const holding *held = user;
    const nn_array *array = &held->array;
    for (size_t i = 0; i < count; i++) {
        ori_convert(&array->layout, held->start + rows[i] * row_bytes(array), array->columns,
                    (unsigned char *)inputs + i * converted_row_bytes(array));
    }
    return 0;
}

static nn_status convert_at_once(holding *held, const char *path) {
    nn_array *array = &held->array;
    unsigned char *converted = calloc(held->own.rows, converted_row_bytes(array));
    if (!converted) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    ori_convert(&array->layout, held->start, held->own.rows * array->columns, converted);
    free(array->elements);
    held->start = array->elements = converted;
    return NN_OK;
}

static nn_status read_share(ori_source *source, holding *held) {
    nn_array *array = &held->array;
    size_t size = array->rows * row_bytes(array);
    size_t first = held->own.first * row_bytes(array);
    size_t count = held->own.rows * row_bytes(array);
    if (ori_array_is_row_major(array)) {
        ORI_TRY(ori_source_map_rest(source, size, &held->mapping));
        if (!held->mapping.start) {
            ORI_TRY(ori_source_read_part(source, size, first, count, &array->elements));
        }
        held->start = held->mapping.start ? held->mapping.rest + first : array->elements;
        return NN_OK;
    }
    ORI_TRY(ori_source_read_part(source, size, 0, size, &array->elements));
    ORI_TRY(ori_array_make_row_major(array, ori_source_path(source)));
    memmove(array->elements, array->elements + first, count);
    unsigned char *shrunk = realloc(array->elements, count);
    held->start = array->elements = shrunk ? shrunk : array->elements;
    return NN_OK;
}

/* Sets `*filled` if the rows are to be converted as they are needed. */
static nn_status hold_share(ori_source *source, size_t share, size_t shares, holding *held,
                            bool *filled) {
    const char *path = ori_source_path(source);
    nn_array *array = &held->array;
    ORI_TRY(ori_array_read_start(source, array));
    size_t rows = array->image ? 1 : array->rows;
    if (rows < shares) {
        return ORI_FAIL_IN(NN_ERROR_DATA, path, "has too few rows for %zu shares: %zu", shares,
                           rows);
    }
    held->own = ori_get_shard(rows, share, shares);
    if (array->image) {
        array->columns *= array->rows;
        array->rows = 1;
        held->start = array->elements;
        return NN_OK;
    }
    ORI_TRY(ori_check_numeric(&array->layout, path));
    array->type = ori_type_for(&array->layout);
    ORI_TRY(read_share(source, held));
    ORI_TRY(ori_check_finite(&array->layout, held->start, held->own, array->columns, path));
    if (ori_layout_is_native(&array->layout) &&
        (uintptr_t)held->start % array->layout.element_bytes == 0) {
        return NN_OK;
    }
    *filled =
        held->mapping.start && array->rows * converted_row_bytes(array) > CONVERTED_AT_ONCE_BYTES;
    return *filled ? NN_OK : convert_at_once(held, path);
}

static nn_status map_file(ori_source *source, size_t share, size_t shares, nn_dataset **data) {
    const char *path = ori_source_path(source);
    holding *held = calloc(1, sizeof *held);
    if (!held) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    const nn_array *array = &held->array;
    bool filled = false;
    nn_status status = hold_share(source, share, shares, held, &filled);
    if (!status) {
        status = filled ? nn_dataset_from_callback(convert_rows, array->type, held->own.rows,
                                                   array->columns, release, held, data)
                        : nn_dataset_wrap(held->start, array->type, held->own.rows, array->columns,
                                          array->columns, release, held, data);
        status = ori_prefix_path(status, path);
    }
    if (status) {
        release(held);
        return status;
    }
    ORI_TRY(ori_dataset_take_shape(*data, array));
    return array->rows * row_bytes(array) > LARGE_FILE_BYTES
               ? nn_dataset_set_block(*data, 1 + BLOCK_BYTES / row_bytes(array))
               : NN_OK;
}

nn_status nn_dataset_map(const char *path, size_t share, size_t shares, nn_dataset **data) {
    ORI_REQUIRE_RESULT(data);
    ORI_REQUIRE(path);
    ORI_TRY(ori_check_shard(share, shares, __func__));
    ori_source *source = nullptr;
    ORI_TRY(ori_source_open(path, &source));
    nn_status status = map_file(source, share, shares, data);
    ori_source_close(source);
    if (status) {
        nn_dataset_destroy(*data);
        *data = nullptr;
    }
    return status;
}
