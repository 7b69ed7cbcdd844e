/* Training one model on several processes, or ranks, each of which holds a share of the rows. The
 * library does no networking: the host gives it one function, such as a wrapper of MPI_Allreduce.
 *
 * Once a data set has joined a team, every rank must make the same calls on it in the same order:
 * nn_model_create_for, nn_fit, nn_trainer_create, nn_trainer_load and nn_trainer_run, with the same
 * seeds and options. All ranks then hold the same model, and any one may save it or a checkpoint.
 * A cancel on one rank cancels all. Other calls, nn_evaluate among them, see one share alone.
 *
 * The ranks take the batches that one process would take from the shares laid end to end, so the
 * result is the same to rounding, but for the masks of dropout and of shifts and flips.
 *
 * A failure on one rank leaves the others waiting in their sum. The host must then end them. */
#ifndef ORIGANN_TEAM_H
#define ORIGANN_TEAM_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* Replaces `count` values, NN_F32 or NN_F64, by their sums over the ranks, with the same bits on
 * each. It is called on the thread that called the library. It returns 0, or anything else to fail
 * that call with NN_ERROR_IO. */
typedef int (*nn_sum)(void *values, nn_type type, size_t count, void *user);

/* Every rank calls this once, after setting its labels or targets, which then cannot change. The
 * data set's classes become those of all the shares. Shares may differ in size, and lack classes.
 * `user` must last as long as the data set. */
NN_API nn_status nn_dataset_join(nn_dataset *data, size_t rank, size_t ranks, nn_sum sum,
                                 void *user);

NN_END_DECLARATIONS

#endif
