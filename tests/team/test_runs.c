/* How a team's run stops, resumes and fails. */
#include "team/team.h"

static const size_t thirds[] = {20, 50, 0};
static const problem stepped = {"dense(8) batch_norm tanh dense softmax",
                                "epochs=4, batch=12, validation=0.2, progress_every=1, "
                                "optimizer=sgd(lr=0.05, momentum=0.5, schedule=cosine)",
                                TEXTS, .block = 4};
static const problem solved = {"dense softmax", "optimizer=lbfgs(l2=0.1)", NUMBERS};

static void cancel_and_save(problem posed, size_t step) {
    team first = team_of(posed, thirds);
    first.members[1].cancel_at = step;
    first.members[2].save = "checkpoint";
    team_train(&first);
    for (size_t rank = 0; rank < first.ranks; rank++) {
        assert_int_equal(nn_trainer_stop_reason(first.members[rank].trainer), NN_STOP_CANCELLED);
        assert_close(figure(first.members[rank].trainer, "step"), (double)step, 0);
    }
    team_free(&first);
}

static team resumer(problem posed, const size_t *cuts) {
    team all = team_of(posed, cuts);
    for (size_t rank = 0; rank < all.ranks; rank++) {
        all.members[rank].load = "checkpoint";
    }
    return all;
}

/* `elsewhere` is the tolerance on other numbers of ranks, or 0 to try none. */
static void check_resuming(problem posed, size_t step, double elsewhere) {
    team unbroken = team_of(posed, thirds);
    team_train(&unbroken);
    cancel_and_save(posed, step);
    const size_t *divisions[] = {thirds, ALONE, (const size_t[]){70, 0}};
    for (size_t i = 0; i < (elsewhere > 0 ? COUNT(divisions) : 1); i++) {
        team later = resumer(posed, divisions[i]);
        team_train(&later);
        assert_close(parameter_distance(later.members->model, unbroken.members->model), 0,
                     i ? elsewhere : 0);
        team_free(&later);
    }
    team_free(&unbroken);
}

static void a_cancel_on_one_rank_resumes_exactly_or_on_other_ranks_to_rounding(void **state) {
    (void)state;
    check_resuming(stepped, 9, 1e-4);
    check_resuming((problem){"dense(8) dropout(0.3) dense softmax", stepped.options}, 7, 0);
}

static void a_solver_resumes_exactly_or_on_other_ranks_to_the_same_optimum(void **state) {
    (void)state;
    check_resuming(solved, 3, 2e-3);
}

static void assert_all_fail(team *all, nn_status status, const char *words) {
    team_run(all);
    for (size_t rank = 0; rank < all->ranks; rank++) {
        const member *own = &all->members[rank];
        assert_fails(nn_set_last_error(own->status, own->message), status, words);
    }
    team_free(all);
}

static void a_checkpoint_of_other_data_is_refused_by_all(void **state) {
    (void)state;
    cancel_and_save(stepped, 2);
    team later = resumer(stepped, thirds);
    later.members[1].posed.ids = true;
    assert_all_fail(&later, NN_ERROR_DATA, "the data differs");
}

static void ranks_that_disagree_all_say_so(void **state) {
    (void)state;
    team all = team_of(stepped, thirds);
    all.members[2].seed = 1;
    assert_all_fail(&all, NN_ERROR_DATA, "their models");
    all = team_of(stepped, thirds);
    all.members[1].posed.options = "epochs=5";
    assert_all_fail(&all, NN_ERROR_DATA, "their options");
    all = team_of(stepped, thirds);
    all.members[0].posed.truth = NUMBERS;
    assert_all_fail(&all, NN_ERROR_DATA, "their labels");
    all = team_of(stepped, thirds);
    all.members[0].posed.truth = TARGETS;
    assert_all_fail(&all, NN_ERROR_DATA, "their targets");
}

static void any_sum_that_fails_ends_the_call(void **state) {
    (void)state;
    const problem problems[] = {{stepped.spec, "epochs=1, batch=36, validation=0.2", TEXTS},
                                {NULL, "epochs=1, batch=45", TARGETS},
                                {"dense softmax", "epochs=1"}};
    for (size_t i = 0; i < COUNT(problems); i++) {
        for (size_t failing = 1, sums = 1; failing <= sums; failing++) {
            team all = team_of(problems[i], (const size_t[]){40, 0});
            member *own = &all.members[1];
            own->failing_sum = failing;
            team_run(&all);
            if (own->sums >= failing) {
                sums++;
                assert_fails(nn_set_last_error(own->status, own->message), NN_ERROR_IO, "code 7");
                assert_int_equal(all.members[0].status, NN_ERROR_IO);
                assert_int_equal(own->sums, failing);
            } else {
                assert_true(failing > 20 && own->status == NN_OK);
            }
            team_free(&all);
        }
    }
}

static int sum_of_one(void *values, nn_type type, size_t count, void *user) {
    (void)user, (void)values, (void)type, (void)count;
    return 0;
}

static void misuse_is_an_error(void **state) {
    (void)state;
    nn_dataset *data = problem_rows(&solved, 0, 2, NULL, NULL);
    assert_fails(nn_dataset_join(NULL, 0, 1, sum_of_one, NULL), NN_ERROR_ARGUMENT, "NULL");
    assert_fails(nn_dataset_join(data, 0, 1, NULL, NULL), NN_ERROR_ARGUMENT, "NULL");
    assert_fails(nn_dataset_join(data, 2, 2, sum_of_one, NULL), NN_ERROR_ARGUMENT, "rank 2 of 2");
    assert_fails(nn_dataset_join(data, 0, 2, sum_of_one, NULL), NN_ERROR_ARGUMENT, "as rank 1");
    assert_ok(nn_dataset_join(data, 0, 1, sum_of_one, NULL));
    assert_fails(nn_dataset_join(data, 0, 1, sum_of_one, NULL), NN_ERROR_STATE, "already");
    assert_fails(nn_dataset_set_labels(data, (int32_t[]){0, 1}, 2), NN_ERROR_STATE, "team");
    nn_dataset_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cancel_on_one_rank_resumes_exactly_or_on_other_ranks_to_rounding),
        cmocka_unit_test(a_solver_resumes_exactly_or_on_other_ranks_to_the_same_optimum),
        cmocka_unit_test(a_checkpoint_of_other_data_is_refused_by_all),
        cmocka_unit_test(ranks_that_disagree_all_say_so),
        cmocka_unit_test(any_sum_that_fails_ends_the_call),
        cmocka_unit_test(misuse_is_an_error),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
