#ifndef ORIGANN_READ_VOCABULARY_H
#define ORIGANN_READ_VOCABULARY_H

#include <origann/vocabulary.h>

#include "failure.h"
#include "table/string_pool.h"

enum {
    ORI_FIRST_TOKEN = NN_TOKEN_EDGE + 1,
    ORI_MAX_IDS = 65536,       /* as many as a model has classes */
    ORI_MAX_TOKEN_BYTES = 100, /* so that the most ids fit in a model's encoding */
    ORI_MIN_STEPS = 2,
    ORI_MAX_STEPS = 65536
};

#define ORI_VOCABULARY "the vocabulary"

struct nn_vocabulary {
    nn_unit unit;
    size_t steps;
    ori_string_pool tokens; /* from the id ORI_FIRST_TOKEN */
    char *text;
};

static inline bool ori_is_vocabulary(const char *encoding) {
    static const char opening[] = "{\"vocabulary\":";
    return encoding && strncmp(encoding, opening, sizeof opening - 1) == 0;
}

/* `token` ends in a zero byte, and lasts for the call. */
typedef nn_status ori_token_visitor(const char *token, size_t bytes, void *user);

/* Folds a text and visits its tokens in order. `number` names the text in a message. */
nn_status ori_visit_tokens(const char *text, size_t number, nn_unit unit, ori_token_visitor *visit,
                           void *user);

/* Sets `text` from the other members. */
nn_status ori_vocabulary_write(nn_vocabulary *vocabulary);

#endif
