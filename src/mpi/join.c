#include <origann/mpi.h>

enum {
    MOST_VALUES = 1 << 27 /* in one call: MPI counts them, and at times their bytes, in an int */
};

/* The communicator travels as its Fortran number, so that nothing is left to free. */
static int sum(void *values, nn_type type, size_t count, void *user) {
    MPI_Comm communicator = MPI_Comm_f2c((MPI_Fint)(intptr_t)user);
    size_t size = type == NN_F32 ? sizeof(float) : sizeof(double);
    int failure = MPI_SUCCESS;
    for (size_t done = 0; failure == MPI_SUCCESS && done < count; done += MOST_VALUES) {
        int part = count - done < MOST_VALUES ? (int)(count - done) : MOST_VALUES;
        failure = MPI_Allreduce(MPI_IN_PLACE, (char *)values + done * size, part,
                                type == NN_F32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, communicator);
    }
    return failure;
}

nn_status nn_dataset_join_mpi(nn_dataset *data, MPI_Comm communicator) {
    int started = 0;
    int ended = 0;
    if (MPI_Initialized(&started) || MPI_Finalized(&ended) || !started || ended) {
        return nn_set_last_error(NN_ERROR_STATE, "MPI is not running: call MPI_Init_thread first");
    }
    int rank = 0;
    int ranks = 0;
    if (communicator == MPI_COMM_NULL || MPI_Comm_rank(communicator, &rank) ||
        MPI_Comm_size(communicator, &ranks)) {
        return nn_set_last_error(NN_ERROR_ARGUMENT, "the communicator is null or invalid");
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void *number = (void *)(intptr_t)MPI_Comm_c2f(communicator);
    return nn_dataset_join(data, (size_t)rank, (size_t)ranks, sum, number);
}
