#include <origann/dataset.h>

#include "ranks.h"

void ori_ranks_begin(void) {}

ranks ori_get_ranks(void) {
    return (ranks){.count = 1};
}

int ori_ranks_end(int exit_status) {
    return exit_status;
}

void ori_ranks_record_error(const char *) {}

nn_status ori_ranks_reduce_status(nn_status status) {
    return status;
}

nn_status ori_ranks_join(nn_dataset *data, size_t *total_row_count) {
    *total_row_count = nn_dataset_rows(data);
    return NN_OK;
}

nn_status ori_ranks_gather_rows(const nn_dataset *, size_t **, size_t *) {
    return NN_OK;
}
