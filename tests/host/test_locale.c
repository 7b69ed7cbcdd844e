/* Under a locale with a decimal comma, the same specs parse and the same bytes are saved. */
#include <stdio.h>
#include <string.h>

#include "german.h"
#include "train/kinds.h"

/* Stops half way, saves, loads and finishes, so that numbers are both written and read. */
static void train_to_files(const char *checkpoint, const char *model_path) {
    sample rows = sample_of_classes(1, 24, 3, 3);
    double labels[24];
    for (size_t row = 0; row < 24; row++) {
        labels[row] = 1234.5 * rows.labels[row];
    }
    assert_ok(nn_dataset_set_label_numbers(rows.data, labels, 24));
    nn_trainer *trainer = fresh_trainer(
        "input(3) dense(1200) leaky_relu(0.125) dropout(rate=2.5e-1) dense(3) softmax", rows.data,
        NULL,
        "epochs=3, batch=6, validation=0.25, loss=cross_entropy(label_smoothing=0.05), "
        "optimizer=adamw(lr=1.5e-3, schedule=linear(end=0.1)), progress_every=1");
    size_t step = 4;
    assert_ok(nn_trainer_run(trainer, cancel_at_step, &step));
    assert_ok(nn_trainer_set(trainer, "lr", 0.0025));
    assert_ok(nn_trainer_save(trainer, checkpoint));
    nn_trainer_destroy(trainer);

    assert_ok(nn_trainer_load(checkpoint, rows.data, NULL, NULL, &trainer));
    assert_non_null(strstr(nn_trainer_options(trainer), "validation=0.25"));
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    nn_model *model = model_of(trainer);
    assert_non_null(strstr(nn_model_spec(model), "0.125"));
    assert_string_equal(nn_model_class_name(model, 1), "1234.5");
    assert_ok(nn_model_save(model, model_path));
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    sample_free(&rows);
}

static void the_same_run_saves_the_same_bytes(void **state) {
    (void)state;
    train_to_files("plain.checkpoint", "plain.model");
    enter_german();
    train_to_files("german.checkpoint", "german.model");
    assert_true(same_bytes(file_bytes("german.checkpoint"), file_bytes("plain.checkpoint")));
    assert_true(same_bytes(file_bytes("german.model"), file_bytes("plain.model")));
    assert_string_equal(localeconv()->decimal_point, ",");
}

/* The checkpoint from the middle of a run, and the model at its end. */
static void train_kind(const char *spec, const nn_dataset *data, const char *options,
                       blob files[2]) {
    nn_model *model = resumed_model(spec, data, options, 2);
    files[0] = file_bytes("checkpoint");
    files[1] = model_bytes(model);
    nn_model_destroy(model);
}

static void assert_locale_does_not_matter(const char *spec, const nn_dataset *data,
                                          const char *options) {
    blob plain[2];
    blob german[2];
    enter_german();
    train_kind(spec, data, options, german);
    leave_german(NULL);
    train_kind(spec, data, options, plain);
    assert_true(same_bytes(german[0], plain[0]));
    assert_true(same_bytes(german[1], plain[1]));
}

KIND_TEST(every_layer_saves_the_same_bytes, 8) {
    assert_locale_does_not_matter(spec, made->rows.data, fit_options(0, 4, "epochs=2"));
}

static void every_optimizer_schedule_and_loss_saves_the_same_bytes(void **state) {
    (void)state;
    sample rows = sample_of_numbers(1, 12, 3);
    assert_ok(nn_dataset_set_targets(rows.data, (float[12]){0.25F, 1, 0.5F}, NN_F32, 12, 1, 1));
    for (size_t i = 0; i < OPTIMIZER_KINDS; i++) {
        char rest[96];
        snprintf(rest, sizeof rest, "epochs=4, validation=0.25, loss=%s",
                 loss_kinds[i % LOSS_KINDS]);
        assert_locale_does_not_matter("input(3) dense(4) tanh dense(1) sigmoid", rows.data,
                                      fit_options(i, 4, rest));
    }
    sample_free(&rows);
}

static void a_decimal_comma_is_still_refused(void **state) {
    (void)state;
    enter_german();
    nn_model *model = NULL;
    assert_fails(nn_model_create("input(2) dropout(0,5) dense(1)", 1, &model), NN_ERROR_SPEC, "");
}

static void the_catalog_is_the_same(void **state) {
    (void)state;
    static char texts[2][1 << 17];
    size_t size = 0;
    assert_ok(nn_catalog(texts[0], sizeof texts[0], &size));
    enter_german();
    assert_ok(nn_catalog(texts[1], sizeof texts[1], &size));
    assert_string_equal(texts[1], texts[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_decimal_comma_is_still_refused, leave_german),
        cmocka_unit_test_teardown(the_same_run_saves_the_same_bytes, leave_german),
        model_test(every_layer_saves_the_same_bytes),
        cmocka_unit_test_teardown(every_optimizer_schedule_and_loss_saves_the_same_bytes,
                                  leave_german),
        cmocka_unit_test_teardown(the_catalog_is_the_same, leave_german),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
