/* An array, and the steps from a file to it: a format's header gives a layout, and the elements
 * are then decoded in the same way for every format. */
#ifndef ORIGANN_READ_ARRAY_H
#define ORIGANN_READ_ARRAY_H

#include <origann/read.h>

#include "shard.h"
#include "source.h"

enum {
    ORI_ARRAY_MAX_RANK = 64, /* as in NumPy */
    ORI_SIGNATURE_BYTES = 4
};

/* The values are NumPy's letters. */
typedef enum ori_element_kind {
    ORI_ELEMENT_BOOLEAN = 'b',
    ORI_ELEMENT_UNSIGNED = 'u',
    ORI_ELEMENT_SIGNED = 'i',
    ORI_ELEMENT_FLOAT = 'f',
    ORI_ELEMENT_BYTES = 'S',
    ORI_ELEMENT_UNICODE = 'U' /* four bytes for each character */
} ori_element_kind;

/* How the elements lie in the file. */
typedef struct ori_array_layout {
    ori_element_kind kind;
    size_t element_bytes;
    bool big_endian;
    bool first_axis_fastest; /* Fortran's order */
    size_t rank;
    size_t shape[ORI_ARRAY_MAX_RANK];
} ori_array_layout;

struct nn_array {
    ori_array_layout layout;
    size_t rows;
    size_t columns;
    unsigned char *elements; /* as in the file, until they are decoded */
    nn_type type;
    size_t text_stride; /* bytes from one string to the next, or 0 for numbers */
    bool image;         /* it came from a PNG file */
    bool rounded;       /* it has integers past 2^53, which a double may not tell apart */
};

/* Each format reads the rest of its header, after a signature that it matched. */
bool ori_idx_matches(const unsigned char *signature);
nn_status ori_idx_read_header(ori_source *source, const unsigned char *signature,
                              ori_array_layout *layout);
bool ori_npy_matches(const unsigned char *signature);
nn_status ori_npy_read_header(ori_source *source, ori_array_layout *layout);

/* A PNG image has no such layout: this reads and decodes all that follows the signature. */
bool ori_png_matches(const unsigned char *signature);
nn_status ori_png_read(ori_source *source, nn_array *array);

/* Reads the header, and counts the rows and columns. Of a PNG image it reads everything. */
nn_status ori_array_read_start(ori_source *source, nn_array *array);

static inline bool ori_array_is_row_major(const nn_array *array) {
    return !array->layout.first_axis_fastest || array->columns == 1;
}

nn_status ori_array_make_row_major(nn_array *array, const char *path);

/* The narrowest type that holds every value that the layout allows, but for integers past 2^53. */
nn_type ori_type_for(const ori_array_layout *layout);

static inline size_t ori_bytes_of_type(nn_type type) {
    return type == NN_U8 ? 1 : type == NN_F32 ? sizeof(float) : sizeof(double);
}

/* Whether the elements are of that type already. */
bool ori_layout_is_native(const ori_array_layout *layout);

/* Writes `count` elements, which need no alignment, as that type. */
void ori_convert(const ori_array_layout *layout, const unsigned char *elements, size_t count,
                 void *numbers);

nn_status ori_check_numeric(const ori_array_layout *layout, const char *path);

/* `elements` holds the rows of `own`, as `layout` says. */
nn_status ori_check_finite(const ori_array_layout *layout, const unsigned char *elements,
                           ori_shard own, size_t columns, const char *path);

/* Gives a data set the shape of the array's rows. */
nn_status ori_dataset_take_shape(nn_dataset *data, const nn_array *array);

/* Turns the file's elements into row-major numbers or strings of this machine. */
nn_status ori_array_decode(nn_array *array, const char *path);

static inline uint64_t ori_load_unsigned(const unsigned char *bytes, size_t size, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value |= (uint64_t)bytes[i] << (8 * (big_endian ? size - 1 - i : i));
    }
    return value;
}

#endif
