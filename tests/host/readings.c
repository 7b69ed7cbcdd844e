#include "readings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <png.h>
#include <zlib.h>

#include <origann/read.h>
#include <origann/table.h>
#include <origann/vocabulary.h>

/* Makes the call unless an earlier one has failed. */
#define THEN(call) status = status ? status : (call)

enum {
    ROWS = 4,
    MOST_VALUES = 256
};

static void write_plain_and_gzipped(const char *path, const void *bytes, size_t size) {
    char name[32];
    snprintf(name, sizeof name, "%s.gz", path);
    write_file(path, bytes, size);
    gzFile file = gzopen(name, "wb");
    assert_int_equal(gzwrite(file, bytes, (unsigned)size), size);
    assert_int_equal(gzclose(file), Z_OK);
}

#define WRITE_TEXT(path, text) write_plain_and_gzipped(path, text, sizeof(text) - 1)

static void write_npy(const char *path, const char *header, const void *values, size_t size) {
    char bytes[256] = "\x93NUMPY\1";
    int length = snprintf(bytes + 10, sizeof bytes - 10, "{%s}\n", header);
    bytes[8] = (char)length;
    memcpy(bytes + 10 + length, values, size);
    write_plain_and_gzipped(path, bytes, 10 + (size_t)length + size);
}

static void write_png(const char *path, png_uint_32 format) {
    png_image image = {.version = PNG_IMAGE_VERSION, .width = 2, .height = 2, .format = format};
    assert_true(png_image_write_to_file(&image, path, 0, "sixteen of pixel", 0, NULL));
}

int write_files_to_read(void **state) {
    if (enter_scratch_folder(state) || mkdir("images", 0700) || mkdir("images/Zebra", 0700) ||
        mkdir("images/ant", 0700)) {
        return -1;
    }
    WRITE_TEXT("points.csv", "size,town,day,price,kind,weight\n"
                             "1234.5,\"K\xc3\xb6ln, Ost\",2020-01-13,0.5,cat,1\n"
                             "2.5e-1,Bonn,2021-02-01 10:30,1.25,dog,2.5\n"
                             "NA,ULM,2022-04-03,7.75,cat,1\n"
                             "-8.125,ulm,,3.5,dog,0.5\n");
    WRITE_TEXT("commas.csv", "size;town;day;price;kind;weight\r\n"
                             "1.234,5;K\xf6ln;13.01.2020;0,5;cat;1\r\n"
                             "0,25;Bonn;01.02.2021;1,25;dog;2,5\r\n"
                             ";Ulm;03.04.2022;7,75;cat;1\r\n"
                             "-8,125;Ulm;;3,5;dog;0,5\r\n");
    WRITE_TEXT("inputs.idx", "\0\0\x08\3\0\0\0\4\0\0\0\1\0\0\0\2"
                             "abcdefgh");
    write_npy("inputs.npy", "'descr':'<f8','fortran_order':False,'shape':(4,2)",
              (double[]){0.1, -2.5, 1e300, 4, 5, 6, 7, 8.25}, 8 * sizeof(double));
    write_npy("fortran.npy", "'descr':'<i2','fortran_order':True,'shape':(4,2)",
              (int16_t[]){1, -2, 3, 4, 5, 6, 7, 800}, 8 * sizeof(int16_t));
    write_npy("numbers.npy", "'descr':'<f4','fortran_order':False,'shape':(4,)",
              (float[]){0.5F, 1234.5F, 0.5F, -1}, 4 * sizeof(float));
    write_npy("names.npy", "'descr':'<U1','fortran_order':False,'shape':(4,)",
              (uint32_t[]){'a', 0xe4, 'B', 'a'}, 4 * sizeof(uint32_t));
    write_png("images/Zebra/grey.png", PNG_FORMAT_GRAY);
    write_png("images/ant/colour.png", PNG_FORMAT_RGBA);
    write_png("images/ant/Deep.PNG", PNG_FORMAT_LINEAR_Y);
    return 0;
}

static void add_bytes(uint32_t *checksum, const void *bytes, size_t size) {
    *checksum = (uint32_t)crc32(*checksum, bytes, (uInt)size);
}

static void add_text(uint32_t *checksum, const char *text) {
    add_bytes(checksum, text ? text : "", text ? strlen(text) : 0);
}

/* Destroys the data set that a call with this status made. */
static nn_status add_data(nn_status status, nn_dataset *data, uint32_t *checksum) {
    double values[2][MOST_VALUES] = {0};
    int32_t labels[MOST_VALUES] = {0};
    size_t rows = nn_dataset_rows(data);
    THEN(nn_dataset_get_inputs(data, 0, rows, values[0], MOST_VALUES));
    if (nn_dataset_targets(data)) {
        THEN(nn_dataset_get_targets(data, 0, rows, values[1], MOST_VALUES));
    }
    if (nn_dataset_classes(data)) {
        THEN(nn_dataset_get_labels(data, 0, rows, labels, MOST_VALUES));
    }
    add_bytes(checksum, values, sizeof values);
    add_bytes(checksum, labels, sizeof labels);
    for (size_t i = 0; i < nn_dataset_classes(data); i++) {
        add_text(checksum, nn_dataset_class_name(data, i));
    }
    nn_dataset_destroy(data);
    return status;
}

static nn_status as_inputs(const char *path, uint32_t *checksum) {
    nn_dataset *data = NULL;
    nn_status status = nn_dataset_read(path, NULL, NN_GOAL_AUTO, &data);
    return add_data(status, data, checksum);
}

static nn_status as_labels(const char *path, uint32_t *checksum) {
    nn_dataset *data = NULL;
    nn_status status = nn_dataset_read("inputs.idx", path, NN_GOAL_CLASSIFY, &data);
    return add_data(status, data, checksum);
}

static nn_status as_share(const char *path, uint32_t *checksum) {
    nn_dataset *data = NULL;
    nn_status status = nn_dataset_map(path, 0, 2, &data);
    THEN(nn_dataset_read_labels(data, "numbers.npy", NN_GOAL_REGRESS, 0, 2));
    return add_data(status, data, checksum);
}

static nn_status as_images(const char *path, uint32_t *checksum) {
    nn_dataset *data = NULL;
    nn_status status = nn_dataset_read_images((const char *[]){path, path}, 2, &data);
    return add_data(status, data, checksum);
}

static nn_status add_fields(const nn_table *table, uint32_t *checksum) {
    nn_status status = NN_OK;
    size_t columns = nn_table_columns(table);
    for (size_t i = 0; i < nn_table_rows(table) * columns; i++) {
        char field[64] = "";
        THEN(nn_table_get_text(table, i / columns, i % columns, field, sizeof field, NULL));
        add_text(checksum, field);
    }
    return status;
}

static nn_status add_encoded(const nn_encoder *encoder, const nn_table *table, uint32_t *checksum) {
    size_t counts[3][16] = {0};
    nn_dataset *data = NULL;
    add_text(checksum, nn_encoder_encoding(encoder));
    for (size_t i = 0; i < nn_encoder_columns(encoder); i++) {
        add_text(checksum, nn_encoder_column_summary(encoder, i));
    }
    nn_status status = nn_encoder_count_unusual(encoder, table, counts[0], counts[1], 16);
    THEN(nn_encoder_get_kept_rows(encoder, table, counts[2], 16, NULL));
    add_bytes(checksum, counts, sizeof counts);
    THEN(nn_encoder_encode(encoder, table, NN_ENCODE_WITH_TARGETS, &data));
    return add_data(status, data, checksum);
}

/* Learns and encodes in every way, and destroys the table that a call with this status made. */
static nn_status add_table(nn_status status, nn_table *table, uint32_t *checksum) {
    nn_encoder *encoders[2] = {NULL};
    nn_table *selected = NULL;
    nn_dataset *data = NULL;
    size_t column = 0;
    THEN(add_fields(table, checksum));
    THEN(nn_table_find(table, "PRICE", &column));
    THEN(nn_encoder_create(&encoders[0]));
    THEN(nn_encoder_set(encoders[0], "task", "regress"));
    THEN(nn_encoder_set_role(encoders[0], "price", "target"));
    THEN(nn_encoder_set_role(encoders[0], "kind", "ignore"));
    THEN(nn_encoder_set_role(encoders[0], "weight", "weight"));
    THEN(nn_encoder_learn(encoders[0], table));
    THEN(add_encoded(encoders[0], table, checksum));
    THEN(nn_encoder_retarget(encoders[0], table, (const char *[]){"kind"}, 1, NULL, &encoders[1]));
    THEN(nn_table_select(table, (size_t[]){3, 1, 0}, 3, &selected));
    THEN(nn_encoder_consume(encoders[1], selected, NN_ENCODE_WITH_TARGETS, &data));
    nn_encoder_destroy(encoders[0]);
    nn_encoder_destroy(encoders[1]);
    nn_table_destroy(table);
    return add_data(status, data, checksum);
}

static nn_status as_table(const char *path, uint32_t *checksum) {
    nn_table *table = NULL;
    nn_status status = nn_table_read(path, &table);
    return add_table(status, table, checksum);
}

static nn_status in_chunks(const char *path, uint32_t *checksum) {
    nn_reader *reader = NULL;
    nn_status status = nn_reader_create(path, &reader);
    for (bool more = true; more;) {
        nn_table *table = NULL;
        THEN(nn_reader_read(reader, 3, &table));
        THEN(add_fields(table, checksum));
        more = table;
        nn_table_destroy(table);
    }
    nn_reader_destroy(reader);
    return status;
}

static nn_status in_latin(const char *path, uint32_t *checksum) {
    nn_reader *reader = NULL;
    nn_table *table = NULL;
    nn_status status = nn_reader_create(path, &reader);
    THEN(nn_reader_set(reader, "encoding", "ISO-8859-1"));
    THEN(nn_reader_read(reader, 0, &table));
    nn_reader_destroy(reader);
    return add_table(status, table, checksum);
}

static nn_status from_memory(const char *path, uint32_t *checksum) {
    (void)path;
    const double numbers[] = {1234.5, 0.25, 1e-7, 3};
    nn_table *table = NULL;
    nn_status status = nn_table_create(ROWS, &table);
    THEN(nn_table_set(table, "decimal", "point"));
    THEN(nn_table_add_numbers(table, "price", numbers, ROWS, 1));
    THEN(nn_table_add_numbers(table, "weight", numbers, ROWS, 1));
    THEN(nn_table_add_numbers(table, "kind", (double[]){1, 2, 1, 2}, ROWS, 1));
    THEN(nn_table_add_text(table, NULL, (const char *[]){"1.5", NULL, "2e3", "-0.25"}, ROWS));
    THEN(nn_table_add_text(table, "town", (const char *[]){"Ulm", "ULM", "Bonn", "NA"}, ROWS));
    return add_table(status, table, checksum);
}

static nn_status as_tokens(const char *path, uint32_t *checksum) {
    (void)path;
    const char *texts[] = {"Stra\xc3\x9f\x65 is 1.5 km", "\xc3\x84rger, STRASSE"};
    nn_vocabulary *vocabularies[2] = {NULL};
    nn_model *model = NULL;
    nn_dataset *data = NULL;
    nn_status status = nn_vocabulary_learn(texts, 2, NN_UNIT_WORDS, 1, 9, &vocabularies[0]);
    THEN(nn_model_create("input(9) dense(1)", 1, &model));
    THEN(nn_model_set_encoding(model, nn_vocabulary_encoding(vocabularies[0])));
    THEN(nn_vocabulary_from_model(model, &vocabularies[1]));
    THEN(nn_vocabulary_encode(vocabularies[1], texts, 2, NN_LABELS_NEXT_TOKENS, &data));
    add_text(checksum, nn_model_encoding(model));
    nn_vocabulary_destroy(vocabularies[0]);
    nn_vocabulary_destroy(vocabularies[1]);
    nn_model_destroy(model);
    return add_data(status, data, checksum);
}

const reading readings[] = {
    {"inputs.idx", as_inputs},
    {"inputs.idx.gz", as_inputs},
    {"inputs.idx", as_share},
    {"inputs.idx.gz", as_share},
    {"inputs.npy", as_inputs},
    {"inputs.npy.gz", as_inputs},
    {"inputs.npy", as_share},
    {"inputs.npy.gz", as_share},
    {"fortran.npy", as_inputs},
    {"fortran.npy", as_share},
    {"numbers.npy", as_labels},
    {"names.npy", as_labels},
    {"names.npy.gz", as_labels},
    {"images/Zebra/grey.png", as_inputs},
    {"images/ant/colour.png", as_images},
    {"images/ant/Deep.PNG", as_images},
    {"images", as_inputs},
    {"points.csv", as_table},
    {"points.csv.gz", as_table},
    {"points.csv", in_chunks},
    {"points.csv.gz", in_chunks},
    {"commas.csv", in_latin},
    {"commas.csv.gz", in_latin},
    {"numbers.npy.gz", as_share},
    {"", from_memory},
    {"", as_tokens},
};
