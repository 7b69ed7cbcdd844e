/* Reading and setting a model's parameters. */
#include "model/model.h"
#include "util/fpmode.h"

size_t nn_model_parameters(const nn_model *model) {
    return model ? ori_get_graph(model)->parameter_count : 0;
}

const char *nn_model_parameter_name(const nn_model *model, size_t index) {
    const ori_parameter *parameter = ori_model_parameter(model, index);
    return parameter ? parameter->name : nullptr;
}

nn_status ori_model_find_parameter(const nn_model *model, const char *name,
                                   const ori_parameter **parameter) {
    ORI_REQUIRE(model);
    ORI_REQUIRE(name);
    for (size_t i = 0; (*parameter = ori_model_parameter(model, i)); i++) {
        if (strcmp((*parameter)->name, name) == 0) {
            return NN_OK;
        }
    }
    return ORI_FAIL(NN_ERROR_ARGUMENT, "the model has no parameter '%.64s'", name);
}

static const ori_parameter *find_parameter(const nn_model *model, const char *name) {
    const ori_parameter *parameter;
    return ori_model_find_parameter(model, name, &parameter) ? nullptr : parameter;
}

size_t nn_model_parameter_values(const nn_model *model, const char *name) {
    const ori_parameter *parameter = find_parameter(model, name);
    return parameter ? ori_parameter_count(parameter) : 0;
}

size_t nn_model_parameter_rank(const nn_model *model, const char *name) {
    const ori_parameter *parameter = find_parameter(model, name);
    return parameter ? parameter->layout.rank : 0;
}

size_t nn_model_parameter_size(const nn_model *model, const char *name, size_t axis) {
    const ori_parameter *parameter = find_parameter(model, name);
    return parameter && axis < parameter->layout.rank ? parameter->layout.shape[axis] : 0;
}

nn_status nn_model_get_parameter(const nn_model *model, const char *name, float *values,
                                 size_t capacity) {
    const ori_parameter *parameter;
    ORI_TRY(ori_model_find_parameter(model, name, &parameter));
    ORI_TRY(ori_check_capacity(values, capacity, 1, ori_parameter_count(parameter)));
    ori_parameter_read(parameter, model->program.weights, 0, ori_parameter_count(parameter),
                       values);
    return NN_OK;
}

nn_status ori_model_check_values(const nn_model *model, const char *name, const float *values,
                                 size_t count, double limit, const ori_parameter **parameter,
                                 double *largest) {
    ORI_COMPUTE_SCOPE;
    ORI_TRY(ori_model_find_parameter(model, name, parameter));
    ORI_REQUIRE(values);
    if (count != ori_parameter_count(*parameter)) {
        return ORI_FAIL(NN_ERROR_SHAPE, "%s has %zu values, not %zu", name,
                        ori_parameter_count(*parameter), count);
    }
    return ori_check_magnitudes(name, values, count, limit, largest);
}

nn_status nn_model_set_parameter(nn_model *model, const char *name, const float *values,
                                 size_t count) {
    const ori_parameter *parameter;
    ORI_TRY(
        ori_model_check_values(model, name, values, count, ORI_WEIGHT_LIMIT, &parameter, nullptr));
    ori_parameter_write(parameter, model->program.weights, 0, count, values);
    model->program.version++;
    model->inputs_settled |= parameter->index == 0;
    model->outputs_settled |= parameter->group + 1 == ori_get_graph(model)->group_count;
    return NN_OK;
}

static nn_status check_same_parameters(const nn_model *model, const nn_model *source) {
    for (size_t i = 0; i < ori_max(nn_model_parameters(model), nn_model_parameters(source)); i++) {
        const ori_parameter *own = ori_model_parameter(model, i);
        const ori_parameter *other = ori_model_parameter(source, i);
        if (!own || !other || strcmp(own->name, other->name) != 0 ||
            own->layout.is_transposed != other->layout.is_transposed ||
            memcmp(&own->layout, &other->layout, offsetof(ori_parameter_layout, is_transposed)) !=
                0) {
            return ORI_FAIL(NN_ERROR_SHAPE, "the two models differ in the parameter %s",
                            (own ? own : other)->name);
        }
    }
    return NN_OK;
}

static bool are_same_doubles(const double *a, const double *b, size_t count) {
    for (size_t i = 0; a && b && i < count; i++) {
        if (a[i] != b[i]) {
            return false;
        }
    }
    return !a == !b;
}

/* Weights act on scaled values, so they mean the same only under the same scaling. */
static bool has_same_scaling(const nn_model *a, const nn_model *b) {
    return a->inputs == b->inputs && a->width == b->width &&
           are_same_doubles(a->input_scaling.centers, b->input_scaling.centers, a->inputs) &&
           are_same_doubles(a->input_scaling.spreads, b->input_scaling.spreads, a->inputs) &&
           are_same_doubles(a->output_scaling.centers, b->output_scaling.centers, a->width) &&
           are_same_doubles(a->output_scaling.spreads, b->output_scaling.spreads, a->width);
}

nn_status nn_model_blend_parameters(nn_model *model, const nn_model *source, double fraction) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(model);
    ORI_REQUIRE(source);
    if (!(fraction >= 0 && fraction <= 1)) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "fraction is %g; it must be from 0 to 1", fraction);
    }
    ORI_TRY(check_same_parameters(model, source));
    if (!has_same_scaling(model, source)) {
        return ORI_FAIL(
            NN_ERROR_STATE,
            "the two models differ in their scaling; clone the source once it has its own");
    }
    const ori_parameter *parameter;
    for (size_t i = 0; (parameter = ori_model_parameter(model, i)); i++) {
        float *values = model->program.weights + parameter->offset;
        const float *others = source->program.weights + parameter->offset;
        float taken =
            parameter->layout.role == ORI_COUNTER ? (float)(fraction > 0) : (float)fraction;
        for (size_t k = 0; k < parameter->size; k++) {
            float blended = taken == 1 ? others[k] : values[k] + taken * (others[k] - values[k]);
            values[k] = blended;
        }
    }
    ori_model_touch(model);
    return NN_OK;
}
