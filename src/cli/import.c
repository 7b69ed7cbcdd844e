/* origann import: another program's weights into a model file. */
#include <origann/nn.h>

#include "arguments.h"
#include "files.h"

static nn_status run_import(const cli_arguments *arguments) {
    const char *path = arguments->option[OPTION_OUTPUT];
    nn_model *model = nullptr;
    nn_status status = ori_check_output(path, arguments->operand, 1);
    if (!status) {
        status = nn_model_import(arguments->operand[0], arguments->option[OPTION_MODEL], &model);
    }
    if (!status) {
        status = nn_model_save(model, path);
    }
    nn_model_destroy(model);
    return status;
}

const cli_command ori_import_command = {
    .name = "import",
    .operands = {"WEIGHTS"},
    .required = WITH(OUTPUT) | WITH(MODEL),
    .summary = "Makes a model file from a PyTorch state dict.",
    .details = "WEIGHTS is the state dict of a Sequential, as safetensors. The spec starts with\n"
               "input(N) and has one layer for each module, in the same order.\n",
    .examples = "  origann import weights.safetensors -o model.safetensors \\\n"
                "      --model 'input(784) dense(128) relu dense(10) softmax'\n",
    .run = run_import,
};
