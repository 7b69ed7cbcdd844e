/* The option tables of training and evaluation, and the options of a trainer. */
#include "train/options.h"

#include "loss/loss.h"
#include "model/context.h"
#include "train/trainer.h"
#include "util/json.h"

#define LOSS_OPTION                                                                                \
    {"loss", ORI_NESTED, "auto", "auto is cross_entropy after softmax or sigmoid, or else mse",    \
     .family = &ori_losses}

static const char *const scales[] = {"auto", "none", nullptr};

static const char *const clip_choices[] = {
    [ORI_CLIP_AUTO] = "auto", [ORI_CLIP_NEVER] = "false", [ORI_CLIP_ALWAYS] = "true", nullptr};

static const ori_option fit[] = {
    [ORI_FIT_EPOCHS] = {"epochs", ORI_INTEGER, "auto", "the maximum number of passes over the data",
                        1, 1e9},
    [ORI_FIT_BATCH] = {"batch", ORI_INTEGER, "auto", "rows in a batch, or 0 for all of them", 0,
                       1e9},
    [ORI_FIT_OPTIMIZER] = {"optimizer", ORI_NESTED, "auto",
                           "auto is adamw with a linear decay, or lbfgs with no hidden layer",
                           .family = &ori_optimizers},
    [ORI_FIT_LOSS] = LOSS_OPTION,
    [ORI_FIT_VALIDATION] = {"validation", ORI_REAL, "auto",
                            "the fraction of rows held out; 0 trains on all, for exactly `epochs`",
                            0, 0.9},
    [ORI_FIT_PATIENCE] = {"patience", ORI_INTEGER, "auto",
                          "stop after this many epochs with no better validation loss; 0 is never",
                          0, 1e9},
    [ORI_FIT_ACCUMULATE] = {"accumulate", ORI_INTEGER, "1", "batches in each step", 1, 1e6},
    [ORI_FIT_SHUFFLE] = {"shuffle", ORI_CHOICE, "true", "take the rows in a new order each epoch",
                         .choices = ori_false_true},
    [ORI_FIT_SCALE] = {"scale", ORI_CHOICE, "auto",
                       "auto gives a fresh model a scaling of inputs and targets",
                       .choices = scales},
    [ORI_FIT_SEED] = {"seed", ORI_INTEGER, "0",
                      "with the model's seed, fixes the split, the shuffling and dropout", 0, 1e15},
    [ORI_FIT_THREADS] = ORI_THREADS_OPTION,
    [ORI_FIT_PROGRESS_EVERY] = {"progress_every", ORI_INTEGER, "auto",
                                "steps between callbacks; auto is every few milliseconds", 1, 1e15},
    [ORI_FIT_CLAMP_WILD] = {"clamp_wild", ORI_CHOICE, "auto",
                            "clip outliers in the inputs, and a lone one in the target; auto does, "
                            "except in a linear model",
                            .choices = clip_choices},
};

static const ori_option evaluate[] = {
    [ORI_EVALUATE_LOSS] = LOSS_OPTION,
    [ORI_EVALUATE_THREADS] = ORI_THREADS_OPTION,
};

const ori_kind ori_fit_options = {"fit", "The options of nn_fit and of a trainer.", ORI_TABLE(fit)};
const ori_kind ori_evaluate_options = {"evaluate", "The options of nn_evaluate.",
                                       ORI_TABLE(evaluate)};

size_t ori_count_step_rows(const ori_spec *options, size_t training_rows) {
    size_t rows =
        ori_spec_size(options, ORI_FIT_BATCH) * ori_spec_size(options, ORI_FIT_ACCUMULATE);
    return rows ? ori_min(rows, training_rows) : training_rows;
}

nn_status ori_trainer_format_options(nn_trainer *trainer) {
    ori_text text = {};
    ori_spec_write_list(&trainer->options, &text);
    return ori_text_finish(&text, &trainer->options_text);
}

nn_status nn_trainer_describe_options(const nn_trainer *trainer, char *buffer, size_t capacity,
                                      size_t *size) {
    ORI_REQUIRE(trainer);
    return ori_write_json(ori_describe_options(&trainer->options), buffer, capacity, size);
}

nn_status ori_trainer_set_option(nn_trainer *trainer, const char *key, double value) {
    ori_spec previous = *trainer->optimizer->spec;
    ORI_TRY(nn_optimizer_set(trainer->optimizer, key, value));
    nn_status status = ori_trainer_format_options(trainer);
    if (status) {
        *trainer->optimizer->spec = previous;
    }
    return status;
}
