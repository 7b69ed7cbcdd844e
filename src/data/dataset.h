#ifndef ORI_DATA_DATASET_H
#define ORI_DATA_DATASET_H

#include <math.h>

#include <origann/dataset.h>

#include "data/encoding.h"
#include "data/names.h"
#include "host/communicator.h"

struct nn_dataset {
    ori_references references;
    atomic_size_t trainers; /* while there are any, nothing may change */
    ori_array inputs;       /* `data` is NULL where `fill` gives them */
    nn_fill fill;
    size_t block;
    ori_communicator *communicator;
    void (*release)(void *user);
    void *user;

    uint32_t *lengths;

    int32_t *labels;  /* indexes into `classes` */
    size_t positions; /* labels for each row; where there are several, -1 stands for none */
    ori_names classes;
    bool numeric;      /* the classes are in the order of their numbers, not of their bytes */
    ori_array targets; /* owned; `data` is NULL without targets */
    float *row_weights, *class_weights;
    size_t rank, sizes[ORI_MAX_RANK]; /* of a row */
    char *encoding;
};

/* The rows of all the shards. */
static inline size_t ori_total_rows(const nn_dataset *data) {
    return data->communicator ? data->communicator->rows : data->inputs.rows;
}

nn_status ori_dataset_check_changeable(const nn_dataset *data);

static inline nn_status ori_check_has_targets(const nn_dataset *data) {
    return data->labels || data->targets.data
               ? NN_OK
               : ORI_FAIL(NN_ERROR_STATE, "the data set has no labels or targets");
}

static inline double ori_row_weight(const nn_dataset *data, size_t row) {
    return data->row_weights ? data->row_weights[row] : 1;
}

/* The label that a whole row has, or 0 if it has none. */
static inline size_t ori_row_class(const nn_dataset *data, size_t row) {
    return data->labels && data->positions == 1 ? (size_t)data->labels[row] : 0;
}

/* Checks the caller's lengths, and copies them. */
nn_status ori_copy_lengths(const size_t *lengths, size_t rows, size_t steps, uint32_t *copy);

#endif
