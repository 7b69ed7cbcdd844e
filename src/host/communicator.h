/* The ranks that train together. Every function takes NULL for a process on its local. */
#ifndef ORI_HOST_COMMUNICATOR_H
#define ORI_HOST_COMMUNICATOR_H

#include <origann/team.h>

#include "util/memory.h"

typedef struct ori_communicator {
    size_t rank, ranks;
    nn_sum sum;
    void *user;
    size_t first, rows; /* where this share starts among the rows of all, and their number */
    int failure;        /* the first that `sum` returned; it is not called again */
} ori_communicator;

/* Fails if this sum or an earlier one did, so a caller with no way to fail may leave it to the
 * next. */
nn_status ori_all_reduce(ori_communicator *communicator, void *values, nn_type type, size_t count);

/* Makes `*all` a new list of every rank's `count` values, in the order of the ranks. */
nn_status ori_all_gather(ori_communicator *communicator, const double *local, size_t count,
                         double **all);

/* Raises each value to the largest that any rank has or, unless `largest`, lowers it likewise. */
nn_status ori_all_reduce_extrema(ori_communicator *communicator, double *values, size_t count,
                                 bool largest);

/* Fails, saying that `what` differs, unless every rank has the same value. */
nn_status ori_check_consistency(ori_communicator *communicator, double value, const char *what);

/* Gives every rank the bytes that any has set. Each byte is zero on all ranks but one. */
nn_status ori_all_reduce_bytes(ori_communicator *communicator, char *bytes, size_t count);

#endif
