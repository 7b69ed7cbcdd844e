/* Prediction jobs. A step is one call. */
#include <stdio.h>

#include "bench.h"

/* Small batches take turns over this many rows, so that no branch predictor learns one row. */
enum {
    LEAST_ROWS = 64
};

void prepare_predictions(bench_job *job, const char *spec, size_t batch) {
    job->batch = batch;
    job->steps = (LEAST_ROWS + batch - 1) / batch;
    task_create(&job->task, spec, job->steps * batch);
    job->predictions = allocate(job->task.rows * job->task.outputs, sizeof *job->predictions);
}

static void predict_pass(bench_job *job) {
    const bench_task *task = &job->task;
    for (size_t row = 0; row < task->rows; row += job->batch) {
        must(nn_context_predict(
            job->context, task->inputs + row * task->columns, job->batch, task->columns,
            task->columns, job->predictions + row * task->outputs, job->batch * task->outputs));
    }
}

void start_predict(bench_job *job, char **words) {
    prepare_predictions(job, words[0], parse_count(words[1]));
    char spec[64];
    snprintf(spec, sizeof spec, "predict(threads=%zu)", parse_count(words[2]));
    must(nn_context_create(job->task.model, spec, &job->context));
    job->pass = predict_pass;
}
