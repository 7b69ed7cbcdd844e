/* Checks on input and output paths. */
#ifndef ORIGANN_CLI_FILES_H
#define ORIGANN_CLI_FILES_H

#include "output.h"

/* The path itself or, for "-", that of standard input. */
const char *ori_get_openable_path(const char *path);

/* Fails unless `path` can be read. */
nn_status ori_check_input(const char *path);

bool ori_is_directory(const char *path);
bool ori_is_regular_file(const char *path);

/* Whether `path` exists and is not empty. */
bool ori_has_content(const char *path);

/* False for a pipe, which is not read. */
bool ori_file_starts_with(const char *path, const char *start);

/* Fails unless `path` can be written and is not the same file as any of `others`, which may hold
 * nullptr. */
nn_status ori_check_output(const char *path, const char *const *others, size_t count);

#endif
