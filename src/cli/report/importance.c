/* Permutation importance: how much worse the model does when a group of inputs takes its values
 * from other rows. A group is a table's column, a patch of an image, or else one input. */
#include <math.h>

#include "evaluation_sample.h"
#include "image.h"
#include "page.h"
#include "summary.h"

enum {
    MAX_ROWS = 2000,
    MIN_ROWS = 32,
    MAX_VALUES = 2000000,
    MAX_PATCHES_ALONG = 14,
    MAX_BARS = 15
};

static const double max_operations = 3e10;
static const double operations_per_value = 100; /* to copy and scale it, against a product's */
static const double min_probability = 1e-7;

typedef struct permutation_test {
    const evaluation_sample *sample;
    size_t width;
    size_t patch, patch_columns,
        patch_rows; /* for images: a patch's side, and how many there are */
    size_t groups;
    size_t *group_of; /* each input's */
    size_t rows;
    size_t *sample_indices;    /* the sample's row behind each */
    double *inputs;            /* rows x width */
    double *permuted_inputs;   /* the same, with one group shuffled */
    scored_index *importances; /* of the error, for each group */
} permutation_test;

static void assign_groups(permutation_test *test) {
    const nn_encoder *encoder = test->sample->input->encoder;
    const nn_dataset *data = test->sample->data;
    if (encoder) {
        test->groups = nn_encoder_columns(encoder);
        for (size_t column = 0; column < test->groups; column++) {
            for (size_t i = 0; i < nn_encoder_column_inputs(encoder, column); i++) {
                test->group_of[nn_encoder_column_input(encoder, column, i)] = column;
            }
        }
    } else if (ori_rows_are_images(data)) {
        size_t height = nn_dataset_size(data, 0);
        size_t width = nn_dataset_size(data, 1);
        test->patch = ori_divide_round_up(height > width ? height : width, MAX_PATCHES_ALONG);
        test->patch_columns = ori_divide_round_up(width, test->patch);
        test->patch_rows = ori_divide_round_up(height, test->patch);
        test->groups = test->patch_columns * test->patch_rows;
        for (size_t i = 0; i < test->width; i++) {
            size_t pixel = i / (test->width / (height * width));
            test->group_of[i] =
                pixel / width / test->patch * test->patch_columns + pixel % width / test->patch;
        }
    } else {
        test->groups = test->width;
        for (size_t i = 0; i < test->width; i++) {
            test->group_of[i] = i;
        }
    }
}

/* A layer uses its weights once for each position in its output. */
static size_t compute_row_budget(const permutation_test *test) {
    const nn_model *model = test->sample->model;
    size_t values = test->width + test->sample->outputs;
    double operations = operations_per_value * (double)values;
    for (size_t layer = 0; layer < nn_model_layers(model); layer++) {
        shape sizes = ori_get_layer_shape(model, layer);
        operations += (double)nn_model_layer_weights(model, layer) *
                      (double)nn_model_layer_outputs(model, layer) /
                      (double)sizes.sizes[sizes.rank - 1];
    }
    return (size_t)fmin(fmin(MAX_ROWS, MAX_VALUES / (double)values),
                        max_operations / operations / (double)test->groups);
}

/* The mean log loss or, for targets, the squared error as a fraction of their variance. */
static double compute_error(const permutation_test *test, const double *predictions) {
    const evaluation_sample *sample = test->sample;
    double total = 0;
    for (size_t row = 0; row < test->rows; row++) {
        size_t origin = test->sample_indices[row];
        if (sample->actual) {
            double probability =
                ori_get_class_probability(sample, predictions, row, sample->actual[origin]);
            total -= log(fmax(probability, min_probability));
        }
        for (size_t i = 0; sample->targets && i < sample->outputs; i++) {
            double error = (predictions[row * sample->outputs + i] -
                            sample->targets[origin * sample->outputs + i]) /
                           sample->target_scales[i];
            total += error * error / (double)sample->outputs;
        }
    }
    return total / (double)test->rows;
}

/* A `group` past the last shuffles nothing. */
static nn_status compute_permuted_error(const permutation_test *test, size_t group, double *error) {
    for (size_t row = 0; row < test->rows; row++) {
        size_t source_row = ori_random_index(row, test->rows);
        for (size_t i = 0; i < test->width; i++) {
            test->permuted_inputs[row * test->width + i] =
                test->inputs[(test->group_of[i] == group ? source_row : row) * test->width + i];
        }
    }
    nn_dataset *data = nullptr;
    double *predictions = nullptr;
    ORI_TRY(nn_dataset_wrap(test->permuted_inputs, NN_F64, test->rows, test->width, test->width,
                            nullptr, nullptr, &data));
    nn_status status =
        ori_predict_rows(test->sample->context, test->sample->outputs, data, &predictions);
    if (!status) {
        *error = compute_error(test, predictions);
    }
    ori_free(predictions);
    nn_dataset_destroy(data);
    return status;
}

/* With few rows, each is repeated, with different permuted values. */
static nn_status compute_importances(permutation_test *test) {
    ORI_TRY(ORI_NEW(test->sample_indices, test->rows));
    ORI_TRY(ORI_NEW(test->inputs, test->rows * test->width));
    ORI_TRY(ORI_NEW(test->permuted_inputs, test->rows * test->width));
    ORI_TRY(ORI_NEW(test->importances, test->groups));
    for (size_t row = 0; row < test->rows; row++) {
        test->sample_indices[row] = row * test->sample->rows / test->rows;
        ORI_TRY(nn_dataset_get_inputs(test->sample->data, test->sample_indices[row], 1,
                                      test->inputs + row * test->width, test->width));
    }
    double baseline_error = 0;
    ORI_TRY(compute_permuted_error(test, test->groups, &baseline_error));
    const nn_encoder *encoder = test->sample->input->encoder;
    for (size_t group = 0; group < test->groups; group++) {
        double error = -INFINITY;
        if (!encoder || nn_encoder_column_inputs(encoder, group)) {
            ORI_TRY(compute_permuted_error(test, group, &error));
        }
        test->importances[group] = (scored_index){
            isnan(error - baseline_error) ? -INFINITY : error - baseline_error, group};
    }
    ori_sort_by_score(test->importances, test->groups);
    return NN_OK;
}

static double get_relative_importance(const permutation_test *test, size_t rank) {
    return test->importances[rank].score > 0
               ? test->importances[rank].score / test->importances[0].score
               : 0;
}

static void draw_map(FILE *page, const permutation_test *test) {
    fprintf(page,
            "<svg class=\"map\" viewBox=\"0 0 %zu %zu\" role=\"img\" aria-label=\"heat map\" "
            "shape-rendering=\"crispEdges\"><rect class=\"ground\" width=\"100%%\" "
            "height=\"100%%\"/>\n",
            test->patch_columns, test->patch_rows);
    for (size_t i = 0; i < test->groups && test->importances[i].score > 0; i++) {
        size_t group = test->importances[i].index;
        fprintf(page,
                "<rect x=\"%zu\" y=\"%zu\" width=\"1\" height=\"1\" opacity=\"%.2f\">"
                "<title>%.3g</title></rect>\n",
                group % test->patch_columns, group / test->patch_columns,
                get_relative_importance(test, i), test->importances[i].score);
    }
    fputs("</svg>\n", page);
}

static void draw_bars(FILE *page, const permutation_test *test) {
    const nn_encoder *encoder = test->sample->input->encoder;
    size_t measured = 0;
    while (measured < test->groups && test->importances[measured].score > -INFINITY) {
        measured++;
    }
    ori_page_begin_table(page, "bars");
    for (size_t i = 0; i < ori_min(measured, MAX_BARS); i++) {
        fputs("<tr><td class=\"text\">", page);
        if (encoder) {
            ori_page_name(page, nn_encoder_column_name(encoder, test->importances[i].index));
        } else {
            fprintf(page, "input %zu", test->importances[i].index);
        }
        fprintf(
            page,
            "</td><td class=\"bar\"><div style=\"width:%.1f%%\"></div></td><td>%.3f</td></tr>\n",
            100 * get_relative_importance(test, i), test->importances[i].score);
    }
    ori_page_end_table(page);
    if (measured > MAX_BARS) {
        fprintf(page, "<p>The other %s matter less.</p>\n",
                ori_format_count(measured - MAX_BARS).text);
    }
}

static nn_status print_section(FILE *page, permutation_test *test) {
    assign_groups(test);
    test->rows = compute_row_budget(test);
    fputs("<section id=\"importance\"><h2>Permutation importance</h2>\n", page);
    if (test->rows < MIN_ROWS) {
        fputs("<p>Not measured: it would take too long for a model of this size.</p></section>\n",
              page);
        return NN_OK;
    }
    ORI_TRY(compute_importances(test));
    fprintf(page, "<p>The %s when one %s is shuffled among %s rows. %s</p>\n",
            test->sample->actual ? "increase in log loss" : "decrease in R&sup2;",
            test->patch ? "patch" : "column",
            ori_format_count(ori_min(test->rows, test->sample->rows)).text,
            test->patch ? "A stronger colour matters more."
                        : "Correlated columns may share their importance.");
    (test->patch ? draw_map : draw_bars)(page, test);
    fputs("</section>\n", page);
    return NN_OK;
}

nn_status ori_report_importance(FILE *page, const evaluation_sample *sample) {
    permutation_test test = {sample, nn_model_inputs(sample->model)};
    ORI_TRY(ORI_NEW(test.group_of, test.width));
    nn_status status = print_section(page, &test);
    ori_free(test.group_of);
    ori_free(test.sample_indices);
    ori_free(test.inputs);
    ori_free(test.permuted_inputs);
    ori_free(test.importances);
    return status;
}
