/* Cutting text into words or characters. */
#include <stdlib.h>

#include <utf8proc.h>

#include "vocabulary/vocabulary.h"

/* The bytes of the first character of valid text, and whether it may be part of a longer word. */
static size_t character_bytes(const char *text, bool *joins) {
    utf8proc_int32_t character = 0;
    utf8proc_ssize_t bytes = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
    char family = utf8proc_category_string(character)[0];
    *joins = family == 'L' || family == 'M' || family == 'N';
    return (size_t)bytes;
}

static size_t token_bytes(const char *text, nn_unit unit) {
    bool joins = false;
    size_t bytes = character_bytes(text, &joins);
    while (unit == NN_UNIT_WORDS && joins) {
        size_t more = character_bytes(text + bytes, &joins);
        bytes += joins ? more : 0;
    }
    return bytes;
}

nn_status ori_visit_tokens(const char *text, size_t number, nn_unit unit, ori_token_visitor *visit,
                           void *user) {
    if (!text) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, ORI_VOCABULARY, "text %zu is NULL", number);
    }
    if (!ori_is_text(text, strlen(text))) {
        return ORI_FAIL_IN(NN_ERROR_DATA, ORI_VOCABULARY, "text %zu is not UTF-8", number);
    }
    char *folded = ori_fold(text, false);
    nn_status status = folded ? NN_OK : ORI_OUT_OF_MEMORY_IN(ORI_VOCABULARY);
    for (char *token = folded; !status && *token;) {
        size_t bytes = token_bytes(token, unit);
        char following = token[bytes];
        token[bytes] = '\0';
        status = unit == NN_UNIT_WORDS && *token == ' ' ? NN_OK : visit(token, bytes, user);
        token += bytes;
        *token = following;
    }
    free(folded);
    return status;
}
