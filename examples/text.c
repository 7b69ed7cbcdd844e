/* What does this text mean? Learns from lines of a label, a tab and a text, and saves the model.
 * The model holds its vocabulary, so that --use needs no other file. */
#include <unistd.h>

#include "recipe.h"

enum {
    STEPS = 64,     /* a longer text is cut */
    LEAST_COUNT = 2 /* rarer words become the unknown word, so that it is learnt too */
};

#define WORDS "input(%d, padding=0) embedding(64, count=%zu) "
#define BAG_OF_WORDS WORDS "global_avg_pool dense softmax"
#define NETWORK WORDS "dropout(0.5) parallel(global_avg_pool, global_max_pool) dense softmax"
#define OPTIONS                                                                                    \
    "epochs=10, batch=32, validation=0, threads=0, loss=cross_entropy(label_smoothing=0.1), "      \
    "optimizer=adamw(lr=0.01, schedule=linear(warmup_share=0.05))"

static nn_dataset *encode(const nn_vocabulary *vocabulary, const char **texts, char **labels,
                          size_t count) {
    nn_dataset *data = NULL;
    must(nn_vocabulary_encode(vocabulary, texts, count, NN_LABELS_NONE, &data));
    must(nn_dataset_set_label_names(data, (const char **)labels, count));
    return data;
}

/* With two classes, F1 is that of the later one in byte order, such as "spam" after "ham". */
static void report(const char *name, const nn_model *model, const nn_dataset *test) {
    printf("%s: F1 %.3f, accuracy %.1f%%\n", name, score(model, test, "f1"),
           100 * score(model, test, "accuracy"));
}

static void learn(const char *path, const char *model_path) {
    nn_model *older = NULL;
    if (access(model_path, F_OK) == 0 && nn_model_load(model_path, &older)) {
        fail("the new model would overwrite a file that is not a model");
    }
    nn_model_destroy(older);

    size_t count = 0;
    char **lines = read_lines(path, &count);
    const char **texts = allocate(count, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        char *tab = strchr(lines[i], '\t');
        if (!tab) {
            fail("each line needs a label, a tab and a text");
        }
        *tab = '\0'; /* the line is now its label */
        texts[i] = tab + 1;
    }
    size_t held = count / 5;
    printf("%zu different texts to train on, %zu held out\n", count - held, held);
    nn_vocabulary *vocabulary = NULL;
    must(nn_vocabulary_learn(texts + held, count - held, NN_UNIT_WORDS, LEAST_COUNT, STEPS,
                             &vocabulary));
    nn_dataset *train = encode(vocabulary, texts + held, lines + held, count - held);
    nn_dataset *test = encode(vocabulary, texts, lines, held);

    char spec[SPEC_BYTES];
    snprintf(spec, sizeof spec, BAG_OF_WORDS, STEPS, nn_vocabulary_size(vocabulary));
    nn_model *baseline = fit(train, spec, OPTIONS);
    report("bag of words", baseline, test);
    snprintf(spec, sizeof spec, NETWORK, STEPS, nn_vocabulary_size(vocabulary));
    nn_model *network = fit(train, spec, OPTIONS);
    report("network", network, test);
    must(nn_model_save(network, model_path));

    nn_model_destroy(network);
    nn_model_destroy(baseline);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    nn_vocabulary_destroy(vocabulary);
    free(texts);
    free_lines(lines, count);
}

static void use(const char *model_path, const char *text) {
    nn_model *model = NULL;
    nn_vocabulary *vocabulary = NULL;
    must(nn_model_load(model_path, &model));
    must(nn_vocabulary_from_model(model, &vocabulary));
    size_t classes = nn_model_outputs(model);
    float ids[STEPS];
    float *chances = allocate(classes, sizeof *chances);
    size_t best = 0;
    must(nn_vocabulary_encode_text(vocabulary, text, ids, STEPS, NULL));
    must(nn_predict(model, ids, 1, STEPS, STEPS, chances, classes));
    must(nn_model_decide(model, chances, classes, &best));
    print_text(nn_model_class_name(model, best));
    printf(" %.3f\n", chances[best]);
    free(chances);
    nn_vocabulary_destroy(vocabulary);
    nn_model_destroy(model);
}

int main(int argc, char **argv) {
    if (argc == 4 && strcmp(argv[1], "--use") == 0) {
        use(argv[2], argv[3]);
    } else if (argc == 3 && argv[1][0] != '-') {
        learn(argv[1], argv[2]);
    } else {
        usage("LABELLED_LINES NEW_MODEL | --use MODEL TEXT");
    }
    return 0;
}
