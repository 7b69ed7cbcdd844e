/* Checking that the ranks start from the same options, model and kernels. */
#include <stdlib.h>
#include <zlib.h>

#include "train/trainer.h"

static double compute_checksum(const void *bytes, size_t size) {
    return (double)crc32_z(0, bytes, size);
}

nn_status ori_trainer_check_ranks(const nn_trainer *trainer) {
    const nn_model *model = trainer->model;
    ori_communicator *communicator = trainer->data->communicator;
    ori_spec shared = trainer->options;
    shared.values[ORI_FIT_THREADS] = 1;
    ori_text text = {};
    char *options = nullptr;
    ori_spec_write_list(&shared, &text);
    ori_text_add(&text, " %zu %d", trainer->data->block, trainer->validation_data != nullptr);
    ORI_TRY(ori_text_finish(&text, &options));
    double options_checksum = compute_checksum(options, strlen(options));
    free(options);
    ORI_TRY(ori_check_consistency(communicator, options_checksum, "their options"));
    double model_checksum =
        compute_checksum(model->program.weights, ori_get_weights_size(model) * sizeof(float)) +
        compute_checksum(model->architecture.text, strlen(model->architecture.text)) +
        compute_checksum(&model->seed, sizeof model->seed) + (double)model->steps +
        model->inputs_settled;
    for (size_t i = 0; i < nn_model_layers(model); i++) {
        model_checksum +=
            (nn_model_is_frozen(model, i) ? 2e6 : nn_model_rate_multiplier(model, i)) *
            compute_checksum(&i, sizeof i);
    }
    ORI_TRY(ori_check_consistency(communicator, model_checksum,
                                  "their models; give each the same spec and seed"));
    const char *kernels = model->program.kernels->name;
    return ori_check_consistency(
        communicator, compute_checksum(kernels, strlen(kernels)),
        "their kernels; set ORIGANN_KERNELS to an instruction set that all their CPUs have");
}
