/* Rows of a data set, checked against a model and a loss. */
#ifndef ORI_TRAIN_BOUND_DATA_H
#define ORI_TRAIN_BOUND_DATA_H

#include <origann/metrics.h>

#include "model/loss.h"

typedef struct ori_bound_data {
    ori_selection rows;
    int32_t *classes;  /* the model's class for each of the data's; NULL if they are the same */
    ori_array targets; /* with a row for each item: one position of one row */
    size_t positions;
    const ori_array
        *target_rows; /* what the loss sees: the data's own, unless some were outliers */
    nn_cancel_check should_cancel; /* for ori_bound_data_score; or NULL */
    void *cancel_user;
} ori_bound_data;

/* Selects every row. `classes` are the model's, or those that it is about to get. */
nn_status ori_bound_data_bind(const nn_model *model, const ori_names *classes, const nn_loss *loss,
                              const nn_dataset *data, ori_bound_data *bound_data);
void ori_bound_data_clear(ori_bound_data *bound_data);

/* Runs `rows` rows from index `first` forward, and computes their loss. */
nn_status ori_bound_data_run(const ori_bound_data *bound_data, size_t first, size_t rows,
                             nn_context *context, const nn_loss *loss, double divisor,
                             ori_pass_use use, ori_score *score);

/* Sees one item's outputs, before any output scaling, and its logits if the model has classes. */
typedef void ori_item_visitor(void *user, const ori_bound_data *bound_data, size_t item,
                              double weight, const float *outputs, const float *logits);

/* Predicts every row, with no dropout. */
nn_status ori_bound_data_score(const ori_bound_data *bound_data, nn_context *context,
                               const nn_loss *loss, ori_item_visitor *visit, void *user,
                               ori_score *score);

/* Each row has several yes/no targets, and no single class. */
static inline bool ori_is_multilabel(const nn_model *model, const nn_dataset *data) {
    return ori_has_yes_no_outputs(model) && !data->labels;
}

/* An item's label, or the most probable class of its targets. */
size_t ori_get_target_class(const nn_model *model, const ori_bound_data *bound_data, size_t item);

/* 1 for a correct class and 0 for a wrong one, or the fraction of correct yes/no predictions. */
double ori_compute_item_accuracy(const nn_model *model, const ori_bound_data *bound_data,
                                 size_t item, const float *outputs);

#endif
