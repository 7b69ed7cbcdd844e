#include "fixtures.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

static sample sample_of_inputs(uint64_t seed, size_t rows, size_t columns) {
    sample made = {.rows = rows, .columns = columns};
    made.inputs = random_floats(&seed, rows * columns);
    for (size_t i = 0; i < rows * columns; i++) {
        made.inputs[i] = roundf(made.inputs[i] * 64) / 64;
    }
    return made;
}

sample sample_of_classes(uint64_t seed, size_t rows, size_t columns, size_t classes) {
    sample made = sample_of_inputs(seed, rows, columns);
    made.labels = zeroed(rows, sizeof *made.labels);
    for (size_t row = 0; row < rows; row++) {
        const float *values = made.inputs + row * columns;
        for (size_t column = 1; column < classes; column++) {
            if (values[column] > values[made.labels[row]]) {
                made.labels[row] = (int32_t)column;
            }
        }
    }
    made.data = labelled_data(made.inputs, rows, columns, made.labels);
    return made;
}

sample sample_of_numbers(uint64_t seed, size_t rows, size_t columns) {
    sample made = sample_of_inputs(seed, rows, columns);
    made.targets = zeroed(rows, sizeof *made.targets);
    for (size_t row = 0; row < rows; row++) {
        made.targets[row] = 2 * made.inputs[row * columns] - made.inputs[row * columns + 1] + 0.5F;
    }
    made.data = numeric_data(made.inputs, rows, columns, made.targets, 1);
    return made;
}

void sample_free(sample *rows) {
    nn_dataset_destroy(rows->data);
    free(rows->inputs);
    free(rows->labels);
    free(rows->targets);
}

nn_dataset *labelled_data(const float *inputs, size_t rows, size_t columns, const int32_t *labels) {
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_create(inputs, NN_F32, rows, columns, columns, &data));
    assert_ok(nn_dataset_set_labels(data, labels, rows));
    return data;
}

nn_dataset *numeric_data(const float *inputs, size_t rows, size_t columns, const float *targets,
                         size_t outputs) {
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_create(inputs, NN_F32, rows, columns, columns, &data));
    assert_ok(nn_dataset_set_targets(data, targets, NN_F32, rows, outputs, outputs));
    return data;
}

int fill_from_sample(const size_t *rows, size_t count, void *inputs, void *user) {
    const sample *source = user;
    for (size_t i = 0; i < count; i++) {
        memcpy((float *)inputs + i * source->columns, source->inputs + rows[i] * source->columns,
               source->columns * sizeof(float));
    }
    return 0;
}

int sum_of_one_rank(void *values, nn_type type, size_t count, void *user) {
    (void)values;
    (void)type;
    (void)count;
    (void)user;
    return 0;
}

nn_model *fresh_model(const char *spec) {
    nn_model *model = NULL;
    assert_ok(nn_model_create(spec, 42, &model));
    return model;
}

nn_model *fitted_model(const char *spec, const nn_dataset *data, const char *options) {
    nn_model *model = fresh_model(spec);
    assert_ok(nn_fit(model, data, options));
    return model;
}

nn_model *cloned_model(const nn_model *source) {
    nn_model *model = NULL;
    assert_ok(nn_model_clone(source, &model));
    return model;
}

nn_model *reloaded_model(const nn_model *source) {
    blob saved = model_bytes(source);
    nn_model *model = NULL;
    assert_ok(nn_model_load_memory(saved.bytes, saved.size, &model));
    free(saved.bytes);
    return model;
}

nn_model *finish_from_checkpoint(nn_trainer *trainer, const nn_dataset *data) {
    assert_ok(nn_trainer_save(trainer, "checkpoint"));
    nn_trainer_destroy(trainer);
    assert_ok(nn_trainer_load("checkpoint", data, NULL, NULL, &trainer));
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    nn_model *model = model_of(trainer);
    nn_trainer_destroy(trainer);
    return model;
}

nn_model *resumed_model(const char *spec, const nn_dataset *data, const char *options,
                        size_t step) {
    nn_trainer *trainer = fresh_trainer(spec, data, NULL, options);
    assert_ok(nn_trainer_run(trainer, cancel_at_step, &step));
    assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_CANCELLED);
    return finish_from_checkpoint(trainer, data);
}

nn_trainer *fresh_trainer(const char *spec, const nn_dataset *data, const nn_dataset *validation,
                          const char *options) {
    nn_model *model = fresh_model(spec);
    nn_trainer *trainer = NULL;
    assert_ok(nn_trainer_create(model, data, validation, options, &trainer));
    nn_model_destroy(model);
    return trainer;
}

nn_model *model_of(const nn_trainer *trainer) {
    nn_model *model = NULL;
    assert_ok(nn_trainer_share_model(trainer, &model));
    return model;
}

double figure(const nn_trainer *trainer, const char *key) {
    double value = NAN;
    assert_ok(nn_trainer_get(trainer, key, &value));
    return value;
}

int cancel_at_step(nn_trainer *trainer, nn_event event, void *user) {
    (void)event;
    return figure(trainer, "step") >= (double)*(const size_t *)user;
}

double score(const nn_model *model, const nn_dataset *data, const char *metric) {
    nn_metrics *metrics = NULL;
    double value = NAN;
    assert_ok(nn_evaluate(model, data, NULL, &metrics));
    assert_ok(nn_metrics_get(metrics, metric, &value));
    nn_metrics_destroy(metrics);
    return value;
}

float *predictions(const nn_model *model, const sample *rows) {
    size_t count = rows->rows * nn_model_outputs(model);
    float *outputs = zeroed(count, sizeof *outputs);
    assert_ok(
        nn_predict(model, rows->inputs, rows->rows, rows->columns, rows->columns, outputs, count));
    return outputs;
}

double *data_predictions(const nn_model *model, const nn_dataset *data) {
    size_t count = nn_dataset_rows(data) * nn_model_outputs(model);
    double *outputs = zeroed(count, sizeof *outputs);
    nn_context *context = NULL;
    assert_ok(nn_context_create(model, NULL, &context));
    assert_ok(nn_context_predict_dataset(context, data, outputs, count));
    nn_context_destroy(context);
    return outputs;
}

double prediction_distance(const nn_model *first, const nn_model *second, const nn_dataset *data) {
    double *outputs = data_predictions(first, data);
    double *others = data_predictions(second, data);
    double largest = 0;
    for (size_t i = 0; i < nn_dataset_rows(data) * nn_model_outputs(first) && !isnan(largest);
         i++) {
        double distance = fabs(outputs[i] - others[i]);
        largest = distance <= largest ? largest : distance;
    }
    free(outputs);
    free(others);
    return largest;
}

float *all_weights(const nn_model *model, size_t *count) {
    *count = 0;
    for (size_t index = 0; index < nn_model_parameters(model); index++) {
        *count += nn_model_parameter_values(model, nn_model_parameter_name(model, index));
    }
    float *weights = zeroed(*count, sizeof *weights);
    size_t filled = 0;
    for (size_t index = 0; index < nn_model_parameters(model); index++) {
        const char *name = nn_model_parameter_name(model, index);
        assert_ok(nn_model_get_parameter(model, name, weights + filled, *count - filled));
        filled += nn_model_parameter_values(model, name);
    }
    assert_int_equal(filled, *count);
    return weights;
}

double weight_distance(const nn_model *first, const nn_model *second) {
    size_t count = 0;
    size_t other_count = 0;
    float *weights = all_weights(first, &count);
    float *others = all_weights(second, &other_count);
    assert_int_equal(count, other_count);
    double largest = 0;
    for (size_t i = 0; i < count && !isnan(largest); i++) {
        double distance = fabs((double)weights[i] - others[i]);
        largest = isfinite(distance) ? fmax(largest, distance) : NAN;
    }
    free(weights);
    free(others);
    return largest;
}

loop loop_create(nn_model *model, const char *context, const char *optimizer) {
    loop made = {0};
    assert_ok(nn_context_create(model, context, &made.context));
    assert_ok(nn_loss_create("cross_entropy", &made.loss));
    assert_ok(nn_optimizer_create(model, optimizer, &made.optimizer));
    return made;
}

nn_status loop_step(const loop *handles, const sample *rows, size_t first, size_t count) {
    nn_status status = nn_forward(handles->context, rows->inputs + first * rows->columns, count,
                                  rows->columns, rows->columns);
    if (status == NN_OK) {
        status = nn_loss_labels(handles->loss, handles->context, rows->labels + first, count, NULL);
    }
    if (status == NN_OK) {
        status = nn_backward(handles->context);
    }
    return status == NN_OK ? nn_step(handles->optimizer, handles->context) : status;
}

void loop_destroy(loop *handles) {
    nn_optimizer_destroy(handles->optimizer);
    nn_loss_destroy(handles->loss);
    nn_context_destroy(handles->context);
}

blob model_bytes(const nn_model *model) {
    blob saved = {0};
    assert_ok(nn_model_save_memory(model, NULL, 0, &saved.size));
    saved.bytes = zeroed(saved.size, 1);
    assert_ok(nn_model_save_memory(model, saved.bytes, saved.size, &saved.size));
    return saved;
}

blob file_bytes(const char *path) {
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    blob whole = {zeroed((size_t)about.st_size, 1), (size_t)about.st_size};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(whole.bytes, 1, whole.size, file), whole.size);
    assert_int_equal(fclose(file), 0);
    return whole;
}

void write_file(const char *path, const void *bytes, size_t size) {
    /* Truncating a file in place would make ext4 flush it to disk. */
    unlink(path);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

bool same_bytes(blob first, blob second) {
    bool same = first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0;
    free(first.bytes);
    free(second.bytes);
    return same;
}

static char scratch_folder[PATH_MAX];

int enter_scratch_folder(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/origann-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(pattern) && realpath(pattern, scratch_folder) ? chdir(scratch_folder) : -1;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about;
    (void)kind;
    (void)place;
    return remove(path);
}

int leave_scratch_folder(void **state) {
    (void)state;
    return chdir("..") || nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int run_in_child(void (*body)(void *argument), void *argument) {
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        alarm(120); /* so that a child that hangs does not outlive the suite */
        body(argument);
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

void assert_fit_refused(const char *spec, const nn_dataset *data, const char *options,
                        nn_status status, const char *words) {
    nn_model *model = fresh_model(spec);
    blob before = model_bytes(model);
    assert_fails(nn_fit(model, data, options), status, words);
    assert_true(same_bytes(before, model_bytes(model)));
    nn_model_destroy(model);
}
