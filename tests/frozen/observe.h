/* Beside each NAME.safetensors lies NAME.json: {"given": ..., "seen": ...}. `given` has the rows:
 *
 *     "inputs"    rows of numbers; for a checkpoint with "labels" or "targets", and maybe "weights"
 *     "records"   or rows of raw fields, for the columns in "names"
 *     "texts"     or texts
 *
 * `seen` is what the release that wrote the file made of it and of those rows. */
#ifndef TESTS_OBSERVE_H
#define TESTS_OBSERVE_H

#include <jansson.h>

#include "data/fixtures.h"

enum {
    MOST_ITEMS = 64,   /* rows, or fields in a record */
    MOST_VALUES = 1024 /* in all the rows of inputs, or in one of outputs */
};

/* The strings of a JSON array, which stay its own. Returns their number. */
size_t strings_of(const json_t *list, const char *strings[MOST_ITEMS]);

/* The data set of "inputs". */
nn_dataset *given_data(const json_t *given);

/* Loads the file and predicts the rows. A checkpoint is then resumed, to predict them again. */
json_t *observe(const char *path, const json_t *given);

/* The metadata of that name, for the caller to free, or NULL. */
char *metadata_of(const char *path, const char *key);

#endif
