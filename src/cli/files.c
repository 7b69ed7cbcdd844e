#include "files.h"

#include <errno.h>

#include <string.h>

#include <unistd.h>

#include "util/file.h"
#include "util/text.h"

const char *ori_get_openable_path(const char *path) {
    return strcmp(path, "-") == 0 ? "/dev/stdin" : path;
}

nn_status ori_check_input(const char *path) {
    return strcmp(path, "-") == 0 || access(path, R_OK) == 0
               ? NN_OK
               : ORI_FAIL(NN_ERROR_IO, "cannot read %s: %s", path, strerror(errno));
}

bool ori_is_directory(const char *path) {
    struct stat entry;
    return stat(path, &entry) == 0 && S_ISDIR(entry.st_mode);
}

bool ori_is_regular_file(const char *path) {
    struct stat entry;
    return stat(path, &entry) == 0 && S_ISREG(entry.st_mode);
}

bool ori_has_content(const char *path) {
    struct stat entry;
    return stat(path, &entry) == 0 && entry.st_size > 0;
}

bool ori_file_starts_with(const char *path, const char *start) {
    FILE *file = ori_is_regular_file(path) ? fopen(path, "rbe") : nullptr;
    if (!file) {
        return false;
    }
    char header[32];
    size_t length = strlen(start);
    bool matches = length <= sizeof header && fread(header, 1, length, file) == length &&
                   memcmp(header, start, length) == 0;
    fclose(file);
    return matches;
}

static bool is_same_existing_file(const char *first_path, const char *second_path) {
    struct stat first;
    struct stat second;
    return stat(first_path, &first) == 0 && stat(second_path, &second) == 0 &&
           ori_is_same_inode(&first, &second);
}

/* Where writing to a path creates a file. */
typedef struct directory_entry {
    char directory[PATH_MAX];
    char path[PATH_MAX];
    const char *name;
} directory_entry;

static bool resolve_directory_entry(const char *path, directory_entry *entry) {
    if (ori_resolve_symlinks(path, entry->path) != NN_OK) {
        return false;
    }
    size_t length = ori_get_directory_length(entry->path);
    ori_format(entry->directory, PATH_MAX, "%.*s.", (int)length, entry->path);
    entry->name = entry->path + length;
    return true;
}

/* Also for files that do not exist yet, and for symbolic links to them. */
static bool is_same_file(const char *first_path, const char *second_path) {
    directory_entry first;
    directory_entry second;
    return is_same_existing_file(first_path, second_path) ||
           (resolve_directory_entry(first_path, &first) &&
            resolve_directory_entry(second_path, &second) && strcmp(first.name, second.name) == 0 &&
            is_same_existing_file(first.directory, second.directory));
}

nn_status ori_check_output(const char *path, const char *const *others, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (others[i] && is_same_file(path, ori_get_openable_path(others[i]))) {
            return ORI_FAIL(ORI_USAGE_ERROR,
                            "writing %s would replace %s, which this command also uses", path,
                            others[i]);
        }
    }
    return ori_prefix_error(path, ori_file_check_writable(path));
}
