/* The rows with the largest prediction errors. */
#include <math.h>

#include "evaluation_sample.h"
#include "image.h"
#include "page.h"
#include "tables.h"

enum {
    MAX_ROWS = 12,
    MAX_IMAGES = 24,
    MAX_FIELDS = 30,
    MAX_INPUTS = 8
};

/* How far a prediction is off: in standard deviations, or else as a probability. */
static double compute_error(const evaluation_sample *sample, size_t row, size_t output) {
    size_t at = row * sample->outputs + output;
    double unit =
        nn_model_task(sample->model) == NN_TASK_NUMBERS ? sample->target_scales[output] : 1;
    return fabs(sample->targets[at] - sample->predictions[at]) / unit;
}

static size_t find_worst_output(const evaluation_sample *sample, size_t row) {
    size_t worst = 0;
    for (size_t output = 1; output < sample->outputs; output++) {
        worst =
            compute_error(sample, row, output) > compute_error(sample, row, worst) ? output : worst;
    }
    return worst;
}

/* Returns how many rows are wrong. */
static size_t rank_rows(const evaluation_sample *sample, scored_index *errors) {
    size_t count = 0;
    for (size_t row = 0; row < sample->rows; row++) {
        if (!sample->actual) {
            errors[count++] =
                (scored_index){compute_error(sample, row, find_worst_output(sample, row)), row};
        } else if (sample->actual[row] != sample->predicted_labels[row]) {
            errors[count++] = (scored_index){
                -ori_get_class_probability(sample, sample->predictions, row, sample->actual[row]),
                row};
        }
    }
    ori_sort_by_score(errors, count);
    return count;
}

static void print_value(FILE *page, const evaluation_sample *sample, size_t row, bool actual) {
    if (sample->actual) {
        int32_t label = (actual ? sample->actual : sample->predicted_labels)[row];
        ori_page_name(page, nn_model_class_name(sample->model, (size_t)label));
    } else {
        size_t at = row * sample->outputs + find_worst_output(sample, row);
        ori_page_number(page, (actual ? sample->targets : sample->predictions)[at]);
    }
}

static double get_confidence(const evaluation_sample *sample, size_t row) {
    return ori_get_class_probability(sample, sample->predictions, row,
                                     sample->predicted_labels[row]);
}

static bool names_outputs(const evaluation_sample *sample) {
    return !sample->actual && sample->outputs > 1;
}

static nn_status print_gallery(FILE *page, const evaluation_sample *sample,
                               const scored_index *errors, size_t count, double *inputs) {
    fputs("<div class=\"gallery\">\n", page);
    for (size_t i = 0; i < count; i++) {
        size_t row = errors[i].index;
        ORI_TRY(
            nn_dataset_get_inputs(sample->data, row, 1, inputs, nn_model_inputs(sample->model)));
        fputs("<figure>", page);
        ORI_TRY(ori_page_image(page, sample->data, inputs));
        fprintf(page, "<figcaption>row %zu", sample->source_indices[row]);
        if (names_outputs(sample)) {
            fputs(", ", page);
            ori_page_output(page, sample, find_worst_output(sample, row));
        }
        fputs(" is <b>", page);
        print_value(page, sample, row, true);
        fputs("</b><br>got <span class=\"wrong\">", page);
        print_value(page, sample, row, false);
        fputs("</span>", page);
        if (sample->actual) {
            fprintf(page, " at %.0f%%", 100 * get_confidence(sample, row));
        }
        fputs("</figcaption></figure>\n", page);
    }
    fputs("</div>\n", page);
    return NN_OK;
}

/* The table's first columns, but for the targets. Returns how many. */
static size_t choose_fields(const evaluation_sample *sample, size_t fields[MAX_FIELDS]) {
    const nn_table *table = sample->input->source->table;
    size_t count = 0;
    for (size_t column = 0; column < nn_table_columns(table) && count < MAX_FIELDS; column++) {
        if (!ori_is_target(sample->input->encoder, table, column)) {
            fields[count++] = column;
        }
    }
    return count;
}

static nn_status print_field(FILE *page, const nn_table *table, size_t row, size_t column) {
    size_t size = 0;
    ORI_TRY(nn_table_get_text(table, row, column, nullptr, 0, &size));
    char *text;
    ORI_TRY(ORI_NEW(text, size));
    nn_status status = nn_table_get_text(table, row, column, text, size, nullptr);
    if (!status) {
        fputs("<td>", page);
        ori_page_name(page, text);
        fputs("</td>", page);
    }
    ori_free(text);
    return status;
}

static void print_target_and_prediction(FILE *page, const evaluation_sample *sample, size_t row) {
    if (names_outputs(sample)) {
        fputs("<td>", page);
        ori_page_output(page, sample, find_worst_output(sample, row));
        fputs("</td>", page);
    }
    fputs("<td><b>", page);
    print_value(page, sample, row, true);
    fputs("</b></td><td class=\"wrong\">", page);
    print_value(page, sample, row, false);
    fputs("</td>", page);
    if (sample->actual) {
        ori_page_percent_cell(page, get_confidence(sample, row));
    }
}

static nn_status print_rows(FILE *page, const evaluation_sample *sample, const scored_index *errors,
                            size_t count, double *inputs) {
    const data_source *source = sample->input->source;
    size_t fields[MAX_FIELDS] = {};
    size_t width = nn_model_inputs(sample->model);
    size_t columns = source->table ? choose_fields(sample, fields) : ori_min(width, MAX_INPUTS);
    ori_page_begin_table(page, "mistakes");
    fprintf(page, "<tr><th>%s</th>%s<th>Actual</th><th>Predicted</th>%s",
            source->table ? "Line" : "Row", names_outputs(sample) ? "<th>Target</th>" : "",
            sample->actual ? "<th>Probability</th>" : "");
    for (size_t k = 0; k < columns; k++) {
        fputs("<th>", page);
        if (source->table) {
            ori_page_name(page, nn_table_column_name(source->table, fields[k]));
        } else {
            fprintf(page, "input %zu", k);
        }
        fputs("</th>", page);
    }
    fputs("</tr>\n", page);
    for (size_t i = 0; i < count; i++) {
        size_t row = errors[i].index;
        size_t origin = source->table ? source->table_row_indices[sample->source_indices[row]]
                                      : sample->source_indices[row];
        fprintf(page, "<tr><td>%zu</td>",
                source->table ? nn_table_line(source->table, origin) : origin);
        print_target_and_prediction(page, sample, row);
        ORI_TRY(nn_dataset_get_inputs(sample->data, row, 1, inputs, width));
        for (size_t k = 0; k < columns; k++) {
            if (source->table) {
                ORI_TRY(print_field(page, source->table, origin, fields[k]));
            } else {
                ori_page_number_cell(page, inputs[k]);
            }
        }
        fputs("</tr>\n", page);
    }
    ori_page_end_table(page);
    return NN_OK;
}

static nn_status print_worst(FILE *page, const evaluation_sample *sample, scored_index *errors,
                             double *inputs) {
    size_t count = rank_rows(sample, errors);
    if (count == 0) {
        fputs("<p>The model got every row right.</p>\n", page);
        return NN_OK;
    }
    bool is_image = ori_rows_are_images(sample->data);
    if (sample->actual) {
        fprintf(
            page,
            "<p>%s row%s wrong. Those whose actual class got the lowest probability come first.",
            ori_format_count(count).text, count == 1 ? " is" : "s are");
    } else {
        fputs("<p>The largest errors come first.", page);
    }
    fputs(sample->input->source->table ? "</p>\n" : " Rows count from 0.</p>\n", page);
    return is_image ? print_gallery(page, sample, errors, ori_min(count, MAX_IMAGES), inputs)
                    : print_rows(page, sample, errors, ori_min(count, MAX_ROWS), inputs);
}

nn_status ori_report_largest_errors(FILE *page, const evaluation_sample *sample) {
    scored_index *errors;
    double *inputs = nullptr;
    nn_status status = ORI_NEW(errors, sample->rows);
    status = status ? status : ORI_NEW(inputs, nn_model_inputs(sample->model));
    fputs("<section id=\"mistakes\" class=\"wide\"><h2>Largest errors</h2>\n", page);
    status = status ? status : print_worst(page, sample, errors, inputs);
    fputs("</section>\n", page);
    ori_free(inputs);
    ori_free(errors);
    return status;
}
