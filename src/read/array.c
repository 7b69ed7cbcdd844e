#include "array.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <origann/table.h>

#include "failure.h"
#include "formats.h"

static bool looks_like_text(const unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < ' ')) {
            return false;
        }
    }
    return true;
}

/* Reads on from the signature, for the formats that need more to be told apart. */
static const ori_foreign_format *identify_format(ori_source *source, const unsigned char *signature,
                                                 size_t size) {
    char bytes[ORI_FORMAT_PREFIX_BYTES];
    memcpy(bytes, signature, size);
    size_t more = 0;
    if (ori_source_read(source, bytes + size, sizeof bytes - size, &more)) {
        return nullptr;
    }
    const ori_foreign_format *format = ori_identify_binary_format(bytes, size + more);
    return format ? format : ori_identify_text_format(bytes, size + more);
}

static const char *describe_other_format(ori_source *source, const unsigned char *signature,
                                         size_t size) {
    if (size == 0) {
        return "is empty";
    }
    const ori_foreign_format *format = identify_format(source, signature, size);
    if (format) {
        return format->advice;
    }
    if (looks_like_text(signature, size)) {
        return "looks like text, such as CSV, where an IDX, .npy or PNG file is needed: "
               "a table holds its labels in a column, and is read as a table";
    }
    return "is not an IDX, .npy or PNG file";
}

static nn_status read_layout(ori_source *source, const unsigned char *signature, size_t size,
                             ori_array_layout *layout) {
    if (ori_npy_matches(signature)) {
        return ori_npy_read_header(source, layout);
    }
    if (ori_idx_matches(signature)) {
        return ori_idx_read_header(source, signature, layout);
    }
    return ORI_FAIL_IN(NN_ERROR_FORMAT, ori_source_path(source), "%s",
                       describe_other_format(source, signature, size));
}

static nn_status count_elements(nn_array *array, const char *path) {
    const ori_array_layout *layout = &array->layout;
    /* Decoding makes an element at most four times as large. */
    size_t capacity = SIZE_MAX / 4 / layout->element_bytes;
    array->rows = array->columns = 1;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        size_t size = layout->shape[axis];
        if (size == 0) {
            return ORI_FAIL_IN(NN_ERROR_DATA, path, "holds no values: axis %zu has size 0", axis);
        }
        if (size > capacity) {
            return ORI_FAIL_IN(NN_ERROR_LIMIT, path,
                               "its header declares more values than any memory can hold");
        }
        capacity /= size;
        *(axis == 0 ? &array->rows : &array->columns) *= size;
    }
    return NN_OK;
}

nn_status ori_array_read_start(ori_source *source, nn_array *array) {
    const char *path = ori_source_path(source);
    unsigned char signature[ORI_SIGNATURE_BYTES] = {};
    size_t signature_size = 0;
    nn_status status = ori_source_read(source, signature, sizeof signature, &signature_size);
    if (status) {
        return status;
    }
    if (ori_png_matches(signature)) {
        return ori_png_read(source, array);
    }
    ORI_TRY(read_layout(source, signature, signature_size, &array->layout));
    return count_elements(array, path);
}

static nn_status read_content(ori_source *source, nn_array *array) {
    ORI_TRY(ori_array_read_start(source, array));
    if (array->image) {
        return NN_OK;
    }
    size_t size = array->rows * array->columns * array->layout.element_bytes;
    ORI_TRY(ori_source_read_part(source, size, 0, size, &array->elements));
    return ori_array_decode(array, ori_source_path(source));
}

static nn_status read_array(const char *path, nn_array *array) {
    ori_source *source = nullptr;
    nn_status status = ori_source_open(path, &source);
    if (!status) {
        status = read_content(source, array);
        ori_source_close(source);
    }
    return status;
}

nn_status nn_array_read(const char *path, nn_array **array) {
    if (array) {
        *array = nullptr;
    }
    if (!path || !array) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, "nn_array_read", "path or array is NULL");
    }
    nn_array *result = calloc(1, sizeof *result);
    nn_status status = result ? read_array(path, result) : ORI_OUT_OF_MEMORY_IN(path);
    if (status) {
        nn_array_destroy(result);
        return status;
    }
    *array = result;
    return NN_OK;
}

static bool is_named_as_array(const char *path) {
    static const char *const endings[] = {".idx", ".npy", ".png", "-ubyte"};
    for (size_t i = 0; i < sizeof endings / sizeof endings[0]; i++) {
        const char *found = strstr(path, endings[i]);
        const char *rest = found ? found + strlen(endings[i]) : nullptr;
        if (rest && (!*rest || strcmp(rest, ".gz") == 0)) {
            return true;
        }
    }
    return false;
}

int nn_path_is_table(const char *path) {
    struct stat entry;
    if (!path || strcmp(path, "-") == 0) {
        return path != nullptr;
    }
    if (stat(path, &entry) != 0 || S_ISDIR(entry.st_mode)) {
        return 0;
    }
    if (!S_ISREG(entry.st_mode)) {
        return !is_named_as_array(path);
    }
    ori_source *source = nullptr;
    if (ori_source_open(path, &source)) {
        return 0;
    }
    unsigned char signature[ORI_SIGNATURE_BYTES] = {};
    size_t size = 0;
    nn_status status = ori_source_read(source, signature, sizeof signature, &size);
    const ori_foreign_format *format = status ? nullptr : identify_format(source, signature, size);
    ori_source_close(source);
    if (!status && size == 0) {
        return !is_named_as_array(path);
    }
    return !status && (!format || format->holds_table) && !ori_png_matches(signature) &&
           !ori_npy_matches(signature) && !ori_idx_matches(signature);
}

void nn_array_destroy(nn_array *array) {
    if (array) {
        free(array->elements);
        free(array);
    }
}

size_t nn_array_rows(const nn_array *array) {
    return array ? array->rows : 0;
}

size_t nn_array_columns(const nn_array *array) {
    return array ? array->columns : 0;
}

size_t nn_array_rank(const nn_array *array) {
    return array ? array->layout.rank : 0;
}

size_t nn_array_size(const nn_array *array, size_t axis) {
    return array && axis < array->layout.rank ? array->layout.shape[axis] : 0;
}

const void *nn_array_numbers(const nn_array *array, nn_type *type) {
    if (!array || array->text_stride) {
        return nullptr;
    }
    if (type) {
        *type = array->type;
    }
    return array->elements;
}

const char *nn_array_text(const nn_array *array, size_t row, size_t column) {
    if (!array || !array->text_stride || row >= array->rows || column >= array->columns) {
        return nullptr;
    }
    return (const char *)array->elements + (row * array->columns + column) * array->text_stride;
}
