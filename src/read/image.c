/* PNG images, as grey pixels. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <png.h>
#include <zlib.h>

#include "array.h"
#include "failure.h"

/* docs/data.md and origann/read.h state the limits for users. */
enum {
    MAX_PIXELS = 1 << 26,
    MAX_SIDE = 1000000, /* libpng's own, past which it calls a file invalid */
    MAX_FILE_BYTES = 1 << 30,
    MAX_PIXELS_IN_A_BYTE = 8 * 1032, /* one bit each, at deflate's best ratio */
    FIRST_ALLOCATION = 1 << 12,
    CHANNELS = 4,
    FIRST_CHUNK_AT = 8,
    WIDTH_AT = 16,
    HEIGHT_AT = 20,
    HEADER_SUM_AT = 29,
    CHUNK_FRAME_BYTES = 12 /* a length, a name and a checksum */
};

static const char png_signature[] = "\x89PNG";

bool ori_png_matches(const unsigned char *signature) {
    return memcmp(signature, png_signature, ORI_SIGNATURE_BYTES) == 0;
}

/* The caller frees `*bytes`, after a failure too. */
static nn_status read_whole_file(ori_source *source, unsigned char **bytes, size_t *size) {
    const char *path = ori_source_path(source);
    *size = ORI_SIGNATURE_BYTES;
    for (size_t capacity = FIRST_ALLOCATION; capacity <= MAX_FILE_BYTES; capacity *= 2) {
        unsigned char *grown = realloc(*bytes, capacity);
        if (!grown) {
            return ORI_OUT_OF_MEMORY_IN(path);
        }
        *bytes = memcpy(grown, png_signature, ORI_SIGNATURE_BYTES);
        size_t delivered = 0;
        nn_status status = ori_source_read(source, grown + *size, capacity - *size, &delivered);
        *size += delivered;
        if (status || *size < capacity) {
            return status;
        }
    }
    return ORI_FAIL_IN(NN_ERROR_LIMIT, path, "is a PNG file of 1 GiB or more, which is too large");
}

static nn_status libpng_failure(const png_image *image, const char *path) {
    if (strcasestr(image->message, "memory")) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    return ORI_FAIL_IN(NN_ERROR_FORMAT, path, "is a damaged PNG image: %s", image->message);
}

/* Mixes the stored values with the weights of ITU-R BT.601. libpng's own conversion mixes linear
 * light, which would thin the soft edges of strokes. */
static double grey_of(double red, double green, double blue) {
    return 0.299 * red + 0.587 * green + 0.114 * blue;
}

static unsigned char shallow_on_white(const uint8_t *rgba) {
    return (unsigned char)lround(255 - (255 - grey_of(rgba[0], rgba[1], rgba[2])) * rgba[3] / 255);
}

/* libpng has multiplied these colours by their alpha. */
static unsigned char deep_on_white(const uint16_t *rgba) {
    return (unsigned char)lround(255 - (rgba[3] - grey_of(rgba[0], rgba[1], rgba[2])) / 257);
}

static nn_status decode_pixels(png_image *image, size_t file_size, const char *path,
                               nn_array *array) {
    if ((uint64_t)image->width * image->height > MAX_PIXELS) {
        return ORI_FAIL_IN(NN_ERROR_LIMIT, path, "is %u x %u pixels, and the limit is %d in all",
                           image->width, image->height, MAX_PIXELS);
    }
    size_t pixels = (size_t)image->width * image->height;
    if (pixels / MAX_PIXELS_IN_A_BYTE > file_size) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, path,
                           "is a damaged PNG image: %zu bytes cannot hold %u x %u pixels",
                           file_size, image->width, image->height);
    }
    /* 16 bits are kept, since some releases of libpng garble an interlaced image as they drop 8. */
    bool deep = image->format & PNG_FORMAT_FLAG_LINEAR;
    image->format = deep ? PNG_FORMAT_LINEAR_RGB_ALPHA : PNG_FORMAT_RGBA;
    void *rgba = calloc(pixels, CHANNELS * (deep ? sizeof(uint16_t) : sizeof(uint8_t)));
    array->elements = malloc(pixels);
    nn_status status = rgba && array->elements ? NN_OK : ORI_OUT_OF_MEMORY_IN(path);
    if (!status && !png_image_finish_read(image, nullptr, rgba, 0, nullptr)) {
        status = libpng_failure(image, path);
    }
    for (size_t i = 0; !status && i < pixels; i++) {
        array->elements[i] = deep ? deep_on_white((uint16_t *)rgba + CHANNELS * i)
                                  : shallow_on_white((uint8_t *)rgba + CHANNELS * i);
    }
    free(rgba);
    return status;
}

/* Takes out the chunks that would make libpng change the stored values, and gives the new size.
 * That is 0 if the last chunk is missing, which libpng would not notice. */
static size_t drop_colour_spaces(unsigned char *bytes, size_t size) {
    static const char *const dropped[] = {"gAMA", "sRGB", "iCCP", "cHRM", "cICP"};
    size_t kept = FIRST_CHUNK_AT;
    for (size_t at = kept; at + CHUNK_FRAME_BYTES <= size;) {
        uint64_t length = ori_load_unsigned(bytes + at, 4, true) + CHUNK_FRAME_BYTES;
        if (length > size - at) {
            break;
        }
        const char *name = (char *)memmove(bytes + kept, bytes + at, length) + 4;
        if (memcmp(name, "IEND", 4) == 0) {
            return kept + length;
        }
        bool keep = true;
        for (size_t i = 0; i < sizeof dropped / sizeof dropped[0]; i++) {
            keep = keep && memcmp(name, dropped[i], 4) != 0;
        }
        kept += keep ? length : 0;
        at += length;
    }
    return 0;
}

static nn_status check_sides(const unsigned char *bytes, size_t size, const char *path) {
    const unsigned char *name = bytes + WIDTH_AT - 4;
    if (size < HEADER_SUM_AT + 4 || memcmp(name, "IHDR", 4) != 0 ||
        crc32(0, name, (uInt)(bytes + HEADER_SUM_AT - name)) !=
            ori_load_unsigned(bytes + HEADER_SUM_AT, 4, true)) {
        return NN_OK; /* libpng names the damage */
    }
    size_t width = ori_load_unsigned(bytes + WIDTH_AT, 4, true);
    size_t height = ori_load_unsigned(bytes + HEIGHT_AT, 4, true);
    return width > MAX_SIDE || height > MAX_SIDE
               ? ORI_FAIL_IN(NN_ERROR_LIMIT, path,
                             "is %zu x %zu pixels, and the limit is %d for a side", width, height,
                             MAX_SIDE)
               : NN_OK;
}

static nn_status decode_file(unsigned char *bytes, size_t size, const char *path, nn_array *array) {
    size = drop_colour_spaces(bytes, size);
    if (size == 0) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, path,
                           "is cut short or damaged: the PNG image has no end");
    }
    ORI_TRY(check_sides(bytes, size, path));
    png_image image = {.version = PNG_IMAGE_VERSION};
    nn_status status = png_image_begin_read_from_memory(&image, bytes, size)
                           ? decode_pixels(&image, size, path, array)
                           : libpng_failure(&image, path);
    png_image_free(&image);
    array->layout = (ori_array_layout){.kind = ORI_ELEMENT_UNSIGNED,
                                       .element_bytes = 1,
                                       .rank = 2,
                                       .shape = {image.height, image.width}};
    array->rows = image.height;
    array->columns = image.width;
    array->type = NN_U8;
    array->image = true;
    return status;
}

nn_status ori_png_read(ori_source *source, nn_array *array) {
    unsigned char *bytes = nullptr;
    size_t size = 0;
    nn_status status = read_whole_file(source, &bytes, &size);
    if (!status) {
        status = decode_file(bytes, size, ori_source_path(source), array);
    }
    free(bytes);
    return status;
}
