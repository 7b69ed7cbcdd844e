/* The library's diagnostics and hints, in terms of the command's options. */
#ifndef ORIGANN_CLI_DIAGNOSTICS_H
#define ORIGANN_CLI_DIAGNOSTICS_H

#include <origann/diagnostics.h>

#include "output.h"

/* Turns "set date_order to dmy" into "set --date-order to dmy", and "set its role to date or
 * ignore" into "pass it to --date or --ignore". */
short_text ori_translate_hints(const char *message);

/* Logs a note for each entry, up to a limit for each kind. `path` is the file that they are about,
 * or nullptr. */
void ori_log_diagnostics(const nn_diagnostics *diagnostics, const char *path);

#endif
