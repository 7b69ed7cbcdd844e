/* The processes that run the command together. `origann` is linked with ranks_single.c, and
 * `origann-mpi` with ranks_mpi.c. Rank 0 prints and writes. */
#ifndef ORIGANN_CLI_RANKS_H
#define ORIGANN_CLI_RANKS_H

#include "output.h"

typedef struct ranks {
    size_t rank;
    size_t count;
    size_t threads; /* this rank's part of its machine's cores, or 0 for all */
} ranks;

void ori_ranks_begin(void);
ranks ori_get_ranks(void);

/* Every rank calls this last, also after a failure. Returns the exit status of the whole job. */
int ori_ranks_end(int exit_status);

/* Keeps the latest error message, so that rank 0 can log those of the other ranks. */
void ori_ranks_record_error(const char *message);

/* Every rank calls the next three. This one fails on all ranks if `status` is a failure on any. */
nn_status ori_ranks_reduce_status(nn_status status);

/* Joins the shards, and counts their rows. */
nn_status ori_ranks_join(nn_dataset *data, size_t *total_row_count);

/* Replaces a list of this shard's rows by those of all ranks, with the rows numbered through the
 * shards. */
nn_status ori_ranks_gather_rows(const nn_dataset *data, size_t **rows, size_t *count);

#endif
