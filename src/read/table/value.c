#include "table/value.h"

#include <string.h>

#include "table/date.h"
#include "table/number.h"
#include "table/string_pool.h"

const char *const ori_decimal_names[] = {"auto", "point", "comma", nullptr};
const char *const ori_order_names[] = {"auto", "dmy", "mdy", nullptr};

static const struct {
    const char *text;
    ori_kind kind;
    double value;
} known_words[] = {
    {"na", ORI_MISSING, 0},   {"n/a", ORI_MISSING, 0},   {"nan", ORI_MISSING, 0},
    {"null", ORI_MISSING, 0}, {"?", ORI_MISSING, 0},     {"#n/a", ORI_MISSING, 0},
    {"<na>", ORI_MISSING, 0}, {"\\n", ORI_MISSING, 0},   {"true", ORI_BOOLEAN, 1},
    {"yes", ORI_BOOLEAN, 1},  {"false", ORI_BOOLEAN, 0}, {"no", ORI_BOOLEAN, 0},
};

static ori_kind read_number(const char *text, const ori_style *style, double *value,
                            unsigned *evidence) {
    if (!strpbrk(text, ".,")) {
        return ori_number_read(text, '.', value) ? ORI_NUMBER : ORI_WORD;
    }
    double by_comma = 0;
    bool point_fits = ori_number_read(text, '.', value);
    bool comma_fits = ori_number_read(text, ',', &by_comma);
    ori_decimal_separator decimal_separator = point_fits ? ORI_POINT : ORI_COMMA;
    if (point_fits && comma_fits) {
        *evidence |= strchr(text, '.') ? ORI_HAS_AMBIGUOUS_POINT : ORI_HAS_AMBIGUOUS_COMMA;
        decimal_separator = strchr(text, '.') ? style->with_point : style->with_comma;
    } else if (point_fits || comma_fits) {
        *evidence |= decimal_separator;
    } else {
        return ORI_WORD;
    }
    *value = decimal_separator == ORI_COMMA ? by_comma : *value;
    return decimal_separator && (!style->only || decimal_separator == style->only)
               ? ORI_NUMBER
               : ORI_AMBIGUOUS_NUMBER;
}

static ori_kind read_date(const char *text, const ori_style *style, double *value,
                          unsigned *evidence) {
    if (style->order) {
        bool day_first = style->order == ORI_DAY_FIRST;
        if (ori_date_read(text, day_first, value)) {
            return ORI_DATE;
        }
        return ori_date_read(text, !day_first, value) ? ORI_AMBIGUOUS_DATE : ORI_WORD;
    }
    double by_month = 0;
    bool day_fits = ori_date_read(text, true, value);
    bool month_fits = ori_date_read(text, false, &by_month);
    if (day_fits && month_fits) {
        bool dotted = text[strspn(text, "0123456789")] == '.'; /* 01.02.2024 starts with its day */
        *evidence |= *value == by_month ? 0 : ORI_HAS_AMBIGUOUS_DATE;
        return *value == by_month || (dotted && !style->has_both_orders) ? ORI_DATE
                                                                         : ORI_AMBIGUOUS_DATE;
    }
    if (!day_fits && !month_fits) {
        return ORI_WORD;
    }
    *evidence |= (unsigned)(day_fits ? ORI_DAY_FIRST : ORI_MONTH_FIRST) << ORI_ORDER_SHIFT;
    *value = day_fits ? *value : by_month;
    return ORI_DATE;
}

ori_kind ori_value_read(const char *text, const ori_style *style, double *value,
                        unsigned *evidence) {
    unsigned ignored = 0;
    evidence = evidence ? evidence : &ignored;
    size_t length = ori_trim(&text);
    *value = 0;
    if (length == 0) {
        return ORI_MISSING;
    }
    if (!strpbrk(text, "0123456789")) {
        for (size_t i = 0; i < sizeof known_words / sizeof known_words[0]; i++) {
            if (ori_starts_with(text, known_words[i].text) == length) {
                *value = known_words[i].value;
                return known_words[i].kind;
            }
        }
        return ORI_WORD;
    }
    if (style->durations && ori_duration_read(text, value)) {
        return ORI_NUMBER;
    }
    ori_kind kind = read_number(text, style, value, evidence);
    if (kind == ORI_NUMBER && *text == '0' && length > 1 && strspn(text, "0123456789") == length) {
        return ORI_CODE;
    }
    return kind == ORI_WORD ? read_date(text, style, value, evidence) : kind;
}
