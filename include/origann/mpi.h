/* Training across the processes of an MPI job. This call is in a library of its own, origann-mpi,
 * and team.h states the rules that the ranks then follow. */
#ifndef ORIGANN_MPI_H
#define ORIGANN_MPI_H

#include <mpi.h>

#include <origann/team.h>

NN_BEGIN_DECLARATIONS

/* nn_dataset_join, with the rank, the size and the sums of `communicator`, which must last as long
 * as the data set. The host initialises MPI, with MPI_THREAD_FUNNELED or more: only the thread that
 * calls the library calls MPI. After a failure on one rank, end the others with MPI_Abort. */
NN_API nn_status nn_dataset_join_mpi(nn_dataset *data, MPI_Comm communicator);

NN_END_DECLARATIONS

#endif
