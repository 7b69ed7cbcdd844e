/* Text as ids, for a model that starts with "input(STEPS, padding=0) embedding(count=SIZE)". These
 * calls are in the library origann-read, and follow the rules in base.h.
 *
 * Text is UTF-8. It is folded as a table's categories are: to one letter case and Unicode form,
 * with single spaces. A row of ids is NN_TOKEN_EDGE, then the text's tokens as far as they fit,
 * then padding. A model that is trained on such rows keeps the vocabulary, in its file too. */
#ifndef ORIGANN_VOCABULARY_H
#define ORIGANN_VOCABULARY_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

typedef struct nn_vocabulary nn_vocabulary; /* the id of each token, and the length of a row */

typedef enum nn_unit {
    /* A run of letters, digits and combining marks, or any other character but a space. */
    NN_UNIT_WORDS = 1,
    /* A Unicode code point. This suits scripts that put no spaces between words, too. */
    NN_UNIT_CHARACTERS = 2
} nn_unit;

/* The ids that every vocabulary has. Its tokens follow, the most frequent first. */
typedef enum nn_token {
    NN_TOKEN_PADDING = 0,
    NN_TOKEN_UNKNOWN = 1, /* any token that has no id of its own */
    NN_TOKEN_EDGE = 2     /* the start of a text and, as a label, its end */
} nn_token;

typedef enum nn_labels {
    NN_LABELS_NONE = 0, /* the caller may set labels or targets */
    NN_LABELS_NEXT_TOKENS =
        1 /* each step's label is the token after it, for a model that writes text */
} nn_labels;

/* Gives an id to each token of up to 100 bytes that occurs `least_count` times or more, up to
 * 65,536 ids in all. A row has `steps` ids, from 2 to 65,536, or with 0 enough for the longest of
 * the texts. */
NN_API nn_status nn_vocabulary_learn(const char *const *texts, size_t count, nn_unit unit,
                                     size_t least_count, size_t steps, nn_vocabulary **vocabulary);

/* Rebuilds the vocabulary that a model was trained with. NN_ERROR_STATE if it has none, as with a
 * model of a table, and NN_ERROR_FORMAT if it is damaged. */
NN_API nn_status nn_vocabulary_from_model(const nn_model *model, nn_vocabulary **vocabulary);
NN_API void nn_vocabulary_destroy(nn_vocabulary *vocabulary);

/* The number of ids, with those of nn_token, and the number of ids in a row. */
NN_API size_t nn_vocabulary_size(const nn_vocabulary *vocabulary);
NN_API size_t nn_vocabulary_steps(const nn_vocabulary *vocabulary);

/* The token of an id. Padding and the edge are "", and the unknown token is U+FFFD. */
NN_API const char *nn_vocabulary_token(const nn_vocabulary *vocabulary, size_t id);

/* The text that data sets and models keep as their encoding. */
NN_API const char *nn_vocabulary_encoding(const nn_vocabulary *vocabulary);

/* Makes a data set with a row for each text, which carries the vocabulary. */
NN_API nn_status nn_vocabulary_encode(const nn_vocabulary *vocabulary, const char *const *texts,
                                      size_t count, nn_labels labels, nn_dataset **data);

/* Writes one row, ready for nn_predict. `*length` gets the steps that the whole text takes, with
 * the edge: more than nn_vocabulary_steps() means that it was cut. `length` may be NULL. */
NN_API nn_status nn_vocabulary_encode_text(const nn_vocabulary *vocabulary, const char *text,
                                           float *ids, size_t capacity, size_t *length);

/* Writes the tokens of `count` ids, with a space between words. */
NN_API nn_status nn_vocabulary_decode(const nn_vocabulary *vocabulary, const float *ids,
                                      size_t count, char *buffer, size_t capacity, size_t *size);

NN_END_DECLARATIONS

#endif
