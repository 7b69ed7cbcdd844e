/* Prints nn_catalog, for interface.py. */
#include <stdio.h>

#include "spec/catalog.h"

int main(void) {
    json_t *entries = catalog_entries(NULL);
    int failed = json_dumpf(entries, stdout, 0);
    json_decref(entries);
    return failed != 0;
}
