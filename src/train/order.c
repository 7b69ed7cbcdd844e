/* Which rows train and which validate, and the order of each epoch. All follow from the seeds. */
#include <stdlib.h>

#include "train/trainer.h"
#include "util/random.h"

static uint64_t get_rng_key(const nn_trainer *trainer, ori_purpose purpose) {
    return ori_random_branch(ori_random_branch(trainer->model->seed, purpose),
                             ori_trainer_get_option(trainer, ORI_FIT_SEED));
}

enum {
    MIXED_BLOCKS = 256
};

/* Lists, in rising order, the rows from `first` up to `end` that are not held out. */
static uint32_t *list_rows(const ori_row_order *row_order, size_t first, size_t end,
                           uint32_t *order) {
    size_t validation_index = 0;
    for (size_t high = row_order->validation_count; validation_index < high;) {
        size_t middle = (validation_index + high) / 2;
        if (row_order->validation_indices[middle] < first) {
            validation_index = middle + 1;
        } else {
            high = middle;
        }
    }
    for (size_t row = first; row < end; row++) {
        if (validation_index < row_order->validation_count &&
            row_order->validation_indices[validation_index] == row) {
            validation_index++;
        } else {
            *order++ = (uint32_t)row;
        }
    }
    return order;
}

/* Makes a selection this rank's part of a list of all ranks' rows. */
static void select_local_rows(const ori_communicator *communicator, const uint32_t *list,
                              size_t count, ori_selection *local) {
    local->rows = local->before = local->after = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = list[i] - communicator->first;
        if (row < local->data->inputs.rows) {
            local->order[local->rows++] = (uint32_t)row;
        } else {
            ++*(list[i] < communicator->first ? &local->before : &local->after);
        }
    }
}

size_t ori_trainer_count_local_rows(const nn_trainer *trainer, size_t first, size_t count) {
    const ori_communicator *communicator = trainer->data->communicator;
    size_t local = communicator ? 0 : count;
    for (size_t i = first; communicator && i < first + count; i++) {
        local += trainer->row_order.order[i] - communicator->first < trainer->data->inputs.rows;
    }
    return local;
}

static int compare_rows(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Turns each class's count of rows into its quota of `requested`. A class keeps a row to train on.
 */
static void set_quotas(size_t *counts, size_t classes, size_t rows, size_t requested) {
    size_t seen = 0;
    size_t assigned = 0;
    for (size_t i = 0; rows && i < classes; i++) {
        seen += counts[i];
        size_t quota = (requested * seen + rows / 2) / rows - assigned;
        counts[i] = counts[i] ? ori_min(quota, counts[i] - 1) : 0;
        assigned += counts[i];
    }
}

/* `classes` has the class of every rank's rows. It is NULL for a single process. */
static size_t get_row_class(const nn_dataset *data, const float *classes, size_t row) {
    return classes ? (size_t)classes[row] : ori_row_class(data, row);
}

static nn_status choose_validation_rows(nn_trainer *trainer, double fraction,
                                        const float *global_classes) {
    const nn_dataset *data = trainer->data;
    ori_row_order *row_order = &trainer->row_order;
    size_t rows = ori_total_rows(data);
    size_t classes = ori_max(1, data->classes.count);
    size_t requested = ori_max(1, (size_t)round(fraction * (double)rows));
    size_t *quotas;
    ORI_TRY(ORI_NEW(row_order->validation_indices, requested + ORI_LOOKAHEAD));
    ORI_TRY(ORI_NEW(quotas, classes));
    for (size_t row = 0; row < rows; row++) {
        quotas[get_row_class(data, global_classes, row)]++;
    }
    set_quotas(quotas, classes, rows, requested);

    list_rows(row_order, 0, rows, row_order->order);
    ori_shuffle(row_order->order, rows, get_rng_key(trainer, ORI_FOR_SPLIT));
    for (size_t i = 0; i < rows; i++) {
        size_t *quota = &quotas[get_row_class(data, global_classes, row_order->order[i])];
        if (*quota) {
            --*quota;
            row_order->validation_indices[row_order->validation_count++] = row_order->order[i];
        }
    }
    ori_free(quotas);
    qsort(row_order->validation_indices, row_order->validation_count,
          sizeof *row_order->validation_indices, compare_rows);
    return row_order->validation_count
               ? NN_OK
               : ORI_FAIL(NN_ERROR_DATA, "%zu rows are too few to hold any out; use validation=0",
                          rows);
}

static nn_status choose_global_validation_rows(nn_trainer *trainer, double fraction) {
    const nn_dataset *data = trainer->data;
    float *classes = nullptr;
    if (data->communicator && data->labels) {
        ORI_TRY(ORI_NEW(classes, data->communicator->rows));
        for (size_t row = 0; row < data->inputs.rows; row++) {
            classes[data->communicator->first + row] = (float)ori_row_class(data, row);
        }
    }
    nn_status status =
        classes ? ori_all_reduce(data->communicator, classes, NN_F32, data->communicator->rows)
                : NN_OK;
    status = status ? status : choose_validation_rows(trainer, fraction, classes);
    ori_free(classes);
    return status;
}

static nn_status select_rows(const nn_dataset *data, uint32_t *list, size_t count,
                             ori_selection *local) {
    if (!data->communicator) {
        *local = (ori_selection){data, list, count};
        return NN_OK;
    }
    ORI_TRY(ORI_NEW(local->order, ori_min(count, data->inputs.rows) + ORI_LOOKAHEAD));
    select_local_rows(data->communicator, list, count, local);
    return NN_OK;
}

nn_status ori_trainer_split_rows(nn_trainer *trainer) {
    const nn_dataset *data = trainer->data;
    ori_row_order *row_order = &trainer->row_order;
    size_t rows = ori_total_rows(data);
    double fraction = trainer->options.values[ORI_FIT_VALIDATION];
    ORI_TRY(ORI_NEW(row_order->order, rows + ORI_LOOKAHEAD));
    ORI_TRY(data->block ? ORI_NEW(row_order->blocks, ori_divide_round_up(rows, data->block))
                        : NN_OK);
    ORI_TRY(fraction > 0 ? choose_global_validation_rows(trainer, fraction) : NN_OK);
    trainer->training_rows =
        (size_t)(list_rows(row_order, 0, rows, row_order->order) - row_order->order);
    trainer->validation_rows = trainer->validation_data ? ori_total_rows(trainer->validation_data)
                                                        : row_order->validation_count;
    ORI_TRY(fraction > 0 ? select_rows(data, row_order->validation_indices,
                                       row_order->validation_count, &trainer->validation.rows)
                         : NN_OK);
    return select_rows(data, row_order->order, trainer->training_rows, &trainer->training.rows);
}

void ori_trainer_clear_row_order(nn_trainer *trainer) {
    if (trainer->data->communicator) {
        ori_free(trainer->training.rows.order);
        ori_free(trainer->validation.rows.order);
    }
    ori_free(trainer->row_order.order);
    ori_free(trainer->row_order.validation_indices);
    ori_free(trainer->row_order.blocks);
}

/* Puts the blocks in a new order, and then mixes the rows of each run of them. */
static void shuffle_blocks(const ori_row_order *row_order, size_t rows, size_t block,
                           uint64_t rng_key) {
    size_t blocks = ori_divide_round_up(rows, block);
    size_t runs = ori_divide_round_up(blocks, MIXED_BLOCKS);
    list_rows(&(ori_row_order){}, 0, blocks, row_order->blocks);
    ori_shuffle(row_order->blocks, blocks, rng_key);
    uint32_t *end = row_order->order;
    for (size_t run = 0; run < runs; run++) {
        uint32_t *start = end;
        for (size_t i = blocks * run / runs; i < blocks * (run + 1) / runs; i++) {
            size_t first = row_order->blocks[i] * block;
            end = list_rows(row_order, first, first + ori_min(block, rows - first), end);
        }
        ori_shuffle(start, (size_t)(end - start), ori_random_branch(rng_key, run));
    }
}

void ori_trainer_shuffle_rows(nn_trainer *trainer) {
    const nn_dataset *data = trainer->data;
    const ori_row_order *row_order = &trainer->row_order;
    size_t rows = trainer->training_rows;
    if (!ori_trainer_get_option(trainer, ORI_FIT_SHUFFLE) ||
        ori_count_step_rows(&trainer->options, rows) == rows) {
        return;
    }
    uint64_t rng_key =
        ori_random_branch(get_rng_key(trainer, ORI_FOR_SHUFFLE), trainer->state.first_step);
    rng_key = ori_random_branch(rng_key, trainer->state.epoch);
    if (data->block) {
        shuffle_blocks(row_order, ori_total_rows(data), data->block, rng_key);
    } else {
        list_rows(row_order, 0, ori_total_rows(data), row_order->order);
        ori_shuffle(row_order->order, rows, rng_key);
    }
    if (data->communicator) {
        select_local_rows(data->communicator, row_order->order, rows, &trainer->training.rows);
    }
}

nn_status nn_trainer_get_held_out(const nn_trainer *trainer, size_t *rows, size_t capacity,
                                  size_t *count) {
    ORI_REQUIRE(trainer);
    count = count ? count : &(size_t){0};
    const ori_selection *held_out = &trainer->validation.rows;
    size_t found = held_out->order ? held_out->rows : 0;
    ORI_TRY(rows ? ori_check_capacity(rows, capacity, found, 1) : NN_OK);
    for (size_t i = 0; rows && i < found; i++) {
        rows[i] = held_out->order[i];
    }
    *count = found;
    return NN_OK;
}
