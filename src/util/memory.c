#include "util/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Does nothing outside a build with the address sanitizer. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#endif

/* calloc gets large blocks already zeroed from the system, which aligned_alloc does not promise.
 * The byte before the aligned block says how far back calloc's block starts. */
void *ori_allocate(size_t count, size_t size) {
    size_t bytes;
    unsigned char *block = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX - ORI_CACHE_LINE) {
        block = calloc(1, bytes + ORI_CACHE_LINE);
    }
    if (!block) {
        ori_set_message("out of memory for %zu elements of %zu bytes", count, size);
        return NULL;
    }
    size_t shift = ORI_CACHE_LINE - (uintptr_t)block % ORI_CACHE_LINE;
    block[shift - 1] = (unsigned char)shift;
    ASAN_POISON_MEMORY_REGION(block + shift + bytes, ORI_CACHE_LINE - shift);
    return block + shift;
}

void ori_free(void *memory) {
    if (memory) {
        unsigned char *aligned = memory;
        free(aligned - aligned[-1]);
    }
}

void *ori_reserve(void *array, size_t *capacity, size_t count, size_t size) {
    if (count <= *capacity) {
        return array;
    }
    count = ori_max(count, 2 * *capacity);
    void *larger = ori_allocate(count, size);
    if (!larger) {
        return array;
    }
    if (array) {
        memcpy(larger, array, *capacity * size);
    }
    ori_free(array);
    *capacity = count;
    return larger;
}

nn_status ori_array_check(const ori_array *array, const char *name) {
    if (!array->data) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "%s is NULL", name);
    }
    if (array->type != NN_U8 && array->type != NN_F32 && array->type != NN_F64) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "%s: type %d is not NN_U8, NN_F32 or NN_F64", name,
                        (int)array->type);
    }
    if (array->rows == 0 || array->columns == 0) {
        return ORI_FAIL(NN_ERROR_SHAPE, "%s: %zu rows of %zu columns hold no values", name,
                        array->rows, array->columns);
    }
    if (array->stride < array->columns) {
        return ORI_FAIL(NN_ERROR_SHAPE, "%s: the stride %zu is less than the %zu columns", name,
                        array->stride, array->columns);
    }
    size_t extent;
    if (__builtin_mul_overflow(array->rows, array->stride, &extent) ||
        extent > PTRDIFF_MAX / sizeof(double)) {
        return ORI_FAIL(NN_ERROR_LIMIT, "%s: %zu rows at a stride of %zu cannot fit in memory",
                        name, array->rows, array->stride);
    }
    return NN_OK;
}

nn_status ori_row_check_finite(const ori_array *array, size_t row, size_t number,
                               const char *name) {
    for (size_t column = 0; column < array->columns; column++) {
        double value = ori_array_at(array, row, column);
        if (!isfinite(value)) {
            return ORI_FAIL(NN_ERROR_DATA, "%s: row %zu, column %zu is %s; values must be finite",
                            name, number, column, isnan(value) ? "NaN" : "infinite");
        }
    }
    return NN_OK;
}

nn_status ori_check_capacity(const void *output, size_t capacity, size_t rows, size_t columns) {
    if (!output) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "the output is NULL");
    }
    size_t needed;
    if (__builtin_mul_overflow(rows, columns, &needed) || needed > capacity) {
        return ORI_FAIL(NN_ERROR_ARGUMENT,
                        "the output has a capacity of %zu, too short for %zu x %zu values",
                        capacity, rows, columns);
    }
    return NN_OK;
}

nn_status ori_check_weights(const float *weights, size_t count, const char *name) {
    ORI_REQUIRE(weights);
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(weights[i]) || weights[i] < 0) {
            return ORI_FAIL(NN_ERROR_DATA, "the weight of %s %zu is %g; it must be 0 or more", name,
                            i, weights[i]);
        }
        any = any || isnormal(weights[i]);
    }
    return any ? NN_OK : ORI_FAIL(NN_ERROR_DATA, "every %s has a weight of 0", name);
}

nn_status ori_copy_weights(const float *weights, size_t count, const char *name, float **copy) {
    ORI_TRY(ori_check_weights(weights, count, name));
    float *made;
    ORI_TRY(ORI_NEW(made, count));
    memcpy(made, weights, count * sizeof *made);
    ori_free(*copy);
    *copy = made;
    return NN_OK;
}
