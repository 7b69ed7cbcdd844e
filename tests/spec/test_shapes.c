/* Specs with shapes and blocks: their spelling, their errors and their limits. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "attempt.h"
#include "support/support.h"

typedef struct refusal {
    const char *spec;
    const char *words[3];
} refusal;

static void check_refusals(nn_status expected, const refusal *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        nn_status status = attempt("model", cases[i].spec);
        for (size_t k = 0; k < 3 && cases[i].words[k]; k++) {
            if (status != expected || !strstr(nn_last_error(), cases[i].words[k])) {
                fail_msg("\"%s\" gave status %d, without \"%s\": %s", cases[i].spec, (int)status,
                         cases[i].words[k], status ? nn_last_error() : "");
            }
        }
    }
}

static void a_shape_that_does_not_fit_is_refused_with_the_layer_and_both_shapes(void **state) {
    (void)state;
    static const refusal cases[] = {
        {"input(784) conv2d(8)", {"layer 0 (conv2d)", "784", "height x width x channels"}},
        {"input(5x5x1) relu conv1d(8)", {"layer 1 (conv1d)", "5x5x1", "steps x channels"}},
        {"input(4x9x2) conv2d(8, kernel=3, dilation=2)", {"layer 0 (conv2d)", "4x9x2", "5x5x2"}},
        {"input(6x2) conv1d(3) max_pool(5)", {"layer 1 (max_pool)", "4x3", "5x3"}},
        {"input(6x2) conv1d(3, kernel=2x2)", {"layer 0 (conv1d)", "6x2", "kernel"}},
        {"input(5x5x6) conv2d(8, groups=4)", {"layer 0 (conv2d)", "5x5x6", "3x3x8"}},
        {"input(5x8) conv1d(6, groups=4)", {"layer 0 (conv1d)", "5x8", "3x6"}},
        {"input(2x3x1) conv_transpose2d(7, padding=2)", {"(conv_transpose2d)", "2x3x1", "4x5x7"}},
        {"input(6x2) conv_transpose2d(2)", {"layer 0 (conv_transpose2d)", "6x2", "height"}},
        {"input(12) upsample", {"layer 0 (upsample)", "12", "height"}},
        {"input(6x2) upsample(2x2)", {"layer 0 (upsample)", "6x2", "factor"}},
        {"input(5x6) group_norm(4)", {"layer 0 (group_norm)", "5x6", "groups (4)"}},
        {"input(12) global_avg_pool", {"layer 0 (global_avg_pool)", "12", "height"}},
        {"input(12) reshape(5x2)", {"layer 0 (reshape)", "12", "5x2"}},
        {"input(4x6) attention(4)", {"layer 0 (attention)", "4x6", "4x8"}},
        {"input(12) lstm(3)", {"layer 0 (lstm)", "12", "steps x channels"}},
        {"input(4x2) gru(3) positions", {"layer 1 (positions)", "3", "steps x channels"}},
        {"input(1x7) dot", {"layer 0 (dot)", "1x7", "two vectors"}},
        {"input(4) columns(3, from=2)", {"layer 0 (columns)", "4", "5"}},
        {"input(4) relu embedding(count=3)", {"layer 1 (embedding)", "4", "ids"}},
        {"input(4x3) relu residual(dense(5))", {"layer 1 (residual)", "4x3", "4x5"}},
        {"input(6x6x1) parallel(relu, conv2d(2))", {"layer 0 (parallel)", "6x6x1", "4x4x2"}},
        {"input(4x6x1) residual(reshape(6x4x1))", {"layer 0 (residual)", "4x6x1", "6x4x1"}},
        {"input(4) relu parallel(relu, residual(tanh flip))", {"layer 1.1.0.1 (flip)", "4"}},
    };
    check_refusals(NN_ERROR_SHAPE, cases, COUNT(cases));
}

static void bad_options_and_blocks_are_refused(void **state) {
    (void)state;
    static const refusal cases[] = {
        {"input(4x4x1) conv2d", {"filters"}},
        {"input(4x4x1) conv2d(2, stride=0)", {"stride"}},
        {"input(4x4x1) conv2d(2, kernel=3x0)", {"kernel"}},
        {"input(4x4x1) conv2d(2, kernel=3x)", {"size"}},
        {"input(4x4x1) conv2d(2, kernel=1.5)", {"kernel"}},
        {"input(4x4x1) conv2d(2, kernel=4097)", {"kernel"}},
        {"input(4x4x1) conv2d(2, kernel=same)", {"kernel"}},
        {"input(4x4x1) conv2d(2, stride=2, padding=same)", {"stride"}},
        {"input(4x4x1) conv_transpose2d", {"filters"}},
        {"input(4x4x1) conv_transpose2d(2, stride=2, output_padding=2)", {"output_padding"}},
        {"input(4x4) group_norm", {"groups"}},
        {"input(4x4x1) max_pool(2, padding=2)", {"half"}},
        {"input(2x2x2x2x2x2x2) relu", {"input"}},
        {"input(4, padding=0) relu", {"padding"}},
        {"input(4) embedding", {"count"}},
        {"input(4) reshape", {"shape"}},
        {"input(4x2) gru", {"size"}},
        {"input(4) residual", {"residual", "("}},
        {"input(4) residual()", {""}},
        {"input(4) residual(relu", {")"}},
        {"input(4) residual(relu))", {")"}},
        {"input(4) residual(relu, relu, relu)", {"residual"}},
        {"input(4) parallel(relu,, relu)", {""}},
        {"input(4) parallel(input(4))", {"input"}},
        {"input(4) relu, relu", {","}},
    };
    check_refusals(NN_ERROR_SPEC, cases, COUNT(cases));
}

static void sizes_past_a_limit_are_refused_and_do_not_wrap(void **state) {
    (void)state;
    static const refusal cases[] = {
        {"input(16777216x16777216x16777216) relu", {"limit"}},
        {"input(65536x65536x1) flatten", {"limit"}},
        {"input(4096x4096x1) conv2d(2, kernel=1)", {"limit"}},
        {"input(1x1x16777216) conv2d(16777216, kernel=4096, padding=same)", {"limit"}},
        {"input(1x1x4) conv2d(16777216, kernel=4096, padding=same)", {"limit"}},
        {"input(1x1x1) conv2d(1, kernel=4096, dilation=4096, padding=same)", {"limit"}},
        {"input(4096x4096x1) upsample(4096)", {"limit"}},
        {"input(1048576x1) upsample(4096)", {"limit"}},
        {"input(1048576x1x1) conv_transpose2d(1, kernel=4096x1, stride=4096)", {"limit"}},
        {"input(1x1x16777216) conv_transpose2d(4, kernel=4096, padding=2047)", {"limit"}},
        {"input(1x1x16777216) conv2d(16777216, kernel=1, groups=2)", {"limit"}},
        {"input(1) embedding(16777216, count=16777216)", {"limit"}},
        {"input(65536) embedding(65536, count=1)", {"limit"}},
        {"input(1x1) lstm(16777216)", {"limit"}},
        {"input(1x16777216) attention(4096)", {"limit"}},
        {"input(16777216x1) dot", {"limit"}},
        {"input(16777216) parallel(identity, identity)", {"limit"}},
        {"input(1) residual(residual(residual(residual(residual(residual(residual(relu)))))))",
         {"nested"}},
    };
    check_refusals(NN_ERROR_LIMIT, cases, COUNT(cases));
    assert_ok(attempt("model",
                      "input(1) residual(residual(residual(residual(residual(residual(relu))))))"));
    assert_int_not_equal(attempt("model", "input(1) reshape(65536x65536x65536)"), NN_OK);
}

static void each_branch_counts_towards_the_limit_of_layers(void **state) {
    (void)state;
    char spec[4096];
    char *end = stpcpy(spec, "input(1) parallel(relu");
    for (int branches = 1; branches < 1024 / 3; branches++) {
        end = stpcpy(end, ", relu");
    }
    stpcpy(end, ")");
    assert_ok(attempt("model", spec));
    stpcpy(end, ", relu)");
    assert_fails(attempt("model", spec), NN_ERROR_LIMIT, "1024");
}

static void parameters_in_blocks_have_nested_names(void **state) {
    (void)state;
    nn_model *model = NULL;
    assert_ok(nn_model_create("input(2) relu residual( relu dense(2,bias=false),dense(2,bias=false)"
                              ")parallel(identity,residual(dense(2,bias=false)))",
                              1, &model));
    assert_int_equal(nn_model_layers(model), 3);
    assert_string_equal(nn_model_layer_spec(model, 2),
                        "parallel(identity, residual(dense(size=2, bias=false, init=auto)))");
    assert_int_equal(nn_model_layer_weights(model, 1), 8);
    assert_string_equal(nn_model_parameter_name(model, 0), "1.1.weight");
    assert_string_equal(nn_model_parameter_name(model, 1), "1.shortcut.0.weight");
    assert_string_equal(nn_model_parameter_name(model, 2), "2.1.0.0.weight");
    nn_model_destroy(model);
}

static void run_and_respell(const nn_model *model) {
    nn_model *again = NULL;
    assert_ok(nn_model_create(nn_model_spec(model), 1, &again));
    assert_string_equal(nn_model_spec(again), nn_model_spec(model));
    nn_model_destroy(again);
    size_t inputs = nn_model_inputs(model);
    size_t outputs = nn_model_outputs(model);
    float *zeros = test_calloc(2 * (inputs + outputs), sizeof *zeros);
    nn_context *context = NULL;
    assert_ok(nn_context_create(model, "train(max_batch=2)", &context));
    assert_ok(nn_forward(context, zeros, 2, inputs, inputs));
    assert_ok(nn_context_set_output_gradient(context, zeros, 2, outputs, outputs));
    assert_ok(nn_backward(context));
    assert_ok(nn_context_get_input_gradient(context, zeros, 2 * inputs));
    nn_context_destroy(context);
    test_free(zeros);
}

static void layers_in_any_order_are_refused_or_run(void **state) {
    (void)state;
    static const char *const inputs[] = {"12",    "1",     "6x2",           "1x12",
                                         "3x4x1", "2x2x3", "4x3, padding=0"};
    static const char *const pieces[] = {"residual(",
                                         "parallel(",
                                         ",",
                                         ")",
                                         ")",
                                         "dense(2)",
                                         "relu",
                                         "gelu",
                                         "dropout",
                                         "softmax",
                                         "conv1d(2, kernel=2)",
                                         "conv2d(1, kernel=2, padding=same)",
                                         "max_pool",
                                         "avg_pool(1)",
                                         "global_max_pool",
                                         "flatten",
                                         "reshape(6x2)",
                                         "reshape(3x4x1)",
                                         "columns(1)",
                                         "identity",
                                         "batch_norm",
                                         "layer_norm",
                                         "embedding(2, count=2)",
                                         "positions",
                                         "dot",
                                         "lstm(2)",
                                         "gru(2, output=all)",
                                         "attention",
                                         "shift",
                                         "flip"};
    uint64_t seed = 1;
    size_t accepted = 0;
    for (size_t i = 0; i < 20000; i++) {
        char spec[512];
        char *end = spec + snprintf(spec, sizeof spec, "input(%s)", inputs[i % COUNT(inputs)]);
        for (size_t left = random_size(&seed, 1, 7); left > 0; left--) {
            size_t last = random_size(&seed, 0, 3) ? COUNT(pieces) - 1 : 4;
            end = stpcpy(stpcpy(end, " "), pieces[random_size(&seed, 0, last)]);
        }
        nn_model *model = NULL;
        nn_status status = nn_model_create(spec, 1, &model);
        assert_true(status == NN_OK || status == NN_ERROR_SPEC || status == NN_ERROR_SHAPE);
        if (status == NN_OK) {
            accepted++;
            run_and_respell(model);
        }
        nn_model_destroy(model);
    }
    assert_in_range(accepted, 1000, 10000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shape_that_does_not_fit_is_refused_with_the_layer_and_both_shapes),
        cmocka_unit_test(bad_options_and_blocks_are_refused),
        cmocka_unit_test(sizes_past_a_limit_are_refused_and_do_not_wrap),
        cmocka_unit_test(each_branch_counts_towards_the_limit_of_layers),
        cmocka_unit_test(parameters_in_blocks_have_nested_names),
        cmocka_unit_test(layers_in_any_order_are_refused_or_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
