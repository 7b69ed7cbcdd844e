#include "encoder/names.h"

#include <string.h>

static constexpr size_t MAX_LABEL_BYTES = 80;

static bool is_small(char letter) {
    return letter >= 'a' && letter <= 'z';
}

static bool is_capital(char letter) {
    return letter >= 'A' && letter <= 'Z';
}

static bool is_letter(char byte) {
    return is_small(byte) || is_capital(byte) || (unsigned char)byte > 0x7F;
}

/* Whether a word starts or ends before `at`. */
static bool is_break(const char *name, const char *at) {
    return at == name || !is_letter(at[-1]) || !is_letter(*at) ||
           (is_small(at[-1]) && is_capital(*at));
}

bool ori_is_named_as_identifier(const nn_table *table, size_t column) {
    const char *name = table->headings[column].name;
    size_t length = strlen(name);
    if ((table->headings[column].unnamed && column == 0) || ori_starts_with(name, "unnamed: 0")) {
        return true;
    }
    return length >= 2 && ori_starts_with(name + length - 2, "id") &&
           is_break(name, name + length - 2);
}

/* The length of the listed word that starts at `at`, or 0. */
static size_t match_word(const char *name, const char *at, const char *const *words) {
    for (; *words; words++) {
        size_t length = ori_starts_with(at, *words);
        length += length ? ori_starts_with(at + length, "s") : 0;
        if (length && is_break(name, at + length)) {
            return length;
        }
    }
    return 0;
}

static bool has_word(const char *name, const char *const *words) {
    for (const char *at = name; *at; at++) {
        if (is_letter(*at) && is_break(name, at) && match_word(name, at, words)) {
            return true;
        }
    }
    return false;
}

/* PASSENGERID and customerid have no break before their suffix, and nor has a word such as acid. */
static bool ends_in_id(const char *name) {
    static const char *const words[] = {"acid",  "aid",    "bid",  "fluid", "grid", "humid",
                                        "lipid", "liquid", "paid", "solid", nullptr};
    size_t length = strlen(name);
    return length > 2 && ori_starts_with(name + length - 2, "id") && !has_word(name, words);
}

bool ori_is_named_as_index(const nn_table *table, size_t column) {
    static const char *const words[] = {
        "row",    "rowname",  "rownum",  "index",  "idx",     "no",   "nr",
        "num",    "number",   "serial",  "record", "case",    "obs",  "observation",
        "sample", "instance", "instant", "entry",  "line",    "name", "s",
        "sl",     "sr",       "sn",      "sno",    "unnamed", nullptr};
    const char *name = table->headings[column].name;
    bool has_words = false;
    for (const char *at = name; *at;) {
        size_t length = is_letter(*at) ? match_word(name, at, words) : 1;
        if (length == 0) {
            return ends_in_id(name);
        }
        has_words |= is_letter(*at);
        at += length;
    }
    /* Without a header, only the first column is taken for an index. */
    return has_words || column == 0 || table->headings[column].unnamed || strcmp(name, "#") == 0;
}

ori_label_hint ori_get_label_hint(const char *name) {
    static const char *const classes[] = {
        "class",   "label", "category", "type",    "kind",  "digit", "letter", "code", "id",
        "cluster", "group", "segment",  "species", "topic", "grade", "rating", "star", "quality",
        "level",   "stage", "status",   "range",   "band",  "bin",   nullptr};
    static const char *const quantities[] = {
        "count",  "cnt",    "number of", "number_of", "units",    "qty",     "quantity", "sold",
        "sales",  "demand", "total",     "amount",    "price",    "cost",    "revenue",  "age",
        "days",   "hours",  "minutes",   "years",     "duration", "visits",  "orders",   "calls",
        "claims", "clicks", "cases",     "goals",     "items",    "rentals", "children", nullptr};
    if (has_word(name, classes)) {
        return ORI_NAMED_AS_CLASS;
    }
    size_t prefix = ori_max(ori_starts_with(name, "num"), ori_starts_with(name, "n"));
    bool counts_something =
        prefix && name[prefix] && is_break(name, name + prefix) && !ori_is_digit(name[prefix]);
    return counts_something || has_word(name, quantities) ? ORI_NAMED_AS_QUANTITY
                                                          : ORI_NAMED_NEUTRALLY;
}

bool ori_is_total_label(const char *text) {
    static const char *const words[] = {
        "total",         "subtotal", "totale", "totaal", "totalt", "sum",   "summe",
        "zwischensumme", "gesamt",   "suma",   "somme",  "Итого",  "итого", "ИТОГО",
        "合计",          "小计",     "总计",   "合計",   "小計",   "総計",  nullptr};
    /* Pivot tables write All, but within a longer label it is an ordinary word. */
    bool is_all = ori_starts_with(text, "all") && text[strlen("all")] == '\0';
    return is_all || (strnlen(text, MAX_LABEL_BYTES) < MAX_LABEL_BYTES && has_word(text, words));
}
