/* k-means: groups of rows, each around a center. Distances are Euclidean, on the data set's inputs
 * as they stand, so give the columns comparable scales first. Both calls run on the calling
 * thread. */
#ifndef ORIGANN_KMEANS_H
#define ORIGANN_KMEANS_H

#include <origann/base.h>

NN_BEGIN_DECLARATIONS

/* Writes groups x nn_dataset_columns() centers. Each of `starts` runs, of which 10 is usual, begins
 * at centers chosen by k-means++ and ends when no row changes its group, or after 300 rounds. The
 * run with the lowest cost wins. The cost is the mean squared distance from a row to its center,
 * and `cost` may be NULL. Rows count by their weights.
 *
 * Fewer different rows than groups is NN_ERROR_DATA. */
NN_API nn_status nn_kmeans_fit(const nn_dataset *data, size_t groups, size_t starts, uint64_t seed,
                               double *centers, size_t capacity, double *cost);

/* Writes the index of the nearest center for each row. `centers` is groups x columns. */
NN_API nn_status nn_kmeans_assign(const nn_dataset *data, const double *centers, size_t groups,
                                  size_t columns, int32_t *labels, size_t capacity);

NN_END_DECLARATIONS

#endif
