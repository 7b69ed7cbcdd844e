/* What one field means. */
#ifndef ORIGANN_READ_VALUE_H
#define ORIGANN_READ_VALUE_H

typedef enum ori_kind {
    ORI_MISSING,
    ORI_NUMBER,
    ORI_CODE,    /* a whole number with leading zeros */
    ORI_BOOLEAN, /* true, false, yes or no: 1 or 0 */
    ORI_DATE,
    ORI_WORD,
    ORI_AMBIGUOUS_NUMBER, /* its decimal separator is unsettled, or not the one that was set */
    ORI_AMBIGUOUS_DATE,   /* likewise the order of its day and month */
    ORI_KINDS
} ori_kind;

/* The values are the choices of the settings, in their order. */
typedef enum ori_decimal_separator {
    ORI_ANY_DECIMAL,
    ORI_POINT,
    ORI_COMMA
} ori_decimal_separator;

typedef enum ori_order {
    ORI_ANY_ORDER,
    ORI_DAY_FIRST,
    ORI_MONTH_FIRST
} ori_order;

extern const char *const ori_decimal_names[];
extern const char *const ori_order_names[];

/* Evidence: bits for what fields show of the way that they were written. The low two are an
 * ori_decimal_separator, and the next two an ori_order. */
enum {
    ORI_DECIMAL_EVIDENCE = ORI_POINT | ORI_COMMA,
    ORI_ORDER_SHIFT = 2,
    ORI_ORDER_EVIDENCE = (ORI_DAY_FIRST | ORI_MONTH_FIRST) << ORI_ORDER_SHIFT,
    ORI_HAS_AMBIGUOUS_POINT = 1 << 4, /* such as 1.234 */
    ORI_HAS_AMBIGUOUS_COMMA = 1 << 5, /* such as 1,234 */
    ORI_HAS_AMBIGUOUS_DATE = 1 << 6   /* such as 01.02.2024 */
};

/* How to read the fields of a column. */
typedef struct ori_style {
    ori_decimal_separator
        only; /* the one decimal separator that is accepted, if the user named it */
    ori_decimal_separator with_point; /* the decimal separator to assume for 1.234 */
    ori_decimal_separator with_comma; /* and for 1,234 */
    ori_order order;
    bool has_both_orders; /* so that not even a date with dots has a default order */
    bool durations;       /* text such as "1 days 02:00:00" is a number of seconds */
} ori_style;

static inline bool ori_kind_is_number(ori_kind kind) {
    return kind == ORI_NUMBER || kind == ORI_CODE || kind == ORI_AMBIGUOUS_NUMBER;
}

static inline bool ori_kind_is_date(ori_kind kind) {
    return kind == ORI_DATE || kind == ORI_AMBIGUOUS_DATE;
}

/* Adds what the field shows to `*shows`, unless that is NULL. */
ori_kind ori_value_read(const char *text, const ori_style *style, double *value,
                        unsigned *evidence);

#endif
