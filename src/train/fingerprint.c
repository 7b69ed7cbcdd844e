/* A checksum of a trainer's data, by which a checkpoint refuses other data. */
#include <zlib.h>

#include "train/trainer.h"
#include "util/random.h"

enum {
    FINGERPRINT_BYTES = 1 << 28 /* of inputs; more are sampled */
};

static uLong add_words(uLong sum, const void *words, size_t first, size_t count) {
    return words ? crc32_z(sum, (const Bytef *)words + 4 * first, 4 * count) : sum;
}

static uLong add_row(uLong sum, const ori_array *array, size_t row) {
    return array->data ? crc32_z(sum, ori_array_row(array, row),
                                 array->columns * ori_type_size(array->type))
                       : sum;
}

typedef struct checksum_job {
    const nn_dataset *data;
    uint32_t sum;
} checksum_job;

/* Each row's checksum covers its number, and they are added, so any sharding gives the same sum. */
static nn_status add_rows(void *argument, const ori_source *source, size_t rows) {
    checksum_job *job = argument;
    const nn_dataset *data = job->data;
    for (size_t i = 0; i < rows; i++) {
        size_t row = ori_source_number(source, i);
        uLong sum = add_words(
            0, &(uint32_t){(uint32_t)(row + (data->communicator ? data->communicator->first : 0))},
            0, 1);
        sum = add_row(add_row(sum, source->array, ori_source_row(source, i)), &data->targets, row);
        sum = add_words(sum, data->labels, row * data->positions, data->positions);
        sum = add_words(add_words(sum, data->lengths, row, 1), data->row_weights, row, 1);
        job->sum += (uint32_t)ori_random_branch(sum, 0);
    }
    return NN_OK;
}

static nn_status add_dataset(const nn_dataset *data, uLong *fingerprint) {
    size_t total = ori_total_rows(data);
    ori_selection all = ori_select_all(data);
    ori_selection sample = all;
    size_t max_rows = ori_divide_round_up(FINGERPRINT_BYTES,
                                          data->inputs.columns * ori_type_size(data->inputs.type));
    ORI_TRY(total > max_rows ? ori_selection_sample(&all, max_rows, &sample) : NN_OK);
    checksum_job job = {data};
    nn_status status = ori_visit_rows(&sample, add_rows, &job);
    ori_free(sample.order);
    double sum = job.sum;
    ORI_TRY(status ? status : ori_all_reduce(data->communicator, &sum, NN_F64, 1));
    const uint32_t words[] = {(uint32_t)(uint64_t)sum, (uint32_t)total, (uint32_t)data->block};
    *fingerprint = add_words(add_words(*fingerprint, words, 0, ORI_COUNT(words)),
                             data->class_weights, 0, data->classes.count);
    return NN_OK;
}

nn_status ori_trainer_compute_fingerprint(nn_trainer *trainer) {
    if (trainer->fingerprint == 0) {
        uLong sum = 0;
        ORI_TRY(add_dataset(trainer->data, &sum));
        ORI_TRY(trainer->validation_data ? add_dataset(trainer->validation_data, &sum) : NN_OK);
        trainer->fingerprint = 1 + (uint64_t)sum;
    }
    return NN_OK;
}
