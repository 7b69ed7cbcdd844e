#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/file_permissions.h"
#include "util/random.h"
#include "util/text.h"

static constexpr int MAX_SYMLINKS = 40;
static constexpr size_t COPY_BUFFER_BYTES = 1 << 20;
static constexpr size_t TEMPORARY_NAME_BYTES = 64;

typedef struct ori_replacement_paths {
    char target[PATH_MAX];    /* after symbolic links */
    char directory[PATH_MAX]; /* of the temporary file */
    char temporary[PATH_MAX + TEMPORARY_NAME_BYTES];
    char descriptor[TEMPORARY_NAME_BYTES]; /* in /proc, for linking an O_TMPFILE file */
} replacement_paths;

static nn_status fail_io(const char *action) {
    return ORI_FAIL(NN_ERROR_IO, "cannot %s: %s", action, strerror(errno));
}

static nn_status check_regular(const struct stat *info) {
    return S_ISREG(info->st_mode)
               ? NN_OK
               : ORI_FAIL(NN_ERROR_IO, "this is %s, not a regular file",
                          S_ISDIR(info->st_mode) ? "a directory" : "a device, pipe or socket");
}

nn_status ori_file_open(const char *path, int *file, size_t *size) {
    *file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not block the host */
    if (*file < 0) {
        return fail_io("open");
    }
    struct stat info;
    nn_status status = fstat(*file, &info) ? fail_io("read") : check_regular(&info);
    if (status) {
        close(*file);
        return status;
    }
    *size = (size_t)info.st_size;
    return NN_OK;
}

nn_status ori_file_read(int file, size_t offset, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0) {
            return ORI_FAIL(NN_ERROR_IO, "the file shrank while it was read");
        }
        if (count < 0 && errno != EINTR) {
            return fail_io("read");
        }
        done += count < 0 ? 0 : (size_t)count;
    }
    return NN_OK;
}

static nn_status write_at(int file, size_t offset, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR) {
            return fail_io("write");
        }
        done += count < 0 ? 0 : (size_t)count;
    }
    return NN_OK;
}

size_t ori_get_directory_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

const char *ori_get_temporary_directory(void) {
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

nn_status ori_resolve_symlinks(const char *path, char resolved[PATH_MAX]) {
    size_t length = ori_format(resolved, PATH_MAX, "%s", path);
    for (int links = 0; links < MAX_SYMLINKS && length < PATH_MAX; links++) {
        char link_target[PATH_MAX];
        ssize_t count = readlink(resolved, link_target, PATH_MAX - 1);
        if (count < 0) {
            return NN_OK;
        }
        link_target[count] = '\0';
        length = link_target[0] == '/' ? 0 : ori_get_directory_length(resolved);
        length += ori_format(resolved + length, PATH_MAX - length, "%s", link_target);
    }
    errno = length < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return fail_io("write");
}

/* The temporary file.
 *
 * With O_TMPFILE it has no name until just before the rename, so a kill leaves nothing. Its name
 * depends only on the target's, and its writer holds a lock on it, so the next save of that target
 * finds and removes one that a killed process did leave. */

static bool is_path_of_file(const char *path, int file) {
    struct stat by_path;
    struct stat by_descriptor;
    return lstat(path, &by_path) == 0 && fstat(file, &by_descriptor) == 0 &&
           ori_is_same_inode(&by_path, &by_descriptor);
}

static void remove_if_unlocked(const char *path) {
    int file = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file >= 0) {
        if (flock(file, LOCK_EX | LOCK_NB) == 0 && is_path_of_file(path, file)) {
            unlink(path);
        }
        close(file);
    }
}

/* False if another save locked or removed the new file first. */
static bool lock_new_file(const char *path, int file) {
    return (flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           is_path_of_file(path, file);
}

/* Links the open O_TMPFILE file, or else creates a file with `mode`. EEXIST means the name is in
 * use. */
static bool try_link_temporary(ori_replacement *replacement, mode_t mode) {
    const char *path = replacement->paths->temporary;
    if (replacement->file >= 0) {
        return linkat(AT_FDCWD, replacement->paths->descriptor, AT_FDCWD, path,
                      AT_SYMLINK_FOLLOW) == 0;
    }
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file >= 0 && !lock_new_file(path, file)) {
        close(file);
        errno = EEXIST;
        return false;
    }
    replacement->file = file;
    return file >= 0;
}

/* Concurrent saves of one target take successive indices. */
static nn_status link_temporary(ori_replacement *replacement, mode_t mode) {
    replacement_paths *paths = replacement->paths;
    uint64_t name_hash = 0;
    for (const char *name = paths->target + ori_get_directory_length(paths->target); *name;
         name++) {
        name_hash = ori_random_branch(name_hash, (unsigned char)*name);
    }
    for (unsigned index = 0; !replacement->is_linked; index++) {
        ori_format(paths->temporary, sizeof paths->temporary, "%s/.origann-%016llx-%u.tmp",
                   paths->directory, (unsigned long long)name_hash, index);
        remove_if_unlocked(paths->temporary);
        replacement->is_linked = try_link_temporary(replacement, mode);
        if (!replacement->is_linked && errno != EEXIST) {
            return fail_io("write");
        }
    }
    return NN_OK;
}

static nn_status create_temporary(ori_replacement *replacement, mode_t mode) {
#ifdef O_TMPFILE
    replacement_paths *paths = replacement->paths;
    int file = open(paths->directory, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (file >= 0) {
        ori_format(paths->descriptor, sizeof paths->descriptor, "/proc/self/fd/%d", file);
        if (access(paths->descriptor, F_OK) == 0) {
            flock(file, LOCK_EX | LOCK_NB);
            replacement->file = file;
            return NN_OK;
        }
        close(file);
    }
#endif
    return link_temporary(replacement, mode);
}

static bool is_mount_point([[maybe_unused]] const char *path) {
#ifdef STATX_ATTR_MOUNT_ROOT
    struct statx info;
    return statx(AT_FDCWD, path, 0, 0, &info) == 0 && info.stx_attributes & STATX_ATTR_MOUNT_ROOT;
#else
    return false;
#endif
}

static nn_status open_temporary(const char *path, ori_replacement *replacement) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    ORI_TRY(exists ? check_regular(&old) : NN_OK);
    if (exists ? faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0 : errno != ENOENT) {
        return fail_io("write");
    }
    struct rlimit limit; /* writing past it would send the host a fatal signal */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && replacement->size > limit.rlim_cur) {
        errno = EFBIG;
        return fail_io("write");
    }
    replacement_paths *paths = replacement->paths;
    ORI_TRY(ori_resolve_symlinks(path, paths->target));
    ori_format(paths->directory, PATH_MAX, "%.*s.", (int)ori_get_directory_length(paths->target),
               paths->target);
    replacement->is_mount_point = is_mount_point(paths->target);
    if (replacement->is_mount_point) {
        /* Containers often mount a writable file into a read-only directory. */
        if (create_temporary(replacement, 0600) == NN_OK) {
            return NN_OK;
        }
        ori_format(paths->directory, PATH_MAX, "%s", ori_get_temporary_directory());
        return create_temporary(replacement, 0600);
    }
    ORI_TRY(create_temporary(replacement, exists ? 0600 : 0666));
    return exists ? ori_copy_permissions(paths->target, replacement->file) : NN_OK;
}

/* Removes the temporary file before it releases the lock. */
static void release_replacement(const ori_replacement *replacement) {
    if (replacement->is_linked) {
        unlink(replacement->paths->temporary);
    }
    if (replacement->file >= 0) {
        close(replacement->file);
    }
    ori_free(replacement->paths);
}

nn_status ori_replacement_start(const char *path, size_t size, ori_replacement *replacement) {
    *replacement = (ori_replacement){.file = -1, .size = size};
    ORI_TRY(ORI_NEW(replacement->paths, 1));
    nn_status status = open_temporary(path, replacement);
    if (status) {
        release_replacement(replacement);
    }
    return status;
}

nn_status ori_replacement_write(const ori_replacement *replacement, size_t offset,
                                const void *bytes, size_t size) {
    return write_at(replacement->file, offset, bytes, size);
}

static nn_status copy_contents(int source, int destination, size_t size, char *buffer) {
    for (size_t offset = 0; offset < size; offset += COPY_BUFFER_BYTES) {
        size_t count = ori_min(COPY_BUFFER_BYTES, size - offset);
        ORI_TRY(ori_file_read(source, offset, buffer, count));
        ORI_TRY(write_at(destination, offset, buffer, count));
    }
    return ftruncate(destination, (off_t)size) || fsync(destination) ? fail_io("write") : NN_OK;
}

static nn_status overwrite_target(ori_replacement *replacement, int target) {
    flock(target, LOCK_EX); /* concurrent saves must not interleave */
#ifdef FALLOC_FL_KEEP_SIZE
    /* A full disk is detected while the old contents are intact. */
    if (fallocate(target, FALLOC_FL_KEEP_SIZE, 0, (off_t)replacement->size) != 0 &&
        (errno == ENOSPC || errno == EDQUOT)) {
        return fail_io("write");
    }
#endif
    char *buffer;
    ORI_TRY(ORI_NEW(buffer, COPY_BUFFER_BYTES));
    nn_status status = copy_contents(replacement->file, target, replacement->size, buffer);
    ori_free(buffer);
    if (status) {
        replacement->is_linked = false; /* the only intact copy must stay */
        return ORI_FAIL(status, "%s; the file is incomplete, and a complete copy is at %s",
                        nn_last_error(), replacement->paths->temporary);
    }
    return NN_OK;
}

/* Makes a new directory entry durable. If it fails, either file is still intact. */
static void sync_directory(const char *path) {
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0) {
        fsync(directory);
        close(directory);
    }
}

static nn_status commit_replacement(ori_replacement *replacement) {
    const replacement_paths *paths = replacement->paths;
    if (fsync(replacement->file) != 0) {
        return fail_io("write");
    }
    ORI_TRY(link_temporary(replacement, 0));
    if (!replacement->is_mount_point) {
        if (rename(paths->temporary, paths->target) == 0) {
            replacement->is_linked = false;
            sync_directory(paths->directory);
            return NN_OK;
        }
        if (errno != EBUSY) { /* a mount point, which statx reports only from Linux 5.8 */
            return fail_io("replace");
        }
    }
    sync_directory(paths->directory);
    int target = open(paths->target, O_WRONLY | O_CLOEXEC);
    if (target < 0) {
        return fail_io("write");
    }
    nn_status status = overwrite_target(replacement, target);
    close(target);
    return status;
}

nn_status ori_replacement_finish(ori_replacement *replacement, nn_status status) {
    status = status ? status : commit_replacement(replacement);
    release_replacement(replacement);
    return status;
}

nn_status ori_file_save(const char *path, const void *bytes, size_t size) {
    ori_replacement replacement;
    ORI_TRY(ori_replacement_start(path, size, &replacement));
    return ori_replacement_finish(&replacement, write_at(replacement.file, 0, bytes, size));
}

nn_status ori_file_check_writable(const char *path) {
    ori_replacement replacement;
    ORI_TRY(ori_replacement_start(path, 0, &replacement));
    release_replacement(&replacement);
    return NN_OK;
}
