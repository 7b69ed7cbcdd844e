/* nn_catalog as parsed JSON, so that a test can go through every kind of a family. */
#ifndef TESTS_CATALOG_H
#define TESTS_CATALOG_H

#include <jansson.h>

/* The entries of a family, of which there must be some, or all for NULL. The caller owns them. */
json_t *catalog_entries(const char *family);

/* A field that must be a string. */
const char *catalog_field(const json_t *object, const char *key);

/* Whether `spec` is `kind` or `kind(...)`. */
bool spec_is_kind(const char *spec, const char *kind);
/* Whether the kind connects other layers, and so cannot stand alone. */
bool spec_is_structural(const char *spec);

/* Whether one of the layers in `spec` is of that kind. */
bool spec_has_kind(const char *spec, const char *kind);

/* Fails the test, naming the kind, unless `has_case` accepts each kind of the family. */
void assert_every_kind(const char *family, bool (*has_case)(const char *kind));

/* Whether an optimizer is a full-batch solver, which nn_step refuses and tests/train covers. */
bool kind_is_solver(const char *kind);

#endif
