/* How do I make new content? A transformer learns to predict each next character of a file's lines,
 * so the labels come from the text itself. Drawing from its predictions then writes new lines. */
#include "recipe.h"

enum {
    SAMPLES = 10
};

/* Both take the steps in a row, and then the number of ids twice. */
#define BIGRAM "input(%zu, padding=0) embedding(32, count=%zu) dense(%zu) softmax"
#define BLOCK                                                                                      \
    "residual(layer_norm attention(heads=4, causal=true)) "                                        \
    "residual(layer_norm dense(128) gelu dense(64)) "
#define TRANSFORMER                                                                                \
    "input(%zu, padding=0) embedding(64, count=%zu) positions " BLOCK BLOCK                        \
    "layer_norm dense(%zu) softmax"
#define OPTIMIZER "optimizer=adamw(lr=0.005, weight_decay=0.1, schedule=linear(warmup_share=0.05))"

static void sample(const nn_model *model, const nn_vocabulary *vocabulary, double temperature,
                   uint64_t *random) {
    size_t steps = nn_vocabulary_steps(vocabulary);
    size_t size = nn_vocabulary_size(vocabulary);
    float *ids = allocate(steps, sizeof *ids);
    float *chances = allocate(steps * size, sizeof *chances);
    must(nn_vocabulary_encode_text(vocabulary, "", ids, steps, NULL));
    size_t next = 0;
    for (size_t step = 0; step + 1 < steps && next != NN_TOKEN_EDGE; step++) {
        must(nn_predict(model, ids, 1, steps, steps, chances, steps * size));
        float *here = chances + step * size;
        here[NN_TOKEN_PADDING] = here[NN_TOKEN_UNKNOWN] = 0;
        must(nn_random_draw(random, here, size, temperature, &next));
        ids[step + 1] = (float)next;
    }
    size_t bytes = 0;
    must(nn_vocabulary_decode(vocabulary, ids, steps, NULL, 0, &bytes));
    char *text = allocate(bytes, 1);
    must(nn_vocabulary_decode(vocabulary, ids, steps, text, bytes, NULL));
    printf("  ");
    print_text(text);
    putchar('\n');
    free(text);
    free(chances);
    free(ids);
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3) {
        usage("LINES [TEMPERATURE]");
    }
    double temperature = argc == 3 ? number(argv[2], 0, 100, "the temperature") : 0.8;
    size_t count = 0;
    char **lines = read_lines(argv[1], &count);
    const char **texts = (const char **)lines;
    size_t held = count / 10;

    nn_vocabulary *vocabulary = NULL;
    nn_dataset *train = NULL;
    nn_dataset *test = NULL;
    must(nn_vocabulary_learn(texts + held, count - held, NN_UNIT_CHARACTERS, 1, 0, &vocabulary));
    must(nn_vocabulary_encode(vocabulary, texts + held, count - held, NN_LABELS_NEXT_TOKENS,
                              &train));
    must(nn_vocabulary_encode(vocabulary, texts, held, NN_LABELS_NEXT_TOKENS, &test));
    size_t steps = nn_vocabulary_steps(vocabulary);
    size_t size = nn_vocabulary_size(vocabulary);
    printf("%zu different lines to train on, %zu held out\n", count - held, held);

    /* The loss is per character, with the end of a line as one more. */
    char spec[SPEC_BYTES];
    snprintf(spec, sizeof spec, BIGRAM, steps, size, size);
    nn_model *bigram = fit(train, spec, "epochs=5, batch=32, validation=0, threads=0, " OPTIMIZER);
    printf("previous character alone: loss %.3f nats\n", score(bigram, test, "loss"));
    snprintf(spec, sizeof spec, TRANSFORMER, steps, size, size);
    nn_model *model = fit(train, spec, "epochs=12, batch=64, validation=0, threads=0, " OPTIMIZER);
    printf("transformer: loss %.3f nats\n", score(model, test, "loss"));

    printf("samples at temperature %g:\n", temperature);
    uint64_t random = 0;
    for (int i = 0; i < SAMPLES; i++) {
        sample(model, vocabulary, temperature, &random);
    }

    nn_model_destroy(model);
    nn_model_destroy(bigram);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    nn_vocabulary_destroy(vocabulary);
    free_lines(lines, count);
    return 0;
}
