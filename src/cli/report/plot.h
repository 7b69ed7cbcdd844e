/* The frame of an SVG chart: its axes, and the mapping from values to coordinates. */
#ifndef ORIGANN_CLI_PLOT_H
#define ORIGANN_CLI_PLOT_H

#include <math.h>
#include <stdio.h>

typedef struct axis {
    const char *title;
    double low, high;
    bool logarithmic;
    bool integer_ticks; /* ticks fall on whole numbers */
} axis;

#define EMPTY_AXIS(name) ((axis){(name), INFINITY, -INFINITY})

typedef struct plot {
    axis x, y;
} plot;

/* Extends the range to a value, unless it is not finite. */
void ori_axis_include(axis *range, double value);

/* Opens the SVG and draws the axes, which it widens a little. The caller closes it. */
void ori_plot_begin(FILE *page, plot *chart);

double ori_plot_x(const plot *chart, double x);
double ori_plot_y(const plot *chart, double y);

/* A dashed line. */
void ori_plot_guide(FILE *page, const plot *chart, double x1, double y1, double x2, double y2);

/* A dot, inside a group of the class "dots". */
void ori_plot_dot(FILE *page, const plot *chart, double x, double y);

#endif
