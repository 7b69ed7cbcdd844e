/* make_files FOLDER: writes those of the files below that FOLDER lacks. A file that is there is
 * what an earlier release wrote, so it is never touched. observe.h describes the pairs. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <origann/table.h>
#include <origann/vocabulary.h>

#include "observe.h"
#include "spec/catalog.h"
#include "train/kinds.h"

enum {
    TRAINING_ROWS = 16,
    SHOWN_ROWS = 3,
    TABLE_ROWS = 60
};

typedef struct recipe {
    const char *name;
    json_t *(*make)(const struct recipe *, const char *path); /* saves, and returns `given` */
    const char *spec;
    const char *options;
    size_t step;   /* at which a checkpoint is taken */
    bool ids;      /* the first three columns are ids below 5 */
    bool constant; /* the last column is constant in training, though not in the rows shown */
    bool weighted;
    bool multilabel; /* each output has a yes/no target */
    bool after_run; /* the checkpoint is taken once the run has put its best weights in the model */
    bool restarts;  /* on another CPU the solver starts again from the saved weights */
    nn_unit unit;
} recipe;

#define BRIEFLY "epochs=3, batch=8, validation=0, optimizer=adam(lr=0.05)"

static json_t *draw_rows(const recipe *wanted, const nn_model *model, size_t rows) {
    static const char *const classes[] = {"ash", "birch \"silver\"", "\u00e9rable"};
    uint64_t seed = 7;
    json_t *inputs = json_array();
    json_t *answers = json_array();
    json_t *weights = json_array();
    bool numbers = nn_model_task(model) == NN_TASK_NUMBERS;
    for (size_t row = 0; row < rows; row++) {
        json_t *values = json_array();
        for (size_t i = 0; i < nn_model_inputs(model); i++) {
            double value = wanted->ids && i < 3 ? (double)random_size(&seed, 0, 4)
                                                : round(random_between(&seed, -16, 48)) / 8;
            bool held =
                wanted->constant && rows == TRAINING_ROWS && i + 1 == nn_model_inputs(model);
            json_array_append_new(values, json_real(held ? 1 : value));
        }
        json_array_append_new(inputs, values);
        for (size_t i = 0; wanted->multilabel && i < nn_model_outputs(model); i++) {
            json_array_append_new(answers, json_real((double)(row >> i & 1)));
        }
        if (!wanted->multilabel) {
            json_array_append_new(answers,
                                  numbers ? json_real(round(random_between(&seed, 0, 40)) / 4)
                                          : json_string(classes[row % nn_model_classes(model)]));
        }
        json_array_append_new(weights, json_real(0.5 * (double)(1 + row % 4)));
    }
    json_t *given = json_pack("{soso}", "inputs", inputs,
                              numbers || wanted->multilabel ? "targets" : "labels", answers);
    if (wanted->weighted) {
        json_object_set(given, "weights", weights);
    }
    json_decref(weights);
    return given;
}

static json_t *make_model(const recipe *wanted, const char *path) {
    nn_model *model = fresh_model(wanted->spec);
    json_t *training = draw_rows(wanted, model, TRAINING_ROWS);
    nn_dataset *data = given_data(training);
    assert_ok(nn_fit(model, data, BRIEFLY));
    assert_ok(nn_model_set_frozen(model, 0, 1));
    assert_ok(nn_model_set_frozen(model, nn_model_layers(model) > 3 ? 3 : 0, 1));
    if (nn_model_task(model) == NN_TASK_YES_NO) {
        assert_ok(nn_model_set_threshold(model, 0.3));
    }
    assert_ok(nn_model_save(model, path));
    json_t *shown = draw_rows(wanted, model, SHOWN_ROWS);
    json_t *given = json_pack("{sO}", "inputs", json_object_get(shown, "inputs"));
    json_decref(shown);
    json_decref(training);
    nn_dataset_destroy(data);
    nn_model_destroy(model);
    return given;
}

typedef struct saving {
    const recipe *wanted;
    const char *path;
} saving;

static int save_at_step(nn_trainer *trainer, nn_event event, void *user) {
    const saving *job = user;
    int reached = cancel_at_step(trainer, event, &(size_t){job->wanted->step});
    if (reached && !job->wanted->after_run) {
        assert_ok(nn_trainer_save(trainer, job->path));
    }
    return reached;
}

static json_t *make_checkpoint(const recipe *wanted, const char *path) {
    nn_model *model = fresh_model(wanted->spec);
    json_t *given = draw_rows(wanted, model, TRAINING_ROWS);
    nn_dataset *data = given_data(given);
    char options[256];
    snprintf(options, sizeof options, "progress_every=1, %s", wanted->options);
    nn_trainer *trainer = NULL;
    assert_ok(nn_trainer_create(model, data, NULL, options, &trainer));
    assert_ok(nn_trainer_run(trainer, save_at_step, &(saving){wanted, path}));
    assert_int_equal(nn_trainer_stop_reason(trainer), NN_STOP_CANCELLED);
    if (wanted->after_run) {
        assert_ok(nn_trainer_save(trainer, path));
    }
    if (wanted->restarts) {
        json_object_set_new(given, "restarts", json_true());
    }
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(data);
    nn_model_destroy(model);
    return given;
}

static void train_and_save(nn_dataset *data, const char *spec, const char *path) {
    nn_model *model = NULL;
    assert_ok(nn_model_create_for(data, spec, 42, &model));
    assert_ok(nn_fit(model, data, BRIEFLY));
    assert_ok(nn_model_save(model, path));
    nn_model_destroy(model);
    nn_dataset_destroy(data);
}

/* Each column's values repeat down the table. Those that are shown make the records to predict. */
static const struct {
    const char *name, *role;
    const char *values[12];
    const char *shown[4];
} columns[] = {
    {"Kind", "target", {"Oak", "\u00c9rable", "Ash"}, {NULL}},
    {"price",
     "number",
     {"1,5", "2,25", "NA", "7,125", "unknown", "3", "4,5"},
     {"2,5", "", "900", "1,234"}},
    {"count", NULL, {"3", "5", "4", "9", "5"}, {"4", "NA", "-60", "7"}},
    {"member", NULL, {"yes", "no", "no", "yes", ""}, {"yes", "no", "", "true"}},
    {"Home town",
     "category",
     {"Z\u00fcrich", "Bern", "NA", "New  York", "Bern", "7"},
     {"ZU\u0308RICH", "new york", "Oslo", "07"}},
    {"side", NULL, {"left", "right"}, {"left", "right", "", "up"}},
    {"when",
     "date",
     {"25/01/2021 08:30", "03/06/2021 17:05", "14/11/2022 23:59", "", "09/03/2023 02:10",
      "09/03/2023 12:00", "17/12/2024 06:45"},
     {"01/02/2024 10:00", "2022-07-19", "", "31/12/2060 23:00"}},
    {"user", "id", {"ann", "bo", "cy", "42"}, {"BO", "42", "dee", ""}},
    {"importance", "weight", {"1", "2", "0.5"}, {NULL}},
    {"note", "ignore", {"a", "b", "c"}, {NULL}},
};

static nn_table *make_table(void) {
    nn_table *table = NULL;
    assert_ok(nn_table_create(TABLE_ROWS, &table));
    for (size_t i = 0; i < COUNT(columns); i++) {
        const char *values[TABLE_ROWS];
        for (size_t row = 0, next = 0; row < TABLE_ROWS; row++) {
            values[row] = columns[i].values[next];
            next = columns[i].values[next + 1] ? next + 1 : 0;
        }
        if (columns[i].role && strcmp(columns[i].role, "category") == 0) {
            values[0] = "Rare";
            values[1] = "Rarer";
        }
        assert_ok(nn_table_add_text(table, columns[i].name, values, TABLE_ROWS));
    }
    return table;
}

static json_t *make_table_model(const recipe *wanted, const char *path) {
    nn_encoder *encoder = NULL;
    assert_ok(nn_encoder_create(&encoder));
    json_t *names = json_array();
    json_t *records = json_pack("[[][][][]]");
    for (size_t i = 0; i < COUNT(columns); i++) {
        if (columns[i].role) {
            assert_ok(nn_encoder_set_role(encoder, columns[i].name, columns[i].role));
        }
        if (columns[i].shown[0]) {
            json_array_append_new(names, json_string(columns[i].name));
            for (size_t row = 0; row < COUNT(columns[i].shown); row++) {
                json_array_append_new(json_array_get(records, row),
                                      json_string(columns[i].shown[row]));
            }
        }
    }
    nn_table *table = make_table();
    nn_dataset *data = NULL;
    assert_ok(nn_encoder_learn(encoder, table));
    assert_ok(nn_encoder_consume(encoder, table, NN_ENCODE_WITH_TARGETS, &data));
    train_and_save(data, wanted->spec, path);
    nn_encoder_destroy(encoder);
    return json_pack("{soso}", "names", names, "records", records);
}

static json_t *make_text_model(const recipe *wanted, const char *path) {
    static const char *const texts[] = {"A cat, a hat!", "a caf\u00e9", "The cat", "The hat, too"};
    static const char *const labels[] = {"long", "short", "short", "long"};
    bool writes = wanted->unit == NN_UNIT_CHARACTERS;
    nn_vocabulary *vocabulary = NULL;
    nn_dataset *data = NULL;
    assert_ok(nn_vocabulary_learn(texts, COUNT(texts), wanted->unit, 1, 6, &vocabulary));
    assert_ok(nn_vocabulary_encode(vocabulary, texts, COUNT(texts),
                                   writes ? NN_LABELS_NEXT_TOKENS : NN_LABELS_NONE, &data));
    assert_ok(writes ? NN_OK : nn_dataset_set_label_names(data, labels, COUNT(labels)));
    train_and_save(data, wanted->spec, path);
    nn_vocabulary_destroy(vocabulary);
    return json_pack("{s[sss]}", "texts", "CAFE\u0301", "a  dog,a cat and a hat", "");
}

#define HIDDEN "input(3) dense(4) tanh "
/* A first layer that is dense is solved in variables that depend on the CPU's rounding. */
#define SOLVED "input(3) tanh dense(3) softmax"

static const recipe recipes[] = {
    {"dense", make_model,
     "input(3) waves(2, columns=2) dense(17) relu dropout(0.25) dense(4, bias=false) "
     "leaky_relu(0.2) "
     "dense(4) elu(0.5) gelu gelu(tanh) silu softplus tanh dense(3) softmax",
     .constant = true},
    {"blocks", make_model,
     "input(5) parallel(columns(3) embedding(2, count=5) dot, columns(from=3)) dense(4) batch_norm "
     "residual(layer_norm dense(4) tanh) residual(dense(3), dense(3)) "
     "parallel(identity, residual(dense(3) sigmoid)) dense(1)",
     .ids = true},
    {"image", make_model,
     "input(6x5x2) shift(1) flip conv2d(3, kernel=3x2, padding=same) batch_norm relu "
     "max_pool(2, stride=1) conv2d(2, kernel=2, stride=1x2, padding=1, dilation=2x1) "
     "avg_pool(2, stride=1, padding=1) parallel(flatten, global_max_pool, global_avg_pool) "
     "dense(1) sigmoid"},
    {"sequence", make_model,
     "input(12) reshape(6x2, order=channels) conv1d(4, kernel=2, dilation=2) positions "
     "attention(2) max_pool(2, stride=1) lstm(3, output=all) "
     "parallel(gru(2), lstm(2), avg_pool flatten) dense(3) sigmoid"},
    {"graph", make_model,
     "input(6x2) conv1d(4, padding=causal) as(skip) dense(4) relu6 reuse(2) "
     "multiply(hardswish, from(skip)) gru(2, bidirectional=true) dense(3) softmax output(class)"},
    {"decoder", make_model,
     "input(2x2x2) conv_transpose2d(4, kernel=3x2, stride=2, padding=1, output_padding=0x1) "
     "group_norm(2) prelu(true) conv2d(6, kernel=2, groups=2) upsample(mode=bilinear) prelu "
     "conv2d(6, groups=6) upsample(1x2) flatten dense(1)"},
    {"multilabel", make_model, "input(3) dense(4) tanh dense(3) sigmoid", .multilabel = true},
    {"table", make_table_model, "dense(3) tanh dense softmax"},
    {"words", make_text_model, "input(6, padding=0) embedding(3, count=11) gru(3) dense(1) sigmoid",
     .unit = NN_UNIT_WORDS},
    {"characters", make_text_model,
     "input(6, padding=0) embedding(4, count=14) positions residual(layer_norm attention(2, "
     "causal=true)) "
     "dense(14) softmax",
     .unit = NN_UNIT_CHARACTERS},

    /* Twelve rows in threes: step 14 is in the middle of the fourth epoch. */
    {"adam", make_checkpoint, HIDDEN "dense(3) softmax",
     "epochs=6, batch=3, validation=0.25, patience=0, optimizer=adam(lr=0.05, schedule=cosine)",
     14},
    {"adamw", make_checkpoint, HIDDEN "dense(1) sigmoid",
     "epochs=6, batch=3, validation=0.25, patience=0, loss=cross_entropy(label_smoothing=0.1), "
     "optimizer=adamw(lr=0.05, schedule=linear(warmup=2))",
     14, .weighted = true, .after_run = true},
    {"sgd", make_checkpoint, HIDDEN "batch_norm residual(dense(4) tanh) dense(1)",
     "epochs=3, batch=4, accumulate=2, validation=0, loss=huber, "
     "optimizer=sgd(lr=0.05, momentum=0.9, nesterov=true, schedule=step)",
     3},
    {"rmsprop", make_checkpoint, HIDDEN "dense(1)",
     "epochs=3, batch=4, validation=0, loss=mae, optimizer=rmsprop(momentum=0.5)", 6},
    {"adagrad", make_checkpoint, "input(3) embedding(2, count=5) flatten dense(1)",
     "epochs=3, batch=4, validation=0, optimizer=adagrad(lr=0.1)", 6, .ids = true},
    {"gd", make_checkpoint, SOLVED, "epochs=6, optimizer=gd(lr=0.5)", 3},
    {"cg", make_checkpoint, SOLVED, "epochs=5, optimizer=cg(l2=0.01)", 3},
    {"bfgs", make_checkpoint, SOLVED, "epochs=5, optimizer=bfgs(l2=0.01)", 3},
    {"lbfgs", make_checkpoint, SOLVED, "epochs=5, optimizer=lbfgs(l2=0.01, memory=2)", 3},
    {"lbfgs_linear", make_checkpoint, "input(3) dense(3) softmax",
     "optimizer=lbfgs(l2=0.1, memory=2, tolerance=1e-12)", 2, .restarts = true},
};

static void add_missing_file(const recipe *entry) {
    char path[64];
    char record_path[64];
    snprintf(path, sizeof path, "%s.safetensors", entry->name);
    snprintf(record_path, sizeof record_path, "%s.json", entry->name);
    char earlier_path[80];
    snprintf(earlier_path, sizeof earlier_path, "../format1/%s", path);
    if (access(earlier_path, F_OK) == 0 || access(path, F_OK) == 0 ||
        access(record_path, F_OK) == 0) {
        return;
    }
    printf("adding %s\n", path);
    json_t *given = entry->make(entry, path);
    json_t *record = json_pack("{soso}", "given", given, "seen", observe(path, given));
    assert_int_equal(json_dump_file(record, record_path, JSON_REAL_PRECISION(7)), 0);
    json_decref(record);
}

/* A kind of layer that no recipe has gets a file of its own, from its case in layer_kinds. Returns
 * false if it has none there either. */
static bool add_missing_kind(const char *kind) {
    for (size_t i = 0; i < COUNT(recipes); i++) {
        if (spec_has_kind(recipes[i].spec, kind)) {
            return true;
        }
    }
    for (size_t i = 0; i < LAYER_KINDS; i++) {
        if (spec_has_kind(layer_kinds[i], kind)) {
            add_missing_file(&(recipe){kind, make_model, layer_kinds[i]});
            return true;
        }
    }
    return false;
}

static void add_missing_files(void **) {
    for (size_t i = 0; i < COUNT(recipes); i++) {
        add_missing_file(&recipes[i]);
    }
    assert_every_kind("layer", add_missing_kind);
}

int main(int count, char **arguments) {
    if (count != 2 || chdir(arguments[1]) != 0) {
        fputs("usage: make_files FOLDER\n", stderr);
        return 2;
    }
    /* The helpers report their failures through cmocka. */
    const struct CMUnitTest jobs[] = {cmocka_unit_test(add_missing_files)};
    return cmocka_run_group_tests(jobs, NULL, NULL);
}
