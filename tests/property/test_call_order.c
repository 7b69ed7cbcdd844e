/* Calls in a random order. Each succeeds or says why not, and none leaves a trace in a context
 * that a fresh one would lack. */
#include "draw.h"

#include <math.h>
#include <stdlib.h>

#include "train/kinds.h"

enum {
    CALLS = 80,
    ROOM = 1 << 20
};

typedef struct trial {
    example *drawn;
    nn_context *context;
    nn_optimizer *optimizer;
    nn_loss *loss;
    nn_trainer *trainer;
    size_t rows; /* that the calls take */
} trial;

static float room[ROOM], other_room[ROOM];

static size_t draw_index(trial *in, size_t count) {
    return random_size(&in->drawn->seed, 0, count ? count - 1 : 0);
}

static const char *draw_parameter(trial *in, size_t *count) {
    const nn_model *model = in->drawn->model;
    const char *name = nn_model_parameter_name(model, draw_index(in, nn_model_parameters(model)));
    *count = nn_model_parameter_values(model, name);
    for (size_t i = 0; i < *count && i < ROOM; i++) {
        room[i] = (float)random_between(&in->drawn->seed, 0, 0.2);
    }
    return name;
}

static nn_status make_context(const trial *in, const nn_model *model, const char *kind,
                              nn_context **context) {
    text spec = {""};
    add_text(&spec, "%s(max_batch=%zu, threads=2)", kind, in->drawn->rows);
    return nn_context_create(model, spec.of, context);
}

static nn_status set_lengths(const trial *in, nn_context *context) {
    return in->drawn->steps ? nn_context_set_lengths(context, in->drawn->lengths, in->rows) : NN_OK;
}

static nn_status forward(const trial *in, nn_context *context) {
    const example *drawn = in->drawn;
    nn_status status = set_lengths(in, context);
    return status ? status
                  : nn_forward(context, drawn->inputs, in->rows, drawn->columns, drawn->columns);
}

static nn_status compare(const trial *in, nn_context *context) {
    const example *drawn = in->drawn;
    return drawn->labels ? nn_loss_labels(in->loss, context, drawn->labels, in->rows, NULL)
                         : nn_loss_targets(in->loss, context, drawn->targets, in->rows,
                                           drawn->outputs, drawn->outputs, NULL);
}

static nn_status learn(const trial *in, nn_context *context) {
    nn_status status = forward(in, context);
    status = status ? status : compare(in, context);
    return status ? status : nn_backward(context);
}

static nn_status predict(const trial *in, nn_context *context, float *outputs) {
    const example *drawn = in->drawn;
    nn_status status = set_lengths(in, context);
    return status ? status
                  : nn_context_predict(context, drawn->inputs, in->rows, drawn->columns,
                                       drawn->columns, outputs, ROOM);
}

static nn_status forward_bad_value(trial *in) {
    float *value = &in->drawn->inputs[draw_index(in, in->rows * in->drawn->columns)];
    float kept = *value;
    *value = one_in(in->drawn, 2) ? NAN : 3e38F;
    nn_status status = forward(in, in->context);
    *value = kept;
    return status;
}

static nn_status stream(trial *in) {
    const example *drawn = in->drawn;
    size_t columns = drawn->columns / nn_model_layer_size(drawn->model, NN_INPUT_LAYER, 0);
    nn_context *context;
    nn_status status = make_context(in, drawn->model, "stream", &context);
    for (int step = 0; !status && step < 3; step++) {
        status = nn_context_predict(context, drawn->inputs, 1 + draw_index(in, drawn->rows),
                                    columns, drawn->columns, room, ROOM);
    }
    nn_context_destroy(context);
    return status;
}

static int cancel_at_times(nn_trainer *trainer, nn_event event, void *user) {
    (void)trainer;
    (void)event;
    return one_in(user, 3);
}

static nn_status replace_trainer(trial *in) {
    nn_dataset *data = dataset_of(in->drawn);
    text options = draw_fit_options(in->drawn);
    nn_trainer_destroy(in->trainer);
    nn_status status = nn_trainer_create(in->drawn->model, data, NULL, options.of, &in->trainer);
    nn_dataset_destroy(data);
    return status;
}

static nn_status take_front(trial *in, size_t layers) {
    const example *drawn = in->drawn;
    nn_model *front;
    nn_status status = nn_model_take(drawn->model, layers, NULL, 1, &front);
    status = status ? status
                    : nn_predict(front, drawn->inputs, in->rows, drawn->columns, drawn->columns,
                                 room, ROOM);
    nn_model_destroy(front);
    return status;
}

static nn_status call_on_parameter(trial *in) {
    size_t count;
    const char *name = draw_parameter(in, &count);
    switch (draw_index(in, 3)) {
    case 0:
        return nn_model_set_parameter(in->drawn->model, name, room, count);
    case 1:
        return nn_context_set_gradient(in->context, name, room, count);
    default:
        return nn_context_get_gradient(in->context, name, room, ROOM);
    }
}

static nn_status call(trial *in) {
    example *drawn = in->drawn;
    nn_context *context = in->context;
    size_t layer = draw_index(in, nn_model_layers(drawn->model));
    switch (draw_index(in, 24)) {
    case 0:
        in->rows = 1 + draw_index(in, drawn->rows);
        return forward(in, context);
    case 1:
        return forward(in, context);
    case 2:
    case 3:
        return compare(in, context);
    case 4:
    case 5:
        return nn_backward(context);
    case 6:
    case 7:
        return nn_step(in->optimizer, context);
    case 8:
        return nn_context_get_input_gradient(context, room, ROOM);
    case 9:
        return nn_context_get_layer_output(context, layer, room, ROOM);
    case 10:
        return nn_context_get_output(context, room, ROOM);
    case 11:
        return nn_context_set_output_gradient(context, drawn->targets, in->rows, drawn->outputs,
                                              drawn->outputs);
    case 12:
        return nn_context_clear_gradients(context);
    case 13:
        return nn_model_set_frozen(drawn->model, layer, one_in(drawn, 3));
    case 14:
    case 15:
        return call_on_parameter(in);
    case 16:
        return predict(in, context, room);
    case 17:
        return forward_bad_value(in);
    case 18:
        return one_in(drawn, 2) ? stream(in) : take_front(in, layer + 1);
    case 19:
        return one_in(drawn, 2) ? replace_trainer(in)
                                : nn_trainer_run(in->trainer, cancel_at_times, drawn);
    default:
        return learn(in, context);
    }
}

static void assert_same_gradients(const trial *in, nn_context *fresh) {
    const nn_model *model = in->drawn->model;
    nn_status status = learn(in, fresh);
    assert_ok(nn_context_clear_gradients(in->context));
    assert_int_equal(learn(in, in->context), status);
    for (size_t i = 0; !status && i < nn_model_parameters(model); i++) {
        const char *name = nn_model_parameter_name(model, i);
        assert_ok(nn_context_get_gradient(in->context, name, room, ROOM));
        assert_ok(nn_context_get_gradient(fresh, name, other_room, ROOM));
        for (size_t k = 0; k < nn_model_parameter_values(model, name); k++) {
            assert_close(room[k], other_room[k], 0);
        }
    }
}

static void assert_like_fresh(const trial *in) {
    const example *drawn = in->drawn;
    nn_model *clone;
    nn_context *fresh;
    assert_ok(nn_model_clone(drawn->model, &clone));
    assert_ok(make_context(in, clone, "train", &fresh));
    if (!is_noisy(drawn->spec.of)) { /* noise follows from a context's count of passes */
        assert_same_gradients(in, fresh);
    }
    nn_status status = predict(in, fresh, other_room);
    assert_int_equal(predict(in, in->context, room), status);
    for (size_t i = 0; !status && i < in->rows * drawn->outputs; i++) {
        assert_true(i % drawn->outputs >= meant_outputs(drawn) || room[i] == other_room[i]);
    }
    nn_context_destroy(fresh);
    nn_model_destroy(clone);
}

static void check_calls(example *drawn) {
    const char *optimizer = optimizer_kinds[random_size(&drawn->seed, 0, STEPPING_OPTIMIZERS - 1)];
    trial in = {drawn, .rows = drawn->rows};
    assert_ok(make_context(&in, drawn->model, "train", &in.context));
    assert_ok(nn_optimizer_create(drawn->model, optimizer, &in.optimizer));
    assert_ok(nn_loss_create(drawn->labels ? "cross_entropy" : "mse", &in.loss));
    for (size_t i = 1; i <= CALLS; i++) {
        (void)succeeds(call(&in));
        if (i % 20 == 0) {
            assert_like_fresh(&in);
        }
    }
    nn_optimizer_destroy(in.optimizer);
    nn_trainer_destroy(in.trainer);
    nn_loss_destroy(in.loss);
    nn_context_destroy(in.context);
}

static void a_context_that_saw_any_calls_computes_as_a_fresh_one(void **state) {
    (void)state;
    for_cases(200, check_calls);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_context_that_saw_any_calls_computes_as_a_fresh_one,
                                  name_failed_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
