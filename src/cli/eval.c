/* origann eval: the metrics that apply, as lines or as JSON. */
#include <math.h>
#include <string.h>

#include "inference.h"
#include "report.h"

enum {
    MAX_CLASSES_IN_CONFUSION = 1000
};

static void print_lines(const nn_metrics *metrics, size_t rows) {
    printf("%-10s %zu\n", "rows", rows);
    for (const metric *entry = ori_metrics; entry->name; entry++) {
        double value = 0;
        if (nn_metrics_get(metrics, entry->name, &value) == NN_OK) {
            printf("%-10s %.6g\n", entry->name, value);
        }
    }
}

/* Returns false if memory runs out. Without a matrix to give, it adds nothing. */
static bool add_confusion(json_t *document, const nn_model *model, const nn_metrics *metrics) {
    size_t classes = nn_model_classes(model);
    if (classes == 0 || classes > MAX_CLASSES_IN_CONFUSION) {
        return true;
    }
    double *counts;
    bool built = ORI_NEW(counts, classes * classes) == NN_OK;
    if (built && nn_metrics_get_confusion(metrics, counts, classes * classes) == NN_OK) {
        built = !json_object_set_new(document, "classes", ori_create_class_names_json(model)) &&
                !json_object_set_new(document, "confusion", json_array());
        json_t *matrix = json_object_get(document, "confusion");
        json_t *zero = json_integer(0); /* shared, since most cells of a large matrix are empty */
        for (size_t i = 0; built && i < classes * classes; i++) {
            built = (i % classes || !json_array_append_new(matrix, json_array())) &&
                    !json_array_append_new(json_array_get(matrix, i / classes),
                                           counts[i] > 0 ? json_integer((json_int_t)counts[i])
                                                         : json_incref(zero));
        }
        json_decref(zero);
    }
    ori_free(counts);
    return built;
}

static json_t *create_metrics_json(const nn_model *model, const nn_metrics *metrics, size_t rows) {
    json_t *document = json_pack("{sI}", "rows", (json_int_t)rows);
    bool built = document != nullptr;
    for (const metric *entry = ori_metrics; built && entry->name; entry++) {
        double value = 0;
        if (nn_metrics_get(metrics, entry->name, &value) == NN_OK) {
            built = !json_object_set_new(document, entry->name,
                                         isfinite(value) ? json_real(value) : json_null());
        }
    }
    if (!built || !add_confusion(document, model, metrics)) {
        json_decref(document);
        return nullptr;
    }
    return document;
}

static nn_status print_metrics(const nn_model *model, const nn_dataset *data,
                               const cli_arguments *arguments) {
    nn_metrics *metrics = nullptr;
    nn_status status = ori_compute_metrics(model, data, arguments, &metrics);
    if (!status && arguments->option[OPTION_JSON]) {
        status = ori_print_json(create_metrics_json(model, metrics, nn_dataset_rows(data)));
    } else if (!status) {
        print_lines(metrics, nn_dataset_rows(data));
    }
    if (!status && nn_model_classes(model) == 2 && nn_dataset_classes(data) &&
        strcmp(nn_model_class_name(model, 1), "1") != 0) {
        ori_log_info(
            "note: precision, recall and f1 are those of the class %s; --report gives both",
            nn_model_class_name(model, 1));
    }
    nn_metrics_destroy(metrics);
    return status;
}

static nn_status evaluate_model(nn_model *model, const nn_encoder *encoder,
                                const cli_arguments *arguments, data_source *source) {
    ORI_TRY(ori_check_reportable(model, arguments));
    ORI_TRY(
        ori_read_for_model(model, encoder, arguments, arguments->option[OPTION_LABELS], source));
    /* Labels ask for one class, as of an imported one-vs-all. */
    if (nn_dataset_classes(source->data)) {
        ORI_TRY(nn_model_set_multilabel(model, 0));
    }
    ORI_TRY(ori_apply_threshold(model, arguments));
    ORI_TRY(print_metrics(model, source->data, arguments));
    ORI_TRY(ori_check_unchanged(source));
    evaluation_input input = {arguments->operand[0], model, encoder, source, EVALUATION_ROWS};
    return arguments->option[OPTION_REPORT] ? ori_write_report(&input, arguments) : NN_OK;
}

static nn_status run_eval(const cli_arguments *arguments) {
    const char *const inputs[] = {arguments->operand[0], arguments->operand[1],
                                  arguments->option[OPTION_LABELS]};
    ORI_TRY(ori_check_labels(arguments->operand[1], arguments->option[OPTION_LABELS], "--labels"));
    ORI_TRY(ori_check_report(arguments, inputs, ORI_COUNT(inputs)));
    nn_model *model = nullptr;
    nn_encoder *encoder = nullptr;
    data_source source = {arguments->operand[1]};
    nn_status status = ori_load_model(arguments->operand[0], &model, &encoder);
    if (!status) {
        status = evaluate_model(model, encoder, arguments, &source);
    }
    ori_data_source_clear(&source);
    nn_encoder_destroy(encoder);
    nn_model_destroy(model);
    return status;
}

const cli_command ori_eval_command = {
    .name = "eval",
    .operands = {"MODEL", "DATA"},
    .optional = WITH(LABELS) | WITH(REPORT) | WITH(JSON) | WITH_READING | WITH(THRESHOLD) |
                WITH(LOSS) | WITH(THREADS),
    .summary = "Evaluates a model on labelled data.",
    .details = "DATA is a table that holds the model's targets, an array with --labels, or a\n"
               "directory with a subdirectory of PNGs per class. For classes it prints accuracy,\n"
               "precision, recall, f1 and roc_auc, and for numbers rmse, mae and r2. JSON adds\n"
               "the confusion matrix.\n",
    .examples = "  origann eval houses.safetensors sold.csv --report houses.html\n"
                "  origann eval digits.safetensors images.idx.gz --labels labels.idx.gz\n"
                "  origann eval model.safetensors x.npy --labels y.npy --json\n",
    .run = run_eval,
};
