/* Joining the shards of several ranks: they exchange their sizes, and merge their classes. */
#include <stdlib.h>
#include <string.h>

#include "data/dataset.h"
#include "host/callback.h"
#include "util/text.h"

enum {
    MAX_RANKS = 1 << 16
};

/* Gives the offset of this rank's `local` items among those of all ranks, and their total. */
static nn_status compute_offsets(ori_communicator *communicator, size_t local, size_t *first,
                                 size_t *total) {
    double *all;
    ORI_TRY(ori_all_gather(communicator, &(double){(double)local}, 1, &all));
    *first = *total = 0;
    for (size_t rank = 0; rank < communicator->ranks; rank++) {
        *first += rank < communicator->rank ? (size_t)all[rank] : 0;
        *total += (size_t)all[rank];
    }
    ori_free(all);
    return NN_OK;
}

static nn_status check_shards_consistent(const nn_dataset *data, ori_communicator *communicator) {
    double *join_counts;
    ORI_TRY(ori_all_gather(communicator, &(double){1}, 1, &join_counts));
    size_t rank = 0;
    while (rank < communicator->ranks && join_counts[rank] == 1) {
        rank++;
    }
    ori_free(join_counts);
    if (rank < communicator->ranks) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "not exactly one process joined as rank %zu", rank);
    }
    ORI_TRY(ori_check_consistency(communicator, (double)data->inputs.columns,
                                  "the columns of their inputs"));
    ORI_TRY(ori_check_consistency(communicator, (double)data->targets.columns,
                                  "the columns of their targets"));
    return ori_check_consistency(communicator,
                                 (double)(4 * data->positions) + 2 * data->classes.given +
                                     (data->labels && data->numeric),
                                 "the form of their labels");
}

/* Every rank's class names, one after another. */
typedef struct gathered_names {
    size_t first, count; /* where this rank's start, and how many there are in all */
    char *text;
    const char **names;
    double *numbers;
    int32_t *classes;
} gathered_names;

static nn_status gather_names(const ori_names *local, ori_communicator *communicator,
                              gathered_names *all) {
    size_t bytes = 0;
    for (size_t i = 0; i < local->count; i++) {
        bytes += strlen(local->names[i]) + 1;
    }
    size_t offset;
    ORI_TRY(compute_offsets(communicator, local->count, &all->first, &all->count));
    ORI_TRY(compute_offsets(communicator, bytes, &offset, &bytes));
    ORI_TRY(ORI_NEW(all->text, bytes));
    for (size_t i = 0; i < local->count; i++) {
        offset = (size_t)(stpcpy(all->text + offset, local->names[i]) + 1 - all->text);
    }
    ORI_TRY(ori_all_reduce_bytes(communicator, all->text, bytes));
    ORI_TRY(ORI_NEW(all->names, all->count));
    ORI_TRY(ORI_NEW(all->numbers, all->count));
    const char *name = all->text;
    for (size_t i = 0; i < all->count; i++, name += strlen(name) + 1) {
        const char *end;
        all->names[i] = name;
        all->numbers[i] = ori_read_number(name, &end);
    }
    return ORI_NEW(all->classes, all->count);
}

static nn_status merge_classes(nn_dataset *data, ori_communicator *communicator) {
    if (!data->classes.given) {
        double count = (double)data->classes.count;
        ORI_TRY(ori_all_reduce_extrema(communicator, &count, 1, true));
        return ori_names_numbered((size_t)count, &data->classes);
    }
    gathered_names all = {};
    nn_status status = gather_names(&data->classes, communicator, &all);
    if (!status) {
        status = data->numeric
                     ? ori_names_of_numbers(all.numbers, all.count, all.classes, &data->classes)
                     : ori_names_of_texts(all.names, all.count, all.classes, &data->classes);
    }
    for (size_t row = 0; !status && row < data->inputs.rows; row++) {
        data->labels[row] = all.classes[all.first + (size_t)data->labels[row]];
    }
    ori_free(all.text);
    ori_free((void *)all.names);
    ori_free(all.numbers);
    ori_free(all.classes);
    return status;
}

static nn_status join_shards(nn_dataset *data, ori_communicator *communicator) {
    ORI_TRY(check_shards_consistent(data, communicator));
    ORI_TRY(compute_offsets(communicator, data->inputs.rows, &communicator->first,
                            &communicator->rows));
    if (communicator->rows > UINT32_MAX) {
        return ORI_FAIL(NN_ERROR_LIMIT, "the shards' %zu rows are past the limit of %u",
                        communicator->rows, UINT32_MAX);
    }
    return data->labels ? merge_classes(data, communicator) : NN_OK;
}

nn_status nn_dataset_join(nn_dataset *data, size_t rank, size_t ranks, nn_sum sum, void *user) {
    ORI_CALLING_SCOPE;
    ORI_TRY(ori_dataset_check_changeable(data));
    ORI_REQUIRE(sum);
    if (rank >= ranks || ranks > MAX_RANKS) {
        return ORI_FAIL(ranks > MAX_RANKS ? NN_ERROR_LIMIT : NN_ERROR_ARGUMENT,
                        "there is no rank %zu of %zu; a team has up to %d ranks, from 0", rank,
                        ranks, MAX_RANKS);
    }
    if (data->communicator || data->class_weights) {
        return ORI_FAIL(NN_ERROR_STATE, "%s",
                        data->communicator
                            ? "the data set has joined a team already"
                            : "set class weights after joining, when the classes are known");
    }
    ori_communicator *communicator;
    ORI_TRY(ORI_NEW(communicator, 1));
    *communicator = (ori_communicator){rank, ranks, sum, user};
    nn_status status = join_shards(data, communicator);
    if (status) {
        ori_free(communicator);
    } else {
        data->communicator = communicator;
    }
    return status;
}
