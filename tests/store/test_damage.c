/* Damage is noticed, and the sizes that a file declares are not believed. */
#include <stdlib.h>
#include <string.h>

#include "data/allocations.h"
#include "safetensors.h"
#include "train/kinds.h"

#define MODEL "input(2) dense(3) relu dense(2) softmax"

/* Each has a layer with 65536 x 65536 weights or values, or a multiple of that. */
static const char *const TOO_LARGE[] = {
    "input(65536) dense(65536)",
    "input(1x65536) conv1d(65536, kernel=1)",
    "input(3x3x65536) conv2d(65536)",
    "input(1) embedding(65536, count=65536)",
    "input(65536x65536) positions",
    "input(1x1) lstm(65536)",
    "input(1x1) gru(65536)",
    "input(1x65536) attention",
    "input(65536x1) dot",
    "input(65536) residual(dense(65536))",
    "input(65536) parallel(identity, dense(65536))",
};

static sample rows;
static blob model_file;
static blob checkpoint_file;

static int save_both_files(void **state) {
    if (enter_scratch_folder(state) != 0) {
        return -1;
    }
    rows = sample_of_classes(1, 16, 2, 2);
    nn_trainer *trainer = fresh_trainer(MODEL, rows.data, NULL,
                                        "epochs=3, batch=4, validation=0.25, progress_every=1");
    size_t step = 4;
    assert_ok(nn_trainer_run(trainer, cancel_at_step, &step));
    assert_ok(nn_trainer_save(trainer, "file"));
    checkpoint_file = file_bytes("file");
    nn_model *model = model_of(trainer);
    model_file = model_bytes(model);
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    return 0;
}

static int free_both_files(void **state) {
    free(model_file.bytes);
    free(checkpoint_file.bytes);
    sample_free(&rows);
    return leave_scratch_folder(state);
}

/* The copy ends with its last byte, so that a sanitizer sees any read past it. */
static nn_status load_from_memory(const char *bytes, size_t size) {
    char *copy = malloc(size ? size : 1);
    if (!copy) {
        abort();
    }
    memcpy(copy, bytes, size);
    nn_model *model = NULL;
    nn_status status = nn_model_load_memory(copy, size, &model);
    assert_true((status == NN_OK) == (model != NULL));
    nn_model_destroy(model);
    free(copy);
    return status;
}

static void assert_refused(const char *bytes, size_t size) {
    assert_fails(load_from_memory(bytes, size), NN_ERROR_FORMAT, "");
    write_file("file", bytes, size);
    nn_model *model = NULL;
    nn_trainer *trainer = NULL;
    assert_fails(nn_model_load("file", &model), NN_ERROR_FORMAT, "");
    assert_fails(nn_trainer_load("file", rows.data, NULL, NULL, &trainer), NN_ERROR_FORMAT, "");
}

static void a_file_of_any_other_length_is_refused(void **state) {
    (void)state;
    const blob files[] = {model_file, checkpoint_file};
    for (size_t i = 0; i < COUNT(files); i++) {
        assert_ok(load_from_memory(files[i].bytes, files[i].size));
        for (size_t size = 0; size < files[i].size; size++) {
            assert_refused(files[i].bytes, size);
        }
        assert_refused(files[i].bytes, files[i].size + 1);
    }
}

static void a_file_with_any_byte_changed_is_refused(void **state) {
    (void)state;
    const blob files[] = {model_file, checkpoint_file};
    for (size_t i = 0; i < COUNT(files); i++) {
        unsigned char *bytes = (unsigned char *)files[i].bytes;
        for (size_t place = 0; place < files[i].size; place++) {
            for (unsigned bit = 1; bit < 256; bit *= 2) {
                bytes[place] ^= bit;
                nn_status status = load_from_memory(files[i].bytes, files[i].size);
                bytes[place] ^= bit;
                assert_fails(status, NN_ERROR_FORMAT, "");
            }
            bytes[place]++;
            assert_refused(files[i].bytes, files[i].size);
            bytes[place]--;
        }
    }
}

/* Frees the file. */
static void assert_any_damage_is_noticed(blob file) {
    unsigned char *bytes = (unsigned char *)file.bytes;
    assert_ok(load_from_memory(file.bytes, file.size));
    for (size_t place = 0; place < file.size; place++) {
        assert_fails(load_from_memory(file.bytes, place), NN_ERROR_FORMAT, "");
        bytes[place] ^= 1U << place % 8;
        assert_fails(load_from_memory(file.bytes, file.size), NN_ERROR_FORMAT, "");
        bytes[place] ^= 1U << place % 8;
    }
    free(file.bytes);
}

static blob checkpoint_with(const char *spec, const nn_dataset *data, size_t optimizer) {
    nn_trainer *trainer =
        fresh_trainer(spec, data, NULL, fit_options(optimizer, 4, "epochs=4, validation=0.25"));
    assert_ok(nn_trainer_run(trainer, cancel_at_step, &(size_t){3}));
    assert_ok(nn_trainer_save(trainer, "file"));
    nn_trainer_destroy(trainer);
    return file_bytes("file");
}

KIND_TEST(damage_is_noticed_with_every_layer, 8) {
    nn_model *model = fitted_model(spec, made->rows.data, "epochs=1");
    assert_any_damage_is_noticed(model_bytes(model));
    nn_model_destroy(model);
}

static void damage_is_noticed_with_every_optimizer(void **state) {
    (void)state;
    for (size_t i = 0; i < OPTIMIZER_KINDS; i++) {
        assert_any_damage_is_noticed(checkpoint_with(MODEL, rows.data, i));
    }
}

static void a_missing_file_is_named(void **state) {
    (void)state;
    nn_model *model = NULL;
    assert_fails(nn_model_load("absent", &model), NN_ERROR_IO, "absent");
    assert_fails(nn_model_load(".", &model), NN_ERROR_IO, "");
}

/* Frees the file. */
static void assert_refused_at_once(blob file) {
    allocations()->largest = 0;
    nn_status status = load_from_memory(file.bytes, file.size);
    assert_true(status == NN_ERROR_FORMAT || status == NN_ERROR_LIMIT);
    assert_in_range(allocations()->largest, 0, 1 << 20);
    free(file.bytes);
}

static blob with_spec(const char *spec) {
    json_t *header = file_header(model_file);
    json_t *stored = json_object_get(json_object_get(header, "__metadata__"), "origann.spec");
    assert_int_equal(json_string_set(stored, spec), 0);
    return with_header(model_file, header);
}

static void a_huge_layer_in_a_tiny_file_is_refused_at_once(void **state) {
    (void)state;
    blob honest = with_spec(MODEL);
    assert_ok(load_from_memory(honest.bytes, honest.size));
    free(honest.bytes);
    assert_refused_at_once(with_spec("input(65536) dense(65536) relu dense(2) softmax"));
    assert_refused_at_once(with_spec("input(30000) dense(30000) relu dense(2) softmax"));
    assert_refused_at_once(with_spec("input(16777216) dense(3) relu dense(2) softmax"));
    assert_refused_at_once(with_spec("input(4294967298) dense(3) relu dense(2) softmax"));
    for (size_t i = 0; i < COUNT(TOO_LARGE); i++) {
        assert_refused_at_once(with_spec(TOO_LARGE[i]));
    }
}

static void a_huge_layer_that_is_asked_for_is_refused_at_once(void **state) {
    (void)state;
    nn_model *model = NULL;
    allocations()->largest = 0;
    for (size_t i = 0; i < COUNT(TOO_LARGE); i++) {
        assert_fails(nn_model_create(TOO_LARGE[i], 1, &model), NN_ERROR_LIMIT, "");
    }
    assert_in_range(allocations()->largest, 0, 1 << 20);
}

static void a_tensor_that_lies_about_its_size_is_refused_at_once(void **state) {
    (void)state;
    const char *lies[][2] = {
        {"shape", "[65536, 65536]"},
        {"shape", "[4294967296, 4294967296]"},
        {"shape", "[4611686018427387907, 2]"},
        {"shape", "[-3, -2]"},
        {"shape", "[2, 3]"},
        {"data_offsets", "[0, 17179869184]"},
        {"data_offsets", "[9223372036854775783, 9223372036854775807]"},
        {"data_offsets", "[-24, 0]"},
        {"data_offsets", "[24, 0]"},
    };
    for (size_t i = 0; i < COUNT(lies); i++) {
        json_t *header = file_header(model_file);
        assert_int_equal(json_object_set_new(json_object_get(header, "0.weight"), lies[i][0],
                                             json_loads(lies[i][1], 0, NULL)),
                         0);
        assert_refused_at_once(with_header(model_file, header));
    }
}

/* Frees the checkpoint. */
static void assert_nan_is_refused(blob checkpoint, const nn_dataset *data) {
    json_t *header = file_header(checkpoint);
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(header, name, entry) {
        const char *type = json_string_value(json_object_get(entry, "dtype"));
        if (!type || type[0] != 'F') {
            continue;
        }
        blob file = with_header(checkpoint, json_incref(header));
        blob tensor = tensor_bytes(file, entry);
        memset(tensor.bytes, 0xff, tensor.size);
        reseal(file);
        write_file("file", file.bytes, file.size);
        free(file.bytes);
        nn_trainer *trainer = NULL;
        if (nn_trainer_load("file", data, NULL, NULL, &trainer) == NN_OK) {
            fail_msg("NaN in %s was accepted", name);
        }
    }
    json_decref(header);
    free(checkpoint.bytes);
}

KIND_TEST(nan_in_any_layers_tensor_is_refused_under_a_right_checksum, 8) {
    assert_nan_is_refused(checkpoint_with(spec, made->rows.data, 1), made->rows.data);
}

static void nan_in_any_optimizers_tensor_is_refused_under_a_right_checksum(void **state) {
    (void)state;
    for (size_t i = 0; i < OPTIMIZER_KINDS; i++) {
        assert_nan_is_refused(checkpoint_with(MODEL, rows.data, i), rows.data);
    }
}

/* A checksum stops accidents only. Such a file may load, but then it must run without harm. */
static void a_checkpoint_with_other_digits_and_a_right_checksum_does_no_harm(void **state) {
    (void)state;
    for (size_t place = 8; place < data_start(checkpoint_file); place++) {
        char digit = checkpoint_file.bytes[place];
        for (const char *other = "09-"; *other && digit >= '0' && digit <= '9'; other++) {
            checkpoint_file.bytes[place] = *other;
            reseal(checkpoint_file);
            write_file("file", checkpoint_file.bytes, checkpoint_file.size);
            checkpoint_file.bytes[place] = digit;
            reseal(checkpoint_file);
            nn_trainer *trainer = NULL;
            if (nn_trainer_load("file", rows.data, NULL, NULL, &trainer) == NN_OK) {
                nn_trainer_run(trainer, NULL, NULL);
                nn_model *model = model_of(trainer);
                assert_finite_weights(model);
                nn_model_destroy(model);
                nn_trainer_destroy(trainer);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_of_any_other_length_is_refused),
        cmocka_unit_test(a_file_with_any_byte_changed_is_refused),
        model_test(damage_is_noticed_with_every_layer),
        cmocka_unit_test(damage_is_noticed_with_every_optimizer),
        cmocka_unit_test(a_missing_file_is_named),
        cmocka_unit_test(a_huge_layer_in_a_tiny_file_is_refused_at_once),
        cmocka_unit_test(a_huge_layer_that_is_asked_for_is_refused_at_once),
        cmocka_unit_test(a_tensor_that_lies_about_its_size_is_refused_at_once),
        model_test(nan_in_any_layers_tensor_is_refused_under_a_right_checksum),
        cmocka_unit_test(nan_in_any_optimizers_tensor_is_refused_under_a_right_checksum),
        cmocka_unit_test(a_checkpoint_with_other_digits_and_a_right_checksum_does_no_harm),
    };
    return cmocka_run_group_tests(tests, save_both_files, free_both_files);
}
