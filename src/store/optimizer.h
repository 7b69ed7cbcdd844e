/* An optimizer's moment estimates as the contents of a file, under names that start with `prefix`.
 */
#ifndef ORI_STORE_OPTIMIZER_H
#define ORI_STORE_OPTIMIZER_H

#include "model/optimizer.h"
#include "store/model.h"

void ori_contents_add_moments(ori_contents *contents, const char *prefix,
                              const nn_optimizer *optimizer);
nn_status ori_archive_read_moments(ori_archive *archive, const char *prefix,
                                   nn_optimizer *optimizer);

/* The running products of Adam's betas. Reading them is followed by ori_archive_read_moments, which
 * checks their range. */
ori_file_tensor ori_get_powers_tensor(const char *name, const nn_optimizer *optimizer);

#endif
