/* .npy: "\x93NUMPY", a version, the header's length, then a Python dictionary such as
 *     {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }
 * The take_ functions move a cursor past what they accept. */
#include <string.h>

#include "array.h"
#include "failure.h"

enum {
    LONGEST_HEADER = 10000, /* numpy.load's own limit */
    LONGEST_STRING = 32
};

typedef struct header {
    char type[LONGEST_STRING];
    bool structured;
    bool has_order;
    bool has_shape;
} header;

static void skip_spaces(const char **cursor) {
    *cursor += strspn(*cursor, " \t\r\n");
}

static bool take(const char **cursor, const char *token) {
    skip_spaces(cursor);
    size_t length = strlen(token);
    if (strncmp(*cursor, token, length) != 0) {
        return false;
    }
    *cursor += length;
    return true;
}

static bool take_string(const char **cursor, char string[LONGEST_STRING]) {
    if (!take(cursor, "'") && !take(cursor, "\"")) {
        return false;
    }
    const char *end = strchr(*cursor, (*cursor)[-1]);
    if (!end || end - *cursor >= LONGEST_STRING) {
        return false;
    }
    memcpy(string, *cursor, (size_t)(end - *cursor));
    string[end - *cursor] = '\0';
    *cursor = end + 1;
    return true;
}

/* A number too large to hold becomes SIZE_MAX, which the check of the whole size refuses. */
static bool take_size(const char **cursor, size_t *size) {
    skip_spaces(cursor);
    size_t digits = strspn(*cursor, "0123456789");
    *size = 0;
    for (size_t i = 0; i < digits; i++) {
        *size = *size >= SIZE_MAX / 10 ? SIZE_MAX : *size * 10 + (size_t)((*cursor)[i] - '0');
    }
    *cursor += digits;
    return digits > 0;
}

static bool take_shape(const char **cursor, ori_array_layout *layout) {
    if (!take(cursor, "(")) {
        return false;
    }
    layout->rank = 0;
    while (!take(cursor, ")")) {
        size_t size = 0;
        if (!take_size(cursor, &size) || ++layout->rank > ORI_ARRAY_MAX_RANK) {
            return false;
        }
        layout->shape[layout->rank - 1] = size;
        take(cursor, "L"); /* Python 2's long integers */
        if (!take(cursor, ",")) {
            return take(cursor, ")");
        }
    }
    return true;
}

static bool take_entry(const char **cursor, header *found, ori_array_layout *layout) {
    char key[LONGEST_STRING];
    if (!take_string(cursor, key) || !take(cursor, ":")) {
        return false;
    }
    if (strcmp(key, "descr") == 0) {
        found->structured = take(cursor, "[");
        return !found->structured && take_string(cursor, found->type);
    }
    if (strcmp(key, "fortran_order") == 0) {
        found->has_order = true;
        layout->first_axis_fastest = take(cursor, "True");
        return layout->first_axis_fastest || take(cursor, "False");
    }
    found->has_shape = true;
    return strcmp(key, "shape") == 0 && take_shape(cursor, layout);
}

static bool take_dictionary(const char **cursor, header *found, ori_array_layout *layout) {
    if (!take(cursor, "{")) {
        return false;
    }
    while (!take(cursor, "}")) {
        if (!take_entry(cursor, found, layout)) {
            return false;
        }
        if (!take(cursor, ",")) {
            return take(cursor, "}");
        }
    }
    return true;
}

static bool is_supported(char kind, size_t size) {
    switch (kind) {
    case ORI_ELEMENT_BOOLEAN:
        return size == 1;
    case ORI_ELEMENT_UNSIGNED:
    case ORI_ELEMENT_SIGNED:
        return size == 1 || size == 2 || size == 4 || size == 8;
    case ORI_ELEMENT_FLOAT:
        return size == 2 || size == 4 || size == 8;
    case ORI_ELEMENT_BYTES:
    case ORI_ELEMENT_UNICODE:
        return size > 0 && size <= SIZE_MAX / 4;
    default:
        return false;
    }
}

static nn_status refuse_type(const char *path, const char *type, char kind) {
    if (kind == 'O') {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, path,
                           "holds Python objects, which are pickles: "
                           "save array.astype(float) or array.astype(str)");
    }
    if (kind == 'c') {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, path,
                           "holds complex numbers: save their real and imaginary parts as columns");
    }
    return ORI_FAIL_IN(NN_ERROR_FORMAT, path,
                       "holds the NumPy type '%s', which cannot be read: save array.astype(float)",
                       type);
}

/* A type is a byte order, a letter and a size, as in "<f8". */
static nn_status parse_type(const char *path, const char *type, ori_array_layout *layout) {
    const char *cursor = type + (strchr("<>|=", type[0]) ? 1 : 0);
    char kind = *cursor;
    cursor += kind ? 1 : 0;
    size_t size = 0;
    if (!take_size(&cursor, &size) || *cursor || !is_supported(kind, size)) {
        return refuse_type(path, type, kind);
    }
    layout->kind = (ori_element_kind)kind;
    layout->element_bytes = kind == ORI_ELEMENT_UNICODE ? 4 * size : size;
    layout->big_endian =
        type[0] == '>' || (type[0] != '<' && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    return NN_OK;
}

static nn_status parse_header(const char *path, const char *text, size_t length,
                              ori_array_layout *layout) {
    header found = {};
    const char *cursor = text;
    bool parsed = take_dictionary(&cursor, &found, layout);
    skip_spaces(&cursor);
    if (found.structured) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, path,
                           "holds a structured array, with named fields: save what "
                           "numpy.lib.recfunctions.structured_to_unstructured makes of it");
    }
    if (layout->rank > ORI_ARRAY_MAX_RANK) {
        return ORI_FAIL_IN(NN_ERROR_LIMIT, path, "declares more than the limit of %d axes",
                           ORI_ARRAY_MAX_RANK);
    }
    if (!parsed || cursor != text + length) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, path, "the .npy header is damaged at \"%.20s\"",
                           cursor);
    }
    if (!found.type[0] || !found.has_order || !found.has_shape) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, path,
                           "the .npy header lacks one of descr, fortran_order and shape");
    }
    return parse_type(path, found.type, layout);
}

static nn_status read_header_length(ori_source *source, size_t *length) {
    unsigned char bytes[4];
    nn_status status = ori_source_read_header(source, bytes, sizeof bytes);
    if (status) {
        return status;
    }
    if (memcmp(bytes, "PY", 2) != 0 || bytes[2] < 1 || bytes[2] > 3 || bytes[3] != 0) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, ori_source_path(source),
                           "is not a .npy file of version 1.0, 2.0 or 3.0");
    }
    size_t width = bytes[2] == 1 ? 2 : 4;
    status = ori_source_read_header(source, bytes, width);
    *length = (size_t)ori_load_unsigned(bytes, width, false);
    if (!status && *length > LONGEST_HEADER) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, ori_source_path(source),
                           "declares a .npy header of %zu bytes, and the limit is %d: "
                           "it is damaged, or holds a structured array",
                           *length, LONGEST_HEADER);
    }
    return status;
}

bool ori_npy_matches(const unsigned char *signature) {
    return memcmp(signature, "\x93NUM", ORI_SIGNATURE_BYTES) == 0;
}

nn_status ori_npy_read_header(ori_source *source, ori_array_layout *layout) {
    char text[LONGEST_HEADER + 1] = {};
    size_t length = 0;
    nn_status status = read_header_length(source, &length);
    if (!status) {
        status = ori_source_read_header(source, text, length);
    }
    return status ? status : parse_header(ori_source_path(source), text, length, layout);
}
