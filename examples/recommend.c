/* What should I suggest? Learns a vector for each user and item from a table whose first columns
 * are user, item and rating, and lists the ten best items that a user has not rated. */
#include "recipe.h"

enum {
    USER,
    ITEM,
    RATING
};

/* A rating is the mean, plus the user's and the item's offsets, plus the product of their vectors;
 * residual(a, b) adds a and b. Whoever is new has the id 0, whose numbers stay near zero, so the
 * item's offset decides. */
#define MODEL                                                                                      \
    "residual(residual(columns(1) embedding(1, count=%zu, spread=0) flatten, "                     \
    "                  columns(1, from=1) embedding(1, count=%zu, spread=0) flatten), "            \
    "         parallel(columns(1) embedding(8, count=%zu, spread=0.03), "                          \
    "                  columns(1, from=1) embedding(8, count=%zu, spread=0.03)) "                  \
    "         reshape(2x8) dot)"
#define OPTIONS                                                                                    \
    "epochs=20, batch=64, validation=0, threads=0, "                                               \
    "optimizer=sgd(lr=1, weight_decay=0.004, schedule=linear)"

typedef struct rating {
    double ids[2]; /* of the user and the item */
    double value;
} rating;

static rating rating_at(const nn_dataset *data, size_t row) {
    rating one;
    must(nn_dataset_get_inputs(data, row, 1, one.ids, 2));
    must(nn_dataset_get_targets(data, row, 1, &one.value, 1));
    return one;
}

/* The RMSE of the mean rating plus the item's and the user's mean offsets. `damping` counts that
 * many ordinary ratings for each, which steadies the means of those with few. */
static double means_error(const nn_dataset *train, const nn_dataset *test, size_t ids,
                          double damping) {
    size_t rows = nn_dataset_rows(train);
    double (*offsets)[2] = allocate(ids, sizeof *offsets);
    double (*counts)[2] = allocate(ids, sizeof *counts);
    double mean = 0;
    for (size_t row = 0; row < rows; row++) {
        mean += rating_at(train, row).value / (double)rows;
    }
    for (int side = ITEM; side >= USER; side--) {
        for (size_t row = 0; row < rows; row++) {
            rating one = rating_at(train, row);
            double known = mean + (side == USER ? offsets[(size_t)one.ids[ITEM]][ITEM] : 0);
            size_t id = (size_t)one.ids[side];
            offsets[id][side] +=
                (one.value - known - offsets[id][side]) / (++counts[id][side] + damping);
        }
    }
    double squares = 0;
    for (size_t row = 0; row < nn_dataset_rows(test); row++) {
        rating one = rating_at(test, row);
        double guess =
            mean + offsets[(size_t)one.ids[USER]][USER] + offsets[(size_t)one.ids[ITEM]][ITEM];
        squares += pow(one.value - guess, 2);
    }
    free(counts);
    free(offsets);
    return sqrt(squares / (double)nn_dataset_rows(test));
}

static void suggest(const nn_model *model, const nn_encoder *encoder, const nn_table *table,
                    const char *user) {
    const char *names[] = {nn_table_column_name(table, USER), nn_table_column_name(table, ITEM)};
    float pair[2];
    must(nn_encoder_encode_record(encoder, names, (const char *[]){user, NULL}, 2, pair, 2));
    printf("top ten for %s user:\n", pair[USER] > 0 ? "a known" : "an unknown");

    nn_dataset *all = NULL;
    must(nn_encoder_encode(encoder, table, NN_ENCODE_INPUTS_ONLY, &all));
    double *pairs = inputs_of(all);
    size_t items = nn_encoder_column_categories(encoder, ITEM) + 1;
    size_t *row_of = allocate(items, sizeof *row_of); /* a row that names the item */
    float *ratings = allocate(items, sizeof *ratings);
    for (size_t item = 0; item < items; item++) {
        pair[ITEM] = (float)item;
        must(nn_predict(model, pair, 1, 2, 2, &ratings[item], 1));
    }
    for (size_t row = 0; row < nn_table_rows(table); row++) {
        size_t item = (size_t)pairs[2 * row + ITEM];
        row_of[item] = row;
        if (pair[USER] > 0 && pairs[2 * row + USER] == pair[USER]) {
            ratings[item] = -INFINITY;
        }
    }
    ratings[0] = -INFINITY;
    for (int place = 0; place < 10; place++) {
        size_t best = 0;
        for (size_t item = 1; item < items; item++) {
            best = ratings[item] > ratings[best] ? item : best;
        }
        if (best) {
            char *name = field(table, row_of[best], ITEM);
            printf("  %.2f ", ratings[best]);
            print_text(name);
            putchar('\n');
            free(name);
            ratings[best] = -INFINITY;
        }
    }
    free(ratings);
    free(row_of);
    free(pairs);
    nn_dataset_destroy(all);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        usage("RATINGS_TABLE USER");
    }
    nn_table *table = NULL;
    must(nn_table_read(argv[1], &table));
    if (nn_table_columns(table) <= RATING) {
        fail("the table needs three columns: user, item and rating");
    }
    nn_encoder *encoder = NULL;
    must(nn_encoder_create(&encoder));
    must(nn_encoder_set(encoder, "task", "regress"));
    for (size_t column = 0; column < nn_table_columns(table); column++) {
        const char *role = column < RATING ? "id" : column == RATING ? "target" : "ignore";
        must(nn_encoder_set_role(encoder, nn_table_column_name(table, column), role));
    }
    nn_dataset *train = NULL;
    nn_dataset *test = NULL;
    learn_and_encode(encoder, table, &train, &test);

    size_t users = nn_encoder_column_categories(encoder, USER) + 1;
    size_t items = nn_encoder_column_categories(encoder, ITEM) + 1;
    char spec[SPEC_BYTES];
    snprintf(spec, sizeof spec, MODEL, users, items, users, items);
    nn_model *model = fit(train, spec, OPTIONS);
    printf("user and item means: RMSE %.3f\n", means_error(train, test, users + items, 0));
    printf("damped means: RMSE %.3f\n", means_error(train, test, users + items, 3));
    printf("embeddings: RMSE %.3f\n", score(model, test, "rmse"));
    suggest(model, encoder, table, argv[2]);

    nn_model_destroy(model);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    nn_encoder_destroy(encoder);
    nn_table_destroy(table);
    return 0;
}
