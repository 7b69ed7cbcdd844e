/* Data sets whose inputs a callback gives, and shuffling in blocks. */
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "team/team.h"

typedef struct host {
    problem posed;
    size_t calls;
    size_t failing_call; /* from 1, or 0 */
    size_t bad_row;      /* it holds NaN, unless it is 0 */
    pthread_t thread;
    int rounding;
    bool disturbed; /* a call came on another thread, or in another floating-point mode */
} host;

static host host_of(problem posed) {
    return (host){posed, .thread = pthread_self(), .rounding = fegetround()};
}

static int fill(const size_t *rows, size_t count, void *inputs, void *user) {
    host *own = user;
    volatile float small = FLT_MIN;
    small /= 4;
    own->disturbed |= !pthread_equal(own->thread, pthread_self()) ||
                      fegetround() != own->rounding || small * 4 != FLT_MIN;
    for (size_t i = 0; i < count * COLUMNS; i++) {
        size_t row = rows[i / COLUMNS];
        ((float *)inputs)[i] =
            row && row == own->bad_row ? NAN : problem_input(&own->posed, row, i % COLUMNS);
    }
    return ++own->calls == own->failing_call ? 5 : 0;
}

static const problem problems[] = {
    {"dense(8) relu dropout dense softmax", "epochs=2, batch=16, validation=0.2, threads=2"},
    {NULL, "epochs=2", TARGETS, .weights = true, .block = 7},
    {"dense softmax", "epochs=5, threads=2", TEXTS},
    {"input(6x2) gru(4) dense softmax", "epochs=2, batch=8", .lengths = true},
    {"embedding(4) lstm(5, output=all) dense softmax", "epochs=2", POSITIONS, .ids = true},
};

static nn_status use(const problem *posed, const nn_dataset *data, nn_model **model) {
    nn_metrics *metrics = NULL;
    nn_status status = nn_model_create_for(data, posed->spec, 1, model);
    status = status ? status : nn_fit(*model, data, posed->options);
    status = status ? status : nn_evaluate(*model, data, "threads=2", &metrics);
    nn_metrics_destroy(metrics);
    return status;
}

static void the_bits_are_those_of_memory_and_the_host_keeps_its_mode(void **state) {
    (void)state;
    fesetround(FE_UPWARD);
    for (size_t i = 0; i < COUNT(problems); i++) {
        host own = host_of(problems[i]);
        nn_dataset *held = problem_rows(&own.posed, 0, ROWS, NULL, NULL);
        nn_dataset *filled = problem_rows(&own.posed, 0, ROWS, fill, &own);
        nn_model *models[2];
        assert_ok(use(&own.posed, held, &models[0]));
        assert_ok(use(&own.posed, filled, &models[1]));
        assert_same_model(models[0], models[1]);
        double *answers[] = {data_predictions(models[0], held),
                             data_predictions(models[0], filled)};
        assert_memory_equal(answers[0], answers[1],
                            ROWS * nn_model_outputs(models[0]) * sizeof(double));
        nn_dataset *chosen;
        double row[COLUMNS];
        assert_ok(nn_dataset_select(filled, (size_t[]){70, 3}, 2, &chosen));
        assert_ok(nn_dataset_get_inputs(chosen, 1, 1, row, COLUMNS));
        assert_close(row[2], problem_input(&own.posed, 3, 2), 0);
        assert_false(own.disturbed);
        for (size_t k = 0; k < 2; k++) {
            free(answers[k]);
            nn_model_destroy(models[k]);
        }
        nn_dataset_destroy(chosen);
        nn_dataset_destroy(filled);
        nn_dataset_destroy(held);
    }
    fesetround(FE_TONEAREST);
}

static void any_call_that_fails_is_an_error(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(problems); i++) {
        bool failed = true;
        for (size_t call = 1; failed; call++) {
            host own = host_of(problems[i]);
            own.failing_call = call;
            nn_dataset *data = problem_rows(&own.posed, 0, ROWS, fill, &own);
            nn_model *model;
            nn_status status = use(&own.posed, data, &model);
            failed = own.calls >= call;
            assert_fails(status, failed ? NN_ERROR_IO : NN_OK, failed ? "code 5" : "");
            nn_model_destroy(model);
            nn_dataset_destroy(data);
        }
    }
}

static void a_bad_value_is_named_by_its_row_in_the_data_set(void **state) {
    (void)state;
    const problem ways[] = {{"dense(4) dense softmax", "batch=8"},
                            {"dense(4) dense softmax", "batch=8, scale=none"},
                            {"dense softmax", "scale=none"},
                            {"embedding(4, count=12) flatten dense softmax", NULL, .ids = true}};
    for (size_t i = 0; i < COUNT(ways); i++) {
        host own = host_of(ways[i]);
        own.bad_row = 67;
        nn_dataset *data = problem_rows(&own.posed, 0, ROWS, fill, &own);
        nn_model *model;
        assert_fails(use(&own.posed, data, &model), NN_ERROR_DATA, "row 67");
        nn_model_destroy(model);
        nn_dataset_destroy(data);
    }
}

enum {
    BLOCK = 5,
    BLOCKS = 1024,
    MANY_ROWS = BLOCK * BLOCKS - 2
};

typedef struct visits {
    size_t count;
    size_t rows[2 * MANY_ROWS];
} visits;

static int note_rows(const size_t *rows, size_t count, void *inputs, void *user) {
    visits *seen = user;
    for (size_t i = 0; i < count; i++) {
        seen->rows[seen->count++ % COUNT(seen->rows)] = rows[i];
        ((float *)inputs)[i] = 1;
    }
    return 0;
}

static void check_epoch(const size_t *order) {
    unsigned char times[MANY_ROWS] = {0};
    unsigned char begun[BLOCKS] = {0};
    size_t open = 0;
    size_t most_open = 0;
    size_t late = 0;
    for (size_t i = 0; i < MANY_ROWS; i++) {
        size_t block = order[i] / BLOCK;
        assert_int_equal(times[order[i]]++, 0);
        open += begun[block]++ == 0;
        open -= begun[block] == (block == BLOCKS - 1 ? BLOCK - 2 : BLOCK);
        most_open = open > most_open ? open : most_open;
        late += i < 1000 && order[i] > MANY_ROWS / 2;
    }
    assert_in_range(most_open, 200, 256);
    assert_in_range(late, 350, 650);
}

static void blocks_give_every_row_once_and_few_are_open_at_a_time(void **state) {
    (void)state;
    static visits seen;
    static const float targets[MANY_ROWS];
    nn_dataset *data;
    assert_ok(nn_dataset_from_callback(note_rows, NN_F32, MANY_ROWS, 1, NULL, &seen, &data));
    assert_ok(nn_dataset_set_targets(data, targets, NN_F32, MANY_ROWS, 1, 1));
    assert_ok(nn_dataset_set_block(data, BLOCK));
    nn_trainer *trainer = fresh_trainer("input(1) dense(1)", data, NULL,
                                        "epochs=2, batch=64, validation=0, optimizer=sgd");
    seen.count = 0;
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    assert_int_equal(seen.count, 2 * MANY_ROWS);
    check_epoch(seen.rows);
    check_epoch(seen.rows + MANY_ROWS);
    assert_memory_not_equal(seen.rows, seen.rows + MANY_ROWS, MANY_ROWS * sizeof(size_t));
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bits_are_those_of_memory_and_the_host_keeps_its_mode),
        cmocka_unit_test(any_call_that_fails_is_an_error),
        cmocka_unit_test(a_bad_value_is_named_by_its_row_in_the_data_set),
        cmocka_unit_test(blocks_give_every_row_once_and_few_are_open_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
