/* Classifiers that combine many kinds of layer, and made-up data for any such model. */
#ifndef TESTS_ZOO_H
#define TESTS_ZOO_H

#include "data/fixtures.h"

enum {
    ZOO_MODELS = 11,
    ZOO_CLASSES = 3,
    ZOO_IDS = 11
};

/* Each is large enough to be given workers at 64 rows. */
extern const char *const zoo_models[ZOO_MODELS];

/* A model with an embedding gets ids in every column. Sequences differ in length, and there is a
 * label for each position of the output. */
typedef struct zoo_sample {
    sample rows;
    size_t positions;
    size_t *lengths; /* or NULL */
} zoo_sample;

zoo_sample zoo_sample_for(const char *spec, size_t rows);
void zoo_free(zoo_sample *made);

/* A new data set of what the arrays now hold. */
nn_dataset *zoo_data(const zoo_sample *made);

/* Forward, loss and backward on `count` rows from `first`; and the same with a step. */
nn_status zoo_backward(const loop *handles, const zoo_sample *made, size_t first, size_t count);
nn_status zoo_step(const loop *handles, const zoo_sample *made, size_t first, size_t count);

/* A model that meets a NaN, and too large a rate, before each good step ends as one that did not.
 */
void zoo_assert_refusals_leave_no_trace(const char *spec, zoo_sample *made, const char *optimizer);

typedef void model_check(const char *spec, zoo_sample *made);
void zoo_check_each(const char *const *specs, size_t count, size_t rows, model_check *check);

/* Defines a test that runs the body after it for each spec in an array, on a sample of `rows`. */
#define MODEL_TEST(name, specs, rows)                                                              \
    static model_check name##_body;                                                                \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        zoo_check_each(specs, COUNT(specs), rows, name##_body);                                    \
    }                                                                                              \
    static void name##_body(const char *spec, zoo_sample *made)

/* Lists such a test, so that a failure names its model, and `zoo_detail` if the body has set it. */
#define model_test(name) cmocka_unit_test_teardown(name, zoo_name_failure)
int zoo_name_failure(void **state);
extern const char *zoo_detail;

#endif
