/* Layers on images, sequences and ids against finite differences, on random shapes.
 *
 * In a pattern, <3-9> is a random size, <c:3-9> also names it for a later <c>, and [a|b] is either
 * text. A draw whose shapes do not fit is drawn again. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "attempt.h"
#include "catalog.h"
#include "fixture.h"
#include "network_check.h"
#include "reference.h"
#include "support/support.h"

typedef struct pattern {
    const char *text;
    size_t most_rows;
} pattern;

#define ANY "[relu|tanh|gelu|silu|elu|identity]"
#define SMOOTH "[tanh|gelu|sigmoid|softplus|identity]"
#define CELL "[lstm|gru]"
#define POOL "[max_pool|avg_pool]"
#define GLOBAL "[global_max_pool|global_avg_pool]"
#define EITHER "[true|false]"

static const pattern convolutions[] = {
    {"input(<1-9>x<1-9>x<1-5>) conv2d(<1-19>, kernel=<1-4>x<1-4>, stride=<1-3>x<1-3>, "
     "padding=<0-3>x<0-3>, dilation=<1-3>x<1-3>, bias=" EITHER ")",
     70},
    {"input(<2-7>x<2-7>x<1-19>) " SMOOTH " conv2d(<1-5>, kernel=<1-4>x<1-4>, padding=same, "
     "dilation=<1-2>) " ANY,
     20},
    {"input(<8-12>x<8-12>x1) conv2d(<1-5>, padding=<0-1>) " ANY " max_pool conv2d(<1-7>) " ANY
     " flatten dense(<1-5>) [softmax|identity]",
     70},
    {"input(<3-5>x<3-5>x<15-35>) conv2d(<60-70>, kernel=<1-2>) " SMOOTH " conv2d(<1-3>, kernel=2)",
     4},
    {"input(<24-30>x<24-30>x<1-3>) conv2d(<1-3>, kernel=<3-5>) tanh conv2d(1, stride=2)", 3},
    /* Wide enough for Winograd's method. */
    {"input(<8-13>x<8-13>x<16-19>) [tanh|] conv2d(<16-19>, padding=<0-2>x<0-2>, "
     "dilation=[1|1|1|2], bias=" EITHER ") " ANY,
     4},
    {"input(<1-3>x<1-3>x[64|256]) conv2d(<1-3>, kernel=<1-2>, padding=same)", 5},
    {"input(<1-20>x<1-19>) conv1d(<1-19>, kernel=<1-5>, stride=<1-3>, padding=<0-4>, "
     "dilation=<1-3>, bias=" EITHER ")",
     70},
    {"input(<4-20>x<1-5>) conv1d(<1-9>, kernel=<1-6>, padding=same, dilation=<1-2>) " ANY
     " conv1d(<1-5>, kernel=<1-4>, stride=<1-2>) [flatten|global_avg_pool] dense(2)",
     70},
};

static const pattern groupings[] = {
    {"input(<1-9>x<1-12>x<c:2-35>) [tanh|] conv2d(<c>, kernel=<1-4>x<1-4>, stride=<1-3>x<1-3>, "
     "padding=<0-3>x<0-5>, dilation=<1-3>x<1-3>, groups=<c>, bias=" EITHER ") " ANY,
     20},
    {"input(<12-16>x<12-16>x<c:40-64>) conv2d(<c>, padding=same, groups=<c>) " SMOOTH, 3},
    {"input(<1-7>x<1-7>x[6|12|96]) [tanh|] conv2d([2|3|6|18|48], kernel=<1-3>x<1-3>, "
     "stride=<1-2>, padding=<0-2>, dilation=<1-2>, groups=[2|3|6], bias=" EITHER ") " ANY,
     12},
    {"input(<9-14>x<9-14>x[2|34]) conv2d([34|136], kernel=<1-2>, groups=[2|17]) " SMOOTH, 3},
    {"input(<1-20>x[4|20]) conv1d([4|20], kernel=<1-5>, stride=<1-3>, "
     "padding=[causal|<0-3>|<0-3>, padding_end=<0-3>], dilation=<1-3>, groups=[1|2|4|20]) " ANY,
     70},
    {"input(<6-9>x<6-9>x[3|16]) conv2d([3|16], padding=[causal|<0-2>, padding_end=<0-2>x<0-2>])",
     4},
};

static const pattern enlargements[] = {
    {"input(<1-6>x<1-6>x<1-19>) [tanh|] conv_transpose2d(<1-19>, kernel=<1-4>x<1-4>, "
     "[stride=<1-3>x<1-3>, dilation=<1-2>|stride=<2-3>, output_padding=<0-1>x<0-1>|dilation=3, "
     "output_padding=2], padding=<0-2>x<0-2>, "
     "bias=" EITHER ") " ANY,
     20},
    {"input(<1-3>x<1-3>x[1|70]) conv_transpose2d([1|16|70], kernel=<1-2>, stride=2) " SMOOTH, 5},
    /* One image is divided among tasks. */
    {"input(<32-34>x<24-26>x<1-3>) conv_transpose2d(<1-3>, kernel=<2-6>, stride=2, "
     "padding=<0-1>) " SMOOTH,
     2},
    {"input(<1-5>x<1-5>x<1-19>) " ANY " upsample(<1-4>x<1-4>, mode=[nearest|bilinear]) " SMOOTH,
     12},
    {"input(<1-9>x<1-19>) upsample(<1-5>, mode=[nearest|bilinear]) [conv1d(3, padding=same)|" GLOBAL
     "|]",
     70},
};

static const pattern poolings[] = {
    {"input(<1-9>x<1-9>x<1-19>) " ANY " " POOL "(<2-4>x<2-4>, stride=<1-3>x<1-3>, "
     "padding=<0-1>x<0-1>)",
     12},
    {"input([2|4|5|6]x[2|4|6]x<1-35>) dense(<1-19>) " ANY " " POOL " " SMOOTH, 30},
    {"input(<2-20>x<1-19>) " ANY " " POOL "(<2-5>, stride=<1-4>, padding=<0-1>) " GLOBAL, 40},
    {"input(<1-9>x[|<1-4>x]<1-19>) dense(<1-35>) " ANY " " GLOBAL " dense(3)", 40},
};

static const pattern rearrangements[] = {
    {"input(<1-9>x[|<1-5>x]<1-19>) [identity|dense(7) tanh|] flatten([positions|channels|auto]) "
     "[dense(3)|]",
     70},
    {"input([60|6x10|3x4x5|20x3]) [tanh|] reshape([60|10x6|2x5x6|1x60|60x1|5x12x1], "
     "order=[positions|channels]) [dense(2)|flatten|tanh|]",
     70},
    {"input(<2-5>) dense(48) relu reshape(4x4x3, order=[positions|channels]) conv2d(2) flatten",
     70},
    {"input([|<1-5>x]<1-40>) [tanh|] columns(<1-19>, from=<0-19>) identity [dense(2)|]", 70},
    {"input(<2-7>x<2-7>x<1-3>) [dense(2)|] shift(<0-3>) flip([left_right|up_down]) "
     "[conv2d(2, kernel=2)|flatten|]",
     70},
    {"input(<3-7>x[|<3-7>x]<1-3>) [dropout(0.3)|] [flatten|dense(5) softmax|] dropout(0.3) "
     "dense(3)",
     70},
};

static const pattern norms[] = {
    {"input(<1-40>) [dense(19)|] batch_norm(eps=0.05) " ANY " [dense(3)|]", 70},
    {"input(<3-9>x[|<2-6>x]<1-19>) [dense(5)|] batch_norm(eps=0.05) " SMOOTH " " GLOBAL
     " batch_norm(eps=0.1)",
     70},
    {"input(<5-8>x<5-8>x2) conv2d(<3-9>) batch_norm relu [avg_pool|] conv2d(3, kernel=1) "
     "batch_norm(eps=0.01) [batch_norm(eps=0.1)|] flatten dense(2)",
     40},
    {"input([|<1-9>x]<1-40>) [dense(32)|] " SMOOTH " layer_norm(eps=0.02) " ANY " [dense(3)|]", 70},
    {"input([256|300]) layer_norm batch_norm(eps=0.1)", 20},
    {"input([|<1-9>x]<1-40>) [dense(32)|] rms_norm(eps=0.02) prelu(" EITHER ") [dense(3)|]", 70},
    {"input([|<1-9>x|<1-5>x<1-5>x][6|12|48]) [tanh|] group_norm([1|2|3|6], eps=0.05) " ANY, 40},
    {"input(<24-30>x<24-30>x4) group_norm(2) [tanh|]", 3},
};

static const pattern blocks[] = {
    {"input([|<1-5>x]<c:1-19>) multiply(dense(<c>) sigmoid, identity, [tanh|dense(<c>)]) " ANY, 70},
    {"input([|<1-5>x]<c:1-19>) [dense(<c>)|] residual(dense(<1-19>) " ANY " dense(<c>)) " ANY, 70},
    {"input(<c:2-9>) residual(" SMOOTH " residual(dense(<c>) residual(layer_norm(0.05)) tanh) "
     "dense(<d:1-19>), [batch_norm(eps=0.1)|] dense(<d>)) residual(dense(<d>)) [dense(2)|softmax|]",
     70},
    {"input([|<1-5>x]<3-19>) [dense(5) relu|] parallel(dense(<1-19>) " ANY ", identity, "
     "parallel(columns(2) tanh, residual(gelu)), columns(1, from=2)) [dense(3)|]",
     70},
    {"input(<3-6>x<3-6>x<c:1-5>) residual(conv2d(3, padding=same) batch_norm(eps=0.01) tanh "
     "conv2d(<c>, padding=same)) residual(conv2d(<d:1-5>, stride=2, padding=1), conv2d(<d>, "
     "kernel=1, stride=2)) parallel(flatten, " GLOBAL ")",
     20},
    {"input(<4-9>x<1-5>) parallel(conv1d(3, kernel=2) " GLOBAL ", " CELL "(3), flatten) dense(2)",
     70},
    {"input(<3-9>x<c:1-5>) parallel(conv1d(2, kernel=4, padding=same), residual(" CELL
     "(<c>, output=all))) " CELL "(2)",
     40},
};

static const pattern tables[] = {
    {"input([|<1-4>x]<3-19>) [dense(5)|] waves(<1-19>, columns=[auto|<1-3>]) [dense(2)|]", 30},
    {"input(<1-9>) embedding(<1-35>, count=<1-30>) [positions|] [flatten|global_avg_pool|]", 70},
    {"input(<2-6>) embedding(<1-35>, count=<1-30>) [dense(5)|] dot [dense(2)|]", 70},
    {"input(<2-7>x<1-19>) [positions|conv1d(3, padding=same)|] dot", 70},
    {"input(6) parallel(columns(2) embedding(<1-19>, count=5) dot, columns(1, from=2) "
     "embedding(<1-9>, count=9) [flatten|], columns(from=3) dense(4) tanh) dense(2)",
     70},
};

static const pattern recurrences[] = {
    {"input(<1-9>x<1-7>) " CELL "(<1-9>, output=[last|all]) [dense(2)|]", 70},
    {"input(<15-20>x<1-3>) [dense(2) tanh|] " CELL "(<1-5>, output=all) " CELL "(<1-5>)", 35},
    {"input(<2-4>x<15-35>) " CELL "([16|17|33|64], output=[last|all])", 3},
    {"input(<3-9>) embedding(<1-5>, count=7) [conv1d(3, stride=2)|] " CELL "(<2-7>) dense(3) "
     "softmax",
     70},
};

static const pattern attentions[] = {
    {"input(<1-9>x<1-12>) [positions|] attention(<1-4>, causal=" EITHER ") [tanh|]", 70},
    {"input(<15-20>x[17|32|36]) attention(<1-2>, causal=" EITHER ")", 3},
    {"input([64|65|81|130]x<2-4>) [dense(4)|] attention(<1-2>, causal=" EITHER ")", 3},
    {"input(<2-7>) embedding(6, count=9) positions residual(layer_norm(0.01) attention(<1-3>, "
     "causal=" EITHER ")) residual(layer_norm(0.01) dense(9) gelu dense(6)) [global_avg_pool|] "
     "dense(5) softmax",
     30},
};

typedef struct group {
    const pattern *patterns;
    size_t count;
} group;

#define GROUP(patterns) {patterns, COUNT(patterns)}

static group groups[] = {GROUP(convolutions), GROUP(poolings),   GROUP(rearrangements),
                         GROUP(norms),        GROUP(blocks),     GROUP(tables),
                         GROUP(recurrences),  GROUP(attentions), GROUP(groupings),
                         GROUP(enlargements)};

static size_t draws = 24;

/* Replaces the text from `start` to `end`, both included, by no longer a text. */
static void replace(char *start, const char *end, const char *text, size_t length) {
    memmove(start, text, length);
    memmove(start + length, end + 1, strlen(end + 1) + 1);
}

static void draw_choices(char *spec, uint64_t *seed) {
    for (char *start; (start = strrchr(spec, '['));) {
        const char *end = strchr(start, ']');
        const char *choice = start + 1;
        size_t seen = 1;
        for (const char *at = choice; at < end; at++) {
            choice = *at == '|' && random_size(seed, 0, seen++) == 0 ? at + 1 : choice;
        }
        replace(start, end, choice, strcspn(choice, "|]"));
    }
}

static void draw_sizes(char *spec, uint64_t *seed) {
    size_t named[128] = {0};
    for (char *start; (start = strchr(spec, '<'));) {
        size_t *size = &named[start[1] >= 'a' ? start[1] : 0];
        char *at = start + (start[1] >= 'a' ? 2 : 0);
        if (*at != '>') {
            size_t low = strtoul(at + 1, &at, 10);
            *size = random_size(seed, low, strtoul(at + 1, &at, 10));
        }
        char digits[24];
        replace(start, at, digits, (size_t)snprintf(digits, sizeof digits, "%zu", *size));
    }
}

static void check_pattern(const pattern *form, uint64_t seed) {
    for (size_t round = 0; round < draws; round++) {
        char spec[1024];
        int attempts = 0;
        do {
            assert_true(attempts++ < 200);
            (void)snprintf(spec, sizeof spec, "%s", form->text);
            draw_choices(spec, &seed);
            draw_sizes(spec, &seed);
        } while (attempt("model", spec) == NN_ERROR_SHAPE);
        size_t rows = round % 6 == 1 ? 1 : random_size(&seed, 2, form->most_rows);
        check_network((network_case){spec, rows, round % 2, round % 4 > 1 && round > 4}, &seed);
    }
}

static void check_group(void **state) {
    const group *own = *state;
    for (size_t i = 0; i < own->count; i++) {
        check_pattern(&own->patterns[i], 100 * (uint64_t)(own - groups) + i);
    }
}

/* A kind needs a pattern here, or else a case of its name in fixtures/make_layers.py. */
static bool has_case(const char *kind) {
    char path[128];
    (void)snprintf(path, sizeof path, "layers/%s.results", kind);
    if (access(fixture_path(path), F_OK) == 0) {
        return true;
    }
    /* tests/graph checks the gradients of the kinds that only connect values. */
    bool found = find_reference_layer(kind) || spec_is_structural(kind);
    for (const group *each = groups; each < groups + COUNT(groups); each++) {
        for (size_t i = 0; i < each->count; i++) {
            found = found || spec_has_kind(each->patterns[i].text, kind);
        }
    }
    return found;
}

static void every_layer_in_the_catalog_has_a_case(void **state) {
    (void)state;
    assert_every_kind("layer", has_case);
}

/* An argument asks for another number of draws of each pattern. */
int main(int count, char **arguments) {
    draws = count > 1 ? strtoul(arguments[1], NULL, 10) : draws;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layer_in_the_catalog_has_a_case),
        {"gradients_are_right_in_convolutions", check_group, .initial_state = groups},
        {"gradients_are_right_in_pooling", check_group, .initial_state = groups + 1},
        {"gradients_are_right_where_values_move", check_group, .initial_state = groups + 2},
        {"gradients_are_right_in_norms", check_group, .initial_state = groups + 3},
        {"gradients_are_right_in_nested_blocks", check_group, .initial_state = groups + 4},
        {"gradients_are_right_in_embeddings", check_group, .initial_state = groups + 5},
        {"gradients_are_right_in_recurrent_layers", check_group, .initial_state = groups + 6},
        {"gradients_are_right_in_attention", check_group, .initial_state = groups + 7},
        {"gradients_are_right_with_groups_and_uneven_padding", check_group,
         .initial_state = groups + 8},
        {"gradients_are_right_in_upsampling", check_group, .initial_state = groups + 9},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
