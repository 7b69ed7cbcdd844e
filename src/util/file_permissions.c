#include "util/file_permissions.h"

#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <endian.h>
#include <errno.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>
#endif

#include "util/memory.h"

/* If the group changes, the new group must not inherit the old one's permissions, and the old
 * group's members become "other" users, who therefore keep only what that group had. */
static mode_t revoke_group_mode(mode_t mode) {
    return mode & (S_IRWXU | (mode & S_IRWXG) >> 3);
}

#ifdef __linux__
static const char acl_attribute[] = "system.posix_acl_access";

typedef struct access_acl {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[XATTR_SIZE_MAX / sizeof(struct posix_acl_xattr_entry)];
} access_acl;

static bool is_missing_acl_error(int error) {
    return error == ENODATA || error == ENOTSUP;
}

/* As revoke_group_mode. The kernel sorts the entries by tag, so ACL_OTHER is the last. */
static void revoke_group_acl(access_acl *acl, size_t size) {
    uint16_t group_permissions = UINT16_MAX;
    for (size_t i = 0; i < (size - sizeof acl->header) / sizeof acl->entries[0]; i++) {
        struct posix_acl_xattr_entry *entry = &acl->entries[i];
        uint16_t tag = le16toh(entry->e_tag);
        if (tag == ACL_GROUP_OBJ || tag == ACL_MASK) {
            group_permissions &= entry->e_perm;
        }
        if (tag == ACL_GROUP_OBJ) {
            entry->e_perm = 0;
        } else if (tag == ACL_OTHER) {
            entry->e_perm &= group_permissions;
        }
    }
}

/* Setting an ACL sets the mode too. `*needs_mode` is true if neither file has an ACL on return. */
static nn_status copy_acl(const char *source_path, int file, bool same_group, bool *needs_mode) {
    if (getxattr(source_path, acl_attribute, nullptr, 0) < 0) {
        /* chmod would activate the entries inherited from the directory's default ACL. */
        *needs_mode = is_missing_acl_error(errno) &&
                      (fremovexattr(file, acl_attribute) == 0 || is_missing_acl_error(errno));
        return NN_OK;
    }
    *needs_mode = false;
    access_acl *acl;
    ORI_TRY(ORI_NEW(acl, 1));
    ssize_t size = getxattr(source_path, acl_attribute, acl, XATTR_SIZE_MAX);
    if (size >= (ssize_t)sizeof acl->header) {
        if (!same_group) {
            revoke_group_acl(acl, (size_t)size);
        }
        fsetxattr(file, acl_attribute, acl, (size_t)size, 0);
    }
    ori_free(acl);
    return NN_OK;
}
#endif

nn_status ori_copy_permissions(const char *source_path, int file) {
    struct stat source;
    if (stat(source_path, &source) != 0) {
        return NN_OK;
    }
    bool same_group = fchown(file, source.st_uid, source.st_gid) == 0 ||
                      fchown(file, (uid_t)-1, source.st_gid) == 0;
    bool needs_mode = true;
#ifdef __linux__
    ORI_TRY(copy_acl(source_path, file, same_group, &needs_mode));
#endif
    if (needs_mode) {
        fchmod(file, same_group ? source.st_mode & 0777 : revoke_group_mode(source.st_mode));
    }
    return NN_OK;
}
