/* Threads that use one file together, and each a file of its own in collective calls. */
#include <pthread.h>

#include "mpi/io/support.h"

enum { THREADS = 3, TURNS = 20, COUNT = 30000 };

static MPI_File common;
static MPI_File own[THREADS];

static void *work(void *context) {
    int thread = (int)((MPI_File *)context - own);
    static _Thread_local int out[COUNT], in[COUNT];
    for (int turn = 0; turn < TURNS; turn++) {
        int number = (world_rank * THREADS + thread) * TURNS + turn;
        for (int i = 0; i < COUNT; i++) out[i] = number + i;
        MPI_Request requests[2];
        MPI_Status statuses[2];
        OK(MPI_File_iwrite_shared(common, &number, 1, MPI_INT, &requests[0]));
        OK(MPI_File_iwrite_at_all(own[thread], 0, out, COUNT, MPI_INT, &requests[1]));
        OK(MPI_Waitall(2, requests, statuses));
        OK(MPI_File_read_at_all(own[thread], 0, in, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < COUNT; i++) CHECK_EQUAL(in[i], number + i);
    }
    OK(MPI_File_close(&own[thread]));
    return NULL;
}

static void together(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        own[i] = open_new((const char *[]){"cb_buffer_size", "50000", NULL}, NULL);
        view_in_turns(own[i], 1 + i);
    }
    const char *path;
    common = open_new(NULL, &path);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, work, &own[i]) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    int numbers[2 * THREADS * TURNS];
    bool seen[2 * THREADS * TURNS] = {false};
    CHECK_EQUAL(contents(path, numbers, sizeof numbers), sizeof numbers);
    for (int i = 0; i < 2 * THREADS * TURNS; i++) {
        CHECK(!seen[numbers[i]]);
        seen[numbers[i]] = true;
    }
    OK(MPI_File_close(&common));
}

int main(int argc, char **argv) {
    const struct mpi_case cases[] = {{"together", together}, {NULL, NULL}};
    return run_mpi_cases(argc, argv, (const struct mpi_case *const[]){cases, NULL},
                         MPI_THREAD_MULTIPLE);
}
