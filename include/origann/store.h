/* Model files. They are safetensors files with a checksum. */
#ifndef ORIGANN_STORE_H
#define ORIGANN_STORE_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* Writes a new file beside `path`, syncs it and renames it, so that a failure or a kill leaves an
 * older file whole. Temporary files do not accumulate. A symbolic link stays, and the older file's
 * owner, mode and POSIX ACL are kept or, if the caller may not set them, narrowed.
 *
 * A bind-mounted file cannot be renamed over, so it is overwritten from the complete new file. If
 * that fails or is killed, the new file stays as .origann-*.tmp until the next save to `path`. */
NN_API nn_status nn_model_save(const nn_model *model, const char *path);

/* Writes the same bytes to memory. */
NN_API nn_status nn_model_save_memory(const nn_model *model, void *buffer, size_t capacity,
                                      size_t *size);

/* Reads a model file, or the model in a checkpoint. A file changed in any way is refused. Loading
 * and saving hold no second copy of the weights. */
NN_API nn_status nn_model_load(const char *path, nn_model **model);
NN_API nn_status nn_model_load_memory(const void *bytes, size_t size, nn_model **model);

/* As nn_model_describe, for a model file or a checkpoint, without loading its weights. The document
 * also has "encoding", a string or null, and "checksum_verified". That is false for a file above
 * 64 MiB, whose weights are not read: it is checked for its structure and its size alone. */
NN_API nn_status nn_model_describe_file(const char *path, char *buffer, size_t capacity,
                                        size_t *size);

/* Makes a model from a spec and another program's safetensors file, such as the state dict of a
 * PyTorch Sequential, in F32, F16, BF16 or F64. A tensor that is missing, extra or misshapen is
 * refused by name. */
NN_API nn_status nn_model_import(const char *path, const char *spec, nn_model **model);
NN_API nn_status nn_model_import_memory(const void *bytes, size_t size, const char *spec,
                                        nn_model **model);

NN_END_DECLARATIONS

#endif
