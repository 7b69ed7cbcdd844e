/* The limits of model, array and image files. */
#include <string.h>
#include <zlib.h>

#include <origann/read.h>

#include "edges.h"

static nn_status import_file(const char *path) {
    nn_model *model = NULL;
    nn_status status = nn_model_import(path, "input(1) dense(1, bias=false)", &model);
    nn_model_destroy(model);
    return status;
}

/* A state dict of one weight, whose header is brought to `length` bytes with spaces. */
static const char *state_dict(size_t length) {
    const char *text = "{\"0.weight\":{\"dtype\":\"F32\",\"shape\":[1,1],\"data_offsets\":[0,4]}}";
    char *bytes = text_of("12345678%-*s", (int)length, text);
    memcpy(bytes, &(uint64_t){length}, 8);
    return file_of(bytes, 8 + length, 8 + length + sizeof(float));
}

static void model_header(size_t limit) {
    const char *path = state_dict(limit + 1);
    nn_model *model = NULL;
    assert_past(LITTLE, import_file(path));
    assert_past(LITTLE, nn_model_load(path, &model));
    if (thorough) {
        path = state_dict(limit);
        assert_inside(128, import_file(path));
    }
}

static nn_status read_array(const char *path) {
    nn_array *array = NULL;
    nn_status status = nn_array_read(path, &array);
    nn_array_destroy(array);
    return status;
}

static void put_big_endian(unsigned char *bytes, size_t value) {
    for (size_t i = 0; i < 4; i++) {
        bytes[i] = (unsigned char)(value >> (24 - 8 * i));
    }
}

/* These two hold one value. */
static const char *idx_file(size_t rank) {
    unsigned char *bytes = zeros(rank + 1, 4);
    put_big_endian(bytes, 0x800 + rank);
    for (size_t axis = 1; axis <= rank; axis++) {
        put_big_endian(bytes + 4 * axis, 1);
    }
    return file_of(bytes, 4 * (rank + 1), 4 * (rank + 1) + 1);
}

static const char *npy_file(size_t rank, size_t length) {
    const char *header =
        text_of("{'descr': '|u1', 'fortran_order': False, 'shape': (%s)}", repeated("1,", rank));
    char *bytes = text_of("\x93NUMPY\x01%c%c%c%-*s\n", 0, (int)(length % 256), (int)(length / 256),
                          (int)length - 1, header);
    return file_of(bytes, 10 + length, 10 + length + 1);
}

static void array_axes(size_t limit) {
    assert_past(LITTLE, read_array(idx_file(limit + 1)));
    assert_inside(LITTLE, read_array(idx_file(limit)));
    assert_inside(LITTLE, read_array(npy_file(limit, 502)));
    assert_past(LITTLE, read_array(npy_file(limit + 1, 502)));
}

static void npy_header(size_t limit) {
    assert_refused(LITTLE, read_array(npy_file(1, limit + 1)), NN_ERROR_FORMAT);
    assert_inside(LITTLE, read_array(npy_file(1, limit)));
}

/* The chunk's data is in place, from `at + 8`. Returns its end. */
static unsigned char *frame_chunk(unsigned char *at, const char name[4], size_t size) {
    put_big_endian(at, size);
    memcpy(at + 4, name, 4);
    put_big_endian(at + 8 + size, crc32_z(0, at + 4, 4 + size));
    return at + 12 + size;
}

/* A black image of one bit a pixel, and zeros after it up to `whole` bytes. */
static const char *png_file(size_t width, size_t height, size_t whole) {
    static const unsigned char signature[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
    size_t raw = height * (1 + (width + 7) / 8);
    uLongf packed = compressBound(raw);
    unsigned char *bytes = memcpy(zeros(packed + 64, 1), signature, sizeof signature);
    put_big_endian(bytes + 16, width);
    put_big_endian(bytes + 20, height);
    bytes[24] = 1;
    unsigned char *at = frame_chunk(bytes + 8, "IHDR", 13);
    assert_int_equal(compress2(at + 8, &packed, zeros(raw, 1), raw, Z_BEST_SPEED), Z_OK);
    at = frame_chunk(frame_chunk(at, "IDAT", packed), "IEND", 0);
    return file_of(bytes, (size_t)(at - bytes), whole);
}

static void pixels(size_t limit) {
    const char *path = png_file(8192, limit / 8192 + 1, 0);
    assert_past(LITTLE, read_array(path));
    if (thorough) {
        path = png_file(8192, limit / 8192, 0);
        assert_inside(400, read_array(path));
    }
}

static void image_side(size_t limit) {
    for (size_t tall = 0; tall < 2; tall++) {
        const char *path = png_file(tall ? 1 : limit, tall ? limit : 1, 0);
        assert_inside(32, read_array(path));
        path = png_file(tall ? 1 : limit + 1, tall ? limit + 1 : 1, 0);
        assert_past(LITTLE, read_array(path));
    }
}

/* A pipe or a gzipped file does not tell its size, so the bytes are counted as they come. */
static void png_bytes(size_t limit) {
    if (!thorough) {
        skip();
    }
    assert_past((limit >> 20) + 64, read_array(png_file(1, 1, limit)));
    assert_inside((limit >> 20) + 64, read_array(png_file(1, 1, limit - 1)));
}

const edge file_edges[] = {
    {"a model file's header", model_header},
    {"axes of an array", array_axes},
    {"a `.npy` header", npy_header},
    {"pixels of an image", pixels},
    {"an image's width or height", image_side},
    {"a PNG file", png_bytes},
    {NULL},
};
