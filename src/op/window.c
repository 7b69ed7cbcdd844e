#include "op/window.h"

/* The number of sizes in an option, or the negated index of its word; NaN if it is not set. */
static double find_option(const ori_node *node, const char *key, size_t *option) {
    return ori_kind_has_option(node->options.kind, key, option) ? node->options.values[*option]
                                                                : NAN;
}

size_t ori_get_window_option(const ori_node *node, const char *key, size_t axis, size_t neutral) {
    size_t option;
    double count = find_option(node, key, &option);
    if (!(count > 0) || (axis == 0 && ori_get_input_shape(node)->rank == 2)) {
        return neutral;
    }
    return node->options.sizes[option][count == 2 ? axis : 0];
}

nn_status ori_check_option_ranks(const ori_node *node) {
    const ori_spec *spec = &node->options;
    const ori_shape *shape = ori_get_input_shape(node);
    for (size_t i = 0; i < spec->kind->option_count; i++) {
        if (spec->kind->options[i].type == ORI_SIZES && spec->values[i] >= (double)shape->rank) {
            return ORI_FAIL(NN_ERROR_SHAPE, "%s has %zu sizes, too many for the shape %s",
                            spec->kind->options[i].key, ori_spec_size(spec, i),
                            ori_format_shape(shape).text);
        }
    }
    return NN_OK;
}

static nn_status infer_padding(const ori_node *node, size_t axis, ori_window *window) {
    size_t option;
    double word = find_option(node, "padding", &option);
    size_t total = ori_get_span(window, axis) - 1;
    if (word == ORI_PADDING_SAME && window->stride[axis] > 1) {
        return ORI_FAIL(NN_ERROR_SPEC, "padding=same needs a stride of 1; give a number");
    }
    if (word <= 0 && find_option(node, "padding_end", &option) > 0) {
        return ORI_FAIL(NN_ERROR_SPEC, "padding_end needs a number for padding");
    }
    if (word > 0) {
        window->before[axis] = ori_get_window_option(node, "padding", axis, 0);
        total = window->before[axis] +
                ori_get_window_option(node, "padding_end", axis, window->before[axis]);
    } else {
        window->before[axis] = word == ORI_PADDING_CAUSAL ? total : total / 2;
    }
    window->padded[axis] = window->in[axis] + total;
    return NN_OK;
}

nn_status ori_infer_window(ori_builder *builder, ori_node *node, const char *size_key,
                           ori_window *window) {
    ORI_TRY(ori_check_option_ranks(node));
    const ori_shape *shape = ori_get_input_shape(node);
    size_t skipped = 3 - shape->rank;
    size_t spans[3] = {0, 0, shape->channels};
    size_t out[3] = {0, 0, shape->channels};
    window->channels = shape->channels;
    for (size_t axis = 0; axis < 2; axis++) {
        window->in[axis] = axis < skipped ? 1 : shape->sizes[axis - skipped];
        window->size[axis] = ori_get_window_option(node, size_key, axis, 1);
        window->stride[axis] = ori_get_window_option(node, "stride", axis, 1);
        window->dilation[axis] = ori_get_window_option(node, "dilation", axis, 1);
        ORI_TRY(infer_padding(node, axis, window));
        spans[axis] = ori_get_span(window, axis);
        bool fits = spans[axis] <= window->padded[axis];
        out[axis] = window->out[axis] =
            fits ? (window->padded[axis] - spans[axis]) / window->stride[axis] + 1 : 0;
    }
    if (!out[0] || !out[1]) {
        ori_shape covered = {};
        ori_shape_resize(&covered, shape->rank, spans + skipped);
        return ORI_FAIL(NN_ERROR_SHAPE, "its window covers %s, which does not fit in the shape %s",
                        ori_format_shape(&covered).text, ori_format_shape(shape).text);
    }
    ori_shape_resize(&node->output.shape, shape->rank, out + skipped);
    node->output.shape.is_channels_first = true;
    ori_derive_sequence(
        builder, node,
        (ori_length_rule){1, window->padded[1] - window->in[1], spans[1], window->stride[1]});
    return NN_OK;
}

/* The rectangle of one padded example that a run of its patches covers. The kernels work on a
 * packed copy of it, so they need no test for the image's edges. */
typedef struct footprint {
    ori_window window;  /* whose `out[1]` and `padded` are the rectangle's */
    size_t top, left;   /* in the padded example */
    size_t first_patch; /* among the rectangle's */
    ori_matrix image, patches;
} footprint;

static footprint find_footprint(const ori_patches *all, size_t example, size_t first, size_t end) {
    const ori_window *window = all->window;
    size_t example_line = ori_get_first_line(all->grid, example);
    size_t length = ori_get_length(all->grid, example);
    size_t start = ori_max(all->first_line + first, example_line) - example_line;
    size_t count = ori_min(all->first_line + end - example_line, length) - start;
    size_t width = length / window->out[0];
    size_t row = start / width;
    size_t last_row = (start + count - 1) / width;
    size_t column = row == last_row ? start % width : 0;
    footprint result = {*window,
                        row * window->stride[0],
                        column * window->stride[1],
                        start - row * width - column,
                        ori_get_example(all->image, example),
                        ori_rows(&all->matrix, example_line + start - all->first_line, count)};
    result.window.in[1] = result.image.rows / window->in[0];
    result.window.out[1] = row == last_row ? count : width;
    result.window.padded[0] = (last_row - row) * window->stride[0] + ori_get_span(window, 0);
    result.window.padded[1] =
        (result.window.out[1] - 1) * window->stride[1] + ori_get_span(window, 1);
    return result;
}

size_t ori_get_patch_scratch(const ori_window *window, size_t patch_count) {
    size_t rows = ori_min(window->out[0], patch_count / window->out[1] + 2);
    size_t columns = window->out[0] == 1 ? ori_min(patch_count, window->out[1]) : window->out[1];
    return ori_padded(((rows - 1) * window->stride[0] + ori_get_span(window, 0)) *
                      ((columns - 1) * window->stride[1] + ori_get_span(window, 1)) *
                      window->channels) +
           ORI_PAD;
}

static void add_exactly(const ori_matrix *from, const ori_matrix *to) {
    bool is_packed = to->stride == to->columns;
    size_t count = (is_packed ? to->rows : 1) * to->columns;
    for (size_t row = 0; row < (is_packed ? 1 : to->rows); row++) {
        const float *restrict terms = ori_row(from, row);
        float *restrict sums = ori_row(to, row);
        for (size_t i = 0; i < count; i++) {
            sums[i] += terms[i];
        }
    }
}

/* Copies the image's part of the rectangle into `rectangle`, or adds it from there. */
static void move_pixels(const footprint *area, float *rectangle, bool adds_to_image) {
    const ori_window *window = &area->window;
    size_t channels = window->channels;
    size_t left = ori_max(area->left, window->before[1]);
    size_t right = ori_min(area->left + window->padded[1], window->before[1] + window->in[1]);
    size_t bottom = ori_min(area->top + window->padded[0], window->before[0] + window->in[0]);
    for (size_t y = ori_max(area->top, window->before[0]); left < right && y < bottom; y++) {
        size_t corner = (y - area->top) * window->padded[1] + left - area->left;
        ori_matrix copy = {rectangle + corner * channels, right - left, channels, channels};
        ori_matrix line = ori_rows(
            &area->image, (y - window->before[0]) * window->in[1] + left - window->before[1],
            right - left);
        if (adds_to_image) {
            add_exactly(&copy, &line);
        } else {
            ori_copy_exactly(&line, &copy);
        }
    }
}

static float *clear_rectangle(const footprint *area, const ori_backend *backend) {
    const ori_window *window = &area->window;
    size_t floats = window->padded[0] * window->padded[1] * window->channels + ORI_PAD;
    return memset(backend->scratch, 0, floats * sizeof(float));
}

static void extract_region(const void *job, const ori_region *region, ori_backend *backend) {
    const ori_patches *patches = job;
    size_t example =
        ori_find_example(patches->grid, patches->rows, patches->first_line + region->row);
    for (size_t done = 0; done < region->rows; example++) {
        footprint area = find_footprint(patches, example, region->row, region->row + region->rows);
        float *rectangle = clear_rectangle(&area, backend);
        move_pixels(&area, rectangle, false);
        backend->kernels->unfold(&area.window, rectangle, area.first_patch, &area.patches);
        done += area.patches.rows;
    }
}

void ori_extract_patches(ori_backend *backend, const ori_patches *patches) {
    const ori_matrix *matrix = &patches->matrix;
    if (patches->window->channels % ORI_PAD) { /* a patch may spill into the next thread's first */
        extract_region(patches, &(ori_region){0, matrix->rows}, backend);
    } else {
        ori_run_row_blocks(backend, matrix->rows, matrix->columns, extract_region, patches);
    }
}

static void accumulate_example(const void *job, size_t index, ori_backend *backend) {
    const ori_patches *patches = job;
    size_t example = ori_find_example(patches->grid, patches->rows, patches->first_line) + index;
    footprint area = find_footprint(patches, example, 0, patches->matrix.rows);
    float *rectangle = clear_rectangle(&area, backend);
    backend->kernels->fold(&area.window, rectangle, area.first_patch, &area.patches);
    move_pixels(&area, rectangle, true);
}

/* The patches of one example overlap, so each example is one task. */
void ori_accumulate_patches(ori_backend *backend, const ori_patches *patches) {
    const ori_matrix *matrix = &patches->matrix;
    size_t first = ori_find_example(patches->grid, patches->rows, patches->first_line);
    size_t last =
        ori_find_example(patches->grid, patches->rows, patches->first_line + matrix->rows - 1);
    ori_run_tasks(backend, matrix->rows * matrix->columns * ORI_ELEMENT_WORK, last - first + 1,
                  accumulate_example, patches);
}
