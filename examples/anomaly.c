/* Which rows are unusual? An autoencoder learns to rebuild normal rows from damaged copies, and
 * a row that it rebuilds badly raises an alarm. The table holds numbers, and its label column 0 for
 * a normal row and 1 for an anomaly. */
#include "recipe.h"

#define AUTOENCODER "dropout(0.3) dense(128) tanh dense(128) tanh dense"
#define OPTIONS "epochs=150, batch=32, validation=0, threads=0"

/* The rows with the given label, among those from the share `from` to `to` of the shuffled table.
 * Each is its own target. A table encoder would leave out a column that is constant in the normal
 * rows, where a change is the clearest alarm. */
static nn_dataset *part(const nn_table *table, size_t label_column, int label, double from,
                        double to) {
    size_t rows = nn_table_rows(table);
    size_t columns = nn_table_columns(table) - 1;
    size_t *order = shuffled(rows);
    double *values = allocate(rows, columns * sizeof *values);
    size_t count = 0;
    for (size_t i = (size_t)(from * (double)rows); i < (size_t)(to * (double)rows); i++) {
        for (size_t column = 0; column < columns; column++) {
            values[count * columns + column] =
                field_number(table, order[i], column + (column >= label_column));
        }
        count += (field_number(table, order[i], label_column) != 0) == label;
    }
    if (count == 0) {
        fail(label ? "too few anomalies to measure with" : "too few normal rows");
    }
    nn_dataset *data = NULL;
    must(nn_dataset_wrap(values, NN_F64, count, columns, columns, free, values, &data));
    must(nn_dataset_set_targets(data, values, NN_F64, count, columns, columns));
    free(order);
    return data;
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The mean of each column, and then the variance of each, for free(). */
static double *moments_of(const nn_dataset *data) {
    size_t rows = nn_dataset_rows(data);
    size_t columns = nn_dataset_columns(data);
    double *inputs = inputs_of(data);
    double *moments = allocate(2 * columns, sizeof *moments);
    for (size_t i = 0; i < rows * columns; i++) { /* Welford's method */
        size_t seen = i / columns + 1;
        double gap = inputs[i] - moments[i % columns];
        moments[i % columns] += gap / (double)seen;
        moments[columns + i % columns] += gap * (inputs[i] - moments[i % columns]) / (double)rows;
    }
    free(inputs);
    return moments;
}

/* Each row's mean squared error in rising order, in units of each column's variance. With no model,
 * a row is rebuilt as the mean. */
static double *errors_of(const nn_model *model, const double *moments, const nn_dataset *data) {
    size_t columns = nn_dataset_columns(data);
    double *inputs = inputs_of(data);
    double *rebuilt = model ? predictions(model, data) : NULL;
    double *errors = allocate(nn_dataset_rows(data), sizeof *errors);
    for (size_t i = 0; i < nn_dataset_rows(data) * columns; i++) {
        double gap = inputs[i] - (model ? rebuilt[i] : moments[i % columns]);
        double variance = moments[columns + i % columns];
        errors[i / columns] += gap * gap / (variance > 0 ? variance : 1) / (double)columns;
    }
    qsort(errors, nn_dataset_rows(data), sizeof *errors, rising);
    free(rebuilt);
    free(inputs);
    return errors;
}

/* Ties count half. */
static double share_above(const double *errors, size_t rows, double threshold) {
    double count = 0;
    for (size_t row = 0; row < rows; row++) {
        count += errors[row] == threshold ? 0.5 : errors[row] > threshold;
    }
    return count / (double)rows;
}

enum {
    TRAIN,       /* normal rows */
    CALIBRATION, /* other normal rows, which set the threshold */
    NORMAL,      /* held out */
    ANOMALOUS,   /* held out */
    PARTS
};

static void report(const nn_model *model, nn_dataset **data, double rate) {
    double *moments = moments_of(data[TRAIN]);
    double *errors[PARTS];
    size_t rows[PARTS];
    for (int i = 0; i < PARTS; i++) {
        errors[i] = errors_of(model, moments, data[i]);
        rows[i] = nn_dataset_rows(data[i]);
    }
    /* A new normal row lies above the k-th largest of n errors with a chance of k / (n + 1). */
    size_t k = (size_t)(rate * (double)(rows[CALIBRATION] + 1));
    if (k == 0) {
        fail("too few normal rows to set a threshold for so low a rate");
    }
    double threshold = errors[CALIBRATION][rows[CALIBRATION] - k];
    double area = 0;
    for (size_t row = 0; row < rows[NORMAL]; row++) {
        area += share_above(errors[ANOMALOUS], rows[ANOMALOUS], errors[NORMAL][row]);
    }
    printf("%s: ROC AUC %.3f, threshold %.4g, false alarms %.1f%%, caught %.1f%%\n",
           model ? "autoencoder" : "distance from the mean", area / (double)rows[NORMAL], threshold,
           100 * share_above(errors[NORMAL], rows[NORMAL], threshold),
           100 * share_above(errors[ANOMALOUS], rows[ANOMALOUS], threshold));
    for (int i = 0; i < PARTS; i++) {
        free(errors[i]);
    }
    free(moments);
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        usage("TABLE LABEL_COLUMN [FALSE_ALARM_RATE]");
    }
    double rate = argc == 4 ? number(argv[3], 0, 0.5, "the false-alarm rate") : 0.05;
    nn_table *table = NULL;
    must(nn_table_read(argv[1], &table));
    size_t label = 0;
    must(nn_table_find(table, argv[2], &label));
    nn_dataset *data[PARTS] = {part(table, label, 0, 0, 0.4), part(table, label, 0, 0.4, 0.6),
                               part(table, label, 0, 0.6, 1), part(table, label, 1, 0.6, 1)};
    nn_model *model = fit(data[TRAIN], AUTOENCODER, OPTIONS);
    report(NULL, data, rate);
    report(model, data, rate);

    nn_model_destroy(model);
    for (int i = 0; i < PARTS; i++) {
        nn_dataset_destroy(data[i]);
    }
    nn_table_destroy(table);
    return 0;
}
