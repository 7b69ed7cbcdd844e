/* The statistics and diagnostics that a trainer reports. */
#include "train/method.h"
#include "util/fpmode.h"

nn_status nn_trainer_get(const nn_trainer *trainer, const char *key, double *value) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(trainer);
    ORI_REQUIRE(key);
    ORI_REQUIRE(value);
    const ori_trainer_state *state = &trainer->state;
    const char *no_validation_reason = state->best_epoch > 0      ? nullptr
                                       : trainer->validation_rows ? "no epoch has ended yet"
                                                                  : "there are no validation rows";
    const char *no_best_reason =
        trainer->is_holdout ? "a holdout run keeps its last epoch" : no_validation_reason;
    double cost = 0;
    size_t pass_count = 0;
    const char *no_solver_reason = "the optimizer is no full-batch solver";
    if (trainer->method->get_statistics) {
        trainer->method->get_statistics(trainer, &cost, &pass_count);
        no_solver_reason = state->epoch == 0 ? "no iteration has ended yet" : nullptr;
    }
    const struct {
        const char *key;
        double value;
        const char *undefined_reason;
    } statistics[] = {
        {"epoch", (double)state->epoch},
        {"epochs", trainer->options.values[ORI_FIT_EPOCHS]},
        {"step", trainer->optimizer->steps},
        {"steps", trainer->optimizer->planned},
        {"rows", (double)trainer->training_rows},
        {"validation_rows", (double)trainer->validation_rows},
        {"wild_targets", (double)trainer->outlier_target_count},
        {"cost", cost, no_solver_reason},
        {"passes", (double)pass_count, no_solver_reason},
        {"loss", state->running.reported / state->running.weight,
         state->running.weight > 0 ? nullptr : "no row has been trained on yet"},
        {"validation_loss", state->validation_loss, no_validation_reason},
        {"validation_accuracy", state->validation_accuracy,
         trainer->model->classes.count ? no_validation_reason : "the model has no classes"},
        {"best_epoch", (double)state->best_epoch, no_best_reason},
        {"best_loss", state->best_reported, no_best_reason},
    };
    for (size_t i = 0; i < ORI_COUNT(statistics); i++) {
        if (strcmp(key, statistics[i].key) != 0) {
            continue;
        }
        if (statistics[i].undefined_reason) {
            return ORI_FAIL(NN_ERROR_UNDEFINED, "there is no %s: %s", key,
                            statistics[i].undefined_reason);
        }
        *value = statistics[i].value;
        return NN_OK;
    }
    nn_status status = nn_optimizer_get(trainer->optimizer, key, value);
    return status == NN_ERROR_ARGUMENT ? ORI_FAIL(status, "a trainer has no statistic '%.64s'", key)
                                       : status;
}

nn_status nn_trainer_get_diagnostics(const nn_trainer *trainer, nn_diagnostics *diagnostics) {
    ORI_REQUIRE(trainer);
    ORI_REQUIRE(diagnostics);
    if (trainer->outlier_target_count) {
        ORI_TRY(nn_diagnostics_add(diagnostics, "outlier_target", nullptr,
                                   trainer->outlier_target_count,
                                   "an outlier in the target is clipped to the range of the other "
                                   "rows; set clamp_wild to false to keep it"));
    }
    const ori_bounds *bounds = &trainer->model->input_bounds;
    for (size_t i = 0; trainer->outlier_input_count && bounds->lows &&
                       i < ori_get_input(trainer->model)->shape.channels;
         i++) {
        if (isfinite(bounds->lows[i]) || isfinite(bounds->highs[i])) {
            char text[256];
            ori_format(text, sizeof text,
                       "input %zu has outliers, so the model clips it to [%g, %g]; set clamp_wild "
                       "to false to keep them",
                       i, bounds->lows[i], bounds->highs[i]);
            ORI_TRY(nn_diagnostics_add(diagnostics, "outlier_input", nullptr, 0, text));
        }
    }
    return NN_OK;
}
