/* Whole training runs. `options` is a list such as
 *     "epochs=20, batch=64, optimizer=adam(lr=1e-3), validation=0.1, threads=2"
 * and whatever it leaves out is chosen to suit the data. */
#ifndef ORIGANN_TRAINER_H
#define ORIGANN_TRAINER_H

#include <origann/diagnostics.h>

NN_BEGIN_DECLARATIONS

typedef enum nn_event {
    NN_EVENT_STEPS = 1, /* some steps were taken; the option progress_every says how many */
    NN_EVENT_EPOCH = 2  /* an epoch ended, and was validated */
} nn_event;

typedef enum nn_stop {
    NN_STOP_NONE = 0,      /* not run yet, or running */
    NN_STOP_EPOCHS = 1,    /* every epoch was run */
    NN_STOP_EARLY = 2,     /* the validation loss stopped falling */
    NN_STOP_CANCELLED = 3, /* by the callback; another run goes on from there */
    NN_STOP_FAILED = 4,    /* the run returned an error */
    NN_STOP_CONVERGED = 5, /* a solver met its tolerance */
    NN_STOP_STALLED = 6    /* a solver found no lower cost within float32's precision */
} nn_stop;

/* Called on the thread that runs the trainer. It may read, set and save the trainer, and predict
 * with the model. It returns 0 to go on and anything else to cancel, and ignores unknown events. */
typedef int (*nn_progress)(nn_trainer *trainer, nn_event event, void *user);

/* Trains the model on from its present weights: nn_trainer_create, then nn_trainer_run. */
NN_API nn_status nn_fit(nn_model *model, const nn_dataset *data, const char *options);

/* With a NULL `validation`, the option of that name says what fraction of `data` to hold out.
 * A fresh model gets its scaling, from the training rows alone, and its class names. Otherwise
 * labels given as numbers or text are matched to the model's classes by name. */
NN_API nn_status nn_trainer_create(nn_model *model, const nn_dataset *data,
                                   const nn_dataset *validation, const char *options,
                                   nn_trainer **trainer);
NN_API void nn_trainer_destroy(nn_trainer *trainer);

/* Trains until the last epoch, an early stop or a cancel, all of which return NN_OK. With
 * validation, the model is left with the weights of the best epoch. `progress` may be NULL.
 *
 * After a failure the trainer is spent, and the model is as it was at the best validated epoch
 * or, if there was none, before the trainer was made. */
NN_API nn_status nn_trainer_run(nn_trainer *trainer, nn_progress progress, void *user);
NN_API nn_stop nn_trainer_stop_reason(const nn_trainer *trainer);

/* Reads a numeric option of the optimizer, or one of these statistics.
 * One that has no value is NN_ERROR_UNDEFINED.
 *
 *   "epoch", "epochs"           epochs finished, and planned; a solver's are its iterations
 *   "step", "steps"             optimizer steps taken, and planned
 *   "rows", "validation_rows"   rows trained on, and validated on
 *   "wild_targets"              targets that the option clamp_wild moved
 *   "rate"                      the next step's learning rate
 *   "loss"                      mean training loss of the current or just finished epoch
 *   "validation_loss"           after the latest epoch
 *   "validation_accuracy"       likewise, for a model with classes
 *   "best_epoch", "best_loss"   the epoch (from 1) with the lowest validation loss, and that loss
 *   "cost"                      a solver's loss on scaled targets, plus its penalty
 *   "passes"                    a solver's passes over the data */
NN_API nn_status nn_trainer_get(const nn_trainer *trainer, const char *key, double *value);

/* Adds what the trainer did to its data: "outlier_target" and "outlier_input" where the option
 * clamp_wild clipped. */
NN_API nn_status nn_trainer_get_diagnostics(const nn_trainer *trainer, nn_diagnostics *diagnostics);

/* Changes a numeric option of the optimizer, as nn_optimizer_set does. A solver's l2 and memory
 * cannot change. */
NN_API nn_status nn_trainer_set(nn_trainer *trainer, const char *key, double value);

/* The options in force, every one spelled out. */
NN_API const char *nn_trainer_options(const nn_trainer *trainer);

/* Writes them as a JSON object. A nested spec is a string, without its default options. */
NN_API nn_status nn_trainer_describe_options(const nn_trainer *trainer, char *buffer,
                                             size_t capacity, size_t *size);

/* Lists the rows of the data set that the option `validation` held out, in rising order. */
NN_API nn_status nn_trainer_get_held_out(const nn_trainer *trainer, size_t *rows, size_t capacity,
                                         size_t *count);

/* nn_evaluate of the model on the validation set, or on the held-out rows. With neither it is
 * NN_ERROR_UNDEFINED. */
NN_API nn_status nn_trainer_evaluate(const nn_trainer *trainer, const char *options,
                                     nn_metrics **metrics);

/* Makes a trainer for a holdout run, which estimates how `model` will do once it is trained on all
 * of `data` with `options`. Call it before that training. It trains a copy of the model without a
 * random fifth of the rows, and nn_trainer_evaluate then gives the score. So that those rows do not
 * bias the score, it ignores `patience`, keeps the last epoch's weights and has no "best_epoch". It
 * ignores `validation` too, and cannot be saved. */
NN_API nn_status nn_trainer_create_holdout(const nn_model *model, const nn_dataset *data,
                                           const char *options, nn_trainer **trainer);

/* Whether a holdout run is worth its time: the data has enough rows for a score, and so few that
 * the default options may train on all of them. */
NN_API int nn_dataset_needs_holdout(const nn_dataset *data);

/* Gives another handle to the model being trained, which is no copy, for the caller to destroy. */
NN_API nn_status nn_trainer_share_model(const nn_trainer *trainer, nn_model **model);

/* Writes a checkpoint, as safely as nn_model_save: the model file plus the trainer's state. Call
 * it between runs or from the callback. */
NN_API nn_status nn_trainer_save(nn_trainer *trainer, const char *path);

/* Makes a trainer, and its model, that go on from a checkpoint bit for bit, on the same build and
 * CPU. The data must be the same. `options` may change epochs, patience, threads and
 * progress_every, and repeat others. Changing epochs stretches a schedule that took its length from
 * the run. */
NN_API nn_status nn_trainer_load(const char *path, const nn_dataset *data,
                                 const nn_dataset *validation, const char *options,
                                 nn_trainer **trainer);

NN_END_DECLARATIONS

#endif
