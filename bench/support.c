/* Failures, memory, words, files and the clock. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "bench.h"

void fail(const char *message, const char *detail) {
    fprintf(stderr, "origann-bench: %s%s\n", message, detail);
    exit(1);
}

void must(nn_status status) {
    if (status != NN_OK) {
        fail(nn_last_error(), "");
    }
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (memory == NULL) {
        fail("out of memory", "");
    }
    return memory;
}

size_t parse_count(const char *text) {
    char *end = NULL;
    long long count = strtoll(text, &end, 10);
    if (*end != '\0' || count < 1 || count > INT32_MAX) {
        fail("expected a whole number from 1, not ", text);
    }
    return (size_t)count;
}

double parse_number(const char *text) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end != '\0') {
        fail("expected a number, not ", text);
    }
    return number;
}

FILE *create_file(const char *path) {
    FILE *file = fopen(path, "wb");
    if (file == NULL) {
        fail("cannot create ", path);
    }
    return file;
}

void write_array(FILE *file, const void *values, size_t size, size_t count) {
    if (fwrite(values, size, count, file) != count) {
        fail("cannot write an array: ", strerror(errno));
    }
}

void close_file(FILE *file, const char *path) {
    if (fclose(file) != 0) {
        fail("cannot write ", path);
    }
}

uint8_t *read_labelled_bytes(const char *path, size_t columns, size_t *rows) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (file == NULL || fstat(fileno(file), &status) != 0 || status.st_size == 0 ||
        (size_t)status.st_size % (columns + 1) != 0) {
        fail("cannot read whole rows from ", path);
    }
    *rows = (size_t)status.st_size / (columns + 1);
    uint8_t *bytes = allocate(*rows, columns + 1);
    if (fread(bytes, columns + 1, *rows, file) != *rows) {
        fail("cannot read all of ", path);
    }
    fclose(file);
    return bytes;
}

void set_byte_labels(nn_dataset *data, const uint8_t *bytes) {
    size_t rows = nn_dataset_rows(data);
    int32_t *labels = allocate(rows, sizeof *labels);
    for (size_t row = 0; row < rows; row++) {
        labels[row] = bytes[row];
    }
    must(nn_dataset_set_labels(data, labels, rows));
    free(labels);
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double metric(const nn_model *model, const nn_dataset *data, const char *options,
              const char *name) {
    nn_metrics *metrics = NULL;
    double value = 0;
    must(nn_evaluate(model, data, options, &metrics));
    must(nn_metrics_get(metrics, name, &value));
    nn_metrics_destroy(metrics);
    return value;
}
