#include "inference.h"

#include <stdlib.h>

const metric ori_metrics[] = {
    {"loss", "Loss"},
    {"accuracy", "Accuracy", true},
    {"precision", "Precision", true},
    {"recall", "Recall", true},
    {"f1", "F1", true},
    {"roc_auc", "ROC AUC"},
    {"rmse", "RMSE"},
    {"mae", "MAE"},
    {"r2", "R&sup2;"},
    {nullptr},
};

size_t ori_count_output_positions(const nn_model *model) {
    size_t last_axis = nn_model_tensor_rank(model, NN_SIDE_OUTPUTS, 0) - 1;
    return nn_model_outputs(model) / nn_model_tensor_size(model, NN_SIDE_OUTPUTS, 0, last_axis);
}

nn_status ori_load_model(const char *path, nn_model **model, nn_encoder **encoder) {
    ORI_TRY(nn_model_load(path, model));
    nn_status status = nn_encoder_from_model(*model, encoder);
    return status == NN_ERROR_STATE ? NN_OK : status;
}

nn_status ori_apply_threshold(nn_model *model, const cli_arguments *arguments) {
    const char *threshold = arguments->option[OPTION_THRESHOLD];
    if (!threshold) {
        return NN_OK;
    }
    if (nn_model_set_threshold(model, strtod(threshold, nullptr)) != NN_OK) {
        return ORI_FAIL(ORI_USAGE_ERROR, "--threshold: %s", nn_last_error());
    }
    if (nn_model_task(model) == NN_TASK_YES_NO &&
        nn_model_outputs(model) > ori_count_output_positions(model) &&
        !nn_model_is_multilabel(model)) {
        return ORI_FAIL(
            ORI_USAGE_ERROR,
            "--threshold does not apply to a one-vs-all model: the largest output names the class");
    }
    return NN_OK;
}

nn_status ori_create_context(const nn_model *model, size_t rows, const cli_arguments *arguments,
                             nn_context **context) {
    short_text spec = {};
    ori_append_text(&spec, "predict(max_batch=%zu, threads=%zu)",
                    nn_model_choose_batch_size(model, rows),
                    (size_t)ori_get_integer_option(arguments, OPTION_THREADS));
    return nn_context_create(model, spec.text, context);
}

nn_status ori_predict_rows(nn_context *context, size_t outputs, const nn_dataset *data,
                           double **predictions) {
    size_t rows = nn_dataset_rows(data);
    ORI_TRY(ORI_NEW(*predictions, rows * outputs));
    return nn_context_predict_dataset(context, data, *predictions, rows * outputs);
}

nn_status ori_decide_rows(const nn_model *model, const double *predictions, size_t rows,
                          int32_t *predicted_labels) {
    size_t outputs = nn_model_outputs(model) / ori_count_output_positions(model);
    float *probabilities;
    nn_status status = ORI_NEW(probabilities, outputs);
    for (size_t row = 0; !status && row < rows; row++) {
        for (size_t i = 0; i < outputs; i++) {
            probabilities[i] = (float)predictions[row * outputs + i];
        }
        size_t class = 0;
        status = nn_model_decide(model, probabilities, outputs, &class);
        predicted_labels[row] = (int32_t)class;
    }
    ori_free(probabilities);
    return status;
}

nn_status ori_compute_metrics(const nn_model *model, const nn_dataset *data,
                              const cli_arguments *arguments, nn_metrics **metrics) {
    char *options = nullptr;
    ORI_TRY(ori_format_library_options(arguments, WITH(LOSS), &options));
    nn_status status = nn_evaluate(model, data, options, metrics);
    free(options);
    return status;
}

nn_status ori_match_classes(const nn_model *model, const nn_dataset *data, int32_t **classes) {
    size_t count = nn_dataset_classes(data);
    ORI_TRY(ORI_NEW(*classes, count));
    return nn_model_match_classes(model, data, *classes, count);
}

nn_status ori_get_model_labels(const nn_model *model, const nn_dataset *data, int32_t *labels) {
    size_t rows = nn_dataset_rows(data);
    ORI_TRY(nn_dataset_get_labels(data, 0, rows, labels, rows));
    int32_t *classes = nullptr;
    nn_status status = ori_match_classes(model, data, &classes);
    for (size_t row = 0; !status && row < rows; row++) {
        labels[row] = classes[labels[row]];
    }
    ori_free(classes);
    return status;
}
