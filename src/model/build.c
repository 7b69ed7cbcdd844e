/* Making and destroying models. */
#include <stdlib.h>

#include "model/model.h"
#include "util/fpmode.h"
#include "util/random.h"

static constexpr size_t MAX_COLOURS = 4;

void nn_model_destroy(nn_model *model) {
    if (!model || !ori_release(&model->references)) {
        return;
    }
    for (size_t i = 0; i < ORI_IDLE_CONTEXTS; i++) {
        ori_context_free(model->idle_contexts[i]);
    }
    ori_program_clear(&model->program);
    ori_architecture_clear(&model->architecture);
    ori_scaling_clear(&model->input_scaling);
    ori_scaling_clear(&model->output_scaling);
    ori_free(model->input_bounds.lows);
    ori_names_clear(&model->classes);
    ori_free(model->encoding);
    ori_free(model);
}

nn_status ori_model_keep_if(nn_status status, nn_model **model) {
    if (status) {
        nn_model_destroy(*model);
        *model = nullptr;
    }
    return status;
}

/* Rows are plain where that will do. A missing last axis is a single channel. */
static nn_status take_input_shape(const nn_dataset *data, ori_architecture *architecture) {
    if (data->inputs.columns > ORI_MAX_WIDTH) {
        return ORI_FAIL(NN_ERROR_LIMIT, "%zu columns are past the limit of %d",
                        data->inputs.columns, ORI_MAX_WIDTH);
    }
    size_t needed = ori_find_needed_rank(architecture);
    const size_t *sizes = data->sizes;
    if (needed == 3 && data->rank == 3 && sizes[0] <= MAX_COLOURS && sizes[2] > MAX_COLOURS) {
        return ORI_FAIL(NN_ERROR_SHAPE,
                        "rows of %zux%zux%zu look like images with their channels first; move the "
                        "channels last, or start the spec with input(HEIGHTxWIDTHxCHANNELS)",
                        sizes[0], sizes[1], sizes[2]);
    }
    size_t rank = needed == 1 ? 1 : data->rank + (data->rank + 1 == needed);
    ori_spec *input = &architecture->layers->spec;
    input->values[ORI_INPUT_SIZE] = (double)rank;
    for (size_t axis = 0; axis < rank; axis++) {
        input->sizes[ORI_INPUT_SIZE][axis] = (uint32_t)(rank == 1           ? data->inputs.columns
                                                        : axis < data->rank ? data->sizes[axis]
                                                                            : 1);
    }
    return NN_OK;
}

/* That of the last layer, apart from those that only name its value; or NULL. */
static const ori_operator *find_last_operator(const ori_architecture *architecture) {
    for (size_t i = architecture->top_level_count; i-- > 0;) {
        const ori_layer *layer = architecture->top_level[i];
        if (layer->spec.kind != &ori_layer_as && layer->spec.kind != &ori_layer_output) {
            return ori_get_operator(layer);
        }
    }
    return nullptr;
}

/* Completes what the data says about the layers. */
static nn_status consult_data(ori_architecture *architecture, ori_data_sizes *sizes) {
    const ori_spec *input = &architecture->layers->spec;
    ORI_TRY(ori_spec_has(input, ORI_INPUT_SIZE) ? NN_OK
                                                : take_input_shape(sizes->data, architecture));
    ori_shape shape = {};
    ori_shape_set_from_option(&shape, input, ORI_INPUT_SIZE);
    sizes->find_largest =
        sizes->data->inputs.columns == ori_count_values(&shape) ? ori_largest_input : nullptr;
    const ori_operator *last = find_last_operator(architecture);
    if (last && last->task == NN_TASK_YES_NO && sizes->is_labelled && sizes->outputs == 2) {
        sizes->outputs = 1;
    }
    return NN_OK;
}

static nn_status compile(const char *spec, ori_data_sizes sizes, nn_model *model) {
    const ori_graph *graph = ori_get_graph(model);
    ORI_TRY(ori_parse_architecture(spec, &model->architecture));
    ORI_TRY(sizes.data ? consult_data(&model->architecture, &sizes) : NN_OK);
    ORI_TRY(ori_lower_architecture(&model->architecture, &sizes, &model->program.graph));
    for (size_t i = 0; i < graph->output_count; i++) {
        size_t channels = graph->outputs[i].value->shape.channels;
        if (graph->outputs[i].task == NN_TASK_CLASS && channels > ORI_MAX_CLASSES) {
            return ORI_FAIL(NN_ERROR_LIMIT, "a last softmax of %zu is past the limit of %d classes",
                            channels, ORI_MAX_CLASSES);
        }
    }
    model->inputs = ori_count_values(&ori_get_input(model)->shape);
    model->outputs = ori_count_values(&ori_get_output(model)->shape);
    model->width = ori_get_output(model)->shape.channels;
    model->task = graph->outputs[0].task;
    return ori_program_compile(&model->program);
}

nn_status ori_model_plan(const char *spec, ori_data_sizes sizes, uint64_t seed, nn_model **model) {
    ORI_TRY(ORI_NEW(*model, 1));
    (*model)->seed = seed;
    (*model)->threshold = 0.5;
    return ori_model_keep_if(compile(spec, sizes, *model), model);
}

size_t ori_count_classes(const ori_port *output) {
    size_t channels = output->value->shape.channels;
    if (output->task == NN_TASK_NUMBERS || channels > ORI_MAX_CLASSES) {
        return 0;
    }
    return output->task == NN_TASK_YES_NO && channels == 1 ? 2 : channels;
}

nn_status ori_model_number_classes(nn_model *model) {
    size_t classes = ori_count_classes(ori_get_graph(model)->outputs);
    return classes ? ori_names_numbered(classes, &model->classes) : NN_OK;
}

nn_status ori_model_allocate(nn_model *model) {
    ORI_TRY(ori_program_allocate(&model->program));
    return ori_model_number_classes(model);
}

nn_status ori_model_create(const char *spec, ori_data_sizes sizes, uint64_t seed,
                           nn_model **model) {
    ORI_COMPUTE_SCOPE;
    ORI_TRY(ori_model_plan(spec, sizes, seed, model));
    ORI_TRY(ori_model_keep_if(ori_model_allocate(*model), model));
    const ori_graph *graph = ori_get_graph(*model);
    uint64_t stream = ori_random_branch(seed, ORI_FOR_WEIGHTS);
    for (size_t i = 0; i < graph->node_count; i++) {
        const ori_node *node = graph->nodes[i];
        const ori_node *next = ori_find_sole_consumer(&node->output);
        if (node->op->initialize && !node->is_tied) {
            node->op->initialize(node,
                                 &(ori_initializer){(*model)->program.weights,
                                                    ori_random_branch(stream, node->rng_index),
                                                    next ? next->op->range : ORI_RANGE_ANY});
        }
    }
    return NN_OK;
}

nn_status nn_model_create(const char *spec, uint64_t seed, nn_model **model) {
    ORI_REQUIRE_RESULT(model);
    ORI_REQUIRE(spec);
    return ori_model_create(spec, (ori_data_sizes){}, seed, model);
}

/* Copies what belongs to the first `layers` layers, which the two models have in common. */
static nn_status copy_first_layers(const nn_model *source, size_t layers, nn_model *model) {
    ORI_COMPUTE_SCOPE;
    const ori_parameter *next =
        ori_model_parameter(source, source->architecture.top_level[layers - 1]->end_parameter);
    memcpy(model->program.weights, source->program.weights,
           (next ? next->offset : ori_get_weights_size(source)) * sizeof(float));
    model->inputs_settled = source->inputs_settled;
    model->steps = source->steps; /* training tells trained weights from fresh ones by it */
    ORI_TRY(ori_encoding_set(source->encoding, &model->encoding));
    ORI_TRY(ori_scaling_set(source->input_scaling.centers, source->input_scaling.spreads,
                            source->inputs, &model->input_scaling));
    ORI_TRY(ori_bounds_set(source->input_bounds.lows, source->input_bounds.highs, source->inputs,
                           &model->input_bounds));
    if (layers < nn_model_layers(source) || layers < nn_model_layers(model)) {
        return NN_OK;
    }
    model->outputs_settled = source->outputs_settled;
    model->threshold = source->threshold;
    model->multilabel = source->multilabel;
    ORI_TRY(ori_names_copy(&source->classes, &model->classes));
    return ori_scaling_set(source->output_scaling.centers, source->output_scaling.spreads,
                           source->width, &model->output_scaling);
}

nn_status nn_model_clone(const nn_model *source, nn_model **model) {
    ORI_REQUIRE_RESULT(model);
    ORI_REQUIRE(source);
    ORI_TRY(ori_model_plan(source->architecture.text, (ori_data_sizes){}, source->seed, model));
    ORI_TRY(ori_model_keep_if(ori_model_allocate(*model), model));
    for (size_t i = 0; i < nn_model_layers(source); i++) {
        (void)nn_model_set_frozen(*model, i, nn_model_is_frozen(source, i));
        (void)nn_model_set_rate_multiplier(*model, i, nn_model_rate_multiplier(source, i));
    }
    return ori_model_keep_if(copy_first_layers(source, nn_model_layers(source), *model), model);
}

nn_status nn_model_take(const nn_model *source, size_t layers, const char *head, uint64_t seed,
                        nn_model **model) {
    ORI_REQUIRE_RESULT(model);
    ORI_REQUIRE(source);
    if (layers == 0 || layers > nn_model_layers(source)) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "cannot take %zu layers of a model that has %zu", layers,
                        nn_model_layers(source));
    }
    head = head ? head : "";
    ORI_TRY(ori_spec_check_length(head));
    ori_text text = {};
    char *spec = nullptr;
    ori_write_spec(&source->architecture, layers, &text);
    ori_text_add(&text, " %s", head);
    ORI_TRY(ori_text_finish(&text, &spec));
    nn_status status = nn_model_create(spec, seed, model);
    free(spec);
    return status ? status : ori_model_keep_if(copy_first_layers(source, layers, *model), model);
}
