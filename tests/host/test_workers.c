/* Our workers and the host: they sleep, end, survive a fork, and leave BLAS and the output alone.
 */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "data/eight_cores.h"
#include "openblas.h"
#include "train/kinds.h"

#define OPTIONS "epochs=2, batch=32, validation=0.25, progress_every=1, threads=3"

static sample rows;

/* A trainer whose workers have taken two steps. */
static nn_trainer *start_training(const char *spec, const nn_dataset *data, const char *options) {
    size_t before = threads_started();
    nn_trainer *trainer = fresh_trainer(spec, data, NULL, options);
    size_t step = 2;
    assert_ok(nn_trainer_run(trainer, cancel_at_step, &step));
    assert_true(threads_started() > before);
    return trainer;
}

static nn_trainer *trainer_under_way(void) {
    return start_training(WIDE_MODEL, rows.data, OPTIONS);
}

static void no_thread_is_started_unless_asked_for(void **state) {
    (void)state;
    size_t before = threads_started();
    nn_model *model = fitted_model(WIDE_MODEL, rows.data, "epochs=1");
    free(predictions(model, &rows));
    assert_true(score(model, rows.data, "loss") > 0);
    assert_int_equal(threads_started(), before);
    nn_model_destroy(model);
}

/* Counts the threads of this process whose state is one of `states`. */
static size_t threads_in(const char *states) {
    glob_t paths;
    assert_int_equal(glob("/proc/self/task/*/stat", 0, NULL, &paths), 0);
    size_t count = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        char line[512];
        FILE *file = fopen(paths.gl_pathv[i], "r");
        if (file) {
            const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
            count += name_end && strchr(states, name_end[2]);
            fclose(file);
        }
    }
    globfree(&paths);
    return count;
}

/* Waits until 20 looks in a row see that many threads. The bound only ends a test that fails. */
static void await_threads(const char *states, size_t count) {
    int streak = 0;
    for (int look = 0; look < 15000 && streak < 20; look++) {
        streak = threads_in(states) == count ? streak + 1 : 0;
        usleep(1000);
    }
    assert_int_equal(streak, 20);
}

static void idle_workers_sleep_and_end_with_their_trainer(void **state) {
    (void)state;
    size_t before = threads_started();
    nn_trainer *trainer = trainer_under_way();
    await_threads("R", 1);
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    await_threads("R", 1);
    size_t others = threads_in("RSD") - (threads_started() - before);
    nn_trainer_destroy(trainer);
    await_threads("RSD", others);
}

typedef struct inheritance {
    const char *spec, *options;
    const nn_dataset *data;
    nn_trainer *trainer;
    nn_context *context;
    nn_model *expected;
} inheritance;

/* Uses the handles from before the fork, then new ones, and destroys them all. */
static void train_and_predict(void *argument) {
    inheritance *handles = argument;
    assert_ok(nn_trainer_run(handles->trainer, NULL, NULL));
    nn_model *model = model_of(handles->trainer);
    assert_same_model(model, handles->expected);

    double *expected = data_predictions(handles->expected, handles->data);
    size_t count = nn_dataset_rows(handles->data) * nn_model_outputs(model);
    double *outputs = test_malloc(count * sizeof *outputs);
    assert_ok(nn_context_predict_dataset(handles->context, handles->data, outputs, count));
    assert_memory_equal(outputs, expected, count * sizeof *outputs);
    nn_model *another = fitted_model(handles->spec, handles->data, handles->options);
    assert_same_model(another, handles->expected);

    test_free(outputs);
    free(expected);
    nn_model_destroy(another);
    nn_model_destroy(model);
    nn_context_destroy(handles->context);
    nn_trainer_destroy(handles->trainer);
}

static void destroy_unused(void *trainer) {
    nn_trainer_destroy(trainer);
}

static void skip_where_a_child_has_no_threads(void) {
#ifdef UNDER_THREAD_SANITIZER
    print_message("ThreadSanitizer cannot start threads in the child of a threaded process\n");
    skip();
#endif
    if (getenv("MESON_EXE_WRAPPER")) {
        print_message("qemu-user cannot start threads in the child of a threaded process\n");
        skip();
    }
}

static void assert_fork_works(const char *spec, const nn_dataset *data, const char *options) {
    inheritance handles = {spec, options, data, .expected = fitted_model(spec, data, options)};
    assert_ok(nn_context_create(handles.expected, "predict(threads=2)", &handles.context));
    handles.trainer = start_training(spec, data, options);
    assert_int_equal(run_in_child(train_and_predict, &handles), 0);
    await_threads("R", 1); /* the second child inherits workers that were asleep */
    assert_int_equal(run_in_child(train_and_predict, &handles), 0);
    assert_int_equal(run_in_child(destroy_unused, handles.trainer), 0);
    train_and_predict(&handles);
    nn_model_destroy(handles.expected);
}

static void both_sides_of_a_fork_train_and_predict(void **state) {
    (void)state;
    skip_where_a_child_has_no_threads();
    assert_fork_works(WIDE_MODEL, rows.data, OPTIONS);
    for (size_t i = 0; i < ZOO_MODELS; i++) {
        zoo_sample made = zoo_sample_for(zoo_models[i], 128);
        assert_fork_works(
            zoo_models[i], made.rows.data,
            fit_options(i % STEPPING_OPTIMIZERS, 64, "epochs=2, validation=0, threads=3"));
        zoo_free(&made);
    }
}

static void both_sides_of_a_fork_go_on_with_any_solver(void **state) {
    (void)state;
    skip_where_a_child_has_no_threads();
    const char *spec = "input(9) embedding(12, count=11) attention lstm(17) dense(3) softmax";
    zoo_sample made = zoo_sample_for(spec, 150);
    for (size_t i = STEPPING_OPTIMIZERS; i < OPTIMIZER_KINDS; i++) {
        assert_fork_works(spec, made.rows.data,
                          fit_options(i, 0, "epochs=3, validation=0, threads=3"));
    }
    zoo_free(&made);
}

static int check_blas_threads(nn_trainer *trainer, nn_event event, void *count) {
    (void)trainer;
    (void)event;
    assert_int_equal(openblas_get_num_threads(), *(int *)count);
    return 0;
}

static void the_thread_count_of_blas_is_left_as_it_was(void **state) {
    (void)state;
    if (!openblas_set_num_threads) {
        print_message("the BLAS is not OpenBLAS\n");
        skip();
        return;
    }
    for (int asked = 2; asked >= 1; asked--) {
        openblas_set_num_threads(asked);
        int count = openblas_get_num_threads();
        nn_trainer *trainer = trainer_under_way();
        assert_ok(nn_trainer_run(trainer, check_blas_threads, &count));
        nn_model *model = model_of(trainer);
        free(predictions(model, &rows));
        nn_model_destroy(model);
        nn_trainer_destroy(trainer);
        assert_int_equal(openblas_get_num_threads(), count);
    }
}

static void succeed_and_fail_into_a_file(void *path) {
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    assert_true(file >= 0);
    assert_true(dup2(file, STDOUT_FILENO) >= 0 && dup2(file, STDERR_FILENO) >= 0);
    nn_model *model = fitted_model(WIDE_MODEL, rows.data, "epochs=1");
    nn_model *other = NULL;
    float output = 0;
    assert_non_null(nn_build_info("advice"));
    assert_true(score(model, rows.data, "loss") > 0);
    assert_ok(nn_model_save(model, "model"));
    assert_ok(nn_model_load("model", &other));
    assert_fails(nn_fit(model, rows.data, "optimizer=sgd(lr=1e30)"), NN_ERROR_DIVERGED, "");
    assert_fails(nn_fit(model, rows.data, "epoks=1"), NN_ERROR_SPEC, "");
    assert_int_not_equal(nn_predict(model, rows.inputs, 2, 3, 1, &output, 1), NN_OK);
    assert_fails(nn_model_save(model, "absent/model"), NN_ERROR_IO, "");
    assert_fails(nn_model_load_memory("not a model", 11, &other), NN_ERROR_FORMAT, "");
    fflush(NULL);
}

static void nothing_is_printed(void **state) {
    (void)state;
    int status = run_in_child(succeed_and_fail_into_a_file, "printed");
    blob printed = file_bytes("printed");
    assert_string_equal(printed.bytes, "");
    assert_int_equal(status, 0);
    free(printed.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_printed),
        cmocka_unit_test(no_thread_is_started_unless_asked_for),
        cmocka_unit_test(idle_workers_sleep_and_end_with_their_trainer),
        cmocka_unit_test(both_sides_of_a_fork_train_and_predict),
        cmocka_unit_test(both_sides_of_a_fork_go_on_with_any_solver),
        cmocka_unit_test(the_thread_count_of_blas_is_left_as_it_was),
    };
    rows = sample_of_classes(1, 128, WIDE_INPUTS, WIDE_CLASSES);
    int failures = cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
    sample_free(&rows);
    return failures;
}
