/* An encoding in a model, and prediction from raw records. */
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tables.h"

static const char training[] = "size;town;day;who;y\n"
                               "1.234,5;Köln;13/01/2020;a;cat\n"
                               "0,25;Bonn;01/02/2021;b;dog\n"
                               ";Ulm;03/04/2022 10:30;c;cat\n";
#define ROLES PAIRS("y", "target", "who", "id")
#define NAMES PAIRS("who", "day", "town", "size")
#define VALUES PAIRS("b", "01/02/2021", "bonn", "0.25")

/* Predicts the second row from the table, and then from a record with a rebuilt encoder. */
static nn_status predict_both_ways(const char *path, float outputs[2][2], nn_model **model) {
    nn_table *table = NULL;
    nn_encoder *encoder = NULL;
    nn_encoder *rebuilt = NULL;
    nn_dataset *data = NULL;
    double wide[32] = {0};
    float inputs[32];
    nn_status status = nn_table_read(path, &table);
    status = status ? status : learn(table, ROLES, &encoder);
    status = status ? status : nn_encoder_encode(encoder, table, NN_ENCODE_WITH_TARGETS, &data);
    status = status ? status : nn_model_create_for(data, "dense softmax", 1, model);
    status = status ? status : nn_model_set_encoding(*model, nn_encoder_encoding(encoder));
    status = status ? status : nn_dataset_get_inputs(data, 1, 1, wide, COUNT(wide));
    for (size_t i = 0; i < COUNT(wide); i++) {
        inputs[i] = (float)wide[i];
    }
    size_t width = nn_encoder_inputs(encoder);
    status = status ? status : nn_predict(*model, inputs, 1, width, width, outputs[0], 2);
    status = status ? status : nn_encoder_from_model(*model, &rebuilt);
    status = status ? status : nn_predict_record(*model, rebuilt, NAMES, VALUES, 4, outputs[1], 2);
    nn_dataset_destroy(data);
    nn_encoder_destroy(rebuilt);
    nn_encoder_destroy(encoder);
    nn_table_destroy(table);
    return status;
}

static nn_model *make_model(void) {
    nn_model *model = NULL;
    float outputs[2][2] = {0};
    assert_ok(predict_both_ways(path_of(training), outputs, &model));
    assert_memory_equal(outputs[0], outputs[1], sizeof outputs[0]);
    return model;
}

static void a_record_follows_the_habits_of_the_training_file(void **state) {
    (void)state;
    nn_model *model = make_model();
    nn_encoder *encoder = NULL;
    assert_ok(nn_encoder_from_model(model, &encoder));
    float grouped[32] = {0};
    float plain[32] = {0};
    assert_ok(nn_encoder_encode_record(encoder, NAMES, PAIRS("b", "02/03/2021", "", "1.200"), 4,
                                       grouped, 32));
    assert_ok(nn_encoder_encode_record(encoder, NAMES, PAIRS("b", "2021-03-02", "", "1200"), 4,
                                       plain, 32));
    assert_memory_equal(grouped, plain, sizeof plain);
    assert_fails(nn_encoder_encode_record(encoder, NAMES, VALUES, 3, plain, 32), NN_ERROR_DATA,
                 "no column \"size\"");
    assert_fails(nn_encoder_encode_record(encoder, NAMES, VALUES, 4, plain, 2), NN_ERROR_ARGUMENT,
                 "room");
    nn_encoder_destroy(encoder);
    encoder = encoder_of("x\n1\n2\n", NULL);
    assert_fails(nn_predict_record(model, encoder, NAMES, VALUES, 4, plain, 2), NN_ERROR_DATA,
                 "own");
    nn_encoder_destroy(encoder);
    nn_model_destroy(model);
}

static void any_locale_gives_the_same_encoding(void **state) {
    (void)state;
    nn_model *usual = make_model();
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
        nn_model_destroy(usual);
        print_message("the locale de_DE.UTF-8 is not installed\n");
        skip();
        return;
    }
    nn_model *german = make_model();
    setlocale(LC_ALL, "C");
    assert_string_equal(nn_model_encoding(usual), nn_model_encoding(german));
    nn_model_destroy(usual);
    nn_model_destroy(german);
}

/* A change may leave a valid encoding, but it must never lead outside the inputs. */
static void a_damaged_encoding_is_refused_or_harmless(void **state) {
    (void)state;
    nn_model *model = make_model();
    char *text = strdup(nn_model_encoding(model));
    size_t width = nn_model_inputs(model);
    float *inputs = calloc(width, sizeof *inputs);
    for (size_t at = 0; text[at]; at++) {
        char kept = text[at];
        for (size_t i = 0; i < 3; i++) {
            nn_encoder *encoder = NULL;
            text[at] = "\0009x"[i];
            if (nn_model_set_encoding(model, text) != NN_OK) {
                continue;
            }
            nn_status status = nn_encoder_from_model(model, &encoder);
            assert_true(status == NN_ERROR_FORMAT || (status == NN_OK && i > 0));
            nn_encoder_encode_record(encoder, NAMES, VALUES, 4, inputs, width);
            nn_encoder_destroy(encoder);
        }
        text[at] = kept;
    }
    nn_encoder *encoder = NULL;
    assert_ok(nn_model_set_encoding(model, NULL));
    assert_fails(nn_encoder_from_model(model, &encoder), NN_ERROR_STATE, "not trained on a table");
    free(inputs);
    free(text);
    nn_model_destroy(model);
}

static void out_of_memory_is_a_status(void **state) {
    (void)state;
    const char *path = path_of(training);
    nn_status status = NN_ERROR_MEMORY;
    for (long allowed = 0; status; allowed++) {
        nn_model *model = NULL;
        float outputs[2][2];
        allocations_before_failure = allowed;
        status = predict_both_ways(path, outputs, &model);
        long left = allocations_before_failure;
        allocations_before_failure = -1;
        assert_int_equal(status, left < 0 ? NN_ERROR_MEMORY : NN_OK);
        nn_model_destroy(model);
    }
}

typedef struct job {
    const nn_model *model;
    const nn_encoder *encoder;
    float outputs[2];
    nn_status status;
} job;

static void *predict_often(void *argument) {
    job *own = argument;
    for (int i = 0; !own->status && i < 100; i++) {
        own->status =
            nn_predict_record(own->model, own->encoder, NAMES, VALUES, 4, own->outputs, 2);
    }
    return NULL;
}

static void threads_share_an_encoder(void **state) {
    (void)state;
    nn_model *model = make_model();
    nn_encoder *encoder = NULL;
    assert_ok(nn_encoder_from_model(model, &encoder));
    job serial = {model, encoder};
    job jobs[] = {serial, serial, serial, serial};
    pthread_t threads[COUNT(jobs)];
    predict_often(&serial);
    for (size_t i = 0; i < COUNT(jobs); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, predict_often, &jobs[i]), 0);
    }
    for (size_t i = 0; i < COUNT(jobs); i++) {
        pthread_join(threads[i], NULL);
        assert_ok(jobs[i].status);
        assert_memory_equal(jobs[i].outputs, serial.outputs, sizeof serial.outputs);
    }
    nn_encoder_destroy(encoder);
    nn_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_follows_the_habits_of_the_training_file),
        cmocka_unit_test(any_locale_gives_the_same_encoding),
        cmocka_unit_test(a_damaged_encoding_is_refused_or_harmless),
        cmocka_unit_test(out_of_memory_is_a_status),
        cmocka_unit_test(threads_share_an_encoder),
    };
    return cmocka_run_group_tests(tests, NULL, remove_samples);
}
