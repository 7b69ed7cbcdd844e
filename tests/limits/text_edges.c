/* The limits of tables, their encoders, and vocabularies. */
#include <string.h>

#include <origann/table.h>
#include <origann/vocabulary.h>

#include "edges.h"

enum {
    READING = 48 /* megabytes, for a reader's window and one piece of it */
};

static const char *csv_file(const char *text) {
    return file_of(text, strlen(text), 0);
}

static nn_status read_table(const char *path, size_t skipped) {
    nn_reader *reader = NULL;
    nn_table *table = NULL;
    nn_status status = nn_reader_create(path, &reader);
    status = status ? status : nn_reader_set(reader, "header", "true");
    status = status ? status : nn_reader_set(reader, "skip", text_of("%zu", skipped));
    status = status ? status : nn_reader_read(reader, 0, &table);
    nn_table_destroy(table);
    nn_reader_destroy(reader);
    return status;
}

static const char *file_with_columns(size_t count) {
    const char *commas = repeated("1,", count - 1);
    return csv_file(text_of("%s1\n%s1\n", commas, commas));
}

static void columns(size_t limit) {
    assert_past(READING, read_table(file_with_columns(limit + 1), 0));
    assert_inside(64, read_table(file_with_columns(limit), 0));
}

static void column_name(size_t limit) {
    const char *text = text_of("%s,b\n1,2\n", repeated("a", limit + 1));
    assert_past(READING, read_table(csv_file(text), 0));
    assert_inside(READING, read_table(csv_file(text + 1), 0));
}

static void field(size_t limit) {
    const char *text = repeated("x", limit + 1);
    const char *path = csv_file(text_of("a,b\n1,%s\n", text));
    assert_past(READING, read_table(path, 0));
    path = csv_file(text_of("a,b\n1,%s\n", text + 1));
    assert_inside(READING, read_table(path, 0));
    nn_table *table = NULL;
    assert_ok(nn_table_create(1, &table));
    assert_past(LITTLE, nn_table_add_text(table, "a", &text, 1));
    text++;
    assert_inside(8, nn_table_add_text(table, "a", &text, 1));
    nn_table_destroy(table);
}

static const char *file_with_row(size_t bytes) {
    const char *four = repeated(text_of("%s,", repeated("x", bytes / 5)), 4);
    return csv_file(
        text_of("a,b,c,d,e\n%s%s\n1,2,3,4,5\n", four, repeated("x", bytes - strlen(four) - 1)));
}

static void row(size_t limit) {
    const char *path = file_with_row(limit + 1);
    assert_past(READING, read_table(path, 0));
    path = file_with_row(limit);
    assert_inside(64, read_table(path, 0));
}

static void skipped_lines(size_t limit) {
    const char *text = text_of("%sa,b\n1,2\n", repeated("x\n", limit + 1));
    assert_refused(READING, read_table(csv_file(text), limit + 1), NN_ERROR_SPEC);
    assert_inside(READING, read_table(csv_file(text + 2), limit));
}

static void skipped_bytes(size_t limit) {
    const char *text = text_of("%s\na,b\n1,2\n", repeated("x", limit - 1));
    assert_past(READING, read_table(csv_file(text), 1));
    assert_inside(READING, read_table(csv_file(text + 1), 1));
}

/* Learns a column of `count` different words, each of them twice, beside a column of numbers.
 * `role` may be NULL, and `*known` gets the number of words that the encoder knows. */
static nn_status learn_words(size_t count, int length, const char *role, size_t *known) {
    const char **texts = numerals(count, length);
    const char **words = zeros(2 * count, sizeof *words);
    double *numbers = zeros(2 * count, sizeof *numbers);
    for (size_t i = 0; i < 2 * count; i++) {
        words[i] = texts[i / 2];
        *(char *)words[i] = 'w';
        numbers[i] = (double)(i % 7);
    }
    nn_table *table = NULL;
    nn_encoder *encoder = NULL;
    assert_ok(nn_table_create(2 * count, &table));
    assert_ok(nn_table_add_text(table, "word", words, 2 * count));
    assert_ok(nn_table_add_numbers(table, "number", numbers, 2 * count, 1));
    assert_ok(nn_encoder_create(&encoder));
    assert_ok(role ? nn_encoder_set_role(encoder, "word", role) : NN_OK);
    nn_status status = WITHIN(256, nn_encoder_learn(encoder, table));
    *known = nn_encoder_column_categories(encoder, 0);
    nn_encoder_destroy(encoder);
    nn_table_destroy(table);
    return status;
}

static void chosen_values(size_t limit) {
    if (!thorough) {
        skip();
    }
    size_t known = 0;
    check_refusal(learn_words(limit + 1, 7, "id", &known), NN_ERROR_LIMIT, __FILE__, __LINE__);
    check_refusal(learn_words(limit + 1, 7, "category", &known), NN_ERROR_LIMIT, __FILE__,
                  __LINE__);
    assert_ok(learn_words(limit, 7, "id", &known));
    assert_int_equal(known, limit);
}

static void guessed_values(size_t limit) {
    size_t known = 0;
    assert_ok(learn_words(limit + 1, 7, NULL, &known));
    assert_int_equal(known, 0);
    assert_ok(learn_words(limit, 7, NULL, &known));
    assert_true(known > 0);
}

static void encoding(size_t limit) {
    nn_model *model = NULL;
    const char *text = repeated("x", limit + 1);
    assert_ok(nn_model_create("input(1) dense(1)", 0, &model));
    assert_past(LITTLE, nn_model_set_encoding(model, text));
    assert_inside(16, nn_model_set_encoding(model, text + 1));
    nn_model_destroy(model);
    if (thorough) {
        size_t known = 0;
        check_refusal(learn_words(limit / 100, 100, "id", &known), NN_ERROR_LIMIT, __FILE__,
                      __LINE__);
    }
}

static float id_of(const nn_vocabulary *vocabulary, const char *word) {
    float ids[2] = {0};
    assert_ok(nn_vocabulary_encode_text(vocabulary, word, ids, 2, NULL));
    return ids[1];
}

static void vocabulary_ids(size_t limit) {
    size_t tokens = limit - NN_TOKEN_EDGE - 1;
    const char **words = numerals(tokens + 1, 6);
    const char **texts = zeros(2 * tokens + 1, sizeof *texts);
    for (size_t i = 0; i <= 2 * tokens; i++) {
        texts[i] = words[i / 2];
    }
    nn_vocabulary *vocabulary = NULL;
    assert_inside(32, nn_vocabulary_learn(texts, 2 * tokens + 1, NN_UNIT_WORDS, 1, 2, &vocabulary));
    assert_int_equal(nn_vocabulary_size(vocabulary), limit);
    assert_true(id_of(vocabulary, words[tokens - 1]) > NN_TOKEN_EDGE);
    assert_true(id_of(vocabulary, words[tokens]) == NN_TOKEN_UNKNOWN);
    nn_vocabulary_destroy(vocabulary);
}

static void token(size_t limit) {
    const char *word = repeated("x", limit + 1);
    const char *const texts[] = {word, word + 1};
    nn_vocabulary *vocabulary = NULL;
    assert_inside(LITTLE, nn_vocabulary_learn(texts, 2, NN_UNIT_WORDS, 1, 2, &vocabulary));
    assert_true(id_of(vocabulary, word) == NN_TOKEN_UNKNOWN);
    assert_true(id_of(vocabulary, word + 1) > NN_TOKEN_EDGE);
    nn_vocabulary_destroy(vocabulary);
}

static void steps(size_t limit) {
    const char *text = repeated("x", limit); /* the edge takes a step too */
    nn_vocabulary *vocabulary = NULL;
    assert_past(LITTLE, nn_vocabulary_learn(&text, 1, NN_UNIT_WORDS, 1, limit + 1, &vocabulary));
    assert_past(LITTLE, nn_vocabulary_learn(&text, 1, NN_UNIT_CHARACTERS, 1, 0, &vocabulary));
    text++;
    assert_inside(LITTLE, nn_vocabulary_learn(&text, 1, NN_UNIT_CHARACTERS, 1, 0, &vocabulary));
    assert_int_equal(nn_vocabulary_steps(vocabulary), limit);
    nn_vocabulary_destroy(vocabulary);
}

const edge text_edges[] = {
    {"columns", columns},
    {"a column's name", column_name},
    {"a field", field},
    {"a row, with its line end", row},
    {"lines to skip", skipped_lines},
    {"the bytes of those lines", skipped_bytes},
    {"different values in a column with the role `category` or `id`", chosen_values},
    {"different words in a column with no role", guessed_values},
    {"the encoding, with all names and categories", encoding},
    {"ids", vocabulary_ids},
    {"a token", token},
    {"steps in a row", steps},
    {NULL},
};
