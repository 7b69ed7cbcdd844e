/* Predicted against actual, and the residuals, for each target. */
#include "evaluation_sample.h"
#include "page.h"
#include "plot.h"

enum {
    MAX_DOTS = 1500, /* for all targets together */
    MIN_DOTS = 400,
    MAX_PLOTTED = 6,
    MAX_LISTED = 50
};

typedef struct scatter_point {
    double x, y;
} scatter_point;

static scatter_point get_point(const evaluation_sample *sample, size_t row, size_t output,
                               bool residuals) {
    double actual = sample->targets[row * sample->outputs + output];
    double predictions = sample->predictions[row * sample->outputs + output];
    return residuals ? (scatter_point){predictions, actual - predictions}
                     : (scatter_point){actual, predictions};
}

static size_t count_dots(const evaluation_sample *sample) {
    size_t fraction = MAX_DOTS / sample->outputs;
    return ori_min(sample->rows, fraction > MIN_DOTS ? fraction : MIN_DOTS);
}

static void draw_scatter_plot(FILE *page, const evaluation_sample *sample, size_t output,
                              bool residuals) {
    plot chart = {EMPTY_AXIS(residuals ? "predicted" : "actual"),
                  EMPTY_AXIS(residuals ? "residual: actual minus predicted" : "predicted")};
    size_t dots = count_dots(sample);
    for (size_t i = 0; i < dots; i++) {
        scatter_point at = get_point(sample, i * sample->rows / dots, output, residuals);
        ori_axis_include(&chart.x, at.x);
        ori_axis_include(&chart.y, at.y);
        ori_axis_include(&chart.y, residuals ? -at.y : at.x);
        ori_axis_include(&chart.x, residuals ? at.x : at.y);
    }
    fputs("<div>", page);
    ori_plot_begin(page, &chart);
    fputs("<g class=\"dots first\">", page);
    for (size_t i = 0; i < dots; i++) {
        scatter_point at = get_point(sample, i * sample->rows / dots, output, residuals);
        ori_plot_dot(page, &chart, at.x, at.y);
    }
    fputs("</g>\n", page);
    ori_plot_guide(page, &chart, chart.x.low, residuals ? 0 : chart.y.low, chart.x.high,
                   residuals ? 0 : chart.y.high);
    fputs("</svg></div>\n", page);
}

static void print_target_metrics(FILE *page, const evaluation_sample *sample) {
    fputs("<section id=\"targets\" class=\"wide\"><h2>Each target</h2>\n", page);
    if (sample->outputs > MAX_LISTED) {
        fprintf(page, "<p>The first %d of %s.</p>\n", MAX_LISTED,
                ori_format_count(sample->outputs).text);
    }
    ori_page_begin_table(page, "targets");
    fputs("<tr><th class=\"text\">Target</th><th>R&sup2;</th><th>RMSE</th><th>MAE</th></tr>\n",
          page);
    for (size_t output = 0; output < ori_min(sample->outputs, MAX_LISTED); output++) {
        fputs("<tr><td class=\"text\">", page);
        ori_page_output(page, sample, output);
        fputs("</td>", page);
        ori_page_number_cell(page, ori_get_metric_at(sample, "r2", output));
        ori_page_number_cell(page, ori_get_metric_at(sample, "rmse", output));
        ori_page_number_cell(page, ori_get_metric_at(sample, "mae", output));
        fputs("</tr>\n", page);
    }
    ori_page_end_table(page);
    fputs("</section>\n", page);
}

void ori_report_regression(FILE *page, const evaluation_sample *sample) {
    if (sample->outputs > 1) {
        print_target_metrics(page, sample);
    }
    fputs("<section id=\"predictions\" class=\"wide\"><h2>Predicted against actual</h2>\n"
          "<p>Each dot is a row, and a perfect model would put them all on the dashed lines.",
          page);
    if (count_dots(sample) < sample->rows) {
        fprintf(page, " The charts show %s of the rows.",
                ori_format_count(count_dots(sample)).text);
    }
    if (sample->outputs > MAX_PLOTTED) {
        fprintf(page, " These are the first %d targets.", MAX_PLOTTED);
    }
    fputs("</p>\n", page);
    for (size_t output = 0; output < ori_min(sample->outputs, MAX_PLOTTED); output++) {
        if (sample->outputs > 1 || sample->input->encoder) {
            fputs("<h3>", page);
            ori_page_output(page, sample, output);
            fputs("</h3>\n", page);
        }
        fputs("<div class=\"pair\">", page);
        draw_scatter_plot(page, sample, output, false);
        draw_scatter_plot(page, sample, output, true);
        fputs("</div>\n", page);
    }
    fputs("</section>\n", page);
}
