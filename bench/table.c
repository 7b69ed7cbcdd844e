/* Reads a table, learns its encoding and encodes it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <origann/table.h>

#include "bench.h"

/* getrusage would include the peak of the process that started this one. */
static double peak_bytes(void) {
    FILE *status = fopen("/proc/self/status", "re");
    char line[256];
    double kibibytes = 0;
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, "VmHWM:", 6) == 0) {
            kibibytes = strtod(line + 6, NULL);
        }
    }
    if (status) {
        fclose(status);
    }
    return 1024 * kibibytes;
}

void run_table(char **words) {
    nn_reader *reader = NULL;
    nn_table *table = NULL;
    nn_encoder *encoder = NULL;
    nn_dataset *data = NULL;

    double start = seconds_now();
    must(nn_reader_create(words[0], &reader));
    must(nn_reader_set(reader, "threads", words[2]));
    must(nn_reader_read(reader, 0, &table));
    nn_reader_destroy(reader);
    double read = seconds_now();
    must(nn_encoder_create(&encoder));
    must(nn_encoder_set_role(encoder, words[1], "target"));
    must(nn_encoder_learn(encoder, table));
    double learnt = seconds_now();
    must(nn_encoder_consume(encoder, table, NN_ENCODE_WITH_TARGETS, &data));
    double end = seconds_now();

    printf("{\"seconds\": %.6g, \"reading\": %.6g, \"learning\": %.6g, \"encoding\": %.6g, "
           "\"rows\": %zu, \"inputs\": %zu, \"peak_bytes\": %.0f}\n",
           end - start, read - start, learnt - read, end - learnt, nn_dataset_rows(data),
           nn_dataset_columns(data), peak_bytes());
    nn_dataset_destroy(data);
    nn_encoder_destroy(encoder);
}
