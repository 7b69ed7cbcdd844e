/* Made-up data sets, models and files for the tests of whole training runs. Each function fails
 * the running test if it cannot do its job, and the caller owns what it returns. */
#ifndef TESTS_FIXTURES_H
#define TESTS_FIXTURES_H

#include "support/support.h"

/* A data set, and the packed arrays that it was copied from. */
typedef struct sample {
    size_t rows;
    size_t columns;
    float *inputs;   /* multiples of 1/64 between -1 and 1, so that shifting them is exact */
    int32_t *labels; /* or NULL */
    float *targets;  /* one per row, or NULL */
    nn_dataset *data;
} sample;

/* The class of a row is its largest among the first `classes` columns. */
sample sample_of_classes(uint64_t seed, size_t rows, size_t columns, size_t classes);

/* The target of a row is 2 x[0] - x[1] + 0.5. */
sample sample_of_numbers(uint64_t seed, size_t rows, size_t columns);
void sample_free(sample *rows);

nn_dataset *labelled_data(const float *inputs, size_t rows, size_t columns, const int32_t *labels);
nn_dataset *numeric_data(const float *inputs, size_t rows, size_t columns, const float *targets,
                         size_t outputs);

/* An nn_fill whose `user` is a sample, and the nn_sum of a team of one. */
int fill_from_sample(const size_t *rows, size_t count, void *inputs, void *user);
int sum_of_one_rank(void *values, nn_type type, size_t count, void *user);

/* Every model has the same seed. */
nn_model *fresh_model(const char *spec);
nn_model *fitted_model(const char *spec, const nn_dataset *data, const char *options);
nn_model *cloned_model(const nn_model *source);

/* A copy by way of saving and loading, which refuses a value that is not finite. */
nn_model *reloaded_model(const nn_model *source);

/* Saves the trainer as "checkpoint" and destroys it, then loads that and runs it to the end. */
nn_model *finish_from_checkpoint(nn_trainer *trainer, const nn_dataset *data);

/* As fitted_model, but cancelled at `step` and finished from a checkpoint. */
nn_model *resumed_model(const char *spec, const nn_dataset *data, const char *options, size_t step);

/* A trainer that holds the only handle to a fresh model. */
nn_trainer *fresh_trainer(const char *spec, const nn_dataset *data, const nn_dataset *validation,
                          const char *options);
nn_model *model_of(const nn_trainer *trainer);
double figure(const nn_trainer *trainer, const char *key);

/* A progress callback that cancels once the step that `user` points to, a size_t, is reached. */
int cancel_at_step(nn_trainer *trainer, nn_event event, void *user);

double score(const nn_model *model, const nn_dataset *data, const char *metric);
float *predictions(const nn_model *model, const sample *rows);
double *data_predictions(const nn_model *model, const nn_dataset *data);

/* The largest difference between two predictions in the same place. */
double prediction_distance(const nn_model *first, const nn_model *second, const nn_dataset *data);

/* Every parameter, one after another. */
float *all_weights(const nn_model *model, size_t *count);

/* The largest difference between two weights in the same place; NaN if either is not finite. */
double weight_distance(const nn_model *first, const nn_model *second);
#define assert_same_weights(first, second) assert_close(weight_distance(first, second), 0, 0)
#define assert_finite_weights(model) assert_same_weights(model, model)

/* The handles of a training loop of one's own. The model is borrowed. */
typedef struct loop {
    nn_context *context;
    nn_loss *loss;
    nn_optimizer *optimizer;
} loop;

loop loop_create(nn_model *model, const char *context, const char *optimizer);

/* The four calls, under cross-entropy, on `count` rows from `first`. */
nn_status loop_step(const loop *handles, const sample *rows, size_t first, size_t count);
void loop_destroy(loop *handles);

/* A zero byte follows the `size` bytes. */
typedef struct blob {
    char *bytes;
    size_t size;
} blob;

blob model_bytes(const nn_model *model);
blob file_bytes(const char *path);
void write_file(const char *path, const void *bytes, size_t size);

/* Frees both. */
bool same_bytes(blob first, blob second);
#define assert_same_model(first, second)                                                           \
    assert_true(same_bytes(model_bytes(first), model_bytes(second)))

/* Fitting a fresh model fails with `status` and `words`, and leaves the model as it was. */
void assert_fit_refused(const char *spec, const nn_dataset *data, const char *options,
                        nn_status status, const char *words);

/* cmocka set-up and tear-down: the working folder is a new, empty one in between. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);

/* Runs `body` in a forked process, which an assertion aborts, and gives its wait status. */
int run_in_child(void (*body)(void *argument), void *argument);

#endif
