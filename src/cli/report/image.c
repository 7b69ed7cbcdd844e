#include "image.h"

#include <math.h>

#include <png.h>

enum {
    MAX_SIDE = 96,
    MAX_CHANNELS = 3
};

static size_t count_channels(const nn_dataset *data) {
    return nn_dataset_rank(data) == 3 ? nn_dataset_size(data, 2) : 1;
}

bool ori_rows_are_images(const nn_dataset *data) {
    return nn_dataset_rank(data) > 1 &&
           (count_channels(data) == 1 || count_channels(data) == MAX_CHANNELS);
}

static void put_base64(FILE *page, const unsigned char *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < size; i += 3) {
        unsigned group = 0;
        for (size_t k = 0; k < 3; k++) {
            group = group << 8 | (i + k < size ? bytes[i + k] : 0U);
        }
        for (size_t k = 0; k < 4; k++) {
            fputc(i + k <= size ? digits[group >> (18 - 6 * k) & 63] : '=', page);
        }
    }
}

/* Pixels come in any units, so the lowest value is black and the highest white. */
static void downsample(const nn_dataset *data, const double *pixels, size_t step,
                       const png_image *image, unsigned char *bytes) {
    double low = 0;
    double high = 0;
    for (size_t i = 0; i < nn_dataset_columns(data); i++) {
        low = fmin(low, pixels[i]);
        high = fmax(high, pixels[i]);
    }
    size_t channels = count_channels(data);
    for (size_t y = 0; y < image->height; y++) {
        for (size_t x = 0; x < image->width; x++) {
            const double *pixel = pixels + (y * nn_dataset_size(data, 1) + x) * step * channels;
            for (size_t i = 0; i < channels; i++) {
                *bytes++ = (unsigned char)fmax(0, round((pixel[i] - low) / (high - low) * 255));
            }
        }
    }
}

nn_status ori_page_image(FILE *page, const nn_dataset *data, const double *pixels) {
    size_t height = nn_dataset_size(data, 0);
    size_t width = nn_dataset_size(data, 1);
    size_t step = ori_divide_round_up(height > width ? height : width, MAX_SIDE);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)ori_divide_round_up(width, step),
                       .height = (png_uint_32)ori_divide_round_up(height, step),
                       .format = count_channels(data) == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB};
    unsigned char bytes[MAX_SIDE * MAX_SIDE * MAX_CHANNELS];
    downsample(data, pixels, step, &image, bytes);
    unsigned char file[2 * sizeof bytes];
    png_alloc_size_t size = sizeof file;
    if (!png_image_write_to_memory(&image, file, &size, 0, bytes, 0, nullptr)) {
        return ORI_FAIL(NN_ERROR_DATA, "cannot encode an image for the report: %s", image.message);
    }
    fputs("<img alt=\"the row as an image\" src=\"data:image/png;base64,", page);
    put_base64(page, file, size);
    fputs("\">", page);
    return NN_OK;
}
