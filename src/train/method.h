/* A training method: how one epoch updates the weights. The trainer owns all that the methods have
 * in common: the data, validation, early stopping, callbacks and checkpoints. */
#ifndef ORI_TRAIN_METHOD_H
#define ORI_TRAIN_METHOD_H

#include "store/safetensors.h"
#include "train/trainer.h"

struct ori_training_method {
    /* The options of the trainer's context, which owns the thread pool and runs validation. */
    ori_context_options (*choose_context_options)(const nn_trainer *trainer);

    /* Trains until the epoch ends or the callback cancels. */
    nn_status (*run_epoch)(nn_trainer *trainer);

    /* The other members are nullptr in a method with no state of its own. */

    /* Sets `method_state`, once the model has its preprocessing. `is_fresh` is true for a model
     * that was never trained. destroy_state follows after a failure too. */
    nn_status (*create_state)(nn_trainer *trainer, bool is_fresh);
    void (*destroy_state)(void *state);

    /* Discards the state if it no longer describes the model. */
    void (*invalidate_state)(nn_trainer *trainer, bool weights_changed);

    /* Replaces ori_trainer_set_option. */
    nn_status (*set_option)(nn_trainer *trainer, const char *key, double value);

    nn_stop (*get_stop_reason)(const nn_trainer *trainer);

    /* Checks a run that ended without being cancelled. */
    nn_status (*check_result)(const nn_trainer *trainer);

    void (*get_statistics)(const nn_trainer *trainer, double *cost, size_t *pass_count);

    /* The state as tensors of a checkpoint. */
    void (*write_state)(nn_trainer *trainer, ori_contents *contents);
    nn_status (*read_state)(nn_trainer *trainer, ori_archive *archive);
};

extern const ori_training_method ori_mini_batch_method, ori_full_batch_method;

static inline nn_status ori_check_state_range(bool is_valid) {
    return is_valid ? NN_OK : ORI_FAIL(NN_ERROR_FORMAT, "the trainer's state is out of range");
}

#endif
