/* A model as the contents of a file. */
#ifndef ORI_STORE_MODEL_H
#define ORI_STORE_MODEL_H

#include "model/model.h"
#include "store/safetensors.h"

/* A checkpoint adds this metadata key, and tensors under this prefix. */
#define ORI_TRAINER_KEY "trainer"
#define ORI_TRAINER_PREFIX "trainer."

/* The metadata key of an optimizer's own file. */
#define ORI_OPTIMIZER_KEY "optimizer"

/* What a file holds is never the caller's mistake. If its checksum is right, origann wrote it. */
static inline nn_status ori_as_file_status(nn_status status) {
    return !status || status == NN_ERROR_MEMORY || status == NN_ERROR_LIMIT
               ? status
               : ORI_FAIL(NN_ERROR_FORMAT, "the file needs a newer origann, or is damaged: %s",
                          nn_last_error());
}

void ori_contents_add_model(ori_contents *contents, const nn_model *model);
nn_status ori_archive_read_model(ori_archive *archive, nn_model **model);

/* A block that is laid out as the model's parameters, under their names after `prefix`.
 * Reading into a NULL block only checks the tensors. */
void ori_contents_add_block(ori_contents *contents, const nn_model *model, const char *prefix,
                            float *block);
nn_status ori_archive_read_block(ori_archive *archive, const nn_model *model, const char *prefix,
                                 float *block, double limit);

#endif
