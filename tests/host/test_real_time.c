/* One-row prediction makes no allocation, lock or system call, and a training step no allocation.
 * Predictions run in children of a process that has made none, so that each is the first. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "data/allocations.h"
#include "data/eight_cores.h"
#include "train/kinds.h"

#define EVERY_LAYER                                                                                \
    "input(256) dense(300) gelu dropout dense(64) silu dense(33) elu dense(20) softplus "          \
    "dense(20) leaky_relu dense(20) sigmoid dense(20) tanh dense(20) relu dense(4) softmax"

#define BLOCKS                                                                                     \
    "input(256) dense(64) batch_norm relu residual(layer_norm dense(64) gelu) "                    \
    "parallel(dense(9), columns(5)) dense(4) softmax"

enum {
    NO_FILTER = 77
};

static thread_local size_t locks;

__typeof__(pthread_mutex_lock) __wrap_pthread_mutex_lock, __real_pthread_mutex_lock;
__typeof__(pthread_mutex_trylock) __wrap_pthread_mutex_trylock, __real_pthread_mutex_trylock;

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex) {
    locks++;
    return __real_pthread_mutex_lock(mutex);
}

int __wrap_pthread_mutex_trylock(pthread_mutex_t *mutex) {
    locks++;
    return __real_pthread_mutex_trylock(mutex);
}

/* From here on, any system call but the exit kills the process. */
static void forbid_system_calls(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {COUNT(rules), rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
        _exit(NO_FILTER);
    }
}

typedef struct trial {
    const char *model;
    const char *context; /* NULL for nn_predict */
    bool filtered;
    bool may_lock; /* the positions of one row make a matrix, which goes to BLAS */
} trial;

static void predict_one_row(void *argument) {
    const trial *given = argument;
    nn_model *model = fresh_model(given->model);
    bool streams = given->context && strcmp(given->context, "stream") == 0;
    size_t columns =
        streams ? nn_model_layer_size(model, NN_INPUT_LAYER, 1) : nn_model_inputs(model);
    size_t classes = nn_model_classes(model);
    float *inputs = test_calloc(columns, sizeof *inputs);
    inputs[0] = 1;
    nn_context *context = NULL;
    if (given->context) {
        assert_ok(nn_context_create(model, given->context, &context));
    }
    if (threads_started()) {
        usleep(20000); /* any worker falls asleep, and would now need a lock to be woken */
    }
    size_t calls_before = allocations()->calls;
    locks = 0;
    if (given->filtered) {
        forbid_system_calls();
    }
    for (int call = 0; call < 2; call++) {
        float outputs[32] = {0};
        assert_ok(context ? nn_context_predict(context, inputs, 1, columns, columns, outputs, 32)
                          : nn_predict(model, inputs, 1, columns, columns, outputs, 32));
        for (size_t i = 1; i < classes; i++) {
            outputs[0] += outputs[i];
        }
        assert_close(outputs[0], 1, 1e-5);
    }
    assert_int_equal(allocations()->calls, calls_before);
    assert_true(locks == 0 || given->may_lock);
}

static void run_trial(trial given) {
    int status = run_in_child(predict_one_row, &given);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_FILTER) {
        print_message("this system has no seccomp filters\n");
        skip();
    }
    if (status != 0) {
        fail_msg("%s in %s ended with the wait status %d", given.model,
                 given.context ? given.context : "nn_predict", status);
    }
}

static void run_every_trial(bool filtered) {
    trial trials[] = {
        {EVERY_LAYER, NULL, filtered},
        {WIDE_MODEL, NULL, filtered},
        {BLOCKS, NULL, filtered},
        {BLOCKS, "predict(threads=2)", filtered},
        {"input(4x256) lstm(20, output=all) gru(9) dense(4) softmax", "stream", filtered},
        {EVERY_LAYER, "predict(max_batch=1)", filtered},
        {EVERY_LAYER, "train", filtered},
        {VERY_WIDE_MODEL, "predict(threads=2)", filtered},
        {VERY_WIDE_MODEL, "predict", filtered},
    };
    for (size_t i = 0; i < COUNT(trials); i++) {
        run_trial(trials[i]);
    }
    for (size_t i = 0; !filtered && i < ZOO_MODELS; i++) {
        run_trial((trial){zoo_models[i], "predict(max_batch=1)", .may_lock = true});
    }
}

static void the_first_one_row_prediction_takes_no_allocation_or_lock(void **state) {
    (void)state;
    run_every_trial(false);
}

static void the_first_one_row_prediction_makes_no_system_call(void **state) {
    (void)state;
#ifdef UNDER_SANITIZER
    print_message("a sanitizer makes system calls of its own\n");
    skip();
#endif
    run_every_trial(true);
}

static void the_four_calls_allocate_nothing(void **state) {
    (void)state;
    const char *optimizers[] = {"sgd(momentum=0.9)", "adam(clip_norm=1)", "adamw", "rmsprop",
                                "adagrad"};
    sample rows = sample_of_classes(2, 40, WIDE_INPUTS, WIDE_CLASSES);
    for (size_t i = 0; i < COUNT(optimizers); i++) {
        nn_model *model = fresh_model(i % 2 ? WIDE_MODEL : EVERY_LAYER);
        loop own = loop_create(model, "train(max_batch=40, threads=2)", optimizers[i]);
        size_t before = allocations()->calls;
        assert_ok(nn_forward(own.context, rows.inputs, 7, WIDE_INPUTS, WIDE_INPUTS));
        assert_ok(nn_loss_labels(own.loss, own.context, rows.labels, 7, NULL));
        assert_ok(nn_backward(own.context));
        assert_ok(loop_step(&own, &rows, 0, 40));
        assert_ok(loop_step(&own, &rows, 0, 1));
        assert_int_equal(allocations()->calls, before);
        loop_destroy(&own);
        nn_model_destroy(model);
    }
    sample_free(&rows);
}

static void the_steps_of_a_trainer_allocate_nothing(void **state) {
    (void)state;
    sample rows = sample_of_classes(3, 40, WIDE_INPUTS, WIDE_CLASSES);
    nn_trainer *trainer = fresh_trainer(EVERY_LAYER, rows.data, NULL,
                                        "epochs=3, batch=8, accumulate=2, validation=0");
    size_t before = allocations()->calls;
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    assert_int_equal(allocations()->calls, before);
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

static void steps_on_images_sequences_and_ids_allocate_nothing(void **state) {
    (void)state;
    for (size_t i = 0; i < ZOO_MODELS; i++) {
        zoo_sample made = zoo_sample_for(zoo_models[i], 64);
        nn_trainer *trainer = fresh_trainer(zoo_models[i], made.rows.data, NULL,
                                            "epochs=2, batch=24, accumulate=2, validation=0");
        nn_model *model = fresh_model(zoo_models[i]);
        loop own = loop_create(model, "train(max_batch=64, threads=2)", "adam(clip_norm=1)");
        size_t before = allocations()->calls;
        assert_ok(zoo_backward(&own, &made, 0, 1));
        assert_ok(zoo_step(&own, &made, 0, 64));
        assert_ok(nn_trainer_run(trainer, NULL, NULL));
        assert_int_equal(allocations()->calls, before);
        loop_destroy(&own);
        nn_model_destroy(model);
        nn_trainer_destroy(trainer);
        zoo_free(&made);
    }
}

KIND_TEST(no_optimizer_allocates_in_its_steps_on_any_layer, 8) {
    for (size_t i = 0; i < optimizers_for(spec); i++) {
        nn_trainer *trainer =
            fresh_trainer(spec, made->rows.data, NULL, fit_options(i, 3, "epochs=3, validation=0"));
        size_t before = allocations()->calls;
        assert_ok(nn_trainer_run(trainer, NULL, NULL));
        assert_int_equal(allocations()->calls, before);
        nn_trainer_destroy(trainer);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_one_row_prediction_takes_no_allocation_or_lock),
        cmocka_unit_test(the_first_one_row_prediction_makes_no_system_call),
        cmocka_unit_test(the_four_calls_allocate_nothing),
        cmocka_unit_test(the_steps_of_a_trainer_allocate_nothing),
        cmocka_unit_test(steps_on_images_sequences_and_ids_allocate_nothing),
        model_test(no_optimizer_allocates_in_its_steps_on_any_layer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
