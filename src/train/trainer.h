/* The trainer's data, and the steps that trainer.c, run.c and the methods (method.h) share. */
#ifndef ORI_TRAIN_TRAINER_H
#define ORI_TRAIN_TRAINER_H

#include <origann/trainer.h>

#include "model/optimizer.h"
#include "train/bound_data.h"
#include "train/options.h"

typedef struct ori_trainer_state {
    size_t epoch;        /* the number of finished epochs */
    size_t position;     /* the number of finished rows of the next epoch */
    uint64_t first_step; /* the model's step count before the run, which keys the shuffling */
    ori_score running;   /* of the current or just finished epoch */
    double validation_loss, validation_accuracy;
    size_t best_epoch; /* from 1; 0 while `saved_weights` holds the initial weights */
    double best_scaled, best_reported;
    bool is_swapped; /* the model holds the best weights, and `saved_weights` the latest */
} ori_trainer_state;

/* The parts of a model's preprocessing and postprocessing that a trainer replaces. */
typedef struct ori_preprocessing {
    bool has_classes, has_encoding, has_inputs, has_bounds, has_outputs;
    char *encoding;
    ori_names classes;
    ori_scaling inputs, outputs;
    ori_bounds bounds;
    bool inputs_settled, outputs_settled, multilabel;
} ori_preprocessing;

/* Row indices over the shards of all ranks. A single process trains directly from them. */
typedef struct ori_row_order {
    uint32_t *order;              /* of the training rows in this epoch */
    uint32_t *validation_indices; /* ascending */
    size_t validation_count;
    uint32_t *blocks; /* a buffer for the order of the blocks, if the data is shuffled in blocks */
} ori_row_order;

/* The arguments and status of the current call of nn_trainer_run. */
typedef struct ori_run {
    nn_progress progress;
    void *user;
    bool is_active, is_cancelled;
} ori_run;

typedef struct ori_training_method ori_training_method;

struct nn_trainer {
    nn_model *model;
    const nn_dataset *data, *validation_data; /* retained, and locked against change */
    ori_spec options;
    char *options_text;

    ori_bound_data training, validation;
    size_t training_rows, validation_rows; /* of all ranks */
    ori_row_order row_order;
    ori_array clipped_targets; /* a copy of the data's targets, if some were outliers */
    size_t outlier_target_count, outlier_input_count;
    double mean_weight; /* of the training rows */
    nn_loss loss;
    nn_context *context;
    nn_optimizer *optimizer;
    const ori_training_method *method;
    void *method_state;
    bool is_holdout; /* validation has no effect on the weights */

    ori_trainer_state state;
    float *saved_weights; /* laid out as the model's parameters */
    uint64_t version;     /* of the model when the last run ended */
    nn_stop stop;
    ori_run run;
    ori_references references;

    ori_preprocessing other_preprocessing; /* the model's new one and, after the swap, its old */
    uint64_t fingerprint;                  /* of the data; 0 until a checkpoint needs it */
};

static inline size_t ori_trainer_get_option(const nn_trainer *trainer, size_t option) {
    return ori_spec_size(&trainer->options, option);
}

/* Copies the model's weights to `saved_weights`. */
static inline void ori_trainer_save_weights(nn_trainer *trainer) {
    memcpy(trainer->saved_weights, trainer->model->program.weights,
           ori_get_weights_size(trainer->model) * sizeof(float));
}

/* trainer.c. Takes ownership of `options`, after a failure too. */
nn_status ori_trainer_create(nn_model *model, const nn_dataset *data, const nn_dataset *validation,
                             ori_spec *options, nn_trainer **trainer);

/* run.c. If the caller changed the model between runs, its weights become the initial ones. */
void ori_trainer_detect_changes(nn_trainer *trainer);

/* progress.c. Calls the callback, and sets `run.is_cancelled` if it cancels on any rank. */
nn_status ori_trainer_report_progress(nn_trainer *trainer, nn_event event);

/* options.c */

/* Sets `options_text`. */
nn_status ori_trainer_format_options(nn_trainer *trainer);

/* Sets an option of the optimizer. A failure changes nothing. */
nn_status ori_trainer_set_option(nn_trainer *trainer, const char *key, double value);

/* order.c */

/* Holds out the fraction of rows that the options give, stratified by class. */
nn_status ori_trainer_split_rows(nn_trainer *trainer);
void ori_trainer_clear_row_order(nn_trainer *trainer);

/* Lists the training rows in their order for the current epoch. */
void ori_trainer_shuffle_rows(nn_trainer *trainer);

/* How many of `count` rows, from index `first` of that order, are in this rank's shard. */
size_t ori_trainer_count_local_rows(const nn_trainer *trainer, size_t first, size_t count);

/* consistency.c. Ranks that start differently, or round differently, would diverge and deadlock. */
nn_status ori_trainer_check_ranks(const nn_trainer *trainer);

/* sample_weights.c. Sets the loss's class weights, and `mean_weight`. */
nn_status ori_trainer_compute_weights(nn_trainer *trainer);

/* fingerprint.c. Sets `fingerprint` unless it is set. It is a collective call over the ranks. */
nn_status ori_trainer_compute_fingerprint(nn_trainer *trainer);

/* preprocessing.c */

/* A fresh model is to take the data's class names, unless its own "0", "1"... cover them. */
nn_status ori_trainer_choose_classes(nn_trainer *trainer);

/* Gives the model those names and its scaling. A further swap restores the old ones. */
nn_status ori_trainer_fit_preprocessing(nn_trainer *trainer);
void ori_trainer_swap_preprocessing(nn_trainer *trainer);
void ori_trainer_clear_preprocessing(nn_trainer *trainer);

#endif
