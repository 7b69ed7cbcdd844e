/* Counting tokens, and giving ids to the frequent ones. */
#include <stdlib.h>

#include "vocabulary/vocabulary.h"

typedef struct frequency {
    size_t count;
    uint32_t token;
} frequency;

typedef struct census {
    ori_string_pool seen;
    frequency *frequencies; /* one for each token seen */
    size_t capacity;
    size_t length; /* of the text at hand, with its edge */
} census;

static nn_status count_token(const char *token, size_t bytes, void *user) {
    census *counts = user;
    counts->length++;
    if (bytes > ORI_MAX_TOKEN_BYTES) {
        return NN_OK;
    }
    uint32_t known = counts->seen.count;
    if (known == counts->capacity) {
        size_t capacity = 2 * counts->capacity + 64;
        frequency *grown = realloc(counts->frequencies, capacity * sizeof *grown);
        if (!grown) {
            return ORI_OUT_OF_MEMORY_IN(ORI_VOCABULARY);
        }
        counts->frequencies = grown;
        counts->capacity = capacity;
    }
    uint32_t index = ori_string_pool_add(&counts->seen, token, bytes);
    if (index == ORI_NO_STRING) {
        return ORI_OUT_OF_MEMORY_IN(ORI_VOCABULARY);
    }
    size_t before = index < known ? counts->frequencies[index].count : 0;
    counts->frequencies[index] = (frequency){before + 1, index};
    return NN_OK;
}

/* The most frequent first, and among equals the one seen first. */
static int compare_frequencies(const void *a, const void *b) {
    const frequency *left = a;
    const frequency *right = b;
    if (left->count != right->count) {
        return left->count > right->count ? -1 : 1;
    }
    return (left->token > right->token) - (left->token < right->token);
}

static nn_status keep_frequent(census *counts, size_t least_count, ori_string_pool *tokens) {
    if (counts->frequencies) {
        qsort(counts->frequencies, counts->seen.count, sizeof(frequency), compare_frequencies);
        for (size_t i = 0; i < counts->seen.count && i < ORI_MAX_IDS - ORI_FIRST_TOKEN &&
                           counts->frequencies[i].count >= least_count;
             i++) {
            const char *token = ori_string_pool_get(&counts->seen, counts->frequencies[i].token);
            if (ori_string_pool_add(tokens, token, strlen(token)) == ORI_NO_STRING) {
                return ORI_OUT_OF_MEMORY_IN(ORI_VOCABULARY);
            }
        }
    }
    return tokens->count ? NN_OK
                         : ORI_FAIL_IN(NN_ERROR_DATA, ORI_VOCABULARY,
                                       "no token occurs %zu times or more in the texts",
                                       least_count ? least_count : 1);
}

static nn_status learn(const char *const *texts, size_t count, size_t least_count, census *counts,
                       nn_vocabulary *vocabulary) {
    bool fits_longest = vocabulary->steps == 0;
    for (size_t i = 0; i < count; i++) {
        counts->length = 1;
        ORI_TRY(ori_visit_tokens(texts[i], i, vocabulary->unit, count_token, counts));
        if (fits_longest && counts->length > vocabulary->steps) {
            vocabulary->steps = counts->length;
        }
        if (vocabulary->steps > ORI_MAX_STEPS) {
            return ORI_FAIL_IN(NN_ERROR_LIMIT, ORI_VOCABULARY,
                               "text %zu takes %zu steps, and the limit is %d", i, counts->length,
                               ORI_MAX_STEPS);
        }
    }
    ORI_TRY(keep_frequent(counts, least_count, &vocabulary->tokens));
    return ori_vocabulary_write(vocabulary);
}

nn_status nn_vocabulary_learn(const char *const *texts, size_t count, nn_unit unit,
                              size_t least_count, size_t steps, nn_vocabulary **vocabulary) {
    ORI_REQUIRE_RESULT(vocabulary);
    ORI_REQUIRE(texts);
    if (unit != NN_UNIT_WORDS && unit != NN_UNIT_CHARACTERS) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, __func__, "%d is no nn_unit", (int)unit);
    }
    if (steps && (steps < ORI_MIN_STEPS || steps > ORI_MAX_STEPS)) {
        return ORI_FAIL_IN(steps > ORI_MAX_STEPS ? NN_ERROR_LIMIT : NN_ERROR_ARGUMENT, __func__,
                           "a row has %d to %d steps, not %zu", ORI_MIN_STEPS, ORI_MAX_STEPS,
                           steps);
    }
    nn_vocabulary *result = calloc(1, sizeof *result);
    if (!result) {
        return ORI_OUT_OF_MEMORY_IN(ORI_VOCABULARY);
    }
    result->unit = unit;
    result->steps = steps;
    census counts = {};
    nn_status status = learn(texts, count, least_count, &counts, result);
    ori_string_pool_clear(&counts.seen);
    free(counts.frequencies);
    if (status) {
        nn_vocabulary_destroy(result);
        return status;
    }
    *vocabulary = result;
    return NN_OK;
}
