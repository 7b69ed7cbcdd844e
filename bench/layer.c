/* Jobs that time layers with no loss. A step is one batch, and the output's gradient is random. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

/* The words of the command line. */
enum {
    SPEC,
    BATCH,
    THREADS,
    STEPS,
    OPTIMIZER,
    GRADIENTS
};

static void forward(bench_job *job, size_t step) {
    size_t columns = job->task.columns;
    must(nn_forward(job->context, job->task.inputs + step * job->batch * columns, job->batch,
                    columns, columns));
}

static void backward(bench_job *job) {
    const bench_task *task = &job->task;
    must(nn_context_set_output_gradient(job->context, task->targets, job->batch, task->outputs,
                                        task->outputs));
    must(nn_backward(job->context));
    if (job->input_gradient != NULL) {
        must(nn_context_get_input_gradient(job->context, job->input_gradient,
                                           job->batch * task->columns));
    }
}

static void layer_pass(bench_job *job) {
    for (size_t step = 0; step < job->steps; step++) {
        forward(job, step);
        if (job->goes_backward) {
            backward(job);
        }
        if (job->optimizer != NULL) {
            must(nn_step(job->optimizer, job->context));
        }
    }
}

void start_forward(bench_job *job, char **words) {
    job->batch = parse_count(words[BATCH]);
    job->steps = parse_count(words[STEPS]);
    task_create_untaught(&job->task, words[SPEC], job->batch * job->steps, job->batch);
    create_training_context(job, parse_count(words[THREADS]));
    job->pass = layer_pass;
}

void start_backward(bench_job *job, char **words) {
    start_forward(job, words);
    job->goes_backward = true;
    if (nn_model_parameters(job->task.model) > 0) {
        must(nn_optimizer_create(job->task.model, words[OPTIMIZER], &job->optimizer));
    }
    if (strcmp(words[GRADIENTS], "inputs") == 0) {
        job->input_gradient = allocate(job->batch * job->task.columns, sizeof(float));
    } else if (strcmp(words[GRADIENTS], "weights") != 0) {
        fail("expected inputs or weights, not ", words[GRADIENTS]);
    }
}

void export_gradients(bench_job *job, const char *path) {
    if (!job->goes_backward) {
        fail("only a backward job has gradients to write to ", path);
    }
    const bench_task *task = &job->task;
    FILE *file = create_file(path);
    size_t count = job->batch * task->outputs;
    float *values = allocate(count, sizeof *values);
    forward(job, 0);
    must(nn_context_get_output(job->context, values, count));
    write_array(file, values, sizeof *values, count);
    free(values);

    backward(job);
    if (job->input_gradient != NULL) {
        write_array(file, job->input_gradient, sizeof(float), job->batch * task->columns);
    }
    for (size_t i = 0; i < nn_model_parameters(task->model); i++) {
        const char *name = nn_model_parameter_name(task->model, i);
        values = task_parameter(task, i, &count);
        must(nn_context_get_gradient(job->context, name, values, count));
        write_array(file, values, sizeof *values, count);
        free(values);
    }
    must(nn_context_clear_gradients(job->context));
    close_file(file, path);
}
