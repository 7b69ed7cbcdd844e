/* The shape of one example. The last axis holds the channels, and the others count positions. */
#ifndef ORI_GRAPH_SHAPE_H
#define ORI_GRAPH_SHAPE_H

#include "spec/spec.h"

/* The most values in one example. */
constexpr int ORI_MAX_WIDTH = 1 << 24;

typedef struct ori_shape {
    size_t rank;
    uint32_t sizes[ORI_MAX_RANK];
    size_t positions, channels;
    bool is_channels_first; /* PyTorch would hold it so, and flatten it in that order */
} ori_shape;

typedef struct ori_shape_text {
    char text[11 * ORI_MAX_RANK];
} ori_shape_text;

/* Such as "28x28x1". */
ori_shape_text ori_format_shape(const ori_shape *shape);

/* Each changes the sizes and keeps the rest. The graph refuses sizes past the limit afterwards. */
void ori_shape_resize(ori_shape *shape, size_t rank, const size_t *sizes);
void ori_shape_set_from_option(ori_shape *shape, const ori_spec *spec, size_t option);
void ori_shape_set_channels(ori_shape *shape, size_t channels);

static inline ori_shape ori_make_flat_shape(size_t size) {
    ori_shape flat = {};
    ori_shape_resize(&flat, 1, &size);
    return flat;
}

static inline size_t ori_count_values(const ori_shape *shape) {
    return shape->positions * shape->channels;
}

/* Whether two shapes agree on every axis but the last. A single position agrees in any rank. */
bool ori_have_same_positions(const ori_shape *a, const ori_shape *b);

/* Fails unless the shape is a sequence, for a rank of 2, or an image, for 3. */
nn_status ori_shape_check_rank(const ori_shape *shape, size_t rank);

#endif
