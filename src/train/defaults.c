/* The options that a user who sets none gets. docs/training.md gives these rules. */
#include "train/defaults.h"

#include <origann/loss.h>

#include "optim/optim.h"

enum {
    MIN_ROWS_TO_VALIDATE = 200,
    MIN_TABLE_ROWS_TO_VALIDATE = 10000,
    MAX_VALIDATION_ROWS = 5000,
    MIN_HOLDOUT_ROWS = 20,
    DEFAULT_STEPS = 3000,
    SHORT_RUN_STEPS = 2000,
    SOLVER_ITERATIONS = 1000,
    MIN_EPOCHS = 5,
    MAX_EPOCHS = 300,
    CALLBACK_WORK = 1 << 28 /* multiply-adds in the forward passes between two callbacks */
};

const char *nn_model_get_default_loss(const nn_model *model) {
    if (!model) {
        return nullptr;
    }
    return model->task == NN_TASK_NUMBERS ? "mse" : "cross_entropy";
}

nn_status ori_choose_loss(const nn_model *model, ori_spec *options, size_t option) {
    const char *loss = nn_model_get_default_loss(model);
    return ori_spec_has(options, option) ? NN_OK : ori_spec_set_nested(options, option, loss);
}

/* The first node that is stochastic or, with `includes_statistics`, depends on its batch; or NULL.
 */
static const ori_node *find_stochastic_node(const nn_model *model, bool includes_statistics) {
    const ori_graph *graph = ori_get_graph(model);
    for (size_t i = 0; i < graph->node_count; i++) {
        const ori_node *node = graph->nodes[i];
        if (ori_has_trait(node, ORI_STOCHASTIC) ||
            (includes_statistics && node->op->statistics && ori_node_requires_gradient(node))) {
            return node;
        }
    }
    return nullptr;
}

nn_status ori_choose_solver(const nn_model *model, ori_spec *options) {
    bool has_mini_batches =
        options->values[ORI_FIT_BATCH] > 0 || options->values[ORI_FIT_ACCUMULATE] > 1;
    bool has_multiplier = false;
    for (size_t i = 0; i < nn_model_layers(model); i++) {
        has_multiplier |= nn_model_rate_multiplier(model, i) != 1;
    }
    if (ori_model_is_linear(model) && !has_mini_batches && !has_multiplier &&
        !ori_spec_has(options, ORI_FIT_OPTIMIZER)) {
        ORI_TRY(ori_spec_set_nested(options, ORI_FIT_OPTIMIZER, "lbfgs"));
    }
    const ori_spec *optimizer = options->nested[ORI_FIT_OPTIMIZER];
    if (!optimizer || !ori_method_of(optimizer)) {
        return NN_OK;
    }
    if (has_mini_batches) {
        return ORI_FAIL(NN_ERROR_SPEC,
                        "%s uses every row in each step: leave out batch and accumulate",
                        optimizer->kind->name);
    }
    if (has_multiplier) {
        return ORI_FAIL(
            NN_ERROR_SPEC,
            "optimizer=%s cannot apply a layer's rate multiplier; set each to 1, or use adamw",
            optimizer->kind->name);
    }
    const ori_node *stochastic = find_stochastic_node(model, true);
    if (stochastic) {
        return ORI_FAIL(NN_ERROR_SPEC,
                        "optimizer=%s requires a deterministic objective, but layer %s (%s) "
                        "is stochastic or depends on the batch; remove it or use adamw",
                        optimizer->kind->name, stochastic->path, stochastic->op->kind.name);
    }
    ori_spec_suggest(options, ORI_FIT_BATCH, 0);
    ori_spec_suggest(options, ORI_FIT_VALIDATION, 0);
    ori_spec_suggest(options, ORI_FIT_EPOCHS, SOLVER_ITERATIONS);
    ori_spec_suggest(options, ORI_FIT_PATIENCE, 50);
    return NN_OK;
}

/* Without a penalty, the weights of a model of separable classes would diverge. */
void ori_choose_penalty(const nn_model *model, double total_weight, ori_spec *options) {
    ori_spec *optimizer = options->nested[ORI_FIT_OPTIMIZER];
    size_t l2;
    if (ori_kind_has_option(optimizer->kind, "l2", &l2)) {
        double default_l2 = fmin(1 / total_weight, optimizer->kind->options[l2].high);
        ori_spec_suggest(optimizer, l2, model->task == NN_TASK_NUMBERS ? 0 : default_l2);
    }
}

/* The defaults for tables rely on a strong weight decay, which would erase trained weights. */
static bool uses_table_defaults(const nn_model *model, const ori_spec *options) {
    return ori_get_operator(model->architecture.top_level[0]) == &ori_op_waves &&
           model->steps == 0 && !ori_spec_has(options, ORI_FIT_OPTIMIZER);
}

/* That decay needs no early stop, and a small table does better with all its rows. */
void ori_choose_validation(const nn_model *model, size_t rows, bool has_validation_set,
                           ori_spec *options) {
    bool runs_all_epochs =
        uses_table_defaults(model, options) && !(options->values[ORI_FIT_PATIENCE] > 0);
    bool none = has_validation_set ||
                rows < (runs_all_epochs ? MIN_TABLE_ROWS_TO_VALIDATE : MIN_ROWS_TO_VALIDATE);
    ori_spec_suggest(options, ORI_FIT_VALIDATION,
                     none ? 0 : fmin(0.1, MAX_VALIDATION_ROWS / (double)rows));
}

int nn_dataset_needs_holdout(const nn_dataset *data) {
    return data && ori_total_rows(data) >= MIN_HOLDOUT_ROWS &&
           ori_total_rows(data) < MIN_TABLE_ROWS_TO_VALIDATE;
}

void ori_choose_holdout_options(ori_spec *options) {
    options->values[ORI_FIT_VALIDATION] = 0.2;
    options->values[ORI_FIT_PATIENCE] = 0;
}

/* A linear regression stays ordinary least squares, as other programs compute it. */
bool ori_should_clip_outliers(const nn_model *model, const ori_spec *options) {
    size_t choice = ori_spec_size(options, ORI_FIT_CLAMP_WILD);
    return choice == ORI_CLIP_AUTO ? !ori_model_is_linear(model) : choice == ORI_CLIP_ALWAYS;
}

typedef struct hyperparameters {
    double steps, rate, beta2, weight_decay;
} hyperparameters;

static hyperparameters get_default_hyperparameters(const nn_model *model, double rows,
                                                   const ori_spec *options) {
    if (uses_table_defaults(model, options)) {
        /* Many outputs need more of the network, and share its gradient. */
        double decay_factor = fmin(1, sqrt(3 / (double)model->outputs));
        return (hyperparameters){fmax(600, 40 * sqrt(rows)),
                                 0.015 * fmin(1, pow(rows / 1500, -0.25)), 0.95,
                                 fmin(2.2 * pow(rows / 1500, -0.7), 5) * decay_factor};
    }
    /* On many inputs and with no dropout, a model overfits soon, and does best on a short run. */
    return model->inputs >= ORI_WIDE_INPUTS && !find_stochastic_node(model, false)
               ? (hyperparameters){SHORT_RUN_STEPS, 0.006, 0.99, 0.05}
               : (hyperparameters){DEFAULT_STEPS, 0.003, 0.999, 0.1};
}

nn_status ori_choose_hyperparameters(const nn_model *model, size_t training_rows,
                                     ori_spec *options) {
    double rows = (double)training_rows;
    hyperparameters chosen = get_default_hyperparameters(model, rows, options);
    ori_spec_suggest(options, ORI_FIT_BATCH, fmin(exp2(round(log2(rows) / 4 + 3)), 512));
    double step_rows = (double)ori_count_step_rows(options, training_rows);
    ori_spec_suggest(
        options, ORI_FIT_EPOCHS,
        ori_clamp(MIN_EPOCHS, ceil(chosen.steps / ceil(rows / step_rows)), MAX_EPOCHS));
    ori_spec_suggest(options, ORI_FIT_PATIENCE,
                     fmax(10, ceil(options->values[ORI_FIT_EPOCHS] / 2)));
    ori_spec_suggest(
        options, ORI_FIT_PROGRESS_EVERY,
        ceil(CALLBACK_WORK / ((double)(model->program.work + 1000) * (step_rows + 16))));
    if (ori_spec_has(options, ORI_FIT_OPTIMIZER)) {
        return NN_OK;
    }
    char optimizer[128];
    ori_format(optimizer, sizeof optimizer,
               "adamw(lr=%.2g, beta2=%g, weight_decay=%.2g, schedule=linear(warmup_share=0.05))",
               chosen.rate, chosen.beta2, chosen.weight_decay);
    return ori_spec_set_nested(options, ORI_FIT_OPTIMIZER, optimizer);
}
