#ifndef TESTS_ATTEMPT_H
#define TESTS_ATTEMPT_H

#include <origann/nn.h>

/* Makes and destroys what `spec` describes, and returns the status. `family` is "model", or one of
 * "layer", "loss", "optimizer", "schedule" and "context". A failure must leave the handle NULL. */
nn_status attempt(const char *family, const char *spec);

#endif
