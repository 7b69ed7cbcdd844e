/* Losses on the error e = output - target. */
#include "loss/loss.h"

/* e^2, with slope 2 e */
static ori_absmax squared(const ori_spec *spec, const ori_kernels *kernels, nn_task task,
                          const ori_loss_batch *batch) {
    (void)spec, (void)task;
    return kernels->distance(ORI_SQUARED, 0, batch);
}

/* |e|, with slope sign(e) */
static ori_absmax absolute(const ori_spec *spec, const ori_kernels *kernels, nn_task task,
                           const ori_loss_batch *batch) {
    (void)spec, (void)task;
    return kernels->distance(ORI_ABSOLUTE, 0, batch);
}

/* s (e - s / 2), with slope s = e held within delta */
static ori_absmax huber(const ori_spec *spec, const ori_kernels *kernels, nn_task task,
                        const ori_loss_batch *batch) {
    (void)task;
    return kernels->distance(ORI_HUBER, (float)spec->values[0], batch);
}

static const ori_option huber_options[] = {
    {"delta", ORI_REAL, "1", "where the square ends; in spreads, if the model scales its outputs",
     1e-15, 1e15},
};

const ori_loss_kind ori_mse = {{"mse", "Mean squared error."}, .degree = 2, .compute = squared};

const ori_loss_kind ori_mae = {{"mae", "Mean absolute error."}, .degree = 1, .compute = absolute};

const ori_loss_kind ori_huber = {{"huber",
                                  "Half the squared error up to delta, and a straight line beyond.",
                                  ORI_TABLE(huber_options)},
                                 .degree = 2,
                                 .compute = huber};
