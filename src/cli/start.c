/* The three ways to start training: from scratch, from another model, and from a checkpoint. */
#include <string.h>

#include "tables.h"
#include "training.h"

/* The data is read before a model can be sized, so these come from --task and the spec alone. */
typedef struct task_request {
    nn_goal goal;
    bool is_linear;
} task_request;

static nn_status get_task_request(const cli_arguments *arguments, task_request *request) {
    const char *spec = arguments->option[OPTION_MODEL];
    const char *task = arguments->option[OPTION_TASK];
    nn_task spec_task = NN_TASK_NONE;
    int has_hidden_layer = true;
    ORI_TRY(spec ? nn_spec_inspect(spec, &spec_task, &has_hidden_layer) : NN_OK);
    *request = (task_request){NN_GOAL_AUTO, !has_hidden_layer};
    if (task) {
        request->goal = strcmp(task, "classify") == 0 ? NN_GOAL_CLASSIFY : NN_GOAL_REGRESS;
    } else if (spec_task == NN_TASK_CLASS || spec_task == NN_TASK_NUMBERS) {
        request->goal = spec_task == NN_TASK_CLASS ? NN_GOAL_CLASSIFY : NN_GOAL_REGRESS;
    }
    return NN_OK;
}

static nn_status set_role(void *encoder, const nn_table *table, size_t column, int id) {
    return nn_encoder_set_role(encoder, nn_table_column_name(table, column), ori_options[id].key);
}

static nn_status set_task(nn_encoder *encoder, nn_goal goal) {
    return goal == NN_GOAL_AUTO
               ? NN_OK
               : nn_encoder_set(encoder, "task", goal == NN_GOAL_CLASSIFY ? "classify" : "regress");
}

static nn_status fit_encoder(const cli_arguments *arguments, task_request request, training *job) {
    const nn_table *table = job->source.table;
    const char *scale = arguments->option[OPTION_SCALE];
    const char *clip = arguments->option[OPTION_CLIP];
    ORI_TRY(nn_encoder_create(&job->encoder));
    ORI_TRY(set_task(job->encoder, request.goal));
    ORI_TRY(nn_encoder_set(job->encoder, "scale", scale ? scale : "auto"));
    /* Compressed numbers would bend a straight line. */
    ORI_TRY(nn_encoder_set(job->encoder, "clip",
                           clip                ? clip
                           : request.is_linear ? "false"
                                               : "true"));
    for (size_t i = 0; i < arguments->occurrence_count; i++) {
        const option_occurrence *option = &arguments->occurrences[i];
        if (ori_has_option(WITH_CLEANING, option->id)) {
            ORI_TRY(nn_encoder_set(job->encoder, ori_options[option->id].key, option->value));
        }
    }
    ORI_TRY(ori_visit_roles(arguments, table, set_role, job->encoder));
    return nn_encoder_learn(job->encoder, table);
}

/* An encoder that was fitted to this table has its diagnostics already. */
static nn_status encode_source(const cli_arguments *arguments, bool is_fitted_to_table,
                               training *job) {
    bool keep_table =
        arguments->option[OPTION_REPORT] && !arguments->option[OPTION_VALIDATION_DATA];
    ORI_TRY(nn_encoder_get_diagnostics(job->encoder, job->diagnostics));
    return ori_encode_table(job->encoder, keep_table,
                            is_fitted_to_table ? nullptr : job->diagnostics, &job->source);
}

/* The first rows are enough to name the columns. */
static nn_status fail_without_target(const cli_arguments *arguments) {
    nn_reader *reader = nullptr;
    nn_table *table = nullptr;
    nn_status status = ori_open_table(arguments->operand[0], arguments, &reader);
    if (!status) {
        status = nn_reader_read(reader, 1, &table);
    }
    if (!status) {
        status = ori_fail_with_column_list(table, "a table needs --target COLUMN: what to predict");
    }
    nn_table_destroy(table);
    nn_reader_destroy(reader);
    return status;
}

static bool has_yes_no_targets(const training *job) {
    return nn_encoder_targets(job->encoder) > 1 &&
           strcmp(nn_encoder_task(job->encoder), "classify") == 0;
}

static nn_status create_model(const cli_arguments *arguments, const nn_dataset *data,
                              nn_model **model) {
    return nn_model_create_for(data, arguments->option[OPTION_MODEL],
                               ori_get_integer_option(arguments, OPTION_SEED), model);
}

static nn_status start_from_scratch(const cli_arguments *arguments, task_request request,
                                    training *job) {
    const char *path = job->source.path;
    const char *labels = arguments->option[OPTION_LABELS];
    nn_goal goal = request.goal;
    bool table = (!labels || arguments->option[OPTION_TARGET]) && nn_path_is_table(path);
    ORI_TRY(ori_check_kind(arguments, path, labels, table));
    if (table && !arguments->option[OPTION_TARGET]) {
        return fail_without_target(arguments);
    }
    if (table) {
        ORI_TRY(ori_read_table(path, arguments, &job->source.table));
        ORI_TRY(fit_encoder(arguments, request, job));
        ORI_TRY(encode_source(arguments, true, job));
    } else {
        ORI_TRY(
            ori_read_arrays(nullptr, arguments->option[OPTION_MODEL], labels, goal, &job->source));
    }
    ORI_TRY(create_model(arguments, job->source.data, &job->model));
    if (nn_model_task(job->model) != NN_TASK_NUMBERS) {
        return NN_OK;
    }
    if (has_yes_no_targets(job) && !arguments->option[OPTION_MODEL]) {
        nn_model *source = job->model;
        nn_status status =
            nn_model_take(source, nn_model_layers(source), "sigmoid",
                          ori_get_integer_option(arguments, OPTION_SEED), &job->model);
        nn_model_destroy(source);
        return status;
    }
    if (goal == NN_GOAL_CLASSIFY) {
        return ORI_FAIL(ORI_USAGE_ERROR,
                        "to classify by %s, give a --model that ends in softmax (one class a "
                        "row) or sigmoid (a yes or no for each column)",
                        labels ? labels : path);
    }
    return NN_OK;
}

/* How the roles on the command line compare with those of a saved encoder. */
typedef struct role_comparison {
    nn_encoder *encoder;
    const char **saved; /* the role of each of the table's columns, or nullptr */
    const char **names; /* of the targets that are given */
    size_t targets;
    bool other_targets;
    bool ignores_target;
} role_comparison;

static nn_status compare_role(void *user, const nn_table *table, size_t column, int id) {
    role_comparison *comparison = user;
    if (id == OPTION_TARGET) {
        for (size_t i = 0; i < comparison->targets; i++) {
            if (comparison->names[i] == nn_table_column_name(table, column)) {
                return NN_OK;
            }
        }
        comparison->names[comparison->targets] = nn_table_column_name(table, column);
        const char *name = nn_encoder_target_name(comparison->encoder, comparison->targets++);
        size_t found = 0;
        comparison->other_targets |=
            !name || nn_table_find(table, name, &found) != NN_OK || found != column;
        return NN_OK;
    }
    const char *role = comparison->saved[column];
    bool former_target =
        id == OPTION_IGNORE && role && strcmp(role, ori_options[OPTION_TARGET].key) == 0;
    comparison->ignores_target |= former_target;
    role = role && !former_target ? role : ori_options[OPTION_IGNORE].key;
    if (strcmp(role, ori_options[id].key) != 0) {
        return ORI_FAIL(ORI_USAGE_ERROR,
                        "--%s %s: the model keeps its columns' roles, and this one's is '%s'",
                        ori_options[id].name, nn_table_column_name(table, column), role);
    }
    return NN_OK;
}

/* The options may repeat the saved encoder's roles. With --from, they may name other targets. */
static nn_status resolve_targets(const char *model_path, const cli_arguments *arguments,
                                 role_comparison *roles, training *job) {
    const char *task = arguments->option[OPTION_TASK];
    const char *saved_task = nn_encoder_task(job->encoder);
    size_t targets = nn_encoder_targets(job->encoder);
    ori_list_roles(job->encoder, job->source.table, roles->saved);
    ORI_TRY(ori_visit_roles(arguments, job->source.table, compare_role, roles));
    if (!saved_task && !roles->targets) {
        return ORI_FAIL(NN_ERROR_DATA, "%s was trained on a table with no target", model_path);
    }
    job->other_targets = !saved_task || roles->other_targets ||
                         (roles->targets && roles->targets != targets) ||
                         (task && strcmp(task, saved_task) != 0);
    if (!job->other_targets) {
        return roles->ignores_target
                   ? ORI_FAIL(ORI_USAGE_ERROR,
                              "--ignore names a target of %s: give another --target", model_path)
                   : NN_OK;
    }
    if (arguments->option[OPTION_RESUME]) {
        return ORI_FAIL(ORI_USAGE_ERROR, "--target and --task must be those of the checkpoint %s",
                        model_path);
    }
    if (!roles->targets) {
        return ORI_FAIL(ORI_USAGE_ERROR, "%s is to %s: for another --task, give --target too",
                        model_path, saved_task);
    }
    nn_encoder *saved = job->encoder;
    nn_status status = nn_encoder_retarget(saved, job->source.table, roles->names, roles->targets,
                                           task, &job->encoder);
    nn_encoder_destroy(saved);
    return status;
}

static nn_status read_table_again(const char *model_path, const cli_arguments *arguments,
                                  training *job) {
    ORI_TRY(ori_read_table(job->source.path, arguments, &job->source.table));
    size_t columns = nn_table_columns(job->source.table);
    role_comparison roles = {job->encoder};
    nn_status status = ORI_NEW(roles.saved, columns);
    status = status ? status : ORI_NEW(roles.names, columns);
    status = status ? status : resolve_targets(model_path, arguments, &roles, job);
    ori_free(roles.saved);
    ori_free(roles.names);
    return status ? status : encode_source(arguments, job->other_targets, job);
}

static nn_status load_and_read(const char *model_path, const cli_arguments *arguments,
                               nn_goal requested_goal, training *job) {
    const char *labels = arguments->option[OPTION_LABELS];
    ORI_TRY(ori_load_model(model_path, &job->model, &job->encoder));
    ORI_TRY(ori_check_kind(arguments, job->source.path, labels, job->encoder != nullptr));
    if (job->encoder) {
        ORI_TRY(arguments->option[OPTION_RESUME]
                    ? NN_OK
                    : ori_add_cleaning_settings(arguments, &job->encoder));
        return read_table_again(model_path, arguments, job);
    }
    /* A directory has classes, whatever the model predicts. */
    nn_goal goal = arguments->option[OPTION_TASK] ? requested_goal
                   : labels                       ? ori_get_model_goal(job->model)
                                                  : NN_GOAL_AUTO;
    return ori_read_arrays(job->model, nullptr, labels, goal, &job->source);
}

/* The trainer compares the options and the data with the checkpoint's. This compares the rest. */
static nn_status start_from_checkpoint(const cli_arguments *arguments, nn_goal goal,
                                       training *job) {
    ORI_TRY(load_and_read(arguments->option[OPTION_CHECKPOINT], arguments, goal, job));
    size_t frozen = 0;
    while (nn_model_is_frozen(job->model, frozen)) {
        frozen++;
    }
    if (arguments->option[OPTION_FREEZE] &&
        ori_get_integer_option(arguments, OPTION_FREEZE) != frozen) {
        return ORI_FAIL(ORI_USAGE_ERROR, "--freeze differs from the checkpoint's, which is %zu",
                        frozen);
    }
    if (!arguments->option[OPTION_MODEL]) {
        return NN_OK;
    }
    nn_model *requested = nullptr;
    nn_status status = create_model(arguments, job->source.data, &requested);
    if (!status && strcmp(nn_model_spec(requested), nn_model_spec(job->model)) != 0) {
        status = ORI_FAIL(ORI_USAGE_ERROR, "--model differs from the checkpoint's, which is %s",
                          nn_model_spec(job->model));
    }
    nn_model_destroy(requested);
    return status;
}

/* What the targets are, where the table or --task says so. Labels need no task. */
static nn_task get_target_task(nn_goal goal, const training *job) {
    if (nn_dataset_classes(job->source.data)) {
        return NN_TASK_NONE;
    }
    if (job->other_targets) {
        return has_yes_no_targets(job) ? NN_TASK_YES_NO : NN_TASK_NUMBERS;
    }
    return goal == NN_GOAL_AUTO       ? NN_TASK_NONE
           : goal == NN_GOAL_CLASSIFY ? NN_TASK_YES_NO
                                      : NN_TASK_NUMBERS;
}

static nn_status adapt_head(const cli_arguments *arguments, nn_goal goal, training *job) {
    nn_model *source = job->model;
    nn_task task = get_target_task(goal, job);
    int matches = false;
    ORI_TRY(nn_model_match_head(source, job->source.data, task, &matches));
    if (matches && !job->other_targets) {
        return NN_OK;
    }
    nn_status status = nn_model_replace_head(source, job->source.data, task,
                                             ori_get_integer_option(arguments, OPTION_SEED),
                                             &job->kept_layers, &job->model);
    nn_model_destroy(source);
    return status;
}

static nn_status start_from_model(const cli_arguments *arguments, nn_goal goal, training *job) {
    const char *path = arguments->option[OPTION_FROM];
    ORI_TRY(load_and_read(path, arguments, goal, job));
    ORI_TRY(ori_prefix_error(path, adapt_head(arguments, goal, job)));
    const char *match = ori_find_first_option(arguments, WITH(MATCH) | WITH(MATCH_LABELS));
    if (match && !job->other_targets) {
        return ORI_FAIL(ORI_USAGE_ERROR, "with --from, --%s applies only to a new --target", match);
    }
    if (job->other_targets || ori_find_first_option(arguments, WITH_CLEANING)) {
        ORI_TRY(nn_model_set_encoding(job->model, nn_encoder_encoding(job->encoder)));
    }
    uint64_t frozen = ori_get_integer_option(arguments, OPTION_FREEZE);
    size_t max_frozen = 0;
    for (size_t layer = 0; layer < nn_model_layers(job->model); layer++) {
        size_t reversed =
            nn_model_layers(job->model) - 1 - layer; /* a tied layer's owner decides */
        ORI_TRY(nn_model_set_frozen(job->model, reversed, reversed < frozen));
        max_frozen = nn_model_layer_weights(job->model, layer) ? layer : max_frozen;
    }
    if (frozen > max_frozen) {
        return ORI_FAIL(ORI_USAGE_ERROR, "--freeze %s leaves no layer to train; the most is %zu",
                        arguments->option[OPTION_FREEZE], max_frozen);
    }
    return NN_OK;
}

nn_status ori_start_training(const cli_arguments *arguments, training *job) {
    task_request request;
    ORI_TRY(get_task_request(arguments, &request));
    if (arguments->option[OPTION_RESUME]) {
        return start_from_checkpoint(arguments, request.goal, job);
    }
    return arguments->option[OPTION_FROM] ? start_from_model(arguments, request.goal, job)
                                          : start_from_scratch(arguments, request, job);
}
