/* What operators that hold a linear map have in common. */
#ifndef ORI_OP_LINEAR_MAP_H
#define ORI_OP_LINEAR_MAP_H

#include "op/operators.h"

extern const char *const ori_init_names[];

#define ORI_INIT_OPTION                                                                            \
    {"init", ORI_CHOICE, "auto",                                                                   \
     "uniform weights of variance 2/in (he), 2/(in+out) (glorot) or 1/in (lecun); auto is "        \
     "he before relu and its variants, and otherwise glorot",                                      \
     .choices = ori_init_names}
#define ORI_BIAS_OPTION                                                                            \
    {"bias", ORI_CHOICE, "true", "add a bias, which starts at zero", .choices = ori_false_true}

/* Adds a weight, and after it a bias for its outputs unless that name is NULL. */
void ori_add_linear_map(ori_builder *builder, ori_node *node, const char *weight_name,
                        const char *bias_name, ori_parameter_layout layout);

/* The bound of uniform initial weights under the rule that the node's option `init` names. */
double ori_get_init_bound(const ori_node *node, const ori_initializer *initializer, double fan_in,
                          double fan_out);

/* An `initialize` for a node whose first parameter is in panels, with taps x channels inputs. */
void ori_initialize_linear_map(const ori_node *node, ori_initializer *initializer);

/* The `micro_batch_size` of a node whose GEMMs get `lines` rows from each example. */
static inline size_t ori_choose_micro_batch_size(size_t lines) {
    constexpr size_t efficient_rows = 48;
    return ori_divide_round_up(efficient_rows, lines);
}

/* The backward pass through the map of parameter `index`: adds to its gradients, and writes dx,
 * where each is needed. */
void ori_backward_linear_map(const ori_call *call, size_t index, const ori_matrix *x,
                             const ori_matrix *dy, const ori_matrix *dx,
                             const ori_epilogue *epilogue);

#endif
