#include "attempt.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

static nn_status attempt_within(const char *family, const char *before, const char *spec,
                                const char *after) {
    char *whole = NULL;
    assert_true(asprintf(&whole, "%s%s%s", before, spec, after) > 0);
    nn_status status = attempt(family, whole);
    free(whole);
    return status;
}

nn_status attempt(const char *family, const char *spec) {
    if (strcmp(family, "layer") == 0) {
        return attempt_within("model", "input(2) ", spec, "");
    }
    if (strcmp(family, "schedule") == 0) {
        return attempt_within("optimizer", "sgd(schedule=", spec, ")");
    }
    nn_model *host = NULL;
    nn_model *model = NULL;
    nn_loss *loss = NULL;
    nn_optimizer *optimizer = NULL;
    nn_context *context = NULL;
    nn_status status = NN_OK;
    assert_ok(nn_model_create("input(1x1) dense(1)", 1, &host));
    if (strcmp(family, "model") == 0) {
        status = nn_model_create(spec, 1, &model);
    } else if (strcmp(family, "loss") == 0) {
        status = nn_loss_create(spec, &loss);
    } else if (strcmp(family, "optimizer") == 0) {
        status = nn_optimizer_create(host, spec, &optimizer);
    } else {
        assert_string_equal(family, "context");
        status = nn_context_create(host, spec, &context);
    }
    assert_int_equal(status == NN_OK, model || loss || optimizer || context);
    nn_context_destroy(context);
    nn_optimizer_destroy(optimizer);
    nn_loss_destroy(loss);
    nn_model_destroy(model);
    nn_model_destroy(host);
    return status;
}
