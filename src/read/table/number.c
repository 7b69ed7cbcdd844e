#include "table/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "table/string_pool.h"

enum {
    MAX_DIGITS = 400,
    LARGEST_EXPONENT = 100000
};

bool ori_pack(const char *text, size_t length, char *decimal_separator, uint64_t *packed) {
    const char *end = text + length;
    bool negative = length > 0 && *text == '-';
    const char *first = text + negative;
    const char *point = nullptr;
    uint64_t digits = 0;
    for (const char *next = first; next < end; next++) {
        if (ori_is_digit(*next) && digits < ORI_PACKED_LIMIT) {
            digits = 10 * digits + (uint64_t)(*next - '0');
        } else if (!point && (*decimal_separator ? *next == *decimal_separator
                                                 : *next == '.' || *next == ',')) {
            point = next;
        } else {
            return false;
        }
    }
    size_t whole = (size_t)((point ? point : end) - first);
    size_t decimals = point ? (size_t)(end - point - 1) : 0;
    if (whole == 0 || (whole > 1 && *first == '0') || (point && decimals == 0) ||
        decimals > ORI_MAX_DECIMALS || digits >= ORI_PACKED_LIMIT) {
        return false;
    }
    if (point) {
        *decimal_separator = *point;
    }
    *packed = ori_pack_digits(digits, decimals, negative);
    return true;
}

/* The quotient by 5^decimals has over
 * 55 bits, and its last one records a remainder, so that converting it rounds only once. */
double ori_divide_exactly(uint64_t digits, unsigned decimals) {
    uint64_t fives = 1;
    for (unsigned i = 0; i < decimals; i++) {
        fives *= 5;
    }
    int shift = 68 - __builtin_clzll(fives);
    __uint128_t shifted = (__uint128_t)digits << shift;
    uint64_t quotient = (uint64_t)(shifted / fives);
    quotient |= (__uint128_t)quotient * fives != shifted;
    return ldexp((double)quotient, -shift - (int)decimals);
}

void ori_packed_text(uint64_t packed, char decimal_separator, char text[ORI_NUMBER_BYTES]) {
    char backwards[ORI_NUMBER_BYTES];
    size_t length = 0;
    unsigned decimals = ori_packed_decimals(packed);
    for (uint64_t digits = packed >> ORI_DIGITS_SHIFT, position = 0; digits || position <= decimals;
         digits /= 10, position++) {
        if (position == decimals && decimals) {
            backwards[length++] = decimal_separator;
        }
        backwards[length++] = (char)('0' + digits % 10);
    }
    if (packed & 2) {
        *text++ = '-';
    }
    while (length) {
        *text++ = backwards[--length];
    }
    *text = '\0';
}

/* A number with neither mark nor sign, which strtod reads alike in every locale. */
typedef struct numeral {
    char digits[MAX_DIGITS + 16];
    size_t length;
    long exponent;
    int minus_signs;
    int plus_signs;
    int units;
    int open_brackets;
} numeral;

static bool take(const char **text, const char *word) {
    size_t length = ori_starts_with(*text, word);
    *text += length;
    return length > 0;
}

static bool take_currency(const char **text) {
    return take(text, "$") || take(text, "\u20AC") || take(text, "\u00A3") ||
           take(text, "\u00A5") || take(text, "\u20B9");
}

static size_t take_digits(const char **text, numeral *number) {
    size_t before = number->length;
    while (ori_is_digit(**text) && number->length < MAX_DIGITS) {
        number->digits[number->length++] = *(*text)++;
    }
    return number->length - before;
}

static const char *take_prefix(const char *text, numeral *number) {
    while (!ori_is_digit(*text)) {
        if (take(&text, "-") || take(&text, "\u2212")) {
            number->minus_signs++;
        } else if (take(&text, "(")) {
            number->minus_signs++;
            number->open_brackets++;
        } else if (take(&text, "+")) {
            number->plus_signs++;
        } else if (take_currency(&text)) {
            number->units++;
        } else if (ori_space_bytes(text)) {
            text += ori_space_bytes(text);
        } else {
            break;
        }
    }
    return text;
}

static const char *take_suffix(const char *text, numeral *number) {
    while (*text) {
        if (take(&text, "%")) {
            number->units++;
            number->exponent -= 2;
        } else if (take(&text, "-")) {
            number->minus_signs++;
        } else if (take(&text, ")")) {
            number->open_brackets--;
        } else if (take_currency(&text)) {
            number->units++;
        } else if (ori_space_bytes(text)) {
            text += ori_space_bytes(text);
        } else {
            break;
        }
    }
    return text;
}

static size_t group_mark_bytes(const char *text, char decimal_separator) {
    if (*text == (decimal_separator == '.' ? ',' : '.') || *text == '\'') {
        return 1;
    }
    return ori_space_bytes(text) ? ori_space_bytes(text) : ori_starts_with(text, "\u2019");
}

/* Groups have three digits. In India, those before the last have two. */
static bool take_whole_part(const char **text, char decimal_separator, numeral *number) {
    size_t leading = take_digits(text, number);
    size_t group = 3;
    for (size_t bytes = 0;
         (bytes = group_mark_bytes(*text, decimal_separator)) && ori_is_digit((*text)[bytes]);) {
        bool comma = **text == ',';
        *text += bytes;
        group = take_digits(text, number);
        if (leading == 0 || leading > 3 || number->digits[0] == '0' ||
            !(group == 3 || (group == 2 && comma))) {
            return false;
        }
    }
    return group == 3;
}

static const char *take_exponent(const char *text, numeral *number) {
    if (*text != 'e' && *text != 'E') {
        return text;
    }
    const char *next = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!ori_is_digit(*next)) {
        return text;
    }
    long exponent = 0;
    for (; ori_is_digit(*next); next++) {
        exponent = exponent < LARGEST_EXPONENT ? 10 * exponent + (*next - '0') : exponent;
    }
    number->exponent += text[1] == '-' ? -exponent : exponent;
    return next;
}

static bool read_numeral(const char *text, char decimal_separator, numeral *number) {
    text = take_prefix(text, number);
    if (!take_whole_part(&text, decimal_separator, number)) {
        return false;
    }
    if (*text == decimal_separator) {
        text++;
        number->exponent -= (long)take_digits(&text, number);
    }
    text = take_suffix(take_exponent(text, number), number);
    return !*text && number->length > 0 && number->minus_signs + number->plus_signs <= 1 &&
           number->units <= 1 && !number->open_brackets;
}

bool ori_number_spell_whole(const char *text, char decimal_separator, char whole[ORI_WHOLE_BYTES]) {
    numeral number = {};
    if (!read_numeral(text, decimal_separator, &number)) {
        return false;
    }
    size_t first = strspn(number.digits, "0");
    for (; number.length > first && number.digits[number.length - 1] == '0'; number.length--) {
        number.exponent++;
    }
    size_t length = number.length - first;
    if (length == 0 || number.exponent < 0 ||
        length + (size_t)number.exponent + sizeof "-" > ORI_WHOLE_BYTES) {
        return false;
    }
    memset(whole, '0', ORI_WHOLE_BYTES);
    if (number.minus_signs) {
        *whole++ = '-';
    }
    memcpy(whole, number.digits + first, length);
    whole[length + (size_t)number.exponent] = '\0';
    return true;
}

bool ori_number_read(const char *text, char decimal_separator, double *value) {
    numeral number = {};
    if (!read_numeral(text, decimal_separator, &number)) {
        return false;
    }
    snprintf(number.digits + number.length, sizeof number.digits - number.length, "e%ld",
             number.exponent);
    const char *end = nullptr;
    double size = ori_read_number(number.digits, &end);
    *value = number.minus_signs ? -size : size;
    return isfinite(size);
}

void ori_number_write(double value, char text[ORI_NUMBER_BYTES]) {
    if (fabs(value) < 0x1p53 && value == floor(value)) {
        ori_packed_text(ori_pack_digits((uint64_t)fabs(value), 0, value < 0), 0, text);
        return;
    }
    ori_format_number(text, value);
}
