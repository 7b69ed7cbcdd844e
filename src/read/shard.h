/* One of several runs of rows into which a file is divided. */
#ifndef ORIGANN_READ_SHARD_H
#define ORIGANN_READ_SHARD_H

#include "failure.h"

typedef struct ori_shard {
    size_t first, rows;
} ori_shard;

static inline nn_status ori_check_shard(size_t share, size_t shares, const char *call) {
    return shares > 0 && share < shares
               ? NN_OK
               : ORI_FAIL_IN(NN_ERROR_ARGUMENT, call,
                             "there is no share %zu of %zu; they count from 0", share, shares);
}

/* The first shares have one row more, if the rows do not divide evenly. */
static inline ori_shard ori_get_shard(size_t rows, size_t share, size_t shares) {
    size_t extra = rows % shares;
    return (ori_shard){rows / shares * share + (share < extra ? share : extra),
                       rows / shares + (share < extra)};
}

#endif
