#include "report.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "evaluation_sample.h"
#include "files.h"
#include "page.h"
#include "summary.h"
#include "util/file.h"

/* The name that counts is that of the file itself, not of a symbolic link to it. */
static nn_status check_replaceable(const char *path) {
    char resolved[PATH_MAX];
    ORI_TRY(ori_prefix_error(path, ori_resolve_symlinks(path, resolved)));
    const char *extension = strrchr(resolved, '.');
    bool is_html = (extension &&
                    (strcasecmp(extension, ".html") == 0 || strcasecmp(extension, ".htm") == 0)) ||
                   ori_file_starts_with(path, "<!doctype html>");
    return is_html || !ori_has_content(path)
               ? NN_OK
               : ORI_FAIL(ORI_USAGE_ERROR, "--report would replace %s, which is not an HTML page",
                          resolved);
}

nn_status ori_check_report(const cli_arguments *arguments, const char *const *others,
                           size_t count) {
    const char *path = arguments->option[OPTION_REPORT];
    if (!path) {
        return NN_OK;
    }
    ORI_TRY(ori_check_output(path, others, count));
    return check_replaceable(path);
}

nn_status ori_check_reportable(const nn_model *model, const cli_arguments *arguments) {
    return arguments->option[OPTION_REPORT] && ori_count_output_positions(model) > 1
               ? ORI_FAIL(ORI_USAGE_ERROR,
                          "--report requires one prediction per row, and this model has %zu "
                          "positions; eval gives its metrics",
                          ori_count_output_positions(model))
               : NN_OK;
}

static void print_heading(FILE *page, const evaluation_sample *sample) {
    static const char *const descriptions[][2] = {
        [EVALUATION_ROWS] = {"rows of", "."},
        [VALIDATION_ROWS] = {"validation rows of",
                             ". The model did not learn from them, but they chose its best epoch."},
        [HELD_OUT_ROWS] = {"rows held out of",
                           ". The model did not learn from them, but they chose its best epoch."},
        [HOLDOUT_RUN_ROWS] =
            {"rows held out of",
             ". The saved model learnt from every row, so this page shows a second "
             "one, trained in the same way without these."},
        [TRAINING_ROWS] = {"training rows of",
                           ". <b class=\"wrong\">None were held out, so expect worse on new "
                           "rows.</b> --validation 0.2 holds some out."},
    };
    const evaluation_input *input = sample->input;
    fputs("<header><h1>", page);
    ori_page_name(page, input->model_path);
    fputs("</h1>\n<p>Evaluated on ", page);
    if (sample->rows < sample->available_row_count) {
        fprintf(page, "a sample of %s of ", ori_format_count(sample->rows).text);
    }
    fprintf(page, "the %s %s ", ori_format_count(sample->available_row_count).text,
            descriptions[input->kind][0]);
    ori_page_name(page, input->source->path);
    fprintf(page, "%s</p></header>\n", descriptions[input->kind][1]);
}

static void print_metrics(FILE *page, const evaluation_sample *sample) {
    fputs("<dl class=\"figures\">\n", page);
    for (const metric *entry = ori_metrics; entry->name; entry++) {
        double value = 0;
        if (nn_metrics_get(sample->metrics, entry->name, &value) == NN_OK) {
            fprintf(page, "<div><dt>%s</dt><dd id=\"%s-figure\">", entry->title, entry->name);
            (entry->is_fraction ? ori_page_percent : ori_page_number)(page, value);
            fputs("</dd></div>\n", page);
        }
    }
    fputs("</dl>\n", page);
    size_t classes = nn_model_classes(sample->model);
    if (classes == 2 && sample->actual) {
        fputs("<p>Precision, recall and F1 are those of the class <b>", page);
        ori_page_name(page, nn_model_class_name(sample->model, 1));
        fputs("</b>.</p>\n", page);
    } else if (classes > 2) {
        fputs("<p>Precision, recall, F1 and ROC AUC are means over the classes.</p>\n", page);
    }
}

static nn_status print_layers(FILE *page, const nn_model *model) {
    json_t *description = nullptr;
    ORI_TRY(ori_load_model_description(model, &description));
    fprintf(page, "<section id=\"layers\"><h2>Layers</h2>\n<p>%s input%s, and %s parameters.</p>\n",
            ori_format_count(nn_model_inputs(model)).text,
            ori_get_plural_suffix(nn_model_inputs(model)),
            ori_format_count(ori_count_model_weights(model)).text);
    ori_page_begin_table(page, "layers");
    fputs("<tr><th>#</th><th class=\"text\">Layer</th><th>Shape</th><th>Parameters</th></tr>\n",
          page);
    for (size_t layer = 0; layer < nn_model_layers(model); layer++) {
        fprintf(page, "<tr><td>%zu</td><td class=\"spec\">", layer);
        ori_page_text(page, ori_get_layer_brief_spec(description, layer));
        fprintf(page, "</td><td>%s</td><td>%s</td></tr>\n", ori_get_layer_shape(model, layer).text,
                ori_format_count(nn_model_layer_weights(model, layer)).text);
    }
    ori_page_end_table(page);
    fputs("</section>\n", page);
    json_decref(description);
    return NN_OK;
}

static nn_status print_page(FILE *page, const evaluation_sample *sample) {
    ori_page_begin(page, sample->input->model_path);
    print_heading(page, sample);
    print_metrics(page, sample);
    fputs("<main>\n", page);
    if (nn_model_task(sample->model) == NN_TASK_NUMBERS) {
        ori_report_regression(page, sample);
    } else {
        ORI_TRY(ori_report_classes(page, sample));
    }
    ori_report_curves(page, sample->input->history);
    ORI_TRY(ori_report_importance(page, sample));
    ORI_TRY(ori_report_largest_errors(page, sample));
    ORI_TRY(print_layers(page, sample->model));
    fputs("</main>\n", page);
    ori_page_end(page);
    return NN_OK;
}

static nn_status save_page(const evaluation_sample *sample, const char *path) {
    char *text = nullptr;
    size_t size = 0;
    FILE *page = open_memstream(&text, &size);
    ORI_TRY(ori_check_allocation(page));
    nn_status status = print_page(page, sample);
    bool failed = ferror(page);
    if (fclose(page) != 0 || failed) {
        status = ori_check_allocation(nullptr);
    }
    if (!status) {
        status = ori_prefix_error(path, ori_file_save(path, text, size));
    }
    free(text);
    return status;
}

nn_status ori_write_report(const evaluation_input *input, const cli_arguments *arguments) {
    const char *path = arguments->option[OPTION_REPORT];
    /* A case-insensitive file system shows only now that two new paths are one file. */
    const char *const outputs[] = {arguments->option[OPTION_OUTPUT],
                                   arguments->option[OPTION_CHECKPOINT]};
    ORI_TRY(ori_check_report(arguments, outputs, ORI_COUNT(outputs)));
    evaluation_sample sample;
    nn_status status = ori_evaluation_sample_create(input, arguments, &sample);
    if (!status) {
        status = save_page(&sample, path);
    }
    ori_evaluation_sample_clear(&sample);
    if (!status && !arguments->option[OPTION_QUIET]) {
        ori_log_info("wrote the report %s", path);
    }
    return status;
}
