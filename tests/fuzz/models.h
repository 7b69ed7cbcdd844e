/* What the targets for specs, models and checkpoints share. */
#ifndef TESTS_FUZZ_MODELS_H
#define TESTS_FUZZ_MODELS_H

#include <jansson.h>

#include "fuzz.h"

/* Whether running the model is cheap. A legal but huge one is still parsed and planned. */
bool is_small(const nn_model *model);

/* A few rows that suit the model, with labels or targets. They depend on its sizes alone. */
nn_dataset *data_for(const nn_model *model);

/* The model saves, loads, saves the same bytes again, and predicts the same finite values. */
void require_round_trip(const nn_model *model);

/* Runs a trainer for a few steps, and says whether that succeeded. */
bool train_briefly(nn_trainer *trainer);

/* Sets a file's header length and checksum to suit its content, so that a mutation reaches the
 * code behind them. Gives the header for the caller to release, or NULL if it is no JSON. */
json_t *mend_file(char *bytes, size_t size);

#endif
