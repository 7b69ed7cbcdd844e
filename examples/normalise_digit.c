/* Brings a digit of any size, place and slant to one form, by the moments of its ink. */
#include <math.h>

#include "find_digits.h"

/* The standard deviations of a normalised digit's ink, in pixels. */
static const double SPREAD_ACROSS = 3.8;
static const double SPREAD_DOWN = 5.0;

static double pixel(const float *ink, int width, box area, int x, int y) {
    int inside = x >= area.left && x < area.right && y >= area.top && y < area.bottom;
    return inside ? ink[y * width + x] : 0;
}

static double interpolate(const float *ink, int width, box area, double x, double y) {
    int left = (int)floor(x);
    int top = (int)floor(y);
    double sum = 0;
    for (int row = top; row <= top + 1; row++) {
        for (int column = left; column <= left + 1; column++) {
            sum +=
                (1 - fabs(x - column)) * (1 - fabs(y - row)) * pixel(ink, width, area, column, row);
        }
    }
    return sum;
}

void normalise_digit(const float *ink, int width, box area, float cut, float digit[PIXELS]) {
    double mass = 1e-9; /* never zero, even with no ink */
    double sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, sum_yy = 0;
    for (int y = area.top; y < area.bottom; y++) {
        for (int x = area.left; x < area.right; x++) {
            /* A soft step at the cut leaves out the paper's noise and keeps the strokes' edges. */
            double weight = fmin(fmax(ink[y * width + x] / cut - 0.5, 0), 1);
            mass += weight;
            sum_x += weight * x;
            sum_y += weight * y;
            sum_xx += weight * x * x;
            sum_xy += weight * x * y;
            sum_yy += weight * y * y;
        }
    }
    double center_x = sum_x / mass;
    double center_y = sum_y / mass;
    double variance_y = fmax(sum_yy / mass - center_y * center_y, 1);
    double slant = (sum_xy / mass - center_x * center_y) / variance_y;
    double variance_x = fmax(sum_xx / mass - center_x * center_x - slant * slant * variance_y, 1);
    double step_y = sqrt(variance_y) / SPREAD_DOWN;
    /* The width goes only half way to the standard one, so that a 1 stays thin. */
    double step_x = sqrt(step_y * sqrt(variance_x) / SPREAD_ACROSS);
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            double down = (row - (SIDE - 1) / 2.0) * step_y;
            double across = (column - (SIDE - 1) / 2.0) * step_x + slant * down;
            double value = interpolate(ink, width, area, center_x + across, center_y + down);
            digit[row * SIDE + column] = value >= cut ? 1 : 0;
        }
    }
}
