/* MPI_Win_lock_all against a rank that nests exclusive locks, with the default settings. */
#include "mpi/check.h"

#include <stddef.h>
#include <unistd.h>

enum { WRITER = 0, READER = 3, HEAD_START_US = 20000 };

static void write_both(MPI_Win window, int outer, int inner) {
    int value = 7;
    OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, outer, 0, window));
    OK(MPI_Put(&value, 1, MPI_INT, outer, 0, 1, MPI_INT, window));
    OK(MPI_Win_flush(outer, window));
    OK(MPI_Send(NULL, 0, MPI_INT, READER, 0, MPI_COMM_WORLD));
    usleep(HEAD_START_US);
    OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, inner, 0, window));
    OK(MPI_Put(&value, 1, MPI_INT, inner, 0, 1, MPI_INT, window));
    OK(MPI_Win_unlock(inner, window));
    OK(MPI_Win_unlock(outer, window));
}

static void read_both(MPI_Win window, const int order[2]) {
    OK(MPI_Recv(NULL, 0, MPI_INT, WRITER, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Win_lock_all(0, window));
    for (int i = 0; i < 2; i++) {
        int value = 0;
        OK(MPI_Get(&value, 1, MPI_INT, order[i], 0, 1, MPI_INT, window));
        OK(MPI_Win_flush(order[i], window));
        CHECK_EQUAL(value, 7);
    }
    OK(MPI_Win_unlock_all(window));
}

static void lock_all_waits_for_nested_locks(void) {
    for (int round = 0; round < 2; round++) {
        int outer = 1 + round, inner = 3 - outer, *base;
        MPI_Win window;
        OK(MPI_Win_allocate(sizeof *base, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window));
        *base = 0;
        OK(MPI_Barrier(MPI_COMM_WORLD));
        if (world_rank == WRITER) write_both(window, outer, inner);
        if (world_rank == READER) read_both(window, (int[]){inner, outer});
        OK(MPI_Win_free(&window));
    }
}

int main(int argc, char **argv) {
    static const struct mpi_case cases[] = {
        {"lock_all_waits_for_nested_locks", lock_all_waits_for_nested_locks}, {NULL, NULL}};
    return run_mpi_cases(argc, argv, (const struct mpi_case *const[]){cases, NULL},
                         MPI_THREAD_SINGLE);
}
