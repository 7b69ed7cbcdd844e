#include "tables.h"

#include <stdlib.h>
#include <string.h>

#include "diagnostics.h"

static constexpr size_t MAX_COLUMNS_LISTED = 100;

nn_status ori_open_table(const char *path, const cli_arguments *arguments, nn_reader **reader) {
    ORI_TRY(nn_reader_create(path, reader));
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (ori_has_option(WITH_READING, id) && arguments->option[id]) {
            ORI_TRY(nn_reader_set(*reader, ori_options[id].key, arguments->option[id]));
        }
    }
    const char *threads = arguments->option[OPTION_THREADS];
    return nn_reader_set(*reader, "threads", threads ? threads : "0");
}

nn_status ori_read_table(const char *path, const cli_arguments *arguments, nn_table **table) {
    nn_reader *reader = nullptr;
    nn_status status = ori_open_table(path, arguments, &reader);
    if (!status) {
        status = nn_reader_read(reader, 0, table);
    }
    nn_reader_destroy(reader);
    return status;
}

nn_status ori_fail_with_column_list(const nn_table *table, const char *message) {
    size_t columns = nn_table_columns(table);
    ori_log_error("%s. The columns are:", ori_translate_hints(message).text);
    for (size_t i = 0; i < ori_min(columns, MAX_COLUMNS_LISTED); i++) {
        ori_log_info("  %s", nn_table_column_name(table, i));
    }
    if (columns > MAX_COLUMNS_LISTED) {
        ori_log_info("  and %s more", ori_format_count(columns - MAX_COLUMNS_LISTED).text);
    }
    return ori_fail_silently(ORI_USAGE_ERROR);
}

static size_t count_max_commas(const nn_table *table) {
    size_t max_count = 0;
    for (size_t column = 0; column < nn_table_columns(table); column++) {
        size_t commas = 0;
        for (const char *at = nn_table_column_name(table, column); *at; at++) {
            commas += *at == ',';
        }
        max_count = commas > max_count ? commas : max_count;
    }
    return max_count;
}

/* A name may hold commas itself, so the longest run of parts that names a column is taken. */
static nn_status visit_list(char *list, int id, const nn_table *table, role_visitor *visit,
                            void *user) {
    size_t max_commas = count_max_commas(table);
    while (list) {
        char *end = list + strcspn(list, ",");
        for (size_t commas = 0; *end && commas < max_commas; commas++) {
            end += 1 + strcspn(end + 1, ",");
        }
        char *rest = *end ? end + 1 : nullptr;
        *end = '\0';
        size_t column = 0;
        while (nn_table_find(table, list, &column) != NN_OK) {
            char *comma = strrchr(list, ',');
            if (!comma) {
                short_text message = {};
                ori_append_text(&message, "--%s: %s", ori_options[id].name, nn_last_error());
                return ori_fail_with_column_list(table, message.text);
            }
            *end = rest ? ',' : '\0';
            *comma = '\0';
            end = comma;
            rest = comma + 1;
        }
        ORI_TRY(visit(user, table, column, id));
        list = rest;
    }
    return NN_OK;
}

nn_status ori_visit_roles(const cli_arguments *arguments, const nn_table *table,
                          role_visitor *visit, void *user) {
    nn_status status = NN_OK;
    for (size_t i = 0; !status && i < arguments->occurrence_count; i++) {
        const option_occurrence *option = &arguments->occurrences[i];
        if (ori_has_option(WITH_ROLES, option->id)) {
            char *list = strdup(option->value);
            status = list ? visit_list(list, option->id, table, visit, user)
                          : ori_check_allocation(list);
            free(list);
        }
    }
    return status;
}

nn_status ori_add_cleaning_settings(const cli_arguments *arguments, nn_encoder **encoder) {
    for (size_t i = 0; i < arguments->occurrence_count; i++) {
        const option_occurrence *option = &arguments->occurrences[i];
        if (ori_has_option(WITH_CLEANING, option->id)) {
            nn_encoder *copy = nullptr;
            ORI_TRY(nn_encoder_copy_with_setting(*encoder, ori_options[option->id].key,
                                                 option->value, &copy));
            nn_encoder_destroy(*encoder);
            *encoder = copy;
        }
    }
    return NN_OK;
}

void ori_list_roles(const nn_encoder *encoder, const nn_table *table, const char **roles) {
    for (size_t i = nn_encoder_columns(encoder); i-- > 0;) {
        size_t found = 0;
        if (nn_table_find(table, nn_encoder_column_name(encoder, i), &found) == NN_OK) {
            roles[found] = nn_encoder_column_role(encoder, i);
        }
    }
}

bool ori_is_target(const nn_encoder *encoder, const nn_table *table, size_t column) {
    for (size_t i = 0; i < nn_encoder_targets(encoder); i++) {
        size_t found = 0;
        if (nn_table_find(table, nn_encoder_target_name(encoder, i), &found) == NN_OK &&
            found == column) {
            return true;
        }
    }
    return false;
}
