/* Every loss against the reference and its finite differences. */
#include <stdio.h>

#include "catalog.h"
#include "gradient_check.h"
#include "reference.h"
#include "support/support.h"

/* Runs a case at several sizes, on models whose last layer is `last`. */
static void check_sizes(gradient_case test, const char *last, bool one_output, uint64_t *seed) {
    static const struct {
        size_t fewest_outputs, most_outputs, fewest_rows, most_rows;
    } sizes[] = {
        {2, 2, 1, 1},   {3, 9, 2, 2},     {15, 35, 3, 19},
        {65, 90, 1, 1}, {257, 300, 3, 7}, {2, 7, 257, 400},
    };
    for (size_t i = 0; i < COUNT(sizes); i++) {
        size_t inputs = random_size(seed, 1, 9);
        size_t outputs = random_size(seed, sizes[i].fewest_outputs, sizes[i].most_outputs);
        char spec[64];
        (void)snprintf(spec, sizeof spec, "input(%zu) dense(%zu) %s", inputs,
                       one_output ? 1 : outputs, last);
        test.layers = spec;
        test.rows = random_size(seed, sizes[i].fewest_rows, sizes[i].most_rows);
        check_gradients(test, seed);
    }
}

static void check_last_layers(gradient_case test, bool probabilities, uint64_t *seed) {
    check_sizes(test, "softmax", false, seed);
    check_sizes(test, "sigmoid", true, seed);
    /* Independent yes/no targets are no distribution over the classes. */
    if (!test.class_weights || test.source == FROM_LABELS) {
        check_sizes(test, "sigmoid", false, seed);
    }
    if (!probabilities && !test.class_weights && test.source == FROM_TARGETS) {
        check_sizes(test, "", true, seed);
        check_sizes(test, "", false, seed);
        check_sizes(test, "softplus", false, seed);
    }
}

static void check_every_loss(gradient_case test, uint64_t seed) {
    for (const reference_loss *loss = reference_losses; loss->kind; loss++) {
        assert_non_null(loss->examples[0]);
        for (size_t i = 0; i < REFERENCE_EXAMPLES && loss->examples[i]; i++) {
            test.loss = loss->examples[i];
            check_last_layers(test, loss->probabilities, &seed);
        }
    }
}

static bool has_reference(const char *kind) {
    return find_reference_loss(kind) != NULL;
}

static void every_loss_in_the_catalog_has_a_reference(void **state) {
    (void)state;
    assert_every_kind("loss", has_reference);
}

static void losses_are_right_on_targets(void **state) {
    (void)state;
    check_every_loss((gradient_case){.source = FROM_TARGETS}, 1);
}

static void losses_are_right_on_labels(void **state) {
    (void)state;
    check_every_loss((gradient_case){.source = FROM_LABELS}, 2);
}

static void row_weights_give_the_weighted_mean(void **state) {
    (void)state;
    check_every_loss((gradient_case){.source = FROM_TARGETS, .row_weights = true}, 3);
    check_every_loss((gradient_case){.source = FROM_LABELS, .row_weights = true}, 4);
}

static void class_weights_multiply_row_weights(void **state) {
    (void)state;
    check_every_loss((gradient_case){.source = FROM_LABELS, .class_weights = true}, 5);
    check_every_loss(
        (gradient_case){.source = FROM_LABELS, .row_weights = true, .class_weights = true}, 6);
}

static void soft_targets_weigh_the_mean_of_their_class_weights(void **state) {
    (void)state;
    check_every_loss((gradient_case){.source = FROM_TARGETS, .class_weights = true}, 7);
}

static void scaling_gives_the_callers_loss_and_the_scaled_gradient(void **state) {
    (void)state;
    check_every_loss((gradient_case){.source = FROM_TARGETS, .scaled = true}, 8);
    check_every_loss((gradient_case){.source = FROM_TARGETS, .scaled = true, .row_weights = true},
                     9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_loss_in_the_catalog_has_a_reference),
        cmocka_unit_test(losses_are_right_on_targets),
        cmocka_unit_test(losses_are_right_on_labels),
        cmocka_unit_test(row_weights_give_the_weighted_mean),
        cmocka_unit_test(class_weights_multiply_row_weights),
        cmocka_unit_test(soft_targets_weigh_the_mean_of_their_class_weights),
        cmocka_unit_test(scaling_gives_the_callers_loss_and_the_scaled_gradient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
