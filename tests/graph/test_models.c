/* Graph models as a whole: their specs, descriptions and files, and the calls on data sets. */
#include <stdlib.h>
#include <string.h>

#include "batch.h"

static void an_invalid_graph_is_refused_by_layer(void **) {
    static const struct {
        const char *spec, *layer, *first_detail, *second_detail;
    } cases[] = {
        {"input(14) as(x) dense(13) residual(from(x))", "layer 2 (residual)", "14", "13"},
        {"input(4x4x2) multiply(identity, dense(3))", "layer 0 (multiply)", "4x4x2", "4x4x3"},
        {"input(4x4x2) parallel(identity, input(3x3x2, name=b))", "layer 0 (parallel)", "4x4x2",
         "3x3x2"},
        {"input(14) dense(13) reuse(0)", "layer 1 (reuse)", "14", "13"},
        {"input(4) dense(4) reuse(2) dense(4)", "layer 1 (reuse)", "earlier layer", ""},
        {"input(4) residual(dense(4) reuse(0))", "layer 0.1 (reuse)", "earlier layer", ""},
        {"input(4) dense(4) from(trunk)", "layer 1 (from)", "'trunk'", ""},
        {"input(4) as(x) dense(4) as(x)", "layer 2 (as)", "'x'", ""},
        {"input(4, name=x) parallel(identity, input(2, name=x))", "layer 0.1.0 (input)", "'x'", ""},
        {"input(4) as(x) dense(1) output(y) from(x) dense(2) output(y)", "layer 5 (output)", "'y'",
         ""},
        {"input(4) dense(1) output(y) relu", "layer 2 (relu)", "from", ""},
        {"input(4) as(x) dense(3) from(x) dense(2)", "layer 1", "output", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        nn_model *model;
        const char *message = nn_model_create(cases[i].spec, 0, &model) ? nn_last_error() : "";
        if (!strstr(message, cases[i].layer) || !strstr(message, cases[i].first_detail) ||
            !strstr(message, cases[i].second_detail)) {
            fail_msg("%s gave \"%s\"", cases[i].spec, message);
        }
    }
}

static void assert_member_equal(const json_t *object, const char *key, const char *text) {
    json_t *expected = json_loads(text, JSON_DECODE_ANY, nullptr);
    if (!json_equal(json_object_get(object, key), expected)) {
        fail_msg("%s is %s", key, json_dumps(json_object_get(object, key), JSON_ENCODE_ANY));
    }
    json_decref(expected);
}

static void the_description_lists_the_structure(void **) {
    nn_model *model = fresh_model("input(5, name=ids, padding=0) embedding(4, count=7) as(x) "
                                  "residual(dense(4, bias=false)) reuse(2) output(tokens) "
                                  "from(x) global_avg_pool softmax output(topic)");
    assert_ok(nn_model_set_rate_multiplier(model, 2, 0.5));
    assert_ok(nn_model_set_frozen(model, 2, true));
    json_t *description = describe_model(model);
    assert_string_equal(json_string_value(json_object_get(description, "spec")),
                        nn_model_spec(model));
    assert_member_equal(description, "inputs",
                        "[{\"name\": \"ids\", \"type\": \"int32\", \"shape\": [5], "
                        "\"sequence\": true, \"node\": 0, \"padding\": \"0\"}]");
    const json_t *topic = json_array_get(json_object_get(description, "outputs"), 1);
    assert_member_equal(topic, "task", "\"class\"");
    assert_member_equal(topic, "sequence", "false");
    const json_t *nodes = json_object_get(description, "nodes");
    size_t index = (size_t)json_integer_value(json_object_get(topic, "node"));
    assert_member_equal(json_array_get(nodes, index), "operator", "\"softmax\"");
    assert_member_equal(json_array_get(nodes, 4), "parameters", "[\"2.0.weight\"]");
    assert_member_equal(json_array_get(nodes, 4), "inputs", "[3]");
    assert_member_equal(description, "parameters",
                        "[{\"name\": \"0.weight\", \"shape\": [7, 4], \"trainable\": true}, "
                        "{\"name\": \"2.0.weight\", \"shape\": [4, 4], \"trainable\": true}]");
    const json_t *layers = json_object_get(description, "layers");
    assert_int_equal(json_array_size(layers), nn_model_layers(model));
    const json_t *block = json_array_get(layers, 2);
    assert_member_equal(block, "shape", "[5, 4]");
    assert_member_equal(block, "weights", "16");
    assert_member_equal(block, "frozen", "true");
    assert_member_equal(block, "rate_multiplier", "\"0.5\"");
    const json_t *dense = json_array_get(json_array_get(json_object_get(block, "branches"), 0), 0);
    assert_member_equal(dense, "path", "\"2.0\"");
    assert_member_equal(json_object_get(dense, "options"), "bias", "false");
    json_decref(description);
    nn_model_destroy(model);
}

static double compute_model_objective(const nn_model *model, const batch *data) {
    nn_context *context = create_context(model, "predict(max_batch=3)");
    double objective = compute_objective(context, data);
    nn_context_destroy(context);
    return objective;
}

static void check_copies(nn_model *model) {
    batch data = generate_batch(model, 3, true);
    loop handles = loop_create(model, "train(max_batch=3)", "adam");
    run_backward(handles.context, &data);
    assert_ok(nn_step(handles.optimizer, handles.context));
    loop_destroy(&handles);
    assert_ok(nn_model_set_rate_multiplier(model, 0, 0.1));
    nn_model *copies[] = {cloned_model(model), reloaded_model(model)};
    for (size_t i = 0; i < COUNT(copies); i++) {
        assert_same_model(copies[i], model);
        assert_close(compute_model_objective(copies[i], &data),
                     compute_model_objective(model, &data), 0);
        nn_model_destroy(copies[i]);
    }
    blob file = model_bytes(model);
    assert_non_null(strstr(file.bytes + 8, "\"origann.format\":\"2\""));
    free(file.bytes);
    free_batch(&data);
}

static void a_graph_survives_cloning_and_saving(void **) {
    check_each_graph(check_copies);
}

static void calls_on_rows_refuse_several_inputs(void **) {
    static const char spec[] = "input(4) parallel(identity, input(2, name=b)) dense(3) softmax";
    static const char message[] = "the model has 2 inputs";
    sample rows = sample_of_classes(1, 50, 4, 3);
    nn_model *model = fresh_model(spec);
    nn_context *context = create_context(model, "predict");
    float outputs[150];
    double wide[150];
    nn_metrics *metrics;
    assert_fit_refused(spec, rows.data, nullptr, NN_ERROR_ARGUMENT, message);
    assert_fails(nn_predict(model, rows.inputs, 1, 4, 4, outputs, 3), NN_ERROR_ARGUMENT, message);
    assert_fails(nn_context_predict(context, rows.inputs, 50, 4, 4, outputs, 150), NN_ERROR_STATE,
                 "the input 'b' is not set");
    assert_fails(nn_context_predict_dataset(context, rows.data, wide, 150), NN_ERROR_ARGUMENT,
                 message);
    assert_fails(nn_evaluate(model, rows.data, nullptr, &metrics), NN_ERROR_ARGUMENT, message);
    nn_context_destroy(context);
    nn_model_destroy(model);
    model = fresh_model("input(5x3) residual(input(5x3, name=b)) gru(2)");
    assert_fails(nn_context_create(model, "stream", &context), NN_ERROR_SPEC, "one input");
    nn_model_destroy(model);
    sample_free(&rows);
}

static void several_outputs_predict_by_the_first_and_train_in_a_loop(void **) {
    static const char spec[] = "input(4) dense(16) tanh as(trunk) dense(3) softmax output(policy) "
                               "from(trunk) dense(1) output(value)";
    sample rows = sample_of_classes(1, 200, 4, 3);
    assert_fit_refused(spec, rows.data, nullptr, NN_ERROR_ARGUMENT, "the model has 2 outputs");
    nn_model *model = fresh_model(spec);
    nn_model *policy;
    assert_ok(nn_model_take(model, 5, nullptr, 0, &policy));
    assert_close(prediction_distance(model, policy, rows.data), 0, 1e-6);
    assert_close(score(model, rows.data, "loss"), score(policy, rows.data, "loss"), 1e-6);
    nn_model_destroy(policy);
    nn_model_destroy(model);
    sample_free(&rows);
}

static void a_graph_with_one_input_and_output_fits(void **) {
    static const char *const options[] = {"epochs=60, optimizer=adam(0.02)", "optimizer=lbfgs"};
    sample rows = sample_of_classes(1, 200, 4, 3);
    for (size_t i = 0; i < COUNT(options); i++) {
        static const char tied[] = "input(4) dense(4) tanh reuse(0) dense(3) softmax";
        nn_model *expected = fitted_model(tied, rows.data, options[i]);
        nn_model *resumed = resumed_model(tied, rows.data, options[i], 7);
        assert_same_weights(resumed, expected);
        assert_true(score(resumed, rows.data, "accuracy") > 0.9);
        nn_model_destroy(resumed);
        nn_model_destroy(expected);
        nn_model *model;
        assert_ok(nn_model_create_for(
            rows.data,
            "as(x) dense(4) tanh reuse(1) tanh parallel(identity, from(x)) dense softmax", 0,
            &model));
        assert_ok(nn_fit(model, rows.data, options[i]));
        assert_true(score(model, rows.data, "accuracy") > 0.9);
        nn_model_destroy(model);
    }
    sample_free(&rows);
}

static void a_named_softmax_is_still_a_classifier(void **) {
    static const char *const specs[] = {
        "input(4) dense(3) softmax output(y)", "input(4) dense(3) softmax as(p) output(y)",
        "input(4) dense(3) as(logits) softmax as(p)",
        "input(4) dense(3) softmax as(p) output(y) from(p) dense(1) output(z)"};
    sample rows = sample_of_classes(1, 8, 4, 3);
    float expected[12];
    for (size_t i = 0; i < COUNT(specs); i++) {
        nn_model *model = fresh_model(specs[i]);
        assert_int_equal(nn_model_task(model), NN_TASK_CLASS);
        loop handles = loop_create(model, "train(max_batch=8)", "sgd");
        assert_ok(loop_step(&handles, &rows, 0, 8));
        float actual[COUNT(expected)];
        assert_ok(nn_model_get_parameter(model, "0.weight", i ? actual : expected, COUNT(actual)));
        assert_all_close(i ? actual : expected, expected, COUNT(expected), 0);
        loop_destroy(&handles);
        nn_model_destroy(model);
    }
    sample_free(&rows);
}

static void a_named_sigmoid_has_one_output_for_two_classes(void **) {
    sample rows = sample_of_classes(1, 20, 4, 2);
    nn_model *model;
    assert_ok(nn_model_create_for(rows.data, "dense sigmoid output(churn)", 0, &model));
    assert_int_equal(nn_model_outputs(model), 1);
    nn_model_destroy(model);
    sample_free(&rows);
}

int main() {
    const struct CMUnitTest tests[] = {
        graph_test(an_invalid_graph_is_refused_by_layer),
        graph_test(a_named_softmax_is_still_a_classifier),
        graph_test(a_named_sigmoid_has_one_output_for_two_classes),
        graph_test(the_description_lists_the_structure),
        graph_test(a_graph_survives_cloning_and_saving),
        graph_test(calls_on_rows_refuse_several_inputs),
        graph_test(several_outputs_predict_by_the_first_and_train_in_a_loop),
        graph_test(a_graph_with_one_input_and_output_fits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
