/* The metrics. */
#include "train/metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/fpmode.h"

#define UNDEFINED(...) ORI_FAIL(NN_ERROR_UNDEFINED, __VA_ARGS__)

static nn_status rmse(const nn_metrics *metrics, size_t output, double *value) {
    *value = sqrt(metrics->errors[output].squared / metrics->weight) * metrics->errors[output].unit;
    return NN_OK;
}

static nn_status mae(const nn_metrics *metrics, size_t output, double *value) {
    *value = metrics->errors[output].absolute / metrics->weight * metrics->errors[output].unit;
    return NN_OK;
}

static nn_status r2(const nn_metrics *metrics, size_t output, double *value) {
    const ori_errors *errors = &metrics->errors[output];
    if (errors->variation <= 0) {
        return UNDEFINED("r2 does not apply: target %zu is constant", output);
    }
    *value = 1 - errors->squared / errors->variation;
    return NN_OK;
}

static nn_status precision(const nn_metrics *metrics, size_t class, double *value) {
    const ori_counts *counts = &metrics->counts[class];
    if (counts->predicted == 0) {
        return UNDEFINED("precision does not apply: class %zu is never predicted", class);
    }
    *value = counts->true_positives / counts->predicted;
    return NN_OK;
}

static nn_status recall(const nn_metrics *metrics, size_t class, double *value) {
    const ori_counts *counts = &metrics->counts[class];
    if (counts->actual == 0) {
        return UNDEFINED("recall does not apply: no row is of class %zu", class);
    }
    *value = counts->true_positives / counts->actual;
    return NN_OK;
}

static nn_status f1(const nn_metrics *metrics, size_t class, double *value) {
    const ori_counts *counts = &metrics->counts[class];
    if (counts->actual + counts->predicted == 0) {
        return UNDEFINED("f1 does not apply: class %zu neither occurs nor is predicted", class);
    }
    *value = 2 * counts->true_positives / (counts->actual + counts->predicted);
    return NN_OK;
}

/* ROC AUC is the probability that a positive row scores above a negative one, with ties counting
 * half. Only each output's positives are sorted, and each negative is ranked among them, so one
 * row-major pass over the scores serves every class. */

typedef struct positive_score {
    uint32_t output;
    float score;
    double weight;       /* of the positives with this score */
    double weight_below; /* of those with a lower one */
} positive_score;

typedef struct auc_sums {
    const positive_score *positives; /* distinct and ascending */
    size_t positive_count;
    double positive_weight, negative_weight;
    double discordant_weight; /* of the pairs in which the negative scores higher */
} auc_sums;

/* A single sigmoid scores the second of its two classes. */
static size_t get_output_class(const nn_metrics *metrics, size_t output) {
    return output + (metrics->classes - metrics->outputs);
}

static bool is_positive(const nn_metrics *metrics, size_t item, size_t output) {
    return metrics->actual ? (size_t)metrics->actual[item] == get_output_class(metrics, output)
                           : metrics->binary_targets[item * metrics->outputs + output];
}

static int compare_positives(const void *a, const void *b) {
    const positive_score *left = a;
    const positive_score *right = b;
    return left->output != right->output
               ? (left->output > right->output ? 1 : -1)
               : (left->score > right->score) - (left->score < right->score);
}

/* Sorts the positives, merges the tied ones, and gives each output its range of them. */
static void index_positives(ori_auc_accumulator *auc, size_t count) {
    qsort(auc->positives, count, sizeof *auc->positives, compare_positives);
    size_t distinct_count = 0;
    for (size_t i = 0; i < count; i++) {
        positive_score positive = auc->positives[i];
        auc_sums *sums = &auc->sums[positive.output - auc->first_output];
        if (sums->positive_count && auc->positives[distinct_count - 1].score == positive.score) {
            auc->positives[distinct_count - 1].weight += positive.weight;
        } else {
            positive.weight_below = sums->positive_weight;
            auc->positives[distinct_count++] = positive;
            sums->positives = auc->positives + distinct_count - ++sums->positive_count;
        }
        sums->positive_weight += positive.weight;
    }
}

/* Rows with one class each have at most one positive among the outputs. Multi-label rows are given
 * one output at a time. */
nn_status ori_auc_start(const nn_metrics *metrics, ori_auc_accumulator *auc) {
    ORI_TRY(ORI_NEW(auc->sums, auc->output_count));
    ORI_TRY(ORI_NEW(auc->positives, metrics->items));
    size_t count = 0;
    for (size_t item = 0; item < metrics->items; item++) {
        size_t output = auc->output_count > 1 ? (size_t)metrics->actual[item] : auc->first_output;
        if (metrics->weights[item] > 0 && is_positive(metrics, item, output)) {
            auc->positives[count++] = (positive_score){
                (uint32_t)output,
                metrics->scores[metrics->aucs ? item : item * metrics->outputs + output],
                metrics->weights[item]};
        }
    }
    index_positives(auc, count);
    return NN_OK;
}

/* The weight of the positives that score below `score`, plus half of those that tie with it. The
 * binary search has no data-dependent branch. */
static double rank_among_positives(const auc_sums *sums, float score) {
    if (!sums->positive_count || score < sums->positives->score) {
        return 0;
    }
    const positive_score *lower_bound = sums->positives;
    for (size_t count = sums->positive_count; count > 1; count -= count / 2) {
        lower_bound += (size_t)(lower_bound[count / 2].score <= score) * (count / 2);
    }
    return lower_bound->weight_below +
           lower_bound->weight * (lower_bound->score == score ? 0.5 : 1);
}

void ori_auc_add_row(const nn_metrics *metrics, const ori_auc_accumulator *auc, size_t item,
                     const float *scores) {
    double weight = metrics->weights[item];
    for (size_t i = 0; i < auc->output_count; i++) {
        size_t output = auc->first_output + i;
        if (!is_positive(metrics, item, output)) {
            auc->sums[i].negative_weight += weight;
            auc->sums[i].discordant_weight +=
                weight * rank_among_positives(&auc->sums[i], scores[output]);
        }
    }
}

/* NaN unless the output has both positives and negatives. */
static double compute_auc(const auc_sums *sums) {
    double pair_weight = sums->positive_weight * sums->negative_weight;
    return pair_weight > 0 ? fmax(0, 1 - sums->discordant_weight / pair_weight) : NAN;
}

nn_status ori_auc_finish(ori_auc_accumulator *auc, nn_status status, double *values) {
    for (size_t i = 0; !status && i < auc->output_count; i++) {
        values[i] = compute_auc(&auc->sums[i]);
    }
    ori_free(auc->positives);
    ori_free(auc->sums);
    return status;
}

/* Writes the AUC of `output_count` outputs: one, or all of a single-label model. */
static nn_status compute_aucs(const nn_metrics *metrics, size_t first_output, size_t output_count,
                              double *values) {
    if (metrics->aucs) {
        memcpy(values, metrics->aucs + first_output, output_count * sizeof *values);
        return NN_OK;
    }
    if (!metrics->scores) {
        return UNDEFINED("roc_auc is kept for up to %d rows x outputs; evaluate fewer rows",
                         ORI_MAX_SCORES);
    }
    ori_auc_accumulator auc = {first_output, output_count};
    nn_status status = ori_auc_start(metrics, &auc);
    for (size_t item = 0; !status && item < metrics->items; item++) {
        ori_auc_add_row(metrics, &auc, item, metrics->scores + item * metrics->outputs);
    }
    return ori_auc_finish(&auc, status, values);
}

static nn_status check_auc(const nn_metrics *metrics, size_t class, double auc) {
    return isnan(auc) ? UNDEFINED("roc_auc does not apply: %s row is of class %zu",
                                  metrics->counts[class].actual > 0 ? "every" : "no", class)
                      : NN_OK;
}

/* The two classes of a single sigmoid have the same AUC. */
static nn_status roc_auc(const nn_metrics *metrics, size_t class, double *value) {
    double auc;
    ORI_TRY(compute_aucs(metrics, ori_min(class, metrics->outputs - 1), 1, &auc));
    ORI_TRY(check_auc(metrics, class, auc));
    *value = auc;
    return NN_OK;
}

typedef struct metric {
    const char *name;
    bool of_classes;
    nn_status (*at)(const nn_metrics *metrics, size_t index, double *value);
} metric;

static const metric table[] = {
    {"rmse", false, rmse},       {"mae", false, mae},        {"r2", false, r2},
    {"accuracy", true, nullptr}, {"f1", true, f1},           {"precision", true, precision},
    {"recall", true, recall},    {"roc_auc", true, roc_auc},
};

static nn_status find_metric(const nn_metrics *metrics, const char *name, const metric **found) {
    for (*found = table; *found < table + ORI_COUNT(table); ++*found) {
        if (strcmp(name, (*found)->name) != 0) {
            continue;
        }
        if ((*found)->of_classes ? !metrics->classes : !metrics->errors) {
            return UNDEFINED("%s does not apply: the model does not predict %s", name,
                             (*found)->of_classes ? "classes" : "numbers");
        }
        return NN_OK;
    }
    return ORI_FAIL(NN_ERROR_ARGUMENT, "there is no metric '%.64s'", name);
}

/* The mean over the outputs, or over the classes that occur. `aucs` is nullptr, or has the ROC AUC
 * of every class. */
static nn_status compute_macro_average(const nn_metrics *metrics, const metric *requested,
                                       const double *aucs, double *value) {
    double total = 0;
    double count = 0;
    for (size_t i = 0; i < metrics->outputs; i++) {
        if (!requested->of_classes || metrics->counts[i].actual > 0) {
            double term = aucs ? aucs[i] : 0;
            ORI_TRY(aucs ? check_auc(metrics, i, term) : requested->at(metrics, i, &term));
            total = requested->at == rmse ? hypot(total, term) : total + term;
            count++;
        }
    }
    if (count == 0) {
        return UNDEFINED("%s does not apply: no target is a yes", requested->name);
    }
    *value = total / (requested->at == rmse ? sqrt(count) : count);
    return NN_OK;
}

static nn_status compute_overall(const nn_metrics *metrics, const metric *requested,
                                 double *value) {
    if (!requested->at) {
        *value = metrics->correct_weight / metrics->weight;
        return NN_OK;
    }
    if (metrics->classes == 2 && metrics->actual) {
        return requested->at(metrics, 1, value);
    }
    if (requested->at != roc_auc || !metrics->actual) {
        return compute_macro_average(metrics, requested, nullptr, value);
    }
    double *aucs;
    ORI_TRY(ORI_NEW(aucs, metrics->outputs));
    nn_status status = compute_aucs(metrics, 0, metrics->outputs, aucs);
    status = status ? status : compute_macro_average(metrics, requested, aucs, value);
    ori_free(aucs);
    return status;
}

nn_status nn_metrics_get(const nn_metrics *metrics, const char *name, double *value) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(metrics);
    ORI_REQUIRE(name);
    ORI_REQUIRE(value);
    if (strcmp(name, "rows") == 0 || strcmp(name, "loss") == 0) {
        *value = name[0] == 'r' ? (double)metrics->rows : metrics->loss;
        return NN_OK;
    }
    const metric *requested;
    ORI_TRY(find_metric(metrics, name, &requested));
    return compute_overall(metrics, requested, value);
}

nn_status nn_metrics_get_at(const nn_metrics *metrics, const char *name, size_t index,
                            double *value) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(metrics);
    ORI_REQUIRE(name);
    ORI_REQUIRE(value);
    const metric *requested;
    ORI_TRY(find_metric(metrics, name, &requested));
    if (!requested->at) {
        return UNDEFINED("%s does not apply to one class; its recall does", name);
    }
    size_t count = requested->of_classes ? metrics->classes : metrics->outputs;
    if (index >= count) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "there is no %s %zu; the model has %zu",
                        requested->of_classes ? "class" : "output", index, count);
    }
    return requested->at(metrics, index, value);
}

nn_status nn_metrics_get_confusion(const nn_metrics *metrics, double *counts, size_t capacity) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(metrics);
    if (!metrics->actual) {
        return UNDEFINED("a confusion matrix does not apply: the rows do not have one class each");
    }
    size_t classes = metrics->classes;
    ORI_TRY(ori_check_capacity(counts, capacity, classes, classes));
    memset(counts, 0, classes * classes * sizeof *counts);
    for (size_t row = 0; row < metrics->items; row++) {
        counts[(size_t)metrics->actual[row] * classes + (size_t)metrics->predicted[row]] +=
            metrics->weights[row];
    }
    return NN_OK;
}
