/* Scoring a model on rows that it was not trained on. */
#include <origann/metrics.h>

#include "train/defaults.h"
#include "train/trainer.h"

nn_status nn_trainer_create_holdout(const nn_model *model, const nn_dataset *data,
                                    const char *options, nn_trainer **trainer) {
    ORI_REQUIRE_RESULT(trainer);
    ORI_REQUIRE(model);
    ORI_REQUIRE(data);
    ori_spec parsed;
    ORI_TRY(ori_spec_parse_list(options, &ori_fit_options, &parsed));
    ori_choose_holdout_options(&parsed);
    nn_model *copy;
    nn_status status = nn_model_clone(model, &copy);
    if (status) {
        ori_spec_clear(&parsed);
        return status;
    }
    status = ori_trainer_create(copy, data, nullptr, &parsed, trainer);
    nn_model_destroy(copy);
    if (!status) {
        (*trainer)->is_holdout = true;
    }
    return status;
}

nn_status nn_trainer_evaluate(const nn_trainer *trainer, const char *options,
                              nn_metrics **metrics) {
    ORI_REQUIRE_RESULT(metrics);
    ORI_REQUIRE(trainer);
    if (trainer->validation_data) {
        return nn_evaluate(trainer->model, trainer->validation_data, options, metrics);
    }
    size_t count = trainer->validation.rows.rows;
    if (count == 0) {
        return ORI_FAIL(NN_ERROR_UNDEFINED, "there are no validation rows to evaluate");
    }
    size_t *indices;
    ORI_TRY(ORI_NEW(indices, count));
    nn_dataset *held_out = nullptr;
    nn_status status = nn_trainer_get_held_out(trainer, indices, count, nullptr);
    status = status ? status : nn_dataset_select(trainer->data, indices, count, &held_out);
    status = status ? status : nn_evaluate(trainer->model, held_out, options, metrics);
    nn_dataset_destroy(held_out);
    ori_free(indices);
    return status;
}
