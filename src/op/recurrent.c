/* LSTM and GRU, as PyTorch has them. With a = x W_ih + b_ih and b = h W_hh + b_hh, cut into gates:
 *
 *     lstm   i, f, o = sigmoid(a + b)      g = tanh(a + b)
 *            c = f c + i g                 h = o tanh(c)
 *     gru    r, z = sigmoid(a + b)         n = tanh(a + r b)
 *            h = (1 - z) n + z h
 *
 * The examples of a call take each step together. One that has ended runs on with inputs of zero,
 * and those steps are left out of the output, so their gradient is zero. A bidirectional layer is
 * two nodes side by side, of which the second reads each sequence from its end. */
#include "op/linear_map.h"

enum {
    SIZE,
    OUTPUT,
    BIDIRECTIONAL
};

/* The parameters: each weight is followed by its bias. */
enum {
    FROM_X = 0,
    FROM_H = 2
};

static constexpr size_t MICRO_BATCH_SIZE = 16;
static constexpr size_t BLOCK_STEPS =
    8; /* that share one GEMM, wherever the recurrence allows it */

static const char *const outputs[] = {"last", "all", nullptr};

static const ori_option options[] = {
    [SIZE] = {"size", ORI_INTEGER, "auto", "hidden units", 1, ORI_MAX_WIDTH},
    [OUTPUT] = {"output", ORI_CHOICE, "last",
                "the hidden values of the last step that is not padding, or of all steps",
                .choices = outputs},
    [BIDIRECTIONAL] = {"bidirectional", ORI_CHOICE, "false",
                       "adds as many units that read the sequence from its end",
                       .choices = ori_false_true, .omits_default = true},
};

typedef struct attributes {
    bool is_reversed;
} attributes;

static bool is_lstm(const ori_node *node) {
    return node->op == &ori_op_lstm;
}

static size_t get_width(const ori_node *node) {
    return ori_padded(node->output.shape.channels);
}

static size_t get_gate_count(const ori_node *node) {
    return node->parameters[FROM_X]->layout.outputs.extent;
}

static size_t get_gate_stride(const ori_node *node) {
    return ori_stride_for(get_gate_count(node));
}

static nn_status expand(ori_builder *builder, const ori_operator *op, ori_spec *spec,
                        ori_value **value) {
    ori_value *directions[2] = {*value, *value};
    ORI_TRY(ori_append_node(builder, op, spec, &directions[0]));
    *value = directions[0];
    if (ori_spec_size(spec, BIDIRECTIONAL)) {
        ori_node *joined;
        builder->is_reversed = true;
        builder->rng_index = ~builder->rng_index;
        ORI_TRY(ori_append_node(builder, op, spec, &directions[1]));
        builder->is_reversed = false;
        ORI_TRY(ori_add_node(builder, &ori_op_concat, nullptr, directions, 2, &joined));
        *value = &joined->output;
    }
    return NN_OK;
}

static nn_status infer_shapes(ori_builder *builder, ori_node *node) {
    if (!ori_spec_has(&node->options, SIZE)) {
        return ORI_FAIL(NN_ERROR_SPEC, "size is required, as in %s(64)", node->op->kind.name);
    }
    size_t size = ori_spec_size(&node->options, SIZE);
    ori_shape *shape = &node->output.shape;
    ori_axis gates = ori_make_grouped_axis(is_lstm(node) ? 4 : 3, size);
    ori_add_linear_map(builder, node, "weight_ih_l0", "bias_ih_l0",
                       (ori_parameter_layout){gates, ori_make_axis(shape->channels)});
    ori_add_linear_map(builder, node, "weight_hh_l0", "bias_hh_l0",
                       (ori_parameter_layout){gates, ori_make_axis(size)});
    ori_shape_set_channels(shape, size);
    shape->is_channels_first = false;
    *shape = ori_spec_size(&node->options, OUTPUT) ? *shape : ori_make_flat_shape(size);
    ((attributes *)node->attributes)->is_reversed = builder->is_reversed;
    return NN_OK;
}

/* The state holds the hidden values before each step, and then the cells' memory before each step.
 * Prediction keeps only the latest two of each. */
static ori_requirements get_requirements(const ori_node *node) {
    const ori_shape *shape = ori_get_input_shape(node);
    size_t width = get_width(node);
    size_t block = BLOCK_STEPS * (get_gate_stride(node) + ori_padded(shape->channels));
    bool is_reversed = ((const attributes *)node->attributes)->is_reversed;
    return (ori_requirements){.workspace = block + get_gate_stride(node),
                              .backward_workspace = 2 * (block + width),
                              .saved_state = (shape->positions + 1) * (1 + ORI_CELL_MEMORY) * width,
                              .prediction_state = 2 * width * (1 + ORI_CELL_MEMORY),
                              .recurrent_state = 2 * width,
                              .needs_whole_sequence = is_reversed,
                              .work = shape->positions * (node->parameters[FROM_X]->size +
                                                          node->parameters[FROM_H]->size),
                              .micro_batch_size = MICRO_BATCH_SIZE};
}

/* An LSTM's forget gate starts with a bias of 1. */
static void initialize(const ori_node *node, ori_initializer *initializer) {
    size_t size = node->output.shape.channels;
    ori_parameter_draw(node->parameters[FROM_X], initializer->weights,
                       sqrt(3 / (double)ori_get_input_shape(node)->channels) / 2,
                       &initializer->stream);
    ori_parameter_draw(node->parameters[FROM_H], initializer->weights, 1 / sqrt((double)size),
                       &initializer->stream);
    for (size_t i = 0; is_lstm(node) && i < size; i++) {
        initializer->weights[node->parameters[FROM_X + 1]->offset + get_width(node) + i] = 1;
    }
}

static ori_matrix get_hidden_before(const ori_call *call, size_t step) {
    size_t width = get_width(call->node);
    size_t index = call->is_training ? step : step % 2;
    return (ori_matrix){call->state + index * call->rows * width, call->rows,
                        call->node->output.shape.channels, width};
}

static float *get_memory_before(const ori_call *call, size_t step) {
    size_t index = call->is_training ? call->x->layout->positions + 1 + ORI_CELL_MEMORY * step
                                     : 2 + ORI_CELL_MEMORY * (step % 2);
    return call->state + index * call->rows * get_width(call->node);
}

static ori_cells get_cells(const ori_call *call, size_t step) {
    return (ori_cells){call->rows,
                       get_width(call->node),
                       get_gate_stride(call->node),
                       .before = get_hidden_before(call, step).data,
                       .memory_before = get_memory_before(call, step),
                       .memory = get_memory_before(call, step + 1)};
}

static size_t find_longest(const ori_call *call) {
    size_t steps = 0;
    for (size_t i = 0; i < call->rows; i++) {
        steps = ori_max(steps, ori_get_length(call->x, i));
    }
    return steps;
}

/* The line of x, y or their gradients that belongs to an example at a step; or NULL. */
static float *find_line(const ori_call *call, const ori_tensor *tensor, bool is_last_only,
                        size_t example, size_t step) {
    size_t length = ori_get_length(call->x, example);
    if (step >= length || (is_last_only && step + 1 < length)) {
        return nullptr;
    }
    bool is_reversed = ((const attributes *)call->node->attributes)->is_reversed;
    size_t position = is_last_only ? 0 : is_reversed ? length - 1 - step : step;
    return ori_row(&tensor->matrix, ori_get_first_line(tensor, example) + position);
}

static float *find_output_line(const ori_call *call, const ori_tensor *y, size_t example,
                               size_t step) {
    return find_line(call, y, call->node->output.shape.rank == 1, example, step);
}

/* Copies x to a block that has all the examples of one step together, or such a block to dx. */
static void move_block(const ori_call *call, size_t first_step, const ori_matrix *block,
                       bool is_backward) {
    size_t bytes = block->stride * sizeof(float);
    for (size_t row = 0, step = first_step; row < block->rows; step++) {
        for (size_t example = 0; example < call->rows; example++, row++) {
            float *line = find_line(call, is_backward ? call->dx : call->x, false, example, step);
            if (line) {
                memcpy(is_backward ? line : ori_row(block, row),
                       is_backward ? ori_row(block, row) : line, bytes);
            } else if (!is_backward) {
                memset(ori_row(block, row), 0, bytes);
            }
        }
    }
}

static ori_matrix take_matrix(float **workspace, size_t rows, size_t columns, size_t stride) {
    *workspace += rows * stride;
    return (ori_matrix){*workspace - rows * stride, rows, columns, stride};
}

/* Sets the hidden and cell values before the first step, or hands on those after a stream's one. */
static void move_recurrent_state(const ori_call *call, bool is_after) {
    size_t width = get_width(call->node);
    size_t bytes = width * sizeof(float);
    for (size_t i = 0; i < 2 * call->rows; i++) {
        float *values = i % 2 ? get_memory_before(call, is_after) + i / 2 * ORI_CELL_MEMORY * width
                              : get_hidden_before(call, is_after).data + i / 2 * width;
        if (is_after) {
            memcpy(call->next_recurrent_state + i * width, values, bytes);
        } else if (call->recurrent_state) {
            memcpy(values, call->recurrent_state + i * width, bytes);
        } else {
            memset(values, 0, bytes);
        }
    }
}

static void forward_step(const ori_call *call, size_t step, const float *from_x,
                         const ori_matrix *from_h) {
    ori_backend *backend = call->backend;
    ori_linear hidden_map = ori_get_linear(call, FROM_H);
    ori_matrix h = get_hidden_before(call, step);
    ori_linear_multiply(backend, &hidden_map, &h, from_h);
    ori_cells cells = get_cells(call, step);
    cells.from_x = from_x;
    cells.from_h = from_h->data;
    cells.x_bias = ori_get_parameter(call, FROM_X + 1);
    cells.h_bias = hidden_map.bias;
    cells.hidden = get_hidden_before(call, step + 1).data;
    ori_track(backend,
              (is_lstm(call->node) ? backend->kernels->lstm : backend->kernels->gru)(&cells));
    for (size_t i = 0; i < call->rows; i++) {
        float *y = find_output_line(call, &call->y, i, step);
        if (y) {
            memcpy(y, cells.hidden + i * cells.width, cells.width * sizeof(float));
        }
    }
}

static void forward(const ori_call *call) {
    ori_linear input_map = ori_get_linear(call, FROM_X);
    size_t stride = get_gate_stride(call->node);
    move_recurrent_state(call, false);
    for (size_t first = 0, steps = find_longest(call); first < steps; first += BLOCK_STEPS) {
        size_t count = ori_min(BLOCK_STEPS, steps - first);
        float *workspace = call->workspace;
        ori_matrix from_h = take_matrix(&workspace, call->rows, input_map.outputs, stride);
        ori_matrix from_x = take_matrix(&workspace, count * call->rows, input_map.outputs, stride);
        ori_matrix x = take_matrix(&workspace, count * call->rows, input_map.inputs,
                                   ori_padded(input_map.inputs));
        move_block(call, first, &x, false);
        ori_linear_multiply(call->backend, &input_map, &x, &from_x);
        for (size_t i = 0; i < count; i++) {
            forward_step(call, first + i, ori_row(&from_x, i * call->rows), &from_h);
        }
    }
    if (call->recurrent_state) {
        move_recurrent_state(call, true);
    }
}

/* The backward pass's workspace. The last four hold some steps, each with a row for every example.
 */
typedef struct backward_block {
    ori_matrix dh, carried, to_x, to_h, x, dx;
} backward_block;

static backward_block take_backward_block(const ori_call *call, size_t steps) {
    const ori_node *node = call->node;
    float *workspace = call->workspace;
    size_t lines = steps * call->rows;
    size_t inputs = ori_get_input_shape(node)->channels;
    backward_block block;
    block.dh = take_matrix(&workspace, call->rows, node->output.shape.channels, get_width(node));
    block.carried = take_matrix(&workspace, call->rows, block.dh.columns, block.dh.stride);
    block.to_x = take_matrix(&workspace, lines, get_gate_count(node), get_gate_stride(node));
    block.to_h = is_lstm(node)
                     ? block.to_x
                     : take_matrix(&workspace, lines, block.to_x.columns, block.to_x.stride);
    block.x = take_matrix(&workspace, lines, inputs, ori_padded(inputs));
    block.dx = take_matrix(&workspace, lines, inputs, ori_padded(inputs));
    return block;
}

/* Turns dh after a step into the gates' gradients, from `line` of the block, and dh before it. */
static void backward_step(const ori_call *call, const backward_block *block, size_t step,
                          size_t line) {
    const ori_kernels *kernels = call->backend->kernels;
    for (size_t i = 0; i < call->rows; i++) {
        ori_matrix dh = ori_rows(&block->dh, i, 1);
        ori_matrix dy = {find_output_line(call, &call->dy, i, step)};
        if (dy.data) {
            kernels->copy(&dy, &dh, true);
        }
    }
    ori_matrix to_h = ori_rows(&block->to_h, line, call->rows);
    ori_cells cells = get_cells(call, step);
    cells.to_x = ori_row(&block->to_x, line);
    cells.to_h = to_h.data;
    cells.hidden = block->dh.data;
    cells.carried = block->carried.data;
    (is_lstm(call->node) ? kernels->lstm_backward : kernels->gru_backward)(&cells);
    if (step > 0) {
        ori_linear hidden_map = ori_get_linear(call, FROM_H);
        ori_linear_backward(call->backend, &hidden_map, &to_h, &block->dh, nullptr);
    }
}

static void backward(const ori_call *call) {
    bool needs_dx = call->dx->matrix.data;
    memset(call->workspace, 0, 2 * call->rows * get_width(call->node) * sizeof(float));
    for (size_t end = find_longest(call); end > 0;) {
        size_t first = (end - 1) / BLOCK_STEPS * BLOCK_STEPS;
        backward_block block = take_backward_block(call, end - first);
        for (size_t step = end; step-- > first;) {
            backward_step(call, &block, step, (step - first) * call->rows);
        }
        ori_matrix h = get_hidden_before(call, first);
        h.rows = block.to_h.rows;
        move_block(call, first, &block.x, false);
        ori_backward_linear_map(call, FROM_H, &h, &block.to_h, nullptr, nullptr);
        ori_backward_linear_map(call, FROM_X, &block.x, &block.to_x, needs_dx ? &block.dx : nullptr,
                                nullptr);
        if (needs_dx) {
            move_block(call, first, &block.dx, true);
        }
        end = first;
    }
}

#define RECURRENT                                                                                  \
    .traits = ORI_PARALLEL | ORI_STREAMS | ORI_WEIGHTED_SUM, .input_rank = 2,                      \
    .attributes_size = sizeof(attributes), .infer_shapes = infer_shapes,                           \
    .get_requirements = get_requirements, .initialize = initialize, .forward = forward,            \
    .backward = backward, .expand = expand

const ori_operator ori_op_lstm = {
    {"lstm", "Long short-term memory, over the steps of a sequence.", ORI_TABLE(options)},
    RECURRENT};

const ori_operator ori_op_gru = {
    {"gru", "Gated recurrent units, over the steps of a sequence.", ORI_TABLE(options)}, RECURRENT};
