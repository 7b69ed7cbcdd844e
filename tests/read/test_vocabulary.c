#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <origann/vocabulary.h>

#include "tables.h"

#define TEXTS(...) ((const char *const[]){__VA_ARGS__})

static nn_vocabulary *vocabulary_of(const char *text, nn_unit unit, size_t least, size_t steps) {
    nn_vocabulary *vocabulary;
    assert_ok(nn_vocabulary_learn(&text, 1, unit, least, steps, &vocabulary));
    return vocabulary;
}

static void assert_reads_back(const nn_vocabulary *vocabulary, const char *text,
                              const char *expected) {
    float ids[32];
    char back[128];
    size_t size = 0;
    assert_ok(nn_vocabulary_encode_text(vocabulary, text, ids, COUNT(ids), NULL));
    size_t steps = nn_vocabulary_steps(vocabulary);
    assert_ok(nn_vocabulary_decode(vocabulary, ids, steps, NULL, 0, &size));
    assert_int_equal(size, strlen(expected) + 1);
    assert_ok(nn_vocabulary_decode(vocabulary, ids, steps, back, size, NULL));
    assert_string_equal(back, expected);
}

static void frequent_words_come_first_and_rare_ones_are_unknown(void **unused) {
    (void)unused;
    nn_vocabulary *words = vocabulary_of("b a, rare A  b\tA", NN_UNIT_WORDS, 2, 5);
    assert_int_equal(nn_vocabulary_size(words), 5);
    assert_string_equal(nn_vocabulary_token(words, 3), "a");
    assert_null(nn_vocabulary_token(words, 5));
    float ids[5];
    size_t length = 0;
    assert_ok(nn_vocabulary_encode_text(words, " B rare a ", ids, 5, &length));
    assert_memory_equal(ids, ((float[]){2, 4, 1, 3, 0}), sizeof ids);
    assert_int_equal(length, 4);
    assert_ok(nn_vocabulary_encode_text(words, "a a a a b b", ids, 5, &length));
    assert_memory_equal(ids, ((float[]){2, 3, 3, 3, 3}), sizeof ids);
    assert_int_equal(length, 7);
    assert_reads_back(words, "b c", "b \uFFFD");
    assert_reads_back(words, "", "");
    nn_vocabulary_destroy(words);
}

static void text_matches_in_any_letter_case_and_unicode_form(void **unused) {
    (void)unused;
    nn_vocabulary *words = vocabulary_of("Straße café £5! हिन्दी", NN_UNIT_WORDS, 1, 0);
    assert_int_equal(nn_vocabulary_steps(words), 7);
    assert_reads_back(words, "STRASSE\u00A0CAFE\u0301 £５! हिन्दी", "strasse café £ 5 ! हिन्दी");
    nn_vocabulary_destroy(words);
    nn_vocabulary *characters = vocabulary_of("É 猫\"", NN_UNIT_CHARACTERS, 1, 8);
    assert_reads_back(characters, "猫猫  e\u0301x\"", "猫猫 é\uFFFD\"");
    nn_vocabulary_destroy(characters);
}

static void each_step_is_labelled_with_the_next_token(void **unused) {
    (void)unused;
    nn_vocabulary *characters = vocabulary_of("ab", NN_UNIT_CHARACTERS, 1, 0);
    nn_dataset *data;
    int32_t labels[12];
    assert_ok(nn_vocabulary_encode(characters, TEXTS("", "b", "ab", "aab"), 4,
                                   NN_LABELS_NEXT_TOKENS, &data));
    assert_ok(nn_dataset_get_labels(data, 0, 4, labels, 12));
    /* The last text is cut, so it does not claim to end. */
    assert_memory_equal(labels, ((int32_t[]){2, -1, -1, 4, 2, -1, 3, 4, 2, 3, 3, 4}),
                        sizeof labels);
    nn_dataset_destroy(data);
    nn_vocabulary_destroy(characters);
}

static void a_saved_model_reads_text_alone_and_refuses_other_ids(void **unused) {
    (void)unused;
    const char *texts[] = {"good film", "bad film"};
    nn_vocabulary *words;
    nn_dataset *data;
    nn_model *model;
    assert_ok(nn_vocabulary_learn(texts, 2, NN_UNIT_WORDS, 1, 4, &words));
    assert_ok(nn_vocabulary_encode(words, texts, 2, NN_LABELS_NONE, &data));
    assert_ok(nn_dataset_set_labels(data, (int32_t[]){1, 0}, 2));
    assert_fails(nn_model_create_for(data, NULL, 1, &model), NN_ERROR_SPEC, "embedding");
    assert_ok(nn_model_create(
        "input(4, padding=0) embedding(4, count=6) global_avg_pool dense(1) sigmoid", 0, &model));
    assert_ok(nn_fit(model, data, "epochs=100, optimizer=adam(lr=0.1)"));
    char bytes[4096];
    size_t size = 0;
    assert_ok(nn_model_save_memory(model, bytes, sizeof bytes, &size));
    nn_model_destroy(model);
    nn_dataset_destroy(data);
    nn_vocabulary_destroy(words);

    float ids[4];
    float yes = 0;
    assert_ok(nn_model_load_memory(bytes, size, &model));
    assert_ok(nn_vocabulary_from_model(model, &words));
    assert_string_equal(nn_vocabulary_encoding(words), nn_model_encoding(model));
    nn_encoder *encoder;
    assert_fails(nn_encoder_from_model(model, &encoder), NN_ERROR_STATE, "not trained on a table");
    assert_ok(nn_vocabulary_encode_text(words, "GOOD", ids, 4, NULL));
    assert_ok(nn_predict(model, ids, 1, 4, 4, &yes, 1));
    assert_true(yes > 0.9);
    nn_vocabulary_destroy(words);

    words = vocabulary_of("bad good film", NN_UNIT_WORDS, 1, 4);
    assert_ok(nn_vocabulary_encode(words, texts, 2, NN_LABELS_NONE, &data));
    assert_ok(nn_dataset_set_labels(data, (int32_t[]){1, 0}, 2));
    assert_fails(nn_fit(model, data, NULL), NN_ERROR_DATA, "encoded otherwise");
    nn_dataset_destroy(data);
    nn_vocabulary_destroy(words);
    nn_model_destroy(model);
}

static void a_missing_or_damaged_vocabulary_is_told(void **unused) {
    (void)unused;
    nn_model *model;
    nn_vocabulary *words;
    assert_ok(nn_model_create("input(2) dense(1)", 0, &model));
    assert_fails(nn_vocabulary_from_model(model, &words), NN_ERROR_STATE, "no vocabulary");
    nn_encoder *encoder = encoder_of("a,b\n1,2\n2,5\n3,1\n", PAIRS("b", "target"));
    assert_ok(nn_model_set_encoding(model, nn_encoder_encoding(encoder)));
    assert_fails(nn_vocabulary_from_model(model, &words), NN_ERROR_STATE, "no vocabulary");
    nn_encoder_destroy(encoder);
    const char *damaged[] = {
        "{\"vocabulary\":",
        "{\"vocabulary\":\"bytes\",\"steps\":2,\"tokens\":[\"a\"]}",
        "{\"vocabulary\":\"words\",\"steps\":-2,\"tokens\":[\"a\"]}",
        "{\"vocabulary\":\"words\",\"steps\":3,\"tokens\":[\"a\"]}",
        "{\"vocabulary\":\"words\",\"steps\":2,\"tokens\":\"a\"}",
        "{\"vocabulary\":\"words\",\"steps\":2,\"tokens\":[1]}",
        "{\"vocabulary\":\"words\",\"steps\":2,\"tokens\":[\"a\",\"a\"]}",
        "{\"vocabulary\":\"words\",\"steps\":2,\"tokens\":[\"a\"],\"more\":1}",
    };
    for (size_t i = 0; i < COUNT(damaged); i++) {
        assert_ok(nn_model_set_encoding(model, damaged[i]));
        assert_fails(nn_vocabulary_from_model(model, &words), NN_ERROR_FORMAT, "vocabulary");
        assert_null(words);
    }
    nn_model_destroy(model);
}

static void the_largest_vocabulary_fits_in_a_model(void **unused) {
    (void)unused;
    const size_t count = 70000;
    char *text = malloc(count * 101 + 103);
    assert_non_null(text);
    char *end = text + sprintf(text, "%0101d", 0); /* too long for an id */
    for (size_t i = 0; i < count; i++) {
        end += sprintf(end, " %0100zu", i);
    }
    nn_vocabulary *words;
    assert_fails(nn_vocabulary_learn(TEXTS(text), 1, NN_UNIT_WORDS, 1, 0, &words), NN_ERROR_LIMIT,
                 "65536");
    words = vocabulary_of(text, NN_UNIT_WORDS, 1, 2);
    assert_int_equal(nn_vocabulary_size(words), 65536);
    assert_int_equal(strlen(nn_vocabulary_token(words, 3)), 100);
    nn_model *model;
    assert_ok(nn_model_create("input(2) dense(1)", 0, &model));
    assert_ok(nn_model_set_encoding(model, nn_vocabulary_encoding(words)));
    nn_vocabulary_destroy(words);
    assert_ok(nn_vocabulary_from_model(model, &words));
    assert_int_equal(nn_vocabulary_size(words), 65536);
    nn_vocabulary_destroy(words);
    nn_model_destroy(model);
    free(text);
}

static void misuse_is_refused(void **unused) {
    (void)unused;
    nn_vocabulary *words;
    const char *texts[] = {"a", "\xFF"};
    assert_fails(nn_vocabulary_learn(NULL, 1, 1, 1, 0, &words), NN_ERROR_ARGUMENT, "texts");
    assert_fails(nn_vocabulary_learn(texts, 1, 1, 1, 0, NULL), NN_ERROR_ARGUMENT, "vocabulary");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): an invalid enum value */
    assert_fails(nn_vocabulary_learn(texts, 1, 0, 1, 0, &words), NN_ERROR_ARGUMENT, "nn_unit");
    assert_fails(nn_vocabulary_learn(texts, 1, 1, 1, 1, &words), NN_ERROR_ARGUMENT, "steps");
    assert_fails(nn_vocabulary_learn(texts, 1, 1, 1, 65537, &words), NN_ERROR_LIMIT, "steps");
    assert_fails(nn_vocabulary_learn(texts, 1, 1, 2, 0, &words), NN_ERROR_DATA, "2 times");
    assert_fails(nn_vocabulary_learn(texts, 0, 1, 1, 0, &words), NN_ERROR_DATA, "no token");
    assert_fails(nn_vocabulary_learn(texts, 2, 1, 1, 0, &words), NN_ERROR_DATA, "1 is not UTF-8");
    assert_fails(nn_vocabulary_from_model(NULL, &words), NN_ERROR_ARGUMENT, "model");
    assert_int_equal(nn_vocabulary_size(NULL) + nn_vocabulary_steps(NULL), 0);
    assert_true(!nn_vocabulary_token(NULL, 0) && !nn_vocabulary_encoding(NULL));
    nn_vocabulary_destroy(NULL);

    words = vocabulary_of("a", NN_UNIT_WORDS, 1, 0);
    nn_dataset *data;
    float ids[2] = {2, 3};
    char back[2];
    assert_fails(nn_vocabulary_encode(NULL, texts, 1, 0, &data), NN_ERROR_ARGUMENT, "vocabulary");
    assert_fails(nn_vocabulary_encode(words, NULL, 1, 0, &data), NN_ERROR_ARGUMENT, "texts");
    assert_fails(nn_vocabulary_encode(words, texts, 1, 0, NULL), NN_ERROR_ARGUMENT, "data");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): an invalid enum value */
    assert_fails(nn_vocabulary_encode(words, texts, 1, 2, &data), NN_ERROR_ARGUMENT, "labels");
    assert_fails(nn_vocabulary_encode(words, texts, 0, 0, &data), NN_ERROR_SHAPE, "rows");
    assert_fails(nn_vocabulary_encode(words, texts, SIZE_MAX, 0, &data), NN_ERROR_LIMIT, "rows");
    assert_fails(nn_vocabulary_encode(words, texts, 2, 1, &data), NN_ERROR_DATA, "UTF-8");
    assert_null(data);
    assert_fails(nn_vocabulary_encode_text(NULL, "a", ids, 2, NULL), NN_ERROR_ARGUMENT, "NULL");
    assert_fails(nn_vocabulary_encode_text(words, NULL, ids, 2, NULL), NN_ERROR_ARGUMENT, "NULL");
    assert_fails(nn_vocabulary_encode_text(words, "a", NULL, 2, NULL), NN_ERROR_ARGUMENT, "ids");
    assert_fails(nn_vocabulary_encode_text(words, "a", ids, 1, NULL), NN_ERROR_ARGUMENT, "room");
    assert_fails(nn_vocabulary_decode(NULL, ids, 2, back, 2, NULL), NN_ERROR_ARGUMENT, "NULL");
    assert_fails(nn_vocabulary_decode(words, NULL, 2, back, 2, NULL), NN_ERROR_ARGUMENT, "ids");
    assert_fails(nn_vocabulary_decode(words, ids, 2, back, 1, NULL), NN_ERROR_ARGUMENT, "room");
    const float wrong[] = {-1, 4, 0.5F, NAN};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        assert_fails(nn_vocabulary_decode(words, &wrong[i], 1, back, 2, NULL), NN_ERROR_DATA,
                     "0 to 3");
    }
    nn_vocabulary_destroy(words);
}

static void running_out_of_memory_is_a_status(void **unused) {
    (void)unused;
    const char *texts[] = {"one two three four five six seven eight nine", "é ten"};
    nn_model *model;
    assert_ok(nn_model_create("input(10) dense(1)", 0, &model));
    nn_status status = NN_ERROR_MEMORY;
    for (long allowed = 0; status; allowed++) {
        nn_vocabulary *learnt = NULL;
        nn_vocabulary *kept = NULL;
        nn_dataset *data = NULL;
        allocations_before_failure = allowed;
        status = nn_vocabulary_learn(texts, 2, NN_UNIT_WORDS, 1, 0, &learnt);
        status = status ? status : nn_model_set_encoding(model, nn_vocabulary_encoding(learnt));
        status = status ? status : nn_vocabulary_from_model(model, &kept);
        status =
            status ? status : nn_vocabulary_encode(kept, texts, 2, NN_LABELS_NEXT_TOKENS, &data);
        allocations_before_failure = -1;
        assert_true(status ? status == NN_ERROR_MEMORY && !data : allowed > 20);
        nn_dataset_destroy(data);
        nn_vocabulary_destroy(kept);
        nn_vocabulary_destroy(learnt);
    }
    nn_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frequent_words_come_first_and_rare_ones_are_unknown),
        cmocka_unit_test(text_matches_in_any_letter_case_and_unicode_form),
        cmocka_unit_test(each_step_is_labelled_with_the_next_token),
        cmocka_unit_test(a_saved_model_reads_text_alone_and_refuses_other_ids),
        cmocka_unit_test(a_missing_or_damaged_vocabulary_is_told),
        cmocka_unit_test(the_largest_vocabulary_fits_in_a_model),
        cmocka_unit_test(misuse_is_refused),
        cmocka_unit_test(running_out_of_memory_is_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, remove_samples);
}
