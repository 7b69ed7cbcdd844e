#include "model_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <origann/nn.h>

#include "files.h"
#include "util/file.h"
#include "util/file_permissions.h"
#include "util/text.h"

/* Leaves space for a suffix within NAME_MAX. */
static constexpr size_t MAX_STEM_BYTES = 220;

static const char *const suffixes[] = {
    [MODEL_FINISHED] = "recovered",
    [MODEL_INTERRUPTED] = "interrupted",
    [MODEL_DATA_CHANGED] = "unsure",
};

/* Creates DIRECTORY/NAME.SUFFIX or, if that exists, NAME.SUFFIX.2 and so on. `directory` is nullptr
 * for that of `path`. The file is private, unless it can take the permissions of `path`. */
static nn_status create_unique_file(const char *directory, const char *path, const char *suffix,
                                    char created_path[PATH_MAX]) {
    size_t name_offset = ori_get_directory_length(path);
    const char *name = path + name_offset;
    size_t stem_length = ori_min(strlen(name), MAX_STEM_BYTES);
    while (stem_length > 0 && !ori_starts_character(name[stem_length])) {
        stem_length--;
    }
    int file = -1;
    for (unsigned number = 1; file < 0; number++) {
        char numbering[ORI_NUMBER_BYTES];
        ori_format(numbering, sizeof numbering, ".%u", number);
        size_t length = ori_format(created_path, PATH_MAX, "%.*s%s%.*s.%s%s",
                                   (int)(directory ? strlen(directory) : name_offset),
                                   directory ? directory : path, directory ? "/" : "",
                                   (int)stem_length, name, suffix, number > 1 ? numbering : "");
        errno = ENAMETOOLONG;
        if (length < PATH_MAX) {
            file = open(created_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        }
        if (file < 0 && errno != EEXIST) {
            return ORI_FAIL(NN_ERROR_IO, "%s: cannot write: %s", created_path, strerror(errno));
        }
    }
    if (!directory && ori_is_regular_file(path)) {
        (void)ori_copy_permissions(path, file); /* on failure the file stays private */
    }
    close(file);
    return NN_OK;
}

/* Tries directories that are likely to be on different file systems, the most durable first. */
static nn_status save_to_new_file(const nn_model *model, const char *path, const char *suffix,
                                  char saved_path[PATH_MAX]) {
    const char *home = getenv("HOME");
    const char *const directories[] = {nullptr, ".", home && *home ? home : ".",
                                       ori_get_temporary_directory()};
    for (size_t i = 0; i < ORI_COUNT(directories); i++) {
        if (create_unique_file(directories[i], path, suffix, saved_path) == NN_OK) {
            if (nn_model_save(model, saved_path) == NN_OK) {
                return NN_OK;
            }
            unlink(saved_path);
        }
    }
    return ori_prefix_error("the model could not be saved in any directory", NN_ERROR_IO);
}

static nn_status save_model(const nn_model *model, model_state state, const char *path,
                            char saved_path[PATH_MAX]) {
    bool may_use_path =
        state == MODEL_FINISHED || (state == MODEL_INTERRUPTED && !ori_has_content(path));
    if (may_use_path && ori_log_failure(nn_model_save(model, path)) == NN_OK) {
        ori_format(saved_path, PATH_MAX, "%s", path);
        return NN_OK;
    }
    return save_to_new_file(model, path, suffixes[state], saved_path);
}

/* Layers are frozen for one run: the checkpoint keeps that, and the model file does not. */
nn_status ori_save_trained_model(const nn_model *model, model_state state, const char *path,
                                 char saved_path[PATH_MAX]) {
    nn_model *unfrozen = nullptr;
    nn_status status = NN_OK;
    for (size_t layer = 0; !status && layer < nn_model_layers(model); layer++) {
        if (nn_model_is_frozen(model, layer)) {
            status = unfrozen ? NN_OK : nn_model_clone(model, &unfrozen);
            status = status ? status : nn_model_set_frozen(unfrozen, layer, 0);
        }
    }
    /* Without memory for the copy, a frozen model is better than none. */
    status = save_model(unfrozen && !status ? unfrozen : model, state, path, saved_path);
    nn_model_destroy(unfrozen);
    return status;
}
