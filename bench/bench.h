/* origann's side of the benchmark. It is written on the public API alone. */
#ifndef ORIGANN_BENCH_H
#define ORIGANN_BENCH_H

#include <stdio.h>

#include <origann/nn.h>

/* A model and a task that it can learn: dense random inputs, and a random linear teacher's
 * answers, as `targets` for a model of numbers and as `labels` for any other. A model that starts
 * with an embedding gets random ids, and a label for each. */
typedef struct bench_task {
    nn_model *model;
    nn_dataset *data;
    size_t rows;
    size_t columns;
    size_t outputs;
    size_t answer_rows;
    size_t positions; /* labels in a row */
    float *inputs;
    float *targets;
    int32_t *labels;
} bench_task;

/* Work that can be repeated and timed. One pass is `steps` steps. */
typedef struct bench_job {
    void (*pass)(struct bench_job *job);
    size_t steps;
    size_t batch;
    bench_task task;
    const char *loss_spec; /* NULL unless the job trains */
    float *predictions;    /* NULL unless it predicts: rows x outputs */
    float *input_gradient; /* NULL unless it asks for that: batch x columns */
    bool goes_backward;    /* from a given gradient, with no loss */
    nn_trainer *trainer;
    nn_context *context;
    nn_loss *loss;
    nn_optimizer *optimizer;
    void *peer;
    void (*release_peer)(void *peer);
} bench_job;

/* These end the program, with a message, on any failure. */
_Noreturn void fail(const char *message, const char *detail);
void must(nn_status status);
void *allocate(size_t count, size_t size);
size_t parse_count(const char *text);
double parse_number(const char *text);
FILE *create_file(const char *path);
void write_array(FILE *file, const void *values, size_t size, size_t count);
void close_file(FILE *file, const char *path);

/* Reads a file of every row's bytes and then a byte for each label, for the caller to free. */
uint8_t *read_labelled_bytes(const char *path, size_t columns, size_t *rows);
void set_byte_labels(nn_dataset *data, const uint8_t *bytes);

double seconds_now(void);
double metric(const nn_model *model, const nn_dataset *data, const char *options, const char *name);

void task_create(bench_task *task, const char *spec, size_t rows);

/* The same with no teacher and no data set: `targets` is `answer_rows` random rows. */
void task_create_untaught(bench_task *task, const char *spec, size_t rows, size_t answer_rows);
void task_destroy(bench_task *task);

/* A copy of one parameter, for the caller to free. */
float *task_parameter(const bench_task *task, size_t index, size_t *count);
void task_write_parameters(const bench_task *task, FILE *file);

/* Writes the inputs, the labels or targets, and every parameter, raw, for the peers to start from.
 * Prints a line of JSON that says what the file holds. */
void task_export(const bench_task *task, const char *path);

/* Writes the first batch's outputs, its input gradient if the job has one, and every parameter's
 * gradient, raw. */
void export_gradients(bench_job *job, const char *path);

void create_training_context(bench_job *job, size_t threads);

/* Each takes the words that follow its mode on the command line, ended by NULL. */
void start_shuffled(bench_job *job, char **words);
void start_ordered(bench_job *job, char **words);
void start_validated(bench_job *job, char **words);
void start_loop(bench_job *job, char **words);
void start_predict(bench_job *job, char **words);
void start_forward(bench_job *job, char **words);
void start_backward(bench_job *job, char **words);
void start_fann(bench_job *job, char **words);
void run_peak(char **words);
void run_mnist(char **words);
void run_logistic(char **words);
void run_table(char **words);

/* The part of a prediction job that does not depend on who predicts. */
void prepare_predictions(bench_job *job, const char *spec, size_t batch);

#endif
