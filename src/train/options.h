/* The options of training and evaluation. */
#ifndef ORI_TRAIN_OPTIONS_H
#define ORI_TRAIN_OPTIONS_H

#include "model/model.h"

enum {
    ORI_FIT_EPOCHS,
    ORI_FIT_BATCH,
    ORI_FIT_OPTIMIZER,
    ORI_FIT_LOSS,
    ORI_FIT_VALIDATION,
    ORI_FIT_PATIENCE,
    ORI_FIT_ACCUMULATE,
    ORI_FIT_SHUFFLE,
    ORI_FIT_SCALE,
    ORI_FIT_SEED,
    ORI_FIT_THREADS,
    ORI_FIT_PROGRESS_EVERY,
    ORI_FIT_CLAMP_WILD
};

enum {
    ORI_CLIP_AUTO,
    ORI_CLIP_NEVER,
    ORI_CLIP_ALWAYS
};

enum {
    ORI_EVALUATE_LOSS,
    ORI_EVALUATE_THREADS
};

extern const ori_kind ori_fit_options, ori_evaluate_options;

/* The rows in each optimizer step but an epoch's last. */
size_t ori_count_step_rows(const ori_spec *options, size_t training_rows);

#endif
