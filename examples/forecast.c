/* What comes next? Predicts the next steps of a series from its last season. The rows are evenly
 * spaced with the oldest first, and the last fifth of the time is held out. */
#include "recipe.h"

/* A linear forecast, plus what a hidden layer can add to it. */
#define NETWORK "parallel(identity, dropout(0.2) dense(32) gelu) dense"
#define OPTIONS                                                                                    \
    "epochs=20, batch=32, validation=0, threads=0, "                                               \
    "optimizer=adamw(lr=0.002, weight_decay=1, schedule=linear(warmup_share=0.05))"

static double *read_series(const char *path, const char *name, size_t *steps) {
    nn_table *table = NULL;
    size_t column = 0;
    must(nn_table_read(path, &table));
    must(nn_table_find(table, name, &column));
    *steps = nn_table_rows(table);
    double *series = allocate(*steps, sizeof *series);
    for (size_t step = 0; step < *steps; step++) {
        /* The reader skips a blank line, which in a file of one column is a step with no value. */
        if (nn_table_columns(table) == 1 &&
            nn_table_line(table, step) != nn_table_line(table, 0) + step) {
            fail("the series has a blank line; each step needs a value");
        }
        series[step] = field_number(table, step, column);
    }
    nn_table_destroy(table);
    return series;
}

/* Three forecasts that need no model, scored on the same windows as the models. */
static void report_baselines(const double *series, size_t cut, size_t steps, size_t season,
                             size_t ahead) {
    const char *names[] = {"last value", "last season", "mean of all seasons"};
    double squares[3] = {0};
    for (size_t now = cut; now + ahead <= steps; now++) {
        for (size_t step = now; step < now + ahead; step++) {
            double sum = 0;
            double count = 0;
            double latest = 0;
            for (size_t earlier = step % season; earlier < now; earlier += season) {
                latest = series[earlier];
                sum += latest;
                count++;
            }
            squares[0] += pow(series[step] - series[now - 1], 2);
            squares[1] += pow(series[step] - latest, 2);
            squares[2] += pow(series[step] - sum / count, 2);
        }
    }
    double forecasts = (double)((steps - cut - ahead + 1) * ahead);
    for (int i = 0; i < 3; i++) {
        printf("%s: RMSE %.4g\n", names[i], sqrt(squares[i] / forecasts));
    }
}

static nn_dataset *windows(const double *series, size_t steps, size_t past, size_t ahead) {
    nn_dataset *data = NULL;
    must(nn_dataset_from_series(series, NN_F64, steps, 1, 1, past, ahead, &data));
    return data;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        usage("TABLE COLUMN STEPS_IN_A_SEASON STEPS_AHEAD");
    }
    size_t season = whole_number(argv[3], 1, 1e5, "the season");
    size_t ahead = whole_number(argv[4], 1, 1e5, "the steps ahead");
    size_t steps = 0;
    double *series = read_series(argv[1], argv[2], &steps);

    /* Every training target lies before the cut, and every held-out one after it. */
    size_t cut = steps - steps / 5;
    nn_dataset *train = windows(series, cut, season, ahead);
    nn_dataset *test = windows(series + cut - season, steps - cut + season, season, ahead);
    report_baselines(series, cut, steps, season, ahead);

    nn_model *linear = fit(train, "dense", "threads=0");
    double linear_error = score(linear, test, "rmse");
    printf("linear autoregression: RMSE %.4g\n", linear_error);
    nn_model *network = fit(train, NETWORK, OPTIONS);
    double network_error = score(network, test, "rmse");
    printf("network: RMSE %.4g\n", network_error);

    /* On a short series, or one with a trend, the line is far better. */
    bool by_line = linear_error < network_error;
    nn_dataset *latest = windows(series + steps - season, season, season, 0);
    double *next = predictions(by_line ? linear : network, latest);
    printf("next, by %s:", by_line ? "linear autoregression" : "the network");
    for (size_t step = 0; step < ahead; step++) {
        printf(" %.9g", next[step]);
    }
    putchar('\n');

    free(next);
    nn_dataset_destroy(latest);
    nn_model_destroy(network);
    nn_model_destroy(linear);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    free(series);
    return 0;
}
