#include "data/encoding.h"

#include <string.h>

#include "util/text.h"

enum {
    MAX_BYTES = 8 * 1000 * 1000
};

nn_status ori_encoding_set(const char *text, char **encoding) {
    char *copy = nullptr;
    if (text) {
        size_t bytes = strnlen(text, MAX_BYTES + 1);
        if (bytes > MAX_BYTES) {
            return ORI_FAIL(NN_ERROR_LIMIT, "the encoding is past the limit of %d bytes",
                            MAX_BYTES);
        }
        if (!ori_is_utf8(text)) {
            return ORI_FAIL(NN_ERROR_DATA, "the encoding is not UTF-8");
        }
        ORI_TRY(ORI_NEW(copy, bytes + 1));
        memcpy(copy, text, bytes + 1);
    }
    ori_free(*encoding);
    *encoding = copy;
    return NN_OK;
}

nn_status ori_encoding_check_same(const char *of_model, const char *of_data) {
    if (!of_model || !of_data) {
        return NN_OK;
    }
    size_t length = strcspn(of_model, "\n");
    return length == strcspn(of_data, "\n") && memcmp(of_model, of_data, length) == 0
               ? NN_OK
               : ORI_FAIL(NN_ERROR_DATA, "the data's columns were encoded otherwise than the "
                                         "model's; encode them with the model's own encoder");
}

bool ori_encoding_is_text(const char *encoding) {
    static const char opening[] = "{\"vocabulary\":";
    return encoding && strncmp(encoding, opening, sizeof opening - 1) == 0;
}
