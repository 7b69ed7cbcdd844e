/* Two and three ranks learn what one process learns, to rounding. */
#include <stdio.h>

#include "team/team.h"

#define MLP "dense(8) tanh dense softmax"
#define SGD "epochs=3, validation=0, optimizer=sgd(lr=0.05, momentum=0.5), "

/* Even shares; uneven ones; and shares of one row, which miss most batches or are held out. */
static const size_t divisions[][MOST_RANKS] = {{45}, {20, 50}, {1, 89}};

static void assert_same_figures(const member *one, const member *other, double tolerance) {
    const char *const keys[] = {"epoch",
                                "step",
                                "rows",
                                "validation_rows",
                                "loss",
                                "best_epoch",
                                "validation_loss",
                                "validation_accuracy",
                                "cost"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        double values[2] = {0};
        assert_int_equal(nn_trainer_get(one->trainer, keys[i], &values[0]),
                         nn_trainer_get(other->trainer, keys[i], &values[1]));
        assert_close(values[1], values[0], tolerance);
    }
    assert_int_equal(nn_trainer_stop_reason(one->trainer), nn_trainer_stop_reason(other->trainer));
}

static void assert_same_ends(const nn_model *one, const nn_model *other) {
    assert_string_equal(nn_model_spec(one), nn_model_spec(other));
    for (size_t i = 0; i < nn_model_classes(one); i++) {
        assert_string_equal(nn_model_class_name(one, i), nn_model_class_name(other, i));
    }
    for (nn_side side = NN_SIDE_INPUTS; side <= NN_SIDE_OUTPUTS; side++) {
        double values[2][2 * COLUMNS] = {0};
        assert_ok(nn_model_get_scaling(one, side, values[0], values[0] + COLUMNS, COLUMNS));
        assert_ok(nn_model_get_scaling(other, side, values[1], values[1] + COLUMNS, COLUMNS));
        for (size_t i = 0; i < COUNT(values[0]); i++) {
            assert_close(values[1][i], values[0][i], 1e-9);
        }
    }
}

/* Returns why the runs stopped. */
static nn_stop compare(problem posed) {
    const double tolerance = 2e-4;
    team alone = team_of(posed, ALONE);
    team_train(&alone);
    for (size_t i = 0; i < COUNT(divisions); i++) {
        team shared = team_of(posed, divisions[i]);
        team_train(&shared);
        const member *last = &shared.members[shared.ranks - 1];
        assert_same_ends(alone.members->model, last->model);
        double distance = parameter_distance(alone.members->model, last->model);
        if (!(distance < tolerance)) {
            fail_msg("%s; %s; division %zu: the weights differ by %g", posed.spec, posed.options, i,
                     distance);
        }
        assert_same_figures(alone.members, last, tolerance);
        team_free(&shared);
    }
    nn_stop reason = nn_trainer_stop_reason(alone.members->trainer);
    team_free(&alone);
    return reason;
}

static void with_any_batch(void **state) {
    (void)state;
    compare((problem){MLP, SGD "batch=16"});
    compare((problem){MLP, SGD "batch=1"});
    compare((problem){MLP, SGD "batch=0"});
    compare((problem){MLP, SGD "batch=7, accumulate=3"});
    compare((problem){MLP, SGD "batch=16, shuffle=false"});
    compare((problem){MLP, SGD "batch=16, threads=2", .block = 4});
}

static void with_any_optimizer(void **state) {
    (void)state;
    const char *const optimizers[] = {"adam", "adamw(schedule=cosine)", "rmsprop(lr=1e-3)",
                                      "adagrad", "sgd(lr=0.5, clip_norm=0.05)"};
    for (size_t i = 0; i < COUNT(optimizers); i++) {
        char options[128];
        snprintf(options, sizeof options, "epochs=3, batch=16, optimizer=%s", optimizers[i]);
        compare((problem){MLP, options});
    }
}

static void with_any_solver(void **state) {
    (void)state;
    const char *const solvers[] = {"gd", "cg", "bfgs", "lbfgs"};
    for (size_t i = 0; i < COUNT(solvers); i++) {
        char options[128];
        snprintf(options, sizeof options, "epochs=4, validation=%s, optimizer=%s(l2=0.01)",
                 i % 2 ? "0.8" : "0", solvers[i]);
        compare((problem){"dense softmax", options, .weights = true});
        compare((problem){"dense(4) tanh dense", options, TARGETS});
    }
}

static void with_the_defaults(void **state) {
    (void)state;
    compare((problem){NULL, "epochs=2", TEXTS});
    compare((problem){"dense sigmoid", "epochs=4", NUMBERS});
}

static void with_batch_norm(void **state) {
    (void)state;
    const char *spec = "dense(8) batch_norm tanh dense(5) batch_norm dense softmax";
    compare((problem){spec, SGD "batch=15"});
    compare((problem){spec, SGD "batch=10, accumulate=2, shuffle=false"});
    compare((problem){"batch_norm residual(dense(12) batch_norm) dense softmax", SGD "batch=0"});
    compare((problem){"input(3x4x1) conv2d(3, padding=1) batch_norm tanh flatten dense softmax",
                      SGD "batch=15"});
}

static void with_embeddings(void **state) {
    (void)state;
    compare((problem){"embedding(4) flatten dense softmax", SGD "batch=8", .ids = true});
    compare((problem){"embedding(4) flatten dense softmax", "epochs=2, batch=8, optimizer=adam",
                      .ids = true});
}

static void with_sequences(void **state) {
    (void)state;
    compare((problem){"input(6x2) lstm(5) dense softmax", SGD "batch=8", .lengths = true});
    compare((problem){"input(6x2) conv1d(3, padding=1) batch_norm gru(4) dense", SGD "batch=15",
                      TARGETS, .lengths = true});
    compare((problem){"embedding(4) lstm(5, output=all) dense softmax", SGD "batch=8", POSITIONS,
                      .ids = true});
}

static void with_weights(void **state) {
    (void)state;
    compare((problem){MLP, SGD "batch=16", .weights = true});
    compare((problem){"dense(8) tanh dense", SGD "batch=16", TARGETS, .weights = true});
}

static void with_shares_that_lack_classes(void **state) {
    (void)state;
    compare((problem){MLP, SGD "batch=16", NUMBERS});
    compare((problem){MLP, SGD "batch=16", TEXTS});
}

static void with_validation_and_early_stopping(void **state) {
    (void)state;
    const char *overfit = "epochs=300, batch=4, validation=0.8, patience=2, optimizer=sgd(lr=0.05)";
    assert_int_equal(compare((problem){"dense(8) tanh dense", overfit, TARGETS}), NN_STOP_EARLY);
    compare((problem){MLP, "epochs=3, batch=16, validation=0.05", .weights = true});
    compare((problem){MLP, "epochs=3, batch=16", NUMBERS, .validation_set = true});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_any_batch),
        cmocka_unit_test(with_any_optimizer),
        cmocka_unit_test(with_any_solver),
        cmocka_unit_test(with_the_defaults),
        cmocka_unit_test(with_batch_norm),
        cmocka_unit_test(with_embeddings),
        cmocka_unit_test(with_sequences),
        cmocka_unit_test(with_weights),
        cmocka_unit_test(with_shares_that_lack_classes),
        cmocka_unit_test(with_validation_and_early_stopping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
