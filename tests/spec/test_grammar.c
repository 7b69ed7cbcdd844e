/* The one grammar of layers, losses, optimizers and contexts. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attempt.h"
#include "support/support.h"

static void check_spelling(const char *spec, const char *expected) {
    nn_model *model = NULL;
    assert_ok(nn_model_create(spec, 1, &model));
    assert_string_equal(nn_model_spec(model), expected);
    nn_model_destroy(model);
    assert_ok(nn_model_create(expected, 1, &model));
    assert_string_equal(nn_model_spec(model), expected);
    nn_model_destroy(model);
}

static void the_canonical_spec_spells_out_every_default(void **state) {
    (void)state;
    check_spelling("input(4) dense(3) dropout leaky_relu elu gelu relu softmax",
                   "input(size=4) dense(size=3, bias=true, init=auto) dropout(rate=0.5) "
                   "leaky_relu(slope=0.01) elu(alpha=1) gelu(approximate=none) relu softmax");
}

static void only_the_first_value_may_lack_a_key(void **state) {
    (void)state;
    nn_model *model;
    assert_fails(nn_model_create("input(4) dense(3, false)", 0, &model), NN_ERROR_SPEC,
                 "key=value");
}

static void spacing_order_and_keys_are_free(void **state) {
    (void)state;
    static const char *const specs[] = {
        "input(4) dense(3, bias=false, init=he,) relu",
        "input(size=4) dense(init=he, bias=false, size=3) relu()",
        "  input( 4 )\n\tdense(3 ,bias = false,init=he)\r\n relu\n",
    };
    for (size_t i = 0; i < COUNT(specs); i++) {
        check_spelling(specs[i], "input(size=4) dense(size=3, bias=false, init=he) relu");
    }
}

static void numbers_take_the_usual_forms(void **state) {
    (void)state;
    static const char *const specs[] = {"input(1) elu(0.25)", "input(1) elu(.25)",
                                        "input(1) elu(2.5e-1)", "input(1) elu(+25E-2)"};
    for (size_t i = 0; i < COUNT(specs); i++) {
        check_spelling(specs[i], "input(size=1) elu(alpha=0.25)");
    }
}

static void numbers_survive_the_canonical_spec_exactly(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 300; i++) {
        double rate = random_between(&seed, 0, 0.9) / (i % 2 ? 1e9 : 1);
        char spec[64];
        (void)snprintf(spec, sizeof spec, "input(1) dropout(%.17g)", rate);
        nn_model *model = NULL;
        assert_ok(nn_model_create(spec, 1, &model));
        const char *written = nn_model_layer_spec(model, 0) + strlen("dropout(rate=");
        assert_true(strtod(written, NULL) == rate);
        check_spelling(spec, nn_model_spec(model));
        nn_model_destroy(model);
    }
}

typedef struct refusal {
    const char *family, *spec, *words;
} refusal;

static void check_refusals(const refusal *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        nn_status status = attempt(cases[i].family, cases[i].spec);
        if (status != NN_ERROR_SPEC || !strstr(nn_last_error(), cases[i].words)) {
            fail_msg("\"%s\" gave status %d, without \"%s\": %s", cases[i].spec, (int)status,
                     cases[i].words, status ? nn_last_error() : "");
        }
    }
}

static void an_unknown_word_gets_the_nearest_suggestion(void **state) {
    (void)state;
    static const refusal cases[] = {
        {"layer", "dnese(3)", "did you mean 'dense'"},
        {"layer", "ReLU", "did you mean 'relu'"},
        {"layer", "leakyrelu", "did you mean 'leaky_relu'"},
        {"layer", "dense(3, bais=true)", "did you mean 'bias'"},
        {"layer", "dense(3, init=glorott)", "glorot"},
        {"loss", "crossentropy", "did you mean 'cross_entropy'"},
        {"loss", "huber(detla=1)", "did you mean 'delta'"},
        {"optimizer", "rmsprob", "did you mean 'rmsprop'"},
        {"optimizer", "sgd(momemtum=0.9)", "did you mean 'momentum'"},
        {"schedule", "cosin(10)", "did you mean 'cosine'"},
        {"schedule", "cosine(10, warm_up=2)", "did you mean 'warmup'"},
        {"context", "trian", "did you mean 'train'"},
        {"context", "train(maxbatch=4)", "did you mean 'max_batch'"},
    };
    check_refusals(cases, COUNT(cases));
}

static void a_value_out_of_range_or_of_another_type_is_refused_by_key(void **state) {
    (void)state;
    static const refusal cases[] = {
        {"layer", "dense(0)", "size"},
        {"layer", "dense(-3)", "size"},
        {"layer", "dense(2.5)", "size"},
        {"layer", "dense(16777217)", "size"},
        {"layer", "dense(18446744073709551619)", "size"},
        {"layer", "dense(many)", "size"},
        {"layer", "dense(3(4))", ""},
        {"layer", "dense(3, bias=2)", "bias"},
        {"layer", "dense(3, bias=true(1))", "dense"},
        {"layer", "dense(3, init=1)", "init"},
        {"layer", "dropout(1)", "rate"},
        {"layer", "dropout(-0.1)", "rate"},
        {"layer", "dropout(0.5x)", "dropout"},
        {"layer", "elu(nan)", "alpha"},
        {"layer", "elu(inf)", "alpha"},
        {"layer", "elu(1e999)", "alpha"},
        {"layer", "elu(0x1p-2)", "x1p-2"},
        {"loss", "huber(0)", "delta"},
        {"loss", "cross_entropy(1.5)", "label_smoothing"},
        {"optimizer", "sgd(lr=-1)", "lr"},
        {"optimizer", "sgd(weight_decay=-1)", "weight_decay"},
        {"optimizer", "sgd(clip_norm=-1)", "clip_norm"},
        {"optimizer", "sgd(schedule=3)", "schedule"},
        {"optimizer", "adam(beta2=1)", "beta2"},
        {"optimizer", "adam(eps=0)", "eps"},
        {"schedule", "step(every=0)", "every"},
        {"schedule", "cosine(10, warmup_share=2)", "warmup_share"},
        {"context", "train(max_batch=0)", "max_batch"},
        {"context", "predict(max_batch=65537)", "max_batch"},
        {"context", "train(threads=-1)", "threads"},
    };
    check_refusals(cases, COUNT(cases));
}

static void options_and_kinds_out_of_place_are_refused(void **state) {
    (void)state;
    static const refusal cases[] = {
        {"layer", "dense", "size"},
        {"layer", "dense(3, size=4)", "size"},
        {"layer", "dense(3, bias=true, bias=true)", "bias"},
        {"layer", "dense(3, true, he, 1)", "dense"},
        {"layer", "relu(1)", "relu"},
        {"layer", "relu input(3)", "input"},
        {"layer", "adam", "adam"},
        {"model", "dense(3)", "input"},
        {"model", "input dense(3)", "input"},
        {"model", "input(3)", "layer"},
        {"loss", "mse mae", ""},
        {"optimizer", "sgd adam", ""},
        {"schedule", "constant constant", ""},
        {"context", "predict(seed=1)", "seed"},
    };
    check_refusals(cases, COUNT(cases));
}

static void bad_syntax_is_refused(void **state) {
    (void)state;
    static const char *const endings[] = {
        "(",      ")",    "(1",   "(1))",  "(,)",     "(,1)",    "(1,,1)", "(=1)",
        "(1)(1)", "[1]",  "(1;)", "(1 1)", "(\"1\")", "(1=1)",   "(a=)",   "(a==1)",
        "(-)",    "(1e)", "(.)",  "=1",    "((1))",   "(1.2.3)",
    };
    static const char *const starts[][2] = {
        {"layer", "elu"}, {"loss", "huber"}, {"optimizer", "sgd"}, {"context", "train"}};
    for (size_t start = 0; start < COUNT(starts); start++) {
        for (size_t i = 0; i < COUNT(endings); i++) {
            char spec[32];
            (void)snprintf(spec, sizeof spec, "%s%s", starts[start][1], endings[i]);
            check_refusals(&(refusal){starts[start][0], spec, ""}, 1);
        }
    }
    static const refusal empty[] = {{"model", "", ""}, {"model", " \n", ""}, {"loss", "", ""}};
    check_refusals(empty, COUNT(empty));
}

/* `start`, then `piece` many times, then `closer` as often. The caller frees. */
static char *repeat(const char *start, const char *piece, const char *closer, size_t times) {
    char *text = malloc(strlen(start) + times * (strlen(piece) + strlen(closer)) + 1);
    assert_non_null(text);
    char *end = stpcpy(text, start);
    for (size_t i = 0; i < 2 * times; i++) {
        end = stpcpy(end, i < times ? piece : closer);
    }
    return text;
}

static void deep_nesting_is_refused(void **state) {
    (void)state;
    static const char *const pieces[] = {"a(", "sgd(schedule="};
    for (size_t i = 0; i < COUNT(pieces); i++) {
        char *spec = repeat("", pieces[i], ")", 120000 / (strlen(pieces[i]) + 1));
        assert_fails(attempt("model", spec), NN_ERROR_SPEC, "unknown");
        assert_fails(attempt("optimizer", spec), NN_ERROR_SPEC, "unknown");
        free(spec);
    }
}

static void check_limit(const char *start, const char *piece, size_t most, const char *words) {
    char *spec = repeat(start, piece, "", most + 1);
    assert_fails(attempt("model", spec), NN_ERROR_LIMIT, words);
    spec[strlen(spec) - strlen(piece)] = '\0';
    nn_model *model = NULL;
    assert_ok(nn_model_create(spec, 1, &model));
    assert_ok(attempt("model", nn_model_spec(model)));
    nn_model_destroy(model);
    free(spec);
}

static void a_spec_may_have_128_kib_and_1024_layers(void **state) {
    (void)state;
    check_limit("input(1) relu", " ", 131072 - strlen("input(1) relu"), "131072");
    check_limit("input(1)", " dense(1)", 1024, "1024");
}

static void very_long_words_and_lists_are_refused(void **state) {
    (void)state;
    static const char *const pieces[][2] = {{"", "x"},
                                            {"dense(", "9"},
                                            {"dense(1, ", "key"},
                                            {"dense(", "1,"},
                                            {"dense(1, init=", "h"}};
    for (size_t i = 0; i < COUNT(pieces); i++) {
        char *spec = repeat(pieces[i][0], pieces[i][1], "", 30000);
        spec[strlen(spec) - 1] = ')';
        assert_int_equal(attempt("layer", spec), NN_ERROR_SPEC);
        assert_in_range(strlen(nn_last_error()), 10, 1024);
        free(spec);
    }
}

static void check_message_is_plain(void) {
    for (const unsigned char *byte = (const unsigned char *)nn_last_error(); *byte; byte++) {
        assert_true(*byte >= ' ' && *byte != 0x7f);
        /* U+0080 to U+009F are controls too. */
        assert_false(byte[0] == 0xc2 && byte[1] >= 0x80 && byte[1] <= 0x9f);
    }
}

static void control_characters_stay_out_of_messages(void **state) {
    (void)state;
    static const char *const specs[] = {"\x1b[2Jdense",     "dense(3, \a=1)", "dense(3\r\n\b\b",
                                        "dense(init=\x7f)", "\xc2\x9b[31m",   "re\x01lu\n\tx"};
    nn_model *model = NULL;
    assert_ok(nn_model_create("input(1) dense(1)", 1, &model));
    for (size_t i = 0; i < COUNT(specs); i++) {
        float value = 0;
        assert_int_equal(attempt("layer", specs[i]), NN_ERROR_SPEC);
        check_message_is_plain();
        assert_int_equal(nn_model_get_parameter(model, specs[i], &value, 1), NN_ERROR_ARGUMENT);
        check_message_is_plain();
    }
    nn_model_destroy(model);
}

static void a_mistyped_spec_is_refused_or_round_trips(void **state) {
    (void)state;
    static const char original[] = "input(4) dense(3, bias=false) gelu(tanh) dropout(rate=2e-1)";
    static const char typos[] = "(),= .-+e019_x\n\x1b\xff";
    uint64_t seed = 1;
    size_t accepted = 0;
    for (int i = 0; i < 5000; i++) {
        char spec[sizeof original];
        memcpy(spec, original, sizeof spec);
        for (int edit = 0; edit <= i % 2; edit++) {
            size_t place = random_size(&seed, 0, sizeof original - 2);
            spec[place] = typos[random_size(&seed, 0, sizeof typos - 1)];
        }
        nn_model *model = NULL;
        nn_status status = nn_model_create(spec, 1, &model);
        if (status == NN_OK) {
            accepted++;
            check_spelling(spec, nn_model_spec(model));
        } else {
            assert_int_equal(status, NN_ERROR_SPEC);
            check_message_is_plain();
        }
        nn_model_destroy(model);
    }
    assert_in_range(accepted, 20, 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_canonical_spec_spells_out_every_default),
        cmocka_unit_test(only_the_first_value_may_lack_a_key),
        cmocka_unit_test(spacing_order_and_keys_are_free),
        cmocka_unit_test(numbers_take_the_usual_forms),
        cmocka_unit_test(numbers_survive_the_canonical_spec_exactly),
        cmocka_unit_test(an_unknown_word_gets_the_nearest_suggestion),
        cmocka_unit_test(a_value_out_of_range_or_of_another_type_is_refused_by_key),
        cmocka_unit_test(options_and_kinds_out_of_place_are_refused),
        cmocka_unit_test(bad_syntax_is_refused),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(a_spec_may_have_128_kib_and_1024_layers),
        cmocka_unit_test(very_long_words_and_lists_are_refused),
        cmocka_unit_test(control_characters_stay_out_of_messages),
        cmocka_unit_test(a_mistyped_spec_is_refused_or_round_trips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
