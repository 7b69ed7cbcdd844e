/* The layers that a user who names none gets. docs/training.md gives these rules. */
#include "host/callback.h"
#include "train/bound_data.h"
#include "train/defaults.h"

enum {
    SAMPLE_ROWS = 256,
    SAMPLE_COLUMNS = 1024,
    MAX_FREQUENCIES = 24,
    MAX_FREQUENCY = 64,
    MAX_PAIRS = 256, /* of a sine and a cosine, over all columns */
    DEEP_TABLE_ROWS = 5000
};

/* The correlation of a column with the next on a sample of rows, or NaN if either is constant. */
static double compute_neighbour_correlation(const ori_array *inputs, size_t column) {
    size_t rows = inputs->rows;
    double sums[2] = {0, 0};
    double products[3] = {0, 0, 0};
    for (size_t row = 0; row < rows; row++) {
        double a = ori_array_at(inputs, row, column) - ori_array_at(inputs, 0, column);
        double b = ori_array_at(inputs, row, column + 1) - ori_array_at(inputs, 0, column + 1);
        sums[0] += a;
        sums[1] += b;
        products[0] += a * a;
        products[1] += b * b;
        products[2] += a * b;
    }
    double n = (double)rows;
    return (n * products[2] - sums[0] * sums[1]) / sqrt(n * products[0] - sums[0] * sums[0]) /
           sqrt(n * products[1] - sums[1] * sums[1]);
}

/* Images and spectra, whose neighbouring columns are correlated, gain from dropping inputs.
 * In a table, a dropped column is lost information. */
static bool is_signal(const ori_array *inputs) {
    double sum = 0;
    double count = 0;
    size_t step = ori_divide_round_up(inputs->columns, SAMPLE_COLUMNS);
    for (size_t column = 0; column + 1 < inputs->columns; column += step) {
        double correlation = compute_neighbour_correlation(inputs, column);
        if (isfinite(correlation)) {
            sum += correlation;
            count++;
        }
    }
    return sum > 0.5 * count;
}

static bool is_binary_column(const ori_array *inputs, size_t column) {
    for (size_t row = 0; row < inputs->rows; row++) {
        double value = ori_array_at(inputs, row, column);
        if (value != 0 && value != 1) {
            return false;
        }
    }
    return true;
}

static bool is_table(const nn_dataset *data, const ori_array *inputs) {
    return data->encoding || inputs->columns < ORI_WIDE_INPUTS ||
           (data->rank < 2 && !is_signal(inputs));
}

/* Inputs of 0 and 1 gain nothing from waves, and an encoder puts them last. With gelu alone, a
 * strong weight decay can shrink a network to a straight line before it finds an interaction. */
static size_t choose_table_layers(const ori_array *inputs, size_t rows, char *spec,
                                  size_t capacity) {
    size_t columns = ori_min(inputs->columns, MAX_PAIRS);
    while (columns > 1 && is_binary_column(inputs, columns - 1)) {
        columns--;
    }
    double detail = cbrt((double)rows);
    size_t count = ori_min((size_t)lround(detail), ori_min(MAX_FREQUENCIES, MAX_PAIRS / columns));
    return ori_format(spec, capacity, "waves(%zu, columns=%zu, highest=%.0f) dense(128) relu%s",
                      count, columns, fmin(1.6 * detail, MAX_FREQUENCY),
                      rows >= DEEP_TABLE_ROWS ? " dense(128) gelu" : "");
}

static size_t choose_image_layers(const nn_dataset *data, const ori_array *inputs, char *spec,
                                  size_t capacity) {
    size_t used = 0;
    if (data->labels && is_signal(inputs)) {
        double rate = ori_clamp(0.1, 0.4 - 0.2 * log10((double)ori_total_rows(data) / 5000), 0.4);
        used = ori_format(spec, capacity, "dropout(%.2f) ", rate);
    }
    return used + ori_format(spec + used, capacity - used, "dense(256) gelu");
}

static void choose_layers(const nn_dataset *data, const ori_array *inputs, char *spec,
                          size_t capacity) {
    size_t used = is_table(data, inputs)
                      ? choose_table_layers(inputs, ori_total_rows(data), spec, capacity)
                      : choose_image_layers(data, inputs, spec, capacity);
    ori_format(spec + used, capacity - used, " dense(128) gelu dense%s",
               data->labels ? " softmax" : "");
}

nn_status nn_model_create_for(const nn_dataset *data, const char *spec, uint64_t seed,
                              nn_model **model) {
    ORI_CALLING_SCOPE;
    ORI_REQUIRE_RESULT(model);
    ORI_REQUIRE(data);
    ori_data_sizes sizes = {data, data->labels ? data->classes.count : data->targets.columns,
                            data->labels};
    char chosen[256];
    if (!spec) {
        ORI_TRY(ori_check_has_targets(data));
        if (ori_encoding_is_text(data->encoding)) {
            return ORI_FAIL(
                NN_ERROR_SPEC,
                "text needs a spec, such as \"input(%zu, padding=0) embedding(16, count=IDS) "
                "global_max_pool dense softmax\", with the vocabulary's size for IDS",
                data->inputs.columns);
        }
        if (data->lengths || data->positions > 1) {
            return ORI_FAIL(NN_ERROR_SPEC, "sequences need a spec, such as \"lstm(64) dense\"");
        }
        ori_array sample; /* the inputs themselves may be a callback's, or on other ranks */
        ORI_TRY(ori_sample_inputs(data, SAMPLE_ROWS, &sample));
        choose_layers(data, &sample, chosen, sizeof chosen);
        ori_free((void *)sample.data);
    }
    ORI_TRY(ori_model_create(spec ? spec : chosen, sizes, seed, model));
    nn_status status = ori_model_check_inputs(*model, data);
    if (!status && data->labels && (*model)->classes.count == 1) {
        status = ORI_FAIL(NN_ERROR_DATA, "classifying needs at least two classes, but %s",
                          data->classes.count == 1 ? "every row has the same label"
                                                   : "the last softmax has one output");
    }
    return ori_model_keep_if(status ? status : nn_model_set_encoding(*model, data->encoding),
                             model);
}
