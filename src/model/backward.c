/* The backward pass, and the gradients that callers give and get. */
#include "model/context.h"
#include "util/fpmode.h"

void ori_context_unseed(nn_context *context, size_t output) {
    bool has_seed = false;
    for (size_t i = 0;
         context->executor.batch.is_training && i < ori_get_graph(context->model)->output_count;
         i++) {
        if (i == output || context->stage == ORI_AFTER_BACKWARD) {
            ori_executor_seed(&context->executor, i, nullptr, 0);
        }
        has_seed |= context->executor.extras->gradients.seeds[i] != nullptr;
    }
    context->stage = has_seed ? ORI_AFTER_LOSS : ORI_AFTER_FORWARD;
}

void ori_context_seed(nn_context *context, size_t output, const ori_value *value,
                      ori_absmax absmax) {
    if (context->executor.batch.is_training) {
        ori_executor_seed(&context->executor, output, value, absmax);
    }
    context->stage = ORI_AFTER_LOSS;
}

/* If it would replace a gradient, it is checked in the loss's buffer first, so that a refused one
 * changes nothing. */
nn_status ori_set_output_gradient(nn_context *context, size_t output, bool is_for_logits,
                                  const ori_array *gradient) {
    const nn_model *model = context->model;
    const ori_port *port = &ori_get_graph(model)->outputs[output];
    ori_backend *backend = &context->executor.backend;
    if (is_for_logits && !port->logits) {
        return ORI_FAIL(NN_ERROR_ARGUMENT,
                        "the model has no logits: it does not end in softmax or sigmoid");
    }
    const ori_value *value = is_for_logits ? port->logits : port->value;
    ori_tensor seed = ori_executor_get_gradient(&context->executor, value);
    ori_tensor staged = seed;
    staged.matrix.data =
        context->stage == ORI_AFTER_FORWARD ? seed.matrix.data : context->loss.targets;
    ori_source source = {gradient};
    if (output == 0 && model->output_scaling.centers) {
        source.centers =
            memset(context->loss.column_sums, 0, staged.matrix.stride * sizeof(double));
        source.gains = model->output_scaling.spreads;
    }
    ORI_TRY(ori_gather_checked(backend, &source, gradient->rows, &staged, "gradient"));
    if (staged.matrix.data != seed.matrix.data) {
        ori_copy(backend, &staged.matrix, &seed.matrix, false);
    }
    ori_context_unseed(context, output);
    ori_context_seed(context, output, value, backend->absmax);
    return NN_OK;
}

static nn_status set_gradient(nn_context *context, bool is_for_logits, ori_array gradient) {
    ORI_COMPUTE_SCOPE;
    ORI_TRY(ori_context_check_trains(context));
    ORI_TRY(ori_array_check(&gradient, "gradient"));
    ORI_TRY(ori_context_check_rows(context, gradient.rows, "gradient"));
    ORI_TRY(ori_check_columns(NN_SIDE_OUTPUTS, gradient.columns, context->outputs, "gradient"));
    return ori_set_output_gradient(context, 0, is_for_logits, &gradient);
}

nn_status nn_context_set_output_gradient(nn_context *context, const float *gradient, size_t rows,
                                         size_t columns, size_t stride) {
    return set_gradient(context, false, (ori_array){gradient, NN_F32, rows, columns, stride});
}

nn_status nn_context_set_logit_gradient(nn_context *context, const float *gradient, size_t rows,
                                        size_t columns, size_t stride) {
    return set_gradient(context, true, (ori_array){gradient, NN_F32, rows, columns, stride});
}

nn_status ori_backward(nn_context *context) {
    ORI_TRY(ori_executor_backward(&context->executor));
    context->stage = ORI_AFTER_BACKWARD;
    return NN_OK;
}

nn_status nn_backward(nn_context *context) {
    ORI_COMPUTE_SCOPE;
    ORI_TRY(ori_context_check_trains(context));
    ORI_TRY(ori_context_check_batch(context, true));
    if (context->stage != ORI_AFTER_LOSS) {
        return ORI_FAIL(NN_ERROR_STATE, "nn_backward needs a new loss or output gradient first");
    }
    return ori_backward(context);
}

/* An input that was clipped has no effect on the loss. */
static void zero_clipped_gradients(const nn_context *context, size_t row_values, float *gradient) {
    const nn_model *model = context->model;
    const ori_scaling *scaling = &model->input_scaling;
    ori_tensor inputs = ori_executor_get_value(&context->executor, ori_get_input(model));
    for (size_t i = 0; i < ori_get_rows(context); i++) {
        ori_matrix x = ori_get_example(&inputs, i);
        for (size_t column = 0; column < x.rows * x.columns; column++) {
            double center = scaling->centers ? scaling->centers[column] : 0;
            double gain = scaling->centers ? scaling->gains[column] : 1;
            float value = ori_row(&x, column / x.columns)[column % x.columns];
            if (value <= (float)((model->input_bounds.lows[column] - center) * gain) ||
                value >= (float)((model->input_bounds.highs[column] - center) * gain)) {
                gradient[i * row_values + column] = 0;
            }
        }
    }
}

nn_status ori_get_input_gradient(nn_context *context, size_t input, size_t positions,
                                 float *gradient, size_t capacity) {
    ORI_TRY(ori_context_check_batch(context, true));
    if (context->stage != ORI_AFTER_BACKWARD) {
        return ORI_FAIL(NN_ERROR_STATE, "there is no input gradient before nn_backward");
    }
    const nn_model *model = context->model;
    const ori_value *value = ori_get_graph(model)->inputs[input].value;
    size_t rows = ori_get_rows(context);
    size_t row_values = positions * context->executor.plan->layouts[value->index].channels;
    ORI_TRY(ori_check_capacity(gradient, capacity, rows, row_values));
    ori_tensor dx;
    ORI_TRY(ori_executor_get_input_gradient(&context->executor, value, &dx));
    if (!dx.matrix.data) {
        memset(gradient, 0, rows * row_values * sizeof *gradient);
        return NN_OK;
    }
    ORI_TRY(ori_scatter(&context->executor.backend, &dx, rows,
                        &(ori_destination){gradient, NN_F32, positions, nullptr,
                                           input ? nullptr : model->input_scaling.gains}));
    if (input == 0 && model->input_bounds.lows) {
        zero_clipped_gradients(context, row_values, gradient);
    }
    return NN_OK;
}

nn_status nn_context_get_input_gradient(nn_context *context, float *gradient, size_t capacity) {
    ORI_COMPUTE_SCOPE;
    ORI_TRY(ori_context_check_trains(context));
    return ori_get_input_gradient(
        context, 0, ori_get_tensor_layout(ori_get_input(context->model), false).positions, gradient,
        capacity);
}

nn_status nn_context_get_gradient(nn_context *context, const char *name, float *gradient,
                                  size_t capacity) {
    ORI_COMPUTE_SCOPE;
    const ori_parameter *parameter;
    ORI_TRY(ori_context_check_trains(context));
    ORI_TRY(ori_model_find_parameter(context->model, name, &parameter));
    size_t count = ori_parameter_count(parameter);
    ORI_TRY(ori_check_capacity(gradient, capacity, 1, count));
    if (ori_has_gradient(&context->executor, parameter)) {
        ori_parameter_read(parameter, ori_store_gradients(&context->executor), 0, count, gradient);
    } else {
        memset(gradient, 0, count * sizeof *gradient);
    }
    return NN_OK;
}

/* The other parameters of its layer get zeros, so that the layer steps as a whole. */
nn_status nn_context_set_gradient(nn_context *context, const char *name, const float *gradient,
                                  size_t count) {
    ORI_COMPUTE_SCOPE;
    const ori_parameter *parameter;
    double largest;
    ORI_TRY(ori_context_check_trains(context));
    ORI_TRY(ori_model_check_values(context->model, name, gradient, count, ORI_GRADIENT_LIMIT,
                                   &parameter, &largest));
    if (!ori_is_trainable(parameter)) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "%s is a running statistic, and has no gradient", name);
    }
    ori_executor *executor = &context->executor;
    const ori_parameter *other;
    for (size_t i = 0; (other = ori_model_parameter(context->model, i)); i++) {
        if (other->group == parameter->group && ori_is_trainable(other)) {
            ori_ensure_gradient(executor, other);
        }
    }
    ori_parameter_write(parameter, ori_store_gradients(executor), 0, count, gradient);
    ori_find_gradient_rows(executor, parameter);
    executor->extras->gradients.bound = fmax(executor->extras->gradients.bound, largest);
    return NN_OK;
}

nn_status nn_context_clear_gradients(nn_context *context) {
    ORI_TRY(ori_context_check_trains(context));
    ori_clear_gradients(&context->executor);
    return NN_OK;
}
