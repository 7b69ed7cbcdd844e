/* A sound file with something of a later release in it is refused, and the message says so. */
#include <stdlib.h>

#include "store/safetensors.h"

#define NEWER "newer origann"

static int set_up(void **state) {
    static sample rows;
    rows = sample_of_classes(1, 12, 3, 3);
    *state = &rows;
    return enter_scratch_folder(state);
}

static int tear_down(void **state) {
    sample_free(*state);
    return leave_scratch_folder(state);
}

static blob checkpoint_of(const sample *rows) {
    nn_trainer *trainer =
        fresh_trainer("input(3) dense(3) softmax", rows->data, NULL, "optimizer=adam");
    assert_ok(nn_trainer_save(trainer, "file"));
    nn_trainer_destroy(trainer);
    return file_bytes("file");
}

static void write_and_free(blob file) {
    write_file("file", file.bytes, file.size);
    free(file.bytes);
}

static void write_with_metadata(const sample *rows, const char *key, const char *value) {
    blob file = checkpoint_of(rows);
    json_t *header = file_header(file);
    json_object_set_new(json_object_get(header, "__metadata__"), key, json_string(value));
    write_and_free(with_header(file, header));
    free(file.bytes);
}

static void write_with_tensor(const sample *rows, const char *name) {
    blob file = checkpoint_of(rows);
    json_t *header = file_header(file);
    json_object_set_new(
        header, name, json_pack("{sss[i]s[ii]}", "dtype", "F32", "shape", 0, "data_offsets", 0, 0));
    write_and_free(with_header(file, header));
    free(file.bytes);
}

static nn_status load(void) {
    nn_model *model = NULL;
    nn_status status = nn_model_load("file", &model);
    nn_model_destroy(model);
    return status;
}

static nn_status resume(const sample *rows) {
    nn_trainer *trainer = NULL;
    nn_status status = nn_trainer_load("file", rows->data, NULL, NULL, &trainer);
    nn_trainer_destroy(trainer);
    return status;
}

static void a_model_of_a_later_release_asks_for_a_newer_origann(void **state) {
    static const char *const later[][2] = {
        {"origann.format", "3"},
        {"origann.spec", "input(3) dense(3) unheard_of"},
        {"origann.spec", "input(3) dense(3, unheard_of=2) softmax"},
        {"origann.spec", "input(3) dense(3, init=unheard_of) softmax"},
        {"origann.settled", "4"},
        {"origann.frozen", "20"},
        {"origann.unheard_of", "1"},
    };
    for (size_t i = 0; i < COUNT(later); i++) {
        write_with_metadata(*state, later[i][0], later[i][1]);
        assert_fails(load(), NN_ERROR_FORMAT, NEWER);
        assert_fails(resume(*state), NN_ERROR_FORMAT, NEWER);
    }
    write_with_tensor(*state, "0.unheard_of");
    assert_fails(load(), NN_ERROR_FORMAT, NEWER);
}

static void a_checkpoint_of_a_later_release_gives_its_model_but_does_not_resume(void **state) {
    static const char *const later[] = {"optimizer=unheard_of", "optimizer=adam, unheard_of=1"};
    for (size_t i = 0; i < COUNT(later); i++) {
        write_with_metadata(*state, "origann.trainer", later[i]);
        assert_ok(load());
        assert_fails(resume(*state), NN_ERROR_FORMAT, NEWER);
    }
    write_with_tensor(*state, "trainer.unheard_of");
    assert_ok(load());
    assert_fails(resume(*state), NN_ERROR_FORMAT, NEWER);
}

static void metadata_without_our_prefix_is_passed_over(void **state) {
    write_with_metadata(*state, "author", "anyone");
    assert_ok(load());
    assert_ok(resume(*state));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_of_a_later_release_asks_for_a_newer_origann),
        cmocka_unit_test(a_checkpoint_of_a_later_release_gives_its_model_but_does_not_resume),
        cmocka_unit_test(metadata_without_our_prefix_is_passed_over),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
