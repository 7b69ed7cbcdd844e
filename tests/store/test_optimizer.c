/* A loop of one's own goes on from a saved optimizer with the same bits. */
#include <stdlib.h>

#include "data/fixtures.h"

#define SPEC "input(5) dense(20) relu dropout(0.2) batch_norm dense(3) softmax"

static void take_steps(const loop *handles, const sample *rows, size_t first, size_t end) {
    for (size_t step = first; step < end; step++) {
        assert_ok(loop_step(handles, rows, step * 8, 8));
    }
}

static void a_loaded_optimizer_takes_the_same_steps(void **) {
    const char *const specs[] = {"sgd(momentum=0.9)", "rmsprop(momentum=0.5)", "adagrad", "adam",
                                 "adamw(lr=1e-7, schedule=cosine(steps=10, warmup=2))"};
    sample rows = sample_of_classes(1, 80, 5, 3);
    for (size_t i = 0; i < COUNT(specs); i++) {
        nn_model *expected = fresh_model(SPEC);
        loop unbroken = loop_create(expected, "train", specs[i]);
        take_steps(&unbroken, &rows, 0, 5);
        nn_model *model = reloaded_model(expected);
        assert_ok(nn_optimizer_save(unbroken.optimizer, "optimizer"));
        take_steps(&unbroken, &rows, 5, 10);

        loop resumed = loop_create(model, "train", "sgd");
        nn_optimizer_destroy(resumed.optimizer);
        assert_ok(nn_optimizer_load(model, "optimizer", &resumed.optimizer));
        take_steps(&resumed, &rows, 5, 10);
        assert_same_model(model, expected);
        loop_destroy(&resumed);
        loop_destroy(&unbroken);
        nn_model_destroy(model);
        nn_model_destroy(expected);
    }
    sample_free(&rows);
}

static void a_file_of_another_model_or_kind_is_refused(void **) {
    nn_model *model = fresh_model(SPEC);
    nn_model *other = fresh_model("input(5) dense(21) relu dropout batch_norm dense(3) softmax");
    nn_optimizer *optimizer;
    assert_ok(nn_optimizer_create(model, "adam", &optimizer));
    assert_ok(nn_optimizer_save(optimizer, "optimizer"));
    assert_ok(nn_model_save(model, "model"));
    nn_optimizer_destroy(optimizer);
    assert_fails(nn_optimizer_load(other, "optimizer", &optimizer), NN_ERROR_FORMAT, "0.weight");
    assert_fails(nn_optimizer_load(model, "model", &optimizer), NN_ERROR_FORMAT, "not the file");
    blob file = file_bytes("optimizer");
    file.bytes[file.size - 1] ^= 1;
    assert_fails(nn_optimizer_load_memory(model, file.bytes, file.size, &optimizer),
                 NN_ERROR_FORMAT, "checksum");
    assert_null(optimizer);
    free(file.bytes);
    nn_model_destroy(other);
    assert_fails(nn_model_load("optimizer", &other), NN_ERROR_FORMAT, "file of an optimizer");
    nn_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_optimizer_takes_the_same_steps),
        cmocka_unit_test(a_file_of_another_model_or_kind_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
