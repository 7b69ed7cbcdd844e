/* Online and continual learning: one step for each row of a stream, in constant memory. A row is a
 * line with a class index and then numbers of one scale, such as pixels, between commas or spaces.
 * Each run goes on from the state that the last one left in a folder.
 *
 * A model forgets the classes that stop coming. So a second model also replays a few old rows in
 * each step, from a buffer that is a fair sample of the whole stream. */
#include <errno.h>
#include <unistd.h>

#include "recipe.h"

enum {
    MOST_COLUMNS = 1024,
    BUFFER_ROWS = 1000,
    BATCH = 16, /* the new row, and those replayed */
    SAVE_EVERY = 10000
};

typedef struct row {
    int32_t label;
    float values[MOST_COLUMNS];
} row;

/* Plain SGD has no state, so this and the models are all that a restart needs. */
typedef struct memory {
    uint64_t random;
    uint64_t seen;
    row rows[BUFFER_ROWS];
} memory;

typedef struct learner {
    const char *name;
    size_t batch;
    nn_model *model;
    nn_context *context;
    nn_optimizer *optimizer;
} learner;

/* Gives the number of values, or 0 at the end of the file. */
static size_t read_row(FILE *file, size_t classes, row *next) {
    static char line[32 * MOST_COLUMNS];
    char *word = NULL;
    while (!word && fgets(line, sizeof line, file)) {
        if (strlen(line) == sizeof line - 1) {
            fail("a line is too long");
        }
        word = strtok(line, ", \t\r\n");
    }
    must_succeed(!ferror(file), "reading a row");
    if (!word) {
        return 0;
    }
    next->label = (int32_t)whole_number(word, 0, (double)classes - 1, "a row's class");
    size_t columns = 0;
    while ((word = strtok(NULL, ", \t\r\n")) && columns < MOST_COLUMNS) {
        next->values[columns++] = (float)number(word, -1e15, 1e15, "each value");
    }
    if (word || columns < 2) {
        fail("a row needs a class and 2 to 1024 values");
    }
    return columns;
}

static void start(learner *one, size_t columns, size_t classes) {
    char spec[SPEC_BYTES];
    snprintf(spec, sizeof spec, "input(%zu) layer_norm dense(128) relu dense(%zu) softmax", columns,
             classes);
    must(access(one->name, F_OK) == 0 ? nn_model_load(one->name, &one->model)
                                      : nn_model_create(spec, 0, &one->model));
    if (nn_model_outputs(one->model) != classes) {
        fail("the folder holds models with another number of classes");
    }
    must(nn_model_set_frozen(one->model, 0, true)); /* it only scales each row */
    must(nn_context_create(one->model, "train(max_batch=16, threads=0)", &one->context));
    must(nn_optimizer_create(one->model, "sgd(lr=0.02)", &one->optimizer));
}

static void learn(learner *one, const nn_loss *loss, const row *next, size_t columns,
                  memory *past) {
    static float inputs[BATCH][MOST_COLUMNS];
    int32_t labels[BATCH];
    size_t held = past->seen < BUFFER_ROWS ? past->seen : BUFFER_ROWS;
    size_t rows = held ? one->batch : 1;
    for (size_t i = 0; i < rows; i++) {
        const row *chosen = i ? &past->rows[nn_random_below(&past->random, held)] : next;
        memcpy(inputs[i], chosen->values, columns * sizeof(float));
        labels[i] = chosen->label;
    }
    must(nn_forward(one->context, inputs[0], rows, columns, MOST_COLUMNS));
    must(nn_loss_labels(loss, one->context, labels, rows, NULL));
    must(nn_backward(one->context));
    must(nn_step(one->optimizer, one->context));
}

/* Reservoir sampling: every row so far has the same chance to be in the buffer. */
static void remember(memory *past, const row *next) {
    size_t place =
        past->seen < BUFFER_ROWS ? past->seen : nn_random_below(&past->random, past->seen + 1);
    if (place < BUFFER_ROWS) {
        past->rows[place] = *next;
    }
    past->seen++;
}

static void save(const learner learners[2], const memory *past) {
    FILE *file = fopen("memory.new", "wb");
    must_succeed(file && fwrite(past, sizeof *past, 1, file) == 1 && fflush(file) == 0 &&
                     fsync(fileno(file)) == 0 && fclose(file) == 0 &&
                     rename("memory.new", "memory") == 0,
                 "memory");
    for (int i = 0; i < 2; i++) {
        must(nn_model_save(learners[i].model, learners[i].name));
    }
}

/* `streamed` tells the classes of this run from the others. */
static void report(const learner learners[2], FILE *file, const bool *streamed, size_t classes) {
    double right[2][2] = {{0}};
    double rows[2] = {0};
    float *chances = allocate(classes, sizeof *chances);
    row next;
    for (size_t columns = 0; (columns = read_row(file, classes, &next));) {
        rows[streamed[next.label]]++;
        for (int i = 0; i < 2; i++) {
            size_t best = 0;
            must(nn_predict(learners[i].model, next.values, 1, columns, columns, chances, classes));
            must(nn_model_decide(learners[i].model, chances, classes, &best));
            right[streamed[next.label]][i] += best == (size_t)next.label;
        }
    }
    for (int now = 1; now >= 0; now--) {
        if (rows[now] > 0) {
            printf("%s: without replay %.1f%%, with replay %.1f%%\n",
                   now ? "classes in this stream" : "other classes",
                   100 * right[now][0] / rows[now], 100 * right[now][1] / rows[now]);
        }
    }
    free(chances);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        usage("STATE_FOLDER CLASSES HELD_OUT_ROWS < STREAM");
    }
    size_t classes = whole_number(argv[2], 2, 65536, "the number of classes");
    FILE *held_out = fopen(argv[3], "r");
    must_succeed(held_out, argv[3]);
    must_succeed(chdir(argv[1]) == 0, argv[1]);
    static memory past;
    FILE *file = fopen("memory", "rb");
    must_succeed(file || errno == ENOENT, "memory");
    if (file && (fread(&past, sizeof past, 1, file) != 1 || fclose(file) != 0)) {
        fail("the file \"memory\" is damaged");
    }
    row next = {0};
    size_t columns = read_row(stdin, classes, &next);
    if (columns == 0) {
        fail("the stream is empty");
    }
    learner learners[2] = {{"plain.safetensors", 1}, {"replay.safetensors", BATCH}};
    start(&learners[0], columns, classes);
    start(&learners[1], columns, classes);
    nn_loss *loss = NULL;
    must(nn_loss_create("cross_entropy", &loss));
    bool *streamed = allocate(classes, sizeof *streamed);

    for (; columns; columns = read_row(stdin, classes, &next)) {
        learn(&learners[0], loss, &next, columns, &past);
        learn(&learners[1], loss, &next, columns, &past);
        remember(&past, &next);
        streamed[next.label] = true;
        if (past.seen % SAVE_EVERY == 0) {
            save(learners, &past);
        }
    }
    save(learners, &past);
    report(learners, held_out, streamed, classes);

    for (int i = 0; i < 2; i++) {
        nn_optimizer_destroy(learners[i].optimizer);
        nn_context_destroy(learners[i].context);
        nn_model_destroy(learners[i].model);
    }
    free(streamed);
    nn_loss_destroy(loss);
    fclose(held_out);
    return 0;
}
