/* An input of the graph: the caller's rows, converted to float32 or to ids.
 *
 *     y = (clip(value, low, high) - center) / scale */
#include "op/operators.h"

static const ori_option options[] = {
    [ORI_INPUT_SIZE] = {"size", ORI_SIZES, "auto",
                        "values in a row, steps x channels, or height x width x channels", 1,
                        ORI_MAX_WIDTH},
    [ORI_INPUT_PADDING] = {"padding", ORI_REAL, "auto",
                           "a sequence's last steps that hold only this value are padding", -1e30,
                           1e30},
    [ORI_INPUT_NAME] = {"name", ORI_NAME, "input", "each further input needs its own",
                        .omits_default = true},
};

static nn_status infer_shapes(ori_builder *, ori_node *node) {
    if (!ori_spec_has(&node->options, ORI_INPUT_SIZE)) {
        return ORI_FAIL(NN_ERROR_SPEC,
                        "the spec must start with the size of its input, as in input(784)");
    }
    ori_shape *shape = &node->output.shape;
    ori_shape_set_from_option(shape, &node->options, ORI_INPUT_SIZE);
    shape->is_channels_first = shape->rank == 3;
    return NN_OK;
}

/* Few columns have bounds, so they are mended afterwards from the source. */
static void clip(const ori_call *call, const ori_feed *feed, const ori_source *source) {
    for (size_t column = 0; column < source->array->columns; column++) {
        double low = feed->lows[column];
        double high = feed->highs[column];
        for (size_t i = 0; (isfinite(low) || isfinite(high)) && i < call->rows; i++) {
            double value = ori_array_at(source->array, ori_source_row(source, i), column);
            ori_matrix y = ori_get_example(&call->y, i);
            if ((value < low || value > high) && isfinite(value) && column < y.rows * y.columns) {
                value = value < low ? low : high;
                ori_row(&y, column / y.columns)[column % y.columns] =
                    (float)(source->centers
                                ? (value - source->centers[column]) * source->gains[column]
                                : value);
            }
        }
    }
}

static void forward(const ori_call *call) {
    const ori_feed *feed = &call->feeds[call->node->output.source_input];
    ori_backend *backend = call->backend;
    ori_source source = feed->source;
    source.first += call->first_row;
    ori_absmax before = backend->absmax;
    ori_gather(backend, &source, false, call->rows, &call->y);
    if (feed->lows) {
        clip(call, feed, &source);
        backend->absmax = before; /* clipping may undo an overflow */
        ori_finalize(backend, &call->y.matrix);
    }
    if (call->y.layout->dtype == ORI_INT32) {
        ori_call in_place = *call;
        in_place.x[0] = call->y;
        ori_op_cast.forward(&in_place);
    }
}

const ori_operator ori_op_input = {
    {"input",
     "Starts a model, and may be left out where data is at hand. Further on, with a name, it is "
     "another input, from which the next layer continues.",
     ORI_TABLE(options)},
    .traits = ORI_MASKS_PADDING | ORI_PARALLEL | ORI_STREAMS | ORI_MAKES_PACKED,
    .infer_shapes = infer_shapes,
    .forward = forward,
};
