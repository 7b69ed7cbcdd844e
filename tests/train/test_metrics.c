/* Every metric against values worked out on paper. The models pass their inputs through, so each
 * test states the predictions themselves. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "data/fixtures.h"

/* Stands for the metric over all classes or outputs, in place of an index. */
#define WHOLE SIZE_MAX

/* Marks a metric that does not apply. */
#define UNDEFINED NAN

typedef struct expectation {
    const char *name;
    size_t index;
    double value;
} expectation;

typedef struct problem {
    const char *last_layer; /* "softmax", "sigmoid" or "" */
    size_t rows;
    size_t outputs;
    const float *predicted;
    const int32_t *labels;
    const float *targets;
    const float *weights;
    const char *options;
} problem;

static nn_metrics *evaluated(const problem *given) {
    char spec[64];
    size_t width = given->outputs;
    snprintf(spec, sizeof spec, "input(%zu) dense(%zu, bias=false) %s", width, width,
             given->last_layer);
    nn_model *model = fresh_model(spec);
    float identity[16] = {0};
    for (size_t i = 0; i < width; i++) {
        identity[i * width + i] = 1;
    }
    assert_ok(nn_model_set_parameter(model, "0.weight", identity, width * width));

    float inputs[32];
    nn_task task = nn_model_task(model);
    for (size_t i = 0; i < given->rows * width; i++) {
        float value = given->predicted[i];
        inputs[i] = task == NN_TASK_NUMBERS
                        ? value
                        : logf(task == NN_TASK_CLASS ? value : value / (1 - value));
    }
    nn_dataset *data = given->labels
                           ? labelled_data(inputs, given->rows, width, given->labels)
                           : numeric_data(inputs, given->rows, width, given->targets, width);
    if (given->weights) {
        assert_ok(nn_dataset_set_row_weights(data, given->weights, given->rows));
    }
    nn_metrics *metrics = NULL;
    assert_ok(nn_evaluate(model, data, given->options, &metrics));
    nn_dataset_destroy(data);
    nn_model_destroy(model);
    return metrics;
}

/* The list ends with a NULL name. */
static void assert_metrics(const problem *given, const expectation *list) {
    nn_metrics *metrics = evaluated(given);
    for (const expectation *wanted = list; wanted->name; wanted++) {
        double value = -1;
        nn_status status = wanted->index == WHOLE
                               ? nn_metrics_get(metrics, wanted->name, &value)
                               : nn_metrics_get_at(metrics, wanted->name, wanted->index, &value);
        bool right = isnan(wanted->value) ? status == NN_ERROR_UNDEFINED && value != 0
                                          : status == NN_OK && fabs(value - wanted->value) < 1e-6;
        if (!right) {
            fail_msg("%s at %d is %.9g, not %.9g (status %d: %s)", wanted->name, (int)wanted->index,
                     value, wanted->value, (int)status, status ? nn_last_error() : "");
        }
    }
    nn_metrics_destroy(metrics);
}

static void assert_confusion(const problem *given, const double *expected, size_t cells) {
    nn_metrics *metrics = evaluated(given);
    double counts[16];
    assert_fails(nn_metrics_get_confusion(metrics, counts, cells - 1), NN_ERROR_ARGUMENT, "");
    assert_ok(nn_metrics_get_confusion(metrics, counts, cells));
    assert_memory_equal(counts, expected, cells * sizeof *counts);
    nn_metrics_destroy(metrics);
}

/* The yeses are 0.9, 0.7 and 0.3, and the noes 0.7, 0.6, 0.3 and 0.1: two ties. */
static const float CHANCES[] = {0.9F, 0.7F, 0.7F, 0.6F, 0.3F, 0.3F, 0.1F};
static const int32_t ANSWERS[] = {1, 1, 0, 0, 1, 0, 0};

static void two_classes_are_scored_on_class_one_with_ties_as_halves(void **state) {
    (void)state;
    float pairs[14];
    float targets[7];
    for (size_t row = 0; row < 7; row++) {
        pairs[2 * row] = 1 - CHANCES[row];
        pairs[2 * row + 1] = CHANCES[row];
        targets[row] = (float)ANSWERS[row];
    }
    const problem forms[] = {{"sigmoid", 7, 1, CHANCES, ANSWERS},
                             {"softmax", 7, 2, pairs, ANSWERS},
                             {"sigmoid", 7, 1, CHANCES, .targets = targets}};
    const expectation expected[] = {
        {"rows", WHOLE, 7},
        {"loss", WHOLE, -log(0.9 * 0.7 * 0.3 * 0.4 * 0.3 * 0.7 * 0.9) / 7},
        {"accuracy", WHOLE, 4.0 / 7},
        {"precision", WHOLE, 2.0 / 4},
        {"recall", WHOLE, 2.0 / 3},
        {"f1", WHOLE, 4.0 / 7},
        {"roc_auc", WHOLE, (4 + 3.5 + 1.5) / 12},
        {"precision", 0, 2.0 / 3},
        {"recall", 0, 2.0 / 4},
        {"roc_auc", 0, 9.0 / 12},
        {"recall", 1, 2.0 / 3},
        {"rmse", WHOLE, UNDEFINED},
        {"mae", WHOLE, UNDEFINED},
        {"r2", 0, UNDEFINED},
        {NULL},
    };
    for (size_t i = 0; i < COUNT(forms); i++) {
        assert_metrics(&forms[i], expected);
        assert_confusion(&forms[i], (double[]){2, 2, 1, 2}, 4);
    }
}

static void rows_count_by_their_weights(void **state) {
    (void)state;
    const problem given = {"sigmoid", 7,       1,
                           CHANCES,   ANSWERS, .weights = (float[]){1, 2, 3, 0, 0.5F, 1, 1}};
    const expectation expected[] = {
        {"loss", WHOLE, -(2 * log(0.9) + 3 * log(0.7) + 3.5 * log(0.3)) / 8.5},
        {"accuracy", WHOLE, 5 / 8.5},
        {"precision", WHOLE, 3.0 / 6},
        {"recall", WHOLE, 3 / 3.5},
        {"f1", WHOLE, 6 / 9.5},
        {"roc_auc", WHOLE, (1 * 5 + 2 * 3.5 + 0.5 * 1.5) / (3.5 * 5)},
        {NULL},
    };
    assert_metrics(&given, expected);
    assert_confusion(&given, (double[]){2, 3, 0.5, 3}, 4);
}

static void one_score_for_all_rows_has_an_area_of_a_half(void **state) {
    (void)state;
    const problem given = {"sigmoid", 3, 1, (float[]){0.5F, 0.5F, 0.5F}, (int32_t[]){1, 0, 0}};
    assert_metrics(&given,
                   (expectation[]){{"roc_auc", WHOLE, 0.5}, {"accuracy", WHOLE, 1.0 / 3}, {NULL}});
}

/* The predicted classes are 0, 0, 1, 1, 2 and 2. Class 3 neither occurs nor is predicted. */
static void many_classes_are_averaged_over_those_that_occur(void **state) {
    (void)state;
    const float predicted[6][4] = {
        {0.70F, 0.15F, 0.10F, 0.05F}, {0.50F, 0.30F, 0.15F, 0.05F}, {0.30F, 0.60F, 0.05F, 0.05F},
        {0.10F, 0.50F, 0.35F, 0.05F}, {0.35F, 0.20F, 0.40F, 0.05F}, {0.05F, 0.10F, 0.80F, 0.05F},
    };
    const problem given = {"softmax", 6, 4, predicted[0], (int32_t[]){0, 0, 0, 1, 1, 2}};
    const expectation expected[] = {
        {"loss", WHOLE, -log(0.7 * 0.5 * 0.3 * 0.5 * 0.2 * 0.8) / 6},
        {"accuracy", WHOLE, 4.0 / 6},
        {"precision", WHOLE, (1 + 0.5 + 0.5) / 3},
        {"recall", WHOLE, (2.0 / 3 + 0.5 + 1) / 3},
        {"f1", WHOLE, (0.8 + 0.5 + 2.0 / 3) / 3},
        {"roc_auc", WHOLE, (8.0 / 9 + 5.0 / 8 + 1) / 3},
        {"precision", 2, 0.5},
        {"recall", 0, 2.0 / 3},
        {"f1", 0, 0.8},
        {"roc_auc", 1, 5.0 / 8},
        {"precision", 3, UNDEFINED},
        {"recall", 3, UNDEFINED},
        {"f1", 3, UNDEFINED},
        {"roc_auc", 3, UNDEFINED},
        {NULL},
    };
    assert_metrics(&given, expected);
    assert_confusion(&given, (double[]){2, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0}, 16);
}

static void several_yes_no_targets_are_separate_problems(void **state) {
    (void)state;
    const float predicted[] = {0.9F, 0.2F, 0.6F, 0.6F, 0.8F, 0.7F,
                               0.4F, 0.3F, 0.2F, 0.1F, 0.6F, 0.4F};
    const float targets[] = {1, 0, 1, 0, 1, 1, 1, 0, 0, 0, 0, 1};
    const problem given = {"sigmoid", 4, 3, predicted, .targets = targets};
    const expectation expected[] = {
        {"loss", WHOLE,
         -log(0.9 * 0.8 * 0.6 * 0.4 * 0.8 * 0.7 * 0.4 * 0.7 * 0.8 * 0.9 * 0.4 * 0.4) / 4},
        {"accuracy", WHOLE, 8.0 / 12},
        {"precision", WHOLE, (0.5 + 0.5 + 1) / 3},
        {"recall", WHOLE, (0.5 + 1 + 2.0 / 3) / 3},
        {"f1", WHOLE, (0.5 + 2.0 / 3 + 0.8) / 3},
        {"roc_auc", WHOLE, (0.75 + 1 + 1) / 3},
        {"roc_auc", 0, 0.75},
        {"f1", 2, 0.8},
        {NULL},
    };
    assert_metrics(&given, expected);
    nn_metrics *metrics = evaluated(&given);
    double counts[9];
    assert_fails(nn_metrics_get_confusion(metrics, counts, 9), NN_ERROR_UNDEFINED, "");
    nn_metrics_destroy(metrics);
}

static void soft_targets_give_their_cross_entropy(void **state) {
    (void)state;
    const float predicted[] = {0.8F, 0.2F, 0.4F, 0.6F};
    const float targets[] = {0.75F, 0.25F, 0.9F, 0.1F};
    double yeses = 0.75 * log(0.8) + 0.25 * log(0.2) + 0.9 * log(0.4) + 0.1 * log(0.6);
    assert_metrics(&(problem){"softmax", 2, 2, predicted, .targets = targets},
                   (expectation[]){{"loss", WHOLE, -yeses / 2}, {"accuracy", WHOLE, 0.5}, {NULL}});
    /* The noes mirror the yeses, since both rows add up to 1. */
    assert_metrics(&(problem){"sigmoid", 2, 2, predicted, .targets = targets},
                   (expectation[]){{"loss", WHOLE, -yeses}, {NULL}});
}

/* The errors are 1, 0, -2 in the first output and 0, 3, 0 in the second. */
static const float ESTIMATES[] = {2, 10, 2, 23, 4, 30};
static const float TRUTHS[] = {1, 10, 2, 20, 6, 30};

static void numbers_are_scored_whole_and_by_output(void **state) {
    (void)state;
    problem given = {"", 3, 2, ESTIMATES, .targets = TRUTHS};
    const expectation expected[] = {
        {"rows", WHOLE, 3},
        {"loss", WHOLE, 14.0 / 6},
        {"rmse", WHOLE, sqrt(14.0 / 6)},
        {"mae", WHOLE, 1},
        {"r2", WHOLE, 1 - (5.0 / 14 + 9.0 / 200) / 2},
        {"rmse", 0, sqrt(5.0 / 3)},
        {"mae", 1, 1},
        {"r2", 1, 1 - 9.0 / 200},
        {"accuracy", WHOLE, UNDEFINED},
        {"precision", WHOLE, UNDEFINED},
        {"recall", 0, UNDEFINED},
        {"f1", WHOLE, UNDEFINED},
        {"roc_auc", WHOLE, UNDEFINED},
        {NULL},
    };
    assert_metrics(&given, expected);
    given.options = "loss=huber(delta=2)";
    assert_metrics(&given, (expectation[]){{"loss", WHOLE, (0.5 + 2 + 4) / 6}, {NULL}});
}

/* The first output's weighted mean is 2.5, so its weighted squares add up to 17. */
static void numbers_count_by_their_weights(void **state) {
    (void)state;
    const problem given = {"", 3, 2, ESTIMATES, .targets = TRUTHS, .weights = (float[]){2, 1, 1}};
    const expectation expected[] = {
        {"loss", WHOLE, 15.0 / 8},
        {"rmse", 0, sqrt(6.0 / 4)},
        {"mae", WHOLE, 7.0 / 8},
        {"r2", 0, 1 - 6.0 / 17},
        {NULL},
    };
    assert_metrics(&given, expected);
}

static void a_metric_that_the_data_cannot_give_is_an_error(void **state) {
    (void)state;
    const float low[] = {0.1F, 0.2F, 0.3F};
    assert_metrics(&(problem){"", 3, 1, low, .targets = (float[]){0.1F, 0.1F, 0.1F}},
                   (expectation[]){{"r2", WHOLE, UNDEFINED}, {"mae", WHOLE, 0.1}, {NULL}});
    assert_metrics(&(problem){"sigmoid", 3, 1, low, (int32_t[]){0, 0, 0}},
                   (expectation[]){{"roc_auc", WHOLE, UNDEFINED},
                                   {"recall", WHOLE, UNDEFINED},
                                   {"f1", WHOLE, UNDEFINED},
                                   {"accuracy", WHOLE, 1},
                                   {NULL}});
    assert_metrics(&(problem){"sigmoid", 3, 1, low, (int32_t[]){0, 1, 0}},
                   (expectation[]){{"precision", WHOLE, UNDEFINED}, {"recall", WHOLE, 0}, {NULL}});
}

static void an_unknown_metric_or_index_is_an_error(void **state) {
    (void)state;
    nn_metrics *metrics = evaluated(&(problem){"", 3, 2, ESTIMATES, .targets = TRUTHS});
    double values[4];
    assert_fails(nn_metrics_get(metrics, "rmsd", values), NN_ERROR_ARGUMENT, "rmsd");
    assert_fails(nn_metrics_get_at(metrics, "rmse", 2, values), NN_ERROR_ARGUMENT, "");
    assert_fails(nn_metrics_get_confusion(metrics, values, 4), NN_ERROR_UNDEFINED, "");
    nn_metrics_destroy(metrics);
}

/* The definition: every pair of a positive and a negative row, by the product of their weights. */
static double count_pairwise_auc(const sample *rows, const float *weights, const float *scores,
                                 size_t class_count, size_t class) {
    double concordant_weight = 0;
    double pair_weight = 0;
    for (size_t i = 0; i < rows->rows; i++) {
        for (size_t k = 0; (size_t)rows->labels[i] == class && k < rows->rows; k++) {
            float positive = scores[i * class_count + class];
            float negative = scores[k * class_count + class];
            double weight = (size_t)rows->labels[k] == class ? 0 : weights[i] * weights[k];
            concordant_weight += weight * (positive == negative ? 0.5 : positive > negative);
            pair_weight += weight;
        }
    }
    return concordant_weight / pair_weight;
}

static void assert_auc_matches_pairwise_count(size_t row_count, size_t class_count) {
    /* One input with 129 distinct values gives many ties. */
    sample rows = sample_of_classes(3, row_count, 1, 1);
    uint64_t seed = 5;
    float *weights = random_floats(&seed, row_count);
    for (size_t i = 0; i < row_count; i++) {
        rows.labels[i] = (int32_t)(i % class_count);
        weights[i] = (float)random_size(&seed, i < class_count, 3);
    }
    assert_ok(nn_dataset_set_labels(rows.data, rows.labels, row_count));
    assert_ok(nn_dataset_set_row_weights(rows.data, weights, row_count));
    char spec[64];
    snprintf(spec, sizeof spec, "input(1) dense(%zu) softmax", class_count);
    nn_model *model = fresh_model(spec);
    float *scores = predictions(model, &rows);
    nn_metrics *metrics = nullptr;
    assert_ok(nn_evaluate(model, rows.data, nullptr, &metrics));
    double mean = 0;
    double actual;
    for (size_t class = 0; class < class_count; class++) {
        double expected = count_pairwise_auc(&rows, weights, scores, class_count, class);
        assert_ok(nn_metrics_get_at(metrics, "roc_auc", class, &actual));
        assert_close(actual, expected, 1e-9);
        mean += expected / (double)class_count;
    }
    assert_ok(nn_metrics_get(metrics, "roc_auc", &actual));
    assert_close(actual, mean, 1e-9);
    nn_metrics_destroy(metrics);
    free(scores);
    free(weights);
    nn_model_destroy(model);
    sample_free(&rows);
}

static void roc_auc_equals_a_weighted_count_of_all_pairs(void **) {
    assert_auc_matches_pairwise_count(600, 3);
    assert_auc_matches_pairwise_count(600, 70);
    assert_auc_matches_pairwise_count(3000, 1500); /* too many scores to keep */
}

static int count_down(void *remaining) {
    return --*(int *)remaining == 0;
}

static void an_evaluation_is_cancelled_between_batches(void **) {
    sample rows = sample_of_classes(1, 5000, 4, 3);
    nn_model *model = fresh_model("input(4) dense(3) softmax");
    nn_metrics *metrics = nullptr;
    int remaining = 2;
    assert_fails(
        nn_evaluate_cancellable(model, rows.data, nullptr, count_down, &remaining, &metrics),
        NN_ERROR_STATE, "cancelled");
    assert_true(remaining == 0 && !metrics);
    assert_ok(nn_evaluate_cancellable(model, rows.data, nullptr, count_down, &remaining, &metrics));
    nn_metrics_destroy(metrics);
    nn_model_destroy(model);
    sample_free(&rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_classes_are_scored_on_class_one_with_ties_as_halves),
        cmocka_unit_test(an_evaluation_is_cancelled_between_batches),
        cmocka_unit_test(rows_count_by_their_weights),
        cmocka_unit_test(one_score_for_all_rows_has_an_area_of_a_half),
        cmocka_unit_test(many_classes_are_averaged_over_those_that_occur),
        cmocka_unit_test(roc_auc_equals_a_weighted_count_of_all_pairs),
        cmocka_unit_test(several_yes_no_targets_are_separate_problems),
        cmocka_unit_test(soft_targets_give_their_cross_entropy),
        cmocka_unit_test(numbers_are_scored_whole_and_by_output),
        cmocka_unit_test(numbers_count_by_their_weights),
        cmocka_unit_test(a_metric_that_the_data_cannot_give_is_an_error),
        cmocka_unit_test(an_unknown_metric_or_index_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
