#include "graph/shape.h"

#include <string.h>

ori_shape_text ori_format_shape(const ori_shape *shape) {
    ori_shape_text result = {""};
    ori_sizes_write(shape->sizes, shape->rank, result.text, sizeof result.text);
    return result;
}

/* Products of sizes saturate just past the limit, so that they cannot wrap. */
static size_t saturate(size_t size) {
    return ori_min(size, (size_t)ORI_MAX_WIDTH + 1);
}

void ori_shape_resize(ori_shape *shape, size_t rank, const size_t *sizes) {
    shape->rank = rank;
    shape->positions = shape->channels = 1;
    for (size_t axis = 0; axis < rank; axis++) {
        shape->sizes[axis] = (uint32_t)ori_min(sizes[axis], UINT32_MAX);
        shape->positions = saturate(shape->positions * shape->channels);
        shape->channels = saturate(sizes[axis]);
    }
}

static void resize_with_channels(ori_shape *shape, size_t rank, const uint32_t *sizes,
                                 size_t channels) {
    size_t wide[ORI_MAX_RANK];
    for (size_t axis = 0; axis < rank; axis++) {
        wide[axis] = axis + 1 < rank ? sizes[axis] : channels;
    }
    ori_shape_resize(shape, rank, wide);
}

void ori_shape_set_from_option(ori_shape *shape, const ori_spec *spec, size_t option) {
    size_t rank = ori_spec_size(spec, option);
    resize_with_channels(shape, rank, spec->sizes[option], spec->sizes[option][rank - 1]);
}

void ori_shape_set_channels(ori_shape *shape, size_t channels) {
    resize_with_channels(shape, shape->rank, shape->sizes, channels);
}

bool ori_have_same_positions(const ori_shape *a, const ori_shape *b) {
    return a->positions == b->positions &&
           (a->positions == 1 ||
            (a->rank == b->rank &&
             memcmp(a->sizes, b->sizes, (a->rank - 1) * sizeof *a->sizes) == 0));
}

nn_status ori_shape_check_rank(const ori_shape *shape, size_t rank) {
    static const char *const forms[] = {[2] = "steps x channels, such as 48x16",
                                        [3] = "height x width x channels, such as 28x28x1"};
    return shape->rank == rank
               ? NN_OK
               : ORI_FAIL(NN_ERROR_SHAPE, "the input has the shape %s, but must be %s",
                          ori_format_shape(shape).text, forms[rank]);
}
