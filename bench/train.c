/* Training jobs. A pass is one epoch, and each goes on from the last. */
#include <stdio.h>

#include "bench.h"

/* The words of the command line. */
enum {
    SPEC,
    LOSS,
    OPTIMIZER,
    BATCH,
    THREADS,
    STEPS
};

enum {
    DEFAULT_STEPS = 64,
    OPTIONS_SIZE = 1024
};

static void prepare_training(bench_job *job, char **words) {
    job->batch = parse_count(words[BATCH]);
    job->steps = words[STEPS] != NULL ? parse_count(words[STEPS]) : DEFAULT_STEPS;
    job->loss_spec = words[LOSS];
    task_create(&job->task, words[SPEC], job->batch * job->steps);
}

static int pause_after_an_epoch(nn_trainer *trainer, nn_event event, void *user) {
    (void)trainer;
    (void)user;
    return event == NN_EVENT_EPOCH;
}

static void trainer_pass(bench_job *job) {
    must(nn_trainer_run(job->trainer, pause_after_an_epoch, NULL));
    if (nn_trainer_stop_reason(job->trainer) != NN_STOP_CANCELLED) {
        fail("the trainer ran out of epochs: give it more steps", "");
    }
}

static void start_trainer(bench_job *job, char **words, const char *manner) {
    prepare_training(job, words);
    char options[OPTIONS_SIZE];
    snprintf(options, sizeof options,
             "epochs=1000000, loss=%s, optimizer=%s, batch=%zu, threads=%zu, %s", words[LOSS],
             words[OPTIMIZER], job->batch, parse_count(words[THREADS]), manner);
    must(nn_trainer_create(job->task.model, job->task.data, NULL, options, &job->trainer));
    job->pass = trainer_pass;
}

void start_shuffled(bench_job *job, char **words) {
    start_trainer(job, words, "validation=0, scale=none, shuffle=true");
}

void start_ordered(bench_job *job, char **words) {
    start_trainer(job, words, "validation=0, scale=none, shuffle=false");
}

void start_validated(bench_job *job, char **words) {
    start_trainer(job, words, "validation=0.1, patience=0");
}

static void loop_pass(bench_job *job) {
    const bench_task *task = &job->task;
    for (size_t row = 0; row < task->rows; row += job->batch) {
        double value = 0;
        must(nn_forward(job->context, task->inputs + row * task->columns, job->batch, task->columns,
                        task->columns));
        if (task->labels != NULL) {
            must(nn_loss_labels(job->loss, job->context, task->labels + row * task->positions,
                                job->batch, &value));
        } else {
            must(nn_loss_targets(job->loss, job->context, task->targets + row * task->outputs,
                                 job->batch, task->outputs, task->outputs, &value));
        }
        must(nn_backward(job->context));
        must(nn_step(job->optimizer, job->context));
    }
}

void create_training_context(bench_job *job, size_t threads) {
    char spec[OPTIONS_SIZE];
    snprintf(spec, sizeof spec, "train(max_batch=%zu, threads=%zu)", job->batch, threads);
    must(nn_context_create(job->task.model, spec, &job->context));
}

void start_loop(bench_job *job, char **words) {
    prepare_training(job, words);
    create_training_context(job, parse_count(words[THREADS]));
    must(nn_loss_create(words[LOSS], &job->loss));
    must(nn_optimizer_create(job->task.model, words[OPTIMIZER], &job->optimizer));
    job->pass = loop_pass;
}
