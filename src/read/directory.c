#include "directory.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "failure.h"

/* The visible entries of a directory, in byte order. */
typedef struct listing {
    struct dirent **entries;
    int count;
} listing;

typedef struct image_list {
    char **paths;
    const char **classes; /* these belong to the listing of the top directory */
    size_t count;
} image_list;

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* Unlike alphasort, the same in every locale. */
static int compare_names(const struct dirent **first, const struct dirent **second) {
    return strcmp((*first)->d_name, (*second)->d_name);
}

static nn_status list_directory(const char *path, listing *found) {
    found->count = scandir(path, &found->entries, is_visible, compare_names);
    return found->count < 0 ? ori_report_errno(path) : NN_OK;
}

static void clear_listing(listing *found) {
    for (int i = 0; i < found->count; i++) {
        free(found->entries[i]);
    }
    free(found->entries);
}

/* Gives the path of `name` in `directory` for the caller to free, or NULL if the entry is not of
 * the wanted type. Links are followed, and a broken one is an error. */
static nn_status find_entry(const char *directory, const char *name, mode_t type, char **path) {
    if (asprintf(path, "%s%s%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/",
                 name) < 0) {
        *path = nullptr;
        return ORI_OUT_OF_MEMORY_IN(directory);
    }
    struct stat entry;
    nn_status status = stat(*path, &entry) == 0 ? NN_OK : ori_report_errno(*path);
    if (status || (entry.st_mode & S_IFMT) != type) {
        free(*path);
        *path = nullptr;
    }
    return status;
}

static nn_status reserve_columns(image_list *images, size_t more, const char *directory) {
    char **paths = realloc(images->paths, (images->count + more) * sizeof *paths);
    if (!paths) {
        return ORI_OUT_OF_MEMORY_IN(directory);
    }
    images->paths = paths;
    const char **classes = realloc(images->classes, (images->count + more) * sizeof *classes);
    if (!classes) {
        return ORI_OUT_OF_MEMORY_IN(directory);
    }
    images->classes = classes;
    return NN_OK;
}

static nn_status add_class(const char *directory, const char *class_name, image_list *images) {
    listing files = {};
    nn_status status = list_directory(directory, &files);
    if (!status && files.count > 0) {
        status = reserve_columns(images, (size_t)files.count, directory);
    }
    for (int i = 0; !status && i < files.count; i++) {
        const char *name = files.entries[i]->d_name;
        const char *extension = strrchr(name, '.');
        char *path = nullptr;
        if (extension && strcasecmp(extension, ".png") == 0) {
            status = find_entry(directory, name, S_IFREG, &path);
        }
        if (path) {
            images->paths[images->count] = path;
            images->classes[images->count++] = class_name;
        }
    }
    clear_listing(&files);
    return status;
}

static nn_status read_listed(const image_list *images, const char *path, nn_dataset **data) {
    if (images->count == 0) {
        return ORI_FAIL_IN(NN_ERROR_DATA, path,
                           "has no subfolder with .png files in it, and a folder of data needs "
                           "one for each class");
    }
    nn_status status =
        nn_dataset_read_images((const char *const *)images->paths, images->count, data);
    if (status) {
        return status;
    }
    return ori_prefix_path(nn_dataset_set_label_names(*data, images->classes, images->count), path);
}

nn_status ori_directory_read(const char *path, nn_dataset **data) {
    listing classes = {};
    image_list images = {};
    nn_status status = list_directory(path, &classes);
    for (int i = 0; !status && i < classes.count; i++) {
        const char *name = classes.entries[i]->d_name;
        char *directory = nullptr;
        status = find_entry(path, name, S_IFDIR, &directory);
        if (directory) {
            status = add_class(directory, name, &images);
        }
        free(directory);
    }
    if (!status) {
        status = read_listed(&images, path, data);
    }
    for (size_t i = 0; i < images.count; i++) {
        free(images.paths[i]);
    }
    free(images.paths);
    free(images.classes);
    clear_listing(&classes);
    return status;
}
