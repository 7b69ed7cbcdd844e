/* Winograd's F(2 x 2, 3 x 3). Each transform is one on four points, down and then across. */
#include "kernel/isa/isa.h"

typedef struct line {
    floats at[4];
} line;

INLINE line along(ori_transform kind, line in) {
    const floats *v = in.at;
    switch (kind) {
    case ORI_FROM_INPUTS:
        return (line){{v[0] - v[2], v[1] + v[2], v[2] - v[1], v[1] - v[3]}};
    case ORI_ONTO_INPUTS:
        return (line){{v[0], v[1] - v[2] + v[3], v[1] + v[2] - v[0], -v[3]}};
    case ORI_FROM_OUTPUTS:
        return (line){{v[0], v[0] + v[1], v[0] - v[1], -v[1]}};
    case ORI_TO_OUTPUTS:
        return (line){{v[0] + v[1] + v[2], v[1] - v[2] - v[3]}};
    case ORI_FROM_TAPS:
        return (line){{v[0], 0.5F * (v[0] + v[2] + v[1]), 0.5F * (v[0] + v[2] - v[1]), v[2]}};
    default:
        return (line){
            {v[0] + 0.5F * (v[1] + v[2]), 0.5F * (v[1] - v[2]), 0.5F * (v[1] + v[2]) + v[3]}};
    }
}

INLINE void transform(ori_transform kind, size_t side, bool inward, float *const *square,
                      float *planes, size_t stride, size_t count) {
    size_t from = inward ? side : 4;
    size_t to = inward ? 4 : side;
    for (size_t at = 0; at < count; at += LANES) {
        line columns[4];
        UNROLLED
        for (size_t x = 0; x < from; x++) {
            line column = {0};
            UNROLLED
            for (size_t y = 0; y < from; y++) {
                column.at[y] =
                    load((inward ? square[y * side + x] : planes + (4 * y + x) * stride) + at);
            }
            columns[x] = along(kind, column);
        }
        UNROLLED
        for (size_t y = 0; y < to; y++) {
            line row = {0};
            UNROLLED
            for (size_t x = 0; x < from; x++) {
                row.at[x] = columns[x].at[y];
            }
            row = along(kind, row);
            UNROLLED
            for (size_t x = 0; x < to; x++) {
                float *cell = (inward ? planes + (4 * y + x) * stride : square[y * side + x]) + at;
                store(cell, kind == ORI_ONTO_INPUTS ? load(cell) + row.at[x] : row.at[x]);
            }
        }
    }
}

#define CASE(kind, side, inward)                                                                   \
    case kind:                                                                                     \
        transform(kind, side, inward, square, planes, plane_stride, ori_padded(count));            \
        break;

void ISA_SYMBOL(transform)(ori_transform kind, float *const *square, float *planes,
                           size_t plane_stride, size_t count) {
    switch (kind) {
        CASE(ORI_FROM_INPUTS, 4, true)
        CASE(ORI_ONTO_INPUTS, 4, false)
        CASE(ORI_FROM_OUTPUTS, 2, true)
        CASE(ORI_TO_OUTPUTS, 2, false)
        CASE(ORI_FROM_TAPS, 3, true)
        CASE(ORI_TO_TAPS, 3, false)
    }
}
