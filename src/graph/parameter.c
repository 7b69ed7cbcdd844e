#include "graph/parameter.h"

#include <math.h>

#include "util/random.h"

size_t ori_get_layout_size(const ori_parameter_layout *layout) {
    size_t inputs = ori_min(layout->inputs.extent, ORI_MAX_WEIGHTS + 1);
    size_t outputs = ori_min(layout->outputs.extent, ORI_MAX_WEIGHTS + 1);
    if (layout->format == ORI_GROUPED_PANELS) {
        size_t group = layout->outputs.group;
        return ori_min(outputs / group * ori_get_panels_size(inputs, group), ORI_MAX_WEIGHTS + 1);
    }
    size_t floats = layout->format == ORI_OUTPUT_MAJOR  ? outputs * ori_padded(inputs)
                    : layout->format == ORI_INPUT_MAJOR ? inputs * ori_padded(outputs)
                                                        : ori_get_panels_size(inputs, outputs);
    return ori_min(floats, ORI_MAX_WEIGHTS + 1);
}

ori_matrix ori_get_parameter_matrix(const ori_parameter *parameter, const float *data) {
    const ori_parameter_layout *layout = &parameter->layout;
    bool is_output_major = layout->format == ORI_OUTPUT_MAJOR;
    size_t columns = (is_output_major ? layout->inputs : layout->outputs).extent;
    return (ori_matrix){(float *)data, (is_output_major ? layout->outputs : layout->inputs).extent,
                        columns, ori_padded(columns)};
}

static size_t locate_on_axis(const ori_axis *axis, size_t index) {
    return index / axis->group * axis->major + index % axis->group * axis->minor;
}

/* Evenly spaced values of the block. */
typedef struct run {
    size_t start, step, count;
} run;

/* The longest run, up to `limit`, that starts at index `first` of the callers' layout. */
static run find_run(const ori_parameter *parameter, size_t first, size_t limit) {
    const ori_parameter_layout *layout = &parameter->layout;
    const ori_axis *inputs = &layout->inputs;
    size_t outputs = layout->outputs.extent;
    if (layout->is_transposed) { /* the outputs of one input cross panels, so a run is one value */
        first = first % layout->outputs.count * inputs->count + first / layout->outputs.count;
        limit = 1;
    }
    size_t output = locate_on_axis(&layout->outputs, first / inputs->count);
    size_t input = locate_on_axis(inputs, first % inputs->count);
    run result = {parameter->offset, inputs->minor,
                  ori_min(limit, inputs->group - first % inputs->group)};
    if (layout->format == ORI_GROUPED_PANELS) {
        outputs = layout->outputs.group;
        result.start += output / outputs * ori_get_panels_size(inputs->extent, outputs);
        output %= outputs;
    }
    if (layout->format == ORI_OUTPUT_MAJOR) {
        result.start += output * ori_padded(inputs->extent) + input;
    } else if (layout->format == ORI_INPUT_MAJOR) {
        result.start += input * ori_padded(outputs) + output;
        result.step *= ori_padded(outputs);
    } else {
        result.start += ori_get_panel_offset(inputs->extent, outputs, input, output);
        result.step *= ori_get_panel_width(outputs, output / ORI_PANEL * ORI_PANEL);
    }
    return result;
}

/* Runs `statement` for `total` values from index `first`: number `done` of them lies at `at`. */
#define FOR_VALUES(first, total, statement)                                                        \
    for (size_t done = 0; done < (total);) {                                                       \
        run part = find_run(parameter, (first) + done, (total) - done);                            \
        for (size_t at = part.start, end = done + part.count; done < end;                          \
             done++, at += part.step) {                                                            \
            statement;                                                                             \
        }                                                                                          \
    }

void ori_parameter_read(const ori_parameter *parameter, const float *block, size_t first,
                        size_t count, float *values) {
    FOR_VALUES(first, count, values[done] = block[at]);
}

void ori_parameter_write(const ori_parameter *parameter, float *block, size_t first, size_t count,
                         const float *values) {
    FOR_VALUES(first, count, block[at] = values[done]);
}

void ori_parameter_read_doubles(const ori_parameter *parameter, const double *block,
                                double *values) {
    FOR_VALUES(0, ori_parameter_count(parameter), values[done] = block[at]);
}

void ori_parameter_fill(const ori_parameter *parameter, float *block, float value) {
    FOR_VALUES(0, ori_parameter_count(parameter), block[at] = value);
}

void ori_parameter_draw(const ori_parameter *parameter, float *block, double bound,
                        uint64_t *stream) {
    FOR_VALUES(0, ori_parameter_count(parameter),
               block[at] = (float)bound * ori_random_signed(stream));
}

nn_status ori_check_magnitudes(const char *name, const float *values, size_t count, double limit,
                               double *largest) {
    ori_absmax absmax = 0;
    for (size_t i = 0; i < count; i++) {
        absmax = ori_absmax_merge(absmax, ori_absmax_from_float(values[i]));
    }
    if (!ori_absmax_is_finite(absmax) || ori_absmax_to_float(absmax) > limit) {
        return ORI_FAIL(NN_ERROR_DATA, "%s holds %s; values must be finite and within %g", name,
                        isnan(ori_absmax_to_float(absmax)) ? "NaN" : "too large a value", limit);
    }
    if (largest) {
        *largest = ori_absmax_to_float(absmax);
    }
    return NN_OK;
}
