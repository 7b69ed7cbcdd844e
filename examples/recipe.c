#include "recipe.h"

#include <errno.h>
#include <strings.h>

void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    fflush(stdout);
    _Exit(1);
}

void usage(const char *arguments) {
    fprintf(stderr, "usage: %s %s\n", program_invocation_short_name, arguments);
    _Exit(2);
}

void must(nn_status status) {
    if (status) {
        fail(nn_last_error());
    }
}

void fail_with_errno(const char *subject) {
    const char *reason = strerror(errno);
    fprintf(stderr, "%s: ", subject);
    fail(reason);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory) {
        fail("out of memory");
    }
    return memory;
}

double number(const char *text, double low, double high, const char *name) {
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= low && value <= high)) {
        fprintf(stderr, "%s must be a number from %g to %g", name, low, high);
        fail("");
    }
    return value;
}

size_t whole_number(const char *text, double low, double high, const char *name) {
    double value = number(text, low, high, name);
    if (value != floor(value)) {
        fprintf(stderr, "%s must be a whole number", name);
        fail("");
    }
    return (size_t)value;
}

nn_model *fit(const nn_dataset *data, const char *spec, const char *options) {
    nn_model *model = NULL;
    must(nn_model_create_for(data, spec, 0, &model));
    must(nn_fit(model, data, options));
    return model;
}

double score(const nn_model *model, const nn_dataset *data, const char *metric) {
    nn_metrics *metrics = NULL;
    double value = 0;
    must(nn_evaluate(model, data, "threads=0", &metrics));
    must(nn_metrics_get(metrics, metric, &value));
    nn_metrics_destroy(metrics);
    return value;
}

double *predictions(const nn_model *model, const nn_dataset *data) {
    size_t count = nn_dataset_rows(data) * nn_model_outputs(model);
    double *outputs = allocate(count, sizeof *outputs);
    nn_context *context = NULL;
    must(nn_context_create(model, "predict(threads=0)", &context));
    must(nn_context_predict_dataset(context, data, outputs, count));
    nn_context_destroy(context);
    return outputs;
}

double *inputs_of(const nn_dataset *data) {
    size_t count = nn_dataset_rows(data) * nn_dataset_columns(data);
    double *inputs = allocate(count, sizeof *inputs);
    must(nn_dataset_get_inputs(data, 0, nn_dataset_rows(data), inputs, count));
    return inputs;
}

int32_t *labels_of(const nn_dataset *data) {
    size_t count = nn_dataset_rows(data) * nn_dataset_positions(data);
    int32_t *labels = allocate(count, sizeof *labels);
    must(nn_dataset_get_labels(data, 0, nn_dataset_rows(data), labels, count));
    return labels;
}

size_t *shuffled(size_t count) {
    uint64_t random = 0;
    size_t *order = allocate(count, sizeof *order);
    must(nn_random_order(&random, order, count));
    return order;
}

void read_images(int argc, char **argv, nn_dataset **train, nn_dataset **test) {
    if (argc != 3 && argc != 5) {
        usage("IMAGES LABELS [TEST_IMAGES TEST_LABELS]");
    }
    must(nn_dataset_read(argv[1], argv[2], NN_GOAL_CLASSIFY, train));
    if (argc == 3) {
        nn_dataset *all = *train;
        must(nn_dataset_split(all, 0.2, NN_SPLIT_RANDOM, 0, train, test));
        nn_dataset_destroy(all);
        return;
    }
    must(nn_dataset_read(argv[3], argv[4], NN_GOAL_CLASSIFY, test));
    bool same = nn_dataset_classes(*train) == nn_dataset_classes(*test) &&
                nn_dataset_columns(*train) == nn_dataset_columns(*test);
    for (size_t i = 0; same && i < nn_dataset_classes(*train); i++) {
        same = strcmp(nn_dataset_class_name(*train, i), nn_dataset_class_name(*test, i)) == 0;
    }
    if (!same) {
        fail("the test images need the size and the classes of the training images");
    }
}

char *field(const nn_table *table, size_t row, size_t column) {
    size_t size = 0;
    must(nn_table_get_text(table, row, column, NULL, 0, &size));
    char *text = allocate(size, 1);
    must(nn_table_get_text(table, row, column, text, size, NULL));
    return text;
}

double field_number(const nn_table *table, size_t row, size_t column) {
    char *text = field(table, row, column);
    char place[64];
    snprintf(place, sizeof place, "field %zu on line %zu", column + 1, nn_table_line(table, row));
    double value = number(text, -1e30, 1e30, place);
    free(text);
    return value;
}

void learn_and_encode(nn_encoder *encoder, const nn_table *table, nn_dataset **train,
                      nn_dataset **test) {
    size_t rows = nn_table_rows(table);
    if (rows < 5) {
        fail("the table needs five rows or more");
    }
    size_t *order = shuffled(rows);
    nn_table *part = NULL;
    must(nn_table_select(table, order + rows / 5, rows - rows / 5, &part));
    must(nn_encoder_learn(encoder, part));
    must(nn_encoder_consume(encoder, part, NN_ENCODE_WITH_TARGETS, train));
    must(nn_table_select(table, order, rows / 5, &part));
    must(nn_encoder_consume(encoder, part, NN_ENCODE_WITH_TARGETS, test));
    free(order);
}

static int compare_lines(const void *a, const void *b) {
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static char **all_lines(const char *path, size_t *count) {
    FILE *file = fopen(path, "r");
    must_succeed(file, path);
    char **lines = NULL;
    char *line = NULL;
    size_t room = 0;
    ssize_t bytes = 0;
    for (*count = 0; (bytes = getline(&line, &room, file)) > 0;) {
        size_t end = strcspn(line, "\r\n");
        if (end + strspn(line + end, "\r\n") != (size_t)bytes) {
            fail("the file must be UTF-8 text whose lines end in LF or CR LF");
        }
        line[end] = '\0';
        const char *text = line + (strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0); /* a BOM */
        if (*text) {
            char **resized = realloc(lines, (*count + 1) * sizeof *lines);
            char *copy = strdup(text);
            if (!resized || !copy) {
                fail("out of memory");
            }
            lines = resized;
            lines[(*count)++] = copy;
        }
    }
    must_succeed(!ferror(file), path);
    free(line);
    fclose(file);
    return lines;
}

char **read_lines(const char *path, size_t *count) {
    size_t total = 0;
    char **lines = all_lines(path, &total);
    if (!lines) {
        fail("the file is empty");
    }
    qsort(lines, total, sizeof *lines, compare_lines);
    *count = 0;
    for (size_t i = 0; i < total; i++) {
        if (*count && compare_lines(&lines[*count - 1], &lines[i]) == 0) {
            free(lines[i]);
        } else {
            lines[(*count)++] = lines[i];
        }
    }
    if (*count < 10) {
        fail("the file needs ten different lines or more");
    }
    size_t *order = shuffled(*count);
    char **mixed = allocate(*count, sizeof *mixed);
    for (size_t i = 0; i < *count; i++) {
        mixed[i] = lines[order[i]];
    }
    free(order);
    free(lines);
    return mixed;
}

void free_lines(char **lines, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(lines[i]);
    }
    free(lines);
}

void print_text(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool two_bytes = at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0; /* U+0080 to U+009F */
        putchar(two_bytes || *at < ' ' || *at == 0x7F ? '?' : *at);
        at += two_bytes;
    }
}
