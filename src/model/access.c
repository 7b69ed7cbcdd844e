/* What a model knows of its data: the classes, the scaling, the bounds and the encoding. */
#include "model/model.h"
#include "util/fpmode.h"

size_t nn_model_classes(const nn_model *model) {
    return model ? model->classes.count : 0;
}

const char *nn_model_class_name(const nn_model *model, size_t index) {
    return model ? ori_name_at(&model->classes, index) : NULL;
}

nn_status nn_model_set_class_names(nn_model *model, const char *const *names, size_t classes) {
    ORI_REQUIRE(model);
    ORI_REQUIRE(names);
    if (classes != model->classes.count || classes == 0) {
        return ORI_FAIL(NN_ERROR_SHAPE, "there are %zu names for the model's %zu classes", classes,
                        model->classes.count);
    }
    return ori_names_from(names, classes, &model->classes);
}

nn_status nn_model_match_classes(const nn_model *model, const nn_dataset *data, int32_t *classes,
                                 size_t capacity) {
    ORI_REQUIRE(model);
    ORI_REQUIRE(data);
    ORI_TRY(ori_check_capacity(classes, capacity, 1, data->classes.count));
    if (data->classes.given) {
        return ori_names_match(&data->classes, &model->classes, classes);
    }
    for (size_t i = 0; i < data->classes.count; i++) {
        classes[i] = i < model->classes.count ? (int32_t)i : -1;
    }
    return NN_OK;
}

nn_status nn_model_set_threshold(nn_model *model, double threshold) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(model);
    if (model->task != NN_TASK_YES_NO && model->classes.count != 2) {
        return ORI_FAIL(NN_ERROR_ARGUMENT,
                        "a threshold is for a model with two classes, or one that ends in sigmoid");
    }
    if (!(threshold >= 0 && threshold <= 1)) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "the threshold is %g; it must be from 0 to 1",
                        threshold);
    }
    model->threshold = threshold;
    return NN_OK;
}

nn_status nn_model_set_multilabel(nn_model *model, int multilabel) {
    ORI_REQUIRE(model);
    if (multilabel && !ori_has_yes_no_outputs(model)) {
        return ORI_FAIL(NN_ERROR_ARGUMENT,
                        "multilabel is for a model that ends in several sigmoids");
    }
    model->multilabel = multilabel;
    return NN_OK;
}

int nn_model_is_multilabel(const nn_model *model) {
    return model && model->multilabel;
}

double nn_model_threshold(const nn_model *model) {
    return model ? model->threshold : 0;
}

static nn_status check_side(const nn_model *model, nn_side side) {
    ORI_REQUIRE(model);
    return side == NN_SIDE_INPUTS || side == NN_SIDE_OUTPUTS
               ? NN_OK
               : ORI_FAIL(NN_ERROR_ARGUMENT, "side %d is not NN_SIDE_INPUTS or NN_SIDE_OUTPUTS",
                          (int)side);
}

nn_status ori_check_columns(nn_side side, size_t columns, size_t expected, const char *name) {
    return columns == expected
               ? NN_OK
               : ORI_FAIL(NN_ERROR_SHAPE, "%s: there are %zu columns, but the model has %zu %s",
                          name, columns, expected, side == NN_SIDE_INPUTS ? "inputs" : "outputs");
}

/* Lists the sizes above 1, which alone order the values, and returns their sum. Given one
 * product, equal sums are all but sure to mean the same sizes. */
static size_t list_sizes(const size_t *sizes, size_t rank, size_t listed[ORI_MAX_RANK]) {
    size_t sum = 0;
    for (size_t axis = 0, count = 0; axis < ori_min(rank, ORI_MAX_RANK); axis++) {
        if (sizes[axis] > 1) {
            sum += listed[count++] = sizes[axis];
        }
    }
    return sum;
}

nn_status ori_model_check_inputs(const nn_model *model, const nn_dataset *data) {
    ORI_TRY(ori_model_check_single_input(model));
    ORI_TRY(ori_check_columns(NN_SIDE_INPUTS, data->inputs.columns, model->inputs, "inputs"));
    const ori_shape *expected = &ori_get_input(model)->shape;
    size_t own[ORI_MAX_RANK];
    for (size_t axis = 0; axis < ORI_MAX_RANK; axis++) {
        own[axis] = expected->sizes[axis];
    }
    size_t listed[2][ORI_MAX_RANK] = {{0}};
    if (expected->rank == 1 ||
        list_sizes(own, expected->rank, listed[0]) !=
            list_sizes(data->sizes, data->rank, listed[1]) ||
        memcmp(listed[0], listed[1], sizeof *listed) == 0) {
        return NN_OK;
    }
    ori_shape given = {0};
    ori_shape_resize(&given, data->rank, data->sizes);
    return ORI_FAIL(NN_ERROR_SHAPE,
                    "inputs: the rows are %s, but the model takes %s, with the channels last",
                    ori_format_shape(&given).text, ori_format_shape(expected).text);
}

static nn_status check_ids_are_unscaled(const nn_model *model, const double *centers,
                                        const double *spreads) {
    for (size_t i = 0; i < model->inputs; i++) {
        if ((centers[i] != 0 || spreads[i] != 1) && ori_column_holds_ids(model, i)) {
            return ORI_FAIL(NN_ERROR_DATA,
                            "column %zu holds ids, so its center must be 0 and its spread 1", i);
        }
    }
    return NN_OK;
}

nn_status nn_model_get_scaling(const nn_model *model, nn_side side, double *centers,
                               double *spreads, size_t capacity) {
    ORI_TRY(check_side(model, side));
    size_t count = side == NN_SIDE_INPUTS ? model->inputs : model->width;
    const ori_scaling *scaling =
        side == NN_SIDE_INPUTS ? &model->input_scaling : &model->output_scaling;
    ORI_TRY(ori_check_capacity(centers, capacity, 1, count));
    ORI_TRY(ori_check_capacity(spreads, capacity, 1, count));
    for (size_t i = 0; i < count; i++) {
        centers[i] = scaling->centers ? scaling->centers[i] : 0;
        spreads[i] = scaling->centers ? scaling->spreads[i] : 1;
    }
    return NN_OK;
}

nn_status nn_model_set_scaling(nn_model *model, nn_side side, const double *centers,
                               const double *spreads, size_t count) {
    ORI_COMPUTE_SCOPE;
    ORI_TRY(check_side(model, side));
    ORI_REQUIRE(centers);
    ORI_REQUIRE(spreads);
    ORI_TRY(ori_check_columns(side, count, side == NN_SIDE_INPUTS ? model->inputs : model->width,
                              "scaling"));
    if (side == NN_SIDE_INPUTS) {
        ORI_TRY(check_ids_are_unscaled(model, centers, spreads));
        ORI_TRY(ori_scaling_set(centers, spreads, count, &model->input_scaling));
        model->inputs_settled = true;
    } else {
        if (model->task != NN_TASK_NUMBERS) {
            return ORI_FAIL(NN_ERROR_ARGUMENT, "probabilities cannot be scaled");
        }
        for (size_t i = 0; i < count; i++) {
            if (spreads[i] == 0) {
                return ORI_FAIL(NN_ERROR_DATA, "output %zu has a spread of 0", i);
            }
        }
        ORI_TRY(ori_scaling_set(centers, spreads, count, &model->output_scaling));
        model->outputs_settled = true;
    }
    model->program.version++;
    return NN_OK;
}

nn_status nn_model_get_input_bounds(const nn_model *model, double *lows, double *highs,
                                    size_t capacity) {
    ORI_REQUIRE(model);
    ORI_TRY(ori_check_capacity(lows, capacity, 1, model->inputs));
    ORI_TRY(ori_check_capacity(highs, capacity, 1, model->inputs));
    const ori_bounds *bounds = &model->input_bounds;
    for (size_t i = 0; i < model->inputs; i++) {
        lows[i] = bounds->lows ? bounds->lows[i] : -INFINITY;
        highs[i] = bounds->lows ? bounds->highs[i] : INFINITY;
    }
    return NN_OK;
}

nn_status nn_model_set_input_bounds(nn_model *model, const double *lows, const double *highs,
                                    size_t count) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(model);
    if (lows || highs) {
        ORI_REQUIRE(lows);
        ORI_REQUIRE(highs);
        ORI_TRY(ori_check_columns(NN_SIDE_INPUTS, count, model->inputs, "bounds"));
    }
    for (size_t i = 0; lows && i < count; i++) {
        if ((isfinite(lows[i]) || isfinite(highs[i])) && ori_column_holds_ids(model, i)) {
            return ORI_FAIL(NN_ERROR_DATA, "column %zu holds ids, so it can have no bounds", i);
        }
    }
    ORI_TRY(ori_bounds_set(lows, highs, count, &model->input_bounds));
    model->program.version++;
    return NN_OK;
}

nn_status nn_model_set_encoding(nn_model *model, const char *encoding) {
    ORI_REQUIRE(model);
    return ori_encoding_set(encoding, &model->encoding);
}

const char *nn_model_encoding(const nn_model *model) {
    return model ? model->encoding : NULL;
}
