/* The spec grammar. An input has up to five lines: layers, a trainer's options, a loss, an
 * optimizer and a context. A line that is left out asks for the defaults. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/model.h"
#include "models.h"

enum {
    CLASSES = 3,
    BATCH = 2
};

/* Gives sizes to a spec that leaves them out. */
static nn_dataset *make_images(void) {
    static const uint8_t pixels[CLASSES][4 * 5] = {{1, 2}, {2, 0, 1}, {1}};
    nn_dataset *data = NULL;
    REQUIRE(MAKES(
        data, nn_dataset_create(pixels, NN_U8, CLASSES, COUNT(*pixels), COUNT(*pixels), &data)));
    REQUIRE(SUCCEEDS(nn_dataset_set_shape(data, (const size_t[]){4, 5}, 2)));
    REQUIRE(SUCCEEDS(nn_dataset_set_labels(data, (const int32_t[]){0, 1, 2}, CLASSES)));
    return data;
}

/* A plan has no weights, so a spec of any size gets this far. Its text must mean the same. */
static bool is_huge(const char *spec, ori_data_sizes sizes) {
    nn_model *plan = NULL;
    nn_model *again = NULL;
    if (!MAKES(plan, ori_model_plan(spec, sizes, 0, &plan))) {
        return false;
    }
    REQUIRE(MAKES(again, ori_model_plan(nn_model_spec(plan), (ori_data_sizes){NULL}, 0, &again)));
    REQUIRE(strcmp(nn_model_spec(plan), nn_model_spec(again)) == 0 &&
            ori_get_weights_size(plan) == ori_get_weights_size(again));
    bool huge = !is_small(plan);
    nn_model_destroy(plan);
    nn_model_destroy(again);
    return huge;
}

static nn_model *make_model(const char *spec) {
    nn_model *model = NULL;
    if (is_huge(spec, (ori_data_sizes){NULL}) || MAKES(model, nn_model_create(spec, 1, &model))) {
        return model;
    }
    nn_dataset *images = make_images();
    if (!is_huge(spec, (ori_data_sizes){images, CLASSES, true})) {
        MAKES(model, nn_model_create_for(images, spec, 1, &model));
    }
    nn_dataset_destroy(images);
    return model;
}

static bool take_step(nn_model *model, nn_context *context, nn_loss *loss,
                      nn_optimizer *optimizer) {
    size_t columns = nn_model_inputs(model);
    size_t outputs = nn_model_outputs(model);
    float *inputs = zeros(BATCH * columns, sizeof *inputs);
    float *targets = zeros(BATCH * outputs, sizeof *targets);
    inputs[0] = inputs[columns] = inputs[BATCH * columns - 1] = 1;
    for (size_t i = 0; i < BATCH * outputs; i += model->width) {
        targets[i] = 1;
    }
    double value = 0;
    bool stepped =
        SUCCEEDS(nn_forward(context, inputs, BATCH, columns, columns)) &&
        SUCCEEDS(nn_loss_targets(loss, context, targets, BATCH, outputs, outputs, &value)) &&
        SUCCEEDS(nn_backward(context)) && SUCCEEDS(nn_step(optimizer, context));
    REQUIRE(isfinite(value));
    free(inputs);
    free(targets);
    return stepped;
}

static bool try_loop(nn_model *model, char *lines) {
    const char *loss_spec = take_line(&lines);
    const char *optimizer_spec = take_line(&lines);
    const char *context_spec = lines ? lines : "train(max_batch=2)";
    nn_loss *loss = NULL;
    nn_optimizer *optimizer = NULL;
    nn_context *context = NULL;
    bool made = MAKES(loss, nn_loss_create(loss_spec, &loss));
    made &= MAKES(optimizer, nn_optimizer_create(model, optimizer_spec, &optimizer));
    made &= MAKES(context, nn_context_create(model, context_spec, &context));
    bool stepped = made && take_step(model, context, loss, optimizer);
    nn_loss_destroy(loss);
    nn_optimizer_destroy(optimizer);
    nn_context_destroy(context);
    return stepped;
}

/* The options that a trainer spells out must make the same trainer. */
static bool try_trainer(nn_model *model, const char *options) {
    nn_dataset *data = data_for(model);
    nn_trainer *trainer = NULL;
    nn_metrics *metrics = NULL;
    bool trained = false;
    if (MAKES(trainer, nn_trainer_create(model, data, NULL, options, &trainer))) {
        trained = train_briefly(trainer);
        nn_trainer *again = NULL;
        const char *spelled = nn_trainer_options(trainer);
        REQUIRE(MAKES(again, nn_trainer_create(model, data, NULL, spelled, &again))
                    ? strcmp(spelled, nn_trainer_options(again)) == 0
                    : last_status != NN_ERROR_SPEC);
        nn_trainer_destroy(again);
    }
    MAKES(metrics, nn_evaluate(model, data, options, &metrics));
    nn_metrics_destroy(metrics);
    nn_trainer_destroy(trainer);
    nn_dataset_destroy(data);
    return trained;
}

bool try_input(char *bytes, size_t size) {
    (void)size;
    nn_model *model = make_model(take_line(&bytes));
    if (!model) {
        return false;
    }
    bool taken = try_trainer(model, take_line(&bytes));
    taken &= !bytes || try_loop(model, bytes);
    nn_model_destroy(model);
    return taken;
}
