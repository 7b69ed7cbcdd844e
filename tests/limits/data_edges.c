/* The limits of data sets and their classes. */
#include <origann/table.h>

#include "edges.h"

/* One column, in which every row differs. */
static nn_dataset *counting_rows(size_t rows) {
    float *values = zeros(rows, sizeof *values);
    for (size_t i = 0; i < rows; i++) {
        values[i] = (float)i;
    }
    nn_dataset *data = NULL;
    assert_ok(nn_dataset_wrap(values, NN_F32, rows, 1, 1, NULL, NULL, &data));
    return data;
}

/* A table's encoder has its own copy of the limits on classes. */
static nn_status learn_target(const char *const *names, size_t rows) {
    nn_table *table = NULL;
    nn_encoder *encoder = NULL;
    assert_ok(nn_table_create(rows, &table));
    assert_ok(nn_table_add_text(table, "y", names, rows));
    assert_ok(nn_table_add_text(table, "x", numerals(rows, 6), rows));
    assert_ok(nn_encoder_create(&encoder));
    assert_ok(nn_encoder_set(encoder, "task", "classify"));
    assert_ok(nn_encoder_set_role(encoder, "x", "number"));
    assert_ok(nn_encoder_set_role(encoder, "y", "target"));
    nn_status status = nn_encoder_learn(encoder, table);
    nn_encoder_destroy(encoder);
    nn_table_destroy(table);
    return status;
}

static void classes(size_t limit) {
    nn_dataset *data = counting_rows(limit + 1);
    const char **names = numerals(limit + 1, 6);
    double *numbers = zeros(limit + 1, sizeof *numbers);
    assert_ok(nn_dataset_get_inputs(data, 0, limit + 1, numbers, limit + 1));
    assert_past(16, nn_dataset_set_label_names(data, names, limit + 1));
    assert_past(16, nn_dataset_set_label_numbers(data, numbers, limit + 1));
    int32_t *labels = zeros(limit + 1, sizeof *labels);
    labels[0] = (int32_t)limit;
    assert_fails(WITHIN(LITTLE, nn_dataset_set_labels(data, labels, limit + 1)), NN_ERROR_LIMIT,
                 text_of("to %zu", limit - 1));
    labels[0]--;
    assert_inside(16, nn_dataset_set_labels(data, labels, limit + 1));
    assert_past(64, learn_target(names, limit + 1));
    names[limit] = names[0];
    assert_inside(64, learn_target(names, limit + 1));
    assert_inside(16, nn_dataset_set_label_names(data, names, limit + 1));
    nn_model *model = NULL;
    assert_inside(16, nn_model_create_for(data, "dense softmax", 0, &model));
    assert_int_equal(nn_model_classes(model), limit);
    nn_model_destroy(model);
    nn_dataset_destroy(data);

    static const char spec[] = "input(1) dense(%zu) %s";
    assert_past(LITTLE, nn_model_create(text_of(spec, limit + 1, "softmax"), 0, &model));
    assert_inside(16, nn_model_create(text_of(spec, limit + 1, "sigmoid"), 0, &model));
    assert_int_equal(nn_model_classes(model), 0);
    nn_model_destroy(model);
}

static void groups(size_t limit) {
    nn_dataset *data = counting_rows(2);
    double *centers = zeros(limit + 1, sizeof *centers);
    int32_t labels[2];
    assert_past(LITTLE, nn_kmeans_fit(data, limit + 1, 1, 0, centers, limit + 1, NULL));
    assert_past(LITTLE, nn_kmeans_assign(data, centers, limit + 1, 1, labels, 2));
    centers[limit - 1] = 1;
    assert_inside(16, nn_kmeans_assign(data, centers, limit, 1, labels, 2));
    assert_int_equal(labels[1], limit - 1);
    nn_dataset_destroy(data);
}

static void class_name(size_t limit) {
    nn_dataset *data = counting_rows(1);
    const char *name = repeated("x", limit + 1);
    assert_past(LITTLE, nn_dataset_set_label_names(data, &name, 1));
    assert_past(LITTLE, learn_target((const char *[]){name, "y"}, 2));
    name++;
    assert_inside(LITTLE, learn_target((const char *[]){name, "y"}, 2));
    assert_inside(LITTLE, nn_dataset_set_label_names(data, &name, 1));
    nn_dataset_destroy(data);
}

static int fill_nothing(const size_t *rows, size_t count, void *inputs, void *user) {
    (void)rows, (void)count, (void)inputs, (void)user;
    return 1;
}

static void rows(size_t limit) {
    nn_dataset *data = NULL;
    assert_past(LITTLE, nn_dataset_create("", NN_U8, limit + 1, 1, 1, &data));
    assert_past(LITTLE,
                nn_dataset_from_callback(fill_nothing, NN_U8, limit + 1, 1, NULL, NULL, &data));
    assert_inside(LITTLE,
                  nn_dataset_from_callback(fill_nothing, NN_U8, limit, 1, NULL, NULL, &data));
    nn_dataset_destroy(data);
}

static int fail_to_sum(void *values, nn_type type, size_t count, void *user) {
    (void)values, (void)type, (void)count, (void)user;
    return 1;
}

/* At the edge the call gets as far as its first sum. */
static void ranks(size_t limit) {
    nn_dataset *data = counting_rows(1);
    assert_ok(nn_dataset_set_labels(data, &(int32_t){0}, 1));
    assert_past(LITTLE, nn_dataset_join(data, 0, limit + 1, fail_to_sum, NULL));
    assert_fails(WITHIN(8, nn_dataset_join(data, 0, limit, fail_to_sum, NULL)), NN_ERROR_IO, "");
    nn_dataset_destroy(data);
}

static void ranked_scores(size_t limit) {
    if (!thorough) {
        skip();
    }
    size_t count = limit / 16384 + 1;
    nn_dataset *data = counting_rows(count);
    int32_t *labels = zeros(count, sizeof *labels);
    labels[0] = 1;
    assert_ok(nn_dataset_set_labels(data, labels, count));
    nn_model *model = NULL;
    nn_metrics *metrics = NULL;
    double value;
    assert_ok(nn_model_create("input(1) dense(16384) softmax", 1, &model));
    assert_inside(400, nn_evaluate(model, data, NULL, &metrics)); /* with OpenBLAS's buffer */
    assert_ok(nn_metrics_get(metrics, "accuracy", &value));
    assert_refused(LITTLE, nn_metrics_get(metrics, "roc_auc", &value), NN_ERROR_UNDEFINED);
    nn_metrics_destroy(metrics);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
}

const edge data_edges[] = {
    {"rows x outputs for `roc_auc`", ranked_scores},
    {"classes", classes},
    {"groups in k-means", groups},
    {"a class name", class_name},
    {"rows in a data set", rows},
    {"ranks in a team", ranks},
    {NULL},
};
