/* Reading a file, and replacing one atomically. */
#ifndef ORI_UTIL_FILE_H
#define ORI_UTIL_FILE_H

#include <limits.h>
#include <sys/stat.h>

#include "util/memory.h"

/* Opens a regular file. */
nn_status ori_file_open(const char *path, int *file, size_t *size);
nn_status ori_file_read(int file, size_t offset, void *bytes, size_t size);

static inline bool ori_is_same_inode(const struct stat *first, const struct stat *second) {
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

/* The length of `path` through its last slash: the offset of the file name. */
size_t ori_get_directory_length(const char *path);

/* $TMPDIR, or "/tmp". */
const char *ori_get_temporary_directory(void);

/* Follows symbolic links in the last component of `path`, also to a file that does not exist. */
nn_status ori_resolve_symlinks(const char *path, char resolved[PATH_MAX]);

/* A temporary file that replaces `path` once it is complete, with the same permissions. A failure
 * or a kill leaves the old file intact. A bind-mounted file cannot be renamed over, so it is
 * overwritten from the temporary file, which is kept if that does not complete. */
typedef struct ori_replacement {
    int file;
    size_t size;
    bool is_mount_point;
    bool is_linked; /* the file has a name; an O_TMPFILE file starts with none */
    struct ori_replacement_paths *paths;
} ori_replacement;

nn_status ori_replacement_start(const char *path, size_t size, ori_replacement *replacement);
nn_status ori_replacement_write(const ori_replacement *replacement, size_t offset,
                                const void *bytes, size_t size);

/* Commits the replacement if `status` is NN_OK, and otherwise discards it. Returns the result. */
nn_status ori_replacement_finish(ori_replacement *replacement, nn_status status);

/* Replaces `path` with `size` bytes. */
nn_status ori_file_save(const char *path, const void *bytes, size_t size);

/* Fails as ori_replacement_start would, and leaves `path` unchanged. */
nn_status ori_file_check_writable(const char *path);

#endif
