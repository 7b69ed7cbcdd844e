/* Cross-entropy of probabilities p against targets t, computed from the logits z.
 *
 *     softmax   -sum(t log p)
 *     sigmoid   -sum(t log p + (1 - t) log(1 - p))
 *
 * For both, dz = p - t. */
#include "loss/loss.h"

static const ori_option options[] = {
    {"label_smoothing", ORI_REAL, "0", "the share of each target that is spread over all classes",
     0, 1},
};

static void smooth(const ori_loss_batch *batch, float share, size_t classes) {
    float even = share / (float)classes;
    for (size_t row = 0; row < batch->outputs.rows; row++) {
        float *targets = batch->targets + row * batch->outputs.stride;
        for (size_t i = 0; i < batch->outputs.columns; i++) {
            targets[i] = (1 - share) * targets[i] + even;
        }
    }
}

static ori_absmax compute(const ori_spec *spec, const ori_kernels *kernels, nn_task task,
                          const ori_loss_batch *batch) {
    bool softmax = task == NN_TASK_CLASS;
    if (spec->values[0] > 0) {
        smooth(batch, (float)spec->values[0], softmax ? batch->outputs.columns : 2);
    }
    return softmax ? kernels->softmax_entropy(batch) : kernels->distance(ORI_LOGISTIC, 0, batch);
}

const ori_loss_kind ori_cross_entropy = {
    {"cross_entropy", "For a model that ends in softmax or sigmoid; on labels or probabilities.",
     ORI_TABLE(options)},
    .on_logits = true,
    .compute = compute,
};
