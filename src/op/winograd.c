/* A 3 x 3 convolution with a stride of 1 in 4/9 of the multiplications, which op/conv.c chooses
 * where it pays: Winograd's F(2 x 2, 3 x 3), after Lavin and Gray (2016). A tile of 2 x 2 outputs
 * comes from 4 x 4 inputs d and the taps g as
 *
 *     y = A' [ (B' d B) * (G g G') ] A
 *
 * Each of the 16 elements in the brackets is a plane, and over the channels its product is one of
 * matrices: M = V U, with V [tiles, channels] and U [channels, filters]. The backward pass takes
 * the transpose of every step. With dilation, a tile's pixels lie that far apart. */
#include "op/linear_map.h"

static constexpr size_t PLANES = 16;
static constexpr size_t SUM_PLANE =
    5; /* of dy: it is the sum of the tile's four, as the bias needs */
static constexpr size_t BLOCK_TILES = 64;
static constexpr size_t MIN_TASK_TILES = 32;

static size_t count_tiles_along(const ori_window *window, size_t axis) {
    size_t gap = window->dilation[axis];
    return window->out[axis] / (2 * gap) * gap + ori_min(gap, window->out[axis] % (2 * gap));
}

static size_t count_tiles(const ori_node *node) {
    return count_tiles_along(node->attributes, 0) * count_tiles_along(node->attributes, 1);
}

static size_t get_channels(const ori_node *node) {
    return ori_get_input_shape(node)->channels;
}

static size_t get_filters(const ori_node *node) {
    return node->output.shape.channels;
}

/* One plane of U, of its gradient or of its transpose. The planes are kept apart in the cache. */
static size_t get_plane_size(const ori_node *node) {
    return ori_padded(get_channels(node)) * ori_padded(get_filters(node)) + ORI_PAD;
}

/* One plane of V or of M. */
static size_t get_block_size(size_t channels) {
    return BLOCK_TILES * ori_stride_for(channels) + ORI_PAD;
}

static ori_requirements get_requirements(const ori_node *node) {
    size_t channels = get_channels(node);
    size_t filters = get_filters(node);
    return (ori_requirements){.scratch =
                                  PLANES * (get_block_size(channels) + get_block_size(filters)) +
                                  ori_padded(ori_max(channels, filters)),
                              .packed_weights = PLANES * get_plane_size(node),
                              .work = count_tiles(node) * PLANES * get_plane_size(node),
                              .micro_batch_size = ori_choose_micro_batch_size(count_tiles(node))};
}

static ori_linear get_plane_map(const ori_call *call, size_t plane) {
    size_t offset = plane * get_plane_size(call->node);
    return (ori_linear){
        get_channels(call->node), get_filters(call->node), call->packed_weights + offset,
        .transposed = call->transposed_weights ? call->transposed_weights + offset : nullptr};
}

/* ---- The weights ---- */

typedef struct taps_job {
    const ori_node *node;
    ori_transform kind;
    float *weights, *planes;
} taps_job;

/* A tap is one run of each panel. */
static void transform_panel(const void *argument, size_t panel, ori_backend *backend) {
    const taps_job *job = argument;
    size_t start = get_channels(job->node) * panel * ORI_PANEL;
    size_t count =
        get_channels(job->node) * ori_get_panel_width(get_filters(job->node), panel * ORI_PANEL);
    float *taps[9];
    for (size_t tap = 0; tap < 9; tap++) {
        taps[tap] = job->weights + 9 * start + tap * count;
    }
    backend->kernels->transform(job->kind, taps, job->planes + start, get_plane_size(job->node),
                                count);
}

static void transform_taps(const ori_call *call, ori_transform kind, float *weights,
                           float *planes) {
    ori_run_tasks(call->backend, call->node->parameters[0]->size * ORI_ELEMENT_WORK,
                  ori_divide_round_up(get_filters(call->node), ORI_PANEL), transform_panel,
                  &(taps_job){call->node, kind, weights, planes});
}

static void pack(const ori_call *call, float *packed) {
    transform_taps(call, ORI_FROM_TAPS, (float *)ori_get_parameter(call, 0), packed);
}

static void transpose(const ori_call *call, float *transposed) {
    for (size_t plane = 0; plane < PLANES; plane++) {
        ori_linear map = get_plane_map(call, plane);
        ori_transpose_weights(call->backend, &map, transposed + plane * get_plane_size(call->node));
    }
}

static float *get_plane_gradients(const ori_call *call) {
    return call->gradients + call->node->gradient_offsets[call->node->parameter_count];
}

static void unpack_gradient(const ori_call *call) {
    transform_taps(call, ORI_TO_TAPS, ori_get_gradient(call, 0), get_plane_gradients(call));
}

/* ---- A block of tiles ---- */

/* The first plane of V and of M. Tiles are numbered through all the examples. */
typedef struct tile_block {
    const ori_call *call;
    size_t first_tile;
    ori_matrix v, m;
} tile_block;

static tile_block take_block(const ori_call *call, ori_backend *backend, size_t first_tile,
                             size_t limit) {
    size_t rows = ori_min(limit, call->rows * count_tiles(call->node) - first_tile);
    size_t channels = get_channels(call->node);
    size_t filters = get_filters(call->node);
    float *v = ori_take_scratch(backend, PLANES * get_block_size(channels));
    float *m = ori_take_scratch(backend, PLANES * get_block_size(filters));
    return (tile_block){call,
                        first_tile,
                        {v, rows, channels, ori_stride_for(channels)},
                        {m, rows, filters, ori_stride_for(filters)}};
}

static ori_matrix get_plane(ori_matrix first, size_t plane) {
    first.data += plane * get_block_size(first.columns);
    return first;
}

/* The first output of a tile along an axis. */
static inline size_t locate_tile(size_t tile, size_t gap) {
    return gap == 1 ? 2 * tile : tile / gap * 2 * gap + tile % gap;
}

typedef struct tiles_job {
    const tile_block *block;
    ori_transform kind;
    const ori_tensor *images;
} tiles_job;

/* Transforms `count` channels from `channel` on. Pixels outside the image are in the scratch. */
static inline __attribute__((always_inline)) void transform_channels(const tiles_job *job,
                                                                     bool is_input, size_t channel,
                                                                     size_t count,
                                                                     ori_backend *backend) {
    const ori_window *window = job->block->call->node->attributes;
    size_t side = is_input ? 4 : 2;
    const size_t *extent = is_input ? window->in : window->out;
    const ori_matrix *planes = is_input ? &job->block->v : &job->block->m;
    float *outside = memset(backend->scratch, 0, count * sizeof(float));
    size_t across = count_tiles_along(window, 1);
    size_t down = count_tiles_along(window, 0);
    size_t column = job->block->first_tile % across;
    size_t row = job->block->first_tile / across % down;
    size_t example = job->block->first_tile / across / down;
    for (size_t i = 0; i < planes->rows; i++) {
        ori_matrix image = ori_get_example(job->images, example);
        size_t top = locate_tile(row, window->dilation[0]) - (is_input ? window->before[0] : 0);
        size_t left = locate_tile(column, window->dilation[1]) - (is_input ? window->before[1] : 0);
        float *square[16];
        for (size_t cell = 0; cell < side * side; cell++) {
            size_t y = top + cell / side * window->dilation[0]; /* wraps above the image */
            size_t x = left + cell % side * window->dilation[1];
            square[cell] = y < extent[0] && x < extent[1]
                               ? ori_row(&image, y * extent[1] + x) + channel
                               : outside;
        }
        backend->kernels->transform(job->kind, square, ori_row(planes, i) + channel,
                                    get_block_size(planes->columns), count);
        column = column + 1 < across ? column + 1 : 0;
        row = column ? row : row + 1 < down ? row + 1 : 0;
        example += !column && !row;
    }
}

static void transform_region(const void *argument, const ori_region *region, ori_backend *backend) {
    const tiles_job *job = argument;
    if (job->kind == ORI_FROM_INPUTS || job->kind == ORI_ONTO_INPUTS) {
        transform_channels(job, true, region->row * ORI_PAD, region->rows * ORI_PAD, backend);
    } else {
        transform_channels(job, false, region->row * ORI_PAD, region->rows * ORI_PAD, backend);
    }
}

/* Tiles overlap in the image, so the threads divide the channels. */
static void transform_tiles(const tile_block *block, ori_backend *backend, ori_transform kind,
                            const ori_tensor *images) {
    ori_run_row_blocks(backend, ori_padded(images->matrix.columns) / ORI_PAD,
                       block->v.rows * PLANES * ORI_PAD, transform_region,
                       &(tiles_job){block, kind, images});
}

static void run_planes(const tile_block *block, ori_backend *backend, ori_task *task) {
    ori_run_tasks(backend, block->v.rows * PLANES * get_plane_size(block->call->node), PLANES, task,
                  block);
}

/* ---- The passes ---- */

static void multiply_plane(const void *job, size_t plane, ori_backend *backend) {
    const tile_block *block = job;
    ori_linear map = get_plane_map(block->call, plane);
    ori_matrix v = get_plane(block->v, plane);
    ori_matrix m = get_plane(block->m, plane);
    ori_linear_multiply(backend, &map, &v, &m);
}

typedef struct forward_job {
    const ori_call *call;
    ori_tensor preactivation;
    size_t block_tiles;
} forward_job;

static void forward_block(const void *argument, size_t index, ori_backend *backend) {
    const forward_job *job = argument;
    tile_block block = take_block(job->call, backend, index * job->block_tiles, job->block_tiles);
    transform_tiles(&block, backend, ORI_FROM_INPUTS, job->call->x);
    run_planes(&block, backend, multiply_plane);
    transform_tiles(&block, backend, ORI_TO_OUTPUTS, &job->preactivation);
}

static void apply_epilogue(const void *argument, const ori_region *region, ori_backend *backend) {
    const forward_job *job = argument;
    const ori_call *call = job->call;
    ori_matrix z = ori_get_region(&job->preactivation.matrix, region);
    ori_track(backend,
              backend->kernels->activate(call->epilogue.activation, &z, ori_get_parameter(call, 1),
                                         ori_row(&call->y.matrix, region->row)));
}

static void forward(const ori_call *call) {
    size_t tiles = call->rows * count_tiles(call->node);
    bool needs_more_blocks =
        !call->backend->is_in_task && tiles >= ORI_AMPLE_TASKS * MIN_TASK_TILES;
    size_t limit =
        needs_more_blocks ? ori_min(BLOCK_TILES, tiles / ORI_AMPLE_TASKS / 2 * 2) : BLOCK_TILES;
    forward_job job = {call, call->y, ori_choose_even_block_size(tiles, limit)};
    job.preactivation.matrix = ori_get_preactivation(&call->y.matrix, &call->epilogue);
    ori_run_nested_tasks(call->backend, call->rows * call->node->requirements.work,
                         ori_divide_round_up(tiles, job.block_tiles), forward_block, &job);
    ori_run_row_blocks(call->backend, call->y.matrix.rows, call->y.matrix.columns, apply_epilogue,
                       &job);
}

static void backward_plane(const void *job, size_t plane, ori_backend *backend) {
    const tile_block *block = job;
    const ori_call *call = block->call;
    ori_matrix v = get_plane(block->v, plane);
    ori_matrix dm = get_plane(block->m, plane);
    if (call->gradients) {
        ori_linear_accumulate(backend, &v, &dm,
                              get_plane_gradients(call) + plane * get_plane_size(call->node),
                              plane == SUM_PLANE ? ori_get_gradient(call, 1) : nullptr);
    }
    if (call->dx->matrix.data) {
        ori_linear map = get_plane_map(call, plane);
        ori_linear reverse = ori_reverse_linear(&map);
        ori_linear_multiply(backend, &reverse, &dm, &v);
    }
}

static void backward(const ori_call *call) {
    ori_backend *backend = call->backend;
    const ori_matrix *dx = &call->dx->matrix;
    if (dx->data) {
        ori_zero_rows(dx, 0);
    }
    size_t tiles = call->rows * count_tiles(call->node);
    size_t block_tiles = ori_choose_even_block_size(tiles, BLOCK_TILES);
    for (tile_block block = take_block(call, backend, 0, block_tiles); block.first_tile < tiles;
         block.first_tile += block_tiles) {
        block.v.rows = block.m.rows = ori_min(block_tiles, tiles - block.first_tile);
        transform_tiles(&block, backend, ORI_FROM_OUTPUTS, &call->dy);
        if (call->gradients) {
            transform_tiles(&block, backend, ORI_FROM_INPUTS, call->x);
        }
        run_planes(&block, backend, backward_plane);
        if (dx->data) {
            transform_tiles(&block, backend, ORI_ONTO_INPUTS, call->dx);
        }
    }
    if (dx->data) {
        ori_finalize(backend, dx);
    }
}

const ori_operator ori_op_winograd = {
    {"conv2d"},
    .traits = ORI_PARALLEL | ORI_FUSES_ACTIVATION | ORI_WEIGHTED_SUM,
    .get_requirements = get_requirements,
    .initialize = ori_initialize_linear_map,
    .forward = forward,
    .backward = backward,
    .packing = &(const ori_packing){pack, transpose, unpack_gradient},
};
