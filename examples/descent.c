/* Fits a line and a curve, and draws the path that each solver takes down the line's loss.
 * Usage: descent OUT.svg */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <origann/nn.h>

enum {
    ROWS = 30,
    SAMPLES = 180, /* points on a drawn curve */
    MOST_STEPS = 100,
    SIDE = 220, /* of a panel, in pixels */
    CELL_WIDTH = 280,
    CELL_HEIGHT = 310
};

typedef struct point {
    double x, y; /* for a line, its slope and intercept */
} point;

typedef struct trail {
    nn_model *model;
    size_t count;
    point points[MOST_STEPS + 1];
} trail;

typedef struct axes {
    const char *x_name, *y_name;
    point low, high;
} axes;

static const point start = {-1.8, 2.2};
static float inputs[ROWS], targets[ROWS];
static FILE *svg;
static axes view; /* of the panel being drawn */

static void must(nn_status status) {
    if (status != NN_OK) {
        fprintf(stderr, "%s\n", nn_last_error());
        exit(1);
    }
}

static int record(nn_trainer *trainer, nn_event event, void *user) {
    (void)trainer;
    trail *path = user;
    if (event == NN_EVENT_EPOCH) {
        float slope = 0;
        float intercept = 0;
        must(nn_model_get_parameter(path->model, "0.weight", &slope, 1));
        must(nn_model_get_parameter(path->model, "0.bias", &intercept, 1));
        path->points[path->count++] = (point){slope, intercept};
    }
    return 0;
}

/* Fits a line from `start`, and says how that ended. Unscaled, its weight is its slope. */
static const char *descend(const nn_dataset *data, const char *solver, trail *path) {
    *path = (trail){.count = 1, .points = {start}};
    char options[96];
    snprintf(options, sizeof options, "optimizer=%s, scale=none, epochs=%d", solver, MOST_STEPS);
    nn_trainer *trainer = NULL;
    must(nn_model_create("input(1) dense(1)", 0, &path->model));
    must(nn_model_set_parameter(path->model, "0.weight", &(float){(float)start.x}, 1));
    must(nn_model_set_parameter(path->model, "0.bias", &(float){(float)start.y}, 1));
    must(nn_trainer_create(path->model, data, NULL, options, &trainer));
    nn_status status = nn_trainer_run(trainer, record, path);
    const char *end = nn_trainer_stop_reason(trainer) == NN_STOP_EPOCHS ? "unfinished" : "done";
    if (status == NN_ERROR_DIVERGED) {
        end = "diverged";
    } else {
        must(status);
    }
    nn_trainer_destroy(trainer);
    nn_model_destroy(path->model);
    return end;
}

static double loss(point line) {
    double sum = 0;
    for (size_t i = 0; i < ROWS; i++) {
        sum += pow(line.x * inputs[i] + line.y - targets[i], 2);
    }
    return sum / ROWS;
}

static point pixel(point p) {
    return (point){SIDE * (p.x - view.low.x) / (view.high.x - view.low.x),
                   SIDE * (view.high.y - p.y) / (view.high.y - view.low.y)};
}

static void text(double x, double y, const char *class, const char *words) {
    fprintf(svg, "<text x='%.0f' y='%.0f' class='%s'>%s</text>\n", x, y, class, words);
}

/* Draws titles and axes, then opens an element that clips all that follows. */
static void open_panel(int column, int row, const char *title, const char *note, axes ranges) {
    view = ranges;
    fprintf(svg, "<g transform='translate(%d %d)'>\n", 48 + column * CELL_WIDTH,
            48 + row * CELL_HEIGHT);
    text(SIDE / 2.0, -25, "title", title);
    text(SIDE / 2.0, -8, "", note);
    text(SIDE / 2.0, SIDE + 32, "", view.x_name);
    text(-SIDE / 2.0, -26, "upright", view.y_name);
    for (int tick = (int)fmin(view.low.x, view.low.y); tick <= 9; tick++) {
        char number[16];
        snprintf(number, sizeof number, "%d", tick);
        point at = pixel((point){tick, tick});
        if (at.x >= 0 && at.x <= SIDE) {
            text(at.x, SIDE + 15, "", number);
        }
        if (at.y >= 0 && at.y <= SIDE) {
            text(-11, at.y + 4, "", number);
        }
    }
    fprintf(svg, "<rect width='%d' height='%d'/><svg width='%d' height='%d'>\n", SIDE, SIDE, SIDE,
            SIDE);
}

static void close_panel(void) {
    fprintf(svg, "</svg></g>\n");
}

static void stroke(const char *class, const point *points, size_t count) {
    fprintf(svg, "<polyline class='%s' points='", class);
    for (size_t i = 0; i < count; i++) {
        fprintf(svg, "%.1f,%.1f ", pixel(points[i]).x, pixel(points[i]).y);
    }
    fprintf(svg, "'/>\n");
}

static void dot(const char *class, point p, double radius) {
    fprintf(svg, "<circle class='%s' cx='%.1f' cy='%.1f' r='%g'/>\n", class, pixel(p).x, pixel(p).y,
            radius);
}

static void draw_fits(point best, const nn_model *curve) {
    open_panel(0, 0, "The data", "a line (blue) and a curve (orange)",
               (axes){"x", "y", {0, 0}, {2, 4}});
    point points[SAMPLES + 1];
    for (int i = 0; i <= SAMPLES; i++) {
        float x = 2 * (float)i / SAMPLES;
        float y = 0;
        must(nn_predict(curve, &x, 1, 1, 1, &y, 1));
        points[i] = (point){x, y};
    }
    stroke("line", (point[]){{0, best.y}, {2, 2 * best.x + best.y}}, 2);
    stroke("curve", points, SAMPLES + 1);
    for (size_t i = 0; i < ROWS; i++) {
        dot("row", (point){inputs[i], targets[i]}, 2.5);
    }
    close_panel();

    open_panel(0, 1, "The line's loss by slope", "with the best intercept",
               (axes){"slope", "mean squared error", {-1, -0.4}, {3.7, 6}});
    for (int i = 0; i <= SAMPLES; i++) {
        double slope = view.low.x + (view.high.x - view.low.x) * i / SAMPLES;
        points[i] = (point){slope, loss((point){slope, best.y})};
    }
    stroke("bowl", points, SAMPLES + 1);
    dot("best", (point){best.x, loss(best)}, 5);
    close_panel();
}

/* The loss is quadratic: along any ray from its minimum, it rises with the distance squared. */
static void draw_contours(point best) {
    for (int level = -3; level <= 2; level++) {
        point points[SAMPLES + 1];
        for (int i = 0; i <= SAMPLES; i++) {
            double angle = 2 * acos(-1) * i / SAMPLES;
            double rise = loss((point){best.x + cos(angle), best.y + sin(angle)}) - loss(best);
            double radius = sqrt(2 * pow(3, level) / rise);
            points[i] = (point){best.x + radius * cos(angle), best.y + radius * sin(angle)};
        }
        stroke("contour", points, SAMPLES + 1);
    }
    dot("best", best, 5);
}

static void draw_descents(const nn_dataset *data, point best) {
    static const char *const solvers[][2] = {{"gd(lr=0.01)", ": too small"},
                                             {"gd(lr=0.4)", ""},
                                             {"gd(lr=0.51)", ": too large"},
                                             {"cg", ""},
                                             {"bfgs", ""},
                                             {"lbfgs", ""}};
    for (int i = 0; i < 6; i++) {
        trail path;
        const char *end = descend(data, solvers[i][0], &path);
        point last = path.points[path.count - 1];
        char title[64];
        char note[64];
        snprintf(title, sizeof title, "%s%s", solvers[i][0], solvers[i][1]);
        snprintf(note, sizeof note, "%s at step %zu", end, path.count - 1);
        printf("%s: slope %.4f, intercept %.4f, %s\n", solvers[i][0], last.x, last.y, note);
        open_panel(1 + i % 3, i / 3, title, note,
                   (axes){"slope", "intercept", {-2.5, -2.5}, {4.5, 4.5}});
        draw_contours(best);
        stroke("path", path.points, path.count);
        for (size_t step = 1; step < path.count; step++) {
            dot("step", path.points[step], 2);
        }
        dot("start", start, 4);
        text(pixel(start).x - 3, pixel(start).y + 18, "", "start");
        close_panel();
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: descent OUT.svg\n");
        return 2;
    }
    svg = fopen(argv[1], "w");
    if (svg == NULL) {
        perror(argv[1]);
        return 1;
    }
    for (int i = 0; i < ROWS; i++) {
        double x = 2 * (i + 0.5) / ROWS;
        inputs[i] = (float)x;
        targets[i] = (float)(0.5 + 1.5 * x + 0.5 * sin(4 * x) + 0.15 * sin(i * i));
    }
    nn_dataset *data = NULL;
    must(nn_dataset_create(inputs, NN_F32, ROWS, 1, 1, &data));
    must(nn_dataset_set_targets(data, targets, NN_F32, ROWS, 1, 1));

    trail line;
    descend(data, "lbfgs", &line);
    point best = line.points[line.count - 1];
    printf("line: slope %.4f, intercept %.4f, loss %.4f\n", best.x, best.y, loss(best));

    nn_model *curve = NULL;
    nn_metrics *metrics = NULL;
    double curve_loss = 0;
    must(nn_model_create("input(1) dense(4) tanh dense(1)", 1, &curve));
    must(nn_fit(curve, data, "optimizer=lbfgs(l2=1e-4)"));
    must(nn_evaluate(curve, data, NULL, &metrics));
    must(nn_metrics_get(metrics, "loss", &curve_loss));
    printf("curve: loss %.4f\n", curve_loss);

    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d'><style>\n"
            "text{font:12px sans-serif;text-anchor:middle;fill:#333}\n"
            ".title{font-size:14px;font-weight:bold} .upright{transform:rotate(-90deg)}\n"
            "rect{fill:none;stroke:#888} polyline{fill:none;stroke:#1764ab;stroke-width:2}\n"
            ".curve{stroke:#e07000} .contour{stroke:#b4c8dc;stroke-width:1}\n"
            ".path{stroke:#c22;stroke-width:1} .step{fill:#c22} .best{fill:#fff;stroke:#000}\n"
            "</style><path d='M0 0H9999V9999H0' fill='#fff'/>\n",
            4 * CELL_WIDTH + 8, 2 * CELL_HEIGHT);
    draw_fits(best, curve);
    draw_descents(data, best);
    fprintf(svg, "</svg>\n");

    nn_metrics_destroy(metrics);
    nn_model_destroy(curve);
    nn_dataset_destroy(data);
    int failed = ferror(svg);
    if (fclose(svg) != 0 || failed) {
        perror(argv[1]);
        return 1;
    }
    return 0;
}
