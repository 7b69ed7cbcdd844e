#include "data_source.h"

#include <string.h>

#include <origann/model.h>

#include "diagnostics.h"
#include "files.h"
#include "inference.h"
#include "ranks.h"
#include "tables.h"
#include "util/file.h"

nn_goal ori_get_model_goal(const nn_model *model) {
    if (nn_model_task(model) == NN_TASK_NUMBERS) {
        return NN_GOAL_REGRESS;
    }
    if (ori_count_output_positions(model) > 1) {
        return NN_GOAL_CLASSIFY;
    }
    /* One sigmoid whose classes have no names of their own may have learnt from probabilities. */
    bool plain_yes_no = nn_model_task(model) == NN_TASK_YES_NO && nn_model_outputs(model) == 1 &&
                        strcmp(nn_model_class_name(model, 0), "0") == 0 &&
                        strcmp(nn_model_class_name(model, 1), "1") == 0;
    return plain_yes_no ? NN_GOAL_AUTO : NN_GOAL_CLASSIFY;
}

void ori_data_source_clear(data_source *source) {
    nn_dataset_destroy(source->data);
    nn_table_destroy(source->table);
    ori_free(source->table_row_indices);
}

nn_status ori_check_labels(const char *inputs_path, const char *labels_path, const char *option) {
    ORI_TRY(ori_check_input(inputs_path));
    bool is_directory = ori_is_directory(inputs_path);
    if (is_directory && labels_path) {
        return ORI_FAIL(ORI_USAGE_ERROR, "the subdirectories of %s name the classes: leave out %s",
                        inputs_path, option);
    }
    if (!is_directory && !labels_path && !nn_path_is_table(inputs_path)) {
        return ORI_FAIL(
            ORI_USAGE_ERROR,
            "%s is not a table or a directory of images, so it needs %s FILE: the class or the "
            "numbers of each row",
            inputs_path, option);
    }
    return NN_OK;
}

nn_status ori_check_kind(const cli_arguments *arguments, const char *path, const char *labels_path,
                         bool table) {
    ORI_TRY(ori_check_input(path));
    if (table && !nn_path_is_table(path)) {
        return ORI_FAIL(NN_ERROR_DATA, "%s is not a CSV or TSV table, which this model takes",
                        path);
    }
    if (table && labels_path) {
        return ORI_FAIL(ORI_USAGE_ERROR, "a table holds its own targets: leave out the labels %s",
                        labels_path);
    }
    /* A pipe passes for a table, though it may carry an array. */
    if (!table && ori_is_regular_file(path) && nn_path_is_table(path)) {
        return ORI_FAIL(NN_ERROR_DATA,
                        "%s is no IDX, .npy or PNG file. A CSV or TSV table needs a model that was "
                        "trained on one, by --target COLUMN",
                        path);
    }
    const char *unused =
        ori_find_first_option(arguments, WITH_ROLES | WITH_CLEANING | WITH_READING | WITH(CLIP));
    if (!table && unused) {
        return ORI_FAIL(ORI_USAGE_ERROR, "--%s is for CSV and TSV tables, and %s is not one",
                        unused, path);
    }
    return NN_OK;
}

static bool classifies_each_position(const nn_model *model) {
    return nn_model_task(model) == NN_TASK_CLASS && ori_count_output_positions(model) > 1;
}

/* Tries the layers on one row. If they do not build, making the real model will say why. */
static bool spec_classifies_each_position(const char *spec, const nn_dataset *data) {
    nn_dataset *row = nullptr;
    nn_model *model = nullptr;
    bool result = spec && !nn_dataset_select(data, &(size_t){0}, 1, &row) &&
                  !nn_dataset_set_labels(row, &(int32_t){1}, 1) &&
                  !nn_model_create_for(row, spec, 0, &model) && classifies_each_position(model);
    nn_model_destroy(model);
    nn_dataset_destroy(row);
    return result;
}

static nn_status map_array(const nn_model *model, const char *spec, const char *labels_path,
                           nn_goal goal, data_source *source) {
    ranks world = source->is_sharded ? ori_get_ranks() : (ranks){.count = 1};
    const char *path = ori_get_openable_path(source->path);
    if (!ori_is_regular_file(path) || ori_file_starts_with(path, "\x1f\x8b") ||
        stat(path, &source->mapped_file) != 0) {
        source->mapped_file = (struct stat){0};
    }
    ORI_TRY(nn_dataset_map(path, world.rank, world.count, &source->data));
    if (!labels_path) {
        return NN_OK;
    }
    if (goal == NN_GOAL_CLASSIFY && (model ? classifies_each_position(model)
                                           : spec_classifies_each_position(spec, source->data))) {
        goal = NN_GOAL_POSITIONS;
    }
    return nn_dataset_read_labels(source->data, labels_path, goal, world.rank, world.count);
}

nn_status ori_read_arrays(const nn_model *model, const char *spec, const char *labels_path,
                          nn_goal goal, data_source *source) {
    ORI_TRY(ori_is_directory(source->path)
                ? nn_dataset_read(source->path, labels_path, goal, &source->data)
                : map_array(model, spec, labels_path, goal, source));
    source->total_row_count = nn_dataset_rows(source->data);
    ORI_TRY(source->is_sharded ? ori_ranks_join(source->data, &source->total_row_count) : NN_OK);
    size_t columns = nn_dataset_columns(source->data);
    if (!model || columns == nn_model_inputs(model)) {
        return NN_OK;
    }
    bool is_single_row = columns == 1 && source->total_row_count == nn_model_inputs(model);
    return ORI_FAIL(NN_ERROR_DATA, "%s: a row has %zu values, and the model takes %zu%s",
                    source->path, columns, nn_model_inputs(model),
                    is_single_row ? "; save a single row as array.reshape(1, -1)" : "");
}

/* A file that was removed, or replaced by another, stays mapped as it was. */
nn_status ori_check_unchanged(const data_source *source) {
    const struct stat *original = &source->mapped_file;
    struct stat current;
    bool changed = original->st_size > 0 &&
                   stat(ori_get_openable_path(source->path), &current) == 0 &&
                   ori_is_same_inode(&current, original) &&
                   (current.st_size != original->st_size ||
                    current.st_mtim.tv_sec != original->st_mtim.tv_sec ||
                    current.st_mtim.tv_nsec != original->st_mtim.tv_nsec);
    return changed ? ORI_FAIL(NN_ERROR_DATA, "%s changed while it was in use", source->path)
                   : NN_OK;
}

nn_status ori_encode_table(const nn_encoder *encoder, bool keep_table, nn_diagnostics *diagnostics,
                           data_source *source) {
    nn_encode what = source->keeps_all_rows ? NN_ENCODE_ALL_TARGET_ROWS : NN_ENCODE_WITH_TARGETS;
    if (diagnostics) {
        ORI_TRY(nn_encoder_get_table_diagnostics(encoder, source->table, what, diagnostics));
    }
    size_t rows = nn_table_rows(source->table);
    if (keep_table) {
        size_t count = 0;
        ORI_TRY(ORI_NEW(source->table_row_indices, rows));
        ORI_TRY(nn_encoder_encode(encoder, source->table, NN_ENCODE_WITH_TARGETS, &source->data));
        ORI_TRY(nn_encoder_get_kept_rows(encoder, source->table, source->table_row_indices, rows,
                                         &count));
    } else {
        nn_table *table = source->table;
        source->table = nullptr;
        ORI_TRY(nn_encoder_consume(encoder, table, what, &source->data));
    }
    source->total_row_count = nn_dataset_rows(source->data);

    return NN_OK;
}

nn_status ori_read_for_model(const nn_model *model, const nn_encoder *encoder,
                             const cli_arguments *arguments, const char *labels_path,
                             data_source *source) {
    ORI_TRY(ori_check_kind(arguments, source->path, labels_path, encoder != nullptr));
    if (!encoder) {
        return ori_read_arrays(model, nullptr, labels_path, ori_get_model_goal(model), source);
    }
    ORI_TRY(ori_read_table(source->path, arguments, &source->table));
    nn_diagnostics *diagnostics = nullptr;
    ORI_TRY(arguments->option[OPTION_QUIET] ? NN_OK : nn_diagnostics_create(&diagnostics));
    nn_status status =
        ori_encode_table(encoder, arguments->option[OPTION_REPORT] != nullptr, diagnostics, source);
    if (!status) {
        ori_log_diagnostics(diagnostics, source->path);
    }
    nn_diagnostics_destroy(diagnostics);
    return status;
}
