/* Numbers as people write them, in any locale. */
#ifndef ORIGANN_READ_NUMBER_H
#define ORIGANN_READ_NUMBER_H

#include <float.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "util/text.h"

/* A plain decimal such as -12.50 packs into an even integer, from which both its text and its
 * value come back exactly: digits << 7 | decimals << 2 | negative << 1. */
enum {
    ORI_DIGITS_SHIFT = 7,
    ORI_MAX_DECIMALS = 22, /* 1e22 is the last power of ten that a double holds exactly */

    ORI_WHOLE_BYTES = 320 /* the sign and digits of the largest double */
};

constexpr uint64_t ORI_PACKED_LIMIT = (uint64_t)1 << (64 - ORI_DIGITS_SHIFT); /* of the digits */

static inline uint64_t ori_pack_digits(uint64_t digits, size_t decimals, bool negative) {
    return digits << ORI_DIGITS_SHIFT | decimals << 2 | (uint64_t)negative << 1;
}

static inline bool ori_is_digit(char character) {
    return character >= '0' && character <= '9';
}

static inline bool ori_is_whole(double value) {
    return value == floor(value);
}

/* From here on, a double does not hold every whole number. */
static inline bool ori_is_huge(double value) {
    return value >= 0x1p53 || value <= -0x1p53;
}

static inline unsigned ori_packed_decimals(uint64_t packed) {
    return packed >> 2 & 31;
}

/* Whether its mark could also set off thousands, as in 1.234. */
static inline bool ori_packed_is_ambiguous(uint64_t packed) {
    return ori_packed_decimals(packed) == 3 && (packed >> ORI_DIGITS_SHIFT) - 1000 < 999000;
}

/* `*mark` is the decimal separator to accept. If it is 0, the first one that is seen sets it. */
bool ori_pack(const char *text, size_t length, char *decimal_separator, uint64_t *packed);

/* digits / 10^decimals, for more digits than a double holds. */
double ori_divide_exactly(uint64_t digits, unsigned decimals);

/* Rounds as strtod does. */
static inline double ori_packed_value(uint64_t packed) {
    static const double tens[ORI_MAX_DECIMALS + 1] = {
        1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    static const double signs[] = {1, -1};
    uint64_t digits = packed >> ORI_DIGITS_SHIFT;
    unsigned decimals = ori_packed_decimals(packed);
    double size = digits >> DBL_MANT_DIG ? ori_divide_exactly(digits, decimals)
                                         : (double)(int64_t)digits / tens[decimals];
    return signs[packed >> 1 & 1] * size;
}

void ori_packed_text(uint64_t packed, char decimal_separator, char text[ORI_NUMBER_BYTES]);

/* Reads a finite number with the decimal separator `decimal_separator`. It may have thousands set
 * off, an exponent, a currency or percent sign, and brackets or a trailing minus as in accounts. */
bool ori_number_read(const char *text, char decimal_separator, double *value);

/* Writes the sign and every digit of a whole number other than 0, with no rounding. It fails for
 * any other text. */
bool ori_number_spell_whole(const char *text, char decimal_separator, char whole[ORI_WHOLE_BYTES]);

/* ori_format_number, with every digit of a whole number below 2^53 and no sign on zero. */
void ori_number_write(double value, char text[ORI_NUMBER_BYTES]);

#endif
