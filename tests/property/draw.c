#include "draw.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "train/kinds.h"

enum {
    IDS = 7,
    MOST_VALUES = 3000, /* in a row of any layer */
    MOST_WEIGHTS = 30000,
    DEEPEST = 2
};

static char catalog[1 << 16];
static const char *kinds[128]; /* of layers */
static size_t kind_count;
static text current;

void add_text(text *to, const char *format, ...) {
    size_t used = strlen(to->of);
    va_list values;
    va_start(values, format);
    int added = vsnprintf(to->of + used, TEXT_BYTES - used, format, values);
    va_end(values);
    assert_in_range(added, 0, TEXT_BYTES - used - 1);
}

bool one_in(example *drawn, size_t count) {
    return random_size(&drawn->seed, 1, count) == 1;
}

bool succeeds(nn_status status) {
    assert_true(!status || strlen(nn_last_error()) > 10);
    (void)nn_set_last_error(status, "");
    return !status;
}

static void list_kinds(void) {
    const char *mark = "\"family\":\"layer\",\"kind\":\"";
    size_t size;
    assert_ok(nn_catalog(catalog, sizeof catalog, &size));
    kind_count = 0;
    for (char *at = catalog; kind_count < COUNT(kinds) && (at = strstr(at, mark));) {
        at += strlen(mark);
        kinds[kind_count] = at;
        at += strcspn(at, "\"");
        *at++ = '\0';
        kind_count += strcmp(kinds[kind_count], "output") != 0; /* no layer could follow it */
    }
    assert_in_range(kind_count, 20, COUNT(kinds) - 1);
}

static size_t draw_width(example *drawn) {
    static const size_t widths[] = {1, 2, 3, 4, 5, 8, 15, 16, 16, 17, 24, 33, 65};
    return PICK(drawn, widths);
}

/* In a form, W stands for a width, D for 1 to 3, Z for 0 to 2, B for a truth value, and C and V
 * for the channels and the values that the layer is given. */
static void fill_in(example *drawn, const char *form, const nn_model *before, text *to) {
    size_t last = nn_model_layers(before) - 1;
    for (; *form; form++) {
        if (*form == 'W') {
            add_text(to, "%zu", draw_width(drawn));
        } else if (*form == 'D' || *form == 'Z') {
            add_text(to, "%zu", random_size(&drawn->seed, 0, 2) + (*form == 'D'));
        } else if (*form == 'B') {
            add_text(to, "%s", one_in(drawn, 2) ? "true" : "false");
        } else if (*form == 'C') {
            add_text(to, "%zu",
                     nn_model_layer_size(before, last, nn_model_layer_rank(before, last) - 1));
        } else if (*form == 'V') {
            add_text(to, "%zu", nn_model_layer_outputs(before, last));
        } else {
            add_text(to, "%c", *form);
        }
    }
}

/* The model of a spec whose `depth` last blocks are still open; NULL if it is refused or large. */
static nn_model *try_spec(text spec, int depth) {
    add_text(&spec, "%.*s", depth, "))))");
    nn_model *model;
    bool small = succeeds(nn_model_create(spec.of, 1, &model));
    for (size_t i = 0; i < nn_model_layers(model); i++) {
        small &= nn_model_layer_outputs(model, i) <= MOST_VALUES &&
                 nn_model_layer_weights(model, i) <= MOST_WEIGHTS;
    }
    if (!small) {
        nn_model_destroy(model);
    }
    return small ? model : NULL;
}

static void grow(example *drawn, text *spec, int depth, size_t layers);

/* Each branch is grown on its own, after what stands before the block. */
static void add_block(example *drawn, text *spec, int depth, const nn_model *before) {
    bool residual = one_in(drawn, 2);
    text front = *spec;
    add_text(&front, " parallel(");
    add_text(spec, residual ? " residual(" : " parallel(");
    for (size_t left = random_size(&drawn->seed, 1, residual ? 2 : 3); left > 0; left--) {
        text branch = front;
        grow(drawn, &branch, depth + 1, random_size(&drawn->seed, 1, 3));
        add_text(spec, "%s", branch.of + strlen(front.of));
        fill_in(drawn, residual && one_in(drawn, 2) ? " dense(C)" : "", before, spec);
        add_text(spec, left > 1 ? "," : ")");
    }
}

static void add_layer(example *drawn, text *spec, int depth, const nn_model *before) {
    static const char *const forms[] = {
        "dense(W, bias=B)",
        "dense(W)",
        "conv1d(W, kernel=D, stride=D, padding=Z, dilation=D)",
        "conv1d(W, kernel=D, padding=same, bias=B)",
        "conv2d(W, kernel=DxD, stride=DxD, padding=ZxZ, dilation=DxD)",
        "conv2d(W, padding=same, dilation=DxD, bias=B)",
        "conv2d(17, padding=Z)",
        "max_pool(D, stride=D, padding=Z)",
        "avg_pool(D, stride=D, padding=Z)",
        "lstm(W, output=all)",
        "lstm(W)",
        "gru(W, output=all)",
        "gru(W)",
        "attention(D, causal=B)",
        "embedding(W, count=7)",
        "columns(D, from=Z)",
        "columns(D) embedding(W, count=7) flatten",
        "dense(12) reshape(4x3)",
        "flatten dense(42) reshape(7x6x1, order=channels)",
        "reshape(Vx1)",
        "batch_norm",
        "dropout(0.D)",
        "waves(D)",
        "waves(D, columns=D, highest=W)",
        "shift(Z) flip(up_down)",
        "flatten(positions)",
        "batch_norm(momentum=0.D, eps=0.D)",
        "layer_norm(eps=0.0D)",
        "positions(0.D)",
        "leaky_relu(0.D) dense(W, init=lecun) elu(D)",
        "dense(W, init=he) gelu(approximate=tanh)",
        "relu",
        "conv1d(W, kernel=D, padding=causal, dilation=D)",
        "lstm(W, output=all, bidirectional=true)",
        "gru(W, bidirectional=true)",
        "conv_transpose2d(W, stride=2, padding=1, output_padding=1)",
        "dense(6) conv1d(12, kernel=D, padding=causal, groups=3)",
        "dense(6) conv2d(6, kernel=D, padding=same, groups=6)",
        "multiply(dense(5) sigmoid, dense(5))",
    };
    add_text(spec, " ");
    if (depth < DEEPEST && one_in(drawn, 7)) {
        add_block(drawn, spec, depth, before);
    } else if (one_in(drawn, 2)) {
        add_text(spec, "%s", kinds[random_size(&drawn->seed, 0, kind_count - 1)]);
    } else {
        fill_in(drawn, PICK(drawn, forms), before, spec);
    }
}

/* The library itself says which layers fit. */
static void grow(example *drawn, text *spec, int depth, size_t layers) {
    text probe = *spec;
    add_text(&probe, " identity");
    nn_model *before = try_spec(probe, depth);
    for (size_t tries = 0; layers > 0 && tries < 60 && strlen(spec->of) < 1000; tries++) {
        text longer = *spec;
        add_layer(drawn, &longer, depth, before);
        nn_model *model = try_spec(longer, depth);
        if (model) {
            nn_model_destroy(before);
            before = model;
            *spec = longer;
            layers--;
        }
    }
    nn_model_destroy(before);
}

/* Yields whether the rows are sequences. */
static bool draw_input(example *drawn) {
    size_t steps = random_size(&drawn->seed, 1, one_in(drawn, 8) ? 70 : 12);
    size_t channels = draw_width(drawn) % 32;
    switch (random_size(&drawn->seed, 0, 4)) {
    case 0:
        add_text(&drawn->spec, "input(%zu)", draw_width(drawn));
        return false;
    case 1:
        add_text(&drawn->spec, "input(%zu) embedding(%zu, count=%d)", steps, channels, IDS);
        return true;
    case 2:
        add_text(&drawn->spec, "input(%zux%zu)", steps, channels);
        return true;
    default:
        add_text(&drawn->spec, "input(%zux%zux%zu)", steps % 12 + 1,
                 random_size(&drawn->seed, 1, 10), channels);
        return false;
    }
}

static float draw_value(example *drawn) {
    return strstr(drawn->spec.of, "embedding") ? (float)random_size(&drawn->seed, 0, IDS - 1)
                                               : (float)random_between(&drawn->seed, -2, 3);
}

void redraw_padding(example *drawn) {
    for (size_t row = 0; drawn->steps && row < drawn->rows; row++) {
        size_t real = drawn->lengths[row] * (drawn->columns / drawn->steps);
        for (size_t i = real; i < drawn->columns; i++) {
            drawn->inputs[row * drawn->columns + i] =
                (float)random_between(&drawn->seed, -1e4, 1e4);
        }
    }
}

static void draw_rows(example *drawn, bool padded) {
    const nn_model *model = drawn->model;
    size_t last = nn_model_layers(model) - 1;
    drawn->rows = random_size(&drawn->seed, 1, one_in(drawn, 4) ? MOST_ROWS : 12);
    drawn->columns = nn_model_inputs(model);
    drawn->outputs = nn_model_outputs(model);
    drawn->positions =
        drawn->outputs / nn_model_layer_size(model, last, nn_model_layer_rank(model, last) - 1);
    drawn->steps = padded ? nn_model_layer_size(model, NN_INPUT_LAYER, 0) : 0;
    drawn->inputs = random_floats(&drawn->seed, drawn->rows * drawn->columns);
    drawn->targets = random_floats(&drawn->seed, drawn->rows * drawn->outputs);
    for (size_t i = 0; i < drawn->rows * drawn->columns; i++) {
        drawn->inputs[i] = draw_value(drawn);
    }
    for (size_t row = 0; padded && row < drawn->rows; row++) {
        drawn->lengths[row] = random_size(&drawn->seed, 1, drawn->steps);
    }
    size_t classes = nn_model_classes(model);
    drawn->labels = classes ? calloc(drawn->rows * drawn->positions, sizeof(int32_t)) : NULL;
    for (size_t i = 0; drawn->labels && i < drawn->rows * drawn->positions; i++) {
        drawn->labels[i] = (int32_t)random_size(&drawn->seed, 0, classes - 1);
    }
}

static void draw_example(example *drawn) {
    static const char *const heads[] = {"", "dense(2)", "dense(3) softmax", "dense(1) sigmoid",
                                        "flatten dense(4) softmax"};
    bool sequences = draw_input(drawn);
    grow(drawn, &drawn->spec, 0, random_size(&drawn->seed, 1, 6));
    add_text(&drawn->spec, " %s", PICK(drawn, heads));
    assert_ok(nn_model_create(drawn->spec.of, drawn->seed, &drawn->model));
    draw_rows(drawn, sequences && !one_in(drawn, 3));
    bool weighted = one_in(drawn, 4);
    for (size_t row = 0; weighted && row < drawn->rows; row++) {
        drawn->weights[row] = (float)random_size(&drawn->seed, row == 0, 3) / 2;
    }
}

nn_dataset *dataset_of(const example *drawn) {
    nn_dataset *data;
    size_t rows = drawn->rows;
    assert_ok(
        nn_dataset_create(drawn->inputs, NN_F32, rows, drawn->columns, drawn->columns, &data));
    assert_ok(drawn->labels
                  ? nn_dataset_set_position_labels(data, drawn->labels, rows, drawn->positions)
                  : nn_dataset_set_targets(data, drawn->targets, NN_F32, rows, drawn->outputs,
                                           drawn->outputs));
    assert_ok(drawn->steps ? nn_dataset_set_lengths(data, drawn->lengths, rows) : NN_OK);
    assert_ok(drawn->weights[0] > 0 ? nn_dataset_set_row_weights(data, drawn->weights, rows)
                                    : NN_OK);
    return data;
}

text draw_fit_options(example *drawn) {
    text options = {""};
    bool solves = one_in(drawn, 5);
    if (solves || !one_in(drawn, 4)) {
        size_t first = solves ? STEPPING_OPTIMIZERS : 0;
        size_t end = solves ? OPTIMIZER_KINDS : STEPPING_OPTIMIZERS;
        add_text(&options, "optimizer=%s,",
                 optimizer_kinds[random_size(&drawn->seed, first, end - 1)]);
    }
    if (!solves) {
        add_text(&options, "batch=%zu,",
                 random_size(&drawn->seed, drawn->rows / 4, drawn->rows + 1));
        add_text(&options, "accumulate=%d,", 1 + one_in(drawn, 3));
    }
    if (one_in(drawn, 2)) {
        bool suits = drawn->labels && !one_in(drawn, 4);
        add_text(&options, "loss=%s,",
                 suits ? loss_kinds[LOSS_KINDS - 1] : PICK(drawn, loss_kinds));
    }
    static const char *const others[] = {"shuffle=false,", "scale=none,", "seed=5,", "patience=1,"};
    for (size_t i = 0; i < COUNT(others); i++) {
        add_text(&options, "%s", one_in(drawn, 5) ? others[i] : "");
    }
    add_text(&options, "epochs=2, progress_every=1, validation=%s", one_in(drawn, 3) ? "0.3" : "0");
    return options;
}

static size_t setting(const char *name, size_t usual) {
    const char *value = getenv(name);
    return value ? strtoul(value, NULL, 10) : usual;
}

static void run_cases(size_t usual, bool models, void (*check)(example *drawn)) {
    size_t first = setting("ORIGANN_FIRST_CASE", 0);
    for (size_t number = first, end = first + setting("ORIGANN_CASES", usual); number < end;
         number++) {
        example drawn = {number * 0x9E3779B97F4A7C15U + 1};
        current = (text){""};
        add_text(&current, "case %zu", number);
        if (models) {
            draw_example(&drawn);
        }
        add_text(&current, ": %s", drawn.spec.of);
        if (getenv("ORIGANN_CASES")) { /* a sanitizer's report would not name it */
            print_message("%s\n", current.of);
        }
        check(&drawn);
        nn_model_destroy(drawn.model);
        free(drawn.inputs);
        free(drawn.targets);
        free(drawn.labels);
    }
    current = (text){""};
}

void for_cases(size_t usual, void (*check)(example *drawn)) {
    list_kinds();
    run_cases(usual, true, check);
}

void for_seeds(size_t usual, void (*check)(example *drawn)) {
    run_cases(usual, false, check);
}

int name_failed_case(void **state) {
    (void)state;
    if (*current.of) {
        print_error("%s\n", current.of);
    }
    return 0;
}
