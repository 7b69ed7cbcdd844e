/* A model's head: its last dense layer and all that follows. It determines the task. */
#include "model/model.h"

static nn_task get_layer_task(const ori_layer *layer) {
    const ori_operator *op = ori_get_operator(layer);
    return op && op->task ? op->task : NN_TASK_NUMBERS;
}

nn_status nn_spec_inspect(const char *spec, nn_task *task, int *has_hidden_layer) {
    ORI_REQUIRE(spec);
    ORI_REQUIRE(task);
    ORI_REQUIRE(has_hidden_layer);
    ori_architecture architecture = {};
    nn_status status = ori_parse_architecture(spec, &architecture);
    nn_task last_task = NN_TASK_NUMBERS;
    size_t transform_count = 0;
    for (size_t i = 0; !status && i < architecture.top_level_count; i++) {
        const ori_layer *layer = architecture.top_level[i];
        const ori_kind *kind = layer->spec.kind;
        if (kind != &ori_layer_as && kind != &ori_layer_output) {
            last_task = get_layer_task(layer);
            transform_count += last_task == NN_TASK_NUMBERS && kind != &ori_op_dropout.kind;
        }
    }
    ori_architecture_clear(&architecture);
    if (!status) {
        *task = last_task;
        *has_hidden_layer = transform_count > 1;
    }
    return status;
}

static nn_status check_arguments(const nn_model *model, const nn_dataset *data, nn_task task) {
    ORI_REQUIRE(model);
    ORI_REQUIRE(data);
    if ((unsigned)task > NN_TASK_YES_NO) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "task is %d, which is no nn_task", (int)task);
    }
    if (ori_get_graph(model)->output_count > 1) {
        return ORI_FAIL(NN_ERROR_ARGUMENT,
                        "the model has %zu outputs, but a data set has targets for one",
                        ori_get_graph(model)->output_count);
    }
    if (data->labels && task == NN_TASK_NUMBERS) {
        return ORI_FAIL(NN_ERROR_ARGUMENT,
                        "the task is to predict numbers, but the data set has class labels");
    }
    return ori_check_has_targets(data);
}

nn_status nn_model_match_head(const nn_model *model, const nn_dataset *data, nn_task task,
                              int *matches) {
    ORI_REQUIRE(matches);
    ORI_TRY(check_arguments(model, data, task));
    bool predicts_numbers = model->task == NN_TASK_NUMBERS;
    if (!data->labels || predicts_numbers) {
        *matches = !data->labels && data->targets.columns == model->outputs &&
                   (task == NN_TASK_NONE || (task == NN_TASK_NUMBERS) == predicts_numbers);
        return NN_OK;
    }
    int32_t *classes;
    ORI_TRY(ORI_NEW(classes, data->classes.count));
    nn_status status = nn_model_match_classes(model, data, classes, data->classes.count);
    size_t matched_count = 0;
    while (!status && matched_count < data->classes.count && classes[matched_count] >= 0) {
        matched_count++;
    }
    ori_free(classes);
    *matches = matched_count == data->classes.count;
    return status;
}

/* The index of the last top-level dense layer, or 0. */
static size_t find_head(const nn_model *model) {
    size_t index = nn_model_layers(model) - 1;
    while (index > 0 && ori_get_operator(model->architecture.top_level[index]) != &ori_op_dense) {
        index--;
    }
    return index;
}

static void write_head_spec(const nn_model *source, const nn_dataset *data, nn_task task,
                            char *spec, size_t capacity) {
    static const char *const activations[] = {
        [NN_TASK_NUMBERS] = "", [NN_TASK_CLASS] = "softmax", [NN_TASK_YES_NO] = "sigmoid"};
    if (task == NN_TASK_NONE) {
        task = data->labels                     ? NN_TASK_CLASS
               : source->task == NN_TASK_YES_NO ? NN_TASK_YES_NO
                                                : NN_TASK_NUMBERS;
    }
    size_t width = data->labels
                       ? data->classes.count
                       : ori_divide_round_up(data->targets.columns, ori_output_positions(source));
    bool is_binary = data->labels && task == NN_TASK_YES_NO && width == 2;
    ori_format(spec, capacity, "dense(%zu) %s", is_binary ? 1 : width, activations[task]);
}

nn_status nn_model_replace_head(const nn_model *source, const nn_dataset *data, nn_task task,
                                uint64_t seed, size_t *kept_layers, nn_model **model) {
    ORI_REQUIRE_RESULT(model);
    ORI_TRY(check_arguments(source, data, task));
    ORI_TRY(ori_model_check_inputs(source, data));
    size_t layer_count = find_head(source);
    if (layer_count == 0) {
        return ORI_FAIL(NN_ERROR_DATA,
                        "the data needs a new head, but the model has no layer to keep "
                        "before a last dense one");
    }
    char head[64];
    write_head_spec(source, data, task, head, sizeof head);
    ORI_TRY(nn_model_take(source, layer_count, head, seed, model));
    if (kept_layers) {
        *kept_layers = layer_count;
    }
    return NN_OK;
}
