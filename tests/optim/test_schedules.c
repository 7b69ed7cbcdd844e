/* The rate of each step, and options read and changed by name. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "rig.h"

static test_rig one_weight(const char *optimizer) {
    return rig_create("input(1) dense(1, bias=false, init=zeros)", "mse", optimizer);
}

static double option(const test_rig *rig, const char *key) {
    double value = NAN;
    assert_ok(nn_optimizer_get(rig->optimizer, key, &value));
    return value;
}

/* How far a step moves a weight of 0 under a gradient of -1: for plain descent, the rate. */
static double step_length(const test_rig *rig) {
    float weight = 0;
    rig_set_weights(rig, &weight);
    assert_ok(nn_context_set_gradient(rig->context, "0.weight", (float[]){-1}, 1));
    assert_ok(nn_step(rig->optimizer, rig->context));
    assert_ok(nn_model_get_parameter(rig->model, "0.weight", &weight, 1));
    return weight;
}

static void each_step_is_taken_at_the_scheduled_rate(void **state) {
    (void)state;
    static const struct {
        const char *schedule;
        double factors[7];
    } cases[] = {
        {"constant", {1, 1, 1, 1, 1, 1, 1}},
        {"constant(warmup=4)", {0.25, 0.5, 0.75, 1, 1, 1, 1}},
        {"constant(warmup_share=0.2, steps=10)", {0.5, 1, 1, 1, 1, 1, 1}},
        {"step(3)", {1, 1, 1, 0.1, 0.1, 0.1, 0.01}},
        {"step(every=2, factor=0.5, warmup=2)", {0.5, 1, 1, 1, 0.5, 0.5, 0.25}},
        {"step(steps=6, factor=0.5)", {1, 1, 0.5, 0.5, 0.25, 0.25, 0.125}},
        {"linear(4)", {1, 0.75, 0.5, 0.25, 0, 0, 0}},
        {"linear(steps=4, end=0.5, warmup=2)", {0.5, 1, 1, 0.75, 0.5, 0.5, 0.5}},
        {"cosine(3)", {1, 0.75, 0.25, 0, 0, 0, 0}},
        {"cosine(steps=5, end=0.2, warmup=2)", {0.5, 1, 1, 0.8, 0.4, 0.2, 0.2}},
        {"cosine(steps=4, warmup_share=0.5)", {0.5, 1, 1, 0.5, 0, 0, 0}},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char spec[96];
        (void)snprintf(spec, sizeof spec, "sgd(lr=2, schedule=%s)", cases[i].schedule);
        test_rig rig = one_weight(spec);
        for (size_t step = 0; step < COUNT(cases[i].factors); step++) {
            assert_close(option(&rig, "step"), (double)step, 0);
            assert_close(option(&rig, "lr"), 2, 0);
            assert_close(option(&rig, "rate"), 2 * cases[i].factors[step], 1e-12);
            assert_close(step_length(&rig), 2 * cases[i].factors[step], 1e-6);
        }
        rig_destroy(&rig);
    }
}

static void a_schedule_multiplies_a_new_rate_as_it_did_the_old(void **state) {
    (void)state;
    test_rig rig = one_weight("sgd(lr=1, schedule=linear(4))");
    assert_close(step_length(&rig), 1, 1e-6);
    assert_ok(nn_optimizer_set(rig.optimizer, "lr", 8));
    assert_close(option(&rig, "rate"), 6, 1e-12);
    assert_close(step_length(&rig), 6, 1e-6);
    assert_close(step_length(&rig), 4, 1e-6);
    rig_destroy(&rig);
}

static void a_decaying_schedule_needs_its_length(void **state) {
    (void)state;
    test_rig rig = one_weight("sgd");
    nn_optimizer *optimizer = NULL;
    assert_fails(nn_optimizer_create(rig.model, "sgd(schedule=cosine)", &optimizer), NN_ERROR_SPEC,
                 "steps");
    assert_fails(nn_optimizer_create(rig.model, "sgd(schedule=step)", &optimizer), NN_ERROR_SPEC,
                 "steps");
    assert_null(optimizer);
    rig_destroy(&rig);
}

static void options_come_back_exactly(void **state) {
    (void)state;
    test_rig rig = one_weight("adam(lr=1e-7, beta2=0.123456789012345)");
    assert_true(option(&rig, "lr") == 1e-7);
    assert_true(option(&rig, "beta2") == 0.123456789012345);
    assert_ok(nn_optimizer_set(rig.optimizer, "eps", 1.0 / 3));
    assert_true(option(&rig, "eps") == 1.0 / 3);
    rig_destroy(&rig);
}

static void an_option_that_is_set_acts_as_one_in_the_spec(void **state) {
    (void)state;
    static const struct {
        const char *plain, *spelled, *key;
        double value;
    } cases[] = {
        {"sgd", "sgd(momentum=0.9)", "momentum", 0.9},
        {"sgd", "sgd(clip_norm=0.01)", "clip_norm", 0.01},
        {"rmsprop", "rmsprop(momentum=0.5)", "momentum", 0.5},
        {"adam", "adam(beta1=0.5)", "beta1", 0.5},
        {NULL, "adamw(weight_decay=0.5)", "weight_decay", 0.5},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        test_rig set = rig_create("input(3) dense(4)", "mse", cases[i].plain);
        test_rig spelled = rig_create("input(3) dense(4)", "mse", cases[i].spelled);
        assert_ok(nn_optimizer_set(set.optimizer, cases[i].key, cases[i].value));
        for (uint64_t step = 0; step < 3; step++) {
            rig_train(&set, step, 5);
            rig_train(&spelled, step, 5);
        }
        assert_true(same_weights(&set, &spelled));
        rig_destroy(&set);
        rig_destroy(&spelled);
    }
}

static void a_bad_option_is_refused_and_changes_nothing(void **state) {
    (void)state;
    test_rig rig = one_weight("adam(lr=0.5)");
    double value = 0;
    assert_fails(nn_optimizer_set(rig.optimizer, "lr", -1), NN_ERROR_SPEC, "lr");
    assert_fails(nn_optimizer_set(rig.optimizer, "lr", NAN), NN_ERROR_SPEC, "lr");
    assert_fails(nn_optimizer_set(rig.optimizer, "lr", INFINITY), NN_ERROR_SPEC, "lr");
    assert_fails(nn_optimizer_set(rig.optimizer, "beta1", 1), NN_ERROR_SPEC, "beta1");
    assert_fails(nn_optimizer_set(rig.optimizer, "schedule", 1), NN_ERROR_SPEC, "schedule");
    assert_fails(nn_optimizer_set(rig.optimizer, "momentum", 0.5), NN_ERROR_ARGUMENT, "momentum");
    assert_fails(nn_optimizer_get(rig.optimizer, "momentum", &value), NN_ERROR_ARGUMENT,
                 "momentum");
    assert_close(option(&rig, "lr"), 0.5, 0);
    assert_close(option(&rig, "beta1"), 0.9, 0);
    rig_destroy(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_step_is_taken_at_the_scheduled_rate),
        cmocka_unit_test(a_schedule_multiplies_a_new_rate_as_it_did_the_old),
        cmocka_unit_test(a_decaying_schedule_needs_its_length),
        cmocka_unit_test(options_come_back_exactly),
        cmocka_unit_test(an_option_that_is_set_acts_as_one_in_the_spec),
        cmocka_unit_test(a_bad_option_is_refused_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
