/* Every default that depends on the model or the data. defaults.c chooses the training options, and
 * default_model.c the layers. docs/training.md states the rules. */
#ifndef ORI_TRAIN_DEFAULTS_H
#define ORI_TRAIN_DEFAULTS_H

#include "train/options.h"

constexpr size_t ORI_WIDE_INPUTS = 128; /* from this many, inputs may be an image or a signal */

static inline double ori_clamp(double low, double value, double high) {
    return fmin(high, fmax(low, value));
}

/* Each fills in what the options leave unset. */
nn_status ori_choose_loss(const nn_model *model, ori_spec *options, size_t option);
nn_status ori_choose_solver(const nn_model *model, ori_spec *options);
void ori_choose_penalty(const nn_model *model, double total_weight, ori_spec *options);
void ori_choose_validation(const nn_model *model, size_t rows, bool has_validation_set,
                           ori_spec *options);
nn_status ori_choose_hyperparameters(const nn_model *model, size_t training_rows,
                                     ori_spec *options);

/* Overrides the options that a holdout run fixes. */
void ori_choose_holdout_options(ori_spec *options);

/* Resolves the option clamp_wild. */
bool ori_should_clip_outliers(const nn_model *model, const ori_spec *options);

#endif
