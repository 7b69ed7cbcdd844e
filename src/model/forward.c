/* The forward pass: its inputs, with their lengths and ids, and reading what it computed. */
#include "model/context.h"
#include "util/fpmode.h"
#include "util/random.h"

static nn_status check_takes_lengths(const nn_context *context) {
    if (context->executor.mode == ORI_STREAM) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "a stream takes one step at a time, and no lengths");
    }
    return ori_get_input(context->model)->sequence
               ? NN_OK
               : ORI_FAIL(NN_ERROR_ARGUMENT, "lengths are for a model whose input is steps x "
                                             "channels, or ids that go straight to an embedding");
}

nn_status nn_context_set_lengths(nn_context *context, const size_t *lengths, size_t rows) {
    ORI_REQUIRE(context);
    ORI_REQUIRE(lengths);
    ORI_TRY(check_takes_lengths(context));
    if (rows < 1 || rows > context->executor.max_batch) {
        return ORI_FAIL(NN_ERROR_SHAPE, "there are %zu lengths; a batch has 1 to %zu rows", rows,
                        context->executor.max_batch);
    }
    ORI_TRY(ori_copy_lengths(lengths, rows, ori_get_input(context->model)->shape.sizes[0],
                             context->next_lengths));
    context->next_rows = rows;
    return NN_OK;
}

nn_status ori_take_lengths(nn_context *context, size_t rows, const uint32_t **lengths) {
    if (context->next_rows && context->next_rows != rows) {
        return ORI_FAIL(NN_ERROR_SHAPE, "there are %zu rows, but %zu lengths were set", rows,
                        context->next_rows);
    }
    *lengths = context->next_rows ? context->next_lengths : nullptr;
    context->next_rows = 0;
    return NN_OK;
}

/* Sets the offsets of an input that is a sequence, and `is_ragged` if any row has padding. */
static nn_status measure_lengths(nn_context *context, size_t index, const uint32_t *lengths,
                                 ori_batch *batch) {
    const ori_port *input = &ori_get_graph(context->model)->inputs[index];
    const ori_source *source = &batch->feeds[index].source;
    ori_sequences sequences = ori_get_sequences(input, lengths);
    size_t max_steps = sequences.steps;
    sequences.steps = context->input_steps[index] =
        source->array->columns * max_steps / ori_count_values(&input->value->shape);
    size_t *offsets = ori_get_offsets(&context->executor, input->value->sequence);
    for (size_t i = 0; i < batch->rows; i++) {
        size_t length = ori_has_padding(&sequences) ? ori_sequence_length(&sequences, source, i)
                                                    : sequences.steps;
        if (length > sequences.steps) {
            return ORI_FAIL(NN_ERROR_DATA,
                            "row %zu has the length %zu, but the model has %zu steps",
                            ori_source_number(source, i), length, sequences.steps);
        }
        offsets[i + 1] = offsets[i] + length;
    }
    if (context->model->program.predicts_padding && context->executor.mode == ORI_PREDICT &&
        !lengths && sequences.steps == max_steps) {
        batch->length_offsets = offsets;
    } else {
        batch->is_ragged |= offsets[batch->rows] < batch->rows * max_steps;
    }
    return NN_OK;
}

static nn_status check_node_ids(const ori_executor *executor, const ori_batch *batch,
                                const ori_node *node) {
    const ori_value *ids = node->inputs[0];
    const ori_source *source = &batch->feeds[ids->source_input].source;
    const size_t *offsets =
        ids->sequence && batch->is_ragged ? ori_get_offsets(executor, ids->sequence) : nullptr;
    const char *label = ori_get_input_label(&executor->program->graph, ids->source_input);
    size_t first = ids->source_column - 1;
    size_t count = node->parameters[0]->layout.outputs.count;
    for (size_t i = 0; i < batch->rows; i++) {
        size_t row = ori_source_row(source, i);
        size_t end = ori_min(source->array->columns,
                             first + (offsets ? offsets[i + 1] - offsets[i] : ids->shape.channels));
        for (size_t column = first; column < end; column++) {
            double value = ori_array_at(source->array, row, column);
            float id = (float)value;
            if (!(id >= 0 && id < (float)count && id == (float)(int32_t)id)) {
                ORI_TRY(isfinite(value) ? NN_OK : ori_source_check_finite(source, i, label));
                return ORI_FAIL(NN_ERROR_DATA,
                                "%s: row %zu, column %zu is %.9g, but layer %s (embedding) takes "
                                "whole ids from 0 to %zu",
                                label, ori_source_number(source, i), column, value, node->path,
                                count - 1);
            }
        }
    }
    return NN_OK;
}

nn_status ori_check_ids(const ori_executor *executor, const ori_batch *batch) {
    const ori_graph *graph = &executor->program->graph;
    for (size_t i = 0; i < graph->node_count; i++) {
        ORI_TRY(ori_has_trait(graph->nodes[i], ORI_TAKES_IDS)
                    ? check_node_ids(executor, batch, graph->nodes[i])
                    : NN_OK);
    }
    return NN_OK;
}

/* Masks depend on the model's steps and the passes since, so resuming needs no more state. */
static uint64_t make_rng_key(const nn_context *context, uint64_t passes) {
    const nn_model *model = context->model;
    uint64_t stream = ori_random_branch(model->seed, ORI_FOR_RNG_KEY) + context->seed;
    return ori_random_branch(ori_random_branch(stream, model->steps), passes);
}

static nn_status measure_all_lengths(nn_context *context, const ori_input_rows *input,
                                     ori_batch *batch) {
    const ori_graph *graph = ori_get_graph(context->model);
    /* Deferred gradients need the offsets of the batch before. */
    if (context->executor.mode == ORI_TRAIN) {
        ori_store_gradients(&context->executor);
    }
    for (size_t i = 0; i < graph->input_count; i++) {
        const ori_staged_input *staged = &context->staged[i];
        const uint32_t *lengths = i == 0                ? input->lengths
                                  : staged->has_lengths ? staged->lengths
                                                        : nullptr;
        ORI_TRY(graph->inputs[i].value->sequence ? measure_lengths(context, i, lengths, batch)
                                                 : NN_OK);
    }
    return NN_OK;
}

nn_status ori_forward(nn_context *context, const ori_input_rows *input, ori_pass_use use) {
    const nn_model *model = context->model;
    const ori_graph *graph = ori_get_graph(model);
    context->stage = ORI_NO_BATCH;
    ori_feed feeds[ORI_MAX_PORTS];
    feeds[0] = ori_make_feed(model, input->source);
    for (size_t i = 1; i < graph->input_count; i++) {
        feeds[i] = (ori_feed){{&context->staged[i].array, nullptr, input->source.first}};
    }
    ori_batch batch = {feeds, input->rows, use == ORI_TO_TRAIN || use == ORI_TO_SOLVE,
                       .may_borrow = use == ORI_TO_PREDICT ||
                                     (use == ORI_TO_SOLVE && !input->source.numbers)};
    ORI_TRY(input->lengths ? check_takes_lengths(context) : NN_OK);
    ORI_TRY(graph->sequence_count && context->executor.mode != ORI_STREAM
                ? measure_all_lengths(context, input, &batch)
                : NN_OK);
    ORI_TRY(model->program.has_ids ? ori_check_ids(&context->executor, &batch) : NN_OK);
    uint64_t passes = context->steps == model->steps ? context->passes + 1 : 1;
    batch.rng_key = batch.is_training ? make_rng_key(context, passes) : 0;
    ORI_TRY(ori_executor_forward(&context->executor, &batch));
    if (batch.is_training) { /* a refused batch changes no later mask */
        context->steps = model->steps;
        context->passes = passes;
    }
    context->stage = ORI_AFTER_FORWARD;
    context->version = model->program.version;
    context->has_row_weights = false;
    return NN_OK;
}

nn_status ori_forward_data(nn_context *context, const nn_dataset *data, const uint32_t *order,
                           size_t first, size_t rows, ori_pass_use use) {
    ori_input_rows input = {.lengths = data->lengths, .rows = rows};
    ORI_TRY(ori_fetch(data, order, first, rows, &context->staging_buffer, &input.source));
    return ori_forward(context, &input, use);
}

nn_status ori_check_staged_inputs(const nn_context *context, size_t first, size_t rows) {
    const ori_graph *graph = ori_get_graph(context->model);
    for (size_t i = first; i < graph->input_count; i++) {
        size_t staged_rows = context->staged[i].array.rows;
        if (!staged_rows) {
            return ORI_FAIL(NN_ERROR_STATE,
                            "the input '%s' is not set; give it to nn_context_set_input",
                            graph->inputs[i].name);
        }
        if (staged_rows != rows) {
            return ORI_FAIL(NN_ERROR_SHAPE, "the input '%s' has %zu rows, but '%s' has %zu",
                            graph->inputs[i].name, staged_rows, graph->inputs[0].name, rows);
        }
    }
    return NN_OK;
}

nn_status nn_forward(nn_context *context, const float *inputs, size_t rows, size_t columns,
                     size_t stride) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(context);
    ori_array array = {inputs, NN_F32, rows, columns, stride};
    ORI_TRY(ori_array_check(&array, "inputs"));
    ORI_TRY(ori_check_columns(NN_SIDE_INPUTS, columns, context->inputs, "inputs"));
    if (rows > context->executor.max_batch) {
        return ORI_FAIL(NN_ERROR_SHAPE, "%zu rows are more than the context's max_batch of %zu",
                        rows, context->executor.max_batch);
    }
    ORI_TRY(ori_check_staged_inputs(context, 1, rows));
    ori_input_rows input = {{&array}, .rows = rows};
    ORI_TRY(ori_take_lengths(context, rows, &input.lengths));
    return ori_forward(context, &input,
                       context->executor.mode == ORI_TRAIN ? ORI_TO_TRAIN : ORI_TO_INSPECT);
}

nn_status ori_copy_output(const nn_model *model, const ori_executor *executor, ori_backend *backend,
                          size_t output, size_t positions, nn_type type, void *data) {
    ori_tensor values =
        ori_executor_get_value(executor, ori_get_graph(model)->outputs[output].value);
    const ori_scaling *scaling = output ? &(ori_scaling){} : &model->output_scaling;
    return ori_scatter(
        backend, &values, executor->batch.rows,
        &(ori_destination){data, type, positions, scaling->centers, scaling->spreads, true});
}

nn_status ori_copy_value(nn_context *context, const ori_value *value, size_t positions,
                         nn_type type, void *data) {
    ori_tensor values;
    ORI_TRY(ori_executor_inspect(&context->executor, value, &values));
    return ori_scatter(&context->executor.backend, &values, ori_get_rows(context),
                       &(ori_destination){data, type, positions});
}

nn_status nn_context_get_output(const nn_context *context, float *outputs, size_t capacity) {
    ORI_COMPUTE_SCOPE;
    ORI_TRY(ori_context_check_batch(context, false));
    ORI_TRY(ori_check_capacity(outputs, capacity, ori_get_rows(context), context->outputs));
    /* Threads may share a const context, so its pool is not used. */
    return ori_copy_output(context->model, &context->executor, &(ori_backend){}, 0,
                           ori_get_full_positions(context, ori_get_output(context->model)), NN_F32,
                           outputs);
}

nn_status nn_context_get_layer_output(nn_context *context, size_t layer, float *outputs,
                                      size_t capacity) {
    ORI_COMPUTE_SCOPE;
    ORI_TRY(ori_context_check_batch(context, true));
    ORI_TRY(ori_model_check_layer(context->model, layer));
    const ori_value *value = context->model->architecture.top_level[layer]->output;
    const ori_tensor_layout *layout = &context->executor.plan->layouts[value->index];
    ORI_TRY(ori_check_capacity(outputs, capacity, ori_get_rows(context),
                               layout->positions * layout->channels));
    return ori_copy_value(context, value, layout->positions, NN_F32, outputs);
}
