/* Giving a new file the permissions of the file that it replaces. */
#ifndef ORI_UTIL_FILE_PERMISSIONS_H
#define ORI_UTIL_FILE_PERMISSIONS_H

#include "util/status.h"

/* Copies the owner, group, mode and POSIX ACL of `source_path` to `file`, which was created with
 * mode 0600. What cannot be copied is narrowed, so no other user gains access. A file system with
 * no permissions is not an error. */
nn_status ori_copy_permissions(const char *source_path, int file);

#endif
