/* Each layer on plain rows against finite differences, wherever it stands and whatever its size.
 * test_networks.c has the others, and fails for a kind that neither file covers. */
#include <stdio.h>

#include "gradient_check.h"
#include "reference.h"
#include "support/support.h"

typedef struct range {
    size_t low, high;
} range;

typedef struct shape {
    range inputs, hidden, outputs, rows;
} shape;

/* Sizes lie on both sides of a vector (16), a tile (64) and several tiles. */
static const shape shapes[] = {
    {{1, 1}, {2, 2}, {1, 1}, {1, 1}},        {{2, 7}, {3, 9}, {2, 5}, {1, 1}},
    {{2, 7}, {3, 9}, {1, 5}, {2, 2}},        {{9, 33}, {15, 35}, {3, 19}, {3, 17}},
    {{64, 64}, {64, 64}, {16, 16}, {4, 4}},  {{257, 300}, {65, 90}, {65, 70}, {1, 1}},
    {{65, 80}, {257, 300}, {2, 20}, {1, 1}}, {{257, 270}, {65, 70}, {1, 9}, {5, 9}},
    {{3, 20}, {257, 270}, {17, 20}, {2, 7}}, {{3, 9}, {5, 19}, {2, 5}, {257, 400}},
};

typedef enum position {
    AFTER_DENSE,
    FIRST,
    LAST,
    AFTER_ACTIVATION,
    AROUND_DROPOUT,
    ONLY_LAYER
} position;

static size_t pick(uint64_t *seed, range sizes) {
    return random_size(seed, sizes.low, sizes.high);
}

static void check_in_position(const char *layer, position place, const shape *sizes, bool scaled,
                              uint64_t *seed) {
    size_t inputs = pick(seed, sizes->inputs);
    size_t hidden = pick(seed, sizes->hidden);
    size_t outputs = pick(seed, sizes->outputs);
    char spec[256];
    if (place == ONLY_LAYER) {
        (void)snprintf(spec, sizeof spec, "input(%zu) %s", hidden, layer);
    } else if (place == FIRST) {
        (void)snprintf(spec, sizeof spec, "input(%zu) %s dense(%zu)", hidden, layer, outputs);
    } else if (place == LAST) {
        (void)snprintf(spec, sizeof spec, "input(%zu) dense(%zu) %s", inputs, hidden, layer);
    } else {
        const char *after = place == AROUND_DROPOUT ? "dropout(0.25)" : "";
        const char *before = place == AFTER_ACTIVATION ? "tanh" : after;
        (void)snprintf(spec, sizeof spec, "input(%zu) dense(%zu) %s %s %s dense(%zu)", inputs,
                       hidden, before, layer, after, outputs);
    }
    size_t rows = pick(seed, sizes->rows);
    check_gradients((gradient_case){spec, rows, FROM_OUTPUT_GRADIENT, .scaled = scaled}, seed);
}

static void check_every_layer(position place, bool scaled) {
    uint64_t seed = 2 * (uint64_t)place + scaled;
    for (const reference_layer *layer = reference_layers; layer->kind; layer++) {
        assert_non_null(layer->examples[0]);
        for (size_t i = 0; i < REFERENCE_EXAMPLES && layer->examples[i]; i++) {
            for (size_t size = 0; size < COUNT(shapes); size++) {
                check_in_position(layer->examples[i], place, &shapes[size], scaled, &seed);
            }
        }
    }
}

static void gradients_are_right_after_a_dense_layer(void **state) {
    (void)state;
    check_every_layer(AFTER_DENSE, false);
}

static void gradients_are_right_in_the_first_layer(void **state) {
    (void)state;
    check_every_layer(FIRST, false);
}

static void gradients_are_right_in_the_last_layer(void **state) {
    (void)state;
    check_every_layer(LAST, false);
}

static void gradients_are_right_after_an_activation(void **state) {
    (void)state;
    check_every_layer(AFTER_ACTIVATION, false);
}

static void gradients_are_right_between_dropouts(void **state) {
    (void)state;
    check_every_layer(AROUND_DROPOUT, false);
}

static void gradients_are_right_in_the_only_layer(void **state) {
    (void)state;
    check_every_layer(ONLY_LAYER, false);
}

static void gradients_are_in_the_callers_units_under_scaling(void **state) {
    (void)state;
    check_every_layer(FIRST, true);
    check_every_layer(LAST, true);
}

static void gradients_are_right_when_every_size_spans_several_tiles(void **state) {
    (void)state;
    uint64_t seed = 20;
    check_gradients((gradient_case){"input(263) dense(131) relu dropout(0.1) dense(67)", 259},
                    &seed);
    check_gradients((gradient_case){"input(70) dense(261) gelu dense(129) tanh", 65}, &seed);
}

static void a_supplied_logit_gradient_skips_the_last_layer(void **state) {
    (void)state;
    static const char *const specs[] = {
        "input(5) dense(7) relu dense(3) softmax", "input(5) dense(67) softmax",
        "input(5) dense(7) silu dense(1) sigmoid", "input(5) dense(67) sigmoid",
        "input(5) dense(4) tanh sigmoid",          "input(5) softmax",
    };
    uint64_t seed = 21;
    for (size_t i = 0; i < COUNT(specs); i++) {
        for (size_t rows = 1; rows < 100; rows *= 3) {
            check_gradients(
                (gradient_case){specs[i], rows, FROM_LOGIT_GRADIENT, .scaled = rows > 5}, &seed);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_are_right_after_a_dense_layer),
        cmocka_unit_test(gradients_are_right_in_the_first_layer),
        cmocka_unit_test(gradients_are_right_in_the_last_layer),
        cmocka_unit_test(gradients_are_right_after_an_activation),
        cmocka_unit_test(gradients_are_right_between_dropouts),
        cmocka_unit_test(gradients_are_right_in_the_only_layer),
        cmocka_unit_test(gradients_are_in_the_callers_units_under_scaling),
        cmocka_unit_test(gradients_are_right_when_every_size_spans_several_tiles),
        cmocka_unit_test(a_supplied_logit_gradient_skips_the_last_layer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
