/* The models that the graph tests run on. */
#ifndef TESTS_GRAPH_SPECS_H
#define TESTS_GRAPH_SPECS_H

#include "data/fixtures.h"

/* Calls `check` with a fresh model for each spec. NULL ends the list. */
void check_each_model(const char *const *specs, void (*check)(nn_model *model));

/* The same for small graphs with fan-out, tied parameters and several inputs and outputs: some
 * written by hand, and some generated. ORIGANN_CASES sets how many are generated. */
void check_each_graph(void (*check)(nn_model *model));

/* Lists a test so that its failure names the spec. */
#define graph_test(name) cmocka_unit_test_teardown(name, report_failed_spec)
int report_failed_spec(void **state);

#endif
