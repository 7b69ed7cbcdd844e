/* CSV and TSV tables: reading them as the options say, and their columns' roles. */
#ifndef ORIGANN_CLI_TABLES_H
#define ORIGANN_CLI_TABLES_H

#include <origann/table.h>

#include "arguments.h"

/* The caller destroys `*reader`, after a failure too. */
nn_status ori_open_table(const char *path, const cli_arguments *arguments, nn_reader **reader);

nn_status ori_read_table(const char *path, const cli_arguments *arguments, nn_table **table);

/* Logs a usage error, followed by the names of the columns. */
nn_status ori_fail_with_column_list(const nn_table *table, const char *message);

/* Calls `visit` for each column that --target, --ignore and their like name, in their order. */
typedef nn_status role_visitor(void *user, const nn_table *table, size_t column, int id);
nn_status ori_visit_roles(const cli_arguments *arguments, const nn_table *table,
                          role_visitor *visit, void *user);

/* Replaces a saved encoder by a copy that also has the settings of --missing and its like. */
nn_status ori_add_cleaning_settings(const cli_arguments *arguments, nn_encoder **encoder);

/* Writes the encoder's role for each of the table's columns that it has one for. */
void ori_list_roles(const nn_encoder *encoder, const nn_table *table, const char **roles);
bool ori_is_target(const nn_encoder *encoder, const nn_table *table, size_t column);

#endif
