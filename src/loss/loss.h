/* A loss: a const descriptor of its kind, its options and its class weights. */
#ifndef ORI_LOSS_LOSS_H
#define ORI_LOSS_LOSS_H

#include <origann/loss.h>
#include <origann/model.h>

#include "kernel/kernels.h"
#include "spec/spec.h"

typedef struct ori_loss_kind {
    ori_kind kind;

    /* Targets are probabilities, the gradient is for the logits, and outputs are summed over.
     * Otherwise the gradient is for the outputs, which are averaged over. */
    bool on_logits;

    /* The power of the targets' unit that the loss is in. */
    int degree;

    /* Fills in the batch's gradient and column sums. It may change the targets. */
    ori_absmax (*compute)(const ori_spec *spec, const ori_kernels *kernels, nn_task task,
                          const ori_loss_batch *batch);
} ori_loss_kind;

struct nn_loss {
    const ori_loss_kind *kind;
    ori_spec spec;
    float *class_weights;
    size_t classes;
};

extern const ori_family ori_losses;

/* A loss with no class weights, which owns nothing. */
nn_loss ori_loss_from(const ori_spec *spec);

extern const ori_loss_kind ori_mse, ori_mae, ori_huber, ori_cross_entropy;

#endif
