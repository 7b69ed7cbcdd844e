#include "curves.h"

#include "plot.h"
#include "progress.h"

/* Losses that span a larger ratio get a logarithmic axis. */
static const double max_linear_ratio = 12;

void ori_curves_add(curves *history, const nn_trainer *trainer) {
    /* The latest epoch is always shown, and gives way to the next unless it is due. */
    struct point *points = history->points;
    if (history->count > 1 &&
        fmod(points[history->count - 1].epoch - points[0].epoch, exp2(history->halvings)) != 0) {
        history->count--;
    }
    if (history->count == MAX_POINTS) {
        history->count /= 2;
        history->halvings++;
        for (size_t i = 0; i < history->count; i++) {
            points[i] = points[2 * i];
        }
    }
    points[history->count++] = (struct point){
        ori_get_statistic(trainer, "epoch"),
        {ori_get_statistic(trainer, "loss"), ori_get_statistic(trainer, "validation_loss")}};
    history->best_epoch = ori_get_statistic(trainer, "best_epoch");
    history->solver = ori_is_solver(trainer);
}

static void draw_curve(FILE *page, const plot *chart, const curves *history, int series) {
    fprintf(page, "<path class=\"curve %s\" d=\"", series ? "second" : "first");
    bool started = false;
    for (size_t i = 0; i < history->count; i++) {
        const struct point *at = &history->points[i];
        if (isfinite(at->losses[series])) {
            fprintf(page, "%s%.1f %.1f%s", started ? "L" : "M", ori_plot_x(chart, at->epoch),
                    ori_plot_y(chart, at->losses[series]), started ? "" : "h0.1");
            started = true;
        }
    }
    fputs("\"/>\n", page);
}

void ori_report_curves(FILE *page, const curves *history) {
    if (!history || history->count == 0) {
        return;
    }
    const char *unit = history->solver ? "iteration" : "epoch";
    plot chart = {EMPTY_AXIS(unit), EMPTY_AXIS("loss")};
    for (size_t i = 0; i < history->count; i++) {
        ori_axis_include(&chart.x, history->points[i].epoch);
        ori_axis_include(&chart.y, history->points[i].losses[0]);
        ori_axis_include(&chart.y, history->points[i].losses[1]);
    }
    chart.x.integer_ticks = true;
    chart.y.logarithmic = chart.y.low > 0 && chart.y.high > max_linear_ratio * chart.y.low;
    bool has_best_epoch = !isnan(history->best_epoch);
    fprintf(page,
            "<section id=\"loss\"><h2>Loss</h2>\n<p>On the <b class=\"first\">training</b> %s",
            isnan(history->points[0].losses[1]) ? "rows."
                                                : "and <b class=\"second\">validation</b> rows.");
    if (has_best_epoch) {
        fprintf(page, " The model has the weights of %s %.0f.", unit, history->best_epoch);
    }
    fputs(history->points[0].epoch > 1 ? " The chart starts where the run was resumed.</p>\n"
                                       : "</p>\n",
          page);
    ori_plot_begin(page, &chart);
    if (has_best_epoch && history->best_epoch >= history->points[0].epoch) {
        ori_plot_guide(page, &chart, history->best_epoch, chart.y.low, history->best_epoch,
                       chart.y.high);
    }
    draw_curve(page, &chart, history, 0);
    draw_curve(page, &chart, history, 1);
    fputs("</svg></section>\n", page);
}
