/* Twenty steps of every optimizer against PyTorch in double precision. The model, the batches and
 * the layout of optimizers.txt are those of fixtures/make_fixtures.py. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "catalog.h"
#include "fixture.h"
#include "rig.h"

enum {
    STEPS = 20,
    WEIGHTS = 20 * 70 + 71 * 3,
    SAMPLE_EVERY = 101,
    SAMPLES = (WEIGHTS + SAMPLE_EVERY - 1) / SAMPLE_EVERY
};

static const size_t batch_sizes[] = {8, 1, 67, 5};

typedef struct stored_run {
    const char *spec;
    double accumulate;
    double rates[STEPS], losses[STEPS];
    double displacements[STEPS]; /* of all weights, along a random direction */
    double samples[SAMPLES];     /* of the final weights */
} stored_run;

static bool read_run(char **cursor, stored_run *run) {
    run->spec = fixture_line(cursor);
    if (!run->spec) {
        return false;
    }
    fixture_numbers(cursor, &run->accumulate, 1);
    fixture_numbers(cursor, run->rates, STEPS);
    fixture_numbers(cursor, run->losses, STEPS);
    fixture_numbers(cursor, run->displacements, STEPS);
    fixture_numbers(cursor, run->samples, SAMPLES);
    return true;
}

static void compare(const stored_run *run, const char *what, size_t index, double actual,
                    double expected, double tolerance) {
    if (!(fabs(actual - expected) <= tolerance)) {
        fail_msg("%s: %s %zu is %.8g, and %.8g in PyTorch", run->spec, what, index, actual,
                 expected);
    }
}

static void replay(const stored_run *run) {
    test_rig rig = rig_create("input(19) dense(70) tanh dense(3)", "mse", run->spec);
    uint64_t seed = 1;
    float *start = random_floats(&seed, WEIGHTS);
    float *direction = random_floats(&seed, WEIGHTS);
    for (size_t i = 0; i < WEIGHTS; i++) {
        start[i] /= 4;
    }
    rig_set_weights(&rig, start);

    size_t batch = 0;
    for (size_t step = 0; step < STEPS; step++) {
        double value = 0;
        assert_ok(nn_optimizer_get(rig.optimizer, "rate", &value));
        compare(run, "rate", step, value, run->rates[step], 1e-6 * run->rates[step]);
        for (size_t i = 0; i < (size_t)run->accumulate; i++, batch++) {
            value = rig_backward(&rig, 100 + batch, batch_sizes[batch % COUNT(batch_sizes)]);
        }
        compare(run, "loss", step, value, run->losses[step], 2e-5 * fmax(1, run->losses[step]));
        assert_ok(nn_step(rig.optimizer, rig.context));

        float *weights = rig_weights(&rig);
        value = 0;
        for (size_t i = 0; i < WEIGHTS; i++) {
            value += ((double)weights[i] - start[i]) * direction[i];
        }
        compare(run, "displacement", step, value, run->displacements[step], 5e-5);
        for (size_t i = 0; step + 1 == STEPS && i < SAMPLES; i++) {
            compare(run, "final sample", i, weights[i * SAMPLE_EVERY], run->samples[i], 3e-6);
        }
        free(weights);
    }
    free(start);
    free(direction);
    rig_destroy(&rig);
}

static void twenty_steps_match_pytorch(void **state) {
    (void)state;
    char *text = fixture_read("optimizers.txt", NULL);
    char *cursor = text;
    stored_run run;
    while (read_run(&cursor, &run)) {
        replay(&run);
    }
    free(text);
}

static bool is_stored(const char *before, const char *kind) {
    char words[64];
    (void)snprintf(words, sizeof words, "%s%s(", before, kind);
    char *text = fixture_read("optimizers.txt", NULL);
    bool found = strstr(text, words) != NULL;
    free(text);
    return found;
}

static bool optimizer_is_stored(const char *kind) {
    return kind_is_solver(kind) || is_stored("\n", kind);
}

static bool schedule_is_stored(const char *kind) {
    return is_stored("schedule=", kind);
}

static void every_optimizer_and_schedule_in_the_catalog_has_a_stored_run(void **state) {
    (void)state;
    assert_every_kind("optimizer", optimizer_is_stored);
    assert_every_kind("schedule", schedule_is_stored);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twenty_steps_match_pytorch),
        cmocka_unit_test(every_optimizer_and_schedule_in_the_catalog_has_a_stored_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
