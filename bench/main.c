/* origann-bench: times one job alone, or serves it to run.py a round at a time.
 *
 * With --serve, each line of the standard input is a request, answered by a line of JSON:
 *     ready                     nothing, once the job is set up
 *     run PASSES MILLISECONDS   at least that many passes and that long; microseconds per step
 *     check                     the loss, or the mean square of the predictions; the weights' hash
 *     idle MILLISECONDS         the share of a core that the process uses while it has no work
 *     export PATH               writes the task and the weights for the peers
 *     gradients PATH            writes what one step of a backward job gives */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

enum {
    ROUNDS = 7,
    ROUND_MILLISECONDS = 100,
    SETTLE_MILLISECONDS = 200,
    LINE_SIZE = 8192
};

typedef struct bench_mode {
    const char *name;
    const char *usage;
    const char *help;
    int least_words;
    int most_words;
    void (*start)(bench_job *job, char **words); /* for a job that is timed in rounds */
    void (*run)(char **words);                   /* for anything else */
} bench_mode;

static void print_info(char **words) {
    (void)words;
    printf("version\t%s\nkernels\t%s\nblas\t%s\nblas_kernels\t%s\ncompiler\t%s\n", nn_version(),
           nn_build_info("kernels"), nn_build_info("blas"), nn_build_info("blas_kernels"),
           BENCH_COMPILER);
#ifdef BENCH_FANN
    printf("fann\t%s\n", BENCH_FANN);
#endif
}

static void print_description(char **words) {
    nn_model *model = nullptr;
    size_t size = 0;
    must(nn_model_create(words[0], 0, &model));
    must(nn_model_describe(model, nullptr, 0, &size));
    char *text = allocate(size, 1);
    must(nn_model_describe(model, text, size, &size));
    puts(text);
    free(text);
    nn_model_destroy(model);
}

#define TRAINING "SPEC LOSS OPTIMIZER BATCH THREADS [STEPS_PER_EPOCH]"

static const bench_mode modes[] = {
    {"train", TRAINING, "the trainer: shuffled, no validation, no scaling", 5, 6, start_shuffled},
    {"ordered", TRAINING, "the same with the rows in order", 5, 6, start_ordered},
    {"validated", TRAINING, "the trainer with scaling and validation", 5, 6, start_validated},
    {"loop", TRAINING, "the four calls, with the rows in order", 5, 6, start_loop},
    {"predict", "SPEC ROWS THREADS", "nn_context_predict", 3, 3, start_predict},
    {"forward", "SPEC BATCH THREADS BATCHES", "nn_forward, as in training", 4, 4, start_forward},
    {"backward", "SPEC BATCH THREADS BATCHES OPTIMIZER inputs|weights",
     "that, nn_backward and nn_step; `inputs` adds the input's gradient", 6, 6, start_backward},
#ifdef BENCH_FANN
    {"fann", "SPEC", "FANN's prediction of one row, for a dense ReLU model", 1, 1, start_fann},
#endif
    {"peak", "", "one core's peak rate of multiply-adds", 0, 0, NULL, run_peak},
    {"mnist", "TRAIN TEST THREADS SEED", "a default fit; a file is raw pixels, then labels", 4, 4,
     NULL, run_mnist},
    {"logistic", "SPEC FILE CENTER SPREAD OPTIONS GOAL [WEIGHTS_FILE]",
     "a fit of (bytes - CENTER) / SPREAD, until its cost is at most GOAL or it stops", 6, 7, NULL,
     run_logistic},
#ifdef BENCH_READERS
    {"table", "FILE TARGET THREADS", "reads, learns and encodes a table", 3, 3, NULL, run_table},
#endif
    {"describe", "SPEC", "the model's structure, as JSON", 1, 1, NULL, print_description},
    {"info", "", "versions, and the kernels in use", 0, 0, NULL, print_info},
};

static double microseconds_per_step(bench_job *job, size_t least_passes, size_t milliseconds) {
    double start = seconds_now();
    double elapsed = 0;
    size_t passes = 0;
    do {
        job->pass(job);
        passes++;
        elapsed = seconds_now() - start;
    } while (passes < least_passes || 1e3 * elapsed < (double)milliseconds);
    return 1e6 * elapsed / (double)(passes * job->steps);
}

/* The figure on which all sides must agree. */
static double outcome(const bench_job *job) {
    if (job->loss_spec != NULL) {
        char options[LINE_SIZE];
        snprintf(options, sizeof options, "loss=%s", job->loss_spec);
        return metric(job->task.model, job->task.data, options, "loss");
    }
    size_t count = job->predictions != NULL ? job->task.rows * job->task.outputs : 0;
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        mean += (double)job->predictions[i] * job->predictions[i] / (double)count;
    }
    return mean;
}

/* FNV-1a. */
static uint64_t hash_weights(const bench_task *task) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t index = 0; index < nn_model_parameters(task->model); index++) {
        size_t count = 0;
        float *values = task_parameter(task, index, &count);
        for (size_t i = 0; i < count * sizeof *values; i++) {
            hash = (hash ^ ((const unsigned char *)values)[i]) * 0x100000001B3U;
        }
        free(values);
    }
    return hash;
}

static double idle_share(size_t milliseconds) {
    usleep(1000 * SETTLE_MILLISECONDS);
    clock_t used = clock();
    double start = seconds_now();
    usleep((useconds_t)(1000 * milliseconds));
    return (double)(clock() - used) / CLOCKS_PER_SEC / (seconds_now() - start);
}

static void answer(bench_job *job, const char *request, const char *rest) {
    char *end = NULL;
    size_t number = strtoul(rest, &end, 10);
    if (strcmp(request, "ready") == 0) {
        printf("{}\n");
    } else if (strcmp(request, "run") == 0) {
        printf("{\"microseconds\": %.6g}\n",
               microseconds_per_step(job, number, strtoul(end, NULL, 10)));
    } else if (strcmp(request, "check") == 0) {
        printf("{\"outcome\": %.9g, \"hash\": \"%016" PRIx64 "\"}\n", outcome(job),
               hash_weights(&job->task));
    } else if (strcmp(request, "idle") == 0) {
        printf("{\"share\": %.6g}\n", idle_share(number));
    } else if (strcmp(request, "export") == 0) {
        task_export(&job->task, rest);
    } else if (strcmp(request, "gradients") == 0) {
        export_gradients(job, rest);
        printf("{}\n");
    } else {
        fail("unknown request: ", request);
    }
}

static void serve(bench_job *job) {
    char line[LINE_SIZE];
    while (fgets(line, sizeof line, stdin) != NULL) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = line;
        const char *request = strsep(&rest, " ");
        answer(job, request, rest != NULL ? rest : "");
        fflush(stdout);
    }
}

static int compare_times(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

static void time_alone(bench_job *job) {
    double times[ROUNDS];
    microseconds_per_step(job, 1, ROUND_MILLISECONDS);
    for (size_t i = 0; i < ROUNDS; i++) {
        times[i] = microseconds_per_step(job, 1, ROUND_MILLISECONDS);
    }
    qsort(times, ROUNDS, sizeof *times, compare_times);
    printf("%.3f microseconds per step (%.3f to %.3f)", times[ROUNDS / 2], times[0],
           times[ROUNDS - 1]);
    if (job->loss_spec != NULL || job->predictions != NULL) {
        printf(", %s %.4g", job->loss_spec != NULL ? "loss" : "mean square", outcome(job));
    }
    printf("\n");
}

static void run_job(const bench_mode *mode, char **words, void (*drive)(bench_job *job)) {
    bench_job job = {0};
    mode->start(&job, words);
    drive(&job);
    if (job.peer != NULL) {
        job.release_peer(job.peer);
    }
    nn_trainer_destroy(job.trainer);
    nn_optimizer_destroy(job.optimizer);
    nn_loss_destroy(job.loss);
    nn_context_destroy(job.context);
    free(job.predictions);
    free(job.input_gradient);
    task_destroy(&job.task);
}

int main(int argc, char **argv) {
    const size_t count = sizeof modes / sizeof *modes;
    int serving = argc > 1 && strcmp(argv[1], "--serve") == 0;
    int words = argc - 2 - serving;
    for (const bench_mode *mode = modes; mode < modes + count; mode++) {
        if (words < mode->least_words || words > mode->most_words ||
            strcmp(argv[1 + serving], mode->name) != 0) {
            continue;
        }
        if (mode->start != NULL) {
            run_job(mode, argv + 2 + serving, serving ? serve : time_alone);
        } else {
            mode->run(argv + 2 + serving);
        }
        return 0;
    }
    fprintf(stderr, "usage: origann-bench [--serve] MODE WORDS\n");
    for (const bench_mode *mode = modes; mode < modes + count; mode++) {
        fprintf(stderr, "  %s %s\n      %s\n", mode->name, mode->usage, mode->help);
    }
    return 2;
}
