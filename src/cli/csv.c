#include "csv.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"
#include "util/text.h"

static bool is_plain_number(const char *text) {
    char *end = nullptr;
    (void)strtod(text, &end);
    return !*end && text[strspn(text, "0123456789+-.eE")] == '\0';
}

static bool could_be_formula(const char *text) {
    char first = text[strspn(text, " \n")];
    return first && strchr("=+-@\t\r", first) && !is_plain_number(text);
}

void ori_csv_put_text(const char *text, bool to_terminal) {
    /* A line with one empty field reads as no row. Some spreadsheets split at ; or tab. */
    bool quoted = !*text || strpbrk(text, "\",;\t\r\n");
    if (quoted) {
        putchar('"');
    }
    if (could_be_formula(text)) {
        putchar('\'');
    }
    while (*text) {
        if (*text == '"') {
            putchar('"');
        }
        if (to_terminal) {
            text = ori_put_printable_character(text, stdout);
        } else {
            putchar(*text++);
        }
    }
    if (quoted) {
        putchar('"');
    }
}

void ori_csv_put_double(double value) {
    char text[ORI_NUMBER_BYTES];
    fputs(ori_format_number(text, value), stdout);
}

void ori_csv_put_float(float value) {
    printf("%.*g", FLT_DECIMAL_DIG, (double)value);
}
