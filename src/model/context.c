/* Making contexts. */
#include "model/context.h"

#include "util/cpu_limits.h"

enum {
    MAX_BATCH,
    THREADS,
    SEED
};

static const ori_option options[] = {
    [MAX_BATCH] = {"max_batch", ORI_INTEGER, "256", "the most rows in a forward pass", 1,
                   ORI_MAX_BATCH},
    [THREADS] = ORI_THREADS_OPTION,
    [SEED] = {"seed", ORI_INTEGER, "0", "with the model's seed, fixes the dropout masks", 0, 1e15},
};

static const ori_kind predict = {"predict", "Runs forward only, with no dropout.", options, SEED};
static const ori_kind train = {"train", "Runs forward and backward.", ORI_TABLE(options)};
static const ori_kind stream = {"stream",
                                "Predicts one step of a sequence at a time. Each row is a stream "
                                "of its own, whose state the context keeps.",
                                options, SEED};
static const ori_kind *const kinds[] = {
    [ORI_PREDICT] = &predict, [ORI_TRAIN] = &train, [ORI_STREAM] = &stream};

const ori_family ori_contexts = {"context", ORI_TABLE(kinds)};

/* A pass stays near the caches if it can. Large examples get more, so that each thread has some. */
size_t ori_choose_batch_size(const nn_model *model, size_t rows) {
    constexpr size_t max_rows = 256;
    constexpr size_t cached_floats = 1 << 21;
    constexpr size_t max_floats = 1 << 23;
    size_t floats = model->program.plans[ORI_PREDICT][false].arena_size;
    size_t limit =
        ori_max(cached_floats / floats, ori_min(2 * ORI_AMPLE_TASKS, max_floats / floats));
    return ori_max(1, ori_min(ori_min(rows, max_rows), limit));
}

static size_t count_threads(const nn_model *model, const ori_context_options *settings) {
    const ori_graph *graph = ori_get_graph(model);
    size_t rows = settings->max_batch;
    size_t work = model->program.plans[ORI_PREDICT][false].batch_parallel_work * rows;
    for (size_t i = 0; i < graph->parameter_count; i++) {
        work = ori_max(work, graph->parameters[i]->size * (rows + ORI_ELEMENT_WORK));
    }
    size_t useful = ori_max(ori_useful_threads(work), settings->min_useful_threads);
    size_t limit = settings->threads ? ori_min(settings->threads, useful) : useful;
    if (limit == 1) {
        return 1;
    }
    return ori_min(limit, settings->threads ? ori_count_available_cores() : nn_cores());
}

static nn_status allocate_buffers(nn_context *context) {
    const ori_graph *graph = ori_get_graph(context->model);
    size_t rows = context->executor.max_batch;
    size_t lines = 0;
    size_t floats = 0;
    size_t stride = 0;
    for (size_t i = 0; i < graph->output_count; i++) {
        ori_tensor_layout layout =
            ori_get_tensor_layout(graph->outputs[i].value, context->executor.mode == ORI_STREAM);
        lines = ori_max(lines, rows * layout.lines);
        floats = ori_max(floats, rows * ori_get_example_size(&layout));
        stride = ori_max(stride, layout.stride);
        context->outputs = i ? context->outputs : layout.positions * layout.channels;
    }
    ori_tensor_layout input =
        ori_get_tensor_layout(graph->inputs[0].value, context->executor.mode == ORI_STREAM);
    context->inputs = input.positions * input.channels;
    ori_loss_buffers *loss = &context->loss;
    ORI_TRY(ORI_NEW(loss->targets, 2 * floats + rows + lines));
    loss->gradient = loss->targets + floats;
    loss->row_weights = loss->gradient + floats;
    loss->line_scales = loss->row_weights + rows;
    ORI_TRY(ORI_NEW(loss->items, lines));
    ORI_TRY(ORI_NEW(loss->labels, lines));
    ORI_TRY(ORI_NEW(loss->column_sums, stride));
    ORI_TRY(ORI_NEW(context->next_lengths, (1 + graph->input_count) * rows));
    for (size_t i = 0; i < graph->input_count; i++) {
        context->staged[i].lengths = context->next_lengths + (1 + i) * rows;
    }
    return NN_OK;
}

static nn_status initialize(nn_context *context, const ori_context_options *settings) {
    const nn_context *owner = settings->pool_owner;
    size_t thread_count = owner ? 1 : count_threads(context->model, settings);
    ORI_TRY(thread_count > 1 ? ori_pool_create(thread_count, &context->own_pool) : NN_OK);
    ORI_TRY(ori_executor_create(&context->model->program, settings->mode, settings->max_batch,
                                owner ? ori_get_pool(owner) : context->own_pool,
                                &context->executor));
    return allocate_buffers(context);
}

nn_status ori_context_create(const nn_model *model, ori_context_options settings,
                             nn_context **context) {
    ORI_TRY(ORI_NEW(*context, 1));
    (*context)->model = model;
    (*context)->seed = settings.seed;
    nn_status status = initialize(*context, &settings);
    if (status) {
        ori_context_free(*context);
        *context = nullptr;
    }
    return status;
}

void ori_context_free(nn_context *context) {
    if (!context) {
        return;
    }
    ori_pool_destroy(context->own_pool);
    ori_executor_clear(&context->executor);
    for (size_t i = 0; i < ORI_MAX_PORTS; i++) {
        ori_free(context->staged[i].bytes);
    }
    ori_free(context->staging_buffer.numbers);
    ori_free(context->next_lengths);
    ori_free(context->loss.targets);
    ori_free(context->loss.items);
    ori_free(context->loss.labels);
    ori_free(context->loss.column_sums);
    ori_free(context);
}

nn_status nn_context_create(const nn_model *model, const char *spec, nn_context **context) {
    ORI_REQUIRE_RESULT(context);
    ORI_REQUIRE(model);
    ori_spec parsed;
    ORI_TRY(ori_spec_parse(spec ? spec : predict.name, &ori_contexts, &parsed));
    ori_mode mode = parsed.kind == &train    ? ORI_TRAIN
                    : parsed.kind == &stream ? ORI_STREAM
                                             : ORI_PREDICT;
    ORI_TRY(ori_context_create(model,
                               (ori_context_options){ori_spec_size(&parsed, MAX_BATCH),
                                                     ori_spec_size(&parsed, THREADS), mode,
                                                     ori_spec_size(&parsed, SEED)},
                               context));
    ori_retain(&model->references);
    return NN_OK;
}

void nn_context_destroy(nn_context *context) {
    if (context) {
        nn_model *model = (nn_model *)context->model;
        ori_context_free(context);
        nn_model_destroy(model);
    }
}

nn_status ori_context_check_trains(const nn_context *context) {
    ORI_REQUIRE(context);
    return context->executor.mode == ORI_TRAIN
               ? NN_OK
               : ORI_FAIL(
                     NN_ERROR_STATE,
                     "this is a predict context; gradients need one made with the spec \"train\"");
}

nn_status ori_context_check_batch(const nn_context *context, bool is_current) {
    ORI_REQUIRE(context);
    if (context->stage == ORI_NO_BATCH) {
        return ORI_FAIL(NN_ERROR_STATE, "the context has no batch; call nn_forward first");
    }
    if (is_current && context->version != context->model->program.version) {
        return ORI_FAIL(NN_ERROR_STATE, "the model's weights or scaling changed since the forward "
                                        "pass; call nn_forward again");
    }
    return NN_OK;
}

nn_status ori_context_check_rows(const nn_context *context, size_t rows, const char *name) {
    ORI_TRY(ori_context_check_batch(context, false));
    return rows == ori_get_rows(context)
               ? NN_OK
               : ORI_FAIL(NN_ERROR_SHAPE, "%s: there are %zu rows, but the forward pass had %zu",
                          name, rows, ori_get_rows(context));
}

nn_status nn_context_reset_streams(nn_context *context, size_t first, size_t rows) {
    ORI_REQUIRE(context);
    size_t stream_count = context->executor.max_batch;
    if (context->executor.mode != ORI_STREAM) {
        return ORI_FAIL(NN_ERROR_STATE,
                        "the context has no streams; make it with the spec \"stream\"");
    }
    if (first > stream_count || rows > stream_count - first) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "%zu streams from number %zu go past the context's %zu",
                        rows, first, stream_count);
    }
    ori_executor_reset_streams(&context->executor, first, rows);
    return NN_OK;
}
