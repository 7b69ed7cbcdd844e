/* Makes a function and an entry of each line in calls.inc. */
#include "extension.h"

/* Argument `i` in the forms that the library takes. */
#define HANDLE(i) in[i].pointer
#define STRING(i) in[i].text
#define NUMBER(i) in[i].integer
#define DATA(i) in[i].pointer
#define ENCODE_MODE(i) (in[i].integer ? NN_ENCODE_WITH_TARGETS : NN_ENCODE_INPUTS_ONLY)
#define LIST(i) in[i].pointer, in[i].count
#define MATRIX(i) in[i].pointer, in[i].rows, in[i].columns, in[i].stride
#define TYPED(i) in[i].pointer, in[i].type, in[i].rows, in[i].columns, in[i].stride
#define BYTES_RESULT out->bytes.data, out->bytes.size, &out->bytes.size

/* For a call that returns its result and cannot fail. */
#define RETURN_VALUE(field, value) (out->field = (value), NN_OK)

/* Lengths, inputs and outputs are handled under one lock, so that no other thread interleaves. */
static nn_status run_forward_pass(const ori_value *in) {
    nn_status status = in[2].pointer ? nn_context_set_lengths(HANDLE(0), LIST(2)) : NN_OK;
    status = status ? status : nn_forward(HANDLE(0), MATRIX(1));
    return status ? status : nn_context_get_output(HANDLE(0), LIST(3));
}

/* The library reads one length for each row. */
static nn_status set_input(const ori_value *in) {
    const ori_value *tensor = &in[2];
    if (in[3].pointer && in[3].count != tensor->rows) {
        return nn_set_last_error(NN_ERROR_SHAPE, "lengths must have one element for each row");
    }
    return nn_context_set_input(HANDLE(0), STRING(1), tensor->pointer, tensor->type,
                                (const size_t *)tensor->view.shape, (size_t)tensor->view.ndim,
                                DATA(3));
}

/* Skips a model with an encoding: the array might hold a record's raw values. */
static nn_status predict_unencoded(const ori_value *in, size_t *predicted) {
    *predicted = !nn_model_encoding(HANDLE(0));
    return *predicted ? nn_predict(HANDLE(0), MATRIX(1), LIST(2)) : NN_OK;
}

static nn_status decide_rows(const nn_model *model, const ori_value *outputs,
                             const ori_value *classes) {
    if (classes->count != outputs->rows) {
        return nn_set_last_error(NN_ERROR_SHAPE,
                                 "the output must have one class index for each row");
    }
    nn_status status = NN_OK;
    for (size_t row = 0; !status && row < outputs->rows; row++) {
        status = nn_model_decide(model, (const float *)outputs->pointer + row * outputs->stride,
                                 outputs->columns, (size_t *)classes->pointer + row);
    }
    return status;
}

static nn_status match_head(const ori_value *in, size_t *result) {
    int matches = 0;
    nn_status status = nn_model_match_head(HANDLE(0), HANDLE(1), (nn_task)NUMBER(2), &matches);
    *result = matches != 0;
    return status;
}

static nn_status find_hidden_layer(const char *spec, size_t *result) {
    nn_task task;
    int has_hidden_layer = 0;
    nn_status status = nn_spec_inspect(spec, &task, &has_hidden_layer);
    *result = has_hidden_layer != 0;
    return status;
}

static nn_status add_strings(const ori_value *in) {
    if (in[3].count != in[4].count + 1) {
        return nn_set_last_error(NN_ERROR_SHAPE, "offsets must have one more element than rows");
    }
    return nn_table_add_strings(HANDLE(0), STRING(1), LIST(2), DATA(3), LIST(4));
}

/* The library takes one length for both arrays. */
static nn_status check_same_length(const ori_value *first, const ori_value *second) {
    return first->count == second->count
               ? NN_OK
               : nn_set_last_error(NN_ERROR_SHAPE, "two arrays must have the same length");
}

/* Runs `call` if arguments `i` and `j` have the same length. */
#define IF_SAME_LENGTH(i, j, call) (check_same_length(&in[i], &in[j]) ? NN_ERROR_SHAPE : (call))

#define CALL(name, result, expression, ...)                                                        \
    static nn_status run_##name([[maybe_unused]] const ori_value *in,                              \
                                [[maybe_unused]] ori_result *out) {                                \
        return expression;                                                                         \
    }
#include "calls.inc"
#undef CALL

#define CALL(name, result, expression, ...) {#name, run_##name, result, {__VA_ARGS__}},
const ori_call ori_calls[] = {
#include "calls.inc"
};
const size_t ori_call_count = sizeof ori_calls / sizeof *ori_calls;
