/* From the elements of a file to those of an nn_array: order, byte order, type and encoding. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "failure.h"

static void replace_elements(nn_array *array, unsigned char *elements) {
    free(array->elements);
    array->elements = elements;
}

nn_status ori_array_make_row_major(nn_array *array, const char *path) {
    const ori_array_layout *layout = &array->layout;
    size_t count = array->rows * array->columns;
    size_t size = layout->element_bytes;
    unsigned char *ordered = malloc(count * size);
    if (!ordered) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    /* In the file a column's rows are adjacent, and its place has the axes reversed. */
    for (size_t column = 0; column < array->columns; column++) {
        size_t position = 0;
        size_t rest = column;
        for (size_t axis = layout->rank - 1; axis > 0; axis--) {
            position = position * layout->shape[axis] + rest % layout->shape[axis];
            rest /= layout->shape[axis];
        }
        for (size_t row = 0; row < array->rows; row++) {
            memcpy(ordered + (row * array->columns + column) * size,
                   array->elements + (position * array->rows + row) * size, size);
        }
    }
    replace_elements(array, ordered);
    return NN_OK;
}

static void swap_byte_order(unsigned char *bytes, size_t total, size_t size) {
    for (unsigned char *element = bytes; element < bytes + total; element += size) {
        for (size_t i = 0; i < size / 2; i++) {
            unsigned char first = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = first;
        }
    }
}

/* IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction. */
static double half_value(unsigned bits) {
    int exponent = (int)(bits >> 10 & 31);
    unsigned fraction = bits & 1023;
    double magnitude = exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) {
        magnitude = fraction ? NAN : INFINITY;
    }
    return bits >> 15 ? -magnitude : magnitude;
}

typedef union element {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} element;

/* Any number but an unsigned byte or a float32, which need no decoding. */
static inline double number_at(const unsigned char *bytes, ori_element_kind kind, size_t size) {
    element value;
    bool is_signed = kind == ORI_ELEMENT_SIGNED;
    switch (size) {
    case 1:
        memcpy(&value, bytes, 1);
        return value.i8;
    case 2:
        memcpy(&value, bytes, 2);
        if (kind == ORI_ELEMENT_FLOAT) {
            return half_value(value.u16);
        }
        return is_signed ? (double)value.i16 : (double)value.u16;
    case 4:
        memcpy(&value, bytes, 4);
        return is_signed ? (double)value.i32 : (double)value.u32;
    default:
        memcpy(&value, bytes, 8);
        if (kind == ORI_ELEMENT_FLOAT) {
            return value.f64;
        }
        return is_signed ? (double)value.i64 : (double)value.u64;
    }
}

static bool is_swapped(const ori_array_layout *layout) {
    return layout->element_bytes > 1 &&
           layout->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

nn_type ori_type_for(const ori_array_layout *layout) {
    size_t size = layout->element_bytes;
    if (size == 1 && layout->kind != ORI_ELEMENT_SIGNED) {
        return NN_U8;
    }
    return size <= (layout->kind == ORI_ELEMENT_FLOAT ? 4 : 2) ? NN_F32 : NN_F64;
}

bool ori_layout_is_native(const ori_array_layout *layout) {
    return ori_type_for(layout) == NN_U8 ||
           (layout->kind == ORI_ELEMENT_FLOAT && layout->element_bytes > 2 && !is_swapped(layout));
}

/* It is inlined with a constant size, so that each size gets a loop of its own. */
__attribute__((always_inline)) static inline void convert_sized(const ori_array_layout *layout,
                                                                size_t size,
                                                                const unsigned char *elements,
                                                                size_t count, void *numbers) {
    ori_element_kind kind = layout->kind;
    bool swapped = is_swapped(layout);
    bool narrow = ori_type_for(layout) == NN_F32;
    for (size_t i = 0; i < count; i++) {
        element raw = {.u64 = 0};
        memcpy(&raw, elements + i * size, size);
        if (swapped && size == 2) {
            raw.u16 = __builtin_bswap16(raw.u16);
        } else if (swapped && size == 4) {
            raw.u32 = __builtin_bswap32(raw.u32);
        } else if (swapped && size == 8) {
            raw.u64 = __builtin_bswap64(raw.u64);
        }
        double value = kind == ORI_ELEMENT_FLOAT && size == 4
                           ? raw.f32
                           : number_at((const unsigned char *)&raw, kind, size);
        if (narrow) {
            ((float *)numbers)[i] = (float)value;
        } else {
            ((double *)numbers)[i] = value;
        }
    }
}

void ori_convert(const ori_array_layout *layout, const unsigned char *elements, size_t count,
                 void *numbers) {
    if (ori_layout_is_native(layout)) {
        memcpy(numbers, elements, count * layout->element_bytes);
    } else if (layout->element_bytes == 1) {
        convert_sized(layout, 1, elements, count, numbers);
    } else if (layout->element_bytes == 2) {
        convert_sized(layout, 2, elements, count, numbers);
    } else if (layout->element_bytes == 4) {
        convert_sized(layout, 4, elements, count, numbers);
    } else {
        convert_sized(layout, 8, elements, count, numbers);
    }
}

static bool is_text(const ori_array_layout *layout) {
    return layout->kind == ORI_ELEMENT_BYTES || layout->kind == ORI_ELEMENT_UNICODE;
}

nn_status ori_check_numeric(const ori_array_layout *layout, const char *path) {
    return is_text(layout)
               ? ORI_FAIL_IN(NN_ERROR_DATA, path, "holds text, and inputs must be numbers")
               : NN_OK;
}

nn_status ori_check_finite(const ori_array_layout *layout, const unsigned char *elements,
                           ori_shard own, size_t columns, const char *path) {
    union {
        float narrow[512];
        double wide[512];
    } part = {.wide = {}};
    const size_t maximum = sizeof part.wide / sizeof part.wide[0];
    bool narrow = ori_type_for(layout) == NN_F32;
    size_t total = layout->kind == ORI_ELEMENT_FLOAT ? own.rows * columns : 0;
    for (size_t first = 0; first < total; first += maximum) {
        size_t count = total - first < maximum ? total - first : maximum;
        ori_convert(layout, elements + first * layout->element_bytes, count, &part);
        for (size_t i = 0; i < count; i++) {
            double value = narrow ? part.narrow[i] : part.wide[i];
            if (!isfinite(value)) {
                return ORI_FAIL_IN(NN_ERROR_DATA, path,
                                   "row %zu, column %zu is %s; values must be finite",
                                   own.first + (first + i) / columns, (first + i) % columns,
                                   isnan(value) ? "NaN" : "infinite");
            }
        }
    }
    return NN_OK;
}

static bool fits_float(double value) {
    return !isfinite(value) || (fabs(value) <= FLT_MAX && (double)(float)value == value);
}

static void choose_type(nn_array *array, size_t count) {
    ori_element_kind kind = array->layout.kind;
    size_t size = array->layout.element_bytes;
    array->type = NN_F32;
    for (size_t i = 0; i < count && size > 2; i++) {
        double value = number_at(array->elements + i * size, kind, size);
        if (kind != ORI_ELEMENT_FLOAT && fabs(value) >= 0x1p53) {
            array->rounded = true;
        }
        if (array->rounded || !fits_float(value)) {
            array->type = NN_F64;
            if (array->rounded || kind == ORI_ELEMENT_FLOAT) {
                return;
            }
        }
    }
}

/* Converts in place: from the front if elements shrink, and from the back if they grow. */
static nn_status convert_numbers(nn_array *array, size_t count, const char *path) {
    ori_element_kind kind = array->layout.kind;
    size_t from = array->layout.element_bytes;
    size_t to = array->type == NN_F32 ? sizeof(float) : sizeof(double);
    unsigned char *bytes = to > from ? realloc(array->elements, count * to) : array->elements;
    if (!bytes) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    for (size_t done = 0; done < count; done++) {
        size_t i = to > from ? count - 1 - done : done;
        double value = number_at(bytes + i * from, kind, from);
        if (to == sizeof(float)) {
            float narrow = (float)value;
            memcpy(bytes + i * to, &narrow, sizeof narrow);
        } else {
            memcpy(bytes + i * to, &value, sizeof value);
        }
    }
    unsigned char *shrunk = to < from ? realloc(bytes, count * to) : nullptr;
    array->elements = shrunk ? shrunk : bytes;
    return NN_OK;
}

static nn_status decode_numbers(nn_array *array, size_t count, const char *path) {
    ori_element_kind kind = array->layout.kind;
    size_t size = array->layout.element_bytes;
    if (ori_type_for(&array->layout) == NN_U8) {
        array->type = NN_U8;
        return NN_OK;
    }
    if (is_swapped(&array->layout)) {
        swap_byte_order(array->elements, count * size, size);
    }
    if (kind == ORI_ELEMENT_FLOAT && size == sizeof(float)) {
        array->type = NN_F32;
        return NN_OK;
    }
    choose_type(array, count);
    if (kind == ORI_ELEMENT_FLOAT && array->type == NN_F64) {
        return NN_OK;
    }
    return convert_numbers(array, count, path);
}

/* Returns the end of what it wrote, or NULL if `code` is no character. */
static unsigned char *put_utf8(unsigned char *text, uint32_t code) {
    static const unsigned char first_byte[] = {0x00, 0xC0, 0xE0, 0xF0};
    if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
        return nullptr;
    }
    int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *text++ = (unsigned char)(first_byte[following] | code >> 6 * following);
    while (following--) {
        *text++ = (unsigned char)(0x80 | (code >> 6 * following & 0x3F));
    }
    return text;
}

/* NumPy pads strings with zeros. One inside a string would cut it short in C. */
static bool decode_string(const unsigned char *bytes, const ori_array_layout *layout,
                          unsigned char *text) {
    size_t unit = layout->kind == ORI_ELEMENT_UNICODE ? 4 : 1;
    bool ended = false;
    for (size_t i = 0; i < layout->element_bytes && text; i += unit) {
        uint32_t code = (uint32_t)ori_load_unsigned(bytes + i, unit, layout->big_endian);
        if (code == 0) {
            ended = true;
        } else if (ended) {
            return false;
        } else if (unit == 1) {
            *text++ = bytes[i];
        } else {
            text = put_utf8(text, code);
        }
    }
    return text != nullptr;
}

static nn_status decode_text(nn_array *array, size_t count, const char *path) {
    size_t size = array->layout.element_bytes;
    array->text_stride = size + 1;
    unsigned char *text = calloc(count, array->text_stride);
    if (!text) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    for (size_t i = 0; i < count; i++) {
        if (!decode_string(array->elements + i * size, &array->layout,
                           text + i * array->text_stride)) {
            free(text);
            return ORI_FAIL_IN(NN_ERROR_DATA, path,
                               "the text in row %zu has a zero byte or an invalid character",
                               i / array->columns);
        }
    }
    replace_elements(array, text);
    return NN_OK;
}

nn_status ori_array_decode(nn_array *array, const char *path) {
    ORI_TRY(ori_array_is_row_major(array) ? NN_OK : ori_array_make_row_major(array, path));
    size_t count = array->rows * array->columns;
    return is_text(&array->layout) ? decode_text(array, count, path)
                                   : decode_numbers(array, count, path);
}
