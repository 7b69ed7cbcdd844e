/* Prediction: any number of rows, in passes of a size that suits the model. */
#include <origann/predict.h>

#include "host/callback.h"
#include "model/context.h"

static constexpr size_t STACK_FLOATS = 4096;

/* The most that one pass takes of its executor's arena. */
static constexpr size_t MAX_PASS_FLOATS = 1 << 23;

static nn_status check_arrays(const ori_array *inputs, size_t columns, const void *outputs,
                              size_t width, size_t capacity) {
    ORI_TRY(ori_array_check(inputs, "inputs"));
    ORI_TRY(ori_check_columns(NN_SIDE_INPUTS, inputs->columns, columns, "inputs"));
    return ori_check_capacity(outputs, capacity, inputs->rows, width);
}

/* An array with its lengths, or a data set. */
typedef struct request {
    const ori_array *inputs;
    const uint32_t *lengths;
    const nn_dataset *data;
    nn_type type;
    char *outputs;
} request;

/* Large examples that are too few for a thread each go through in passes that every thread works
 * on. */
static size_t choose_pass_rows(const nn_context *context, size_t rows) {
    const ori_program *program = &context->model->program;
    rows = ori_min(rows, context->executor.max_batch);
    if (rows == 1 || context->executor.mode == ORI_STREAM) {
        return rows;
    }
    rows =
        ori_max(1, ori_min(rows, MAX_PASS_FLOATS / program->plans[ORI_PREDICT][false].arena_size));
    return program->has_large_examples && rows < ORI_AMPLE_TASKS
               ? ori_min(rows, program->few_rows[ORI_PREDICT])
               : rows;
}

static nn_status run_passes(nn_context *context, const request *job) {
    const nn_model *model = context->model;
    for (size_t first = 0, rows; first < job->inputs->rows; first += rows) {
        rows = choose_pass_rows(context, job->inputs->rows - first);
        ORI_TRY(
            job->data
                ? ori_forward_data(context, job->data, nullptr, first, rows, ORI_TO_PREDICT)
                : ori_forward(context,
                              &(ori_input_rows){{job->inputs, nullptr, first}, job->lengths, rows},
                              ORI_TO_PREDICT));
        ORI_TRY(
            ori_copy_output(model, &context->executor, &context->executor.backend, 0,
                            ori_get_full_positions(context, ori_get_output(model)), job->type,
                            job->outputs + first * context->outputs * ori_type_size(job->type)));
    }
    return NN_OK;
}

static nn_status predict(nn_context *context, const request *job) {
    ORI_COMPUTE_SCOPE;
    ori_executor *executor = &context->executor;
    size_t rows = job->inputs->rows;
    if (executor->mode == ORI_STREAM && rows > executor->max_batch) {
        return ORI_FAIL(NN_ERROR_SHAPE, "%zu rows are more than the context's %zu streams", rows,
                        executor->max_batch);
    }
    ori_pool *pool = executor->backend.pool;
    if (rows == 1 && (executor->mode == ORI_STREAM || context->model->program.is_on_plain_rows)) {
        executor->backend.pool = nullptr; /* waking a worker would take a lock */
    }
    nn_status status = run_passes(context, job);
    executor->backend.pool = pool;
    context->stage = ORI_NO_BATCH;
    return status;
}

nn_status nn_context_predict(nn_context *context, const float *inputs, size_t rows, size_t columns,
                             size_t stride, float *outputs, size_t capacity) {
    ORI_REQUIRE(context);
    ori_array array = {inputs, NN_F32, rows, columns, stride};
    request job = {&array, .type = NN_F32, .outputs = (char *)outputs};
    ORI_TRY(check_arrays(&array, context->inputs, outputs, context->outputs, capacity));
    ORI_TRY(ori_get_graph(context->model)->input_count > 1
                ? ori_check_staged_inputs(context, 1, rows)
                : NN_OK);
    ORI_TRY(context->next_rows ? ori_take_lengths(context, rows, &job.lengths) : NN_OK);
    return predict(context, &job);
}

nn_status nn_context_predict_dataset(nn_context *context, const nn_dataset *data, double *outputs,
                                     size_t capacity) {
    ORI_CALLING_SCOPE;
    ORI_REQUIRE(context);
    ORI_REQUIRE(data);
    ORI_TRY(ori_encoding_check_same(context->model->encoding, data->encoding));
    ORI_TRY(context->executor.mode == ORI_STREAM
                ? ori_check_columns(NN_SIDE_INPUTS, data->inputs.columns, context->inputs, "inputs")
                : ori_model_check_inputs(context->model, data));
    ORI_TRY(ori_check_capacity(outputs, capacity, data->inputs.rows, context->outputs));
    return predict(context, &(request){&data->inputs, nullptr, data, NN_F64, (char *)outputs});
}

static nn_status predict_row(const nn_model *model, ori_executor *executor, const ori_array *inputs,
                             float *outputs) {
    ORI_COMPUTE_SCOPE;
    ori_feed feed = ori_make_feed(model, (ori_source){inputs});
    ori_batch batch = {&feed, 1, .may_borrow = true};
    ORI_TRY(model->program.has_ids ? ori_check_ids(executor, &batch) : NN_OK);
    ORI_TRY(ori_executor_forward(executor, &batch));
    return ori_copy_output(model, executor, &executor->backend, 0, ori_output_positions(model),
                           NN_F32, outputs);
}

/* A new context costs a page fault for every page that it touches, so the model keeps idle ones. */
static nn_status predict_in_idle_context(const nn_model *model, const request *job) {
    nn_context *_Atomic *idle = ((nn_model *)model)->idle_contexts;
    nn_context *context = nullptr;
    for (size_t i = 0; !context && i < ORI_IDLE_CONTEXTS; i++) {
        context = atomic_load_explicit(&idle[i], memory_order_relaxed)
                      ? atomic_exchange(&idle[i], nullptr)
                      : nullptr;
    }
    size_t rows = ori_choose_batch_size(model, job->inputs->rows);
    if (!context || context->executor.max_batch < rows) {
        ori_context_free(context);
        ORI_TRY(ori_context_create(model, (ori_context_options){rows, 1}, &context));
    }
    nn_status status = predict(context, job);
    for (size_t i = 0; context && i < ORI_IDLE_CONTEXTS; i++) {
        context = atomic_compare_exchange_strong(&idle[i], &(nn_context *){nullptr}, context)
                      ? nullptr
                      : context;
    }
    ori_context_free(context);
    return status;
}

nn_status nn_predict(const nn_model *model, const float *inputs, size_t rows, size_t columns,
                     size_t stride, float *outputs, size_t capacity) {
    ORI_REQUIRE(model);
    ori_array array = {inputs, NN_F32, rows, columns, stride};
    ORI_TRY(check_arrays(&array, model->inputs, outputs, model->outputs, capacity));
    ORI_TRY(ori_model_check_single_input(model));
    alignas(ORI_CACHE_LINE) float stack[STACK_FLOATS];
    ori_executor executor;
    if (rows == 1 && ori_executor_create_in(&model->program, stack, STACK_FLOATS, &executor)) {
        return predict_row(model, &executor, &array, outputs);
    }
    return predict_in_idle_context(model,
                                   &(request){&array, .type = NN_F32, .outputs = (char *)outputs});
}

size_t nn_model_choose_batch_size(const nn_model *model, size_t rows) {
    return model ? ori_choose_batch_size(model, rows) : 0;
}

size_t ori_decide(const nn_model *model, const float *probabilities) {
    if (model->width < model->classes.count) {
        return probabilities[0] >= (float)model->threshold;
    }
    /* At the default threshold a tie goes to class 0, as with more classes. */
    if (model->task == NN_TASK_CLASS && model->threshold != 0.5) {
        return probabilities[1] >= (float)model->threshold;
    }
    size_t best = 0;
    for (size_t i = 1; i < model->width; i++) {
        best = probabilities[i] > probabilities[best] ? i : best;
    }
    return best;
}

nn_status nn_model_decide(const nn_model *model, const float *outputs, size_t count,
                          size_t *index) {
    ORI_REQUIRE(model);
    ORI_REQUIRE(outputs);
    ORI_REQUIRE(index);
    if (!model->classes.count) {
        return ORI_FAIL(NN_ERROR_UNDEFINED, "the model predicts numbers, and has no classes");
    }
    if (model->multilabel) {
        return ORI_FAIL(NN_ERROR_UNDEFINED, "the model is multilabel: each output is a yes or no "
                                            "of its own, and none names the class");
    }
    ORI_TRY(ori_check_columns(NN_SIDE_OUTPUTS, count, model->width, "outputs"));
    ORI_TRY(ori_array_check_finite(&(ori_array){outputs, NN_F32, 1, count, count}, 0, "outputs"));
    *index = ori_decide(model, outputs);
    return NN_OK;
}
