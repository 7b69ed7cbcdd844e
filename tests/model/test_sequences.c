/* Lengths, padding, ids and streams. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

#define TOKENS "input(3) embedding(17, count=9) flatten dense(2)"

static void an_id_out_of_range_is_refused_with_its_row(void **state) {
    (void)state;
    const float bad[] = {-1, 9, 0.5F, 3e9F, -3e38F, NAN, INFINITY};
    const char *specs[] = {TOKENS, "input(3) parallel(identity, columns(1, from=1) "
                                   "embedding(2, count=9) flatten) dense(2)"};
    for (size_t i = 0; i < COUNT(bad) * COUNT(specs); i++) {
        test_rig rig = rig_create(specs[i % 2], "mse", "sgd");
        float ids[] = {0, 8, 1, 2, 3, 4, 5, bad[i / 2], 7};
        float outputs[6];
        assert_fails(nn_forward(rig.context, ids, 3, 3, 3), NN_ERROR_DATA, "row 2, column 1");
        assert_fails(nn_predict(rig.model, ids, 3, 3, 3, outputs, 6), NN_ERROR_DATA, "row 2");
        rig_destroy(&rig);
    }
}

static void a_step_moves_only_the_vectors_of_the_ids_that_it_saw(void **state) {
    (void)state;
    const char *optimizers[] = {"adam", "adamw(weight_decay=0.5)", "rmsprop(momentum=0.5)",
                                "adagrad", "sgd(momentum=0.9, weight_decay=0.1, clip_norm=1)"};
    const float batches[][3] = {{1, 4, 8}, {4, 4, 0}, {2, 2, 2}};
    for (size_t i = 0; i < COUNT(optimizers); i++) {
        test_rig rig = rig_create(TOKENS, "mse", optimizers[i]);
        for (size_t step = 0; step < COUNT(batches); step++) {
            const float *ids = batches[step];
            float *before = rig_weights(&rig);
            rig_backward_on(&rig, ids, (float[]){1, -1}, 1);
            assert_ok(nn_step(rig.optimizer, rig.context));
            float *after = rig_weights(&rig);
            for (int at = 0; at < 9 * 17; at++) {
                int id = at / 17;
                bool seen = id == (int)ids[0] || id == (int)ids[1] || id == (int)ids[2];
                assert_int_equal(after[at] != before[at], seen);
            }
            free(before);
            free(after);
        }
        rig_destroy(&rig);
    }
}

static void predict(const test_rig *rig, const float *inputs, size_t rows, float *outputs) {
    assert_ok(nn_context_predict(rig->context, inputs, rows, rig->inputs, rig->inputs, outputs,
                                 rows * rig->outputs));
}

static void a_padded_sequence_gives_what_a_shorter_model_gives(void **state) {
    (void)state;
    const char *bodies[] = {"lstm(4, output=all) gru(3)", "attention(2) global_avg_pool dense(3)",
                            ("conv1d(4, kernel=4, padding=same) relu avg_pool(3, stride=2, "
                             "padding=1) conv1d(3, kernel=2) global_max_pool")};
    uint64_t seed = 1;
    float *inputs = random_floats(&seed, 24);
    for (size_t i = 0; i < COUNT(bodies); i++) {
        for (size_t length = 3; length <= 12; length++) {
            char spec[256];
            (void)snprintf(spec, sizeof spec, "input(12x2) %s", bodies[i]);
            test_rig padded = rig_create(spec, "mse", "sgd");
            (void)snprintf(spec, sizeof spec, "input(%zux2) %s", length, bodies[i]);
            test_rig exact = rig_create(spec, "mse", "sgd");
            float outputs[2][3];
            assert_ok(nn_context_set_lengths(padded.context, &length, 1));
            predict(&padded, inputs, 1, outputs[0]);
            predict(&exact, inputs, 1, outputs[1]);
            assert_all_close(outputs[0], outputs[1], 3, 1e-6);
            rig_destroy(&padded);
            rig_destroy(&exact);
        }
    }
    free(inputs);
}

static void a_padding_value_marks_only_the_last_steps(void **state) {
    (void)state;
    const char *specs[][2] = {{"input(4, padding=0) embedding(3, count=5) lstm(2)",
                               "input(4) embedding(3, count=5) lstm(2)"},
                              {"input(4x1, padding=0) lstm(2)", "input(4x1) lstm(2)"}};
    const float inputs[] = {1, 0, 2, 0, 3, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0};
    for (size_t i = 0; i < COUNT(specs); i++) {
        test_rig marked = rig_create(specs[i][0], "mse", "sgd");
        test_rig told = rig_create(specs[i][1], "mse", "sgd");
        float outputs[2][8];
        predict(&marked, inputs, 4, outputs[0]);
        assert_ok(nn_context_set_lengths(told.context, (size_t[]){3, 1, 4, 1}, 4));
        predict(&told, inputs, 4, outputs[1]);
        assert_memory_equal(outputs[0], outputs[1], sizeof *outputs);
        predict(&told, inputs, 4, outputs[1]); /* lengths last for one call */
        assert_memory_not_equal(outputs[0], outputs[1], sizeof *outputs);
        rig_destroy(&marked);
        rig_destroy(&told);
    }
}

static void wrong_lengths_and_labels_are_refused(void **state) {
    (void)state;
    test_rig rig = rig_create("input(3x1) dense(2) softmax", "cross_entropy", "sgd");
    const float inputs[6] = {0};
    assert_fails(nn_context_set_lengths(rig.context, (size_t[]){1, 0}, 2), NN_ERROR_DATA, "row 1");
    assert_fails(nn_context_set_lengths(rig.context, (size_t[]){1, 4}, 2), NN_ERROR_DATA, "row 1");
    assert_ok(nn_context_set_lengths(rig.context, (size_t[]){1, 2}, 2));
    assert_fails(nn_forward(rig.context, inputs, 1, 3, 3), NN_ERROR_SHAPE, "2 lengths");
    rig_forward(&rig, inputs, 2);
    assert_fails(nn_loss_labels(rig.loss, rig.context, (int32_t[]){0, 0, 0, 0, 2, 0}, 2, NULL),
                 NN_ERROR_DATA, "row 1");
    double loss = 1;
    assert_ok(nn_loss_labels(rig.loss, rig.context, (int32_t[]){-1, 7, 7, -1, -1, 7}, 2, &loss));
    assert_true(loss == 0);
    rig_destroy(&rig);

    rig = rig_create("input(3x2x1) flatten", "mse", "sgd");
    assert_fails(nn_context_set_lengths(rig.context, (size_t[]){1}, 1), NN_ERROR_ARGUMENT, "steps");
    rig_destroy(&rig);
}

enum {
    STREAMS = 37,
    STEPS = 6
};

/* Feeds each sequence a step at a time. Where the model gives one position, that is the last. */
static void assert_streams_match(const test_rig *rig, nn_context *streams, const float *inputs,
                                 size_t rows) {
    size_t last = nn_model_layers(rig->model) - 1;
    bool each_step = nn_model_layer_rank(rig->model, last) == 2;
    size_t columns = rig->inputs / STEPS;
    size_t width = rig->outputs / (each_step ? STEPS : 1);
    float *whole = zeroed(rows * rig->outputs, sizeof *whole);
    float *outputs = zeroed(rows * width, sizeof *outputs);
    predict(rig, inputs, rows, whole);
    for (size_t step = 0; step < STEPS; step++) {
        const float *values = inputs + step * columns;
        if (step % 2) {
            assert_ok(nn_context_predict(streams, values, rows, columns, rig->inputs, outputs,
                                         rows * width));
        } else {
            assert_ok(nn_forward(streams, values, rows, columns, rig->inputs));
            assert_ok(nn_context_get_layer_output(streams, last, outputs, rows * width));
            assert_ok(nn_context_get_output(streams, outputs, rows * width));
        }
        for (size_t row = 0; (each_step || step + 1 == STEPS) && row < rows; row++) {
            assert_all_close(outputs + row * width,
                             whole + row * rig->outputs + each_step * step * width, width, 1e-5);
        }
        assert_fails(nn_forward(streams, (float[]){NAN, 0, 0}, 1, columns, columns), NN_ERROR_DATA,
                     "NaN");
    }
    free(whole);
    free(outputs);
}

static void streams_give_what_whole_sequences_give(void **state) {
    (void)state;
    const char *specs[] = {
        "input(6x3) lstm(19, output=all) dense(2) softmax",
        ("input(6x3) dense(5) batch_norm relu dropout residual(gru(5, output=all)) layer_norm "
         "parallel(lstm(3), gru(17)) dense(2)"),
        "input(6) embedding(5, count=3) gru(4, output=all) lstm(4, output=all)",
        ("input(6x3) conv1d(18, padding=causal) prelu conv1d(18, kernel=2, dilation=2, "
         "padding=causal, groups=18) silu rms_norm conv1d(4, kernel=4, padding=causal, groups=2) "
         "conv1d(5, kernel=1) conv1d(2, kernel=2, padding=causal)"),
        "input(6x3) gru(8) reshape(4x2) conv1d(2, groups=2) conv1d(3, padding=causal) flatten",
    };
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT(specs); i++) {
        test_rig rig = rig_create(specs[i], "mse", "sgd");
        float *inputs = random_floats(&seed, STREAMS * rig.inputs);
        for (size_t at = 0; rig.inputs == STEPS && at < STREAMS * rig.inputs; at++) {
            inputs[at] = roundf(inputs[at] + 1);
        }
        if (rig.inputs > STEPS) {
            double centers[3 * STEPS];
            double spreads[3 * STEPS];
            for (size_t at = 0; at < COUNT(centers); at++) {
                centers[at] = spreads[at] = 0.5 + (double)(at % 3);
            }
            assert_ok(
                nn_model_set_scaling(rig.model, NN_SIDE_INPUTS, centers, spreads, rig.inputs));
        }
        nn_context *streams = NULL;
        assert_ok(nn_context_create(rig.model, "stream(max_batch=37)", &streams));
        assert_streams_match(&rig, streams, inputs, STREAMS);
        assert_ok(nn_context_reset_streams(streams, 0, 1));
        assert_streams_match(&rig, streams, inputs + rig.inputs, 1);
        nn_context_destroy(streams);
        free(inputs);
        rig_destroy(&rig);
    }
}

static void a_reset_or_a_shorter_call_leaves_the_other_streams_alone(void **state) {
    (void)state;
    test_rig rig = rig_create("input(2x1) lstm(1, output=all)", "mse", "sgd");
    const float ones[] = {1, 1, 1};
    float whole[2];
    float outputs[3];
    predict(&rig, ones, 1, whole);
    nn_context *streams = NULL;
    assert_ok(nn_context_create(rig.model, "stream(max_batch=3)", &streams));
    assert_ok(nn_forward(streams, ones, 3, 1, 1));
    assert_ok(nn_forward(streams, ones, 1, 1, 1));
    assert_ok(nn_context_reset_streams(streams, 0, 2));
    assert_ok(nn_context_predict(streams, ones, 3, 1, 1, outputs, 3));
    assert_all_close(outputs, ((float[]){whole[0], whole[0], whole[1]}), 3, 1e-6);

    assert_fails(nn_context_reset_streams(streams, 2, 2), NN_ERROR_ARGUMENT, "3");
    assert_fails(nn_context_reset_streams(streams, 2, SIZE_MAX), NN_ERROR_ARGUMENT, "3");
    assert_fails(nn_context_reset_streams(rig.context, 0, 1), NN_ERROR_STATE, "stream");
    assert_fails(nn_context_set_lengths(streams, (size_t[]){1}, 1), NN_ERROR_ARGUMENT, "stream");
    nn_context_destroy(streams);
    rig_destroy(&rig);
}

static void a_model_that_needs_whole_sequences_has_no_streams(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"input(4x2) gru(2, output=all) attention", "layer 1 (attention)"},
        {"input(4x2) residual(positions) gru(2)", "layer 0.0 (positions)"},
        {"input(4x2) conv1d(2) gru(2)", "conv1d"},
        {"input(4x2) conv1d(2, padding=same, groups=2)", "layer 0"},
        {"input(4x2) conv1d(2, padding=causal, stride=2)", "conv1d"},
        {"input(4x2) group_norm(2)", "group_norm"},
        {"input(4x2) lstm(2, output=all) flatten", "flatten"},
        {"input(4) dense(2)", "steps"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_rig rig = rig_create(cases[i][0], "mse", "sgd");
        nn_context *streams = NULL;
        assert_fails(nn_context_create(rig.model, "stream", &streams), NN_ERROR_SPEC, cases[i][1]);
        rig_destroy(&rig);
    }
}

static void a_huge_target_at_padding_has_no_part_in_the_loss(void **state) {
    (void)state;
    test_rig rig = rig_create("input(3x1, padding=0) gru(2, output=all) dense(1)", "mse", "sgd");
    const float inputs[] = {1, 2, 0};
    double plain = rig_backward_on(&rig, inputs, (float[]){1, -1, 0}, 1);
    assert_close(rig_backward_on(&rig, inputs, (float[]){1, -1, -1e30F}, 1), plain, 0);
    rig_destroy(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_out_of_range_is_refused_with_its_row),
        cmocka_unit_test(a_step_moves_only_the_vectors_of_the_ids_that_it_saw),
        cmocka_unit_test(a_padded_sequence_gives_what_a_shorter_model_gives),
        cmocka_unit_test(a_padding_value_marks_only_the_last_steps),
        cmocka_unit_test(wrong_lengths_and_labels_are_refused),
        cmocka_unit_test(streams_give_what_whole_sequences_give),
        cmocka_unit_test(a_reset_or_a_shorter_call_leaves_the_other_streams_alone),
        cmocka_unit_test(a_model_that_needs_whole_sequences_has_no_streams),
        cmocka_unit_test(a_huge_target_at_padding_has_no_part_in_the_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
