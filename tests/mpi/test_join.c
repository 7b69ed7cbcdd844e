/* The library origann-mpi in a job of one rank. test_command.py runs larger ones. */
#include <limits.h>
#include <sys/mman.h>

#include <origann/mpi.h>

#include "support/support.h"

nn_status __real_nn_dataset_join(nn_dataset *data, size_t rank, size_t ranks, nn_sum sum,
                                 void *user);
nn_status __wrap_nn_dataset_join(nn_dataset *data, size_t rank, size_t ranks, nn_sum sum,
                                 void *user);
int __wrap_MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op operation,
                         MPI_Comm communicator);

static nn_sum given_sum;
static void *given_user;
static const float *next_value; /* while it is set, sums are followed and not made */

nn_status __wrap_nn_dataset_join(nn_dataset *data, size_t rank, size_t ranks, nn_sum sum,
                                 void *user) {
    given_sum = sum;
    given_user = user;
    return __real_nn_dataset_join(data, rank, ranks, sum, user);
}

int __wrap_MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op operation,
                         MPI_Comm communicator) {
    if (!next_value) {
        return PMPI_Allreduce(from, to, count, type, operation, communicator);
    }
    assert_true(count > 0 && type == MPI_FLOAT && communicator == MPI_COMM_SELF);
    assert_ptr_equal(to, next_value);
    next_value += count;
    return MPI_SUCCESS;
}

static void joining_needs_a_running_mpi_and_sums_any_count(void **state) {
    (void)state;
    nn_dataset *data;
    assert_ok(nn_dataset_create((float[]){1, 2}, NN_F32, 2, 1, 1, &data));
    assert_fails(nn_dataset_join_mpi(data, MPI_COMM_SELF), NN_ERROR_STATE, "MPI_Init");
    assert_int_equal(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0}), MPI_SUCCESS);
    assert_fails(nn_dataset_join_mpi(data, MPI_COMM_NULL), NN_ERROR_ARGUMENT, "communicator");
    assert_ok(nn_dataset_join_mpi(data, MPI_COMM_SELF));

    size_t count = (size_t)INT_MAX + 5;
    float *values = mmap(NULL, count * sizeof *values, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(values != MAP_FAILED);
    next_value = values;
    assert_int_equal(given_sum(values, NN_F32, count, given_user), 0);
    assert_ptr_equal(next_value, values + count);
    munmap(values, count * sizeof *values);
    nn_dataset_destroy(data);
    assert_int_equal(MPI_Finalize(), MPI_SUCCESS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joining_needs_a_running_mpi_and_sums_any_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
