/* Every call of the library in a random order, with arguments that are mostly right. Each succeeds
 * or says why not, every model can be saved and loaded at the end, and nothing leaks. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "calls.h"
#include "data/allocations.h"
#include "store/safetensors.h"
#include "train/kinds.h"

enum {
    CALLS = 500,
    MOST_VALUES = 1 << 18 /* in any array that a call is given */
};

typedef struct handles {
    nn_dataset *data;
    nn_model *model;
    nn_context *context;
    nn_loss *loss;
    nn_optimizer *optimizer;
    nn_trainer *trainer;
    nn_metrics *metrics;
    nn_diagnostics *diagnostics;
} handles;

/* One call's arguments. They are drawn beforehand, since C leaves their order open. */
typedef struct turn {
    example *drawn;
    sample *source;   /* the example's rows */
    const blob *file; /* its first model, as our file and as another program's */
    handles *own;
    const handles *other;
    size_t rows, columns, outputs, classes, layer, index, capacity, values;
    const char *parameter, *key, *metric, *optimizer, *loss, *context, *encoding;
    text options;
    nn_side side;
    double number;
    bool flag;
} turn;

static float floats[MOST_VALUES];
static double doubles[MOST_VALUES];
static int32_t labels[MOST_VALUES];
static size_t counts[MOST_VALUES];
static const char *names[MOST_VALUES];

#define ROOM(place, type) (type *)room_for(place, in->capacity, sizeof(type))
#define OUT(type) ROOM(0, type), in->capacity

/* A count that tells the library how much to read must be true, but need not be the right one. */
static size_t readable(example *drawn, size_t right) {
    size_t count = mostly(&drawn->seed, right);
    return count <= right ? count : right;
}

static void draw_sizes(turn *in) {
    example *drawn = in->drawn;
    const nn_model *model = in->own->model;
    uint64_t *seed = &drawn->seed;
    in->rows = readable(drawn, drawn->rows);
    in->columns = readable(drawn, drawn->columns);
    in->outputs = readable(drawn, drawn->outputs);
    in->classes = readable(drawn, nn_model_classes(model));
    in->layer = mostly(seed, random_size(seed, 0, nn_model_layers(model)));
    in->index = mostly(seed, random_size(seed, 0, 2));
    in->capacity = one_in(drawn, 6) ? random_size(seed, 0, 40) : MOST_VALUES;
    in->parameter =
        nn_model_parameter_name(model, random_size(seed, 0, nn_model_parameters(model)));
    in->values = readable(drawn, nn_model_parameter_values(model, in->parameter) % MOST_VALUES);
}

static void draw_words(turn *in) {
    static const char *const keys[] = {"lr", "lr", "clip_norm", "step", "loss", "cost", "", NULL};
    static const char *const metrics[] = {"loss", "r2", "mae", "f1", "roc_auc", "accuracy", NULL};
    static const char *const contexts[] = {"train(max_batch=70)", "train(max_batch=70, threads=2)",
                                           "predict(max_batch=3)", "stream(max_batch=4)", "fly"};
    static const char *const encodings[] = {NULL, NULL, "one", "two", "\xff"};
    static const double numbers[] = {0.01, 0.3, 0.3, 0.5, 0, -1, 1e30, INFINITY, NAN};
    example *drawn = in->drawn;
    in->key = PICK(drawn, keys);
    in->metric = PICK(drawn, metrics);
    in->optimizer = PICK(drawn, optimizer_kinds);
    in->loss = one_in(drawn, 2) ? "cross_entropy" : PICK(drawn, loss_kinds);
    in->context = PICK(drawn, contexts);
    in->encoding = PICK(drawn, encodings);
    in->number = PICK(drawn, numbers);
    in->side = (nn_side)random_size(&drawn->seed, 1, one_in(drawn, 10) ? 3 : 2);
    in->flag = one_in(drawn, 3);
    in->options = draw_fit_options(drawn);
}

static void data_calls(turn *in) {
    const example *drawn = in->drawn;
    const float *inputs = drawn->inputs;
    nn_dataset *data = in->own->data;
    nn_dataset **place = &in->own->data;
    nn_dataset *rest = NULL;
    size_t rows = in->rows;
    size_t columns = in->columns;
    MAKE(nn_dataset, *place, nn_dataset_create(inputs, NN_F32, rows, columns, columns, &made));
    MAKE(nn_dataset, *place,
         nn_dataset_wrap(inputs, NN_F32, rows, columns, columns, NULL, NULL, &made));
    MAKE(nn_dataset, *place,
         nn_dataset_from_callback(fill_from_sample, NN_F32, rows, drawn->columns, NULL, in->source,
                                  &made));
    MAKE(nn_dataset, *place, nn_dataset_select(in->other->data, counts, rows, &made));
    MAKE(nn_dataset, *place,
         nn_dataset_split(in->other->data, in->number, (nn_split)in->flag, 1, &rest, &made));
    MAKE(nn_dataset, *place,
         nn_dataset_from_series(inputs, NN_F32, rows, columns, columns, 1, in->index, &made));
    nn_dataset_destroy(rest);
    DESTROY(nn_dataset, *place);
    ATTEMPT(nn_dataset_set_labels(data, labels, rows));
    ATTEMPT(nn_dataset_set_label_numbers(data, doubles, rows));
    ATTEMPT(nn_dataset_set_label_names(data, names, rows));
    ATTEMPT(nn_dataset_set_position_labels(data, labels, rows, drawn->positions));
    ATTEMPT(nn_dataset_set_targets(data, floats, NN_F32, rows, in->outputs, in->outputs));
    ATTEMPT(nn_dataset_set_row_weights(data, floats, rows));
    ATTEMPT(nn_dataset_set_class_weights(data, floats, nn_dataset_classes(data)));
    ATTEMPT(nn_dataset_set_lengths(data, counts, rows));
    ATTEMPT(nn_dataset_set_block(data, in->index));
    ATTEMPT(nn_dataset_set_shape(data, (size_t[]){1, columns}, 2));
    ATTEMPT(nn_dataset_set_encoding(data, in->encoding));
    ATTEMPT(nn_dataset_join(data, in->flag, 1, sum_of_one_rank, NULL));
    ASK(nn_dataset_rows(data));
    ASK(nn_dataset_columns(data));
    ASK(nn_dataset_classes(data));
    ASK(nn_dataset_class_name(data, in->index));
    ASK(nn_dataset_positions(data));
    ASK(nn_dataset_targets(data));
    ASK(nn_dataset_rank(data));
    ASK(nn_dataset_size(data, in->index));
    ATTEMPT(nn_dataset_get_inputs(data, in->index, rows, OUT(double)));
    ATTEMPT(nn_dataset_get_targets(data, in->index, rows, OUT(double)));
    ATTEMPT(nn_dataset_get_labels(data, in->index, rows, OUT(int32_t)));
    ATTEMPT(nn_kmeans_fit(data, in->index, 2, 1, OUT(double), NULL));
    ATTEMPT(nn_kmeans_assign(data, doubles, 2, columns, OUT(int32_t)));
}

static void model_calls(turn *in) {
    const char *spec = in->drawn->spec.of;
    const char *name = in->parameter;
    nn_model *model = in->own->model;
    nn_model **place = &in->own->model;
    size_t scaled = in->side == NN_SIDE_INPUTS ? in->columns : in->outputs;
    MAKE(nn_model, *place, nn_model_create(spec, in->index, &made));
    MAKE(nn_model, *place, nn_model_create_for(in->own->data, in->flag ? NULL : spec, 1, &made));
    MAKE(nn_model, *place, nn_model_clone(in->other->model, &made));
    MAKE(nn_model, *place,
         nn_model_take(in->other->model, in->layer, in->flag ? "dense(2)" : NULL, 1, &made));
    MAKE(nn_model, *place, nn_model_load(in->flag ? "checkpoint" : "model", &made));
    MAKE(nn_model, *place,
         nn_model_load_memory(in->file[in->flag].bytes, in->file[in->flag].size, &made));
    MAKE(nn_model, *place, nn_model_import(in->flag ? "model" : "foreign", spec, &made));
    MAKE(nn_model, *place,
         nn_model_import_memory(in->file[1].bytes, in->file[1].size - in->flag, spec, &made));
    MAKE(
        nn_model, *place,
        nn_model_replace_head(in->other->model, in->own->data, (nn_task)in->index, 1, NULL, &made));
    DESTROY(nn_model, *place);
    ATTEMPT(nn_model_save(model, "model"));
    ATTEMPT(nn_model_save_memory(model, OUT(char), NULL));
    ASK(nn_model_spec(model));
    ASK(nn_model_get_default_loss(model));
    ATTEMPT(nn_spec_inspect(in->flag ? in->key : spec, &(nn_task){0}, &(int){0}));
    ATTEMPT(nn_model_match_head(model, in->own->data, (nn_task)in->index, &(int){0}));
    ASK(nn_model_task(model));
    ASK(nn_model_inputs(model));
    ASK(nn_model_outputs(model));
    ASK(nn_model_classes(model));
    ASK(nn_model_class_name(model, in->index));
    ASK(nn_model_threshold(model));
    ASK(nn_model_is_multilabel(model) + 1);
    ASK(nn_model_layers(model));
    ASK(nn_model_layer_spec(model, in->layer));
    ASK(nn_model_layer_outputs(model, in->layer));
    ASK(nn_model_layer_rank(model, in->layer));
    ASK(nn_model_layer_size(model, in->layer, in->index));
    ASK(nn_model_tensor_rank(model, NN_SIDE_OUTPUTS, in->layer));
    ASK(nn_model_tensor_size(model, NN_SIDE_INPUTS, in->layer, in->index));
    ASK(nn_model_choose_batch_size(model, in->index));
    ASK(nn_model_layer_weights(model, in->layer));
    ASK(nn_model_is_frozen(model, in->layer) + 1);
    ASK(nn_model_parameters(model));
    ASK(nn_model_parameter_name(model, in->index));
    ASK(nn_model_parameter_values(model, name));
    ASK(nn_model_parameter_rank(model, name));
    ASK(nn_model_parameter_size(model, name, in->index));
    ASK(nn_model_encoding(model));
    ATTEMPT(nn_model_set_class_names(model, names, in->classes));
    ATTEMPT(nn_model_match_classes(model, in->own->data, OUT(int32_t)));
    ATTEMPT(nn_model_set_threshold(model, in->number));
    ATTEMPT(nn_model_set_multilabel(model, in->number > 0.5));
    ATTEMPT(nn_model_set_frozen(model, in->layer, in->flag));
    ATTEMPT(nn_model_set_rate_multiplier(model, in->layer, in->number));
    ASK(nn_model_rate_multiplier(model, in->layer));
    ATTEMPT(nn_model_blend_parameters(model, in->other->model, in->number));
    ATTEMPT(nn_model_describe(model, OUT(char), nullptr));
    ATTEMPT(nn_model_describe_file(in->flag ? "checkpoint" : "model", OUT(char), nullptr));
    ASK(nn_model_tensor_count(model, in->side));
    ASK(nn_model_tensor_name(model, in->side, in->index));
    ATTEMPT(nn_model_get_parameter(model, name, OUT(float)));
    ATTEMPT(nn_model_set_parameter(model, name, floats, in->values));
    ATTEMPT(nn_model_get_scaling(model, in->side, ROOM(1, double), OUT(double)));
    ATTEMPT(nn_model_set_scaling(model, in->side, doubles, doubles, scaled));
    ATTEMPT(nn_model_get_input_bounds(model, ROOM(1, double), OUT(double)));
    ATTEMPT(nn_model_set_input_bounds(model, doubles, doubles + in->index % 4, in->columns));
    ATTEMPT(nn_model_set_encoding(model, in->encoding));
    ATTEMPT(nn_model_decide(model, floats, in->outputs, &(size_t){0}));
    ATTEMPT(nn_predict(model, in->drawn->inputs, in->rows, in->columns, in->columns, OUT(float)));
}

/* Left to chance alone, a context would seldom get far. */
static void go_part_of_the_way(const turn *in) {
    const example *drawn = in->drawn;
    nn_context *context = in->own->context;
    size_t outputs = drawn->outputs;
    (void)(succeeds(
               nn_forward(context, drawn->inputs, drawn->rows, drawn->columns, drawn->columns)) &&
           !in->flag &&
           succeeds(
               nn_context_set_output_gradient(context, floats, drawn->rows, outputs, outputs)) &&
           in->index && succeeds(nn_backward(context)));
}

static void context_calls(turn *in) {
    handles *own = in->own;
    nn_context *context = own->context;
    const float *inputs = in->drawn->inputs;
    size_t rows = in->rows;
    size_t outputs = in->outputs;
    MAKE(nn_context, own->context, nn_context_create(own->model, in->context, &made));
    MAKE(nn_loss, own->loss, nn_loss_create(in->loss, &made));
    MAKE(nn_optimizer, own->optimizer, nn_optimizer_create(own->model, in->optimizer, &made));
    DESTROY(nn_context, own->context);
    DESTROY(nn_loss, own->loss);
    DESTROY(nn_optimizer, own->optimizer);
    for (int share = 0; share < 8; share++) {
        if (is_its_turn()) {
            go_part_of_the_way(in);
        }
    }
    for (int repeat = 0; repeat < 4; repeat++) { /* few of the contexts have streams */
        ATTEMPT(nn_context_reset_streams(context, in->index, 1));
    }
    ATTEMPT(nn_context_set_lengths(context, counts, rows));
    ATTEMPT(nn_forward(context, inputs, rows, in->columns, in->columns));
    ATTEMPT(nn_context_get_output(context, OUT(float)));
    ATTEMPT(nn_context_get_layer_output(context, in->layer, OUT(float)));
    ATTEMPT(nn_context_set_row_weights(context, floats, rows));
    ATTEMPT(nn_context_set_output_gradient(context, floats, rows, outputs, outputs));
    ATTEMPT(nn_context_set_logit_gradient(context, floats, rows, outputs, outputs));
    ATTEMPT(nn_loss_set_class_weights(own->loss, floats, in->classes));
    ATTEMPT(nn_loss_labels(own->loss, context, labels, rows, NULL));
    ATTEMPT(nn_loss_targets(own->loss, context, floats, rows, outputs, outputs, &(double){0}));
    ATTEMPT(nn_backward(context));
    ATTEMPT(nn_context_get_input_gradient(context, OUT(float)));
    ATTEMPT(nn_context_get_gradient(context, in->parameter, OUT(float)));
    ATTEMPT(nn_context_set_gradient(context, in->parameter, floats, in->values));
    ATTEMPT(nn_context_clear_gradients(context));
    ATTEMPT(nn_context_predict(context, inputs, rows, in->columns, in->columns, OUT(float)));
    ATTEMPT(nn_context_predict_dataset(context, own->data, OUT(double)));
    ATTEMPT(nn_step(own->optimizer, in->flag ? in->other->context : context));
    static char state[1 << 16];
    static size_t state_size;
    ATTEMPT(nn_optimizer_save(own->optimizer, "optimizer"));
    ATTEMPT(nn_optimizer_save_memory(own->optimizer, state, sizeof state, &state_size));
    MAKE(nn_optimizer, own->optimizer,
         nn_optimizer_load(own->model, in->flag ? "model" : "optimizer", &made));
    MAKE(nn_optimizer, own->optimizer,
         nn_optimizer_load_memory(own->model, state, state_size % sizeof state, &made));
    ATTEMPT(nn_optimizer_set(own->optimizer, in->key, in->number));
    ATTEMPT(nn_optimizer_get(own->optimizer, in->key, &(double){0}));
}

static void call_tensors(turn *in) {
    const example *drawn = in->drawn;
    nn_context *context = in->own->context;
    const char *name = in->index == 2 ? in->key : nullptr;
    size_t rank = 1 + nn_model_layer_rank(drawn->model, NN_INPUT_LAYER);
    size_t shape[NN_MAX_TENSOR_RANK] = {in->rows};
    for (size_t axis = 1; axis < rank; axis++) {
        shape[axis] = nn_model_layer_size(drawn->model, NN_INPUT_LAYER, axis - 1);
    }
    shape[1] -= in->number == 0.5; /* only a sequence may be shorter */
    size_t count = in->rows * in->outputs;
    for (int repeat = 0; repeat < 3; repeat++) {
        ATTEMPT(nn_context_set_input(context, name, drawn->inputs, NN_F32, shape, rank,
                                     in->flag ? counts : nullptr));
        ATTEMPT(nn_context_run(context));
    }
    ATTEMPT(nn_context_get_tensor_shape(context, name, OUT(size_t), &rank));
    ATTEMPT(nn_context_get_tensor(context, name, ROOM(0, double), NN_F64, in->capacity));
    ATTEMPT(nn_loss_compute(in->own->loss, context, name, floats, NN_F32, count, in->number,
                            &(double){}));
    ATTEMPT(nn_loss_compute(in->own->loss, context, name, labels, NN_I32,
                            in->rows * drawn->positions, 1, nullptr));
    ATTEMPT(nn_context_set_tensor_gradient(context, name, floats, count));
    ATTEMPT(nn_context_get_tensor_gradient(context, name, OUT(float)));
}

static void training_calls(turn *in) {
    handles *own = in->own;
    nn_trainer *trainer = own->trainer;
    const nn_dataset *validation = in->flag ? in->other->data : NULL;
    const char *options = in->options.of;
    MAKE(nn_trainer, own->trainer,
         nn_trainer_create(own->model, own->data, validation, options, &made));
    MAKE(nn_trainer, own->trainer,
         nn_trainer_load("checkpoint", own->data, validation, NULL, &made));
    MAKE(nn_model, own->model, nn_trainer_share_model(trainer, &made));
    MAKE(nn_metrics, own->metrics, nn_evaluate(own->model, own->data, NULL, &made));
    MAKE(nn_trainer, own->trainer,
         nn_trainer_create_holdout(own->model, own->data, options, &made));
    MAKE(nn_metrics, own->metrics,
         nn_evaluate_cancellable(own->model, own->data, NULL, NULL, NULL, &made));
    MAKE(nn_metrics, own->metrics, nn_trainer_evaluate(trainer, NULL, &made));
    DESTROY(nn_trainer, own->trainer);
    DESTROY(nn_metrics, own->metrics);
    ATTEMPT(nn_fit(own->model, own->data, options));
    ATTEMPT(nn_trainer_run(trainer, in->flag ? cancel_at_step : NULL, &in->index));
    ATTEMPT(nn_trainer_get(trainer, in->key, &(double){0}));
    ATTEMPT(nn_trainer_set(trainer, in->key, in->number));
    ATTEMPT(nn_trainer_get_held_out(trainer, OUT(size_t), NULL));
    ATTEMPT(nn_trainer_save(trainer, "checkpoint"));
    ASK(nn_trainer_stop_reason(trainer));
    ASK(nn_trainer_options(trainer));
    ATTEMPT(nn_trainer_describe_options(trainer, OUT(char), NULL));
    ASK(nn_dataset_needs_holdout(own->data));
    ATTEMPT(nn_metrics_get(own->metrics, in->metric, &(double){0}));
    ATTEMPT(nn_metrics_get_at(own->metrics, in->metric, in->index, &(double){0}));
    ATTEMPT(nn_metrics_get_confusion(own->metrics, OUT(double)));
}

static void call_diagnostics(turn *in) {
    nn_diagnostics *diagnostics = in->own->diagnostics;
    MAKE(nn_diagnostics, in->own->diagnostics, nn_diagnostics_create(&made));
    DESTROY(nn_diagnostics, in->own->diagnostics);
    ATTEMPT(nn_diagnostics_add(diagnostics, in->key, in->encoding, in->index, in->metric));
    ATTEMPT(nn_trainer_get_diagnostics(in->own->trainer, diagnostics));
    ASK(nn_diagnostics_count(diagnostics));
    ASK(nn_diagnostics_code(diagnostics, in->index));
    ASK(nn_diagnostics_column(diagnostics, in->index));
    ASK(nn_diagnostics_row_count(diagnostics, in->index));
    ASK(nn_diagnostics_message(diagnostics, in->index));
}

static void every_call(void *user) {
    turn *in = user;
    uint64_t *state = in->flag ? NULL : &(uint64_t){in->rows};
    data_calls(in);
    model_calls(in);
    context_calls(in);
    call_tensors(in);
    training_calls(in);
    call_diagnostics(in);
    ASK(nn_random_uniform(state));
    ASK(nn_random_below(state, in->layer));
    ATTEMPT(nn_random_order(state, ROOM(0, size_t), in->capacity % 1000));
    ATTEMPT(nn_random_draw(state, floats, in->rows, in->number, &(size_t){0}));
    ATTEMPT(nn_catalog(OUT(char), NULL));
    ASK(nn_build_info(in->flag ? in->key : "blas"));
    ASK(nn_set_last_error(NN_ERROR_DATA, in->key));
    ASK(nn_last_error());
    ASK(nn_version());
    ASK(nn_cores());
}

static handles make_handles(example *drawn) {
    handles made = {dataset_of(drawn), cloned_model(drawn->model)};
    assert_ok(nn_context_create(made.model, "train(max_batch=70)", &made.context));
    assert_ok(nn_loss_create(drawn->labels ? "cross_entropy" : "mse", &made.loss));
    assert_ok(nn_optimizer_create(made.model, NULL, &made.optimizer));
    (void)succeeds(nn_trainer_create(made.model, made.data, NULL, "epochs=2", &made.trainer));
    (void)succeeds(nn_evaluate(made.model, made.data, NULL, &made.metrics));
    return made;
}

static void check_and_destroy(handles *set) {
    if (set->model) {
        nn_model *loaded = reloaded_model(set->model);
        assert_same_model(loaded, set->model);
        nn_model_destroy(loaded);
    }
    nn_dataset_destroy(set->data);
    nn_model_destroy(set->model);
    nn_context_destroy(set->context);
    nn_loss_destroy(set->loss);
    nn_optimizer_destroy(set->optimizer);
    nn_trainer_destroy(set->trainer);
    nn_metrics_destroy(set->metrics);
    nn_diagnostics_destroy(set->diagnostics);
}

static void check_calls(example *drawn) {
    if (drawn->rows * drawn->outputs > MOST_VALUES) { /* the targets would not fit in `floats` */
        return;
    }
    size_t live = allocations()->live;
    blob files[2] = {model_bytes(drawn->model)};
    json_t *tensors = file_header(files[0]);
    json_object_del(tensors, "__metadata__");
    files[1] = with_tensors(files[0], tensors);
    write_file("foreign", files[1].bytes, files[1].size);
    remove("model");
    remove("checkpoint");
    sample source = {drawn->rows, drawn->columns, drawn->inputs};
    handles sets[2];
    for (size_t i = 0; i < COUNT(sets); i++) {
        sets[i] = make_handles(drawn);
    }
    for (size_t i = 0; i < CALLS; i++) {
        size_t first = one_in(drawn, 2);
        turn in = {drawn, &source, files, &sets[first], &sets[!first]};
        draw_sizes(&in);
        draw_words(&in);
        call_any(&drawn->seed, every_call, &in);
    }
    for (size_t i = 0; i < COUNT(sets); i++) {
        check_and_destroy(&sets[i]);
        free(files[i].bytes);
    }
    assert_int_equal(allocations()->live, live);
}

static void any_order_of_calls_does_no_harm(void **state) {
    (void)state;
    for (size_t i = 0; i < MOST_VALUES; i++) {
        floats[i] = (float)(1 + i % 4) / 8;
        doubles[i] = (double)(1 + i % 3);
        labels[i] = (int32_t)(i % 2);
        counts[i] = 1;
        names[i] = &"abcd"[i % 4];
    }
    for_cases(150, check_calls);
    assert_all_called(VERSION_SCRIPT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(any_order_of_calls_does_no_harm, name_failed_case),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
