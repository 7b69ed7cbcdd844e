/* Named, typed tensors: the calls for models with several inputs or outputs. */
#include <origann/tensor.h>

#include "model/loss.h"
#include "util/fpmode.h"

static nn_status find_input(const nn_context *context, const char *name, size_t *index) {
    ORI_REQUIRE(context);
    const ori_graph *graph = ori_get_graph(context->model);
    return ori_find_port(graph->inputs, graph->input_count, "input", name, index);
}

static nn_status find_output(const nn_context *context, const char *name, size_t *index) {
    ORI_TRY(ori_context_check_batch(context, false));
    const ori_graph *graph = ori_get_graph(context->model);
    return ori_find_port(graph->outputs, graph->output_count, "output", name, index);
}

static nn_status check_type(nn_type type) {
    return type >= NN_U8 && type <= NN_I64
               ? NN_OK
               : ORI_FAIL(NN_ERROR_ARGUMENT, "type %d is no nn_type", (int)type);
}

/* The shape of a value's rows in this context: a stream's lack the axis of the steps. */
static ori_shape get_row_shape(const nn_context *context, const ori_value *value) {
    ori_shape shape = value->shape;
    if (context->executor.mode == ORI_STREAM && value->sequence) {
        shape = ori_make_flat_shape(shape.rank == 1 ? 1 : shape.channels);
    }
    return shape;
}

static bool has_free_steps(const nn_context *context, const ori_value *value) {
    return value->sequence && context->executor.mode != ORI_STREAM;
}

/* Gives the values in each row. */
static nn_status check_input_shape(const nn_context *context, const ori_port *input,
                                   const size_t *shape, size_t rank, size_t *columns) {
    if (rank < 2 || rank > NN_MAX_TENSOR_RANK) {
        return ORI_FAIL(NN_ERROR_SHAPE,
                        "rank is %zu; a tensor has an axis of rows and 1 to %d more", rank,
                        ORI_MAX_RANK);
    }
    ori_shape expected = get_row_shape(context, input->value);
    ori_shape given = {};
    ori_shape_resize(&given, rank - 1, shape + 1);
    bool is_free = has_free_steps(context, input->value);
    bool fits = given.rank == expected.rank;
    for (size_t axis = 0; fits && axis < given.rank; axis++) {
        fits = axis == 0 && is_free ? given.sizes[0] >= 1 && given.sizes[0] <= expected.sizes[0]
                                    : given.sizes[axis] == expected.sizes[axis];
    }
    if (!fits) {
        return ORI_FAIL(NN_ERROR_SHAPE,
                        "the rows of the input '%s' have the shape %s, but the model takes %s%s",
                        input->name, ori_format_shape(&given).text,
                        ori_format_shape(&expected).text, is_free ? " or fewer steps" : "");
    }
    if (shape[0] < 1 || shape[0] > context->executor.max_batch) {
        return ORI_FAIL(NN_ERROR_SHAPE,
                        "the input '%s' has %zu rows; the context's max_batch allows 1 to %zu",
                        input->name, shape[0], context->executor.max_batch);
    }
    *columns = ori_count_values(&given);
    return NN_OK;
}

nn_status nn_context_set_input(nn_context *context, const char *name, const void *data,
                               nn_type type, const size_t *shape, size_t rank,
                               const size_t *lengths) {
    size_t index;
    size_t columns;
    ORI_TRY(find_input(context, name, &index));
    ORI_REQUIRE(data);
    ORI_REQUIRE(shape);
    ORI_TRY(check_type(type));
    const ori_port *input = &ori_get_graph(context->model)->inputs[index];
    ORI_TRY(check_input_shape(context, input, shape, rank, &columns));
    if (lengths && !has_free_steps(context, input->value)) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "the input '%s' is no sequence, so it takes no lengths",
                        input->name);
    }
    ori_staged_input *staged = &context->staged[index];
    size_t bytes = shape[0] * columns * ori_type_size(type);
    ORI_TRY(ORI_RESERVE(staged->bytes, &staged->capacity, bytes));
    staged->array.data = staged->bytes;
    ORI_TRY(lengths ? ori_copy_lengths(lengths, shape[0], shape[1], staged->lengths) : NN_OK);
    staged->has_lengths = lengths;
    staged->array =
        (ori_array){memcpy(staged->bytes, data, bytes), type, shape[0], columns, columns};
    return NN_OK;
}

nn_status nn_context_run(nn_context *context) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(context);
    const ori_staged_input *first = &context->staged[0];
    ORI_TRY(ori_check_staged_inputs(context, 0, first->array.rows));
    ori_input_rows input = {{&first->array}, .rows = first->array.rows};
    ORI_TRY(ori_take_lengths(context, input.rows, &input.lengths));
    input.lengths = first->has_lengths ? first->lengths : input.lengths;
    return ori_forward(context, &input,
                       context->executor.mode == ORI_TRAIN ? ORI_TO_TRAIN : ORI_TO_INSPECT);
}

/* A value's rows in the current batch. A sequence has the steps that its input's make. */
static ori_shape get_batch_shape(const nn_context *context, const ori_value *value) {
    ori_shape shape = get_row_shape(context, value);
    if (has_free_steps(context, value)) {
        size_t steps = ori_infer_length(value, context->input_steps[value->sequence->input]);
        ori_shape_resize(&shape, shape.rank, (size_t[]){steps, shape.channels});
    }
    return shape;
}

static size_t get_batch_positions(const nn_context *context, const ori_value *value) {
    ori_shape shape = get_batch_shape(context, value);
    return ori_count_values(&shape) / context->executor.plan->layouts[value->index].channels;
}

/* An output by its name, or else a named value, for which `output` is SIZE_MAX. */
static nn_status find_tensor(const nn_context *context, const char *name, const ori_value **value,
                             size_t *output) {
    ORI_TRY(ori_context_check_batch(context, false));
    nn_status status = find_output(context, name, output);
    *value = status ? ori_find_named_value(&context->model->architecture, name)
                    : ori_get_graph(context->model)->outputs[*output].value;
    *output = status ? SIZE_MAX : *output;
    return *value ? NN_OK : status;
}

nn_status nn_context_get_tensor_shape(const nn_context *context, const char *name, size_t *shape,
                                      size_t capacity, size_t *rank) {
    const ori_value *value;
    size_t output;
    ORI_TRY(find_tensor(context, name, &value, &output));
    ori_shape row = get_batch_shape(context, value);
    ORI_TRY(shape ? ori_check_capacity(shape, capacity, 1, 1 + row.rank) : NN_OK);
    for (size_t axis = 0; shape && axis <= row.rank; axis++) {
        shape[axis] = axis ? row.sizes[axis - 1] : ori_get_rows(context);
    }
    if (rank) {
        *rank = 1 + row.rank;
    }
    return NN_OK;
}

nn_status nn_context_get_tensor(nn_context *context, const char *name, void *data, nn_type type,
                                size_t capacity) {
    ORI_COMPUTE_SCOPE;
    const ori_value *value;
    size_t output;
    ORI_TRY(find_tensor(context, name, &value, &output));
    if (type != NN_F32 && type != NN_F64) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "type %d is not NN_F32 or NN_F64", (int)type);
    }
    ori_shape row = get_batch_shape(context, value);
    ORI_TRY(ori_check_capacity(data, capacity, ori_get_rows(context), ori_count_values(&row)));
    size_t positions = get_batch_positions(context, value);
    if (output != SIZE_MAX) {
        return ori_copy_output(context->model, &context->executor, &context->executor.backend,
                               output, positions, type, data);
    }
    ORI_TRY(ori_context_check_batch(context, true));
    return ori_copy_value(context, value, positions, type, data);
}

/* The caller's `count` values as an array, if that is `columns` for each row of the batch. */
static nn_status make_array(const nn_context *context, const char *name, const void *data,
                            nn_type type, size_t count, size_t columns, ori_array *array) {
    size_t rows = ori_get_rows(context);
    *array = (ori_array){data, type, rows, columns, columns};
    return count == rows * columns
               ? NN_OK
               : ORI_FAIL(NN_ERROR_SHAPE, "%s: count is %zu, but the batch needs %zu rows of %zu",
                          name, count, rows, columns);
}

/* A label past the range of int32 is past that of the classes too. */
static const int32_t *convert_labels(const nn_context *context, const ori_array *labels) {
    for (size_t i = 0; i < labels->rows * labels->columns; i++) {
        context->loss.labels[i] =
            (int32_t)fmin(fmax(ori_array_at(labels, 0, i), INT32_MIN), INT32_MAX);
    }
    return context->loss.labels;
}

nn_status nn_loss_compute(const nn_loss *loss, nn_context *context, const char *name,
                          const void *targets, nn_type type, size_t count, double weight,
                          double *value) {
    ORI_COMPUTE_SCOPE;
    ori_targets request = {};
    ORI_REQUIRE(loss);
    ORI_REQUIRE(targets);
    ORI_TRY(find_output(context, name, &request.output));
    ORI_TRY(ori_context_check_takes_loss(context));
    ORI_TRY(check_type(type));
    if (!(weight >= 1e-20 && weight <= 1e20)) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "weight is %g; it must be from 1e-20 to 1e20", weight);
    }
    const ori_port *output = &ori_get_graph(context->model)->outputs[request.output];
    bool is_labelled = ori_is_integer_type(type);
    ORI_TRY(ori_check_loss(output, loss, is_labelled));
    request.positions = get_batch_positions(context, output->value);
    ori_array array;
    ORI_TRY(make_array(context, is_labelled ? "labels" : "targets", targets, type, count,
                       request.positions * (is_labelled ? 1 : output->value->shape.channels),
                       &array));
    request.labels = is_labelled ? convert_labels(context, &array) : nullptr;
    request.values = is_labelled ? nullptr : &array;
    return ori_compute_mean_loss(context, loss, request, weight, value);
}

nn_status nn_context_set_tensor_gradient(nn_context *context, const char *name,
                                         const float *gradient, size_t count) {
    ORI_COMPUTE_SCOPE;
    size_t output;
    ORI_TRY(ori_context_check_trains(context));
    ORI_REQUIRE(gradient);
    ORI_TRY(find_output(context, name, &output));
    ori_shape row = get_batch_shape(context, ori_get_graph(context->model)->outputs[output].value);
    ori_array array;
    ORI_TRY(
        make_array(context, "gradient", gradient, NN_F32, count, ori_count_values(&row), &array));
    return ori_set_output_gradient(context, output, false, &array);
}

nn_status nn_context_get_tensor_gradient(nn_context *context, const char *name, float *gradient,
                                         size_t capacity) {
    ORI_COMPUTE_SCOPE;
    size_t input;
    ORI_TRY(ori_context_check_trains(context));
    ORI_TRY(find_input(context, name, &input));
    ORI_TRY(ori_context_check_batch(context, true));
    return ori_get_input_gradient(
        context, input,
        get_batch_positions(context, ori_get_graph(context->model)->inputs[input].value), gradient,
        capacity);
}
