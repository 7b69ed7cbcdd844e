/* Out of memory is an error, at each allocation of each call of a long scenario. */
#include "data/eight_cores.h"
#include "starving.h"
#include "train/kinds.h"

#define MODEL "input(4) dense(6) relu dropout(0.1) dense(3) softmax"

enum {
    ROWS = 40,
    OUTPUTS = ROWS * 3
};

static nn_dataset *use_data_sets(const sample *rows) {
    double numbers[ROWS];
    float weights[ROWS];
    const char *names[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        numbers[row] = rows->labels[row] * 0.5;
        weights[row] = (float)(1 + row % 3);
        names[row] = &"abc"[rows->labels[row]];
    }
    nn_dataset *data = NULL;
    PERSIST(nn_dataset_wrap(rows->inputs, NN_F32, ROWS, 4, 4, NULL, NULL, &data));
    PERSIST(nn_dataset_set_targets(data, rows->inputs, NN_F32, ROWS, 2, 4));
    nn_model *model = NULL;
    nn_metrics *metrics = NULL;
    PERSIST(nn_model_create_for(data, NULL, 1, &model));
    PERSIST(nn_fit(model, data, "epochs=1"));
    PERSIST(nn_evaluate(model, data, "loss=mae", &metrics));
    PERSIST(nn_model_save(model, "numbers"));
    nn_metrics_destroy(metrics);
    nn_model_destroy(model);
    nn_dataset_destroy(data);

    PERSIST(nn_dataset_create(rows->inputs, NN_F32, ROWS, 4, 4, &data));
    PERSIST(nn_dataset_set_labels(data, rows->labels, ROWS));
    PERSIST(nn_dataset_set_label_numbers(data, numbers, ROWS));
    PERSIST(nn_dataset_set_label_names(data, names, ROWS));
    PERSIST(nn_dataset_set_row_weights(data, weights, ROWS));
    PERSIST(nn_dataset_set_class_weights(data, weights, 3));
    return data;
}

static nn_model *use_trainers(const nn_dataset *data) {
    nn_model *model = NULL;
    nn_trainer *trainer = NULL;
    size_t step = 4;
    PERSIST(nn_model_create(MODEL, 1, &model));
    PERSIST(nn_trainer_create(model, data, data,
                              "epochs=3, batch=8, accumulate=2, progress_every=1, "
                              "optimizer=adam(clip_norm=1, schedule=cosine)",
                              &trainer));
    PERSIST(nn_trainer_run(trainer, cancel_at_step, &step));
    PERSIST(nn_trainer_set(trainer, "lr", 0.01));
    PERSIST(nn_trainer_save(trainer, "checkpoint"));
    nn_trainer_destroy(trainer);
    nn_model_destroy(model);
    PERSIST(nn_trainer_load("checkpoint", data, data, "epochs=4", &trainer));
    PERSIST(nn_trainer_run(trainer, NULL, NULL));
    PERSIST(nn_trainer_share_model(trainer, &model));
    nn_trainer_destroy(trainer);
    return model;
}

static void use_solvers(const nn_dataset *data) {
    const char *cases[] = {"optimizer=gd, epochs=4", "optimizer=cg, epochs=4",
                           "optimizer=bfgs, epochs=4, validation=0.25", "optimizer=lbfgs", NULL};
    for (size_t i = 0; i < COUNT(cases); i++) {
        nn_model *model = fresh_model("input(4) dense(3) sigmoid");
        nn_trainer *trainer = NULL;
        size_t step = 2;
        PERSIST(nn_model_set_threshold(model, 0.25));
        PERSIST(nn_trainer_create(model, data, NULL, cases[i], &trainer));
        PERSIST(nn_trainer_run(trainer, cancel_at_step, &step));
        PERSIST(nn_trainer_save(trainer, "solver"));
        nn_trainer_destroy(trainer);
        nn_model_destroy(model);
        PERSIST(nn_trainer_load("solver", data, NULL, NULL, &trainer));
        PERSIST(nn_trainer_run(trainer, NULL, NULL));
        PERSIST(nn_trainer_save(trainer, "solver"));
        nn_trainer_destroy(trainer);
    }
}

static void use_the_four_calls(nn_model *model, const sample *rows) {
    loop own = {0};
    float values[OUTPUTS];
    double precise[OUTPUTS];
    PERSIST(nn_context_create(model, "train(max_batch=16)", &own.context));
    PERSIST(nn_loss_create("cross_entropy(label_smoothing=0.1)", &own.loss));
    PERSIST(nn_loss_set_class_weights(own.loss, (float[]){1, 2, 3}, 3));
    PERSIST(nn_optimizer_create(model, "sgd(schedule=step(every=2))", &own.optimizer));
    PERSIST(nn_optimizer_set(own.optimizer, "lr", 0.5));
    PERSIST(loop_step(&own, rows, 0, 16));
    PERSIST(nn_context_get_gradient(own.context, "0.weight", values, OUTPUTS));
    PERSIST(nn_context_set_gradient(own.context, "0.weight", values, 24));
    PERSIST(nn_context_predict(own.context, rows->inputs, ROWS, 4, 4, values, OUTPUTS));
    PERSIST(nn_context_predict_dataset(own.context, rows->data, precise, OUTPUTS));
    PERSIST(nn_predict(model, rows->inputs, ROWS, 4, 4, values, OUTPUTS));
    loop_destroy(&own);
}

static void use_metrics(const nn_model *model, const nn_dataset *data) {
    nn_metrics *metrics = NULL;
    double values[9];
    PERSIST(nn_evaluate(model, data, NULL, &metrics));
    PERSIST(nn_metrics_get(metrics, "roc_auc", values));
    PERSIST(nn_metrics_get_at(metrics, "f1", 1, values));
    PERSIST(nn_metrics_get_confusion(metrics, values, 9));
    nn_metrics_destroy(metrics);
}

/* Hands the model on through each way to copy one. */
static void use_copies(nn_model *model) {
    nn_model *copies[4] = {NULL};
    char bytes[8192];
    size_t size = 0;
    const double spreads[] = {1, 2, 3, 4};
    PERSIST(nn_model_clone(model, &copies[0]));
    PERSIST(nn_model_take(copies[0], 2, "dense(2) softmax", 5, &copies[1]));
    PERSIST(nn_model_set_class_names(copies[1], (const char *[]){"no", "yes"}, 2));
    PERSIST(nn_model_set_scaling(copies[1], NN_SIDE_INPUTS, spreads, spreads, 4));
    PERSIST(nn_model_set_parameter(copies[1], "2.bias", (float[]){1, 2}, 2));
    PERSIST(nn_model_save_memory(copies[1], bytes, sizeof bytes, &size));
    PERSIST(nn_model_load_memory(bytes, size, &copies[2]));
    PERSIST(nn_model_save(copies[2], "model"));
    PERSIST(nn_model_load("model", &copies[3]));
    assert_same_model(copies[3], copies[1]);
    for (size_t i = 0; i < COUNT(copies); i++) {
        nn_model_destroy(copies[i]);
    }
}

static void use_the_rest(void) {
    static const char foreign[] =
        "\x40\0\0\0\0\0\0\0"
        "{\"0.weight\":{\"dtype\":\"F16\",\"shape\":[1,1],\"data_offsets\":[0,2]}} "
        "\0\x3c";
    write_file("foreign", foreign, sizeof foreign - 1);
    const char *spec = "input(1) dense(1, bias=false)";
    nn_model *model = NULL;
    PERSIST(nn_model_import("foreign", spec, &model));
    nn_model_destroy(model);
    PERSIST(nn_model_import_memory(foreign, sizeof foreign - 1, spec, &model));
    nn_model_destroy(model);

    nn_context *context = NULL;
    model = fresh_model(WIDE_MODEL);
    PERSIST(nn_context_create(model, "train(threads=3)", &context));
    nn_context_destroy(context);
    nn_model_destroy(model);

    model = fresh_model("input(4x2) lstm(3, output=all) gru(2)");
    PERSIST(nn_context_create(model, "stream", &context));
    nn_context_destroy(context);
    nn_model_destroy(model);

    size_t size = 0;
    PERSIST(nn_catalog(NULL, 0, &size));
}

static void use_a_callback_and_a_team(const sample *rows) {
    const char *const cases[] = {"epochs=2", "epochs=2, optimizer=lbfgs"};
    for (size_t i = 0; i < COUNT(cases); i++) {
        nn_dataset *data = NULL;
        nn_model *model = NULL;
        PERSIST(
            nn_dataset_from_callback(fill_from_sample, NN_F32, ROWS, 4, NULL, (void *)rows, &data));
        PERSIST(nn_dataset_set_labels(data, rows->labels, ROWS));
        PERSIST(nn_dataset_set_block(data, 8));
        PERSIST(nn_dataset_join(data, 0, 1, sum_of_one_rank, NULL));
        PERSIST(nn_model_create_for(data, "dense(5) tanh dense softmax", 1, &model));
        PERSIST(nn_fit(model, data, cases[i]));
        nn_model_destroy(model);
        nn_dataset_destroy(data);
    }
}

static nn_dataset *use_shaped_data(const zoo_sample *made) {
    nn_dataset *data = NULL;
    PERSIST(nn_dataset_select(made->rows.data, (size_t[]){7, 6, 5, 4, 3, 2, 1, 0}, 8, &data));
    PERSIST(nn_dataset_set_position_labels(data, made->rows.labels, 8, made->positions));
    if (made->lengths) {
        PERSIST(nn_dataset_set_lengths(data, made->lengths, 8));
    }
    return data;
}

static void use_the_zoo(const char *spec, size_t optimizer) {
    zoo_sample made = zoo_sample_for(spec, 8);
    nn_dataset *data = use_shaped_data(&made);
    nn_model *models[4] = {NULL};
    nn_trainer *trainer = NULL;
    nn_metrics *metrics = NULL;
    nn_context *context = NULL;
    float values[OUTPUTS * 2];
    size_t columns = made.rows.columns;
    const char *options = fit_options(optimizer, 4, "epochs=1, validation=0.25");
    PERSIST(nn_model_create_for(data, spec, 1, &models[0]));
    PERSIST(nn_trainer_create(models[0], data, NULL, options, &trainer));
    PERSIST(nn_trainer_run(trainer, NULL, NULL));
    PERSIST(nn_trainer_save(trainer, "zoo"));
    nn_trainer_destroy(trainer);
    PERSIST(nn_trainer_load("zoo", data, NULL, NULL, &trainer));
    nn_trainer_destroy(trainer);
    PERSIST(nn_evaluate(models[0], data, NULL, &metrics));
    PERSIST(nn_predict(models[0], made.rows.inputs, 8, columns, columns, values, COUNT(values)));
    PERSIST(nn_dataset_set_encoding(data, "text"));
    PERSIST(nn_model_set_encoding(models[0], "text"));
    PERSIST(nn_model_clone(models[0], &models[1]));
    PERSIST(nn_model_take(models[1], 2, "residual(layer_norm)", 1, &models[2]));
    PERSIST(nn_model_load("zoo", &models[3]));
    PERSIST(nn_context_create(models[3], "train(threads=2)", &context));
    nn_context_destroy(context);
    for (size_t i = 0; i < COUNT(models); i++) {
        nn_model_destroy(models[i]);
    }
    nn_metrics_destroy(metrics);
    nn_dataset_destroy(data);
    zoo_free(&made);
}

static const char *const FILES[] = {"numbers", "checkpoint", "solver", "model", "zoo"};

static void run_the_scenario(blob results[COUNT(FILES)]) {
    size_t live = allocations()->live;
    sample rows = sample_of_classes(1, ROWS, 4, 3);
    nn_dataset *data = use_data_sets(&rows);
    nn_model *model = use_trainers(data);
    use_solvers(data);
    use_the_four_calls(model, &rows);
    use_metrics(model, data);
    use_copies(model);
    use_the_rest();
    for (size_t i = 0; i < ZOO_MODELS; i++) {
        use_the_zoo(zoo_models[i], i % STEPPING_OPTIMIZERS);
    }
    for (size_t i = 0; i < LAYER_KINDS; i++) {
        use_the_zoo(layer_kinds[i], i % optimizers_for(layer_kinds[i]));
    }
    use_a_callback_and_a_team(&rows);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
    sample_free(&rows);
    assert_int_equal(allocations()->live, live);
    for (size_t i = 0; i < COUNT(FILES); i++) {
        results[i] = file_bytes(FILES[i]);
    }
}

static void each_failed_allocation_gives_a_status_and_changes_nothing(void **state) {
    (void)state;
    blob expected[COUNT(FILES)];
    blob results[COUNT(FILES)];
    run_the_scenario(expected);
    starving = true;
    run_the_scenario(results);
    assert_true(refusals > 100);
    for (size_t i = 0; i < COUNT(FILES); i++) {
        assert_true(same_bytes(results[i], expected[i]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failed_allocation_gives_a_status_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
