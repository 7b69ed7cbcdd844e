#include "model/optimizer.h"

#include "util/fpmode.h"

#define STEP_LIMIT 1e10

void nn_optimizer_destroy(nn_optimizer *optimizer) {
    if (!optimizer) {
        return;
    }
    if (optimizer->owns_spec) {
        ori_spec_clear(optimizer->spec);
        ori_free(optimizer->spec);
    }
    nn_model_destroy(optimizer->model);
    ori_free(optimizer->m);
    ori_free(optimizer->v);
    ori_free(optimizer->powers);
    ori_free(optimizer->updates);
    ori_free(optimizer);
}

static const ori_spec *get_schedule(const ori_spec *spec) {
    return spec->nested[ori_option_schedule(spec)];
}

nn_status ori_optimizer_create(nn_model *model, ori_spec *spec, double planned,
                               nn_optimizer **optimizer) {
    ORI_TRY(ori_method_of(spec) ? NN_OK : ori_schedule_check(get_schedule(spec), planned));
    nn_optimizer *result;
    ORI_TRY(ORI_NEW(result, 1));
    ori_retain(&model->references);
    *result =
        (nn_optimizer){model, (const ori_optimizer_kind *)spec->kind, spec, .planned = planned};
    bool failed = ORI_NEW(result->powers, ori_get_graph(model)->group_count) ||
                  ORI_NEW(result->updates, ori_get_graph(model)->group_count) ||
                  (result->kind->uses_m && ORI_NEW(result->m, ori_get_weights_size(model))) ||
                  (result->kind->uses_v && ORI_NEW(result->v, ori_get_weights_size(model)));
    if (failed) {
        nn_optimizer_destroy(result);
        return NN_ERROR_MEMORY;
    }
    for (size_t i = 0; i < ori_get_graph(model)->group_count; i++) {
        result->powers[i] = (ori_powers){1, 1};
    }
    *optimizer = result;
    return NN_OK;
}

nn_status nn_optimizer_create(nn_model *model, const char *spec, nn_optimizer **optimizer) {
    ORI_REQUIRE_RESULT(optimizer);
    ORI_REQUIRE(model);
    ori_spec *parsed;
    ORI_TRY(ORI_NEW(parsed, 1));
    nn_status status = ori_spec_parse(spec ? spec : "adamw", &ori_optimizers, parsed);
    status = status ? status : ori_optimizer_create(model, parsed, 0, optimizer);
    if (status) {
        ori_spec_clear(parsed);
        ori_free(parsed);
        return status;
    }
    (*optimizer)->owns_spec = true;
    return NN_OK;
}

double ori_optimizer_rate(const nn_optimizer *optimizer) {
    if (optimizer->kind->method) {
        return optimizer->kind->method == ORI_GD ? optimizer->spec->values[ORI_OPTION_RATE] : NAN;
    }
    return optimizer->spec->values[ORI_OPTION_RATE] *
           ori_schedule_factor(get_schedule(optimizer->spec), optimizer->planned, optimizer->steps);
}

static nn_status find_key(const ori_spec *spec, const char *key, size_t *option) {
    return ori_kind_find_option(spec->kind, key, strlen(key), option) ? NN_ERROR_ARGUMENT : NN_OK;
}

nn_status nn_optimizer_set(nn_optimizer *optimizer, const char *key, double value) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(optimizer);
    ORI_REQUIRE(key);
    size_t option;
    ORI_TRY(find_key(optimizer->spec, key, &option));
    ORI_TRY(ori_option_check(optimizer->spec->kind, option, value));
    optimizer->spec->values[option] = value + 0.0;
    return NN_OK;
}

nn_status nn_optimizer_get(const nn_optimizer *optimizer, const char *key, double *value) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(optimizer);
    ORI_REQUIRE(key);
    ORI_REQUIRE(value);
    double found = optimizer->steps;
    if (strcmp(key, "rate") == 0) {
        found = ori_optimizer_rate(optimizer);
    } else if (strcmp(key, "step") != 0) {
        const ori_spec *spec = optimizer->spec;
        size_t option;
        ORI_TRY(find_key(spec, key, &option));
        ORI_TRY(ori_option_check(spec->kind, option, spec->kind->options[option].low));
        found = spec->values[option];
    }
    if (isnan(found)) {
        return ORI_FAIL(NN_ERROR_UNDEFINED, "this %s has no %s", optimizer->kind->kind.name, key);
    }
    *value = found;
    return NN_OK;
}

/* The update runs on each tile of the gradient as it is formed, with no way back. So the step is
 * checked beforehand, from the bound on the gradients. */
static nn_status check_step_size(const nn_optimizer *optimizer, double rate, double gradient) {
    double distance = optimizer->kind->uses_v || gradient < 1 ? rate : rate * gradient;
    if (distance > STEP_LIMIT) {
        return ORI_FAIL(
            NN_ERROR_DIVERGED,
            "a step at the learning rate %g could move a weight by %.2g: " ORI_DIVERGED_ADVICE,
            rate, distance);
    }
    double decay = ori_weight_decay(optimizer->spec);
    if (optimizer->kind->shrinks && rate * decay > 1) {
        return ORI_FAIL(NN_ERROR_DIVERGED,
                        "the learning rate %g times the weight decay %g is above 1, so training "
                        "would diverge; lower one of them",
                        rate, decay);
    }
    return NN_OK;
}

static bool takes_step(const nn_context *context, const ori_parameter *parameter) {
    return ori_requires_gradient(parameter) && ori_has_gradient(&context->executor, parameter);
}

static double find_largest_multiplier(const nn_context *context) {
    const ori_graph *graph = ori_get_graph(context->model);
    double largest = 0;
    for (size_t i = 0; i < graph->parameter_count; i++) {
        const ori_parameter *parameter = graph->parameters[i];
        largest = parameter->rate_multiplier > largest && !parameter->is_frozen
                      ? parameter->rate_multiplier
                      : largest;
    }
    return largest;
}

/* Sets the update of each group that takes this step. */
static void prepare_updates(nn_optimizer *optimizer, const nn_context *context, double rate,
                            double scale) {
    const ori_graph *graph = ori_get_graph(optimizer->model);
    for (size_t i = 0, group = SIZE_MAX; i < graph->parameter_count; i++) {
        const ori_parameter *parameter = graph->parameters[i];
        if (parameter->group != group && takes_step(context, parameter)) {
            group = parameter->group;
            optimizer->updates[group] =
                (ori_update){.w = optimizer->model->program.weights,
                             .m = optimizer->m,
                             .v = optimizer->v,
                             .rate = (float)(rate * parameter->rate_multiplier),
                             .scale = (float)scale,
                             .l2 = (float)ori_weight_decay(optimizer->spec),
                             .shrink = 1};
            optimizer->kind->prepare(optimizer->spec->values, &optimizer->powers[group],
                                     &optimizer->updates[group]);
        }
    }
}

nn_status ori_optimizer_step(nn_optimizer *optimizer, nn_context *context) {
    ori_executor *executor = &context->executor;
    double rate = ori_optimizer_rate(optimizer);
    double clip = ori_clip_norm(optimizer->spec);
    double gradient = executor->extras->gradients.bound;
    double scale = 1;
    if (clip > 0) {
        double norm = ori_compute_gradient_norm(executor);
        scale = fmin(1, clip / (norm + 1e-6));
        gradient = norm * scale;
    }
    ORI_TRY(check_step_size(optimizer, rate * find_largest_multiplier(context), gradient));
    prepare_updates(optimizer, context, rate, scale);
    ori_apply_gradients(executor, optimizer->updates);
    ori_clear_gradients(executor);
    optimizer->steps++;
    optimizer->model->steps++;
    ori_model_touch(optimizer->model);
    return NN_OK;
}

nn_status nn_step(nn_optimizer *optimizer, nn_context *context) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(optimizer);
    ORI_TRY(ori_context_check_trains(context));
    if (optimizer->kind->method) {
        return ORI_FAIL(NN_ERROR_STATE,
                        "%s needs the whole data set: give it to nn_fit or a trainer",
                        optimizer->kind->kind.name);
    }
    if (context->model != optimizer->model) {
        return ORI_FAIL(NN_ERROR_ARGUMENT,
                        "the optimizer and the context are for different models");
    }
    for (size_t i = 0; i < nn_model_parameters(context->model); i++) {
        if (ori_has_gradient(&context->executor, ori_model_parameter(context->model, i))) {
            return ori_optimizer_step(optimizer, context);
        }
    }
    return ORI_FAIL(NN_ERROR_STATE, "the context holds no gradient: call nn_backward first, on a "
                                    "model with a layer that is not frozen");
}
