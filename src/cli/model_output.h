/* Saving the result of a training run. Only a finished model replaces an existing file, and a
 * model that cannot be saved at its path is saved at another. */
#ifndef ORIGANN_CLI_MODEL_OUTPUT_H
#define ORIGANN_CLI_MODEL_OUTPUT_H

#include <limits.h>

#include "output.h"

typedef enum model_state {
    MODEL_FINISHED,
    MODEL_INTERRUPTED,
    MODEL_DATA_CHANGED /* a mapped input file was modified during training */
} model_state;

/* Writes to `saved_path` where the model was saved, which may differ from `path`. If a save to
 * `path` itself fails, its error is logged. */
nn_status ori_save_trained_model(const nn_model *model, model_state state, const char *path,
                                 char saved_path[PATH_MAX]);

#endif
