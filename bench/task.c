/* The synthetic task that every side learns, from the same weights. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

enum {
    MODEL_SEED = 1
};

/* Uniform numbers of mean 0 and variance 1. */
static float *random_values(size_t count, unsigned short state[3]) {
    float *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)((erand48(state) - 0.5) * sqrt(12.0));
    }
    return values;
}

/* The teacher's score for one row and one output. It has variance 1 too. */
static float score(const bench_task *task, const float *teacher, size_t row, size_t output) {
    const float *inputs = task->inputs + row * task->columns;
    const float *weights = teacher + output * task->columns;
    float sum = 0;
    for (size_t i = 0; i < task->columns; i++) {
        sum += inputs[i] * weights[i];
    }
    return sum / sqrtf((float)task->columns);
}

static void teach_numbers(bench_task *task, const float *teacher) {
    task->targets = allocate(task->rows * task->outputs, sizeof *task->targets);
    for (size_t i = 0; i < task->rows * task->outputs; i++) {
        task->targets[i] = score(task, teacher, i / task->outputs, i % task->outputs);
    }
    must(nn_dataset_set_targets(task->data, task->targets, NN_F32, task->rows, task->outputs,
                                task->outputs));
}

static void teach_classes(bench_task *task, const float *teacher) {
    size_t classes = nn_model_classes(task->model);
    task->labels = allocate(task->rows, sizeof *task->labels);
    for (size_t row = 0; row < task->rows; row++) {
        float best = -INFINITY;
        for (size_t label = 0; label < classes; label++) {
            float value = score(task, teacher, row, label);
            if (value > best) {
                best = value;
                task->labels[row] = (int32_t)label;
            }
        }
    }
    must(nn_dataset_set_labels(task->data, task->labels, task->rows));
}

/* How many ids the model takes, or 0 if it takes numbers. */
static size_t id_count(const nn_model *model) {
    bool ids = strncmp(nn_model_layer_spec(model, 0), "embedding", strlen("embedding")) == 0;
    return ids ? nn_model_parameter_size(model, "0.weight", 0) : 0;
}

/* The label of each id is that id or the one above it, as the id before it is even or odd. */
static void teach_positions(bench_task *task) {
    size_t classes = nn_model_classes(task->model);
    if (id_count(task->model) == 0 || task->outputs != task->columns * classes) {
        fail("a label at each position needs an id at each position", "");
    }
    task->positions = task->columns;
    task->labels = allocate(task->rows * task->positions, sizeof *task->labels);
    for (size_t i = 0; i < task->rows * task->positions; i++) {
        size_t before = i % task->positions > 0 ? (size_t)task->inputs[i - 1] : 0;
        task->labels[i] = (int32_t)(((size_t)task->inputs[i] + before % 2) % classes);
    }
    must(nn_dataset_set_position_labels(task->data, task->labels, task->rows, task->positions));
}

static void create_model(bench_task *task, const char *spec, size_t rows) {
    must(nn_model_create(spec, MODEL_SEED, &task->model));
    task->rows = task->answer_rows = rows;
    task->columns = nn_model_inputs(task->model);
    task->outputs = nn_model_outputs(task->model);
    task->positions = 1;
}

static void draw_inputs(bench_task *task, unsigned short state[3]) {
    size_t ids = id_count(task->model);
    task->inputs = random_values(task->rows * task->columns, state);
    for (size_t i = 0; ids > 0 && i < task->rows * task->columns; i++) {
        task->inputs[i] = (float)floor(erand48(state) * (double)ids);
    }
}

void task_create(bench_task *task, const char *spec, size_t rows) {
    create_model(task, spec, rows);
    unsigned short state[3] = {1, 2, 3};
    /* A single sigmoid output has two classes. */
    float *teacher = random_values((task->outputs + 1) * task->columns, state);
    draw_inputs(task, state);
    must(nn_dataset_wrap(task->inputs, NN_F32, rows, task->columns, task->columns, NULL, NULL,
                         &task->data));
    if (nn_model_task(task->model) == NN_TASK_NUMBERS) {
        teach_numbers(task, teacher);
    } else if (task->outputs > nn_model_classes(task->model)) {
        teach_positions(task);
    } else {
        teach_classes(task, teacher);
    }
    free(teacher);
}

void task_create_untaught(bench_task *task, const char *spec, size_t rows, size_t answer_rows) {
    create_model(task, spec, rows);
    unsigned short state[3] = {1, 2, 3};
    draw_inputs(task, state);
    task->answer_rows = answer_rows;
    task->targets = random_values(answer_rows * task->outputs, state);
}

void task_destroy(bench_task *task) {
    nn_dataset_destroy(task->data);
    nn_model_destroy(task->model);
    free(task->inputs);
    free(task->targets);
    free(task->labels);
}

float *task_parameter(const bench_task *task, size_t index, size_t *count) {
    const char *name = nn_model_parameter_name(task->model, index);
    *count = nn_model_parameter_values(task->model, name);
    float *values = allocate(*count, sizeof *values);
    must(nn_model_get_parameter(task->model, name, values, *count));
    return values;
}

void task_write_parameters(const bench_task *task, FILE *file) {
    for (size_t i = 0; i < nn_model_parameters(task->model); i++) {
        size_t count = 0;
        float *values = task_parameter(task, i, &count);
        write_array(file, values, sizeof *values, count);
        free(values);
    }
}

static void print_parameter_shapes(const nn_model *model) {
    for (size_t index = 0; index < nn_model_parameters(model); index++) {
        const char *name = nn_model_parameter_name(model, index);
        printf("%s\"%s\": [", index > 0 ? ", " : "", name);
        for (size_t i = 0; i < nn_model_parameter_rank(model, name); i++) {
            printf("%s%zu", i > 0 ? ", " : "", nn_model_parameter_size(model, name, i));
        }
        printf("]");
    }
}

void task_export(const bench_task *task, const char *path) {
    FILE *file = create_file(path);
    write_array(file, task->inputs, sizeof(float), task->rows * task->columns);
    if (task->labels != NULL) {
        write_array(file, task->labels, sizeof(int32_t), task->answer_rows * task->positions);
    } else {
        write_array(file, task->targets, sizeof(float), task->answer_rows * task->outputs);
    }
    task_write_parameters(task, file);
    close_file(file, path);
    printf("{\"rows\": %zu, \"answer_rows\": %zu, \"shapes\": {", task->rows, task->answer_rows);
    print_parameter_shapes(task->model);
    printf("}}\n");
}
