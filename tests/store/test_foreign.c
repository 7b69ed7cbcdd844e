/* For every kind of layer, an import needs exactly the model's tensors. */
#include <stdlib.h>
#include <string.h>

#include "safetensors.h"
#include "train/kinds.h"

typedef enum flaw {
    NONE,
    MISSING,
    EXTRA,
    MISSHAPEN
} flaw;

#define EXTRA_NAME "0.extra"

/* The model's own file as another program would write it, with a flaw at the named tensor. */
static nn_status import_with(const nn_model *model, flaw kind, const char *flawed,
                             nn_model **made) {
    blob own = model_bytes(model);
    json_t *tensors = file_header(own);
    json_t *entry = json_object_get(tensors, flawed);
    json_object_del(tensors, "__metadata__");
    if (kind == MISSING) {
        json_object_del(tensors, flawed);
    } else if (kind == EXTRA) {
        json_object_set_new(tensors, EXTRA_NAME, json_deep_copy(entry));
    } else if (kind == MISSHAPEN) {
        json_array_append_new(json_object_get(entry, "shape"), json_integer(1));
    }
    blob foreign = with_tensors(own, tensors);
    nn_status status =
        nn_model_import_memory(foreign.bytes, foreign.size, nn_model_spec(model), made);
    free(foreign.bytes);
    free(own.bytes);
    return status;
}

KIND_TEST(a_tensor_that_is_missing_extra_or_misshapen_is_refused_by_name, 8) {
    nn_model *model = fitted_model(spec, made->rows.data, "epochs=2, validation=0, scale=none");
    nn_model *imported = NULL;
    assert_ok(import_with(model, NONE, "", &imported));
    assert_close(prediction_distance(imported, model, made->rows.data), 0, 0);
    nn_model_destroy(imported);
    for (size_t i = 0; i < nn_model_parameters(model); i++) {
        const char *name = zoo_detail = nn_model_parameter_name(model, i);
        assert_fails(import_with(model, MISSING, name, &imported), NN_ERROR_FORMAT, name);
        assert_fails(import_with(model, EXTRA, name, &imported), NN_ERROR_FORMAT, EXTRA_NAME);
        assert_fails(import_with(model, MISSHAPEN, name, &imported), NN_ERROR_FORMAT, name);
    }
    nn_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(a_tensor_that_is_missing_extra_or_misshapen_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
