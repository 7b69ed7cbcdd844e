/* The kernels of the instruction set being compiled. kernel/kernels.h says what each does. */
#ifndef ORI_KERNEL_ISA_ISA_H
#define ORI_KERNEL_ISA_ISA_H

#include "kernel/isa/vector.h"

#define EACH_KERNEL(f)                                                                             \
    f(gather) f(activate) f(activation_backward) f(softmax) f(softmax_backward) f(drop)            \
        f(distance) f(softmax_entropy) f(update) f(multiply_tile) f(row_times_matrix)              \
            f(matrix_times_column) f(column_times_row) f(panel_times_row) f(transpose) f(copy)     \
                f(combine) f(zero_padding) f(unfold) f(fold) f(transform) f(pool) f(pool_backward) \
                    f(normalize) f(normalize_backward) f(column_moments) f(map_columns) f(lstm)    \
                        f(lstm_backward) f(gru) f(gru_backward) f(attend) f(attend_backward)       \
                            f(pair_dots) f(pair_dots_backward) f(add_scaled) f(sum_squares)        \
                                f(prelu) f(prelu_backward) f(depthwise) f(depthwise_backward)      \
                                    f(upsample) f(upsample_backward) f(widen_ranges)               \
                                        f(add_moments)

#define DECLARE_KERNEL(name) __typeof__(*((ori_kernels *)0)->name) ISA_SYMBOL(name);
EACH_KERNEL(DECLARE_KERNEL)

extern const ori_kernels ISA_SYMBOL(kernels);

#endif
