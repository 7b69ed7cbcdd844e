/* Tells ink from paper, and groups the ink into digits. */
#include "find_digits.h"

#include <math.h>
#include <stdlib.h>

enum {
    WORKING_PIXELS = 200000, /* a larger image is shrunk to about this many */
    MOST_MARKS = 1024,
    LEAST_HEIGHT = 7, /* of a digit, in pixels */
    LEAST_CONTRAST = 12
};

typedef struct page {
    int width, height, size;
    float *ink, *smooth, *paper, *scratch; /* `size` values each */
    int *queue;
} page;

typedef enum summary {
    MEAN,
    LOWEST,
    HIGHEST
} summary;

static int smaller(int a, int b) {
    return a < b ? a : b;
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

/* Sums up each pixel's neighbours in its row, and writes the result transposed. */
static void filter_rows(const float *from, int width, int height, int radius, summary kind,
                        float *to) {
    for (int at = 0; at < width * height; at++) {
        int x = at % width;
        int first = at - smaller(radius, x);
        int last = at + smaller(radius, width - 1 - x);
        /* NOLINTBEGIN(clang-analyzer-security.ArrayBound): first and last are in the same row */
        float value = from[first];
        for (int i = first + 1; i <= last; i++) {
            if (kind == MEAN) {
                value += from[i];
            } else if (kind == LOWEST ? from[i] < value : from[i] > value) {
                value = from[i];
            }
        }
        to[x * height + at / width] = kind == MEAN ? value / (float)(last - first + 1) : value;
        /* NOLINTEND(clang-analyzer-security.ArrayBound) */
    }
}

/* The same over a square. `to` may be `from`. */
static void filter(const page *sheet, const float *from, int radius, summary kind, float *to) {
    filter_rows(from, sheet->width, sheet->height, radius, kind, sheet->scratch);
    filter_rows(sheet->scratch, sheet->height, sheet->width, radius, kind, to);
}

static int by_value(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Leaves `ink` and `smooth` near 0 on paper and positive on strokes, whatever the lighting.
 * Returns the level of `smooth` from which a pixel counts as ink. */
static float remove_paper(const page *sheet) {
    int radius = smaller(sheet->width, sheet->height) / 5 + 1;
    filter(sheet, sheet->ink, 1, MEAN, sheet->smooth);
    filter(sheet, sheet->ink, radius, MEAN, sheet->paper);
    /* Ink is rarer than paper, so it lies on the side that strays further from the local mean. */
    double skew = 0;
    for (int at = 0; at < sheet->size; at++) {
        skew += pow(sheet->ink[at] - sheet->paper[at], 3);
    }
    for (int at = 0; skew < 0 && at < sheet->size; at++) {
        sheet->ink[at] = -sheet->ink[at];
        sheet->smooth[at] = -sheet->smooth[at];
    }
    /* The highest of the lowest values wipes out strokes, and keeps slopes and shadows. */
    filter(sheet, sheet->smooth, radius, LOWEST, sheet->paper);
    filter(sheet, sheet->paper, radius, HIGHEST, sheet->paper);
    float *sorted = sheet->scratch;
    for (int at = 0; at < sheet->size; at++) {
        sorted[at] = sheet->smooth[at] - sheet->paper[at];
    }
    qsort(sorted, (size_t)sheet->size, sizeof *sorted, by_value);
    float median = sorted[sheet->size / 2];
    float noise = median - sorted[sheet->size / 6]; /* about one standard deviation */
    for (int at = 0; at < sheet->size; at++) {
        sheet->ink[at] -= sheet->paper[at] + median;
        sheet->smooth[at] -= sheet->paper[at] + median;
    }
    return fmaxf(fmaxf(4 * noise, LEAST_CONTRAST), (sorted[sheet->size - 1] - median) / 5);
}

static box join(box a, box b) {
    return (box){smaller(a.left, b.left), smaller(a.top, b.top), larger(a.right, b.right),
                 larger(a.bottom, b.bottom)};
}

/* Wipes the ink that is connected to `start` from `smooth`, and returns its bounds. */
static box take_mark(const page *sheet, int start, float level) {
    box mark = {sheet->width, sheet->height, 0, 0};
    int queued = 1;
    sheet->queue[0] = start;
    sheet->smooth[start] = 0;
    for (int next = 0; next < queued; next++) {
        int x = sheet->queue[next] % sheet->width;
        int y = sheet->queue[next] / sheet->width;
        box near = {larger(x - 1, 0), larger(y - 1, 0), smaller(x + 2, sheet->width),
                    smaller(y + 2, sheet->height)};
        mark = join(mark, (box){x, y, x + 1, y + 1});
        for (int row = near.top; row < near.bottom; row++) {
            for (int column = near.left; column < near.right; column++) {
                int at = row * sheet->width + column;
                if (sheet->smooth[at] >= level) {
                    sheet->smooth[at] = 0;
                    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): one entry per pixel */
                    sheet->queue[queued++] = at;
                }
            }
        }
    }
    return mark;
}

static int height_of(box mark) {
    return mark.bottom - mark.top;
}

static int by_height(const void *a, const void *b) {
    return height_of(*(const box *)b) - height_of(*(const box *)a);
}

static int by_left(const void *a, const void *b) {
    return ((const box *)a)->left - ((const box *)b)->left;
}

/* Whether `mark` is a loose stroke of the taller `digit`: above or below it, or short and near. */
static int belongs(box mark, box digit) {
    int gap_x = larger(mark.left, digit.left) - smaller(mark.right, digit.right);
    int gap_y = larger(mark.top, digit.top) - smaller(mark.bottom, digit.bottom);
    int reach = height_of(digit) / 4;
    int overlaps = -2 * gap_x > smaller(mark.right - mark.left, digit.right - digit.left);
    int is_short = 2 * height_of(mark) < height_of(digit);
    return gap_y <= reach && (overlaps || (is_short && gap_x <= reach / 2));
}

/* Turns marks into digits in reading order, dropping specks. Returns how many there are. */
static size_t group(box *marks, size_t count) {
    qsort(marks, count, sizeof *marks, by_height);
    size_t digits = 0;
    for (size_t i = 0; i < count; i++) {
        size_t owner = 0;
        while (owner < digits && !belongs(marks[i], marks[owner])) {
            owner++;
        }
        if (owner < digits) {
            marks[owner] = join(marks[owner], marks[i]);
        } else if (height_of(marks[i]) >= larger(LEAST_HEIGHT, height_of(marks[0]) / 3)) {
            marks[digits++] = marks[i];
        }
    }
    qsort(marks, digits, sizeof *marks, by_left);
    return digits;
}

/* Half way from the paper to this digit's own ink, as 128 is for the training digits. */
static float cut_of(const page *sheet, box area) {
    size_t count = 0;
    for (int y = area.top; y < area.bottom; y++) {
        for (int x = area.left; x < area.right; x++) {
            sheet->scratch[count++] = sheet->ink[y * sheet->width + x];
        }
    }
    qsort(sheet->scratch, count, sizeof *sheet->scratch, by_value);
    return fmaxf(sheet->scratch[count - 1 - count / 40], LEAST_CONTRAST) / 2;
}

static nn_status search(const page *sheet, float digits[MOST_DIGITS][PIXELS], size_t *count) {
    float level = remove_paper(sheet);
    box marks[MOST_MARKS];
    size_t found = 0;
    for (int at = 0; at < sheet->size && found < MOST_MARKS; at++) {
        if (sheet->smooth[at] >= level) {
            marks[found++] = take_mark(sheet, at, level);
        }
    }
    *count = group(marks, found);
    if (found == MOST_MARKS || *count > MOST_DIGITS) {
        return nn_set_last_error(NN_ERROR_LIMIT, "the image has too many marks for a postal code");
    }
    for (size_t i = 0; i < *count; i++) {
        normalise_digit(sheet->ink, sheet->width, marks[i], cut_of(sheet, marks[i]), digits[i]);
    }
    return *count ? NN_OK : nn_set_last_error(NN_ERROR_FORMAT, "no digits found in the image");
}

nn_status find_digits(const unsigned char *grey, size_t width, size_t height,
                      float digits[MOST_DIGITS][PIXELS], size_t *count) {
    size_t shrink = (size_t)ceil(sqrt((double)width * (double)height / WORKING_PIXELS));
    if (width < shrink || height < shrink * LEAST_HEIGHT) {
        return nn_set_last_error(NN_ERROR_SHAPE, "the image is too narrow or low to hold digits");
    }
    page sheet = {.width = (int)(width / shrink), .height = (int)(height / shrink)};
    sheet.size = sheet.width * sheet.height;
    size_t size = (size_t)sheet.size;
    float *planes = calloc(4 * size, sizeof *planes);
    sheet.queue = malloc(size * sizeof *sheet.queue);
    nn_status status = NN_OK;
    if (planes && sheet.queue) {
        sheet.ink = planes;
        sheet.smooth = planes + size;
        sheet.paper = planes + 2 * size;
        sheet.scratch = planes + 3 * size;
        for (size_t y = 0; y < height - height % shrink; y++) {
            for (size_t x = 0; x < width - width % shrink; x++) {
                planes[y / shrink * (width / shrink) + x / shrink] +=
                    (float)grey[y * width + x] / (float)(shrink * shrink);
            }
        }
        status = search(&sheet, digits, count);
    } else {
        status = nn_set_last_error(NN_ERROR_MEMORY, "out of memory");
    }
    free(sheet.queue);
    free(planes);
    return status;
}
