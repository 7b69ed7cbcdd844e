/* The help and the man page, both from the tables of commands and options. */
#ifndef ORIGANN_CLI_HELP_H
#define ORIGANN_CLI_HELP_H

#include "arguments.h"

void ori_print_overview(FILE *stream);
void ori_print_help(const cli_command *command);

#endif
