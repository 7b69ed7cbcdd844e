/* Memory, reference counts, and checks on the sizes of the caller's arrays. */
#ifndef ORI_UTIL_MEMORY_H
#define ORI_UTIL_MEMORY_H

#include <stdatomic.h>

#include "util/status.h"

#define ORI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
    ORI_CACHE_LINE = 64,
    ORI_MAX_RANK = 6 /* axes of one example */
};

/* Zeroed memory that starts on a cache line, or NULL with the message set. The untouched pages of
 * a large block cost nothing, which buffers that are seldom used rely on. */
void *ori_allocate(size_t count, size_t size) __attribute__((malloc));
void ori_free(void *memory);

/* Points `pointer` at `count` new elements, and yields a status. */
#define ORI_NEW(pointer, count)                                                                    \
    (((pointer) = ori_allocate(count, sizeof *(pointer))) ? NN_OK : NN_ERROR_MEMORY)

/* Grows an array from ori_allocate to `count` elements or more, at least doubling `*capacity`. New
 * elements are zeroed. Returns the array, which is unchanged if memory runs out. */
void *ori_reserve(void *array, size_t *capacity, size_t count, size_t size);

#define ORI_RESERVE(pointer, capacity, count)                                                      \
    ((pointer) = ori_reserve(pointer, capacity, count, sizeof *(pointer)),                         \
     *(capacity) >= (count) ? NN_OK : NN_ERROR_MEMORY)

/* Counts the references beyond the first, so that zeroed memory holds one. */
typedef atomic_size_t ori_references;

static inline void ori_retain(const ori_references *references) {
    atomic_fetch_add((ori_references *)references, 1);
}

/* True if that was the last reference. */
static inline bool ori_release(ori_references *references) {
    return atomic_fetch_sub(references, 1) == 0;
}

static inline size_t ori_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t ori_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* a / b, rounded up. */
static inline size_t ori_divide_round_up(size_t a, size_t b) {
    return a / b + (a % b != 0);
}

/* A matrix of the caller's, in the caller's type. */
typedef struct ori_array {
    const void *data;
    nn_type type;
    size_t rows, columns, stride;
} ori_array;

static inline bool ori_is_integer_type(nn_type type) {
    return type == NN_I32 || type == NN_I64;
}

static inline size_t ori_type_size(nn_type type) {
    return type == NN_U8 ? 1 : type == NN_F32 || type == NN_I32 ? 4 : 8;
}

static inline const void *ori_array_row(const ori_array *array, size_t row) {
    return (const char *)array->data + row * array->stride * ori_type_size(array->type);
}

/* At most `count` of the array's columns, from `first`. */
static inline ori_array ori_array_columns(const ori_array *array, size_t first, size_t count) {
    return (ori_array){(const char *)array->data + first * ori_type_size(array->type), array->type,
                       array->rows, ori_min(count, array->columns - first), array->stride};
}

/* The row at `place` of an order of rows, where NULL is the rows' own order. */
static inline size_t ori_row_at(const uint32_t *order, size_t place) {
    return order ? order[place] : place;
}

static inline double ori_array_at(const ori_array *array, size_t row, size_t column) {
    const void *values = ori_array_row(array, row);
    return array->type == NN_U8    ? (double)((const uint8_t *)values)[column]
           : array->type == NN_F32 ? (double)((const float *)values)[column]
           : array->type == NN_F64 ? ((const double *)values)[column]
           : array->type == NN_I32 ? (double)((const int32_t *)values)[column]
                                   : (double)((const int64_t *)values)[column];
}

/* The array exists, has a known type and some rows, and its extent does not wrap. */
nn_status ori_array_check(const ori_array *array, const char *name);

/* Names the first value of a row that is NaN or infinite. The caller knows that row as `number`. */
nn_status ori_row_check_finite(const ori_array *array, size_t row, size_t number, const char *name);

static inline nn_status ori_array_check_finite(const ori_array *array, size_t row,
                                               const char *name) {
    return ori_row_check_finite(array, row, row, name);
}

/* An output exists and has room for rows x columns elements. */
nn_status ori_check_capacity(const void *output, size_t capacity, size_t rows, size_t columns);

/* Weights exist, are finite and not negative, and are not all zero. */
nn_status ori_check_weights(const float *weights, size_t count, const char *name);

/* Checks weights, and replaces `*copy` by a copy of them. */
nn_status ori_copy_weights(const float *weights, size_t count, const char *name, float **copy);

#endif
