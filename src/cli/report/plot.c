#include "plot.h"

#include <float.h>

enum {
    WIDTH = 440,
    HEIGHT = 290,
    LEFT = 76,
    RIGHT = WIDTH - 18,
    TOP = 10,
    BOTTOM = HEIGHT - 42,
    MAX_TICKS = 12
};

void ori_axis_include(axis *range, double value) {
    if (isfinite(value)) {
        range->low = fmin(range->low, value);
        range->high = fmax(range->high, value);
    }
}

static void add_margin(axis *range) {
    if (range->low > range->high) {
        range->low = range->high = 0;
    }
    if (range->logarithmic) {
        range->low /= 1.1;
        range->high *= 1.1;
        return;
    }
    double margin = fmax(0.03 * range->high - 0.03 * range->low, 1e-12 * fabs(range->high));
    if (range->low == range->high) {
        margin =
            fmax(0.1 * fabs(range->high), range->integer_ticks || range->high == 0 ? 1 : DBL_MIN);
    }
    range->low -= margin;
    range->high += margin;
}

/* From 0 to 1. Halves keep the widest range finite. */
static double normalize_value(const axis *range, double value) {
    if (range->logarithmic) {
        return (log(value) - log(range->low)) / (log(range->high) - log(range->low));
    }
    return (value / 2 - range->low / 2) / (range->high / 2 - range->low / 2);
}

double ori_plot_x(const plot *chart, double x) {
    return LEFT + normalize_value(&chart->x, x) * (RIGHT - LEFT);
}

double ori_plot_y(const plot *chart, double y) {
    return BOTTOM - normalize_value(&chart->y, y) * (BOTTOM - TOP);
}

/* Powers of ten, and where there are few of them their triples too. */
static size_t choose_logarithmic_ticks(const axis *range, double ticks[MAX_TICKS]) {
    double decades = log10(range->high) - log10(range->low);
    int first = (int)floor(log10(range->low));
    size_t count = 0;
    int last = first + (int)decades + 1;
    int step = (int)ceil(decades / 6);
    for (int power = first; power <= last; power += step) {
        for (int factor = 1; factor <= (decades < 3 ? 3 : 1); factor += 2) {
            double tick = factor * pow(10, power);
            if (tick >= range->low && tick <= range->high && count < MAX_TICKS) {
                ticks[count++] = tick;
            }
        }
    }
    return count;
}

/* Multiples of 1, 2 or 5 times a power of ten. */
static size_t choose_linear_ticks(const axis *range, double ticks[MAX_TICKS]) {
    double min_step = fmax(range->high / 7 - range->low / 7, range->integer_ticks ? 1 : DBL_MIN);
    double power = pow(10, floor(log10(min_step)));
    double step = power * (min_step <= power       ? 1
                           : min_step <= 2 * power ? 2
                           : min_step <= 5 * power ? 5
                                                   : 10);
    size_t count = 0;
    for (; count < MAX_TICKS; count++) {
        ticks[count] = (ceil(range->low / step) + (double)count) * step;
        if (!(ticks[count] <= range->high)) {
            break;
        }
    }
    return count;
}

static void print_tick(FILE *page, const axis *range, double tick) {
    double largest = range->logarithmic ? tick : fmax(fabs(range->low), fabs(range->high));
    if (tick == 0 || largest < 1e4 || largest >= 1e12) {
        fprintf(page, "%.12g", tick);
    } else if (largest < 1e6) {
        fprintf(page, "%.12gk", tick / 1e3);
    } else {
        fprintf(page, "%.12g%s", tick / (largest < 1e9 ? 1e6 : 1e9), largest < 1e9 ? "M" : "G");
    }
    fputs("</text>\n", page);
}

static size_t choose_ticks(const axis *range, double ticks[MAX_TICKS]) {
    return range->logarithmic ? choose_logarithmic_ticks(range, ticks)
                              : choose_linear_ticks(range, ticks);
}

static void draw_line(FILE *page, const char *style, double x1, double y1, double x2, double y2) {
    fprintf(page, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>", style, x1, y1, x2, y2);
}

void ori_plot_begin(FILE *page, plot *chart) {
    add_margin(&chart->x);
    add_margin(&chart->y);
    fprintf(page, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s against %s\">\n", WIDTH,
            HEIGHT, chart->y.title, chart->x.title);
    double ticks[MAX_TICKS];
    for (size_t i = 0, count = choose_ticks(&chart->x, ticks); i < count; i++) {
        double x = ori_plot_x(chart, ticks[i]);
        draw_line(page, "grid", x, TOP, x, BOTTOM);
        fprintf(page, "<text x=\"%.1f\" y=\"%d\">", x, BOTTOM + 16);
        print_tick(page, &chart->x, ticks[i]);
    }
    for (size_t i = 0, count = choose_ticks(&chart->y, ticks); i < count; i++) {
        double y = ori_plot_y(chart, ticks[i]);
        draw_line(page, "grid", LEFT, y, RIGHT, y);
        fprintf(page, "<text class=\"end\" x=\"%d\" y=\"%.1f\">", LEFT - 6, y + 4);
        print_tick(page, &chart->y, ticks[i]);
    }
    fprintf(page, "<text x=\"%d\" y=\"%d\">%s</text>\n", (LEFT + RIGHT) / 2, HEIGHT - 6,
            chart->x.title);
    fprintf(page, "<text transform=\"translate(12 %d) rotate(-90)\">%s</text>\n",
            (TOP + BOTTOM) / 2, chart->y.title);
}

void ori_plot_guide(FILE *page, const plot *chart, double x1, double y1, double x2, double y2) {
    draw_line(page, "guide", ori_plot_x(chart, x1), ori_plot_y(chart, y1), ori_plot_x(chart, x2),
              ori_plot_y(chart, y2));
}

void ori_plot_dot(FILE *page, const plot *chart, double x, double y) {
    double across = ori_plot_x(chart, x);
    double down = ori_plot_y(chart, y);
    fprintf(page, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\"/>", across, down, across,
            down);
}
