/* origann predict: CSV with a header, then one line for each row. */
#include <stdlib.h>
#include <unistd.h>

#include "csv.h"
#include "data_source.h"
#include "diagnostics.h"
#include "files.h"
#include "inference.h"
#include "tables.h"

/* Rows are read and printed in chunks, so memory does not grow with their number. */
enum {
    MAX_CHUNK_ROWS = 8192,
    MAX_CHUNK_VALUES = 1 << 20
};

typedef struct printer {
    nn_model *model;
    nn_encoder *encoder;
    nn_context *context;
    const char *const *files; /* one for each row, if the rows are image files */
    size_t first_row;         /* of an array's chunk */
    bool with_probabilities;
    bool to_terminal;
    bool started;
} printer;

/* Whether a row's prediction is one class for each position. Otherwise each output has its own. */
static bool predicts_labels(const printer *out) {
    return nn_model_task(out->model) != NN_TASK_NUMBERS && !nn_model_is_multilabel(out->model);
}

static nn_status print_header(const printer *out) {
    size_t column_count = predicts_labels(out) ? ori_count_output_positions(out->model)
                                               : nn_model_outputs(out->model);
    printf("%s%s", out->files ? "file," : "", column_count == 1 ? "prediction" : "");
    for (size_t i = 0; column_count > 1 && i < column_count; i++) {
        const char *target = nn_encoder_target_name(out->encoder, i);
        char *name = nullptr;
        if ((target ? asprintf(&name, "prediction_%s", target)
                    : asprintf(&name, "prediction_%zu", i)) < 0) {
            return ori_check_allocation(nullptr);
        }
        fputs(i ? "," : "", stdout);
        ori_csv_put_text(name, out->to_terminal);
        free(name);
    }
    for (size_t i = 0; out->with_probabilities && i < nn_model_classes(out->model); i++) {
        putchar(',');
        const char *target =
            predicts_labels(out) ? nullptr : nn_encoder_target_name(out->encoder, i);
        ori_csv_put_text(target ? target : nn_model_class_name(out->model, i), out->to_terminal);
    }
    putchar('\n');
    return NN_OK;
}

static void print_probabilities(const nn_model *model, const double *probabilities) {
    size_t outputs = nn_model_outputs(model);
    /* A single sigmoid gives the second of its two classes. */
    if (nn_model_classes(model) > outputs) {
        putchar(',');
        ori_csv_put_float(1 - (float)probabilities[0]);
    }
    for (size_t i = 0; i < outputs; i++) {
        putchar(',');
        ori_csv_put_float((float)probabilities[i]);
    }
}

static void print_each_output(const nn_model *model, const double *outputs) {
    for (size_t i = 0; i < nn_model_outputs(model); i++) {
        fputs(i ? "," : "", stdout);
        if (nn_model_task(model) == NN_TASK_NUMBERS) {
            ori_csv_put_double(outputs[i]);
        } else {
            putchar((float)outputs[i] >= (float)nn_model_threshold(model) ? '1' : '0');
        }
    }
}

static nn_status print_rows(printer *out, const nn_dataset *data) {
    size_t rows = nn_dataset_rows(data);
    size_t outputs = nn_model_outputs(out->model);
    double *predictions = nullptr;
    size_t positions = ori_count_output_positions(out->model);
    int32_t *predicted_labels;
    ORI_TRY(ORI_NEW(predicted_labels, rows * positions));
    nn_status status = ori_predict_rows(out->context, outputs, data, &predictions);
    if (status && out->first_row) {
        ori_set_message("%s (counting from row %zu)", nn_last_error(), out->first_row);
    }
    if (!status && predicts_labels(out)) {
        status = ori_decide_rows(out->model, predictions, rows * positions, predicted_labels);
    }
    if (!status && !out->started) {
        status = print_header(out);
        out->started = true;
    }
    for (size_t row = 0; !status && row < rows && !ferror(stdout); row++) {
        if (out->files) {
            ori_csv_put_text(out->files[out->first_row + row], out->to_terminal);
            putchar(',');
        }
        for (size_t i = 0; predicts_labels(out) && i < positions; i++) {
            fputs(i ? "," : "", stdout);
            ori_csv_put_text(
                nn_model_class_name(out->model, (size_t)predicted_labels[row * positions + i]),
                out->to_terminal);
        }
        if (!predicts_labels(out)) {
            print_each_output(out->model, predictions + row * outputs);
        }
        if (out->with_probabilities) {
            print_probabilities(out->model, predictions + row * outputs);
        }
        putchar('\n');
    }
    ori_free(predicted_labels);
    ori_free(predictions);
    return status;
}

static size_t get_chunk_size(const nn_model *model) {
    size_t values = nn_model_inputs(model) + nn_model_outputs(model);
    return ori_min(MAX_CHUNK_ROWS, ori_divide_round_up(MAX_CHUNK_VALUES, values));
}

static nn_status predict_chunk(printer *out, const nn_table *table, nn_diagnostics *diagnostics) {
    nn_dataset *data = nullptr;
    ORI_TRY(
        nn_encoder_get_table_diagnostics(out->encoder, table, NN_ENCODE_INPUTS_ONLY, diagnostics));
    ORI_TRY(nn_encoder_encode(out->encoder, table, NN_ENCODE_INPUTS_ONLY, &data));
    nn_status status = print_rows(out, data);
    nn_dataset_destroy(data);
    return status;
}

static nn_status predict_table(printer *out, const cli_arguments *arguments) {
    if (arguments->operand_count > 2) {
        return ORI_FAIL(ORI_USAGE_ERROR, "predict takes one table, and did not expect '%s'",
                        arguments->operand[2]);
    }
    size_t rows = get_chunk_size(out->model);
    ORI_TRY(ori_create_context(out->model, rows, arguments, &out->context));
    nn_reader *reader = nullptr;
    nn_diagnostics *diagnostics;
    ORI_TRY(nn_diagnostics_create(&diagnostics));
    nn_status status = ori_open_table(arguments->operand[1], arguments, &reader);
    for (bool more = true; !status && more;) {
        nn_table *table = nullptr;
        status = nn_reader_read(reader, rows, &table);
        if (table) {
            status = predict_chunk(out, table, diagnostics);
        }
        more = table && fflush(stdout) == 0 && !ferror(stdout);
        nn_table_destroy(table);
    }
    if (!status && !ferror(stdout)) {
        ori_log_diagnostics(diagnostics, arguments->operand[1]);
    }
    nn_diagnostics_destroy(diagnostics);
    nn_reader_destroy(reader);
    return status;
}

static nn_status read_images(const nn_model *model, const cli_arguments *arguments,
                             nn_dataset **data) {
    ORI_TRY(nn_dataset_read_images(arguments->operand + 1, arguments->operand_count - 1, data));
    if (nn_dataset_columns(*data) == nn_model_inputs(model)) {
        return NN_OK;
    }
    return ORI_FAIL(NN_ERROR_DATA, "%s: the image has %zu pixels, and the model takes %zu",
                    arguments->operand[1], nn_dataset_columns(*data), nn_model_inputs(model));
}

static nn_status print_in_chunks(printer *out, const nn_dataset *data) {
    size_t rows[MAX_CHUNK_ROWS];
    size_t chunk_size = get_chunk_size(out->model);
    for (size_t first = 0; first < nn_dataset_rows(data) && !ferror(stdout); first += chunk_size) {
        size_t count = ori_min(chunk_size, nn_dataset_rows(data) - first);
        for (size_t i = 0; i < count; i++) {
            rows[i] = first + i;
        }
        nn_dataset *chunk = nullptr;
        ORI_TRY(nn_dataset_select(data, rows, count, &chunk));
        out->first_row = first;
        nn_status status = print_rows(out, chunk);
        nn_dataset_destroy(chunk);
        ORI_TRY(status);
    }
    return NN_OK;
}

static nn_status predict_arrays(printer *out, const cli_arguments *arguments) {
    data_source source = {arguments->operand[1]};
    if (arguments->operand_count > 2 || ori_file_starts_with(source.path, "\x89PNG")) {
        out->files = arguments->operand + 1;
    }
    nn_status status = out->files
                           ? read_images(out->model, arguments, &source.data)
                           : ori_read_arrays(out->model, nullptr, nullptr, NN_GOAL_AUTO, &source);
    status = status ? status
                    : ori_create_context(out->model, nn_dataset_rows(source.data), arguments,
                                         &out->context);
    status = status ? status : print_in_chunks(out, source.data);
    status = status ? status : ori_check_unchanged(&source);
    ori_data_source_clear(&source);
    return status;
}

static nn_status print_predictions(printer *out, const cli_arguments *arguments) {
    ORI_TRY(ori_load_model(arguments->operand[0], &out->model, &out->encoder));
    ORI_TRY(ori_apply_threshold(out->model, arguments));
    ORI_TRY(ori_check_kind(arguments, arguments->operand[1], nullptr, out->encoder != nullptr));
    nn_task task = nn_model_task(out->model);
    if (ori_count_output_positions(out->model) > 1 && out->with_probabilities) {
        return ORI_FAIL(NN_ERROR_DATA,
                        "--probabilities requires one prediction per row, and %s has %zu positions",
                        arguments->operand[0], ori_count_output_positions(out->model));
    }
    if (task == NN_TASK_NUMBERS && out->with_probabilities) {
        return ORI_FAIL(NN_ERROR_DATA, "%s predicts numbers, so it has no probabilities",
                        arguments->operand[0]);
    }
    return out->encoder ? predict_table(out, arguments) : predict_arrays(out, arguments);
}

static nn_status run_predict(const cli_arguments *arguments) {
    if (ori_is_directory(arguments->operand[1])) {
        return ORI_FAIL(ORI_USAGE_ERROR,
                        "%s is a directory: name the images in it, as in DIRECTORY/*.png",
                        arguments->operand[1]);
    }
    printer out = {.with_probabilities = arguments->option[OPTION_PROBABILITIES] != nullptr,
                   .to_terminal = isatty(STDOUT_FILENO)};
    nn_status status = print_predictions(&out, arguments);
    nn_context_destroy(out.context);
    nn_encoder_destroy(out.encoder);
    nn_model_destroy(out.model);
    return status;
}

const cli_command ori_predict_command = {
    .name = "predict",
    .operands = {"MODEL", "DATA"},
    .last_repeats = true,
    .optional = WITH(PROBABILITIES) | WITH_READING | WITH(THRESHOLD) | WITH(THREADS),
    .summary = "Writes a model's prediction for each row, as CSV.",
    .details = "After a header, each line has a class or the predicted numbers, in the order of\n"
               "the rows. DATA is a table of any length, whose columns match by name, or - for\n"
               "standard input. It may also be an array, or PNG images.\n",
    .examples = "  origann predict houses.safetensors new.csv > prices.csv\n"
                "  head new.csv | origann predict houses.safetensors -\n"
                "  origann predict digits.safetensors a.png b.png\n"
                "  origann predict digits.safetensors images.idx.gz --probabilities\n",
    .run = run_predict,
};
