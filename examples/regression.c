/* What value will it have? Predicts one column of a table from the others. */
#include "recipe.h"

/* Waves let the network respond to a narrow range of a number, such as a latitude. */
#define WAVES "waves(24, columns=%zu, highest=64) "
#define NETWORK "dense(128) gelu dense(128) relu dense"
#define OPTIONS                                                                                    \
    "epochs=30, validation=0, threads=0, "                                                         \
    "optimizer=adamw(lr=0.005, weight_decay=0.25, schedule=linear(warmup_share=0.05))"

static void report(const char *name, nn_model *model, const nn_dataset *test) {
    printf("%s: R squared %.3f, RMSE %.5g\n", name, score(model, test, "r2"),
           score(model, test, "rmse"));
    nn_model_destroy(model);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        usage("TABLE TARGET_COLUMN");
    }
    nn_table *table = NULL;
    must(nn_table_read(argv[1], &table));

    /* The encoder scales numbers, fills empty fields and gives each category an input. */
    nn_encoder *encoder = NULL;
    must(nn_encoder_create(&encoder));
    must(nn_encoder_set(encoder, "task", "regress"));
    must(nn_encoder_set_role(encoder, argv[2], "target"));

    nn_dataset *train = NULL;
    nn_dataset *test = NULL;
    learn_and_encode(encoder, table, &train, &test);
    nn_table_destroy(table);
    printf("%zu rows to train on, %zu held out\n", nn_dataset_rows(train), nn_dataset_rows(test));

    /* One dense layer is linear regression. */
    report("linear", fit(train, "dense", "threads=0"), test);
    char spec[SPEC_BYTES];
    size_t numbers = nn_encoder_continuous_inputs(encoder);
    snprintf(spec, sizeof spec, WAVES NETWORK, numbers);
    report("network", fit(train, numbers ? spec : NETWORK, OPTIONS), test);

    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    nn_encoder_destroy(encoder);
    return 0;
}
