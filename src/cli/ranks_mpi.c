/* MPI's default handler ends the job on any error of its own, so no result of it is checked. */
// NOLINTBEGIN(bugprone-casting-through-void): Open MPI defines its handles with such casts
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <origann/dataset.h>
#include <origann/mpi.h>

#include "ranks.h"
#include "util/cpu_limits.h"

/* How long a rank that failed waits for the others to end too. They may be blocked in an
 * all-reduce. */
static const double failure_timeout_seconds = 2;

typedef struct rank_exit {
    int exit_status;
    char message[ORI_MESSAGE_BYTES];
} rank_exit;

static ranks world = {.count = 1};
static rank_exit local_exit;
static rank_exit *rank_exits;
static MPI_Comm
    exit_communicator; /* separate from the collectives that a failed rank never joins */

static void *allocate_or_abort(size_t count, size_t size) {
    void *memory = ori_allocate(count, size);
    if (!memory) {
        fputs("origann: out of memory\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* Counts the ranks on this machine that may run on any of this one's cores. */
static size_t count_ranks_sharing_cores(void) {
    MPI_Comm machine;
    int local_rank_count = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &local_rank_count);
    size_t sharing_count = (size_t)local_rank_count;
#ifdef __linux__
    cpu_set_t affinity;
    if (sched_getaffinity(0, sizeof affinity, &affinity) != 0) {
        memset(&affinity, 0xFF, sizeof affinity);
    }
    cpu_set_t *all = allocate_or_abort(sharing_count, sizeof affinity);
    MPI_Allgather(&affinity, sizeof affinity, MPI_BYTE, all, sizeof affinity, MPI_BYTE, machine);
    for (int i = 0; i < local_rank_count; i++) {
        CPU_AND(&all[i], &all[i], &affinity);
        sharing_count -= CPU_COUNT(&all[i]) == 0;
    }
    ori_free(all);
#endif
    MPI_Comm_free(&machine);
    return sharing_count;
}

void ori_ranks_begin(void) {
    int level = 0;
    int rank = 0;
    int count = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    MPI_Comm_dup(MPI_COMM_WORLD, &exit_communicator);
    size_t sharing_count = count_ranks_sharing_cores();
    /* OMP_NUM_THREADS, which nn_cores applies, is already a limit for each rank. */
    size_t threads =
        sharing_count ? ori_min(nn_cores(), ori_count_available_cores() / sharing_count) : 0;
    world = (ranks){(size_t)rank, (size_t)count, threads ? threads : 1};
    rank_exits = allocate_or_abort(world.count, sizeof *rank_exits);
}

ranks ori_get_ranks(void) {
    return world;
}

void ori_ranks_record_error(const char *message) {
    snprintf(local_exit.message, sizeof local_exit.message, "%s", message);
}

static void log_rank_error(size_t rank, const char *message) {
    fprintf(stderr, "origann: rank %zu: %s\n", rank, message);
}

/* It sleeps, where a blocking call would spin beside rank 0's last work. */
static bool wait_for_all_ranks(void) {
    MPI_Request request;
    MPI_Iallgather(&local_exit, sizeof local_exit, MPI_BYTE, rank_exits, sizeof local_exit,
                   MPI_BYTE, exit_communicator, &request);
    double deadline = MPI_Wtime() + failure_timeout_seconds;
    int done = 0;
    while (!done && (!local_exit.exit_status || MPI_Wtime() < deadline)) {
        nanosleep(&(struct timespec){.tv_nsec = 200000}, nullptr);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    return done; // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Test
}

static bool is_first_with_message(size_t rank) {
    size_t first = 0;
    while (strcmp(rank_exits[first].message, rank_exits[rank].message) != 0) {
        first++;
    }
    return first == rank && *rank_exits[rank].message;
}

int ori_ranks_end(int status) {
    local_exit.exit_status = status;
    if (!wait_for_all_ranks()) {
        if (world.rank > 0) {
            log_rank_error(world.rank, local_exit.message);
        }
        MPI_Abort(MPI_COMM_WORLD, status);
    }
    status = rank_exits[0].exit_status;
    for (size_t rank = 1; rank < world.count; rank++) {
        status = status ? status : rank_exits[rank].exit_status;
        if (world.rank == 0 && is_first_with_message(rank)) {
            log_rank_error(rank, rank_exits[rank].message);
        }
    }
    ori_free(rank_exits);
    MPI_Comm_free(&exit_communicator);
    MPI_Finalize();
    return status;
}

nn_status ori_ranks_reduce_status(nn_status status) {
    int worst = (int)status;
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return status || !worst ? status : ori_fail_silently((nn_status)worst);
}

/* The sum of the ranks' counts, and that of the ranks before this one. */
static size_t scan_counts(uint64_t count, size_t *exclusive_sum) {
    uint64_t inclusive_sum = 0;
    MPI_Scan(&count, &inclusive_sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    *exclusive_sum = inclusive_sum - count;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return count;
}

nn_status ori_ranks_join(nn_dataset *data, size_t *total_row_count) {
    *total_row_count = scan_counts(nn_dataset_rows(data), &(size_t){0});
    return world.count > 1 ? nn_dataset_join_mpi(data, MPI_COMM_WORLD) : NN_OK;
}

nn_status ori_ranks_gather_rows(const nn_dataset *data, size_t **rows, size_t *count) {
    size_t first_row = 0;
    size_t offset = 0;
    scan_counts(nn_dataset_rows(data), &first_row);
    size_t total = scan_counts(*count, &offset);
    if (total > INT_MAX / sizeof **rows) {
        return ORI_FAIL(NN_ERROR_DATA, "%zu held-out rows are too many for a report", total);
    }
    size_t *all = allocate_or_abort(total + 1, sizeof *all);
    for (size_t i = 0; i < *count; i++) {
        all[offset + i] = first_row + (*rows)[i];
    }
    MPI_Allreduce(MPI_IN_PLACE, all, (int)(total * sizeof *all), MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    ori_free(*rows);
    *rows = all;
    *count = total;
    return NN_OK;
}
// NOLINTEND(bugprone-casting-through-void)
