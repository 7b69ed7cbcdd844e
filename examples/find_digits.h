/* The image handling of postal_code.c: from grey pixels to black-and-white digits of 20 x 20. */
#ifndef ORIGANN_EXAMPLES_FIND_DIGITS_H
#define ORIGANN_EXAMPLES_FIND_DIGITS_H

#include <origann/base.h>

enum {
    SIDE = 20,
    PIXELS = SIDE * SIDE,
    MOST_DIGITS = 32
};

/* A rectangle of pixels. `right` and `bottom` are just outside it. */
typedef struct box {
    int left, top, right, bottom;
} box;

/* Centres, straightens and scales what is inside `area`, and writes 1 where it reaches `cut` and 0
 * elsewhere. `ink` has rows of `width` values, which are 0 on paper. */
void normalise_digit(const float *ink, int width, box area, float cut, float digit[PIXELS]);

/* Finds one row of digits that do not touch, and writes them normalised, from left to right. */
nn_status find_digits(const unsigned char *grey, size_t width, size_t height,
                      float digits[MOST_DIGITS][PIXELS], size_t *count);

#endif
